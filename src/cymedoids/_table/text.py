"""Delimited text as records, split by the standard library."""

from __future__ import annotations

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice, pairwise, takewhile
from typing import TextIO

from .blocks import Heading, Record, split_lines
from .cells import is_number, kind_of_cell
from .errors import LONGEST_LINE, TableError

# Where two fit equally, the later one is part of the cells, as decimal commas are.
_DELIMITERS = "\t;|, "
_CHARACTERS_TO_JUDGE_BY = 50_000  # and the line that they end in
_FEWEST_LINES_TO_JUDGE_BY = 5


def read_records(
    text: TextIO, heading: Heading, delimiter: str | None, decimal: str | None, skip: int
) -> Iterator[Record]:
    heading.unit = "line"
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_LINE))
    lines = islice(_lines(text, heading), skip, None)
    start, n_characters = list(islice(lines, _FEWEST_LINES_TO_JUDGE_BY)), 0
    while n_characters < _CHARACTERS_TO_JUDGE_BY and (line := next(lines, "")):
        start.append(line)
        n_characters += len(line)
    first = start[0] if start else ""
    if 4 * first.count("\0") > len(first):
        cause = f"{heading.source_name} holds NUL characters, so it is binary or UTF-16"
        raise TableError(f"{cause}. For the latter, pass", ("encoding", "utf-16-le"))
    if declared := re.fullmatch(r'"?sep=([^"\w])"?\W*', first, re.IGNORECASE):
        heading.notes.append(f"line {skip + 1} names the separator")
        delimiter, skip, start = delimiter or declared[1], skip + 1, start[1:]
    elif not delimiter and first.strip().isdecimal() and any(s.split()[1:] for s in start[1:3]):
        start += lines
        if records := _phylip_records(start, skip + 1):
            heading.delimiter, heading.row_names = " ", ["column1"]
            heading.notes.append(f"line {skip + 1} counts the rows, as in PHYLIP's format")
            return iter(records)
    heading.delimiter = delimiter or _find_delimiter(start, decimal)
    return _records(chain(start, lines), skip + 1, heading.delimiter, heading)


def _lines(text: TextIO, heading: Heading) -> Iterator[str]:
    while line := text.readline(LONGEST_LINE + 1):
        if len(line) > LONGEST_LINE:
            limit = f"the limit of {LONGEST_LINE:,} characters"
            raise TableError(f"{heading.source_name} has a line beyond {limit}")
        yield line


def _records(lines: Iterator[str], line: int, delimiter: str, heading: Heading) -> Iterator[Record]:
    taken: list[str] = []  # the lines of the record that is being split

    def noted_lines() -> Iterator[str]:
        for text in lines:
            taken.append(text)
            yield text
        if taken:
            raise csv.Error("the file ends within a cell")

    try:
        for cells in split_lines(noted_lines(), delimiter):
            if len(taken) > 1 and _swallows_rows(cells, taken, delimiter):
                raise TableError(
                    f"{heading.place(line)} has a lone quote, which takes the rows up to the next "
                    "one into its cell. If it is a ditto mark, write the value"
                )
            yield line, cells, "".join(taken)
            line += len(taken)
            taken.clear()
    except csv.Error:  # also for a cell that is longer than any line
        raise TableError(f"{heading.place(line)} opens a quote that is not closed") from None


def _swallows_rows(cells: list[str], lines: list[str], delimiter: str) -> bool:
    """Whether a cell of several lines is really the rows between two stray quotes."""
    try:
        list(split_lines(lines, delimiter, strict=True))
    except csv.Error:
        return True
    return any(
        delimiter in (cell[:1], cell[-1:])
        and 0 < (cell.count("\n") or cell.count("\r")) * (len(cells) - 1) == cell.count(delimiter)
        for cell in cells
    )


def _find_delimiter(start: Sequence[str], decimal: str | None) -> str:
    """Return the delimiter that cuts the most lines into equal rows, or into a triangle."""
    lines = [line.strip("\r\n") for line in start if line.strip() and line[0] != "#"] or start

    def fit(delimiter: str) -> int:
        widths = [len(cells) for cells in split_lines(lines, delimiter)]
        if widths[3:] and {b - a for a, b in pairwise(widths[1:])} in ({1}, {-1}):
            return len(widths)
        return max(Counter(width for width in widths if width > 1).values(), default=0)

    if not lines or _is_one_column(lines, decimal):
        return ";"  # which no number holds
    words = lines[len(lines) // 2].split()
    if len(words) > 1 and all(is_number(word) and word[-1] != "," for word in words):
        return max("\t ", key=fit)
    has_spaced_cells = any(is_number(word) or word.startswith('"') for word in words)
    best = max(_DELIMITERS if has_spaced_cells else _DELIMITERS.strip(" "), key=fit)
    return best if fit(best) else ","


def _is_one_column(lines: Sequence[str], decimal: str | None) -> bool:
    """Cells such as 8,5 or 7 kg also read as two, so a single name or `decimal` must tell."""
    has_name = not is_number(lines[0]) and not re.search(r'[\t;|,"]', lines[0])
    cells = [cell.strip(" ") for cell in (lines[1:] if has_name else lines)]
    return (
        (has_name or decimal == ",")
        and any("," in cell or 0 < cell.count(" ") != lines[0].count(" ") for cell in cells)
        and all("\t" not in cell and kind_of_cell(cell) != "text" for cell in cells)
    )


def _phylip_records(lines: Sequence[str], first_line: int) -> list[Record]:
    """A count, then a name and its distances for each row, which may go on in indented lines."""
    n_rows, records = int(lines[0]), list[Record]()
    filled = [(line, text) for line, text in enumerate(lines[1:], first_line + 1) if text.strip()]
    for line, text in filled:
        words = text.split()
        if records and len(filled) > n_rows and text[0].isspace():
            records[-1][1].extend(words)
        else:
            name = [words[0], *takewhile(lambda word: not is_number(word), words[1:])]
            records.append((line, [" ".join(name), *words[len(name) :]], ""))
    is_matrix = len(records) == n_rows <= max(len(cells) for _, cells, _ in records)
    return records if is_matrix else []
