"""Each engine and shortcut of the swap search on its own, and the state that lasts."""

from typing import NamedTuple

import numpy as np
import pytest
import reference

import cymedoids as cm
from cymedoids._core.runtime.call import Call
from cymedoids._core.solvers.swap import probe
from cymedoids._metrics import load


class Found(NamedTuple):
    medoids: np.ndarray
    labels: np.ndarray
    loss: float
    converged: bool
    n_iter: int
    used: set


def search(data, k, without=(), *, metric="precomputed", method="swap", max_iter=-1, start=None):
    distances = load(data, metric, None, None, 2).distances
    medoids = np.random.default_rng(0).choice(distances.n_candidates, k, replace=False)
    medoids = np.array(start or medoids, np.intp)
    labels = np.empty(distances.n_points, np.intp)
    call, classic = Call(2, None), method == "pam"
    fields = probe.search(call, distances, medoids, labels, classic, max_iter, without)
    return Found(medoids, labels, *fields)


def assert_local_optimum(found, D, same_points=True):
    reference.assert_valid(found, D, None, same_points)
    reference.assert_no_exchange_helps(found, D)


def crowded(rng, n, spread):
    X = rng.normal(size=(n, 2))
    X[::2] *= spread
    return X


@pytest.mark.parametrize(("k", "engine"), [(3, "table"), (12, "table"), (80, "lists")])
def test_the_engine_follows_the_number_of_medoids(rng, k, engine):
    D = cm.pairwise(rng.random((900, 2)))
    assert search(D, k).used & {"table", "lists"} == {engine}
    assert search(D, k, method="pam").used & {"table", "lists"} == {"table"}


@pytest.mark.parametrize("k", [4, 13, 70])
@pytest.mark.parametrize("kind", ["plain", "ties", "sites"])
def test_both_engines_serve_any_job_and_agree_on_pam(rng, kind, k):
    X = rng.integers(0, 12, (400, 2)) if kind == "ties" else rng.normal(size=(400, 2))
    sites = kind == "sites"
    D = reference.distances(X, rng.normal(size=(150, 2)) if sites else None, "manhattan")
    metric, classic = "costs" if sites else "precomputed", []
    for engine, other in [("table", "lists"), ("lists", "table")]:
        for method in ("swap", "pam"):
            found = search(D, k, [other], metric=metric, method=method)
            assert engine in found.used
            assert_local_optimum(found, D, not sites)
        classic.append(found.medoids.tolist())
    assert classic[0] == classic[1]


@pytest.mark.parametrize(
    ("technique", "spread", "k"),
    [
        ("sample start", 1, 8),
        ("sampled screening", 1, 8),
        ("drift", 1, 8),
        ("mirror", 1, 8),
        ("mirror", 1, 100),
        ("thinned start", 1e-4, 100),
        ("late lists", 1e-4, 100),
        ("late lists", 0, 100),
    ],
)
def test_a_shortcut_runs_where_it_pays_and_can_be_done_without(rng, technique, spread, k):
    D = cm.pairwise(crowded(rng, 1500, spread).astype(np.float32))
    usual, plain = search(D, k), search(D, k, [technique])
    assert technique in usual.used - plain.used
    assert_local_optimum(usual, D)
    assert_local_optimum(plain, D)


@pytest.mark.parametrize("technique", ["sample start", "sampled screening", "drift"])
def test_a_shortcut_alone_spares_rounds(rng, technique):
    shortcuts = {"sample start", "sampled screening", "drift"}
    matrices = [cm.pairwise(rng.random((1600, 2)).astype(np.float32)) for _ in range(5)]
    alone, plain = (
        sum(search(D, 16, without).n_iter for D in matrices)
        for without in (shortcuts - {technique}, shortcuts)
    )
    assert alone < plain


def test_ordinary_data_is_not_taken_for_a_crowd(rng):
    used = search(rng.normal(size=(3000, 12)), 100, metric="euclidean").used
    assert not used & {"thinned start", "late lists", "remote groups"}


@pytest.mark.parametrize(("max_iter", "guesses"), [(3, False), (300, True)])
def test_only_a_low_limit_on_rounds_rules_out_guesses(rng, max_iter, guesses):
    used = search(rng.random((1500, 2)), 8, metric="euclidean", max_iter=max_iter).used
    assert ("sample start" in used) == guesses


@pytest.mark.parametrize("spread", [1, 1e-4])
def test_pruning_changes_nothing(rng, spread):
    X = crowded(rng, 6000, spread)
    pruned, plain = (search(X, 150, without, metric="euclidean") for without in ([], ["pruning"]))
    assert "pruning" in pruned.used - plain.used
    assert pruned.medoids.tolist() == plain.medoids.tolist()


@pytest.mark.parametrize("other", ["table", "lists"])
def test_a_remote_group_gets_a_medoid_although_no_single_exchange_helps(rng, other):
    """The start has two medoids in the large group, and none in the last small one."""
    large = rng.normal(size=(600, 2))
    small = np.repeat([[300, 0], [0, 300], [-300, 0], [-300, 50]], 4, axis=0)
    D = reference.distances(np.vstack([large, small + 0.1 * rng.normal(size=small.shape)]))
    start = [0, 1, 600, 604, 608]
    trapped = search(D, 5, [other, "remote groups"], start=start)
    freed = search(D, 5, [other], start=start)
    assert_local_optimum(trapped, D)
    assert_local_optimum(freed, D)
    assert np.sum(trapped.medoids < 600) == 2
    assert np.sum(freed.medoids < 600) == 1
    assert freed.loss < 0.99 * trapped.loss


def play(D, medoids, steps, weights=None, n_fixed=0):
    metric = "precomputed" if D.shape[0] == D.shape[1] else "costs"
    distances = load(D, metric, None, weights, 2).distances
    probe.play(Call(2, None), distances, medoids, n_fixed, steps)


@pytest.mark.parametrize("k", [4, 25])
@pytest.mark.parametrize("kind", ["plain", "ties", "capped", "asymmetric", "sites"])
def test_the_state_follows_any_exchanges_and_undoes_them(rng, kind, k):
    D = reference.distances(
        rng.integers(0, 9, (200, 2)) if kind == "ties" else rng.random((200, 2))
    )
    if kind == "capped":
        D = np.minimum(D, 0.1)
    elif kind == "asymmetric":
        D *= rng.uniform(0.5, 2, D.shape)
    elif kind == "sites":
        D = D[:, :90]
    weights, medoids = rng.integers(0, 4, len(D)), np.arange(k, dtype=np.intp)

    def steps():
        kept = set(medoids)
        for _ in range(40):
            for _ in range(rng.integers(1, 5)):
                slot, candidate = rng.integers(1, k), rng.choice(np.setdiff1d(range(90), medoids))
                moved, _ = yield slot, candidate
                assert medoids[slot] == candidate
                assert moved == pytest.approx(reference.loss(D, medoids, weights))
            loss, _ = yield "descend in place" if rng.random() < 0.5 else "descend"
            assert loss <= moved + 1e-9
            assert loss == pytest.approx(reference.loss(D, medoids, weights))
            if rng.random() < 0.3:
                yield "keep"
                kept = set(medoids)
            else:
                loss, _ = yield "undo"
                assert set(medoids) == kept
                assert loss == pytest.approx(reference.loss(D, medoids, weights))
            assert medoids[0] == 0
        yield None

    play(D, medoids, steps(), weights, n_fixed=1)


def test_a_trial_repairs_its_move_and_costs_what_it_changes(rng):
    """In separate groups, the one way down is back. The work must not grow with their number."""
    work = []
    for k in (20, 160):
        D = reference.distances(np.repeat(np.arange(k) * 20.0, 9)[:, None] + rng.random((9 * k, 1)))
        best = np.arange(k) * 9 + [
            D[g : g + 9, g : g + 9].sum(0).argmin() for g in range(0, 9 * k, 9)
        ]
        medoids = best.astype(np.intp)

        def steps(best=best, medoids=medoids):
            _, moving = yield 7, 7 * 9 + (best[7] + 1) % 9
            _, descending = yield "descend"
            assert medoids.tolist() == best.tolist()
            work.append(moving + descending)
            yield None

        play(D, medoids, steps())
    assert work[1] < 2 * work[0]
