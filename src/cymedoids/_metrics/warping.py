"""Dynamic time warping between series, which may differ in length and have several channels."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from cymedoids._core.runtime.call import Call
from cymedoids._core.source.handle import Distances
from cymedoids._metrics.base import Metric
from cymedoids._metrics.frames import is_column_of_rows, is_table, read_numbers
from cymedoids._metrics.integers import Rounding, refuse_rounding, roundings_of
from cymedoids._validation import check_integer, check_numbers, check_shape


class WarpingMetric(Metric):
    """A row is a series of [step, channel], padded with NaN."""

    parameter_names = ("window",)
    n_channels: int | None = None

    def __init__(self, name: str, window: int | None = None) -> None:
        super().__init__(name)
        self.window = 0 if window is None else check_integer("window", window, 1)

    def read(self, data: Any, argument: str) -> NDArray[Any]:
        if is_table(data):
            _, series, roundings = read_numbers(data, argument, allow_missing=True)
            _refuse_rounded(roundings, argument)
            series = check_numbers(argument, series)
        elif isinstance(data, list | tuple) or is_column_of_rows(data):
            each = [_read_steps(one, f"{argument}[{i}]") for i, one in enumerate(data)]
            series = _stack(each, argument)
        else:
            series = _read_steps(data, argument)
        if series.ndim not in (2, 3):
            raise ValueError(
                f"metric='dtw' takes series as [series, step] or [series, step, channel], "
                f"but {argument} has shape {series.shape}"
            )
        n_channels = series.shape[2] if series.ndim == 3 else 1
        if self.n_channels not in (None, n_channels):
            raise ValueError(
                f"{argument} has {n_channels} channels, but {self.n_channels} are expected"
            )
        self.n_channels = n_channels
        rows = series.reshape(len(series), series.shape[1] * n_channels)
        check_shape(argument, rows.shape)
        return rows

    def distances(self, points: Any, candidates: Any | None, n_threads: int) -> Distances:
        if candidates is not None:
            width = max(points.shape[1], candidates.shape[1])
            points, candidates = _padded(points, width), _padded(candidates, width)
        parameters = np.array([self.window, self.n_channels], float)
        return Distances.of_features(Call(n_threads), points, candidates, self.name, parameters)


def _read_steps(data: Any, argument: str) -> NDArray[Any]:
    steps = check_numbers(argument, data)
    _refuse_rounded(roundings_of(data, np.atleast_1d(steps)), argument)
    return steps


def _refuse_rounded(roundings: dict[int, Rounding], argument: str) -> None:
    for rounding in roundings.values():
        refuse_rounding(rounding, "dtw", lambda row: f"{argument}[{row}]")


def _room(shape: tuple[int, ...], single: bool) -> NDArray[Any]:
    return np.full(shape, np.nan, np.float32 if single else np.float64)


def _padded(rows: NDArray[Any], width: int) -> NDArray[Any]:
    if rows.shape[1] == width:
        return rows
    padded = _room((len(rows), width), rows.dtype == np.float32)
    padded[:, : rows.shape[1]] = rows
    return padded


def _stack(series: list[NDArray[Any]], argument: str) -> NDArray[Any]:
    if not series:
        return np.empty((0, 0))
    for position, each in enumerate(series):
        if each.ndim == 0 or each.shape[1:] != series[0].shape[1:]:
            raise ValueError(
                f"metric='dtw' takes a list of series with the same channels, but "
                f"{argument}[{position}] has shape {each.shape}"
            )
    stacked = _room(
        (len(series), max(map(len, series)), *series[0].shape[1:]),
        all(each.dtype == np.float32 for each in series),
    )
    for row, each in zip(stacked, series, strict=True):
        row[: len(each)] = each
    return stacked
