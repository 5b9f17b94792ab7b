"""FasterPAM's eager exchanges (Schubert and Rousseeuw 2021), on lists that may be incomplete.

Unlike the swap search, this measures nothing more and proves nothing. A point is served by the
nearest medoid that it knows of, so the loss is an upper bound, and every exchange lowers it.
"""

from libc.math cimport INFINITY
from libc.stdint cimport int64_t

from cymedoids._core.runtime.ordering cimport Ranked, sort_indices, sort_ranked
from cymedoids._core.runtime.platform cimport ceil_div
from cymedoids._core.runtime.team cimport (
    TASK_BUFFER,
    Worker,
    allocate,
    memory_mark,
    release,
    release_since,
    run,
    scratch,
    stopped,
)
from cymedoids._core.runtime.views cimport (
    address,
    fill,
    flag,
    new_doubles,
    new_flags,
    new_indices,
    new_zeros,
    view,
    view_2d,
)
from cymedoids._core.simd.dispatch cimport kernels
from cymedoids._core.simd.table cimport Picks, part, pick, span
from cymedoids._core.solvers.removal cimport hoped_removal_loss
from cymedoids._core.solvers.sample.completion cimport complete_lists
from cymedoids._core.solvers.sample.lists cimport List, links_of
from cymedoids._core.solvers.sample.neighbours cimport (
    N_NEAREST,
    distance_of,
    fetch_ahead,
    index_of,
    insert_link,
    link_to,
    no_link,
)
from cymedoids._core.solvers.sample.ranking cimport put_in_place
from cymedoids._core.solvers.sample.rounds cimport LEAST_GAIN
from cymedoids._core.source.base cimport picks_of, weight_of

cdef enum:
    LISTS_PER_TASK = 64
    LISTS_PER_RESCREENED = 3
    TRIES_BETWEEN_CHECKS = 64  # for Ctrl-C

cdef double LEAST_PROFIT = 1e-5  # of a cluster's mean loss; well above the rounding of links
cdef double REMOTENESS = 4  # a remote group's medoid saves so many times what its points then cost
cdef double LINK_NANOSECONDS = 2

cdef struct Offer:
    double gain  # what a candidate saves as one more medoid
    double cost  # what the loss then rises by without the medoid near it that is missed least
    intp slot    # of that medoid

cdef struct State:
    const Source* source
    Lists lists
    intp k
    uint64_t* nearest
    intp* medoids
    intp* list_in_slot
    flag* is_medoid     # by candidate
    double* removal     # by slot: how much the loss rises without this medoid
    intp cheapest_slot  # to remove
    double forbidding   # a rise that no exchange can make up for: the loss at the start
    Picks screened      # the lists of a screening
    Offer* offers       # by list, as of the last screening


cdef inline uint64_t[:, ::1] nearest_in(const State* state) noexcept nogil:
    return view_2d(state.nearest, state.source.n_points, N_NEAREST)


cdef inline bint is_seated(const State* state, intp number) noexcept nogil:
    """Whether a list's candidate is a medoid. It may have come in by another, shorter list."""
    return state.is_medoid[state.lists.of[number].candidate]


cdef inline double fallback(
    const State* state, const uint64_t[::1] nearest, double weight
) noexcept nogil:
    """What the point's cost rises by without its medoid. It may know of no other."""
    return min(weight * (distance_of(nearest[1]) - distance_of(nearest[0])), state.forbidding)


cdef Offer weigh(const State* state, intp number, double[::1] relief) noexcept nogil:
    """`relief` is by slot. It is all zeros before and after."""
    cdef const uint64_t[::1] links = links_of(state.lists.of[number])
    cdef const uint64_t[:, ::1] nearest = nearest_in(state)
    cdef const double[::1] removal = view(state.removal, state.k)
    cdef double gain = 0, cheapest = INFINITY
    cdef double weight, offered, first, second, served, left
    cdef intp best = 0, p, point, slot
    for p in range(links.shape[0]):
        fetch_ahead(nearest, links, p)
        point = index_of(links[p])
        weight, slot = weight_of(state.source, point), index_of(nearest[point, 0])
        offered, first = weight * distance_of(links[p]), weight * distance_of(nearest[point, 0])
        second = first + fallback(state, nearest[point], weight)
        served = max(offered, first)
        gain += served - offered
        relief[slot] += second - min(served, second)
        left = removal[slot] - relief[slot]
        best = slot if left < cheapest else best
        cheapest = min(left, cheapest)
    if state.k < 8 * links.shape[0]:  # filling is about eight times as quick for each value
        fill(relief, 0)
    else:
        for p in range(links.shape[0]):
            relief[index_of(nearest[index_of(links[p]), 0])] = 0
    return Offer(gain, cheapest, best)


cdef inline double profit_of(const State* state, Offer offer) noexcept nogil:
    """In its best exchange, which may be for a medoid far away."""
    return offer.gain - min(offer.cost, state.removal[state.cheapest_slot])


cdef void screen_some(void* job, intp task, Worker* worker) noexcept nogil:
    cdef const State* state = <State*>job
    cdef double[::1] relief = view(
        <double*>scratch(worker, TASK_BUFFER, state.k * sizeof(double)), state.k
    )
    cdef intp number, p
    cdef Picks numbers = part(state.screened, task * LISTS_PER_TASK, LISTS_PER_TASK)
    if stopped(worker):
        return
    fill(relief, 0)
    for p in range(numbers.count):
        number = pick(numbers, p)
        if is_seated(state, number):
            state.offers[number] = Offer(0, INFINITY, 0)
        else:
            state.offers[number] = weigh(state, number, relief)


cdef void screen(Team* team, State* state, Picks numbers) noexcept nogil:
    state.screened = numbers
    run(
        team, screen_some, state, ceil_div(numbers.count, LISTS_PER_TASK),
        LINK_NANOSECONDS * state.lists.n_links * numbers.count / state.lists.count,
    )


cdef intp[::1] most_promising(Team* team, const State* state, intp count) noexcept nogil:
    """Nominees' lists, by their last screening. In order, since near ones share points."""
    cdef intp n_lists = state.lists.count - state.k, p
    cdef Ranked* ranking = <Ranked*>allocate(team, n_lists, sizeof(Ranked))
    cdef intp[::1] numbers = new_indices(team, min(count, n_lists))
    if team.status:
        return numbers[:0]
    for p in range(n_lists):
        ranking[p] = Ranked(-profit_of(state, state.offers[state.k + p]), state.k + p)
    if count < n_lists:
        put_in_place(ranking, n_lists, count)
    for p in range(numbers.shape[0]):
        numbers[p] = ranking[p].index
    sort_indices(numbers)
    release(team, ranking)
    return numbers


cdef inline void count_point(State* state, intp point, double sign) noexcept nogil:
    """Add its share to its medoid's removal loss, or take it away."""
    cdef const uint64_t[::1] nearest = nearest_in(state)[point]
    state.removal[index_of(nearest[0])] += sign * fallback(
        state, nearest, weight_of(state.source, point)
    )


cdef void exchange(State* state, intp number, intp slot) noexcept nogil:
    cdef List entering = state.lists.of[number], leaving = state.lists.of[state.list_in_slot[slot]]
    cdef const uint64_t[::1] gained = links_of(entering), lost = links_of(leaving)
    cdef uint64_t[:, ::1] nearest = nearest_in(state)
    cdef intp p, point, rank
    cdef bint has_passed
    for p in range(lost.shape[0]):
        fetch_ahead(nearest, lost, p)
        point = index_of(lost[p])
        count_point(state, point, -1)
        has_passed = False
        for rank in range(N_NEAREST - 1):
            has_passed |= index_of(nearest[point, rank]) == slot
            nearest[point, rank] = nearest[point, rank + has_passed]
        has_passed |= index_of(nearest[point, N_NEAREST - 1]) == slot
        nearest[point, N_NEAREST - 1] = no_link() if has_passed else nearest[point, N_NEAREST - 1]
        if nearest[point, 0] != no_link():
            count_point(state, point, 1)
    state.removal[slot] = 0  # free of what rounding has left
    for p in range(gained.shape[0]):
        fetch_ahead(nearest, gained, p)
        point = index_of(gained[p])
        if nearest[point, 0] != no_link():
            count_point(state, point, -1)
        insert_link(nearest[point], link_to(slot, distance_of(gained[p])))
        count_point(state, point, 1)
    state.is_medoid[leaving.candidate], state.is_medoid[entering.candidate] = False, True
    state.medoids[slot], state.list_in_slot[slot] = entering.candidate, number
    state.cheapest_slot = kernels.first_smallest(state.removal, False, state.k)


cdef double sum_costs(const State* state, double[::1] losses) noexcept nogil:
    """Fill in each cluster's loss, and return the whole."""
    cdef const uint64_t[:, ::1] nearest = nearest_in(state)
    cdef double loss = 0, cost
    cdef intp point
    fill(losses, 0)
    for point in range(nearest.shape[0]):
        if weight_of(state.source, point) > 0:
            cost = weight_of(state.source, point) * distance_of(nearest[point, 0])
            losses[index_of(nearest[point, 0])] += cost
            loss += cost
    return loss


cdef double descend(Team* team, State* state) noexcept nogil:
    """Try the lists that a screening found helpful, the best first. Returns what that saved."""
    cdef double[::1] relief = new_zeros(team, state.k)
    cdef Ranked* helpful = <Ranked*>allocate(team, state.lists.count, sizeof(Ranked))
    cdef flag[::1] is_replaced = new_flags(team, state.k)
    cdef double least = LEAST_PROFIT * state.forbidding / state.k, saved = 0
    cdef intp n_helpful = 0, number, p
    cdef Offer offer
    if team.status:
        return 0
    for number in range(state.lists.count):
        helpful[n_helpful] = Ranked(-profit_of(state, state.offers[number]), number)
        n_helpful += helpful[n_helpful].key < -least
    sort_ranked(helpful, n_helpful)
    for p in range(n_helpful):
        if p % TRIES_BETWEEN_CHECKS == 0 and stopped(team.caller):
            break
        offer = state.offers[helpful[p].index]
        if is_replaced[offer.slot]:  # a better one of its kind came first
            offer.cost = INFINITY
        if profit_of(state, offer) <= least or is_seated(state, helpful[p].index):
            continue
        offer = weigh(state, helpful[p].index, relief)
        if profit_of(state, offer) > least:
            saved += profit_of(state, offer)
            if state.removal[state.cheapest_slot] <= offer.cost:
                offer.slot = state.cheapest_slot
            exchange(state, helpful[p].index, offer.slot)
            is_replaced[offer.slot] = True
    release(team, helpful)
    release(team, address(is_replaced))
    release(team, address(relief))
    return saved


cdef Move find_gamble(const State* state, const double[::1] losses, double loss) noexcept nogil:
    """An exchange that does not help by itself, but may together with the next round's.

    Where two medoids share a large group, neither can leave for a remote group that has none,
    unless the other then moves to the middle.
    """
    cdef const double[::1] removal = view(state.removal, state.k)
    cdef const uint64_t[:, ::1] nearest = nearest_in(state)
    cdef double cheapest = INFINITY, cost, gain = 0, left = 0, first
    cdef intp best = 0, leaving = NO_SLOT, number, slot, p, point
    for slot in range(state.k):
        cost = hoped_removal_loss(removal[slot], losses[slot])
        if cost < cheapest:
            cheapest, leaving = cost, slot
    for number in range(state.lists.count):
        if state.offers[number].gain > state.offers[best].gain and not is_seated(state, number):
            best = number
    cdef const uint64_t[::1] links = links_of(state.lists.of[best])
    for p in range(links.shape[0]):
        point = index_of(links[p])
        first = distance_of(nearest[point, 0])
        if distance_of(links[p]) < first:
            gain += weight_of(state.source, point) * (first - distance_of(links[p]))
            left += weight_of(state.source, point) * distance_of(links[p])
    if gain <= max(cheapest, LEAST_GAIN * loss, REMOTENESS * left):
        leaving = NO_SLOT
    return Move(leaving, state.lists.of[best].candidate)


cdef double exchange_on_lists(
    Team* team, const Source* source, Lists lists, uint64_t[:, ::1] nearest, intp[::1] medoids,
    intp n_fixed, Effort effort, intp* n_swaps, Move* gamble,
) noexcept nogil:
    """Improve the medoids until few exchanges help, and return a bound on their loss.

    That is as a share of the loss before.
    """
    cdef int64_t mark = memory_mark(team)
    cdef intp k = medoids.shape[0], slot, point
    cdef double[::1] removal = new_zeros(team, k), losses = new_doubles(team, k)
    cdef intp[::1] list_in_slot = new_indices(team, k)
    cdef intp[::1] best
    cdef flag[::1] is_medoid = new_flags(team, source.n_candidates)
    cdef State state = State(
        source, lists, k, &nearest[0, 0], address(medoids), address(list_in_slot),
        address(is_medoid), address(removal), 0, 0, span(0, 0),
        <Offer*>allocate(team, lists.count, sizeof(Offer)),
    )
    if team.status:
        return 1
    state.forbidding = sum_costs(&state, losses)
    for slot in range(k):
        list_in_slot[slot], is_medoid[medoids[slot]] = slot, True
        removal[slot] = INFINITY if slot < n_fixed else 0
    for point in range(source.n_points):
        if weight_of(source, point) > 0:
            count_point(&state, point, 1)
    state.cheapest_slot = kernels.first_smallest(state.removal, False, k)

    screen(team, &state, span(0, lists.count))
    if effort.n_completed:
        best = most_promising(team, &state, effort.n_completed)
        complete_lists(team, source, nearest, lists, best)
        screen(team, &state, picks_of(best))
    while descend(team, &state) > effort.least_saving * state.forbidding:
        best = most_promising(team, &state, lists.count // LISTS_PER_RESCREENED)
        screen(team, &state, picks_of(best))
    for slot in range(k):
        n_swaps[0] += list_in_slot[slot] >= k
    cdef double loss = sum_costs(&state, losses)
    if not team.status:
        gamble[0] = find_gamble(&state, losses, loss)
    release_since(team, mark)
    return loss / state.forbidding if state.forbidding > 0 else 1
