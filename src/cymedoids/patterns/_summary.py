"""The summary of clustered patterns: SFC's step 6."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._display import ShownAsTable, TextTable
from .._pairwise import pairwise
from .._sfc import SFCClustering
from .._validation import check_integer
from ..state import Stored
from ._exports import Exportable
from ._intervals import Floats, as_floats, format_pattern, to_columns
from ._pattern import Pattern
from ._patterns import Patterns

MOST_PAIRS = 1 << 20  # of intervals, compared at once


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
        quality_index: The loss times the number of clusters; lower is better.
        unsatisfied: The clusters in which some member has a negative silhouette.
        w, xi, delta, method: The settings that were used.
        clustering: The result of `sfc` behind all this.
    """

    def __init__(self, patterns: Patterns, clustering: SFCClustering, w: float) -> None:
        self.patterns, self.clustering, self.w = patterns, clustering, w
        self.medoids = medoids = clustering.medoids
        self.labels = labels = clustering.labels
        self.loss, self.quality_index = clustering.loss, clustering.quality_index
        self.unsatisfied, self.sizes = clustering.unsatisfied, clustering.sizes
        self.xi, self.delta, self.method = clustering.xi, clustering.delta, clustering.method
        self.attributes = patterns.attributes
        self.representatives = patterns[medoids]
        self.n_clusters = len(medoids)

        by_cluster = patterns[np.argsort(labels, kind="stable")]
        starts = np.cumsum(self.sizes) - self.sizes
        self.low: Floats = np.fmin.reduceat(by_cluster.low, starts)
        self.high: Floats = np.fmax.reduceat(by_cluster.high, starts)
        self.min_support: Floats = np.minimum.reduceat(by_cluster.support, starts)
        self.max_support: Floats = np.maximum.reduceat(by_cluster.support, starts)
        self.max_attributes: NDArray[np.intp] = np.maximum.reduceat(by_cluster.n_attributes, starts)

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
        """Return the least and greatest support in the cluster of the nearest representative.

        Nearness is by appearance alone, since the support is what is asked for. Of equally near
        representatives, the one whose intervals are most nearly the same counts. `pattern` maps
        names to `(low, high)`; for `Patterns` the answer is an array with a row for each.

        >>> patterns = Patterns([[0], [0], [50]], [[9], [8], [60]], [20, 19, 5], attributes=["O3"])
        >>> summarize(patterns).estimate_support({"O3": (0, 7)})
        (19.0, 20.0)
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
        step = max(1, MOST_PAIRS // (self.n_clusters * len(self.attributes)))
        clusters = np.empty(len(asked), dtype=np.intp)
        for start in range(0, len(asked), step):
            clusters[start : start + step] = self._most_alike(asked[start : start + step])
        ranges = np.column_stack([self.min_support[clusters], self.max_support[clusters]])
        return ranges if asked is pattern else (float(ranges[0, 0]), float(ranges[0, 1]))

    def _most_alike(self, asked: Patterns) -> NDArray[np.intp]:
        known = self.representatives
        distances = pairwise(known, asked, metric="pattern", metric_params={"w": 0}).T
        rows, clusters = np.nonzero(distances <= distances.min(axis=1, keepdims=True) + 1e-12)
        # Nested intervals are at distance 0, so ties are the rule: compare overlap with extent.
        low, high = (ends[rows] for ends in asked._aligned(self.attributes))
        overlap = np.minimum(high, known.high[clusters]) - np.maximum(low, known.low[clusters])
        extent = np.maximum(high, known.high[clusters]) - np.minimum(low, known.low[clusters])
        likeness = np.full(distances.shape, -np.inf)
        likeness[rows, clusters] = np.nansum(overlap / extent, axis=1)
        nearest: NDArray[np.intp] = likeness.argmax(axis=1)
        return nearest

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
        return [
            str(cluster),
            str(self.sizes[cluster]),
            f"{self.min_support[cluster]:.5g} to {self.max_support[cluster]:.5g}",
            str(self.max_attributes[cluster]),
            str(self.representatives[cluster]),
            format_pattern(self.attributes, self.low[cluster], self.high[cluster]),
        ]

    def _table(self) -> TextTable:
        return TextTable(
            title=(
                f"{len(self.patterns):,} patterns in {self.n_clusters:,} clusters: "
                f"loss {self.loss:,.6g}, quality index {self.quality_index:,.7g} "
                f"(w={self.w:g}, xi={self.xi:.3g}, delta={self.delta:g}, method={self.method})"
            ),
            header=["cluster", "size", "support", "attributes", "representative", "ranges"],
            left_aligned=[4, 5],
            n_rows=self.n_clusters,
            row=self._row,
        )

    def to_text(self, max_rows: int | None = None) -> str:
        """The table as text: whole, as `print` shows it, or at most `max_rows` of it."""
        return self._table().text(max_rows)

    def __str__(self) -> str:
        return self.to_text()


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
