"""`method="exact"` and `certify`, against enumeration and published optima."""

import csv
import itertools
import math
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from scipy.sparse.csgraph import shortest_path
from scipy.spatial.distance import cdist, pdist

import cymedoids as cm

ORLIB = Path(__file__).parents[4] / "shared" / "data" / "orlib"


def enumerated_optimum(costs, k, weights=None, fixed=()):
    """The lowest loss, as an exact fraction."""
    costs = np.asarray(costs, np.float64)
    weights = np.ones(len(costs)) if weights is None else np.asarray(weights, np.float64)
    others = [j for j in range(costs.shape[1]) if j not in fixed]
    choices = np.array([(*fixed, *c) for c in itertools.combinations(others, k - len(fixed))])
    served = costs[:, choices].min(axis=2).T
    losses = served @ weights
    near_best = np.unique(served[losses <= losses.min() * (1 + 1e-13)], axis=0)
    return min(
        sum(Fraction(w) * Fraction(cost) for w, cost in zip(weights, row, strict=True))
        for row in near_best
    )


COSTS = {
    "uniform": lambda rng, shape: rng.random(shape),
    "float32": lambda rng, shape: rng.random(shape, np.float32),
    "integers": lambda rng, shape: rng.integers(0, 100, shape),
    "tied": lambda rng, shape: rng.integers(0, 3, shape),
    "tied tenths": lambda rng, shape: rng.integers(0, 4, shape) * 0.1,
    "covering": lambda rng, shape: rng.random(shape) > 0.2,
    "repeated sites": lambda rng, shape: rng.random(shape)[:, rng.integers(0, shape[1], shape[1])],
    "many scales": lambda rng, shape: np.exp(8 * rng.normal(size=shape)),
    "forbidden pairs": lambda rng, shape: np.where(rng.random(shape) < 0.5, 1e9, rng.random(shape)),
    "offset": lambda rng, shape: 1e6 + rng.random(shape),
    "large integers": lambda rng, shape: 2**31 - 1 - rng.integers(0, 50, shape, np.int32),
    "tiny": lambda rng, shape: 1e-200 * rng.random(shape),
    "huge": lambda rng, shape: 1e200 * rng.random(shape),
}


def random_problem(kind, seed):
    rng = np.random.default_rng(seed)
    square = seed % 3 == 0
    m = int(rng.integers(1, 17))
    n = m if square else int(rng.integers(1, 60))
    costs = COSTS[kind](rng, (n, m))
    if square:
        np.fill_diagonal(costs, 0)
    k = int(rng.integers(1, min(m, 6) + 1))
    weights = [None, None, rng.integers(0, 4, n) + (np.arange(n) == 0), rng.random(n)][seed % 4]
    fixed = rng.permutation(m)[: rng.integers(0, k + 1) if seed % 5 == 0 else 0].tolist()
    options = {"metric": "precomputed" if square else "costs", "sample_weight": weights}
    return costs, k, options | {"fixed": fixed}


def hard_costs(seed=0, n=120):
    """Costs without geometry: the first bound is weak, and swapping misses the optimum."""
    return np.random.default_rng(seed).random((n, n))


def exact(data, k, **options):
    return cm.kmedoids(data, k, method="exact", **options)


def assert_consistent(result, costs, weights=None):
    served = np.asarray(costs, np.float64)[:, result.medoids]
    own = served[np.arange(len(served)), result.labels]
    assert len(set(result.medoids)) == len(result.medoids)
    np.testing.assert_allclose(own, served.min(axis=1), rtol=1e-6)
    assert result.loss == pytest.approx(np.sum(own if weights is None else own * weights), 1e-6, 0)
    assert 0 <= result.lower_bound <= result.loss
    assert result.method == "exact"


@pytest.mark.parametrize("kind", COSTS)
def test_the_optimum_is_found_and_never_below_the_bound(kind):
    for seed in range(60):
        costs, k, options = random_problem(kind, seed)
        optimum = enumerated_optimum(costs, k, options["sample_weight"], options["fixed"])
        result = exact(costs, k, **options)
        assert_consistent(result, costs, options["sample_weight"])
        assert result.converged
        assert result.loss == pytest.approx(float(optimum), rel=1e-11, abs=0)
        assert result.lower_bound <= optimum
        assert result.gap < 1e-11
        assert result.medoids[: len(options["fixed"])].tolist() == options["fixed"]


@pytest.mark.parametrize("limit", [{}, {"max_iter": 1}, {"max_iter": 4}, {"max_gap": 0.05}])
@pytest.mark.parametrize("kind", ["uniform", "integers", "tied tenths"])
def test_problems_that_need_branching(kind, limit):
    branched = 0
    for seed in range(6):
        costs = COSTS[kind](np.random.default_rng(seed), (80, 20))
        optimum = enumerated_optimum(costs, 4)
        result = exact(costs, 4, metric="costs", **limit)
        assert result.lower_bound <= optimum
        assert result.converged or limit
        assert not result.converged or result.loss == pytest.approx(float(optimum), rel=1e-11)
        branched += result.n_iter > 1 or not result.converged
    assert branched


def test_integer_costs_round_the_bound_up():
    costs = (hard_costs() * 100).astype(int)
    first = exact(costs, 6, metric="costs", max_iter=1)
    assert not first.converged
    assert first.lower_bound.is_integer()
    proven = exact(costs[:, :30], 4, metric="costs")
    assert (proven.lower_bound, proven.gap) == (proven.loss, 0)


def test_one_fractional_cost_prevents_rounding():
    costs = np.random.default_rng(0).integers(0, 3, (40, 14)).astype(float)
    for site in range(14):
        changed = costs.copy()
        changed[:, site] += 0.01
        result = exact(changed, 3, metric="costs")
        assert result.lower_bound <= enumerated_optimum(changed, 3)
        assert result.gap < 1e-11


@pytest.mark.parametrize("form", ["features", "float32", "condensed", "fortran", "integers"])
def test_every_source_gives_the_same_optimum(form):
    points = np.random.default_rng(1).integers(0, 30, (24, 6))
    matrix = cdist(points, points, "cityblock")
    data, metric = {
        "features": (points, "manhattan"),
        "float32": (points.astype(np.float32), "manhattan"),
        "condensed": (pdist(points, "cityblock"), "precomputed"),
        "fortran": (np.asfortranarray(matrix), "precomputed"),
        "integers": (matrix.astype(np.int32), "precomputed"),
    }[form]
    result = exact(data, 4, metric=metric)
    assert result.lower_bound == result.loss == enumerated_optimum(matrix, 4)
    assert result.labels[result.medoids].tolist() == [0, 1, 2, 3]


def test_noise_on_the_diagonal_does_not_lift_the_bound():
    points = np.random.default_rng(2).random((14, 2))
    matrix = cdist(points, points)
    result = exact(matrix + 1e-7 * np.eye(14), 5, metric="precomputed")
    assert result.converged
    assert result.lower_bound <= enumerated_optimum(matrix, 5)


@pytest.mark.parametrize(
    ("points", "k", "loss"),
    [
        ([0, 0, 0, 1, 1, 1], 3, 0),
        ([5], 1, 0),
        ([1, 2, 3], 3, 0),
        ([0, 1, 2, 100, 101, 102, 200, 201, 202], 1, 602),
        ([0, 1, 2, 1e12, 1e12 + 1, 1e12 + 2], 2, 4),
    ],
)
def test_degenerate_inputs(points, k, loss):
    result = exact(points, k)
    assert (result.loss, result.lower_bound, result.gap) == (loss, loss, 0)
    assert result.converged
    assert len(set(result.labels)) == k


def test_copies_of_rows_cost_no_more_branching_than_weights():
    rng = np.random.default_rng(3)
    points, counts = rng.normal(size=(150, 3)), rng.integers(1, 5, 150)
    weighted = exact(points, 20, sample_weight=counts)
    copied = exact(points.repeat(counts, axis=0), 20, max_iter=10 * weighted.n_iter + 10)
    assert weighted.converged
    assert copied.converged
    assert copied.loss == pytest.approx(weighted.loss, rel=1e-11)


@pytest.mark.parametrize("k", [1, 2])
def test_more_candidates_than_the_lists_hold(k):
    points = np.random.default_rng(4).normal(size=(3000, 5))
    costs = cdist(points, points[:1500]).astype(np.float32)
    sums = costs.sum(axis=0, dtype=np.float64)
    result = exact(costs, k, metric="costs", fixed=[7][: k - 1])
    if k == 2:
        sums = np.minimum(costs, costs[:, [7]]).sum(axis=0, dtype=np.float64)
    assert result.converged
    assert result.loss == pytest.approx(sums.min(), rel=1e-11)


@pytest.mark.parametrize("k", [4, 40])
def test_many_points_on_a_line_against_dynamic_programming(k):
    line = np.sort(np.random.default_rng(5).choice(10**6, 2500, replace=False))
    sums = np.r_[0, line.cumsum()]
    lowest = np.full((k + 1, len(line) + 1), np.inf)  # by medoids used and points covered
    lowest[0, 0] = 0
    for end in range(1, len(line) + 1):
        start = np.arange(end)
        median = (start + end) // 2
        cost = (
            sums[end] + sums[start] - 2 * sums[median] + line[median] * (2 * median - start - end)
        )
        lowest[1:, end] = (lowest[:-1, :end] + cost).min(axis=1)
    result = exact(line, k, max_iter=20)
    assert result.lower_bound <= lowest[k, -1] <= result.loss
    assert result.gap < 0.003


def test_max_gap_stops_early_without_claiming_a_proof():
    costs = hard_costs(n=60)
    proven = exact(costs, 6, metric="costs")
    rough = exact(costs, 6, metric="costs", max_gap=0.05)
    assert proven.converged
    assert not rough.converged
    assert 0 < rough.gap <= 0.05
    assert rough.n_iter < proven.n_iter
    assert rough.lower_bound <= proven.loss


def test_more_nodes_raise_the_bound():
    results = [exact(hard_costs(), 8, metric="costs", max_iter=nodes) for nodes in (0, 1, 30, 300)]
    assert [result.n_iter for result in results] == [0, 1, 30, 300]
    assert not any(result.converged for result in results)
    bounds = [result.lower_bound for result in results]
    assert bounds == sorted(set(bounds))


@pytest.mark.parametrize("limit", [0, 1e-4, 1e-3, 3e-3, 0.01, 0.03])
def test_a_time_limit_leaves_medoids_and_a_true_bound(limit):
    costs = hard_costs(n=300)
    result = exact(costs, 12, metric="costs", time_limit=limit)
    assert not result.converged
    assert_consistent(result, costs)
    assert result.lower_bound < 0.97 * cm.kmedoids(costs, 12, metric="costs", n_init=20).loss


def test_the_default_budget_ends_a_hopeless_search():
    result = exact(hard_costs(n=300), 12, metric="costs")
    assert not result.converged
    assert 0 < result.gap < 0.5


def test_threads_change_nothing():
    costs = (hard_costs(n=200) * 20).astype(int)
    outcomes = {
        (result.medoids.tobytes(), result.loss, result.lower_bound, result.n_iter, result.n_swaps)
        for threads in (1, 2, 8)
        for result in [exact(costs / 7, 10, metric="costs", max_iter=150, n_threads=threads)]
    }
    assert len(outcomes) == 1


def test_progress_is_reported_and_can_interrupt():
    stages = []

    def interrupt(progress):
        stages.append(progress.stage)
        if progress.stage == "branch":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        exact(hard_costs(), 8, metric="costs", time_limit=math.inf, progress=interrupt)
    assert set(stages[stages.index("bound") : -1]) == {"bound"}


@pytest.mark.parametrize("max_gap", [-0.1, 2, math.nan, "1%"])
def test_a_bad_max_gap_is_named(max_gap):
    with pytest.raises((TypeError, ValueError), match="max_gap"):
        exact([0, 1, 2], 1, max_gap=max_gap)


def test_other_methods_have_no_gap():
    assert cm.kmedoids([0, 1, 2], 1).gap is None
    with pytest.raises(ValueError, match="max_gap needs method='exact'"):
        cm.kmedoids([0, 1, 2], 1, max_gap=0.01)


@pytest.mark.skipif(not ORLIB.is_dir(), reason="the OR-Library files are absent")
@pytest.mark.parametrize("number", [1, 2, 6, 10, 14, 16, 22, 30])
def test_or_library_optima(number):
    with (ORLIB / "optima.csv").open() as file:
        optimum = float(list(csv.DictReader(file))[number - 1]["optimum"])
    (n, _, k), *edges = np.loadtxt(ORLIB / f"pmed{number}.txt", int)
    graph = np.zeros((n, n))
    for i, j, cost in edges:
        graph[i - 1, j - 1] = graph[j - 1, i - 1] = cost
    result = exact(shortest_path(graph), k, metric="precomputed")
    assert result.loss == result.lower_bound == optimum


class TestCertify:
    points = (0, 1, 2, 100, 101, 102)

    def test_given_indices(self):
        certificate = cm.certify(self.points, [0, 4])
        assert (certificate.loss, certificate.lower_bound, certificate.best.loss) == (5, 4, 4)
        assert (certificate.gap, certificate.excess) == (0.2, 0.25)
        assert not certificate.optimal
        assert str(certificate) == "loss 5 is at most 25% above the optimum"

    def test_an_optimum_is_recognized(self):
        certificate = cm.certify(self.points, cm.kmedoids(self.points, 2))
        assert certificate.optimal
        assert str(certificate) == "loss 4 is the optimum"

    def test_the_percentage_is_rounded_up(self):
        assert "at most 33.34% above" in str(cm.certify([0, 1, 3], [0]))

    def test_an_optimum_of_zero(self):
        assert cm.certify([0, 0, 1], [0, 1]).excess == math.inf
        assert "may be as low as 0" in str(cm.certify([0, 0, 1], [0, 1]))

    def test_metric_weights_and_fixed_change_the_optimum(self):
        assert cm.certify(self.points, [0, 4], metric="sqeuclidean").loss == 7
        assert cm.certify(self.points, [0, 4], sample_weight=[9, 1, 1, 1, 1, 1]).optimal
        assert cm.certify(self.points, [0, 4], fixed=[0]).optimal

    @pytest.mark.parametrize("limit", [{"max_iter": 1}, {"max_gap": 0.05}, {"time_limit": 0}])
    def test_a_limit_gives_a_weaker_bound(self, limit):
        costs = hard_costs(n=60)
        rough = cm.kmedoids(costs, 6, metric="costs", method="alternate")
        full = cm.certify(costs, rough, metric="costs")
        limited = cm.certify(costs, rough, metric="costs", **limit)
        assert limited.lower_bound < full.lower_bound <= full.best.loss <= rough.loss

    def test_a_clustering_under_another_metric_is_refused(self):
        clustering = cm.kmedoids([0, 3, 9, 100], 2, metric="sqeuclidean")
        with pytest.raises(
            ValueError, match="metric, scale and sample_weight that it was made with"
        ):
            cm.certify([0, 3, 9, 100], clustering)

    @pytest.mark.parametrize(
        ("medoids", "fixed", "message"),
        [
            ([], None, "clustering has no medoids"),
            ([0, 6], None, r"clustering\[1\] is 6"),
            ([0, 0, 0, 1, 1, 1], None, "more than once"),
            ([0, 4], [1], "fixed has the index 1"),
        ],
    )
    def test_bad_indices(self, medoids, fixed, message):
        with pytest.raises(ValueError, match=message):
            cm.certify(self.points, medoids, fixed=fixed)
