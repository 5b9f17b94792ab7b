import numpy as np
import pytest

import cymedoids as cm

T = [0, 1, 2, 100, 101, 102, 200, 201, 202]


@pytest.mark.parametrize("n_init", ["auto", 3])
@pytest.mark.parametrize("metric", ["euclidean", "costs"])
@pytest.mark.parametrize("init", [[7, 1, 4], [8, 0, 5], [8, 0], [8]])
def test_a_cluster_descends_from_its_given_medoid(method, init, metric, n_init):
    data = T if metric == "euclidean" else cm.pairwise(T)
    result = cm.kmedoids(data, 3, metric=metric, method=method, init=init, n_init=n_init)
    assert result.medoids[: len(init)].tolist() == [7, 1, 4][: len(init)]
    assert result.labels[result.medoids].tolist() == [0, 1, 2]
    assert result.loss == 6


@pytest.mark.parametrize("n", [600, 60_000])
def test_a_warm_start_on_grown_data_keeps_its_numbers(rng, n):
    groups = rng.integers(0, 12, n)
    X = 50 * rng.normal(size=(12, 3))[groups] + rng.normal(size=(n, 3))
    start = rng.permutation(cm.kmedoids(X[: n // 2], 12).medoids)
    after = cm.kmedoids(X, 12, init=start)
    assert after.medoids.tolist() != start.tolist()
    np.testing.assert_array_equal(groups[start][after.labels], groups)


def test_labels_still_go_to_the_lower_cluster_on_a_tie(method):
    for seed in range(30):
        rng = np.random.default_rng(seed)
        X = rng.integers(0, 9, (80, 2))
        init = rng.choice(80, 7, replace=False)
        result = cm.kmedoids(X, 8, metric="manhattan", method=method, init=init[1:], fixed=init[:1])
        expected = result.predict(X)
        expected[result.medoids] = np.arange(8)
        np.testing.assert_array_equal(result.labels, expected)
        for c, medoid in enumerate(init):
            assert method == "alternate" or medoid not in np.delete(result.medoids, c)
