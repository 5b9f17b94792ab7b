"""`certify`: how far a given clustering can be from the optimum."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

from cymedoids._core.runtime.call import Call
from cymedoids._metrics import MetricLike, MetricParams, load
from cymedoids._progress import ProgressLike, make_reporter
from cymedoids._result import Clustering, relative_gap
from cymedoids._sfc import SFCClustering
from cymedoids._solving import Indices, solve
from cymedoids._validation import check_indices, check_threads
from cymedoids.state import Stored


@dataclass(frozen=True, eq=False, kw_only=True)
class Certificate(Stored):
    """A proven limit on how much better than some medoids any others can be.

    Attributes:
        loss: The loss of the medoids that were given.
        lower_bound: No choice of as many medoids has a lower loss.
        optimal: Whether the given medoids are proven to be an optimum.
        best: The best clustering that was met on the way, never worse than the given one.
    """

    loss: float
    lower_bound: float
    optimal: bool
    best: Clustering

    @property
    def gap(self) -> float:
        """The most that other medoids could save, (loss - lower_bound) / loss."""
        return relative_gap(self.loss, self.lower_bound)

    @property
    def excess(self) -> float:
        """The most by which the loss is above the optimum, (loss - lower_bound) / lower_bound."""
        return self.gap / (1 - self.gap) if self.gap < 1 else math.inf

    def __str__(self) -> str:
        if self.optimal:
            return f"loss {self.loss:g} is the optimum"
        if self.excess == math.inf:
            return f"loss {self.loss:g}; the optimum may be as low as {self.lower_bound:g}"
        percent = math.ceil(self.excess * 1e4) / 100  # rounded up, so that the sentence is true
        return f"loss {self.loss:g} is at most {percent:.12g}% above the optimum"


def certify(
    data: Any,
    clustering: Clustering | Indices | Any,
    *,
    metric: MetricLike = "euclidean",
    metric_params: MetricParams = None,
    scale: bool = False,
    sample_weight: Any = None,
    fixed: Indices | None = None,
    candidates: Any = None,
    opening_cost: Any = None,
    outlier_distance: float | None = None,
    max_iter: int | None = None,
    time_limit: float | None = None,
    max_gap: float = 0.0,
    n_threads: int | None = None,
    progress: ProgressLike = None,
) -> Certificate:
    """Return a proven bound on how far a clustering, from any method, is above the optimum.

    It runs `kmedoids(method="exact")` from the given medoids, at the same cost and with the same
    limits, and the other arguments mean what they do there.

    >>> print(certify([0, 1, 2, 100, 101, 102], [0, 4]))
    loss 5 is at most 25% above the optimum

    Args:
        data: What was clustered. Pass the same `metric`, `scale` and `sample_weight` too.
        clustering: A result of `kmedoids`, a fitted estimator, or the indices of any medoids.
        fixed: Compare only with solutions that keep these of the medoids.
        candidates: Compare only with medoids among these rows. The default is that of `kmedoids`,
            and the given medoids.
        opening_cost, outlier_distance: None takes those of the result. If its number of medoids
            was free, the bound holds for any number.
    """
    clustering = getattr(clustering, "result_", clustering)
    if getattr(clustering, "loads", None) is not None:
        raise ValueError(
            "certify cannot bound a clustering under min_size or max_size; pass clustering.medoids "
            "to judge the medoids without those limits"
        )
    threads = check_threads(n_threads)
    dataset = load(data, metric, metric_params, sample_weight, threads, scale)
    n_candidates = dataset.distances.n_candidates
    indices = clustering.medoids if isinstance(clustering, Clustering) else clustering
    medoids = check_indices("clustering", indices, n_candidates)
    if not medoids:
        raise ValueError("clustering has no medoids; pass at least one index")
    for index in [] if fixed is None else check_indices("fixed", fixed, n_candidates):
        if index not in medoids:
            raise ValueError(f"fixed has the index {index}, which is not one of the medoids")

    k: int | None = len(medoids)
    if isinstance(clustering, Clustering):
        k = None if clustering._free_k else k
        opening_cost = clustering.opening_costs if opening_cost is None else opening_cost
        if outlier_distance is None:
            outlier_distance = clustering.outlier_distance
    terms: dict[str, Any] = {
        "init": medoids,
        "opening_cost": opening_cost,
        "outlier_distance": outlier_distance,
    }
    loss = solve(dataset, k, max_iter=0, call=Call(threads), **terms).loss
    if isinstance(clustering, Clustering) and not _could_have_loss(clustering, loss):
        raise ValueError(
            f"clustering has the loss {clustering.loss:g}, but here its medoids give {loss:g}. "
            "Pass the data, metric, scale and sample_weight that it was made with, or pass "
            "clustering.medoids to judge the medoids alone"
        )
    best = solve(
        dataset,
        k,
        method="exact",
        fixed=fixed,
        candidates=candidates,
        max_iter=max_iter,
        time_limit=time_limit,
        max_gap=max_gap,
        call=Call(threads, make_reporter(progress)),
        **terms,
    )
    return Certificate(
        loss=loss,
        lower_bound=best.lower_bound or 0.0,
        optimal=best.converged and math.isclose(loss, best.loss, rel_tol=1e-14),
        best=best,
    )


def _could_have_loss(clustering: Clustering, loss: float) -> bool:
    """Whether its medoids could give `loss` with each point at its nearest, as SFC's are not."""
    reassigned = isinstance(clustering, SFCClustering) and loss < clustering.loss
    return reassigned or math.isclose(loss, clustering.loss, rel_tol=1e-5)
