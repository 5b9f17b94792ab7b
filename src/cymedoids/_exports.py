"""Tables as data frames and files. Their libraries are imported only when needed."""

from __future__ import annotations

import codecs
import os
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from os import PathLike
from typing import Any

from numpy.typing import NDArray


class Exportable(ABC):
    @abstractmethod
    def to_dict(self) -> dict[str, NDArray[Any]]: ...

    def to_frame(self, library: str = "pandas") -> Any:
        """The columns of `to_dict` as a `"pandas"` or `"polars"` data frame."""
        if library == "pandas":
            import pandas

            return pandas.DataFrame(self.to_dict())
        if library == "polars":
            import polars

            return polars.DataFrame(self.to_dict(), nan_to_null=True)
        raise ValueError(f"library must be 'pandas' or 'polars', got {library!r}")

    def to_csv(self, path: str | PathLike[str], *, overwrite: bool = False) -> None:
        """Write the columns of `to_dict`. Numbers keep every digit, so they read back exactly."""
        import csv

        from cymedoids._replace import replacing

        if not overwrite and os.path.lexists(path):
            raise FileExistsError(f"{path} exists; choose another name or pass overwrite=True")
        with replacing(path) as stream:
            csv.writer(codecs.getwriter("utf-8")(stream)).writerows(text_rows(self.to_dict()))


def text_rows(columns: Mapping[str, NDArray[Any]]) -> Iterator[list[str]]:
    """The header and the rows of a new file, in which NaN is an empty cell."""
    yield list(map(format_cell, columns))
    for row in zip(*(column.tolist() for column in columns.values()), strict=True):
        yield list(map(format_cell, row))


def format_cell(value: str | float) -> str:
    if isinstance(value, str):
        from cymedoids._table.cells import defuse_formula

        return defuse_formula(value)
    return "" if value != value else repr(value).removesuffix(".0")
