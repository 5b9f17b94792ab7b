"""From objects without a mean to labels, beside a peer's matrix and the `kmedoids` package.

    python benchmarks/objects.py [--rows N ...] [METRIC ...] [many]

It needs kmedoids, scikit-learn, rapidfuzz, aeon and sequenzo. Every library may use all cores, and
the peer's time is that of its fastest way. "many" clusters 200,000 strings.
"""

from __future__ import annotations

import argparse
import contextlib
import io
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from harness import blobs, duration, extra_megabytes, header, row, timed
from scipy.spatial.distance import pdist, squareform

import cymedoids as cm

K = 20
N_KINDS = 200


class Case(NamedTuple):
    data: Any
    description: str
    peers: dict[str, Callable[[], Any]]
    metric: Any
    params: dict[str, Any] | None = None
    floor: str = "5×"


def variants(n: int, letters: str, shortest: int, longest: int, keep_length: bool) -> list[str]:
    """Random words, each copy with about a sixth of its letters changed or dropped."""
    rng = np.random.default_rng(0)
    lengths = rng.integers(shortest, longest + 1, N_KINDS)
    kinds = rng.integers(N_KINDS, size=n)
    alphabet = np.frombuffer(letters.encode(), np.uint8)
    cells = rng.choice(alphabet, (N_KINDS, longest))[kinds]
    cells = np.where(rng.random(cells.shape) < 0.12, rng.choice(alphabet, cells.shape), cells)
    kept = np.arange(longest) < lengths[kinds, None]
    kept &= rng.random(cells.shape) >= (0 if keep_length else 0.05)
    return [word[keep].tobytes().decode() for word, keep in zip(cells, kept, strict=True)]


def names(n: int) -> list[str]:
    return variants(n, "abcdefghijklmnopqrstuvwxyz ", 8, 24, keep_length=False)


def vectors(metric: str, n: int) -> Case:
    from sklearn.metrics import pairwise_distances

    rng = np.random.default_rng(0)
    X, description = blobs(n, 16), "16 features"
    if metric in ("braycurtis", "jensenshannon"):
        X, description = rng.poisson(np.exp(blobs(n, 50) / 3)).astype(float), "50 counts"
    elif metric == "dice":
        X, description = blobs(n, 166) > 2, "166 bits"
    elif metric == "nan_euclidean":
        X[rng.random(X.shape) < 0.1], description = np.nan, "16 features, 10% missing"
    peers = {}
    if metric != "nan_euclidean":
        peers["SciPy"] = lambda: squareform(pdist(X, metric))
    if metric != "jensenshannon":
        peers["scikit-learn"] = partial(pairwise_distances, X, metric=metric, n_jobs=-1)
    if metric == "nan_euclidean":
        peers["scikit-learn, BLAS"] = partial(pairwise_distances, X, metric=metric)
    return Case(X, description, peers, metric)


def series(metric: str, n: int) -> Case:
    from aeon.distances import pairwise_distance

    X = blobs(n, 24).cumsum(axis=1) / 10
    pairwise_distance(X[:2], method=metric, n_jobs=-1)  # compiles it
    peers = {"aeon": partial(pairwise_distance, X, method=metric, n_jobs=-1)}
    return Case(X, "24 steps", peers, metric)


def life_courses(metric: str, n: int) -> Case:
    import pandas as pd
    import sequenzo

    rng, states = np.random.default_rng(0), list("ABCDEF")
    moves = (rng.random((n, 36)) < 0.15) * rng.integers(1, 6, (n, 36))
    codes = (moves.cumsum(axis=1) + rng.integers(6, size=(n, 1))) % 6
    frame = pd.DataFrame(np.array(states)[codes]).add_prefix("t")
    places = rng.random((6, 6))
    costs = squareform(1 + pdist(places) / 2).round(2)

    def matrix() -> Any:
        with contextlib.redirect_stdout(io.StringIO()):
            data = sequenzo.SequenceData(frame, time=list(frame), states=states)
            return np.asarray(sequenzo.get_distance_matrix(data, method="OM", indel=1, sm=costs))

    params = {"substitution": pd.DataFrame(costs, states, states)}
    return Case(frame, "36 steps, 6 states", {"Sequenzo": matrix}, metric, params)


def strings(metric: str, n: int) -> Case:
    from rapidfuzz import distance, process

    def matrix(words: list[str], scorer: Any) -> Any:
        return process.cdist(words, words, scorer=scorer, dtype=np.float32, workers=-1)

    if metric == "hamming":
        reads = variants(n, "ACGT", 100, 100, keep_length=True)
        peers = {"RapidFuzz": partial(matrix, reads, distance.Hamming.normalized_distance)}
        return Case(reads, "100 letters of DNA", peers, metric)
    words = names(n)
    scorer = distance.JaroWinkler.distance if metric == "jaro_winkler" else None
    peers = {"RapidFuzz": partial(matrix, words, scorer or distance.Levenshtein.distance)}
    return Case(words, "8 to 24 letters", peers, scorer or metric, floor="2×")


CASES = {
    **dict.fromkeys(["braycurtis", "jensenshannon", "dice", "seuclidean"], vectors),
    **dict.fromkeys(["mahalanobis", "nan_euclidean"], vectors),
    **dict.fromkeys(["msm", "twe"], series),
    "optimal_matching": life_courses,
    **dict.fromkeys(["hamming", "levenshtein", "jaro_winkler"], strings),
}


def compare(name: str, n: int) -> None:
    import kmedoids

    case = CASES[name](name, n)
    given = {"metric": case.metric, "metric_params": case.params}
    if name == "nan_euclidean":  # as for the peer, rows with gaps may be medoids
        given["candidates"] = np.ones(n, bool)
    ours, result = timed(partial(cm.kmedoids, case.data, K, **given), 5, 1.5)
    times = {}
    for peer, make_matrix in case.peers.items():
        D = None  # or two matrices would be held at once
        times[peer], D = timed(make_matrix, 5, 1.5)
    solving, theirs = min(
        (
            timed(partial(kmedoids.fasterpam, D.T, K, random_state=0, n_cpu=n_cpu), 5, 0.5)
            for n_cpu in (1, 2)
        ),
        key=lambda run: run[0],
    )
    our_loss, their_loss = (
        D[:, found.medoids].min(axis=1).sum(dtype=float) for found in (result, theirs)
    )
    np.testing.assert_allclose(result.loss, our_loss, 1e-5)
    best = min(times, key=times.__getitem__)
    row(
        *(name, f"{n:,} × {case.description}", duration(ours), best, duration(times[best])),
        *(duration(solving), f"{(times[best] + solving) / ours:.1f}×", case.floor),
        f"{our_loss / their_loss:.4f}",
    )


def many_strings() -> None:
    header("Strings", "k", "Time", "Extra memory")
    words = names(200_000)
    seconds, _ = timed(partial(cm.kmedoids, words, 200, metric="levenshtein"), 1)
    setup = "from objects import names; words = names(200_000)"
    megabytes = extra_megabytes(setup, "cm.kmedoids(words, 200, metric='levenshtein')")
    row(f"{len(words):,}", 200, duration(seconds), f"{megabytes:.0f} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=[*CASES, "many"])
    parser.add_argument("--rows", type=int, nargs="+", default=[2000, 10_000])
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    header(
        "Metric",
        "Data",
        "cymedoids",
        "Peer",
        "Its matrix",
        "fasterpam",
        "Ratio",
        "Floor",
        "Loss ratio",
    )
    for part, n_rows in ((part, n) for part in arguments.parts for n in arguments.rows):
        if part != "many":
            compare(part, n_rows)
    if "many" in arguments.parts:
        many_strings()
