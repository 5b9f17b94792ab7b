"""`stability` against its definition, and on data whose clusters are known to be real or not."""

import numpy as np
import pytest

import cymedoids as cm
from cymedoids._stability import best_jaccard


@pytest.fixture
def X(rng):
    """Two tight groups, and a wide one that four medoids must cut somewhere."""
    return np.vstack(
        [rng.normal(c, s, (n, 3)) for c, s, n in [(0, 1, 99), (50, 0.1, 30), (99, 0.1, 30)]]
    )


@pytest.mark.parametrize("k", [4, 90])
def test_agreements_equal_plain_ones(rng, k):
    first, second = rng.integers(0, k, (2, 100))
    weights = rng.integers(0, 3, 100).astype(float)
    expected = [
        max(
            weights[(first == a) & (second == b)].sum()
            / (weights[(first == a) | (second == b)].sum() or 1)
            for b in range(k)
        )
        for a in range(k)
    ]
    np.testing.assert_allclose(best_jaccard(0 * first, first, second, weights, (1, k))[0], expected)


def test_it_equals_a_plain_bootstrap(X, rng):
    result, agreements = cm.kmedoids(X, 4, method="pam"), []
    for _ in range(200):
        rows = np.unique(rng.integers(0, len(X), len(X)))
        refit = cm.kmedoids(X[rows], 4, method="pam")
        agreements.append(
            best_jaccard(0 * rows, result.labels[rows], refit.labels, None, (1, 4))[0]
        )
    values = cm.stability(X, result, n_resamples=200)
    np.testing.assert_allclose(values, np.mean(agreements, axis=0), atol=0.05)


@pytest.mark.parametrize("form", ["euclidean", "gower", "precomputed", "costs", "function"])
def test_real_clusters_come_back_and_cuts_do_not(X, form):
    data = {"precomputed": cm.pairwise(X), "costs": cm.pairwise(X, X[::2])}.get(form, X)
    metric = (lambda a, b: abs(a - b).sum()) if form == "function" else form
    result = cm.kmedoids(data, 4, metric=metric)
    values = cm.stability(data, result, n_resamples=40)
    assert values[result.labels[[99, 129]]].tolist() == [1, 1]
    assert values[result.labels[:99]].max() < 0.9


def test_parameters(X, rng):
    X = np.vstack([X, X + rng.normal(size=X.shape) / 9])
    result, seen = cm.kmedoids(X, 4), []
    values = cm.stability(X, result, n_resamples=20, progress=seen.append).tolist()
    assert [p[:3] for p in seen[-2:]] == [("resample", 20, 20), ("done", 1, 1)]
    assert cm.stability(X, result, n_resamples=20, n_threads=1).tolist() == values
    assert cm.stability(X, result, n_resamples=20, random_state=1).tolist() != values
    assert cm.stability(X, result, n_resamples=5).tolist() != values
    for name in ("fixed", "candidates"):
        assert cm.stability(X, result, n_resamples=9, **{name: result.medoids}).tolist() == [1] * 4
    weighted = cm.kmedoids(X, 2, sample_weight=X[:, 0] < 25)
    assert cm.stability(X, weighted, n_resamples=20).max() < 0.9


def test_many_rows(rng):
    X = rng.normal(size=(20_000, 2)) + np.arange(20_000)[:, None] % 3 * 30
    assert cm.stability(X, cm.kmedoids(X, 3, method="sample"), n_resamples=3).tolist() == [1] * 3


def test_errors(X):
    with pytest.raises(TypeError, match="no result of sfc"):
        cm.stability(X, cm.sfc(X))
    with pytest.raises(TypeError, match="result must come from"):
        cm.stability(X, [0, 1])
    with pytest.raises(ValueError, match="data has 9 rows"):
        cm.stability(X[:9], cm.kmedoids(X, 2))
