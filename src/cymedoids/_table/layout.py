"""Find the delimiter and the header of delimited text, from its first rows."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from . import cells
from .block import Block
from .table import TableError

# The comma comes last: where two fit equally, the commas are decimal marks.
_DELIMITERS = "\t;|,"


def find_delimiter(lines: Sequence[str], decimal: str) -> str:
    """Return the delimiter that cuts the most lines into the same number of cells."""
    if _is_column_with_decimal_commas(lines, decimal):
        return ";"  # which goes with them
    text = "".join(lines).encode()

    def fit(delimiter: str) -> float:
        block = Block(text, delimiter)
        widths = [len(block.cells(record)) for record in range(len(block))] or [1]
        usual, count = Counter(widths).most_common(1)[0]
        return (usual > 1) * (count / len(widths) + (widths[0] == usual))

    best = max(_DELIMITERS, key=fit)
    if fit(best):
        return best
    last = lines[-1].split()
    are_numbers = len(last) > 1 and all(cells.is_number(cell, ".") for cell in last)
    if are_numbers and (fit(" ") == 2 or lines[0].startswith("# ")):
        return " "  # as numpy.savetxt writes
    return ","


def check_no_title(rows: Sequence[list[str]], lines: Sequence[int], source_name: str) -> None:
    """Refuse a first row that is clearly narrower than the table under it."""
    filled = [sum(map(bool, map(str.strip, row))) for row in rows]
    widest = max(filled)
    if filled[0] == widest or (filled[0] == widest - 1 and not rows[0][0].strip()):
        return  # pandas and R leave the column of row names unnamed
    start = next(i for i, count in enumerate(filled) if count >= max(widest - 1, 2))
    above_data = filled[0] == len(rows[0]) > 1 and all(
        cells.kind_of_cell(cell) == "number" for cell in rows[start][-2:]
    )
    if above_data:
        return  # a header over rows that are too long, which the parser reports
    if start > 0 and (2 * filled[0] <= widest or len(rows[0]) == len(rows[start])):
        raise TableError(
            f"{source_name}, line {lines[0]} fills {filled[0]} of {widest} columns, so it looks "
            f"like a title above the header. Remove it or, if the table starts on line "
            f"{lines[start]}, pass",
            ("skip", lines[start] - 1),
        )


def has_header(rows: Sequence[list[str]], place: str) -> bool:
    """Tell names from data in the first row, or raise where it could be either."""
    first = [cell.strip() for cell in rows[0]]
    kinds = [cells.kind_of_cell(cell) for cell in first]
    numbers = [cell for cell, kind in zip(first, kinds, strict=True) if kind == "number"]
    if _are_column_labels(numbers) and ("text" in kinds or numbers[0] == "0"):
        return True
    if numbers and first == ["", *map(str, range(len(numbers)))]:
        return True  # an unnamed data frame or series, with its index
    if numbers and "text" not in kinds and not (_ascend(numbers) or _is_lone_zero(rows)):
        return False
    suspects = numbers or _recurring_words(rows)
    if suspects:
        raise TableError(
            f"{place} holds {suspects[0]!r}, which looks like data, so the header may be missing. "
            "Say whether the line is a header with",
            ("header", False),
        )
    return True


def column_names(header: Sequence[str], place: str) -> list[str]:
    names = [cells.normalize(cell) or f"column{i + 1}" for i, cell in enumerate(header)]
    name, count = Counter(names).most_common(1)[0]
    if count > 1:
        raise TableError(f"{place}: {count} columns of the header are named {name!r}; rename them")
    return names


def _is_column_with_decimal_commas(lines: Sequence[str], decimal: str) -> bool:
    """Such a column also reads as two of integers, so its first line or `decimal` must tell."""
    has_name = not any(delimiter in lines[0] for delimiter in _DELIMITERS)
    numbers = lines[1:] if has_name else lines
    return (
        (has_name or decimal == ",")
        and any("," in line for line in numbers)
        and not any("\t" in line for line in numbers)  # which a number may be padded with
        and cells.parse_numbers(numbers, ",") is not None
    )


def _recurring_words(rows: Sequence[list[str]]) -> list[str]:
    """The first row's cells that stand again below, in a table with no number to go by."""
    if any(cells.kind_of_cell(cell.strip()) == "number" for row in rows[1:] for cell in row):
        return []
    below = {(i, cell.strip()) for row in rows[1:] for i, cell in enumerate(row)}
    return [cell for i, cell in enumerate(map(str.strip, rows[0])) if cell and (i, cell) in below]


def _are_column_labels(numbers: Sequence[str]) -> bool:
    """Whether these are years in even steps, or the 0, 1, 2 of an unnamed data frame."""
    if len(numbers) < 2 or not all(cell.isdecimal() for cell in numbers):
        return False
    values = [int(cell) for cell in numbers]
    steps = {b - a for a, b in pairwise(values)}
    years = 1800 <= values[0] < values[-1] <= 2200 and len(steps) == 1 and steps <= {1, 5, 10}
    return years or (len(values) > 3 and values == list(range(len(values))))


def _is_lone_zero(rows: Sequence[list[str]]) -> bool:
    """Whether a 0 stands above fractions, as pandas heads a column that has no name."""
    return rows[0] == ["0"] and len(rows) > 1 and all("." in row[0] for row in rows[1:])


def _ascend(numbers: Sequence[str]) -> bool:
    """Whether these could label columns, as wavelengths or hours do."""
    values = cells.parse_numbers(numbers, ".")
    return values is not None and len(values) > 1 and bool((values[1:] > values[:-1]).all())
