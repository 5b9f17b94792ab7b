"""Tell the header from the titles above it and from the data below it."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from .cells import is_number, kind_of_cell, parse_number
from .errors import TableError

Row = Sequence[str]

_ROWS_TO_JUDGE_BY = 30
_FEWEST_TELLING_ROWS = 5  # fewer may all be unlike the first by chance
_YEARS = range(1800, 2201)
_BRACKETED = re.compile(r"[(\[].*[)\]]")
_UNIT = re.compile(r".{0,3}|\S{1,4}/\S{1,4}")


class Shape:
    """The usual width of the rows at the start of a file, and which of their columns measure."""

    def __init__(self, rows: Sequence[Row]) -> None:
        rows = [row for row in rows if not row[0].startswith("# ")] or rows
        lower = rows[len(rows) // 2 :]
        widths = Counter(len(row) for row in lower if any(map(is_number, row)))
        self.width = (widths or Counter(map(len, lower))).most_common(1)[0][0]
        sample = [row for row in lower if len(row) == self.width][:_ROWS_TO_JUDGE_BY]
        self.measured = []  # the columns of numbers or dates
        for position, column in enumerate(zip(*sample, strict=True)):
            kinds = Counter(map(kind_of_cell, column))
            if kinds["number"] + kinds["date"] > kinds["text"]:
                self.measured.append(position)

    def count(self, row: Row) -> tuple[int, int]:
        """How many values and how many words the row has in the columns that measure."""
        kinds = Counter(kind_of_cell(row[i]) for i in self.measured if i < len(row))
        return kinds["number"] + kinds["date"], kinds["text"]

    def is_data(self, row: Row) -> bool:
        n_values, n_words = self.count(row)
        return len(row) == self.width and n_values > n_words

    def is_title(self, row: Row) -> bool:
        n_filled = sum(bool(cell.strip()) for cell in row)
        if len(row) >= self.width and n_filled >= self.width - (not row[0].strip()):
            return False
        is_comment = row[0].startswith("#") and len(row) != self.width
        return is_comment or (n_filled <= max(1, self.width // 3) and not self.is_data(row))

    def is_names(self, row: Row) -> bool:
        n_values, n_words = self.count(row)
        return n_words > n_values and not self.is_title(row)


def find_top(rows: Sequence[Row], shape: Shape) -> tuple[int, int]:
    """Return the row that is the header if any is, and the row that follows a header."""
    top = next((i for i, row in enumerate(rows) if not shape.is_title(row)), 0)
    n_data = 0
    for i in range(top, len(rows) - 1):
        if shape.is_names(rows[i]) and len(rows[i]) <= shape.width:
            if i == top + 1 and shape.is_names(rows[top]) and len(rows[top]) == len(rows[i]):
                if _are_units(rows[i], rows[top]):
                    return top, i + 1
                n_values, n_words = shape.count(rows[i])
                if _is_whole_header(rows[top]) and (n_values or n_words == 1):
                    break  # the row is data with a fault, which is named later
            top = i
        elif (n_data := n_data + shape.is_data(rows[i])) > 1 or not shape.measured:
            break  # a single one, such as "Year,2024", may be part of a title
        elif n_data and shape.is_names(rows[top]) and len(rows[top]) == shape.width:
            break
    return top, top + 1


def is_header(first: Row, below: Sequence[Row], shape: Shape, place: str) -> bool:
    """Tell names from data, or raise where the row could be either."""
    first = [cell.strip() for cell in first]
    below = [row for row in below if len(row) == len(first)]
    if not below:
        return not all(kind_of_cell(cell) != "text" for cell in first)
    row_labels = [row[0].strip() for row in below]
    if len(first) > 2 and first[1:] == row_labels + first[1 + len(below) :]:
        return not is_number(first[0]) or parse_number(first[0], ".") != (0, "")  # a matrix
    numbered = [i for i in shape.measured if is_number(first[i])]
    if n_words := shape.count(first)[1]:
        # Names come before such labels as 0.5, so a word after a fraction is a mistyped number.
        return (
            n_words > len(numbered)
            or "." not in first[numbered[0]]
            or kind_of_cell(first[shape.measured[0]]) == "text"
        )
    if len(numbered) > 1 and all(_unit(first[i]) and not _unit(below[-1][i]) for i in numbered):
        return True  # such as 1h, 2h and 8h
    columns = [[row[i].strip() for row in below] for i in range(len(first))]
    words = [i for i, cell in enumerate(first) if kind_of_cell(cell) == "text"]
    n_recurring = sum(first[i] in columns[i] for i in words)
    verdict: bool | None
    if numbered:
        is_cornered = not first[0] and all(columns[0]) and len(set(columns[0])) == len(below)
        labels = [first[i] for i in numbered]
        verdict = is_cornered or _are_labels(labels, [columns[i] for i in numbered], bool(words))
        verdict = False if verdict is None and n_recurring else verdict
    elif shape.count(first)[0]:  # dates, which label columns if they stand above numbers
        verdict = any(
            kind_of_cell(first[i]) == "date" and is_number(columns[i][0]) for i in shape.measured
        )
    else:
        verdict = True if not n_recurring else False if 2 * n_recurring > len(words) > 1 else None
    if verdict is None:
        raise TableError(
            f"{place} could be names or data, so the header may be missing. Say which with",
            ("header", False),
        )
    return verdict


def _is_whole_header(row: Row) -> bool:
    is_prose = row[0].startswith("#") or row[0].endswith(":") or len(row[0].split()) > 2
    return not is_prose and all(row[1:]) and not any(map(is_number, row))


def _are_units(row: Row, above: Row) -> bool:
    cells = [cell.strip() for cell in row]
    if all(_BRACKETED.fullmatch(cell) for cell in cells if cell):
        return True
    is_short = all(_BRACKETED.fullmatch(cell) or _UNIT.fullmatch(cell) for cell in cells)
    is_repeated = len(set(cells)) < len(cells)
    is_unlike_data = not cells[0] or is_repeated or sum(map(bool, cells)) > 2
    return is_short and is_unlike_data and _is_whole_header(above) and not any(map(is_number, row))


def _value(cell: str) -> float:
    return (parse_number(cell, ".") or parse_number(cell, ",") or (float("nan"),))[0]


def _unit(cell: str) -> str:
    return (parse_number(cell, ".") or (0, ""))[1]


def _are_labels(cells: Row, columns: Sequence[Row], has_words: bool) -> bool | None:
    """Whether numbers head their columns, as years or wavelengths do. None if it is unclear."""
    values = list(map(_value, cells))
    steps = {round(b - a, 9) for a, b in pairwise(values)}
    if len(set(values)) < len(values):
        return False
    is_whole, is_even = all(map(str.isdecimal, cells)), len(steps) == 1
    are_years = is_whole and all(int(cell) in _YEARS for cell in cells)
    if is_whole and steps == {1} and values[0] in (0, 1) and len(values) > 3:
        return True
    if are_years and is_even and abs(min(steps)) in (1, 2, 5, 10):
        return any(_value(column[0]) not in _YEARS for column in columns) or None
    if len(columns[0]) < _FEWEST_TELLING_ROWS:
        return False
    is_apart = all(map(_is_far_from, values, columns))
    if is_whole and not any(
        all(re.fullmatch(r"-?\d*", c) for c in row) for row in zip(*columns, strict=True)
    ):
        return True if is_apart or steps in ({1}, {-1}) or (is_even and len(values) > 2) else None
    if is_apart and (are_years or (is_even and len(values) > 2)):
        return True
    is_ordered = len(values) > 1 and (min(steps) > 0 or max(steps) < 0)
    is_count = has_words and steps == {1} and values[0] in (0, 1) and len(values) > 2
    return None if (is_apart and is_ordered) or is_count else False


def _is_far_from(value: float, column: Row) -> bool:
    others = [other for other in map(_value, column) if other == other]
    low, high = min(others, default=value), max(others, default=value)
    return not low - (high - low) <= value <= high + (high - low)
