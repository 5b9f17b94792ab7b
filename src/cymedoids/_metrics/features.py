"""What the columns of a metric's rows hold, for the code that looks into them."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cymedoids._metrics.base import Metric
from cymedoids._metrics.bits import BitMetric
from cymedoids._metrics.callables import CompiledMetric
from cymedoids._metrics.gower import GowerMetric
from cymedoids._metrics.gower_types import INTERVAL
from cymedoids._metrics.patterns import PatternMetric
from cymedoids._metrics.vectors import VectorMetric


def has_columns(metric: Metric) -> bool:
    """Whether each column of its rows is one feature, which it compares by a known rule."""
    if isinstance(metric, PatternMetric | CompiledMetric) or getattr(metric, "packed", False):
        return False
    if getattr(metric, "row_shape", None):
        return False
    if isinstance(metric, BitMetric) and metric.alphabet:  # a table of categories, or strings
        return len(metric.names or ()) > 1
    return isinstance(metric, VectorMetric | GowerMetric)


def nominal_columns(metric: Metric, rows: Any) -> NDArray[np.bool_] | None:
    """Which columns hold categories. None unless the rows are a dense array of features."""
    if not (has_columns(metric) and isinstance(rows, np.ndarray)):
        return None
    if isinstance(metric, GowerMetric):
        return np.array([kind.comparison != INTERVAL for kind in metric.types.values()])
    return np.full(rows.shape[1], isinstance(metric, BitMetric))


def unit_for_squares(rows: Any) -> float:
    """1, or a power of two to divide by if the squares of the values would overflow or vanish."""
    if not isinstance(rows, np.ndarray) or rows.dtype != np.float64:
        return 1.0
    largest = max(np.fmax.reduce(rows, None), -np.fmin.reduce(rows, None))
    return 1.0 if 1e-100 < largest < 1e100 else math.ldexp(1, math.frexp(largest)[1] - 1)
