"""The one table printer, for terminals and notebooks. Users' text stays text in both."""

from __future__ import annotations

import re
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

WIDEST_CELL = 32
GUTTER = "  "


@dataclass(frozen=True, kw_only=True)
class TextTable:
    header: Sequence[str]
    n_rows: int
    row: Callable[[int], Sequence[str]]  # asked only for the rows that are shown
    left_aligned: Collection[int] = ()  # positions of columns
    title: str = ""
    wrap_at: int | None = None  # the width at which the title and the last column go on below

    @classmethod
    def of_rows(
        cls,
        header: Sequence[str],
        rows: Sequence[Sequence[str]],
        left_aligned: Collection[int] = (),
        title: str = "",
    ) -> TextTable:
        row = rows.__getitem__
        return cls(header=header, n_rows=len(rows), row=row, left_aligned=left_aligned, title=title)

    def _body(self, max_rows: int | None) -> list[Sequence[str]]:
        """The rows, without those in the middle when there are too many."""
        if max_rows is None or self.n_rows <= max_rows:
            return [self.row(index) for index in range(self.n_rows)]
        tail = max_rows // 2
        return [
            *map(self.row, range(max_rows - tail)),
            ["..."] * len(self.header),
            *map(self.row, range(self.n_rows - tail, self.n_rows)),
        ]

    def _padded_columns(self, max_rows: int | None) -> list[list[str]]:
        columns = []
        for position, written in enumerate(zip(self.header, *self._body(max_rows), strict=True)):
            cells = list(map(printable, written))
            width, is_left = max(map(_width, cells)), position in self.left_aligned
            pads = ((cell, " " * (width - _width(cell))) for cell in cells)
            columns.append([cell + pad if is_left else pad + cell for cell, pad in pads])
        return columns

    def text(
        self, max_rows: int | None = None, width: int | None = None, rest: str = "", n_kept: int = 1
    ) -> str:
        """Columns beyond both `width` and `n_kept` are left out; a last line points to `rest`."""
        columns = self._padded_columns(max_rows)
        n_shown, used = 1, _width(columns[0][0])
        for column in columns[1:]:
            used += len(GUTTER) + _width(column[0])
            n_shown += width is None or used <= width or n_shown < n_kept
        lines = self._wrapped("", printable(self.title)) if self.title else []
        for *first, last in zip(*columns[:n_shown], strict=True):
            lines += self._wrapped("".join(cell + GUTTER for cell in first), last.rstrip())
        if n_shown < len(columns):
            lines.append(f"({count(len(columns) - n_shown, 'more column')} in {rest})")
        return "\n".join(lines)

    def _wrapped(self, start: str, text: str) -> list[str]:
        if self.wrap_at is None or _width(start + text) <= self.wrap_at:
            return [(start + text).rstrip()]
        import textwrap

        indent = _width(start)
        room = max(self.wrap_at - indent, WIDEST_CELL)
        # An interval such as "dew point: [0, 60]" stays on one line. Printable text has no NUL.
        tied = re.sub(r"[^ ,][^,]*: \[\S+, ", lambda start: start[0].replace(" ", "\0"), text)
        items = re.split("(?<=;) ", tied)  # each item of a list begins a line
        lines = [line for it in items for line in textwrap.wrap(it, room, break_on_hyphens=False)]
        first, *others = [line.replace("\0", " ") for line in lines] or [""]
        return [start + first, *(" " * indent + line for line in others)]

    def html(self, max_rows: int | None = None) -> str:
        from html import escape

        def row(tag: str, cells: Sequence[str]) -> str:
            sides = ("left" if at in self.left_aligned else "right" for at in range(len(cells)))
            written = (
                f'<{tag} style="text-align: {side}">{escape(cell)}</{tag}>'
                for side, cell in zip(sides, cells, strict=True)
            )
            return f"<tr>{''.join(written)}</tr>"

        body = "\n".join(row("td", cells) for cells in self._body(max_rows))
        # The classes keep a notebook from reading dollar signs in names as mathematics.
        return (
            f'<table class="tex2jax_ignore mathjax_ignore"><caption>{escape(self.title)}</caption>'
            f"<thead>{row('th', self.header)}</thead><tbody>\n{body}\n</tbody></table>"
        )


class ShownAsTable(ABC):
    _MOST_ROWS_SHOWN = 100

    @abstractmethod
    def _table(self) -> TextTable: ...

    def __repr__(self) -> str:
        return self._table().text(self._MOST_ROWS_SHOWN)

    def _repr_html_(self) -> str:
        return self._table().html(self._MOST_ROWS_SHOWN)


def printable(text: str) -> str:
    """Show control characters as escapes, so that they cannot drive a terminal."""
    if text.isprintable():
        return text
    return "".join(repr(c)[1:-1] if unicodedata.category(c) == "Cc" else c for c in text)


def shorten(cell: str) -> str:
    cell = printable(cell.strip())
    return cell if len(cell) <= WIDEST_CELL else cell[: WIDEST_CELL - 3] + "..."


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _width(cell: str) -> int:
    """In a terminal's columns."""
    if cell.isascii():
        return len(cell)
    wide = sum(unicodedata.east_asian_width(c) in "WF" for c in cell)
    return len(cell) + wide - sum(bool(unicodedata.combining(c)) for c in cell)
