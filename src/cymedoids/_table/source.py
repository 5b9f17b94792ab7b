# The caller's stack closes the files.
# ruff: noqa: SIM115
"""From a path or a pipe to unpacked bytes, and the name of their format."""

from __future__ import annotations

import os
import re
import shutil
import sys
from contextlib import ExitStack
from importlib import import_module
from tempfile import SpooledTemporaryFile
from typing import IO

from .errors import TableError, check_unpacked

COMPRESSORS = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma"}  # the standard library's modules
_SIGNATURES = {
    "gzip": rb"\x1f\x8b",
    "bz2": rb"BZh\d1AY",
    "lzma": rb"\xfd7zXZ",
    "zip": rb"PK\x03\x04",
    "workbook": rb"\xd0\xcf\x11\xe0",
    "Parquet": rb"PAR1(?![\w,;\t|\r\n])",
    "Feather": rb"ARROW1\0|FEA1\0",
    "npy": rb"\x93NUMPY",
    "JSON": rb'(\xef\xbb\xbf)?\s*(\[?\s*\{\s*"[^"]*"\s*:|\[\s*\[\s*[-\d.]+\s*,|\[\r?\n)',
}
_NOT_READ = {
    "an ARFF file": rb"(?i)(\s*%.*\n)*\s*@relation\s",
    "an HTML or XML file": rb"(?i)(\xef\xbb\xbf)?\s*<(\?xml|!doctype|html|table)",
    "an HDF5 or NetCDF file": rb"\x89HDF|CDF[\1\2\5]",
    "an SQLite database": rb"SQLite format",
    "an SPSS file": rb"\$FL[23]",
    "a Stata file": rb"<stata_dta>|[q-s][\1\2]\x01\0",
    "a SAS file": rb"\0{12}\xc2\xea\x81|HEADER RECORD\*",
    "an R data file": rb"RD[XA]\d\n|X\n\0\0",
    "a MATLAB file": rb"MATLAB \d\.\d MAT",
    "a Python pickle": rb"\x80[\2-\5]",
    "an ORC or Avro file": rb"ORC[\0-\x08]|Obj\x01",
    "an Arrow stream": rb"\xff{4}",
    "a PDF file": rb"%PDF-",
    "a Zstandard or 7-Zip file": rb"\x28\xb5\x2f\xfd|7z\xbc\xaf",
    "a tar archive": rb"(?s).{257}ustar[\0 ]",
}
_CHUNK_BYTES = 1 << 16  # which also covers the pages of comments that an ARFF file can start with
_MOST_BYTES_IN_MEMORY = 1 << 26


def open_source(path: str, name: str, stack: ExitStack) -> tuple[IO[bytes], str]:
    """Return a stream that can seek, which `stack` closes, and its format."""
    stream: IO[bytes] = sys.stdin.buffer if path == "-" else stack.enter_context(open(path, "rb"))
    if path == "-" or not os.path.isfile(path):
        pipe, stream = stream, stack.enter_context(SpooledTemporaryFile(_MOST_BYTES_IN_MEMORY))
        shutil.copyfileobj(pipe, stream)
    kind = _format_of(stream, name)
    if kind == "zip" or kind in COMPRESSORS.values():
        try:
            stream, kind = _unpack(stream, kind, name, stack)
        except TableError:
            raise
        except Exception as error:  # each module has its own, and zipfile several
            raise TableError(f"{name} cannot be unpacked as {kind}: {error}") from None
    stream.seek(0)
    return stream, kind


def _format_of(stream: IO[bytes], name: str) -> str:
    stream.seek(0)
    start = stream.read(_CHUNK_BYTES)
    stream.seek(0)
    for description, signature in _NOT_READ.items():
        if re.match(signature, start):
            raise TableError(f"{name} is {description}, which is not read; save its table as CSV")
    return next((kind for kind, mark in _SIGNATURES.items() if re.match(mark, start)), "text")


def _unpack(stream: IO[bytes], kind: str, name: str, stack: ExitStack) -> tuple[IO[bytes], str]:
    if kind == "zip":
        packed = stream.seek(0, os.SEEK_END)
        archive = import_module("zipfile").ZipFile(stream)
        check_unpacked(name, packed, sum(member.file_size for member in archive.infolist()))
        members = [m for m in archive.namelist() if not re.search(r"^__MACOSX/|/$|\.DS_Store$", m)]
        if any(member.startswith("xl/") or member == "content.xml" for member in members):
            return stream, "workbook"
        if len(members) != 1:
            raise TableError(f"{name} is an archive of {members!r:.200}; unpack the table's file")
        content = archive.open(members[0])
    else:
        content = import_module(kind).open(stream)
    unpacked = stack.enter_context(SpooledTemporaryFile(_MOST_BYTES_IN_MEMORY))
    with content:
        while chunk := content.read(_CHUNK_BYTES):
            unpacked.write(chunk)
            check_unpacked(name, stream.tell(), unpacked.tell())
    kind = _format_of(unpacked, name)
    if kind == "zip" or kind in COMPRESSORS.values():
        raise TableError(f"{name} holds another packed file; unpack it first")
    return unpacked, kind
