"""A file or a pipe whose bytes can be read more than once."""

from __future__ import annotations

import codecs
import gzip
import io
import os
import sys
from typing import IO, cast

from .table import TableError


class Source:
    """Files are reopened for each pass, so that their text never has to fit in memory."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._path = os.fspath(path)
        self.name = "standard input" if self._path == "-" else self._path
        self._piped: bytes | None = None
        if self._path == "-":
            self._piped = sys.stdin.buffer.read()
        elif os.path.isfile(self._path):
            self._stamp = self._current_stamp()
        else:
            with open(self._path, "rb") as pipe:
                self._piped = pipe.read()
        with self.open() as stream:
            signature = stream.read(4)
        if signature.startswith(b"\x1f\x8b"):
            raise TableError(f"{self.name} is compressed; unpack it, or end its name in .gz")
        if signature in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
            raise TableError(f"{self.name} is a workbook or an archive; save the table as CSV")
        self.has_byte_order_mark = signature.startswith(codecs.BOM_UTF8)
        self.is_parquet = signature == b"PAR1"

    @property
    def size(self) -> int | None:
        """The number of bytes that `open` gives, unless it is compressed."""
        if self._piped is not None:
            return len(self._piped)
        return None if self._path.lower().endswith(".gz") else self._stamp[0]

    def open(self) -> IO[bytes]:
        if self._piped is not None:
            return io.BytesIO(self._piped)
        if self._current_stamp() != self._stamp:
            raise TableError(f"{self.name} changed while it was in use; try again")
        if self._path.lower().endswith(".gz"):
            return cast(IO[bytes], gzip.open(self._path))
        return open(self._path, "rb")

    def _current_stamp(self) -> tuple[int, int]:
        status = os.stat(self._path)
        return status.st_size, status.st_mtime_ns
