cimport cymedoids.capi as c

from cymedoids._core.runtime.platform cimport intp
from cymedoids._core.runtime.team cimport Team
from cymedoids._core.solvers.capacitated.limits cimport Limits
from cymedoids._core.solvers.clustering cimport Clustering, Options
from cymedoids._core.source.base cimport Source

cdef bint read_options(
    Team* team, const c.cymedoids_options* pointer, const c.cymedoids_data* data, Source* source,
    intp k, Options* options, Limits* limits, intp* room, bint covers,
) noexcept nogil
cdef void write_result(const Clustering* found, c.cymedoids_result* out) noexcept nogil
cdef bint check_n_clusters(Team* team, intp k, const Source* source) noexcept nogil
cdef bint names_candidates(const c.cymedoids_options* given) noexcept nogil
