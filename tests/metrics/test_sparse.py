import pickle

import numpy as np
import pytest
from scipy import sparse

import cymedoids as cm

METRICS = ["euclidean", "sqeuclidean", "manhattan", "cosine", "jaccard", "dice"]


@pytest.fixture
def dense(rng):
    """Common and rare features, a repeated row and two empty ones."""
    X = rng.normal(size=(300, 120)) * (rng.random((300, 120)) < 0.7 / np.arange(1, 121) ** 0.8)
    X[[7, -1]], X[5] = 0, X[4]
    return X


@pytest.mark.parametrize("metric", METRICS)
def test_agrees_with_dense_rows_in_any_tile(dense, rng, kernel_level, metric):
    X = sparse.csr_array(dense)
    whole = cm.pairwise(X, metric=metric)
    np.testing.assert_allclose(whole, cm.pairwise(dense, metric=metric), 1e-11, 1e-15)
    assert not whole.diagonal().any()
    assert (whole == whole.T).all()
    for rows in (rng.permutation(300)[:count] for count in (1, 19, 290)):
        assert (cm.pairwise(X[rows], X, metric=metric) == whole[rows]).all()
        assert (cm.pairwise(dense, X[rows], metric=metric) == whole[:, rows]).all()


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine"])
def test_agrees_with_scikit_learn_in_float32(dense, metric):
    X = sparse.csr_matrix(dense[dense.any(axis=1)], dtype=np.float32)
    matrix = cm.pairwise(X, metric=metric)
    assert matrix.dtype == np.float32
    expected = pytest.importorskip("sklearn.metrics").pairwise_distances(X, metric=metric)
    np.testing.assert_allclose(matrix, expected, 1e-5, 1e-6)


@pytest.mark.parametrize("method", ["pam", "swap", "alternate", "sample"])
def test_clusters_and_predicts(dense, method):
    X = sparse.csr_array(dense)
    result = pickle.loads(pickle.dumps(cm.kmedoids(X, 5, method=method)))
    assert result.loss == pytest.approx(cm.kmedoids(dense, 5, method=method).loss)
    assert (result.predict(X) == result.labels).all()
    assert (result.predict(dense) == result.labels).all()
    np.testing.assert_allclose(cm.silhouette(X, result.labels), cm.silhouette(dense, result.labels))


@pytest.mark.parametrize("layout", ["csc", "coo", "lil", "dok", "bsr"])
def test_every_format(dense, layout):
    X = sparse.csr_array(dense[:20])
    assert (cm.pairwise(X.asformat(layout)) == cm.pairwise(X)).all()


@pytest.mark.parametrize("metric", METRICS)
def test_unsorted_indices_duplicates_and_stored_zeros(metric):
    values, features = [1.0, 2, 3, 0, 5, -5, 1], [2, 0, 2, 1, 1, 1, 0]
    X = sparse.csr_array((values, features, [0, 3, 4, 7]), shape=(3, 3))
    expected = cm.pairwise([[2, 0, 4], [0, 0, 0], [1, 0, 0]], metric=metric)
    np.testing.assert_allclose(cm.pairwise(X, metric=metric), expected)
    assert (X.data.tolist(), X.indices.tolist()) == (values, features)


def test_small_integers_do_not_wrap_around():
    X = sparse.coo_array((np.array([200, 200], np.uint8), ([0, 0], [0, 0])), shape=(2, 1))
    assert cm.pairwise(X)[0, 1] == 400


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine"])
def test_offsets_and_extreme_scales(dense, metric):
    offset = np.column_stack([dense[:40], 1e8 + np.arange(40)])
    for X in (offset, dense[:40] * 1e-200, dense[:40] * 1e200):
        expected = cm.pairwise(X, metric=metric)
        matrix = cm.pairwise(sparse.csr_array(X), metric=metric)
        np.testing.assert_allclose(matrix, expected, 1e-9, 1e-12 * expected.max())


@pytest.mark.parametrize("metric", METRICS)
def test_is_never_made_dense(metric):
    X = sparse.csr_array(([3.0, 4], [5, 2**40 - 1], [0, 1, 2, 2]), shape=(3, 2**40))
    expected = cm.pairwise([[3, 0], [0, 4], [0, 0]], metric=metric)
    np.testing.assert_allclose(cm.pairwise(X, metric=metric), expected)
    assert not cm.pairwise(sparse.csr_array((2, 2**40)), metric=metric).any()


def test_bad_input():
    X = sparse.csr_array(np.eye(3))
    with pytest.raises(TypeError, match="absent entries"):
        cm.kmedoids(X, 2, metric="precomputed")
    for metric in ("canberra", "haversine", "gower", "dtw"):
        with pytest.raises((TypeError, ValueError), match="toarray"):
            cm.pairwise(X, metric=metric)
    with pytest.raises(ValueError, match=r"\[2, 1\] is NaN"):
        cm.pairwise(sparse.csr_array([[1, 0], [0, 0], [0, np.nan]]))
    with pytest.raises(ValueError, match="has 2 features, but 3"):
        cm.kmedoids(X, 2).predict(X[:, :2])
    with pytest.raises(TypeError, match="real numbers"):
        cm.pairwise(X * 1j)
