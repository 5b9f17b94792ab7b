"""The sums of distances that SFC is made of, and its solver runs inside one cluster."""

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
    allocate_zeros,
    memory_mark,
    release_since,
    run,
    scratch,
)
from cymedoids._core.runtime.views cimport view
from cymedoids._core.simd.table cimport (
    COLUMN_STEP,
    Picks,
    Term,
    listing,
    part,
    pick,
    span,
    value_at,
)
from cymedoids._core.solvers.alternate cimport alternate
from cymedoids._core.solvers.clustering cimport ALTERNATE, AUTO_START, SWAP, Clustering, Options
from cymedoids._core.solvers.solve cimport solve
from cymedoids._core.source.base cimport (
    Source,
    is_eligible,
    reads_across,
    subset,
    transposed,
    weight_of,
)
from cymedoids._core.source.handle cimport Distances
from cymedoids._core.source.matrix cimport check_distances, keep_if_expensive
from cymedoids._core.source.symmetry cimport find_symmetry
from cymedoids._core.sums cimport Plan, Totals, add_plan, distance_sums, plan_terms
from cymedoids._core.tiles cimport fetch, task_columns, tile_columns
from cymedoids._core.update cimport ClusterTotals

from collections import namedtuple

import numpy as np

include "cluster_sums_survey.pxi"
include "cluster_sums_rows.pxi"

# By point: its total distance to its own cluster and to all the surveyed ones, its mean distance to
# the nearest and second nearest foreign cluster, and the former's label.
Surveyed = namedtuple("Surveyed", ["own", "total", "nearest", "second", "neighbour"])


cdef class ClusterSums:
    """Sums among some points of a source, which are numbered from 0 here. A context manager.

    One team serves the whole block, so threads and packed features outlast the single calls.
    Lists of points are ascending and not empty. With `inward`, d(other, point) is summed in place
    of d(point, other); either way each distance counts with the other's weight.
    """

    cdef readonly object eligible  # a mask of the points that may be medoids
    cdef Call call
    cdef Distances distances
    cdef const intp[::1] chosen
    cdef Team* team
    cdef Source source, flipped
    cdef Panel everyone, medoids, flipped_medoids

    def __init__(self, Call call, Distances distances, const intp[::1] points):
        self.call, self.distances, self.chosen, self.team = call, distances, points, &call.team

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
        self.finish(memory_mark(self.team))
        self.eligible = np.ones(points.count, np.bool_)
        if self.source.eligible != NULL:
            self.eligible[:] = [is_eligible(&self.source, point) for point in range(points.count)]
        return self

    def __exit__(self, kind, value, traceback):
        self.call.__exit__(kind, value, traceback)

    @property
    def symmetric(self):
        return self.source.symmetric

    cdef Picks picks(self, const intp[::1] points) noexcept:
        if points.shape[0] == self.source.n_points:
            return span(0, points.shape[0])
        return listing(&points[0], points.shape[0])

    cdef finish(self, int64_t mark):
        """Free what a step allocated. If it failed, closing the call raises the reason."""
        release_since(self.team, mark)
        if self.team.status:
            self.call.__exit__(None, None, None)

    cdef void note_if_full_pass(self, intp n_points, intp n_others) noexcept:
        if n_points == n_others == self.source.n_points:
            self.source.checked = self.flipped.checked = True

    def totals(self, const intp[::1] points, const intp[::1] others, bint inward):
        """Each point's total distance to the others."""
        cdef int64_t mark = memory_mark(self.team)
        cdef Picks rows = self.picks(others), columns = self.picks(points)
        cdef Source block
        cdef Source* whole = &self.source if inward or self.source.symmetric else &self.flipped
        totals = np.empty(points.shape[0])
        cdef double[::1] out = totals
        with nogil:
            block = subset(self.team, whole, rows, columns)
            if not self.team.status:
                distance_sums(self.team, &block, out)
        self.finish(mark)
        self.note_if_full_pass(rows.count, columns.count)
        return totals

    def survey(
        self, const intp[::1] points, const intp[::1] others, const intp[::1] labels,
        bint inward=False,
    ):
        """How each point stands to the clusters of the others, which must be whole clusters."""
        cdef int64_t mark = memory_mark(self.team)
        cdef Picks surveyed = self.picks(points), against = self.picks(others)
        figures, neighbours = np.empty((4, points.shape[0])), np.empty(points.shape[0], np.intp)
        cdef double[:, ::1] out = figures
        cdef intp[::1] neighbour = neighbours
        cdef Standings standings = Standings(
            &out[0, 0], &out[1, 0], &out[2, 0], &out[3, 0], &neighbour[0]
        )
        with nogil:
            survey(
                self.team, &self.source if inward else &self.flipped, surveyed, against,
                &labels[0], standings,
            )
        self.finish(mark)
        return Surveyed(*figures, neighbours)

    def by_cluster(self, intp point, const intp[::1] labels, intp n_clusters):
        """One point's total distance to each cluster."""
        pieces = np.zeros((ROW_PIECES, n_clusters))
        cdef double[:, ::1] out = pieces
        cdef RowSums job = RowSums(
            &self.source, point, &self.everyone, &labels[0], n_clusters, &out[0, 0]
        )
        with nogil:
            run(
                self.team, sum_row_piece, &job, ROW_PIECES,
                (self.source.nanoseconds + 1) * self.source.n_points,
            )
        self.finish(memory_mark(self.team))
        return pieces.sum(axis=0)

    def hold_medoids(self, const intp[::1] medoids):
        cdef Picks picks = listing(&medoids[0], medoids.shape[0])
        self.medoids = open_panel(self.team, &self.source, picks)
        self.flipped_medoids = open_panel(self.team, &self.flipped, picks)
        self.finish(memory_mark(self.team))

    def replace_medoid(self, intp position, intp point):
        replace_in_panel(self.team.caller, &self.source, &self.medoids, position, point)
        replace_in_panel(self.team.caller, &self.flipped, &self.flipped_medoids, position, point)
        self.finish(memory_mark(self.team))

    def to_medoids(self, intp point):
        """The distance between a point and each held medoid, in the shorter direction."""
        distances = np.full(self.medoids.ids.count, np.inf)
        cdef double[::1] out = distances
        with nogil:
            lower_to_row(self.team.caller, &self.source, point, &self.medoids, &out[0])
            if not self.source.symmetric:
                lower_to_row(self.team.caller, &self.flipped, point, &self.flipped_medoids, &out[0])
        self.finish(memory_mark(self.team))
        return distances

    def alternate(
        self, const intp[::1] members, intp[::1] medoids, double[::1] totals, double[::1] churn
    ):
        """Modified k-medoids among the members, from `medoids`, which are positions among them.

        `totals` and `churn` are a `ClusterTotals`'s: for the members as one cluster before, and for the
        new clusters afterwards. Returns the labels and the counts of rounds and swaps.
        """
        cdef ClusterTotals kept = ClusterTotals(&totals[0], &churn[0], NULL)
        return self.partition(members, medoids, &kept, 0)

    def swap(self, const intp[::1] members, intp[::1] medoids, uint64_t seed):
        """The swap search among the members. It fills in `medoids`, and returns as `alternate`."""
        return self.partition(members, medoids, NULL, seed)

    cdef partition(
        self, const intp[::1] members, intp[::1] medoids, ClusterTotals* kept, uint64_t seed
    ):
        cdef int64_t mark = memory_mark(self.team)
        cdef Picks picks = self.picks(members)
        cdef Source cluster
        cdef Options options
        cdef Clustering result
        labels = np.empty(members.shape[0], np.intp)
        cdef intp[::1] out = labels
        memset(&options, 0, sizeof(Options))
        options.method, options.start = SWAP if kept == NULL else ALTERNATE, AUTO_START
        options.n_clusters, options.n_init, options.max_iter = medoids.shape[0], 1, -1
        options.time_limit, options.seed = INFINITY, seed
        memset(&result, 0, sizeof(Clustering))
        result.medoids, result.labels, result.loss = &medoids[0], &out[0], NAN
        with nogil:
            cluster = subset(self.team, &self.source, picks, picks)
            if kept == NULL and not self.team.status:
                solve(self.team, &cluster, &options, &result)
            elif not self.team.status:
                alternate(self.team, &cluster, &options, &result, kept)
        self.finish(mark)
        self.note_if_full_pass(picks.count, picks.count)
        return labels, result.n_iter, result.n_swaps
