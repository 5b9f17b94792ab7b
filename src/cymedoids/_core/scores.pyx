"""The scores of `choose_k`: several clusterings' silhouettes at once, and the medoid silhouette.

A *cell* holds the points that share their cluster in every clustering. Distances are summed by
cell in one pass, and a cluster's sum is that of its cells.
"""

from cython.view cimport indirect_contiguous as by_row
from libc.math cimport INFINITY

from cymedoids._core.distance cimport Panel, Tile, borrow_panel
from cymedoids._core.runtime.call cimport Call
from cymedoids._core.runtime.platform cimport ceil_div, intp, real, round_up
from cymedoids._core.runtime.team cimport TASK_BUFFER, Team, Worker, allocate, run, scratch
from cymedoids._core.runtime.views cimport fill, view, view_2d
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
    const double[:, ::1] by_cell, double[:, ::1] by_cluster,
) noexcept nogil:
    """by_cell[cell, p] is the weighted sum of the distances from points[p] to the cell."""
    cdef intp n = job.source.n_points, n_rows = job.n_clusterings, c, p, own
    cdef const intp[::1] cells = view(job.cells, n)[points.first:]
    cdef const intp[::1] labels = view_2d(job.cell_labels, n_rows, job.n_cells)[clustering]
    cdef const double[::1] weights = view_2d(
        job.cluster_weights, n_rows, job.n_clusters
    )[clustering]
    cdef double[::1] out = view_2d(job.out, n_rows, n)[clustering, points.first:]
    cdef double within, nearest
    for c in range(job.n_clusters):
        fill(by_cluster[c], 0)
    for c in range(job.n_cells):
        own = labels[c]
        for p in range(points.count):
            by_cluster[own, p] += by_cell[c, p]
    for p in range(points.count):
        own, nearest = labels[cells[p]], INFINITY
        for c in range(job.n_clusters):
            if c != own and weights[c] > 0:
                nearest = min(nearest, by_cluster[c, p] / weights[c])
        within = mean_within(
            max(by_cluster[own, p], 0.0), weights[own], weight_of(job.source, points.first + p)
        )
        if within >= 0:  # not a singleton
            within = max(within, job.least_width)
        out[p] = silhouette_value(within, max(nearest, 0.0))


cdef void score_points(void* job, intp task, Worker* worker) noexcept nogil:
    cdef Job* each = <Job*>job
    cdef Picks points = part(all_points(each.source), task * each.width, each.width)
    cdef intp n_cells = each.n_cells, n_sums = n_cells + each.n_clusters, cell, clustering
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
        score_clustering(each, clustering, points, sums[:n_cells], sums[n_cells:])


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


def write_joint_silhouettes(
    Call call, Distances distances, const intp[::1] cells, const intp[:, ::1] cell_labels,
    const double[:, ::1] cluster_weights, double least_width, double[:, ::1] out,
):
    """Fill a row of `out` for each clustering, which has two or more clusters with weight.

    A cluster whose weight is given as 0 is nobody's neighbour, and its members score 0.
    A point's mean distance to its own cluster counts as at least `least_width`.
    """
    cdef Job job
    job.least_width = least_width
    job.n_clusterings, job.n_cells = cell_labels.shape[0], cell_labels.shape[1]
    job.n_clusters, job.cluster_weights = cluster_weights.shape[1], &cluster_weights[0, 0]
    job.cells, job.cell_labels, job.out = &cells[0], &cell_labels[0, 0], &out[0, 0]
    with call, nogil:
        score_all(&call.team, &distances.source, &job)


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
