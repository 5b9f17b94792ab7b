"""A column of text, kept so that work on its spelling is done once for each distinct cell."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import count

import numpy as np
from numpy.typing import NDArray


@dataclass
class Words:
    distinct: list[str]
    codes: NDArray[np.intp]  # each row's position among them

    @classmethod
    def of(cls, cells: Iterable[str]) -> Words:
        gathered = WordGatherer()
        gathered.add(cells)
        return gathered.words()

    def respelt(self, spellings: Iterable[str]) -> Words:
        """The column with a new spelling for each distinct cell; some may become one."""
        merged = Words.of(spellings)
        return Words(merged.distinct, merged.codes[self.codes])

    def take(self, rows: NDArray[np.intp]) -> Words:
        used, codes = np.unique(self.codes[rows], return_inverse=True)
        return Words([self.distinct[code] for code in used.tolist()], codes)

    def first_row(self, word: str) -> int:
        return int((self.codes == self.distinct.index(word)).argmax())

    def __getitem__(self, row: int) -> str:
        return self.distinct[int(self.codes[row])]

    def to_array(self) -> NDArray[np.object_]:
        """The cells, with None for the empty ones."""
        return np.array([word or None for word in self.distinct], object)[self.codes]

    def tolist(self) -> list[str | None]:
        return list(self.to_array().tolist())


class WordGatherer:
    def __init__(self) -> None:
        self._code_of = defaultdict[str, int](count().__next__)
        self._codes: list[NDArray[np.intp]] = []

    def add(self, cells: Iterable[str]) -> None:
        codes = map(self._code_of.__getitem__, map(str.strip, cells))
        self._codes.append(np.fromiter(codes, np.intp))

    def words(self) -> Words:
        return Words(list(self._code_of), np.concatenate(self._codes))
