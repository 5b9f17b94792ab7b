"""Limits on size: the capacitated OR-Library, and equal sizes beside k-means-constrained.

    python benchmarks/sizes.py [library] [small] [large] [--peer-python PYTHON]

The peer pins its dependencies, so it may have an interpreter of its own. It makes one start, and
its loss is that of each of its clusters' best row.
"""

from __future__ import annotations

import argparse
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from harness import air_quality, blobs, duration, header, letter, public_data, row, timed

import cymedoids as cm

PEER = """
import sys, time, numpy as np
from k_means_constrained import KMeansConstrained
X, k = np.load(sys.argv[1]), int(sys.argv[2])
model = KMeansConstrained(k, len(X) // k, len(X) // k, n_init=1, random_state=0)
start = time.perf_counter()
model.fit(X)
print(time.perf_counter() - start)
np.save(sys.argv[1], model.labels_)
"""

EQUAL_SIZES = {
    "small": [
        ("letter", partial(letter, 5000), 10),
        ("letter", partial(letter, 5000), 50),
        ("air quality", partial(air_quality, 5000), 20),
        ("blobs", partial(blobs, 5000, 2), 10),
        ("blobs", partial(blobs, 5000, 2), 50),
    ],
    "large": [("blobs", partial(blobs, 100_000, 16), 10)],
}


def library(n_seeds: int) -> None:
    """Osman and Christofides 1994. Distances are rounded down, and not weighted by demand."""
    header("seed", "at the best known", "mean excess", "worst excess", "mean time", "longest")
    for seed in range(n_seeds):
        excess, times = [], []
        for path in sorted(public_data("orlib_capacitated").glob("*.txt")):
            values = np.array(path.read_text().split(), float)
            (_, best, _, k, capacity), points = values[:5], values[5:].reshape(-1, 4)
            D = np.floor(cm.pairwise(points[:, 1:3]))
            limits = {"max_size": capacity, "demand": points[:, 3]}
            fit = partial(cm.kmedoids, D, int(k), metric="precomputed", random_state=seed, **limits)
            seconds, result = timed(fit, repeats=1)
            assert np.bincount(result.labels, points[:, 3]).max() <= capacity
            excess.append(D[np.arange(len(D)), result.medoids[result.labels]].sum() / best - 1)
            times.append(seconds)
        row(
            *(seed, f"{excess.count(0)} of {len(excess)}"),
            *(f"{np.mean(excess):.3%}", f"{max(excess):.2%}"),
            *(duration(np.mean(times)), duration(max(times))),
        )


def run_peer(python: str, X: np.ndarray, k: int) -> tuple[float, float]:
    """Its seconds and its loss."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "data.npy"
        np.save(path, X)
        seconds = float(subprocess.check_output([python, "-c", PEER, str(path), str(k)]))
        labels = np.load(path)
    return seconds, sum(cm.kmedoids(X[labels == c], 1, method="pam").loss for c in range(k))


def equal_sizes(group: str, python: str) -> None:
    header("data", "k", "cymedoids", "k-means-constrained", "speed-up", "loss beside the peer's")
    for name, make, k in EQUAL_SIZES[group]:
        X = make()
        ours, result = timed(partial(cm.kmedoids, X, k, max_size=len(X) // k))
        assert (result.sizes == len(X) // k).all()
        theirs, loss = run_peer(python, X, k)
        row(
            *(f"{name}, {len(X):,} × {X.shape[1]}", k, duration(ours), duration(theirs)),
            *(f"{theirs / ours:.0f}×", f"{result.loss / loss - 1:+.1%}"),
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["library", *EQUAL_SIZES])
    parser.add_argument("--peer-python", default=sys.executable)
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    for part in arguments.parts:
        if part == "library":
            library(arguments.seeds)
        else:
            equal_sizes(part, arguments.peer_python)
