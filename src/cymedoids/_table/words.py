"""A column of text, kept so that work on its spelling is done once for each distinct cell."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass
class Words:
    distinct: list[str]  # stripped, in the order in which they first appear
    codes: NDArray[np.intp]  # each row's position among them

    @classmethod
    def of(cls, cells: Iterable[str]) -> Words:
        code_of: dict[str, int] = {}
        codes = [code_of.setdefault(cell, len(code_of)) for cell in cells]
        return cls(list(code_of), np.array(codes, np.intp))

    def respelt(self, spellings: Iterable[str]) -> Words:
        """The column with a new spelling for each distinct cell; some may become one."""
        merged = Words.of(spellings)
        return Words(merged.distinct, merged.codes[self.codes])

    def first_row(self, word: str) -> int:
        return int((self.codes == self.distinct.index(word)).argmax())

    def __getitem__(self, row: int) -> str:
        return self.distinct[int(self.codes[row])]

    def tolist(self) -> list[str | None]:
        """The cells, with None for the empty ones."""
        spelt = np.array([word or None for word in self.distinct], object)
        return list(spelt[self.codes].tolist())
