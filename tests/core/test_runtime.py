"""Threads, forks, Ctrl-C and memory."""

import _thread
import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from marks import linux, own_allocator

import cymedoids as cm
from cymedoids._validation import check_threads


def tied_data(n=1500):
    return np.random.default_rng(0).integers(0, 6, (n, 4)) * 0.1


def outcome(data, k=7, **given):
    if given.get("method") == "exact":
        given["max_iter"] = 1
        data = data[:300]
    result = cm.kmedoids(data, k, **given)
    return result.medoids.tolist(), result.labels.tolist(), result.loss, result.n_swaps


def run_python(program):
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("k", [1, 7, 150])
@pytest.mark.parametrize("metric", ["manhattan", "costs"])
def test_threads_change_nothing(method, k, metric):
    X = tied_data()
    data = X if metric == "manhattan" else cm.pairwise(X.astype("f4"))
    one, two, eight = (
        outcome(data, k, metric=metric, method=method, n_threads=n) for n in (1, 2, 8)
    )
    assert one == two == eight


def test_threads_change_no_distance_silhouette_or_prediction():
    X, weights = tied_data(), np.arange(1500) / 7
    result = cm.kmedoids(X, 40)
    for function in (
        lambda n: cm.pairwise(X, n_threads=n),
        lambda n: cm.silhouette(X, result.labels, sample_weight=weights, n_threads=n),
        lambda n: result.predict(np.tile(X, (20, 1)), n_threads=n),
    ):
        expected = function(1)
        assert np.array_equal(function(2), expected)
        assert np.array_equal(function(8), expected)


@linux
@pytest.mark.parametrize("n_threads", [1, 3])
def test_threads_are_used_and_end_with_the_call(rng, n_threads):
    def threads():
        return set(os.listdir("/proc/self/task"))

    before, seen = threads(), set()
    cm.kmedoids(
        rng.random((4000, 8)), 5, n_threads=n_threads, progress=lambda _: seen.update(threads())
    )
    assert len(seen - before) == n_threads - 1
    deadline = time.monotonic() + 5  # the list lags a moment behind a join
    while threads() - before and time.monotonic() < deadline:
        time.sleep(0.001)
    assert threads() <= before


def test_the_environment_caps_only_the_default(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    cores = check_threads(None)
    for value, expected in [("1", 1), ("1,4", 1), ("9999", cores), ("0", cores), ("x", cores)]:
        monkeypatch.setenv("OMP_NUM_THREADS", value)
        assert (check_threads(None), check_threads(5)) == (expected, 5)


@linux
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_fits_after_its_parent(method):
    given = {"method": method, "n_threads": 2}
    expected = outcome(tied_data(), **given)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(outcome, [tied_data()], given).get(timeout=60) == expected


def test_fits_from_several_threads(method):
    X = tied_data()

    def fit(seed):
        return outcome(X, method=method, init="random", random_state=seed, n_threads=2)

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(fit, range(6))) == list(map(fit, range(6)))


def assert_interrupted(work):
    """`work` takes minutes; the bound is loose so that a busy machine cannot fail it."""
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell may ignore it
    timer, start = threading.Timer(0.05, _thread.interrupt_main), time.monotonic()
    try:
        with pytest.raises(KeyboardInterrupt):  # noqa: PT012
            timer.start()
            work()
    finally:
        timer.cancel()
        signal.signal(signal.SIGINT, handler)
    assert time.monotonic() - start < 10


@pytest.mark.parametrize("n_threads", [1, 2])
def test_ctrl_c_ends_a_fit(rng, method, n_threads):
    X = rng.random((3000 if method == "exact" else 200_000, 4))
    assert_interrupted(lambda: cm.kmedoids(X, 50, method=method, n_init=10**6, n_threads=n_threads))


def test_ctrl_c_ends_the_other_functions(rng):
    X = rng.random((1_000_000, 2))
    assert_interrupted(lambda: cm.silhouette(X, X[:, 0] < 0.5))
    assert_interrupted(lambda: cm.kmedoids(X, 2, method="alternate", init="distsum"))
    assert_interrupted(lambda: cm.choose_k(X, criterion="silhouette"))
    assert_interrupted(lambda: cm.sfc(X))


MEMORY = """
import contextlib, ctypes, gc, re, resource, sys, numpy as np, cymedoids as cm
from cymedoids import choose_k, sfc  # loaded before memory is watched
from cymedoids._core.solvers.solve import METHODS
def status(field):
    return int(re.search(field + r":\\s+(\\d+)", open("/proc/self/status").read())[1]) * 1024
rng = np.random.default_rng(0)
"""


@linux
@own_allocator
def test_repeated_calls_leak_nothing():
    run_python(
        MEMORY
        + """
class Heap(ctypes.Structure):
    _fields_ = [("fields", ctypes.c_size_t * 10)]
def bytes_in_use():
    gc.collect()
    mallinfo = getattr(ctypes.CDLL(None), "mallinfo2", None)
    if mallinfo is None:
        return status("VmRSS") // 64  # which is coarser
    mallinfo.restype = Heap
    return mallinfo().fields[4] + mallinfo().fields[7]
X, weights = rng.random((40, 3)), rng.random(40)
D = cm.pairwise(X)
bad = D.copy()
bad[5, 9] = np.nan
def refuse(progress):
    raise ValueError
def calls():
    for method in METHODS:
        cm.kmedoids(X, 4, method=method, sample_weight=weights, n_init=2).predict(X)
        cm.kmedoids(D, 4, metric="precomputed", method=method, time_limit=0)
        with contextlib.suppress(ValueError):
            cm.kmedoids(bad, 4, metric="precomputed", method=method)
        with contextlib.suppress(ValueError):
            cm.kmedoids(X, 4, method=method, progress=refuse)
    cm.choose_k(X, [2, 3]), cm.sfc(X), cm.pairwise(X)
def state():
    for _ in range(100):
        calls()
    references = [sys.getrefcount(each) for each in (X, D, bad, weights, refuse)]
    return bytes_in_use(), sys.getallocatedblocks(), references
state()
before, after = state(), state()
assert after[0] - before[0] < 100 * 256 and after[1] - before[1] < 100, (before, after)
assert after[2] == before[2]
"""
    )


@linux
@own_allocator
def test_any_cap_on_memory_gives_the_answer_or_a_memory_error():
    output = run_python(
        MEMORY
        + """
X, wide = rng.random((1200, 3)), rng.random((700, 200))
calls = [
    *(lambda m=m: cm.kmedoids(X, 90, method=m, n_threads=2).loss for m in METHODS if m != "exact"),
    lambda: cm.kmedoids(X[:300], 5, method="exact", max_iter=1, n_threads=2).loss,
    lambda: cm.kmedoids(wide, 3, n_threads=2).loss,
    lambda: cm.silhouette(X, np.arange(1200) % 300, n_threads=2).sum(),
    lambda: cm.choose_k(wide, [2, 3], n_threads=2).score,
    lambda: cm.sfc(X, n_threads=2).loss,
]
limits = resource.getrlimit(resource.RLIMIT_AS)
for call in calls:
    answers = []
    for room in [0, *(2**power for power in range(17, 25))]:
        getattr(ctypes.CDLL(None), "malloc_trim", int)(0)  # musl has none
        resource.setrlimit(resource.RLIMIT_AS, (status("VmSize") + room, limits[1]))
        try:
            answers.append(call())
        except MemoryError as error:
            print(error)
        finally:
            resource.setrlimit(resource.RLIMIT_AS, limits)
    assert answers and np.allclose(answers, call(), rtol=1e-12), answers

resource.setrlimit(resource.RLIMIT_AS, (status("VmSize") + 2**28, limits[1]))
try:
    cm.pairwise(np.zeros(100_000))
except MemoryError as error:
    print(error)
"""
    )
    assert "MB of working memory; use" in output
    assert "74.5 GiB" in output
    assert "need no matrix" in output


@pytest.mark.parametrize("first", ["sfc", "choose_k", "certify", "mine", "plot", "patterns"])
def test_any_part_may_load_first_and_needs_numpy_alone(first):
    run_python(
        f"""
import sys, numpy
before = set(sys.modules)
import cymedoids as cm
assert "cymedoids.patterns" not in sys.modules and set(cm.__all__) <= set(dir(cm))
cm.{first}
from cymedoids import *
loaded = {{name.partition(".")[0] for name in set(sys.modules) - before if "cython" not in name}}
assert loaded <= {{"cymedoids", "numpy", *sys.stdlib_module_names}}, loaded
"""
    )
