"""Write tables for `-o`, in the format that the file's name asks for."""

from __future__ import annotations

import csv
import io
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from itertools import chain
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._extras import require
from .._table import Table, Words
from .._table.cells import defuse_formula
from .._table.delimited import DelimitedTable
from .._table.parquet import ParquetTable
from ..patterns._files import text_rows
from .destination import open_destination

_PARQUET = (".parquet", ".pq")
_NOT_WRITTEN = (".xlsx", ".xls", ".ods", ".json", ".jsonl", ".feather", ".arrow", ".zip", ".npy")


def check_format(path: str) -> None:
    if _suffix(path) in _NOT_WRITTEN:
        raise ValueError(f"-o writes .csv, .tsv and .parquet files, not {_suffix(path)}")
    if _suffix(path) in _PARQUET:
        require("pyarrow.parquet", extra="cli", purpose="Writing Parquet")


def save_rows(path: str, table: Table, added: Mapping[str, NDArray[np.integer]]) -> None:
    """Write the input's rows, each cell as it was, with the `added` columns on the right."""
    names = [_unused(name, table.names) for name in added]
    if _suffix(path) in _PARQUET:
        arrow = table.arrow if isinstance(table, ParquetTable) else _to_arrow(table)
        for name, values in zip(names, added.values(), strict=True):
            arrow = arrow.append_column(name, [values])
        _save_parquet(path, arrow)
        return
    delimiter = _delimiter(path, table.delimiter)
    header = [*(table.header or table.names), *names]
    if isinstance(table, ParquetTable):
        header = list(map(defuse_formula, header))
    rows = _extended_rows(table, np.array(list(added.values()), np.uint32).T, delimiter)
    _save_text(path, chain([_join([header], delimiter)], rows), table.encoding)


def save_columns(path: str, columns: Mapping[str, NDArray[Any]]) -> None:
    """Write a new table, in which NaN is an empty cell."""
    if _suffix(path) in _PARQUET:
        import pyarrow

        arrays = {name: pyarrow.array(values, from_pandas=True) for name, values in columns.items()}
        _save_parquet(path, pyarrow.table(arrays))
        return
    _save_text(path, [_join(text_rows(columns), _delimiter(path, ","))], "utf-8")


def _suffix(path: str) -> str:
    return os.path.splitext(path.lower().removesuffix(".gz"))[1]


def _delimiter(path: str, of_input: str) -> str:
    if _suffix(path) in (".tsv", ".tab"):
        return "\t"
    return "," if _suffix(path) == ".csv" and of_input in "\t " else of_input


def _unused(name: str, taken: Sequence[str]) -> str:
    candidates = chain([name], (f"{name}_{i}" for i in range(2, len(taken) + 3)))
    return next(candidate for candidate in candidates if candidate not in taken)


def _extended_rows(table: Table, added: NDArray[np.uint32], delimiter: str) -> Iterator[str]:
    """Yield the table as text, in blocks, with a row of `added` after each of its own."""
    if isinstance(table, DelimitedTable) and delimiter == table.delimiter:
        for block in table.blocks():
            yield block.extended(added[: len(block)])
            added = added[len(block) :]
    else:
        for rows in table.rows():
            pairs = zip(rows, added[: len(rows)].tolist(), strict=True)
            yield _join(([*row, *more] for row, more in pairs), delimiter)
            added = added[len(rows) :]


def _join(rows: Iterable[Sequence[object]], delimiter: str) -> str:
    # The writer quotes only the line breaks that it would itself write, so it is left at \r\n.
    lines: list[str] = []
    csv.writer(SimpleNamespace(write=lines.append), delimiter=delimiter).writerows(rows)
    return "".join(line.removesuffix("\r\n") + "\n" for line in lines)


def _save_text(path: str, blocks: Iterable[str], encoding: str) -> None:
    with ExitStack() as stack:
        stream: Any = stack.enter_context(open_destination(path))
        if path.lower().endswith(".gz"):
            import gzip

            stream = stack.enter_context(gzip.GzipFile("", "wb", 6, stream))
        text = io.TextIOWrapper(stream, encoding, newline="")
        stack.callback(text.detach)  # the stream is closed by its owner
        text.writelines(blocks)


def _save_parquet(path: str, arrow: Any) -> None:
    import pyarrow.parquet

    with open_destination(path) as stream:
        pyarrow.parquet.write_table(arrow, stream)


def _to_arrow(table: Table) -> Any:
    """Type the columns of a text table, but only where no cell loses anything by it."""
    import pyarrow
    import pyarrow.compute

    parts: list[list[Any]] = [[] for _ in table.names]
    for rows in table.rows():
        for part, cells in zip(parts, zip(*rows, strict=True), strict=True):
            part.append(pyarrow.array([cell or None for cell in cells], pyarrow.string()))

    def typed(text: Any, values: NDArray[Any] | Words) -> Any:
        def matches(pattern: str) -> Any:
            return pyarrow.compute.match_substring_regex(text, pattern)

        # As numbers, the codes 007 and 12345678901234567890 would lose digits.
        is_code = r"^\s*([-+]?(0\d+|\d{16,})|\+\d+)\s*$"
        if isinstance(values, Words) or pyarrow.compute.any(matches(is_code)).as_py():
            return text
        numbers = pyarrow.array(values, from_pandas=True)
        whole = pyarrow.compute.all(matches(r"^\s*-?\d+\s*$")).as_py()
        return numbers.cast(pyarrow.int64()) if whole else numbers

    texts = map(pyarrow.chunked_array, parts)
    return pyarrow.table(list(map(typed, texts, table.columns.values())), table.names)
