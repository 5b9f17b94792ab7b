# One call of the swap search, and the techniques that it may use.

from cymedoids._core.runtime.platform cimport intp
from cymedoids._core.runtime.team cimport Team
from cymedoids._core.solvers.clustering cimport Clustering, Options
from cymedoids._core.source.base cimport Source

# No technique changes what the search guarantees. Tests switch them off, and see which ran.
cdef enum Technique:
    TABLE = 1               # the engine for few medoids
    LISTS = 2               # the engine for many
    SAMPLE_START = 4        # a warm start on a uniform sample
    THINNED_START = 8       # a warm start on all the points but most of a crowd
    SAMPLED_SCREENING = 16  # the table's first rounds see only some of the points
    DRIFT = 32              # between the table's rounds, medoids try their nearest neighbours
    MIRROR = 64             # a matrix's rows stand in for its columns
    PRUNING = 128           # the triangle inequality spares distances
    LATE_LISTS = 256        # some candidates get a list only once they need it
    REMOTE_GROUPS = 512     # a harmful exchange is tried for a group that has no medoid
    EVERY_TECHNIQUE = 1023

cdef enum:
    SAMPLED_PER_CLUSTER = 12  # fewer points mislead
    SAMPLED_RUN = 8           # consecutive points share cache lines, so they are sampled together
    LEAST_THINNING = 4        # a sample of more than one point in so many saves too little

cdef struct SwapJob:
    Team* team
    Source* source
    Source* mirror      # the source, or its transpose where that is alike and quicker to read
    const Options* options
    Clustering* result
    bint may_guess      # whether first moves may rest on a sample, which could raise the loss
    bint is_warm_start  # then only the medoids are wanted, and no progress is reported
    int allowed         # sets of techniques
    int used
    bint seeks_remote   # an engine that converges then proposes an exchange, or leaves these at -1
    intp leaving
    intp entering


cdef inline bint allows(const SwapJob* job, Technique technique) noexcept nogil:
    return job.allowed & technique != 0


cdef inline bint uses(SwapJob* job, Technique technique) noexcept nogil:
    """Whether it is allowed. Ask last, since a yes is noted as its use."""
    job.used |= job.allowed & technique
    return allows(job, technique)


cdef inline bint needs_round(const SwapJob* job) noexcept nogil:
    cdef bint at_limit = job.result.n_iter == job.options.max_iter
    return not (job.team.status or job.result.converged or at_limit)


cdef inline intp thinning_for(intp n, intp k, intp most) noexcept nogil:
    """The largest power of two, up to `most`, that leaves enough points to a cluster."""
    cdef intp thinning = most
    while thinning > 1 and thinning * SAMPLED_PER_CLUSTER * k > n:
        thinning //= 2
    return thinning


cdef inline bint is_sampled(intp point, intp thinning) noexcept nogil:
    """One point in `thinning`, which is a power of two; or none if it is 0."""
    return thinning and point // SAMPLED_RUN & (thinning - 1) == 0
