"""`method="exact"`: the OR-Library beside HiGHS, and proven gaps on the letter data.

python benchmarks/exact.py                                  # about 10 minutes, nearly all HiGHS
python benchmarks/exact.py --instances 1 2 6 --highs-limit 5
python benchmarks/exact.py --highs-limit 0                  # without HiGHS: a few seconds
"""

from __future__ import annotations

import argparse
import csv
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import groupby

import numpy as np
from harness import (
    duration,
    extra_megabytes,
    geometric_mean,
    header,
    letter,
    public_data,
    row,
    timed,
)
from scipy import optimize, sparse
from scipy.sparse.csgraph import shortest_path

import cymedoids as cm


def read_instance(number: int) -> tuple[np.ndarray, int, int]:
    """The distances, k and the published optimum of a p-median problem of Beasley (1985)."""
    (n, _, k), *edges = np.loadtxt(public_data(f"orlib/pmed{number}.txt"), int)
    graph = np.zeros((n, n))
    for i, j, cost in edges:  # the last of a repeated edge counts
        graph[i - 1, j - 1] = graph[j - 1, i - 1] = cost
    with public_data("orlib/optima.csv").open() as file:
        optima = {line["instance"]: int(line["optimum"]) for line in csv.DictReader(file)}
    return shortest_path(graph), int(k), optima[f"pmed{number}"]


def highs(
    costs: np.ndarray, k: int | None, limit: float, opening_costs: np.ndarray | float = 0
) -> tuple[float, optimize.OptimizeResult]:
    """Solve the classic model of ReVelle and Swain. Building it is not timed.

    x[i, j] is the share of point i that site j serves, and the binary y[j] opens site j.
    """
    n, m = costs.shape
    each_point_served = sparse.kron(sparse.eye_array(n), np.ones((1, m)))
    site_of_pair = sparse.kron(np.ones((n, 1)), sparse.eye_array(m))
    matrix = sparse.block_array(
        [
            [each_point_served, None],
            [sparse.eye_array(n * m), -site_of_pair],
            [None, sparse.csr_array(np.ones((1, m)))],
        ],
        format="csc",
    )
    low = np.r_[np.ones(n), np.full(n * m, -np.inf), k or 1]
    high = np.r_[np.ones(n), np.zeros(n * m), k or m]
    start = time.perf_counter()
    result = optimize.milp(
        np.r_[costs.ravel(), np.zeros(m) + opening_costs],
        constraints=optimize.LinearConstraint(matrix, low, high),
        integrality=np.r_[np.zeros(n * m), np.ones(m)],
        bounds=optimize.Bounds(0, 1),
        options={"time_limit": limit},  # its default gap of 0.01% is easier than a proof
    )
    return time.perf_counter() - start, result


@contextmanager
def one_core() -> Iterator[None]:
    """SciPy has no setting for HiGHS's threads, so pin the process where that is possible."""
    if sys.platform != "linux":
        yield
        return
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


@one_core()
def or_library(numbers: list[int], highs_limit: float) -> None:
    print("\nOR-Library p-median problems, on one thread")
    header("Instance", "n", "k", "Optimum", "In 1 s", "Nodes", "Time to proof", "HiGHS", "Ratio")
    found = proven_quickly = proven = highs_proven = 0
    times, ratios = [], []
    for number in numbers:
        costs, k, optimum = read_instance(number)
        solve = partial(cm.kmedoids, costs, k, metric="precomputed", method="exact", n_threads=1)
        quick = solve(time_limit=1)
        seconds, result = timed(partial(solve, time_limit=60))
        assert result.lower_bound <= optimum <= result.loss
        found += quick.loss == optimum
        proven_quickly += quick.converged
        proven += result.converged
        times.append(seconds)
        peer = ["", ""]
        if highs_limit:
            peer_seconds, answer = highs(costs, k, highs_limit)
            highs_proven += answer.success
            ratios.append(min(peer_seconds, highs_limit) / seconds)
            shown = duration(peer_seconds) if answer.success else f"over {highs_limit:g} s"
            peer = [shown, f"{ratios[-1]:,.0f}×"]
        state = "proven" if quick.converged else "found" if quick.loss == optimum else "missed"
        proof = duration(seconds) if result.converged else "over 60 s"
        row(f"pmed{number}", len(costs), k, optimum, state, result.n_iter, proof, *peer)

    print(f"\nOf {len(numbers)}, in 1 s {found} were found and {proven_quickly} proven; ", end="")
    print(f"in 60 s {proven} were proven.")
    print(f"Time to proof: {duration(geometric_mean(times))} in geometric mean, ", end="")
    print(f"{duration(max(times))} at most.")
    if ratios:
        print(f"HiGHS solved {highs_proven} in {highs_limit:g} s each. With its time-outs ", end="")
        print(f"counted at that limit, the geometric mean ratio is {geometric_mean(ratios):,.0f}×.")


def tsplib(seed: int = 0) -> None:
    """Plane coordinates of Reinelt (1991), with distances rounded down."""
    print("\nTSPLIB: the loss above the best known, under the default amount of work")
    header("Method", "Mean", "Worst", "Within 0.1%", "Proven", "Mean time")
    with public_data("tsplib/best.csv").open() as file:
        cases = list(csv.DictReader(file))
    for method in ("swap", "exact"):
        excesses, times, proven = [], [], 0
        for name, group in groupby(cases, lambda case: case["instance"]):
            text = public_data(f"tsplib/{name}.tsp").read_text().split("NODE_COORD_SECTION")[1]
            places = np.array(text.replace("EOF", "").split(), float).reshape(-1, 3)[:, 1:]
            solve = partial(
                cm.kmedoids, np.floor(cm.pairwise(places)), metric="precomputed", random_state=seed
            )
            for case in group:
                seconds, result = timed(partial(solve, int(case["k"]), method=method), repeats=1)
                excesses.append(result.loss / int(case["best"]) - 1)
                times.append(seconds)
                proven += result.lower_bound == result.loss
        row(
            method,
            f"{np.mean(excesses):.3%}",
            f"{max(excesses):.3%}",
            f"{np.sum(np.array(excesses) <= 1e-3)} of {len(cases)}",
            proven,
            duration(float(np.mean(times))),
        )


def letter_gaps(n: int = 5000) -> None:
    matrix = cm.pairwise(letter(n).astype(np.float32))
    print(f"\n{n:,} rows of letter, as a float32 matrix of {matrix.nbytes / 1e6:.0f} MB")
    header("k", "Limit", "Loss", "Proven gap", "Time", "Swap", "Times swap", "Extra memory")
    for k in (10, 100):
        solve = partial(cm.kmedoids, matrix, k, metric="precomputed")
        swap_seconds, _ = timed(partial(solve, method="swap"), repeats=5)
        for name, limit in [("max_gap=0.01", {"max_gap": 0.01}), ("default", {})]:
            seconds, result = timed(partial(solve, method="exact", **limit))
            memory = extra_megabytes(
                f"matrix = cm.pairwise(letter({n}).astype(np.float32))",
                f"cm.kmedoids(matrix, {k}, metric='precomputed', method='exact', **{limit})",
            )
            row(
                k,
                name,
                f"{result.loss:,.2f}",
                "optimum" if result.converged else f"{result.gap:.2%}",
                duration(seconds),
                duration(swap_seconds),
                f"{seconds / swap_seconds:.1f}×",
                f"{memory:.0f} MB",
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--instances", type=int, nargs="*", default=range(1, 41), help="1 to 40")
    parser.add_argument("--highs-limit", type=float, default=15, help="seconds; 0 leaves HiGHS out")
    parser.add_argument("--no-letter", action="store_true", help="leave the letter data out")
    parser.add_argument("--tsplib", type=int, metavar="SEED", help="add the 63 TSPLIB cases")
    arguments = parser.parse_args()
    if arguments.tsplib is not None:
        tsplib(arguments.tsplib)
    if arguments.instances:
        or_library(list(arguments.instances), arguments.highs_limit)
    if not arguments.no_letter:
        letter_gaps()
