"""method="sample" and the choice that "auto" makes."""

import itertools

import numpy as np
import pytest
import scipy.sparse
from scipy.spatial.distance import cdist, pdist

import cymedoids as cm
from cymedoids._core.runtime.call import Call
from cymedoids._core.solvers.sample.draw import draw_rows, weigh_rows
from cymedoids._core.solvers.sample.nearest import follow_medoids, nearest_few
from cymedoids._core.solvers.sample.nominate import nominees
from cymedoids._core.source.handle import Distances

JUST_SAMPLED = 8_100  # fewer rows are searched whole
LARGE = 45_000  # more than a round's sample


def groups(n, n_features=4, seed=0):
    rng = np.random.default_rng(seed)
    centres = rng.normal(size=(15, n_features)) * 3
    return (centres[rng.integers(15, size=n)] + rng.normal(size=(n, n_features))).astype("f4")


def sample(data, k, **parameters):
    return cm.kmedoids(data, k, method="sample", **parameters)


def assert_exact(result, to_medoids, weights=1.0, same_points=True):
    k = len(result.medoids)
    assert len(set(result.medoids)) == k
    own = to_medoids[np.arange(len(to_medoids)), result.labels].astype(float)
    np.testing.assert_allclose(own, to_medoids.min(axis=1), rtol=1e-5, atol=1e-6)
    assert result.loss == pytest.approx((own * weights).sum(), rel=1e-5)
    if same_points:
        assert result.labels[result.medoids].tolist() == list(range(k))


@pytest.fixture(scope="module")
def X():
    return groups(LARGE)


@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean", "cityblock", "cosine"])
def test_labels_and_loss_are_those_of_all_the_rows(X, metric):
    result = sample(X, 7, metric=metric)
    assert (result.method, result.converged) == ("sample", True)
    assert_exact(result, cdist(X, X[result.medoids], metric))


@pytest.mark.parametrize("form", ["gower", "sparse"])
def test_other_sources(form):
    X = groups(JUST_SAMPLED)
    data, metric = (X, "gower") if form == "gower" else (scipy.sparse.csr_array(X), "manhattan")
    result = sample(data, 40, metric=metric)
    assert_exact(result, cm.pairwise(data, data[result.medoids], metric=metric))


@pytest.mark.parametrize(
    ("metric", "n_features"),
    [("manhattan", 3), ("sqeuclidean", 2), ("cosine", 4), ("euclidean", 30)],
)
def test_many_medoids_give_the_plain_labels(rng, metric, n_features):
    X = rng.integers(0, 60, (9000, n_features)).astype("f4")  # with many ties
    result = sample(X, 300, metric=metric, max_iter=1)
    plain = sample(X, 300, metric=metric, init=result.medoids, max_iter=0)
    np.testing.assert_array_equal(result.labels, plain.labels)
    assert result.loss == plain.loss


def test_matrices():
    X = groups(JUST_SAMPLED, 2)
    square = cm.pairwise(X)
    result = sample(square, 40, metric="precomputed")
    assert_exact(result, square[:, result.medoids])
    assert cm.kmedoids(square, 3, metric="precomputed", max_iter=0).method == "swap"
    square[77, 5000] = np.nan
    with pytest.raises(ValueError, match=r"\[77, 5000\]"):
        sample(square, 3, metric="precomputed", max_iter=0)


def test_condensed_matrix():
    X = groups(JUST_SAMPLED, 2)
    result = sample(pdist(X).astype("f4"), 3, metric="precomputed", max_iter=1)
    assert_exact(result, cdist(X, X[result.medoids]))


@pytest.mark.parametrize("n", [JUST_SAMPLED, LARGE])
def test_costs(X, n):
    costs = cdist(X[:n], groups(60, seed=1)) + 1
    result = sample(costs, 6, metric="costs", fixed=[59])
    assert result.medoids[0] == 59
    assert_exact(result, costs[:, result.medoids], same_points=False)
    assert result.loss < 1.01 * cm.kmedoids(costs, 6, metric="costs", fixed=[59]).loss


@pytest.mark.parametrize(("n_features", "k"), [(2, 1), (2, 50), (16, 15), (16, 200)])
def test_within_a_percent_of_swap(n_features, k):
    X = groups(14_000, n_features)
    assert sample(X, k).loss < 1.01 * cm.kmedoids(X, k, method="swap").loss


def test_within_a_percent_of_swap_on_letter(shared_data):
    X = np.loadtxt(
        shared_data / "letter.csv", "f4", delimiter=",", skiprows=1, usecols=range(1, 17)
    )
    assert sample(X, 100).loss < 1.01 * cm.kmedoids(X, 100, method="swap").loss


@pytest.mark.parametrize("seed", range(4))
def test_remote_groups_get_medoids_on_sorted_rows(seed):
    X = groups(120_000, 2, seed)
    for group, place in enumerate([(1e4, 0), (0, -1e6), (1e9, 1e9)]):
        X[12 * group : 12 * group + 12] += place
    X = X[X[:, 0].argsort()]
    assert sorted(cm.kmedoids(X, 8, random_state=seed).sizes)[:3] == [12, 12, 12]


def test_an_outlier_that_is_drawn_by_luck_gets_no_medoid(rng):
    X = np.zeros((100_000, 32), "f4")
    X[:, :2] = rng.normal(size=(100_000, 2))
    X[:60, 2:] = 300 * np.vstack([np.eye(30), -np.eye(30)])  # in the pilot, one stands for 25 rows
    assert cm.kmedoids(X, 20, max_iter=0, init="build").sizes.min() == 1
    assert cm.kmedoids(X, 20).sizes.min() > 500


def test_weights(X, rng):
    weights = rng.exponential(size=LARGE) ** 3 * (X[:, 0] > 0)
    result = sample(X, 6, sample_weight=weights)
    assert_exact(result, cdist(X, X[result.medoids]), weights)
    unweighted = cdist(X, X[sample(X, 6).medoids]).min(axis=1) @ weights
    assert result.loss < 0.9 * unweighted


def test_fewer_rows_with_weight_than_medoids(X):
    weights = np.zeros(LARGE)
    weights[[5, 40_000]] = 1
    result = sample(X, 4, sample_weight=weights)
    assert result.loss == 0
    assert_exact(result, cdist(X, X[result.medoids]), weights)


@pytest.mark.parametrize("n_values", [1, 3, 9])
def test_few_distinct_rows(n_values):
    X = (np.arange(LARGE) % n_values)[:, None] * 1.0
    result = sample(X, 5)
    assert_exact(result, cdist(X, X[result.medoids]))
    assert result.loss == LARGE / 9 * 4 * (n_values == 9)


@pytest.mark.parametrize("fixed", [[44_999, 3], [9, 8, 7, 6, 5]])
def test_fixed_medoids_stay_first(X, fixed):
    result = sample(X, 5, fixed=fixed, n_init=2)
    assert result.medoids[: len(fixed)].tolist() == fixed
    assert_exact(result, cdist(X, X[result.medoids]))


def test_given_start_is_never_made_worse(X):
    assert sample(X, 3, init=[7, 2, 40_000], max_iter=0).medoids.tolist() == [7, 2, 40_000]
    good = sample(X, 15)
    assert sample(X, 15, init=range(15)).loss < 1.01 * good.loss
    for seed in range(2):
        assert sample(X, 15, init=good.medoids, random_state=seed).loss <= good.loss


def test_named_starts_are_made_on_the_pilot(X):
    starts = ["build", "k-medoids++", "distsum"]
    results = [sample(X, 15, init=start, max_iter=0) for start in starts]
    assert results[0].loss < results[1].loss < results[2].loss
    assert_exact(results[0], cdist(X, X[results[0].medoids]))


def test_max_iter_and_n_init(X):
    short = sample(X, 40, max_iter=1)
    assert (short.n_iter, short.converged) == (1, False)
    assert sample(X, 40).loss < short.loss
    assert sample(X, 40, max_iter=0, n_init=8).loss < sample(X, 40, max_iter=0).loss


@pytest.mark.parametrize("seconds", [0, 0.003, 0.02, 0.05])
def test_time_limit_leaves_an_exact_result(X, seconds):
    result = sample(X, 300, time_limit=seconds, fixed=[11])
    assert not result.converged
    assert result.medoids[0] == 11
    assert_exact(result, cm.pairwise(X, X[result.medoids]))


def test_progress_and_its_exceptions(X):
    seen = []
    result = sample(X, 5, progress=seen.append)
    assert {report.stage for report in seen} - {"start"} == {"sample", "assign", "refine", "done"}
    assert (seen[-1].stage, seen[-1].loss) == ("done", result.loss)
    for stage in ("sample", "assign", "refine"):
        with pytest.raises(ZeroDivisionError):
            sample(X, 5, progress=lambda report, stage=stage: 1 / (report.stage != stage))


def test_threads_and_memory_maps_change_nothing(rng, tmp_path):
    X = rng.integers(0, 12, (LARGE, 3)).astype(float)
    np.save(tmp_path / "X.npy", X)
    expected = sample(X, 40, n_threads=1)
    for data, n_threads in [(X, 2), (np.load(tmp_path / "X.npy", mmap_mode="r"), 8)]:
        result = sample(data, 40, n_threads=n_threads)
        assert (result.medoids.tolist(), result.loss) == (expected.medoids.tolist(), expected.loss)
        np.testing.assert_array_equal(result.labels, expected.labels)


def test_auto_goes_by_size(X):
    assert cm.kmedoids(X[:20_000], 3, max_iter=0).method == "swap"
    assert cm.kmedoids(X, 3, max_iter=0).method == "sample"
    assert cm.kmedoids(np.tile(X[:8000], 100), 3, max_iter=0).method == "sample"


def test_a_slow_metric_is_sampled_sooner():
    calls = itertools.count()

    def gap(a, b):
        next(calls)
        return abs(a - b)

    values = np.random.default_rng(0).random(18_000)
    result = cm.kmedoids(values.tolist(), 2, metric=gap, max_iter=0)
    assert result.method == "sample"
    assert next(calls) < 4 * len(values)  # two medoids, and each row's own distance
    assert_exact(result, abs(values[:, None] - values[result.medoids]))


def test_small_data_is_its_own_sample():
    X = groups(300)
    result = sample(X, 9)
    assert (result.method, result.loss) == ("sample", cm.kmedoids(X, 9, method="swap").loss)


def test_a_draw_does_not_depend_on_how_the_rows_are_split(rng):
    importances = rng.random(1000)
    keys, rows = draw_rows(Call(1), importances, 0, 50, np.inf, 7)
    all_keys = np.empty(1000)
    for first in (0, 500):
        found, positions = draw_rows(Call(1), importances[first:][:500], first, 500, np.inf, 7)
        all_keys[first + positions] = found
    assert sorted(rows) == sorted(all_keys.argsort()[:50])
    np.testing.assert_array_equal(keys, all_keys[rows])


def test_sample_weights_add_up_to_each_cluster():
    weights, left = np.ones(4), np.array([101.0, 1.0, 12.0])
    weigh_rows(Call(1), weights, np.array([1, 1, 1e9, 1]), 0.01, np.array([0, 0, 0, 1]), left)
    # The costly row was certain, the outlier is alone, and a medoid stands for the missed cluster.
    np.testing.assert_allclose([*weights, *left], [50, 50, 1, 1, 0, 0, 12])


@pytest.mark.parametrize("k", [1, 2, 9, 40, 333])
def test_each_point_links_to_its_nearest_few(rng, k):
    X, medoids = (rng.integers(0, 9, (n, 6)).astype("f4") for n in (300, k))
    distances = Distances.of_features(Call(1), X, medoids, "manhattan")
    slots = nearest_few(Call(2), distances) % 2**28
    for row, found in zip(cdist(X, medoids, "cityblock"), slots, strict=True):
        assert found[found < k].tolist() == row.argsort(kind="stable")[:8].tolist()


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("k", [1, 2, 5, 9, 100])
def test_links_follow_the_medoids_up_to_their_horizon(rng, k, dtype):
    X, sites = (rng.integers(0, 9, (n, 6)).astype(dtype) for n in (300, 500))
    distances = Distances.of_features(Call(1), X, sites, "manhattan")
    medoids = np.arange(k)
    links = nearest_few(Call(1), Distances.of_features(Call(1), X, sites[:k], "manhattan"))
    for share in (0.3, 0.5, 0, 0.1, 0.4, 0.9, 0.2):
        before, medoids = medoids, np.where(rng.random(k) < share, rng.choice(500, k), medoids)
        follow_medoids(Call(2), distances, before, medoids, links)
        slots, lengths = links % 2**28, (links >> 28 << 28).view("f8")
        rows = cdist(X, sites[medoids], "cityblock")
        for row, found, length in zip(rows, slots, lengths, strict=True):
            known = found[found < k]
            assert len(known) >= min(k, 3)
            np.testing.assert_array_equal(length[: len(known)], np.sort(row)[: len(known)])
            np.testing.assert_array_equal(length[: len(known)], row[known])
            assert len(set(known)) == len(known)
            assert (np.delete(row, known) >= length[-1]).all()


@pytest.mark.parametrize("n_features", [1, 2, 20])
def test_nominees_hold_a_good_replacement_and_a_good_addition(rng, n_features):
    X, weights = rng.normal(size=(9000, n_features)), rng.random(9000)
    X[:300] += 300
    nearest = nearest_few(Call(1), Distances.of_features(Call(1), X, X[-1:] + 3, "euclidean"))
    distances = Distances.of_features(Call(1), X, None, "euclidean").weighted(weights)
    costs = cdist(X, X[-1:] + 3)[:, 0]
    found = nominees(Call(2), distances, nearest, np.zeros(9000, np.intp), costs, 1, 0)
    assert len(found) <= 16
    assert found.min() < 300
    totals = [weights @ cdist(X, X[rows]) for rows in (found, slice(None, None, 10))]
    assert totals[0].min() < 1.005 * totals[1].min()
