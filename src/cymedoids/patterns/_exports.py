"""Results as data frames and files."""

from __future__ import annotations

from abc import ABC, abstractmethod
from os import PathLike
from typing import Any

from numpy.typing import NDArray

from ._files import write_csv
from ._frames import make_frame


class Exportable(ABC):
    @abstractmethod
    def to_dict(self) -> dict[str, NDArray[Any]]: ...

    def to_frame(self, library: str = "pandas") -> Any:
        """The columns of `to_dict` as a `"pandas"` or `"polars"` data frame."""
        return make_frame(self.to_dict(), library)

    def to_csv(self, path: str | PathLike[str], *, overwrite: bool = False) -> None:
        """Write the columns of `to_dict`. Numbers keep every digit, so they read back exactly."""
        write_csv(path, self.to_dict(), overwrite)
