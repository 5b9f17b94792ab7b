"""Tell the header from the titles above it and from the data below it."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from .cells import is_number, kind_of_cell, parse_number

Row = Sequence[str]

_ROWS_TO_JUDGE_BY = 30
_FEWEST_TELLING_ROWS = 5  # fewer may all be unlike the first by chance
_UNIT = re.compile(r"\s*([(\[].*[)\]]|\S{0,3}|\S{1,4}/\S{1,4})\s*")


class Shape:
    """The usual width of the rows at the start of a file, and which of their columns measure."""

    def __init__(self, rows: Sequence[Row]) -> None:
        rows = [row for row in rows if not row[0].startswith("# ")] or rows
        lower = rows[len(rows) // 2 :]
        widths = Counter(len(row) for row in lower if any(map(is_number, row)))
        self.width = (widths or Counter(map(len, lower))).most_common(1)[0][0]
        sample = [row for row in lower if len(row) == self.width][:_ROWS_TO_JUDGE_BY]
        kinds = [Counter(map(kind_of_cell, column)) for column in zip(*sample, strict=True)]
        self.measured = [i for i, n in enumerate(kinds) if n["number"] + n["date"] > n["text"]]

    def lead_of_values(self, row: Row) -> int:
        """How many more values than words the row has in the columns that measure."""
        kinds = Counter(kind_of_cell(row[i]) for i in self.measured if i < len(row))
        return kinds["number"] + kinds["date"] - kinds["text"]

    def is_data(self, row: Row) -> bool:
        return len(row) == self.width and self.lead_of_values(row) > 0

    def is_title(self, row: Row) -> bool:
        n_filled = sum(bool(cell.strip()) for cell in row)
        if len(row) >= self.width and n_filled >= self.width - (not row[0].strip()):
            return False
        is_comment = row[0].startswith("#") and len(row) != self.width
        return is_comment or (n_filled <= max(1, self.width // 3) and not self.is_data(row))

    def is_names(self, row: Row) -> bool:
        return len(row) <= self.width and self.lead_of_values(row) < 0 and not self.is_title(row)


def find_top(rows: Sequence[Row], shape: Shape) -> tuple[int, int]:
    """Return the row that is the header if any is, and the row that follows a header."""
    top, n_data = next((i for i, row in enumerate(rows) if not shape.is_title(row)), 0), 0
    for i in range(top, len(rows) - 1):
        if i == top + 1 and _is_plain_header(rows[top], shape):
            if _are_units(rows[i], shape):
                return top, i + 1
            if shape.lead_of_values(rows[i]) >= -1 or any(map(is_number, rows[i])):
                break  # data, whose faults are named later
        if shape.is_names(rows[i]):
            top = i
        elif (n_data := n_data + shape.is_data(rows[i])) > 1 or not shape.measured:
            break  # a single one, such as "Year,2024", may be part of a title
    return top, top + 1


def is_header(first: Row, below: Sequence[Row], shape: Shape) -> bool | None:
    """Tell names from data. None if the row could be either."""
    first, below = list(map(str.strip, first)), [row for row in below if len(row) == len(first)]
    kinds = list(map(kind_of_cell, first))
    if not below:
        return "text" in kinds
    columns = [list(map(str.strip, column)) for column in zip(*below, strict=True)]
    if len(first) > 2 and first[1 : len(below) + 1] == columns[0]:  # names above and beside
        return _value(first[0]) != 0
    measured = [i for i in shape.measured if i < len(first)]
    numbered = [i for i in measured if kinds[i] == "number"]
    if misfits := [i for i in measured if kinds[i] == "text"]:
        # Names come before such labels as 0.5, so a word after a fraction is a mistyped number.
        return not any("." in first[i] for i in numbered if i < misfits[0])
    if numbered[1:] and all(
        first[i][-1].isalpha() and columns[i][0][-1:].isdigit() for i in numbered
    ):
        return True  # such as 1h and 2h above bare numbers
    if dated := [i for i in measured if kinds[i] == "date"]:
        return is_number(columns[dated[0]][0])
    words = [i for i, kind in enumerate(kinds) if kind == "text"]
    n_recurring = sum(first[i] in columns[i] for i in words)
    if not numbered:
        return True if not n_recurring else False if 2 * n_recurring > len(words) > 1 else None
    if not first[0] and len(set(columns[0]) - {""}) == len(below):
        return True  # the corner above the rows' names
    verdict = _are_labels([first[i] for i in numbered], [columns[i] for i in numbered])
    return False if verdict is None and n_recurring else verdict


def _is_plain_header(row: Row, shape: Shape) -> bool:
    is_prose = row[0].startswith("#") or row[0].endswith(":") or len(row[0].split()) > 2
    is_whole = len(row) == shape.width and all(row[1:-1]) and not any(map(is_number, row))
    return is_whole and not is_prose and shape.is_names(row)


def _are_units(row: Row, shape: Shape) -> bool:
    """Units, or a rule of dashes. One short word alone may be a faulty cell."""
    n_words, text = -shape.lead_of_values(row), "".join(row)
    is_short = all(map(_UNIT.fullmatch, row)) and not any(map(is_number, row))
    is_telling = n_words > 1 or (n_words == 1 and bool(re.search(r"[^\w\s]", text)))
    return (is_short and is_telling) or not text.strip("-=_:+ ")


def _are_labels(cells: Row, columns: Sequence[Row]) -> bool | None:
    """Whether numbers head their columns, as years or wavelengths do. None if it is unclear."""
    values = np.array(list(map(_value, cells)))
    steps = {round(b - a, 9) for a, b in pairwise(values.tolist())}
    is_whole, is_even = all(map(str.isdecimal, cells)), len(steps) == 1
    below = np.array([list(map(_value, column[:_ROWS_TO_JUDGE_BY])) for column in columns])
    low, high = np.fmin.reduce(below, axis=1), np.fmax.reduce(below, axis=1)
    are_years = is_whole and 1800 <= values.min() <= values.max() <= 2200
    if is_whole and steps == {1} and values[0] in (0, 1) and len(values) > 3:
        return True
    if are_years and is_even and abs(min(steps)) in (1, 2, 5, 10):
        return bool(low.min() < 1800 or high.max() > 2200) or None
    if len(set(cells)) < len(cells) or len(columns[0]) < _FEWEST_TELLING_ROWS:
        return False
    with np.errstate(all="ignore"):
        is_apart = ((values < 2 * low - high) | (values > 2 * high - low)).all()
    is_run = steps in ({1}, {-1}) or (is_even and len(values) > 2)
    if is_whole and all(re.search("[.,]", "".join(row)) for row in zip(*columns, strict=True)):
        return True if is_apart or is_run else None
    if is_apart and (are_years or is_run):
        return True
    return None if is_apart and steps and min(steps) * max(steps) > 0 else False


def _value(cell: str) -> float:
    return (parse_number(cell, ".") or parse_number(cell, ",") or (np.nan,))[0]
