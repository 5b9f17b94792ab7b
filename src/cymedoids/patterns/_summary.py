"""The summary of clustered patterns: each cluster's representative, ranges and supports."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._display import ShownAsTable, TextTable, count
from .._exports import Exportable
from .._result import Clustering
from .._sfc import SFCClustering
from .._validation import check_integer
from ..state import Stored
from ._estimates import SupportEstimator
from ._intervals import Floats, as_floats, to_columns
from ._pattern import Pattern
from ._patterns import PAGE_WIDTH, Patterns


class Summary(Exportable, ShownAsTable, Stored):
    """What `summarize` returns. It prints as a table with one row for each cluster.

    Attributes:
        patterns: The patterns that were summarized.
        labels: Each pattern's cluster.
        medoids: The row of each cluster's representative.
        representatives: Those rows, as `Patterns`.
        sizes: The number of patterns in each cluster.
        low, high: (clusters, attributes): each attribute's widest range over a cluster's members,
            and NaN where none has it.
        min_support, max_support: The least and greatest expected support in each cluster.
        max_attributes: The most attributes in a member of each cluster.
        loss: The total distance from the patterns to their representatives.
        quality_index: The loss times the number of clusters, as the paper defines it.
        unsatisfied: The clusters in which some member has a negative silhouette. Only SFC
            computes them; otherwise this is None, like `xi` and `delta`.
        w, xi, delta, method: The settings that were used.
        clustering: The result of `kmedoids` or `sfc` behind all this.
    """

    def __init__(self, patterns: Patterns, clustering: Clustering, w: float) -> None:
        self.patterns, self.clustering, self.w = patterns, clustering, float(w)
        self.medoids, self.labels = clustering.medoids, clustering.labels
        self.n_clusters, self.sizes = len(self.medoids), clustering.sizes
        self.loss, self.quality_index = clustering.loss, clustering.loss * self.n_clusters
        self.method = "alternate" if clustering.method == "alternate" else "swap"
        self.xi = self.delta = self.unsatisfied = None
        if isinstance(clustering, SFCClustering):
            self.xi, self.delta = clustering.xi, clustering.delta
            self.unsatisfied = clustering.unsatisfied
        self.attributes = patterns.attributes
        self.representatives = patterns[self.medoids]

        by_cluster = np.argsort(self.labels, kind="stable")
        starts = np.cumsum(self.sizes) - self.sizes

        def extreme(choice: np.ufunc, values: NDArray[Any]) -> NDArray[Any]:
            return choice.reduceat(values[by_cluster], starts)

        # A column at a time, since a sorted copy of a million patterns is large.
        self.low = np.column_stack([extreme(np.fmin, ends) for ends in patterns.low.T])
        self.high = np.column_stack([extreme(np.fmax, ends) for ends in patterns.high.T])
        self.min_support = extreme(np.minimum, patterns.support)
        self.max_support = extreme(np.maximum, patterns.support)
        self.max_attributes = extreme(np.maximum, patterns.n_attributes)

    def __getstate__(self) -> dict[str, Any]:
        return {
            name: field for name, field in super().__getstate__().items() if name != "_estimator"
        }

    @cached_property
    def _estimator(self) -> SupportEstimator:
        return SupportEstimator(self.patterns)

    def __len__(self) -> int:
        return self.n_clusters

    def members(self, cluster: int) -> Patterns:
        """The patterns of one cluster."""
        cluster = check_integer("cluster", cluster, 0, self.n_clusters - 1)
        return self.patterns[np.flatnonzero(self.labels == cluster)]

    def predict(self, patterns: Patterns | Pattern) -> NDArray[np.intp]:
        """Return the cluster of the nearest representative for each pattern."""
        return self.clustering.predict(patterns)

    def estimate_support(
        self, pattern: Mapping[str, ArrayLike] | Pattern | Patterns
    ) -> tuple[float, float] | Floats:
        """Return a range that holds the pattern's expected support, nine times in ten or more.

        A pattern that was summarized gets its own support, and any other a range from those that
        cover it and those that it covers. `pattern` maps names to `(low, high)`; for `Patterns`
        the answer is an array with a row for each.

        >>> patterns = Patterns([[0], [0], [50]], [[9], [8], [60]], [20, 19, 5], attributes=["O3"])
        >>> summarize(patterns).estimate_support({"O3": (0, 8)})
        (19.0, 19.0)
        """
        asked = _asked_about(pattern)
        unknown = {
            name
            for name, ends in zip(asked.attributes, asked.low.T, strict=True)
            if name not in self.attributes and not np.isnan(ends).all()
        }
        if unknown:
            raise ValueError(
                f"the summary has no attribute {min(unknown)!r}; it has {list(self.attributes)}"
            )
        ranges = self._estimator.ranges(*asked._aligned(self.attributes))
        return ranges if asked is pattern else (float(ranges[0, 0]), float(ranges[0, 1]))

    def to_dict(self) -> dict[str, NDArray[Any]]:
        """The table's columns. `NAME_min` and `NAME_max` hold a cluster's widest ranges."""
        return {
            "cluster": np.arange(self.n_clusters),
            "representative": np.array([str(pattern) for pattern in self.representatives]),
            "medoid": self.medoids.copy(),
            "size": self.sizes.copy(),
            "support": self.representatives.support.copy(),
            "min_support": self.min_support.copy(),
            "max_support": self.max_support.copy(),
            "max_attributes": self.max_attributes.copy(),
            **to_columns(self.attributes, self.low, self.high),
        }

    def _row(self, cluster: int) -> list[str]:
        representative = self.representatives[cluster]
        least, most = map(_rounded, (self.min_support[cluster], self.max_support[cluster]))
        return [
            str(cluster),
            f"{self.sizes[cluster]:,}",
            f"{least} to {most}",
            _rounded(representative.support),
            str(representative),
        ]

    def _table(self) -> TextTable:
        settings = f"w={self.w:g}"
        if self.xi is not None:
            settings += f", xi={self.xi:.3g}, delta={self.delta:g}"
        return TextTable(
            title=(
                f"{count(len(self.patterns), 'pattern')} in {count(self.n_clusters, 'cluster')}: "
                f"loss {self.loss:,.6g}, quality index {self.quality_index:,.7g} "
                f"({settings}, method={self.method})"
            ),
            header=["cluster", "size", "members' support", "support", "representative"],
            left_aligned=[4],
            n_rows=self.n_clusters,
            row=self._row,
            wrap_at=PAGE_WIDTH,
        )

    def to_text(self, max_rows: int | None = None) -> str:
        """The table as text: whole, as `print` shows it, or at most `max_rows` of it."""
        return self._table().text(max_rows)

    def __str__(self) -> str:
        return self.to_text()


def _rounded(support: float) -> str:
    return f"{support:,.0f}" if support >= 10 else f"{support:.2g}"


def _asked_about(pattern: Mapping[str, ArrayLike] | Pattern | Patterns) -> Patterns:
    if isinstance(pattern, Patterns):
        return pattern
    intervals = pattern.intervals if isinstance(pattern, Pattern) else pattern
    if not isinstance(intervals, Mapping):
        raise TypeError(f"pattern must be a dict such as {{'O3': (0, 60)}}, not {pattern!r:.60}")
    ends = as_floats(np.array(list(intervals.values()), dtype=object), "pattern")
    if ends.shape != (len(intervals), 2):
        raise ValueError(f"pattern must give at least one attribute a (low, high), not {pattern}")
    return Patterns([ends[:, 0]], [ends[:, 1]], [1], intervals)
