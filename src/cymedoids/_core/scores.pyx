"""The scores of `choose_k`: several clusterings' silhouettes at once, and the medoid silhouette.

A *cell* holds the points that share their cluster in every clustering. Distances are summed by
cell in one pass, and a cluster's sum is that of its cells.
"""

import numpy as np

from cython.view cimport indirect_contiguous as by_row
from libc.math cimport INFINITY, NAN
from libc.stdint cimport int64_t

from cymedoids._core.distance cimport Panel, Tile, borrow_panel
from cymedoids._core.runtime.call cimport Call
from cymedoids._core.runtime.ordering cimport Groups, group_by
from cymedoids._core.runtime.platform cimport ceil_div, intp, real, round_up
from cymedoids._core.runtime.team cimport (
    TASK_BUFFER,
    Team,
    Worker,
    allocate,
    memory_mark,
    release_since,
    run,
    scratch,
)
from cymedoids._core.runtime.views cimport (
    address,
    copy,
    fill,
    flag,
    new_doubles,
    new_indices,
    new_zeros,
    view,
    view_2d,
)
from cymedoids._core.silhouette cimport mean_within, silhouette_value
from cymedoids._core.simd.table cimport COLUMN_STEP, Picks, Term, part
from cymedoids._core.source.base cimport (
    Source,
    all_points,
    note_full_pass,
    picks_of,
    transposed,
    weight_of,
)
from cymedoids._core.source.handle cimport Distances
from cymedoids._core.sums cimport Plan, Totals, add_plan, plan_terms
from cymedoids._core.tiles cimport plan_scan, scan_rows, task_columns

cdef enum:
    MOST_SUMS = 1 << 16  # cells × points that one task holds
    # Clusterings share a pass while adding up their cells costs much less than the pass.
    FEWEST_POINTS_PER_CELL = 16
    MOST_CELLS = 1024

cdef struct Job:
    const Source* source
    Source flipped  # lanes run over the points that are scored
    Plan plan
    intp width
    intp n_clusterings, n_cells, n_clusters
    const intp* cells
    const intp* cell_labels        # [clustering, cell]
    const double* cluster_weights  # [clustering, cluster]
    double least_width
    double* out                    # [clustering, point]


cdef void score_clustering(
    const Job* job, intp clustering, Picks points,
    const double[:, ::1] by_cell, double[:, ::1] by_cluster, double[::1] own_sums,
) noexcept nogil:
    """by_cell[cell, p] is the weighted sum of the distances from points[p] to the cell."""
    cdef intp n = job.source.n_points, n_rows = job.n_clusterings, c, p, own
    cdef const intp[::1] cells = view(job.cells, n)[points.first:]
    cdef const intp[::1] labels = view_2d(job.cell_labels, n_rows, job.n_cells)[clustering]
    cdef const double[::1] weights = view_2d(
        job.cluster_weights, n_rows, job.n_clusters
    )[clustering]
    cdef double[::1] out = view_2d(job.out, n_rows, n)[clustering, points.first:]
    cdef double within, mean
    for c in range(job.n_clusters):
        fill(by_cluster[c], 0)
    for c in range(job.n_cells):
        own = labels[c]
        for p in range(points.count):
            by_cluster[own, p] += by_cell[c, p]
    for p in range(points.count):
        own = labels[cells[p]]
        own_sums[p], by_cluster[own, p], out[p] = by_cluster[own, p], INFINITY, INFINITY
    for c in range(job.n_clusters):
        if weights[c] > 0:
            for p in range(points.count):
                mean = by_cluster[c, p] / weights[c]
                out[p] = min(out[p], mean)
    for p in range(points.count):
        within = mean_within(
            max(own_sums[p], 0.0), weights[labels[cells[p]]],
            weight_of(job.source, points.first + p),
        )
        if within >= 0:  # not a singleton
            within = max(within, job.least_width)
        out[p] = silhouette_value(within, max(out[p], 0.0))


cdef void score_points(void* job, intp task, Worker* worker) noexcept nogil:
    cdef Job* each = <Job*>job
    cdef Picks points = part(all_points(each.source), task * each.width, each.width)
    cdef intp n_cells = each.n_cells, n_sums = n_cells + each.n_clusters + 1, cell, clustering
    cdef double[:, ::1] sums = view_2d(
        <double*>scratch(worker, TASK_BUFFER, n_sums * each.width * sizeof(double)),
        n_sums, each.width,
    )
    cdef Panel panel = borrow_panel(worker, &each.flipped, points)
    if worker.team.status:
        return
    for cell in range(n_cells):
        fill(sums[cell], 0)
    add_plan(
        worker, &each.flipped, &each.plan, &panel, 0, points.count,
        Totals(&sums[0, 0], each.width, NULL, 0),
    )
    for clustering in range(each.n_clusterings):
        score_clustering(each, clustering, points, sums[:n_cells], sums[n_cells:], sums[n_sums - 1])


cdef void score_all(Team* team, Source* source, Job* job) noexcept nogil:
    cdef intp n = source.n_points, point
    cdef Term* terms = <Term*>allocate(team, n, sizeof(Term))
    if team.status:
        return
    for point in range(n):
        terms[point] = Term(point, job.cells[point], weight_of(source, point), INFINITY, INFINITY)
    job.source, job.flipped = source, transposed(source)
    job.plan = plan_terms(team, &job.flipped, terms, n, job.n_cells)
    job.width = min(
        task_columns(team, &job.flipped, n), round_up(ceil_div(MOST_SUMS, job.n_cells), COLUMN_STEP)
    )
    run(team, score_points, job, ceil_div(n, job.width), (source.nanoseconds + 0.1) * n * n)
    note_full_pass(team, source)


cdef intp split_cells(
    Team* team, const intp[::1] cells, const intp[::1] labels, intp n_clusters, intp[::1] finer
) noexcept nogil:
    """Number the distinct pairs of a cell and a label. Returns how many there are."""
    cdef intp n = cells.shape[0], count = 0, first, cluster, p, point
    cdef intp[::1] latest = new_indices(team, n)  # by cell: the last number that a part of it got
    cdef Groups clusters = group_by(team, labels, n_clusters)
    if team.status:
        return 0
    fill(latest, -1)
    for cluster in range(n_clusters):
        first = count
        for p in range(clusters.starts[cluster], clusters.starts[cluster + 1]):
            point = clusters.members[p]
            if latest[cells[point]] < first:
                latest[cells[point]] = count
                count += 1
            finer[point] = latest[cells[point]]
    return count


cdef intp find_cells(
    Team* team, const intp[:, ::1] labels, intp n_clusters, intp[::1] cells, intp* n_cells
) noexcept nogil:
    """For as many of the first clusterings as should share a pass. Returns their number."""
    cdef intp n = cells.shape[0], clustering, count
    cdef intp most_cells = min(n // FEWEST_POINTS_PER_CELL, <intp>MOST_CELLS)
    cdef intp[::1] finer = new_indices(team, n)
    fill(cells, 0)
    for clustering in range(labels.shape[0]):
        count = split_cells(team, cells, labels[clustering], n_clusters, finer)
        if clustering and count > most_cells:
            return clustering
        copy(cells, finer)
        n_cells[0] = count
    return labels.shape[0]


cdef intp score_in_one_pass(
    Team* team, Source* source, const intp[:, ::1] labels, const flag[:, ::1] is_large,
    double least_width, double[::1] means,
) noexcept nogil:
    """The means of some of the first clusterings. Returns their number."""
    cdef intp n = source.n_points, k = is_large.shape[1], n_cells = 0, c, p, n_filled
    cdef intp[::1] cells = new_indices(team, n)
    cdef intp count = find_cells(team, labels, k, cells, &n_cells)
    cdef intp[:, ::1] cell_labels = view_2d(
        <intp*>allocate(team, count * n_cells, sizeof(intp)), count, n_cells
    )
    cdef double[:, ::1] weights = view_2d(address(new_zeros(team, count * k)), count, k)
    cdef double[:, ::1] values = view_2d(address(new_doubles(team, count * n)), count, n)
    cdef double total, total_weight = 0
    cdef Job job
    if team.status:
        return count
    for c in range(count):
        for p in range(n):
            cell_labels[c, cells[p]] = labels[c, p]
            weights[c, labels[c, p]] += is_large[c, labels[c, p]] * weight_of(source, p)
    job.n_clusterings, job.n_cells, job.n_clusters, job.least_width = count, n_cells, k, least_width
    job.cells, job.cell_labels = &cells[0], &cell_labels[0, 0]
    job.cluster_weights, job.out = &weights[0, 0], &values[0, 0]
    score_all(team, source, &job)
    if team.status:
        return count
    for p in range(n):
        total_weight += weight_of(source, p)
    for c in range(count):
        total, n_filled = 0, 0
        for p in range(n):
            total += weight_of(source, p) * values[c, p]
        for p in range(k):
            n_filled += weights[c, p] > 0
        means[c] = total / total_weight if n_filled >= 2 else NAN
    return count


def mean_silhouettes(
    Call call, Distances distances, const intp[:, ::1] labels, const flag[:, ::1] is_large,
    double least_width,
):
    """One for each row of `labels`; NaN unless two of its large clusters have weight.

    A cluster that is not large is nobody's neighbour, and its members score 0.
    A point's mean distance to its own cluster counts as at least `least_width`.
    """
    cdef double[::1] means = np.empty(labels.shape[0])
    cdef intp done = 0
    cdef int64_t mark
    with call, nogil:
        while done < labels.shape[0] and not call.team.status:
            mark = memory_mark(&call.team)
            done += score_in_one_pass(
                &call.team, &distances.source, labels[done:], is_large[done:], least_width,
                means[done:],
            )
            release_since(&call.team, mark)
    return means.base


cdef void score_by_medoids(
    void* job, Tile* tile, const real[::by_row, ::1] distances
) noexcept nogil:
    cdef Job* each = <Job*>job
    cdef double[::1] out = view(each.out, each.source.n_points)[tile.first_row:]
    cdef real nearest, second
    cdef intp point, medoid
    for point in range(distances.shape[0]):
        nearest = second = INFINITY
        for medoid in range(distances.shape[1]):
            second = min(second, max(nearest, distances[point, medoid]))
            nearest = min(nearest, distances[point, medoid])
        out[point] = silhouette_value(max(nearest, each.least_width), max(second, 0.0))


def write_medoid_silhouettes(
    Call call, Distances distances, const intp[::1] medoids, double least_width, double[::1] out
):
    """Fill `out` with 1 - nearest / second nearest distance to two or more medoids.

    That is the score of Van der Laan, Pollard and Bryan (2003), except that the nearest distance
    counts as at least `least_width`.
    """
    cdef Job job
    job.source, job.least_width, job.out = &distances.source, least_width, &out[0]
    with call, nogil:
        scan_rows(&call.team, plan_scan(
            job.source, all_points(job.source), picks_of(medoids),
            score_by_medoids[float], score_by_medoids[double], &job,
        ))
