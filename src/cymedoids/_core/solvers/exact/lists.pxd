from libc.stdint cimport int32_t

from cymedoids._core.runtime.platform cimport intp
from cymedoids._core.runtime.team cimport Team
from cymedoids._core.runtime.views cimport flag, view
from cymedoids._core.simd.table cimport Picks
from cymedoids._core.source.base cimport Source

cdef struct CostLists:
    const Source* source
    intp n_points
    intp n_candidates
    double* caps     # by point
    flag* listed     # by candidate
    intp* lengths    # by candidate, as last measured
    intp* starts     # by candidate, and one past the last
    int32_t* points
    double* costs    # weighted
    intp capacity

cdef CostLists open_lists(Team* team, const Source* source) noexcept nogil
cdef double measure_lists(
    Team* team, CostLists* lists, Picks columns, const double* prices, double* gains
) noexcept nogil
cdef double fill_lists(Team* team, CostLists* lists, intp[::1] columns) noexcept nogil
cdef bint find_repeats(
    Team* team, Source* source, const intp[::1] medoids, flag[::1] repeats
) noexcept nogil


cdef inline int32_t[::1] points_of(const CostLists* lists, intp candidate) noexcept nogil:
    return view(lists.points + lists.starts[candidate], lists.lengths[candidate])


cdef inline double[::1] costs_of(const CostLists* lists, intp candidate) noexcept nogil:
    return view(lists.costs + lists.starts[candidate], lists.lengths[candidate])
