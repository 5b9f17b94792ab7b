"""Set covering by local search, in which a client's penalty grows while it stays uncovered.

The penalties lead the search out of local optima, a scheme known as vertex or row weighting. A
site that has just changed is tabu for an exchange or two.
"""

from cymedoids._core.runtime.rng cimport random_below
from cymedoids._core.runtime.team cimport allocate, allocate_zeros, release, stopped
from cymedoids._core.runtime.views cimport address, copy, new_counts, new_indices, view
from cymedoids._core.solvers.cover.graph cimport clients_of, sites_of

cdef enum:
    MOST_NEWCOMERS = 1024  # of a client's sites, that one exchange weighs
    MOST_LEAVERS = 48      # of the open sites, among which it seeks the least useful
    EXCHANGES_BETWEEN_POLLS = 64

cdef int64_t NEVER = 1LL << 62
cdef int64_t SOLE_SITE_PENALTY = 1LL << 30  # closing a client's only site leads nowhere

cdef struct Exchange:
    intp entering
    intp leaving
    int64_t change  # in the sum of the uncovered clients' penalties


cdef Exchanges open_exchanges(
    Team* team, const Graph* graph, intp n_fixed, uint64_t seed
) noexcept nogil:
    """Fill in `opened` and `n_open`, and `recount`."""
    cdef intp n = graph.source.n_points, n_sites = graph.sites.count
    return Exchanges(
        graph, <Client*>allocate(team, n, sizeof(Client)),
        <Site*>allocate_zeros(team, n_sites, sizeof(Site)), address(new_indices(team, n_sites)),
        n_open=0, n_fixed=n_fixed, uncovered=address(new_indices(team, n)),
        place=address(new_indices(team, n)), n_uncovered=0, n_exchanges=0, n_weighings=0, work=0,
        seed=seed,
    )


cdef inline void list_uncovered(Exchanges* state, intp client) noexcept nogil:
    state.uncovered[state.n_uncovered], state.place[client] = client, state.n_uncovered
    state.n_uncovered += 1


cdef void count_in(Exchanges* state, intp site, intp slot) noexcept nogil:
    cdef const int32_t[::1] covered = clients_of(state.graph, site)
    cdef Client* client
    cdef intp link, last
    state.opened[slot], state.sites[site].slot, state.sites[site].loss = site, slot, 0
    for link in range(covered.shape[0]):
        client = &state.clients[covered[link]]
        if client.n_covers == 0:
            state.sites[site].loss += client.penalty
            state.n_uncovered -= 1
            last = state.uncovered[state.n_uncovered]
            state.place[last] = state.place[covered[link]]
            state.uncovered[state.place[last]] = last
        elif client.n_covers == 1:
            state.sites[client.cover].loss -= client.penalty
        client.n_covers += 1
        client.cover ^= site


cdef void count_out(Exchanges* state, intp site) noexcept nogil:
    cdef const int32_t[::1] covered = clients_of(state.graph, site)
    cdef Client* client
    cdef intp link
    for link in range(covered.shape[0]):
        client = &state.clients[covered[link]]
        client.n_covers -= 1
        client.cover ^= site
        if client.n_covers == 0:
            list_uncovered(state, covered[link])
        elif client.n_covers == 1:
            state.sites[client.cover].loss += client.penalty


cdef void recount(Exchanges* state) noexcept nogil:
    """Follow a change of the graph or of `opened`. A client without a site is left aside."""
    cdef intp client, slot, n_sites
    state.n_uncovered = 0
    for client in range(state.graph.n_clients):
        n_sites = state.graph.links[client].n_within
        state.clients[client] = Client(SOLE_SITE_PENALTY if n_sites == 1 else 1, 0, 0)
        if n_sites > 0:
            list_uncovered(state, client)
    for slot in range(state.n_open):
        count_in(state, state.opened[slot], slot)
        state.sites[state.opened[slot]].free_at = NEVER if slot < state.n_fixed else 0


cdef void discount(const Graph* graph, intp client, intp[::1] gains) noexcept nogil:
    cdef const int32_t[::1] sites = sites_of(graph, client)
    cdef intp link
    for link in range(sites.shape[0]):
        gains[sites[link]] -= 1


cdef void open_greedily(Team* team, Exchanges* state) noexcept nogil:
    """Open the site that covers the most uncovered clients, while there is one."""
    cdef const Graph* graph = state.graph
    cdef intp[::1] gains = new_counts(team, graph.sites.count)
    cdef const int32_t[::1] linked
    cdef intp level = graph.n_clients, next_level, site, link, place
    if team.status:
        return
    for place in range(state.n_uncovered):
        linked = sites_of(graph, state.uncovered[place])
        for link in range(linked.shape[0]):
            gains[linked[link]] += 1
    while level > 0:  # gains only fall, so one sweep opens all the sites of a level
        next_level = 0
        for site in range(gains.shape[0]):
            if gains[site] == level:
                linked = clients_of(graph, site)
                for link in range(linked.shape[0]):
                    if state.clients[linked[link]].n_covers == 0:
                        discount(graph, linked[link], gains)
                count_in(state, site, state.n_open)
                state.n_open += 1
            next_level = max(next_level, gains[site])
        level = next_level
    release(team, address(gains))


cdef intp least_useful(Exchanges* state, int64_t now) noexcept nogil:
    """An open site of low loss that is free to close at that time, or -1."""
    cdef intp n_free = state.n_open - state.n_fixed, best = -1, draw, site
    for draw in range(min(n_free, <intp>MOST_LEAVERS)):
        site = state.opened[
            state.n_fixed + (draw if n_free <= MOST_LEAVERS else random_below(&state.seed, n_free))
        ]
        if state.sites[site].free_at <= now and (
            best < 0 or state.sites[site].loss < state.sites[best].loss
        ):
            best = site
    state.work += min(n_free, <intp>MOST_LEAVERS)
    return best


cdef inline Exchange weigh(Exchanges* state, intp entering, intp spare) noexcept nogil:
    """The best exchange for a newcomer: it relieves a neighbour, or else `spare` leaves."""
    cdef const int32_t[::1] covered = clients_of(state.graph, entering)
    cdef int64_t gain = 0, least = state.sites[spare].loss, weighing = state.n_weighings + 1
    cdef intp leaving = spare, link
    cdef Client client
    cdef Site* site
    for link in range(covered.shape[0]):
        client = state.clients[covered[link]]
        if client.n_covers == 0:
            gain += client.penalty
        elif client.n_covers == 1:
            site = &state.sites[client.cover]
            site.left = (site.left if site.weighing == weighing else site.loss) - client.penalty
            site.weighing = weighing
            if site.left < least and site.free_at <= state.n_exchanges:
                least, leaving = site.left, client.cover
    state.n_weighings = weighing
    state.work += covered.shape[0] + 4
    return Exchange(entering, leaving, least - gain)


cdef Exchange best_exchange(Exchanges* state, const int32_t[::1] sites) noexcept nogil:
    """Among those that open one of these closed sites. If all are tabu, its change is NEVER."""
    cdef Exchange best = Exchange(-1, -1, NEVER), found
    cdef intp spare = least_useful(state, state.n_exchanges), n = sites.shape[0], draw, site
    cdef intp first = random_below(&state.seed, n)  # so chance settles ties
    if spare < 0:
        return best
    for draw in range(min(n, <intp>MOST_NEWCOMERS)):
        if n > MOST_NEWCOMERS:
            site = sites[random_below(&state.seed, n)]
        else:
            site = sites[first + draw - (n if first + draw >= n else 0)]
        if state.sites[site].free_at <= state.n_exchanges:
            found = weigh(state, site, spare)
            if found.change < best.change:
                best = found
    return best


cdef bint exchange_until_covered(Team* team, Exchanges* state, double most_work) noexcept nogil:
    """Returns whether every client was covered before `state.work` reached `most_work`."""
    cdef const int32_t[::1] sites
    cdef Exchange exchange
    cdef intp place
    while state.n_uncovered > 0:
        sites = sites_of(state.graph, state.uncovered[random_below(&state.seed, state.n_uncovered)])
        if state.n_open == state.n_fixed or state.work >= most_work:
            return False
        if state.n_exchanges % EXCHANGES_BETWEEN_POLLS == 0 and stopped(team.caller):
            return False
        exchange = best_exchange(state, sites)
        state.n_exchanges += 1
        if exchange.change != NEVER:
            count_in(state, exchange.entering, state.sites[exchange.leaving].slot)
            count_out(state, exchange.leaving)
            state.sites[exchange.entering].free_at = state.n_exchanges + 1
            state.sites[exchange.leaving].free_at = (
                state.n_exchanges + 1 + random_below(&state.seed, 2)
            )
        if exchange.change >= 0:
            for place in range(state.n_uncovered):
                state.clients[state.uncovered[place]].penalty += 1
            state.work += state.n_uncovered
    return True


cdef void close_site(Exchanges* state, intp site) noexcept nogil:
    cdef intp slot = state.sites[site].slot
    count_out(state, site)
    state.n_open -= 1
    state.opened[slot] = state.opened[state.n_open]
    state.sites[state.opened[slot]].slot = slot


cdef void close_sites(Team* team, Exchanges* state, double most_work) noexcept nogil:
    """Close one site after another for as long as exchanges restore the cover; keep the last."""
    cdef intp[::1] kept = new_indices(team, state.n_open)
    cdef intp n_kept = 0, fewest = max(state.n_fixed, 1), slot
    while not team.status and exchange_until_covered(team, state, most_work):
        for slot in reversed(range(state.n_fixed, state.n_open)):
            if state.sites[state.opened[slot]].loss == 0 and state.n_open > fewest:
                close_site(state, state.opened[slot])
        n_kept = state.n_open
        copy(kept, view(state.opened, n_kept))
        state.work += n_kept / 4.0
        if n_kept == fewest:
            break
        close_site(state, least_useful(state, NEVER))
    if n_kept:
        state.n_open = n_kept
        copy(view(state.opened, n_kept), kept[:n_kept])
    release(team, address(kept))
