"""The solvers and the silhouette beside the fastest peer, and beside one read of the matrix.

python benchmarks/solvers.py [PART ...]    # the parts are listed at the end
"""

import sys

import kmedoids
import numpy as np
from harness import blobs, duration, geometric_mean, header, letter, row, timed
from peers import Score, best_matrix, best_swap, loss_of, over_seeds

import cymedoids as cm

COLUMNS = ("data", "k", "cymedoids", "peer", "speed-up", "loss", "reads")


def uniform(n, n_features):
    return np.random.default_rng(1).random((n, n_features))


def compare(name, k, ours, peer, D):
    read = timed(D.max)[0]
    ratio = peer.seconds / ours.seconds
    loss = f"{ours.loss / peer.loss - 1:+.2%}" if peer.loss else ""
    times = duration(ours.seconds), duration(peer.seconds)
    row(name, k, *times, f"{ratio:.1f}×", loss, f"{ours.seconds / read:.1f}")
    return ratio


def ours(data, D, k, **options):
    return over_seeds(lambda seed: cm.kmedoids(data, k, random_state=seed, **options).medoids, D)


def swap_on(matrices, ks):
    header(*COLUMNS)
    ratios = []
    for name, D in matrices:
        for k in ks:
            mine = ours(D, D, k, metric="precomputed", method="swap")
            ratios.append(compare(f"{name}, {D.dtype}", k, mine, best_swap(D, k), D))
    print(f"\nGeometric mean {geometric_mean(ratios):.1f}×, lowest {min(ratios):.1f}×")


def swap():
    kinds = [
        ("letter 2,000", letter(2000), ("float32", "float64")),
        ("uniform 5,000 × 2", uniform(5000, 2), ("float32", "float64")),
        ("letter 10,000", letter(10_000), ("float32", "float64")),
        ("blobs 20,000 × 32", blobs(20_000, 32), ("float32",)),
    ]
    matrices = ((name, cm.pairwise(X.astype(d))) for name, X, dtypes in kinds for d in dtypes)
    swap_on(matrices, (10, 100, 500))


def unseen():
    """Kinds of data, metrics, sizes and k on which no constant was chosen. Keep it that way."""
    rng = np.random.default_rng(21)
    turns = rng.uniform(5, 15, 7500)
    roll = np.column_stack([turns * np.cos(turns), turns * np.sin(turns), 20 * rng.random(7500)])
    walks = rng.normal(size=(4500, 40)).cumsum(axis=1)
    counts = rng.poisson(rng.gamma(2, 3, (30, 24))[rng.integers(30, size=9000)])
    kinds = [
        ("random walks 4,500 × 40", walks, "correlation", "float64"),
        ("Swiss roll 7,500 × 3", roll, "sqeuclidean", "float32"),
        ("counts 9,000 × 24", counts, "canberra", "float64"),
        ("Student's t 12,000 × 9", rng.standard_t(3, (12_000, 9)), "chebyshev", "float32"),
    ]
    matrices = (
        (f"{name}, {metric}", cm.pairwise(X.astype(dtype), metric=metric))
        for name, X, metric, dtype in kinds
    )
    swap_on(matrices, (7, 45, 320))


def pam():
    header(*COLUMNS)
    for name, X in [("letter 5,000", letter(5000)), ("blobs 5,000 × 8", blobs(5000, 8))]:
        for dtype in ("float32", "float64"):
            D = cm.pairwise(X.astype(dtype))
            for k in (10, 100):
                seconds, result = timed(
                    lambda D=D, k=k: cm.kmedoids(D, k, metric="precomputed", method="pam")
                )
                slow, other = timed(
                    lambda D=D, k=k: kmedoids.fastpam1(D.T, k, 1000, init="build"), repeats=2
                )
                peer = Score(slow, loss_of(D, other.medoids))
                compare(f"{name}, {dtype}", k, Score(seconds, result.loss), peer, D)


def features():
    header(*COLUMNS)
    for name, X in [
        ("letter 2,000", letter(2000)),
        ("uniform 10,000 × 2", uniform(10_000, 2)),
        ("letter 10,000", letter(10_000)),
        ("blobs 10,000 × 32", blobs(10_000, 32)),
        ("blobs 10,000 × 32, float32", blobs(10_000, 32).astype(np.float32)),
    ]:
        building, D = best_matrix(X)
        for k in (10, 100, 500):
            peer = best_swap(D, k)
            compare(name, k, ours(X, D, k), Score(building + peer.seconds, peer.loss), D)


def matrices():
    yield "letter 2,000, float64", cm.pairwise(letter(2000))
    yield "letter 10,000, float32", cm.pairwise(letter(10_000).astype(np.float32))
    yield "blobs 10,000 × 8, float64", cm.pairwise(blobs(10_000, 8))


def alternate():
    """Both from the same random medoids."""
    header(*COLUMNS)
    for name, D in matrices():
        for k in (10, 100):

            def start(seed, D=D, k=k):
                return np.random.default_rng(seed).choice(len(D), k, replace=False)

            options = {"metric": "precomputed", "method": "alternate"}
            mine = over_seeds(
                lambda seed, D=D, k=k, o=options: cm.kmedoids(D, k, init=start(seed), **o).medoids,
                D,
            )
            peer = min(
                over_seeds(lambda seed, M=M: kmedoids.alternating(M, start(seed)).medoids, D)
                for M in (D, D.T)
            )
            compare(name, k, mine, peer, D)


def silhouette():
    header(*COLUMNS)
    for name, D in matrices():
        for k in (10, 100):
            labels = cm.kmedoids(D, k, metric="precomputed").labels
            mine = timed(lambda D=D, y=labels: cm.silhouette(D, y, metric="precomputed"))[0]
            peer = min(
                timed(lambda M=M, y=labels, n=n: kmedoids.silhouette(M, y, n_cpu=n))[0]
                for M in (D, D.T)
                for n in (1, 2)
            )
            compare(name, k, Score(mine, 0), Score(peer, 0), D)


PARTS = {part.__name__: part for part in (swap, unseen, pam, features, alternate, silhouette)}

if __name__ == "__main__":
    for name in sys.argv[1:] or PARTS:
        PARTS[name]()
