"""What the pictures share."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from .._extras import require

if TYPE_CHECKING:
    from matplotlib.axes import Axes

INK, MUTED, ACCENT, PALE = "#222222", "#707070", "#0072b2", "#bcd9ec"
# Okabe and Ito's colours, which stay apart under colour blindness, and three more.
_PALETTE = "0072b2 e69f00 009e73 d55e00 cc79a7 56b4e9 7b4fa3 8c6d31 a3ad1e 666666"

# For names from the user's data: a $ or _ in them is a character, not mathematics.
LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}


def axes_to_draw_on(ax: Axes | None, size: tuple[float, float]) -> Axes:
    if ax is None:
        pyplot = require("matplotlib.pyplot", extra="plot", purpose="Plotting")
        ax = pyplot.figure(figsize=size, layout="constrained").subplots()
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def cluster_colours(n_clusters: int) -> NDArray[np.float64]:
    """One RGB row for each cluster, the same in every picture."""
    palette = np.array([list(bytes.fromhex(colour)) for colour in _PALETTE.split()]) / 255
    if n_clusters <= len(palette):
        return np.asarray(palette[:n_clusters])
    from matplotlib.colors import hsv_to_rgb

    index = np.arange(n_clusters)
    hues = index * 0.618034 % 1  # the golden angle keeps any run of colours apart
    return hsv_to_rgb(np.column_stack([hues, 0.85 - 0.3 * (index % 2), 0.85 - 0.12 * (index % 3)]))
