"""The other k-medoids packages, each in its best configuration. Losses are recomputed."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import kmedoids
import numpy as np
from harness import timed
from onebatch import OneBatchPAM
from scipy.spatial.distance import cdist
from sklearn.metrics import pairwise_distances

SEEDS = range(5)


class Score(NamedTuple):
    seconds: float
    loss: float | None


def loss_of(D: np.ndarray, medoids: np.ndarray) -> float:
    return float(D[:, np.asarray(medoids, int)].min(axis=1).sum(dtype=np.float64))


def over_seeds(fit: Callable[[int], np.ndarray], D: np.ndarray) -> Score:
    """The mean time and loss. Each seed takes the better of two runs, unless they are slow."""
    runs = [timed(lambda seed=seed: fit(seed), repeats=2, budget=0.5) for seed in SEEDS]
    return Score(np.mean([run[0] for run in runs]), np.mean([loss_of(D, run[1]) for run in runs]))


def best_swap(D: np.ndarray, k: int) -> Score:
    """The fastest of `fasterpam` on one thread or two, and `onebatch`. D is symmetric."""
    by_columns = D if D.flags.f_contiguous else D.T

    def fasterpam(n_cpu: int) -> Callable[[int], np.ndarray]:
        return lambda seed: (
            kmedoids.fasterpam(by_columns, k, random_state=seed, n_cpu=n_cpu).medoids
        )

    def onebatch(seed: int) -> np.ndarray:
        model = OneBatchPAM(k, "precomputed", weighting=False, normalize=False, random_state=seed)
        return model.fit(by_columns.T).medoid_indices_

    # A configuration that takes twice as long as the best on one seed is not run on the others.
    trials = {fit: timed(partial(fit, 0), 1)[0] for fit in (fasterpam(1), fasterpam(2), onebatch)}
    close = [fit for fit, seconds in trials.items() if seconds < 2 * min(trials.values())]
    return min(over_seeds(fit, D) for fit in close)


def best_matrix(X: np.ndarray, metric: str = "euclidean") -> tuple[float, np.ndarray]:
    """The seconds and the matrix of the faster of SciPy and scikit-learn."""
    builders = [lambda: pairwise_distances(X, metric=metric)]
    if X.shape[1] <= 64:  # beyond that, SciPy is far behind
        builders.append(lambda: cdist(X, X, "cityblock" if metric == "manhattan" else metric))
    return min((timed(build, repeats=2) for build in builders), key=lambda run: run[0])
