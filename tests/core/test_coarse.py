"""Dot products of bytes may only rule medoids out: the answer is that of the exact tiles."""

import numpy as np
import pytest
from support.shapes import SHAPES, groups

from cymedoids import kmedoids, pairwise
from cymedoids._core.coarse_assignment import settled_labels
from cymedoids._core.runtime.call import Call
from cymedoids._core.simd import dispatch
from cymedoids._core.source.coarse import coarse_matrix
from cymedoids._core.source.handle import Distances
from cymedoids._core.source.subsets import subset_of
from cymedoids._predictor import nearest

METRICS = ["euclidean", "sqeuclidean", "cosine", "correlation"]
LEVEL_OF = {"avxvnni": "avx2", "avx512vnni": "avx512"}


@pytest.fixture(params=dispatch.COARSE_LEVELS)
def coarse_level(request):
    chosen = dispatch.level
    dispatch.use(LEVEL_OF.get(request.param, request.param))
    dispatch.use_coarse(request.param)
    yield
    dispatch.use(chosen)


def settle(distances, medoids, threads=1):
    labels, costs = np.empty(distances.n_points, np.intp), np.empty(distances.n_points)
    settled_labels(Call(threads), distances, medoids, labels, costs)
    return labels, costs


def coarse(X, Y, metric, threads=1, keep=True):
    distances = Distances.of_features(Call(1), X, Y, metric)
    out = np.empty((distances.n_points, distances.n_candidates), np.float32)
    return out, coarse_matrix(Call(threads), distances, out, keep)


@pytest.mark.parametrize("shape", SHAPES)
def test_what_is_settled_is_the_exact_answer(coarse_level, shape, rng):
    for metric in METRICS:
        for dtype in (np.float32, np.float64):
            X = SHAPES[shape](rng, 600, rng.integers(32, 100)).astype(dtype)
            medoids = rng.choice(len(X), rng.integers(500, 600))
            exact = pairwise(X, X[medoids], metric=metric)
            labels, costs = settle(Distances.of_features(Call(1), X, None, metric), medoids)
            settled = labels >= 0
            np.testing.assert_array_equal(labels[settled], exact.argmin(axis=1)[settled])
            np.testing.assert_array_equal(costs[settled], exact.min(axis=1)[settled])


@pytest.mark.parametrize(("point", "winner", "n_twos"), [(0.49, 2, 17), (0, 1.51, 19)])
def test_rounding_that_points_straight_away_from_the_winner(
    coarse_level, point, winner, n_twos, rng
):
    """The point's error, or the winner's, takes all of its bound. A decoy is barely farther."""
    places = np.c_[np.full(128, 127), rng.integers(-30, 31, (128, 64))].astype(np.float32)
    points, winners, decoys = places.copy(), places.copy(), places.copy()
    points[:, 1:33] += point
    winners[:, 1:33] += winner
    decoys[:, 33 : 33 + n_twos] += 2
    medoids = np.vstack([winners, decoys, -winners, -decoys])  # centre 0, and steps of 1
    distances = Distances.of_features(Call(1), points, medoids, "euclidean")
    labels, _ = settle(distances, np.arange(len(medoids)))
    np.testing.assert_array_equal(labels, np.arange(128))


@pytest.mark.parametrize("shape", ["groups", "near ties", "outliers", "off centre", "duplicates"])
def test_ordinary_trouble_leaves_few_points_to_the_exact_tiles(coarse_level, shape, rng):
    X = SHAPES[shape](rng, 2000, 96).astype(np.float32)
    distances = Distances.of_features(Call(1), X, None, "euclidean")
    labels, _ = settle(distances, rng.choice(len(X), 800, replace=False))
    assert np.mean(labels >= 0) > 0.9


@pytest.mark.parametrize("metric", METRICS)
def test_the_rest_is_filled_in_on_any_threads(metric, rng):
    X = np.vstack([SHAPES[shape](rng, 600, 90) for shape in list(SHAPES)[:8]]).astype(np.float32)
    points, medoids = np.sort(rng.choice(len(X), 4000)), rng.choice(len(X), 700)
    distances = subset_of(Distances.of_features(Call(1), X, None, metric), points, medoids[::-1])
    columns = np.arange(len(medoids))[::-1].copy()
    assert 0.1 < np.mean(settle(distances, columns)[0] >= 0) < 0.9
    exact = pairwise(X[points], X[medoids], metric=metric)
    for threads in (1, 3):
        labels, costs = nearest(distances, columns, threads)
        np.testing.assert_array_equal(labels, exact.argmin(axis=1))
        np.testing.assert_array_equal(costs, exact.min(axis=1))


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("metric", METRICS)
def test_a_search_ends_with_the_exact_labels(shape, metric, rng):
    X = SHAPES[shape](rng, 4500, 40).astype("f4")
    options = {"metric": metric}
    if rng.random() < 0.3:
        options["outlier_distance"] = float(np.median(pairwise(X[:50], metric=metric))) / 2 or 1
    found = kmedoids(X, int(rng.choice([3, 60, 200])), method="sample", **options)
    rows = pairwise(X, X[found.medoids], metric=metric)
    others = np.setdiff1d(np.flatnonzero(found.labels >= 0), found.medoids)
    np.testing.assert_array_equal(found.labels[others], rows.argmin(axis=1)[others])
    np.testing.assert_array_equal(found.distances[others], rows.min(axis=1)[others])


def test_predict_in_any_layout(rng):
    X = groups(rng, 4000, 130).astype(np.float32)
    result = kmedoids(X[:600], 300, metric="cosine", random_state=0)
    expected = pairwise(X, X[result.medoids], metric="cosine").argmin(axis=1)
    for new in (X, np.asfortranarray(X), X.repeat(2, axis=1)[:, ::2]):
        np.testing.assert_array_equal(result.predict(new), expected)


@pytest.mark.parametrize("metric", METRICS)
def test_coarse_distances_are_close_and_symmetric(coarse_level, metric, rng):
    X = groups(rng, 203, 67).astype(np.float32) + 5
    D, rounding = coarse(X, None, metric)
    exact = pairwise(X, metric=metric)
    assert np.array_equal(D, D.T)
    assert not D.diagonal().any()
    assert 0 < rounding < 0.02 * exact.mean()
    if metric != "euclidean":
        D, exact, rounding = np.sqrt(D), np.sqrt(exact), np.sqrt(rounding)
    assert np.abs(D - exact).max() < rounding


@pytest.mark.parametrize("shape", ["groups", "signs", "outliers"])
def test_coarse_distances_have_the_same_bits_everywhere(coarse_level, shape, rng):
    X = SHAPES[shape](rng, 1500, 131).astype(np.float32)
    found = coarse(X, X[:45], "euclidean", threads=3)
    dispatch.use("baseline")
    dispatch.use_coarse("baseline")
    np.testing.assert_equal(found, coarse(X, X[:45], "euclidean"))


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_rows_that_are_not_kept_give_the_same_bits(metric, dtype, rng):
    X = groups(rng, 1100, rng.integers(32, 40)).astype(dtype)
    for Y in (X[:45], np.asfortranarray(X[:70])):
        np.testing.assert_equal(coarse(X, Y, metric, keep=False), coarse(X, Y, metric))


def test_what_has_no_coarse_form(rng):
    X = groups(rng, 100, 40)
    assert coarse(X, None, "manhattan")[1] is None
    assert coarse(X[:, :8], None, "euclidean")[1] is None
    assert coarse(X * 1e40, None, "euclidean")[1] is None
