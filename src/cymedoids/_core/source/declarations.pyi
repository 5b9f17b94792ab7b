from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any

DECLARATIONS: Mapping[str, SimpleNamespace]  # with the arguments of `declare`

def check_parameter(parameter: dict[str, Any], value: float) -> float: ...
