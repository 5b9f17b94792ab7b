"""Workbooks, JSON and NumPy's arrays."""

from __future__ import annotations

import datetime
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from .._extras import require
from .blocks import ALL, ROWS_IN_A_BLOCK, Block, Cells, Heading, Record, text_blocks
from .errors import LARGEST_JSON, TableError, check_size


def read_sheet(
    stream: IO[bytes], heading: Heading, name: str | None, skip: int
) -> Iterator[Record]:
    calamine = require("python_calamine", extra="cli", purpose="Reading a workbook")
    try:
        workbook = calamine.CalamineWorkbook.from_filelike(stream)
        names = workbook.sheet_names
        wanted = [each for each in names if name is None or each.casefold() == name.casefold()]
        sheets = (workbook.get_sheet_by_name(each, load_merged_cells=False) for each in wanted)
        sheet = next((sheet for sheet in sheets if sheet.start is not None), None)
    except calamine.CalamineError as error:
        raise TableError(f"{heading.source_name} cannot be read as a workbook: {error}") from None
    if sheet is None:
        raise TableError(f"{heading.source_name} has no sheet {name or ''!r} with cells: {names}")
    if len(wanted) > 1:
        heading.notes.append(f"the table is sheet {sheet.name!r} of {len(names)} (see --sheet)")
    rows = enumerate(sheet.to_python(), sheet.start[0] + 1)
    return ((line, list(map(_spelt, row)), "") for line, row in rows if line > skip)


def read_json(stream: IO[str], size: int, heading: Heading) -> Iterator[Block]:
    name = heading.source_name
    if size > LARGEST_JSON:
        raise TableError(f"{name} is beyond the limit of {LARGEST_JSON:,} bytes for JSON")
    text = stream.read().strip()
    try:
        records, end = json.JSONDecoder().raw_decode(text)
        if end < len(text):  # one record a line
            records = json.loads("[" + ",\n".join(filter(str.strip, text.split("\n"))) + "]")
    except (ValueError, RecursionError) as error:
        raise TableError(f"{name} cannot be read as JSON: {error}") from None
    if isinstance(records, dict):  # such as {"count": 2, "data": [...]}
        tables = list(filter(_are_records, records.values()))
        records = tables[0] if len(tables) == 1 else None
    if not _are_records(records):
        raise TableError(f'{name} is JSON, but not records such as [{{"x": 1}}, {{"x": 2}}]')
    keys = list(dict.fromkeys(key for record in records for key in record))
    check_size(name, len(records), len(keys))
    heading.name_columns(keys, len(keys))
    nested = {k for record in records for k, v in record.items() if isinstance(v, list | dict)}
    heading.nested = [name for name, key in zip(heading.names, keys, strict=True) if key in nested]
    return text_blocks((i, [_spelt(row.get(k)) for k in keys], "") for i, row in enumerate(records))


@dataclass
class ArrayBlock:
    arrays: Sequence[NDArray[Any]]
    lines: NDArray[np.intp]

    def columns(self) -> Sequence[Cells]:
        return [a if a.dtype.kind in "fiuM" else a.astype(str).tolist() for a in self.arrays]

    def written(self, positions: Sequence[int], rows: slice = ALL) -> Sequence[Sequence[str]]:
        return [self.arrays[position][rows].astype(str).tolist() for position in positions]


def read_npy(stream: IO[bytes], heading: Heading) -> Iterator[Block]:
    try:
        array = np.load(stream, allow_pickle=False)
    except Exception as error:  # the header is Python, so its damage raises the parser's errors too
        raise TableError(f"{heading.source_name} cannot be read as an array: {error}") from None
    header = list(array.dtype.names or ())
    columns = [array[field] for field in header] or list(np.atleast_2d(array.T))
    if array.size == 0 or any(column.ndim != 1 for column in columns):
        raise TableError(f"{heading.source_name} has shape {array.shape}, which is no table's")
    heading.name_columns(header or None, len(columns))
    rows = np.arange(len(columns[0]))
    parts = (slice(start, start + ROWS_IN_A_BLOCK) for start in rows[::ROWS_IN_A_BLOCK])
    return (ArrayBlock([column[part] for column in columns], rows[part]) for part in parts)


def _are_records(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(each, dict) for each in value) and any(value)


def _spelt(value: Any) -> str:
    value = value.total_seconds() if isinstance(value, datetime.timedelta) else value
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False)
    return "" if value is None else str(value).removesuffix(".0" * isinstance(value, float))
