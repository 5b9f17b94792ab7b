"""The triangle inequality may only rule medoids out: the answer is that of all the pairs."""

import numpy as np
import pytest
from support.shapes import SHAPES

from cymedoids import kmedoids, pairwise
from cymedoids._core.assignment import nearest_medoids, patched_labels
from cymedoids._core.runtime.call import Call
from cymedoids._core.source.handle import Distances

N = 5000


def assert_plain_answer(X, sites, metric, threads=1):
    distances = Distances.of_features(Call(1), X, sites, metric)
    medoids = np.arange(len(sites))[::-1].copy()
    found, plain = ((np.empty(len(X), np.intp), np.empty(len(X))) for _ in range(2))
    nearest_medoids(Call(1), distances, medoids, *plain, exact_tiles=True)
    assert patched_labels(Call(threads), distances, medoids, *found)
    np.testing.assert_array_equal(found, plain)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean", "cosine", "manhattan", "chebyshev"])
def test_patches_give_the_plain_answer(shape, metric, rng):
    X = SHAPES[shape](rng, N, rng.choice([2, 3, 9])).astype(rng.choice(["f4", "f8"]))
    assert_plain_answer(X, X[rng.choice(N, rng.choice([1, 40, 250]))], metric, rng.integers(1, 4))


@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean", "manhattan"])
def test_a_point_halfway_between_its_anchor_and_another_medoid(metric, rng):
    line = np.arange(N, dtype="f4")[:, None] % 500
    assert_plain_answer(line * np.float32(0.1), line[:500:2] * np.float32(0.1), metric)


def test_places_on_the_globe(rng):
    X = rng.uniform([-90, -180], [90, 180], (N, 2))
    assert_plain_answer(X, X[:200], "haversine")


def test_no_patches_without_the_triangle_inequality(rng):
    distances = Distances.of_features(Call(1), rng.random((N, 3)), None, "braycurtis")
    assert not patched_labels(Call(1), distances, np.arange(9), np.empty(N, np.intp), np.empty(N))


@pytest.mark.parametrize("options", [{}, {"outlier_distance": 0.1}])
def test_a_search_with_many_medoids_and_a_sample_of_judges(options, rng):
    X = rng.normal(size=(80_000, 2)).astype("f4")
    one, many = (kmedoids(X, 200, max_iter=2, n_threads=t, **options) for t in (1, 3))
    np.testing.assert_array_equal(one.labels, many.labels)
    rows = pairwise(X, X[one.medoids])
    served = rows.min(axis=1) <= options.get("outlier_distance", np.inf)
    np.testing.assert_array_equal(one.labels, np.where(served, rows.argmin(axis=1), -1))
    of_a_part = kmedoids(X[:8000], 200, **options).medoids
    assert one.loss < kmedoids(X, 200, init=of_a_part, max_iter=0, **options).loss
