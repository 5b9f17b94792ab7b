"""How large the samples are, and what "auto" chooses.

Work is counted from the sizes and from the source's nominal cost of a distance, never by a clock,
so a job is planned alike on every machine.
"""

from libc.math cimport sqrt

from cymedoids._core.runtime.platform cimport round_up
from cymedoids._core.simd.table cimport COLUMN_STEP
from cymedoids._core.solvers.sample.neighbours cimport NO_INDEX
from cymedoids._core.source.base cimport COARSE, CONDENSED, FEATURES, MATRIX
from cymedoids._core.source.handle cimport Distances
from cymedoids._core.source.matrix cimport is_kept_unasked

cdef enum:
    FEW_ROWS = 20000
    FEW_FEATURES = 3
    SHORT_ROW = 64  # features
    START_ROWS = 4000
    FEWEST_START_ROWS = 500
    START_ROWS_PER_MEDOID = 4
    PILOT_ROWS_PER_MEDOID = 64
    ROWS_PER_PILOT_ROW = 8
    FEWEST_SAMPLE_ROWS = 16000
    # A sample has a sixteenth of the rows, within these bounds for each medoid.
    ROWS_PER_SAMPLE_ROW = 16
    FEWEST_SAMPLE_ROWS_PER_MEDOID = 256
    MOST_SAMPLE_ROWS_PER_MEDOID = 1024
    MOST_SAMPLES_IN_PLACE = 4  # the most rows that the local search takes, in samples
    MOST_DOUBLINGS = 3
    # A run measures about so many pairs for each row, and assigns it so often.
    PAIRS_PER_ROW = 300
    PASSES = 4

# In nominal nanoseconds.
cdef double PAIR_OVERHEAD = 0.5
cdef double SEARCH_BUDGET = 3e8
cdef double CHEAP_DISTANCE = 0.5
cdef double SHORT_ROW_DISTANCE = 1
cdef double AFFORDABLE_PASS = 1e8
cdef double AFFORDABLE_MATRIX = 6e10  # it is computed only once
cdef double ROW_NANOSECONDS = 1500    # in one run of the sample method, beside its distances
cdef double RESTART_BUDGET = 1.5e8    # about half of the longest swap search that "auto" takes
# What completing lists may take: for a pair, for a point in the first and in a later round, and for
# a whole round in any case.
cdef double COMPLETION_OVERHEAD = 0.2
cdef double FIRST_COMPLETION = 250
cdef double LATER_COMPLETION = 750
cdef double SHORT_COMPLETION = 5e7
cdef double MOST_COMPLETED = 4  # lists for each medoid
cdef double MOST_COMPLETED_IF_LONG = 2


cdef intp start_size(intp k, double nanoseconds) noexcept nogil:
    """How many rows may have all their pairs measured, as a small part of a large job."""
    cdef double rows = min(<double>START_ROWS, sqrt(SEARCH_BUDGET / (nanoseconds + PAIR_OVERHEAD)))
    return max(<intp>rows, <intp>FEWEST_START_ROWS, START_ROWS_PER_MEDOID * k)


cdef intp pilot_size(intp n, intp k, double nanoseconds, bint is_warm_up) noexcept nogil:
    """A pilot that only improves a random start is small beside the data, or else 0."""
    cdef intp size = start_size(k, nanoseconds)
    if not is_warm_up:
        return min(size, n)
    size = min(max(size // 2, PILOT_ROWS_PER_MEDOID * k), n // ROWS_PER_PILOT_ROW)
    return size if size >= START_ROWS_PER_MEDOID * k else 0


cdef intp sample_size(intp n, intp k) noexcept nogil:
    """The points that judge a round: all, unless a sample has a third fewer."""
    cdef intp size = max(
        min(n // ROWS_PER_SAMPLE_ROW, MOST_SAMPLE_ROWS_PER_MEDOID * k),
        FEWEST_SAMPLE_ROWS_PER_MEDOID * k, <intp>FEWEST_SAMPLE_ROWS,
    )
    size = min(size, NO_INDEX // (2 * MOST_SAMPLES_IN_PLACE))  # a link must hold a row's number
    return n if 2 * n <= 3 * size else size


cdef intp count_judges(intp n, intp k, intp round) noexcept nogil:
    """Smaller gains need a larger sample, so each round has twice the last one's."""
    return min(n, sample_size(n, k) << min(round, <intp>MOST_DOUBLINGS) >> 1)


cdef bint are_judges_few(intp n, intp k, intp round) noexcept nogil:
    """So few that their errors may have cancelled the round's gain."""
    return count_judges(n, k, round) < min(n, MOST_SAMPLE_ROWS_PER_MEDOID * k)


cdef bint is_searched_in_place(const Source* source, intp k) noexcept nogil:
    """Whether the local search takes all the rows, rather than a sample and some nominees."""
    cdef intp n = source.n_points
    return source.same_points and n <= MOST_SAMPLES_IN_PLACE * sample_size(n, k)


cdef bint is_too_small_to_sample(const Source* source, intp k) noexcept nogil:
    """That is, no larger than a start's rows and the medoids that join them."""
    return source.n_points <= start_size(k, source.nanoseconds) + k


cdef bint swap_is_affordable(const Source* source, intp k) noexcept nogil:
    """What "auto" asks. A stored matrix always is: the search only reads it a few times."""
    cdef double one_pass = <double>source.n_points * source.n_points * source.nanoseconds
    if source.kind == MATRIX or source.kind == CONDENSED or is_too_small_to_sample(source, k):
        return True
    return source.n_points <= FEW_ROWS and (
        source.nanoseconds <= CHEAP_DISTANCE
        or one_pass <= (AFFORDABLE_MATRIX if is_kept_unasked(source, k) else AFFORDABLE_PASS)
    )


cdef intp lists_to_complete(const Source* judged, intp k, bint is_first_round) noexcept nogil:
    """From one to a few for each medoid, or none if that would add much to the job's time."""
    cdef double pair = judged.nanoseconds + COMPLETION_OVERHEAD
    cdef double affordable = SHORT_COMPLETION / (pair * judged.n_points)
    if is_first_round:
        return round_up(k, COLUMN_STEP) if k * pair <= FIRST_COMPLETION else 0
    # Short rows have no hubs, so there it gains most.
    cdef bint is_short = (
        judged.kind in (FEATURES, COARSE)
        and judged.metric.n_features <= SHORT_ROW
        and judged.nanoseconds <= SHORT_ROW_DISTANCE
    )
    if k * pair > LATER_COMPLETION and affordable < k and not is_short:
        return 0
    # Long rows have hubs, and few other candidates have a chance.
    cdef double most = k * (MOST_COMPLETED_IF_LONG if judged.kind == COARSE else MOST_COMPLETED)
    return round_up(max(k, <intp>min(affordable, most)), COLUMN_STEP)


cdef double run_nanoseconds(const Source* source, intp k) noexcept nogil:
    return source.n_points * (ROW_NANOSECONDS + (PAIRS_PER_ROW + PASSES * k) * source.nanoseconds)


cdef bint is_round_cheap(const Source* source, intp k) noexcept nogil:
    """It is with few features, where gains also fall most slowly."""
    return source.nanoseconds <= CHEAP_DISTANCE and run_nanoseconds(source, k) <= RESTART_BUDGET


cdef bint has_few_features(const Source* source) noexcept nogil:
    """So few that medoids drift into place over many rounds, each of which gains little."""
    return source.kind == FEATURES and source.metric.n_features <= FEW_FEATURES


cdef intp affordable_runs(const Source* source, intp k) noexcept nogil:
    """A job that is just too large for the swap search spends some saved time on restarts."""
    return max(1, <intp>(RESTART_BUDGET / run_nanoseconds(source, k)))


def affords_swap(Distances distances, intp k):
    return swap_is_affordable(&distances.source, k)


def pilot_rows(intp n, intp k, double nanoseconds, bint is_warm_up):
    return pilot_size(n, k, nanoseconds, is_warm_up)


def sample_rows(intp n, intp k):
    return sample_size(n, k)
