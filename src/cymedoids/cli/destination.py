"""Output files that appear whole or not at all, and never in place of the input."""

from __future__ import annotations

import os
import stat
import sys
from contextlib import AbstractContextManager, nullcontext
from typing import IO

from .._table.replace import is_stream, replacing


def check_destinations(source: str, output: str | None, plot: str | None) -> None:
    """Refuse, before any work is done, a destination that is unsafe or cannot be written."""
    if output and plot and os.path.realpath(output) == os.path.realpath(plot):
        raise ValueError(f"-o and --plot both name {output}; give each its own file")
    for option, path in (("-o", output), ("--plot", plot)):
        if path is None or path == "-":
            continue
        if _is_source(path, source):
            raise ValueError(f"{option} {path} is the input file; choose another name")
        if os.path.isdir(path) or not os.path.basename(path):
            raise ValueError(f"{option} needs the name of a file, and {path!r} is a folder")
        if is_stream(path):
            continue
        folder = os.path.dirname(os.path.realpath(path))
        if not os.path.isdir(folder):
            raise ValueError(f"{option} {path}: the folder {folder} does not exist")
        if not all(os.access(p, os.W_OK) for p in (folder, path) if os.path.exists(p)):
            raise ValueError(f"{option} {path}: no permission to write there")


def open_destination(path: str) -> AbstractContextManager[IO[bytes]]:
    return nullcontext(sys.stdout.buffer) if path == "-" else replacing(path)


def _is_source(path: str, source: str) -> bool:
    try:
        status = os.fstat(sys.stdin.fileno()) if source == "-" else os.stat(source)
        return stat.S_ISREG(status.st_mode) and os.path.samestat(status, os.stat(path))
    except (OSError, ValueError):
        return False
