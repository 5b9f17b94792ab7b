"""From a table and the options to what `kmedoids` takes."""

from __future__ import annotations

import re
from argparse import Namespace
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._core.source.declarations import DECLARATIONS
from .._display import count
from .._metrics import make_metric
from .._metrics.haversine import _axis_of
from .._metrics.integers import is_wide
from .._table import Table, TableError, Words
from . import matrices
from .features import (
    Features,
    choose_features,
    choose_texts,
    find_column,
    find_columns,
    holds_aligned_text,
    moments,
)
from .sentinels import refuse_sentinels

MATRICES = [name for name, declared in DECLARATIONS.items() if declared.reader == "matrix"]
# The arguments that may hold a value for each site: their options, and what their columns hold.
_BY_SITE = {
    "opening_cost": ("--opening-cost", "opening costs"),
    "max_size": ("--max-size", "largest sizes"),
}
_YES, _NO = ("1", "1.0", "true", "yes", "y", "x"), ("0", "0.0", "false", "no", "n", "")


@dataclass
class Problem:
    table: Table  # the rows that are clustered
    features: Features
    data: Any
    metric: str
    metric_params: dict[str, Any]
    why_metric: str | None = None  # where it is not what the user would assume
    scaled: bool = False
    names: list[str] | None = None  # of a matrix's columns
    # `sample_weight`, `fixed`, `candidates` and `opening_cost`, where they are given.
    row_options: dict[str, Any] = field(default_factory=dict)
    has_gaps: bool = False

    @property
    def library_metric(self) -> str:
        if self.metric != "euclidean":
            return self.metric
        # Under its other name, the library does not question a square table, as was done here.
        return "nan_euclidean" if self.has_gaps else "l2"


def pose(table: Table, arguments: Namespace) -> Problem:
    params: dict[str, Any] = dict(arguments.metric_param)
    if "types" in params:
        raise ValueError("the types come from the file; change them with --categorical")
    metric = arguments.metric and make_metric(arguments.metric, params).name
    if metric == "pattern":
        raise ValueError("patterns are clustered by `cymedoids summarize`")
    if arguments.scale and metric not in (None, "gower") and not DECLARATIONS[metric].scalable:
        raise ValueError(f"--scale would distort --metric {metric}; leave it out")
    chosen = find_columns(table, arguments.columns, "--columns")
    ignored = dict.fromkeys(find_columns(table, arguments.ignore, "--ignore"), "ignored")
    weights = arguments.weights and find_column(table, arguments.weights, "--weights")
    marks = None
    if isinstance(arguments.candidates, str) and metric not in MATRICES:
        marks = find_column(table, arguments.candidates, "--candidates")
    ignored |= {name: role for name, role in ((weights, "weights"), (marks, "candidates")) if name}
    demand = arguments.demand and find_column(table, arguments.demand, "--demand")
    ignored |= {demand: "demands"} if demand else {}
    by_site = {key: _parse_numbers(getattr(arguments, key)) for key in _BY_SITE}
    for key, (option, role) in _BY_SITE.items():
        if isinstance(name := by_site[key], str) and metric != "costs":
            by_site[key] = find_column(table, name, option)
            ignored[by_site[key]] = role

    if metric in MATRICES:
        read = matrices.read_costs if metric == "costs" else matrices.read_distances
        matrix = read(table, chosen, ignored)
        types = dict.fromkeys(matrix.names or [], "number")
        features = Features(types=types, left_out=matrix.left_out, notes=matrix.notes)
        problem = Problem(matrix.table, features, matrix.values, metric, params, names=matrix.names)
    elif (metric and DECLARATIONS[metric].reader in ("states", "strings")) or (
        metric == "hamming" and holds_aligned_text(table, chosen, ignored)
    ):
        features = choose_texts(table, chosen, ignored, DECLARATIONS[metric].reader != "states")
        table = _without_blank_rows(table, features)
        problem = Problem(table, features, features.values, metric, params)
    else:
        if metric in (None, "euclidean") and not chosen:
            matrices.refuse_distances_as_features(table, ignored)
        problem = _pose_features(table, arguments, metric, params, chosen, ignored)

    for key, (option, _) in _BY_SITE.items():
        if isinstance(given := by_site[key], str) and metric == "costs":
            problem.row_options[key] = _take_row(problem, given, option)
        elif isinstance(given, str):
            problem.row_options[key] = _read_weights(problem.table, given, option)
        elif given is not None:
            problem.row_options[key] = given
    if demand:
        problem.row_options["demand"] = _read_weights(problem.table, demand, "--demand")
    if weights:
        problem.row_options["sample_weight"] = _read_weights(problem.table, weights)
    if arguments.fixed:
        problem.row_options["fixed"] = _find_rows(problem, arguments.fixed, "--fixed")
    if marks:
        problem.row_options["candidates"] = _read_marks(problem.table, marks)
    elif arguments.candidates:
        problem.row_options["candidates"] = _find_rows(
            problem, arguments.candidates, "--candidates"
        )
    return problem


def _pose_features(
    table: Table,
    arguments: Namespace,
    metric: str | None,
    params: dict[str, Any],
    chosen: list[str],
    ignored: dict[str, str],
) -> Problem:
    places = _coordinates([name for name in chosen or table.names if name not in ignored])
    if metric == "haversine" and not chosen:
        chosen = places
    categorical = find_columns(table, arguments.categorical, "--categorical")
    features = choose_features(table, chosen, ignored, categorical)
    refuse_sentinels(table, features.of_type("number"))
    table = _without_blank_rows(table, features)
    if not metric and places and all(features.types.get(name) == "number" for name in places):
        features.notes.append(
            f"{' and '.join(places)} are plain numbers; --metric haversine compares places"
        )

    categories = features.of_type("category")
    has_categories = f"column {categories[0]!r} holds categories" if categories else None
    why_metric = None if metric else has_categories
    scaled = arguments.scale if arguments.scale is not None else not metric
    metric = metric or ("gower" if categories else "euclidean")
    data, gap = features.values, _first_gap(table, features)
    takes_gaps = DECLARATIONS[metric].gaps or DECLARATIONS[metric].reader == "series"
    if metric == "gower":  # which scales by itself
        scaled = False
        texts = [name for name in categories if data[name].dtype == object]
        # Other booleans keep Gower's default, under which two false values say nothing.
        typed = [name for name in categories if name in texts or name in categorical]
        params["types"] = {name: table.heading.levels.get(name) or "nominal" for name in typed}
        # As a data frame would hold them, so that a saved model predicts from one.
        data = data | {name: moments(data[name]) for name in features.of_type("date")}
        data |= {name: table.numbers(name) for name in texts if _is_numbered(table, name)}
        params.setdefault("weights", dict.fromkeys(data, 1))  # so that none is left out again
    elif metric == "hamming" and (categories or gap):
        if arguments.save:
            raise ValueError(
                "--save cannot keep the categories or gaps of --metric hamming; leave --metric out"
            )
        # To Hamming, a missing cell is one more value.
        data = {name: Words.of(map(str, values.tolist())).codes for name, values in data.items()}
    elif text := next((name for name in categories if data[name].dtype == object), None):
        raise _needs_numbers(metric, f"column {text!r} holds categories")
    elif gap and not (takes_gaps or metric == "euclidean"):
        raise _needs_numbers(metric, f"{gap} is missing")
    return Problem(table, features, data, metric, params, why_metric, scaled, has_gaps=bool(gap))


def _is_numbered(table: Table, name: str) -> bool:
    """Whether a column's categories are numbers, of which no two are only spelt differently."""
    values = table.columns[name]
    if isinstance(values, Words) or values.dtype.kind != "f" or name in table.heading.levels:
        return False
    is_plain = not np.isinf(values).any() and not is_wide(values)
    return is_plain and len(np.unique(values)) == len(table.text(name).distinct)


def _needs_numbers(metric: str, obstacle: str) -> TableError:
    return TableError(
        f"--metric {metric} needs a number in every cell, but {obstacle}. "
        "Pass --metric gower, or leave the column out with --ignore"
    )


def _coordinates(names: list[str]) -> list[str]:
    """The columns of latitude and longitude, if there is one of each."""
    found = [name for name in names if len(name) > 1 and _axis_of(name)]
    return found if sorted(str(_axis_of(name)) for name in found) == ["lat", "lon"] else []


def _first_gap(table: Table, features: Features) -> str | None:
    for name in features.values:
        if (gaps := features.gaps(name)).any():
            return table.describe(int(gaps.argmax()), name)
    return None


def _without_blank_rows(table: Table, features: Features) -> Table:
    """Take the rows that have no value out of `features`, and return the table without them."""
    is_blank = np.ones(table.n_rows, bool)
    for name in features.values:
        is_blank &= features.gaps(name)
        if not is_blank.any():
            return table
    first = table.locate(int(is_blank.argmax())).removeprefix(f"{table.source_name}, ")
    features.notes.append(
        f"no cluster for {count(int(is_blank.sum()), 'row')} without any value (first: {first})"
    )
    features.values = {name: values[~is_blank] for name, values in features.values.items()}
    return table.take(np.flatnonzero(~is_blank))


def _parse_numbers(written: str | None) -> Any:
    """A number or a list of them, or else the name under which the table has them."""
    try:
        numbers = [] if written is None else list(map(float, written.split(",")))
    except ValueError:
        return written
    return numbers[0] if len(numbers) == 1 else numbers or None


def _take_row(problem: Problem, name: str, option: str) -> NDArray[np.float64]:
    """Take the row of that name out of a matrix of costs."""
    table = problem.table
    labels = [each for each in table.names if isinstance(table.columns[each], Words)]
    is_named = np.zeros(table.n_rows, bool)
    for words in table.texts(labels).values():
        is_named |= np.array([w.casefold() == name.casefold() for w in words.distinct])[words.codes]
    if is_named.sum() != 1:
        raise ValueError(
            f"{option}: {table.source_name} has {count(int(is_named.sum()), 'row')} named "
            f"{name!r}, but needs one"
        )
    row: NDArray[np.float64] = problem.data[is_named][0]
    problem.table, problem.data = table.take(np.flatnonzero(~is_named)), problem.data[~is_named]
    return row


def _read_weights(table: Table, name: str, option: str = "--weights") -> NDArray[np.float64]:
    if name not in table.columns:
        raise ValueError(f"{option} needs a row for each point, which this file does not have")
    weights = table.numbers(name)
    if not (weights >= 0).all():
        place = table.describe(int((weights >= 0).argmin()), name)
        raise TableError(f"{place} is missing or negative, which {option} does not allow")
    return weights


def _read_marks(table: Table, name: str) -> NDArray[np.bool_]:
    words = table.text(name)
    for word in words.distinct:
        if word.lower() not in _YES + _NO:
            place = table.describe(words.first_row(word), name)
            raise TableError(f"{place} holds {word!r}, but --candidates needs yes or no, 1 or 0")
    return np.array([word.lower() in _YES for word in words.distinct])[words.codes]


def _find_rows(problem: Problem, written: list[int] | str, option: str) -> list[int]:
    """From rows of the file, or a matrix's names, to positions in the problem."""
    if isinstance(written, str):
        position_of = {name.casefold(): i for i, name in enumerate(problem.names or [])}
        names = [written] if written.casefold() in position_of else re.split(r",\s*", written)
        for name in names:
            if name.casefold() not in position_of:
                raise ValueError(
                    f"{option} takes rows such as 0,17 or a matrix's names, not {name!r}"
                )
        return [position_of[name.casefold()] for name in names]
    positions = problem.table.positions
    if problem.metric == "costs":
        return written
    for row in written:
        if row not in positions:
            raise ValueError(f"{option}: row {row} is not among the rows that are clustered")
    return list(map(int, np.searchsorted(positions, written)))
