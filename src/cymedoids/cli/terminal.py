"""Text for a person: a progress bar, aligned tables, and cells that cannot drive the terminal."""

from __future__ import annotations

import shutil
import sys
import time
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from .._progress import Progress, ProgressLike, draw_bar

_WIDEST_CELL = 32
_WIDEST_TABLE = 200  # when the output is not a terminal
_MOST_NAMES = 12
BAR_DELAY = 0.3  # seconds, so that a quick job does not flicker


@contextmanager
def progress_bar() -> Iterator[ProgressLike]:
    """Yield a bar if standard error is a terminal, and wipe it away at the end."""
    if not sys.stderr.isatty():
        yield None
        return
    due = time.monotonic() + BAR_DELAY

    def show(progress: Progress) -> None:
        if time.monotonic() >= due and progress.stage != "done":
            draw_bar(progress)

    try:
        yield show
    finally:
        if time.monotonic() >= due:
            print(f"\r{'':79}\r", end="", file=sys.stderr, flush=True)


def printable(text: str) -> str:
    """Show control characters as escapes."""
    return "".join(repr(c)[1:-1] if unicodedata.category(c) == "Cc" else c for c in text)


def list_names(names: Sequence[str]) -> str:
    shown = ", ".join(names[:_MOST_NAMES])
    return shown + (f" and {len(names) - _MOST_NAMES:,} more" if len(names) > _MOST_NAMES else "")


def list_reasons(left_out: Mapping[str, str]) -> str:
    return list_names([f"{name} ({reason})" for name, reason in left_out.items()])


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def format_table(
    header: Sequence[str], rows: Sequence[Sequence[str]], left: Sequence[bool]
) -> list[str]:
    """Align the columns, to the right unless `left`, and leave out those that do not fit."""
    room = shutil.get_terminal_size().columns if sys.stdout.isatty() else _WIDEST_TABLE
    columns: list[list[str]] = []
    for written, to_left in zip(zip(header, *rows, strict=True), left, strict=True):
        cells = list(map(shorten, written))
        width = max(map(_width, cells))
        room -= width + 2
        if room < -2 and columns:
            break
        padded = [(cell, " " * (width - _width(cell))) for cell in cells]
        columns.append([cell + pad if to_left else pad + cell for cell, pad in padded])
    lines = ["  ".join(row).rstrip() for row in zip(*columns, strict=True)]
    if len(columns) < len(header):
        lines.append(f"({count(len(header) - len(columns), 'more column')} in --json and -o)")
    return lines


def shorten(cell: str) -> str:
    cell = printable(cell.strip())
    return cell if len(cell) <= _WIDEST_CELL else cell[: _WIDEST_CELL - 3] + "..."


def _width(cell: str) -> int:
    wide = sum(unicodedata.east_asian_width(c) in "WF" for c in cell)
    return len(cell) + wide - sum(bool(unicodedata.combining(c)) for c in cell)
