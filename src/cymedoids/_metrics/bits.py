"""Metrics that suit fingerprints, whose bits may come packed. Hamming also takes strings."""

from __future__ import annotations

from collections.abc import Sized
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cymedoids._metrics.columns import is_missing
from cymedoids._metrics.frames import (
    column_names,
    has_plain_numbers,
    is_table,
    read_columns,
    records_as_table,
    select_columns,
)
from cymedoids._metrics.states import GAP, Alphabet, read_sequences, rows_of_each_state
from cymedoids._metrics.vectors import VectorMetric
from cymedoids._validation import check_flag, is_sparse


class BitMetric(VectorMetric):
    alphabet: Alphabet | None = None  # where Hamming compares letters or categories

    def __init__(self, name: str, packed: bool | None = None) -> None:
        self.packed = bool(check_flag("packed", packed))
        super().__init__(name, packed=int(self.packed))
        self.in_doubt = packed is None
        self.is_fitted = False

    def read(self, data: Any, argument: str) -> Any:
        rows = super().read(data, argument)
        self.is_fitted = True
        return rows

    def read_rows(self, data: Any, argument: str) -> Any:
        if self.name == "hamming" and self.n_features is None and holds_states(data):
            self.alphabet, self.in_doubt = Alphabet(), False
        if self.alphabet is not None:
            return self._read_states(data, argument, self.alphabet)
        rows = super().read_rows(data, argument)
        return _as_bytes(rows, argument) if self.packed else rows

    def landmarks(self, part: Any) -> NDArray[np.intp]:
        return rows_of_each_state(part) if holds_states(part) else super().landmarks(part)

    def _read_states(self, data: Any, argument: str, alphabet: Alphabet) -> NDArray[Any]:
        if self.packed:
            raise TypeError(f"packed bits are bytes from 0 to 255, but {argument} holds text")
        data = records_as_table(data, None if self.names is None else len(self.names))
        if is_table(data):
            self.names = self.names or column_names(data)
            data = select_columns(data, self.names, argument)
        sequences = read_sequences(data, argument)
        self.n_features = self.n_features or len(sequences[0]) or 1
        codes = alphabet.encode(sequences, argument, learn=not self.is_fitted)
        if not any(map(len, sequences)) and not alphabet.states:
            return np.zeros(codes.shape, np.uint8)  # empty strings are all equal
        for row, sequence in enumerate(sequences):
            if len(sequence) != self.n_features:
                raise ValueError(
                    f"{argument}[{row}] has length {len(sequence)}, but metric='hamming' needs "
                    f"{self.n_features} throughout; 'levenshtein' and 'optimal_matching' take any"
                )
        if codes.min() == GAP:
            row, step = np.argwhere(codes == GAP)[0]
            raise ValueError(
                f"{argument} has a missing value in row {row}, at position {step}; fill it, or "
                "use metric='gower', which allows it"
            )
        return codes.astype(np.uint8) if codes.max() < 256 else codes


def holds_states(data: Any) -> bool:
    """Whether the rows are strings, or have text or categories in them."""
    data = records_as_table(data)
    if is_table(data) and has_plain_numbers(data):
        return False
    if is_table(data):
        columns = read_columns(data, "data", allow_lists=True).values()
        return any(column.categorical or _has_text(column.values) for column in columns)
    if is_sparse(data) or not isinstance(data, Sized) or len(data) == 0:
        return False
    return _has_text(data if isinstance(data, list | tuple) else np.asarray(data))


def _has_text(cells: Any) -> bool:
    """Judging by the first cell of a column, and by all of a row."""
    if isinstance(cells, np.ndarray) and cells.dtype.kind not in "OUST":
        return False
    first = next((cell for cell in cells if not is_missing(cell)), None)
    row = first if isinstance(first, list | tuple | np.ndarray) else [first]
    return any(isinstance(cell, str | bytes) for cell in row)


def _as_bytes(rows: Any, argument: str) -> NDArray[np.uint8]:
    if is_sparse(rows):
        raise TypeError(f"packed bits cannot be sparse; pass {argument}.toarray()")
    if rows.dtype != np.uint8 and not (is_byte := np.isin(rows, np.arange(256))).all():
        row, column = np.argwhere(~is_byte)[0]
        raise ValueError(
            f"{argument}[{row}, {column}] is {rows[row, column]}, but packed bits are bytes from 0 "
            f"to 255; for int8 or wider words pass {argument}.view(np.uint8)"
        )
    return np.asarray(rows, np.uint8)
