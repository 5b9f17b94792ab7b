"""Read a file whole, or a batch of rows at a time."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import ExitStack
from typing import IO, Any

from .._progress import Reporter
from . import formats
from .arrow import read_arrow
from .blocks import Block, Heading, Options
from .errors import TableError
from .layout import find_table
from .source import open_source, size_of
from .table import Table
from .text import read_records
from .traps import without_totals

_NO_DELIMITERS = '"\r\n\0+-.eE0123456789'


def read_table(
    path: str | os.PathLike[str], *, reporter: Reporter | None = None, **options: Any
) -> Table:
    """Return the table in a file, or in a folder of Parquet files; "-" is standard input.

    The options are the fields of `Options`. Where a file has one sensible reading, that is taken,
    and `Table.notes` says so. Where it has two, `TableError`, a `ValueError`, names the line and
    the argument that settles it, so callers pass these options through.

    >>> table = read_table("readings.csv")
    >>> table.names, table.numbers("O3_min"), table.locate(row=0)
    """
    with ExitStack() as stack:
        heading, blocks = _open(os.fspath(path), given := Options(**options), stack, reporter)
        return without_totals(Table(heading, blocks, given.missing or ()))


def read_batches(
    path: str | os.PathLike[str], n_rows: int, *, reporter: Reporter | None = None, **options: Any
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

    with ExitStack() as stack:
        heading, blocks = _open(os.fspath(path), given := Options(**options), stack, reporter)
        first = None
        for first in blocks:
            yield Table(heading, batch_from(first), given.missing or ())
        if first is None:
            raise TableError(f"{heading.source_name} has no rows")


def _open(
    path: str, options: Options, stack: ExitStack, reporter: Reporter | None
) -> tuple[Heading, Iterator[Block]]:
    _check(options)
    heading = Heading("standard input" if path == "-" else path)
    if os.path.isdir(path):
        return heading, read_arrow(path, "a folder of Parquet files", heading)
    stream, kind = open_source(path, heading.source_name, stack)
    if options.sheet is not None and kind != "workbook":
        raise TableError(f"{heading.source_name} is no workbook, so it has no sheets")
    if kind in ("Parquet", "Feather"):
        return heading, read_arrow(stream, kind, heading)
    if kind != "text":
        read = {
            "workbook": formats.read_workbook,
            "JSON": formats.read_json,
            "npy": formats.read_npy,
        }
        return heading, read[kind](stream, heading, options)
    size = size_of(stream)
    blocks = find_table(read_records(stream, heading, options), heading, options)
    return heading, _reported(blocks, stream, size, reporter) if reporter else blocks


def _reported(
    blocks: Iterator[Block], stream: IO[bytes], size: int, reporter: Reporter
) -> Iterator[Block]:
    for block in blocks:
        reporter("reading", stream.tell(), size, None)
        yield block


def _check(options: Options) -> None:
    delimiter = options.delimiter
    if delimiter is not None and (len(delimiter) != 1 or delimiter in _NO_DELIMITERS):
        raise TableError(
            "delimiter must be one character that is no part of a number, such as ';', "
            f"not {delimiter!r}"
        )
    if options.decimal not in (".", ",", None):
        raise TableError(f"decimal must be '.' or ',', not {options.decimal!r}")
    if options.skip < 0:
        raise TableError(f"skip must be a number of lines, not {options.skip}")
    if isinstance(options.missing, str):
        options.missing = [options.missing]
