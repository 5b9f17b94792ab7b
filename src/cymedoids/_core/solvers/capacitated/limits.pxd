from cymedoids._core.runtime.ordering cimport tie_width
from cymedoids._core.runtime.platform cimport intp
from cymedoids._core.runtime.team cimport Team
from cymedoids._core.runtime.views cimport flag
from cymedoids._core.solvers.clustering cimport Options
from cymedoids._core.source.base cimport Source

# Each cluster's load, the sum of its points' demands, must lie between two limits.
cdef struct Limits:
    double min_size
    double max_size
    const double* max_sizes  # one a candidate in place of that, or NULL
    const double* demands    # one a point, or NULL for ones

# Limits that have been checked. Where all demands are equal, they are restated as whole counts.
cdef struct Capacities:
    bint unit          # every demand is 1
    double* demands
    double total       # of the demands
    double least
    double* most       # by candidate; at most the total
    flag* eligible     # by candidate: it may be a medoid, and its limits allow a cluster

cdef Capacities check_limits(
    Team* team, const Source* source, const Options* options, const Limits* limits,
    const intp[::1] held,
) noexcept nogil


cdef inline double violation(double load, double least, double most) noexcept nogil:
    """How far a load is outside its limits. Rounding is forgiven: 0.1 + 0.2 fits into 0.3."""
    if load > most + tie_width(most):
        return load - most
    return least - load if load < least - tie_width(least) else 0
