"""Output files that appear whole or not at all, and never in place of the input."""

from __future__ import annotations

import os
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO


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
        if _is_stream(path):
            continue
        folder = os.path.dirname(os.path.realpath(path))
        if not os.path.isdir(folder):
            raise ValueError(f"{option} {path}: the folder {folder} does not exist")
        if not all(os.access(p, os.W_OK) for p in (folder, path) if os.path.exists(p)):
            raise ValueError(f"{option} {path}: no permission to write there")


@contextmanager
def open_destination(path: str) -> Iterator[IO[bytes]]:
    """Yield a stream whose content replaces `path` only if the block ends without an error."""
    if path == "-":
        yield sys.stdout.buffer
    elif _is_stream(path):
        with open(path, "wb") as stream:
            yield stream
    else:
        target = os.path.realpath(path)  # write through a link, as a shell does
        draft = os.path.join(os.path.dirname(target), f".cymedoids-{os.urandom(6).hex()}.tmp")
        try:
            with open(draft, "xb") as stream:
                with suppress(FileNotFoundError):
                    os.chmod(draft, stat.S_IMODE(os.stat(target).st_mode))
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            os.replace(draft, target)
        finally:
            with suppress(FileNotFoundError):
                os.unlink(draft)


def _is_stream(path: str) -> bool:
    return os.path.exists(path) and not os.path.isfile(path)


def _is_source(path: str, source: str) -> bool:
    try:
        status = os.fstat(sys.stdin.fileno()) if source == "-" else os.stat(source)
        return stat.S_ISREG(status.st_mode) and os.path.samestat(status, os.stat(path))
    except (OSError, ValueError):
        return False
