"""Rows of text as a table for a terminal or a notebook."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class TextTable:
    title: str
    header: Sequence[str]
    left_aligned: Sequence[str]
    n_rows: int
    row: Callable[[int], Sequence[str]]

    def _lines(self, max_rows: int | None) -> list[Sequence[str]]:
        """The rows, without those in the middle when there are too many."""
        if max_rows is None or self.n_rows <= max_rows:
            return [self.row(index) for index in range(self.n_rows)]
        tail = max_rows // 2
        return [
            *map(self.row, range(max_rows - tail)),
            ["..."] * len(self.header),
            *map(self.row, range(self.n_rows - tail, self.n_rows)),
        ]

    def text(self, max_rows: int | None) -> str:
        lines = [self.header, *self._lines(max_rows)]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        pads = [str.ljust if name in self.left_aligned else str.rjust for name in self.header]
        body = (
            "  ".join(
                pad(cell, n) for pad, cell, n in zip(pads, line, widths, strict=True)
            ).rstrip()
            for line in lines
        )
        return "\n".join([self.title, *body])

    def html(self, max_rows: int | None) -> str:
        from html import escape

        def row(tag: str, line: Sequence[str]) -> str:
            cells = (
                f'<{tag} style="text-align: {"left" if name in self.left_aligned else "right"}">'
                f"{escape(cell)}</{tag}>"
                for name, cell in zip(self.header, line, strict=True)
            )
            return f"<tr>{''.join(cells)}</tr>"

        body = "\n".join(row("td", line) for line in self._lines(max_rows))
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
