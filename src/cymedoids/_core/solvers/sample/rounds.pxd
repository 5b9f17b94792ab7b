from cymedoids._core.runtime.platform cimport intp
from cymedoids._core.runtime.team cimport Team
from cymedoids._core.runtime.views cimport address, copy, new_indices, view
from cymedoids._core.solvers.clustering cimport Clustering, Options

cdef double LEAST_GAIN  # of the loss, that is worth a round

# What a round does with the rows, wherever they are.
cdef struct Passes:
    void* job
    # Assigns every row to the present medoids, and returns the loss.
    double (*survey)(void* job) noexcept nogil
    # Moves the medoids, and returns the loss that it expects.
    double (*propose)(void* job) noexcept nogil
    # Goes back to before the last proposal. NULL if the expected loss is a bound on the true one.
    void (*undo)(void* job) noexcept nogil
    bint is_cheap  # a round takes so little time that a smaller gain is worth it

cdef void run_rounds(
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
