"""Distances between strings from a RapidFuzz scorer, through its C interface and without the GIL.

A scorer compares one string with a batch of others in its vector lanes, at the cost of the batch's
longest. So a tile sorts one of its sides by length, and streams the other past each batch.
Plain Levenshtein distances to short strings of bytes come from our own, faster kernel.
"""

import numpy as np

from cpython.pycapsule cimport PyCapsule_GetPointer, PyCapsule_IsValid
from cpython.ref cimport PyObject
from libc.stdint cimport INT32_MAX, int32_t, int64_t, uint8_t, uint32_t
from libc.stdlib cimport qsort
from libc.string cimport memset

from cymedoids._core.checks cimport require
from cymedoids._core.runtime.platform cimport intp
from cymedoids._core.runtime.team cimport ROW_BUFFER, Team, Worker, scratch, stopped
from cymedoids._core.runtime.views cimport view, view_2d, view_transposed
from cymedoids._core.simd.dispatch cimport kernels
from cymedoids._core.simd.table cimport EDIT_LANES, LONGEST_IN_A_LANE, EditBatch, Picks, pick
from cymedoids._core.source.base cimport Source
from cymedoids._core.source.handle cimport wrap_source
from cymedoids._core.source.making cimport computed_source

# ---- Version 5 of the scorer interface in rapidfuzz.h, which is not needed to build ----

cdef enum:
    INTERFACE_VERSION = 5
    TAKES_BATCHES = 1 << 0
    RETURNS_DOUBLE = 1 << 5
    RETURNS_SIZE = 1 << 7
    IS_SYMMETRIC = 1 << 11

cdef enum CharacterKind:
    ONE_BYTE = 0
    FOUR_BYTES = 2

ctypedef unsigned char c_bool
ctypedef void (*Release)(void* context) noexcept nogil

cdef union Score:
    double fraction
    size_t size

cdef struct String:
    Release release
    CharacterKind kind
    const void* data
    int64_t length
    void* context

cdef struct Keywords:
    Release release
    void* context

cdef struct Error:
    Release release
    void* raise_error
    void* context

cdef struct Hints:
    Score cutoff
    int64_t longest_other

cdef union Comparison:
    c_bool (*fraction)(
        const Prepared*, const String*, int64_t count, double cutoff, double hint, double*, Error*
    ) noexcept nogil
    c_bool (*size)(
        const Prepared*, const String*, int64_t count, size_t cutoff, size_t hint, size_t*, Error*
    ) noexcept nogil

cdef struct Prepared:
    Release release
    Comparison compare
    void* context

cdef struct Flags:
    uint32_t bits
    Score best
    Score worst
    int64_t most_lanes
    int64_t (*batch_size)(
        const Keywords*, int64_t count, int64_t longest, const Hints*
    ) noexcept nogil

cdef struct Scorer:
    uint32_t version
    c_bool (*read_keywords)(Keywords*, PyObject* keywords) except 0
    c_bool (*find_flags)(const Keywords*, Flags*) except 0
    c_bool (*prepare)(
        Prepared*, const Keywords*, int64_t count, const String*, const Hints*, Error*
    ) noexcept nogil
    void* compare_unprepared
    Flags flags

# ---- Tiles ----

cdef enum:
    BATCH = 128           # strings that are prepared together
    FEWEST_STREAMED = 16  # below this, preparing the longer side would cost more than it saves

# Nominal costs, measured with Levenshtein's distance.
cdef double PAIR_NANOSECONDS = 2
cdef double CHARACTER_NANOSECONDS = 0.015  # for each pair of characters
cdef double UNBATCHED_NANOSECONDS = 10


cdef struct Texts:
    const char* characters
    const intp* starts  # one more than there are strings
    CharacterKind kind

cdef struct Job:
    const Scorer* scorer
    Keywords keywords
    Flags flags
    Texts points
    Texts candidates
    bint has_kernel  # it is the plain Levenshtein distance between strings of bytes

cdef struct Lane:
    String string
    intp position


cdef inline String string_at(const Texts* texts, intp row) noexcept nogil:
    cdef intp start = texts.starts[row], size = 1 if texts.kind == ONE_BYTE else 4
    return String(
        NULL, texts.kind, texts.characters + start * size, texts.starts[row + 1] - start, NULL
    )


cdef int by_length(const void* one, const void* other) noexcept nogil:
    cdef intp gap = <intp>((<const Lane*>one).string.length - (<const Lane*>other).string.length)
    return (gap > 0) - (gap < 0)


cdef void refuse(Team* team, Error* error) noexcept nogil:
    if error.release != NULL:
        error.release(error.context)
    require(
        team, False,
        "RapidFuzz could not compare two strings: it ran out of memory, or its scorer needs "
        "strings of one length",
    )


cdef intp list_strings(
    const Texts* texts, Picks picks, int64_t longest, Lane* lanes
) noexcept nogil:
    """Those up to the `longest` come first. Returns their number."""
    cdef intp n_short = 0, n_long = 0, p
    cdef Lane lane
    for p in range(picks.count):
        lane = Lane(string_at(texts, pick(picks, p)), p)
        if lane.string.length <= longest:
            lanes[n_short] = lane
            n_short += 1
        else:
            n_long += 1
            lanes[picks.count - n_long] = lane
    return n_short


cdef void toggle_lanes(EditBatch* batch, const Lane* lanes, intp count) noexcept nogil:
    """Enter the strings into an empty batch, or take them out again."""
    cdef const uint8_t* letters
    cdef intp lane, position
    for lane in range(count):
        letters = <const uint8_t*>lanes[lane].string.data
        batch.filled[lane] ^= <uint32_t>((1ULL << lanes[lane].string.length) - 1)
        for position in range(lanes[lane].string.length):
            batch.places[letters[position]][lane] ^= 1U << position


cdef void compare_in_kernel(
    Worker* worker, EditBatch* batch, const Lane* lanes, intp n_lanes, const Lane* stream,
    intp n_streamed, float[:, :] out,
) noexcept nogil:
    cdef int32_t edits[EDIT_LANES]
    cdef intp first = 0, count, s, b
    memset(batch, 0, sizeof(EditBatch))
    while first < n_lanes and not stopped(worker):
        count = min(<intp>EDIT_LANES, n_lanes - first)
        toggle_lanes(batch, lanes + first, count)
        for s in range(n_streamed):
            kernels.edit_distances(
                batch, <const uint8_t*>stream[s].string.data, stream[s].string.length, edits
            )
            for b in range(count):
                out[stream[s].position, lanes[first + b].position] = edits[b]
        toggle_lanes(batch, lanes + first, count)
        first += count


cdef void compare_batch(
    Worker* worker, const Job* job, const Prepared* prepared, const Lane* batch, intp n_batched,
    const Lane* stream, intp n_streamed, Score* scores, float[:, :] out,
) noexcept nogil:
    """`out` is by the positions of the streamed strings, and of the batch's."""
    cdef double[::1] reals = view(<double*>scores, n_batched)
    cdef size_t* sizes = <size_t*>scores
    cdef bint is_real = job.flags.bits & RETURNS_DOUBLE
    cdef Score worst = job.flags.worst
    cdef c_bool status
    cdef Error error
    cdef intp s, b
    for s in range(n_streamed):
        if is_real:
            status = prepared.compare.fraction(
                prepared, &stream[s].string, 1, worst.fraction, worst.fraction, &reals[0], &error
            )
        else:
            status = prepared.compare.size(
                prepared, &stream[s].string, 1, worst.size, worst.size, sizes, &error
            )
        if not status:
            refuse(worker.team, &error)
            return
        for b in range(n_batched):
            out[stream[s].position, batch[b].position] = (
                <float>reals[b] if is_real else <float><intp>sizes[b]
            )


cdef void compare_by_scorer(
    Worker* worker, const Job* job, Lane* lanes, intp n_lanes, Lane* stream, intp n_streamed,
    Score* scores, float[:, :] out,
) noexcept nogil:
    cdef String strings[BATCH]
    cdef intp first = 0, count, b
    cdef Prepared prepared
    cdef Error error
    cdef Hints hints
    qsort(lanes, n_lanes, sizeof(Lane), by_length)
    qsort(stream, n_streamed, sizeof(Lane), by_length)  # so that the scorer's loops are predicted
    hints.cutoff, hints.longest_other = job.flags.worst, stream[n_streamed - 1].string.length
    while first < n_lanes and not stopped(worker):
        count = min(<intp>BATCH, n_lanes - first) if job.flags.bits & TAKES_BATCHES else 1
        if count > 1:
            count = max(1, job.flags.batch_size(
                &job.keywords, count, lanes[first + count - 1].string.length, &hints
            ))
        for b in range(count):
            strings[b] = lanes[first + b].string
        if not job.scorer.prepare(&prepared, &job.keywords, count, strings, &hints, &error):
            refuse(worker.team, &error)
            return
        compare_batch(worker, job, &prepared, lanes + first, count, stream, n_streamed, scores, out)
        if prepared.release != NULL:
            prepared.release(prepared.context)
        first += count


cdef void compare_sides(
    Worker* worker, const Job* job, const Texts* batched, Picks picks, const Texts* streamed,
    Picks others, float[:, :] out,
) noexcept nogil:
    cdef intp n_scores = <intp>BATCH + job.flags.most_lanes, n = picks.count, n_short
    cdef EditBatch* batch = <EditBatch*>scratch(
        worker, ROW_BUFFER,
        sizeof(EditBatch) + n_scores * sizeof(Score) + (n + others.count) * sizeof(Lane),
    )
    if batch == NULL:
        return
    cdef Score* scores = <Score*>(batch + 1)
    cdef Lane* lanes = <Lane*>(scores + n_scores)
    cdef Lane* stream = lanes + n
    n_short = list_strings(batched, picks, LONGEST_IN_A_LANE if job.has_kernel else -1, lanes)
    list_strings(streamed, others, INT32_MAX, stream)
    if n_short > 0:
        compare_in_kernel(worker, batch, lanes, n_short, stream, others.count, out)
    if n_short < n:
        compare_by_scorer(
            worker, job, lanes + n_short, n - n_short, stream, others.count, scores, out
        )


cdef void scorer_tile(
    Worker* worker, const Source* source, Picks points, Picks candidates,
    void* out, intp out_stride,
) noexcept nogil:
    """A scorer's first argument is the string that it has prepared."""
    cdef const Job* job = <const Job*>source.context
    cdef const Texts* down = &job.candidates if source.flipped else &job.points
    cdef const Texts* across = &job.points if source.flipped else &job.candidates
    cdef float[:, :] tile = view_2d(<float*>out, points.count, out_stride)
    cdef bint batch_points = not source.flipped
    if points.count == 0 or candidates.count == 0:
        return
    if job.flags.bits & IS_SYMMETRIC:
        batch_points = (points.count > candidates.count) == (
            job.has_kernel or min(points.count, candidates.count) >= FEWEST_STREAMED
        )
    if batch_points:
        compare_sides(worker, job, down, points, across, candidates, view_transposed(tile))
    else:
        compare_sides(worker, job, across, candidates, down, points, tile)


cdef class ScorerJob:
    """Holds a job, and what it points into."""

    cdef Job job
    cdef list owners

    def __dealloc__(self):
        if self.job.keywords.release != NULL:
            self.job.keywords.release(self.job.keywords.context)

    cdef Texts describe(self, list strings) except *:
        lengths = np.fromiter(map(len, strings), np.intp, len(strings))
        cdef const intp[::1] starts = np.concatenate([[0], lengths.cumsum()], dtype=np.intp)
        cdef CharacterKind kind = ONE_BYTE
        joined = "".join(strings) + "\0"  # so that there is an address even for empty strings
        try:
            characters = np.frombuffer(joined.encode("latin-1"), np.uint8)
        except UnicodeEncodeError:
            characters, kind = np.array([joined]).view(np.uint8), FOUR_BYTES
        cdef const uint8_t[::1] values = characters
        self.owners.append((values, starts))
        return Texts(<const char*>&values[0], &starts[0], kind)


def can_call(capsule):
    if not PyCapsule_IsValid(capsule, NULL):
        return False
    cdef const Scorer* scorer = <const Scorer*>PyCapsule_GetPointer(capsule, NULL)
    return scorer.version == INTERFACE_VERSION and scorer.prepare != NULL


def scorer_distances(capsule, dict keywords, list points, candidates, bint is_levenshtein):
    """The distances are float32, as in RapidFuzz's own matrices. Whole scores are exact."""
    cdef ScorerJob held = ScorerJob()
    cdef Job* job = &held.job
    cdef bint same_points = candidates is None
    held.owners = [capsule]
    job.scorer = <const Scorer*>PyCapsule_GetPointer(capsule, NULL)
    job.flags = job.scorer.flags
    if job.scorer.read_keywords != NULL:
        job.scorer.read_keywords(&job.keywords, <PyObject*>keywords)
    elif keywords:
        raise TypeError(f"this scorer takes no metric_params, but got {list(keywords)}")
    if job.scorer.find_flags != NULL:
        job.scorer.find_flags(&job.keywords, &job.flags)
    if not job.flags.bits & (RETURNS_DOUBLE | RETURNS_SIZE):
        raise TypeError("this scorer's scores may be negative, so they are no distances")
    job.points = job.candidates = held.describe(points)
    if not same_points:
        job.candidates = held.describe(candidates)

    cdef intp n = len(points), m = n if same_points else len(candidates)
    job.has_kernel = (
        is_levenshtein and job.points.kind == job.candidates.kind == ONE_BYTE
        and max(job.points.starts[n], job.candidates.starts[m]) <= INT32_MAX
    )
    cdef double pairs = <double>job.points.starts[n] / n * job.candidates.starts[m] / m
    cdef double cost = PAIR_NANOSECONDS + CHARACTER_NANOSECONDS * pairs
    if not job.flags.bits & TAKES_BATCHES:
        job.flags.most_lanes, cost = 0, cost + UNBATCHED_NANOSECONDS
    cdef Source source = computed_source(scorer_tile, job, n, m, same_points, cost)
    source.single = True
    source.symmetric = same_points and job.flags.bits & IS_SYMMETRIC
    source.checked, source.triangle = True, is_levenshtein
    return wrap_source(source, [held])
