"""The standardized Euclidean and Mahalanobis distances, whose spreads are fixed at the fit."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cymedoids._core.runtime.call import Call
from cymedoids._core.source.whitening import factor_of, whitened
from cymedoids._metrics.integers import Floats
from cymedoids._metrics.scaling import ROUNDING, blocks_of
from cymedoids._metrics.vectors import VectorMetric
from cymedoids._validation import check_numbers, check_weights

LEAST_EIGENVALUE = 1e-12  # of the correlations; below it, the inverse is mostly rounding


class WhitenedMetric(VectorMetric):
    """Rows are whitened as they are read, so that Euclidean distances between them are these."""

    parameter_names = ("V", "VI")

    def __init__(self, name: str, **given: Any) -> None:
        super().__init__(name)
        self.parameter = "V" if name == "seuclidean" else "VI"
        if other := given.keys() - {self.parameter}:
            raise ValueError(
                f"metric_params has {other.pop()!r}, but {name!r} takes {self.parameter!r}"
            )
        self.given = given.get(self.parameter)
        if self.given is not None:
            self.given = np.array(check_numbers(self.parameter, self.given), np.float64)
        self.origin: Floats | None = None

    def read(self, data: Any, argument: str) -> Any:
        return self.read_weighted(data, argument, None)

    def read_weighted(self, data: Any, argument: str, sample_weight: Any) -> Any:
        rows = self.read_rows(data, argument)
        if self.origin is None:
            weights = check_weights(1 if sample_weight is None else sample_weight, len(rows))
            self.learn(lambda centre: self.sums(rows, weights, centre))
        return self._whitened(rows)

    def read_pair(self, X: Any, Y: Any) -> tuple[Any, Any]:
        sides = self.read_rows(X, "X"), self.read_rows(Y, "Y")
        self.learn(
            lambda centre: sum(self.sums(rows, np.ones(len(rows)), centre) for rows in sides)
        )
        return self._whitened(sides[0]), self._whitened(sides[1])

    def read_rows(self, data: Any, argument: str) -> Any:
        rows = super().read_rows(data, argument)
        self.distances(rows, None, 1)  # names a bad value, before it spreads to other columns
        return rows

    def standardize(self, rows: Any, weights: Floats | None) -> Any:
        return rows if self.given is None else super().standardize(rows, weights)

    def sums(self, rows: NDArray[Any], weights: Floats, centre: Floats | None) -> Any:
        """Without a centre, the weight and the columns' sums. With one, the products around it."""
        total: Any = 0
        for block in blocks_of(rows):
            values, shares = rows[block].astype(np.float64), weights[block]
            if centre is None:
                total += np.append(shares.sum(), np.einsum("i,ij->j", shares, values))
                continue
            values = (values - centre) * np.sqrt(shares)[:, None]
            total += (
                np.einsum("ij,ij->j", values, values)
                if self.parameter == "V"
                else values.T @ values
            )
        return total

    def learn(self, sums: Callable[[Floats | None], Any]) -> None:
        """`sums` is a pass over all the rows that adds up `self.sums`."""
        first = sums(None)
        weight, mean = first[0], first[1:] / first[0]
        table = self.given
        if table is None:
            # One row less, as in SciPy, unless the weights are shares rather than counts.
            spreads = sums(mean) / max(weight - 1, weight / 2)
            variances = spreads if self.parameter == "V" else spreads.diagonal()
            is_constant = np.sqrt(variances) <= ROUNDING * np.abs(mean)
            if self.parameter == "V":
                table = np.where(is_constant, 1, variances)
            else:
                table = self._inverse(spreads, is_constant)
        shape = (len(mean),) if self.parameter == "V" else (len(mean), len(mean))
        if table.shape != shape:
            raise ValueError(f"{self.parameter} must have shape {shape}, not {table.shape}")
        self.factor, self.origin = factor_of(self.name, table.ravel(), len(mean)), mean

    def _inverse(self, covariance: Floats, is_constant: NDArray[np.bool_]) -> Floats:
        way_out = "drop it, or pass metric_params={'VI': np.linalg.pinv(np.cov(data.T))}"
        has_names = self.names is not None and len(self.names) == len(covariance)
        names = self.names if self.names and has_names else range(len(covariance))
        if is_constant.any():
            raise ValueError(
                f"the covariance is singular: column {names[is_constant.argmax()]!r} is constant; "
                + way_out
            )
        scales = np.outer(*[np.sqrt(covariance.diagonal())] * 2)
        eigenvalues, axes = np.linalg.eigh(covariance / scales)
        if not eigenvalues[0] > LEAST_EIGENVALUE * eigenvalues[-1]:
            column = names[np.abs(axes[:, 0]).argmax()]
            raise ValueError(
                f"the covariance is singular: column {column!r} follows from the others, as one "
                f"must with no more rows than columns; {way_out}"
            )
        return np.asarray((axes / eigenvalues) @ axes.T / scales)

    def _whitened(self, rows: NDArray[Any]) -> NDArray[Any]:
        assert self.origin is not None
        return whitened(Call(1), rows, self.origin, self.factor)
