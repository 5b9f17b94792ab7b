"""Columns that only name or number their rows. The command's reader shares these rules."""

from __future__ import annotations

import re
from collections.abc import Hashable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cymedoids._metrics.gower_cells import Cells

IDENTIFIER = re.compile(
    r"(?i:(.*[ _.-])?(id|uuid)|id[ _.-].*|index|idx|row[ _.]?(names?|number|num)"
    r"|zip([ _]?code)?|post(al)?[ _]?code|unnamed: \d+|__index_level_\d+__)|.*[a-z]I[Dd]"
)
# Capitals do not show where a word ends, as they do in CustomerID.
_MEASURED_IN_ID = "HUMID|LIPID|ACID|FLUID|LIQUID|SOLID|TURBID|STEROID|THYROID|COVID|PAID|BID"
# These also name votes and seats, so they identify a row only if no value repeats.
IDENTIFIER_IF_UNIQUE = re.compile(
    r"(?i:(.*[ _.-])?(no\.?|nr\.?|#)|.+[ _.-]number|row|phone)"
    rf"|(?!(.*[ _.-])?({_MEASURED_IN_ID})$).+ID"
)
_PART_OF_TIME = "year|month|week|weekday|day|hour|minute|second"
# What is measured in steps of one. A capital X is R's name for the row names that it saved.
STEPPED = re.compile(
    rf"x|t|(?i:(.*[ _.-])?({_PART_OF_TIME}|age|time|depth|height|length|size|distance|dose"
    r"|temperature|wavelength)s?([ _.(-].*)?)"
)
FEWEST_NUMBERED_ROWS = 10  # in a shorter table, 1, 2, 3 may well be measurements
FEWEST_UNIQUE = 20  # and fewer counts may all differ by chance
LEAST_SHARE_OF_NAMES = 0.9  # different values among the rows; some people share a name


def counts_by_one(values: NDArray[Any]) -> bool:
    return bool(float(values[0]).is_integer() and (values[1:] == values[:-1] + 1).all())


def reason_to_leave_out(name: Hashable, cells: Cells) -> str | None:
    """Under Gower, names would add the same to every distance, and row numbers would sort."""
    values = cells.values
    if len(values) < FEWEST_NUMBERED_ROWS or cells.column.levels is not None:
        return None
    if values.dtype.kind in "OUST":
        return "names" if len(cells.distinct) > LEAST_SHARE_OF_NAMES * len(values) else None
    if not isinstance(name, str) or values.dtype.kind not in "fiu" or name == "NO":  # nitric oxide
        return None
    if not STEPPED.fullmatch(name) and values[0] in (0, 1) and counts_by_one(values):
        return "row numbers"
    is_telling = len(values) >= FEWEST_UNIQUE and IDENTIFIER_IF_UNIQUE.fullmatch(name)
    if (is_telling or IDENTIFIER.fullmatch(name)) and (values == np.floor(values)).all():
        return "identifiers" if len(cells.distinct) == len(values) else None
    return None
