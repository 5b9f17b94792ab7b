"""What a person would call each medoid."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cymedoids._metrics.base import Metric
from cymedoids._metrics.frames import column_names, is_table, read_columns, select_columns


def medoid_names(
    names: Sequence[object] | None,
    data: Any,
    metric: Metric,
    medoids: NDArray[np.intp],
    n_candidates: int,
) -> list[str] | None:
    """From `names`, with one for each candidate or cluster, or else from the data if it has any."""
    if names is None:
        own = _own_names(data, metric)
        return None if own is None else [str(own[medoid]) for medoid in medoids]
    k, listed = len(medoids), list(names)
    if len(listed) not in (n_candidates, k):
        noun = "site" if metric.name == "costs" else "row"
        raise ValueError(
            f"names has {len(listed)} items; give one a {noun} ({n_candidates}) or a cluster ({k})"
        )
    return [str(listed[at]) for at in (medoids if len(listed) == n_candidates else range(k))]


def _own_names(data: Any, metric: Metric) -> Any:
    if metric.name == "costs":
        return getattr(data, "columns", None) if hasattr(data, "iloc") else None
    for reason in ("names", "identifiers"):
        for name in metric.left_out:
            if metric.left_out[name] == reason and is_table(data) and name in column_names(data):
                return read_columns(select_columns(data, [name], "data"), "data")[name].values
    if hasattr(data, "iloc") and (data.index.name is not None or data.index.dtype.kind not in "iu"):
        return data.index.astype(str)
    return data if isinstance(data, list) and isinstance(data[0], str) else None
