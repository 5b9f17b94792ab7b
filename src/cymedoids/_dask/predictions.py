"""What a fitted model says about Dask data."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import dask.array as da
import numpy as np
from dask.core import flatten

from cymedoids._dask.blocks import naming_the_row
from cymedoids._dask.graphs import as_partitioned, map_blocks, split
from cymedoids._dask.partitions import Partitions
from cymedoids._dask.steps import Partition
from cymedoids._metrics.vectors import VectorMetric
from cymedoids._predictor import Predictor

TRIVIAL_WORK = 2_000_000  # values × medoids that take less time than scheduling a few tasks

Answer = Callable[[Predictor, Any], Any]


def lazy_labels(model: Predictor, new: Any) -> Any:
    return _map_rows(_labels, model, new, np.empty(0, np.intp))


def lazy_distances(model: Predictor, new: Any) -> Any:
    single = all(getattr(side, "dtype", None) == np.float32 for side in (new, model.medoid_rows))
    like = np.empty((0, model.n_clusters), np.float32 if single else np.float64)
    return _map_rows(_distances, model, new, like)


def lazy_costs(model: Predictor, new: Any) -> Any:
    return _map_rows(_costs, model, new, np.empty(0))


def total_loss(model: Predictor, new: Any, sample_weight: Any) -> float:
    return float(Partitions(new, sample_weight).merged(_loss, model).compute())


def _labels(model: Predictor, block: Any) -> Any:
    return model.nearest(block, 1)[0]


def _costs(model: Predictor, block: Any) -> Any:
    return model.nearest(block, 1)[1]


def _distances(model: Predictor, block: Any) -> Any:
    return model.to_medoids(block, 1)


def _loss(partition: Partition, model: Predictor) -> float:
    costs = partition.apply(lambda data: model.costs(data, 1))
    return float(costs @ partition.weights())


def _map_rows(answer: Answer, model: Predictor, data: Any, like: Any) -> Any:
    """A Dask array of the answers, with the data's partitions. `like` is an empty answer."""
    if (rows := _trivial_rows(model, data)) is not None:
        return as_partitioned(_apply(answer, model, like, 0, 0, rows), data.chunks[0])
    blocks, lengths = split(data)
    apply = partial(_apply, answer, model, like)
    firsts = np.cumsum([0, *lengths[:-1]]).tolist()
    functions = [partial(apply, number, first) for number, first in enumerate(firsts)]
    return map_blocks(functions, blocks, lengths, like)


def _trivial_rows(model: Predictor, data: Any) -> Any:
    """The rows of a small array that is in this process already, or else None."""
    if not (
        isinstance(data, da.Array)
        and isinstance(model.metric, VectorMetric)
        and data.ndim > 0
        and data.numblocks[0] == data.npartitions
        and data.size * model.n_clusters <= TRIVIAL_WORK
        and len(data.dask.layers) == 1
    ):
        return None
    blocks = [data.dask[key] for key in flatten(data.__dask_keys__())]
    return np.concatenate(blocks) if all(type(block) is np.ndarray for block in blocks) else None


def _apply(
    answer: Answer, model: Predictor, like: Any, number: int, first: float, block: Any
) -> Any:
    if block.shape[0] == 0:
        return like
    known = not math.isnan(first)
    return naming_the_row(
        partial(answer, model),
        block,
        lambda row: int(first) + row if known else f"{row} of partition {number}",
    ).astype(like.dtype, copy=False)
