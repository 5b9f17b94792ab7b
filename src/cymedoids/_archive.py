"""The file of `save` and `load`: a state as JSON and arrays in a ZIP. docs/saving.md specifies it.

Reading makes only plain values and the classes in `state.KINDS`, so a file cannot run code.
"""

from __future__ import annotations

import datetime
import decimal
import io
import json
import math
import os
import uuid
import zipfile
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cymedoids._validation import is_sparse
from cymedoids.state import VERSION, NewerFormatError, Stored, from_state, to_state

Path = str | os.PathLike[str]
FORMAT = "cymedoids"
INDEX = "state.json"
CHECKSUMS = "checksums.json"
FUNCTION_KINDS = ("python_metric", "compiled_metric")

# Values that their text describes. A datetime is also a date, so it comes first.
SPELT: dict[str, tuple[type, Callable[[Any], str], Callable[[str], Any]]] = {
    "float": (float, repr, float),  # NaN and the infinities, which JSON lacks
    "bytes": (bytes, bytes.hex, bytes.fromhex),
    "datetime": (datetime.datetime, datetime.datetime.isoformat, datetime.datetime.fromisoformat),
    "date": (datetime.date, datetime.date.isoformat, datetime.date.fromisoformat),
    "time": (datetime.time, datetime.time.isoformat, datetime.time.fromisoformat),
    "decimal": (decimal.Decimal, str, decimal.Decimal),
    "uuid": (uuid.UUID, str, uuid.UUID),
}


def write(stored: Stored, path: Path) -> None:
    from cymedoids._replace import replacing

    arrays: list[NDArray[Any]] = []
    index = {"format": FORMAT, "version": VERSION, "state": _encode(stored, arrays)}
    with replacing(path) as stream, zipfile.ZipFile(stream, "w") as archive:
        archive.writestr(zipfile.ZipInfo(INDEX), json.dumps(index, allow_nan=False))
        for number, array in enumerate(arrays):
            with archive.open(f"{number}.npy", "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)
        archive.writestr(zipfile.ZipInfo(CHECKSUMS), json.dumps(_checksums(archive)))


def read(path: Path, check: Callable[[Any], None]) -> Any:
    """`check` raises if the object is not what the caller needs, or not whole."""
    with open(path, "rb") as stream:
        try:
            with zipfile.ZipFile(stream) as archive:
                index = json.loads(archive.read(INDEX))
                if index["format"] != FORMAT:
                    raise ValueError(f"its format is {index['format']!r:.60}")
                if index["version"] > VERSION:
                    raise NewerFormatError(
                        f"its format {index['version']} needs a newer cymedoids; run pip install "
                        "--upgrade cymedoids"
                    )
                if json.loads(archive.read(CHECKSUMS)) != _checksums(archive):
                    raise ValueError("its contents have changed since it was saved")
                stored = _decode(index["state"], archive)
            check(stored)
        except NewerFormatError as error:
            raise ValueError(f"cannot load {os.fspath(path)}: {error}") from None
        except ImportError:
            raise
        except Exception as error:  # zipfile, json and NumPy name damage in a dozen ways
            raise ValueError(
                f"{os.fspath(path)} is damaged, or was not written by save or --save "
                f"({type(error).__name__}: {error})"
            ) from error
    return stored


def _checksums(archive: zipfile.ZipFile) -> dict[str, int]:
    """An edit renews the archive's own checksums, so only a copy of the first ones shows it."""
    return {each.filename: each.CRC for each in archive.infolist() if each.filename != CHECKSUMS}


def _encode(value: Any, arrays: list[NDArray[Any]]) -> Any:
    """JSON's own values stay as they are. Any other becomes an object that names its type."""
    if isinstance(value, np.generic) and value.dtype.kind not in "mM":
        value = value.item()
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float) and math.isfinite(value):
        return value
    if isinstance(value, list | range):
        return [_encode(item, arrays) for item in value]
    if isinstance(value, Stored):
        state = to_state(value)
        if state["kind"] in FUNCTION_KINDS:
            raise TypeError(
                "a result whose metric is a function cannot be saved, since the file holds no "
                "code. Pickle it instead, or save result.medoids"
            )
        fields = {name: _encode(field, arrays) for name, field in state["fields"].items()}
        return state | {"fields": fields}
    if isinstance(value, np.ndarray) and value.dtype.kind not in "OT":
        arrays.append(value)
        return {"type": "array", "value": f"{len(arrays) - 1}.npy"}
    name, parts = _taken_apart(value)
    return {"type": name, "value": _encode(parts, arrays)}


def _taken_apart(value: Any) -> tuple[str, Any]:
    for name, (kind, spell, _) in SPELT.items():
        if isinstance(value, kind):
            return name, spell(value)
    if isinstance(value, tuple):
        return "tuple", list(value)
    if isinstance(value, datetime.timedelta):
        return "timedelta", [value.days, value.seconds, value.microseconds]
    if isinstance(value, np.generic):
        return "scalar", np.asarray(value)
    if isinstance(value, np.ndarray) and value.ndim == 1:
        return "objects", value.tolist()
    if is_sparse(value):
        rows = value.tocsr()
        return "sparse", [rows.data, rows.indices, rows.indptr, list(rows.shape)]
    if type(value).__name__ == "Interval" and hasattr(value, "closed"):  # from pandas.cut
        return "interval", [value.left, value.right, value.closed]
    if hasattr(value, "items"):
        return "dict", [list(pair) for pair in value.items()]
    raise TypeError(
        f"{value!r:.60} cannot be saved, since the file has no form for a "
        f"{type(value).__name__}. Turn such categories or column names into text, or use pickle"
    )


def _decode(value: Any, archive: zipfile.ZipFile) -> Any:
    if isinstance(value, list):
        return [_decode(item, archive) for item in value]
    if not isinstance(value, dict):
        return value
    if "kind" in value:
        fields = {name: _decode(field, archive) for name, field in value["fields"].items()}
        return from_state(value | {"fields": fields})
    if value["type"] == "array":  # read whole, so that its checksum is verified first
        return np.load(io.BytesIO(archive.read(value["value"])), allow_pickle=False)
    return _put_together(value["type"], _decode(value["value"], archive))


def _put_together(name: str, parts: Any) -> Any:
    match name:
        case "tuple":
            return tuple(parts)
        case "dict":
            return dict(parts)
        case "timedelta":
            return datetime.timedelta(*parts)
        case "scalar":
            return parts[()]
        case "objects":
            return np.fromiter(parts, object, len(parts))
        case "sparse":
            from scipy.sparse import csr_array

            rows = csr_array(tuple(parts[:3]), tuple(parts[3]))
            rows.check_format()
            if (np.diff(rows.indptr) < 0).any():  # SciPy does not look if the last one is 0
                raise ValueError("the starts of its sparse rows are out of order")
            return rows
        case "interval":
            import pandas

            ends = (pandas.Timestamp(e) if isinstance(e, datetime.date) else e for e in parts[:2])
            return pandas.Interval(*ends, parts[2])
    return SPELT[name][2](parts)
