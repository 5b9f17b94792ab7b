from cymedoids._core.runtime.platform cimport intp
from cymedoids._core.runtime.team cimport Team
from cymedoids._core.solvers.exact.relaxation cimport Relaxation

cdef struct Pace:
    intp steps             # in a round
    intp patience          # fruitless steps before the step factor falls
    double mix             # at first
    double first_factor
    double least_factor
    double least_progress  # a round that closes less of the gap than this has stalled

cdef void start_prices(Team* team, Relaxation* r, double[::1] margins) noexcept nogil
cdef void ascend(Relaxation* r, const Pace* pace) noexcept nogil
cdef void steady_if_slow(Relaxation* r, double earlier, const Pace* pace) noexcept nogil


cdef inline void set_pace(Relaxation* r, const Pace* pace) noexcept nogil:
    r.step_factor, r.mix = pace.first_factor, pace.mix


cdef inline bint has_stalled(const Relaxation* r, double earlier, const Pace* pace) noexcept nogil:
    return r.bound - earlier < pace.least_progress * (r.best.loss - r.bound)
