"""How large the samples are and when refinement ends.

Work is counted from the sizes and from the source's nominal cost of a distance, never by a clock,
so a job is planned alike on every machine.
"""

from libc.math cimport sqrt

from cymedoids._core.source.base cimport CONDENSED, MATRIX
from cymedoids._core.source.handle cimport Distances
from cymedoids._core.source.matrix cimport is_kept_unasked

cdef enum:
    FEW_ROWS = 20000
    SMALL_CLUSTER = 20  # rows. The rounds then measure as many pairs as the swap search does
    PILOT_ROWS = 4000
    LEAST_PILOT_ROWS = 500
    PILOT_ROWS_PER_MEDOID = 4
    SAMPLE_ROWS = 32000
    SAMPLE_ROWS_PER_MEDOID = 400
    DEPTH = 8
    OUTSIDERS = 1000

# In nominal nanoseconds.
cdef double PAIR_OVERHEAD = 0.5
cdef double AFFORDABLE_PASS = 1e9
cdef double AFFORDABLE_PASS_OVER_FEW_ROWS = 6e10  # their matrix is computed only once
cdef double SEARCH_BUDGET = 2.5e8
cdef double SEARCH_BUDGET_PER_ROW = 1000

cdef double LEAST_GAIN = 1.5e-3  # of the loss


cdef Effort plan_effort(intp n, intp k, double nanoseconds) noexcept nogil:
    cdef double pair = nanoseconds + PAIR_OVERHEAD, assignment = <double>n * k
    cdef double allowance = max(SEARCH_BUDGET, SEARCH_BUDGET_PER_ROW * n)
    cdef double affordable = max(allowance / pair, assignment / 4)  # pairs in a round's search
    cdef double rows = min(n, max(<intp>SAMPLE_ROWS, SAMPLE_ROWS_PER_MEDOID * k))
    cdef double outsiders = max(<intp>OUTSIDERS, DEPTH * k)
    cdef double candidates = DEPTH * k + outsiders
    cdef double share = min(1.0, affordable / (rows * candidates))
    cdef Effort effort
    # Candidates are given up first: later rounds bring others, but too few rows choose badly.
    effort.depth = max(<intp>(DEPTH * share + 0.5), 1)
    effort.outsiders = <intp>(outsiders * effort.depth / DEPTH)
    effort.pilot = <intp>min(<double>PILOT_ROWS, sqrt(affordable))
    effort.pilot = min(n, max(effort.pilot, <intp>LEAST_PILOT_ROWS, PILOT_ROWS_PER_MEDOID * k))
    if share * DEPTH < 1:
        rows *= share * DEPTH
    effort.sample = max(<intp>rows, effort.pilot)
    effort.sampled = effort.sample < n
    return effort


cdef bint is_too_small_to_sample(const Source* source, intp k) noexcept nogil:
    return source.n_points <= 2 * plan_effort(source.n_points, k, source.nanoseconds).pilot


cdef bint swap_is_affordable(const Source* source, intp k) noexcept nogil:
    """What "auto" asks. A stored matrix always is: the search only reads it a few times."""
    cdef double n = source.n_points
    cdef bint is_stored = n <= FEW_ROWS and is_kept_unasked(source, k)
    cdef double affordable = AFFORDABLE_PASS_OVER_FEW_ROWS if is_stored else AFFORDABLE_PASS
    return (
        source.kind == MATRIX
        or source.kind == CONDENSED
        or n * n * (source.nanoseconds + PAIR_OVERHEAD) <= affordable
        or n <= SMALL_CLUSTER * k
        or is_too_small_to_sample(source, k)
    )


cdef Round next_round(
    Effort effort, Round last, intp n_done, intp max_iter, double before, double after
) noexcept nogil:
    """What follows a round that took the loss from `before` to `after`.

    A search on a sample leaves some noise, so centring, which sees every row, has the last word.
    """
    cdef bint gained = before - after > LEAST_GAIN * before
    cdef bint noisy = last == SEARCH and effort.sampled
    if after > 0 and noisy and not gained:
        return CENTRE
    if after == 0:
        return FINISHED
    if noisy:
        return CENTRE if n_done == max_iter - 1 else SEARCH
    return last if gained else FINISHED


def affords_swap(Distances distances, intp k):
    return swap_is_affordable(&distances.source, k)


def effort_for(intp n, intp k, Distances some_rows):
    """The plan for n rows that are like those given; for None, as if distances were free."""
    return plan_effort(n, k, 0 if some_rows is None else some_rows.source.nanoseconds)


def round_after(Effort effort, str last, intp n_done, intp max_iter, double before, double after):
    """`next_round`, for the rounds "search" and "centre". None is the end."""
    cdef Round step = SEARCH if last == "search" else CENTRE
    return (None, "search", "centre")[next_round(effort, step, n_done, max_iter, before, after)]
