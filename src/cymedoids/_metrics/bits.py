"""Metrics that suit fingerprints, whose bits may come packed into bytes."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from cymedoids._metrics.vectors import VectorMetric
from cymedoids._validation import check_flag, is_sparse


class BitMetric(VectorMetric):
    def __init__(self, name: str, packed: bool | None = None) -> None:
        self.packed = bool(check_flag("packed", packed))
        super().__init__(name, packed=int(self.packed))
        self.in_doubt = packed is None

    def read_rows(self, data: Any, argument: str) -> Any:
        rows = super().read_rows(data, argument)
        return _as_bytes(rows, argument) if self.packed else rows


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
