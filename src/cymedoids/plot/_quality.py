"""How good a clustering is: its silhouettes, and its score beside those of other k."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from .._result import result_of
from ._style import ACCENT, INK, LITERAL, MUTED, axes_to_draw_on, cluster_colours

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from .._choose_k import KChoice

_MOST_STEPS = 400  # of one cluster's outline
_MOST_TICKS = 30


def silhouettes(values: Any, labels: Any, *, ax: Axes | None = None) -> Axes:
    """Draw each cluster's silhouettes in falling order with their mean, and return the axes.

    `labels` may be a result or a fitted estimator. It costs one sort. `ax=None` makes a new figure.

    >>> ax = plot.silhouettes(silhouette(data, result), result)
    """
    if hasattr(labels, "result_") or hasattr(labels, "medoids"):
        labels = result_of(labels).labels
    values, labels = np.asarray(values, np.float64), np.asarray(labels)
    if values.ndim != 1 or values.shape != labels.shape or not len(values):
        raise ValueError(
            f"values and labels must have one item a row, not shapes {values.shape} and "
            f"{labels.shape}; values come from silhouette(data, labels)"
        )
    scored = ~np.isnan(values)  # outliers are not
    values, labels = values[scored], labels[scored]
    names, codes, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    groups = np.split(values[np.lexsort((-values, codes))], np.cumsum(sizes)[:-1])
    tops = np.cumsum(sizes) - sizes + np.arange(len(sizes)) * len(values) * 0.1 / len(sizes)

    ax = axes_to_draw_on(ax, (6, 5))
    for group, top, colour in zip(groups, tops, cluster_colours(len(sizes)), strict=True):
        steps = np.linspace(0, len(group), min(len(group), _MOST_STEPS) + 1).astype(int)
        outline = group[np.minimum(steps, len(group) - 1)]
        ax.fill_betweenx(top + steps, 0, outline, step="post", color=colour, linewidth=0)
    ax.axvline(values.mean(), color=INK, ls="--", lw=1, label=f"mean {values.mean():.2f}")
    every = -(-len(sizes) // _MOST_TICKS)
    ax.set_yticks((tops + sizes / 2)[::every], [str(name) for name in names[::every]], **LITERAL)
    ax.set_ylim(tops[-1] + sizes[-1] + len(values) * 0.02, -len(values) * 0.02)
    ax.set(xlim=(min(values.min() - 0.05, 0), 1), xlabel="silhouette", ylabel="cluster")
    ax.legend(loc="lower right", frameon=False)
    return ax


def k_curve(choice: KChoice, *, loss: bool = False, ax: Axes | None = None) -> Axes:
    """Draw the score of each k, or with `loss` its loss, mark the chosen k and return the axes.

    The title says whether the data has groups at all. `choice` may be a fitted
    `KMedoids(n_clusters="auto")`. `ax=None` makes a new figure.

    >>> ax = plot.k_curve(choose_k(data, range(2, 11)))
    """
    choice = getattr(choice, "choice_", None) or choice
    if not hasattr(choice, "scores"):
        raise TypeError(f"choice must come from choose_k, not be a {type(choice).__name__}")
    ax = axes_to_draw_on(ax, (6, 4))
    curve = choice.losses if loss else choice.scores
    best = curve[choice.ks.tolist().index(choice.k)]
    ax.plot(choice.ks, curve, "o-", color=MUTED, markersize=4, lw=1.2)
    ax.scatter(choice.k, best, s=110, color=ACCENT, edgecolors=INK, lw=1.6, zorder=3)
    ax.annotate(f"k = {choice.k}", (choice.k, best), (8, 7), textcoords="offset points")
    ax.set_title(choice.verdict().capitalize().replace(": ", ":\n"), loc="left", fontsize=9)
    ax.locator_params(axis="x", integer=True)
    ax.margins(x=0.08, y=0.12)
    ax.grid(axis="y", alpha=0.25)
    score = f"mean {choice.criterion.replace('_', ' ')}"
    ax.set(xlabel="number of clusters", ylabel="loss" if loss else score)
    return ax
