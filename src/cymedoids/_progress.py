"""Progress reports: a user's callback, or a bar on standard error."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import NamedTuple


class Progress(NamedTuple):
    """What a `progress` callback receives: at each new stage, and about every 50 ms.

    The last stage is "done". An exception from the callback ends the call and reaches the caller.
    """

    stage: str
    done: int
    total: int | None  # None where the number of rounds is not known beforehand
    loss: float | None


ProgressLike = bool | Callable[[Progress], object] | None
Reporter = Callable[[str, int, int | None, float | None], object]
_BAR_WIDTH = 24


def draw_bar(progress: Progress) -> None:
    stage, done, total, loss = progress
    if total:
        filled = _BAR_WIDTH * done // total
        bar, count = "#" * filled, f"{done / total:.0%}"
    else:
        bar, count = " " * (done % (_BAR_WIDTH - 2)) + "###", f"round {done + 1}"
    line = f"{stage:<12}[{bar:<{_BAR_WIDTH}}] {count}" + (
        "" if loss is None else f"  loss {loss:g}"
    )
    print(f"\r{line:<72}", end="\n" if stage == "done" else "", file=sys.stderr, flush=True)


def make_reporter(progress: ProgressLike) -> Reporter | None:
    """Return what the core calls with the fields of a `Progress`."""
    if progress is None or progress is False:
        return None
    callback = draw_bar if progress is True else progress
    if not callable(callback):
        raise TypeError(f"progress must be True, False or a function, not {progress!r}")
    return lambda *fields: callback(Progress(*fields))
