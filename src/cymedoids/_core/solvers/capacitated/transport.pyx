"""The cheapest assignment within the limits, if a point's demand may be split.

Each cluster has a price, and each point goes where its cost plus the price of its demand is lowest.
Successive shortest paths then move demand out of the clusters that have too much, and correct the
prices. The paths run over the k clusters alone, and the last assignment's prices leave few to find.
Unit demands are never split.
"""

from libc.math cimport INFINITY

from cymedoids._core.runtime.ordering cimport tie_width
from cymedoids._core.runtime.platform cimport ceil_div, prefetch
from cymedoids._core.runtime.team cimport (
    TASK_BUFFER,
    Worker,
    allocate,
    allocate_zeros,
    release,
    run,
    scratch,
    stopped,
)
from cymedoids._core.runtime.views cimport (
    address,
    copy,
    fill,
    new_doubles,
    new_indices,
    view,
    view_2d,
)
from cymedoids._core.simd.dispatch cimport kernels
from cymedoids._core.solvers.sample.ranking cimport put_in_place

cdef enum:
    NONE = -1
    POINTS_A_TASK = 1024
    LOOK_AHEAD = 16     # pieces
    POINTS_A_MOVER = 4  # so the routes take less memory than the costs

# Nominal nanoseconds for one point and one cluster, and for one point however few they are.
cdef double COST_NANOSECONDS = 0.6
cdef double POINT_NANOSECONDS = 15


cdef Network open_network(Team* team, Allotment* allotment, bint unit) noexcept nogil:
    cdef intp n = allotment.n_points, k = allotment.n_clusters, n_nodes = k + 1
    cdef Network network
    network.allotment, network.n_nodes = allotment, n_nodes
    network.n_pieces = n if unit else 2 * n + n_nodes
    network.depth = max(2, n // k // POINTS_A_MOVER)
    network.pieces = <Piece*>allocate(team, network.n_pieces, sizeof(Piece))
    network.ranking = <Ranked*>allocate(team, network.n_pieces, sizeof(Ranked))
    network.rosters = <Roster*>allocate_zeros(team, k, sizeof(Roster))
    network.tolls = address(new_doubles(team, n_nodes * n_nodes))
    network.routes = <Route*>allocate(team, k * k, sizeof(Route))
    network.movers = <Ranked*>allocate(team, k * k * network.depth, sizeof(Ranked))
    network.quotas = address(new_doubles(team, k))
    network.excess = address(new_doubles(team, n_nodes))
    network.frontier = address(new_doubles(team, n_nodes))
    network.tariffs = address(new_doubles(team, n_nodes))
    network.offsets = address(new_doubles(team, n_nodes))
    network.parents = address(new_indices(team, n_nodes))
    network.settled = address(new_indices(team, n_nodes))
    return network


cdef inline const double* costs_of(const Allotment* allotment, intp point) noexcept nogil:
    return allotment.costs + point * allotment.n_clusters


cdef inline double* tolls_from(const Network* network, intp origin) noexcept nogil:
    return network.tolls + origin * network.n_nodes


cdef inline Route* route_of(const Network* network, intp origin, intp target) noexcept nogil:
    return network.routes + origin * network.allotment.n_clusters + target


cdef inline Ranked* movers_of(const Network* network, const Route* route) noexcept nogil:
    return network.movers + (route - network.routes) * network.depth


cdef inline double toll_of(const Allotment* allotment, const Piece* piece, intp to) noexcept nogil:
    cdef const double* costs = costs_of(allotment, piece.point)
    return (costs[to] - costs[piece.cluster]) * piece.per_unit


cdef bint reserve_place(Team* team, Roster* roster) noexcept nogil:
    """Make room for one more piece."""
    if roster.count < roster.room:
        return True
    cdef intp[::1] numbers = new_indices(team, 2 * roster.room + 1)
    if numbers.shape[0] == 0:
        return False
    copy(numbers, view(roster.numbers, roster.count))
    release(team, roster.numbers)
    roster.numbers, roster.room = address(numbers), numbers.shape[0]
    return True


cdef void enlist(Network* network, intp number, intp cluster) noexcept nogil:
    cdef Roster* roster = &network.rosters[cluster]
    network.pieces[number].cluster, network.pieces[number].place = cluster, roster.count
    roster.numbers[roster.count] = number
    roster.count += 1


cdef void delist(Network* network, const Piece* piece) noexcept nogil:
    cdef Roster* roster = &network.rosters[piece.cluster]
    roster.count -= 1
    roster.numbers[piece.place] = roster.numbers[roster.count]
    network.pieces[roster.numbers[piece.place]].place = piece.place


cdef void discard(Network* network, intp number) noexcept nogil:
    network.pieces[number].cluster, network.pieces[number].next_unused = NONE, network.first_unused
    network.first_unused = number


cdef inline const Piece* read_piece(
    const Network* network, const Roster* roster, intp place, intp target
) noexcept nogil:
    """A cluster's pieces and their costs lie scattered, so later ones are asked for early."""
    cdef const Piece* later
    if place + 2 * LOOK_AHEAD < roster.count:
        prefetch(&network.pieces[roster.numbers[place + 2 * LOOK_AHEAD]])
        later = &network.pieces[roster.numbers[place + LOOK_AHEAD]]
        prefetch(costs_of(network.allotment, later.point) + later.cluster)
        prefetch(costs_of(network.allotment, later.point) + target)
    return &network.pieces[roster.numbers[place]]


cdef void label_by_price(void* job, intp task, Worker* worker) noexcept nogil:
    cdef Allotment* allotment = <Allotment*>job
    cdef intp k = allotment.n_clusters, first = task * POINTS_A_TASK, point, c
    cdef double[::1] priced = view(<double*>scratch(worker, TASK_BUFFER, k * sizeof(double)), k)
    cdef const double[::1] prices = view(allotment.prices, k)
    cdef const double[:, ::1] costs = view_2d(allotment.costs, allotment.n_points, k)
    cdef double demand
    if stopped(worker):
        return
    for point in range(first, min(first + POINTS_A_TASK, allotment.n_points)):
        if not allotment.pinned[point]:
            demand = allotment.demands[point]
            for c in range(k):
                priced[c] = costs[point, c] + demand * prices[c]
            allotment.labels[point] = kernels.first_smallest(&priced[0], False, k)


cdef void open_routes(void* job, intp origin, Worker* worker) noexcept nogil:
    """The tolls from one cluster. Its movers are found when a path needs them."""
    cdef Network* network = <Network*>job
    cdef intp k = network.allotment.n_clusters, place, c
    cdef double[::1] tolls = view(tolls_from(network, origin), network.n_nodes)
    cdef const double[:, ::1] costs = view_2d(
        network.allotment.costs, network.allotment.n_points, k
    )
    cdef Piece piece
    cdef double own
    fill(tolls, INFINITY)
    for place in range(network.rosters[origin].count):
        piece = read_piece(network, &network.rosters[origin], place, 0)[0]
        own = costs[piece.point, origin]
        for c in range(k):
            tolls[c] = min(tolls[c], (costs[piece.point, c] - own) * piece.per_unit)
    for c in range(k):
        route_of(network, origin, c)[0] = Route(tolls[c], 0)


cdef void set_quota(Network* network, intp cluster, double quota) noexcept nogil:
    cdef intp sink = network.n_nodes - 1
    cdef double[:, ::1] tolls = view_2d(network.tolls, network.n_nodes, network.n_nodes)
    network.quotas[cluster] = quota
    tolls[cluster, sink] = 0 if spare_quota(network, cluster, sink) > network.sliver else INFINITY
    tolls[sink, cluster] = 0 if spare_quota(network, sink, cluster) > network.sliver else INFINITY


cdef double spare_quota(const Network* network, intp origin, intp target) noexcept nogil:
    """How far a quota can rise, on the way to the sink, or fall, on the way back."""
    if target == network.n_nodes - 1:
        return network.allotment.most[origin] - network.quotas[origin]
    return network.quotas[target] - network.allotment.least


cdef void start_from_prices(Team* team, Network* network) noexcept nogil:
    cdef Allotment* allotment = network.allotment
    cdef intp n = allotment.n_points, k = allotment.n_clusters, point, number, c
    cdef double[::1] excess = view(network.excess, k + 1)
    cdef double nanoseconds = n * (POINT_NANOSECONDS + COST_NANOSECONDS * k), total = 0
    cdef double demand, quota
    run(team, label_by_price, allotment, ceil_div(n, POINTS_A_TASK), nanoseconds)
    if team.status:
        return
    fill(excess, 0)
    for c in range(k):
        network.rosters[c].count = 0
    network.first_unused = NONE
    for number in range(n, network.n_pieces):
        discard(network, number)
    for point in range(n):
        c, demand = allotment.labels[point], allotment.demands[point]
        network.pieces[point] = Piece(point, c, demand, 0, NONE, NONE, point)
        excess[c] += demand
        total += demand
        if demand > 0 and not allotment.pinned[point]:
            if not reserve_place(team, &network.rosters[c]):
                return
            network.pieces[point].per_unit = 1 / demand
            enlist(network, point, c)
    run(team, open_routes, network, k, nanoseconds)
    allotment.work += 2 * nanoseconds

    network.sliver, excess[k], tolls_from(network, k)[k] = tie_width(total), -total, INFINITY
    for c in range(k):
        quota = min(max(excess[c], allotment.least), allotment.most[c])
        if allotment.prices[c] != 0:
            quota = allotment.most[c] if allotment.prices[c] > 0 else allotment.least
        set_quota(network, c, quota)
        excess[c] -= quota
        excess[k] += quota


cdef inline void push_mover(Route* route, Ranked* heap, Ranked mover) noexcept nogil:
    cdef intp place = route.n_movers
    route.n_movers += 1
    while place > 0 and mover.key < heap[(place - 1) // 2].key:
        heap[place], place = heap[(place - 1) // 2], (place - 1) // 2
    heap[place] = mover


cdef inline void pop_mover(Route* route, Ranked* heap) noexcept nogil:
    route.n_movers -= 1
    cdef intp last = route.n_movers, place = 0, child = 1
    while child < last:
        child += heap[child + 1].key < heap[child].key
        if heap[last].key <= heap[child].key:
            break
        heap[place], place, child = heap[child], child, 2 * child + 1
    heap[place] = heap[last]


cdef void gather_movers(Network* network, intp origin, intp target) noexcept nogil:
    """Half of the route's room is left for pieces that arrive."""
    cdef Route* route = route_of(network, origin, target)
    cdef const Roster* roster = &network.rosters[origin]
    cdef intp count = roster.count, kept = network.depth // 2, p
    cdef double toll
    for p in range(count):
        toll = toll_of(network.allotment, read_piece(network, roster, p, target), target)
        network.ranking[p] = Ranked(toll, roster.numbers[p])
    network.allotment.work += POINT_NANOSECONDS * count
    route[0] = Route(INFINITY, 0)
    if count > kept:
        put_in_place(network.ranking, count, kept)
        route.horizon = network.ranking[kept].key
    for p in range(min(count, kept)):
        push_mover(route, movers_of(network, route), network.ranking[p])


cdef double true_toll(Network* network, intp origin, intp target) noexcept nogil:
    """The toll of the route's cheapest piece, which becomes its first mover."""
    cdef Route* route = route_of(network, origin, target)
    cdef Ranked* movers = movers_of(network, route)
    cdef const Piece* piece
    while route.n_movers > 0 or route.horizon < INFINITY:
        if route.n_movers == 0 or movers[0].key > route.horizon:
            gather_movers(network, origin, target)
            continue
        piece = &network.pieces[movers[0].index]
        if piece.cluster == origin and toll_of(network.allotment, piece, target) == movers[0].key:
            return movers[0].key
        pop_mover(route, movers)
    return INFINITY


cdef void admit(Network* network, intp number, intp cluster) noexcept nogil:
    """Put a piece in a cluster, and on the routes from there."""
    cdef double[::1] tolls = view(tolls_from(network, cluster), network.n_nodes)
    cdef Route* route
    cdef double toll
    cdef intp c
    enlist(network, number, cluster)
    for c in range(network.allotment.n_clusters):
        route = route_of(network, cluster, c)
        toll = toll_of(network.allotment, &network.pieces[number], c)
        if toll >= route.horizon:
            continue
        tolls[c] = min(tolls[c], toll)
        if route.n_movers == network.depth:
            route.horizon = toll
        else:
            push_mover(route, movers_of(network, route), Ranked(toll, number))


cdef void move(Network* network, intp number, double amount, intp target) noexcept nogil:
    """Move all of a piece or a part. It joins its sibling in the target, if there is one."""
    cdef Piece* pieces = network.pieces
    cdef Piece* piece = &pieces[number]
    cdef intp other = number, last = number, joined = NONE
    cdef bint whole = amount >= piece.amount - network.sliver
    while pieces[last].sibling != number:
        last = pieces[last].sibling
        joined = last if pieces[last].cluster == target else joined
    if whole:
        delist(network, piece)
    if joined != NONE:
        pieces[joined].amount += amount
        piece.amount -= amount
        if whole:
            pieces[last].sibling = piece.sibling
            discard(network, number)
        return
    if not whole:
        other, network.first_unused = network.first_unused, pieces[network.first_unused].next_unused
        pieces[other] = Piece(piece.point, NONE, amount, piece.per_unit, NONE, NONE, piece.sibling)
        piece.amount, piece.sibling = piece.amount - amount, other
    admit(network, other, target)


cdef intp settle_next(Network* network, intp n_settled) noexcept nogil:
    """The nearest node on the frontier, or NONE. Only the toll that reaches it is made true."""
    cdef double[::1] frontier = view(network.frontier, network.n_nodes)
    cdef const intp[::1] settled = view(network.settled, n_settled)
    cdef double[:, ::1] tolls = view_2d(network.tolls, network.n_nodes, network.n_nodes)
    cdef intp sink = network.n_nodes - 1, node, parent = NONE, p
    cdef double least, offer, toll
    while True:
        node, least = kernels.first_smallest(&frontier[0], False, frontier.shape[0]), INFINITY
        if frontier[node] == INFINITY:
            return NONE
        for p in range(n_settled):
            offer = network.offsets[settled[p]] + tolls[settled[p], node] + network.tariffs[node]
            if offer < least:
                least, parent = offer, settled[p]
        if least > frontier[node]:
            frontier[node] = least
            continue
        toll = tolls[parent, node]
        if parent != sink and node != sink:
            tolls[parent, node] = true_toll(network, parent, node)
        if tolls[parent, node] == toll:
            network.parents[node] = parent
            return node


cdef intp find_path(Network* network, intp start) noexcept nogil:
    """The nearest node that lacks demand, or NONE. The prices change to make its path free."""
    cdef intp n_nodes = network.n_nodes, n_settled = 0, node = start, p
    cdef double[::1] frontier = view(network.frontier, n_nodes)
    cdef double[::1] tariffs = view(network.tariffs, n_nodes)
    cdef double[::1] prices = view(network.allotment.prices, n_nodes)
    cdef const double[::1] tolls
    cdef double offset
    fill(frontier, INFINITY)
    copy(tariffs, prices)
    frontier[start] = 0
    while network.excess[node] >= -network.sliver / n_nodes:
        offset, tolls = frontier[node] - prices[node], view(tolls_from(network, node), n_nodes)
        network.offsets[node], network.settled[n_settled] = offset, node
        frontier[node] = tariffs[node] = INFINITY
        n_settled += 1
        for p in range(n_nodes):
            frontier[p] = min(frontier[p], offset + tolls[p] + tariffs[p])
        network.allotment.work += 2 * (POINT_NANOSECONDS + COST_NANOSECONDS * n_nodes)
        node = settle_next(network, n_settled)
        if node == NONE:
            return NONE
    for p in range(n_settled):
        prices[network.settled[p]] = frontier[node] - network.offsets[network.settled[p]]
    return node


cdef bint push(Team* team, Network* network, intp start, intp end) noexcept nogil:
    """Move as much along the path as it takes. Returns False if there is no room for that."""
    cdef intp sink = network.n_nodes - 1, node = end, parent, number, unused = network.first_unused
    cdef double amount = min(network.excess[start], -network.excess[end])
    while node != start:
        parent = network.parents[node]
        if parent == sink or node == sink:
            amount = min(amount, spare_quota(network, parent, node))
        else:
            number = movers_of(network, route_of(network, parent, node))[0].index
            amount = min(amount, network.pieces[number].amount)
            if not reserve_place(team, &network.rosters[node]):
                return False
            if network.n_pieces > network.allotment.n_points:
                if unused == NONE:
                    return False
                unused = network.pieces[unused].next_unused
        node = parent

    network.excess[start] -= amount
    network.excess[end] += amount
    node = end
    while node != start:
        parent = network.parents[node]
        if node == sink:
            set_quota(network, parent, network.quotas[parent] + amount)
        elif parent == sink:
            set_quota(network, node, network.quotas[node] - amount)
        else:
            number = movers_of(network, route_of(network, parent, node))[0].index
            move(network, number, amount, node)
        network.allotment.work += 2 * (POINT_NANOSECONDS + COST_NANOSECONDS * network.n_nodes)
        node = parent
    return True


cdef double conclude(Network* network) noexcept nogil:
    cdef Allotment* allotment = network.allotment
    cdef intp k = allotment.n_clusters, number, other, point, c
    cdef double[::1] prices = view(allotment.prices, k + 1)
    cdef const double[:, ::1] tolls = view_2d(network.tolls, network.n_nodes, network.n_nodes)
    cdef const Piece* pieces = network.pieces
    cdef double bound = 0
    for c in range(k):
        prices[c] -= prices[k]
        if tolls[c, k] == 0:  # rounding must not give a price to a limit that is not reached
            prices[c] = min(prices[c], 0.0)
        if tolls[k, c] == 0:
            prices[c] = max(prices[c], 0.0)
        allotment.loads[c] = network.quotas[c] + network.excess[c]
        bound -= prices[c] * network.quotas[c]
    prices[k] = 0
    for number in range(network.n_pieces):
        if pieces[number].cluster != NONE:
            other = pieces[number].sibling
            while other != number and pieces[other].amount <= pieces[number].amount:
                other = pieces[other].sibling
            if other == number:
                allotment.labels[pieces[number].point] = pieces[number].cluster
    for point in range(allotment.n_points):
        c = allotment.labels[point]
        bound += costs_of(allotment, point)[c] + prices[c] * allotment.demands[point]
    return bound


cdef double transport(Team* team, Network* network) noexcept nogil:
    """Fill in the prices, the loads, and the cluster of each point's largest piece.

    Returns the prices' lower bound on the loss of any assignment within the limits.
    """
    cdef intp start, end
    start_from_prices(team, network)
    for start in range(network.n_nodes):
        while not stopped(team.caller) and network.excess[start] > network.sliver:
            end = find_path(network, start)
            if end == NONE or not push(team, network, start, end):
                break
    return INFINITY if team.status else conclude(network)
