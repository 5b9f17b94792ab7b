"""The medoid update: in each cluster, the member with the smallest total distance."""

from libc.math cimport INFINITY
from libc.stdint cimport int64_t

from cymedoids._core.dispatch cimport kernels
from cymedoids._core.distance cimport task_columns
from cymedoids._core.kernels.table cimport Picks, listing, part, pick, span
from cymedoids._core.ordering cimport Groups, group_by, tie_width
from cymedoids._core.platform cimport ceil_div
from cymedoids._core.sums cimport total_distances
from cymedoids._core.team cimport (
    Worker,
    allocate,
    allocate_zeros,
    memory_mark,
    release_since,
    run,
)


cdef struct Piece:
    Picks members
    Picks candidates
    double* totals

cdef struct Update:
    const Source* source
    Piece* pieces


cdef void sum_piece(void* job, intp task, Worker* worker) noexcept nogil:
    cdef Piece* piece = &(<Update*>job).pieces[task]
    total_distances(worker, (<Update*>job).source, piece.members, piece.candidates, piece.totals)


cdef Picks members_of(Groups clusters, intp c) noexcept nogil:
    cdef intp start = clusters.starts[c]
    return listing(clusters.members + start, clusters.starts[c + 1] - start)


cdef Picks candidates_of(const Source* source, Groups clusters, intp c) noexcept nogil:
    """Sites are not points, so a cluster may move to any of them."""
    return members_of(clusters, c) if source.same_points else span(0, source.n_candidates)


cdef intp best_candidate(
    Picks candidates, double* totals, intp medoid, const char* taken
) noexcept nogil:
    """The lowest of the best, unless the medoid is among them."""
    cdef intp p
    cdef double bar, own = INFINITY
    for p in range(candidates.count):
        if pick(candidates, p) == medoid:
            own = totals[p]
        elif taken[pick(candidates, p)]:
            totals[p] = INFINITY
    bar = totals[kernels.first_smallest(totals, False, candidates.count)]
    bar += tie_width(bar)
    for p in range(candidates.count if own > bar else 0):
        if totals[p] <= bar:
            return pick(candidates, p)
    return medoid


cdef intp update_medoids(
    Team* team, const Source* source, const intp* labels, intp* medoids, intp n_clusters,
    char* open_to_change,
) noexcept nogil:
    """Update the clusters whose flag is set. Returns how many changed, and leaves those set."""
    cdef int64_t mark = memory_mark(team)
    cdef Groups clusters = group_by(team, labels, source.n_points, n_clusters)
    cdef char* taken = <char*>allocate_zeros(team, source.n_candidates, 1)
    cdef intp c, p, width, best, n_pieces = 0, n_totals = 0, n_changed = 0
    cdef Picks candidates
    cdef double pairs = 0
    cdef double* totals
    cdef Update job
    if team.status:
        return 0

    for c in range(n_clusters):
        taken[medoids[c]] = True
        open_to_change[c] = open_to_change[c] and members_of(clusters, c).count > 0
        if open_to_change[c]:
            n_totals += candidates_of(source, clusters, c).count
    width = task_columns(team, source, n_totals)
    totals = <double*>allocate(team, n_totals, sizeof(double))
    job = Update(source, <Piece*>allocate(team, n_totals // width + n_clusters, sizeof(Piece)))
    if team.status:
        return 0

    n_totals = 0
    for c in range(n_clusters):
        if open_to_change[c]:
            candidates = candidates_of(source, clusters, c)
            for p in range(ceil_div(candidates.count, width)):
                job.pieces[n_pieces] = Piece(
                    members_of(clusters, c), part(candidates, p * width, width),
                    totals + n_totals + p * width,
                )
                n_pieces += 1
            n_totals += candidates.count
            pairs += <double>candidates.count * members_of(clusters, c).count
    run(team, sum_piece, &job, n_pieces, pairs * (1 + source.nanoseconds))
    if team.status:
        return 0

    for c in range(n_clusters):
        if open_to_change[c]:
            candidates = candidates_of(source, clusters, c)
            best = best_candidate(candidates, totals, medoids[c], taken)
            totals += candidates.count
            open_to_change[c] = best != medoids[c]
            n_changed += open_to_change[c]
            taken[medoids[c]] = False
            medoids[c], taken[best] = best, True
    release_since(team, mark)
    return n_changed
