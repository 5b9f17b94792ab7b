"""`summarize`: SFC under the pattern distance."""

from __future__ import annotations

from typing import Any

from .._progress import ProgressLike
from .._sfc import sfc
from ._patterns import Patterns, as_patterns
from ._summary import Summary


def summarize(
    patterns: Patterns,
    *,
    w: float = 0.5,
    xi: float | None = None,
    delta: float = 1.5,
    method: str = "swap",
    random_state: Any = 0,
    n_threads: int | None = None,
    progress: ProgressLike = None,
) -> Summary:
    """Return a few representative patterns, and a description of each one's cluster.

    It is `sfc` under the pattern distance: a few passes over the n × n distances, never stored.

    >>> patterns = Patterns([[0], [0], [50]], [[9], [8], [60]], [20, 19, 5], attributes=["O3"])
    >>> summarize(patterns).labels
    array([0, 0, 1])

    Args:
        patterns: From `mine`, a file or a data frame.
        w: From 0 to 1: how much the supports count in the distance, against the intervals.
        xi: From 0 to 1: the first medoids as a share of the patterns. None is 1/√(2n).
        delta: At least 1: by what factor a merge may raise the mean distance to the medoid.
        method: "swap" summarizes best; "alternate" is the published algorithm.
        random_state: The seed of "swap", as in `kmedoids`.
        n_threads: None uses every core. The result does not depend on it.
        progress: True for a bar, or a function that takes a `Progress`.
    """
    patterns = as_patterns(patterns, "patterns")
    clustering = sfc(
        patterns,
        xi=xi,
        delta=delta,
        metric="pattern",
        metric_params={"w": w},
        method=method,
        random_state=random_state,
        n_threads=n_threads,
        progress=progress,
    )
    return Summary(patterns, clustering, float(w))
