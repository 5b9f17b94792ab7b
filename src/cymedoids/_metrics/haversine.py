"""Great-circle distances between places."""

from __future__ import annotations

import re
from typing import Any

from cymedoids._metrics.frames import column_names, is_table
from cymedoids._metrics.vectors import VectorMetric
from cymedoids._validation import check_choice

UNITS = ("degrees", "radians")


class HaversineMetric(VectorMetric):
    def __init__(self, name: str, units: str | None = None, **parameters: Any) -> None:
        number = 0 if units is None else UNITS.index(check_choice("units", units, UNITS))
        super().__init__(name, units=number, **parameters)
        self.in_doubt = units is None

    def read_rows(self, data: Any, argument: str) -> Any:
        rows = super().read_rows(data, argument)
        names = self.names or (column_names(data) if is_table(data) else [])
        axes = [_axis_of(str(name)) for name in names]
        longitude_first = axes in (["lon", "lat"], ["lon", None], [None, "lat"])
        return rows[:, ::-1] if longitude_first else rows


def _axis_of(column: str) -> str | None:
    """What a name such as "pickup_lon", "decimalLatitude" or "x" says that its column is."""
    words = {word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+", column)}
    if words & {"lat", "latitude"} or words == {"y"}:
        return "lat"
    return "lon" if words & {"lon", "lng", "long", "longitude"} or words == {"x"} else None
