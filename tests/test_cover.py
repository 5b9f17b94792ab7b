"""`cover` against brute force, HiGHS and the two classic heuristics."""

import itertools
import pickle

import numpy as np
import pytest
from scipy.optimize import Bounds, LinearConstraint, milp
from scipy.spatial.distance import cdist, pdist

import cymedoids as cm


def points(n, seed=0, n_features=2):
    return np.random.default_rng(seed).normal(size=(n, n_features))


def fewest(near):
    ones = np.ones(near.shape[1])
    covers = LinearConstraint(near.astype(float), lb=1)
    return round(milp(ones, constraints=covers, integrality=ones, bounds=Bounds(0, 1)).fun)


def greedy(near):
    count = 0
    while len(near):
        near, count = near[~near[:, near.sum(axis=0).argmax()]], count + 1
    return count


def farthest_first(data, k):
    nearest = cdist(data, data[:1])[:, 0]
    for _ in range(k - 1):
        nearest = np.minimum(nearest, cdist(data, data[[nearest.argmax()]])[:, 0])
    return nearest.max()


def assert_consistent(result, costs, weights=None):
    weights = np.ones(len(costs)) if weights is None else weights
    offers = costs[:, result.medoids]
    assert len(set(result.medoids)) == len(result.medoids)
    np.testing.assert_allclose(result.distances, offers.min(axis=1), atol=1e-12)
    np.testing.assert_allclose(result.distances, offers[np.arange(len(costs)), result.labels])
    assert result.radius == result.distances[weights > 0].max()
    assert result.loss == pytest.approx(weights @ result.distances)


@pytest.mark.parametrize("seed", range(40))
def test_small_problems_get_the_smallest_radius(seed):
    rng = np.random.default_rng(seed)
    n, m, k = rng.integers(1, 25), rng.integers(6, 12), int(rng.integers(1, 5))
    costs = rng.integers(0, 9, (n, m)).astype(float) if seed % 2 else rng.random((n, m))
    weights = np.append(1.0, rng.integers(0, 3, n - 1))
    candidates, fixed = list(range(1, m)), [0] if seed % 3 == 0 else []
    result = cm.cover(
        costs, k, metric="costs", sample_weight=weights, candidates=candidates, fixed=fixed
    )
    assert_consistent(result, costs, weights)
    assert result.medoids[: len(fixed)].tolist() == fixed
    assert len(result.medoids) == k
    assert set(result.medoids) <= {*candidates, *fixed}
    assert result.radius == min(
        costs[weights > 0][:, [*fixed, *others]].min(axis=1).max()
        for others in itertools.combinations(candidates, k - len(fixed))
    )


@pytest.mark.parametrize("seed", range(12))
def test_small_problems_get_the_fewest_rows(seed):
    data, radius = points(120, seed, 2 + seed % 3), 0.3 + 0.12 * seed
    costs, fixed = cdist(data, data), [5, 3] if seed % 2 else []
    result = cm.cover(data, radius=radius, fixed=fixed)
    assert_consistent(result, costs)
    assert result.radius <= radius
    assert result.medoids[: len(fixed)].tolist() == fixed
    left = costs[(costs[:, fixed] > radius).all(axis=1)]
    assert len(result.medoids) == len(fixed) + fewest(left <= radius)


@pytest.mark.parametrize(("n_features", "k"), [(2, 10), (2, 150), (8, 40)])
def test_it_beats_the_classic_heuristics(n_features, k):
    data = points(1500, 1, n_features)
    radius = farthest_first(data, k)
    assert cm.cover(data, k).radius < 0.9 * radius
    assert len(cm.cover(data, radius=radius).medoids) <= greedy(cdist(data, data) <= radius)


@pytest.mark.parametrize("seed", range(3))
def test_a_few_medoids_are_no_more_than_greedy_takes(seed):
    data = points(1500, seed, 50)
    radius = farthest_first(data, 20)
    assert len(cm.cover(data, radius=radius).medoids) <= greedy(cdist(data, data) <= radius)


@pytest.mark.parametrize("asked", [{"n_clusters": 25}, {"radius": 0.5}])
def test_neither_threads_nor_the_form_of_the_data_matter(asked):
    data = points(900)
    matrix = cm.pairwise(data)
    expected = cm.cover(data, n_threads=1, **asked)
    for result in (
        cm.cover(data, n_threads=3, **asked),
        cm.cover(np.asfortranarray(matrix), metric="precomputed", **asked),
        cm.cover(matrix[np.triu_indices(900, 1)], metric="precomputed", **asked),
    ):
        np.testing.assert_array_equal(result.medoids, expected.medoids)
        np.testing.assert_array_equal(result.labels, expected.labels)
    assert cm.cover(data, random_state=1, **asked).medoids.tolist() != expected.medoids.tolist()


def test_more_rows_than_sites_are_all_covered():
    data = points(40_000).astype(np.float32)
    result = cm.cover(data, radius=1.0, time_limit=0.3)
    assert cm.pairwise(data, data[result.medoids]).min(axis=1).max() == result.radius <= 1


@pytest.mark.parametrize("metric", ["cityblock", "cosine", "gower", lambda a, b: abs(a - b).max()])
def test_any_metric(metric):
    data = points(40, n_features=3)
    result = cm.cover(data, 4, metric=metric)
    assert_consistent(result, cm.pairwise(data, metric=metric))
    assert len(cm.cover(data, radius=result.radius, metric=metric).medoids) <= 4


def test_scale_changes_the_units():
    data = points(60) * [1, 1000]
    assert cm.cover(data, 3, scale=True).radius < 3 < cm.cover(data, 3).radius


def test_copies_and_extreme_radii():
    data = np.repeat(points(5), 4, axis=0)
    assert len(cm.cover(data, radius=0).medoids) == 5
    assert len(cm.cover(data, radius=np.inf).medoids) == 1
    for k in (8, 20):
        result = cm.cover(data, k)
        assert (result.radius, len(set(result.medoids))) == (0, k)
        assert result.sizes.min() > 0


def test_a_row_with_gaps_is_a_medoid_only_if_nothing_else_covers_it():
    data = np.array([[0, 0], [0, 1], [0, 2], [0, np.nan], [9, np.nan]])
    assert sorted(cm.cover(data, radius=0.3, metric="gower").medoids) == [1, 4]


def test_the_result_predicts_pickles_and_saves(tmp_path):
    data = points(200)
    result = cm.cover(data, radius=1)
    result.save(tmp_path / "cover.npz")
    for copy in (result, pickle.loads(pickle.dumps(result)), cm.load(tmp_path / "cover.npz")):
        assert isinstance(copy, cm.Clustering)
        assert copy.radius == result.radius
        np.testing.assert_array_equal(copy.predict(data), result.labels)
    assert f"radius={result.radius:.6g}" in repr(result)


@pytest.mark.parametrize("asked", [{"n_clusters": 30}, {"radius": 0.4}])
def test_a_time_limit_leaves_a_cover(asked):
    data = points(1000)
    result = cm.cover(data, time_limit=0, **asked)
    assert_consistent(result, cdist(data, data))
    assert not result.converged
    assert result.radius <= asked.get("radius", np.inf)


@pytest.mark.parametrize("stage", ["first cover", "cover", "done"])
def test_progress_can_interrupt_any_stage(stage):
    def interrupt(progress):
        if progress.stage == stage:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        cm.cover(points(300), radius=0.5, progress=interrupt)


@pytest.mark.parametrize(
    ("asked", "error", "message"),
    [
        ({}, TypeError, "either n_clusters or radius"),
        ({"n_clusters": 2, "radius": 1}, TypeError, "not both"),
        ({"radius": -1}, ValueError, "radius must be at least 0"),
        ({"radius": np.nan}, ValueError, "radius"),
        ({"n_clusters": 5}, ValueError, "only 4 rows"),
        ({"radius": 2, "candidates": [0, 1]}, ValueError, "row 3: its nearest is 8 away"),
    ],
)
def test_what_cannot_be_done_is_refused(asked, error, message):
    with pytest.raises(error, match=message):
        cm.cover([0, 1, 2, 9], **asked)


def test_nan_is_an_error_wherever_it_is():
    vector = pdist(points(50))
    vector[700] = np.nan
    with pytest.raises(ValueError, match="NaN"):
        cm.cover(vector, 2, metric="precomputed")
