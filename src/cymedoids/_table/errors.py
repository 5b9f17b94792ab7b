"""The error for a table that cannot be read, and the limits past which it is raised."""

from __future__ import annotations

LONGEST_LINE = 20_000_000  # characters: a row of a million numbers with all their digits
MOST_COLUMNS = 1_000_000
MOST_CELLS = 2_000_000_000
LARGEST_JSON = 1_000_000_000  # bytes, which Python's objects multiply by about ten
# Tables shrink 2 to 20 times, so only a large one that shrank far more is refused.
ALWAYS_UNPACKED = 250_000_000
LARGEST_PACKING_RATIO = 100


class TableError(ValueError):
    """A table that cannot be read safely. `option` is an argument and value that may settle it."""

    def __init__(self, cause: str, option: tuple[str, object] | None = None) -> None:
        super().__init__(cause if option is None else f"{cause} {option[0]}={option[1]!r}")
        self.cause, self.option = cause, option


def check_size(name: str, n_rows: int, n_columns: int) -> None:
    if n_columns > MOST_COLUMNS:
        raise TableError(f"{name} has {n_columns:,} columns; the limit is {MOST_COLUMNS:,}")
    if n_rows * n_columns > MOST_CELLS:
        raise TableError(f"{name} has more cells than the limit of {MOST_CELLS:,}")


def check_unpacked(name: str, packed: int, unpacked: int) -> None:
    if unpacked > max(ALWAYS_UNPACKED, LARGEST_PACKING_RATIO * packed):
        raise TableError(
            f"{name} unpacks to over {ALWAYS_UNPACKED // 10**6} MB and over "
            f"{LARGEST_PACKING_RATIO} times its size, which is the limit. If that is as it should "
            "be, unpack it or save it as CSV first"
        )
