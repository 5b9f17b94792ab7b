"""Plain, slow versions of the algorithms, on a whole matrix whose rows are the points."""

import numpy as np

TIE = 1e-12


def distances(X, Y=None, metric="euclidean"):
    X = np.asarray(X, float)
    Y = X if Y is None else np.asarray(Y, float)
    if metric == "cosine":
        norms = np.outer(np.linalg.norm(X, axis=1), np.linalg.norm(Y, axis=1))
        return np.maximum(1 - X @ Y.T / norms, 0)
    differences = X[:, None] - Y[None]
    if metric == "manhattan":
        return np.abs(differences).sum(axis=2)
    squares = (differences**2).sum(axis=2)
    return squares if metric == "sqeuclidean" else np.sqrt(squares)


def ones_unless(weights, D):
    return np.ones(len(D)) if weights is None else np.asarray(weights, float)


def loss(D, medoids, weights=None):
    return ones_unless(weights, D) @ D[:, list(medoids)].min(axis=1).astype(float)


def exchange_losses(D, medoids, weights=None):
    """[slot, candidate]: the loss after that exchange."""
    D, weights = np.asarray(D, float), ones_unless(weights, D)
    losses = np.empty((len(medoids), D.shape[1]))
    for slot in range(len(medoids)):
        others = D[:, np.delete(medoids, slot)].min(axis=1, initial=np.inf)
        losses[slot] = weights @ np.minimum(D, others[:, None])
    losses[:, medoids] = np.inf
    return losses


def assign(D, medoids, same_points=True):
    labels = D[:, medoids].argmin(axis=1)
    if same_points:
        labels[medoids] = np.arange(len(medoids))
    return labels


def assert_valid(result, D, weights=None, same_points=True):
    assert len(set(result.medoids.tolist())) == len(result.medoids)
    np.testing.assert_array_equal(result.labels, assign(D, result.medoids, same_points))
    np.testing.assert_allclose(result.loss, loss(D, result.medoids, weights), rtol=1e-12)


def assert_no_exchange_helps(result, D, weights=None, n_fixed=0):
    assert result.converged
    best = exchange_losses(D, result.medoids, weights)[n_fixed:].min(initial=np.inf)
    assert best >= result.loss * (1 - 1e-11)


def build(D, k, weights=None):
    weights, medoids, nearest = ones_unless(weights, D), [], np.full(len(D), np.inf)
    for _ in range(k):
        losses = weights @ np.minimum(D, nearest[:, None])
        losses[medoids] = np.inf
        medoids.append(np.flatnonzero(losses <= losses.min() * (1 + TIE))[-1])
        nearest = np.minimum(nearest, D[:, medoids[-1]])
    return np.array(medoids)


def pam(D, k, weights=None):
    medoids = build(D, k, weights)
    while True:
        current, losses = loss(D, medoids, weights), exchange_losses(D, medoids, weights)
        if losses.min() >= current * (1 - TIE):
            return medoids
        slots, candidates = np.nonzero(losses <= losses.min() + TIE * current)
        first = np.lexsort((medoids[slots], candidates))[0]
        medoids[slots[first]] = candidates[first]


def distsum(D, k, weights=None):
    return np.argsort(ones_unless(weights, D) @ D, kind="stable")[:k]


def alternate(D, medoids, weights=None):
    weights, medoids = ones_unless(weights, D), np.array(medoids)
    while True:
        labels, before = assign(D, medoids), medoids.copy()
        for c, medoid in enumerate(before):
            members = np.flatnonzero(labels == c)
            totals = weights[members] @ D[np.ix_(members, members)]
            best = members[totals <= totals.min() * (1 + TIE)]
            medoids[c] = medoid if medoid in best else best[0]
        if (medoids == before).all():
            return medoids


def silhouette(D, labels):
    values = np.zeros(len(D))
    for i, row in enumerate(np.asarray(D, float)):
        own = labels == labels[i]
        if own.sum() > 1:
            a = row[own].sum() / (own.sum() - 1)
            b = min(row[labels == c].mean() for c in set(labels.tolist()) - {labels[i]})
            values[i] = (b - a) / max(a, b) if max(a, b) else 0
    return values
