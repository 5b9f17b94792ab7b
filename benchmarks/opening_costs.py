"""Opening costs with k free: the 15 OR-Library instances (Beasley 1993) beside HiGHS, on one core.

python benchmarks/opening_costs.py        # HiGHS gets up to 60 s an instance
python benchmarks/opening_costs.py 5      # or up to 5 s; with 0 it is left out
"""

from __future__ import annotations

import csv
import gzip
import sys
from functools import partial

import numpy as np
from exact import highs, one_core
from harness import duration, geometric_mean, header, public_data, row, timed

import cymedoids as cm

FOLDER = public_data("orlib_opening_costs")


def read_instance(name: str) -> tuple[np.ndarray, np.ndarray]:
    """Customers × sites, and the opening costs. Capacities and demands are not used."""
    (path,) = FOLDER.glob(f"{name}.txt*")
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt") as file:
        words = file.read().split()
    n_sites = int(words[0])
    costs = np.array(words[2 + 2 * n_sites :], float).reshape(-1, n_sites + 1)[:, 1:]
    return costs, np.array(words[3 : 2 + 2 * n_sites : 2], float)


@one_core()
def main(limit: float) -> None:
    header("Instance", "Size", "k", "`swap`", "Its time", "Proof", "Nodes", "HiGHS", "Ratio")
    ratios = []
    with (FOLDER / "optima.csv").open() as file:
        optima = {line["instance"]: float(line["optimum"]) for line in csv.DictReader(file)}
    for name, optimum in optima.items():
        costs, opening = read_instance(name)
        fit = partial(cm.kmedoids, costs, None, metric="costs", opening_cost=opening, n_threads=1)
        quick_seconds, quick = timed(fit)
        seconds, result = timed(partial(fit, method="exact"))
        assert result.converged
        assert abs(result.loss - optimum) < 0.01
        peer = ["", ""]
        if limit:
            peer_seconds, answer = highs(costs, None, limit, opening)
            ratios.append(peer_seconds / seconds)
            over = "" if answer.status == 0 else "over "
            peer = [over + duration(peer_seconds), f"{over}{ratios[-1]:.0f}"]
        excess = f"{max(quick.loss / result.loss - 1, 0):+.2%}", duration(quick_seconds)
        size = " × ".join(map(str, costs.shape))
        row(name, size, len(result.medoids), *excess, duration(seconds), result.n_iter, *peer)
    if ratios:
        print(f"\nGeometric mean: {geometric_mean(ratios):.1f}")


if __name__ == "__main__":
    main(float(sys.argv[1]) if len(sys.argv) > 1 else 60)
