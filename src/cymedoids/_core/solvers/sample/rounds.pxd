from cymedoids._core.runtime.platform cimport intp
from cymedoids._core.runtime.team cimport Team
from cymedoids._core.runtime.views cimport address, copy, new_indices, view
from cymedoids._core.solvers.clustering cimport Clustering, Options

cdef double LEAST_GAIN        # of the loss, that is worth a round
cdef double LEAST_OUTER_GAIN  # if that is a whole search on a sample of many more rows

cdef struct Proposal:
    double loss       # that is expected
    double next_gain  # of another round, at most. NaN if unknown; infinite if one is needed

# What a round does with the rows, wherever they are.
cdef struct Passes:
    void* job
    # Assigns every row to the present medoids, and returns the loss.
    double (*survey)(void* job) noexcept nogil
    # Moves the medoids.
    Proposal (*propose)(void* job) noexcept nogil
    # Replaces the survey if a proposal is plainly the last. NULL if only a survey can tell.
    double (*conclude)(void* job, double expected) noexcept nogil
    # Goes back to before the last proposal. NULL if the expected loss is a bound on the true one.
    void (*undo)(void* job) noexcept nogil
    double least_gain
    bint is_cheap  # a round takes so little time that it is tried whenever the last one gained

# Returns what the rounds after the first gained.
cdef double run_rounds(
    Team* team, Passes passes, const Options* options, Clustering* result
) noexcept nogil


# A result's medoids at some time, to go back to.
cdef struct Snapshot:
    Clustering* result
    intp k
    intp* medoids
    intp n_swaps


cdef inline Snapshot open_snapshot(Team* team, Clustering* result, intp k) noexcept nogil:
    return Snapshot(result, k, address(new_indices(team, k)), 0)


cdef inline void take_snapshot(Snapshot* snapshot) noexcept nogil:
    copy(view(snapshot.medoids, snapshot.k), view(snapshot.result.medoids, snapshot.k))
    snapshot.n_swaps = snapshot.result.n_swaps


cdef inline void restore(const Snapshot* snapshot) noexcept nogil:
    copy(view(snapshot.result.medoids, snapshot.k), view(snapshot.medoids, snapshot.k))
    snapshot.result.n_swaps = snapshot.n_swaps
