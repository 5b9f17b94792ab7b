"""Output files that appear whole or not at all, and never in place of the input."""

from __future__ import annotations

import os
import signal
import stat
import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from threading import current_thread, main_thread
from typing import IO

from .._replace import check_writable, replacing


def check_destinations(source: str, path_by_option: Mapping[str, str | None]) -> None:
    """Refuse, before any work is done, a destination that is unsafe or cannot be written."""
    option_by_place: dict[str, str] = {}
    for option, path in path_by_option.items():
        if path is None or path == "-":
            continue
        if (other := option_by_place.setdefault(os.path.realpath(path), option)) != option:
            raise ValueError(f"{other} and {option} both name {path}; give each its own file")
        if _is_source(path, source):
            raise ValueError(f"{option} {path} is the input file; choose another name")
        if os.path.isdir(path) or not os.path.basename(path):
            raise ValueError(f"{option} needs the name of a file, and {path!r} is a folder")
        if os.path.realpath(path).startswith(os.path.realpath(source) + os.sep):
            raise ValueError(f"{option} {path} is inside the input folder; choose another place")
        check_writable(path)


@contextmanager
def open_destination(path: str) -> Iterator[IO[bytes]]:
    if path == "-":
        yield sys.stdout.buffer
    else:
        with cleaning_up_when_ended(), replacing(path) as stream:
            yield stream


@contextmanager
def cleaning_up_when_ended() -> Iterator[None]:
    """By default these signals end Python at once, which would leave the draft behind."""
    endings = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    with ExitStack() as stack:
        for ending in endings:
            if signal.getsignal(ending) == signal.SIG_DFL and current_thread() is main_thread():
                signal.signal(ending, lambda number, _: sys.exit(128 + number))
                stack.callback(signal.signal, ending, signal.SIG_DFL)
        yield


def _is_source(path: str, source: str) -> bool:
    try:
        status = os.fstat(sys.stdin.fileno()) if source == "-" else os.stat(source)
        return stat.S_ISREG(status.st_mode) and os.path.samestat(status, os.stat(path))
    except (OSError, ValueError):
        return False
