"""Workbooks, JSON and NumPy's arrays."""

from __future__ import annotations

import datetime
import json
from collections.abc import Iterator
from typing import IO, Any

import numpy as np

from .._extras import require
from .blocks import Block, Heading, Options, array_blocks, text_blocks
from .errors import LARGEST_JSON, TableError, check_size
from .layout import find_table
from .source import size_of
from .text import decoded_lines


def read_workbook(stream: IO[bytes], heading: Heading, options: Options) -> Iterator[Block]:
    calamine = require("python_calamine", extra="cli", purpose="Reading a workbook")
    try:
        workbook = calamine.CalamineWorkbook.from_filelike(stream)
        visible = calamine.SheetVisibleEnum.Visible
        names = [sheet.name for sheet in workbook.sheets_metadata if sheet.visible == visible]
        if options.sheet is not None:
            wanted = options.sheet.casefold()
            if not (names := [name for name in workbook.sheet_names if name.casefold() == wanted]):
                raise TableError(
                    f"{heading.source_name} has no sheet {options.sheet!r}, "
                    f"but {workbook.sheet_names}"
                )
        sheets = (workbook.get_sheet_by_name(name, load_merged_cells=False) for name in names)
        sheet = next((sheet for sheet in sheets if sheet.start is not None), None)
    except calamine.CalamineError as error:
        raise TableError(f"{heading.source_name} cannot be read as a workbook: {error}") from None
    if sheet is None:
        raise TableError(f"{heading.source_name} is empty")
    if len(names) > 1:
        heading.notes.append(f"the table is sheet {sheet.name!r} of {len(names)} (see --sheet)")
    rows = enumerate(sheet.to_python(), sheet.start[0] + 1)
    records = ((line, list(map(_spelt, row)), "") for line, row in rows if line > options.skip)
    return find_table(records, heading, options)


def read_json(stream: IO[bytes], heading: Heading, options: Options) -> Iterator[Block]:
    name = heading.source_name
    if size_of(stream) > LARGEST_JSON:
        raise TableError(f"{name} is beyond the limit of {LARGEST_JSON:,} bytes for JSON")
    text = "".join(decoded_lines(stream, heading, options.encoding, LARGEST_JSON))
    try:
        records = _json_values(text)
    except (ValueError, RecursionError) as error:
        raise TableError(f"{name} cannot be read as JSON: {error}") from None
    if len(records) == 1 and isinstance(records[0], dict):  # such as {"count": 2, "data": [...]}
        lists = [value for value in records[0].values() if isinstance(value, list) and value]
        tables = [value for value in lists if isinstance(value[0], dict)]
        records = tables if len(tables) == 1 else records
    if len(records) == 1 and isinstance(records[0], list):
        records = records[0]
    if all(isinstance(record, list) for record in records):
        rows = ((i, list(map(_spelt, row)), "") for i, row in enumerate(records))
        return find_table(rows, heading, options)
    if len(records) < 2 or not all(isinstance(record, dict) for record in records):
        raise TableError(
            f'{name} is JSON, but not records such as [{{"x": 1}}, {{"x": 2}}]. '
            "From pandas, save it with orient='records'"
        )
    keys = list(dict.fromkeys(key for record in records for key in record))
    check_size(name, len(records), len(keys))
    heading.name_columns(keys, len(keys))
    nested = {k for record in records for k, v in record.items() if isinstance(v, list | dict)}
    heading.nested = [name for name, key in zip(heading.names, keys, strict=True) if key in nested]
    cells = ((i, [_spelt(record.get(k)) for k in keys], "") for i, record in enumerate(records))
    return text_blocks(cells, ",")


def read_npy(stream: IO[bytes], heading: Heading, options: Options) -> Iterator[Block]:
    name = heading.source_name
    try:
        array = np.load(stream, allow_pickle=False)
    except (ValueError, EOFError) as error:
        raise TableError(f"{name} cannot be read as an array: {error}") from None
    header = list(array.dtype.names or ())
    columns = [array[field] for field in header] or list(np.atleast_2d(array.T))
    if array.size == 0 or any(column.ndim != 1 for column in columns):
        raise TableError(f"{name} has shape {array.shape}, but a table has rows and columns")
    check_size(name, len(columns[0]), len(columns))
    heading.name_columns(header or None, len(columns))
    return array_blocks(columns)


def _json_values(text: str) -> list[Any]:
    """One value, or one a line."""
    try:
        return [json.loads(text)]
    except json.JSONDecodeError as error:
        if error.msg != "Extra data":
            raise
    lines = [line and line + "," for line in map(str.strip, text.rstrip().split("\n"))]
    return list(json.loads("[" + "\n".join(lines)[:-1] + "]"))  # errors keep their line numbers


def _spelt(value: Any) -> str:
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    if isinstance(value, datetime.timedelta):
        return _spelt(value.total_seconds())
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False)
    return "" if value is None else str(value)
