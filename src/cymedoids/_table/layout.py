"""Find the table among the records of a text file or a sheet."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise

from .blocks import Heading, Options, Record, TextBlock, text_blocks
from .cells import is_number, parse_number
from .errors import TableError, check_size
from .header import Row, Shape, find_top, is_header

_MOST_RECORDS_IN_HEAD = 1000
_FEWEST_RECORDS_IN_HEAD = 30
_MOST_CELLS_IN_HEAD = 100_000
_FEWEST_TRIANGLE_ROWS = 3
_PROSE = re.compile(r"[#*].*|.*:(\s.*)?|(\S+\s+){3,}\S+", re.DOTALL)


def find_table(
    records: Iterator[Record], heading: Heading, options: Options
) -> Iterator[TextBlock]:
    """Complete the heading from the first records, and return the rows."""
    head = _read_head(records, heading)
    has_header = options.header
    if is_triangle := _is_triangle([cells for _, cells, _ in head]):
        head += filter(_is_filled, records)
        head, has_header = _padded_triangle(head, has_header, bool(heading.row_names))
    rows = [cells for _, cells, _ in head]
    shape = Shape(rows)
    if heading.delimiter == " ":  # numpy.savetxt writes its header as a comment
        rows = [row[1:] if row[0] == "#" and len(row) == shape.width + 1 else row for row in rows]
    is_given = is_triangle or (has_header is not None and not shape.is_title(rows[0]))
    top, below = (0, 1) if is_given else find_top(rows, shape)
    header: list[str] | None = rows[top]
    if _lacks_corner(rows[top], head[below:], shape):
        header = ["", *rows[top]]
    elif has_header is None:
        has_header = is_header(rows[top], rows[below:], shape, heading.place(head[top][0]))
    if has_header is False:
        header, below = None, top
    elif (
        below < len(rows) and not is_triangle and re.fullmatch(r"[-=_:+\s]+", "".join(rows[below]))
    ):
        below += 1  # a rule, or dashes for units
    _note_skipped(heading, [line for line, _, _ in head[:top]], "above the table")
    _note_skipped(heading, [line for line, _, _ in head[top + 1 : below]], "below the header")
    if header and len(header) > shape.width and not any(header[shape.width :]):
        header = header[: shape.width]
    heading.name_columns(header, len(header or rows[top]))
    _find_decimals(heading, rows[below:], shape, options.decimal)
    body = _rows(chain(head[below:], records), heading, shape)
    return text_blocks(body, heading.delimiter or ",")


def _is_filled(record: Record) -> bool:
    return any(map(str.strip, record[1]))


def _read_head(records: Iterator[Record], heading: Heading) -> list[Record]:
    head, n_cells = [], 0
    for record in filter(_is_filled, records):
        check_size(heading.source_name, 1, len(record[1]))
        head.append(record)
        n_cells += len(record[1])
        is_enough = n_cells > _MOST_CELLS_IN_HEAD and len(head) >= _FEWEST_RECORDS_IN_HEAD
        if is_enough or len(head) == _MOST_RECORDS_IN_HEAD:
            break
    if not head:
        raise TableError(f"{heading.source_name} is empty")
    return head


def _is_triangle(rows: Sequence[Row]) -> bool:
    steps = {len(below) - len(above) for above, below in pairwise(rows[1:])}
    is_numeric = all(is_number(row[-1]) for row in rows[1:] if row[1:])
    return len(rows) > _FEWEST_TRIANGLE_ROWS and steps in ({1}, {-1}) and is_numeric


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
    n_labels = int(
        is_labelled or not is_number(second[0]) or (has_header and len(first) > len(rows))
    )
    width = max(len(rows) + n_labels, *(len(cells) for _, cells, _ in rows))
    padded = [(line, [""] * (width - len(first)) + first, "")] if has_header else []
    for line, cells, _ in rows:
        cut = len(cells) if step > 0 else n_labels
        padded.append((line, cells[:cut] + [""] * (width - len(cells)) + cells[cut:], ""))
    return padded, has_header


def _lacks_corner(header: Row, below: Sequence[Record], shape: Shape) -> bool:
    """Whether the header has no cell above the rows' names, as R writes it."""
    if len(header) != shape.width - 1 or not below:
        return False
    rows = [record for record in below if len(record[1]) == shape.width]
    names = [cells[0] for _, cells, _ in rows]
    if len(set(names)) < len(names) or not any(cells[-1] for _, cells, _ in rows):
        return False
    if rows[0][2].startswith('"'):
        return True
    if all(re.search(r",-?\d+,\d+\s*$", text) for _, _, text in rows):
        return False  # the extra cell may as well come from a decimal comma
    is_counted = all(map(str.isdecimal, names)) and names == sorted(names, key=int)
    return is_counted or 0 not in shape.measured


def _rows(records: Iterator[Record], heading: Heading, shape: Shape) -> Iterator[Record]:
    """Yield the rows in the table's width, without comments, repeated headers and last notes."""
    width = len(heading.names)
    header = [cell.strip() for cell in heading.header or []]
    last_name = header[-1] if header and not all(map(is_number, header)) else None
    comments: list[int] = []
    repeats: list[int] = []
    held: list[Record] = []  # notes, unless more rows follow
    previous_line = 0
    for record in records:
        line, cells, _ = record
        is_usual = len(cells) == width and cells[-1].strip() not in ("", last_name)
        if is_usual and line == previous_line + 1 and not held and cells[0][:1] != "#":
            previous_line = line
            yield record
            continue
        if not _is_filled(record):
            continue
        is_set_off, previous_line = 0 < previous_line < line - 1, line
        if last_name is not None and _repeats(cells, header):
            repeats.append(line)
        elif _is_comment(cells, shape):
            comments.append(line)
        elif _is_note(cells, shape, is_set_off or bool(held)):
            held.append(record)
        else:
            yield from (_fitted(each, heading) for each in (*held, record))
            held.clear()
    _note_skipped(heading, comments, "comments")
    _note_skipped(heading, repeats, "the header again")
    _note_skipped(heading, [line for line, _, _ in held], "below the table")


def _repeats(cells: Row, header: Row) -> bool:
    # Files that were joined keep their byte-order marks, and R's headers lack a corner.
    names = [cell.strip().lstrip("\ufeff").strip('"') for cell in cells]
    return list(filter(None, names)) == list(filter(None, header))


def _is_comment(cells: Row, shape: Shape) -> bool:
    if not cells[0].startswith("#") or shape.is_data(cells):
        return False
    # A cell such as #ff0000 or #12 starts a row like any other.
    return len(cells) != shape.width or cells[0][1:2] in " #"


def _is_note(cells: Row, shape: Shape, is_set_off: bool) -> bool:
    n_values, n_words = shape.count(cells)
    is_prose = bool(_PROSE.fullmatch(cells[0].strip()))
    if shape.width > 1 and not any(map(str.strip, cells[1:])):
        return not is_number(cells[0]) and bool(is_prose or is_set_off or n_words or not cells[1:])
    if len(cells) != shape.width:
        return (is_set_off or is_prose) and n_values <= n_words
    return (is_set_off or is_prose) and n_words > 0 and n_values == 0


def _fitted(record: Record, heading: Heading) -> Record:
    line, cells, _ = record
    width = len(heading.names)
    if len(cells) == width:
        return record
    if len(cells) > width and not any(map(str.strip, cells[width:])):
        return line, cells[:width], ""
    cause = "Remove notes between the rows, and keep the separators of empty cells"
    if len(cells) > width:
        cause = f"Quote cells that hold {heading.delimiter!r} (decimal commas too)"
        cause += ", and name every column"
    raise TableError(
        f"{heading.place(line)} has {len(cells)} cell{'s' * (len(cells) > 1)}, but the "
        f"{'header' if heading.header else 'first row'} has {width}. {cause}"
    )


def _note_skipped(heading: Heading, lines: Sequence[int], reason: str) -> None:
    if lines:
        listed = ", ".join(map(str, lines[:5])) + (f" ... {lines[-1]}" if lines[5:] else "")
        heading.notes.append(f"skipped {heading.unit}{'s' * (len(lines) > 1)} {listed} ({reason})")


def _find_decimals(heading: Heading, rows: Sequence[Row], shape: Shape, given: str | None) -> None:
    """A column's own cells show its decimal mark; failing that, the option or the other columns."""
    columns = {
        name: [row[i].strip() for row in rows if len(row) >= len(heading.names)]
        for i, name in enumerate(heading.names)
    }
    shown = {
        name: next(filter(None, map(_mark_shown, cells)), None) for name, cells in columns.items()
    }
    marks = {shown[heading.names[i]] for i in shape.measured if i < len(shown)} - {None}
    is_text = heading.delimiter is not None  # a sheet's numbers were spelt here, with points
    usual = given or (marks.pop() if len(marks) == 1 and is_text else None)
    for name, cells in columns.items():
        heading.decimals[name] = shown[name] or usual or _likely_mark(cells, heading.delimiter)


def _mark_shown(cell: str) -> str | None:
    if "." not in cell and "," not in cell:
        return None
    marks = [mark for mark in ".," if parse_number(cell, mark)]
    return marks[0] if len(marks) == 1 else None


def _likely_mark(cells: Row, delimiter: str | None) -> str | None:
    """For cells such as 1.309. Beside 375, their mark may as well separate thousands."""
    if delimiter in (",", " ", None):
        return "."
    marked = [cell for cell in cells if re.search(r"\d[.,]\d", cell)]
    if not marked or any(cell.lstrip("-").isdecimal() for cell in cells):
        return None
    return "," if "," in marked[0] and delimiter == ";" else "."
