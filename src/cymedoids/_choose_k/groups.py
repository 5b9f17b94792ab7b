"""Whether the best clusters are groups: they must outscore those of data that has none."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from cymedoids._candidates import restrict
from cymedoids._choose_k.references import References
from cymedoids._choose_k.scores import Floats, Indices, Scorer
from cymedoids._choose_k.sweep import search_among
from cymedoids._core.source.matrix import stored_if_expensive
from cymedoids._metrics import Dataset
from cymedoids._metrics.features import nominal_columns
from cymedoids._result import Clustering
from cymedoids._sampling import draw_copies, draw_sample

COMPARED_ROWS = 500
COMPARED_ROWS_PER_MEDOID = 10
FEWEST_ROWS = 20

# After so many references of each kind, the data must lead each kind by so many standard
# deviations. The bar falls as they become better known. Its end allows for the choice of k.
LEAD_BY_ROUND = {2: 12.0, 4: 6.0, 8: 3.0}


def has_groups(dataset: Dataset, best: Clustering, scorer: Scorer, seed: int) -> bool | None:
    """None where the rows are not columns of values, or are too few."""
    is_nominal = nominal_columns(dataset.metric, dataset.rows)
    if is_nominal is None:
        return None
    chosen, k = _compared_rows(dataset, best, scorer, seed)
    if len(chosen) < FEWEST_ROWS:
        return None
    scorer = replace(scorer, criterion="silhouette", sample=None, min_size=lambda k: 0)

    def shortfall(rows: Floats) -> float:
        """The logarithm of what the score lacks to 1, whose spread varies less than the score's."""
        among = stored_if_expensive(scorer.call, dataset.metric.distances(rows, None, 1))
        among = restrict(Dataset(dataset.metric, rows, among), None, k).distances
        found = search_among(among, k, scorer.call, init="build")
        its_scorer = replace(scorer, distances=among)
        ((_, score),) = its_scorer.scored([its_scorer.partition(found)])
        return math.log(max(1 if math.isnan(score) else 1 - score, 1e-9))

    rows = dataset.rows[chosen].astype(np.float64)
    observed, references = shortfall(rows), References(rows, is_nominal, seed)
    leads: list[list[float]] = [[] for _ in references.kinds]
    for n_rounds in range(1, max(LEAD_BY_ROUND) + 1):
        for make_rows, its_leads in zip(references.kinds, leads, strict=True):
            its_leads.append(shortfall(make_rows()) - observed)
            if its_leads[-1] <= 0:
                return False
        if n_rounds in LEAD_BY_ROUND:
            variances = np.var(leads, axis=1, ddof=1)
            deviations = np.sqrt(np.maximum(variances, variances.mean()))  # few may agree by chance
            if (np.mean(leads, axis=1) > LEAD_BY_ROUND[n_rounds] * deviations).all():
                return True
    return False


def _compared_rows(
    dataset: Dataset, best: Clustering, scorer: Scorer, seed: int
) -> tuple[Indices, int]:
    """Rows that are no outliers, repeated by their weights, and the number of their clusters."""
    weights = dataset.distances.weights
    is_large = scorer.is_large(scorer.partition(best))
    k, members = int(is_large.sum()), np.flatnonzero(is_large[best.labels])
    size = max(COMPARED_ROWS, COMPARED_ROWS_PER_MEDOID * k)
    if weights is None:
        return members[draw_sample(len(members), None, size, seed).rows], k
    weights = weights[members]
    size = min(size, max(int(np.count_nonzero(weights)), round(float(weights.sum()))))
    return members[draw_copies(weights, size, np.random.default_rng(seed))], k
