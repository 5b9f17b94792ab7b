"""The tests' way into the swap search's techniques and its lasting state."""

from cymedoids._core.runtime.call cimport Call
from cymedoids._core.runtime.platform cimport intp
from cymedoids._core.solvers.clustering cimport Clustering, Options
from cymedoids._core.solvers.swap.job cimport (
    DRIFT,
    EVERY_TECHNIQUE,
    LATE_LISTS,
    LISTS,
    MIRROR,
    PRUNING,
    SAMPLE_START,
    SAMPLED_SCREENING,
    TABLE,
    THINNED_START,
)
from cymedoids._core.solvers.swap.search cimport swap_search_with
from cymedoids._core.solvers.swap.solution cimport open_solution
from cymedoids._core.solvers.swap.state cimport (
    SwapState,
    descend,
    exchange,
    is_usable,
    keep,
    load_state,
    open_state,
    undo,
)
from cymedoids._core.source.base cimport Source
from cymedoids._core.source.handle cimport Distances

TECHNIQUES = {
    "table": TABLE,
    "lists": LISTS,
    "sample start": SAMPLE_START,
    "thinned start": THINNED_START,
    "sampled screening": SAMPLED_SCREENING,
    "drift": DRIFT,
    "mirror": MIRROR,
    "pruning": PRUNING,
    "late lists": LATE_LISTS,
}


def search(
    Call call, Distances distances, Options options, intp[::1] medoids, intp[::1] labels, without
):
    """Improve the medoids without the named techniques. Returns the result and those it used."""
    cdef int allowed = EVERY_TECHNIQUE - sum([TECHNIQUES[name] for name in without]), used
    cdef Clustering result = Clustering(
        &medoids[0], medoids.shape[0], &labels[0], 0, 0, options.method, 0, 0, False
    )
    with call, nogil:
        used = swap_search_with(&call.team, &distances.source, &options, &result, allowed)
    names = {name for name, technique in TECHNIQUES.items() if used & technique}
    return result.loss, result.converged, result.n_iter, names


def play(Call call, Distances distances, intp[::1] medoids, intp n_fixed, steps):
    """Take steps such as "undo" or (slot, candidate). Each is sent back the loss and its work."""
    cdef Source* source = &distances.source
    cdef SwapState state
    with call:
        state = open_state(&call.team, source, open_solution(&call.team, source, medoids, n_fixed))
        load_state(&state, False)
        state.lists.allowance = float("inf")
        keep(&state)
        step = next(steps)
        while step and is_usable(&state):
            state.work = 0
            if step == "descend":
                descend(&state)
            elif step == "keep":
                keep(&state)
            elif step == "undo":
                undo(&state)
            else:
                exchange(&state, step[0], step[1])
            step = steps.send((state.loss, state.work))
