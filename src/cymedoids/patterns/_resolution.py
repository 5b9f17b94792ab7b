"""The steps to which intervals are rounded before mining."""

from __future__ import annotations

import math
from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from ._intervals import Floats, as_floats

Resolution = ArrayLike | Mapping[str, float] | None

STEPS_IN_AN_INTERVAL = 4  # in one of median length
# Short intervals that wander far, like a day's prices, would all be rare on a finer grid.
STEPS_IN_THE_SPREAD = 20
MOST_STEPS_FROM_ZERO = 1e14  # beyond which float64 cannot tell the multiples apart


def round_steps(
    low: Floats, high: Floats, names: tuple[str, ...], coarsenings: int
) -> dict[str, float]:
    """A step of 1, 2 or 5 times a power of ten for each attribute whose intervals have length.

    Each coarsening takes the next such number.
    """
    steps = {}
    for name, lows, highs in zip(names, low.T, high.T, strict=True):
        has_length = lows < highs
        if not has_length.any():
            continue
        lows, highs = lows[has_length], highs[has_length]
        spread = np.ptp(np.quantile(lows / 2 + highs / 2, [0.05, 0.95]))
        step = max(np.median(highs - lows) / STEPS_IN_AN_INTERVAL, spread / STEPS_IN_THE_SPREAD)
        if not (lows % 1).any() and not (highs % 1).any():
            step = max(step, 1)
        # On a logarithmic scale, 1, 2 and 5 nearly cut each decade into thirds.
        exponent, third = divmod(round(3 * math.log10(step)) + coarsenings, 3)
        steps[name] = float(f"{(1, 2, 5)[third]}e{exponent}")
    return steps


def given_steps(resolution: Resolution, names: tuple[str, ...]) -> dict[str, float]:
    """The step of each attribute that is to be rounded."""
    if resolution is None:
        return {}
    if isinstance(resolution, str) and resolution.isalpha():
        raise ValueError(f"resolution must be 'auto' or hold numbers, not {resolution!r}")
    if isinstance(resolution, Mapping):
        unknown = [name for name in resolution if name not in names]
        if unknown:
            raise ValueError(f"resolution names {unknown[0]!r}; the attributes are {list(names)}")
        names, resolution = tuple(resolution), list(resolution.values())
    steps = as_floats(resolution, "resolution")
    if steps.shape not in ((), (len(names),)):
        raise ValueError(
            f"resolution must be one step, or one for each of {len(names)} attributes; "
            f"got shape {steps.shape}"
        )
    if not (np.isfinite(steps) & (steps > 0)).all():
        raise ValueError(f"resolution must be positive and finite, got {steps.tolist()}")
    return dict(zip(names, np.broadcast_to(steps, len(names)).tolist(), strict=True))


def round_outward(low: Floats, high: Floats, step: float | None) -> tuple[Floats, Floats]:
    if step is None:
        return low, high
    return _round_down(low, step), 0.0 - _round_down(-high, step)


def _round_down(values: Floats, step: float) -> Floats:
    """To a multiple of `step` as a person means it: with 0.1, 0.3 stays 0.3."""
    present = ~np.isnan(values)
    with np.errstate(over="ignore"):
        quotient = values[present] / step
    if (np.abs(quotient) > MOST_STEPS_FROM_ZERO).any():
        raise ValueError(
            f"resolution {step:g} is finer than the precision of the readings; make it coarser"
        )
    multiples = np.floor(quotient + 4 * np.spacing(np.abs(quotient)))
    distinct, positions = np.unique(multiples, return_inverse=True)
    rounded = values.copy()
    rounded[present] = np.array([float(f"{end:.15g}") for end in distinct * step])[positions]
    return rounded
