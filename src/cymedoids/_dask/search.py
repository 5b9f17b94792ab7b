"""The rounds of method="sample", with each step on all the points made a pass over partitions."""

from __future__ import annotations

import math
import time
from dataclasses import dataclass
from typing import Any

import dask
import numpy as np

from cymedoids._core.runtime.call import Call
from cymedoids._core.solvers.sample.plan import effort_for, round_after
from cymedoids._core.solvers.solve import METHODS, STARTS
from cymedoids._core.source.handle import Distances
from cymedoids._dask import steps
from cymedoids._dask.blocks import Best, Floats, Rows, join, renumbered
from cymedoids._dask.graphs import shared
from cymedoids._dask.partitions import Partitions
from cymedoids._dask.steps import Draw
from cymedoids._metrics import Dataset
from cymedoids._metrics.base import Metric
from cymedoids._progress import Reporter
from cymedoids._result import Clustering
from cymedoids._solving import solve_checked
from cymedoids._validation import check_weights

MARGIN = 1.5  # partitions send this many times the rows that a draw is expected to need


@dataclass
class Standing:
    """Medoids, and what a survey of all the rows under them found."""

    medoids: Rows
    losses: Floats  # by cluster
    sample: Rows
    held_sample: Any  # the same on the workers, who make it again if they lose it
    outsiders: Rows

    @property
    def loss(self) -> float:
        return float(self.losses.sum())


def _limit(size: int, total_importance: float) -> float:
    return MARGIN * size / total_importance if total_importance > 0 else math.inf


class Search:
    def __init__(
        self,
        partitions: Partitions,
        metric: Metric,
        options: dict[str, Any],
        threads: int,
        reporter: Reporter | None,
    ) -> None:
        self.partitions, self.metric, self.options = partitions, metric, options
        self.threads, self.report = threads, reporter or (lambda *_: None)
        self.k, self.n_fixed = options["n_clusters"], options["n_fixed"]
        self.deadline = time.monotonic() + options["time_limit"]
        self.random = np.random.default_rng(options["seed"])
        self.effort = effort_for(partitions.n_rows, self.k, None)
        self.has_learnt = False
        self.weight = float(partitions.n_rows)
        if partitions.weights is not None:
            self.weight = partitions.merged(steps.total_weight).compute()
            check_weights([min(self.weight, 1)], 1)  # refuses weights that are all zero

    def seed(self) -> int:
        return int(self.random.integers(2**63))

    def seconds_left(self) -> float:
        return max(self.deadline - time.monotonic(), 0)

    def read(self, rows: Rows) -> tuple[Any, Distances]:
        with renumbered(lambda row: rows.ids[row] if row < len(rows.ids) else row):
            points = self.metric.read(rows.data, "data")
            return points, self.metric.distances(points, None, self.threads)

    def swap(self, candidates: Rows, dataset: Dataset, given: Any, **changes: Any) -> Clustering:
        """The swap search on this machine. `given` are rows of the whole data."""
        options = self.options | {"method": METHODS["swap"], "n_init": 1, "n_given": len(given)}
        options |= {"time_limit": self.seconds_left(), "seed": self.seed(), **changes}
        positions = candidates.ids.searchsorted(given).tolist()
        return solve_checked(dataset, options, positions, Call(self.threads))

    def start(self, given: list[int], start: int) -> tuple[Rows, float]:
        """Medoids from a pilot sample, and an estimate of their loss."""
        self.report("sample", 0, None, None)
        size = self.effort["pilot"]
        limit = math.inf if size == self.partitions.n_rows else _limit(size, self.weight)
        draw = Draw(size, limit, self.seed())
        drawn, landmarks = self.partitions.merged(steps.draw_pilot, self.metric, draw).compute()
        pilot, limit = draw.outcome(drawn)
        # Most of the weight may lie on fewer than k rows.
        if added := [*given, *range(self.k if len(pilot.ids) < self.k else 0)]:
            pilot = join(pilot, self.partitions.fetch(added))
        pilot = pilot.distinct()
        if not self.has_learnt:
            _, distances = self.read(join(landmarks, pilot))
            self.effort = effort_for(self.partitions.n_rows, self.k, distances)
            self.has_learnt = True

        points, distances = self.read(pilot)
        distances = distances.weighted(np.maximum(pilot.facts["weight"], 1 / limit))
        improve = len(given) < self.k and self.options["max_iter"] != 0
        dataset = Dataset(self.metric, points, distances)
        found = self.swap(pilot, dataset, given, start=start, max_iter=-1 if improve else 0)
        return pilot.take(found.medoids), found.loss

    def survey(self, medoids: Rows, expected_loss: float) -> Standing:
        """One pass, for the exact loss and a new sample."""
        half, outsiders = self.effort["sample"] // 2, self.effort["outsiders"]
        if self.effort["sampled"]:
            heavy = Draw(half, _limit(half, self.weight), self.seed())
            costly = Draw(half, _limit(half, expected_loss), self.seed(), by_cost=True)
        else:
            heavy, costly = Draw(self.partitions.n_rows, math.inf, 0), Draw(0, 0, 0)
        outside = Draw(outsiders, _limit(outsiders, expected_loss), self.seed(), by_cost=True)
        held_medoids, draws = shared(medoids), shared((heavy, costly, outside))
        surveyed = self.partitions.merged(steps.survey, self.metric, held_medoids, draws)
        held = dask.delayed(steps.make_sample)(surveyed, held_medoids, draws).persist()
        losses, sample, drawn_outsiders = held.compute()
        return Standing(medoids, losses, sample, held[1], drawn_outsiders)

    def move_to_centres(self, now: Standing) -> tuple[Rows, Rows, float]:
        """Two passes. Returns the moved medoids, the most central rows, and a bound on the loss."""
        depth, k = self.effort["depth"], self.k
        # The sample's ranking is rough, so more are nominated than are needed.
        arguments = self.metric, now.medoids, now.held_sample, max(2 * depth, 8), self.seed()
        nominated = self.partitions.merged(steps.nominate, *arguments).persist()
        nominees = nominated.compute()
        totals = self.partitions.merged(steps.score, self.metric, now.medoids, nominated).compute()
        nominees.rows.facts["key"] = totals
        central = Best.merge([Best(nominees.rows, depth, by_label=True)]).rows
        best = Best.merge([Best(central, 1, by_label=True)]).rows
        moves = (best.facts["key"] < now.losses * (1 - 1e-12)) & (np.arange(k) >= self.n_fixed)
        moved = join(now.medoids, best).take(np.arange(k) + k * moves)
        return moved, central, float(np.where(moves, best.facts["key"], now.losses).sum())

    def search_shortlist(self, now: Standing, medoids: Rows, central: Rows) -> tuple[Rows, float]:
        candidates = join(medoids, central, now.outsiders).distinct()
        sites, points = self.read(candidates)[0], self.read(now.sample)[0]
        distances = self.metric.distances(points, sites, self.threads)
        dataset = Dataset(self.metric, sites, distances.weighted(now.sample.facts["weight"]))
        found = self.swap(candidates, dataset, medoids.ids, max_iter=-1)
        return candidates.take(found.medoids), found.loss

    def run(self, given: list[int], start: int) -> tuple[Standing, dict[str, Any]]:
        medoids, expected_loss = self.start(given, start)
        self.report("assign", 0, None, None)
        now, n_iter, n_swaps = self.survey(medoids, expected_loss), 0, 0
        max_iter = self.options["max_iter"]
        step = "search" if now.loss > 0 and self.n_fixed < self.k else None
        while step and n_iter != max_iter and self.seconds_left():
            self.report("refine", n_iter, None, now.loss)
            medoids, central, expected_loss = self.move_to_centres(now)
            if step == "search":
                medoids, expected_loss = self.search_shortlist(now, medoids, central)
            before = now.loss
            if n_moved := len(np.setdiff1d(medoids.ids, now.medoids.ids)):
                trial = self.survey(medoids, expected_loss)
                if trial.loss < before:
                    now, n_swaps = trial, n_swaps + n_moved
            n_iter += 1
            step = round_after(self.effort, step, n_iter, max_iter, before, now.loss)
        converged = step is None and self.seconds_left() > 0
        return now, {"n_iter": n_iter, "n_swaps": n_swaps, "converged": converged}

    def best_of_runs(self, given: list[int]) -> Clustering:
        start = self.options["start"]
        best, fields = self.run(given, start)
        if start != STARTS["k-medoids++"]:  # as on one machine, a start without chance runs once
            start = STARTS["random"]
        for _ in range(1, self.options["n_init"]):
            if not self.seconds_left():
                break
            trial, trial_fields = self.run(given[: self.n_fixed], start)
            if trial.loss < best.loss:
                best, fields = trial, trial_fields
        self.report("done", 1, 1, best.loss)
        return Clustering(
            medoids=best.medoids.ids,
            labels=self.partitions.labels(self.metric, best.medoids),
            loss=best.loss,
            method="sample",
            lower_bound=None,
            _metric=self.metric,
            _medoid_rows=self.read(best.medoids)[0],
            **fields,
        )
