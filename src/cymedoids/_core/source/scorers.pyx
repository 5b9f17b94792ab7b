"""Distances between strings from a RapidFuzz scorer, through its C interface and without the GIL.

A scorer compares one string with a batch of others in its vector lanes, at the cost of the batch's
longest. So a tile sorts one of its sides by length, and streams the other past each batch.
"""

import numpy as np

from cpython.pycapsule cimport PyCapsule_GetPointer, PyCapsule_IsValid
from cpython.ref cimport PyObject
from libc.stdint cimport int64_t, uint8_t, uint32_t
from libc.stdlib cimport qsort

from cymedoids._core.checks cimport require
from cymedoids._core.runtime.platform cimport intp
from cymedoids._core.runtime.team cimport ROW_BUFFER, Team, Worker, scratch, stopped
from cymedoids._core.runtime.views cimport view, view_2d, view_transposed
from cymedoids._core.simd.table cimport Picks, pick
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


cdef void sort_by_length(const Texts* texts, Picks picks, Lane* lanes) noexcept nogil:
    cdef intp p
    for p in range(picks.count):
        lanes[p] = Lane(string_at(texts, pick(picks, p)), p)
    qsort(lanes, picks.count, sizeof(Lane), by_length)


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


cdef void compare_sides(
    Worker* worker, const Job* job, const Texts* batched, Picks picks, const Texts* streamed,
    Picks others, float[:, :] out,
) noexcept nogil:
    cdef String strings[BATCH]
    cdef intp n_scores = <intp>BATCH + job.flags.most_lanes, first = 0, count, b
    cdef Score* scores = <Score*>scratch(
        worker, ROW_BUFFER, n_scores * sizeof(Score) + (picks.count + others.count) * sizeof(Lane)
    )
    cdef Prepared prepared
    cdef Error error
    cdef Hints hints
    if scores == NULL:
        return
    cdef Lane* lanes = <Lane*>(scores + n_scores)
    cdef Lane* stream = lanes + picks.count
    sort_by_length(batched, picks, lanes)
    sort_by_length(streamed, others, stream)  # so that the scorer's loops are predicted
    hints.cutoff, hints.longest_other = job.flags.worst, stream[others.count - 1].string.length
    while first < picks.count and not stopped(worker):
        count = min(<intp>BATCH, picks.count - first) if job.flags.bits & TAKES_BATCHES else 1
        if count > 1:
            count = max(1, job.flags.batch_size(
                &job.keywords, count, lanes[first + count - 1].string.length, &hints
            ))
        for b in range(count):
            strings[b] = lanes[first + b].string
        if not job.scorer.prepare(&prepared, &job.keywords, count, strings, &hints, &error):
            refuse(worker.team, &error)
            return
        compare_batch(
            worker, job, &prepared, lanes + first, count, stream, others.count, scores, out
        )
        if prepared.release != NULL:
            prepared.release(prepared.context)
        first += count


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
            min(points.count, candidates.count) >= FEWEST_STREAMED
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


def scorer_distances(capsule, dict keywords, list points, candidates, bint triangle):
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
    cdef double pairs = <double>job.points.starts[n] / n * job.candidates.starts[m] / m
    cdef double cost = PAIR_NANOSECONDS + CHARACTER_NANOSECONDS * pairs
    if not job.flags.bits & TAKES_BATCHES:
        job.flags.most_lanes, cost = 0, cost + UNBATCHED_NANOSECONDS
    cdef Source source = computed_source(scorer_tile, job, n, m, same_points, cost)
    source.single = True
    source.symmetric = same_points and job.flags.bits & IS_SYMMETRIC
    source.checked, source.triangle = True, triangle
    return wrap_source(source, [held])
