"""The loss after every possible exchange, kept up to date point by point.

A point adds min(x, first) to the shared row and min(x, second) - min(x, first) to its medoid's,
for each candidate's distance x. When its standing changes, the old terms are subtracted and the
new ones added (Resende and Werneck 2007), so a swap costs only the rows that it touched.
"""

from libc.math cimport INFINITY
from libc.stdint cimport int64_t
from libc.string cimport memset

from cymedoids._core.distance cimport open_panel
from cymedoids._core.runtime.platform cimport ceil_div, round_up
from cymedoids._core.runtime.team cimport Worker, allocate, memory_mark, release_since, run
from cymedoids._core.simd.dispatch cimport kernels
from cymedoids._core.simd.table cimport COLUMN_STEP, Term, span
from cymedoids._core.solvers.swap.guessing cimport is_sampled
from cymedoids._core.source.base cimport note_full_pass
from cymedoids._core.sums cimport Plan, Totals, add_plan, plan_terms
from cymedoids._core.tiles cimport task_columns

cdef enum:
    SCAN_WIDTH = 1024

# Subtracting this many times the loss leaves an error of about a tenth of the width of a tie.
cdef double MOST_UNDONE = 1e3


cdef LossTable open_table(Team* team, Source* source, intp n_slots) noexcept nogil:
    cdef LossTable table
    table.source, table.n_slots, table.undone, table.thinning = source, n_slots, 0, 0
    table.stride = round_up(source.n_candidates, COLUMN_STEP) + 8
    table.shared = <double*>allocate(team, (n_slots + 1) * table.stride, sizeof(double))
    table.by_slot = table.shared + table.stride if n_slots and table.shared != NULL else NULL
    table.booked = <Standing*>allocate(team, source.n_points, sizeof(Standing))
    table.candidates = open_panel(team, source, span(0, source.n_candidates))
    return table


cdef struct Booking:
    LossTable* table
    Plan plan
    intp width
    bint afresh


cdef void book_columns(void* job, intp task, Worker* worker) noexcept nogil:
    cdef Booking* booking = <Booking*>job
    cdef LossTable* table = booking.table
    cdef intp first = task * booking.width, row
    cdef intp count = min(booking.width, table.source.n_candidates - first)
    cdef double* by_slot = table.by_slot + first if table.n_slots else NULL
    for row in range(table.n_slots + 1 if booking.afresh else 0):
        memset(table.shared + row * table.stride + first, 0, count * sizeof(double))
    add_plan(
        worker, table.source, &booking.plan, &table.candidates, first, count,
        Totals(table.shared + first, 0, by_slot, table.stride),
    )


cdef inline bint differs(const Standing* a, const Standing* b) noexcept nogil:
    return (a.first != b.first) | (a.second != b.second) | (a.slot != b.slot)


cdef inline Term term_of(intp point, const Standing* standing, double sign) noexcept nogil:
    return Term(point, standing.slot, sign * standing.weight, standing.first, standing.second)


cdef void catch_up(
    Team* team, LossTable* table, const Standing* standings, double loss, intp thinning
) noexcept nogil:
    """Book the standings that changed, or start afresh if that is cheaper or more exact.

    One point in `thinning` counts. It is a power of two, and never grows from call to call.
    """
    cdef int64_t mark = memory_mark(team)
    cdef Source* source = table.source
    cdef intp n = source.n_points, n_booked = 0, n_changed = 0, n_terms = 0, point
    cdef Term* terms = <Term*>allocate(team, 2 * n, sizeof(Term))
    cdef Booking job
    if team.status:
        return
    for point in range(n):
        if is_sampled(point, table.thinning):
            n_booked += 1
            if differs(&standings[point], &table.booked[point]):
                n_changed += 1
                table.undone += table.booked[point].weight * table.booked[point].second
    job.afresh = not (n_changed < 0.7 * n_booked and table.undone <= MOST_UNDONE * loss)
    if job.afresh:
        table.undone, table.thinning = 0, 0

    for point in range(n):
        if not is_sampled(point, table.thinning):
            if is_sampled(point, thinning):
                terms[n_terms] = term_of(point, &standings[point], 1)
                table.booked[point] = standings[point]
                n_terms += 1
        elif differs(&standings[point], &table.booked[point]):
            terms[n_terms] = term_of(point, &standings[point], 1)
            terms[n_terms + 1] = term_of(point, &table.booked[point], -1)
            table.booked[point] = standings[point]
            n_terms += 2
    table.thinning = thinning
    job.table, job.width = table, task_columns(team, source, source.n_candidates)
    job.plan = plan_terms(team, source, terms, n_terms, max(table.n_slots, 1))
    run(
        team, book_columns, &job, ceil_div(source.n_candidates, job.width),
        (source.nanoseconds + 0.1) * n_terms * source.n_candidates,
    )
    if thinning == 1:
        note_full_pass(team, source)
    release_since(team, mark)


cdef struct Scan:
    const LossTable* table
    intp first_slot
    double margin
    double* losses
    double* slots


cdef void scan_columns(void* job, intp task, Worker* worker) noexcept nogil:
    cdef Scan* scan = <Scan*>job
    cdef const LossTable* table = scan.table
    cdef intp first = task * SCAN_WIDTH, slot, j
    cdef intp count = min(<intp>SCAN_WIDTH, table.source.n_candidates - first)
    for j in range(first, first + count):
        scan.losses[j], scan.slots[j] = INFINITY, 0
    for slot in range(scan.first_slot, table.n_slots):
        kernels.lower_to(
            scan.losses + first, scan.slots + first,
            table.by_slot + slot * table.stride + first, count, slot, scan.margin,
        )
    for j in range(first, first + count):
        scan.losses[j] += table.shared[j]


cdef void best_exchanges(
    Team* team, const LossTable* table, intp first_slot, double margin,
    double* losses, double* slots,
) noexcept nogil:
    """For each candidate, the lowest loss that an exchange reaches, and the slot that it takes.

    Within the margin the lower slot wins, since the rounding of the sums differs by memory layout.
    """
    cdef Scan job = Scan(table, first_slot, margin, losses, slots)
    cdef intp m = table.source.n_candidates
    run(team, scan_columns, &job, ceil_div(m, SCAN_WIDTH), 0.15 * m * table.n_slots)
