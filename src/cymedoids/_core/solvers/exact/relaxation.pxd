from libc.math cimport INFINITY, ceil, nextafter
from libc.stdint cimport int8_t, uint64_t

from cymedoids._core.runtime.platform cimport intp
from cymedoids._core.runtime.team cimport Team, Worker
from cymedoids._core.runtime.views cimport flag, item, view
from cymedoids._core.solvers.clustering cimport Clustering, Options
from cymedoids._core.solvers.exact.lists cimport CostLists
from cymedoids._core.source.base cimport Source, opening_cost

cdef enum:
    CLOSED = -1  # never a medoid in this part of the search
    FREE = 0
    OPEN = 1     # always one

# The best medoids so far, and the bound that rules a part of the search out.
cdef struct Incumbent:
    Source* source
    Options options
    intp* medoids        # the fixed ones first
    intp n_medoids
    double loss
    double cutoff        # a part of the search whose bound reaches this can be dropped
    double rounding      # the most by which a sum over the points is off, relative to its size
    bint whole           # every loss is a whole number
    flag* is_fixed       # by candidate
    Clustering trial
    double work

cdef struct Relaxation:
    Worker* worker
    bint in_task       # others are at work on other relaxations, so this one keeps to its thread
    const CostLists* lists
    const Incumbent* best
    intp n_points
    intp n_candidates
    intp k             # where it is free, the size of the last relaxed solution

    int8_t* status     # CLOSED, FREE or OPEN, for each candidate
    double bound       # holds for every solution that agrees with `status`
    double discarded   # holds for every solution that was ruled out by fixing
    intp depth

    # The open candidates, then the free. After `lagrangian` the first k are the relaxed solution.
    intp* order
    intp n_open
    intp n_ordered
    intp n_left_out    # not closed, but missing from `order` for want of a list, or of promise
    double* gains
    double* urgencies
    double* usage      # how often of late each free candidate was in the relaxed solution
    double* past_usage  # the same, fading by half with each round

    double* prices     # the best so far
    double* trial      # the prices that `gains` belong to
    double* slope      # the subgradient at `trial`
    double* direction  # a running mean of the slopes
    double* stride     # each point's own step length
    const double* least_stride
    double step_factor
    double mix         # the most that a new slope counts in the direction
    double work
    uint64_t seed      # for `urgency`

cdef void open_relaxation(
    Relaxation* r, Team* team, const CostLists* lists, const Incumbent* best
) noexcept nogil
cdef void inherit(Relaxation* r, const Relaxation* other) noexcept nogil
cdef void arrange(Relaxation* r, bint listed_only) noexcept nogil
cdef double lagrangian(Relaxation* r, const double[::1] prices) noexcept nogil
cdef double evaluate(Relaxation* r) noexcept nogil
cdef bint fix_by_gain(Relaxation* r, double value) noexcept nogil
cdef double urgency(Relaxation* r, intp candidate, double share_kept) noexcept nogil
cdef double total(const double[::1] values) noexcept nogil
cdef void largest_to_front(intp[::1] indices, const double[::1] keys, intp wanted) noexcept nogil


cdef inline item[::1] by_point(const Relaxation* r, const item* values) noexcept nogil:
    return view(values, r.n_points)


cdef inline item[::1] by_candidate(const Relaxation* r, const item* values) noexcept nogil:
    return view(values, r.n_candidates)


cdef inline intp[::1] free_candidates(const Relaxation* r) noexcept nogil:
    return view(r.order + r.n_open, r.n_ordered - r.n_open)


cdef inline double cost_to_open(const Relaxation* r, intp candidate) noexcept nogil:
    """Lowered by the most that rounding could take from a gain that it is subtracted from."""
    return opening_cost(r.best.source, candidate) * (1 - 4 * r.best.rounding)


cdef inline bint is_decided(const Relaxation* r) noexcept nogil:
    """Whether one solution is left, the first k of `order`."""
    if r.best.options.free_k:
        return r.n_ordered == r.n_open and r.n_left_out == 0
    return r.n_open == r.k or (r.n_ordered == r.k and r.n_left_out == 0)


cdef inline bint is_settled(const Relaxation* r) noexcept nogil:
    return r.bound >= r.best.cutoff or is_decided(r)


cdef inline double cutoff_for(const Incumbent* best, double gap) noexcept nogil:
    cdef double tolerance = 2e-12 + 16 * best.rounding  # the gap that float64 cannot tell from none
    cdef double cutoff = best.loss * (1 - max(gap, tolerance))
    return nextafter(ceil(cutoff) - 1, INFINITY) if best.whole else cutoff
