# Choosing exchanges after a screening: the single best, or many from a shortlist.

cdef enum:
    OFFERS_PER_TASK = 4


cdef intp propose_best(const Search* search, double best, intp* medoids) noexcept nogil:
    """As in R: of the best exchanges, that of the lowest candidate and then the lowest medoid."""
    cdef const Screening* screening = &search.screening
    cdef const LossTable* table = &search.table
    cdef double bar = best - tie_width(screening.loss)
    cdef intp j = 0, slot, s
    while screening.is_medoid[j] or not screening.profits[j] >= bar:
        j += 1
    slot = <intp>screening.slots[j]
    for s in range(search.n_fixed, screening.k):
        if medoids[s] < medoids[slot] and (
            screening.loss - (table.shared[j] + table.by_slot[s * table.stride + j]) >= bar
        ):
            slot = s
    medoids[slot] = j
    return 1


# The search among a shortlist. Arrays without a comment are by position in that.
cdef struct Trial:
    const Screening* screening
    Picks shortlist
    const void** columns
    char* leads        # it is its cluster's most promising
    intp* medoids      # by slot
    Placement placement
    double* removal    # by slot: how much the loss rose without it, when last seen
    void* costs        # by point, without the slot at hand
    intp* offers       # the positions that are weighed for that slot
    double* losses     # by offer
    intp n_offers


cdef void list_offers(Trial* trial, intp slot, bint cheapest) noexcept nogil:
    """Weighing costs a pass for each pair of a candidate and a slot, so only likely pairs are.

    They are a slot's own members, those that the screening found for it, and, for the slot that
    is missed least, the leaders of all the clusters.
    """
    cdef const Screening* screening = trial.screening
    cdef const Nearest* nearest = &trial.placement.nearest
    cdef intp p, j
    cdef bint likely
    trial.n_offers = 0
    for p in range(trial.shortlist.count):
        j = trial.shortlist.listed[p]
        likely = (screening.slots[j] == slot) | (trial.leads[p] & cheapest)
        if screening.source.same_points:
            likely |= value_at(nearest.slots, nearest.single, j) == slot
        trial.offers[trial.n_offers] = p
        trial.n_offers += may_enter(screening, j) & likely


cdef inline double loss_with(const Trial* trial, const void* column) noexcept nogil:
    cdef const Source* source = trial.placement.store.source
    return kernels.sum_smaller(trial.costs, column, source.single, source.weights, source.n_points)


cdef void weigh_offers(void* job, intp task, Worker* worker) noexcept nogil:
    cdef Trial* trial = <Trial*>job
    cdef intp first = task * OFFERS_PER_TASK, offer
    for offer in range(first, min(first + OFFERS_PER_TASK, trial.n_offers)):
        trial.losses[offer] = loss_with(trial, trial.columns[trial.offers[offer]])


cdef bint improve_slot(Team* team, Trial* trial, intp slot) noexcept nogil:
    """Give the slot to the best of its offers, if that helps."""
    cdef Placement* placement = &trial.placement
    cdef const Source* source = placement.store.source
    cdef const void* leaving = placement.columns[slot]
    cdef double bar = placement.loss - tie_width(placement.loss)
    cdef intp best = -1, offer
    kernels.costs_without(&placement.nearest, source.n_points, slot, trial.costs)
    trial.removal[slot] = loss_with(trial, trial.costs) - placement.loss
    list_offers(trial, slot, kernels.first_smallest(trial.removal, False, placement.k) == slot)
    run(
        team, weigh_offers, trial, ceil_div(trial.n_offers, OFFERS_PER_TASK),
        0.015 * real_size(source.single) * source.n_points * trial.n_offers,
    )
    for offer in range(trial.n_offers if not team.status else 0):
        if trial.losses[offer] < bar:
            best, bar = trial.offers[offer], trial.losses[offer] - tie_width(placement.loss)
    if best < 0:
        return False
    trial.screening.is_medoid[trial.medoids[slot]] = False
    trial.medoids[slot], placement.columns[slot] = trial.shortlist.listed[best], trial.columns[best]
    trial.screening.is_medoid[trial.medoids[slot]] = True
    rank_points(team, placement, leaving, placement.columns[slot])
    return True


cdef Trial open_trial(Team* team, Search* search, intp* medoids) noexcept nogil:
    cdef const Screening* screening = &search.screening
    cdef intp k = screening.k, slot, p
    cdef Picks everybody = span(0, search.source.n_candidates)
    cdef Picks shortlist = draw_up_shortlist(team, screening, everybody, search.depth)
    cdef Picks leaders = draw_up_shortlist(team, screening, shortlist, 1)
    cdef Trial trial
    trial.screening, trial.shortlist, trial.medoids = screening, shortlist, medoids
    trial.columns = <const void**>allocate(team, shortlist.count, sizeof(void*))
    trial.leads = <char*>allocate_zeros(team, shortlist.count, 1)
    trial.placement = open_placement(team, search.guide, k)
    trial.removal = <double*>allocate(team, k, sizeof(double))
    trial.costs = allocate(team, 1, column_bytes(search.source))
    trial.offers = <intp*>allocate(team, shortlist.count, sizeof(intp))
    trial.losses = <double*>allocate(team, shortlist.count, sizeof(double))
    hold_columns(team, search.guide, shortlist, trial.columns)
    place_medoids(team, &trial.placement, medoids)
    if not team.status:
        for p in range(leaders.count):
            trial.leads[position_of(shortlist, leaders.listed[p])] = True
        for slot in range(k):
            trial.removal[slot] = INFINITY
    return trial


cdef intp propose_many(Team* team, Search* search, intp* medoids) noexcept nogil:
    """Exchange among the best of the candidates until none of those helps. Returns how often."""
    cdef int64_t mark = memory_mark(team)
    cdef intp k = search.screening.k, slot = search.n_fixed, n_settled = 0, n_swaps = 0
    cdef Trial trial = open_trial(team, search, medoids)
    while n_settled < k - search.n_fixed and not stopped(team.caller):
        n_settled += 1
        if improve_slot(team, &trial, slot):
            n_settled, n_swaps = 1, n_swaps + 1
        slot = slot + 1 if slot + 1 < k else search.n_fixed
    release_since(team, mark)
    return n_swaps
