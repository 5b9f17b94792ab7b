"""Files that appear whole or not at all."""

from __future__ import annotations

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[IO[bytes]]:
    """Yield a stream whose content replaces `path` only if the block ends without an error."""
    if is_stream(path):
        with open(path, "wb") as stream:
            yield stream
    else:
        target = os.path.realpath(path)  # write through a link, as a shell does
        draft = os.path.join(os.path.dirname(target), f".cymedoids-{os.urandom(6).hex()}.tmp")
        if not os.path.isdir(os.path.dirname(target)):
            raise FileNotFoundError(f"the folder of {os.fspath(path)} does not exist")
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


def is_stream(path: str | os.PathLike[str]) -> bool:
    return os.path.exists(path) and not os.path.isfile(path)
