"""The silhouettes of several clusterings of the same points, from one pass over the distances.

A *cell* holds the points that share their cluster in every clustering. Distances are summed by
cell, and a cluster's sum is that of its cells.
"""

from libc.math cimport INFINITY
from libc.string cimport memset

from cymedoids._core.distance cimport Panel, borrow_panel
from cymedoids._core.runtime.call cimport Call
from cymedoids._core.runtime.platform cimport ceil_div, intp, round_up
from cymedoids._core.runtime.team cimport TASK_BUFFER, Team, Worker, allocate, run, scratch
from cymedoids._core.silhouette cimport mean_within, silhouette_value
from cymedoids._core.simd.table cimport COLUMN_STEP, Picks, Term, part, span
from cymedoids._core.source.base cimport Source, note_full_pass, transposed, weight_of
from cymedoids._core.source.handle cimport Distances
from cymedoids._core.sums cimport Plan, Totals, add_plan, plan_terms
from cymedoids._core.tiles cimport task_columns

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
    const Job* job, intp clustering, Picks points, const double* by_cell, double* by_cluster
) noexcept nogil:
    cdef const intp* labels = job.cell_labels + clustering * job.n_cells
    cdef const double* weights = job.cluster_weights + clustering * job.n_clusters
    cdef double* out = job.out + clustering * job.source.n_points + points.first
    cdef intp width = job.width, c, p, own
    cdef double* sums
    cdef double within, nearest
    memset(by_cluster, 0, job.n_clusters * width * sizeof(double))
    for c in range(job.n_cells):
        sums = by_cluster + labels[c] * width
        for p in range(width):
            sums[p] += by_cell[c * width + p]
    for p in range(points.count):
        own, nearest = labels[job.cells[points.first + p]], INFINITY
        for c in range(job.n_clusters):
            if c != own and weights[c] > 0:
                nearest = min(nearest, by_cluster[c * width + p] / weights[c])
        within = mean_within(
            max(by_cluster[own * width + p], 0.0), weights[own],
            weight_of(job.source, points.first + p),
        )
        if within >= 0:  # not a singleton
            within = max(within, job.least_width)
        out[p] = silhouette_value(within, max(nearest, 0.0))


cdef void score_points(void* job, intp task, Worker* worker) noexcept nogil:
    cdef Job* each = <Job*>job
    cdef Picks points = part(span(0, each.source.n_points), task * each.width, each.width)
    cdef intp row_bytes = each.width * sizeof(double), clustering
    cdef double* by_cell = <double*>scratch(
        worker, TASK_BUFFER, (each.n_cells + each.n_clusters) * row_bytes
    )
    cdef Panel panel = borrow_panel(worker, &each.flipped, points)
    if worker.team.status:
        return
    memset(by_cell, 0, each.n_cells * row_bytes)
    add_plan(
        worker, &each.flipped, &each.plan, &panel, 0, points.count,
        Totals(by_cell, each.width, NULL, 0),
    )
    for clustering in range(each.n_clusterings):
        score_clustering(each, clustering, points, by_cell, by_cell + each.n_cells * each.width)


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
