import itertools

import numpy as np
import pytest

import cymedoids as cm

T = [0, 1, 2, 100, 101, 102, 200, 201, 202]


def table_with_gaps(rng, n=150):
    """Three groups of complete rows, and last two rows that hold one value each."""
    rows = rng.normal(size=(n, 5)) + 3 * (np.arange(n) % 3)[:, None]
    rows[:, 0] = np.arange(n) % 2
    return np.vstack([rows, [[0, *[np.nan] * 4], [1, *[np.nan] * 4]]])


@pytest.mark.parametrize("init", ["auto", "build", "distsum", "k-medoids++", "random"])
@pytest.mark.parametrize("metric", ["euclidean", "precomputed", "costs"])
def test_only_candidates_become_medoids(method, init, metric):
    for seed in range(8):
        rng = np.random.default_rng(seed)
        X = rng.integers(0, 8, (60, 2))
        D = cm.pairwise(X)
        allowed, k = rng.choice(60, 9, replace=False), 1 + seed % 4
        data = X if metric == "euclidean" else D
        result = cm.kmedoids(data, k, metric=metric, method=method, init=init, candidates=allowed)
        assert set(result.medoids) <= set(allowed)
        assert result.loss == pytest.approx(D[:, result.medoids].min(axis=1).sum())
        if method == "exact":
            best = min(D[:, c].min(axis=1).sum() for c in itertools.combinations(allowed, k))
            assert result.converged
            assert result.lower_bound <= result.loss == pytest.approx(best)


def test_a_mask_is_its_indices_and_is_left_alone():
    mask = np.arange(9) % 3 == 0
    for candidates in (mask, mask.tolist(), [6, 0, 3], {0, 3, 6}, range(0, 9, 3)):
        assert cm.kmedoids(T, 3, candidates=candidates, fixed=[8]).medoids.tolist() == [8, 0, 3]
    assert mask.sum() == 3


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"candidates": [0]}, "n_clusters is 2, but candidates names only 1"),
        ({"candidates": []}, "names only 0"),
        ({"candidates": [True, False]}, "must have 9 values"),
        ({"candidates": [0, 9]}, "outside 0 to 8"),
        ({"candidates": [0, 1, 1, 0, 0, 1, 0, 0, 0]}, "more than once"),
        ({"candidates": [0, 1], "init": [0, 2]}, "medoid 2 is not among the candidates"),
    ],
)
def test_bad_candidates_are_named(given, message):
    with pytest.raises(ValueError, match=message):
        cm.kmedoids(T, 2, **given)


def test_rows_with_few_values_are_no_medoids_except_as_in_r(rng, method):
    X = table_with_gaps(rng)
    assert (cm.kmedoids(X, 3, metric="gower", method=method).medoids.max() >= 150) == (
        method == "pam"
    )


def test_all_rows_can_be_let_in(rng):
    X = table_with_gaps(rng)
    assert cm.kmedoids(X, 3, metric="gower", candidates=range(152)).medoids.max() >= 150
    assert cm.kmedoids(X, 3, metric="gower", fixed=[151]).medoids[0] == 151
    assert cm.kmedoids(X, 2, metric="gower", init=[151, 0], max_iter=0).medoids[0] == 151


def test_one_row_with_a_single_cell_hardly_changes_the_clustering(rng):
    X = table_with_gaps(rng, 4000)
    X[:4000, 0] = np.arange(4000) % 3 == 0
    before, after = (cm.kmedoids(X[:n], 3, metric="gower") for n in (4000, 4001))
    assert after.medoids.tolist() == before.medoids.tolist()


def test_the_bar_falls_until_k_rows_reach_it():
    X = np.arange(15.0).reshape(5, 3)
    X[0, :2] = X[1, :1] = np.nan
    for k, expected in [(3, [2, 3, 4]), (4, [1, 2, 3, 4]), (5, [0, 1, 2, 3, 4])]:
        assert cm.kmedoids(X, k, metric="gower").medoids.tolist() == expected


def test_weights_count_as_copies_in_the_median(rng):
    X = table_with_gaps(rng, 9)
    weights = [1] * 9 + [5, 5]
    weighted = cm.kmedoids(X, 2, metric="gower", sample_weight=weights)
    assert weighted.loss == pytest.approx(cm.kmedoids(X.repeat(weights, 0), 2, metric="gower").loss)
    assert weighted.medoids.tolist() == [9, 10]


def test_bounds_are_proven_under_the_same_rule(rng):
    X = table_with_gaps(rng)
    assert cm.certify(X, cm.kmedoids(X, 3, metric="gower"), metric="gower").optimal
    assert cm.certify(T, [0, 3, 6], candidates=[0, 3, 6, 8]).optimal
    assert not cm.certify(T, [0, 3, 6]).optimal
