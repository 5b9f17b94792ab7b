"""The metrics for objects without a mean work in every function."""

import pickle

import numpy as np
import pytest
import reference

import cymedoids as cm

RANDOM = np.random.default_rng(0)
GROUPS = np.arange(45) % 3
COUNTS = RANDOM.poisson(np.kron(np.eye(3), np.full(4, 9))[GROUPS] + 0.1)
SERIES = [9 * group + RANDOM.normal(size=9 + n % 2) for n, group in enumerate(GROUPS)]
WORDS = [
    "".join(
        np.where(RANDOM.random(12) < 0.1, "é", list(("abcabcabcabc", "x" * 12, "yz" * 6)[group]))
    )
    for group in GROUPS
]
DATA = {
    **dict.fromkeys(["braycurtis", "jensenshannon", "dice", "seuclidean"], COUNTS),
    "mahalanobis": np.eye(3)[GROUPS, :2] * 9 + RANDOM.normal(size=(45, 2)) / 2,
    "nan_euclidean": np.where(RANDOM.random(COUNTS.shape) < 0.05, np.nan, COUNTS),
    "manhattan": COUNTS.reshape(45, 6, 2),
    **dict.fromkeys(["msm", "twe"], SERIES),
    **dict.fromkeys(["levenshtein", "hamming"], WORDS),
    "optimal_matching": [list(word[n % 2 :]) for n, word in enumerate(WORDS)],
}


@pytest.fixture(params=DATA)
def metric(request):
    if request.param == "levenshtein":
        pytest.importorskip("rapidfuzz")
    return request.param


def test_every_method(metric, method):
    result = cm.kmedoids(DATA[metric], 3, metric=metric, method=method)
    reference.assert_valid(result, cm.pairwise(DATA[metric], metric=metric))


def test_choosing_k_and_sfc(metric):
    data = DATA[metric]
    best, D = cm.choose_k(data, metric=metric).best, cm.pairwise(data, metric=metric)
    assert len(set(zip(best.labels, GROUPS, strict=True))) == len(best.medoids) == 3
    np.testing.assert_allclose(cm.silhouette(data, best), reference.silhouette(D, best.labels))
    found = cm.sfc(data, metric=metric)
    assert found.loss == pytest.approx(D[np.arange(45), found.medoids[found.labels]].sum())
    assert cm.stability(data, best).min() > 0.9
    assert "cluster" in str(best.describe(data))


def test_a_stored_result_predicts(metric, tmp_path):
    result = cm.kmedoids(DATA[metric], 3, metric=metric)
    result.save(tmp_path / "model")
    for stored in (pickle.loads(pickle.dumps(result)), cm.load(tmp_path / "model")):
        assert (stored.predict(DATA[metric]) == result.labels).all()
        assert stored.predict(DATA[metric][4:5]) == result.labels[4]


def test_the_estimators(metric):
    pytest.importorskip("sklearn")
    data = DATA[metric]
    model = pickle.loads(pickle.dumps(cm.KMedoids(3, metric=metric).fit(data)))
    expected = cm.pairwise(data, metric=metric)[:, model.medoid_indices_]
    np.testing.assert_array_equal(model.transform(data), expected)
    assert model.predict(model.cluster_centers_).tolist() == [0, 1, 2]
    assert cm.SFC(metric=metric).fit(data).score(data) < 0


def test_a_symmetric_function_is_called_half_as_often(method):
    def count_calls(**params):
        asked = []
        points = np.arange(400.0) ** 1.5

        def gap(i, j):
            asked.append((i, j))
            return abs(points[i] - points[j])

        return cm.kmedoids(range(400), 3, metric=gap, metric_params=params, method=method), asked

    (plain, all_pairs), (halved, half) = count_calls(), count_calls(symmetric=True)
    assert halved.loss == plain.loss
    assert len(half) < 0.6 * len(all_pairs)


def test_a_functions_own_parameter_may_be_called_symmetric():
    def gap(a, b, symmetric):
        return abs(a - b) * symmetric

    assert cm.pairwise([0, 1], metric=gap, metric_params={"symmetric": 3})[0, 1] == 3
