"""Tables that parse without a fault, but would not mean what their author meant."""

from __future__ import annotations

import re

import numpy as np
from numpy.typing import NDArray

from .table import Table, TableError
from .words import Words

_GROUPED = re.compile(r"-?[1-9]\d{0,2}(\.\d{3})+")
_TOTAL = re.compile(r"(grand |sub)?totals?:?|sum|summe|gesamt|all", re.IGNORECASE)


def refuse_thousands_points(table: Table) -> None:
    """Where commas are decimal marks and so not separators, 1.309 beside 375 is a whole number."""
    if table.delimiter == ",":
        return
    suspect = None
    for name, column in table.first_cells.items():
        if isinstance(table.columns[name], Words):
            continue
        pointed = {row: cell for row, cell in enumerate(column) if "." in cell}
        if not all(map(_GROUPED.fullmatch, pointed.values())):
            return  # such a point can only be a decimal mark
        if pointed and any(cell.isdecimal() for cell in column):
            row, cell = next(iter(pointed.items()))
            suspect = suspect or f"{table.describe(row, name)} holds {cell!r}"
    if suspect:
        raise TableError(
            f"{suspect}, where the point may separate thousands. Remove such separators or, "
            "if it is a decimal point, pass",
            ("decimal", "."),
        )


def refuse_total_row(table: Table) -> None:
    """A last row that adds up the others would become a cluster of its own."""
    if table.n_rows < 4:
        return
    columns = table.columns.values()
    labelled = any(isinstance(v, Words) and _TOTAL.fullmatch(v[-1]) for v in columns)
    numbers = [v for v in columns if not isinstance(v, Words) and v.dtype == np.float64]
    filled = [values for values in numbers if np.isfinite(values[-1])]
    if labelled:
        is_total = any(map(_ends_in_its_sum, filled))
    else:
        is_total = len(filled) > 1 and table.n_rows > 10 and all(map(_ends_in_its_sum, filled))
    if is_total:
        raise TableError(
            f"{table.locate(table.n_rows - 1)} is a total of the rows above it; remove it"
        )


def _ends_in_its_sum(values: NDArray[np.float64]) -> bool:
    above = values[:-1]
    with np.errstate(all="ignore"):
        is_sum = np.isclose(values[-1], np.nansum(above), rtol=1e-4, atol=0)
    return bool(is_sum and np.count_nonzero(np.nan_to_num(above)) > 2)
