"""The default `choose_k` on large data, beside one `kmedoids` call and the same scan by k-means.

    python benchmarks/choose_k_large.py FILE.npy ROWSxFEATURESxGROUPS ...

A file holds float32 embeddings, which are compared by cosine. The peer tries the same values of k
with the quicker of FAISS and SuperKMeans, and scores 5,000 rows on one stored matrix. For the same
result it also finds each k's nearest real rows and their labels; the short scan does that only for
the best k.
"""

import sys
import time
from functools import partial

from embeddings import faiss, nearest, np, train_faiss, train_superkmeans  # before NumPy loads
from harness import blobs, duration, header, row, timed

import cymedoids as cm

SCORED_ROWS = 5000


def matrix_of(rows, is_unit):
    products = rows @ rows.T
    if is_unit:
        return np.subtract(1, products, out=products)
    halves = products.diagonal() / 2
    products -= halves
    products -= halves[:, None]
    return np.sqrt(np.abs(products, out=products), out=products)  # in units of √2


def mean_silhouette(D, labels):
    members = (np.unique(labels)[:, None] == labels).astype("f4")
    sums, sizes = members @ D, members.sum(axis=1, keepdims=True)
    within = (sums / np.maximum(sizes - 1, 1) * members).sum(axis=0)
    between = np.where(members, np.inf, sums / sizes).min(axis=0)
    return np.mean((between - within) / np.maximum(within, between))


def scan(X, ks, is_unit):
    """The seconds of the whole scan and of the short one, the best k, and each k's medoids."""
    start = time.perf_counter()
    if is_unit:
        X = X.copy()
        faiss.normalize_L2(X)
    scored = X[np.random.default_rng(0).choice(len(X), SCORED_ROWS, replace=False)]
    D = matrix_of(scored, is_unit)
    shared, scores, medoids, finishing = time.perf_counter() - start, {}, {}, {}
    trainers = [
        partial(train_faiss, is_unit=is_unit),
        partial(train_superkmeans, angular=is_unit, hierarchical=False),
    ]
    train = min(trainers, key=lambda train: timed(partial(train, X, ks[len(ks) // 2]), 2)[0])
    for k in ks:
        start = time.perf_counter()
        centres = train(X, k)
        scores[k] = mean_silhouette(D, nearest(scored, centres, is_unit))
        middle = time.perf_counter()
        medoids[k] = nearest(centres, X, is_unit)
        nearest(X, X[medoids[k]], is_unit)
        shared, finishing[k] = shared + middle - start, time.perf_counter() - middle
    best = max(scores, key=scores.get)
    return shared + sum(finishing.values()), shared + finishing[best], best, medoids


def main():
    header(
        "Data", "Values of k", "Time", "In `kmedoids` calls", "k-means, same result",
        "k-means, short scan", "k, ours / peer's", "Peer's loss above ours",
    )  # fmt: skip
    for name in sys.argv[1:]:
        if is_unit := name.endswith(".npy"):
            X, metric = np.load(name), "cosine"
        else:
            X, metric = blobs(*map(int, name.split("x"))).astype("f4"), "euclidean"
        ours, choice = timed(partial(cm.choose_k, X, metric=metric), 2)
        job = partial(cm.kmedoids, X, metric=metric)
        one, _ = timed(partial(job, choice.k), 2)
        whole, short, best, medoids = scan(X, choice.ks.tolist(), is_unit)
        losses = [job(k, init=np.unique(rows), max_iter=0).loss for k, rows in medoids.items()]
        row(
            name, f"2 to {choice.ks[-1]}", duration(ours), f"{ours / one:.1f}",
            *(f"{duration(theirs)}, {theirs / ours:.1f}×" for theirs in (whole, short)),
            f"{choice.k} / {best}", f"{np.mean(losses / choice.losses) - 1:+.1%}",
        )  # fmt: skip


if __name__ == "__main__":
    main()
