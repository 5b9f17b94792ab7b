"""Dask, on a local cluster of two worker processes with one thread each.

python benchmarks/dask_cluster.py [CASE ...]
"""

from __future__ import annotations

import argparse
import threading

import dask.array as da
import numpy as np
from distributed import Client, LocalCluster
from harness import blobs, duration, header, row, timed

import cymedoids as cm

WORKER_BYTES = 600e6


def sorted_partitions(n: int, n_features: int) -> tuple[np.ndarray, da.Array]:
    """Rows in order of their first feature, in 16 partitions from empty to a quarter of all."""
    X = blobs(n, n_features).astype("f4")
    X = X[X[:, 0].argsort()]
    shares = np.array([0, 25, 1, 0, 12, 3, 9, 0.01, 15, 5, 0, 10, 8, 2, 9.99, 0])
    ends = np.rint(shares.cumsum() * n / 100).astype(int)
    return X, da.from_array(X, (tuple(np.diff(ends, prepend=0).tolist()), -1))


def loss(client: Client) -> None:
    header("sorted, uneven and empty partitions", "k", "one machine", "Dask", "rounds", "loss")
    for n, n_features, k in [(1_000_000, 16, 100), (300_000, 2, 100), (200_000, 16, 10)]:
        X, lazy = sorted_partitions(n, n_features)
        lazy = lazy.persist()
        here, expected = timed(lambda X=X, k=k: cm.kmedoids(X, k), repeats=1)
        there, result = timed(lambda lazy=lazy, k=k: cm.kmedoids(lazy, k), repeats=1)
        row(
            *(f"{n:,} × {n_features}", k, duration(here), duration(there), result.n_iter),
            f"{result.loss / expected.loss - 1:+.2%}",
        )


def memory(client: Client) -> None:
    header("data", "all workers' memory limit", "time", "rounds", "workers restarted")
    data = da.random.default_rng(0).random((8_000_000, 64), "f4", chunks=(125_000, 64))
    before = set(client.nthreads())
    seconds, result = timed(lambda: cm.kmedoids(data, 20), repeats=1)
    row(
        *(f"{data.nbytes / 1e9:.1f} GB", f"{2 * WORKER_BYTES / 1e9:.1f} GB", duration(seconds)),
        *(result.n_iter, len(before - set(client.nthreads()))),
    )


def lost_worker(client: Client) -> None:
    header("worker lost", "time", "same medoids and loss")
    data = da.random.default_rng(0).random((2_000_000, 16), "f4", chunks=(100_000, 16))
    seconds, expected = timed(lambda: cm.kmedoids(data, 50), repeats=1)
    row("none", duration(seconds), "")
    failure = threading.Timer(seconds / 2, client.restart_workers, [[min(client.nthreads())]])
    failure.start()
    seconds, result = timed(lambda: cm.kmedoids(data, 50), repeats=1)
    failure.join()
    same = np.array_equal(result.medoids, expected.medoids) and result.loss == expected.loss
    row("halfway", duration(seconds), same)


def bad_value(client: Client) -> None:
    header("NaN in row 123,456, column 7", "error")
    X = blobs(200_000, 16).astype("f4")
    X[123_456, 7] = np.nan
    try:
        cm.kmedoids(da.from_array(X, (20_000, 16)), 10)
    except ValueError as error:
        row("ValueError", error)
    else:
        row("none", "")


CASES = {case.__name__: case for case in (loss, memory, lost_worker, bad_value)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("cases", nargs="*", choices=[*CASES, "all"], default="all")
    cases = parser.parse_args().cases
    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            memory_limit=int(WORKER_BYTES),
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        ) as cluster,
        Client(cluster) as client,
    ):
        for name in CASES if "all" in cases else cases:
            CASES[name](client)
