"""Which rows a picture shows, and what it calls their clusters."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._describe.names import medoid_names
from .._display import shorten
from .._metrics import Dataset, load_with
from .._result import Clustering, result_of
from .._validation import check_not_dask

_FEWEST_SHOWN = 20  # of a cluster, so that a small one does not vanish from a sample


def in_memory(data: Any, fitted: Any) -> Clustering:
    """The result, with lazy labels computed: the data fits in memory, and so they do."""
    result = result_of(fitted)
    check_not_dask("data", data)
    return replace(result, labels=np.asarray(result.labels))


def read_again(data: Any, result: Clustering) -> Dataset:
    """The values may differ from those of the fit, so that a picture can be in other units."""
    dataset = load_with(copy.copy(result._metric), data, None, 1)
    if (n_rows := dataset.distances.n_points) != (n := len(result.labels)):
        raise ValueError(f"data has {n_rows} rows, but the result has {n}; pass what was clustered")
    return dataset


def captions_of(
    names: Sequence[object] | None, data: Any, result: Clustering, noun: str = ""
) -> list[str]:
    """`noun` goes before a number that stands alone."""
    n_candidates = getattr(result._metric, "n_candidates", len(result.labels))
    found = medoid_names(names, data, result._metric, result.medoids, n_candidates)
    if found is None:
        return [f"{noun}{cluster}" for cluster in range(len(result.medoids))]
    lines = (map(shorten, name.split("\n")) for name in found)
    return [f"{cluster}: " + "\n".join(name) for cluster, name in enumerate(lines)]


def rows_to_show(result: Clustering, max_points: int) -> NDArray[np.intp]:
    """A sample with the medoids, shuffled so that no cluster is drawn on top of the others."""
    rng = np.random.default_rng(0)
    n, sizes = len(result.labels), np.maximum(result.sizes, 1)
    fewest = min(_FEWEST_SHOWN, max_points / len(sizes))
    chosen = rng.random(n) < np.maximum(max_points / n, fewest / sizes)[result.labels]
    if result._metric.name != "costs":
        chosen[result.medoids] = True
    return rng.permutation(np.flatnonzero(chosen))
