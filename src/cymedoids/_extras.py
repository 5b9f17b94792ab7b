"""Import an optional dependency, or say which extra brings it."""

from __future__ import annotations

import importlib
from types import ModuleType


def require(module: str, *, extra: str, purpose: str) -> ModuleType:
    """Return `module`, or raise an `ImportError` that names what to install.

    >>> pyplot = require("matplotlib.pyplot", extra="plot", purpose="Plotting")
    """
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise ImportError(
            f"{purpose} needs {error.name or module}, which is not installed: "
            f"run pip install 'cymedoids[{extra}]'"
        ) from error
