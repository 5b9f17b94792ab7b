"""Large data on one machine: the default call beside OneBatchPAM, and "sample" beside "swap".

    python benchmarks/large.py [CASE ...] [--no-peer]

OneBatchPAM needs 8 GB for the case "million". Every loss is recomputed from the medoids.
"""

from __future__ import annotations

import argparse
import os
from functools import partial

for variable in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):  # they would slow the peer's BLAS
    os.environ.pop(variable, None)

import numpy as np  # noqa: E402
from harness import blobs, duration, extra_megabytes, header, letter, row, timed  # noqa: E402

import cymedoids as cm  # noqa: E402


def beside_onebatch(X: np.ndarray, k: int, metric: str, with_peer: bool) -> None:
    header(f"{len(X):,} × {X.shape[1]}, {metric}, k = {k:,}", "time", "loss", "speed-up")
    ours, result = timed(lambda: cm.kmedoids(X, k, metric=metric), budget=5)
    row(f"cymedoids ({result.method})", duration(ours), f"{result.loss:,.0f}", "")
    if with_peer:
        from onebatch import OneBatchPAM

        theirs, peer = timed(lambda: OneBatchPAM(k, metric, random_state=0).fit(X), repeats=1)
        loss = cm.kmedoids(X, k, metric=metric, init=peer.medoid_indices_, max_iter=0).loss
        row("OneBatchPAM", duration(theirs), f"{loss:,.0f}", f"{theirs / ours:.1f}×")


def million(with_peer: bool) -> None:
    beside_onebatch(blobs(1_000_000, 16).astype("f4"), 100, "euclidean", with_peer)


def cosine(with_peer: bool) -> None:
    for n_centres in (50, 2000):
        print(f"\n{n_centres} true groups")
        beside_onebatch(blobs(200_000, 384, n_centres).astype("f4"), 1000, "cosine", with_peer)


def growth(_: bool) -> None:
    header("rows × 16, k = 100", "time", "growth", "MB beyond the input", "growth")
    base = None
    for n in (1_000_000, 10_000_000):
        X = blobs(n, 16).astype("f4")
        seconds, _ = timed(lambda X=X: cm.kmedoids(X, 100), budget=6)
        del X
        megabytes = extra_megabytes(f"X = blobs({n}, 16).astype('f4')", "cm.kmedoids(X, 100)")
        base = base or (seconds, megabytes)
        row(
            *(f"{n:,}", duration(seconds), f"{seconds / base[0]:.1f}×"),
            *(f"{megabytes:.0f}", f"{megabytes / base[1]:.1f}×"),
        )


def quality(_: bool) -> None:
    header("data", "k", "swap", "sample", "sample's loss above swap's, worst of 3 seeds")
    for name, X in {
        "letter, 20,000 × 16": letter(),
        "50,000 × 16": blobs(50_000, 16),
        "50,000 × 2": blobs(50_000, 2),
    }.items():
        X = X.astype("f4")
        for k in (10, 100, 500):
            runs = [("swap", 0), ("sample", 0), ("sample", 1), ("sample", 2)]
            (slow, full), *sampled = (
                timed(lambda X=X, k=k, m=m, s=s: cm.kmedoids(X, k, method=m, random_state=s), 1)
                for m, s in runs
            )
            excess = max(result.loss for _, result in sampled) / full.loss - 1
            row(name, k, duration(slow), duration(min(s for s, _ in sampled)), f"{excess:+.2%}")


def remote(_: bool) -> None:
    header("500,000 × 16 with three groups of 12, at distances", "k", "seeds that found all three")
    # Far enough to be worth a medoid: at k = 10 a distance of 10,000 is not.
    for distances, k in [((1e5, 1e5, 1e5), 10), ((1e3, 1e6, 1e9), 100)]:
        X = blobs(500_000, 16)
        rows = np.random.default_rng(0).choice(len(X), (3, 12), replace=False)
        for axis, distance in enumerate(distances):
            X[rows[axis], axis] += distance
        results = (cm.kmedoids(X, k, random_state=seed) for seed in range(10))
        found = sum(np.isin(rows, result.medoids).any(axis=1).all() for result in results)
        row(", ".join(f"{distance:g}" for distance in distances), k, f"{found} of 10")


def planted_groups(n: int, n_features: int, k: int, power: float) -> tuple[np.ndarray, list[int]]:
    """Groups of radius 1, about 100 apart, with sizes like rank ** -power; and their medoids."""
    rng = np.random.default_rng(0)
    shares = np.arange(1, k + 1) ** -float(power)
    sizes = 3 + (shares / shares.sum() * (n - 3 * k)).astype(int)
    sizes[0] += n - sizes.sum()
    groups = rng.permutation(np.repeat(np.arange(k), sizes))
    X = rng.standard_normal((n, n_features), "f4") / np.float32(n_features**0.5)
    spacing = 100 * k ** (1 / n_features) / np.sqrt(2 * n_features)
    medoids = []
    for rows in np.split(groups.argsort(), sizes.cumsum()[:-1]):
        medoids.append(rows[((X[rows] - X[rows].mean(axis=0)) ** 2).sum(axis=1).argmin()])
        X[rows] += (spacing * rng.normal(size=n_features)).astype("f4")
    return X, medoids


def planted(_: bool) -> None:
    header("planted groups", "k", "method", "time", "loss above the planted medoids'")
    for n, n_features, k, metric in [
        (25_000, 2, 20, "euclidean"),
        (25_000, 32, 100, "dtw"),
        (25_000, 768, 2000, "euclidean"),
        (100_000, 128, 2000, "euclidean"),
        (200_000, 768, 200, "euclidean"),
        (1_000_000, 2, 2000, "euclidean"),
        (1_000_000, 32, 20, "euclidean"),
        (1_000_000, 32, 1000, "euclidean"),
    ]:
        runs = []
        for power in (1, 2):
            X, medoids = planted_groups(n, n_features, k, power)
            job = partial(cm.kmedoids, X, k, metric=metric)
            seconds, result = timed(job, 1)
            excess = result.loss / job(init=medoids, max_iter=0).loss - 1
            runs.append((duration(seconds), f"{excess:+.2%}"))
        times, excesses = (", ".join(cells) for cells in zip(*runs, strict=True))
        row(f"{n:,} × {n_features}, {metric}", f"{k:,}", result.method, times, excesses)


CASES = {case.__name__: case for case in (million, cosine, growth, quality, remote, planted)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("cases", nargs="*", choices=[*CASES, "all"], default="all")
    parser.add_argument("--no-peer", action="store_true", help="leave OneBatchPAM out")
    arguments = parser.parse_args()
    for name in CASES if "all" in arguments.cases else arguments.cases:
        CASES[name](not arguments.no_peer)
