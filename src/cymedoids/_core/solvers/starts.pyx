"""Choosing the first medoids: BUILD, DistSum, k-medoids++ and at random."""

from cython.view cimport indirect_contiguous as by_row
from libc.math cimport INFINITY, NAN
from libc.stdint cimport int64_t

from cymedoids._core.distance cimport Panel, Tile, distance_at, open_panel
from cymedoids._core.runtime.ordering cimport Ranked, sort_ranked, tie_width
from cymedoids._core.runtime.platform cimport real
from cymedoids._core.runtime.rng cimport random_below, random_fraction
from cymedoids._core.runtime.team cimport allocate, memory_mark, release_since, report
from cymedoids._core.runtime.views cimport address, flag, new_doubles, new_flags, view
from cymedoids._core.simd.table cimport Picks, listing, part, span
from cymedoids._core.solvers.clustering cimport BUILD, DISTSUM, PLUS_PLUS
from cymedoids._core.solvers.swap.solution cimport NearestTwo
from cymedoids._core.solvers.swap.table cimport LossTable, catch_up, open_table
from cymedoids._core.source.base cimport (
    all_candidates,
    all_points,
    is_eligible,
    transposed,
    weight_of,
)
from cymedoids._core.source.symmetry cimport mirror_of
from cymedoids._core.sums cimport distance_sums
from cymedoids._core.tiles cimport Scan, fetch, plan_scan, scan_columns, task_columns

cdef enum:
    FEWEST_POINTS_A_TASK = 1024  # one medoid's distances are too little work to split further

cdef struct Choice:
    Source* source
    intp* medoids
    intp count
    intp k
    flag* barred  # by candidate: a medoid already, or not eligible
    uint64_t* seed

# Each point's distance to the nearest of a growing set of medoids.
cdef struct Coverage:
    Source flipped
    Panel panel  # of the points
    NearestTwo* points
    intp n_counted


cdef void take(Choice* choice, intp candidate) noexcept nogil:
    choice.medoids[choice.count], choice.barred[candidate] = candidate, True
    choice.count += 1


cdef Coverage open_coverage(Team* team, const Source* source) noexcept nogil:
    cdef Coverage coverage
    cdef intp point
    coverage.flipped, coverage.n_counted = transposed(source), 0
    coverage.panel = open_panel(team, &coverage.flipped, all_points(source))
    coverage.points = <NearestTwo*>allocate(team, source.n_points, sizeof(NearestTwo))
    if not team.status:
        for point in range(source.n_points):
            coverage.points[point] = NearestTwo(INFINITY, INFINITY, weight_of(source, point), 0)
    return coverage


cdef void cover_points(void* job, Tile* tile, const real[::by_row, ::1] distances) noexcept nogil:
    """distances[medoid, point]."""
    cdef NearestTwo* points = <NearestTwo*>job + tile.first_column
    cdef intp medoid, p
    for medoid in range(distances.shape[0]):
        for p in range(distances.shape[1]):
            points[p].nearest = points[p].second = min(points[p].nearest, distances[medoid, p])


cdef double cover(Team* team, Coverage* coverage, const Choice* choice) noexcept nogil:
    """Count the medoids that are new, and return the loss: infinite while there is none."""
    cdef intp n = choice.source.n_points, point
    cdef double loss = 0
    cdef Picks newest = part(listing(choice.medoids, choice.count), coverage.n_counted, choice.k)
    cdef Scan scan = plan_scan(
        &coverage.flipped, newest, span(0, n), cover_points[float], cover_points[double],
        coverage.points,
    )
    scan.panel, scan.nanoseconds = &coverage.panel, 3
    scan.width = max(task_columns(team, &coverage.flipped, n), <intp>FEWEST_POINTS_A_TASK)
    scan_columns(team, scan)
    coverage.n_counted = choice.count
    if choice.count == 0 or team.status:
        return INFINITY
    for point in range(n):
        loss += coverage.points[point].weight * max(coverage.points[point].nearest, 0.0)
    return loss


cdef void build(Team* team, Choice* choice) noexcept nogil:
    """Add the candidate that lowers the loss most; on a tie the highest, as in R."""
    cdef Coverage coverage = open_coverage(team, choice.source)
    cdef LossTable table = open_table(team, choice.source, 0)
    cdef intp m = choice.source.n_candidates, j
    cdef const double[::1] losses = view(table.shared, m)
    cdef const flag[::1] barred = view(choice.barred, m)
    cdef double loss, least
    while choice.count < choice.k:
        loss, least = cover(team, &coverage, choice), INFINITY
        report(team, "build", choice.count, choice.k, loss if choice.count else NAN)
        if loss > 0:
            catch_up(team, &table, coverage.points, loss, 1)
        if team.status:
            return
        for j in range(m):
            if loss > 0 and not barred[j]:
                least = min(least, losses[j])
        least += tie_width(loss if choice.count else least)
        j = m - 1
        while barred[j] or (loss > 0 and losses[j] > least):
            j -= 1
        take(choice, j)


cdef void take_by_distsum(Team* team, Choice* choice) noexcept nogil:
    """The smallest total distances; on a tie the lowest index."""
    cdef intp m = choice.source.n_candidates, j
    cdef double[::1] totals = new_doubles(team, m)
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
        if choice.count < choice.k and not choice.barred[ranking[j].index]:
            take(choice, ranking[j].index)


cdef intp draw_point(const Choice* choice, const NearestTwo* points, double total) noexcept nogil:
    """A point, in proportion to its share of the loss, or of the weight at first."""
    cdef double left = total * random_fraction(choice.seed), share
    cdef intp point, drawn = 0
    for point in range(choice.source.n_points):
        share = points[point].weight * (points[point].nearest if choice.count else 1)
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
    if source.same_points and not choice.barred[point]:
        return point
    if fetch(team.caller, source, span(point, 1), candidates, 0, source.n_candidates, &tile):
        for j in range(source.n_candidates):
            if not choice.barred[j] and distance_at(&tile, 0, j) < least:
                least, nearest = distance_at(&tile, 0, j), j
    return nearest


cdef void take_plus_plus(Team* team, Choice* choice) noexcept nogil:
    """Serve points that are drawn by their distance (Arthur and Vassilvitskii 2007)."""
    cdef const Source* source = choice.source
    cdef Source mirror = mirror_of(team, source)
    cdef Coverage coverage = open_coverage(team, &mirror)
    cdef Panel candidates = coverage.panel
    cdef double total
    cdef intp point, candidate
    if not source.same_points:
        candidates = open_panel(team, source, all_candidates(source))
    while choice.count < choice.k:
        total = cover(team, &coverage, choice)
        report(team, "k-medoids++", choice.count, choice.k, total if choice.count else NAN)
        if team.status or total == 0:
            return
        if choice.count == 0:
            total = 0
            for point in range(source.n_points):
                total += weight_of(source, point)
        point = draw_point(choice, coverage.points, total)
        candidate = nearest_free_candidate(team, choice, &candidates, point)
        if candidate < 0:
            return
        take(choice, candidate)


cdef void choose_start(
    Team* team, Source* source, Start start, intp[::1] medoids, intp n_given, uint64_t* seed
) noexcept nogil:
    """Complete medoids[:n_given], for which there must be enough eligible candidates.

    If time runs out, the rest is chosen at random.
    """
    cdef int64_t mark = memory_mark(team)
    cdef intp k = medoids.shape[0], candidate
    cdef flag[::1] barred = new_flags(team, source.n_candidates)
    cdef Choice choice = Choice(source, &medoids[0], 0, k, address(barred), seed)
    if choice.barred == NULL:
        return
    for candidate in range(source.n_candidates):
        barred[candidate] = not is_eligible(source, candidate)
    while choice.count < n_given:
        take(&choice, medoids[choice.count])
    if n_given < k and not team.status:
        if start == BUILD:
            build(team, &choice)
        elif start == DISTSUM:
            take_by_distsum(team, &choice)
        elif start == PLUS_PLUS:
            take_plus_plus(team, &choice)
    while choice.count < k:
        candidate = random_below(seed, source.n_candidates)
        if not barred[candidate]:
            take(&choice, candidate)
    release_since(team, mark)
