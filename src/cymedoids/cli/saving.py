"""Write tables for `-o`, in the format that the file's name asks for."""

from __future__ import annotations

import io
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from importlib import import_module
from itertools import chain, islice
from types import SimpleNamespace
from typing import Any

from numpy.typing import NDArray

from .._exports import text_rows
from .._extras import require
from .._table import Table, Words
from .._table.arrow import ArrowBlock
from .._table.blocks import TextBlock, join_cells
from .._table.cells import defuse_formula
from .._table.source import COMPRESSORS
from .destination import open_destination

Batch = tuple[Table, Mapping[str, NDArray[Any]]]  # rows, and the columns to add

_PARQUET = (".parquet", ".pq")
_NOT_WRITTEN = (
    ".xlsx",
    ".xls",
    ".ods",
    ".json",
    ".jsonl",
    ".feather",
    ".arrow",
    ".zip",
    ".npy",
    ".zst",
)


def check_format(path: str) -> None:
    if _suffix(path) in _NOT_WRITTEN:
        raise ValueError(f"-o writes .csv, .tsv and .parquet files, not {_suffix(path)}")
    if _suffix(path) in _PARQUET:
        require("pyarrow.parquet", extra="cli", purpose="Writing Parquet")


def save_rows(path: str, batches: Iterable[Batch]) -> None:
    """Write the input's rows, each cell as it was, with the added columns on the right.

    These hold a value for each row of the file. A negative one is an empty cell.
    """
    first = next(batches := iter(batches))
    table, heading = first[0], first[0].heading
    names = [_unused(name, table.names) for name in first[1]]
    if _suffix(path) in _PARQUET:
        second = list(islice(batches, 1))
        # A column's type is known only once all of it has been seen.
        parts = (_to_arrow(*batch, names, not second) for batch in chain([first], second, batches))
        _save_parquet(path, parts)
        return
    delimiter = _delimiter(path, heading.delimiter or ",")
    header = [*(heading.header or table.names), *names]
    if not heading.delimiter:
        header = list(map(defuse_formula, header))
    rows = chain.from_iterable(
        _extended_rows(part, list(added.values()), delimiter)
        for part, added in chain([first], batches)
    )
    _save_text(path, chain([_join([header], delimiter)], rows), heading.encoding)


def save_columns(path: str, columns: Mapping[str, NDArray[Any]]) -> None:
    """Write a new table, in which NaN is an empty cell."""
    if _suffix(path) in _PARQUET:
        import pyarrow

        arrays = {name: pyarrow.array(values, from_pandas=True) for name, values in columns.items()}
        _save_parquet(path, iter([pyarrow.table(arrays)]))
        return
    _save_text(path, [_join(text_rows(columns), _delimiter(path, ","))], "utf-8")


def _suffix(path: str) -> str:
    stem, suffix = os.path.splitext(path.lower())
    return os.path.splitext(stem)[1] if suffix in COMPRESSORS else suffix


def _delimiter(path: str, of_input: str) -> str:
    if _suffix(path) in (".tsv", ".tab"):
        return "\t"
    return "," if _suffix(path) == ".csv" and of_input in "\t " else of_input


def _unused(name: str, taken: Sequence[str]) -> str:
    candidates = chain([name], (f"{name}_{i}" for i in range(2, len(taken) + 3)))
    return next(candidate for candidate in candidates if candidate not in taken)


def _extended_rows(table: Table, added: Sequence[NDArray[Any]], delimiter: str) -> Iterator[str]:
    """Yield the table as text, in blocks, with the cells of `added` after each row's own."""
    start, positions = 0, range(len(table.names))
    mark = "," if delimiter != "," and "," in table.heading.decimals.values() else "."
    for block in table.blocks:
        if isinstance(block, TextBlock) and delimiter == table.heading.delimiter:
            texts = block.texts()
        else:
            columns: list[Iterable[str]] = list(block.written(positions))
            for position, values in enumerate(table.columns.values()):
                if not table.heading.delimiter and isinstance(values, Words):
                    columns[position] = map(defuse_formula, columns[position])
            texts = [join_cells(row, delimiter) for row in zip(*columns, strict=True)]
        parts = [values[start : start + len(texts)].tolist() for values in added]
        more = [
            ["" if value < 0 else str(value).replace(".", mark) for value in part] for part in parts
        ]
        yield "\n".join(map(delimiter.join, zip(texts, *more, strict=True))) + "\n"
        start += len(texts)


def _join(rows: Iterable[Sequence[str]], delimiter: str) -> str:
    return "".join(join_cells(row, delimiter) + "\n" for row in rows)


def _save_text(path: str, blocks: Iterable[str], encoding: str) -> None:
    with ExitStack() as stack:
        stream: Any = stack.enter_context(open_destination(path))
        if compressor := COMPRESSORS.get(os.path.splitext(path.lower())[1]):
            # Given a file, gzip would record the draft's name.
            nameless = SimpleNamespace(write=stream.write, flush=stream.flush)
            stream = stack.enter_context(import_module(compressor).open(nameless, "wb"))
        text = io.TextIOWrapper(stream, encoding, newline="")
        stack.callback(text.detach)  # the stream is closed by its owner
        text.writelines(blocks)


def _save_parquet(path: str, parts: Iterator[Any]) -> None:
    from pyarrow.parquet import ParquetWriter

    first = next(parts)
    with open_destination(path) as stream, ParquetWriter(stream, first.schema) as writer:
        for part in chain([first], parts):
            writer.write_table(part)


def _to_arrow(
    table: Table, added: Mapping[str, NDArray[Any]], names: list[str], finds_types: bool
) -> Any:
    import pyarrow

    arrow = _own_columns(table, finds_types)
    for name, values in zip(names, added.values(), strict=True):
        arrow = arrow.append_column(name, pyarrow.array(values, mask=values < 0))
    return arrow


def _own_columns(table: Table, finds_types: bool) -> Any:
    """Type the columns of a text table, but only where no cell loses anything by it."""
    import pyarrow
    import pyarrow.compute

    if batches := [block.batch for block in table.blocks if isinstance(block, ArrowBlock)]:
        return pyarrow.Table.from_batches(batches)
    parts: list[list[Any]] = [[] for _ in table.names]
    for block in table.blocks:
        for part, cells in zip(parts, block.written(range(len(parts))), strict=True):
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

    texts = list(map(pyarrow.chunked_array, parts))
    if not finds_types:
        return pyarrow.table(texts, table.names)
    return pyarrow.table(list(map(typed, texts, table.whole.columns.values())), table.names)
