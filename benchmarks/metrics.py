"""`pairwise` beside the fastest peer for each metric, and embeddings from features to labels.

    python benchmarks/metrics.py [--rows N] [dense] [blas] [special] [sparse] [embeddings]

Every library may use all cores. CYMEDOIDS_KERNELS chooses our instruction set.
"""

from __future__ import annotations

import argparse
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from harness import blobs, duration, header, row, timed
from scipy import sparse
from scipy.spatial.distance import cdist, pdist, squareform
from sklearn.metrics import pairwise_distances
from sklearn.preprocessing import normalize

import cymedoids as cm

Peers = dict[str, Callable[[], Any]]
rng = np.random.default_rng(0)


def start_table() -> None:
    header("Metric", "Data", "cymedoids", "Fastest peer", "Its time", "Ratio", "Floor")


def compare(metric: str, X: Any, label: str, peers: Peers, floor: str, **params: Any) -> None:
    ours, matrix = timed(partial(cm.pairwise, X, metric=metric, metric_params=params), 5, 1)
    corner, times = matrix[:50, :50].copy(), {}
    del matrix
    for name, peer in peers.items():
        times[name], matrix = timed(peer, 3, 0.7)
        given = np.isfinite(matrix[:50, :50])  # dtaidistance's pruning loses a few pairs
        np.testing.assert_allclose(matrix[:50, :50][given], corner[given], 1e-3, 1e-3, err_msg=name)
        del matrix
    best = min(times, key=times.__getitem__)
    shown = metric + "".join(f", {key}={value}" for key, value in params.items() if key != "units")
    ratio = f"{times[best] / ours:.1f}×"
    row(shown, label, duration(ours), best, duration(times[best]), ratio, floor)


def scikit_learn(X: Any, metric: str, **params: Any) -> Peers:
    return {
        "scikit-learn": lambda: pairwise_distances(X, metric=metric, **params),
        "scikit-learn, n_jobs": lambda: pairwise_distances(X, metric=metric, n_jobs=-1, **params),
    }


def scipy_and_scikit_learn(X: Any, metric: str, **params: Any) -> Peers:
    return {
        "SciPy pdist": lambda: squareform(pdist(X, metric, **params)),
        "SciPy cdist": lambda: cdist(X, X, metric, **params),
        **scikit_learn(X, metric, **params),
    }


def describe(X: Any) -> str:
    return f"{X.shape[0]:,} × {X.shape[1]:,} {X.dtype}"


def dense(n: int) -> None:
    start_table()
    for X in (blobs(n, 2), blobs(n, 16), blobs(n // 2, 128)):
        names = ["euclidean", "cityblock", "chebyshev", "correlation", "canberra", "hamming"]
        for metric in names:
            compare(metric, X, describe(X), scipy_and_scikit_learn(X, metric), "2×")
        X = X[: len(X) // 3]
        for p in (3, 1.5):
            peers = scipy_and_scikit_learn(X, "minkowski", p=p)
            compare("minkowski", X, describe(X), peers, "2×", p=p)


def blas(n: int) -> None:
    start_table()
    for n_features in (100, 300, 1000):
        for dtype in (np.float32, np.float64):
            X = blobs(n, n_features).astype(dtype)
            for metric in ("euclidean", "cosine"):
                peers = {"scikit-learn": partial(pairwise_distances, X, metric=metric)}
                compare(metric, X, describe(X), peers, "1×")


def special(n: int) -> None:
    import gower
    import pandas as pd
    from dtaidistance import dtw

    start_table()
    for X in (rng.random((n // 2, 166)) < 0.3, rng.random((n // 5, 2048)) < 0.03):
        for metric in ("jaccard", "hamming"):
            compare(metric, X, describe(X), scipy_and_scikit_learn(X, metric), "2×")

    X = np.radians(rng.uniform([-90, -180], [90, 180], (n, 2)))
    peers = scikit_learn(X, "haversine")
    compare("haversine", X, describe(X), peers, "2×", radius=1, units="radians")

    X = rng.normal(size=(n // 15, 128)).cumsum(axis=1)
    for window in (None, 12):
        peers = {
            f"dtaidistance, pruning {pruning}": partial(
                dtw.distance_matrix_fast, X, window=window, use_pruning=pruning
            )
            for pruning in (False, True)
        }
        compare("dtw", X, describe(X), peers, "2×", window=window)

    frame = pd.DataFrame(blobs(n // 2, 6)).add_prefix("x")
    for size in (2, 3, 10, 100):
        frame[f"c{size}"] = pd.Series(
            [f"v{v}" for v in rng.integers(0, size, n // 2)], dtype=object
        )
    is_text = np.arange(10) >= 6
    peers = {"gower": lambda: gower.gower_matrix(frame, cat_features=is_text)}
    compare("gower", frame, f"{len(frame):,} × 6 numbers and 4 categories", peers, "10×")


def random_rows(n: int, n_features: int, n_draws: int, skew: float) -> Any:
    """Each row draws features; one of rank r has a chance in proportion to r ** -skew."""
    chances = np.arange(1, n_features + 1) ** -skew
    features = rng.choice(n_features, n * n_draws, p=chances / chances.sum())
    places = np.arange(n).repeat(n_draws), rng.permutation(n_features)[features]
    X = sparse.csr_matrix((rng.random(n * n_draws), places), shape=(n, n_features))
    return X


def sparse_jaccard(X: Any) -> Any:
    """Neither SciPy nor scikit-learn takes sparse rows here, so this is what users write."""
    ones = X.sign()
    shared, sizes = (ones @ ones.T).toarray(), ones.getnnz(axis=1)
    return 1 - shared / (sizes[:, None] + sizes - shared)


def sparse_rows(n: int) -> None:
    start_table()
    for kind, X in {
        "like text": random_rows(n, 50_000, 150, 1.0),
        "scattered": random_rows(n, 100_000, 50, 0.0),
        "narrow": random_rows(n, 300, 15, 0.0),
    }.items():
        label = f"{describe(X)}, {X.nnz / n:.0f} a row, {kind}"
        for metric in ("euclidean", "cosine"):
            compare(metric, X, label, scikit_learn(X, metric), "2×")
        compare("jaccard", X, label, {"SciPy product": partial(sparse_jaccard, X)}, "2×")
        X = X[: n // 3]
        label = f"{describe(X)}, {X.nnz / X.shape[0]:.0f} a row, {kind}"
        compare("manhattan", X, label, scikit_learn(X, "manhattan"), "2×")


def cosine_by_numpy(X: Any) -> Any:
    unit = normalize(X)
    matrix = unit @ -unit.T  # faster here than the symmetric product, which NumPy then mirrors
    matrix += 1
    return matrix


def cosine_by_symmetric_product(X: Any) -> Any:
    unit = normalize(X)
    matrix = unit @ unit.T
    return np.subtract(1, matrix, out=matrix)


def embeddings(_: int) -> None:
    import kmedoids

    header("k", "cymedoids", "Loss", "Peer's matrix", "Its fasterpam", "Loss", "Ratio", "Floor")
    X = blobs(10_000, 768).astype(np.float32)
    builders = [cosine_by_numpy, cosine_by_symmetric_product]
    builders.append(partial(pairwise_distances, metric="cosine"))
    building = min(timed(partial(builder, X), 3, 2)[0] for builder in builders)
    D = pairwise_distances(X, metric="cosine")
    for k in (10, 100):
        ours, result = timed(partial(cm.kmedoids, X, k, metric="cosine"))
        solving, theirs = min(
            (
                timed(partial(kmedoids.fasterpam, D.T, k, random_state=0, n_cpu=n_cpu), 2)
                for n_cpu in (1, 2)
            ),
            key=lambda run: run[0],
        )
        loss = D[:, theirs.medoids].min(axis=1).sum(dtype=float)
        ratio = f"{(building + solving) / ours:.1f}×"
        times = duration(building), duration(solving)
        row(k, duration(ours), f"{result.loss:.1f}", *times, f"{loss:.1f}", ratio, "2×")


PARTS = {
    "dense": dense,
    "blas": blas,
    "special": special,
    "sparse": sparse_rows,
    "embeddings": embeddings,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS))
    parser.add_argument("--rows", type=int, default=6000)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    for part in arguments.parts:
        PARTS[part](arguments.rows)
