"""The solvers against brute force, plain versions and R."""

import json

import numpy as np
import pytest
import reference

import cymedoids as cm


def random_problem(seed, largest=70):
    """A matrix of one of several awkward kinds, with weights and k."""
    rng = np.random.default_rng(seed)
    n = int(rng.integers(2, largest))
    kind = seed % 6
    if kind == 0:
        D = reference.distances(rng.normal(size=(n, 3)))
    elif kind == 1:
        D = reference.distances(rng.integers(0, 5, (n, 2)), metric="manhattan")
    elif kind == 2:
        D = rng.random((n, n))
    elif kind == 3:
        D = rng.integers(0, 9, (n, n)).astype(float)
    elif kind == 4:
        D = reference.distances(rng.normal(size=(n, 2)) * 10.0 ** rng.integers(-3, 9, (n, 1)))
    else:
        D = rng.integers(0, 50, (n, int(rng.integers(1, largest)))).astype(float)
    same_points = kind != 5
    if same_points:
        np.fill_diagonal(D, 0)
    weights = None if rng.random() < 0.5 else rng.integers(0, 4, n) + (np.arange(n) == 0)
    k = int(rng.integers(1, 1 + min(D.shape[1], rng.choice([6, largest // 3, largest]))))
    return D, k, weights, {"metric": "precomputed" if same_points else "costs"}


@pytest.mark.parametrize("method", ["swap", "pam"])
def test_no_exchange_helps(method, kernel_level):
    for seed in range(240):
        D, k, weights, given = random_problem(seed, 70 if seed < 210 else 330)
        if seed % 5 == 0:
            D = D.astype(np.float32)
        init = ["auto", "random", "distsum", "k-medoids++"][seed // 6 % 4]
        result = cm.kmedoids(D, k, method=method, init=init, sample_weight=weights, **given)
        reference.assert_valid(result, D, weights, given["metric"] == "precomputed")
        reference.assert_no_exchange_helps(result, D, weights)


@pytest.mark.parametrize("k", [2, 7, 60, 250])
@pytest.mark.parametrize("init", ["auto", "distsum"])
def test_no_exchange_helps_on_many_tiles(rng, k, init):
    X = np.round(rng.normal(size=(1100, 3)) * 8)
    weights = rng.random(len(X))
    result = cm.kmedoids(X, k, method="swap", init=init, sample_weight=weights)
    D = reference.distances(X)
    reference.assert_valid(result, D, weights)
    reference.assert_no_exchange_helps(result, D, weights)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
def test_skipping_far_pairs_changes_nothing(rng, metric, dtype):
    X = (rng.normal(size=(5000, 2)) * [30, 1]).round(1).astype(dtype)
    pruned = cm.kmedoids(X, 100, metric=metric, method="swap")
    D = cm.pairwise(X, metric=metric)
    assert pruned.medoids.tolist() == cm.kmedoids(D, 100, metric="precomputed").medoids.tolist()


@pytest.mark.parametrize("k", [3, 12, 90])
def test_a_matrix_that_only_looks_symmetric(rng, k):
    D = reference.distances(rng.normal(size=(1100, 2)))
    medoids = cm.kmedoids(D, k, metric="precomputed").medoids[:2]
    for medoid in medoids:  # too few cells for a sample to meet, and enough to matter
        D[np.argsort(D[medoid])[1:9], medoid] = 1e3
    D[5, 900] = 0
    result = cm.kmedoids(D, k, metric="precomputed")
    reference.assert_valid(result, D)
    reference.assert_no_exchange_helps(result, D)


@pytest.mark.parametrize("k", [2, 9, 25, 70, 400])
def test_layouts_agree_on_many_tiles(rng, k):
    X = np.round(rng.normal(size=(1500, 4)) * 3)
    D = cm.pairwise(X)
    expected = cm.kmedoids(X, k)
    for matrix in (D, np.asfortranarray(D), D[np.triu_indices(len(D), 1)]):
        result = cm.kmedoids(matrix, k, metric="precomputed")
        assert result.medoids.tolist() == expected.medoids.tolist()
        assert result.labels.tolist() == expected.labels.tolist()


def test_forbidden_pairs_do_not_swamp_the_sums():
    for seed in range(40):
        rng = np.random.default_rng(seed)
        group = np.arange(160) % 4
        D = np.where(group[:, None] == group, rng.random((160, 160)), 1e30)
        for method in ("swap", "pam"):
            result = cm.kmedoids(D, 4 + seed % 3, metric="costs", method=method, random_state=seed)
            assert result.loss < 160
            reference.assert_no_exchange_helps(result, D)


def test_build_and_pam_equal_the_plain_versions(kernel_level):
    for seed in range(150):
        D, k, weights, given = random_problem(seed, 40 if seed < 140 else 200)
        if seed % 6 == 4:
            continue  # over twelve orders of magnitude, the width of a tie decides
        given.update(method="pam", sample_weight=weights)
        start = cm.kmedoids(D, k, max_iter=0, **given)
        assert start.medoids.tolist() == reference.build(D, k, weights).tolist()
        assert cm.kmedoids(D, k, **given).medoids.tolist() == sorted(reference.pam(D, k, weights))


def test_alternate_and_distsum_equal_the_plain_versions(kernel_level):
    for seed in range(200):
        D, k, weights, given = random_problem(seed, 70 if seed < 180 else 700)
        if seed % 6 >= 4:
            continue
        given.update(method="alternate", init="distsum", sample_weight=weights)
        start = reference.distsum(D, k, weights)
        assert cm.kmedoids(D, k, max_iter=0, **given).medoids.tolist() == start.tolist()
        result = cm.kmedoids(D, k, **given)
        assert result.medoids.tolist() == reference.alternate(D, start, weights).tolist()
        reference.assert_valid(result, D, weights)


def test_alternate_on_costs_ends_at_each_clusters_best_free_site():
    for seed in range(5, 200, 6):
        D, k, weights, given = random_problem(seed)
        result = cm.kmedoids(D, k, method="alternate", sample_weight=weights, **given)
        reference.assert_valid(result, D, weights, same_points=False)
        for c, medoid in enumerate(result.medoids):
            totals = (reference.ones_unless(weights, D) * (result.labels == c)) @ D
            assert totals[medoid] <= np.delete(totals, result.medoids).min(initial=np.inf)


def test_worked_example():
    X = [(5, 4), (7, 7), (1, 3), (8, 6), (4, 9)]
    for medoids, loss in [([2, 4], 17), ([0, 4], 15), ([1, 3], 20), ([0, 1], 12)]:
        assert cm.kmedoids(X, 2, metric="manhattan", init=medoids, max_iter=0).loss == loss
    result = cm.kmedoids(X, 2, metric="manhattan", method="pam")
    assert (sorted(result.medoids), result.loss) == ([0, 1], 12)


def test_pam_gives_the_answers_of_r(shared_data, kernel_level):
    folder = shared_data / "r_cluster"
    answers = json.loads((folder / "answers.json").read_text())
    cases = []
    for case in answers["pam"]:
        columns = range(4 if case["dataset"] == "iris" else 2)
        X = np.loadtxt(
            folder / f"{case['dataset']}.csv", delimiter=",", skiprows=1, usecols=columns
        )
        cases.append((X, case["metric"], case))
    for case in answers["daisy"].values():
        D = np.loadtxt(folder / case["matrix_file"], delimiter=",")
        cases.append((D, "precomputed", case["pam"]))
    for data, metric, case in cases:
        start = cm.kmedoids(data, case["k"], metric=metric, method="pam", max_iter=0)
        assert sorted(start.medoids) == sorted(case["build_medoids"])
        assert start.loss == pytest.approx(case["build_objective"], rel=1e-12)
        result = cm.kmedoids(data, case["k"], metric=metric, method="pam")
        assert result.loss == pytest.approx(case["objective"], rel=1e-12)
        # On iris under Manhattan two exchanges tie, and R's rounding takes the other one.
        if case.get("dataset") == "iris" and metric == "manhattan":
            labels = case["labels"]
        else:
            assert result.medoids.tolist() == sorted(case["medoids"])
            labels = result.labels
        mean = cm.silhouette(data, labels, metric=metric).mean()
        assert mean == pytest.approx(case["avg_silhouette"], rel=1e-12)
