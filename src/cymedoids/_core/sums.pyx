"""Weighted sums down the columns of a source, in float64.

Threads split the columns and each column is summed in one fixed order, so the number of threads
cannot change a result.
"""

from cython.view cimport indirect_contiguous as by_row
from libc.math cimport INFINITY

from cymedoids._core.distance cimport MAX_TILE_ROWS, Tile
from cymedoids._core.runtime.ordering cimport Groups, group_by
from cymedoids._core.runtime.platform cimport ceil_div, real
from cymedoids._core.runtime.team cimport allocate, release, run
from cymedoids._core.runtime.views cimport address, fill, new_indices, view
from cymedoids._core.simd.dispatch cimport kernels
from cymedoids._core.simd.table cimport part, pick, span
from cymedoids._core.source.base cimport (
    all_candidates,
    all_points,
    note_full_pass,
    picks_of,
    reads_across,
    weight_of,
)
from cymedoids._core.tiles cimport (
    Scan,
    plan_scan,
    scan_block,
    scan_in_task,
    task_columns,
    tile_columns,
    tile_rows,
)

cdef enum:
    MAX_STREAMS = 8  # rows that are read side by side; hardware prefetchers follow no more

cdef struct Summing:
    const Source* source
    const Plan* plan  # or NULL, to add each point once by its weight
    Totals totals


cdef intp window_for(const Source* source) noexcept nogil:
    """The height of tiles. It sets the order of the terms, so the threads must not change it."""
    return tile_rows(source, min(tile_columns(source), source.n_candidates))


cdef Plan plan_terms(
    Team* team, const Source* source, const Term* terms, intp n_terms, intp n_groups
) noexcept nogil:
    """Arrange terms whose `row` is a point. Neighbours with the same point share its fetch.

    Terms of one group are added together in registers, so points are taken group by group unless
    the source needs them in their own order. The plan's memory belongs to the team.
    """
    cdef intp[::1] points = new_indices(team, n_terms), keys = new_indices(team, n_terms)
    cdef intp[::1] positions = new_indices(team, n_terms)  # of each term's point, in `points`
    cdef Term* ordered = <Term*>allocate(team, n_terms, sizeof(Term))
    cdef Plan plan = Plan(span(0, 0), window_for(source), ordered, NULL)
    cdef intp t, p, n_points = 0
    cdef bint keep_order = reads_across(source)
    if team.status:
        return plan

    for t in range(n_terms):
        if t and terms[t].row == terms[t - 1].row:
            keys[t] = keys[t - 1]
        else:
            keys[t] = 0 if keep_order else terms[t].group
    cdef Groups order = group_by(team, keys, n_groups)
    for t in range(n_terms):
        keys[t] = terms[t].group
    cdef Groups by_group = group_by(team, keys, n_groups)
    if team.status:
        return plan

    for p in range(n_terms):
        t = order.members[p]
        if n_points == 0 or points[n_points - 1] != terms[t].row:
            points[n_points] = terms[t].row
            n_points += 1
        positions[t] = n_points - 1
    for p in range(n_terms):
        keys[p] = positions[by_group.members[p]] // plan.window
    cdef Groups by_window = group_by(team, keys, ceil_div(n_points, plan.window))
    if team.status:
        return plan

    for p in range(n_terms):
        t = by_group.members[by_window.members[p]]
        ordered[p] = terms[t]
        ordered[p].row = positions[t] % plan.window
    plan.points, plan.window_starts = picks_of(points[:n_points]), by_window.starts
    return plan


cdef void add_tile(void* job, Tile* tile, const real[::by_row, ::1] distances) noexcept nogil:
    cdef const Summing* summing = <Summing*>job
    cdef const Plan* plan = summing.plan
    cdef Totals totals = summing.totals
    cdef Term plain[MAX_TILE_ROWS]
    cdef const Term* terms = plain
    cdef intp done = 0, last = distances.shape[0], end, group, r
    if plan == NULL:
        for r in range(last):
            plain[r] = Term(
                r, 0, weight_of(summing.source, pick(tile.points, r)), INFINITY, INFINITY
            )
    else:
        terms, done = plan.terms, plan.window_starts[tile.first_row // plan.window]
        last = plan.window_starts[tile.first_row // plan.window + 1]
    while done < last:
        group, end = terms[done].group, done + 1
        while end < min(last, done + MAX_STREAMS) and terms[end].group == group:
            end += 1
        tile.doubtful |= kernels.accumulate(
            tile.rows, tile.next_rows, real is float, distances.shape[1], terms + done, end - done,
            totals.low + group * totals.low_stride,
            totals.high + group * totals.high_stride if totals.high != NULL else NULL,
        )
        done = end


cdef Scan plan_summing(Summing* job, Picks points, Picks candidates) noexcept nogil:
    cdef Scan scan = plan_scan(
        job.source, points, candidates, add_tile[float], add_tile[double], job
    )
    scan.height, scan.visitor_checks = window_for(job.source), True
    return scan


cdef void add_plan(
    Worker* worker, const Source* source, const Plan* plan,
    const Panel* panel, intp first, intp count, Totals totals,
) noexcept nogil:
    """Add the plan's terms, for panel[first:first + count], to the start of the totals."""
    cdef Summing job = Summing(source, plan, totals)
    cdef Scan scan = plan_summing(&job, plan.points, panel.ids)
    scan.panel, scan.height = panel, plan.window
    scan_block(worker, scan, span(0, plan.points.count), span(first, count))


cdef void total_distances(
    Worker* worker, const Source* source, Picks points, Picks candidates, double[::1] out
) noexcept nogil:
    """out[c] = the weighted sum of d(point, candidates[c]), for at most one tile's width."""
    cdef Summing job = Summing(source, NULL, Totals(address(out), 0, NULL, 0))
    fill(out[:candidates.count], 0)
    scan_in_task(worker, plan_summing(&job, points, candidates))


cdef struct Pieces:
    const Source* source
    Rectangle* pieces


cdef void sum_piece(void* job, intp task, Worker* worker) noexcept nogil:
    cdef Rectangle piece = (<Pieces*>job).pieces[task]
    cdef double[::1] totals = view(piece.totals, piece.candidates.count)
    total_distances(worker, (<Pieces*>job).source, piece.points, piece.candidates, totals)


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
    if team.status:
        return
    for r in range(count):
        whole = rectangles[r]
        if whole.points.count == 0:
            continue
        for p in range(ceil_div(whole.candidates.count, width)):
            job.pieces[n_pieces] = Rectangle(
                whole.points, part(whole.candidates, p * width, width), whole.totals + p * width
            )
            n_pieces += 1
        pairs += <double>whole.candidates.count * whole.points.count
    run(team, sum_piece, &job, n_pieces, pairs * (1 + source.nanoseconds))
    release(team, job.pieces)


cdef void distance_sums(Team* team, Source* source, double[::1] out) noexcept nogil:
    """DistSum: each candidate's total distance from all the points."""
    cdef Rectangle whole = Rectangle(all_points(source), all_candidates(source), address(out))
    sum_rectangles(team, source, &whole, 1)
    note_full_pass(team, source)
