"""CSV and its relatives, read in blocks so that memory holds the values and not the text."""

from __future__ import annotations

import codecs
import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, compress, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._progress import Reporter
from . import cells, layout
from .source import Source
from .table import Table, TableError

BLOCK_CHARACTERS = 1 << 18
_ROWS_FOR_LAYOUT = 50

Block = tuple[NDArray[np.intp], list[str]]  # each record's first line number, and its text


class DelimitedTable(Table):
    def __init__(
        self,
        source: Source,
        delimiter: str | None,
        decimal: str,
        header: bool | None,
        skip: int,
        encoding: str,
        reporter: Reporter | None,
    ) -> None:
        if delimiter is not None and (len(delimiter) != 1 or delimiter in '"\r\n'):
            raise TableError(f"delimiter must be one character, such as ';', not {delimiter!r}")
        if decimal not in (".", ","):
            raise TableError(f"decimal must be '.' or ',', not {decimal!r}")
        if skip < 0:
            raise TableError(f"skip must be a number of lines, not {skip}")
        try:
            "".encode(encoding)  # some codecs, such as hex, are not for text
            is_utf8 = codecs.lookup(encoding).name == "utf-8"
        except LookupError:
            raise TableError(f"encoding {encoding!r} is unknown; try 'cp1252'") from None
        self._codec = "utf-8-sig" if is_utf8 else encoding
        # A copy keeps the input's mark, without which Excel garbles it.
        self.encoding = self._codec if source.has_byte_order_mark else encoding
        self._source, self.source_name, self.decimal = source, source.name, decimal
        self._skip = skip
        try:
            names = self._read_layout(delimiter, header)
            self.columns = dict(zip(names, self._read_columns(reporter), strict=True))
        except UnicodeError:
            raise TableError(
                f"{source.name} is not {encoding} text. Save it as UTF-8 or name its encoding, "
                "such as utf-16 or",
                ("encoding", "cp1252"),
            ) from None
        except csv.Error as error:
            raise TableError(f"{source.name} cannot be read as a table: {error}") from None

    def locate(self, row: int) -> str:
        return self._place(self._lines[row])

    def cells(self, rows: Sequence[int]) -> list[list[str]]:
        wanted, found, start = np.asarray(rows, dtype=np.intp), {}, 0
        for block in self.records():
            for row in wanted[(wanted >= start) & (wanted < start + len(block))].tolist():
                found[row] = block[row - start]
            start += len(block)
            if start > wanted.max(initial=0):
                break
        return list(layout.split([found[row] for row in rows], self.delimiter))

    def records(self) -> Iterator[list[str]]:
        return (records for _, records in self._blocks())

    def _written(self, name: str) -> Iterable[object]:
        column = self.names.index(name)
        rows = layout.split(chain.from_iterable(self.records()), self.delimiter)
        return (row[column] for row in rows)

    def _place(self, line: int) -> str:
        return f"{self.source_name}, line {line}"

    def _open(self) -> io.TextIOWrapper[Any]:
        stream = io.TextIOWrapper(self._source.open(), encoding=self._codec, newline="")
        for _ in zip(range(self._skip), stream, strict=False):
            pass
        return stream

    def _read_layout(self, delimiter: str | None, header: bool | None) -> list[str]:
        """Settle the delimiter and the header, move `_skip` past the header and return names."""
        with self._open() as stream:
            start = [line for line in stream.readlines(BLOCK_CHARACTERS) if line.strip()]
        if any("\0" in line for line in start[:2]):
            raise TableError(
                f"{self.source_name} holds NUL characters, so it is binary or UTF-16. For the "
                "latter, pass",
                ("encoding", "utf-16-le"),
            )
        if not start:
            raise TableError(f"{self.source_name} is empty")
        self.delimiter = delimiter or layout.find_delimiter(start[:_ROWS_FOR_LAYOUT])
        lines: list[int] = []
        records: list[str] = []
        for more_lines, more_records in self._blocks():
            lines += more_lines[:_ROWS_FOR_LAYOUT].tolist()
            records += more_records[:_ROWS_FOR_LAYOUT]
            if len(records) >= _ROWS_FOR_LAYOUT:
                break
        if not records:
            raise TableError(f"{self.source_name} is empty")
        rows = list(layout.split(records, self.delimiter))
        place = self._place(lines[0])
        if header is None:
            layout.check_no_title(rows, lines, self.source_name)
            header = layout.has_header(rows, place)
        self._width = len(rows[0])
        self.header = rows[0] if header else None
        if header:
            if len(rows) == 1:
                raise TableError(f"{self.source_name} has a header but no rows")
            self._skip = lines[1] - 1
        return layout.column_names(self.header or [""] * self._width, place)

    def _blocks(self, reporter: Reporter | None = None) -> Iterator[Block]:
        """Yield the records that are not blank."""
        blank = f' \t\r\n\x1a\xa0"{self.delimiter}'
        line_end = "\r\n " if self.delimiter == " " else "\r\n"
        with self._open() as stream:
            next_line = self._skip + 1
            while records := stream.readlines(BLOCK_CHARACTERS):
                if reporter:
                    size = self._source.size
                    reporter("reading", stream.buffer.tell() if size else next_line, size, None)
                lines = np.arange(next_line, next_line + len(records) + 1)
                if any(record.count('"') % 2 for record in records if '"' in record):
                    lines, records = self._join_quoted_lines(next_line, records, stream)
                next_line = int(lines[-1])
                filled = [bool(record.lstrip(blank)) for record in records]
                if any(filled):
                    kept = [record.rstrip(line_end) for record in compress(records, filled)]
                    yield lines[:-1][filled], kept

    def _join_quoted_lines(self, first_line: int, lines: list[str], rest: Iterator[str]) -> Block:
        """Group lines into records, where a quoted cell may hold line breaks."""
        taken: list[str] = []

        def take() -> Iterator[str]:
            for line in chain(lines, rest):
                taken.append(line)
                yield line
            raise csv.Error  # asked for more only from inside a quoted cell

        starts = [0]
        reader = layout.split(take(), self.delimiter)
        try:
            while len(taken) < len(lines):
                next(reader)
                starts.append(len(taken))
        except csv.Error:
            place = self._place(first_line + starts[-1])
            raise TableError(f"{place} opens a quote that is not closed") from None
        records = ["".join(taken[a:b]) for a, b in pairwise(starts)]
        return first_line + np.array(starts), records

    def _read_columns(self, reporter: Reporter | None) -> list[NDArray[Any]]:
        self._is_text = [False] * self._width
        self._is_plain = [self.decimal == "."] * self._width  # numbers alone, with no gaps
        while True:  # twice if a column turned out to be text only after the first block
            parts = [(block[0], self._parse(*block)) for block in self._blocks(reporter)]
            if self._is_text == [column.dtype == object for column in parts[0][1]]:
                break
        self._lines = np.concatenate([lines for lines, _ in parts])
        self.n_rows = len(self._lines)
        return [np.concatenate([block[i] for _, block in parts]) for i in range(self._width)]

    def _parse(self, lines: NDArray[np.intp], records: list[str]) -> list[NDArray[Any]]:
        """Return a block's columns, and note which are no longer plain numbers."""
        columns = self._load(records) or self._split(lines, records)
        for i, written in enumerate(columns):
            if isinstance(written, np.ndarray):
                continue
            numbers = None if self._is_text[i] else cells.parse_numbers(written, self.decimal)
            if numbers is None:
                self._is_text[i] = True
            if numbers is None or np.isnan(numbers).any():
                self._is_plain[i] = False
            columns[i] = _words(written) if numbers is None else numbers
        return columns

    def _load(self, records: list[str]) -> list[Any] | None:
        """Return arrays for the plain columns and cells for the rest, or None on a surprise.

        NumPy's parser is ten times as fast as `_split`, but must be told the types, and does not
        see a quote that follows a space.
        """
        text = "".join(records)
        if '"' in text and (f'{self.delimiter} "' in text or any(r[0] == " " for r in records)):
            return None
        dtype = np.dtype([("", np.float64 if plain else object) for plain in self._is_plain])
        try:
            block = np.loadtxt(
                records, dtype, delimiter=self.delimiter, quotechar='"', comments=None, ndmin=1
            )
        except ValueError:
            return None
        fields = [block[name] for name in dtype.names or ()]
        return [field.tolist() if field.dtype == object else field for field in fields]

    def _split(self, lines: NDArray[np.intp], records: list[str]) -> list[Any]:
        rows = list(layout.split(records, self.delimiter))
        if set(map(len, rows)) != {self._width}:
            self._refuse_uneven(lines, rows)
        return list(zip(*rows, strict=True))

    def _refuse_uneven(self, lines: NDArray[np.intp], rows: list[list[str]]) -> None:
        at = next(i for i, row in enumerate(rows) if len(row) != self._width)
        cause = "Remove notes and titles around the table, and keep the separators of empty cells"
        if len(rows[at]) > self._width:
            cause = (
                f"Quote cells that hold {self.delimiter!r} (decimal commas too), "
                "name every column, and remove any title above the header"
            )
        raise TableError(
            f"{self._place(lines[at])} has {len(rows[at])} cells, but the "
            f"{'header' if self.header else 'first row'} has {self._width}. {cause}"
        )


def _words(written: Sequence[str]) -> NDArray[np.object_]:
    # Equal cells share one string, so that a category costs one pointer a row.
    shared: dict[str, str] = {}
    words = list(map(str.strip, written))
    return np.array(list(map(shared.setdefault, words, words)), dtype=object)
