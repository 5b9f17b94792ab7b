import ctypes
import itertools
import pickle
import subprocess
import sys
import threading
import time
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from marks import own_allocator
from scipy import LowLevelCallable, sparse

import cymedoids as cm

METHODS = ["pam", "swap", "alternate", "sample", "exact"]
DOUBLES = ctypes.POINTER(ctypes.c_double)
ON_ROWS = ctypes.CFUNCTYPE(ctypes.c_double, DOUBLES, DOUBLES, ctypes.c_ssize_t, ctypes.c_void_p)
ON_IDS = ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_ssize_t, ctypes.c_ssize_t, ctypes.c_void_p)


def letters_apart(a, b, scale=1):
    return scale * len(set(a) ^ set(b))


@pytest.fixture
def costs(rng):
    return rng.random((90, 90)) * (1 - np.eye(90))


def test_strings_predict_and_pickling():
    words = ["cat", "cart", "cast", "dog", "dogs", "god"]
    result = pickle.loads(pickle.dumps(cm.kmedoids(words, 2, metric=letters_apart)))
    assert result.loss == 3
    assert result.predict(["coat", "good"]).tolist() == result.labels[[0, 3]].tolist()
    assert cm.kmedoids(words, 2, metric=letters_apart, metric_params={"scale": 2}).loss == 6


@pytest.mark.parametrize("method", METHODS)
def test_an_asymmetric_function_is_asked_once_a_pair_on_the_calling_thread(costs, method):
    asked, threads = Counter(), set()

    def cost(i, j):
        asked[i, j] += 1
        threads.add(threading.get_ident())
        return costs[i, j]

    options = {"method": method, "n_init": 2, "n_threads": 4}
    result = cm.kmedoids(range(90), 3, metric=cost, **options)
    assert result.loss == pytest.approx(cm.kmedoids(costs, 3, metric="precomputed", **options).loss)
    assert max(asked.values()) == 1
    assert threads == {threading.get_ident()}


def test_other_functions_take_it_too(costs):
    def cost(i, j):
        return costs[i, j]

    labels = np.arange(90) % 3
    assert (cm.pairwise(range(90), range(5), metric=cost) == costs[:, :5]).all()
    np.testing.assert_allclose(
        cm.silhouette(range(90), labels, metric=cost),
        cm.silhouette(costs, labels, metric="precomputed"),
    )
    assert cm.sfc(range(90), metric=cost).loss == cm.sfc(costs, metric="precomputed").loss


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("after", [0, 200])
@pytest.mark.parametrize("kind", [ZeroDivisionError, KeyboardInterrupt])
def test_its_exception_reaches_the_caller_at_once(method, after, kind):
    calls = []

    def failing(a, b):
        calls.append(a)
        if len(calls) > after:
            raise kind("mine")
        return abs(a - b)

    with pytest.raises(kind, match="mine"):
        cm.kmedoids(range(90), 3, metric=failing, method=method)
    assert len(calls) == after + 1


@pytest.mark.parametrize(
    ("function", "error", "message"),
    [
        (lambda a, b: 1 / (1 + abs(a - b)), ValueError, "similarity"),
        (lambda a, b: 1 if a == 20 else abs(a - b), ValueError, "rows 20 and 20.*similarity"),
        (lambda a, b: a - b, ValueError, "returned -1 for rows 0 and 1"),
        (lambda a, b: np.nan, ValueError, "returned nan"),
        (lambda a, b: np.inf if a != b else 0, ValueError, "returned inf"),
        (lambda a, b: None, TypeError, "rows 0 and 1"),
    ],
)
def test_bad_values(function, error, message):
    with pytest.raises(error, match=message):
        cm.kmedoids(range(30), 2, metric=function)


def test_rounding_noise_is_accepted(rng):
    X = rng.normal(size=(30, 9)).astype(np.float32)
    X /= np.linalg.norm(X, axis=1, keepdims=True)
    matrix = cm.pairwise(X, metric=lambda a, b: 1 - a @ b)
    assert not matrix.diagonal().any()
    np.testing.assert_allclose(matrix, cm.pairwise(X, metric="cosine"), atol=1e-6)


def test_what_the_function_receives():
    def manhattan(a, b):
        return abs(a - b).sum()

    rows = [[0, 200], [3, 0]]
    for data in (rows, np.array(rows, np.uint8), pd.DataFrame(rows), sparse.csr_array(rows)):
        assert cm.pairwise(data, metric=manhattan)[0, 1] == 203
    mixed = pd.DataFrame({"word": ["a", "abc"], "x": [1, 5]})
    assert (
        cm.pairwise(mixed, metric=lambda a, b: abs(len(a[0]) * a[1] - len(b[0]) * b[1]))[0, 1] == 14
    )
    assert cm.pairwise(mixed["word"], metric=letters_apart)[0, 1] == 2
    with pytest.raises(ValueError, match="read-only"):
        cm.pairwise(np.ones((2, 2)), metric=lambda a, b: a.sort())
    with pytest.raises(TypeError, match="list of rows"):
        cm.pairwise("word", metric=letters_apart)
    with pytest.raises(ValueError, match="no rows"):
        cm.pairwise([], metric=letters_apart)


def test_a_compiled_function_of_rows_with_user_data(rng):
    def uphill(x, y, n, user):
        return ctypes.cast(user, DOUBLES)[0] * sum(max(y[f] - x[f], 0) for f in range(n))

    scale = ctypes.c_double(3)
    metric = LowLevelCallable(ON_ROWS(uphill), ctypes.cast(ctypes.byref(scale), ctypes.c_void_p))
    X = np.asfortranarray(rng.integers(0, 9, (40, 3)))
    expected = 3 * np.maximum(X[None] - X[:, None], 0).sum(axis=2)
    assert (cm.pairwise(X, metric=metric) == expected).all()
    result = cm.kmedoids(X, 3, metric=metric)
    assert (result.predict(X) == expected[:, result.medoids].argmin(axis=1)).all()
    restored = pickle.loads(pickle.dumps(result))
    assert (restored.labels == result.labels).all()
    with pytest.raises(ValueError, match="does not survive pickling"):
        restored.predict(X)


def test_a_compiled_function_of_ids(costs):
    metric = LowLevelCallable(ON_IDS(lambda i, j, user: costs[i, j]))
    result = cm.kmedoids(np.arange(10, 50), 3, metric=metric)
    assert result.loss == cm.kmedoids(costs[10:50, 10:50], 3, metric="precomputed").loss
    assert (result.predict([0, 1]) == costs[:2, 10 + result.medoids].argmin(axis=1)).all()
    with pytest.raises(ValueError, match=r"np.arange\(n\)"):
        cm.pairwise(costs, metric=metric)
    with pytest.raises(ValueError, match="user_data"):
        cm.pairwise([0], metric=metric, metric_params={"p": 1})
    with pytest.raises(ValueError, match="must have the signature"):
        cm.pairwise([0], metric=LowLevelCallable(ctypes.CFUNCTYPE(ctypes.c_double)(lambda: 0)))


def test_numba_on_several_threads(rng):
    numba = pytest.importorskip("numba")

    @numba.cfunc("float64(CPointer(float64), CPointer(float64), intp, voidptr)")
    def manhattan(x, y, n, user):
        total = 0.0
        for f in range(n):
            total += abs(x[f] - y[f])
        return total

    X = rng.normal(size=(600, 4))
    matrix = cm.pairwise(X, metric=LowLevelCallable(manhattan.ctypes), n_threads=3)
    np.testing.assert_allclose(matrix, cm.pairwise(X, metric="manhattan"))


def test_cffi(rng):
    ffi = pytest.importorskip("cffi").FFI()

    @ffi.callback("double(double *, double *, intptr_t, void *)")
    def manhattan(x, y, n, user):
        return sum(abs(x[f] - y[f]) for f in range(n))

    @ffi.callback("double(intptr_t, intptr_t, void *)")
    def apart(i, j, user):
        return abs(i - j)

    X = rng.normal(size=(40, 3))
    result = cm.kmedoids(X, 3, metric=LowLevelCallable(manhattan), n_threads=2)
    assert result.loss == pytest.approx(cm.kmedoids(X, 3, metric="manhattan").loss)
    assert cm.kmedoids(np.arange(5), 1, metric=LowLevelCallable(apart)).loss == 6


@pytest.mark.parametrize(("method", "n"), [("alternate", 700), ("sample", 1100)])
def test_remembered_pairs_survive_the_growth_of_their_tables(rng, method, n):
    points, asked = rng.integers(0, 300, n).tolist(), Counter()

    def apart(i, j):
        asked[i, j] += 1
        return abs(points[i] - points[j])

    result = cm.kmedoids(range(n), 9, metric=apart, method=method)
    assert max(asked.values()) == 1
    assert len(asked) < n * n
    matrix = cm.pairwise(points)[:, result.medoids]
    assert result.loss == matrix.min(axis=1).sum() == matrix[range(n), result.labels].sum()


PEAK_MEGABYTES = """
import cymedoids as cm

def peak():
    return int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) / 1000

rows, options, before = range({n}), dict(metric=lambda a, b: abs(a - b)), peak()
{call}
print(peak() - before)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize(
    ("n", "call", "most"),
    [
        (15_000, "cm.kmedoids(rows, 20, init='random', max_iter=0, **options)", 100),
        (2500, "cm.kmedoids(rows, 3, method='swap', **options)", 85),  # the matrix takes 50
        (2500, "cm.silhouette(rows, [row % 2 for row in rows], **options)", 25),
    ],
)
@own_allocator
def test_memory_follows_the_job(n, call, most):
    script = PEAK_MEGABYTES.format(n=n, call=call)
    assert float(subprocess.check_output([sys.executable, "-c", script])) < most


def test_choose_k_asks_only_for_the_pairs_that_it_needs():
    asked = Counter()

    def apart(a, b):
        asked[a, b] += 1
        return abs(a - b)

    cm.choose_k(
        range(400), [20, 21], metric=apart, method="alternate", criterion="medoid_silhouette"
    )
    assert len(asked) < 400 * 400 / 2


def test_one_flat_row_is_not_taken_for_several(rng):
    X = rng.normal(size=(20, 3))
    result = cm.kmedoids(X, 2, metric=lambda a, b: abs(a - b).sum())
    for fitted in (result, cm.kmedoids(X, 2)):
        with pytest.raises(ValueError, match=r"pass \[row\]"):
            fitted.predict(X[0])


@pytest.mark.parametrize("method", ["swap", "pam", "exact"])
def test_a_time_limit_is_not_all_spent_on_the_matrix(method):
    calls = itertools.count()

    def apart(a, b):
        if next(calls) == 60_000:  # of the 90,000 pairs
            time.sleep(0.5)
        return abs(a - b)

    options = {"metric": apart, "fixed": [0]}
    stopped = cm.kmedoids(range(300), 12, method=method, time_limit=0.5, **options)
    assert (stopped.method, stopped.converged, stopped.medoids[0]) == (method, False, 0)
    assert stopped.loss == abs(np.arange(300) - stopped.medoids[stopped.labels]).sum()
    assert stopped.loss == cm.kmedoids(range(300), 12, method="alternate", **options).loss


def test_a_time_limit_that_is_not_reached_changes_nothing(costs):
    free = cm.kmedoids(range(90), 5, metric=lambda i, j: costs[i, j])
    timed = cm.kmedoids(range(90), 5, metric=lambda i, j: costs[i, j], time_limit=600)
    assert (timed.medoids.tolist(), timed.converged) == (free.medoids.tolist(), True)


def test_choose_k_stores_no_matrix_that_its_time_limit_cannot_afford():
    calls = itertools.count()

    def apart(a, b):
        next(calls)
        return abs(a - b)

    cm.choose_k(range(2000), [2, 3], metric=apart, criterion="medoid_silhouette", time_limit=0)
    assert next(calls) < 2000 * 2000 / 10
