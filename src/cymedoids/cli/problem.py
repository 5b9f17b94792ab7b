"""From a table and the options to what `kmedoids` takes."""

from __future__ import annotations

from argparse import Namespace
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._metrics import integers, make_metric
from .._metrics.frames import side_by_side
from .._table import Table, TableError
from .features import Features, choose_features, find_columns

_MATRICES = ("precomputed", "costs")
_NOT_SCALED = (*_MATRICES, "haversine", "jaccard", "hamming", "dtw")
_BY_NAME = ("gower", "haversine")  # they take a column's type, or its axis, from its name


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
    features, weights = _read_columns(table, arguments)
    obstacle = _obstacle_to_vectors(table, features)
    params: dict[str, Any] = dict(arguments.metric_param)
    if "types" in params:
        raise ValueError("the types come from the file; change them with --categorical")
    metric = make_metric(arguments.metric or ("gower" if obstacle else "euclidean"), params).name
    if metric == "pattern":
        raise ValueError("patterns are clustered by `cymedoids summarize`")
    if arguments.scale and metric in _NOT_SCALED:
        raise ValueError(f"--scale would distort --metric {metric}; leave it out")
    if metric == "gower":
        _refuse_blank_rows(table, features)
        unordered = [name for name in features.categories if not table.levels.get(name)]
        params["types"] = dict.fromkeys(unordered, "nominal")
    # Under dtw, empty cells end a shorter series.
    elif obstacle and metric != "hamming" and (metric != "dtw" or features.categories):
        raise TableError(
            f"--metric {metric} needs a number in every cell, but {obstacle}. "
            "Pass --metric gower, or leave the column out with --ignore"
        )
    scaled = arguments.scale and metric != "gower"  # which scales by itself
    columns = {name: _column(table, features, name, metric, scaled) for name in features.values}
    data = columns if metric in _BY_NAME else side_by_side(list(columns.values()))
    why_metric = None if arguments.metric else obstacle
    return Problem(table, features, metric, params, why_metric, scaled, data, weights)


def _read_columns(
    table: Table, arguments: Namespace
) -> tuple[Features, NDArray[np.float64] | None]:
    """Return the features and the weights."""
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
    return choose_features(table, chosen, ignored, categorical), weights


def _column(
    table: Table, features: Features, name: str, metric: str, scaled: bool
) -> NDArray[np.float64]:
    """A feature as the metric should see it."""
    values = features.values[name]
    is_wide = metric not in _MATRICES and integers.is_wide(values)
    if is_wide and (rounding := table.rounding(name)) is not None:
        origin = integers.origin_of(values)
        if scaled or metric == "gower":  # which keep only each value's share of the spread
            values = integers.from_origin(values, rounding, origin)
        else:
            place = partial(table.describe, name=name)
            values = integers.keep_differences(values, rounding, origin, metric, place)
    if metric == "hamming":  # to which a missing cell is one more value
        return np.unique(values, return_inverse=True)[1].astype(np.float64)
    if scaled:
        small = values / (np.abs(values).max() or 1)  # squares must not overflow
        return np.asarray((small - small.mean()) / (small.std() or 1))
    return values


def _read_weights(table: Table, name: str) -> NDArray[np.float64]:
    weights = table.numbers(name)
    if not (weights >= 0).all():
        place = table.describe(int((weights >= 0).argmin()), name)
        raise TableError(f"{place} is missing or negative, and cannot be a weight")
    return weights


def _obstacle_to_vectors(table: Table, features: Features) -> str | None:
    if features.categories:
        return f"column {features.categories[0]!r} holds categories"
    for name, values in features.values.items():
        if np.isnan(values).any():
            return f"{table.describe(int(np.isnan(values).argmax()), name)} is missing"
    return None


def _refuse_blank_rows(table: Table, features: Features) -> None:
    blank = np.arange(table.n_rows)
    for values in features.values.values():
        blank = blank[np.isnan(values[blank])]
    if len(blank):
        raise TableError(
            f"{table.locate(blank[0])} has no value in any column that is used, so it belongs to "
            "no cluster; remove it, or use other columns"
        )
