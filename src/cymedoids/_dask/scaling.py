"""`scale=True`, variances and covariances, for data that stays in its partitions."""

from __future__ import annotations

import numpy as np

from cymedoids._dask.partitions import Partitions
from cymedoids._dask.steps import Partition
from cymedoids._metrics.base import Metric
from cymedoids._metrics.scaling import Floats, Scaling, column_sums
from cymedoids._metrics.vectors import VectorMetric
from cymedoids._metrics.whitened import WhitenedMetric


def learn_scaling(metric: Metric, partitions: Partitions) -> None:
    """In two passes over the data."""
    if not (isinstance(metric, VectorMetric) and metric.scalable):
        metric.standardize(None, None)  # it refuses, or has nothing to learn
        return
    metric.read(partitions.fetch([0]).data, "data")  # so that every partition is read alike
    metric.scaling = Scaling.of_means(
        lambda rough: partitions.merged(_sums, metric, rough).compute()
    )


def _sums(partition: Partition, metric: Metric, rough: Scaling | None) -> Floats:
    rows = partition.apply(lambda data: metric.read(data, "data"))
    return column_sums(rows, partition.weights(), rough)


def learn_whitening(metric: WhitenedMetric, partitions: Partitions) -> None:
    """In two passes over the data, or in one if the spreads are given."""
    metric.read_rows(partitions.fetch([0]).data, "data")  # so that every partition is read alike
    metric.learn(lambda centre: partitions.merged(_moments, metric, centre).compute())


def _moments(partition: Partition, metric: WhitenedMetric, centre: Floats | None) -> Floats:
    rows = partition.apply(lambda data: metric.read_rows(data, "data"))
    return np.asarray(metric.sums(rows, partition.weights(), centre))
