"""The forms that input comes in, odd shapes and small calls, beside the fastest alternative.

python benchmarks/inputs.py [PART ...]    # the parts are listed at the end
"""

import sys
from functools import partial

import kmedoids
import numpy as np
from harness import blobs, duration, extra_megabytes, header, row, timed, times
from peers import best_matrix, best_swap, over_seeds
from scipy import sparse
from scipy.spatial.distance import squareform
from sklearn.metrics import pairwise_distances_argmin

import cymedoids as cm
from cymedoids._core.simd import dispatch

COLUMNS = ("input", "k", "cymedoids", "alternative", "speed-up")
N = 6000


def compare(name, k, seconds, other):
    row(name, k, duration(seconds), duration(other), times(other / seconds))


def swap_seconds(data, D, k, **options):
    def fit(seed):
        return cm.kmedoids(data, k, random_state=seed, **options).medoids

    return over_seeds(fit, D).seconds


def compare_starts(name, X, D, k, other, **options):
    """The default and, for a job so small that the default makes several starts, a single one."""
    compare(name, k, swap_seconds(X, D, k, **options), other)
    if len(D) < N:
        compare(f"{name}, n_init=1", k, swap_seconds(X, D, k, n_init=1, **options), other)


def fasterpam_seconds(D, k):
    """For input that only `fasterpam` takes: its better layout and thread count."""
    F = np.asfortranarray(D)
    return min(
        over_seeds(
            lambda seed, n=n: kmedoids.fasterpam(F, k, random_state=seed, n_cpu=n).medoids, D
        ).seconds
        for n in (1, 2)
    )


def forms():
    header(*COLUMNS)
    rng = np.random.default_rng(2)
    D = cm.pairwise(blobs(N, 6, seed=2))
    condensed = squareform(D)
    expanding = timed(lambda: squareform(condensed))[0]
    asymmetric = D * rng.uniform(0.8, 1.25, D.shape)
    integers = (D * 100).astype(np.int32)
    ties = cm.pairwise(rng.integers(0, 2, (N, 12)), metric="manhattan")
    for k in (2, 20, 150, N // 10):
        peer = best_swap(D, k).seconds
        for name, data, matrix, other in [
            ("float64", D, D, peer),
            ("Fortran order", D.T, D, peer),
            ("condensed", condensed, D, expanding + peer),
            ("asymmetric", asymmetric, asymmetric, fasterpam_seconds(asymmetric, k)),
            ("int32", integers, integers, fasterpam_seconds(integers, k)),
            ("13 distinct values", ties, ties, best_swap(ties, k).seconds),
        ]:
            compare(name, k, swap_seconds(data, matrix, k, metric="precomputed"), other)


def shapes():
    header(*COLUMNS)
    for n, n_features, dtype in [
        (500, 5, "float64"),
        (N, 2, "float64"),
        (N, 100, "float64"),
        (N, 1000, "float32"),
        (N, 1000, "float64"),
    ]:
        X = blobs(n, n_features, seed=3).astype(dtype)
        building, D = best_matrix(X)
        for k in (2, 20, n // 10):
            other = building + best_swap(D, k).seconds
            compare_starts(f"{n:,} × {n_features:,}, {dtype}", X, D, k, other)
    for n in (500, N):
        X = sparse.random_array((n, 20_000), density=0.004, format="csr", rng=3)
        building, D = best_matrix(X, "cosine")
        for k in (2, 20, n // 10):
            other = building + best_swap(D, k).seconds
            compare_starts(f"{n:,} × 20,000, sparse", X, D, k, other, metric="cosine")


def ties():
    """Most points tie among many medoids, or half of all the points lie in one place."""
    header(*COLUMNS)
    rng = np.random.default_rng(9)
    points, spread = rng.normal(size=(N, 2)), np.where(np.arange(N) % 2, 1.0, 0.0)[:, None]
    for name, D in [
        ("2 categories of 3,000", cm.pairwise(rng.integers(0, 3000, (N, 2)), metric="hamming")),
        ("capped distances", np.minimum(cm.pairwise(points), 0.1)),
        ("half are duplicates", cm.pairwise(points * spread)),
        ("half are in a tight group", cm.pairwise(points * (spread + 1e-3))),
    ]:
        for k in (20, 150, N // 10):
            compare(name, k, swap_seconds(D, D, k, metric="precomputed"), best_swap(D, k).seconds)


def predict():
    header(*COLUMNS)
    for n, n_features, k in [(1, 8, 10), (10**6, 2, 10), (10**6, 16, 100), (10**5, 300, 100)]:
        X = blobs(max(n, 2000), n_features, seed=4)
        result, new = cm.kmedoids(X[:2000], k), X[:n]
        centres = X[result.medoids]
        seconds = timed(lambda r=result, new=new: r.predict(new), 5)[0]
        other = timed(lambda new=new, c=centres: pairwise_distances_argmin(new, c), 5)[0]
        compare(f"{n:,} × {n_features}", k, seconds, other)


def small():
    """The mean of 200 calls with different seeds, beside one start of `fasterpam`."""
    header(*COLUMNS)

    def mean_seconds(fit):
        return timed(lambda: [fit(random_state=seed) for seed in range(200)])[0] / 200

    for n, k in [(20, 2), (60, 3), (60, 10), (200, 5)]:
        D = cm.pairwise(blobs(n, 4, 5, seed=5))
        other = mean_seconds(partial(kmedoids.fasterpam, D.T, k, n_cpu=1))
        for n_init in ("auto", 1):
            seconds = mean_seconds(partial(cm.kmedoids, D, k, metric="precomputed", n_init=n_init))
            compare(f"matrix of {n}, n_init={n_init}", k, seconds, other)


def kernels():
    header(*COLUMNS)
    X = blobs(N, 12, seed=6).astype(np.float32)
    building, D = best_matrix(X)
    for k in (20, 150):
        peer = best_swap(D, k).seconds
        for level in dispatch.LEVELS:
            dispatch.use(level)
            compare(f"{level}, matrix", k, swap_seconds(D, D, k, metric="precomputed"), peer)
            compare(f"{level}, features", k, swap_seconds(X, D, k), building + peer)


def threads():
    header("rows", "method", "one thread", "two threads", "speed-up")
    for n in (100, 300, 1000, 3000, 10_000):
        X = blobs(n, 8, seed=7)
        for method in ("swap", "pam", "alternate"):
            one, two = (
                timed(lambda X=X, m=method, t=t: cm.kmedoids(X, 20, method=m, n_threads=t), 30, 1)[
                    0
                ]
                for t in (1, 2)
            )
            row(f"{n:,}", method, duration(one), duration(two), f"{one / two:.2f}×")


def growth():
    header("method, k = 50", "rows", "time", "memory beyond the input")
    for method, sizes in [
        ("swap", (6000, 60_000)),
        ("pam", (3000, 30_000)),
        ("alternate", (10_000, 100_000)),
    ]:
        for n in sizes:
            X = blobs(n, 8)
            seconds = timed(lambda X=X, method=method: cm.kmedoids(X, 50, method=method))[0]
            used = extra_megabytes(f"X = blobs({n}, 8)", f"cm.kmedoids(X, 50, method={method!r})")
            row(method, f"{n:,}", duration(seconds), f"{used:.0f} MB")


if __name__ == "__main__":
    for part in (forms, shapes, ties, predict, small, kernels, threads, growth):
        if part.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            print(f"\n## {part.__name__}")
            part()
