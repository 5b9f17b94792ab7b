"""Great-circle distances between places."""

from __future__ import annotations

import re
from typing import Any

import numpy as np

from cymedoids._core.source.lookalikes import check_not_radians
from cymedoids._metrics.frames import column_names, is_table
from cymedoids._metrics.vectors import VectorMetric
from cymedoids._validation import check_choice, check_number, is_sparse

EARTH_RADIUS = 6371.0088  # the mean, in km


class HaversineMetric(VectorMetric):
    parameter_names = ("radius", "units")
    scalable = False

    def __init__(self, name: str, radius: float = EARTH_RADIUS, units: str | None = None) -> None:
        super().__init__(name)
        self.units = None if units is None else check_choice("units", units, ("degrees", "radians"))
        self.parameters = np.array([check_number("radius", radius, 0), units == "radians"])

    def read(self, data: Any, argument: str) -> Any:
        rows = self._read_places(data, argument)
        self._settle_units(rows, rows)
        return rows

    def read_pair(self, X: Any, Y: Any) -> tuple[Any, Any]:
        pair = self._read_places(X, "X"), self._read_places(Y, "Y")
        self._settle_units(*pair)
        return pair

    def _read_places(self, data: Any, argument: str) -> Any:
        rows = super().read(data, argument)
        names = self.names or (column_names(data) if is_table(data) else [])
        axes = [_axis_of(str(name)) for name in names]
        longitude_first = axes in (["lon", "lat"], ["lon", None], [None, "lat"])
        return rows[:, ::-1] if longitude_first else rows

    def _settle_units(self, places: Any, others: Any) -> None:
        if self.units is None and not (is_sparse(places) or is_sparse(others)):
            check_not_radians(places, others)
        self.units = self.units or "degrees"


def _axis_of(column: str) -> str | None:
    """What a name such as "pickup_lon", "decimalLatitude" or "x" says that its column is."""
    words = {word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+", column)}
    if words & {"lat", "latitude"} or words == {"y"}:
        return "lat"
    return "lon" if words & {"lon", "lng", "long", "longitude"} or words == {"x"} else None
