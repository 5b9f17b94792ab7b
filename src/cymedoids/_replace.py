"""Files that appear whole or not at all."""

from __future__ import annotations

import errno
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[IO[bytes]]:
    """Yield a stream whose content replaces `path` only if the block ends without an error."""
    with _blaming(path):
        if is_stream(path):
            with open(path, "wb") as stream:
                yield stream
            return
        target = os.path.realpath(path)  # write through a link, as a shell does
        with _draft_beside(target) as draft:
            with open(draft, "xb") as stream:
                with suppress(FileNotFoundError):
                    os.chmod(draft, stat.S_IMODE(os.stat(target).st_mode))
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            os.replace(draft, target)


def check_writable(path: str | os.PathLike[str]) -> None:
    """Raise the error that `replacing` would, where that can be known beforehand."""
    with _blaming(path):
        with suppress(FileNotFoundError):
            os.stat(path)  # fails for a name that is too long
            if not os.access(path, os.W_OK):
                raise PermissionError(errno.EACCES, "no permission to write there")
        if not is_stream(path):
            with _draft_beside(os.path.realpath(path)) as draft:
                open(draft, "xb").close()


def is_stream(path: str | os.PathLike[str]) -> bool:
    return os.path.exists(path) and not os.path.isfile(path)


@contextmanager
def _draft_beside(target: str) -> Iterator[str]:
    if not os.path.isdir(os.path.dirname(target)):
        raise FileNotFoundError(errno.ENOENT, "its folder does not exist")
    draft = os.path.join(os.path.dirname(target), f".cymedoids-{os.urandom(6).hex()}.tmp")
    try:
        yield draft
    finally:
        with suppress(OSError):
            os.unlink(draft)


@contextmanager
def _blaming(path: str | os.PathLike[str]) -> Iterator[None]:
    """An error names the user's file, and not the draft or none at all."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), os.fspath(path)) from None
