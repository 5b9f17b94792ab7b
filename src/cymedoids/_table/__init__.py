"""The one reader of saved tables: delimited text (NumPy alone) and Parquet (the `cli` extra)."""

from __future__ import annotations

import gzip
import os
import zlib

from .._progress import Reporter
from .._validation import check_threads
from . import traps
from .delimited import DelimitedTable
from .source import Source
from .table import Table, TableError
from .words import Words

__all__ = ["Table", "TableError", "Words", "read_table"]


def read_table(
    path: str | os.PathLike[str],
    *,
    delimiter: str | None = None,
    decimal: str | None = None,
    header: bool | None = None,
    skip: int = 0,
    encoding: str = "utf-8",
    n_threads: int | None = None,
    reporter: Reporter | None = None,
) -> Table:
    """Return the table in a CSV, TSV or Parquet file; the path "-" is standard input.

    `delimiter` and `header` are recognized when None, `decimal` is then a point, and `skip` is a
    number of lines to pass over. A file that could be misread raises `TableError`, a `ValueError`
    that names the line and the argument that settles it, so callers pass these options through.

    >>> table = read_table("readings.csv")
    >>> table.names, table.numbers("O3_min"), table.locate(row=0)
    """
    try:
        source = Source(path)
        if source.is_parquet:
            from .parquet import ParquetTable

            table: Table = ParquetTable(source)
        else:
            mark, threads = decimal or ".", check_threads(n_threads)
            table = DelimitedTable(
                source, delimiter, mark, header, skip, encoding, threads, reporter
            )
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise TableError(f"{os.fspath(path)} is not a whole gzip file: {error}") from None
    if decimal is None:
        traps.refuse_thousands_points(table)
    traps.refuse_total_row(table)
    return table
