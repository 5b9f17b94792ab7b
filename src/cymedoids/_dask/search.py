"""The sample method on Dask: the core runs the rounds, and each of their steps is a pass here."""

from __future__ import annotations

import math
import time
from typing import Any

import dask
import numpy as np

from cymedoids._core.runtime.call import Call
from cymedoids._core.solvers.numbering import renumber
from cymedoids._core.solvers.sample.plan import pilot_rows, sample_rows
from cymedoids._core.solvers.sample.rounds import rounds_of
from cymedoids._core.solvers.sample.search import search_rows
from cymedoids._core.solvers.solve import STARTS
from cymedoids._core.source.declarations import DECLARATIONS
from cymedoids._core.source.gaps import fewest_values
from cymedoids._core.source.handle import Distances
from cymedoids._dask import steps
from cymedoids._dask.blocks import Floats, Rows, join, naming_the_row
from cymedoids._dask.graphs import shared
from cymedoids._dask.partitions import Partitions
from cymedoids._dask.steps import Draw
from cymedoids._metrics.base import Metric
from cymedoids._progress import Reporter
from cymedoids._result import Clustering
from cymedoids._validation import check_weights

MARGIN = 1.5  # partitions send this many times the rows that a draw is expected to need
ROWS_TO_LEARN_FROM = 256  # beside the metric's landmarks


class Job:
    """The data and the metric, which has learnt from it, and searches on gathered rows."""

    def __init__(
        self, partitions: Partitions, metric: Metric, options: dict[str, Any], threads: int
    ) -> None:
        self.partitions, self.metric = partitions, metric
        self.options, self.threads, self.k = options, threads, options["n_clusters"]
        self.deadline = time.monotonic() + options["time_limit"]
        self.random = np.random.default_rng(options["seed"])
        draw = Draw(ROWS_TO_LEARN_FROM, math.inf, self.seed())
        drawn, landmarks = partitions.merged(steps.learn, metric, draw).compute()
        check_weights([min(len(drawn.rows.ids), 1)], 1)  # refuses weights that are all zero
        # About the total, but for a few rows that are so heavy that every draw has them.
        self.weight = ROWS_TO_LEARN_FROM / draw.outcome(drawn)[1]
        points, distances = self.read(join(landmarks, drawn.rows))
        self.nanoseconds = distances.nanoseconds
        if partitions.eligible is None and getattr(DECLARATIONS.get(metric.name), "gaps", False):
            width = points.shape[1]
            counts, weights = partitions.merged(steps.tally_values, metric, width).compute()
            if (fewest := fewest_values(counts, weights, self.k)) > counts.nonzero()[0][0]:
                partitions.eligible = partitions.each(steps.has_enough_values, metric, fewest)

    def seed(self) -> int:
        return int(self.random.integers(2**63))

    def draw(self, size: int, total_importance: float) -> Draw:
        limit = MARGIN * size / total_importance if total_importance else math.inf
        return Draw(size, limit, self.seed())

    def with_time_left(self, **changes: Any) -> dict[str, Any]:
        return self.options | {"time_limit": max(self.deadline - time.monotonic(), 0), **changes}

    def read(self, rows: Rows) -> tuple[Any, Distances]:
        def read_data(data: Any) -> tuple[Any, Distances]:
            points = self.metric.read(data, "data")
            return points, self.metric.distances(points, None, self.threads)

        return naming_the_row(read_data, rows.data, rows.ids.__getitem__)

    def search(
        self, sample: Rows, weights: Floats, others: Rows, given: Any, **changes: Any
    ) -> tuple[Rows, float, float]:
        """Medoids for a sample, from among it and the others, and what `search_rows` says."""
        rows = join(sample, others).distinct()
        joined = np.zeros(len(rows.ids))
        np.add.at(joined, rows.ids.searchsorted(sample.ids), weights)
        eligible = rows.facts["eligible"] | np.isin(rows.ids, given)
        distances = self.read(rows)[1].weighted(joined).restricted(eligible.view(np.uint8))
        medoids = np.empty(self.k, np.intp)
        medoids[: len(given)] = rows.ids.searchsorted(given)
        options = self.with_time_left(n_given=len(given), seed=self.seed(), **changes)
        loss, next_gain = search_rows(Call(self.threads), distances, options, medoids)
        return rows.take(medoids), loss, next_gain

    def start(self, given: list[int], start: int) -> tuple[Rows, float]:
        """Medoids from a pilot, and an estimate of their loss, or NaN."""
        partitions = self.partitions
        others = partitions.fetch(given) if given else None
        if others and len(given) == self.k:
            return others, math.nan
        is_warm_up = start == STARTS["random"] and self.options["max_iter"] != 0
        size = pilot_rows(partitions.n_rows, self.k, self.nanoseconds, is_warm_up)
        draw, spare = self.draw(max(size, 1), self.weight), Draw(self.k, math.inf, self.seed())
        pilot, limit = draw.outcome(partitions.merged(steps.draw_by_weight, draw).compute())
        others = others or pilot.take(np.arange(0))
        if pilot.facts["eligible"].sum() < self.k:
            others = join(others, partitions.merged(steps.draw_candidates, spare).compute().rows)
        weights = np.maximum(pilot.facts["importance"], 1 / limit)
        return self.search(pilot, weights, others, given, start=start)[:2]

    def numbered_like(self, given: list[int], medoids: Rows) -> Rows:
        rows = join(medoids, self.partitions.fetch(given)).distinct()
        positions = rows.ids.searchsorted(medoids.ids)
        renumber(Call(self.threads), self.read(rows)[1], rows.ids.searchsorted(given), positions)
        return rows.take(positions)


class Run:
    """The passes of one run, for `rounds_of`."""

    def __init__(self, job: Job, medoids: Rows, expected_loss: float) -> None:
        self.job, self.medoids, self.expected_loss, self.n_swaps = job, medoids, expected_loss, 0

    def survey(self) -> float:
        job, medoids = self.job, shared(self.medoids)
        if not self.expected_loss > 0:  # the draw needs the mean cost
            self.expected_loss = 0 if job.options["max_iter"] == 0 else self._measure(medoids)
        size = sample_rows(job.partitions.n_rows, job.k)
        draw = job.draw(size, job.weight * (2 if self.expected_loss else 1))
        mean_cost = self.expected_loss / job.weight if job.weight else 0.0
        surveyed = job.partitions.merged(steps.survey, job.metric, medoids, draw, mean_cost)
        held = dask.delayed(steps.make_sample)(surveyed, job.metric, medoids, draw).persist()
        self.sample = held[1]
        return float(held[0].compute())

    def _measure(self, medoids: Any) -> float:
        job = self.job
        return float(job.partitions.merged(steps.total_cost, job.metric, medoids).compute())

    def propose(self) -> tuple[float, float]:
        job, self.before = self.job, (self.medoids, self.n_swaps)
        nominated = job.partitions.merged(
            steps.nominate,
            job.metric,
            self.medoids,
            self.sample,
            job.seed(),
            combine=steps.nominate_among,
        )
        sample, nominees = dask.compute(self.sample, nominated)
        old = self.medoids.ids
        self.medoids, self.expected_loss, next_gain = job.search(
            sample, sample.facts["weight"], nominees, old
        )
        self.n_swaps += len(np.setdiff1d(self.medoids.ids, old))
        return self.expected_loss, next_gain

    def undo(self) -> None:
        self.medoids, self.n_swaps = self.before


def best_of_runs(job: Job, given: list[int], reporter: Reporter | None) -> Clustering:
    """As on one machine, a start without chance is used for the first run only."""
    options, report = job.options, reporter or (lambda *_: None)
    later = options["start"] if options["start"] == STARTS["k-medoids++"] else STARTS["random"]
    start, held = later if options["start"] == STARTS["auto"] else options["start"], given
    outcomes = []
    for _ in range(max(options["n_init"], 1)):
        report("sample", 0, None, None)
        run = Run(job, *job.start(held, start))
        fields = rounds_of(Call(1, reporter), run, job.with_time_left())
        outcomes.append((fields | {"n_swaps": run.n_swaps}, run.medoids))
        start, held = later, given[: options["n_fixed"]]
        if time.monotonic() >= job.deadline:
            break
    fields, medoids = min(outcomes, key=lambda outcome: outcome[0]["loss"])
    if len(given) > options["n_fixed"]:
        medoids = job.numbered_like(given, medoids)
    report("done", 1, 1, fields["loss"])
    return Clustering(
        medoids=medoids.ids,
        labels=job.partitions.labels(job.metric, medoids),
        method="sample",
        lower_bound=None,
        _metric=job.metric,
        _medoid_rows=job.metric.take(job.read(medoids)[0], np.arange(len(medoids.ids))),
        **fields,
    )
