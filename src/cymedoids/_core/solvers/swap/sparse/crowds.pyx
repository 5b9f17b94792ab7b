"""Crowds: large clusters whose members are nearly all in one another's lists, such as duplicates.

Those lists would take the square of a crowd's size. So its members get none until they are
needed: first those nearest to the medoid, and at last any that a pass without lists finds helpful.
"""

from libc.math cimport INFINITY, ceil
from libc.stdint cimport int64_t
from libc.string cimport memset

from cymedoids._core.distance cimport Panel, borrow_panel, open_panel
from cymedoids._core.runtime.ordering cimport (
    Groups,
    Ranked,
    group_by,
    members_of,
    sort_ranked,
    tie_width,
)
from cymedoids._core.runtime.platform cimport ceil_div, intp
from cymedoids._core.runtime.team cimport (
    TASK_BUFFER,
    Worker,
    allocate,
    allocate_zeros,
    memory_mark,
    release_since,
    run,
    scratch,
)
from cymedoids._core.runtime.views cimport view
from cymedoids._core.simd.table cimport Picks, Term, listing, part, pick, span
from cymedoids._core.solvers.swap.sparse.known cimport N_KNOWN
from cymedoids._core.solvers.swap.sparse.lists cimport add_lists, gather_listed, sampled_density
from cymedoids._core.solvers.swap.sparse.pruning cimport can_prune, points_near
from cymedoids._core.solvers.swap.standing cimport Standing
from cymedoids._core.source.base cimport is_eligible, note_full_pass
from cymedoids._core.sums cimport Plan, Totals, add_plan, plan_terms

cdef enum:
    LISTED_AT_ONCE = 12  # of one crowd
    PIECE = 512


cdef Groups unlisted_by_cluster(Team* team, const State* state) noexcept nogil:
    cdef intp n = state.source.n_points, j
    cdef intp* homes = <intp*>allocate(team, n, sizeof(intp))
    if homes == NULL:
        return Groups(NULL, NULL)
    for j in range(n):
        homes[j] = state.standings[j].slot
        if state.lists.is_listed[j] or not is_eligible(state.source, j):
            homes[j] = state.k
    return group_by(team, view(homes, n), state.k + 1)


cdef void choose_listed(Team* team, State* state, bint skip_crowds) noexcept nogil:
    """The medoids and the eligible candidates, but for the crowds if they would take most room."""
    cdef intp n = state.source.n_points, k = state.k, j, slot, p
    cdef double usual = 3.0 * n / k + 30, pairs, crowded_pairs = 0
    cdef int64_t mark = memory_mark(team)
    cdef char* is_listed = state.lists.is_listed
    cdef intp* lengths
    cdef Groups clusters
    cdef Picks members
    if skip_crowds and state.source.same_points:
        memset(is_listed, False, n)
        clusters = unlisted_by_cluster(team, state)
        lengths = <intp*>allocate_zeros(team, k, sizeof(intp))
        for j in range(n if not team.status else 0):
            for p in range(N_KNOWN):
                if state.known[j].distances[p] <= state.lists.radii[j]:
                    lengths[state.known[j].slots[p]] += 1
        for slot in range(k if not team.status else 0):
            members, pairs = members_of(clusters, slot), 0
            if members.count * k > 2 * n and lengths[slot] > 3 * usual:
                pairs = sampled_density(team, &state.lists, members, members)
                pairs *= members.count * lengths[slot]
            if pairs > 2 * usual * members.count:
                crowded_pairs += pairs
            else:
                for p in range(members.count):
                    is_listed[members.listed[p]] = True
    release_since(team, mark)
    for j in range(state.source.n_candidates):
        if crowded_pairs <= usual * n:
            is_listed[j] = is_eligible(state.source, j)
        is_listed[j] |= state.is_medoid[j]
    gather_listed(team, &state.lists)


cdef bint has_unlisted(const State* state) noexcept nogil:
    cdef intp j
    for j in range(state.source.n_candidates):
        if not state.lists.is_listed[j] and is_eligible(state.source, j):
            return True
    return False


cdef bint list_lowest(
    Team* team, State* state, const double* keys, const double* bars, int64_t mark
) noexcept nogil:
    """List each cluster's few unlisted members of lowest key, if one is below its bar."""
    cdef Groups clusters = unlisted_by_cluster(team, state)
    cdef intp n = state.source.n_points, count = 0, slot, p
    cdef Ranked* ranking = <Ranked*>allocate(team, n, sizeof(Ranked))
    cdef Picks members
    if team.status:
        return False
    for slot in range(state.k):
        members = members_of(clusters, slot)
        for p in range(members.count):
            ranking[p] = Ranked(keys[members.listed[p]], members.listed[p])
        sort_ranked(ranking, members.count)
        if members.count and ranking[0].key < bars[slot]:
            for p in range(min(members.count, <intp>LISTED_AT_ONCE)):
                state.unsure[count] = ranking[p].index
                count += 1
    release_since(team, mark)
    if count:
        add_lists(team, &state.lists, listing(state.unsure, count))
    return count > 0


cdef bint list_central(Team* team, State* state) noexcept nogil:
    """List the members nearest to each medoid, unless one still nearer has been tried."""
    if not has_unlisted(state):
        return False
    cdef int64_t mark = memory_mark(team)
    cdef intp n = state.source.n_points, j, slot
    cdef double* distances = <double*>allocate(team, n, sizeof(double))
    cdef double* bars = <double*>allocate(team, state.k, sizeof(double))
    if team.status:
        return False
    for slot in range(state.k):
        bars[slot] = INFINITY
    for j in range(n):
        distances[j], slot = state.standings[j].first, state.standings[j].slot
        if state.lists.is_listed[j] and not state.is_medoid[j]:
            bars[slot] = min(bars[slot], distances[j])
    return list_lowest(team, state, distances, bars, mark)


cdef struct Weighing:
    const State* state
    Picks candidates
    Plan plan
    intp n_rows
    double* removal   # by row, less what the points at hand add to it
    double cheapest   # of the other medoids
    double loss       # of the points at hand
    double* changes


cdef void weigh_piece(void* job, intp task, Worker* worker) noexcept nogil:
    cdef Weighing* each = <Weighing*>job
    cdef Picks piece = part(each.candidates, task * PIECE, PIECE)
    cdef intp stride = PIECE + 8, size = (each.n_rows + 2) * stride * sizeof(double), row, p
    cdef double* shared = <double*>scratch(worker, TASK_BUFFER, size)
    cdef Panel panel = borrow_panel(worker, each.state.source, piece)
    if worker.team.status:
        return
    cdef double tie = tie_width(each.state.loss), profit
    cdef double* least = shared + stride
    cdef double* by_row = least + stride
    memset(shared, 0, size)
    add_plan(
        worker, each.state.source, &each.plan, &panel, 0, piece.count,
        Totals(shared, 0, by_row, stride),
    )
    for p in range(piece.count):
        least[p] = each.cheapest
    for row in range(each.n_rows):
        for p in range(piece.count):
            least[p] = min(least[p], each.removal[row] + by_row[row * stride + p])
    for p in range(piece.count):
        profit = each.loss - shared[p] - least[p]
        each.changes[piece.listed[p]] = -ceil((profit - tie) / (1e4 * tie))


cdef void weigh_unlisted(
    Team* team, const State* state, Picks points, Picks candidates, double* changes
) noexcept nogil:
    """The change in loss of each candidate's best exchange. It is near to no other points."""
    cdef int64_t mark = memory_mark(team)
    cdef Weighing job
    cdef intp* rows = <intp*>allocate(team, state.k, sizeof(intp))
    cdef Term* terms = <Term*>allocate(team, points.count, sizeof(Term))
    cdef const Standing* standing
    cdef intp p, slot
    job.state, job.candidates, job.changes = state, candidates, changes
    job.removal = <double*>allocate(team, state.k, sizeof(double))
    job.n_rows, job.cheapest, job.loss = 0, state.cheapest_removal, 0
    if team.status:
        return
    memset(rows, -1, state.k * sizeof(intp))
    for p in range(points.count):
        standing = &state.standings[pick(points, p)]
        slot = standing.slot
        if rows[slot] < 0:
            rows[slot], job.removal[job.n_rows] = job.n_rows, state.removal[slot]
            job.n_rows += 1
        job.removal[rows[slot]] -= standing.weight * (standing.second - standing.first)
        job.loss += standing.weight * standing.first
        terms[p] = Term(
            pick(points, p), rows[slot], standing.weight, standing.first, standing.second
        )
    job.plan = plan_terms(team, state.source, terms, points.count, job.n_rows)
    run(
        team, weigh_piece, &job, ceil_div(candidates.count, PIECE),
        (state.source.nanoseconds + 0.1) * points.count * candidates.count,
    )
    release_since(team, mark)


cdef bint list_helpful(Team* team, State* state) noexcept nogil:
    """Weigh every candidate that has no list, and list the best of each cluster if they help."""
    if not has_unlisted(state) or not state.loss > 0:
        return False
    cdef int64_t mark = memory_mark(team)
    cdef intp n = state.source.n_points, slot, p, count
    cdef Groups clusters = unlisted_by_cluster(team, state)
    cdef double* changes = <double*>allocate(team, n, sizeof(double))
    cdef double* bars = <double*>allocate(team, state.k, sizeof(double))
    cdef intp* near = <intp*>allocate(team, n, sizeof(intp))
    cdef intp* distinct = <intp*>allocate(team, n, sizeof(intp))
    cdef Panel everybody = open_panel(team, state.source, span(0, n))
    cdef Picks members
    if team.status:
        return False
    for slot in range(state.k):
        bars[slot] = 0
    if can_prune(state.source):
        for slot in range(state.k):
            members, count = members_of(clusters, slot), 0
            for p in range(members.count):
                changes[members.listed[p]], distinct[count] = 0, members.listed[p]
                count += state.standings[members.listed[p]].first > 0
            if count:
                members = listing(distinct, count)
                count = points_near(team.caller, state, &everybody, slot, members, near)
                weigh_unlisted(team, state, listing(near, count), members, changes)
    else:
        members = listing(clusters.members, clusters.starts[state.k])
        weigh_unlisted(team, state, span(0, n), members, changes)
        if state.source.eligible == NULL:
            note_full_pass(team, state.source)
    return not team.status and list_lowest(team, state, changes, bars, mark)
