# What the solvers are asked for, and what they fill in.

from libc.stdint cimport uint64_t

from cymedoids._core.runtime.platform cimport intp

# Methods and starts have the numbers that the C header gives them.
cdef enum Method:
    AUTO_METHOD
    PAM
    SWAP
    ALTERNATE
    SAMPLE
    EXACT
    N_METHODS

cdef enum Start:
    AUTO_START
    BUILD
    DISTSUM
    PLUS_PLUS
    RANDOM
    N_STARTS

cdef enum:
    OUTLIER = -1

cdef struct Options:
    Method method
    Start start
    intp n_clusters
    bint free_k        # under opening costs: `n_clusters` is only the room for medoids
    intp n_given       # the first medoids are given; the start chooses the others
    intp n_fixed       # the first of the given ones never move
    intp n_init        # 0 leaves it to the size of the job
    intp max_iter      # negative for no limit
    double time_limit  # seconds; infinity for no limit
    double max_gap     # the relative gap at which EXACT may stop
    double outlier_distance  # the most that a point pays, beyond which its label is OUTLIER; or 0
    uint64_t seed

cdef struct Clustering:
    intp* medoids      # n_clusters of them, owned by the caller
    intp n_medoids     # how many there are, if k is free
    intp* labels       # one a point, owned by the caller
    double loss
    double lower_bound  # NaN if there is none
    Method method
    intp n_iter
    intp n_swaps
    bint converged
    double* costs      # by point: room that a solver may fill in with the labels, or NULL
    bint has_costs     # it did
