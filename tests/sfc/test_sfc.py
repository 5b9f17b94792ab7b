import pickle

import numpy as np
import pytest
from plain_sfc import PlainSFC, assert_agrees
from scipy.spatial.distance import squareform

import cymedoids as cm
from cymedoids._sfc.merge import merger

T = [0, 1, 2, 100, 101, 102, 200, 201, 202]


def blobs(seed, n, n_centres=6, spread=0.6):
    rng = np.random.default_rng(seed)
    centres = 10 * rng.random((n_centres, 2))
    return centres[rng.integers(n_centres, size=n)] + spread * rng.normal(size=(n, 2))


def hard_case(seed):
    """Distances, weights, ξ and δ. The kinds of distance and of weight vary independently."""
    rng = np.random.default_rng(seed)
    n = int(rng.integers(30, 90))
    points = blobs(seed, n, spread=rng.choice([0.05, 0.5, 2]))
    if seed % 4 == 1:  # duplicates and ties
        distances = cm.pairwise(points.round(), metric="manhattan")
    elif seed % 4 == 2:  # asymmetric
        distances = cm.pairwise(points) * rng.uniform(0.5, 2, (n, n)) * rng.uniform(0.5, 2, n)
    elif seed % 4 == 3:  # many zeros and no triangle inequality
        distances = np.maximum(cm.pairwise(points) - rng.uniform(0, 3, (n, n)), 0).round()
    else:
        distances = cm.pairwise(points)
    weights = [None, rng.integers(1, 5, n) * 1.0, rng.integers(1, 9, n) / 4][seed % 3]
    return distances, weights, rng.choice([0.04, 0.1, 0.2, 0.4]), rng.choice([1, 1.5, 3, 20])


@pytest.mark.parametrize("seed", range(60))
def test_agrees_with_plain_numpy(seed, monkeypatch):
    if seed % 5 < 2:  # as with thousands of clusters
        monkeypatch.setattr(merger, "MANY_PARTNERS", 2)
        monkeypatch.setattr(merger, "NEAREST_PARTNERS", 1)
    distances, weights, xi, delta = hard_case(seed)
    result = cm.sfc(distances, xi=xi, delta=delta, metric="precomputed", sample_weight=weights)
    assert_agrees(result, PlainSFC(distances, xi, delta, weights))


@pytest.mark.parametrize("seed", range(24))
def test_only_candidates_are_medoids(seed):
    distances, weights, xi, delta = hard_case(seed)
    eligible = np.random.default_rng(seed).random(len(distances)) < [0.15, 0.6][seed // 12]
    options = {"xi": xi, "delta": delta, "metric": "precomputed", "sample_weight": weights}
    result = cm.sfc(distances, candidates=eligible, **options)
    assert_agrees(result, PlainSFC(distances, xi, delta, weights, eligible))
    swapped = cm.sfc(distances, candidates=np.flatnonzero(eligible), method="swap", **options)
    assert eligible[swapped.medoids].all()


@pytest.mark.parametrize("method", ["alternate", "swap"])
def test_a_row_with_gaps_is_no_medoid_unless_it_is_named(method):
    points = np.column_stack([blobs(0, 200), blobs(1, 200)])
    points[:3, 1:] = np.nan
    options = {"metric": "gower", "method": method}
    assert cm.sfc(points, **options).medoids.min() >= 3
    assert cm.sfc(points, candidates=range(200), **options).medoids.min() < 3


def test_some_candidate_must_have_weight():
    with pytest.raises(ValueError, match="sample_weight of 0"):
        cm.sfc([0, 1, 2], candidates=[0], sample_weight=[0, 1, 1])
    assert cm.sfc([0, 1, 2], candidates=[0, 2], sample_weight=[0, 1, 1]).medoids.tolist() == [2]


def test_every_form_of_input_gives_the_plain_result():
    points = blobs(1, 300, n_centres=9, spread=0.3)
    distances = cm.pairwise(points)
    plain = PlainSFC(distances, 0.05, 2)
    assert plain.n_rounds > 0
    assert plain.n_merges > 0
    assert_agrees(cm.sfc(points, xi=0.05, delta=2), plain)
    for matrix in (np.asfortranarray(distances), squareform(distances), distances.astype("f4")):
        assert_agrees(cm.sfc(matrix, xi=0.05, delta=2, metric="precomputed"), plain)


@pytest.mark.parametrize("method", ["alternate", "swap"])
def test_result_is_consistent_and_independent_of_threads(method):
    points = blobs(2, 3000, spread=1).round(1)
    result, *others = (cm.sfc(points, method=method, n_threads=count) for count in (1, 2, 8))
    for other in others:
        np.testing.assert_array_equal(other.labels, result.labels)
        assert other.loss == result.loss
    np.testing.assert_array_equal(result.labels[result.medoids], range(len(result.medoids)))
    offsets = points - points[result.medoids[result.labels]]
    assert result.loss == pytest.approx(np.linalg.norm(offsets, axis=1).sum())
    negative = cm.silhouette(points, result.labels) < 0
    np.testing.assert_array_equal(result.unsatisfied, np.unique(result.labels[negative]))
    assert (result.sizes[result.unsatisfied] * result.xi <= 1).all()
    assert result.method == method


def test_one_unequal_pair_makes_a_matrix_asymmetric():
    distances = cm.pairwise(blobs(5, 600))
    before = cm.sfc(distances, xi=0, metric="precomputed")
    row = 599 if before.medoids[0] != 599 else 598
    distances[row, before.medoids[0]] += 1000
    for matrix in (distances, np.asfortranarray(distances)):
        result = cm.sfc(matrix, xi=0, metric="precomputed")
        assert result.medoids[0] == distances.sum(axis=0).argmin() != before.medoids[0]


def test_hundreds_of_clusters_have_the_right_silhouettes():
    points = blobs(6, 2500, spread=2)
    result = cm.sfc(points, xi=0.12, delta=3)
    assert len(result.medoids) > 512
    assert result.n_merges > 0
    negative = cm.silhouette(points, result.labels) < 0
    np.testing.assert_array_equal(result.unsatisfied, np.unique(result.labels[negative]))


def test_large_groups_of_duplicates_agree_with_plain_numpy():
    points = np.random.default_rng(0).integers(2, size=(250, 3)) * 1.0
    plain = PlainSFC(cm.pairwise(points), 0.06, 1.5)
    assert min(plain.n_rounds, plain.n_merges) > 1
    assert_agrees(cm.sfc(points, xi=0.06), plain)


@pytest.mark.parametrize("xi", [0.7, 1])
def test_singletons_merge_only_with_duplicates_or_wider_clusters(xi):
    points = blobs(8, 60, spread=0.5).round()
    plain = PlainSFC(cm.pairwise(points), xi, 3)
    assert plain.n_merges > 0
    assert_agrees(cm.sfc(points, xi=xi, delta=3), plain)


def test_a_remote_point_that_leaves_a_cluster_leaves_no_error_behind():
    points = np.append(blobs(7, 150), [[1e13, 0], [-1e14, 0]], axis=0)
    plain = PlainSFC(cm.pairwise(points), 0.03, 1.5)
    assert_agrees(cm.sfc(points, xi=0.03), plain)


def test_swap_depends_on_its_seed():
    points = blobs(3, 500, spread=2)
    losses = [cm.sfc(points, method="swap", random_state=seed).loss for seed in (0, 0, 1, 2)]
    assert losses[0] == losses[1]
    assert len(set(losses)) > 1


def test_the_number_of_first_medoids_is_rounded_as_a_person_would():
    equidistant = 1 - np.eye(100)
    result = cm.sfc(equidistant, xi=0.07, metric="precomputed")
    assert len(result.medoids) + result.n_merges == 7


@pytest.mark.parametrize("method", ["alternate", "swap"])
def test_edges(method):
    assert cm.sfc([5], method=method).medoids.tolist() == [0]
    assert cm.sfc(T, xi=0, method=method).loss == 602
    assert len(cm.sfc(T, xi=1, method=method).medoids) == 9
    assert len(cm.sfc(T, xi=1, delta=np.inf, method=method).medoids) == 9
    equal = cm.sfc(np.ones((50, 2)), method=method)
    assert (equal.loss, len(equal.medoids)) == (0, 2)


def test_rows_without_weight_have_no_say():
    points = blobs(4, 200)
    weights = np.arange(200) % 3
    result = cm.sfc(points, sample_weight=weights)
    without = cm.sfc(points[weights > 0], sample_weight=weights[weights > 0])
    np.testing.assert_array_equal(points[result.medoids], points[weights > 0][without.medoids])
    np.testing.assert_array_equal(result.labels[weights > 0], without.labels)
    np.testing.assert_array_equal(result.labels[weights == 0], result.predict(points[weights == 0]))


def test_predict_after_pickling():
    result = pickle.loads(pickle.dumps(cm.sfc(T)))
    assert result.predict([190, -5, 120]).tolist() == [2, 0, 1]


def test_progress_reports_and_can_cancel():
    stages = []
    cm.sfc(blobs(1, 300), progress=lambda progress: stages.append(progress.stage))
    assert stages[-1] == "done"
    assert "merge" in stages

    def cancel(progress):
        if progress.stage == "merge":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        cm.sfc(blobs(1, 300), progress=cancel)


@pytest.mark.parametrize("method", ["alternate", "swap"])
@pytest.mark.parametrize("weights", [None, [1, 1, 1, 0, 1]])
def test_a_bad_distance_is_named(method, weights):
    distances = cm.pairwise(T[:5])
    distances[3, 1] = np.nan
    with pytest.raises(ValueError, match=r"\[3, 1\]"):
        cm.sfc(distances, metric="precomputed", method=method, sample_weight=weights)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"xi": 1.5}, "xi"),
        ({"xi": np.nan}, "xi"),
        ({"delta": 0.9}, "delta"),
        ({"method": "pam"}, "method"),
        ({"metric": "costs"}, "costs"),
        ({"sample_weight": [1]}, "sample_weight"),
    ],
)
def test_bad_parameters(options, message):
    with pytest.raises(ValueError, match=message):
        cm.sfc(np.ones((4, 2)), **options)


@pytest.mark.parametrize("seed", range(3))
def test_an_asymmetric_matrix_is_split_alike_in_both_orders(seed):
    rng = np.random.default_rng(seed)
    D = cm.pairwise(rng.normal(size=(600, 2))) * rng.uniform(0.3, 3, (600, 600))
    by_rows, by_columns = (
        cm.sfc(layout, xi=0.05, metric="precomputed", method="swap")
        for layout in (D, np.asfortranarray(D))
    )
    assert by_rows.labels.tolist() == by_columns.labels.tolist()
    assert by_rows.medoids.tolist() == by_columns.medoids.tolist()
