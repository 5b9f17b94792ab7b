"""Gower's dissimilarity for tables of mixed types, as R's `daisy` has it."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cymedoids._core.runtime.call import Call
from cymedoids._core.source.handle import Distances
from cymedoids._metrics.base import Metric, count_present
from cymedoids._metrics.frames import (
    is_column_of_rows,
    is_table,
    read_columns,
    records_as_table,
    select_columns,
    side_by_side,
)
from cymedoids._metrics.gower_cells import Cells
from cymedoids._metrics.gower_types import ColumnType, choose_type
from cymedoids._metrics.integers import Floats
from cymedoids._metrics.naming import reason_to_leave_out
from cymedoids._validation import check_number, check_shape, has_masked_rows, is_sparse, warn


class GowerMetric(Metric):
    """Rows are the columns that have weight, as numbers, with NaN where a value is missing."""

    parameter_names = ("types", "weights")

    def __init__(self, name: str, types: Any = None, weights: Any = None) -> None:
        super().__init__(name)
        self.given_types, self.given_weights = types, weights
        self.names: list[Hashable] = []
        self.by_name = False
        self.types: dict[Hashable, ColumnType] = {}

    def read(self, data: Any, argument: str) -> Floats:
        return self._read_all({argument: data})[0]

    def read_pair(self, X: Any, Y: Any) -> tuple[Floats, Floats]:
        points, candidates = self._read_all({"X": X, "Y": Y})
        return points, candidates

    def landmarks(self, part: Any) -> NDArray[np.intp]:
        """The extremes of a column of measurements, and one row for each value of any other."""
        columns, rows = self.cells(part, "data"), [0]
        given_types = self._by_column("types", self.given_types)
        given_weights = self._by_column("weights", self.given_weights)
        for name, cells in columns.items():
            if given_weights.get(name) == 0 or len(cells.rows) == 0:
                continue
            kind = str(given_types.get(name, "numeric"))
            measured = cells.values.dtype.kind in "fiumM" and not cells.column.categorical
            if measured and kind in ("numeric", "I", "log"):
                rows += [cells.rows[cells.values.argmin()], cells.rows[cells.values.argmax()]]
            else:
                codes = cells.codes({value: code for code, value in enumerate(cells.distinct)})
                rows += cells.rows[np.unique(codes, return_index=True)[1]].tolist()
        return np.unique(np.array(rows, np.intp))

    def standardize(self, rows: Any, weights: Floats | None) -> Any:
        return rows  # each column is divided by its range already

    def count_values(self, rows: Any) -> NDArray[np.intp] | None:
        return count_present(rows)

    def distances(self, points: Any, candidates: Any | None, n_threads: int) -> Distances:
        call = Call(n_threads)
        return Distances.of_features(call, points, candidates, self.name, self.parameters)

    def _read_all(self, inputs: dict[str, Any]) -> list[Floats]:
        tables = [self.cells(data, argument) for argument, data in inputs.items()]
        if not self.types:
            self._learn(tables)
        return [self._encode(table) for table in tables]

    def cells(self, data: Any, argument: str) -> dict[Hashable, Cells]:
        data = records_as_table(data, len(self.names) or None)
        has_names = is_table(data)
        if not has_names:
            data = _numbered_columns(data, argument, len(self.names))
        elif self.by_name:
            data = select_columns(data, list(self.types) or self.names, argument)
        columns = read_columns(data, argument)
        if not self.names:
            self.names, self.by_name = list(columns), has_names
        elif not (has_names and self.by_name):
            if len(columns) != len(self.names):
                raise ValueError(
                    f"{argument} has {len(columns)} features, but {len(self.names)} are expected"
                )
            columns = dict(zip(self.names, columns.values(), strict=True))
        return {name: Cells(column, name, argument) for name, column in columns.items()}

    def _learn(self, tables: list[dict[Hashable, Cells]]) -> None:
        given_types = self._by_column("types", self.given_types)
        given_weights = self._by_column("weights", self.given_weights)
        parameters = []
        # Such a table came through something that knows no numbers, as np.array(rows) does.
        all_text = len(self.names) > 1 and all(cells.is_text for cells in tables[0].values())
        self._leave_out_names(tables, {*given_types, *given_weights})
        for name in self.names:
            weight = given_weights.get(name, 0 if name in self.left_out else 1)
            weight = check_number(f"weights[{name!r}]", weight, 0, 1e18)
            if weight > 0:
                kind = choose_type(tables[0][name], given_types.get(name), all_text)
                self.types[name] = kind
                kind.learn([table[name] for table in tables])
                parameters += [kind.comparison, weight]
        if not parameters:
            raise ValueError("weights are all zero; at least one column's must be positive")
        self.parameters = np.array(parameters)

    def _leave_out_names(self, tables: list[dict[Hashable, Cells]], wanted: set[Hashable]) -> None:
        longest = max(tables, key=lambda table: len(next(iter(table.values())).column.values))
        found = {
            name: reason_to_leave_out(name, longest[name]) for name in longest if name not in wanted
        }
        left_out = {name: reason for name, reason in found.items() if reason}
        if 0 < len(left_out) < len(self.names):
            self.left_out = left_out
            warn(
                f"metric='gower' leaves out the columns that only label the rows: {left_out}. Drop "
                "them from the data, or give one a type or a weight in metric_params to use it",
            )

    def _by_column(self, parameter: str, given: Any) -> Mapping[Hashable, Any]:
        if given is None:
            return {}
        if hasattr(given, "items"):
            for name, _ in given.items():
                if name not in self.names:
                    raise ValueError(
                        f"{parameter} names the column {name!r}, "
                        f"but the columns are {self.names!r:.200}"
                    )
            return dict(given.items())
        if isinstance(given, str) or not hasattr(given, "__len__") or len(given) != len(self.names):
            raise ValueError(
                f"{parameter} must be a dict by column, or a list with an entry for each of the "
                f"{len(self.names)} columns, not {given!r:.60}"
            )
        return dict(zip(self.names, given, strict=True))

    def _encode(self, table: dict[Hashable, Cells]) -> Floats:
        first = next(iter(table.values()))
        columns, has_value = [], np.zeros(len(first.column.values), bool)
        for name, kind in self.types.items():
            cells = table[name]
            columns.append(cells.with_gaps(kind.encode(cells)))
            has_value |= ~cells.column.missing
        if not has_value.all():
            raise ValueError(
                f"row {has_value.argmin()} of {first.argument} has only missing values, so it has "
                f"no distance to anything; drop such rows ({np.sum(~has_value)} in all)"
            )
        return side_by_side(columns)


def _numbered_columns(data: Any, argument: str, n_expected: int) -> dict[int, Any]:
    if is_sparse(data):
        raise TypeError(f"metric='gower' does not take sparse rows; pass {argument}.toarray()")
    if is_column_of_rows(data):
        data = list(np.asarray(data))
    if len(getattr(data, "shape", ())) == 1 and hasattr(data, "to_frame") and n_expected <= 1:
        return {0: data}  # a series, whose categories an array would lose
    if has_masked_rows(data):
        data = np.ma.stack(data)
    # Lists stay objects, or NumPy would turn the numbers beside a word into text.
    array = np.array(data, object) if isinstance(data, list | tuple) else np.asanyarray(data)
    if array.ndim == 1 and n_expected <= 1:
        array = array[:, None]
    check_shape(argument, array.shape)
    if isinstance(array, np.matrix):
        array = np.asarray(array)
    return dict(enumerate(array.T))
