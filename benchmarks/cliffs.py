"""Jobs that differ little must cost about the same. Linux only.

python benchmarks/cliffs.py [PART ...]    # the parts are listed at the end
"""

import os
import sys
import time

import numpy as np
from harness import blobs, duration, extra_megabytes, header, row, timed

import cymedoids as cm

CROWDS = {"half zero": 0.0, "half in a clump": 1e-4}


def crowded(n, spread, as_matrix):
    """Normal rows of 4 features, of which every other is drawn towards the origin."""
    X = np.random.default_rng(0).normal(size=(n, 4))
    X[::2] *= spread
    return cm.pairwise(X.astype(np.float32)) if as_matrix else X


def cost(make_data, call):
    """The seconds of a call on X, and the megabytes that it adds to a fresh process."""
    names = {"cm": cm, "X": eval(make_data)}
    seconds = timed(lambda: eval(call, names))[0]
    return seconds, extra_megabytes(f"from cliffs import *\nX = {make_data}", call)


def crowds():
    """The limit is 3 times the time and the memory of the job without the crowd."""
    header("job", "rows", "time", "ratio", "memory", "ratio")
    for method, n, as_matrix in [
        ("swap", 20_000, False),
        ("swap", 12_000, True),
        ("sample", 100_000, False),
    ]:
        metric, k = "precomputed" if as_matrix else "euclidean", min(n // 10, 2000)
        call = f"cm.kmedoids(X, {k}, method={method!r}, metric={metric!r})"
        job = f"{method}, {n:,} × 4, {metric}, k = {k:,}"
        usual_seconds, usual_megabytes = cost(f"crowded({n}, 1, {as_matrix})", call)
        for name, spread in CROWDS.items():
            seconds, megabytes = cost(f"crowded({n}, {spread}, {as_matrix})", call)
            row(
                job, name, duration(seconds), f"{seconds / usual_seconds:.1f}×",
                f"{megabytes:.0f} MB", f"{megabytes / usual_megabytes:.1f}×",
            )  # fmt: skip


def sizes():
    """No default job on vectors may take twice the time or memory of a slightly larger one."""
    header("rows of 384 float32 features, k = 20", "method", "time", "memory with the input")
    for n in (4000, 4200, 5000, 6000, 20_000, 20_001):
        make_data = f"blobs({n}, 384).astype('float32')"
        seconds, megabytes = cost(make_data, "cm.kmedoids(X, 20)")
        X = eval(make_data)
        megabytes += X.nbytes / 1e6
        row(f"{n:,}", cm.kmedoids(X, 20).method, duration(seconds), f"{megabytes:.0f} MB")


def threads():
    """The limit is 1.5 times the processor time of one thread."""
    header("threads on one core", "processor time", "ratio")
    X, cores, times = blobs(10_000, 16), os.sched_getaffinity(0), {}
    os.sched_setaffinity(0, {min(cores)})
    for n_threads in (1, 64, 256):
        start = time.process_time()
        for seed in range(3):
            cm.kmedoids(X, 30, n_threads=n_threads, random_state=seed)
        times[n_threads] = (time.process_time() - start) / 3
        row(n_threads, duration(times[n_threads]), f"{times[n_threads] / times[1]:.1f}×")
    os.sched_setaffinity(0, cores)


if __name__ == "__main__":
    for part in (crowds, sizes, threads):
        if part.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            print(f"\n## {part.__name__}")
            part()
