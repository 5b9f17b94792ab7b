"""The sums of distances that SFC is made of, and its solver runs inside one cluster."""

cimport cython
from cython.view cimport indirect_contiguous as by_row
from libc.math cimport INFINITY, NAN
from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memset

from cymedoids._core.distance cimport Panel, Tile, borrow_panel, open_panel, replace_in_panel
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
from cymedoids._core.runtime.views cimport fill, new_indices, view
from cymedoids._core.simd.table cimport COLUMN_STEP, Picks, Term, part, pick, span
from cymedoids._core.solvers.alternate cimport alternate
from cymedoids._core.solvers.clustering cimport (
    ALTERNATE,
    AUTO_START,
    SWAP,
    Clustering,
    Method,
    Options,
)
from cymedoids._core.solvers.solve cimport solve
from cymedoids._core.source.base cimport (
    Source,
    all_points,
    picks_of,
    reads_across,
    subset,
    transposed,
    weight_of,
)
from cymedoids._core.source.handle cimport Distances
from cymedoids._core.source.matrix cimport check_distances, keep_if_expensive
from cymedoids._core.source.symmetry cimport find_symmetry
from cymedoids._core.sums cimport Plan, Totals, add_plan, distance_sums, plan_terms
from cymedoids._core.tiles cimport Scan, plan_scan, scan_columns, task_columns
from cymedoids._core.update cimport ClusterTotals

from collections import namedtuple

import numpy as np

cdef enum:
    MOST_BATCHED = 256   # clusters that are summed at a time, so that their sums stay in the cache
    MOST_SUMS = 1 << 16  # clusters × points that one task holds
    # The rows of the figures, as `ClusterDistances` lists them.
    OWN = 0
    TOTAL = 1
    NEAREST = 2
    SECOND = 3

cdef double SUM_NANOSECONDS = 0.1  # to add one distance

# By point: its total distance to its own cluster and to all the measured ones, its mean distance to
# the nearest and second nearest foreign cluster, and the former's label.
ClusterDistances = namedtuple("ClusterDistances", "own total nearest second neighbour")


@cython.final
cdef class ClusterScan:
    """Many points against whole clusters, without a table of points × clusters.

    The points are the source's columns, so that lanes run across them. The clusters that take part
    are numbered from 0 as groups, and are summed a batch at a time.
    """

    cdef const Source* source
    cdef Picks points
    cdef intp batch, width
    cdef Plan* plans  # one for each batch
    cdef const intp[::1] own_labels, group_labels
    cdef const double[::1] group_weights
    cdef double[:, ::1] figures
    cdef intp[::1] neighbours

    cdef void measure(self, Team* team, Picks others, const intp[::1] groups) noexcept nogil:
        cdef intp n_groups = self.group_labels.shape[0], b, p, other, start
        self.batch = n_groups if reads_across(self.source) else min(n_groups, <intp>MOST_BATCHED)
        cdef intp n_batches = ceil_div(n_groups, self.batch)
        cdef intp[::1] batch_of = new_indices(team, others.count)
        cdef Term* terms = <Term*>allocate(team, others.count, sizeof(Term))
        self.plans = <Plan*>allocate(team, n_batches, sizeof(Plan))
        for p in range(batch_of.shape[0]):
            batch_of[p] = groups[p] // self.batch
        cdef Groups batches = group_by(team, batch_of, n_batches)
        if team.status:
            return
        for b in range(n_batches):
            start = batches.starts[b]
            for p in range(start, batches.starts[b + 1]):
                other = pick(others, batches.members[p])
                terms[p] = Term(
                    other, groups[batches.members[p]] - b * self.batch,
                    weight_of(self.source, other), INFINITY, INFINITY,
                )
            self.plans[b] = plan_terms(
                team, self.source, terms + start, batches.starts[b + 1] - start, self.batch
            )
        self.width = min(
            task_columns(team, self.source, self.points.count),
            round_up(ceil_div(MOST_SUMS, self.batch), COLUMN_STEP),
        )
        cdef double pair = self.source.nanoseconds + SUM_NANOSECONDS
        cdef double nanoseconds = self.points.count * (pair * others.count + n_groups)
        cdef intp n_tasks = ceil_div(self.points.count, self.width)
        run(team, measure_strip, <void*>self, n_tasks, nanoseconds)

    cdef void measure_strip(self, Worker* worker, intp first) noexcept nogil:
        cdef Picks points = part(self.points, first, self.width)
        cdef intp n_groups = self.group_labels.shape[0], size = self.batch * self.width, b, group
        cdef double* room = <double*>scratch(worker, TASK_BUFFER, size * sizeof(double))
        cdef Panel panel = borrow_panel(worker, self.source, points)
        for b in range(ceil_div(n_groups, self.batch)):
            if worker.team.status:
                return
            fill(view(room, size), 0)
            add_plan(
                worker, self.source, &self.plans[b], &panel, 0, points.count,
                Totals(room, self.width, NULL, 0),
            )
            for group in range(min(self.batch, n_groups - b * self.batch)):
                self.take_in(
                    b * self.batch + group, view(room + group * self.width, points.count), first
                )

    cdef inline void take_in(self, intp group, const double[::1] sums, intp first) noexcept nogil:
        cdef intp label = self.group_labels[group], p
        cdef double share = 1 / self.group_weights[group], mean
        for p in range(sums.shape[0]):
            self.figures[<intp>TOTAL, first + p] += sums[p]
        for p in range(first, first + sums.shape[0]):
            mean = sums[p - first] * share
            if self.own_labels[p] == label:
                self.figures[<intp>OWN, p] = max(sums[p - first], 0.0)
            elif mean < self.figures[<intp>SECOND, p]:
                self.figures[<intp>SECOND, p] = max(mean, self.figures[<intp>NEAREST, p])
                if mean < self.figures[<intp>NEAREST, p]:
                    self.figures[<intp>NEAREST, p], self.neighbours[p] = max(mean, 0.0), label


cdef void measure_strip(void* job, intp task, Worker* worker) noexcept nogil:
    (<ClusterScan>job).measure_strip(worker, task * (<ClusterScan>job).width)


cdef void copy_row(void* job, Tile* tile, const real[::by_row, ::1] distances) noexcept nogil:
    cdef double[::1] out = view(<double*>job + tile.first_column, distances.shape[1])
    cdef intp column
    for column in range(out.shape[0]):
        out[column] = distances[0, column]


cdef class ClusterSums:
    """Sums among some points of a source, which are numbered from 0 here. A context manager.

    One team serves the whole block, so threads and packed features outlast the single calls.
    Lists of points are ascending and not empty. With `inward`, d(other, point) is summed in place
    of d(point, other); either way each distance counts with the other's weight.
    """

    cdef readonly object weights, eligible  # by point
    cdef Call call
    cdef Distances distances
    cdef const intp[::1] chosen
    cdef Team* team
    cdef int64_t lasting_memory  # a mark: what is allocated after it belongs to one step
    cdef Source source, flipped
    cdef Panel everyone, medoids, flipped_medoids

    def __init__(self, Call call, Distances distances, const intp[::1] points):
        self.call, self.distances, self.chosen, self.team = call, distances, points, &call.team
        weights = distances.weights
        self.weights = np.ones(len(points)) if weights is None else np.asarray(weights)[points]
        self.eligible = np.ones(len(points), np.bool_)
        if distances.source.eligible != NULL:
            self.eligible[:] = [distances.source.eligible[point] for point in points]

    def __enter__(self):
        self.call.__enter__()
        self.source = self.distances.source
        cdef Picks points = self.picks(self.chosen)
        with nogil:
            find_symmetry(self.team, &self.source)
            if points.listed != NULL:
                check_distances(self.team, &self.source)
                self.source = subset(self.team, &self.source, points, points)
            keep_if_expensive(self.team, &self.source)
            self.everyone = open_panel(self.team, &self.source, span(0, points.count))
        self.flipped = transposed(&self.source)
        self.flipped.weights = self.source.weights
        self.lasting_memory = memory_mark(self.team)
        self.end_step()
        return self

    def __exit__(self, kind, value, traceback):
        self.call.__exit__(kind, value, traceback)

    @property
    def symmetric(self):
        return self.source.symmetric

    cdef Picks picks(self, const intp[::1] points) noexcept nogil:
        cdef bint is_everyone = points.shape[0] == self.source.n_points
        return all_points(&self.source) if is_everyone else picks_of(points)

    cdef end_step(self, bint was_full_pass=False):
        """Free what a step allocated. If it failed, closing the call raises the reason."""
        release_since(self.team, self.lasting_memory)
        if self.team.status:
            self.call.__exit__(None, None, None)
        if was_full_pass:
            self.source.checked = self.flipped.checked = True

    def totals(self, const intp[::1] points, const intp[::1] others, bint inward):
        """Each point's total distance to the others."""
        cdef Source* whole = &self.source if inward or self.source.symmetric else &self.flipped
        cdef Source block = subset(self.team, whole, self.picks(others), self.picks(points))
        totals = np.empty(len(points))
        cdef double[::1] out = totals
        if not self.team.status:
            with nogil:
                distance_sums(self.team, &block, out)
        self.end_step(len(points) == len(others) == self.source.n_points)
        return totals

    def cluster_distances(self, points, others, labels, bint inward=False):
        """How far each point is from the clusters of the others, which must be whole clusters."""
        cdef ClusterScan scan = ClusterScan()
        cdef Picks rows = self.picks(others)
        weights = np.bincount(labels[others], self.weights[others])
        cdef const intp[::1] groups = (np.cumsum(weights > 0, dtype=np.intp) - 1)[labels[others]]
        scan.source, scan.points = &self.source if inward else &self.flipped, self.picks(points)
        scan.group_labels, scan.group_weights = np.flatnonzero(weights), weights[weights > 0]
        figures = np.repeat([[0], [0], [np.inf], [np.inf]], len(points), axis=1)
        neighbours = labels[points]
        scan.own_labels, scan.figures, scan.neighbours = labels[points], figures, neighbours
        with nogil:
            scan.measure(self.team, rows, groups)
        self.end_step()
        return ClusterDistances(*figures, neighbours)

    cdef row(self, const Source* source, intp point, const Panel* panel):
        distances = np.empty(panel.ids.count)
        cdef double[::1] out = distances
        cdef Scan scan = plan_scan(
            source, span(point, 1), panel.ids, copy_row[float], copy_row[double], &out[0]
        )
        scan.panel = panel
        with nogil:
            scan_columns(self.team, scan)
        self.end_step()
        return distances

    def by_cluster(self, intp point, const intp[::1] labels, intp n_clusters):
        """One point's total distance to each cluster."""
        cdef const double[::1] row = self.row(&self.source, point, &self.everyone)
        totals = np.zeros(n_clusters)
        cdef double[::1] out = totals
        cdef intp other
        for other in range(row.shape[0]):
            out[labels[other]] += weight_of(&self.source, other) * row[other]
        return totals

    def hold_medoids(self, const intp[::1] medoids):
        self.medoids = open_panel(self.team, &self.source, picks_of(medoids))
        self.flipped_medoids = open_panel(self.team, &self.flipped, picks_of(medoids))
        self.lasting_memory = memory_mark(self.team)
        self.end_step()

    def replace_medoid(self, intp position, intp point):
        replace_in_panel(self.team.caller, &self.source, &self.medoids, position, point)
        replace_in_panel(self.team.caller, &self.flipped, &self.flipped_medoids, position, point)
        self.end_step()

    def to_medoids(self, intp point):
        """The distance between a point and each held medoid, in the shorter direction."""
        distances = self.row(&self.source, point, &self.medoids)
        if not self.source.symmetric:
            distances = np.minimum(distances, self.row(&self.flipped, point, &self.flipped_medoids))
        return np.maximum(distances, 0, out=distances)

    def alternate(
        self, const intp[::1] members, intp[::1] medoids, double[::1] totals, double[::1] churn
    ):
        """Modified k-medoids among the members, from `medoids`, which are positions among them.

        `totals` and `churn` are those of `ClusterTotals`: for the members as one cluster before,
        and for the new clusters afterwards. Returns the labels and the counts of rounds and swaps.
        """
        cdef ClusterTotals kept = ClusterTotals(&totals[0], &churn[0], NULL)
        return self.partition(members, medoids, ALTERNATE, &kept, 0)

    def swap(self, const intp[::1] members, intp[::1] medoids, uint64_t seed):
        """The swap search among the members. It fills in `medoids`, and returns as `alternate`."""
        return self.partition(members, medoids, SWAP, NULL, seed)

    cdef partition(
        self, const intp[::1] members, intp[::1] medoids, Method method, ClusterTotals* kept,
        uint64_t seed,
    ):
        cdef Picks picks = self.picks(members)
        cdef Source cluster = subset(self.team, &self.source, picks, picks)
        cdef Options options
        cdef Clustering result
        labels = np.empty(len(members), np.intp)
        cdef intp[::1] out = labels
        memset(&options, 0, sizeof(Options))
        options.method, options.start = method, AUTO_START
        options.n_clusters, options.n_init, options.max_iter = len(medoids), 1, -1
        options.time_limit, options.seed = INFINITY, seed
        memset(&result, 0, sizeof(Clustering))
        result.medoids, result.labels, result.loss = &medoids[0], &out[0], NAN
        if not self.team.status:
            with nogil:
                if method == ALTERNATE:
                    alternate(self.team, &cluster, &options, &result, kept)
                else:
                    solve(self.team, &cluster, &options, &result)
        self.end_step(len(members) == self.source.n_points)
        return labels, result.n_iter, result.n_swaps
