"""Weighted sums down the columns of a source, in float64.

Threads split the columns and each column is summed in one fixed order, so the number of threads
cannot change a result.
"""

from libc.math cimport INFINITY
from libc.string cimport memset

from cymedoids._core.simd.dispatch cimport kernels
from cymedoids._core.simd.table cimport listing, part, pick, span
from cymedoids._core.runtime.ordering cimport Groups, group_by
from cymedoids._core.runtime.platform cimport ceil_div
from cymedoids._core.runtime.team cimport allocate, release, run
from cymedoids._core.distance cimport (
    MAX_TILE_ROWS,
    Tile,
    borrow_panel,
    check_tile,
    fetch_unchecked,
    look_ahead,
    note_full_pass,
    reads_across,
    task_columns,
    tile_columns,
    tile_rows,
    weight_of,
)

cdef enum:
    MAX_STREAMS = 8  # rows that are read side by side; hardware prefetchers follow no more


cdef Plan plan_terms(
    Team* team, const Source* source, const Term* terms, intp n_terms, intp n_groups
) noexcept nogil:
    """Arrange terms whose `row` is a point. Neighbours with the same point share its fetch.

    Terms of one group are added together in registers, so points are taken group by group unless
    the source needs them in their own order. The plan's memory belongs to the team.
    """
    cdef Plan plan
    cdef intp* points = <intp*>allocate(team, 4 * n_terms, sizeof(intp))
    cdef intp* keys = points + n_terms
    cdef intp* position = points + 2 * n_terms
    cdef intp* windows = points + 3 * n_terms
    cdef intp t, p, n_points = 0
    cdef bint keep_order = reads_across(source)
    cdef Groups order, by_group, by_window
    memset(&plan, 0, sizeof(Plan))
    plan.window = tile_rows(source, min(tile_columns(source), source.n_candidates))
    plan.terms = <Term*>allocate(team, n_terms, sizeof(Term))
    if team.status:
        return plan

    for t in range(n_terms):
        if t and terms[t].row == terms[t - 1].row:
            keys[t] = keys[t - 1]
        else:
            keys[t] = 0 if keep_order else terms[t].group
    order = group_by(team, keys, n_terms, n_groups)
    for t in range(n_terms):
        keys[t] = terms[t].group
    by_group = group_by(team, keys, n_terms, n_groups)
    if team.status:
        return plan

    for p in range(n_terms):
        t = order.members[p]
        if n_points == 0 or points[n_points - 1] != terms[t].row:
            points[n_points] = terms[t].row
            n_points += 1
        position[t], windows[t] = (n_points - 1) % plan.window, (n_points - 1) // plan.window
    for p in range(n_terms):
        keys[p] = windows[by_group.members[p]]
    by_window = group_by(team, keys, n_terms, ceil_div(n_points, plan.window))
    if team.status:
        return plan

    for p in range(n_terms):
        t = by_group.members[by_window.members[p]]
        plan.terms[p] = terms[t]
        plan.terms[p].row = position[t]
    plan.points, plan.window_starts = listing(points, n_points), by_window.starts
    return plan


cdef bint add_terms(
    Worker* worker, const Source* source, Picks points, intp start, intp window,
    const Panel* panel, intp first, intp count, const Term* terms, intp n_terms, Totals totals,
) noexcept nogil:
    """Add terms whose rows are points[start:start + window]. Returns False if the call stops."""
    cdef Picks rows = part(points, start, window)
    cdef intp done = 0, end, group
    cdef bint doubtful = False
    cdef Tile tile
    if not fetch_unchecked(worker, source, rows, panel, first, count, &tile):
        return False
    look_ahead(source, part(points, start + window, window), panel, first, &tile)
    while done < n_terms:
        group, end = terms[done].group, done + 1
        while end < min(n_terms, done + MAX_STREAMS) and terms[end].group == group:
            end += 1
        doubtful |= kernels.accumulate(
            <const void**>tile.rows, <const void**>tile.next_rows, source.single, count,
            terms + done, end - done,
            totals.low + group * totals.low_stride,
            totals.high + group * totals.high_stride if totals.high != NULL else NULL,
        )
        done = end
    return not doubtful or check_tile(
        worker.team, source, rows, part(panel.ids, first, count), &tile
    )


cdef void add_plan(
    Worker* worker, const Source* source, const Plan* plan,
    const Panel* panel, intp first, intp count, Totals totals,
) noexcept nogil:
    """Add the plan's terms, for panel[first:first + count], to the start of the totals."""
    cdef const intp* starts = plan.window_starts
    cdef intp w
    for w in range(ceil_div(plan.points.count, plan.window)):
        if not add_terms(
            worker, source, plan.points, w * plan.window, plan.window, panel, first, count,
            plan.terms + starts[w], starts[w + 1] - starts[w], totals,
        ):
            return


cdef void total_distances(
    Worker* worker, const Source* source, Picks points, Picks candidates, double* out
) noexcept nogil:
    """out[c] = the weighted sum of d(point, candidates[c]), for at most one tile's width."""
    cdef Panel panel = borrow_panel(worker, source, candidates)
    cdef intp window = tile_rows(source, min(tile_columns(source), source.n_candidates)), w, r
    cdef Term terms[MAX_TILE_ROWS]
    cdef Picks rows
    memset(out, 0, candidates.count * sizeof(double))
    for w in range(ceil_div(points.count, window)):
        rows = part(points, w * window, window)
        for r in range(rows.count):
            terms[r] = Term(r, 0, weight_of(source, pick(rows, r)), INFINITY, INFINITY)
        if not add_terms(
            worker, source, points, w * window, window, &panel, 0, candidates.count,
            terms, rows.count, Totals(out, 0, NULL, 0),
        ):
            break


cdef struct SumJob:
    const Source* source
    intp width
    double* out


cdef void sum_columns(void* job, intp task, Worker* worker) noexcept nogil:
    cdef SumJob* sums = <SumJob*>job
    total_distances(
        worker, sums.source, span(0, sums.source.n_points),
        part(span(0, sums.source.n_candidates), task * sums.width, sums.width),
        sums.out + task * sums.width,
    )


cdef void distance_sums(Team* team, Source* source, double* out) noexcept nogil:
    """DistSum: each candidate's total distance from all the points."""
    cdef SumJob job = SumJob(source, task_columns(team, source, source.n_candidates), out)
    run(
        team, sum_columns, &job, ceil_div(source.n_candidates, job.width),
        source.nanoseconds * source.n_points * source.n_candidates,
    )
    note_full_pass(team, source)


cdef struct Pieces:
    const Source* source
    Rectangle* pieces


cdef void sum_piece(void* job, intp task, Worker* worker) noexcept nogil:
    cdef Rectangle* piece = &(<Pieces*>job).pieces[task]
    total_distances(worker, (<Pieces*>job).source, piece.points, piece.candidates, piece.totals)


cdef void sum_rectangles(
    Team* team, const Source* source, const Rectangle* rectangles, intp count
) noexcept nogil:
    """Fill in the totals of all the rectangles, except those without points, as one job."""
    cdef intp r, p, width, n_columns = 0, n_pieces = 0
    cdef Rectangle whole
    cdef double pairs = 0
    for r in range(count):
        n_columns += rectangles[r].candidates.count
    width = task_columns(team, source, n_columns)
    cdef Pieces job = Pieces(
        source, <Rectangle*>allocate(team, n_columns // width + count, sizeof(Rectangle))
    )
    for r in range(count if not team.status else 0):
        whole = rectangles[r]
        for p in range(ceil_div(whole.candidates.count, width) if whole.points.count else 0):
            job.pieces[n_pieces] = Rectangle(
                whole.points, part(whole.candidates, p * width, width), whole.totals + p * width
            )
            n_pieces += 1
        pairs += <double>whole.candidates.count * whole.points.count
    run(team, sum_piece, &job, n_pieces, pairs * (1 + source.nanoseconds))
    release(team, job.pieces)
