"""Opening costs and outliers, against brute force and HiGHS."""

import itertools
import pickle

import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import LinearConstraint, milp

import cymedoids as cm

T = [0, 1, 2, 100, 101, 102, 200, 201, 202]


def random_problem(seed):
    """Arguments, and the loss of any medoids."""
    rng = np.random.default_rng(seed)
    n, m = rng.integers(1, 25), rng.integers(1, 9)
    if seed % 3 == 0:
        data = rng.integers(0, 6, (m, 2)).astype("f4" if seed % 2 else "f8")
        metric, costs, n = "manhattan", cm.pairwise(data, metric="manhattan"), m
    else:
        costs = rng.random((n, m)) * 10 if seed % 3 == 1 else rng.integers(0, 4, (n, m)) * 1.0
        data, metric = costs, "costs"
    weights = rng.integers(0, 4, n) + (np.arange(n) == 0)
    opening = rng.choice([0.1, 1, 5, 100]) * rng.integers(0, 4, m)
    limit = rng.choice([None, 2.5])
    fixed = [m - 1] if seed % 5 == 0 else []
    allowed = [j for j in range(m) if seed % 4 or j % 3 != 1 or j in fixed]
    k = None if seed % 7 < 4 else int(rng.integers(1, len(allowed) + 1))

    def loss_of(medoids):
        served = np.minimum(costs[:, list(medoids)].min(axis=1), limit or np.inf)
        return weights @ served + opening[list(medoids)].sum()

    given = {"metric": metric, "sample_weight": weights, "fixed": fixed, "candidates": allowed}
    return data, k, given | {"opening_cost": opening, "outlier_distance": limit}, loss_of


def plans(k, given):
    for size in [k] if k else range(1, len(given["candidates"]) + 1):
        for plan in itertools.combinations(given["candidates"], size):
            if set(given["fixed"]) <= set(plan):
                yield set(plan)


def test_no_move_helps_after_swap():
    for seed in range(300):
        data, k, given, loss_of = random_problem(seed)
        result = cm.kmedoids(data, k, n_init=1, random_state=seed, **given)
        found = set(result.medoids.tolist())
        assert result.converged
        assert found in plans(k, given)
        assert len(found) == len(result.medoids)
        assert result.loss == pytest.approx(loss_of(found))
        for plan in plans(k, given):
            if len(plan - found) <= 1 and len(found - plan) <= 1:
                assert loss_of(plan) >= result.loss - 1e-9


def test_exact_is_brute_force():
    for seed in range(400):
        data, k, given, loss_of = random_problem(seed)
        result = cm.kmedoids(data, k, method="exact", n_init=1, **given)
        best = min(map(loss_of, plans(k, given)))
        assert result.converged
        assert result.loss == pytest.approx(best) == loss_of(result.medoids)
        assert best * (1 - 1e-9) <= result.lower_bound <= best * (1 + 1e-14)


@pytest.mark.parametrize("k", [None, 5])
@pytest.mark.parametrize("seed", range(4))
def test_branching_agrees_with_highs(seed, k):
    rng = np.random.default_rng(seed)
    n, m = 30, 20
    costs, opening = rng.integers(0, 1000, (n, m)), rng.integers(300, 900, m)
    served = sparse.hstack([sparse.kron(sparse.eye(n), np.ones((1, m))), np.zeros((n, m))])
    if_open = sparse.hstack([sparse.eye(n * m), -sparse.kron(np.ones((n, 1)), sparse.eye(m))])
    is_site = np.r_[np.zeros(n * m), np.ones(m)]
    rules = [(served, 1, 1), (if_open, -np.inf, 0), (is_site, k or 1, k or m)]
    best = milp(
        np.r_[costs.ravel(), opening],
        constraints=[LinearConstraint(*rule) for rule in rules],
        integrality=is_site,
        bounds=(0, 1),
        options={"mip_rel_gap": 0},
    ).fun
    given = {"metric": "costs", "opening_cost": opening, "method": "exact", "n_init": 1}
    result = cm.kmedoids(costs, k, **given)
    assert result.lower_bound == result.loss == round(best)
    assert cm.kmedoids(costs, k, max_iter=1, **given).lower_bound <= round(best)


def test_the_cost_decides_the_number_of_medoids():
    for cost, k in [(0.5, 9), (10, 3), (1000, 1)]:
        result = cm.kmedoids(T, None, opening_cost=cost)
        assert len(result.medoids) == len(result.sizes) == k
        assert cm.certify(T, result).optimal
    assert not cm.certify(T, cm.kmedoids(T, None, opening_cost=10, max_iter=0)).optimal
    assert cm.kmedoids(T, None, opening_cost=10, init=[8, 0]).medoids.tolist() == [7, 1, 4]


def test_threads_layouts_and_limits(rng):
    X, opening = rng.random((1500, 2)), rng.uniform(0.2, 1, 1500)
    expected = cm.kmedoids(X, None, opening_cost=opening, n_threads=1)
    for matrix in (cm.pairwise(X), np.asfortranarray(cm.pairwise(X))):
        result = cm.kmedoids(matrix, None, metric="precomputed", opening_cost=opening, n_threads=3)
        assert result.medoids.tolist() == expected.medoids.tolist()
    for limit in ({"max_iter": 2}, {"time_limit": 0}, {"time_limit": 0.003}):
        result = cm.kmedoids(X, None, opening_cost=opening, **limit)
        assert result.loss == pytest.approx(result.distances.sum() + opening[result.medoids].sum())


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"opening_cost": -1}, "opening cost of candidate 0 is -1"),
        ({"opening_cost": [1] * 8 + [np.nan]}, "opening cost of candidate 8 is nan"),
        ({"opening_cost": [1, 2]}, "one for each of the 9 rows"),
        ({"opening_cost": 1, "method": "pam"}, "opening_cost needs the method 'swap' or 'exact'"),
        ({"opening_cost": 1, "method": "sample"}, "not 'sample'"),
        ({"outlier_distance": 0}, "outlier_distance must be positive"),
        ({"outlier_distance": np.inf}, "outlier_distance must be positive and finite"),
        ({"outlier_distance": -1}, "outlier_distance must be at least 0"),
    ],
)
def test_bad_terms_are_named(given, message):
    with pytest.raises(ValueError, match=message):
        cm.kmedoids(T, 2, **given)


@pytest.mark.parametrize("metric", ["euclidean", "precomputed"])
def test_outliers_take_no_medoids(method, metric):
    X = np.array([*T, 5000, -9000, 104], float)[:, None]
    data = X if metric == "euclidean" else cm.pairwise(X)
    assert 10 in cm.kmedoids(data, 3, metric=metric).medoids
    given = {"metric": metric, "method": method, "outlier_distance": 3, "init": [0, 3, 6]}
    result = pickle.loads(pickle.dumps(cm.kmedoids(data, 3, **given)))
    assert result.labels.tolist() == [0, 0, 0, 1, 1, 1, 2, 2, 2, -1, -1, 1]
    assert result.predict(data).tolist() == result.labels.tolist()
    assert result.sizes.tolist() == [3, 4, 3]
    assert result.distances[9:11].tolist() == [4799, 9001]
    assert result.loss == np.minimum(result.distances, 3).sum()
    assert cm.certify(data, result, metric=metric).loss == result.loss


def test_outliers_are_left_out_of_what_judges_a_result():
    X = np.array([*T, 5000.0])
    result, plain = cm.kmedoids(X, 3, outlier_distance=10), cm.kmedoids(T, 3)
    np.testing.assert_allclose(cm.silhouette(X, result), [*cm.silhouette(T, plain), np.nan])
    for name, column in plain.describe(T).to_dict().items():
        np.testing.assert_array_equal(result.describe(X).to_dict()[name], column)
    with pytest.raises(ValueError, match="outlier_distance"):
        cm.stability(X, result)


@pytest.mark.parametrize(("n", "n_features", "k"), [(5000, 2, 50), (60_000, 64, 100)])
def test_one_percent_of_far_outliers(rng, n, n_features, k):
    groups = rng.integers(0, k, n)
    X = (30 * rng.normal(size=(k, n_features)))[groups] + rng.normal(size=(n, n_features))
    X[::100] = 3000 * rng.normal(size=X[::100].shape)
    result = cm.kmedoids(X.astype("f4"), k, outlier_distance=25)
    assert (result.medoids % 100 != 0).all()
    assert (result.labels[::100] == -1).mean() > 0.95
    assert (result.labels == -1).sum() <= n // 100
    assert result.loss == pytest.approx(np.minimum(result.distances, 25).sum())
