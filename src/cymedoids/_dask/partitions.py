"""A Dask collection as a list of partitions, passes over them, and lazy results by row."""

from __future__ import annotations

import math
import uuid
from collections.abc import Callable, Sequence
from typing import Any

import dask
import dask.array as da
import numpy as np
from dask.highlevelgraph import HighLevelGraph

from cymedoids._dask import steps
from cymedoids._dask.blocks import Indices, Rows, merge, renumbered
from cymedoids._dask.steps import Partition
from cymedoids._result import Clustering
from cymedoids._validation import check_weights, is_dask

MERGED_AT_ONCE = 8


def shared(value: Any) -> Any:
    """One task that holds the value, so that it travels once to each worker."""
    return value if dask.is_dask_collection(value) else dask.delayed(value, traverse=False)


def _split(data: Any) -> tuple[list[Any], list[float]]:
    """Blocks of whole rows, and their lengths, which are NaN where Dask does not know them."""
    if not isinstance(data, da.Array):
        blocks = data.to_delayed()
        return blocks, [math.nan] * len(blocks)
    if data.ndim == 0:
        raise ValueError("data must have rows, but it is a single value")
    data = data.rechunk({axis: -1 for axis in range(1, data.ndim) if data.numblocks[axis] > 1})
    return list(data.to_delayed().ravel()), list(data.chunks[0])


def _length(block: Any) -> int:
    return int(block.shape[0])


def _run(step: Callable[..., Any], data: Any, weights: Any, first: int, *arguments: Any) -> Any:
    return step(Partition(data, weights, first), *arguments)


def _concatenate(blocks: Sequence[Any], lengths: Sequence[float], like: Any) -> Any:
    """Unlike `da.concatenate` it keeps empty blocks, so the result lines up with the data."""
    name, columns = f"cymedoids-{uuid.uuid4().hex}", [(size,) for size in like.shape[1:]]
    layer = {(name, p, *[0] * len(columns)): block.key for p, block in enumerate(blocks)}
    graph = HighLevelGraph.from_collections(name, layer, dependencies=blocks)
    return da.Array(graph, name, (tuple(lengths), *columns), meta=like)


class Partitions:
    """Costs a pass to count the rows, unless Dask knows them."""

    def __init__(self, data: Any, sample_weight: Any = None) -> None:
        self.blocks, lengths = _split(data)
        if np.isnan(lengths).any():
            lengths = dask.compute(*map(dask.delayed(_length), self.blocks))
        self.lengths = np.array(lengths, np.intp)
        self.firsts = self.lengths.cumsum() - self.lengths
        self.n_rows = int(self.lengths.sum())
        if self.n_rows == 0:
            raise ValueError("data has no rows")
        self.weights = self._split_weights(sample_weight)

    def _split_weights(self, weights: Any) -> Sequence[Any]:
        if weights is None:
            return [None] * len(self.blocks)
        if not is_dask(weights):
            weights = check_weights(weights, self.n_rows)
            return [shared(part) for part in np.split(weights, self.firsts[1:])]
        if not isinstance(weights, da.Array):
            weights = weights.to_dask_array()
        if np.isnan(weights.shape).any():
            weights = weights.copy().compute_chunk_sizes()
        if weights.shape != (self.n_rows,):
            raise ValueError(
                f"sample_weight must have one value for each of the {self.n_rows} rows, "
                f"but its shape is {weights.shape}"
            )
        return list(weights.rechunk((tuple(self.lengths.tolist()),)).to_delayed())

    def each(self, which: Indices, step: Callable[..., Any], *arguments: Any) -> list[Any]:
        run = dask.delayed(_run)
        arguments = tuple(map(shared, arguments))
        return [
            run(step, self.blocks[p], self.weights[p], int(self.firsts[p]), *arguments)
            for p in which
        ]

    def merged(
        self, step: Callable[..., Any], *arguments: Any, which: Indices | None = None
    ) -> Any:
        """A lazy pass. The tree's shape is fixed, so no sum depends on which worker is first."""
        parts = self.each(
            np.flatnonzero(self.lengths) if which is None else which, step, *arguments
        )
        while len(parts) > 1:
            starts = range(0, len(parts), MERGED_AT_ONCE)
            parts = [dask.delayed(merge)(*parts[s : s + MERGED_AT_ONCE]) for s in starts]
        return parts[0]

    def fetch(self, ids: Any) -> Rows:
        """Some rows, in the order given. Only their partitions are read."""
        ids = np.asarray(ids, np.intp)
        holders = np.unique(self.firsts.searchsorted(ids, "right") - 1)
        rows: Rows = self.merged(steps.fetch, ids, which=holders).compute()
        return rows.distinct().with_ids(ids)

    def labels(self, *arguments: Any) -> Any:
        nothing = np.empty(0, np.intp)
        filled = iter(self.each(np.flatnonzero(self.lengths), steps.label, *arguments))
        blocks = [next(filled) if length else shared(nothing) for length in self.lengths]
        return _concatenate(blocks, self.lengths.tolist(), nothing)


def _apply(work: Callable[[Any], Any], block: Any, number: int, first: float, like: Any) -> Any:
    if block.shape[0] == 0:
        return like
    known = not math.isnan(first)
    with renumbered(lambda row: int(first) + row if known else f"{row} of partition {number}"):
        return work(block).astype(like.dtype, copy=False)


def _map_rows(work: Callable[[Any], Any], data: Any, like: Any) -> Any:
    """A Dask array of `work(block)`, with the data's partitions. `like` is an empty result."""
    blocks, lengths = _split(data)
    firsts, task = np.cumsum([0, *lengths]).tolist(), shared(work)
    results = [
        dask.delayed(_apply)(task, block, number, firsts[number], like)
        for number, block in enumerate(blocks)
    ]
    return _concatenate(results, lengths, like)


def lazy_labels(result: Clustering, new: Any) -> Any:
    model = result._without_labels()
    return _map_rows(lambda block: model._nearest(block, 1)[0], new, np.empty(0, np.intp))


def lazy_distances(result: Clustering, new: Any) -> Any:
    model = result._without_labels()
    single = all(getattr(side, "dtype", None) == np.float32 for side in (new, model._medoid_rows))
    like = np.empty((0, len(model.medoids)), np.float32 if single else np.float64)
    return _map_rows(lambda block: model._to_medoids(block, 1), new, like)


def _loss(partition: Partition, model: Clustering) -> float:
    with partition.renumbered():
        costs = model._nearest(partition.data, 1)[1]
    return float(costs @ partition.weights())


def total_loss(result: Clustering, new: Any, sample_weight: Any) -> float:
    return float(Partitions(new, sample_weight).merged(_loss, result._without_labels()).compute())


def take_rows(data: Any, ids: Indices) -> Any:
    return Partitions(data).fetch(ids).data
