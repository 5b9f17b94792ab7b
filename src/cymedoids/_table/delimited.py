"""CSV and its relatives, read in blocks so that memory holds the values and not the text."""

from __future__ import annotations

import codecs
import io
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._core.runtime.call import Call
from .._progress import Reporter
from . import cells, layout
from .block import Block, Vocabulary
from .source import Source
from .table import Table, TableError
from .words import Words

BLOCK_CHARACTERS = 1 << 21
_ROWS_FOR_LAYOUT = 50
_NO_DELIMITERS = '"\r\n\0+-.eE0123456789'


class DelimitedTable(Table):
    def __init__(
        self,
        source: Source,
        delimiter: str | None,
        decimal: str,
        header: bool | None,
        skip: int,
        encoding: str,
        n_threads: int,
        reporter: Reporter | None,
    ) -> None:
        if delimiter is not None and (len(delimiter) != 1 or delimiter in _NO_DELIMITERS):
            raise TableError(
                "delimiter must be one character that is no part of a number, such as ';', "
                f"not {delimiter!r}"
            )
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
        self._skip, self._n_threads = skip, n_threads
        try:
            names = self._read_layout(delimiter, header)
            self.columns = dict(zip(names, self._read_columns(reporter), strict=True))
        except UnicodeError:
            raise TableError(
                f"{source.name} is not {encoding} text. Save it as UTF-8 or name its encoding, "
                "such as utf-16 or",
                ("encoding", "cp1252"),
            ) from None

    def locate(self, row: int) -> str:
        return self._place(self._lines[row])

    def cells(self, rows: Sequence[int]) -> list[list[str]]:
        wanted, found, start = np.asarray(rows, dtype=np.intp), {}, 0
        for block in self.blocks():
            for row in wanted[(wanted >= start) & (wanted < start + len(block))].tolist():
                found[row] = block.cells(row - start)
            start += len(block)
            if start > wanted.max(initial=0):
                break
        return [found[row] for row in rows]

    def rows(self) -> Iterator[Sequence[Sequence[str]]]:
        return (list(map(block.cells, range(len(block)))) for block in self.blocks())

    def blocks(self, reporter: Reporter | None = None) -> Iterator[Block]:
        """Yield the records below the header; no block is empty."""
        with self._open() as stream:
            rest, line, is_last = b"", self._skip + 1, False
            while not is_last:
                wanted = max(BLOCK_CHARACTERS, len(rest))  # a long record is not scanned often
                text = stream.read(wanted)
                is_last = len(text) < wanted
                if reporter:
                    size = self._source.size
                    reporter("reading", stream.buffer.tell() if size else line, size, None)
                block = Block(rest + text.encode(), self.delimiter, line, is_last)
                rest, line = block.rest, block.next_line
                if is_last and rest:
                    raise TableError(f"{self._place(line)} opens a quote that is not closed")
                if len(block):
                    yield block

    def _written(self, names: Sequence[str]) -> list[Words]:
        return list(self._read_words(self._positions(names)).values())

    def _place(self, line: int) -> str:
        return f"{self.source_name}, line {line}"

    def _open(self) -> io.TextIOWrapper[Any]:
        stream = io.TextIOWrapper(self._source.open(), encoding=self._codec, newline="")
        for _ in islice(stream, self._skip):
            pass
        return stream

    def _read_layout(self, delimiter: str | None, header: bool | None) -> list[str]:
        """Settle the delimiter and the header, move `_skip` past the header and return names."""
        with self._open() as stream:
            start = list(islice(filter(str.strip, stream), _ROWS_FOR_LAYOUT))
        if any("\0" in line for line in start[:2]):
            raise TableError(
                f"{self.source_name} holds NUL characters, so it is binary or UTF-16. For the "
                "latter, pass",
                ("encoding", "utf-16-le"),
            )
        if not start:
            raise TableError(f"{self.source_name} is empty")
        self.delimiter = delimiter or layout.find_delimiter(start, self.decimal)
        lines: list[int] = []
        rows: list[list[str]] = []
        for block in self.blocks():
            lines += block.lines[:_ROWS_FOR_LAYOUT].tolist()
            rows += map(block.cells, range(min(len(block), _ROWS_FOR_LAYOUT)))
            if len(rows) >= _ROWS_FOR_LAYOUT:
                break
        if not rows:
            raise TableError(f"{self.source_name} is empty")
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

    def _read_columns(self, reporter: Reporter | None) -> list[NDArray[Any] | Words]:
        numbers, lines, n_rows = np.empty((self._width, 0)), [], 0
        texts: dict[int, _WordReader] = {}
        late: list[int] = []  # columns that turned out to be text after the first block
        for block in self.blocks(reporter):
            if n_rows + len(block) > numbers.shape[1]:
                numbers = self._with_room(numbers[:, :n_rows], len(block))
            part = numbers[:, n_rows : n_rows + len(block)]
            for column in self._parse(block, part):
                if column in texts or column in late or self._read_others(block, column, part):
                    continue
                if n_rows:
                    late.append(column)
                else:
                    texts[column] = _WordReader(column)
            for reader in texts.values():
                reader.add(block)
            lines.append(block.lines)
            n_rows += len(block)
        self._lines, self.n_rows = np.concatenate(lines), n_rows
        words = {column: reader.words() for column, reader in texts.items()}
        words |= self._read_words(late) if late else {}
        return [words.get(column, values) for column, values in enumerate(numbers[:, :n_rows])]

    def _with_room(self, numbers: NDArray[np.float64], n_more: int) -> NDArray[np.float64]:
        """Enough for the whole file if its blocks are alike; unused room is never touched."""
        n_rows, n_blocks = numbers.shape[1], (self._source.size or 0) // BLOCK_CHARACTERS
        larger = np.empty((self._width, 2 * n_rows + n_more * (1 + n_blocks + n_blocks // 4)))
        larger[:, :n_rows] = numbers
        return larger

    def _read_others(self, block: Block, column: int, numbers: NDArray[np.float64]) -> bool:
        """Fill in the cells that are no plain decimals, such as NA; False if one is text."""
        rows = np.flatnonzero(np.isinf(numbers[column]))
        vocabulary = Vocabulary()
        codes = block.codes(column, rows, vocabulary)
        parsed = cells.parse_numbers(vocabulary.words, self.decimal)
        if parsed is not None:
            numbers[column, rows] = parsed[codes]
        return parsed is not None

    def _read_words(self, columns: Sequence[int]) -> dict[int, Words]:
        """Pass over the file again, for these columns as text."""
        readers = list(map(_WordReader, columns))
        for block in self.blocks():
            self._parse(block, np.empty((self._width, len(block))))
            for reader in readers:
                reader.add(block)
        return {reader.column: reader.words() for reader in readers}

    def _parse(self, block: Block, numbers: NDArray[np.float64]) -> list[int]:
        """`Block.parse`, for a block whose records must all have the table's width."""
        columns = block.parse(Call(self._n_threads), self.decimal, numbers)
        uneven = np.flatnonzero(block.widths != self._width)
        if len(uneven) == 0:
            self._refuse_ditto_marks(block)
            return columns
        line, width = block.lines[uneven[0]], block.widths[uneven[0]]
        cause = "Remove notes and titles around the table, and keep the separators of empty cells"
        if width > self._width:
            cause = (
                f"Quote cells that hold {self.delimiter!r} (decimal commas too), "
                "name every column, and remove any title above the header"
            )
        raise TableError(
            f"{self._place(line)} has {width} cells, but the "
            f"{'header' if self.header else 'first row'} has {self._width}. {cause}"
        )

    def _refuse_ditto_marks(self, block: Block) -> None:
        """Two lone quotes in a column make one valid cell of the rows between them."""
        lines = block.lines
        tall = np.flatnonzero(np.diff(lines, append=block.next_line) > 1)
        for record in tall[:_ROWS_FOR_LAYOUT].tolist():
            for cell in block.cells(record):
                n_breaks = cell.count("\n") or cell.count("\r")
                is_lone = self.delimiter in (cell[:1], cell[-1:])
                if is_lone and 0 < n_breaks * (self._width - 1) == cell.count(self.delimiter):
                    raise TableError(
                        f"{self._place(lines[record])} has a lone quote, which takes the rows up "
                        "to the next one into its cell. If it is a ditto mark, write the value"
                    )


class _WordReader:
    """Gathers one column's text, block by block."""

    def __init__(self, column: int) -> None:
        self.column = column
        self._vocabulary = Vocabulary()
        self._codes: list[NDArray[np.intp]] = []

    def add(self, block: Block) -> None:
        records = np.arange(len(block), dtype=np.intp)
        self._codes.append(block.codes(self.column, records, self._vocabulary))

    def words(self) -> Words:
        return Words(self._vocabulary.words, np.concatenate(self._codes))
