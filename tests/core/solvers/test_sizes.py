"""`min_size`, `max_size` and `demand`, against HiGHS and brute force."""

import itertools
import pickle

import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import LinearConstraint, milp
from scipy.spatial.distance import cdist

import cymedoids as cm


def best_assignment(costs, demand, least, most, pinned=()):
    """The lowest loss for these columns, or None. pinned[c] is a row that stays in cluster c."""
    n, k = costs.shape
    lower = np.zeros((n, k))
    lower[list(pinned), np.arange(len(pinned))] = 1
    whole = LinearConstraint(sparse.kron(sparse.eye(n), np.ones((1, k))), 1, 1)
    loads = LinearConstraint(sparse.kron(demand[None], sparse.eye(k)), least, most)
    return milp(
        costs.ravel(),
        constraints=[whole, loads],
        integrality=np.ptp(demand) > 0,
        bounds=(lower.ravel(), 1),
        options={"mip_rel_gap": 0},
    ).fun


def check(result, D, least=0, most=np.inf, demand=1, weights=1):
    """The limits hold, and the result's figures are those of its labels."""
    (n, m), k = D.shape, len(result.medoids)
    loads = np.bincount(result.labels, np.broadcast_to(demand, n), k)
    own = D[np.arange(n), result.medoids[result.labels]]
    assert len(set(result.medoids)) == k
    assert (loads >= least * (1 - 1e-11)).all()
    assert (loads <= np.broadcast_to(most, m)[result.medoids] * (1 + 1e-11)).all()
    np.testing.assert_allclose(result.loads, loads)
    np.testing.assert_allclose(result.distances, own, rtol=1e-6, atol=1e-7)
    assert result.loss == pytest.approx((own * weights).sum(), rel=1e-6)


def clumps(n, seed=0):
    """Three groups of very unequal sizes."""
    random = np.random.default_rng(seed)
    centres = np.array([[0, 0], [8, 0], [0, 9]])
    return centres[random.choice(3, n, p=[0.7, 0.2, 0.1])] + random.normal(size=(n, 2))


def random_case(seed, n, k, unit):
    """A matrix with many ties or with none, and limits that are tight or loose."""
    random = np.random.default_rng(seed)
    metric = ("precomputed", "costs")[seed % 2]
    m = n if metric == "precomputed" else k + 3
    X = random.integers(0, 4, (n + m, 2)) if seed % 3 == 0 else clumps(n + m, seed)
    D = cdist(X[:n], X[:n] if metric == "precomputed" else X[n:])
    demand = np.ones(n) if unit else random.integers(0, 10, n).astype(float)
    mean = demand.sum() / k
    least = np.floor(mean * random.choice([0, 0.7, 1]))
    most = np.ceil(mean * random.choice([1, 1.2, 5] if least else [1, 1.2]))
    if seed % 5 == 0:
        most = most + random.integers(0, 4, m)
    weights = random.integers(0, 4, n) + np.eye(n)[0] if seed % 4 < 2 else np.ones(n)
    return D, metric, (least, most, demand, weights)


def fit(D, k, metric, limits, **parameters):
    names = ("min_size", "max_size", "demand", "sample_weight")
    result = cm.kmedoids(D, k, metric=metric, **dict(zip(names, limits, strict=True)), **parameters)
    check(result, D, *limits)
    if metric != "costs":
        assert result.labels[result.medoids].tolist() == list(range(k))
    return result


def lowest_loss(D, metric, limits, medoids):
    least, most, demand, weights = limits
    medoids = list(medoids)
    return best_assignment(
        D[:, medoids] * weights[:, None],
        demand,
        least,
        np.broadcast_to(most, D.shape[1])[medoids],
        medoids if metric != "costs" else (),
    )


def brute_force(D, k, metric, limits):
    least, most, demand, weights = limits
    n, m = D.shape
    labels = np.array(list(itertools.product(range(k), repeat=n)))
    loads = np.stack([(labels == c) @ demand for c in range(k)], axis=1)
    best = np.inf
    for medoids in map(np.array, itertools.combinations(range(m), k)):
        fits = ((least <= loads) & (loads <= np.broadcast_to(most, m)[medoids])).all(axis=1)
        if metric != "costs":
            fits &= (labels[:, medoids] == np.arange(k)).all(axis=1)
        best = (D[np.arange(n), medoids[labels[fits]]] @ weights).min(initial=best)
    return best


@pytest.mark.parametrize("seed", range(40))
def test_unit_demands_are_assigned_optimally(seed):
    n, k = [(30, 4), (61, 20), (400, 3), (200, 7), (12, 12), (9, 1), (150, 5)][seed % 7]
    D, metric, limits = random_case(seed, n, k, unit=True)
    result = fit(D, k, metric, limits, max_iter=(None, 0, 3)[seed // 7 % 3])
    assert result.loss == pytest.approx(lowest_loss(D, metric, limits, result.medoids))


@pytest.mark.parametrize("unit", [True, False])
@pytest.mark.parametrize("seed", range(20))
def test_tiny_jobs_reach_the_optimum_or_have_none(seed, unit):
    D, metric, limits = random_case(seed, 8, 3, unit)
    best = brute_force(D, 3, metric, limits)
    if best == np.inf:
        with pytest.raises(ValueError, match=r"m.._size"):
            fit(D, 3, metric, limits)
    else:
        assert fit(D, 3, metric, limits).loss == pytest.approx(best)


@pytest.mark.parametrize("seed", range(8))
def test_unequal_demands_are_assigned_nearly_optimally(seed):
    D, metric, limits = random_case(seed, 40, 4, unit=False)
    result = fit(D, 4, metric, limits, max_iter=20)
    assert result.loss <= 1.01 * lowest_loss(D, metric, limits, result.medoids)


@pytest.mark.parametrize("method", ["auto", "swap", "sample", "alternate"])
def test_equal_sizes_by_each_method(method):
    X = clumps(300)
    result = cm.kmedoids(X, 3, max_size=100, method=method)
    check(result, cdist(X, X), most=100)
    assert result.converged
    assert result.method == ("swap" if method == "auto" else method)
    assert cm.kmedoids(X, 3, method=method).sizes.max() > 100
    np.testing.assert_array_equal(result.predict(X), cdist(X, X[result.medoids]).argmin(axis=1))


def test_the_search_improves_on_the_medoids_without_limits():
    X = clumps(300)
    kept = cm.kmedoids(X, 6, max_size=50, init=cm.kmedoids(X, 6).medoids, max_iter=0)
    assert cm.kmedoids(X, 6, max_size=50).loss < 0.9 * kept.loss


def test_limits_that_do_not_bind_cost_nothing():
    X = clumps(200)
    assert cm.kmedoids(X, 4, min_size=1).loss <= cm.kmedoids(X, 4).loss * (1 + 1e-12)


@pytest.mark.parametrize("metric", ["cosine", "manhattan", lambda a, b: abs(a - b).max()])
@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_metrics(metric, dtype):
    X = clumps(60).astype(dtype)
    result = cm.kmedoids(X, 3, metric=metric, min_size=18)
    check(result, cm.pairwise(X, metric=metric).astype(float), least=18)


def test_fixed_and_candidates():
    X = clumps(120)
    result = cm.kmedoids(X, 4, max_size=30, fixed=[7], candidates=range(100, 120))
    check(result, cdist(X, X), most=30)
    assert result.medoids[0] == 7
    assert (result.medoids[1:] >= 100).all()


def test_given_medoids_keep_their_numbers_and_are_not_made_worse():
    X = clumps(120)
    first = cm.kmedoids(X, 4, max_size=30)
    again = cm.kmedoids(X, 4, max_size=30, init=first.medoids[::-1], random_state=1)
    check(again, cdist(X, X), most=30)
    assert again.loss <= first.loss * (1 + 1e-12)
    assert (again.labels == 3 - first.labels).mean() > 0.9
    partial = cm.kmedoids(X, 4, max_size=30, init=[5, 6], n_init=2)
    check(partial, cdist(X, X), most=30)


def test_given_medoids_do_not_move_without_rounds():
    limits = {"max_size": 5, "demand": [1, 4, 2, 3], "init": [0, 1]}
    assert cm.kmedoids(np.arange(4), 2, **limits).loads.tolist() == [5, 5]
    with pytest.raises(ValueError, match="no way"):
        cm.kmedoids(np.arange(4), 2, max_iter=0, **limits)


@pytest.mark.parametrize("demand", [None, np.arange(150) % 4])
def test_rows_without_weight_join_the_nearest_medoid_that_has_room(demand):
    X, limits = clumps(150), {"max_size": 1000, "demand": demand, "max_iter": 9}
    result = cm.kmedoids(X, 3, sample_weight=np.arange(150) % 3, **limits)
    np.testing.assert_array_equal(result.labels, result.predict(X))


def test_only_the_far_candidates_are_large_enough():
    X = np.r_[np.arange(20.0), 100, 200][:, None]
    most = np.r_[np.full(20, 3), 11, 11]
    result = cm.kmedoids(X, 2, max_size=most)
    check(result, cdist(X, X), most=most)
    assert sorted(result.medoids) == [20, 21]


def test_demands_count_and_weights_do_not():
    X = [0, 1, 2, 3, 10, 11]
    heavy = [3, 1, 1, 1, 1, 1]
    assert sorted(cm.kmedoids(X, 2, max_size=4, sample_weight=heavy).sizes) == [2, 4]
    assert cm.kmedoids(X, 2, max_size=4, demand=heavy).loads.tolist() == [4, 4]
    assert cm.kmedoids(X, 2, max_size=0.3, demand=0.1).sizes.tolist() == [3, 3]
    assert cm.kmedoids(X, 3, max_size=0.3, demand=[0.1, 0.2] * 3).sizes.tolist() == [2, 2, 2]
    assert cm.kmedoids(X, 2, max_size=0, demand=0).loss == cm.kmedoids(X, 2).loss


@pytest.mark.parametrize("unit", [True, False])
def test_threads_change_nothing(unit):
    X = clumps(6000)
    demand = 1 if unit else np.random.default_rng(0).uniform(0.5, 1.5, len(X))
    one, two = (
        cm.kmedoids(X, 12, max_size=505, demand=demand, max_iter=15, n_threads=n) for n in (1, 2)
    )
    assert one.loss == two.loss
    np.testing.assert_array_equal(one.labels, two.labels)
    assert one.loads.max() <= 505
    assert (one.n_iter, one.converged) == (15, False)


@pytest.mark.parametrize("unit", [True, False])
def test_the_limits_hold_when_time_runs_out(unit):
    X = clumps(500)
    demand = 1 if unit else np.random.default_rng(0).uniform(0.5, 1.5, len(X))
    result = cm.kmedoids(X, 5, max_size=105, demand=demand, time_limit=0)
    check(result, cdist(X, X), most=105, demand=demand)
    assert not result.converged


def test_progress_is_reported_and_can_interrupt():
    seen = []
    result = cm.kmedoids(clumps(90), 3, max_size=30, progress=seen.append)
    assert (seen[0].stage, seen[-1].stage, seen[-1].loss) == ("sizes", "done", result.loss)

    def interrupt(progress):
        if progress.done > 0 and progress.stage == "sizes":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        cm.kmedoids(clumps(3000), 30, max_size=100, n_init=10_000, progress=interrupt)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"max_size": 3.9}, "3 clusters hold at most 9, but the number of rows is 10"),
        ({"min_size": 3.1}, "3 clusters of at least 4 need 12, but the number of rows is 10"),
        ({"max_size": 7, "demand": 2}, "hold at most 18, but the total demand is 20"),
        ({"min_size": 3, "max_size": 2}, "at least 3 in a cluster, but max_size allows only 2"),
        (
            {"max_size": 8, "demand": range(10)},
            "row 9 has a demand of 9, but max_size allows only 8",
        ),
        ({"max_size": [1] + [4] * 9, "fixed": [0]}, "hold at most 9"),
        ({"max_size": [1] + [4] * 9, "init": [0], "max_iter": 0}, "hold at most 9"),
        ({"max_size": [1] * 3 + [9] * 7, "candidates": [0, 1, 2]}, "hold at most 3"),
        ({"max_size": [0] + [9] * 9, "fixed": [0]}, "medoid 0 has a max_size of 0"),
        ({"max_size": [0] * 8 + [9] * 2}, "only 2 candidates"),
        ({"max_size": 10, "demand": [6] * 4 + [0] * 6}, "no way to share a total demand of 24"),
        ({"max_size": [4, 4]}, r"each of the 10 rows, but its shape is \(2,\)"),
        ({"max_size": [9] * 9 + [-1]}, r"max_size\[9\] is -1"),
        ({"max_size": np.nan}, "max_size must be at least 0, not nan"),
        ({"min_size": -1}, "min_size must be at least 0"),
        ({"min_size": np.inf}, "min_size must be finite"),
        ({"max_size": 4, "demand": [1] * 9}, "each of the 10 rows"),
        ({"max_size": 4, "demand": [1] * 9 + [-1]}, r"demand\[9\] is -1"),
        ({"max_size": 4, "opening_cost": 1}, "opening_cost cannot go with"),
        ({"min_size": 2, "outlier_distance": 1}, "outlier_distance cannot go with"),
        ({"demand": 1}, "demand needs min_size or max_size"),
        ({"max_size": 4, "method": "exact"}, "'exact' cannot serve min_size or max_size"),
        ({"max_size": 4, "method": "pam"}, "'pam' cannot serve"),
    ],
)
def test_refusals(parameters, message):
    with pytest.raises(ValueError, match=message):
        cm.kmedoids(np.arange(10), 3, **parameters)


def test_a_table_that_is_too_large_is_refused():
    with pytest.raises(ValueError, match="30000 x 10000 is above its limit"):
        cm.kmedoids(np.arange(30_000), 10_000, max_size=3)


def test_what_takes_a_result_is_right_or_refuses(tmp_path):
    X = clumps(90)
    result = cm.kmedoids(X, 3, max_size=30)
    result.save(tmp_path / "result")
    for stored in (cm.load(tmp_path / "result"), pickle.loads(pickle.dumps(result))):
        check(stored, cdist(X, X), most=30)
        with pytest.raises(ValueError, match="min_size or"):
            cm.certify(X, stored)
        with pytest.raises(ValueError, match="min_size or"):
            cm.stability(X, stored)
    assert str(result.describe(X)).count(" 30 ") == 3
    assert cm.kmedoids(X, 3).loads is None


def test_the_estimator():
    pytest.importorskip("sklearn")
    X, limits = clumps(60), {"min_size": 30, "max_size": 45, "demand": [1, 3] * 30, "max_iter": 9}
    model = cm.KMedoids(3, **limits).fit(X)
    np.testing.assert_array_equal(model.labels_, cm.kmedoids(X, 3, **limits).labels)
    assert (model.predict(X) != model.labels_).any()
    with pytest.raises(ValueError, match="max_size needs a number of clusters"):
        cm.KMedoids("auto", max_size=30).fit(X)


def test_dask_data_is_refused():
    X = pytest.importorskip("dask.array").from_array(clumps(60))
    with pytest.raises(ValueError, match="max_size cannot be used on Dask"):
        cm.kmedoids(X, 3, max_size=20)


@pytest.mark.parametrize("most", [400, 1100])
@pytest.mark.parametrize("metric", ["precomputed", "costs"])
def test_a_start_from_a_sample_keeps_to_fixed_medoids_and_candidates(metric, most):
    X = clumps(1200)
    D = cdist(X, X if metric == "precomputed" else X[:40])
    limits = (0, most, np.ones(1200), np.arange(1200) % 3.0)
    result = fit(D, 3, metric, limits, fixed=[31], candidates=range(20))
    assert result.medoids[0] == 31
    assert result.medoids[1:].max() < 20
    assert result.loss == pytest.approx(lowest_loss(D, metric, limits, result.medoids))
