"""Metrics that suit fingerprints, whose bits may come packed into bytes."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from cymedoids._core.source.lookalikes import check_not_packed
from cymedoids._metrics.vectors import VectorMetric
from cymedoids._validation import check_flag, is_sparse


class BitMetric(VectorMetric):
    parameter_names = ("packed",)
    scalable = False

    def __init__(self, name: str, packed: bool | None = None) -> None:
        super().__init__(name)
        self.packed = check_flag("packed", packed)
        self.parameters = np.array([bool(self.packed)], float)

    def read(self, data: Any, argument: str) -> Any:
        rows = self._read_bits(data, argument)
        self._settle(rows, rows)
        return rows

    def read_pair(self, X: Any, Y: Any) -> tuple[Any, Any]:
        pair = self._read_bits(X, "X"), self._read_bits(Y, "Y")
        self._settle(*pair)
        return pair

    def _read_bits(self, data: Any, argument: str) -> Any:
        rows = super().read(data, argument)
        return _as_bytes(rows, argument) if self.packed else rows

    def _settle(self, rows: Any, others: Any) -> None:
        if self.packed is None and not (is_sparse(rows) or is_sparse(others)):
            check_not_packed(rows, others)
        self.packed = bool(self.packed)


def _as_bytes(rows: Any, argument: str) -> NDArray[np.uint8]:
    if is_sparse(rows):
        raise TypeError(f"packed bits cannot be sparse; pass {argument}.toarray()")
    if rows.dtype != np.uint8 and not (is_byte := np.isin(rows, np.arange(256))).all():
        row, column = np.argwhere(~is_byte)[0]
        raise ValueError(
            f"{argument}[{row}, {column}] is {rows[row, column]}, but packed bits are bytes from 0 "
            f"to 255; for wider words pass {argument}.view(np.uint8)"
        )
    return np.asarray(rows, np.uint8)
