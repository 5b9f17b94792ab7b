"""Series for "dtw", "msm" and "twe", which may differ in length and have several channels."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cymedoids._core.runtime.call import Call
from cymedoids._core.source.handle import Distances
from cymedoids._metrics.base import Metric, declared_numbers
from cymedoids._metrics.columns import Column
from cymedoids._metrics.frames import (
    column_names,
    is_column_of_rows,
    is_table,
    read_columns,
    read_numbers,
    records_as_table,
    select_columns,
)
from cymedoids._metrics.integers import Rounding, refuse_rounding, roundings_of
from cymedoids._validation import check_flag, check_integer, check_numbers, check_shape, is_narrow


class WarpingMetric(Metric):
    """A row is a series of [step, channel], padded with NaN."""

    parameter_names = ("channels_first",)
    further_parameters: Sequence[float] = ()  # after the window and the number of channels
    n_channels: int | None = None
    channels_first: bool | None = None
    is_flat = False  # a row holds the first step's channels, then the second's, and so on
    channel_names: list[Any] | None = None

    def __init__(
        self,
        name: str,
        window: int | None = None,
        channels_first: bool | None = None,
        **parameters: Any,
    ) -> None:
        super().__init__(name)
        self.window = 0 if window is None else check_integer("window", window, 1)
        self.channels_first = check_flag("channels_first", channels_first)
        _, n_channels, *self.further_parameters = declared_numbers(name, parameters).tolist()
        self.is_flat = "channels" in parameters
        self.n_channels = int(n_channels) if self.is_flat else None

    def read(self, data: Any, argument: str) -> NDArray[Any]:
        series = self._read_series(data, argument)
        if series.ndim not in (2, 3):
            raise ValueError(
                f"metric={self.name!r} takes series as [series, step] or [series, step, channel], "
                f"but {argument} has shape {series.shape}"
            )
        if series.ndim == 2 and self.is_flat:
            check_shape(argument, series.shape)
            return series
        n_channels = series.shape[2] if series.ndim == 3 else 1
        is_first_data = self.n_channels is None
        if is_first_data and self.channels_first is None and n_channels > series.shape[1] > 0:
            raise ValueError(
                f"{argument} would have {n_channels} channels of only {series.shape[1]} steps. If "
                "it is [series, channel, step], pass metric_params={'channels_first': True}; "
                "if it is [series, step, channel], pass False"
            )
        if self.n_channels not in (None, n_channels):
            raise ValueError(
                f"{argument} has {n_channels} channels, but {self.n_channels} are expected"
            )
        self.n_channels = n_channels
        rows = series.reshape(len(series), series.shape[1] * n_channels)
        check_shape(argument, rows.shape)
        return rows

    def _read_series(self, data: Any, argument: str) -> NDArray[Any]:
        """As [series, step] or [series, step, channel]."""
        data = records_as_table(data, None if self.n_channels is None else 2)
        if is_table(data):
            first = select_columns(data, column_names(data)[:1], argument)
            if any(map(_holds_series, read_columns(first, argument, allow_lists=True).values())):
                columns = read_columns(data, argument, allow_lists=True).values()
                return _stack_channels([column.values for column in columns], argument)
            _, series, roundings = read_numbers(data, argument, allow_missing=True)
            _refuse_rounded(roundings, argument)
            return check_numbers(argument, series)
        if isinstance(data, list | tuple) or is_column_of_rows(data):
            each = _read_each(self._with_channels_by_name(data, argument), argument)
            if self._has_channels_first([one.shape for one in each]):
                each = [one.T for one in each]
            return _stack(each, argument)
        series = _read_steps(data, argument)
        return series.swapaxes(1, 2) if self._has_channels_first([series.shape[1:]]) else series

    def _with_channels_by_name(self, series: Any, argument: str) -> Any:
        """Each series may be a table, with a column for each channel."""
        if not (isinstance(series, list | tuple) and series and all(map(is_table, series))):
            return series
        self.channel_names = names = self.channel_names or column_names(series[0])
        tables = (select_columns(table, names, argument) for table in series)
        return [read_numbers(table, argument, allow_missing=True)[1] for table in tables]

    def _has_channels_first(self, shapes: list[tuple[int, ...]]) -> bool:
        """Series of one step are no series, so [series, 1, step] needs no saying."""
        if any(len(shape) != 2 for shape in shapes):
            return False
        if self.channels_first is not None:
            return self.channels_first
        return self.n_channels in (None, 1) and all(shape[0] == 1 for shape in shapes)

    def distances(self, points: Any, candidates: Any | None, n_threads: int) -> Distances:
        if candidates is not None:
            width = max(points.shape[1], candidates.shape[1])
            points, candidates = padded(points, width), padded(candidates, width)
        parameters = np.array([self.window, self.n_channels, *self.further_parameters], float)
        return Distances.of_features(Call(n_threads), points, candidates, self.name, parameters)


def _read_steps(data: Any, argument: str) -> NDArray[Any]:
    steps = check_numbers(argument, data)
    _refuse_rounded(roundings_of(data, np.atleast_1d(steps)), argument)
    return steps


def _read_each(series: Any, argument: str) -> list[NDArray[Any]]:
    series = series if isinstance(series, list | tuple) else np.asarray(series)
    return [_read_steps(one, f"{argument}[{row}]") for row, one in enumerate(series)]


def _holds_series(column: Column) -> bool:
    return column.values.ndim == 2 or is_column_of_rows(column.values)


def _stack_channels(channels: list[NDArray[Any]], argument: str) -> NDArray[Any]:
    """From columns that hold a series in each cell."""
    stacked = [_stack(_read_each(channel, argument), argument) for channel in channels]
    longest = max(channel.shape[1] for channel in stacked)
    return np.dstack([padded(channel, longest) for channel in stacked])


def _refuse_rounded(roundings: dict[int, Rounding], argument: str) -> None:
    for rounding in roundings.values():
        refuse_rounding(rounding, "dtw", lambda row: f"{argument}[{row}]")


def _room(shape: tuple[int, ...], single: bool) -> NDArray[Any]:
    return np.full(shape, np.nan, np.float32 if single else np.float64)


def padded(rows: NDArray[Any], width: int) -> NDArray[Any]:
    if rows.shape[1] == width:
        return rows
    padded = _room((len(rows), width), is_narrow(rows.dtype))
    padded[:, : rows.shape[1]] = rows
    return padded


def _stack(series: list[NDArray[Any]], argument: str) -> NDArray[Any]:
    if not series:
        return np.empty((0, 0))
    for position, each in enumerate(series):
        if each.ndim == 0 or each.shape[1:] != series[0].shape[1:]:
            raise ValueError(
                f"{argument} must be a list of series with the same channels, but "
                f"{argument}[{position}] has shape {each.shape}. For series of [channel, step], "
                "pass metric_params={'channels_first': True}"
            )
    stacked = _room(
        (len(series), max(map(len, series)), *series[0].shape[1:]),
        all(is_narrow(each.dtype) for each in series),
    )
    for row, each in zip(stacked, series, strict=True):
        row[: len(each)] = each
    return stacked
