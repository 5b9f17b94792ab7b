"""The loss after every possible exchange, kept up to date point by point.

As in FasterPAM, a point adds min(x, nearest) to a shared row and min(x, second) - min(x, nearest)
to its medoid's, for each candidate's distance x. When its two medoids change, the old terms are
subtracted and the new ones added (Resende and Werneck 2007), so only those points are read again.
"""

from libc.math cimport INFINITY
from libc.stdint cimport int64_t

from cymedoids._core.distance cimport open_panel
from cymedoids._core.runtime.platform cimport ceil_div, round_up
from cymedoids._core.runtime.team cimport Worker, allocate, memory_mark, release_since, run
from cymedoids._core.runtime.views cimport address, fill, new_doubles, view
from cymedoids._core.simd.dispatch cimport kernels
from cymedoids._core.simd.table cimport COLUMN_STEP, Term
from cymedoids._core.solvers.swap.job cimport is_sampled
from cymedoids._core.source.base cimport all_candidates, note_full_pass
from cymedoids._core.sums cimport Plan, Totals, add_plan, plan_terms
from cymedoids._core.tiles cimport task_columns

cdef enum:
    CANDIDATES_PER_TASK = 1024
    ROW_PADDING = 8  # one more cache line keeps the rows from falling on the same cache sets

# Subtracting this many times the loss leaves an error of about a tenth of the width of a tie.
cdef double MOST_UNDONE = 1e3
cdef double MOST_CHANGED = 0.7  # of the points. Beyond that, starting afresh is quicker
cdef double TERM_NANOSECONDS = 0.1
cdef double CELL_NANOSECONDS = 0.15

cdef struct Booking:
    LossTable* table
    Plan plan
    intp width
    bint afresh

cdef struct Reading:
    const LossTable* table
    Solution* solution
    double margin


cdef LossTable open_table(Team* team, Source* source, intp n_slots) noexcept nogil:
    cdef LossTable table
    table.source, table.n_slots, table.undone, table.thinning = source, n_slots, 0, 0
    table.stride = round_up(source.n_candidates, COLUMN_STEP) + ROW_PADDING
    table.shared = address(new_doubles(team, (n_slots + 1) * table.stride))
    table.by_slot = table.shared + table.stride if n_slots and table.shared != NULL else NULL
    table.booked = <NearestTwo*>allocate(team, source.n_points, sizeof(NearestTwo))
    table.candidates = open_panel(team, source, all_candidates(source))
    return table


cdef void book_columns(void* job, intp task, Worker* worker) noexcept nogil:
    cdef Booking* booking = <Booking*>job
    cdef LossTable* table = booking.table
    cdef intp first = task * booking.width, row
    cdef intp count = min(booking.width, table.source.n_candidates - first)
    cdef double* by_slot = table.by_slot + first if table.n_slots else NULL
    if booking.afresh:
        for row in range(table.n_slots + 1):
            fill(view(table.shared + row * table.stride + first, count), 0)
    add_plan(
        worker, table.source, &booking.plan, &table.candidates, first, count,
        Totals(table.shared + first, 0, by_slot, table.stride),
    )


cdef inline bint differs(const NearestTwo* a, const NearestTwo* b) noexcept nogil:
    return (a.nearest != b.nearest) | (a.second != b.second) | (a.slot != b.slot)


cdef inline Term term_of(intp point, const NearestTwo* two, double sign) noexcept nogil:
    return Term(point, two.slot, sign * two.weight, two.nearest, two.second)


cdef void catch_up(
    Team* team, LossTable* table, const NearestTwo* points, double loss, intp thinning
) noexcept nogil:
    """Book the points that changed, or start afresh if that is cheaper or more exact.

    One point in `thinning` counts. It is a power of two, and never grows from call to call.
    """
    cdef int64_t mark = memory_mark(team)
    cdef Source* source = table.source
    cdef intp n = source.n_points, m = source.n_candidates, point
    cdef intp n_booked = 0, n_changed = 0, n_terms = 0
    cdef Term* terms = <Term*>allocate(team, 2 * n, sizeof(Term))
    cdef Booking job
    if team.status:
        return
    for point in range(n):
        if is_sampled(point, table.thinning):
            n_booked += 1
            if differs(&points[point], &table.booked[point]):
                n_changed += 1
                table.undone += table.booked[point].weight * table.booked[point].second
    job.afresh = not (n_changed < MOST_CHANGED * n_booked and table.undone <= MOST_UNDONE * loss)
    if job.afresh:
        table.undone, table.thinning = 0, 0

    for point in range(n):
        if not is_sampled(point, table.thinning):
            if is_sampled(point, thinning):
                terms[n_terms] = term_of(point, &points[point], 1)
                n_terms += 1
        elif differs(&points[point], &table.booked[point]):
            terms[n_terms] = term_of(point, &points[point], 1)
            terms[n_terms + 1] = term_of(point, &table.booked[point], -1)
            n_terms += 2
        table.booked[point] = points[point]
    table.thinning = thinning
    job.table, job.width = table, task_columns(team, source, m)
    job.plan = plan_terms(team, source, terms, n_terms, max(table.n_slots, 1))
    run(
        team, book_columns, &job, ceil_div(m, job.width),
        (source.nanoseconds + TERM_NANOSECONDS) * n_terms * m,
    )
    if thinning == 1:
        note_full_pass(team, source)
    release_since(team, mark)


cdef void read_columns(void* job, intp task, Worker* worker) noexcept nogil:
    cdef const LossTable* table = (<Reading*>job).table
    cdef Solution* solution = (<Reading*>job).solution
    cdef intp first = task * CANDIDATES_PER_TASK, slot, p
    cdef intp count = min(<intp>CANDIDATES_PER_TASK, table.source.n_candidates - first)
    cdef double least[CANDIDATES_PER_TASK]
    cdef double[::1] profits = view(solution.profits + first, count)
    fill(view(&least[0], count), INFINITY)
    fill(view(solution.slots + first, count), 0)
    for slot in range(solution.n_fixed, table.n_slots):
        kernels.lower_to(
            least, solution.slots + first, table.by_slot + slot * table.stride + first, count,
            slot, (<Reading*>job).margin,
        )
    for p in range(count):
        profits[p] = solution.loss - (least[p] + table.shared[first + p])
        if solution.barred[first + p]:
            profits[p] = 0


cdef void find_profits(
    Team* team, const LossTable* table, Solution* solution, double margin
) noexcept nogil:
    """Set each candidate's profit and slot.

    Within the margin the lower slot wins, since the rounding of the sums differs by memory layout.
    """
    cdef Reading job = Reading(table, solution, margin)
    cdef intp m = table.source.n_candidates, n_tasks = ceil_div(m, CANDIDATES_PER_TASK)
    run(team, read_columns, &job, n_tasks, CELL_NANOSECONDS * m * table.n_slots)
