"""Weighted samples that estimate the loss of any medoids, and miss no remote group."""

from __future__ import annotations

import numpy as np

from cymedoids._choose_k.scores import Floats, Indices


class Judges:
    """Two priority samples (Duffield, Lund and Thorup 2007) that share their random numbers.

    One follows the rows' weights. The other, half as large, follows what each adds to a rough loss.
    """

    def __init__(self, weights: Floats | None, costs: Floats, most: int, seed: int) -> None:
        luck = 1 - np.random.default_rng([seed, 1]).random(len(costs))
        weights = np.ones(len(costs)) if weights is None else weights
        losses = weights * costs
        # No other row is in any sample of up to `most`, or sets its bar.
        by_weight, by_loss = weights / luck, losses / luck
        self.rows = np.flatnonzero(
            (by_weight >= _bar(by_weight, most)) | (by_loss >= _bar(by_loss, most // 2))
        )
        self.weights, self.losses, self.luck = (v[self.rows] for v in (weights, losses, luck))

    def draw(self, size: int) -> tuple[Indices, Floats]:
        """About `size` rows, ascending, and the weights with which they stand for all."""
        chances = np.maximum(
            self._chances(self.weights, size), self._chances(self.losses, size // 2)
        )
        is_drawn = self.luck <= chances
        return self.rows[is_drawn], self.weights[is_drawn] / chances[is_drawn]

    def _chances(self, values: Floats, count: int) -> Floats:
        bar = _bar(values / self.luck, count)
        return np.minimum(values, bar) / bar if bar else (values > 0).astype(np.float64)


def _bar(priorities: Floats, count: int) -> float:
    """The highest priority after the first `count`."""
    return np.partition(priorities, -count - 1)[-count - 1] if count < len(priorities) else 0
