"""Choosing the first medoids: BUILD, DistSum, k-medoids++ and at random."""

from libc.math cimport INFINITY, NAN
from libc.stdint cimport int64_t

from cymedoids._core.solvers.clustering cimport BUILD, DISTSUM, PLUS_PLUS
from cymedoids._core.simd.table cimport span, value_at
from cymedoids._core.runtime.ordering cimport Ranked, sort_ranked, tie_width
from cymedoids._core.runtime.platform cimport ceil_div
from cymedoids._core.runtime.rng cimport random_below, random_fraction
from cymedoids._core.runtime.team cimport (
    Worker,
    allocate,
    allocate_zeros,
    memory_mark,
    release_since,
    report,
    run,
)
from cymedoids._core.distance cimport (
    Panel,
    Tile,
    fetch,
    guide_of,
    is_eligible,
    open_panel,
    task_columns,
    transposed,
    weight_of,
)
from cymedoids._core.sums cimport distance_sums
from cymedoids._core.solvers.swap.dense.table cimport LossTable, catch_up, open_table
from cymedoids._core.solvers.swap.standing cimport Standing


cdef struct Choice:
    Source* source
    intp* medoids
    intp count
    intp k
    char* taken  # by candidate: a medoid already, or not eligible
    uint64_t* seed


cdef void take(Choice* choice, intp candidate) noexcept nogil:
    choice.medoids[choice.count], choice.taken[candidate] = candidate, True
    choice.count += 1


cdef void take_at_random(Choice* choice) noexcept nogil:
    cdef intp candidate
    while choice.count < choice.k:
        candidate = random_below(choice.seed, choice.source.n_candidates)
        if not choice.taken[candidate]:
            take(choice, candidate)


# Each point's distance to the nearest of a growing set of medoids.
cdef struct Coverage:
    Source flipped
    Panel points
    intp width
    Standing* standings
    intp n_counted
    intp newest


cdef Coverage open_coverage(Team* team, const Source* source) noexcept nogil:
    cdef Coverage coverage
    cdef intp n = source.n_points, point
    coverage.flipped, coverage.n_counted = transposed(source), 0
    coverage.points = open_panel(team, &coverage.flipped, span(0, n))
    coverage.width = max(task_columns(team, &coverage.flipped, n), 1024)
    coverage.standings = <Standing*>allocate(team, n, sizeof(Standing))
    for point in range(n if not team.status else 0):
        coverage.standings[point] = Standing(INFINITY, INFINITY, weight_of(source, point), 0)
    return coverage


cdef void cover_points(void* job, intp task, Worker* worker) noexcept nogil:
    cdef Coverage* coverage = <Coverage*>job
    cdef intp first = task * coverage.width, p
    cdef intp count = min(coverage.width, coverage.points.ids.count - first)
    cdef Standing* standings = coverage.standings + first
    cdef Tile tile
    if fetch(
        worker, &coverage.flipped, span(coverage.newest, 1), &coverage.points, first, count, &tile
    ):
        for p in range(count):
            standings[p].first = standings[p].second = min(
                standings[p].first, value_at(tile.rows[0], coverage.flipped.single, p)
            )


cdef double cover(Team* team, Coverage* coverage, const Choice* choice) noexcept nogil:
    """Count the medoids that are new, and return the loss: infinite while there is none."""
    cdef intp n = choice.source.n_points, point
    cdef double loss = 0
    while coverage.n_counted < choice.count:
        coverage.newest = choice.medoids[coverage.n_counted]
        coverage.n_counted += 1
        run(
            team, cover_points, coverage, ceil_div(n, coverage.width),
            n * (3 + choice.source.nanoseconds),
        )
    if choice.count == 0 or team.status:
        return INFINITY
    for point in range(n):
        loss += coverage.standings[point].weight * max(coverage.standings[point].first, 0.0)
    return loss


cdef void build(Team* team, Choice* choice) noexcept nogil:
    """Add the candidate that lowers the loss most; on a tie the highest, as in R."""
    cdef Coverage coverage = open_coverage(team, choice.source)
    cdef LossTable table = open_table(team, choice.source, 0)
    cdef intp m = choice.source.n_candidates, j
    cdef double loss, least
    while choice.count < choice.k:
        loss = cover(team, &coverage, choice)
        report(team, "build", choice.count, choice.k, loss if choice.count else NAN)
        if loss > 0:
            catch_up(team, &table, coverage.standings, loss, 1)
        if team.status:
            return
        least = INFINITY
        for j in range(m if loss > 0 else 0):
            if not choice.taken[j]:
                least = min(least, table.shared[j])
        least += tie_width(loss if choice.count else least)
        j = m - 1
        while choice.taken[j] or (loss > 0 and table.shared[j] > least):
            j -= 1
        take(choice, j)


cdef void take_by_distsum(Team* team, Choice* choice) noexcept nogil:
    """The smallest total distances; on a tie the lowest index."""
    cdef intp m = choice.source.n_candidates, j
    cdef double* totals = <double*>allocate(team, m, sizeof(double))
    cdef Ranked* ranking = <Ranked*>allocate(team, m, sizeof(Ranked))
    distance_sums(team, choice.source, totals)
    if team.status:
        return
    for j in range(m):
        ranking[j] = Ranked(totals[j], j)
    sort_ranked(ranking, m)
    for j in range(1, m):
        if ranking[j].key <= ranking[j - 1].key + tie_width(ranking[j - 1].key):
            ranking[j].key = ranking[j - 1].key
    sort_ranked(ranking, m)
    for j in range(m):
        if choice.count < choice.k and not choice.taken[ranking[j].index]:
            take(choice, ranking[j].index)


cdef intp draw_point(const Choice* choice, const Standing* standings, double total) noexcept nogil:
    """A point, in proportion to its share of the loss, or of the weight at first."""
    cdef double left = total * random_fraction(choice.seed), share
    cdef intp point, drawn = 0
    for point in range(choice.source.n_points):
        share = standings[point].weight * (standings[point].first if choice.count else 1)
        if share > 0:
            drawn = point
            left -= share
            if left < 0:
                break
    return drawn


cdef intp nearest_free_candidate(
    Team* team, const Choice* choice, const Panel* candidates, intp point
) noexcept nogil:
    cdef const Source* source = choice.source
    cdef double least = INFINITY
    cdef intp j, nearest = -1
    cdef Tile tile
    if source.same_points and not choice.taken[point]:
        return point
    if fetch(team.caller, source, span(point, 1), candidates, 0, source.n_candidates, &tile):
        for j in range(source.n_candidates):
            if not choice.taken[j] and value_at(tile.rows[0], source.single, j) < least:
                least, nearest = value_at(tile.rows[0], source.single, j), j
    return nearest


cdef void take_plus_plus(Team* team, Choice* choice) noexcept nogil:
    """Serve points that are drawn by their distance (Arthur and Vassilvitskii 2007)."""
    cdef const Source* source = choice.source
    cdef Source guide = guide_of(team, source)
    cdef Coverage coverage = open_coverage(team, &guide)
    cdef Panel candidates = coverage.points
    cdef double total
    cdef intp point, candidate
    if not source.same_points:
        candidates = open_panel(team, source, span(0, source.n_candidates))
    while choice.count < choice.k:
        total = cover(team, &coverage, choice)
        report(team, "k-medoids++", choice.count, choice.k, total if choice.count else NAN)
        if team.status or total == 0:
            return
        if choice.count == 0:
            total = 0
            for point in range(source.n_points):
                total += weight_of(source, point)
        point = draw_point(choice, coverage.standings, total)
        candidate = nearest_free_candidate(team, choice, &candidates, point)
        if candidate < 0:
            return
        take(choice, candidate)


cdef void choose_start(
    Team* team, Source* source, Start start, intp* medoids, intp n_given, intp k, uint64_t* seed
) noexcept nogil:
    """Complete medoids[:n_given] to k, for which there must be enough eligible candidates.

    If time runs out, the rest is chosen at random.
    """
    cdef int64_t mark = memory_mark(team)
    cdef Choice choice = Choice(
        source, medoids, 0, k, <char*>allocate_zeros(team, source.n_candidates, 1), seed
    )
    cdef intp candidate
    if choice.taken == NULL:
        return
    for candidate in range(source.n_candidates):
        choice.taken[candidate] = not is_eligible(source, candidate)
    while choice.count < n_given:
        take(&choice, medoids[choice.count])
    if n_given < k and not team.status:
        if start == BUILD:
            build(team, &choice)
        elif start == DISTSUM:
            take_by_distsum(team, &choice)
        elif start == PLUS_PLUS:
            take_plus_plus(team, &choice)
    take_at_random(&choice)
    release_since(team, mark)
