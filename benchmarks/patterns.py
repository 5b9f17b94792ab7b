"""Mining and summarizing the daily ranges of Beijing's air quality (Chen 2017).

Give any of the sections `mining`, `quality`, `speed` and `memory` to run only those.
"""

from __future__ import annotations

import sys
from functools import partial

import numpy as np
from harness import OUTSIDE_DATA, duration, extra_megabytes, header, row, timed

import cymedoids as cm

FILE = OUTSIDE_DATA / "beijing_daily_ranges.csv"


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


def mining(days: cm.Transactions) -> None:
    header("min_support", "Patterns", "mine", "Plain NumPy", "Speed-up (floor 10 at 0.02)")
    for share in (0.05, 0.02):
        seconds, patterns = timed(partial(cm.mine, days.low, days.high, share), repeats=7)
        plain, found = timed(partial(plain_miner, days.low, days.high, share))
        assert len(found) == len(patterns)
        row(share, f"{len(found):,}", duration(seconds), duration(plain), f"{plain / seconds:.0f}×")


def quality(days: cm.Transactions) -> None:
    patterns = days.mine(0.05)
    title = f"{len(patterns):,} patterns, w = 0.5, ξ = 0.01"
    header(title, "Clusters", "Quality index", "Supports inside their estimate")
    for method in ("swap", "alternate"):
        summary = cm.summarize(patterns, xi=0.01, method=method)
        least, greatest = summary.estimate_support(patterns).T
        inside = np.mean((least <= patterns.support) & (patterns.support <= greatest))
        row(method, len(summary), f"{summary.quality_index:,.0f}", f"{inside:.0%}")
    maximal = patterns.maximal()
    loss = cm.pairwise(patterns, maximal, metric="pattern").min(axis=1).sum()
    row("the maximal patterns", len(maximal), f"{loss * len(maximal):,.0f}", "")


def speed(days: cm.Transactions) -> None:
    patterns = days.mine(0.02)
    title = f"{len(patterns):,} patterns: w"
    header(title, "Method", "Clusters", "summarize", "silhouette", "Ratio (limit 15)")
    for method in ("swap", "alternate"):
        for w in (0, 0.1, 0.5, 0.9, 1):
            seconds, summary = timed(partial(cm.summarize, patterns, w=w, method=method))
            options = {"metric": "pattern", "metric_params": {"w": w}}
            unit, _ = timed(partial(cm.silhouette, patterns, summary.labels, **options), repeats=2)
            row(w, method, len(summary), duration(seconds), duration(unit), f"{seconds / unit:.1f}")


def memory(_: cm.Transactions) -> None:
    header("41,723 patterns: w", "Method", "Extra memory (limit 1,000 MB)")
    setup = f"patterns = cm.Transactions.from_csv({str(FILE)!r}).mine(0.02)"
    for method, w in [("swap", 0), ("swap", 0.5), ("swap", 1), ("alternate", 0)]:
        work = f"cm.summarize(patterns, w={w}, method={method!r})"
        row(w, method, f"{extra_megabytes(setup, work):.0f} MB")


if __name__ == "__main__":
    sections = {section.__name__: section for section in (mining, quality, speed, memory)}
    for name in sys.argv[1:] or sections:
        sections[name](cm.Transactions.from_csv(FILE))
