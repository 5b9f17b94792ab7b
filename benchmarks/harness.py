"""What the benchmarks share: data, timing and tables.

Every script takes `--data FOLDER`, the folder of the public data that docs/benchmarks.md lists.
Importing this module takes that option out of `sys.argv`, so the scripts parse only their own.
"""

from __future__ import annotations

import argparse
import math
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np

_parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
_parser.add_argument("--data", type=Path, default=Path("data"))
_options, sys.argv[1:] = _parser.parse_known_args()
DATA_FOLDER = _options.data.resolve()


def public_data(name: str) -> Path:
    """The file or folder of that name in the data folder."""
    path = DATA_FOLDER / name
    if not path.exists():
        sys.exit(f"{path} is missing. Pass --data FOLDER; docs/benchmarks.md says what it holds.")
    return path


def letter(n: int = 20_000) -> np.ndarray:
    """The first rows of the UCI letter data (Frey and Slate 1991): 16 integer features."""
    path = public_data("letter.csv")
    return np.loadtxt(path, delimiter=",", skiprows=1, usecols=range(1, 17), max_rows=n)


def air_quality(n: int) -> np.ndarray:
    """The first whole hours of Beijing's air quality (Chen 2017), standardized, in time order."""
    path = public_data("beijing_hourly.csv")
    readings = np.genfromtxt(path, delimiter=",", skip_header=1, usecols=[*range(5, 15), 16])
    readings = readings[np.isfinite(readings).all(axis=1)][:n]
    return (readings - readings.mean(axis=0)) / readings.std(axis=0)


def blobs(n: int, n_features: int, n_centres: int = 50, seed: int = 0) -> np.ndarray:
    """Overlapping Gaussian groups of unequal size and spread."""
    rng = np.random.default_rng(seed)
    centres = rng.normal(size=(n_centres, n_features)) * 3
    group = rng.choice(n_centres, n, p=rng.dirichlet(np.full(n_centres, 3.0)))
    points = rng.standard_normal((n, n_features))
    points *= rng.uniform(0.5, 1.5, n_centres)[group, None]
    points += centres[group]
    return points


def timed(work: Callable[[], Any], repeats: int = 3, budget: float = 3.0) -> tuple[float, Any]:
    """The best seconds of up to `repeats` runs, fewer once `budget` is spent, and the result."""
    best, spent, result = math.inf, 0.0, None
    for _ in range(repeats):
        result = None  # a large result must not be held while the next is made
        start = time.perf_counter()
        result = work()
        seconds = time.perf_counter() - start
        best, spent = min(best, seconds), spent + seconds
        if spent > budget:
            break
    return best, result


def extra_megabytes(setup: str, work: str) -> float:
    """How far `work` raises the resident memory of a fresh process after `setup`. Linux only."""
    program = f"""
import re, numpy as np, cymedoids as cm
from harness import *
def status(field):
    return int(re.search(field + r":\\s+(\\d+)", open("/proc/self/status").read())[1]) * 1024
{setup}
open("/proc/self/clear_refs", "w").write("5")
before = status("VmRSS")
{work}
print((status("VmHWM") - before) / 1e6)
"""
    command = [sys.executable, "-c", program, "--data", DATA_FOLDER]
    return float(subprocess.check_output(command, cwd=Path(__file__).parent))


def geometric_mean(ratios: Iterable[float]) -> float:
    return float(np.exp(np.mean(np.log(list(ratios)))))


def header(*columns: str) -> None:
    print()
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def times(ratio: float) -> str:
    """A speed-up to two digits, which is as far as it repeats."""
    rounded = float(f"{ratio:.2g}")
    return f"{rounded:.1f}×" if 1 <= rounded < 10 else f"{rounded:,g}×"


def duration(seconds: float) -> str:
    if seconds < 1e-3:
        return f"{seconds * 1e6:.0f} µs"
    return f"{seconds * 1e3:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"
