"""Counts, whitened rows and rows with gaps."""

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist, jensenshannon, pdist, squareform

import cymedoids as cm

COUNT_METRICS = ["braycurtis", "jensenshannon"]


def distances(X, Y=None, *, metric, **params):
    return cm.pairwise(X, Y, metric=metric, metric_params=params)


@pytest.fixture
def counts(rng):
    counts = rng.poisson(rng.random(37) * 3, (70, 37)) * rng.random(37)
    counts[5] = counts[4]
    return counts


@pytest.mark.parametrize("metric", COUNT_METRICS)
@pytest.mark.parametrize("form", [np.asarray, csr_array])
def test_counts_have_scipys_values_in_any_tile(counts, rng, kernel_level, metric, form):
    whole = distances(form(counts), metric=metric)
    np.testing.assert_allclose(whole, cdist(counts, counts, metric), 1e-11, 1e-14)
    assert (whole == whole.T).all()
    assert whole[4, 5] == 0 == whole.diagonal().max()
    rows = rng.permutation(70)[:19]
    assert (distances(form(counts[rows]), form(counts), metric=metric) == whole[rows]).all()
    for scale in (1e-200, 1e300):
        np.testing.assert_allclose(distances(form(counts * scale), metric=metric), whole, 1e-11)


@pytest.mark.parametrize("form", [np.array, csr_array])
def test_empty_and_negative_counts(form):
    for metric, farthest in (("braycurtis", 1), ("jensenshannon", np.log(2) ** 0.5), ("dice", 1)):
        found = distances(form([[0, 0], [0, 0], [3, 4]]), metric=metric)
        np.testing.assert_allclose(found[0], [0, 0, farthest])
    for metric in COUNT_METRICS:
        with pytest.raises(ValueError, match=r"\[1, 0\] is -3: counts cannot be negative"):
            distances(form([[1, 2], [-3, 4]]), metric=metric)
        with pytest.raises(ValueError, match="distort"):
            cm.kmedoids(form([[1, 2], [3, 4]]), 1, metric=metric, scale=True)
    found = distances(form([[1, 2], [5, 1]]), metric="jensenshannon", base=2)
    assert found[0, 1] == pytest.approx(jensenshannon([1, 2], [5, 1], base=2))


@pytest.fixture
def tilted(rng):
    return rng.normal(size=(60, 5)) @ rng.normal(size=(5, 5)) * [1e-3, 1, 1, 10, 1e4] + 1000


@pytest.mark.parametrize(("metric", "name"), [("seuclidean", "V"), ("mahalanobis", "VI")])
def test_spreads_are_scipys_and_fixed_at_the_fit(tilted, rng, metric, name):
    whole = squareform(pdist(tilted, metric))
    np.testing.assert_allclose(distances(tilted, metric=metric), whole, 1e-8)
    np.testing.assert_allclose(
        distances(tilted[:9], tilted[9:], metric=metric), whole[:9, 9:], 1e-8
    )
    given = {name: np.arange(1.0, 6) if name == "V" else np.eye(5) + np.tri(5) / 9}
    expected = cdist(tilted, tilted, metric, **given)
    np.testing.assert_allclose(distances(tilted, metric=metric, **given), expected, 1e-8)
    result = cm.kmedoids(tilted, 4, metric=metric)
    assert [result.predict([row])[0] for row in tilted] == result.labels.tolist()
    weights = rng.integers(1, 4, 60)
    weighted = cm.kmedoids(tilted, 1, metric=metric, sample_weight=weights)
    assert weighted.loss == pytest.approx(
        cm.kmedoids(tilted.repeat(weights, 0), 1, metric=metric).loss
    )
    assert distances(tilted.astype("f4"), metric=metric).dtype == np.float32


def test_a_singular_covariance_is_named_and_has_a_way_out(tilted):
    shares = {"a": tilted[:, 1], "b": tilted[:, 2], "rest": 1 - tilted[:, 1] - tilted[:, 2]}
    with pytest.raises(ValueError, match=r"singular: column '(a|b|rest)' follows.*'VI'"):
        distances(shares, metric="mahalanobis")
    inverse = np.linalg.pinv(np.cov(list(shares.values())))
    expected = distances(tilted[:, 1:3], metric="mahalanobis")
    np.testing.assert_allclose(distances(shares, metric="mahalanobis", VI=inverse), expected, 1e-6)
    with pytest.raises(ValueError, match="column 'c' is constant"):
        distances({"a": tilted[:, 0], "c": np.full(60, 0.1)}, metric="mahalanobis")
    assert distances([[0, 0.1], [2, 0.1]], metric="seuclidean")[0, 1] == pytest.approx(2**0.5)


@pytest.mark.parametrize(
    ("metric", "params", "message"),
    [
        ("seuclidean", {"V": [1, 0]}, r"V\[1\] is 0"),
        ("seuclidean", {"V": [1]}, r"V must have shape \(2,\)"),
        ("seuclidean", {"VI": np.eye(2)}, "takes 'V'"),
        ("mahalanobis", {"VI": [[1, 2], [2, 1]]}, "positive semidefinite"),
        ("mahalanobis", {"VI": [[1, 0], [0, np.nan]]}, "must be finite"),
        ("jensenshannon", {"base": 1}, "base must be above 1"),
        ("yule", {}, r"pdist\(data, 'yule'\) with metric='precomputed'"),
    ],
)
def test_bad_parameters(metric, params, message):
    with pytest.raises(ValueError, match=message):
        distances([[1, 2], [3, 5], [0, 7]], metric=metric, **params)


def test_a_bad_value_is_named_before_it_is_whitened(tilted):
    result = cm.kmedoids(tilted, 2, metric="mahalanobis")
    tilted[7, 3] = np.nan
    for call in (lambda: result.predict(tilted), lambda: distances(tilted, metric="mahalanobis")):
        with pytest.raises(ValueError, match=r"\[7, 3\] is NaN"):
            call()


def test_gaps_have_scikit_learns_values(rng, kernel_level):
    peer = pytest.importorskip("sklearn.metrics.pairwise").nan_euclidean_distances
    X = np.where(rng.random((45, 9)) < np.linspace(0, 0.6, 9), np.nan, rng.normal(size=(45, 9)))
    expected = peer(X)
    for data, params in (
        (X, {}),
        (np.ma.masked_invalid(X), {}),
        (dict(enumerate(X.T)), {}),
        (np.nan_to_num(X, nan=-999), {"missing_values": -999}),
    ):
        np.testing.assert_allclose(distances(data, metric="nan_euclidean", **params), expected)
    np.testing.assert_allclose(distances(X, metric="nan_euclidean", squared=True), expected**2)


def test_rows_that_share_no_column_are_as_far_apart_as_any():
    X = [[0, None], [None, 1], [3, 2], [None, 2]]
    found = distances(X, metric="nan_euclidean")
    assert found[0, 1:3] == pytest.approx([3 * 2**0.5] * 2)
    assert distances(X, metric="nan_euclidean", unshared=50)[0, 1] == 50
    result = cm.kmedoids(X, 1, metric="nan_euclidean", fixed=[0])
    assert result._predictor.to_medoids([[None, 1e6]], 1) == found[0, 1]
    scaled = cm.pairwise(X, metric="nan_euclidean", scale=True)
    assert pytest.approx(scaled.max()) == scaled[0, 1] < found[0, 1]
    with pytest.raises(ValueError, match=r"\[1, 0\].*only missing values"):
        distances([[1, 2], [None, None]], metric="nan_euclidean")


def test_a_row_with_many_gaps_is_no_medoid(rng, method):
    X = np.vstack([rng.normal(size=(40, 8)), [0] + [np.nan] * 7])
    X[:, 0] /= 10
    medoid = cm.kmedoids(X, 1, metric="nan_euclidean", method=method).medoids[0]
    assert (medoid == 40) == (method == "pam")
