"""Frequent patterns from transactions."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Mapping
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._validation import check_choice, check_integer
from ._intervals import Floats, as_floats, check_intervals
from ._miner import Miner, TooManyPatterns
from ._patterns import Patterns

MAX_PATTERNS = 1_000_000
# Values this close, relatively, differ by rounding alone.
ROUNDING = 1e-12

Resolution = ArrayLike | Mapping[str, float] | None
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
            each, or a dict by name. Unrounded readings give very many near-equal patterns.
        density: Of the true value inside an interval: "uniform", or "normal", which is centred on
            the interval and cut off at its ends, three standard deviations away.
        max_patterns: Stop with a `ValueError` on finding more than this. None sets no limit.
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
    for column, step in _steps(resolution, names).items():
        low[:, column] = _round_down(low[:, column], step)
        high[:, column] = 0.0 - _round_down(-high[:, column], step)

    # The search's order decides the supports' last digits and the order of ties, and a summary
    # follows from those. Going by name makes all three the same however the columns stand.
    by_name = sorted(range(len(names)), key=names.__getitem__)
    columns = [_encode(low[:, column], high[:, column]) for column in by_name]
    threshold = float(min_support) * len(low)
    miner = Miner(columns, threshold * (1 + ROUNDING), density == "normal", limit)
    try:
        *ends, support = miner.search(len(low))
    except TooManyPatterns:
        raise ValueError(
            f"more than {limit:,} patterns are frequent at min_support={min_support}; raise "
            "min_support, round the readings with a coarser resolution, or raise max_patterns"
        ) from None
    lows, highs = (found.take(np.argsort(by_name), axis=1) for found in ends)
    patterns = Patterns._of_valid(lows, highs, support, names)
    if len(patterns) == 0:
        advice = "lower min_support, or widen the intervals with a coarser resolution"
        if not (low < high).any():
            advice = "no interval has any length; widen them with a resolution"
        raise ValueError(
            f"no frequent pattern: no expected support exceeds {threshold:g}, which is "
            f"min_support={min_support} of {len(low):,} transactions; {advice}"
        )
    return patterns


def _steps(resolution: Resolution, names: tuple[str, ...]) -> dict[int, float]:
    """The step of each column that is to be rounded."""
    if resolution is None:
        return {}
    columns = list(range(len(names)))
    if isinstance(resolution, Mapping):
        unknown = [name for name in resolution if name not in names]
        if unknown:
            raise ValueError(f"resolution names {unknown[0]!r}; the attributes are {list(names)}")
        columns = [names.index(name) for name in resolution]
        resolution = list(resolution.values())
    steps = as_floats(resolution, "resolution")
    if steps.shape not in ((), (len(columns),)):
        raise ValueError(
            f"resolution must be one step, or one for each of {len(names)} attributes; "
            f"got shape {steps.shape}"
        )
    if not (np.isfinite(steps) & (steps > 0)).all():
        raise ValueError(f"resolution must be positive and finite, got {steps.tolist()}")
    return dict(zip(columns, np.broadcast_to(steps, len(columns)).tolist(), strict=True))


def _round_down(values: Floats, step: float) -> Floats:
    """To a multiple of `step` as a person means it: with 0.1, 0.3 stays 0.3."""
    with np.errstate(over="ignore", invalid="ignore"):
        quotient = values / step
        if (np.abs(quotient) > 1e14).any():
            raise ValueError(
                f"resolution {step:g} is finer than the precision of the readings; make it coarser"
            )
    multiples = np.floor(quotient + 4 * np.spacing(np.abs(quotient)))
    distinct, positions = np.unique(multiples, return_inverse=True)
    return np.array([float(f"{end:.15g}") for end in distinct * step])[positions]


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
