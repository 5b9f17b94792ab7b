"""Frequent patterns from transactions."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._validation import check_choice, check_integer
from ._intervals import Floats, check_intervals
from ._miner import Miner, TooManyPatterns
from ._patterns import Patterns
from ._resolution import Resolution, given_steps, round_outward, round_steps

MAX_PATTERNS = 1_000_000
# Values this close, relatively, differ by rounding alone.
ROUNDING = 1e-12
# After two, a step is as long as the median interval, and coarser ones would say nothing.
MOST_COARSENINGS = 2

Indices = NDArray[np.int32]


def mine(
    low: ArrayLike,
    high: ArrayLike,
    min_support: float,
    *,
    attributes: Iterable[str] | None = None,
    resolution: Resolution = None,
    density: str = "uniform",
    max_patterns: int | None = MAX_PATTERNS,
    max_attributes: int | None = None,
) -> Patterns:
    """Return every frequent pattern with its expected support, strongest first.

    Takes about one pass over the transactions for each pattern, and often far less.

    >>> mine([15, 13, 15], [30, 31, 30], 0.5, attributes=["O3"])[0]
    [O3: [15, 30]]

    Args:
        low: The transactions' low ends, (transactions, attributes); NaN where one is missing.
        high: Their high ends.
        min_support: A pattern is frequent if its expected support exceeds this share of the
            transactions.
        attributes: The columns' names. By default those that two data frames share, or else
            "A1", "A2" and so on.
        resolution: Rounds the ends outward to multiples of this step: one for all attributes, one
            each, or a dict by name. "auto" chooses a round step for each. None is exact, but
            unrounded readings give very many near-equal patterns.
        density: Of the true value inside an interval: "uniform", or "normal", which is centred on
            the interval and cut off at its ends, three standard deviations away.
        max_patterns: Stop with a `ValueError` on finding more than this. None sets no limit.
        max_attributes: Find only the patterns that have at most so many attributes.
    """
    low, high, names = check_intervals(low, high, attributes, allow_points=True)
    if len(low) == 0:
        raise ValueError("low and high have no rows; give at least one transaction")
    if not isinstance(min_support, Real) or not 0 <= float(min_support) < 1:
        raise ValueError(
            "min_support is a share of the transactions, at least 0 and below 1; "
            f"got {min_support!r}"
        )
    check_choice("density", density, ("uniform", "normal"))
    limit = sys.maxsize if max_patterns is None else check_integer("max_patterns", max_patterns, 1)
    longest = (
        len(names) if max_attributes is None else check_integer("max_attributes", max_attributes, 1)
    )
    threshold = float(min_support) * len(low)
    if isinstance(resolution, str) and resolution == "auto":
        attempts = [round_steps(low, high, names, times) for times in range(MOST_COARSENINGS + 1)]
    else:
        attempts = [given_steps(resolution, names)]

    # The search's order decides the supports' last digits and the order of ties, and a summary
    # follows from those. Going by name makes all three the same however the columns stand.
    by_name = np.array(sorted(range(len(names)), key=names.__getitem__), dtype=np.intp)

    def search(steps: dict[str, float]) -> Patterns:
        encoded = [
            _encode(*round_outward(low[:, column], high[:, column], steps.get(names[column])))
            for column in by_name
        ]
        miner = Miner(encoded, threshold * (1 + ROUNDING), density == "normal", limit, longest)
        return Patterns._of_valid(*miner.search(by_name), names)

    are_too_many = False
    for steps in attempts:
        try:
            patterns = search(steps)
        except TooManyPatterns:
            are_too_many = True
            continue
        if len(patterns):
            patterns.resolution, patterns.coarsened = steps or None, steps is not attempts[0]
            return patterns

    if are_too_many:
        remedy = "round the readings with a coarser resolution"
        raise TooManyPatterns(
            f"more than {limit:,} patterns are frequent at min_support={min_support}; raise "
            f"min_support, {'lower max_attributes' if len(attempts) > 1 else remedy}, "
            "or raise max_patterns"
        )
    advice = "lower min_support, or widen the intervals with a coarser resolution"
    if not attempts[0] and not (low < high).any():
        advice = "no interval has any length; widen them with a step as the resolution"
    raise ValueError(
        f"no frequent pattern: no expected support exceeds {threshold:g}, which is "
        f"min_support={min_support} of {len(low):,} transactions; {advice}"
    )


def _encode(low: Floats, high: Floats) -> tuple[Floats, Indices, Indices, Indices]:
    """One attribute as the miner wants it: its ends, its distinct intervals, and each row's."""
    present = ~np.isnan(low)
    ends = np.unique([low[present], high[present]]) if present.any() else np.zeros(1)
    n_ends = len(ends)
    codes = np.searchsorted(ends, low).astype(np.int64) * n_ends + np.searchsorted(ends, high)
    empty = n_ends * n_ends  # sorts last, and reads as an interval that ends before it begins
    spans, span_of = np.unique(
        np.append(np.where(low < high, codes, empty), empty), return_inverse=True
    )
    span_low, span_high = np.divmod(spans, n_ends)
    return ends, span_low.astype(np.int32), span_high.astype(np.int32), span_of.astype(np.int32)
