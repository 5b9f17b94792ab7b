"""Large data whose right answer is known."""

import numpy as np
import pytest
import scipy.sparse

import cymedoids as cm


def planted(n, n_features, k, power, seed=0):
    """Groups of radius 1, about 100 apart, with sizes like rank ** -power; and their medoids."""
    rng = np.random.default_rng(seed)
    shares = np.arange(1, k + 1) ** -float(power)
    sizes = 3 + (shares / shares.sum() * (n - 3 * k)).astype(int)
    groups = rng.permutation(np.repeat(np.arange(k), sizes))
    spacing = 100 * k ** (1 / n_features) / np.sqrt(2 * n_features)
    noise = rng.standard_normal((len(groups), n_features), "f4") / np.float32(n_features**0.5)
    X = (spacing * rng.normal(size=(k, n_features))).astype("f4")[groups] + noise
    members = np.split(groups.argsort(), sizes.cumsum()[:-1])
    return X, [m[((noise[m] - noise[m].mean(0)) ** 2).sum(1).argmin()] for m in members]


@pytest.mark.parametrize(
    ("n", "n_features", "k", "power"),
    [(30_000, 2, 20, 2), (20_000, 256, 100, 1), (60_000, 32, 300, 2), (25_000, 32, 1000, 1.5)],
)
def test_planted_groups_of_very_uneven_sizes(n, n_features, k, power):
    X, medoids = planted(n, n_features, k, power)
    result = cm.kmedoids(X, k, method="sample")
    assert result.converged
    assert result.loss < 1.01 * cm.kmedoids(X, k, init=medoids, max_iter=0).loss


def test_many_medoids_leave_one_large_group_in_few_rounds(rng):
    """Its points must keep learning of other medoids, or those that they know cannot leave."""
    centres = 100 * rng.normal(size=(500, 24))
    X = np.vstack([np.zeros((20_000, 24)), centres.repeat(2, axis=0)])
    X = (X + rng.normal(size=X.shape)).astype("f4")
    result = cm.kmedoids(X, 501, method="sample", init=np.arange(501))
    planted = cm.kmedoids(X, 501, init=np.r_[0, 20_000 : len(X) : 2], max_iter=0)
    assert result.loss < planted.loss
    assert result.n_iter <= 10


def test_rows_with_heavy_tails_that_serve_only_themselves(rng):
    rows = np.arange(9000).repeat(2)
    values, columns = rng.pareto(1.5, len(rows)), rng.integers(0, 500, len(rows))
    X = scipy.sparse.csr_array((values, (rows, columns)))
    losses = [cm.kmedoids(X, 10, method=method).loss for method in ("sample", "swap")]
    assert losses[0] < 1.01 * losses[1]


def test_a_start_that_lies_all_on_one_side(rng):
    X = rng.normal(size=(8000, 4))
    X = X[X[:, 0].argsort()]
    lopsided = cm.kmedoids(X, 200, method="sample", init=np.arange(200))
    assert lopsided.loss < 1.01 * cm.kmedoids(X, 200, method="swap").loss


def test_data_without_groups(rng):
    """A candidate there would serve many points beyond its cluster's neighbourhood."""
    X = rng.normal(size=(12_000, 12)).astype("f4")
    losses = [cm.kmedoids(X, 400, method=method).loss for method in ("sample", "swap")]
    assert losses[0] < 1.006 * losses[1]


def test_as_many_medoids_as_distinct_rows_leave_no_loss(rng):
    shares = np.arange(1, 501) ** -1.2
    X = np.repeat(rng.normal(size=(500, 128)), 1 + (25_000 * shares / shares.sum()).astype(int), 0)
    result = cm.kmedoids(X.astype("f4"), 500)
    assert (result.method, result.loss, result.converged) == ("sample", 0, True)


@pytest.mark.parametrize("step", [2, 900])
def test_only_candidates_become_medoids(rng, step):
    X, candidates = rng.normal(size=(45_000, 3)).astype("f4"), np.arange(1, 45_000, step)
    result = cm.kmedoids(X, 10, candidates=candidates, fixed=[0], method="sample")
    assert result.medoids[0] == 0
    assert np.isin(result.medoids[1:], candidates).all()
    if step > 2:
        best = cm.kmedoids(cm.pairwise(X, X[[0, *candidates]]), 10, metric="costs", fixed=[0])
        assert result.loss < 1.01 * best.loss


def test_two_medoids_in_one_group_give_way_to_a_remote_group(rng):
    X = rng.normal(size=(25_000, 2))
    X[:80] += (95, 0)  # worth more than a second medoid in the large group, but by too little
    result = cm.kmedoids(X, 2, method="sample", init=cm.kmedoids(X[80:], 2).medoids + 80)
    assert result.sizes.min() == 80


def test_many_groups_among_rows_that_no_medoid_reaches(rng):
    X = (rng.normal(size=(600, 40))[rng.integers(600, size=9000)] * 3).astype("f4")
    X += rng.normal(size=X.shape) * 0.3
    sampled, full = (cm.kmedoids(X, 400, outlier_distance=8, method=m) for m in ("sample", "swap"))
    assert sampled.loss < 1.01 * full.loss


@pytest.mark.parametrize(("n", "k"), [(12_000, 1600), (12_000, 100), (30_000, 20)])
def test_long_vectors_get_exact_answers_from_any_number_of_threads(rng, n, k):
    X = (rng.normal(size=(n, 12)) @ rng.normal(size=(12, 48))).astype("f4")
    one, many = (cm.kmedoids(X, k, metric="cosine", method="sample", n_threads=t) for t in (1, 3))
    plain = cm.kmedoids(X, k, metric="cosine", init=one.medoids, max_iter=0, method="swap")
    for other in (many, plain):
        assert other.loss == one.loss
        np.testing.assert_array_equal(other.labels, one.labels)
        np.testing.assert_array_equal(other.distances, one.distances)
    assert cm.kmedoids(X, k, metric="cosine", method="sample", init=one.medoids).loss <= one.loss
    if n < 20_000:
        assert one.loss < 1.01 * cm.kmedoids(X, k, metric="cosine", method="swap").loss
