"""From a table and the options to what `kmedoids` takes."""

from __future__ import annotations

from argparse import Namespace
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._metrics import make_metric
from .._table import Table, TableError
from .features import Features, choose_features, find_columns

_NOT_SCALED = ("precomputed", "costs", "haversine", "jaccard", "hamming", "dtw")


@dataclass
class Problem:
    table: Table
    features: Features
    metric: str
    metric_params: dict[str, Any]
    why_metric: str | None  # where it is not what the user would assume
    scaled: bool
    data: Any
    weights: NDArray[np.float64] | None


def pose(table: Table, arguments: Namespace) -> Problem:
    chosen = find_columns(table, arguments.columns, "--columns")
    ignored = dict.fromkeys(find_columns(table, arguments.ignore, "--ignore"), "ignored")
    categorical = find_columns(table, arguments.categorical, "--categorical")
    weights = None
    if arguments.weights:
        name, *others = find_columns(table, [arguments.weights], "--weights")
        if others:
            raise ValueError(f"--weights takes one column, not {arguments.weights!r}")
        ignored[name], weights = "weights", _read_weights(table, name)
    if arguments.metric == "precomputed" and not chosen:
        numeric = [n for n in table.names if table.kind(n) == "number" and n not in ignored]
        chosen = numeric if len(numeric) == table.n_rows else []
    features = choose_features(table, chosen, ignored, categorical)

    obstacle = _obstacle_to_vectors(table, features)
    metric = arguments.metric or ("gower" if obstacle else "euclidean")
    params: dict[str, Any] = dict(arguments.metric_param)
    if "types" in params:
        raise ValueError("the types come from the file; change them with --categorical")
    metric = make_metric(metric, params).name
    if metric == "pattern":
        raise ValueError("patterns are clustered by `cymedoids summarize`")
    if arguments.scale and metric in _NOT_SCALED:
        raise ValueError(f"--scale would distort --metric {metric}; leave it out")
    if metric == "gower":
        _refuse_blank_rows(table, features)
        why = None if arguments.metric else obstacle
        categories = [name for name, kind in features.types.items() if kind == "category"]
        params["types"] = {name: table.levels.get(name) or "nominal" for name in categories}
        return Problem(table, features, metric, params, why, False, features.values, weights)
    if metric == "hamming":
        columns = [_codes(values) for values in features.values.values()]
    elif obstacle and (metric != "dtw" or "category" in features.types.values()):
        # Under dtw, empty cells end a shorter series.
        raise TableError(
            f"--metric {metric} needs a number in every cell, but {obstacle}. "
            "Pass --metric gower, or leave the column out with --ignore"
        )
    elif metric == "haversine":  # which tells latitude from longitude by their names
        return Problem(table, features, metric, params, None, False, features.values, weights)
    else:
        columns = list(features.values.values())
    data = np.stack(columns, axis=1)
    if arguments.scale:
        for column, values in zip(data.T, columns, strict=True):
            small = values / (np.abs(values).max() or 1)  # squares must not overflow
            column[:] = (small - small.mean()) / (small.std() or 1)
    return Problem(table, features, metric, params, None, arguments.scale, data, weights)


def _read_weights(table: Table, name: str) -> NDArray[np.float64]:
    weights = table.numbers(name)
    if not (weights >= 0).all():
        place = table.describe(int((weights >= 0).argmin()), name)
        raise TableError(f"{place} is missing or negative, and cannot be a weight")
    return weights


def _obstacle_to_vectors(table: Table, features: Features) -> str | None:
    for name, kind in features.types.items():
        if kind == "category":
            return f"column {name!r} holds categories"
    for name, values in features.values.items():
        if np.isnan(values).any():
            return f"{table.describe(int(np.isnan(values).argmax()), name)} is missing"
    return None


def _refuse_blank_rows(table: Table, features: Features) -> None:
    blank = np.arange(table.n_rows)
    for values in features.values.values():
        cells = values[blank]
        blank = blank[cells == np.array(None) if cells.dtype == object else np.isnan(cells)]
    if len(blank):
        raise TableError(
            f"{table.locate(blank[0])} has no value in any column that is used, so it belongs to "
            "no cluster; remove it, or use other columns"
        )


def _codes(values: NDArray[Any]) -> NDArray[np.float64]:
    """Number the distinct values of a column; a missing cell is one more value."""
    codes = np.unique(values.astype(str) if values.dtype == object else values, return_inverse=True)
    return codes[1].astype(np.float64)
