"""Checks on what users pass. Each returns the value in the form that the core takes.

The rules that C callers share are in `_core/checks.pyx`.
"""

from __future__ import annotations

import math
import os
import sys
import warnings
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cymedoids._core import checks
from cymedoids._core.source.handle import is_read_in_place
from cymedoids._cores import count_in_environment, usable_cores

MAX_THREADS = 256


def check_integer(name: str, value: object, low: int, high: int = sys.maxsize) -> int:
    if type(value) is not int:
        if isinstance(value, bool) or not isinstance(value, Integral):
            raise TypeError(f"{name} must be an integer, not {value!r}")
        value = int(value)
    if value < low:
        raise ValueError(f"{name} must be at least {low}, not {value}")
    if value > high:
        raise ValueError(f"{name} must be at most {high}, not {value}")
    return value


def check_real(name: str, value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, Real):
        raise TypeError(f"{name} must be a number, not {value!r}")
    return float(value)


def check_number(name: str, value: object, low: float, high: float = math.inf) -> float:
    number = check_real(name, value)
    if not low <= number <= high:
        bounds = f"at least {low:g}" if high == math.inf else f"between {low:g} and {high:g}"
        raise ValueError(f"{name} must be {bounds}, not {value}")
    return number


def check_flag(name: str, value: object) -> bool | None:
    """None stands for a flag that was not given."""
    if value is not None and not (isinstance(value, Real | np.bool_) and value in (0, 1)):
        raise TypeError(f"{name} must be True or False, not {value!r}")
    return None if value is None else bool(value)


def check_choice(name: str, value: object, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")
    return str(value)  # Cython refuses subclasses, such as NumPy's strings


def check_threads(n_threads: int | None) -> int:
    """At most the usable cores, as more threads only wait. None is OMP_NUM_THREADS, or all."""
    if n_threads is None:
        n_threads = count_in_environment("OMP_NUM_THREADS") or MAX_THREADS
    return min(check_integer("n_threads", n_threads, 1), usable_cores(), MAX_THREADS)


def check_seed(random_state: object) -> int:
    """Return 64 bits for the core's generator. A NumPy generator advances."""
    if random_state is None:
        return int.from_bytes(os.urandom(8))
    if isinstance(random_state, int | np.integer):
        return check_integer("random_state", random_state, 0, 2**64 - 1)
    if isinstance(random_state, np.random.Generator | np.random.RandomState):
        return int.from_bytes(random_state.bytes(8))
    raise TypeError(
        "random_state must be an integer, a NumPy Generator or RandomState, or None, "
        f"not {random_state!r}"
    )


def is_sparse(values: object) -> bool:
    sparse = sys.modules.get("scipy.sparse")
    return sparse is not None and bool(sparse.issparse(values))


def is_dask(values: object) -> bool:
    """Whether this is a Dask array, data frame or series."""
    return type(values).__module__.startswith("dask") and hasattr(values, "to_delayed")


def check_not_dask(name: str, values: object) -> None:
    """Reading Dask data as an array would gather it all in this process."""
    if is_dask(values):
        raise TypeError(
            f"{name} is on Dask, which only kmedoids and KMedoids take; pass {name}.compute() if "
            "it fits in memory, or else some computed rows"
        )


def is_masked_array(values: object) -> bool:
    return "numpy.ma" in sys.modules and isinstance(values, np.ma.MaskedArray)


def has_masked_rows(values: object) -> bool:
    """Whether it is a list of masked arrays, whose masks `np.asarray` would drop."""
    return (
        "numpy.ma" in sys.modules
        and isinstance(values, list | tuple)
        and any(issubclass(kind, np.ma.MaskedArray) for kind in set(map(type, values)))
    )


def check_not_masked(name: str, values: Any) -> None:
    if type(values) is np.ndarray or "numpy.ma" not in sys.modules:
        return
    if any(map(np.ma.is_masked, values if has_masked_rows(values) else [values])):
        raise ValueError(f"{name} has masked values; fill or drop them")


def check_numbers(name: str, values: object) -> NDArray[Any]:
    """Return an array that the core reads in place, copying only if its type is not the core's."""
    check_not_masked(name, values)
    if type(values) is not np.ndarray and is_sparse(values):
        raise TypeError(f"{name} cannot be sparse here; pass {name}.toarray()")
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise ValueError(f"{name} must have rows of equal length: {error}") from None
    if is_read_in_place(array.dtype):
        return array if array.flags.aligned else array.copy()
    if array.dtype.kind == "b":
        return array.view(np.uint8)
    if array.dtype.kind == "O":
        return _objects_to_floats(name, array)
    if array.dtype.kind in "US" and name in ("data", "X", "Y"):
        raise TypeError(
            f"{name} must hold real numbers, not text ({array.dtype}); use metric='gower' for a "
            "table of mixed types, or 'levenshtein' for strings"
        )
    if array.dtype.kind not in "fiu":
        raise TypeError(f"{name} must hold real numbers, not {array.dtype}")
    if array.dtype.kind == "f":
        return array.astype(np.float32 if array.itemsize <= 4 else np.float64)
    return array.astype(np.int32 if array.itemsize < 4 else np.float64)


def is_narrow(dtype: Any) -> bool:
    """Whether rows of this type have float32 distances, under the metrics that offer them."""
    return getattr(dtype, "name", None) in ("float32", "float16", "bfloat16", "int8")


def _objects_to_floats(name: str, array: NDArray[Any]) -> NDArray[np.float64]:
    try:
        return array.astype(np.float64)
    except (TypeError, ValueError):
        for position, value in np.ndenumerate(array):
            try:
                float(math.nan if value is None else value)
            except (TypeError, ValueError):
                where = f"{name}{list(position)}" if position else name
                raise TypeError(
                    f"{name} must hold numbers, but {where} is {value!r:.60}; "
                    "for a table of mixed types use metric='gower'"
                ) from None
        raise


def check_shape(name: str, shape: tuple[int, ...]) -> None:
    if len(shape) != 2:
        raise ValueError(f"{name} must have two dimensions, but its shape is {shape}")
    checks.shape(name, *shape)


def check_weights(sample_weight: object, n_points: int) -> NDArray[np.float64]:
    """One weight a row, or one for all of them."""
    given = check_numbers("sample_weight", sample_weight)
    weights = np.ascontiguousarray(given if given.ndim else np.full(n_points, given), np.float64)
    if weights.shape != (n_points,):
        raise ValueError(
            f"sample_weight must have one value for each of the {n_points} rows, "
            f"but its shape is {weights.shape}"
        )
    checks.weights(weights)
    return weights


def one_for_each(name: str, values: object, count: int, noun: str) -> NDArray[np.float64]:
    """A new array, from one number or from `count` of them. The core checks the values."""
    given = check_numbers(name, values)
    if given.shape not in ((), (count,)):
        raise ValueError(
            f"{name} must be one number, or one for each of the {count} {noun}, "
            f"but its shape is {given.shape}"
        )
    return np.full(count, given, np.float64)


def as_indices(name: str, values: object) -> NDArray[np.intp]:
    try:
        array = np.asarray(values)
    except ValueError:  # lists of unequal length
        array = np.empty(())
    if array.ndim != 1 or (array.size and array.dtype.kind not in "iu"):
        raise TypeError(f"{name} must be a list of integer row indices, not {values!r:.60}")
    return np.ascontiguousarray(array, np.intp)


def check_indices(name: str, values: object, bound: int) -> list[int]:
    """Return distinct indices below `bound`."""
    indices = as_indices(name, values)
    checks.indices(name, indices, bound)
    return list(indices.tolist())


def check_labels(labels: object, n_points: int) -> tuple[NDArray[np.intp], int]:
    """Return labels of any sortable type as numbers from 0, and how many clusters there are."""
    check_not_masked("labels", labels)
    array = np.asarray(labels)
    if array.shape != (n_points,):
        raise ValueError(
            f"labels must have one value for each of the {n_points} rows, "
            f"but its shape is {array.shape}"
        )
    if array.dtype == np.intp and array.min() == 0 and array.max() < n_points:
        sizes = np.bincount(array)
        if sizes.all():  # they are such numbers already, and need no sorting
            return np.ascontiguousarray(array), len(sizes)
    try:
        if array.dtype.kind in "fO" and (missing := np.not_equal(array, array)).any():
            raise ValueError(f"labels[{missing.argmax()}] is NaN")
        names, numbers = np.unique(array, return_inverse=True)
    except TypeError:
        kinds = ", ".join(sorted({type(label).__name__ for label in array}))
        raise TypeError(
            f"labels must be of one sortable type, with none missing, but they hold {kinds}"
        ) from None
    return numbers.astype(np.intp, copy=False), len(names)


def warn(message: str) -> None:
    """Point at the user's own line."""
    level, frame = 1, sys._getframe()
    while frame.f_back is not None and frame.f_globals.get("__name__", "").startswith("cymedoids"):
        level, frame = level + 1, frame.f_back
    warnings.warn(message, stacklevel=level)
