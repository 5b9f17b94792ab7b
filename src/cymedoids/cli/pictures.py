"""Figures for `--plot`, drawn without a display."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from .._extras import require
from .destination import open_destination

_FORMATS = ("png", "svg", "pdf", "jpg", "jpeg", "webp", "eps")


def check_picture(path: str) -> None:
    if _format(path) not in _FORMATS:
        raise ValueError(f"--plot needs a file name that ends in .png, .svg or .pdf, not {path!r}")
    require("matplotlib.figure", extra="plot", purpose="--plot")


@contextmanager
def picture(path: str, size: tuple[float, float]) -> Iterator[Any]:
    """Yield an empty figure of `size` inches, and save what is drawn on it."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=size, dpi=150, layout="constrained")
    yield figure
    with open_destination(path) as stream:
        figure.savefig(stream, format=_format(path))


def _format(path: str) -> str:
    return os.path.splitext(path)[1][1:].lower()
