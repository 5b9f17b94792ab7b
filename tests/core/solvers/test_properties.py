"""Seeded draws over shapes, types, strides, ties, weights and methods, against plain versions."""

import numpy as np
import pytest
import reference
from scipy.spatial.distance import squareform

import cymedoids as cm

METRICS = ["euclidean", "sqeuclidean", "manhattan", "cosine"]
# Around the widths of vectors, blocks and tiles.
SIZES = [1, 2, 3, 7, 8, 9, 15, 16, 17, 31, 33, 63, 64, 65, 127, 129, 257]


def in_any_layout(rng, array):
    return [
        array,
        np.asfortranarray(array),
        np.repeat(array, 2, axis=-1)[..., ::2],
        np.flip(np.flip(array).copy()),
    ][rng.integers(4)]


def draw_features(rng, n, n_features):
    dtype = rng.choice(["f8", "f4", "f2", "i8", "i4", "i2", "u1"])
    if dtype[0] == "f" and rng.random() < 0.7:
        return in_any_layout(rng, rng.normal(size=(n, n_features)).astype(dtype))
    return in_any_layout(rng, rng.integers(1, rng.choice([3, 99]), (n, n_features)).astype(dtype))


def draw_data(rng, n):
    """Data in some form, its metric, and the matrix that it stands for."""
    form = rng.integers(3)
    if form == 0:
        X, metric = draw_features(rng, n, rng.choice([1, 2, 5, 17])), rng.choice(METRICS)
        return X, metric, cm.pairwise(X, metric=metric)
    D = np.abs(draw_features(rng, n, n))
    np.fill_diagonal(D, 0)
    if form == 1:
        return in_any_layout(rng, D), "precomputed", D
    condensed = squareform(D, checks=False)
    return in_any_layout(rng, condensed), "precomputed", squareform(condensed)


def draw_weights(rng, n):
    weights = [None, rng.random(n) + 1e-9, rng.integers(0, 3, n) + (np.arange(n) == 0)]
    weights = weights[rng.integers(3)]
    return None if weights is None else in_any_layout(rng, weights)


def test_every_result_is_valid(method, kernel_level):
    for seed in range(150):
        rng = np.random.default_rng(seed)
        n = rng.choice(SIZES[:10] if method == "exact" else SIZES)
        data, metric, D = draw_data(rng, n)
        k = rng.integers(1, 1 + min(n, rng.choice([3, 12, n])))
        weights = draw_weights(rng, n)
        fixed = rng.permutation(n)[: rng.integers(k + 1) * (rng.random() < 0.3)]
        result = cm.kmedoids(
            data, k, metric=metric, method=method, sample_weight=weights, fixed=fixed,
            init=rng.choice(["auto", "build", "distsum", "k-medoids++", "random"]),
            n_init=rng.integers(1, 3), random_state=rng, n_threads=rng.integers(1, 4),
        )  # fmt: skip
        assert result.medoids[: len(fixed)].tolist() == fixed.tolist()
        reference.assert_valid(result, D, weights)
        if method != "alternate":
            reference.assert_no_exchange_helps(result, D, weights, len(fixed))


@pytest.mark.parametrize("metric", METRICS)
def test_pairwise_equals_the_plain_version(metric, kernel_level):
    for seed in range(40):
        rng = np.random.default_rng(seed)
        n, m, n_features = rng.choice(SIZES), rng.choice([*SIZES, 1100]), rng.choice(SIZES)
        X = draw_features(rng, min(n, 2_000_000 // (m * n_features)), n_features)
        Y = draw_features(rng, m, n_features) if seed % 2 else None
        X = X[:65] if Y is None and n_features > 33 else X
        D = cm.pairwise(X, Y, metric=metric)
        single = all(each.dtype in ("f2", "f4") for each in (X, Y) if each is not None)
        assert D.dtype == ("f4" if single else "f8")
        error = 1e-5 if single else 1e-13
        np.testing.assert_allclose(D, reference.distances(X, Y, metric), rtol=error, atol=error)
        if Y is None:
            assert np.array_equal(D, D.T)
            assert not D.diagonal().any()


def test_pairwise_of_a_matrix_is_that_matrix(kernel_level):
    for seed in range(60):
        rng = np.random.default_rng(seed)
        data, metric, D = draw_data(rng, rng.choice([*SIZES, 600]))
        assert np.array_equal(cm.pairwise(data, metric=metric), D)


def test_silhouette_equals_the_plain_version(kernel_level):
    for seed in range(60):
        rng = np.random.default_rng(seed)
        n = rng.choice(SIZES[1:-1])
        data, metric, D = draw_data(rng, n)
        labels = rng.permutation(np.r_[0, 1, rng.integers(0, rng.choice([2, 9]), n - 2)])
        values = cm.silhouette(data, labels, metric=metric)
        np.testing.assert_allclose(values, reference.silhouette(D, labels), atol=1e-12)

        weights = rng.integers(1, 3, n)
        copies = np.repeat(np.arange(n), weights)
        np.testing.assert_allclose(
            cm.silhouette(data, labels, metric=metric, sample_weight=weights)[copies],
            reference.silhouette(D[np.ix_(copies, copies)], labels[copies]),
            atol=1e-12,
        )


def test_silhouette_over_many_tiles_and_clusters(rng, kernel_level):
    metrics = pytest.importorskip("sklearn.metrics")
    X = rng.normal(size=(1300, 3))
    for k in (2, 700):
        labels = rng.integers(0, k, len(X))
        np.testing.assert_allclose(
            cm.silhouette(X, labels), metrics.silhouette_samples(X, labels), atol=1e-9
        )


def test_every_result_from_a_real_sample_is_valid():
    """Smaller data is its own sample."""
    for seed in range(12):
        rng = np.random.default_rng(seed)
        n, k = rng.integers(8001, 12_000), rng.choice([1, 2, 9, 40])
        X, metric = draw_features(rng, n, rng.choice([1, 2, 5])), METRICS[seed % 4]
        weights, fixed = draw_weights(rng, n), rng.permutation(n)[: seed % 2]
        result = cm.kmedoids(
            X, k, metric=metric, method="sample", sample_weight=weights, fixed=fixed,
            init=rng.choice(["auto", "k-medoids++"]), time_limit=[None, None, 0.003][seed % 3],
        )  # fmt: skip
        assert len(set(result.medoids.tolist())) == k
        assert result.medoids[: len(fixed)].tolist() == fixed.tolist()
        D = cm.pairwise(X, X[result.medoids], metric=metric)
        labels = D.argmin(axis=1)
        labels[result.medoids] = range(k)
        np.testing.assert_array_equal(result.labels, labels)
        assert result.loss == pytest.approx(reference.loss(D, range(k), weights), rel=1e-12)
