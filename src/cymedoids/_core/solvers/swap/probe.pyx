"""The tests' way into the swap search's techniques, its lasting state and the trials on it."""

from libc.stdint cimport uint64_t
from libc.string cimport memset

from cymedoids._core.runtime.call cimport Call
from cymedoids._core.runtime.platform cimport intp
from cymedoids._core.solvers.clustering cimport PAM, SWAP, Clustering, Options
from cymedoids._core.solvers.swap.job cimport (
    DRIFT,
    EVERY_TECHNIQUE,
    LATE_LISTS,
    LISTS,
    MIRROR,
    PRUNING,
    REMOTE_GROUPS,
    SAMPLE_START,
    SAMPLED_SCREENING,
    TABLE,
    THINNED_START,
)
from cymedoids._core.solvers.swap.perturbation cimport perturb
from cymedoids._core.solvers.swap.search cimport swap_search_with
from cymedoids._core.solvers.swap.solution cimport open_solution
from cymedoids._core.solvers.swap.state cimport SwapState, is_usable, load_state, open_state
from cymedoids._core.solvers.swap.trials cimport Trials, descend, keep, move, open_trials, undo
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
    "remote groups": REMOTE_GROUPS,
}


def search(
    Call call, Distances distances, intp[::1] medoids, intp[::1] labels, bint classic,
    intp max_iter, without,
):
    """Improve the medoids without the named techniques. Returns the result and those it used."""
    cdef int allowed = EVERY_TECHNIQUE - sum([TECHNIQUES[name] for name in without]), used
    cdef Options options
    cdef Clustering result
    memset(&options, 0, sizeof(Options))
    memset(&result, 0, sizeof(Clustering))
    options.method, options.max_iter = PAM if classic else SWAP, max_iter
    options.n_clusters = result.n_medoids = medoids.shape[0]
    result.medoids, result.labels = &medoids[0], &labels[0]
    with call, nogil:
        used = swap_search_with(&call.team, &distances.source, &options, &result, allowed)
    names = {name for name, technique in TECHNIQUES.items() if used & technique}
    return result.loss, result.converged, result.n_iter, names


def play(Call call, Distances distances, intp[::1] medoids, intp n_fixed, steps):
    """Take steps such as "undo" or (slot, candidate). Each is sent back the loss and its work."""
    cdef Source* source = &distances.source
    cdef SwapState state
    cdef Trials trials
    with call:
        state = open_state(&call.team, source, open_solution(&call.team, source, medoids, n_fixed))
        load_state(&state, False)
        state.lists.allowance = float("inf")
        trials = open_trials(&state)
        step = next(steps)
        while step and is_usable(&state):
            trials.work = 0
            if step == "descend":
                descend(&trials, False)
            elif step == "descend in place":
                descend(&trials, True)
            elif step == "keep":
                keep(&trials)
            elif step == "undo":
                undo(&trials)
            else:
                move(&trials, step[0], step[1])
            step = steps.send((state.loss, trials.work))


def perturb_medoids(
    Call call, Distances distances, intp[::1] medoids, intp n_fixed, const double[::1] promise,
    double work,
):
    cdef uint64_t seed = 0
    with call, nogil:
        perturb(&call.team, &distances.source, medoids, n_fixed, promise, work, &seed)
