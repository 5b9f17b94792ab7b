"""The support of any pattern, from those of the known patterns that have the same attributes.

Under the uniform density, a support is the pattern's volume times a sum over the transactions that
contain it. A wider pattern is contained in fewer. So each known pattern that covers the one in
question bounds its support from below, and each that it covers from above.

Another density may break those bounds, and one of them may be lacking. Both are made good by
estimating some known patterns from the others, and stretching the ranges until nearly all hold.
"""

from __future__ import annotations

import numpy as np

from ._intervals import Floats, Indices, by_attribute_set
from ._patterns import Patterns

N_TRIALS = 500  # known patterns that are estimated from the others
MISSES = 0.015  # the share of them that each of three corrections may leave outside
MOST_PAIRS = 1 << 20  # of patterns, compared at once
ROUNDING = 1e-9  # relative room for the logarithms


class SupportEstimator:
    def __init__(self, known: Patterns) -> None:
        self.known, self.weakest = known, known.support.min()
        self.rows_with = dict(by_attribute_set(known.low))
        rows = np.random.default_rng(0).permutation(len(known))[:N_TRIALS]
        least, most = self._bounds(known.low[rows], known.high[rows], own_rows=rows)
        support = known.support[rows]
        self.lowering = min(1, 1 / _nearly_greatest(least / support)) * (1 - ROUNDING)
        self.raising = max(1, _nearly_greatest(support / most)) * (1 + ROUNDING)
        # How far a support lies above its lower bound, or above the weakest known support.
        self.reach = max(1, _nearly_greatest(support / np.maximum(least, self.weakest)))

    def ranges(self, low: Floats, high: Floats) -> Floats:
        """The least and greatest support of each pattern, which has the known ones' columns."""
        supports = self._known_supports(low, high)
        ranges = np.column_stack([supports, supports])
        unseen = np.isnan(supports)
        least, most = self._bounds(low[unseen], high[unseen])
        most = np.minimum(most * self.raising, np.maximum(least, self.weakest) * self.reach)
        ranges[unseen] = np.sort(np.column_stack([least * self.lowering, most]))
        return ranges

    def _known_supports(self, low: Floats, high: Floats) -> Floats:
        """NaN for a pattern that is not known."""
        supports = np.full(len(low), np.nan)
        for columns, asked in by_attribute_set(low):
            if (rows := self.rows_with.get(columns)) is not None:
                keys = _keys(self.known.low[rows], self.known.high[rows], columns)
                support_of = dict(zip(keys, self.known.support[rows].tolist(), strict=True))
                keys = _keys(low[asked], high[asked], columns)
                supports[asked] = [support_of.get(key, np.nan) for key in keys]
        return supports

    def _bounds(
        self, low: Floats, high: Floats, own_rows: Indices | None = None
    ) -> tuple[Floats, Floats]:
        """0 and infinity where there is none. A pattern is not bounded by its own row."""
        log_least, log_most = np.full(len(low), -np.inf), np.full(len(low), np.inf)
        for columns, group in by_attribute_set(low):
            if (rows := self.rows_with.get(columns)) is None:
                continue
            lows, highs = (
                ends.T[np.array(columns)[:, None], rows]
                for ends in (self.known.low, self.known.high)
            )
            log_density = np.log(self.known.support[rows]) - np.log(highs - lows).sum(axis=0)
            step = max(1, MOST_PAIRS // len(rows))
            for start in range(0, len(group), step):
                asked = group[start : start + step]
                wider = np.ones((len(asked), len(rows)), dtype=np.bool_)
                if own_rows is not None:
                    wider &= own_rows[asked, None] != rows
                narrower = wider.copy()
                for column, known_low, known_high in zip(columns, lows, highs, strict=True):
                    its_low, its_high = low[asked, column, None], high[asked, column, None]
                    wider &= (known_low <= its_low) & (known_high >= its_high)
                    narrower &= (known_low >= its_low) & (known_high <= its_high)
                log_least[asked] = np.where(wider, log_density, -np.inf).max(axis=1)
                log_most[asked] = np.where(narrower, log_density, np.inf).min(axis=1)
        log_volume = np.nansum(np.log(high - low), axis=1)
        with np.errstate(over="ignore"):
            return np.exp(log_least + log_volume), np.exp(log_most + log_volume)


def _nearly_greatest(ratios: Floats) -> float:
    return max(float(np.quantile(ratios, 1 - MISSES, method="higher")), ROUNDING)


def _keys(low: Floats, high: Floats, columns: tuple[int, ...]) -> list[bytes]:
    ends = np.ascontiguousarray(np.hstack([low[:, columns], high[:, columns]]) + 0.0)  # no -0.0
    keys: list[bytes] = ends.view(f"V{ends[0].nbytes}").ravel().tolist()
    return keys
