"""The summary of clustered patterns: SFC's step 6."""

from __future__ import annotations

from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._display import TextTable
from ._files import write_csv
from ._frames import make_frame
from ._intervals import Floats, format_pattern, to_columns
from ._patterns import Patterns

SHOWN_ROWS = 100


class Summary:
    """What `summarize` returns. It prints as a table with one row for each cluster.

    Attributes
    ----------
    patterns, labels
        The patterns that were summarized, and each one's cluster.
    medoids, representatives
        Each cluster's representative, as a row number and as `Patterns`.
    sizes
        The number of patterns in each cluster.
    low, high
        (clusters, attributes): each attribute's widest range over a cluster's members, and NaN
        where none has it.
    min_support, max_support, max_attributes
        The least and greatest expected support, and the most attributes, of a member.
    loss, quality_index
        The total distance to the representatives, and that times the number of clusters.
    unsatisfied
        The clusters in which a member has a negative silhouette.
    w, xi, delta, method
        The settings that were used.
    """

    def __init__(
        self,
        patterns: Patterns,
        medoids: NDArray[np.intp],
        labels: NDArray[np.intp],
        loss: float,
        unsatisfied: NDArray[np.intp],
        *,
        w: float,
        xi: float,
        delta: float,
        method: str,
    ) -> None:
        self.patterns, self.medoids, self.labels = patterns, medoids, labels
        self.loss, self.unsatisfied = loss, unsatisfied
        self.w, self.xi, self.delta, self.method = w, xi, delta, method
        self.attributes = patterns.attributes
        self.representatives = patterns[medoids]
        self.n_clusters = len(medoids)
        self.quality_index = loss * len(medoids)
        self.sizes = np.bincount(labels)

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
        return self.patterns[np.flatnonzero(self.labels == range(self.n_clusters)[cluster])]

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

    def to_frame(self, library: str = "pandas") -> Any:
        """The columns of `to_dict` as a `"pandas"` or `"polars"` data frame."""
        return make_frame(self.to_dict(), library)

    def to_csv(self, path: str | PathLike[str], *, overwrite: bool = False) -> None:
        """Write the columns of `to_dict`."""
        write_csv(path, self.to_dict(), overwrite)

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
            left_aligned=["representative", "ranges"],
            n_rows=self.n_clusters,
            row=self._row,
        )

    def to_text(self, max_rows: int | None = None) -> str:
        """The table as text: whole, as `print` shows it, or at most `max_rows` of it."""
        return self._table().text(max_rows)

    def __str__(self) -> str:
        return self.to_text()

    def __repr__(self) -> str:
        return self.to_text(SHOWN_ROWS)

    def _repr_html_(self) -> str:
        return self._table().html(SHOWN_ROWS)
