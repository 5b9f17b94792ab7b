"""Infinite, absent and huge costs, against brute force."""

import itertools
import tracemalloc

import c_caller as c
import numpy as np
import pytest
from scipy.sparse import coo_array
from scipy.spatial.distance import cdist, squareform

import cymedoids as cm

METHODS = ["auto", "pam", "swap", "alternate", "sample", "exact"]


def as_sparse(costs):
    allowed = np.isfinite(costs)
    return coo_array((costs[allowed], allowed.nonzero()), shape=costs.shape)


def losses(costs, k, weights, fixed=(), candidates=None):
    others = range(costs.shape[1]) if candidates is None else candidates
    for chosen in itertools.combinations(sorted({*others} - {*fixed}), k - len(fixed)):
        yield weights[weights > 0] @ costs[weights > 0][:, [*fixed, *chosen]].min(axis=1)


def towns(n=600, m=70, reach=0.2, seed=0):
    """Most towns are in one corner, so that a low loss does not serve the others."""
    places = np.random.default_rng(seed).random((n, 2))
    places[m + n // 6 :] *= 0.3
    costs = cdist(places, places[:m])
    costs = costs[costs.min(axis=1) <= reach]
    return np.where(costs <= reach, costs, np.inf)


@pytest.mark.parametrize("seed", range(60))
def test_small_problems_are_solved_or_refused_rightly(seed):
    rng = np.random.default_rng(seed)
    n, m, k = rng.integers(2, 20), rng.integers(6, 11), int(rng.integers(1, 5))
    costs = rng.integers(0, 30, (n, m)).astype(rng.choice(["f", "d"]))
    costs[rng.random((n, m)) < 0.45] = np.inf
    weights = np.append(0.25, rng.integers(0, 4, n - 1))
    fixed, candidates = [0] if seed % 3 == 0 else [], range(1, m)
    best = min(losses(costs, k, weights, fixed, candidates))
    settings = {"sample_weight": weights, "fixed": fixed, "candidates": candidates}
    for data, method in itertools.product([costs, as_sparse(costs)], METHODS):
        if best == np.inf:
            with pytest.raises(ValueError, match=r"row \d"):
                cm.kmedoids(data, k, metric="costs", method=method, **settings)
            continue
        result = cm.kmedoids(data, k, metric="costs", method=method, **settings)
        np.testing.assert_array_equal(result.distances, costs[:, result.medoids].min(axis=1))
        assert best <= result.loss == weights[weights > 0] @ result.distances[weights > 0]
        assert result.medoids[: len(fixed)].tolist() == fixed
        assert {*result.medoids} <= {*fixed, *candidates}
        if method == "exact":
            assert best * (1 - 1e-9) <= result.lower_bound <= best == result.loss


@pytest.mark.parametrize("huge", [np.inf, 1e12, 1e30, 100])
def test_the_fewest_medoids_that_can_do_without_huge_costs_do(huge):
    k = len(cm.cover(towns(), radius=np.inf, metric="costs").medoids)
    costs = np.minimum(towns(), huge)
    best = cm.kmedoids(costs, k, metric="costs", method="exact")
    assert best.converged
    assert best.gap < 1e-9
    for seed in range(8):
        result = cm.kmedoids(costs, k, metric="costs", n_init=1, random_state=seed)
        assert result.distances.max() <= 0.2
        assert result.loss >= best.lower_bound


def test_a_huge_cost_that_cannot_be_avoided_hides_no_other():
    k = len(cm.cover(towns(), radius=np.inf, metric="costs").medoids)
    costs = np.minimum(np.vstack([towns(), np.full(70, np.inf)]), 1e12)
    assert np.sum(cm.kmedoids(costs, k, metric="costs", n_init=1).distances > 1) == 1


def test_threads_layout_and_interface_do_not_matter():
    costs = towns(1500, 300, 0.12)
    expected = cm.kmedoids(costs, 45, metric="costs", n_threads=1)
    for result in (
        cm.kmedoids(np.asfortranarray(costs), 45, metric="costs", n_threads=3),
        cm.kmedoids(as_sparse(costs).tocsc(), 45, metric="costs", n_threads=2),
        c.cluster(c.data(costs, "costs"), 45),
    ):
        np.testing.assert_array_equal(result.medoids, expected.medoids)
        np.testing.assert_array_equal(result.labels, expected.labels)


@pytest.mark.parametrize("condensed", [False, True])
def test_separate_islands_each_get_a_medoid(condensed):
    places = np.random.default_rng(0).random((90, 2))
    island = np.minimum(np.arange(90), 6)
    matrix = np.where(island[:, None] == island, cdist(places, places), np.inf)
    data = squareform(matrix) if condensed else matrix
    for solve in (cm.kmedoids, cm.cover):
        assert sorted(island[solve(data, 7, metric="precomputed").medoids]) == [*range(7)]
        with pytest.raises(ValueError, match=r"6 medoids leaves out row \d+"):
            solve(data, 6, metric="precomputed")


@pytest.mark.parametrize("form", [np.asarray, as_sparse])
def test_a_row_that_nothing_may_serve(form):
    costs = np.array([[1, np.inf], [np.inf, 0], [np.inf, np.inf]])
    for solve in (cm.kmedoids, cm.cover):
        with pytest.raises(ValueError, match="every candidate is forbidden for row 2"):
            solve(form(costs), 2, metric="costs")
    with pytest.raises(ValueError, match="every candidate is forbidden for row 2"):
        cm.cover(form(costs), radius=np.inf, metric="costs")
    result = cm.kmedoids(form(costs), 2, metric="costs", outlier_distance=5)
    assert (result.labels.tolist(), result.loss) == ([0, 1, -1], 6)
    assert result.predict(form(costs)).tolist() == [0, 1, -1]

    result = cm.kmedoids(form(costs[:2]), 2, metric="costs")
    assert result.predict(form(costs[1::-1])).tolist() == [1, 0]
    with pytest.raises(ValueError, match="every medoid is forbidden for row 2"):
        result.predict(form(costs))


def test_c_assigns_rows_to_medoids_that_may_serve_them():
    costs, labels = np.array([[1, np.inf], [np.inf, 0]]), np.empty(2, np.intp)
    c.run("assign", c.data(costs, "costs"), 2, c.indices([1, 0]), labels, None, None)
    assert labels.tolist() == [1, 0]
    with pytest.raises(c.Failure, match="every medoid is forbidden for row 1"):
        c.run("assign", c.data(costs, "costs"), 1, c.indices([0]), labels, None, None)


@pytest.mark.parametrize("method", ["swap", "exact"])
def test_no_opening_cost_makes_a_forbidden_pair_worth_it(method):
    costs = np.array([[1, np.inf, 9], [np.inf, 1, np.inf]])
    result = cm.kmedoids(costs, None, metric="costs", opening_cost=1e6, method=method)
    assert result.loss == 2e6 + 2


@pytest.mark.parametrize("bad", [np.nan, -1, -np.inf])
def test_other_bad_costs_stay_errors(bad):
    costs = towns()
    costs[500, 3] = bad
    entries = (costs != np.inf).nonzero()
    for data in (costs, coo_array((costs[entries], entries))):
        with pytest.raises(ValueError, match=r"\[500, 3\] .* cannot be"):
            cm.kmedoids(data, 30, metric="costs")


def test_what_cannot_serve_forbidden_pairs_refuses_them():
    places = np.random.default_rng(0).random((40, 2))
    matrix = cdist(places, places)
    matrix[matrix > 1] = np.inf
    settings = {"metric": "precomputed"}
    result = cm.kmedoids(matrix, 4, **settings)
    for attempt in (
        lambda: cm.kmedoids(matrix, 4, max_size=20, **settings),
        lambda: cm.silhouette(matrix, result.labels, **settings),
        lambda: cm.sfc(matrix, **settings),
        lambda: cm.choose_k(matrix, **settings),
    ):
        with pytest.raises(ValueError, match="forbidden pair"):
            attempt()


def test_sparse_costs_are_never_made_dense():
    n, m = 4000, 2000
    rows = np.repeat(np.arange(n), 3)
    sites = np.stack([np.arange(n) % 5, np.arange(n) % 900 + 5, np.arange(n) % 1000 + 905], 1)
    costs = coo_array((np.tile([2.0, 1, 0], n), (rows, sites.ravel())), shape=(n, m))
    tracemalloc.start()
    result = cm.kmedoids(costs, 6, metric="costs")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert result.loss == 2 * n - 8
    assert peak < n * m


def test_a_time_limit_gives_a_valid_plan_or_names_a_row():
    costs = towns()
    result = cm.kmedoids(costs, 70, metric="costs", time_limit=0)
    assert result.loss == pytest.approx(costs.min(axis=1).sum())
    with pytest.raises(ValueError, match="leaves out row"):
        cm.kmedoids(costs, 5, metric="costs", time_limit=0)
