"""`scale=True` for data that stays in its partitions."""

from __future__ import annotations

from cymedoids._dask.partitions import Partitions
from cymedoids._dask.steps import Partition
from cymedoids._metrics.base import Metric
from cymedoids._metrics.scaling import Floats, Scaling, column_sums
from cymedoids._metrics.vectors import VectorMetric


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
