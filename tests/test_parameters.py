"""Each parameter of `kmedoids` does what it says, and results predict and pickle."""

import itertools
import pickle

import numpy as np
import pytest
import reference
from scipy.spatial.distance import squareform

import cymedoids as cm


@pytest.fixture
def X(rng):
    return rng.random((60, 3))


def test_fixed_medoids_stay_and_come_first(X, method):
    D, fixed = reference.distances(X), [41, 3]
    for init in ("auto", "build", "distsum", "random", [7, 8, 9], [7, 3, 8, 9]):
        result = cm.kmedoids(X, 5, method=method, fixed=fixed, init=init, n_init=2)
        assert result.medoids[:2].tolist() == fixed
        reference.assert_valid(result, D)
        if method != "alternate":
            reference.assert_no_exchange_helps(result, D, n_fixed=2)
    result = cm.kmedoids(X, 2, method=method, fixed=fixed)
    assert (result.medoids.tolist(), result.converged) == (fixed, True)
    assert cm.kmedoids(X, 5, method=method, fixed=[]).loss == cm.kmedoids(X, 5, method=method).loss


def test_no_time_gives_a_valid_start(X, method):
    for init, max_iter in itertools.product(["auto", "build", "distsum", "random"], [None, 0]):
        result = cm.kmedoids(
            X, 5, method=method, init=init, n_init=3, max_iter=max_iter, fixed=[9], time_limit=0
        )
        assert (result.converged, result.medoids[0]) == (False, 9)
        reference.assert_valid(result, reference.distances(X))


def test_time_may_run_out_anywhere(rng, method):
    X = rng.random((700, 4))
    D = cm.pairwise(X)
    start = reference.loss(D, range(25))
    for seconds in np.geomspace(1e-5, 1e-2, 12):
        result = cm.kmedoids(X, 25, method=method, init=range(25), time_limit=seconds)
        reference.assert_valid(result, D)
        assert result.loss <= start * (1 + 1e-12)


def test_ample_time_changes_nothing(X, method):
    result = cm.kmedoids(X, 5, method=method, time_limit=1000)
    assert (result.converged, result.loss) == (True, cm.kmedoids(X, 5, method=method).loss)


def test_more_rounds_lower_the_loss(rng, method):
    X = rng.random((200, 2))
    given = {"method": method, "init": np.argsort(X.sum(axis=1))[:6]}
    start, one, full = (cm.kmedoids(X, 6, max_iter=rounds, **given) for rounds in (0, 1, None))
    assert sorted(start.medoids) == sorted(given["init"])
    assert (start.n_iter, start.n_swaps, start.converged) == (0, 0, False)
    assert start.loss > one.loss >= full.loss
    assert full.converged
    assert full.n_swaps > 0


@pytest.mark.parametrize("method", ["swap", "pam", "alternate"])
def test_restarts_keep_the_best(rng, method):
    X = rng.random((300, 6))
    losses = []
    for n_init in (1, 2, 5, 30):
        result = cm.kmedoids(X, 12, method=method, n_init=n_init)
        reference.assert_valid(result, reference.distances(X))
        losses.append(result.loss)
    assert losses == sorted(losses, reverse=True)
    assert losses[-1] < losses[0]


@pytest.mark.parametrize("init", ["random", "k-medoids++"])
def test_kinds_of_random_state(X, init):
    def start(**given):
        return tuple(cm.kmedoids(X, 9, init=init, max_iter=0, **given).medoids)

    assert start() == start(random_state=0) == start(random_state=np.int32(0))
    assert len({start(random_state=seed) for seed in (0, 1, 2**64 - 1, None, None)}) == 5
    for make in (np.random.default_rng, np.random.RandomState):
        state = make(5)
        assert start(random_state=make(5)) == start(random_state=state) != start(random_state=state)


def test_weights_equal_copies(rng, method):
    for k in (1, 3, 6):
        X, weights = rng.random((40, 3)), rng.integers(1, 5, 40)
        first_copies = np.cumsum(weights) - weights
        weighted = cm.kmedoids(X, k, method=method, sample_weight=weights, init=range(k))
        copies = np.repeat(X, weights, axis=0)
        # Eager exchanges may take another path, but what converged must stay.
        start = weighted.medoids if method in ("swap", "sample") else range(k)
        copied = cm.kmedoids(copies, k, method=method, init=first_copies[start])
        assert copied.loss == pytest.approx(weighted.loss, rel=1e-12)


def test_progress_is_reported_and_changes_nothing(X, method, capsys):
    seen = []
    result = cm.kmedoids(X, 5, method=method, progress=seen.append)
    assert len(seen) > 1
    assert seen[-1] == cm.Progress("done", 1, 1, result.loss)
    assert all(total is None or 0 <= done <= total for _, done, total, _ in seen)
    assert cm.kmedoids(X, 5, method=method, progress=False).loss == result.loss
    assert capsys.readouterr() == ("", "")
    cm.kmedoids(X, 5, method=method, progress=True)
    out, err = capsys.readouterr()
    assert (out, err.count("\n")) == ("", 1)
    assert f"100%  loss {result.loss:g}" in err


def test_an_exception_in_any_report_reaches_the_caller(X, method):
    def stages_of(call):
        seen = []
        call(seen.append)
        return {progress.stage for progress in seen} - {"start"}

    for call in (
        lambda progress: cm.kmedoids(X, 5, method=method, n_init=2, progress=progress),
        lambda progress: cm.choose_k(X, [2, 3], method=method, progress=progress),
        lambda progress: cm.sfc(X, progress=progress),
    ):
        for stage in stages_of(call):

            def refuse(progress, stage=stage):
                if progress.stage == stage:
                    raise LookupError(stage)

            with pytest.raises(LookupError):
                call(refuse)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("metric", ["euclidian", None, 2, ["cosine"]]),
        ("metric_params", [{"p": 2}, 3]),
        ("method", ["clara", None]),
        ("init", [None, 3, [0.5, 1.5], [[0, 1]], [True, False], [[0], [1, 2]]]),
        ("n_init", [0, 1.5, "many"]),
        ("max_iter", [-1, 1.5]),
        ("fixed", [[0, 1, 2], [0, 0], [60], [-1], 0]),
        ("time_limit", [-1, np.nan, "1"]),
        ("random_state", [-1, 2**64, 0.5, "0"]),
        ("n_threads", [0, -1, 1.5]),
        ("progress", ["yes", 1]),
    ],
)
def test_a_bad_value_names_its_parameter(X, name, values):
    for value in values:
        with pytest.raises((ValueError, TypeError), match=name):
            cm.kmedoids(X, 2, **{name: value})


@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean", "manhattan", "cosine"])
def test_a_pickled_result_predicts_without_the_data(rng, metric, kernel_level):
    for k, fitted, later in itertools.product([1, 5, 70], ["f4", "f8"], ["f4", "f8"]):
        X, new = rng.normal(size=(99, 5)).astype(fitted), rng.normal(size=(300, 5)).astype(later)
        result = cm.kmedoids(X, k, metric=metric)
        np.testing.assert_array_equal(result.predict(X), result.labels)
        expected = reference.distances(new, X[result.medoids], metric).argmin(axis=1)
        X[:] = 0
        np.testing.assert_array_equal(pickle.loads(pickle.dumps(result)).predict(new), expected)


@pytest.mark.parametrize("form", ["square", "condensed", "costs"])
def test_predict_after_a_matrix(X, rng, form):
    D, new = cm.pairwise(X), rng.random((7, 60))
    data = {"square": D, "condensed": squareform(D), "costs": D[:30]}[form]
    result = cm.kmedoids(data, 4, metric="costs" if form == "costs" else "precomputed")
    saved = pickle.dumps(result)
    assert len(saved) < data.nbytes / 4
    expected = new[:, result.medoids].argmin(axis=1)
    np.testing.assert_array_equal(pickle.loads(saved).predict(new), expected)
    np.testing.assert_array_equal(result.predict(new[:, result.medoids]), expected)
    with pytest.raises(ValueError, match=r"new must hold.*60 candidates.*4 medoids"):
        result.predict(new[:, :9])
    new[2, result.medoids[1]] = np.nan
    with pytest.raises(ValueError, match=rf"\[2, {result.medoids[1]}\]"):
        result.predict(new)


def test_predict_checks_its_features(X):
    result = cm.kmedoids(X, 4)
    for new, message in [(X[:, :2], "2 features"), (X[0], "two dim"), (X * np.nan, r"\[0, 0\]")]:
        with pytest.raises(ValueError, match=message):
            result.predict(new)
