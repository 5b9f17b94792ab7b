"""Delimited text as records, split by the standard library."""

from __future__ import annotations

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice, pairwise
from typing import IO

from .blocks import Heading, Options, Record, split_lines
from .cells import is_number, kind_of_cell
from .errors import LONGEST_LINE, TableError

# Where two fit equally, the later one is part of the cells, as decimal commas are.
_DELIMITERS = "\t;|, "
_MOST_LINES_AT_START = 1000
_LINES_TO_JUDGE_BY = 200  # that are no comments
_CHARACTERS_TO_JUDGE_BY = 1_000_000


def read_records(stream: IO[bytes], heading: Heading, options: Options) -> Iterator[Record]:
    heading.unit = "line"
    lines = islice(decoded_lines(stream, heading, options.encoding), options.skip, None)
    first_line, start = options.skip + 1, _first_lines(lines)
    if start and 4 * start[0].count("\0") > len(start[0]):
        raise TableError(
            f"{heading.source_name} holds NUL characters, so it is binary or UTF-16. For the "
            "latter, pass",
            ("encoding", "utf-16-le"),
        )
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_LINE))
    heading.delimiter = options.delimiter
    if start and (declared := re.fullmatch(r'"?sep=([^"\w])"?\W*', start[0], re.IGNORECASE)):
        heading.notes.append(f"line {first_line} names the separator")
        heading.delimiter = heading.delimiter or declared[1]
        first_line, start = first_line + 1, start[1:]
    if start and not heading.delimiter and _may_be_phylip(start):
        start += lines
        if records := _phylip_records(start, first_line):
            heading.delimiter, heading.row_names = " ", ["column1"]
            heading.notes.append(f"line {first_line} counts the rows, as in PHYLIP's format")
            return iter(records)
    heading.delimiter = heading.delimiter or _find_delimiter(start, options.decimal)
    return _records(chain(start, lines), first_line, heading.delimiter, heading)


def decoded_lines(
    stream: IO[bytes], heading: Heading, encoding: str, longest: int = LONGEST_LINE
) -> Iterator[str]:
    try:
        "".encode(encoding)  # some codecs, such as hex, are not for text
    except LookupError:
        raise TableError(f"encoding {encoding!r} is unknown; try 'cp1252'") from None
    # A copy keeps the input's mark, without which Excel garbles it.
    is_marked = stream.read(3) == codecs.BOM_UTF8 and codecs.lookup(encoding).name == "utf-8"
    heading.encoding = "utf-8-sig" if is_marked else encoding
    stream.seek(0)
    text = io.TextIOWrapper(stream, heading.encoding, newline="")
    try:
        while line := text.readline(longest + 1):
            if len(line) > longest:
                raise TableError(
                    f"{heading.source_name} has a line beyond the limit of {longest:,} characters"
                )
            yield line
    except UnicodeError:
        raise TableError(
            f"{heading.source_name} is not {encoding} text. Save it as UTF-8 or name its encoding, "
            "such as utf-16 or",
            ("encoding", "cp1252"),
        ) from None
    finally:
        if not stream.closed:
            text.detach()  # the stream is closed by its owner


def _first_lines(lines: Iterator[str]) -> list[str]:
    start, n_telling, n_characters = [], 0, 0
    for line in islice(lines, _MOST_LINES_AT_START):
        start.append(line)
        n_telling += not line.startswith("#")
        n_characters += len(line)
        if n_telling == _LINES_TO_JUDGE_BY or (
            n_characters > _CHARACTERS_TO_JUDGE_BY and start[4:]
        ):
            break
    return start


def _records(lines: Iterator[str], line: int, delimiter: str, heading: Heading) -> Iterator[Record]:
    taken: list[str] = []  # the lines of the record that is being split

    def unclosed() -> TableError:
        return TableError(f"{heading.place(line)} opens a quote that is not closed")

    def noted_lines() -> Iterator[str]:
        for text in lines:
            taken.append(text)
            yield text
        if taken:
            raise unclosed()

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
    except csv.Error:  # a cell that is longer than any line
        raise unclosed() from None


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
    filled = [line.strip("\r\n") for line in start if line.strip()]
    lines = [line for line in filled if not line.startswith("#")] or filled
    if not lines:
        return ","
    if _is_one_column(lines, decimal):
        return ";"  # which no number holds

    def fit(delimiter: str) -> int:
        widths = [len(cells) for cells in split_lines(lines, delimiter)]
        steps = Counter(below - above for above, below in pairwise(widths))
        if len(widths) > 3 and max(steps[1], steps[-1]) >= len(widths) - 2:
            return len(widths)
        return max(Counter(width for width in widths if width > 1).values(), default=0)

    words = lines[len(lines) // 2].split()
    if len(words) > 1 and all(is_number(word) and word[-1] != "," for word in words):
        return max("\t ", key=fit)
    has_spaced_cells = any(is_number(word) or word.startswith('"') for word in words)
    best = max(_DELIMITERS if has_spaced_cells else _DELIMITERS.strip(" "), key=fit)
    return best if fit(best) else ","


def _is_one_column(lines: Sequence[str], decimal: str | None) -> bool:
    """Cells such as 8,5 or 7 kg also read as two, so a single name or `decimal` must tell."""
    has_name = not is_number(lines[0]) and not re.search(r'[\t;|,"]', lines[0])
    cells = lines[1:] if has_name else lines
    if not (has_name or decimal == ",") or any("\t" in cell for cell in cells):
        return False
    if cells and len(lines[0].split()) == len(cells[0].split()) > 1:
        return False  # a name for each part
    return all(kind_of_cell(cell.strip()) != "text" for cell in cells) and any(
        re.search("[, ]", cell.strip()) for cell in cells
    )


def _may_be_phylip(start: Sequence[str]) -> bool:
    return start[0].strip().isdecimal() and any(len(line.split()) > 1 for line in start[1:3])


def _phylip_records(lines: Sequence[str], first_line: int) -> list[Record] | None:
    """A count, then a name and its distances for each row, which may go on in indented lines."""
    n_rows, rows = int(lines[0]), list[tuple[int, list[str]]]()
    is_wrapped = sum(bool(text.strip()) for text in lines[1:]) > n_rows
    for line, text in enumerate(lines[1:], first_line + 1):
        if rows and is_wrapped and text[0].isspace():
            rows[-1][1].extend(text.split())
        elif text.strip():
            rows.append((line, text.split()))
    if len(rows) != n_rows:
        return None
    square, lower = [n_rows] * n_rows, range(n_rows)
    for counts in (square, range(1, n_rows + 1), range(n_rows, 0, -1), lower, lower[::-1]):
        records = [
            (line, [" ".join(words[: len(words) - n]), *words[len(words) - n :]], "")
            for (line, words), n in zip(rows, counts, strict=True)
            if len(words) > n
        ]
        if len(records) == n_rows and all(is_number(c[1]) for _, c, _ in records if c[1:]):
            return records
    return None
