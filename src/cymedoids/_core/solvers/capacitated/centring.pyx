"""The medoid update under limits: each cluster's most central candidate that can hold its load.

In a large cluster all candidates meet a few members, the best eighth of them eight times as many,
and the last few meet them all: correlated sequential halving (Baharav and Tse 2019).
"""

from libc.stdint cimport int64_t

from cymedoids._core.runtime.ordering cimport Groups, Ranked, group_by, members_of, tie_width
from cymedoids._core.runtime.platform cimport ceil_div
from cymedoids._core.runtime.rng cimport random_below
from cymedoids._core.runtime.team cimport Worker, allocate, memory_mark, release, release_since, run
from cymedoids._core.runtime.views cimport address, new_doubles, new_flags, new_indices, view
from cymedoids._core.simd.dispatch cimport kernels
from cymedoids._core.simd.table cimport Picks, part, pick
from cymedoids._core.solvers.capacitated.limits cimport violation
from cymedoids._core.solvers.sample.ranking cimport put_in_place
from cymedoids._core.source.base cimport all_candidates, picks_of
from cymedoids._core.sums cimport total_distances
from cymedoids._core.tiles cimport tile_columns

cdef enum:
    FIRST_JURY = 32
    FINALISTS = 32  # a narrower panel costs as much
    GROWTH = 8

cdef double PAIR_NANOSECONDS = 0.5  # besides the distance
cdef double PANEL_NANOSECONDS = 30  # for each candidate

cdef struct Centring:
    const Source* source
    const Capacities* capacities
    const double* loads
    Groups clusters
    const intp* medoids
    const flag* wanted
    const flag* is_medoid
    uint64_t seed
    intp* centres


cdef void sum_distances(
    Worker* worker, const Source* source, Picks points, const intp[::1] candidates,
    double[::1] totals,
) noexcept nogil:
    cdef intp width = tile_columns(source), strip
    for strip in range(ceil_div(candidates.shape[0], width)):
        total_distances(
            worker, source, points, part(picks_of(candidates), strip * width, width),
            totals[strip * width:],
        )


cdef void centre_cluster(void* pointer, intp c, Worker* worker) noexcept nogil:
    cdef const Centring* job = <Centring*>pointer
    cdef Picks members = members_of(job.clusters, c)
    cdef Picks pool = members if job.source.same_points else all_candidates(job.source)
    job.centres[c] = job.medoids[c]
    if not job.wanted[c] or members.count == 0:
        return
    cdef intp[::1] indices = new_indices(worker.team, pool.count + members.count)
    cdef intp[::1] candidates = indices[:pool.count], jury = indices[pool.count:]
    cdef double[::1] totals = new_doubles(worker.team, pool.count)
    cdef Ranked* ranking = <Ranked*>allocate(worker.team, pool.count, sizeof(Ranked))
    cdef intp count = 0, jury_size = FIRST_JURY, kept, j, p
    cdef uint64_t seed = job.seed + c
    if worker.team.status:
        return
    for p in range(pool.count):
        j = pick(pool, p)
        if job.capacities.eligible[j] and not job.is_medoid[j]:
            candidates[count] = j
            count += not violation(job.loads[c], 0, job.capacities.most[j])

    while count >= FINALISTS and members.count > 2 * jury_size:
        for p in range(jury_size):
            j = (p * members.count + random_below(&seed, members.count)) // jury_size
            jury[p] = pick(members, j)
        sum_distances(worker, job.source, picks_of(jury[:jury_size]), candidates[:count], totals)
        if worker.team.status:
            return
        for p in range(count):
            ranking[p] = Ranked(totals[p], candidates[p])
        kept = max(count // GROWTH, FINALISTS - 1)
        put_in_place(ranking, count, kept - 1)
        for p in range(kept):
            candidates[p] = ranking[p].index
        count, jury_size = kept, jury_size * GROWTH

    candidates[count] = job.medoids[c]
    sum_distances(worker, job.source, members, candidates[:count + 1], totals)
    if worker.team.status:
        return
    p = kernels.first_smallest(&totals[0], False, count + 1)
    if totals[p] < totals[count] - tie_width(totals[count]):
        job.centres[c] = candidates[p]
    release(worker.team, address(indices))
    release(worker.team, address(totals))
    release(worker.team, ranking)


cdef void find_centres(
    Team* team, const Source* source, const Capacities* capacities, Allotment* allotment,
    const intp[::1] medoids, const flag[::1] wanted, uint64_t seed, intp[::1] centres,
) noexcept nogil:
    """A better medoid for each wanted cluster, or else its own. Two may choose the same site."""
    cdef int64_t mark = memory_mark(team)
    cdef intp k = medoids.shape[0], c, size, n_candidates
    cdef flag[::1] is_medoid = new_flags(team, source.n_candidates)
    cdef Centring job = Centring(
        source, capacities, allotment.loads,
        group_by(team, view(allotment.labels, source.n_points), k),
        address(medoids), address(wanted), address(is_medoid), seed, address(centres),
    )
    cdef double nanoseconds = 0
    if team.status:
        return
    for c in range(k):
        is_medoid[medoids[c]], size = True, members_of(job.clusters, c).count
        n_candidates = size if source.same_points else source.n_candidates
        nanoseconds += wanted[c] * n_candidates * (
            PANEL_NANOSECONDS + min(size, 3 * FIRST_JURY) * (source.nanoseconds + PAIR_NANOSECONDS)
        )
    run(team, centre_cluster, &job, k, nanoseconds)
    allotment.work += nanoseconds
    release_since(team, mark)
