"""`scale=True` equals standardizing by hand, in every function and for every form of rows."""

import numpy as np
import pytest
from scipy.sparse import csr_matrix

import cymedoids as cm
from cymedoids._metrics.scaling import Scaling


@pytest.fixture
def X(rng):
    return (rng.normal(size=(90, 3)) + np.arange(90)[:, None] % 3 * [4, 0, 0]) * [1, 1000, 0.1] + 7


def by_hand(X, fitted=None):
    fitted = X if fitted is None else fitted
    return (X - fitted.mean(axis=0)) / fitted.std(axis=0)


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine"])
def test_it_equals_standardizing_by_hand(X, metric):
    given, new = X.copy(), X[:20] * 1.3
    result, plain = (
        cm.kmedoids(rows, 3, metric=metric, scale=rows is X) for rows in (X, by_hand(X))
    )
    assert result.loss == pytest.approx(plain.loss)
    assert result.predict(new).tolist() == plain.predict(by_hand(new, X)).tolist()
    assert result.labels.tolist() != cm.kmedoids(X, 3, metric=metric).labels.tolist()
    np.testing.assert_array_equal(X, given)


def test_every_function_takes_it(X):
    Z, result = by_hand(X), cm.kmedoids(X, 3, scale=True)
    assert cm.choose_k(X, scale=True).score == pytest.approx(cm.choose_k(Z).score)
    assert cm.sfc(X, scale=True).loss == pytest.approx(cm.sfc(Z).loss)
    assert cm.certify(X, result, scale=True).loss == pytest.approx(result.loss)
    expected = cm.silhouette(Z, result.labels)
    np.testing.assert_allclose(cm.silhouette(X, result), expected)
    np.testing.assert_allclose(cm.silhouette(X, result.labels, scale=True), expected)
    np.testing.assert_allclose(cm.pairwise(X, scale=True), cm.pairwise(Z))
    np.testing.assert_allclose(cm.pairwise(X[:5], X, scale=True), cm.pairwise(Z[:5], Z))
    model = cm.KMedoids(3, scale=True).fit(X)
    np.testing.assert_array_equal(model.cluster_centers_, X[result.medoids])
    assert model.score(X) == pytest.approx(-result.loss)
    assert cm.SFC(scale=True).fit(X).inertia_ == pytest.approx(cm.sfc(Z).loss)


@pytest.mark.parametrize("form", [np.array, csr_matrix])
def test_weights_equal_copies(X, rng, form):
    X[X < 7], weights = 0, rng.integers(0, 4, len(X))
    weighted = cm.kmedoids(form(X), 3, scale=True, sample_weight=weights)
    copied = cm.kmedoids(by_hand(np.repeat(X, weights, axis=0)), 3)
    assert weighted.loss == pytest.approx(copied.loss)
    for new in (X, csr_matrix(X)):
        assert weighted.predict(new).tolist() == weighted.labels.tolist()


def test_hard_columns(X):
    hard = np.column_stack([X * [1e200, 1e-200, 1] + [0, 0, 1e7], np.full(90, 0.1), np.zeros(90)])
    np.testing.assert_allclose(cm.pairwise(hard, scale=True), cm.pairwise(by_hand(X)), atol=1e-6)
    assert cm.pairwise(X.astype(np.float32), scale=True).dtype == np.float32
    X[::2, 0] = np.nan
    np.testing.assert_allclose(Scaling.of_rows(X, None).spreads, np.nanstd(X, axis=0))


@pytest.mark.parametrize("n_copies", [1, 700])
def test_dask_data(X, n_copies):
    array = pytest.importorskip("dask.array")
    rows = array.from_array(np.tile(X, (n_copies, 1)), chunks=(20_000, 3))
    result = cm.kmedoids(rows, 3, scale=True)
    distances = cm.pairwise(by_hand(X), by_hand(X)[result.medoids % 90])
    assert result.loss == pytest.approx(n_copies * distances.min(axis=1).sum())
    assert result.predict(X).tolist() == distances.argmin(axis=1).tolist()


def test_other_metrics(X):
    assert (
        cm.kmedoids(X, 3, metric="gower", scale=True).loss == cm.kmedoids(X, 3, metric="gower").loss
    )
    for metric in ("haversine", "hamming", "dtw", "costs"):
        with pytest.raises(ValueError, match=f"scale=True would distort metric='{metric}'"):
            cm.kmedoids(np.abs(X[:, ::2]), 3, metric=metric, scale=True)
    with pytest.raises(TypeError, match="scale must be True or False"):
        cm.kmedoids(X, 3, scale="yes")


def test_a_column_whose_sum_overflows_is_named():
    with pytest.raises(ValueError, match="cannot add up column 1"):
        cm.kmedoids([[1, 1e308], [2, -1e308], [3, 0]], 2, scale=True)
