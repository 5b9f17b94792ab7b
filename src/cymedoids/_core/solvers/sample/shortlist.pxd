from libc.stdint cimport uint64_t

from cymedoids._core.runtime.ordering cimport Ranked
from cymedoids._core.runtime.platform cimport intp
from cymedoids._core.runtime.team cimport Team
from cymedoids._core.source.base cimport Source

cdef void shortlist(
    Team* team, const Source* source, const intp* point_labels, const intp* candidate_labels,
    intp k, intp depth, uint64_t seed, Ranked* out,
) noexcept nogil
