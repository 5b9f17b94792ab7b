"""A Dask collection as a list of partitions, and passes over them."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import dask
import dask.array as da
import numpy as np

from cymedoids._dask import steps
from cymedoids._dask.blocks import Indices, Rows, merge, stack, take
from cymedoids._dask.graphs import compute, map_blocks, shared, split
from cymedoids._dask.steps import Partition
from cymedoids._metrics.base import Metric
from cymedoids._validation import check_weights, is_dask

MERGED_AT_ONCE = 8
# Data within both limits is small enough to bring here whole.
MOST_ROWS_GATHERED = 32_000  # the smallest sample has as many
MOST_VALUES_GATHERED = 1 << 24


def _most_rows_gathered(data: Any) -> int:
    if isinstance(data, da.Array):
        width = math.prod(data.shape[1:])
    else:
        width = len(data.columns) if data.ndim == 2 else 1
    return 0 if math.isnan(width) else min(MOST_ROWS_GATHERED, MOST_VALUES_GATHERED // (width or 1))


def _count(block: Any, most_rows: int) -> tuple[int, Any]:
    """A short block comes along, which saves small data a pass."""
    return int(block.shape[0]), block if block.shape[0] <= most_rows else None


def _check_length(block: Any, first: int, length: int) -> None:
    """Otherwise rows would silently get the numbers of others."""
    if block.shape[0] != length:
        raise ValueError(
            f"the partition from row {first} on has {block.shape[0]} rows, but {length} are "
            "expected; correct an array's chunks with compute_chunk_sizes(), and persist() data "
            "that differs each time it is computed"
        )


def _run(step: Callable[..., Any], length: int, fields: tuple[Any, ...], *arguments: Any) -> Any:
    partition = Partition(*fields)
    _check_length(partition.data, partition.first, length)
    return step(partition, *arguments)


def _label(metric: Metric, medoids: Rows, first: int, length: int, data: Any) -> Indices:
    _check_length(data, first, length)
    if length == 0:
        return np.empty(0, np.intp)
    return Partition(data, first).assign(metric, medoids)[0]


class Partitions:
    """Costs a pass to count the rows, unless Dask knows them."""

    def __init__(self, data: Any, sample_weight: Any = None) -> None:
        self.blocks, lengths = split(data)
        most_rows = _most_rows_gathered(data)
        self._computed: Sequence[Any] = [None] * len(self.blocks)
        if np.isnan(lengths).any():
            count, share = dask.delayed(_count), most_rows // len(self.blocks)
            counted = compute([count(block, share) for block in self.blocks])
            lengths, self._computed = [c[0] for c in counted], [c[1] for c in counted]
        self.lengths = np.array(lengths, np.intp)
        self.firsts = self.lengths.cumsum() - self.lengths
        self.filled = np.flatnonzero(self.lengths).tolist()
        self.n_rows = int(self.lengths.sum())
        self.is_small = self.n_rows <= most_rows
        if self.n_rows == 0:
            raise ValueError("data has no rows")
        self.weights = None if sample_weight is None else self._split_weights(sample_weight)
        self.eligible: Sequence[Any] | None = None  # by partition, a mask of the candidates

    def split(self, values: Any) -> list[Any]:
        return [shared(part) for part in np.split(values, self.firsts[1:])]

    def _split_weights(self, weights: Any) -> Sequence[Any]:
        if not is_dask(weights):
            return self.split(check_weights(weights, self.n_rows))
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

    def gather(self) -> tuple[Any, Any]:
        """All the rows, and their weights or None, in at most one pass."""
        blocks = [self._computed[p] for p in self.filled]
        wanted = [] if self.weights is None else [self.weights[p] for p in self.filled]
        n_weights = len(wanted)
        if any(block is None for block in blocks):
            wanted += [self.blocks[p] for p in self.filled]
        answers = compute(wanted) if wanted else []
        weights, blocks = answers[:n_weights], answers[n_weights:] or blocks
        for p, block in zip(self.filled, blocks, strict=True):
            _check_length(block, self.firsts[p], self.lengths[p])
        return stack(blocks), stack(weights) if weights else None

    def each(self, step: Callable[..., Any], *arguments: Any) -> list[Any]:
        """A lazy answer from each partition."""
        run, nothing = dask.delayed(_run), [None] * len(self.blocks)
        weights, eligible = self.weights or nothing, self.eligible or nothing
        partitions = zip(self.blocks, self.firsts.tolist(), weights, eligible, strict=True)
        arguments = tuple(map(shared, arguments))
        return [
            run(step, length, fields, *arguments)
            for length, fields in zip(self.lengths.tolist(), partitions, strict=True)
        ]

    def merged(
        self,
        step: Callable[..., Any],
        *arguments: Any,
        which: list[int] | None = None,
        combine: Callable[..., Any] | None = None,
    ) -> Any:
        """A lazy pass. The tree's shape is fixed, so no sum depends on which worker is first.

        `combine` replaces `merge`, and gets the step's arguments before the parts.
        """
        arguments = tuple(map(shared, arguments))
        answers = self.each(step, *arguments)
        parts = [answers[p] for p in (self.filled if which is None else which)]
        join = partial(dask.delayed(combine), *arguments) if combine else dask.delayed(merge)
        while len(parts) > 1:
            starts = range(0, len(parts), MERGED_AT_ONCE)
            parts = [join(*parts[s : s + MERGED_AT_ONCE]) for s in starts]
        return parts[0]

    def fetch(self, ids: Any) -> Rows:
        """Some rows, in the order given. Only their partitions are read."""
        ids = np.asarray(ids, np.intp)
        holders = np.unique(self.firsts.searchsorted(ids, "right") - 1)
        rows: Rows = self.merged(steps.fetch, ids, which=holders.tolist()).compute()
        return rows.distinct().with_ids(ids)

    def labels(self, metric: Metric, medoids: Rows) -> Any:
        firsts, lengths = self.firsts.tolist(), self.lengths.tolist()
        functions = [
            partial(_label, metric, medoids, first, length)
            for first, length in zip(firsts, lengths, strict=True)
        ]
        return map_blocks(functions, self.blocks, lengths, np.empty(0, np.intp))


def take_rows(data: Any, ids: Indices) -> Any:
    partitions = Partitions(data)
    return take(partitions.gather()[0], ids) if partitions.is_small else partitions.fetch(ids).data
