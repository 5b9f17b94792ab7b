from cymedoids._core.distance cimport Panel
from cymedoids._core.runtime.platform cimport intp
from cymedoids._core.runtime.team cimport Team, Worker
from cymedoids._core.simd.table cimport Picks, Term
from cymedoids._core.source.base cimport Source

# Terms arranged into windows of points, one tile's worth each, and by group inside a window.
cdef struct Plan:
    Picks points
    intp window
    Term* terms
    intp* window_starts

# Group g adds to low + g * low_stride and high + g * high_stride: see the `accumulate` kernel.
cdef struct Totals:
    double* low
    intp low_stride
    double* high
    intp high_stride

# totals[c] is to be the weighted sum of d(point, candidates[c]) over the points.
cdef struct Rectangle:
    Picks points
    Picks candidates
    double* totals

cdef Plan plan_terms(
    Team* team, const Source* source, const Term* terms, intp n_terms, intp n_groups
) noexcept nogil
cdef void add_plan(
    Worker* worker, const Source* source, const Plan* plan,
    const Panel* panel, intp first, intp count, Totals totals,
) noexcept nogil
cdef void total_distances(
    Worker* worker, const Source* source, Picks points, Picks candidates, double[::1] out
) noexcept nogil
cdef void sum_rectangles(
    Team* team, const Source* source, const Rectangle* rectangles, intp count
) noexcept nogil
cdef void distance_sums(Team* team, Source* source, double[::1] out) noexcept nogil
