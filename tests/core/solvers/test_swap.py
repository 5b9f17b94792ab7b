"""The two swap searches, on the inputs that reach their guesses, stores and checks."""

import numpy as np
import pytest
import reference

import cymedoids as cm


def assert_local_optimum(D, k, weights=None, fixed=(), **options):
    options.setdefault("metric", "precomputed")
    result = cm.kmedoids(D, k, sample_weight=weights, fixed=list(fixed), **options)
    assert result.medoids[: len(fixed)].tolist() == list(fixed)
    reference.assert_valid(result, D, weights, options["metric"] == "precomputed")
    reference.assert_no_exchange_helps(result, D, weights, len(fixed))
    return result


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("k", [2, 11, 20, 45])
def test_drifting_medoids_with_weights_and_fixed_ones(rng, k, dtype, kernel_level):
    D = cm.pairwise(rng.random((1531, 2)).astype(dtype))
    assert_local_optimum(D, k, rng.integers(0, 3, len(D)), fixed=[700, 3][: k - 1])


@pytest.mark.parametrize("k", [40, 120])
def test_ties_that_make_the_lists_too_long(rng, k):
    D = cm.pairwise(rng.integers(0, 2, (2100, 8)), metric="chebyshev")
    D += cm.pairwise(rng.integers(0, 3, (2100, 1)), metric="chebyshev")
    assert_local_optimum(D, k, rng.integers(1, 4, len(D)))


@pytest.mark.parametrize("shape", [(3000, 50), (60, 2500), (900, 700)])
@pytest.mark.parametrize("k", [3, 13, 40])
def test_sites_that_are_not_the_points(rng, shape, k):
    D = reference.distances(rng.normal(size=(shape[0], 2)), rng.normal(size=(shape[1], 2)))
    assert_local_optimum(D, k, metric="costs")


@pytest.mark.parametrize("k", [2, 6, 60])
@pytest.mark.parametrize("max_iter", [None, 1])
def test_rows_that_misrepresent_their_columns(rng, k, max_iter):
    """Rows stand in for columns where a sample looks symmetric. Here they hide the best medoids."""
    D = reference.distances(rng.normal(size=(1200, 2)))
    start = cm.kmedoids(D, k, metric="precomputed").medoids
    poor = np.setdiff1d(np.argsort(D.sum(axis=0))[-12:], start)[:2]
    D[:, poor[0]] *= 0.01  # a bargain, which its row does not show
    D[poor[1]] *= 0.01  # and the reverse
    before = reference.loss(D, start)
    result = cm.kmedoids(D, k, metric="precomputed", init=start, max_iter=max_iter)
    assert poor[0] in result.medoids
    assert result.loss < before
    if max_iter is None:
        reference.assert_no_exchange_helps(result, D)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("k", [1, 3, 20, "labels"])
def test_a_bad_distance_is_found_in_every_lane(rng, k, dtype, kernel_level):
    D = cm.pairwise(rng.normal(size=(149, 2)).astype(dtype))
    function, second = (cm.silhouette, np.arange(149) % 3) if k == "labels" else (cm.kmedoids, k)
    too_large = np.inf if dtype == np.float32 else 1.0000001e280
    for column in range(len(D)):
        row, bad = (7 * column + 5) % 148, D.copy()
        row += row == column
        bad[row, column] = [np.nan, -0.5, too_large, -np.nan][column % 4]
        if k != "labels" and column % 4 == 2:  # a forbidden pair, which the search must avoid
            result = cm.kmedoids(bad, k, metric="precomputed", init=[column])
            assert result.medoids[result.labels[row]] != column
            continue
        with pytest.raises(ValueError, match=rf"\[{row}, {column}\]"):
            function(bad, second, metric="precomputed")


@pytest.mark.parametrize("k", [3, 20])
def test_values_that_only_look_doubtful_are_accepted(rng, k, kernel_level):
    D = cm.pairwise(rng.integers(0, 9, (149, 2)))
    expected = cm.kmedoids(D, k, metric="precomputed")
    assert cm.kmedoids(np.where(D == 0, -0.0, D), k, metric="precomputed").loss == expected.loss
    D[5, 77] = 1e280
    assert_local_optimum(D, k)


def tied_matrix(kind, rng, n):
    if kind == "categories":
        return cm.pairwise(rng.integers(0, n // 2, (n, 2)), metric="hamming")
    if kind == "capped":
        return np.minimum(cm.pairwise(rng.random((n, 2))), 0.04)
    points = rng.normal(size=(n, 2))
    points[::2] *= {"duplicates": 0, "tight group": 1e-4}[kind]
    return cm.pairwise(points)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("k", [15, 60, 300])
@pytest.mark.parametrize("kind", ["categories", "capped", "duplicates", "tight group"])
def test_points_that_tie_among_many_medoids_take_few_rounds(rng, kind, k, dtype):
    """The last two kinds also outgrow their lists, as medoids leave the dense group."""
    D = tied_matrix(kind, rng, 1050).astype(dtype)
    assert assert_local_optimum(D, k, rng.uniform(1, 2, len(D)), fixed=[5]).n_iter < 15


@pytest.mark.parametrize("seed", range(6))
def test_tied_slots_are_chosen_alike_in_every_layout(seed):
    D = cm.pairwise(np.random.default_rng(seed).integers(0, 20, (600, 3)), metric="hamming")
    square, condensed = (
        cm.kmedoids(layout, 15, metric="precomputed")
        for layout in (D, D[np.triu_indices(len(D), 1)])
    )
    assert square.medoids.tolist() == condensed.medoids.tolist()


@pytest.mark.parametrize("init", ["random", "k-medoids++"])
@pytest.mark.parametrize("k", [8, 90])
@pytest.mark.parametrize("factor", [1, 0.5])
def test_a_nearly_symmetric_matrix_gives_one_result_in_both_orders(rng, factor, k, init):
    D = cm.pairwise(rng.normal(size=(1100, 2)))
    D[:, :3] *= factor
    by_rows, by_columns = (
        cm.kmedoids(layout, k, metric="precomputed", init=init)
        for layout in (D, np.asfortranarray(D))
    )
    assert by_rows.medoids.tolist() == by_columns.medoids.tolist()


@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean", "precomputed"])
@pytest.mark.parametrize("spread", [0, 1e-4, 0.02])
def test_crowds_end_in_a_local_optimum(rng, spread, metric):
    X = rng.normal(size=(1500, 2))
    X[::3] *= spread
    X[1::3] = X[1::3] * spread + 1
    D = cm.pairwise(X, metric=metric.replace("precomputed", "euclidean"))
    weights = rng.uniform(1, 2, len(X))
    result = cm.kmedoids(
        D if metric == "precomputed" else X, 70, metric=metric, sample_weight=weights
    )
    reference.assert_valid(result, D, weights)
    reference.assert_no_exchange_helps(result, D, weights)
