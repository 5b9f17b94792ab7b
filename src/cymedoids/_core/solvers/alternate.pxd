from cymedoids._core.solvers.clustering cimport Clustering, Options
from cymedoids._core.simd.table cimport Picks
from cymedoids._core.runtime.platform cimport intp
from cymedoids._core.runtime.team cimport Team
from cymedoids._core.distance cimport Source
from cymedoids._core.ledger cimport Ledger

cdef void reassign(
    Team* team, const Source* source, Picks medoids, const char* moved, intp* labels, double* costs
) noexcept nogil
cdef void alternate(
    Team* team, Source* source, const Options* options, Clustering* result, Ledger* inherited=*
) noexcept nogil
