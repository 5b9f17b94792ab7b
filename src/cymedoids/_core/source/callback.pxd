from cymedoids._core.runtime.platform cimport intp
from cymedoids._core.runtime.team cimport Team, Worker
from cymedoids._core.simd.table cimport Picks
from cymedoids._core.source.base cimport Source

# d(point, candidate). Any of the threads may call it. NaN ends the call with BAD_INPUT.
ctypedef double (*PairFunction)(intp point, intp candidate, void* user) noexcept nogil

# It must outlive its source.
cdef struct Callback:
    PairFunction function
    void* user
    intp n_points
    intp n_candidates
    bint same_points
    bint symmetric         # by its caller's word; then only one order of a pair is asked for
    double diagonal_noise  # set by `callback_source`

cdef Source callback_source(Team* team, Callback* callback, double nanoseconds) noexcept nogil
cdef void callback_tile(
    Worker* worker, const Source* source, Picks points, Picks candidates,
    void* out, intp out_stride,
) noexcept nogil
