"""Find the table among the records of a text file or a sheet."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, islice, pairwise

from .blocks import Heading, Record, TextBlock, text_blocks
from .cells import find_decimals, is_number
from .errors import TableError, check_size
from .header import Row, Shape, find_top, is_header

_FEWEST_RECORDS_IN_HEAD = 30
_MOST_RECORDS_IN_HEAD = 1000
_MOST_CELLS_IN_HEAD = 100_000
_EMPTY = "only empty cells"
_PROSE = re.compile(r"[#*].*|.*:(\s.*)?|(\S+\s+){3,}\S+", re.DOTALL)


def find_table(
    records: Iterator[Record], heading: Heading, has_header: bool | None, decimal: str | None
) -> Iterator[TextBlock]:
    """Complete the heading from the first records, and return the rows."""
    head = []
    skipped = defaultdict[str, list[int]](list)
    filled = (record for record in records if not _skips_as_empty(record, skipped))
    for record in islice(filled, _MOST_RECORDS_IN_HEAD):
        check_size(heading.source_name, 1, len(record[1]))
        head.append(record)
        if len(head) >= max(_FEWEST_RECORDS_IN_HEAD, _MOST_CELLS_IN_HEAD / len(head[-1][1])):
            break
    if not head:
        raise TableError(f"{heading.source_name} is empty")
    steps = {len(below[1]) - len(above[1]) for above, below in pairwise(head[1:])}
    if is_triangle := len(head) > 3 and steps in ({1}, {-1}):
        head += filled
        head, has_header = _padded_triangle(head, has_header, bool(heading.row_names))
    shape = Shape(rows := [cells for _, cells, _ in head])
    if heading.delimiter == " ":  # numpy.savetxt writes its header as a comment
        rows = [row[1:] if row[0] == "#" and len(row) == shape.width + 1 else row for row in rows]
    is_given = is_triangle or (has_header is not None and not shape.is_title(rows[0]))
    top, below = (0, 1) if is_given else find_top(rows, shape)
    header = rows[top] if any(rows[top][shape.width :]) else rows[top][: shape.width]
    if _lacks_corner(header, head[below:], shape):
        header, has_header = ["", *header], has_header is not False
        heading.notes.append("the header is one cell short, so the first column names the rows")
    if has_header is None and (has_header := is_header(header, rows[below:], shape)) is None:
        cause = f"{heading.place(head[top][0])} could be names or data"
        raise TableError(
            f"{cause}, so the header may be missing. Say which with", ("header", False)
        )
    heading.name_columns(header if has_header else None, len(header))
    below = below if has_header else top
    columns = zip(*(row for row in rows[below:] if len(row) == shape.width), strict=True)
    marks = find_decimals(list(columns), shape.measured, heading.delimiter, decimal)
    heading.decimals = dict(zip(heading.names, marks, strict=False))
    skipped[_EMPTY] = [line for line in skipped[_EMPTY] if line > head[top][0]]
    skipped["above the table"] = [line for line, _, _ in head[:top]]
    skipped["below the header"] = [line for line, _, _ in head[top + 1 : below]]
    body = _rows(chain(head[below:], records), heading, shape, skipped)
    return text_blocks(body, heading.delimiter or ",")


def _skips_as_empty(record: Record, skipped: dict[str, list[int]]) -> bool:
    """A line of separators is noted: other programs count it as a row, so their numbers differ."""
    line, cells, _ = record
    if (is_empty := not any(map(str.strip, cells))) and len(cells) > 1:
        skipped[_EMPTY].append(line)
    return is_empty


def _padded_triangle(
    records: list[Record], has_header: bool | None, is_labelled: bool
) -> tuple[list[Record], bool]:
    """Give each row of half a matrix the empty cells of the other half."""
    (line, first, _), second, third = records[0], records[1][1], records[2][1]
    step = len(third) - len(second)
    if has_header is None:
        is_named = not first[0] or not all(map(is_number, first[1:]))
        has_header = is_named or len(second) - len(first) != step
    rows = records[1:] if has_header else records
    is_labelled |= not is_number(second[0]) or (has_header and len(first) > len(rows))
    width = max(len(rows) + is_labelled, *(len(cells) for _, cells, _ in rows))
    padded = [(line, [""] * (width - len(first)) + first, "")] if has_header else []
    for line, cells, _ in rows:
        cut = len(cells) if step > 0 else int(is_labelled)
        padded.append((line, cells[:cut] + [""] * (width - len(cells)) + cells[cut:], ""))
    return padded, has_header


def _lacks_corner(header: Row, below: Sequence[Record], shape: Shape) -> bool:
    """Whether the header has no cell above the rows' names, as R writes it."""
    rows = [cells for _, cells, _ in below if len(cells) == shape.width == len(header) + 1]
    names = [cells[0] for cells in rows]
    if len(set(names)) < len(names) or not any(cells[-1] for cells in rows):
        return False
    is_counted = names == [str(row + 1) for row in range(len(names))]
    may_be_decimal = all(re.search(r",-?\d+,\d+\s*$", text) for _, _, text in below)
    is_quoted = below[0][2].startswith('"')
    return is_quoted or (not may_be_decimal and (is_counted or 0 not in shape.measured))


def _rows(
    records: Iterator[Record], heading: Heading, shape: Shape, skipped: dict[str, list[int]]
) -> Iterator[Record]:
    """Yield the rows in the table's width, without comments, repeated headers and last notes."""
    width, header = len(heading.names), _plain(heading.header or [])
    last_name = None if all(map(is_number, header)) else header[-1]
    held: list[Record] = []  # notes, unless more rows follow
    previous_line = 0
    for record in records:
        line, cells, _ = record
        is_usual = len(cells) == width and cells[-1].strip() not in ("", last_name)
        if is_usual and line == previous_line + 1 and not held and cells[0][:1] != "#":
            yield record
        elif _skips_as_empty(record, skipped):
            continue
        elif last_name and _plain(cells) == header:
            skipped["the header again"].append(line)
        elif cells[0][:1] == "#" and (len(cells) != width or re.match("#[ #]", cells[0])):
            skipped["comments"].append(line)  # but #ff0000 starts a row like any other
        elif _is_note(cells, shape, is_set_off=bool(held) or 0 < previous_line < line - 1):
            held.append(record)
        else:
            yield from (_fitted(each, heading) for each in (*held, record))
            held.clear()
        previous_line = line
    skipped[_EMPTY] = [line for line in skipped[_EMPTY] if line < previous_line]
    skipped["below the table"] = [line for line, _, _ in held]
    for reason, lines in skipped.items():
        if listed := ", ".join(map(str, lines[:5])) + (f" ... {lines[-1]}" if lines[5:] else ""):
            unit = heading.unit + "s" * (len(lines) > 1)
            heading.notes.append(f"skipped {unit} {listed} ({reason})")


def _plain(header: Row) -> list[str]:
    """Files that were joined keep their byte-order marks, and R's headers lack a corner."""
    return [name for cell in header if (name := cell.strip().strip('\ufeff"'))]


def _is_note(cells: Row, shape: Shape, is_set_off: bool) -> bool:
    is_marked = is_set_off or bool(_PROSE.fullmatch(cells[0].strip()))
    if shape.width > 1 and not any(map(str.strip, cells[1:])) and not is_number(cells[0]):
        return is_marked or len(cells) == 1 or shape.lead_of_values(cells) < 0
    if not is_marked or any(is_number(cells[i]) for i in shape.measured if i < len(cells)):
        return False
    return len(cells) != shape.width or shape.lead_of_values(cells) < 0


def _fitted(record: Record, heading: Heading) -> Record:
    (line, cells, _), width = record, len(heading.names)
    if len(cells) >= width and not any(map(str.strip, cells[width:])):
        return record if len(cells) == width else (line, cells[:width], "")
    cause = "Remove notes between the rows, and keep the separators of empty cells"
    if len(cells) > width:
        cause = f"Quote cells that hold {heading.delimiter!r}"
        cause += ", as decimal commas do" if heading.delimiter == "," else ""
    raise TableError(
        f"{heading.place(line)} has {len(cells)} cell{'s' * (len(cells) > 1)}, but the "
        f"{'header' if heading.header else 'first row'} has {width}. {cause}"
    )
