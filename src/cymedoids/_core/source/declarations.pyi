from collections.abc import Mapping
from typing import Any, Protocol

class Declared(Protocol):
    name: str
    aliases: list[str]
    reader: str
    parameters: list[dict[str, Any]]
    degree: int
    float32: bool
    symmetric: bool
    triangle: bool
    gaps: bool
    sparse: bool
    differences: bool
    counts: bool
    presence: bool
    angular: bool
    scalable: bool

DECLARATIONS: Mapping[str, Declared]

def check_parameter(parameter: dict[str, Any], value: float) -> float: ...
