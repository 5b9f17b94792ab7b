"""Read a file whole, or a batch of rows at a time."""

from __future__ import annotations

import codecs
import io
import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

from .._progress import Reporter
from . import formats
from .arrow import read_arrow
from .blocks import Block, Heading
from .errors import TableError
from .layout import find_table
from .source import open_source
from .table import Table
from .text import read_records
from .totals import without_totals

Path = str | os.PathLike[str]


def read_table(path: Path, *, missing: Sequence[str] = (), **options: Any) -> Table:
    """Return the table in a file, or in a folder of Parquet files; "-" is standard input.

    `missing` holds more marks for a gap, and the options are those of `_opened`. Where a file has
    one sensible reading, that is taken, and `Table.notes` says so. Where it has two, `TableError`
    names the line and the argument that settles it, so callers pass these options through.
    """
    with _opened(os.fspath(path), **options) as (heading, blocks):
        return without_totals(Table(heading, blocks, missing))


def read_batches(
    path: Path, n_rows: int, *, missing: Sequence[str] = (), **options: Any
) -> Iterator[Table]:
    """Yield a file as tables of at least `n_rows` rows, but for the last. Totals stay in them.

    Of text and Parquet, memory then holds one batch. The batches share one `heading`, so a cell is
    the same number in each, but `kind` sees only the batch.
    """

    def batch_from(first: Block) -> Iterator[Block]:
        yield first
        n_taken = len(first.lines)
        while n_taken < n_rows and (block := next(blocks, None)):
            n_taken += len(block.lines)
            yield block

    with _opened(os.fspath(path), **options) as (heading, blocks):
        yield from (Table(heading, batch_from(first), missing) for first in blocks)


@contextmanager
def _opened(
    path: str,
    delimiter: str | None = None,
    decimal: str | None = None,
    header: bool | None = None,
    skip: int = 0,
    encoding: str = "utf-8",
    sheet: str | None = None,
    reporter: Reporter | None = None,
) -> Iterator[tuple[Heading, Iterator[Block]]]:
    """What is None is recognized from the file. `skip` is a number of lines."""
    _check(delimiter, decimal, skip, encoding)
    heading = Heading(name := "standard input" if path == "-" else path, encoding=encoding)
    if os.path.isdir(path):
        yield heading, read_arrow(path, "a folder of Parquet files", heading)
        return
    with ExitStack() as stack:
        stream, kind = open_source(path, name, stack)
        if sheet is not None and kind != "workbook":
            raise TableError(f"{name} is no workbook, so it has no sheets")
        # A copy keeps the input's mark, without which Excel garbles it.
        if stream.read(3) == codecs.BOM_UTF8 and codecs.lookup(encoding).name == "utf-8":
            heading.encoding = "utf-8-sig"
        size = stream.seek(0, io.SEEK_END)
        stream.seek(0)
        text = io.TextIOWrapper(stream, heading.encoding, newline="")

        def reported(block: Block) -> Block:
            if reporter:
                reporter("reading", stream.tell(), size, None)
            return block

        try:
            if kind in ("Parquet", "Feather"):
                yield heading, read_arrow(stream, kind, heading)
            elif kind == "npy":
                yield heading, formats.read_npy(stream, heading)
            elif kind == "JSON":
                yield heading, formats.read_json(text, size, heading)
            else:
                if kind == "workbook":
                    records = formats.read_sheet(stream, heading, sheet, skip)
                else:
                    records = read_records(text, heading, delimiter, decimal, skip)
                yield heading, map(reported, find_table(records, heading, header, decimal))
        except UnicodeError:
            way_out = "Save it as UTF-8 or name its encoding, such as utf-16 or"
            cause = f"{name} is not {encoding} text. {way_out}"
            raise TableError(cause, ("encoding", "cp1252")) from None


def _check(delimiter: str | None, decimal: str | None, skip: int, encoding: str) -> None:
    if delimiter is not None and (len(delimiter) != 1 or delimiter in '"\r\n\0+-.eE0123456789'):
        raise TableError(f"delimiter must be one character that no number has, not {delimiter!r}")
    if decimal not in (".", ",", None):
        raise TableError(f"decimal must be '.' or ',', not {decimal!r}")
    if skip < 0:
        raise TableError(f"skip must be a number of lines, not {skip}")
    try:
        "".encode(encoding)  # some codecs, such as hex, are not for text
    except LookupError:
        raise TableError(f"encoding {encoding!r} is unknown; try 'cp1252'") from None
