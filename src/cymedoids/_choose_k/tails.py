"""Medoids that only trim the groups' tails are no reason for a larger k.

Every remote row that leaves a group raises the silhouettes of all that stay. Under heavy tails the
score therefore goes on rising long after the groups are found.
"""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from cymedoids._choose_k.scores import Floats, Indices, Partition, Scorer

# A tail has few of the rows, is far wider than the other clusters, and follows them without a gap.
LARGEST_TAIL = 0.05
LEAST_TAIL_WIDTH = 4  # in median distances from a row to its medoid
FEWEST_TIGHT_ROWS = 4  # two or three outliers may lie together by chance
LEAST_AGREEMENT = 0.95  # the share of each group's rows that must stay together


def fewest_medoids(peak: Partition, others: Mapping[int, Indices], scorer: Scorer) -> int:
    """The smallest k among `others` that has the same groups as the best-scoring clustering."""
    k, groups = len(peak.medoids), _groups(peak, scorer)
    for fewer in sorted(others):
        if 2 <= len(groups) <= fewer < k:
            labels, _ = scorer.assign(others[fewer])
            shared = np.bincount(peak.labels * fewer + labels, scorer.weights, k * fewer)
            shared = shared.reshape(k, fewer)[groups]
            are_whole = shared.max(axis=1) >= LEAST_AGREEMENT * shared.sum(axis=1)
            if are_whole.all() and len(np.unique(shared.argmax(axis=1))) == len(groups):
                return fewer
    return k


def _groups(peak: Partition, scorer: Scorer) -> Indices:
    """The clusters that are neither tails nor scattered outliers."""
    k, is_large = len(peak.medoids), scorer.is_large(peak)
    is_minor = peak.sizes < LARGEST_TAIL * peak.sizes.sum()
    if is_large.all() and not is_minor.any():
        return np.arange(k)
    labels, costs = scorer.assign(peak.medoids)
    weights = np.ones(len(costs)) if scorer.weights is None else scorer.weights
    sizes, totals = np.bincount(labels, weights, k), np.bincount(labels, weights * costs, k)
    is_wide = totals > LEAST_TAIL_WIDTH * max(_median(costs, weights), scorer.least_width) * sizes
    is_tight = ~is_wide & (totals > 0) & (np.bincount(labels, minlength=k) >= FEWEST_TIGHT_ROWS)
    is_group = (is_large & (sizes > 0)) | is_tight
    if (doubtful := is_group & is_minor & is_wide).any() and not is_minor.all():
        _, ways = scorer.assign(peak.medoids[~is_minor])
        for cluster in np.flatnonzero(doubtful):
            is_group[cluster] = _has_gap(labels == cluster, ways, weights)
    return np.flatnonzero(is_group)


def _has_gap(is_member: NDArray[np.bool_], ways: Floats, weights: Floats) -> bool:
    """Whether the middle third of a cluster's way to the major ones has under half its weight."""
    way = _median(ways[is_member], weights[is_member])
    is_between = (way / 3 < ways) & (ways < 2 * way / 3)
    return bool(weights[is_between].sum() < weights[is_member].sum() / 2)


def _median(values: Floats, weights: Floats) -> float:
    order = values.argsort()
    ends = weights[order].cumsum()
    return float(values[order[ends.searchsorted(ends[-1] / 2)]])
