"""The iterated local search, alone and inside the exact method."""

import numpy as np
import pytest
import reference

import cymedoids as cm
from cymedoids._core.runtime.call import Call
from cymedoids._core.solvers.swap import probe
from cymedoids._metrics import load


def perturbed(D, start, weights=None, n_fixed=0, promise=None, n_threads=2):
    metric = "precomputed" if D.shape[0] == D.shape[1] else "costs"
    distances = load(D, metric, None, weights, 2).distances
    medoids = np.array(start, np.intp)
    promise = np.zeros(D.shape[1]) if promise is None else promise
    probe.perturb_medoids(Call(n_threads, None), distances, medoids, n_fixed, promise, 2e7)
    assert len(set(medoids.tolist())) == len(medoids)
    return medoids


@pytest.mark.parametrize("n_sites", [250, 120])
def test_it_leaves_a_local_optimum_for_the_optimum(rng, n_sites):
    weights, gained = rng.integers(0, 4, 250), 0
    for _ in range(4):
        D = reference.distances(rng.random((250, 2)))[:, :n_sites]
        options = {"metric": "costs", "sample_weight": weights, "fixed": [7]}
        start = cm.kmedoids(D, 25, n_init=1, **options)
        best = cm.kmedoids(D, 25, method="exact", **options)
        medoids = perturbed(D, start.medoids, weights, n_fixed=1)
        assert medoids[0] == 7
        assert reference.loss(D, medoids, weights) == pytest.approx(best.loss)
        gained += start.loss > best.loss * (1 + 1e-9)
    assert gained


@pytest.mark.parametrize("kind", ["ties", "clump", "forbidden", "random"])
def test_hard_costs_get_no_worse_on_any_threads(rng, kind):
    X = rng.random((400, 2))
    X[::2] *= 1e-5 if kind == "clump" else 1
    D = reference.distances(X)
    D = {
        "ties": np.ceil(2 * D),
        "clump": D,
        "forbidden": np.where(D > 0.22, 1e12, D),
        "random": rng.random(D.shape) * (D > 0),
    }[kind]
    start = cm.kmedoids(D, 16, metric="precomputed", n_init=1)
    promise = np.where(np.arange(len(D)) % 3, 0, -np.inf)
    one, two = (perturbed(D, start.medoids, promise=promise, n_threads=n) for n in (1, 2))
    assert one.tolist() == two.tolist()
    assert reference.loss(D, one) <= start.loss * (1 + 1e-12)
    assert np.isin(one[one % 3 == 0], start.medoids).all()


def test_the_exact_method_tiles_a_grid():
    """Rounding and diving alone stall above 936, among countless equal choices."""
    rows, columns = np.mgrid[:30, :30]
    grid = np.column_stack([rows.ravel(), columns.ravel()])
    result = cm.kmedoids(grid, 110, method="exact")
    assert result.lower_bound < result.loss < 935.7
