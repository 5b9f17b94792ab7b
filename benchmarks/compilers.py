"""Each kernel on one thread in the installed build, or in two, such as GCC's and Clang's.

python benchmarks/compilers.py    # a kernel that gains nothing from wider vectors is scalar
python benchmarks/compilers.py FIRST/src SECOND/src    # each built in place
"""

import json
import os
import subprocess
import sys
from collections import defaultdict
from functools import partial

import numpy as np
from harness import blobs, duration, geometric_mean, header, row, timed


def measure() -> dict[str, dict[str, float]]:
    import cymedoids as cm
    from cymedoids._core.simd import dispatch

    X, rng = blobs(2000, 16), np.random.default_rng(0)
    single, low = X.astype(np.float32), rng.integers(0, 9, (500, 6))
    D, labels = cm.pairwise(single), rng.integers(0, 10, 2000)
    patterns = cm.Patterns(low, low + 3, rng.uniform(0.1, 1, 500))

    def distances(rows: object, metric: str, **parameters: float) -> partial[object]:
        return partial(cm.pairwise, rows, rows, metric=metric, metric_params=parameters)

    jobs = {
        "euclidean": distances(X[:500], "euclidean"),
        "euclidean, float32": distances(single[:500], "euclidean"),
        **{m: distances(X[:500], m) for m in ("manhattan", "chebyshev", "canberra", "hamming")},
        "minkowski, p = 3": distances(X[:300], "minkowski", p=3),
        "minkowski, p = 2.5": distances(X[:200], "minkowski", p=2.5),
        "jaccard": distances(rng.random((500, 512)) < 0.2, "jaccard"),
        "haversine": distances(X[:500, :2], "haversine"),
        "gower": distances(X[:500], "gower"),
        "dtw": distances(X[:150], "dtw"),
        "pattern": distances(patterns, "pattern"),
        "silhouette": partial(cm.silhouette, D, labels, metric="precomputed"),
        "swap, k = 10": partial(cm.kmedoids, D, 10, metric="precomputed"),
        "swap, k = 100": partial(cm.kmedoids, D, 100, metric="precomputed"),
        "pam, features": partial(cm.kmedoids, X[:1000], 10, method="pam"),
    }
    times: dict[str, dict[str, float]] = defaultdict(dict)
    for level in dispatch.LEVELS:
        dispatch.use(level)
        for name, job in jobs.items():
            times[name][level] = timed(partial(job, n_threads=1), 9, budget=0.05)[0]
    return times


def measure_build(folder: str) -> dict[str, dict[str, float]]:
    environment = {**os.environ, "PYTHONPATH": folder}
    return json.loads(
        subprocess.check_output([sys.executable, __file__, "--json"], env=environment)
    )


def report(times: dict[str, dict[str, float]]) -> None:
    header("Milliseconds", *times["euclidean"])
    for name, by_level in times.items():
        row(name, *(f"{1e3 * seconds:.3g}" for seconds in by_level.values()))


def compare(first: dict[str, dict[str, float]], second: dict[str, dict[str, float]]) -> None:
    levels = list(first["euclidean"])
    header("The first's time, and the second's over it", *levels)
    for name, times in first.items():
        row(name, *(f"{duration(times[v])}, {second[name][v] / times[v]:.2f}×" for v in levels))
    means = (geometric_mean(second[name][v] / first[name][v] for name in first) for v in levels)
    row("geometric mean", *(f"{mean:.2f}×" for mean in means))


if __name__ == "__main__":
    if sys.argv[1:] == ["--json"]:
        print(json.dumps(measure()))
    elif sys.argv[1:]:
        compare(*map(measure_build, sys.argv[1:]))
    else:
        report(measure())
