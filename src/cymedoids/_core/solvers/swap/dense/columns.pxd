from libc.stdint cimport int32_t

from cymedoids._core.distance cimport Panel
from cymedoids._core.runtime.platform cimport intp
from cymedoids._core.runtime.team cimport Team
from cymedoids._core.simd.table cimport Picks
from cymedoids._core.source.base cimport Source

cdef struct ColumnStore:
    const Source* source
    Source flipped
    Panel points
    bint copies           # or else a column points into the matrix
    intp capacity
    const void** columns  # by place
    intp* holders         # by place: its candidate, or -1
    int32_t* places       # by candidate: its place, or -1

cdef intp column_bytes(const Source* source) noexcept nogil
cdef ColumnStore open_store(Team* team, const Source* source, intp capacity) noexcept nogil
cdef void hold_columns(
    Team* team, ColumnStore* store, Picks candidates, const void** columns
) noexcept nogil
