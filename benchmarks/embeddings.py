"""The default call beside k-means, the nearest real row to each centre, and labels.

    python benchmarks/embeddings.py FILE.npy [-k 100 1000 5000] [--threads 1 2] [--swap]
    python benchmarks/embeddings.py 1000000x16 -k 100 1000 --metric euclidean

The data is a file of float32 embeddings, or else generated groups of that shape. The peer is the
quickest to train of SuperKMeans, in four configurations, and FAISS. Both searches that follow its
training are matrix products in NumPy, which were quicker than either library's own.
"""

from __future__ import annotations

import argparse
import os
import time
from functools import partial

for variable in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):  # they would slow the peers' BLAS
    os.environ.pop(variable, None)

import faiss  # noqa: E402
import numpy as np  # noqa: E402
from harness import blobs, duration, geometric_mean, header, row, timed  # noqa: E402
from superkmeans import SuperKMeans  # noqa: E402
from threadpoolctl import threadpool_limits  # noqa: E402

import cymedoids as cm  # noqa: E402

CONFIGURATIONS = {
    "flat": {"hierarchical": False},
    "flat, sq8": {"hierarchical": False, "quantizer": "sq8"},
    "flat, RaBitQ": {"hierarchical": False, "quantizer": "rabitq"},
    "hierarchical": {"hierarchical": True},
}
FEW_CENTRES = 128  # SuperKMeans advises against a hierarchy for so few
MANY_CENTRES = 2000  # beyond so many, only the hierarchy is a contender
FAISS_ITERATIONS = 10  # as many as SuperKMeans makes; its default is 25
BLOCK = 1024


def nearest(queries: np.ndarray, targets: np.ndarray, is_unit: bool) -> np.ndarray:
    """For each query, the nearest target."""
    halves = None if is_unit else np.einsum("ij,ij->i", targets, targets) / 2
    found, best = np.zeros(len(queries), np.intp), np.full(len(queries), -np.inf, "f4")
    for first in range(0, len(queries), BLOCK):
        part = slice(first, first + BLOCK)
        for start in range(0, len(targets), 4 * BLOCK):
            scores = queries[part] @ targets[start : start + 4 * BLOCK].T
            if halves is not None:
                scores -= halves[start : start + 4 * BLOCK]
            columns = scores.argmax(axis=1)
            highest = scores[np.arange(len(scores)), columns]
            found[part] = np.where(highest > best[part], start + columns, found[part])
            best[part] = np.maximum(highest, best[part])
    return found


def train_superkmeans(X: np.ndarray, k: int, **options: object) -> np.ndarray:
    return SuperKMeans(k, X.shape[1], **options).train(X)


def train_faiss(X: np.ndarray, k: int, is_unit: bool) -> np.ndarray:
    model = faiss.Kmeans(X.shape[1], k, niter=FAISS_ITERATIONS, spherical=is_unit)
    model.train(X)
    return model.centroids


def best_peer(X: np.ndarray, k: int, metric: str, threads: int) -> tuple[str, float, np.ndarray]:
    """Its name, its seconds and its medoids."""
    faiss.omp_set_num_threads(threads)
    is_unit, scaling = metric == "cosine", 0.0
    if is_unit:
        X, start = X.copy(), time.perf_counter()
        faiss.normalize_L2(X)
        scaling = time.perf_counter() - start
    trainers = {
        name: partial(train_superkmeans, X, k, n_threads=threads, angular=is_unit, **options)
        for name, options in CONFIGURATIONS.items()
        if (k > FEW_CENTRES if options["hierarchical"] else k <= MANY_CENTRES)
        and ("quantizer" not in options or X.shape[1] >= 128)
    }
    if k <= MANY_CENTRES:
        trainers["FAISS"] = partial(train_faiss, X, k, is_unit)
    trained = {name: timed(train, 1) for name, train in trainers.items()}
    name = min(trained, key=lambda name: trained[name][0])
    training, centres = trained[name]
    if training < 1:  # as many tries as we get
        training = min(training, timed(trainers[name], 2)[0])

    def finish() -> np.ndarray:
        medoids = nearest(centres, X, is_unit)
        nearest(X, X[medoids], is_unit)
        return medoids

    finishing, medoids = timed(finish, 3, budget=1)
    return name, scaling + training + finishing, medoids


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", help="a .npy file, or ROWSxFEATURES")
    parser.add_argument("-k", type=int, nargs="+", default=[100, 1000, 5000])
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--metric", choices=["cosine", "euclidean"], default="cosine")
    parser.add_argument("--swap", action="store_true", help="also run the full swap search")
    arguments = parser.parse_args()
    if arguments.data.endswith(".npy"):
        X = np.load(arguments.data)
    else:
        X = blobs(*map(int, arguments.data.split("x"))).astype("f4")
    header("k", "threads", "cymedoids", "loss", "peer", "time", "its loss", "ratio", "above swap")
    speed_ups = []
    for k in arguments.k:
        job = partial(cm.kmedoids, X, metric=arguments.metric)
        full = job(k, method="swap").loss if arguments.swap else None
        for threads in arguments.threads:
            ours, result = timed(partial(job, k, n_threads=threads), 3, budget=1)
            with threadpool_limits(threads):
                name, theirs, medoids = best_peer(X, k, arguments.metric, threads)
            # Centres that share their nearest row leave places, which get random rows.
            loss = job(k, init=np.unique(medoids), max_iter=0).loss
            speed_ups.append(theirs / ours)
            row(
                *(f"{k:,}", threads, duration(ours), f"{result.loss:,.0f}", name, duration(theirs)),
                *(f"{loss / result.loss - 1:+.1%}", f"{speed_ups[-1]:.2f}×"),
                f"{result.loss / full - 1:+.2%}" if full else "",
            )
    print(f"\ngeometric mean: {geometric_mean(speed_ups):.2f}×")


if __name__ == "__main__":
    main()
