"""What `Clustering.describe` returns."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cymedoids._describe.columns import Contrasts, Floats, Indices, Partition, format_number
from cymedoids._display import ShownAsTable, TextTable, count, shorten
from cymedoids._exports import Exportable

MOST_TRAITS = 3
LEAST_DEVIATION = 0.3  # of a trait, in standard deviations
MOST_DECIDING = 8
LEAST_SHARE = 0.005  # below which a share would print as 0%
MOST_PROFILED = 30  # columns, and clusters
WIDTH = 100


class Description(Exportable, ShownAsTable):
    """A table with a row for each cluster. It prints in a terminal and in a notebook.

    Attributes:
        medoids, sizes: Those of the result.
        n_outliers: The rows in no cluster, which count in no other figure.
        names: What the data calls each medoid, if it names its rows; otherwise None.
        weights: Each cluster's total weight.
        mean_distances, max_distances: From a cluster's rows to its medoid. The mean is weighted.
        traits: For each cluster, up to three columns in which it differs most from the whole data,
            each with words such as "62.1 (all 41.5)".
        importance: Each column's share in deciding the clustering, the largest first.
        deviations: By column, how many standard deviations each cluster's mean lies above that of
            the whole data. For categories, it is that of the cluster's leading category.
        left_out: The columns that took no part, with the reasons.
    """

    def __init__(
        self,
        medoids: Indices,
        names: Sequence[object] | None,
        partition: Partition,
        sizes: Indices,
        distances: Floats,
        contrasts: Contrasts,
        left_out: Mapping[Hashable, str],
    ) -> None:
        self.medoids, self.left_out = medoids, dict(left_out)
        self.names = None if names is None else list(map(str, names))
        self.sizes, self.n_outliers = sizes, len(distances) - int(sizes.sum())
        self.weights = partition.totals()
        self.mean_distances = partition.totals(distances) / np.where(self.weights, self.weights, 1)
        self.max_distances = np.zeros(len(medoids))
        np.maximum.at(self.max_distances, partition.labels, distances)

        shares = contrasts.separation / (contrasts.separation.sum() or 1)
        order = np.argsort(-shares, kind="stable").tolist()
        self.importance = {contrasts.names[j]: float(shares[j]) for j in order}
        self.deviations = {contrasts.names[j]: contrasts.deviations[:, j] for j in order}
        self.traits = [_traits(contrasts, cluster) for cluster in range(len(medoids))]
        self._profile = {  # for `plot.profile`
            contrasts.names[j]: [contrasts.values(c, j)[0] for c in range(len(medoids))]
            for j in order[:MOST_PROFILED]
            if len(medoids) <= MOST_PROFILED
        }

    def __len__(self) -> int:
        return len(self.medoids)

    def to_dict(self) -> dict[str, NDArray[Any]]:
        """The table's columns."""
        return {
            "cluster": np.arange(len(self)),
            "size": self.sizes.copy(),
            "weight": self.weights.copy(),
            "mean_distance": self.mean_distances.copy(),
            "max_distance": self.max_distances.copy(),
            "medoid": self.medoids.copy(),
            **({} if self.names is None else {"name": np.array(self.names)}),
            "set_apart_by": np.array(list(map(_list_traits, self.traits))),
        }

    def deciding(self) -> str:
        """The most important columns with their shares, in words."""
        shares = [pair for pair in self.importance.items() if pair[1] >= LEAST_SHARE]
        shown = shares[:MOST_DECIDING] or list(self.importance.items())[:1]
        words = ", ".join(f"{column_title(name)} {share:.0%}" for name, share in shown)
        n_others = len(self.importance) - len(shown)
        rest = max(1 - sum(share for _, share in shown), 0)
        return f"{words}, {count(n_others, 'other')} {rest:.0%}" if n_others else words

    def _table(self) -> TextTable:
        columns: dict[str, Iterable[str]] = {"cluster": map(str, range(len(self)))}
        columns["size"] = map("{:,}".format, self.sizes)
        if not np.array_equal(self.weights, self.sizes):
            columns["weight"] = map(format_number, self.weights)
        columns["mean dist."] = map(format_number, self.mean_distances)
        columns["max dist."] = map(format_number, self.max_distances)
        n_right_aligned = len(columns) + (self.names is None)
        columns["medoid"] = map(shorten, self.names or map(str, self.medoids))
        if self.importance:
            columns["set apart by"] = map(_list_traits, self.traits)
        title = f"{count(int(self.sizes.sum()), 'row')} in {count(len(self), 'cluster')}"
        if self.n_outliers:
            title += f" and {count(self.n_outliers, 'outlier')}"
        if any(self.importance.values()):
            title += f", decided by {self.deciding()}"
        if self.left_out:
            reasons = (f"{column_title(name)} ({reason})" for name, reason in self.left_out.items())
            title += f". Left out: {', '.join(reasons)}"
        rows = list(zip(*columns.values(), strict=True))
        return TextTable(
            title=title,
            header=list(columns),
            n_rows=len(rows),
            row=rows.__getitem__,
            left_aligned=range(n_right_aligned, len(columns)),
            wrap_at=WIDTH,
        )


def _traits(contrasts: Contrasts, cluster: int) -> dict[Hashable, str]:
    sizes = np.abs(contrasts.deviations[cluster])
    # Among thousands of columns a rare one is always far off, so those that decide come first.
    strengths = np.where(sizes >= LEAST_DEVIATION, sizes * np.sqrt(contrasts.separation), 0)
    strongest = np.argsort(-strengths, kind="stable")[:MOST_TRAITS]
    return {
        contrasts.names[column]: "{} (all {})".format(*contrasts.values(cluster, column))
        for column in strongest[strengths[strongest] > 0]
    }


def _list_traits(traits: Mapping[Hashable, str]) -> str:
    return "; ".join(f"{column_title(name)}: {words}" for name, words in traits.items())


def column_title(name: Hashable) -> str:
    return f"column {name}" if isinstance(name, int) else shorten(str(name))
