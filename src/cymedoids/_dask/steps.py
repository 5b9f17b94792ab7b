"""What a pass does with one partition: the sample method's steps, whose answers `merge` joins."""

from __future__ import annotations

import copy
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cymedoids._core.runtime.call import Call
from cymedoids._core.solvers.sample.draw import draw_rows, importances_of, weigh_rows
from cymedoids._core.solvers.sample.nearest import nearest_few
from cymedoids._core.solvers.sample.nominate import nominees
from cymedoids._dask.blocks import Answer, Best, Floats, Indices, Rows, join, naming_the_row, take
from cymedoids._metrics.base import Metric
from cymedoids._predictor import nearest
from cymedoids._validation import check_numbers, check_weights


@dataclass(frozen=True)
class Draw:
    """At most `size` rows of all partitions together, whose keys are below `limit`."""

    size: int
    limit: float
    seed: int

    def outcome(self, best: Best) -> tuple[Rows, float]:
        """The drawn rows, and the limit that gives their chances."""
        rows = Best.merge([best]).rows
        if len(rows.ids) <= self.size:
            return rows, self.limit
        return rows.take(np.arange(self.size)), float(rows.facts["key"][-1])


def _read_weights(given: Any) -> Floats:
    weights = check_numbers("sample_weight", given)
    return check_weights(weights, len(weights)) if weights.any() else np.zeros(len(weights))


@dataclass
class Partition:
    data: Any
    first: int  # its first row's number in the whole data
    given_weights: Any = None
    given_eligible: NDArray[np.bool_] | None = None

    def __len__(self) -> int:
        return int(self.data.shape[0])

    def apply(self, work: Callable[[Any], Answer]) -> Answer:
        return naming_the_row(work, self.data, self.first.__add__)

    def weights(self) -> Floats:
        if self.given_weights is None:
            return np.ones(len(self))
        return naming_the_row(_read_weights, self.given_weights, self.first.__add__)

    def eligible(self) -> NDArray[np.bool_]:
        return np.ones(len(self), bool) if self.given_eligible is None else self.given_eligible

    def rows(self, positions: Indices, **facts: Any) -> Rows:
        """`facts` have a value for every row of the partition."""
        facts["eligible"] = self.eligible()
        chosen = {name: values[positions] for name, values in facts.items()}
        return Rows(take(self.data, positions), self.first + positions, chosen)

    def draw(self, draw: Draw, importances: Floats, **facts: Any) -> Best:
        keys, positions = draw_rows(  # one row more, whose key becomes the limit
            Call(1), importances, self.first, draw.size + 1, draw.limit, draw.seed
        )
        rows = self.rows(positions, importance=importances, **facts)
        rows.facts["key"] = keys
        return Best(rows, draw.size + 1)

    def assign(self, metric: Metric, medoids: Rows) -> tuple[Indices, Floats]:
        """Its rows' labels and costs."""
        sites = metric.read(medoids.data, "data")
        distances = self.apply(lambda rows: metric.distances(metric.read(rows, "data"), sites, 1))
        labels, costs = nearest(distances, np.arange(len(medoids.ids)), 1)
        here = np.flatnonzero((medoids.ids >= self.first) & (medoids.ids < self.first + len(self)))
        labels[medoids.ids[here] - self.first], costs[medoids.ids[here] - self.first] = here, 0
        return labels, costs


def fetch(partition: Partition, ids: Indices) -> Rows:
    positions = ids - partition.first
    return partition.rows(positions[(positions >= 0) & (positions < len(partition))])


def learn(partition: Partition, metric: Metric, draw: Draw) -> tuple[Best, Rows]:
    """Its share of a draw by weight, and the rows from which the metric learns its scales."""
    landmarks = partition.apply(copy.copy(metric).landmarks)
    return draw_by_weight(partition, draw), partition.rows(landmarks)


def draw_by_weight(partition: Partition, draw: Draw) -> Best:
    return partition.draw(draw, partition.weights())


def draw_candidates(partition: Partition, draw: Draw) -> Best:
    return partition.draw(draw, partition.eligible().astype(np.float64))


def count_values(partition: Partition, metric: Metric) -> Indices:
    rows = partition.apply(lambda data: metric.read(data, "data"))
    counts = metric.count_values(rows)
    return np.full(len(partition), rows.shape[1]) if counts is None else counts


def tally_values(partition: Partition, metric: Metric, width: int) -> tuple[Indices, Floats]:
    """The number and the weight of its rows with each count of values."""
    counts = count_values(partition, metric)
    weights = np.bincount(counts, partition.weights(), width + 1).astype(np.float64)
    return np.bincount(counts, minlength=width + 1), weights


def has_enough_values(partition: Partition, metric: Metric, fewest: int) -> NDArray[np.bool_]:
    return count_values(partition, metric) >= fewest


def total_cost(partition: Partition, metric: Metric, medoids: Rows) -> float:
    return float((partition.weights() * partition.assign(metric, medoids)[1]).sum())


def survey(
    partition: Partition, metric: Metric, medoids: Rows, draw: Draw, mean_cost: float
) -> tuple[float, Floats, Best]:
    """Its loss, each cluster's weight, and its share of the sample."""
    labels, costs = partition.assign(metric, medoids)
    weights = partition.weights()
    importances = importances_of(weights, costs, mean_cost)
    return (
        float((weights * costs).sum()),
        np.bincount(labels, weights, len(medoids.ids)).astype(np.float64),
        partition.draw(draw, importances, weight=weights, label=labels),
    )


def make_sample(
    surveyed: tuple[float, Floats, Best], metric: Metric, medoids: Rows, draw: Draw
) -> tuple[float, Rows]:
    """From the merged survey: the loss, and the weighted sample, which ends with the medoids."""
    loss, cluster_weights, drawn = surveyed
    rows, limit = draw.outcome(drawn)
    weights, left = rows.facts["weight"].copy(), cluster_weights.copy()
    weigh_rows(Call(1), weights, rows.facts["importance"], limit, rows.facts["label"], left)
    sample = join(rows, medoids)
    points, sites = metric.read(sample.data, "data"), metric.read(medoids.data, "data")
    sample.facts = {
        "eligible": sample.facts["eligible"],
        "weight": np.concatenate([weights, left]),
        "nearest": nearest_few(Call(1), metric.distances(points, sites, 1)),
    }
    return loss, sample


def nominate(partition: Partition, metric: Metric, medoids: Rows, sample: Rows, seed: int) -> Rows:
    """Its most promising rows in each cluster, as the sample judges them."""
    labels, costs = partition.assign(metric, medoids)
    ids = partition.first + np.arange(len(partition))
    facts = {"label": labels, "cost": costs, "eligible": partition.eligible()}
    rows = Rows(partition.data, ids, facts)
    return nominate_among(metric, medoids, sample, seed, rows)


def nominate_among(metric: Metric, medoids: Rows, sample: Rows, seed: int, *parts: Rows) -> Rows:
    """The nominees of several partitions compete in the same way."""
    rows = parts[0] if len(parts) == 1 else join(*parts)
    if len(rows.ids) == 0:
        return rows
    distances = metric.distances(
        metric.read(sample.data, "data"), metric.read(rows.data, "data"), 1
    ).weighted(sample.facts["weight"])
    k, nearest = len(medoids.ids), sample.facts["nearest"]
    homes = np.where(rows.facts["eligible"], rows.facts["label"], k)
    return rows.take(nominees(Call(1), distances, nearest, homes, rows.facts["cost"], k, seed))
