import ctypes as ct

import c_caller as c
import numpy as np
import pytest

import cymedoids as cm


def cluster(X, k, opening_costs, outlier_distance):
    options = c.OptionsWithTerms(c.GrownOptions(c.options()), None, outlier_distance)
    options.opening_costs = None if opening_costs is None else opening_costs.ctypes.data
    result = c.CountedResult()
    options.first.first.size, result.first.size = ct.sizeof(options), ct.sizeof(result)
    medoids, labels = np.full((2, len(X)), -1, np.intp)
    c.run("cluster", c.data(X), k, options, medoids, labels, result)
    return medoids[: result.n_clusters].tolist(), labels.tolist(), result.first.loss


@pytest.mark.parametrize(("k", "has_costs"), [(0, True), (4, True), (4, False)])
@pytest.mark.parametrize("limit", [0, 1.5])
def test_opening_costs_and_outliers_are_pythons(rng, k, has_costs, limit):
    X, costs = rng.normal(size=(200, 2)), rng.uniform(3, 9, 200) if has_costs else None
    expected = cm.kmedoids(X, k or None, opening_cost=costs, outlier_distance=limit or None)
    found = cluster(X, k, costs, limit)
    assert found == (expected.medoids.tolist(), expected.labels.tolist(), expected.loss)


@pytest.mark.parametrize(
    ("k", "cost", "limit", "message"),
    [(0, None, 0, "n_clusters"), (2, -1.0, 0, "opening cost"), (2, None, -1, "outlier_distance")],
)
def test_bad_terms_are_refused(rng, k, cost, limit, message):
    with pytest.raises(Exception, match=message):
        cluster(rng.normal(size=(9, 2)), k, cost and np.full(9, cost), limit)
