"""Exchange medoids for other candidates until no exchange helps.

A round first screens every candidate, on all the threads, by the loss table or, where they are
sparse enough, by everybody's neighbour lists. Classic PAM then makes the best exchange; the eager
search makes all that it finds among a shortlist. Each is confirmed from the distances first, and
only a screening that finds nothing counts as convergence.
"""

from libc.math cimport NAN, ceil, isnan
from libc.stdint cimport int64_t
from libc.string cimport memcpy, memset

from cymedoids._core.clustering cimport AUTO_START, PAM, RANDOM
from cymedoids._core.dispatch cimport kernels
from cymedoids._core.kernels.table cimport Picks, listing, part, pick, span
from cymedoids._core.runtime.ordering cimport Ranked, sort_indices, sort_ranked, tie_width
from cymedoids._core.runtime.platform cimport ceil_div, intp
from cymedoids._core.runtime.team cimport (
    TASK_BUFFER,
    Worker,
    allocate,
    allocate_zeros,
    memory_mark,
    release,
    release_since,
    report,
    run,
    scratch,
    stopped,
)
from cymedoids._core.source.distance cimport subset, with_cheap_columns
from cymedoids._core.steps.assignment cimport assign
from cymedoids._core.steps.sums cimport distance_sums
from cymedoids._core.swap.lists cimport load_lists, sampled_density
from cymedoids._core.swap.pruning cimport load_with_pruning
from cymedoids._core.swap.state cimport (
    State,
    change_source,
    exchange,
    open_state,
    recount,
    require_known,
    tighten_radii,
    true_profit,
    weigh_candidate,
    write_labels,
)
from cymedoids._core.swap.table cimport (
    LossTable,
    best_exchanges,
    catch_up,
    close_table,
    is_sampled,
    open_table,
)

cdef enum:
    TABLE_DEPTH = 10  # of a shortlist whose columns must be read
    LISTS_DEPTH = 64
    FEW_POINTS = 4000  # below this a pass is so quick that shortlists cost more than rounds


cdef struct Search:
    Source* source   # the state may begin on another, as a guide
    State state
    bint classic
    bint all_loaded
    LossTable table
    double* profits  # by candidate
    double* slots    # by candidate: the slot that it would take, if the table was used
    double* removal  # a copy of the state's to work in
    intp n_swaps

include "screening.pxi"
include "exchanges.pxi"
include "guesses.pxi"


cdef void find_single_medoid(Team* team, Source* source, Clustering* result) noexcept nogil:
    """With one medoid there is no second nearest, and one exchange reaches the optimum."""
    cdef double* totals = <double*>allocate(team, source.n_candidates, sizeof(double))
    cdef double bar
    cdef intp j = 0
    distance_sums(team, source, totals)
    if team.status:
        return
    bar = totals[kernels.first_smallest(totals, False, source.n_candidates)]
    bar += tie_width(bar)
    if totals[result.medoids[0]] > bar:
        while totals[j] > bar:
            j += 1
        result.medoids[0] = j
        result.n_swaps += 1
    result.n_iter += 1


cdef intp shortlist_depth(const Search* search) noexcept nogil:
    cdef intp per_cluster = search.source.n_candidates // search.state.k
    cdef intp most = LISTS_DEPTH if search.all_loaded else TABLE_DEPTH
    if search.source.n_points < FEW_POINTS and not search.all_loaded:
        most = most * 3 // 5
    return max(2, min(per_cluster // 6, most))


cdef bint run_round(Team* team, Search* search, intp thinning) noexcept nogil:
    """Screen by one point in `thinning`, and exchange. Returns whether anything changed."""
    cdef State* state = &search.state
    cdef intp m = search.source.n_candidates, version
    cdef int64_t mark
    cdef double best
    if team.status:
        return False
    if search.classic or not search.all_loaded:
        require_known(team, state, 2)
    recount(state)
    version = state.version
    best = screen(team, search, thinning) if state.loss > 0 else 0
    if best > tie_width(state.loss):
        mark = memory_mark(team)
        memcpy(search.removal, state.removal, state.k * sizeof(double))
        if search.classic:
            make_best_exchange(team, search, best)
        else:
            exhaust_shortlist(team, search, span(0, m), shortlist_depth(search), thinning == 1)
        if not search.all_loaded:
            release_since(team, mark)
            state.lists.loaded = span(0, 0)
    return state.version != version


cdef void run_rounds(
    Team* team, Search* search, const Options* options, Clustering* result
) noexcept nogil:
    cdef bint guessed = search.state.source != search.source, changed
    if may_guess(options) and not team.status:
        guessed |= warm_up(team, search)
    search.state.lists.source = search.source
    while not team.status and not result.converged and result.n_iter != options.max_iter:
        if result.labels != NULL:
            report(team, "swap", result.n_iter, 0, search.state.loss)
        if not search.all_loaded:
            load_all_if_sparse(team, search)
        if guessed and not team.status:
            change_source(team, &search.state, search.source)
            guessed = False
        changed = run_round(team, search, 1)
        if not team.status:
            result.n_iter += 1
            result.converged = not changed


cdef void search_exchanges(
    Team* team, Source* source, const Options* options, Clustering* result
) noexcept nogil:
    """For at least two medoids. A result without labels is a rehearsal's."""
    cdef intp k = options.n_clusters
    cdef Search search
    cdef Source guide
    if may_guess(options) and (options.start == AUTO_START or options.start == RANDOM):
        rehearse(team, source, options, result)
    guide = with_cheap_columns(team, source)
    search.source = source
    search.state = open_state(
        team, &guide if guide.flipped != source.flipped else source,
        result.medoids, k, options.n_fixed,
    )
    search.classic, search.all_loaded = options.method == PAM, False
    search.table.shared, search.n_swaps = NULL, 0
    search.profits = <double*>allocate(team, source.n_candidates, sizeof(double))
    search.slots = <double*>allocate(team, source.n_candidates, sizeof(double))
    search.removal = <double*>allocate(team, k, sizeof(double))
    run_rounds(team, &search, options, result)
    result.n_swaps += search.n_swaps
    if result.labels != NULL and not team.status:
        result.loss = write_labels(team, &search.state, result.labels)


cdef void swap_search(
    Team* team, Source* source, const Options* options, Clustering* result
) noexcept nogil:
    """Improve `result.medoids`, and fill in the labels and the loss unless it is stopped."""
    cdef int64_t mark = memory_mark(team)
    cdef intp k = options.n_clusters
    if k == options.n_fixed or k == source.n_candidates or k == 1:
        if k > options.n_fixed and k == 1:
            find_single_medoid(team, source, result)
        sort_indices(result.medoids + options.n_fixed, k - options.n_fixed)
        result.loss = assign(team, source, listing(result.medoids, k), result.labels)
        result.converged = not team.status
    else:
        search_exchanges(team, source, options, result)
    release_since(team, mark)
