"""Each cluster's most central candidates, in time linear in its size.

The medoid update tries every member against every member. Here all candidates meet a few members,
the best eighth of them eight times as many, and so on until the last few meet them all: correlated
sequential halving (Baharav and Tse 2019).
"""

from libc.math cimport INFINITY
from libc.stdint cimport int64_t

from cymedoids._core.runtime.call cimport Call
from cymedoids._core.runtime.ordering cimport Groups, group_by, members_of, sort_ranked
from cymedoids._core.runtime.platform cimport ceil_div
from cymedoids._core.runtime.rng cimport random_bits, random_fraction
from cymedoids._core.runtime.team cimport (
    TASK_BUFFER,
    Worker,
    allocate,
    memory_mark,
    release_since,
    run,
    scratch,
    stopped,
)
from cymedoids._core.runtime.views cimport view
from cymedoids._core.simd.table cimport Picks, listing, part
from cymedoids._core.solvers.sample.ranking cimport put_in_place
from cymedoids._core.source.base cimport is_eligible, weight_of
from cymedoids._core.source.handle cimport Distances
from cymedoids._core.sums cimport total_distances
from cymedoids._core.tiles cimport tile_columns

cdef enum:
    FIRST_JURY = 32
    FINALISTS = 32  # a narrower panel costs as much
    GROWTH = 8


cdef struct Contest:
    Picks members
    intp* candidates
    double* totals
    intp count       # of the candidates still in; 0 once it is decided
    intp* jury       # the members that judge this stage, or NULL in the final, where all do
    uint64_t seed

cdef struct Piece:
    Contest* contest
    intp first

cdef struct Stage:
    const Source* source
    Source unweighted
    Contest* contests
    Piece* pieces
    intp width
    intp jury_size
    intp depth
    Ranked* out


cdef void draw_jury(void* job, intp task, Worker* worker) noexcept nogil:
    """One member from each equal slice of the cluster's weight, so that all count the same."""
    cdef Stage* stage = <Stage*>job
    cdef Contest* contest = &stage.contests[task]
    cdef const Source* source = stage.source
    cdef const intp* members = contest.members.listed
    cdef intp last = contest.members.count - 1, p = 0, seat
    cdef double total = 0, passed = 0, target
    if contest.count == 0 or contest.jury == NULL:
        return
    for seat in range(last + 1):
        total += weight_of(source, members[seat])
    for seat in range(stage.jury_size):
        target = (seat + random_fraction(&contest.seed)) * total / stage.jury_size
        if source.weights == NULL:
            p = min(<intp>target, last)
        else:
            while p < last and passed + source.weights[members[p]] <= target:
                passed += source.weights[members[p]]
                p += 1
        contest.jury[seat] = members[p]


cdef void judge_piece(void* job, intp task, Worker* worker) noexcept nogil:
    cdef Stage* stage = <Stage*>job
    cdef Contest* contest = stage.pieces[task].contest
    cdef intp first = stage.pieces[task].first
    cdef Picks candidates = part(listing(contest.candidates, contest.count), first, stage.width)
    if contest.jury == NULL:
        total_distances(
            worker, stage.source, contest.members, candidates,
            view(contest.totals + first, candidates.count),
        )
    else:
        total_distances(
            worker, &stage.unweighted, listing(contest.jury, stage.jury_size), candidates,
            view(contest.totals + first, candidates.count),
        )


cdef void keep_the_best(void* job, intp task, Worker* worker) noexcept nogil:
    cdef Stage* stage = <Stage*>job
    cdef Contest* contest = &stage.contests[task]
    cdef intp count = contest.count, kept = stage.depth, p
    cdef Ranked* ranking = <Ranked*>scratch(worker, TASK_BUFFER, count * sizeof(Ranked))
    if count == 0 or stopped(worker):
        return
    if contest.jury != NULL:
        kept = max(count // GROWTH, <intp>FINALISTS, kept)
    kept = min(kept, count)
    for p in range(count):
        ranking[p] = Ranked(contest.totals[p], contest.candidates[p])
    put_in_place(ranking, count, kept - 1)
    if contest.jury == NULL:
        sort_ranked(ranking, kept)
        for p in range(kept):
            stage.out[task * stage.depth + p] = ranking[p]
        contest.count = 0
    else:
        for p in range(kept):
            contest.candidates[p] = ranking[p].index
        contest.count = kept


cdef bint hold_stage(Team* team, Stage* stage, intp k) noexcept nogil:
    """Returns whether any contest was still open."""
    cdef intp n_pieces = 0, n_candidates = 0, c, p
    cdef double pairs = 0
    cdef Contest* contest
    for c in range(k):
        contest = &stage.contests[c]
        if contest.count == 0:
            continue
        contest.jury = NULL
        if (
            contest.count > max(<intp>FINALISTS, stage.depth)
            and contest.members.count > 2 * stage.jury_size
        ):
            contest.jury = <intp*>allocate(team, stage.jury_size, sizeof(intp))
        for p in range(ceil_div(contest.count, stage.width)):
            stage.pieces[n_pieces] = Piece(contest, p * stage.width)
            n_pieces += 1
        n_candidates += contest.count
        pairs += <double>contest.count * (
            contest.members.count if contest.jury == NULL else stage.jury_size
        )
    run(team, draw_jury, stage, k, stage.source.n_points)
    run(team, judge_piece, stage, n_pieces, pairs * (1 + stage.source.nanoseconds))
    run(team, keep_the_best, stage, k, 5.0 * n_candidates)
    return n_pieces > 0


cdef void shortlist(
    Team* team, const Source* source, const intp* point_labels, const intp* candidate_labels,
    intp k, intp depth, uint64_t seed, Ranked* out,
) noexcept nogil:
    """out[c * depth:] = the best candidates of cluster c, with their exact total distances from it.

    Places that stay empty, in small clusters, have the index -1.
    """
    cdef int64_t mark = memory_mark(team)
    cdef intp m = source.n_candidates, c, first, count, p
    cdef Groups members = group_by(team, view(point_labels, source.n_points), k)
    cdef Groups candidates = group_by(team, view(candidate_labels, m), k)
    cdef double* totals = <double*>allocate(team, m, sizeof(double))
    cdef Stage stage = Stage(
        source, source[0], <Contest*>allocate(team, k, sizeof(Contest)), NULL,
        min(tile_columns(source), 256), FIRST_JURY, depth, out,
    )
    stage.unweighted.weights = NULL
    stage.pieces = <Piece*>allocate(team, m // stage.width + k, sizeof(Piece))
    if team.status:
        return
    for c in range(k * depth):
        out[c] = Ranked(INFINITY, -1)
    for c in range(k):
        first, count = candidates.starts[c], 0
        for p in range(first, candidates.starts[c + 1]):
            candidates.members[first + count] = candidates.members[p]
            count += is_eligible(source, candidates.members[p])
        stage.contests[c] = Contest(
            members_of(members, c), candidates.members + first, totals + first,
            count, NULL, random_bits(&seed),
        )
    while not team.status and hold_stage(team, &stage, k):
        stage.jury_size *= GROWTH
    release_since(team, mark)


def fill_shortlist(
    Call call, Distances distances, const intp[::1] point_labels, const intp[::1] candidate_labels,
    uint64_t seed, intp[:, ::1] indices, double[:, ::1] totals,
):
    """`shortlist`, into two tables with a row for each cluster."""
    cdef intp k = indices.shape[0], depth = indices.shape[1], p
    cdef Ranked* best
    with call, nogil:
        best = <Ranked*>allocate(&call.team, k * depth, sizeof(Ranked))
        shortlist(
            &call.team, &distances.source, &point_labels[0], &candidate_labels[0], k, depth,
            seed, best,
        )
        for p in range(k * depth if not call.team.status else 0):
            indices[p // depth, p % depth] = best[p].index
            totals[p // depth, p % depth] = best[p].key
