"""`choose_k` against plain scores, and on data whose k is known."""

import pickle
import time

import numpy as np
import pytest
import reference
from scipy.sparse import csr_matrix

import cymedoids as cm
from cymedoids._choose_k import plan, sweep

WITH_OUTLIER = [0, 1, 2, 10, 11, 12, 20, 21, 22, 1000]
CRITERIA = ["silhouette", "medoid_silhouette"]


def groups(rng, k, size=30, n_features=2):
    """k tight groups on a grid."""
    X = rng.normal(size=(k * size, n_features))
    X[:, :2] += np.repeat([divmod(c, 4) for c in range(k)], size, axis=0) * 30
    return X


@pytest.fixture
def early_pools(monkeypatch):
    monkeypatch.setattr(plan, "MOST_ROWS_FOR_WHOLE_SEARCHES", 0)


def plain_score(D, medoids, criterion, min_size):
    labels = reference.assign(D, medoids)
    large = np.bincount(labels) >= min_size
    kept = large[labels]
    if large.sum() < 2:
        return np.nan
    if criterion == "silhouette":
        return reference.silhouette(D[np.ix_(kept, kept)], labels[kept]).sum() / len(D)
    nearest = np.sort(D[np.ix_(kept, medoids[large])].astype(float), axis=1)
    return (1 - nearest[:, 0] / nearest[:, 1]).sum() / len(D)


@pytest.mark.parametrize("criterion", CRITERIA)
@pytest.mark.parametrize("k", [2, 5, 16])
def test_finds_the_groups(rng, k, criterion):
    choice = cm.choose_k(groups(rng, k), criterion=criterion)
    assert (choice.k, choice.criterion) == (k, criterion)
    assert choice.best.sizes.tolist() == [30] * k
    assert choice.ks.tolist() == list(range(2, 21))


@pytest.mark.parametrize("criterion", CRITERIA)
@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_the_curve_equals_the_plain_one(rng, criterion, dtype, kernel_level):
    D = reference.distances(rng.standard_cauchy((300, 2))) * rng.uniform(1, 1.3, (300, 300))
    D = D.astype(dtype)
    choice = cm.choose_k(
        D, [40, 1, 2, 9, 5, 9], metric="precomputed", criterion=criterion, min_cluster_size=4
    )
    assert choice.ks.tolist() == list(choice.medoids) == [1, 2, 5, 9, 40]
    medoids = choice.medoids.values()
    np.testing.assert_allclose(choice.scores, [plain_score(D, m, criterion, 4) for m in medoids])
    np.testing.assert_allclose(choice.losses, [reference.loss(D, m) for m in medoids])
    assert choice.score == np.nanmax(choice.scores) == choice.scores[choice.ks == choice.k]
    reference.assert_valid(choice.best, D)
    reference.assert_no_exchange_helps(choice.best, D)


@pytest.mark.parametrize("criterion", CRITERIA)
@pytest.mark.parametrize("weight", [None, 0.1])
def test_an_outlier_does_not_decide(criterion, weight):
    given = {"criterion": criterion, "sample_weight": weight and [weight] * 10}
    assert sorted(cm.choose_k(WITH_OUTLIER, **given).best.medoids) == [1, 4, 7, 9]
    assert cm.choose_k(WITH_OUTLIER, min_cluster_size=0, **given).k == 2


@pytest.mark.parametrize("criterion", CRITERIA)
def test_a_few_outliers_together_do_not_decide(rng, criterion):
    X = np.vstack([groups(rng, 3, 400), rng.normal(size=(4, 2)) + 1e5])
    assert sorted(cm.choose_k(X, criterion=criterion).best.sizes) == [4, 400, 400, 400]


@pytest.mark.parametrize("criterion", CRITERIA)
def test_weights_equal_copies(rng, criterion):
    X, weights = groups(rng, 4, 12), rng.integers(0, 4, 48)
    given = {"ks": range(2, 5), "criterion": criterion, "n_init": 10}
    weighted = cm.choose_k(X, sample_weight=weights, **given)
    copied = cm.choose_k(np.repeat(X, weights, axis=0), **given)
    np.testing.assert_allclose(weighted.scores, copied.scores)
    np.testing.assert_allclose(weighted.losses, copied.losses)


def test_each_k_starts_from_the_one_before(rng):
    choice = cm.choose_k(rng.random((200, 2)), time_limit=0)
    assert not choice.best.converged
    for k in range(2, 20):
        assert set(choice.medoids[k]) < set(choice.medoids[k + 1])


def test_solver_parameters(rng):
    X = rng.random((150, 4))
    plain = cm.choose_k(X)
    assert (np.diff(plain.losses) < 0).all()
    assert cm.choose_k(X, n_init=8).losses.sum() < plain.losses.sum()
    assert len({cm.choose_k(X, time_limit=0, random_state=seed).score for seed in (0, 0, 1)}) == 2
    assert cm.choose_k(X, n_threads=3).scores.tolist() == plain.scores.tolist()
    assert cm.choose_k(X, method="alternate").best.method == "alternate"
    held = cm.choose_k(X, fixed=[7, 3, 5])
    assert held.ks[0] == 3
    assert all(medoids[:3].tolist() == [7, 3, 5] for medoids in held.medoids.values())


def test_criterion_and_method_follow_the_size(rng, monkeypatch):
    X = groups(rng, 3, 240)
    assert cm.choose_k(X).criterion == "silhouette"
    sites = cm.choose_k(cm.pairwise(X, X[::30]), metric="costs")
    assert (sites.k, sites.criterion) == (3, "medoid_silhouette")
    monkeypatch.setattr(plan, "MOST_ROWS_FOR_SWAP", len(X) - 1)
    choice = cm.choose_k(X)
    assert (choice.criterion, choice.best.method) == ("silhouette", "sample")
    assert cm.choose_k(cm.pairwise(X), metric="precomputed").best.method == "swap"


def test_many_sorted_rows_with_an_outlier(rng):
    X = np.vstack([groups(rng, 3, 30_000), [1e7, 0]])
    assert sorted(cm.choose_k(X, range(2, 6)).best.sizes) == [1, 30_000, 30_000, 30_000]


@pytest.mark.parametrize("weighted", [False, True])
def test_silhouettes_that_share_a_pass_equal_single_ones(rng, weighted):
    X = groups(rng, 6, 500) + rng.normal(size=(3000, 2)) * 8
    weights = rng.integers(0, 4, len(X)) if weighted else None
    choice = cm.choose_k(X, range(2, 40), sample_weight=weights, min_cluster_size=0)
    for k, score in zip(choice.ks, choice.scores, strict=True):
        labels = cm.pairwise(X, X[choice.medoids[k]]).argmin(axis=1)
        values = cm.silhouette(X, labels, sample_weight=weights)
        assert score == pytest.approx(np.average(values, weights=weights), rel=1e-9)
    alone = cm.choose_k(X, range(2, 40), sample_weight=weights, min_cluster_size=0, n_threads=1)
    assert alone.scores.tolist() == choice.scores.tolist()


@pytest.mark.parametrize(
    ("metric", "dtype"),
    [
        ("euclidean", "f8"),
        ("sqeuclidean", "f4"),
        ("cosine", "f2"),
        ("correlation", "f4"),
        ("manhattan", "i1"),
        ("gower", "f8"),
    ],
)
@pytest.mark.usefixtures("early_pools")
def test_pooled_searches_give_a_true_curve_and_a_finished_best(rng, metric, dtype):
    centres = rng.normal(size=(4, 12)) * 12
    X = (centres[np.arange(9000) // 2250] + rng.normal(size=(9000, 12)) * 5).astype(dtype)
    given = {"metric": metric, "sample_weight": rng.integers(0, 4, len(X))}
    choice = cm.choose_k(X, range(2, 7), **given)
    assert choice.k == 4
    assert choice.best.converged
    assert choice.best.medoids.tolist() == choice.medoids[4].tolist()
    for k, loss in zip(choice.ks, choice.losses, strict=True):
        same = cm.kmedoids(X, k, init=choice.medoids[k], max_iter=0, **given)
        assert loss == pytest.approx(same.loss, rel=1e-9)
        finished = cm.kmedoids(X, k, init=choice.medoids[k], method="sample", **given)
        assert loss <= 1.025 * finished.loss
    alone = cm.choose_k(X, range(2, 7), n_threads=1, **given)
    assert alone.scores.tolist() == choice.scores.tolist()
    assert alone.losses.tolist() == choice.losses.tolist()


@pytest.mark.usefixtures("early_pools")
def test_only_the_best_k_is_searched_among_all_the_rows(rng, monkeypatch):
    sizes, solve = [], sweep.solve

    def spy(dataset, *arguments, **options):
        sizes.append(dataset.distances.n_candidates)
        return solve(dataset, *arguments, **options)

    monkeypatch.setattr(sweep, "solve", spy)
    assert cm.choose_k(groups(rng, 25, 400)).k == 25
    assert sizes.count(10_000) == 1


@pytest.mark.parametrize("metric", ["euclidean", "gower", "sparse"])
@pytest.mark.usefixtures("early_pools")
def test_large_searches_keep_weights_and_fixed_medoids(rng, metric):
    X, weights = groups(rng, 4, 1300), np.repeat([1, 2, 0, 3], 1300)
    data = {"euclidean": X, "gower": {"x": X[:, 1]}, "sparse": csr_matrix(X)}[metric]
    given = {"metric": metric.replace("sparse", "l2"), "sample_weight": weights, "fixed": [5199]}
    choice = cm.choose_k(data, range(2, 6), **given)
    assert sorted(choice.best.medoids // 1300) == [0, 1, 3]
    assert all(medoids[0] == 5199 for medoids in choice.medoids.values())


def test_pooled_searches_find_many_groups_of_unequal_size(rng):
    sizes = np.geomspace(100, 1500, 45).astype(int)
    X = np.repeat(rng.normal(size=(45, 16)) * 12, sizes, axis=0)
    X += rng.normal(size=X.shape)
    assert sorted(cm.choose_k(X.astype("f4")).best.sizes) == sizes.tolist()


def test_pooled_searches_miss_no_remote_group(rng):
    remote = [rng.normal(size=(5, 2)) + distance for distance in (1e5, -1e7, 1e9)]
    X = np.vstack([groups(rng, 3, 20_000), *remote])
    assert sorted(cm.choose_k(X, range(2, 9)).best.sizes) == [5] * 3 + [20_000] * 3


@pytest.mark.parametrize("scale", [1e-150, 1, 1e150])
@pytest.mark.parametrize("metric", ["euclidean", "cosine", "correlation", "manhattan"])
@pytest.mark.usefixtures("early_pools")
def test_pooled_searches_take_copies_zeros_and_few_weights(rng, metric, scale):
    X = np.vstack([np.zeros(3), np.eye(3)])[np.arange(6000) % 4] * scale
    assert cm.choose_k(X, range(2, 8), metric=metric).best.loss == 0
    weights = np.arange(6000) < 12
    assert cm.choose_k(X, range(2, 8), metric=metric, sample_weight=weights).best.loss == 0


@pytest.mark.usefixtures("early_pools")
def test_pooled_searches_pass_over_gaps(rng):
    group = np.arange(9000) % 3
    table = {
        "size": np.where(rng.random(9000) < 0.2, np.nan, rng.normal(group * 9)),
        "kind": np.array(["a", "b", "c"])[group],
        "rare": np.where(group == 0, rng.random(9000), np.nan),
    }
    choice = cm.choose_k(table, range(2, 6), metric="gower")
    assert not np.isnan(table["size"][np.concatenate(list(choice.medoids.values()))]).any()
    assert choice.best.sizes.tolist() == [3000] * 3


@pytest.mark.parametrize("degrees", [1, 2])
def test_heavy_tails_are_no_groups(rng, degrees):
    samples = [rng.standard_t(degrees, 900) + np.arange(900) % 3 * 30 for _ in range(7)]
    choices = [cm.choose_k(X) for X in samples]
    assert np.median([choice.k for choice in choices]) == 3
    for choice in choices:
        assert choice.has_groups
        assert len(choice.best.medoids) == choice.k
        assert choice.score == choice.scores[choice.ks == choice.k]
    given = cm.choose_k(samples[0], min_cluster_size=4.5)
    assert given.score == np.nanmax(given.scores)


def test_outliers_that_lie_together_by_chance_are_no_group():
    rng = np.random.default_rng(7)
    X = rng.standard_cauchy((2000, 3)) + 30 * rng.normal(size=(5, 3))[np.arange(2000) % 5]
    assert cm.choose_k(X).k <= 6


@pytest.mark.parametrize(("size", "spread"), [(9, 1), (30, 6)])
def test_a_small_group_is_no_tail(rng, size, spread):
    X = np.vstack([groups(rng, 3, 300, 8), rng.normal(-20, spread, (size, 8))])
    assert sorted(cm.choose_k(X).best.sizes) == [size, 300, 300, 300]


def test_the_default_score_respects_the_time_limit(rng):
    calls = []

    def slow(a, b):
        calls.append(time.sleep(2e-4))
        return abs(a - b)

    choice = cm.choose_k(range(200), [2, 3], metric=slow, time_limit=0.1)
    assert choice.criterion == "medoid_silhouette"
    assert len(calls) < 200 * 200 / 8
    X = groups(rng, 3)
    assert cm.choose_k(X, time_limit=0).criterion == "medoid_silhouette"
    assert cm.choose_k(X, time_limit=0, criterion="silhouette").criterion == "silhouette"
    assert cm.choose_k(X, time_limit=600).scores.tolist() == cm.choose_k(X).scores.tolist()


def three_groups(rng, kind, n):
    group = np.arange(n) % 3
    if kind == "integers":
        return np.round(rng.normal(group * 20, 1))
    if kind == "categories":
        return np.where(rng.random((n, 4)) < 0.1, rng.integers(0, 3, (n, 4)), group[:, None])
    ratings = np.clip(np.round(rng.normal(np.array([(1, 1), (5, 2), (3, 5)])[group], 0.6)), 1, 5)
    if kind == "imputed":
        ratings[rng.random((n, 2)) < 0.05] = 3.07
    return ratings


@pytest.mark.parametrize("criterion", CRITERIA)
@pytest.mark.parametrize(
    ("kind", "metric"),
    [
        ("integers", "euclidean"),
        ("ratings", "euclidean"),
        ("ratings", "gower"),
        ("imputed", "manhattan"),
        ("categories", "hamming"),
    ],
)
def test_copies_of_a_row_are_no_group(rng, kind, metric, criterion):
    assert cm.choose_k(three_groups(rng, kind, 400), metric=metric, criterion=criterion).k == 3


def test_copies_are_no_group_in_any_form(rng):
    X = three_groups(rng, "ratings", 10_500)
    distinct, counts = np.unique(X, axis=0, return_counts=True)
    assert cm.choose_k(X).k == 3
    assert cm.choose_k(distinct, sample_weight=counts).k == 3
    assert cm.choose_k(cm.pairwise(X[:300], distinct), metric="costs").k == 3
    assert cm.choose_k(cm.pairwise(X[:300]), metric="precomputed").k == 3
    assert cm.choose_k(X[:300] * 0.1 + rng.integers(0, 2, (300, 2)) * 1e-16).k == 3


def test_copies_of_a_few_rows_are_groups(rng):
    for k in (2, 3, 5):
        assert cm.choose_k(np.arange(100) % k * 10).k == k
    assert cm.choose_k(np.tile(rng.normal(size=(12, 30)), (9, 1))).k == 12
    assert cm.choose_k(np.vstack([np.zeros((90, 2)), groups(rng, 3) + 30])).k == 4


@pytest.mark.parametrize("k", [21, 25, 30, 50])
def test_the_default_range_grows_to_the_number_of_groups(rng, k):
    X = groups(rng, k, 10)
    choice = cm.choose_k(X)
    assert choice.best.sizes.tolist() == [10] * k
    assert choice.ks.tolist() == list(range(2, choice.ks[-1] + 1))
    assert k < choice.ks[-1] < 2 * k
    assert cm.choose_k(cm.pairwise(X, X[::2]), metric="costs").k == k
    assert cm.choose_k(X, range(2, 21)).ks[-1] == 20


def test_the_range_does_not_run_away_in_noise(rng):
    assert cm.choose_k(rng.random((600, 2))).ks[-1] <= 32
    assert cm.choose_k(rng.integers(0, 4, (600, 4)), metric="hamming").ks[-1] <= 32


def test_scores_do_not_jump_where_they_become_estimates(rng, monkeypatch):
    X, weights = groups(rng, 4, 750) + rng.normal(size=(3000, 2)) * 7, rng.integers(0, 9, 3000)
    exact = cm.choose_k(X, range(2, 6), sample_weight=weights)
    monkeypatch.setattr(plan, "MOST_SCORED_ROWS", 1500)
    estimated = cm.choose_k(X, range(2, 6), sample_weight=weights, method="swap")
    assert estimated.scores.tolist() != exact.scores.tolist()
    np.testing.assert_allclose(estimated.scores, exact.scores, atol=0.01)


@pytest.mark.usefixtures("early_pools")
def test_candidates(rng):
    X = groups(rng, 3, 40)
    choice = cm.choose_k(X, candidates=range(0, 120, 20), fixed=[1])
    assert (choice.k, choice.ks[-1]) == (3, 7)
    assert set(choice.medoids[7]) == {1, *range(0, 120, 20)}
    with pytest.raises(ValueError, match="at most 6"):
        cm.choose_k(X, [7], candidates=range(0, 120, 20))
    pooled = cm.choose_k(groups(rng, 3, 3000), range(2, 6), candidates=np.arange(9000) % 7 == 0)
    assert pooled.k == 3
    assert not any((medoids % 7).any() for medoids in pooled.medoids.values())
    few = cm.choose_k(groups(rng, 3, 3000), range(2, 7), candidates=range(0, 9000, 1500))
    assert (few.k, sorted(few.medoids[6])) == (3, list(range(0, 9000, 1500)))


def test_a_row_with_gaps_is_no_medoid_by_default(rng):
    X = np.vstack([groups(rng, 3, 40, 4), [np.nan, np.nan, 0, np.nan]])
    assert not any(120 in medoids for medoids in cm.choose_k(X, metric="gower").medoids.values())
    assert 120 in cm.choose_k(X, metric="gower", candidates=range(121)).medoids[2]


def test_the_best_k_gets_further_starts(rng):
    samples = [rng.random((80, 2)) for _ in range(8)]
    auto, one = ([cm.choose_k(X, [9], n_init=n).best.loss for X in samples] for n in ("auto", 1))
    assert (np.array(auto) <= one).all()
    assert sum(auto) < sum(one)


def test_gower(rng):
    table = {"size": groups(rng, 3)[:, 1], "kind": np.repeat(["a", "b", "c"], 30)}
    assert cm.choose_k(table, metric="gower").best.sizes.tolist() == [30, 30, 30]


def test_a_stored_metric_gives_the_same_curve_and_still_predicts(rng):
    X, weights = groups(rng, 3, n_features=300), rng.integers(1, 4, 90)
    choice = pickle.loads(pickle.dumps(cm.choose_k(X, metric="cosine", sample_weight=weights)))
    D = cm.pairwise(X, metric="cosine")
    expected = cm.choose_k(D, metric="precomputed", sample_weight=weights)
    np.testing.assert_allclose(choice.scores, expected.scores)
    np.testing.assert_array_equal(choice.best.predict(X), choice.best.labels)


def test_a_function_sees_each_pair_once_for_all_k():
    pairs = []

    def gap(a, b):
        pairs.append((a, b))
        return abs(len(a) - len(b))

    assert cm.choose_k(["x" * length for length in WITH_OUTLIER], metric=gap).k == 4
    assert len(pairs) == len(set(pairs)) <= 100


def test_progress_runs_over_k(rng):
    seen = []
    choice = cm.choose_k(groups(rng, 3), range(2, 6), progress=seen.append)
    assert {(p.stage, p.done, p.total) for p in seen[:-1]} == {("choose k", i, 4) for i in range(4)}
    assert seen[-1] == ("done", 1, 1, choice.best.loss)


@pytest.mark.parametrize(
    ("data", "given", "message"),
    [
        (WITH_OUTLIER, {"ks": 5}, "ks must hold the values"),
        (WITH_OUTLIER, {"ks": []}, "ks must hold a k"),
        (WITH_OUTLIER, {"ks": [1]}, "ks must hold a k"),
        (WITH_OUTLIER, {"ks": [2, 11]}, "in ks must be at most 10"),
        (WITH_OUTLIER, {"ks": [2.5]}, "in ks must be an integer"),
        (WITH_OUTLIER, {"ks": [2]}, "try larger ks or a lower min_cluster_size"),
        (WITH_OUTLIER, {"criterion": "gap"}, "criterion must be one of"),
        (WITH_OUTLIER, {"min_cluster_size": -1}, "min_cluster_size must be"),
        (np.ones((4, 3)), {"metric": "costs", "criterion": "silhouette"}, "medoid_silhouette"),
        ([5], {}, "no k to choose"),
        ([5] * 9, {}, "no k from 2 to 4"),
    ],
)
def test_errors(data, given, message):
    with pytest.raises((ValueError, TypeError), match=message):
        cm.choose_k(data, **given)


def test_dask_data_is_not_gathered():
    array = pytest.importorskip("dask.array")
    with pytest.raises(TypeError, match=r"not on Dask.*compute\(\)"):
        cm.choose_k(array.ones((100, 2)))


NOISE = {
    "uniform": lambda rng, n: rng.random((n, 2)),
    "a line": lambda rng, n: rng.random(n),
    "correlated": lambda rng, n: rng.normal(size=(n, 3)) @ rng.normal(size=(3, 3)),
    "skewed": lambda rng, n: rng.exponential(size=(n, 2)),
    "ratings": lambda rng, n: rng.integers(1, 6, (n, 2)),
    "mixed": lambda rng, n: {
        "age": np.where(rng.random(n) < 0.1, np.nan, rng.integers(18, 80, n)),
        "sex": rng.choice(["f", "m"], n),
        "region": rng.choice(["north", "east", "south", "west"], n),
    },
}


@pytest.mark.parametrize("kind", NOISE)
def test_noise_has_no_groups(rng, kind):
    metric = "gower" if kind == "mixed" else "euclidean"
    verdicts = [cm.choose_k(NOISE[kind](rng, 200), metric=metric).has_groups for _ in range(8)]
    assert verdicts.count(False) >= 7


def test_groups_are_told(rng):
    for kind, metric in [("integers", "l1"), ("ratings", "gower"), ("categories", "hamming")]:
        assert cm.choose_k(three_groups(rng, kind, 300), metric=metric).has_groups is True
    assert cm.choose_k(np.vstack([groups(rng, 2), [1e6, 0]])).has_groups is True
    assert cm.choose_k(groups(rng, 3, n_features=80)).has_groups is True
    distinct, counts = np.unique(three_groups(rng, "ratings", 900), axis=0, return_counts=True)
    assert cm.choose_k(distinct, sample_weight=counts).has_groups is True
    assert cm.choose_k(distinct).has_groups is not True


def test_real_tables_have_groups(shared_data):
    for name, columns in (("ruspini", (-2, -1)), ("iris", range(4))):
        path = shared_data / "r_cluster" / f"{name}.csv"
        assert cm.choose_k(np.loadtxt(path, delimiter=",", skiprows=1, usecols=columns)).has_groups


def test_groups_cannot_always_be_told(rng):
    X = groups(rng, 3)
    assert cm.choose_k(cm.pairwise(X), metric="precomputed").has_groups is None
    assert cm.choose_k(WITH_OUTLIER).has_groups is None
    assert cm.choose_k(X, time_limit=0).has_groups is None
