"""What every format is read into: a heading, and blocks of rows."""

from __future__ import annotations

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count, islice
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from .cells import normalize

# The line on which it starts, its cells, and its text ("" if that no longer spells the cells).
Record = tuple[int, list[str], str]
Cells = Sequence[str] | NDArray[Any]  # text, or an array of floats or dates

ALL = slice(None)
ROWS_IN_A_BLOCK = 500  # whose cells stay in the cache; 4,000 rows take 1.4 times as long


@dataclass
class Heading:
    """What is known of a file before its rows are read."""

    source_name: str
    unit: str = "row"  # what a block's `lines` count
    header: list[str] | None = None  # as written
    names: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # what was assumed
    delimiter: str | None = None  # of a text file
    encoding: str = "utf-8"
    decimals: dict[str, str | None] = field(default_factory=dict)  # None where either may be meant
    # What the file declares: categories, with their order if they have one; an index; lists.
    levels: dict[str, list[str] | None] = field(default_factory=dict)
    row_names: list[str] = field(default_factory=list)
    nested: list[str] = field(default_factory=list)

    def place(self, line: int) -> str:
        return f"{self.source_name}, {self.unit} {line}"

    def name_columns(self, header: list[str] | None, width: int) -> None:
        self.header = header
        written = [normalize(c) or f"column{i + 1}" for i, c in enumerate(header or [""] * width)]
        taken, suffixes = set(written), dict[str, Iterator[int]]()
        for name in written:
            if name in suffixes:
                spare = next(new for i in suffixes[name] if (new := f"{name}_{i}") not in taken)
                self.notes.append(f"another column named {name!r} is called {spare!r}")
                name = spare
            suffixes[name] = count(2)
            self.names.append(name)


class Block(Protocol):
    lines: NDArray[np.intp]

    def columns(self) -> Sequence[Cells]: ...

    def written(self, positions: Sequence[int], rows: slice = ALL) -> Sequence[Sequence[str]]:
        """These columns as the file spells them."""


class TextBlock:
    """Keeps the rows' text, which takes a tenth of the memory that their cells would."""

    def __init__(self, records: Sequence[Record], delimiter: str) -> None:
        texts = [text or join_cells(cells, delimiter) for _, cells, text in records]
        self.lines = np.array([line for line, _, _ in records], np.intp)
        self._text, self._ends = "".join(texts), np.cumsum([0, *map(len, texts)])
        self._delimiter = delimiter
        self._unread = [cells for _, cells, _ in records]  # spares the first reader a second split

    def texts(self, rows: slice = ALL) -> list[str]:
        """Each row as it stands in the file, without its line end."""
        spans = zip(self._ends[:-1][rows].tolist(), self._ends[1:][rows].tolist(), strict=True)
        return [self._text[start:end].rstrip("\r\n") for start, end in spans]

    def columns(self) -> Sequence[Cells]:
        rows, self._unread = self._unread, []
        return list(zip(*(rows or split_lines(self.texts(), self._delimiter)), strict=True))

    def written(self, positions: Sequence[int], rows: slice = ALL) -> Sequence[Sequence[str]]:
        columns = list(zip(*split_lines(self.texts(rows), self._delimiter), strict=True))
        return [columns[position] for position in positions]


def text_blocks(records: Iterator[Record], delimiter: str = ",") -> Iterator[TextBlock]:
    while part := list(islice(records, ROWS_IN_A_BLOCK)):
        yield TextBlock(part, delimiter)


def split_lines(lines: Iterable[str], delimiter: str, strict: bool = False) -> Iterator[list[str]]:
    """A space as the delimiter stands for any run of spaces and tabs."""
    if delimiter == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)


def join_cells(cells: Sequence[str], delimiter: str) -> str:
    quoting: Any = csv.QUOTE_ALL if delimiter == " " and not all(cells) else csv.QUOTE_MINIMAL
    # The writer quotes only the line breaks that it would itself write, so it is left at \r\n.
    csv.writer(text := io.StringIO(), delimiter=delimiter, quoting=quoting).writerow(cells)
    return text.getvalue().removesuffix("\r\n")
