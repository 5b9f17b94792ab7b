"""Rows of the same shape as the data's, but without groups.

Categories are shuffled, each column by itself. Measurements keep their spreads, correlations,
rounding and gaps. No one distribution is the likeliest to pass for groups, so there are three.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from cymedoids._choose_k._isotonic import make_rising
from cymedoids._choose_k.scores import Floats
from cymedoids._metrics.features import unit_for_squares

MODAL_SHARE = 0.1  # the mode is the middle of the shortest range that holds this share
MOST_COLUMNS_SMOOTHED = 50  # the widest; the modes of a further column hardly show


class References:
    def __init__(self, rows: Floats, is_nominal: NDArray[np.bool_], seed: int) -> None:
        self.rows, self.random = rows, np.random.default_rng(seed)
        self.unit = unit_for_squares(rows)
        rows = rows / self.unit
        ordered = np.sort(rows, axis=0)  # with the gaps last
        differences = np.diff(ordered, axis=0)
        self.is_measured = ~is_nominal & ((differences > 0).sum(axis=0) > 1)
        values = rows[:, self.is_measured]
        self.is_gap = np.isnan(rows)
        self.lowest, self.highest = np.nanmin(values, axis=0), np.nanmax(values, axis=0)
        self.steps = _rounding_steps(differences[:, self.is_measured])
        for column in np.flatnonzero(np.isnan(values).any(axis=0)):
            gaps = np.isnan(values[:, column])
            values[gaps, column] = self.random.choice(values[~gaps, column], gaps.sum())
        self.mean = values.mean(axis=0)
        self.spreads, self.axes = _principal_axes(values - self.mean)

        values = values + self.steps * self.random.uniform(-0.5, 0.5, values.shape)
        normal = np.sort(self.random.normal(size=values.shape), axis=0)
        scores = _ranked_like(values, normal)
        self.score_spreads, self.score_axes = _principal_axes(scores - scores.mean(axis=0))
        self.quantiles = np.sort(values, axis=0)
        for column in np.argsort(-values.std(axis=0))[:MOST_COLUMNS_SMOOTHED]:
            _leave_one_mode(self.quantiles[:, column])

    @property
    def kinds(self) -> list[Callable[[], Floats]]:
        return [self.box, self.turned_box, self.one_mode]

    def box(self) -> Floats:
        """Uniform, with edges as near to the columns' directions as the correlations allow."""
        along_axes = self._uniform(len(self.mean)) @ self.axes.T
        return self._as_rows(self.mean + along_axes * self.spreads @ self.axes)

    def turned_box(self) -> Floats:
        """Uniform along the principal axes, as in the gap statistic (Tibshirani et al. 2001)."""
        along_axes = self._uniform(len(self.axes))
        return self._as_rows(self.mean + along_axes * self.spreads @ self.axes)

    def one_mode(self) -> Floats:
        """Each column keeps its skew and its tails, joined by a Gaussian copula."""
        n_rows, n_columns = self.quantiles.shape
        normal = self.random.normal(size=(n_rows, len(self.score_axes)))
        places = np.sort(self.random.uniform(0, n_rows - 1, (n_rows, n_columns)), axis=0)
        below, columns = places.astype(np.intp), np.arange(n_columns)
        low, high = self.quantiles[below, columns], self.quantiles[below + 1, columns]
        ordered = low + (places - below) * (high - low)
        return self._as_rows(_ranked_like(normal * self.score_spreads @ self.score_axes, ordered))

    def _uniform(self, n_columns: int) -> Floats:
        """With a standard deviation of 1."""
        return self.random.uniform(-(3**0.5), 3**0.5, (len(self.rows), n_columns))

    def _as_rows(self, values: Floats) -> Floats:
        if (is_rounded := self.steps > 0).any():
            n_steps = np.round((values - self.lowest) / np.where(is_rounded, self.steps, 1))
            values = np.where(is_rounded, self.lowest + n_steps * self.steps, values)
        values = np.minimum(np.maximum(values, self.lowest), self.highest) * self.unit
        rows = np.empty_like(self.rows)
        rows[:, self.is_measured] = values
        if len(others := np.flatnonzero(~self.is_measured)):
            rows[:, others] = self.random.permuted(self.rows[:, others], axis=0)
        # Gaps stay in their rows, so that no row is left without a value.
        for column in others[self.is_gap[:, others].any(axis=0)]:
            filled = ~self.is_gap[:, column]
            rows[filled, column] = self.random.permutation(self.rows[filled, column])
        rows[self.is_gap] = np.nan
        return rows


def _rounding_steps(differences: Floats) -> Floats:
    """From those of sorted values: a column's smallest step if many values repeat, or else 0."""
    tiny = 1e-9 * np.nansum(differences, axis=0)
    smallest = np.where(differences > tiny, differences, np.inf).min(axis=0, initial=np.inf)
    return np.where((differences <= tiny).mean(axis=0) > 0.25, smallest, 0)


def _principal_axes(centred: Floats) -> tuple[Floats, Floats]:
    _, singular_values, axes = np.linalg.svd(centred, full_matrices=False)
    return singular_values / np.sqrt(len(centred)), axes


def _ranked_like(model: Floats, ordered: Floats) -> Floats:
    """Sorted columns, each rearranged so that its values have the ranks of the model's."""
    result = np.empty(model.shape)
    result[model.argsort(axis=0), np.arange(model.shape[1])] = ordered
    return result


def _leave_one_mode(ordered: Floats) -> None:
    """Move sorted values so that their spacing never shrinks away from the mode (Grenander)."""
    span = max(int(MODAL_SHARE * len(ordered)), 1)
    mode = int(np.argmin(ordered[span:] - ordered[:-span])) + span // 2
    spacings = ordered[1:] - ordered[:-1]
    make_rising(spacings[:mode][::-1])
    make_rising(spacings[mode:])
    ordered[1:] = ordered[0] + spacings.cumsum()
