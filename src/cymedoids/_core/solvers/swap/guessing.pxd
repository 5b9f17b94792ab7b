# Cheap first moves. Most early exchanges are so plain that a sample of the points finds them.

from cymedoids._core.runtime.platform cimport intp
from cymedoids._core.solvers.clustering cimport PAM, Options

cdef enum:
    SAMPLE_PER_CLUSTER = 12
    FEW_ROUNDS = 10  # a limit below this asks for a short search, to which guesses would add


cdef inline bint may_guess(const Options* options) noexcept nogil:
    """Not with given medoids, which may be good already: a guess could make them worse."""
    if 0 <= options.max_iter < FEW_ROUNDS:
        return False
    return options.method != PAM and options.n_given < options.n_clusters


cdef inline intp thinning_for(intp n, intp k, intp most) noexcept nogil:
    """The largest power of two, up to `most`, that leaves enough points to a cluster."""
    cdef intp thinning = most
    while thinning > 1 and thinning * SAMPLE_PER_CLUSTER * k > n:
        thinning //= 2
    return thinning


cdef inline bint is_sampled(intp point, intp thinning) noexcept nogil:
    """One point in `thinning`, a power of two, in runs of 8 as those share cache lines."""
    return thinning and point // 8 & (thinning - 1) == 0
