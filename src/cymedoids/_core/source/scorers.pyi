from typing import Any

from cymedoids._core.source.handle import Distances

def can_call(capsule: object) -> bool: ...
def scorer_distances(
    capsule: object,
    keywords: dict[str, Any],
    points: list[str],
    candidates: list[str] | None,
    is_levenshtein: bool,
) -> Distances: ...
