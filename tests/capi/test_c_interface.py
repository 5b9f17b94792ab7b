"""The C interface gives Python's results, and a status for whatever is wrong."""

import ctypes as ct
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import c_caller as c
import numpy as np
import pytest

import cymedoids as cm
from cymedoids._core.source.declarations import DECLARATIONS
from cymedoids._cores import usable_cores

X = np.random.default_rng(1).normal(size=(40, 3))
D = cm.pairwise(X)
LARGE = np.random.default_rng(2).normal(size=(1500, 4))
METRICS = [
    *["euclidean", "sqeuclidean", "manhattan", "chebyshev", "minkowski", "cosine"],
    *["correlation", "canberra", "hamming", "jaccard", "tanimoto", "dtw"],
]


def assert_same(found, expected):
    assert found.medoids.tolist() == expected.medoids.tolist()
    assert found.labels.tolist() == expected.labels.tolist()
    for name in ("loss", "method", "n_iter", "n_swaps", "converged"):
        assert getattr(found, name) == getattr(expected, name), name
    for name in ("lower_bound", "gap"):
        value = getattr(expected, name)
        np.testing.assert_equal(getattr(found, name), np.nan if value is None else value)


def refused(match):
    return pytest.raises(c.Failure, match=match, check=lambda error: error.status == c.BAD_INPUT)


def laid_out(values, rng):
    """The same values under other strides."""
    spread = np.repeat(values, 2, axis=-1)[..., ::2]
    backwards = np.flip(np.flip(values).copy())
    return [values, np.asfortranarray(values), spread, backwards][rng.integers(4)]


def random_problem(rng):
    """Data, a metric, weights and all the distances. Few different values make ties."""
    n, dtype = int(rng.choice([1, 2, 3, 17, 33, 70])), str(rng.choice(list(c.TYPES)))
    metric = str(rng.choice(["features", "features", "precomputed", "condensed", "costs"]))
    width = {"features": rng.integers(1, 9), "costs": rng.integers(1, 40)}.get(metric, n)
    values = rng.uniform(0, rng.choice([3, 120]), (n, width)).astype(dtype)
    if metric == "features":
        metric = str(rng.choice(METRICS))
    elif metric == "precomputed":
        np.fill_diagonal(values, 0)
    elif metric == "condensed":
        metric, values = "precomputed", values[np.triu_indices(n, 1)].astype(rng.choice(["f", "d"]))
    weights = np.append(1.5, rng.integers(0, 4, n - 1)) if rng.random() < 0.5 else None
    return laid_out(values, rng), metric, weights, cm.pairwise(values, metric=metric)


@pytest.mark.parametrize("seed", range(8))
def test_any_problem_is_solved_as_in_python(seed):
    rng = np.random.default_rng(seed)
    for _ in range(60):
        values, metric, weights, matrix = random_problem(rng)
        k = int(rng.integers(1, min(matrix.shape[1], 8) + 1))
        chosen = rng.permutation(matrix.shape[1])[:k]
        settings = {
            "method": str(rng.choice(c.METHODS)),
            "init": [*c.INITS, chosen, chosen[: k // 2 + 1]][rng.integers(7)],
            "fixed": chosen[::-1][: rng.integers(3)],
            "n_init": int(rng.integers(1, 3)),
            "random_state": int(rng.integers(2**64, dtype=np.uint64)),
            **({"max_iter": int(rng.integers(3))} if rng.random() < 0.3 else {}),
        }
        assert_same(
            c.cluster(c.data(values, metric, weights=weights), k, c.options(**settings)),
            cm.kmedoids(values, k, metric=metric, sample_weight=weights, **settings),
        )


@pytest.mark.parametrize("seed", range(4))
def test_the_steps_on_any_problem(seed):
    rng = np.random.default_rng(100 + seed)
    for _ in range(60):
        values, metric, weights, matrix = random_problem(rng)
        data, (n, m) = c.data(values, metric, weights=weights), matrix.shape
        python = {"metric": metric, "sample_weight": weights}
        for dtype in ("float64", "float32"):
            np.testing.assert_array_equal(c.pairwise(data, (n, m), dtype), matrix.astype(dtype))

        k = int(rng.integers(1, min(m, 8) + 1))
        medoids, labels = np.empty(k, np.intp), np.empty(n, np.intp)
        c.run("build", data, k, medoids)
        built = cm.kmedoids(values, k, method="pam", max_iter=0, **python)
        assert medoids.tolist() == built.medoids.tolist()

        costs, loss = np.empty(n), np.empty(1)
        c.run("assign", data, k, medoids, labels, costs, loss)
        assert (labels.tolist(), loss[0]) == (built.labels.tolist(), built.loss)
        np.testing.assert_array_equal(costs, matrix[:, medoids].min(axis=1))

        n_moved = c.indices([-1])
        c.run("update", data, k, labels, medoids, n_moved)
        assert n_moved[0] == np.sum(medoids != built.medoids)
        assert len(set(medoids)) == k
        weighted = matrix * (np.ones(n) if weights is None else weights)[:, None]
        for cluster, medoid in enumerate(medoids):
            totals = weighted[labels == cluster].sum(axis=0)
            rivals = labels == cluster
            if metric == "costs":
                rivals = np.setdiff1d(np.arange(m), [*medoids, *built.medoids])
            assert (totals[medoid] <= totals[rivals] * (1 + 1e-9)).all()

        if metric != "costs" and np.count_nonzero(np.bincount(labels, weights)) > 1:
            c.run("silhouette", data, k, labels, costs)
            np.testing.assert_array_equal(costs, cm.silhouette(values, labels, **python))


@pytest.mark.parametrize(
    ("metric", "parameters", "named"),
    [
        ("minkowski", [3], {"p": 3}),
        ("haversine", [], {}),
        ("haversine", [2], {"radius": 2}),
        ("dtw", [1], {"window": 1}),
        ("msm", [2, 2, 0.3], {"window": 2, "channels": 2, "c": 0.3}),
        ("twe", [0, 1, 0.5, 0.2], {"nu": 0.5, "lmbda": 0.2}),
        ("nan_euclidean", [1], {"squared": True}),
    ],
)
def test_a_metrics_parameters(metric, parameters, named):
    rows = LARGE[:300, :2] if metric == "haversine" else LARGE[:300]
    expected = cm.pairwise(rows, metric=metric, metric_params=named)
    data = c.data(rows, metric, parameters=parameters)
    for dtype in ("float64", "float32"):
        np.testing.assert_array_equal(c.pairwise(data, (300, 300), dtype), expected.astype(dtype))


@pytest.mark.parametrize(("name", "declared"), DECLARATIONS.items())
def test_c_knows_every_name_and_default(name, declared):
    if declared.reader in ("matrix", "patterns", "mixed", "strings", "whitened"):
        return
    rows = (np.abs(X[:, :2]) * 9).round()
    np.testing.assert_array_equal(
        c.pairwise(c.data(rows, name), (40, 40)), cm.pairwise(rows, metric=name)
    )


def test_distances_are_not_clustered_as_features_by_mistake():
    with refused("like a matrix of distances"):
        c.cluster(c.data(D), 2)
    assert c.cluster(c.data(D, "l2"), 2).loss == cm.kmedoids(D, 2, metric="l2", n_init=1).loss


@pytest.mark.parametrize(
    ("metric", "name", "table"),
    [("seuclidean", "V", X.var(axis=0)), ("mahalanobis", "VI", np.linalg.inv(np.cov(X.T)))],
)
def test_variances_are_parameters(metric, name, table):
    expected = cm.pairwise(X, metric=metric, metric_params={name: table})
    for candidates in (None, X[:7]):
        data = c.data(X, metric, parameters=table.ravel(), candidates=candidates)
        found = c.pairwise(data, (40, 40 if candidates is None else 7))
        np.testing.assert_allclose(found, expected[:, : found.shape[1]], 1e-12)
    with refused(f"{name} needs {table.size} values"):
        c.cluster(c.data(X, metric), 2)


def test_substitution_costs_follow_the_parameters():
    codes, costs = np.array([[0, 1, 2], [0, 2, np.nan]]), np.abs(np.arange(3)[:, None] - range(3))
    data = c.data(codes, "optimal_matching", parameters=[5, 2, *costs.ravel()])
    assert c.pairwise(data, (2, 2))[0, 1] == 5
    with refused(r"\[0, 2\] is 3: a state"):
        c.cluster(c.data(codes + 1, "optimal_matching", parameters=[5, 2, *costs.ravel()]), 1)
    with refused("the same both ways"):
        c.cluster(c.data(codes, "optimal_matching", parameters=[5, 2, *np.triu(costs).ravel()]), 1)


def test_a_symmetric_function_is_asked_in_one_order():
    asked = set()
    first = c.callback(lambda i, j: asked.add((i, j)) or D[i, j], 40)
    data = c.struct(first=c.Data, symmetric=ct.c_int)(first, 1)
    data.first.size = ct.sizeof(data)
    np.testing.assert_array_equal(c.pairwise(data, (40, 40)), D)
    assert all(i <= j for i, j in asked)


def test_packed_bits_and_small_degrees_are_taken_when_declared():
    bits = c.data(np.packbits(D > 2, axis=1), "hamming", parameters=[1])
    assert (c.pairwise(bits, (40, 40)) == cm.pairwise(D > 2, metric="hamming")).all()
    places = c.data(np.array([[0.0, 0], [1, 0]]), "haversine", parameters=[180 / np.pi, 0])
    assert c.pairwise(places, (2, 2))[0, 1] == pytest.approx(1)


def test_gower_takes_a_type_and_a_weight_for_each_column():
    rows = np.array([[0, 7, 0], [0.25, 7, 0], [np.nan, 9, 1]])
    found = c.pairwise(c.data(rows, "gower", parameters=[0, 1, 1, 2, 2, 1]), (3, 3))
    np.testing.assert_allclose(found, [[0, 0.25 / 3, 1], [0.25 / 3, 0, 1], [1, 1, 0]])


def test_new_rows_are_assigned_to_the_medoids_rows():
    fit = cm.kmedoids(LARGE[:500], 6)
    labels = np.empty(1000, np.intp)
    data = c.data(LARGE[500:], candidates=LARGE[fit.medoids])
    c.run("assign", data, 6, c.indices(range(6)), labels, None, None)
    assert labels.tolist() == fit.predict(LARGE[500:]).tolist()


@pytest.mark.parametrize("metric", ["precomputed", "costs"])
def test_a_distance_function_is_its_matrix(method, metric, rng):
    costs = rng.random((30, 30 if metric == "precomputed" else 12))
    np.fill_diagonal(costs, 0)
    data = c.callback(lambda i, j: costs[i, j], 30, n_sites=12 if metric == "costs" else 0)
    np.testing.assert_array_equal(c.pairwise(data, costs.shape), costs)
    expected = cm.kmedoids(costs, 4, metric=metric, method=method)
    found = c.cluster(data, 4, c.options(method))
    assert (found.medoids.tolist(), found.loss) == (expected.medoids.tolist(), expected.loss)


def test_a_function_gets_its_pointer_and_is_stored_unless_it_is_cheap():
    def count_calls(nanoseconds):
        seen = []
        distance = c.Distance(lambda i, j, user: seen.append(user) or D[i, j])
        data = c.fill(c.callback(None, 40, user=1234, nanoseconds=nanoseconds), distance=distance)
        c.cluster(data, 3, c.options("pam"))
        assert set(seen) == {1234}
        return len(seen)

    assert count_calls(0) < 1.05 * D.size < count_calls(0.1)


def test_candidates(method):
    allowed, given = list(range(5, 40, 3)), {"fixed": [0], "init": [8]}
    options = c.with_candidates(c.options(method, **given), allowed)
    found = c.cluster(c.data(X), 4, options)
    assert set(found.medoids) <= {0, *allowed}
    assert_same(found, cm.kmedoids(X, 4, method=method, candidates=allowed, n_init=1, **given))
    with refused("name only 13"):
        c.cluster(c.data(X), 14, options)
    with refused("9 is not among the candidates"):
        c.cluster(c.data(X), 2, c.with_candidates(c.options(init=[9]), allowed))
    with refused("outside 0 to 39"):
        c.cluster(c.data(X), 1, c.with_candidates(c.options(), [40]))


def test_a_row_with_many_gaps_is_no_medoid(method):
    rows = (X - X.min(axis=0)) / np.ptp(X, axis=0)
    rows[7] = 0.5, np.nan, np.nan
    found = c.cluster(c.data(rows, "gower", parameters=[0, 1] * 3), 1, c.options(method))
    assert found.medoids == cm.kmedoids(rows, 1, metric="gower", method=method).medoids
    assert (found.medoids == 7) == (method == "pam")


def test_sampling_proper():
    rows = np.random.default_rng(3).normal(size=(30_000, 2))
    found = c.cluster(c.data(rows), 3, c.options("sample"))
    assert_same(found, cm.kmedoids(rows, 3, method="sample"))


def test_the_exact_method_stops_at_its_gap(rng):
    costs = rng.random((60, 60))
    found = c.cluster(c.data(costs, "costs"), 5, c.options("exact", max_gap=0.3))
    assert 0 < found.gap <= 0.3
    assert_same(found, cm.kmedoids(costs, 5, metric="costs", method="exact", max_gap=0.3))


def test_running_out_of_time_is_no_failure(method):
    found = c.cluster(c.data(LARGE), 5, c.options(method, time_limit=0))
    assert not found.converged
    assert found.loss == pytest.approx(cm.pairwise(LARGE, LARGE[found.medoids]).min(1).sum())


def test_a_warm_start_may_use_one_array_for_both():
    medoids, labels = c.indices([5, 6, 7]), np.empty(40, np.intp)
    options = c.fill(c.options(fixed=[7], max_iter=0), initial=medoids, n_initial=3)
    assert c.raw("cluster", None, c.data(X), 3, options, medoids, labels, None) == c.OK
    assert medoids.tolist() == [7, 5, 6]


def test_progress_arrives_on_the_calling_thread():
    seen = []

    def poll(progress, user):
        seen.append((progress[0].stage, progress[0].loss, user, threading.get_ident()))
        return 0

    found = c.cluster(c.data(LARGE), 5, call=c.new(c.Call, poll=c.Poll(poll), user=77))
    assert seen[-1][:2] == (b"done", found.loss)
    assert {event[2:] for event in seen} == {(77, threading.get_ident())}


def test_polling_cancels(method):
    call = c.new(c.Call, poll=c.Poll(lambda progress, user: 1))
    with pytest.raises(c.Failure, match="cancelled") as caught:
        c.cluster(c.data(LARGE), 5, c.options(method), call)
    assert caught.value.status == c.CANCELLED


def test_one_thread_keeps_a_function_on_the_calling_thread():
    def threads_seen(n_threads):
        seen = set()
        data = c.callback(lambda i, j: seen.add(threading.get_ident()) or abs(i - j), 300)
        data.nanoseconds = 1000
        c.cluster(data, 2, call=c.new(c.Call, n_threads=n_threads))
        return seen

    assert threads_seen(1) == {threading.get_ident()}
    assert len(threads_seen(2)) == min(2, usable_cores())


def test_calls_from_several_threads_at_once():
    data = c.data(LARGE)
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda k: c.cluster(data, k), range(2, 10)))
    for k, each in enumerate(found, 2):
        assert_same(each, cm.kmedoids(LARGE, k))


def test_a_call_ends_while_another_thread_holds_the_gil(method):
    result, out = c.new(c.Result), np.empty((2, 1500), np.intp)
    arguments = (None, c.data(LARGE), 5, c.options(method, max_iter=2), *out, result)
    thread = threading.Thread(target=c.raw, args=("cluster", *arguments))
    interval, deadline = sys.getswitchinterval(), time.monotonic() + 60
    sys.setswitchinterval(1000)
    try:
        thread.start()  # returns once the thread gives up the GIL, which is for the call
        while result.loss == 0 and time.monotonic() < deadline:
            pass
        loss = result.loss
    finally:
        sys.setswitchinterval(interval)
    thread.join()
    assert loss > 0


def test_python_callers_never_load_the_c_interface():
    program = "import sys, cymedoids as cm; cm.get_include(); print(*sys.modules)"
    assert b"_capi" not in subprocess.check_output([sys.executable, "-c", program])


def valid_arguments():
    labels, medoids = c.indices([0, 1] * 20), c.indices([0, 1])
    return {
        "pairwise": {"out": np.empty((40, 40)), "type": 1, "row_stride": 320},
        "assign": {"k": 2, "medoids": medoids, "labels": labels, "costs": None, "loss": None},
        "update": {"k": 2, "labels": labels, "medoids": medoids, "n_moved": None},
        "build": {"k": 2, "medoids": medoids},
        "cluster": {"k": 2, "options": None, "medoids": medoids, "labels": labels, "result": None},
        "silhouette": {"k": 2, "labels": labels, "out": np.empty(40)},
    }


def changed(values, place, value):
    values = values.copy()
    values[place] = value
    return values


def with_array(values=X, metric="euclidean", **fields):
    data = c.data(values, metric)
    c.fill(data.array, **fields)
    return data


BAD_DATA = [
    ("data is NULL", None),
    ("data->size is 0", c.data(X, size=0)),
    ("data->size", c.data(X, size=2**31)),
    ("data->kind is 9", c.data(X, kind=9)),
    ("NULL pointer", c.data(X, array=c.Array(None, 1, 40, 3, 24, 8))),
    ("type 0", with_array(type=0)),
    ("no rows", with_array(n_rows=0)),
    ("no columns", with_array(n_columns=-1)),
    ("each side", with_array(n_rows=2**31)),
    ("not aligned", with_array(row_stride=3, column_stride=1)),
    ("not aligned", c.data(X, array=c.Array(X.ctypes.data + 1, 1, 39, 3, 24, 8))),
    ("cannot be right", with_array(row_stride=0, column_stride=0)),
    ("cannot be right", with_array(row_stride=2**62)),
    ("data->metric is NULL", c.fill(c.data(X), metric=None)),
    ("another kind of data", c.fill(c.data(X), metric=b"precomputed")),
    ("unknown metric 'nearness'", c.data(X, "nearness")),
    ("needs Python", c.data(X, "pattern")),
    ("parameters must be at least 0", c.data(X, n_parameters=-1)),
    ("parameters is NULL", c.fill(c.data(X, "minkowski", parameters=[3]), parameters=None)),
    ("fewer parameters", c.data(X, parameters=[3])),
    ("p must be positive", c.data(X, "minkowski", parameters=[np.nan])),
    ("two parameters", c.data(X, "gower")),
    (r"\[0, 1\].*holds codes", c.data(X, "gower", parameters=[0, 1, 1, 1, 0, 1])),
    ("holds 0 and 1", c.data(X * 0, "gower", candidates=X * 0 + 2, parameters=[2, 1] * 3)),
    ("have 2 features", c.data(X, candidates=X[:, :2])),
    ("is for features", c.data(D, "precomputed", candidates=X)),
    (r"\[7, 1\] is NaN", c.data(changed(X, (7, 1), np.nan))),
    (r"\[7, 1\] is infinite", c.data(X, candidates=changed(X, (7, 1), np.inf))),
    (r"\[7, 1\].*would be rounded", c.data(changed(X.astype(np.int64), (7, 1), 2**53 + 1))),
    ("would be rounded", c.data(X, candidates=changed(X.astype(np.int64), (7, 1), 2**63 - 1))),
    ("needs a square", c.data(X, "precomputed")),
    ("diagonal", c.data(D + 1, "precomputed")),
    ("lower triangle", c.data(np.triu(D), "precomputed")),
    ("upper triangle", c.data(np.tril(D), "precomputed")),
    ("may be radians", c.data(X[:, :2] / 4, "haversine")),
    ("like packed bits", c.data(np.packbits(D > 2, axis=1), "hamming")),
    ("are uint8", c.data(X, "jaccard", parameters=[1])),
    ("cannot be negative", c.data(X, "tanimoto")),
    (r"\[8, 31\]", c.data(changed(D, (8, 31), np.nan), "precomputed")),
    (r"\[8, 31\]", c.data(changed(D, (8, 31), -1), "precomputed")),
    ("not 1 by 780", c.data(D[np.triu_indices(40, 1)], "precomputed", n_points=39)),
    ("no rows", c.data(np.ones(780), "precomputed", n_points=0)),
    ("FLOAT64 or", c.data(np.ones(780, np.int32), "precomputed")),
    (r"weights\[3\] is -1", c.data(X, weights=changed(np.ones(40), 3, -1))),
    (r"weights\[3\]", c.data(X, weights=changed(np.ones(40), 3, np.nan))),
    (r"weights\[3\]", c.data(X, weights=changed(np.ones(40), 3, 1e19))),
    ("all zero", c.data(X, weights=np.zeros(40))),
    ("distance is NULL", c.new(c.Data, kind=c.FUNCTION, n_points=40)),
    ("n_points must be at least 1", c.callback(max, 0)),
    ("n_sites must be at least 0", c.callback(max, 40, n_sites=-1)),
    ("nanoseconds", c.callback(max, 40, nanoseconds=np.nan)),
    ("returned -?nan", c.callback(lambda i, j: np.nan if i == 30 else abs(i - j), 40)),
    ("to itself", c.callback(lambda i, j: 1, 40)),
]


@pytest.mark.parametrize(("message", "data"), BAD_DATA, ids=[case[0] for case in BAD_DATA])
def test_every_function_refuses_bad_data(message, data):
    for name in valid_arguments():
        arguments = valid_arguments()[name]
        with refused(message):
            c.run(name, data, *arguments.values())
        assert name != "update" or arguments["medoids"].tolist() == [0, 1]
        assert c.raw(name, None, data, *arguments.values()) == c.BAD_INPUT


@pytest.mark.parametrize(
    ("names", "argument", "value", "message"),
    [
        ("assign update build cluster silhouette", "k", 0, "n_clusters must be at least 1"),
        ("assign update build cluster silhouette", "k", 41, "only 40 candidates"),
        ("assign update build cluster", "medoids", None, "medoids is NULL"),
        ("assign update cluster silhouette", "labels", None, "labels is NULL"),
        ("pairwise silhouette", "out", None, "out .*NULL"),
        ("assign update", "medoids", c.indices([0, 40]), r"medoids\[1\] is 40"),
        ("assign update", "medoids", c.indices([-1, 4]), r"medoids\[0\] is -1"),
        ("assign update", "medoids", c.indices([4, 4]), "4 more than once"),
        ("update silhouette", "labels", c.indices([0] * 39 + [2]), r"labels\[39\] is 2"),
        ("update silhouette", "labels", c.indices([-1] * 40), r"labels\[0\] is -1"),
        ("silhouette", "labels", c.indices([1] * 40), "at least two"),
        ("pairwise", "type", 3, "type must be"),
        ("pairwise", "row_stride", 40, "in bytes, must be at least 320"),
        ("pairwise", "row_stride", 324, "not aligned"),
        ("cluster", "result", c.Result(), "result->size is 0"),
        ("cluster", "options", c.Options(), "options->size is 0"),
        ("cluster", "options", c.fill(c.options(), method=6), "method cannot be 6"),
        ("cluster", "options", c.fill(c.options(), init=-1), "init cannot be -1"),
        ("cluster", "options", c.options(n_init=-1), "n_init must be at least 0"),
        ("cluster", "options", c.options(max_iter=-2), "max_iter"),
        ("cluster", "options", c.options(time_limit=-0.5), "time_limit"),
        ("cluster", "options", c.options(time_limit=np.nan), "time_limit"),
        ("cluster", "options", c.options("exact", max_gap=1.5), "max_gap must be between"),
        ("cluster", "options", c.options(max_gap=0.1), "max_gap needs"),
        ("cluster", "options", c.options(fixed=[1, 2, 3]), "fixed has 3 indices"),
        ("cluster", "options", c.options(fixed=[1, 1]), "more than once"),
        ("cluster", "options", c.options(fixed=[40]), "outside 0 to 39"),
        ("cluster", "options", c.options(n_fixed=-1), "fixed must be at least 0"),
        ("cluster", "options", c.fill(c.options(fixed=[1]), fixed=None), "fixed is NULL"),
        ("cluster", "options", c.options(init=[1, 2], fixed=[3]), "have 3 indices"),
        ("cluster", "options", c.options(init=[1, -2]), "outside 0 to 39"),
        ("cluster", "options", c.fill(c.options(init=[1, 2]), init=1), "start of its own"),
    ],
)
def test_bad_arguments_are_refused(names, argument, value, message):
    for name in names.split():
        c.run(name, c.data(X), *valid_arguments()[name].values())
        with refused(message):
            c.run(name, c.data(X), *{**valid_arguments()[name], argument: value}.values())


def test_other_refusals():
    with refused("n_threads must be at least 0"):
        c.cluster(c.data(X), 2, call=c.new(c.Call, n_threads=-1))
    with refused("not to sites"):
        c.run("silhouette", c.data(D, "costs"), *valid_arguments()["silhouette"].values())
    with refused("too large for CYMEDOIDS_FLOAT32"):
        c.pairwise(c.data(X * 1e50), (40, 40), "float32")
    unsized = c.Call(message=b"untouched")
    assert c.raw("build", unsized, c.data(X), 1, c.indices([0])) == c.BAD_INPUT
    assert unsized.message == b"untouched"


def test_a_longer_struct_is_served_until_it_sets_a_new_field():
    options = c.struct(known=c.Options, room=ct.c_int64 * 64, new=ct.c_int64)(c.options("pam"))
    result = c.struct(known=c.Result, room=ct.c_int64 * 64, new=ct.c_int64)(c.new(c.Result))
    options.known.size, result.known.size = ct.sizeof(options), ct.sizeof(result)
    arguments = (c.data(X), 2, options, *np.empty((2, 40), np.intp), result)
    c.run("cluster", *arguments)
    assert result.known.loss == cm.kmedoids(X, 2, method="pam").loss
    assert (result.known.size, result.new) == (ct.sizeof(result), 0)
    options.new = 1
    with refused("upgrade cymedoids"):
        c.run("cluster", *arguments)
