"""What a pass does with one partition: the sample method's steps, whose answers `merge` joins."""

from __future__ import annotations

import copy
from dataclasses import dataclass
from typing import Any

import numpy as np

from cymedoids._core.runtime.call import Call
from cymedoids._core.solvers.sample.draw import draw_rows, weigh_rows
from cymedoids._core.solvers.sample.shortlist import fill_shortlist
from cymedoids._core.source.handle import Distances
from cymedoids._dask.blocks import Best, Floats, Indices, Rows, join, renumbered, take
from cymedoids._metrics.base import Metric
from cymedoids._predictor import nearest
from cymedoids._validation import check_numbers, check_weights


@dataclass(frozen=True)
class Draw:
    """At most `size` rows of all partitions together, whose keys are below `limit`."""

    size: int
    limit: float
    seed: int
    by_cost: bool = False

    def outcome(self, best: Best) -> tuple[Rows, float]:
        """The drawn rows, and the limit that gives their chances."""
        rows = Best.merge([best]).rows
        if len(rows.ids) <= self.size:
            return rows, self.limit
        return rows.take(np.arange(self.size)), float(rows.facts["key"][-1])


@dataclass
class Partition:
    data: Any
    given_weights: Any
    first: int  # its first row's number in the whole data

    def __len__(self) -> int:
        return int(self.data.shape[0])

    def renumbered(self) -> Any:
        return renumbered(lambda row: self.first + row)

    def weights(self) -> Floats:
        if self.given_weights is None:
            return np.ones(len(self))
        with self.renumbered():
            weights = check_numbers("sample_weight", self.given_weights)
            return check_weights(weights, len(self)) if weights.any() else np.zeros(len(self))

    def rows(self, positions: Indices, **facts: Any) -> Rows:
        """`facts` have a value for every row of the partition."""
        chosen = {name: values[positions] for name, values in facts.items()}
        return Rows(take(self.data, positions), self.first + positions, chosen)

    def draw(self, draw: Draw, **facts: Any) -> Best:
        costs = facts["cost"] if draw.by_cost else None
        keys, positions = draw_rows(  # one row more, whose key becomes the limit
            Call(1), facts["weight"], costs, self.first, draw.size + 1, draw.limit, draw.seed
        )
        rows = self.rows(positions, **facts)
        rows.facts["key"] = keys
        return Best(rows, draw.size + 1)

    def assign(self, metric: Metric, medoids: Rows) -> tuple[Any, Indices, Floats]:
        """Its rows as the metric reads them, their labels and their costs."""
        with self.renumbered():
            points = metric.read(self.data, "data")
            distances = metric.distances(points, metric.read(medoids.data, "data"), 1)
            labels, costs = nearest(distances, np.arange(len(medoids.ids)), 1)
        here = np.flatnonzero((medoids.ids >= self.first) & (medoids.ids < self.first + len(self)))
        labels[medoids.ids[here] - self.first], costs[medoids.ids[here] - self.first] = here, 0
        return points, labels, costs


def total_weight(partition: Partition) -> float:
    return float(partition.weights().sum())


def fetch(partition: Partition, ids: Indices) -> Rows:
    positions = ids - partition.first
    positions = positions[(positions >= 0) & (positions < len(partition))]
    return partition.rows(positions, weight=partition.weights())


def draw_pilot(partition: Partition, metric: Metric, draw: Draw) -> tuple[Best, Rows]:
    """Also returns the rows from which the metric learns its scales."""
    with partition.renumbered():
        landmarks = copy.copy(metric).landmarks(partition.data)
    return partition.draw(draw, weight=partition.weights()), partition.rows(landmarks)


def survey(
    partition: Partition, metric: Metric, medoids: Rows, draws: tuple[Draw, ...]
) -> tuple[Floats, Floats, tuple[Best, ...]]:
    """Each cluster's weight and loss, and the partition's share of the draws."""
    _, labels, costs = partition.assign(metric, medoids)
    weights, k = partition.weights(), len(medoids.ids)
    return (
        np.bincount(labels, weights, k).astype(float),
        np.bincount(labels, weights * costs, k).astype(float),
        tuple(partition.draw(draw, weight=weights, label=labels, cost=costs) for draw in draws),
    )


def make_sample(
    surveyed: tuple[Floats, Floats, tuple[Best, ...]], medoids: Rows, draws: tuple[Draw, ...]
) -> tuple[Floats, Rows, Rows]:
    """From the merged survey: the clusters' losses, the weighted sample and the outsiders."""
    cluster_weights, losses, drawn = surveyed
    (heavy, weight_limit), (costly, cost_limit), (outsiders, _) = map(Draw.outcome, draws, drawn)
    rows = join(heavy, costly).distinct()
    own, labels, costs = (rows.facts[name] for name in ("weight", "label", "cost"))
    facts = {
        "weight": weigh_rows(own, labels, costs, weight_limit, cost_limit, cluster_weights),
        "label": np.concatenate([labels, np.arange(len(losses))]),
    }
    sample = join(rows, medoids)
    return losses, Rows(sample.data, sample.ids, facts), outsiders


def _shortlist(
    distances: Distances, judges: Indices, candidates: Indices, k: int, depth: int, seed: int
) -> tuple[Indices, Floats]:
    positions, totals = np.empty((k, depth), np.intp), np.empty((k, depth))
    fill_shortlist(Call(1), distances, judges, candidates, seed, positions, totals)
    return positions[positions >= 0], totals[positions >= 0]


def nominate(
    partition: Partition, metric: Metric, medoids: Rows, sample: Rows, depth: int, seed: int
) -> Best:
    """The partition's most central rows in each cluster, as the sample judges them."""
    points, labels, _ = partition.assign(metric, medoids)
    distances = metric.distances(metric.read(sample.data, "data"), points, 1)
    positions, totals = _shortlist(
        distances.weighted(sample.facts["weight"]),
        *(sample.facts["label"], labels, len(medoids.ids), depth, seed),
    )
    rows = partition.rows(positions, label=labels)
    rows.facts["key"] = totals
    return Best(rows, depth, by_label=True)


def score(partition: Partition, metric: Metric, medoids: Rows, nominees: Best) -> Floats:
    """Each nominee's total distance from the partition's members of its cluster."""
    points, labels, _ = partition.assign(metric, medoids)
    distances = metric.distances(points, metric.read(nominees.rows.data, "data"), 1)
    positions, totals = _shortlist(
        distances.weighted(partition.weights()),
        *(labels, nominees.rows.facts["label"], len(medoids.ids), nominees.size, 0),
    )
    return totals[positions.argsort()]
