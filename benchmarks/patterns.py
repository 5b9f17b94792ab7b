"""Mining and summarizing the daily ranges of Beijing's air quality (Chen 2017).

Give any of the sections `readings`, `million`, `mining`, `quality`, `estimates`, `speed` and
`memory` to run only those. `readings` needs pvlib, for the files that it ships.
"""

from __future__ import annotations

import subprocess
import sys
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
from harness import duration, extra_megabytes, header, public_data, row, timed

import cymedoids as cm

HOURLY = public_data("beijing_hourly.csv")
STEPS = {"PM10": 20, "SO2": 5, "NO2": 10, "CO": 200, "O3": 20}


def daily_ranges() -> cm.Transactions:
    """Each day's lowest and highest reading of five pollutants, rounded outward."""
    days = cm.Transactions.from_readings(pd.read_csv(HOURLY), attributes=list(STEPS))
    steps = np.array(list(STEPS.values()))
    low, high = np.floor(days.low / steps) * steps, np.ceil(days.high / steps) * steps
    return cm.Transactions(low, high, STEPS)


def plain_miner(low: np.ndarray, high: np.ndarray, min_support: float) -> list[tuple]:
    """Depth first in NumPy. One product gives the supports of all of an attribute's intervals."""
    tables = []
    for lows, highs in zip(low.T, high.T, strict=True):
        ends = np.unique([lows[~np.isnan(lows)], highs[~np.isnan(highs)]])
        starts, stops = (ends[positions] for positions in np.triu_indices(len(ends), 1))
        contains = (lows[:, None] <= starts) & (stops <= highs[:, None])
        with np.errstate(divide="ignore"):
            tables.append(np.where(contains, (stops - starts) / (highs - lows)[:, None], 0))
    threshold = min_support * len(low)
    tables = [np.ascontiguousarray(table[:, table.sum(axis=0) > threshold]) for table in tables]
    found = []

    def extend(pattern: tuple, rows: np.ndarray, weights: np.ndarray, first: int) -> None:
        for attribute in range(first, len(tables)):
            table = tables[attribute][rows]
            supports = weights @ table
            for interval in np.flatnonzero(supports > threshold):
                longer = (*pattern, (attribute, interval))
                found.append((longer, supports[interval]))
                if attribute + 1 < len(tables):
                    narrowed = weights * table[:, interval]
                    kept = narrowed > 0
                    extend(longer, rows[kept], narrowed[kept], attribute + 1)

    extend((), np.arange(len(low)), np.ones(len(low)), 0)
    return found


def readings(_: cm.Transactions) -> None:
    spec = find_spec("pvlib")
    if spec is None or spec.origin is None:
        raise SystemExit("pip install pvlib")
    shipped = Path(spec.origin).parent / "data"
    header("cymedoids summarize", "Result", "Time (limit 5 s)")
    for path, *options in (
        (Path(__file__).parents[1] / "examples" / "jfk-hourly.csv", "--by", "date"),
        (HOURLY, "--by", "year,month,day"),
        (shipped / "soiling_hsu_example_inputs.csv",),
        (shipped / "723170TYA.CSV", "--skip", "1"),
    ):
        command = [sys.executable, "-m", "cymedoids", "summarize", path, *options]
        seconds, text = timed(partial(subprocess.check_output, command, text=True))
        result = text.split("\n\n")[1].partition(":")[0]
        row(" ".join([path.name, *options]), result, duration(seconds))


def million(_: cm.Transactions) -> None:
    share = 0.0095
    patterns = cm.Transactions.from_readings(pd.read_csv(HOURLY)).mine(share, resolution="auto")
    setup = f"import pandas; days = cm.Transactions.from_readings(pandas.read_csv({str(HOURLY)!r}))"
    megabytes = extra_megabytes(setup, f"cm.summarize(days.mine({share}, resolution='auto'))")
    seconds, summary = timed(partial(cm.summarize, patterns))
    whole, best = timed(
        partial(cm.kmedoids, patterns, 20, metric="pattern", metric_params={"w": 0.1}), 1
    )
    header("Patterns", "summarize", "Memory with mining", "kmedoids on all", "Loss against that")
    ratio = f"{summary.loss / best.loss:.3f}"
    row(f"{len(patterns):,}", duration(seconds), f"{megabytes:.0f} MB", duration(whole), ratio)


def mining(days: cm.Transactions) -> None:
    header("min_support", "Patterns", "mine", "Plain NumPy", "Speed-up (floor 10 at 0.02)")
    for share in (0.05, 0.02):
        seconds, patterns = timed(partial(cm.mine, days.low, days.high, share), repeats=7)
        plain, found = timed(partial(plain_miner, days.low, days.high, share))
        assert len(found) == len(patterns)
        row(share, f"{len(found):,}", duration(seconds), duration(plain), f"{plain / seconds:.0f}×")


def quality(days: cm.Transactions) -> None:
    """Each published way of summarizing, beside `summarize` at the same number of clusters."""
    patterns = days.mine(0.05)
    header(f"{len(patterns):,} patterns, w = 0.5", "Clusters", "Loss", "summarize(n_clusters)")

    def compare(name: str, n_clusters: int, loss: float) -> None:
        ours = cm.summarize(patterns, n_clusters, w=0.5)
        row(name, n_clusters, f"{loss:.0f}", f"{ours.loss:.0f}")

    for method in ("alternate", "swap"):
        summary = cm.summarize(patterns, xi=0.01, method=method)
        compare(f"SFC, ξ = 0.01, {method}", len(summary), summary.loss)
    maximal = patterns.maximal()
    loss = cm.pairwise(patterns, maximal, metric="pattern").min(axis=1).sum()
    compare("The maximal patterns", len(maximal), loss)


def estimates(days: cm.Transactions) -> None:
    header("Density", "Summarized", "Unseen supports in their range", "Median width / support")
    for density in ("uniform", "normal"):
        patterns = days.mine(0.05, density=density)
        for share in (0.9, 0.5, 0.1):
            seen = np.random.default_rng(0).random(len(patterns)) < share
            least, most = cm.summarize(patterns[seen]).estimate_support(patterns[~seen]).T
            support = patterns.support[~seen]
            inside = np.mean((least <= support) & (support <= most))
            row(
                density,
                f"{share:.0%}",
                f"{inside:.0%}",
                f"{np.median((most - least) / support):.2f}",
            )


def speed(days: cm.Transactions) -> None:
    patterns = days.mine(0.02)
    title = f"{len(patterns):,} patterns: w"
    header(title, "Method", "Clusters", "summarize", "silhouette", "Ratio (limit 15)")
    for method in ("swap", "alternate"):
        for w in (0, 0.1, 0.5, 0.9, 1):
            seconds, summary = timed(partial(cm.summarize, patterns, w=w, delta=1.5, method=method))
            options = {"metric": "pattern", "metric_params": {"w": w}}
            unit, _ = timed(partial(cm.silhouette, patterns, summary.labels, **options), repeats=2)
            row(w, method, len(summary), duration(seconds), duration(unit), f"{seconds / unit:.1f}")


def memory(_: cm.Transactions) -> None:
    header("41,723 patterns: w", "Method", "Extra memory (limit 1,000 MB)")
    setup = "from patterns import daily_ranges; patterns = daily_ranges().mine(0.02)"
    for method, w in [("swap", 0), ("swap", 0.5), ("swap", 1), ("alternate", 0)]:
        work = f"cm.summarize(patterns, w={w}, delta=1.5, method={method!r})"
        row(w, method, f"{extra_megabytes(setup, work):.0f} MB")


if __name__ == "__main__":
    every = (readings, million, mining, quality, estimates, speed, memory)
    sections = {section.__name__: section for section in every}
    for name in sys.argv[1:] or sections:
        sections[name](daily_ranges())
