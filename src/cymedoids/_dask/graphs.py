"""From Dask's collections to blocks of rows and back, with as little scheduling as can be."""

from __future__ import annotations

import math
import uuid
from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import Any

import dask
import dask.array as da
from dask.base import get_scheduler
from dask.highlevelgraph import HighLevelGraph
from dask.task_spec import Task, TaskRef


def split(data: Any) -> tuple[list[Any], list[float]]:
    """Delayed blocks of whole rows, and their lengths, which are NaN where Dask does not know."""
    if not isinstance(data, da.Array):
        blocks = data.to_delayed()
        return blocks, [math.nan] * len(blocks)
    if data.ndim == 0:
        raise ValueError("data must have rows, but it is a single value")
    if math.prod(data.numblocks[1:]) > 1:
        data = data.rechunk({axis: -1 for axis in range(1, data.ndim) if data.numblocks[axis] > 1})
    return list(data.to_delayed().ravel()), list(data.chunks[0])


def compute(values: Sequence[Any]) -> list[Any]:
    """Delayed values, from the current scheduler.

    `dask.compute` would first optimize their graph, which takes longer than a small job does.
    """
    graph = HighLevelGraph.merge(*(value.dask for value in values))
    return list(get_scheduler(collections=values)(graph, [value.key for value in values]))


def shared(value: Any) -> Any:
    """One task that holds the value, so that it travels once to each worker."""
    return value if dask.is_dask_collection(value) else dask.delayed(value, traverse=False)


def map_blocks(
    functions: Sequence[Callable[[Any], Any]],
    blocks: Sequence[Any],
    lengths: Sequence[float],
    like: Any,
) -> Any:
    """A Dask array of each function's answer for its block. `like` is an empty answer."""
    keys = _new_keys(len(blocks), like)
    layer = {
        key: Task(key, function, TaskRef(block.key))
        for key, function, block in zip(keys, functions, blocks, strict=True)
    }
    return _array(layer, lengths, like, blocks[:1])  # the blocks of `split` share one graph


def as_partitioned(values: Any, lengths: Sequence[int]) -> Any:
    """A NumPy array as a Dask array with these partitions."""
    keys, stops = _new_keys(len(lengths), values), accumulate(lengths)
    layer = {
        key: values[stop - length : stop]
        for key, length, stop in zip(keys, lengths, stops, strict=True)
    }
    return _array(layer, lengths, values[:0], [])


def _new_keys(n_blocks: int, like: Any) -> list[tuple[Any, ...]]:
    name = f"cymedoids-{uuid.uuid4().hex}"
    return [(name, block, *[0] * (like.ndim - 1)) for block in range(n_blocks)]


def _array(layer: dict[Any, Any], lengths: Sequence[float], like: Any, inputs: Any) -> Any:
    """Unlike `da.concatenate` it keeps empty blocks, so the result lines up with the data."""
    name, columns = next(iter(layer))[0], [(size,) for size in like.shape[1:]]
    graph = HighLevelGraph.from_collections(name, layer, dependencies=inputs)
    return da.Array(graph, name, (tuple(lengths), *columns), meta=like)
