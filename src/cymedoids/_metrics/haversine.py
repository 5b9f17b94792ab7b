"""Great-circle distances between places."""

from __future__ import annotations

import re
from typing import Any

import numpy as np

from cymedoids._metrics.frames import column_names, is_table
from cymedoids._metrics.vectors import VectorMetric
from cymedoids._validation import check_choice, check_number

EARTH_RADIUS = 6371.0088  # the mean, in km


class HaversineMetric(VectorMetric):
    parameter_names = ("radius", "units")

    def __init__(self, name: str, radius: float = EARTH_RADIUS, units: str | None = None) -> None:
        super().__init__(name)
        self.units = None if units is None else check_choice("units", units, ("degrees", "radians"))
        self.parameters = np.array([check_number("radius", radius, 0), units == "radians"])

    def read(self, data: Any, argument: str) -> Any:
        rows = self._read_places(data, argument)
        self._settle_units([rows], argument)
        return rows

    def read_pair(self, X: Any, Y: Any) -> tuple[Any, Any]:
        pair = self._read_places(X, "X"), self._read_places(Y, "Y")
        self._settle_units(list(pair), "X and Y")
        return pair

    def _read_places(self, data: Any, argument: str) -> Any:
        rows = super().read(data, argument)
        names = self.names or (column_names(data) if is_table(data) else [])
        axes = [_axis_of(str(name)) for name in names]
        longitude_first = axes in (["lon", "lat"], ["lon", None], [None, "lat"])
        return rows[:, ::-1] if longitude_first else rows

    def _settle_units(self, sides: list[Any], argument: str) -> None:
        """Radians read as degrees would be valid places, all in the Gulf of Guinea."""
        if self.units is None and all(map(_could_be_radians, sides)):
            raise ValueError(
                f"the angles in {argument} are so small that they may be radians; pass "
                "metric_params={'units': 'radians'} or {'units': 'degrees'}"
            )
        self.units = self.units or "degrees"


def _axis_of(column: str) -> str | None:
    """What a name such as "pickup_lon", "decimalLatitude" or "x" says that its column is."""
    words = {word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+", column)}
    if words & {"lat", "latitude"} or words == {"y"}:
        return "lat"
    return "lon" if words & {"lon", "lng", "long", "longitude"} or words == {"x"} else None


def _could_be_radians(rows: Any) -> bool:
    if not isinstance(rows, np.ndarray) or rows.shape[1] != 2:
        return False  # a later check says what is wrong
    limits = np.array([np.pi / 2, 2 * np.pi]) * (1 + 1e-6)
    return bool((np.abs(rows) <= limits).all())
