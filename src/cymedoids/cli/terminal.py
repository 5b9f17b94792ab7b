"""Text for a person: a progress bar, and lists of names."""

from __future__ import annotations

import shutil
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from .._progress import Progress, ProgressLike, draw_bar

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


def list_names(names: Sequence[str]) -> str:
    shown = ", ".join(names[:_MOST_NAMES])
    return shown + (f" and {len(names) - _MOST_NAMES:,} more" if len(names) > _MOST_NAMES else "")


def list_reasons(left_out: Mapping[str, str]) -> str:
    return list_names([f"{name} ({reason})" for name, reason in left_out.items()])


def table_width() -> int:
    return shutil.get_terminal_size().columns if sys.stdout.isatty() else _WIDEST_TABLE


def align_facts(facts: Sequence[tuple[str, str]]) -> list[str]:
    width = max(len(topic) for topic, _ in facts) + 2
    return [f"{topic:<{width}}{fact}" for topic, fact in facts]
