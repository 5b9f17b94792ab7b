"""What the text of a cell means: a number, a date, a word or nothing."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from .words import Words

Kind = Literal["number", "date", "text", "empty"]

# How R, NumPy, databases and spreadsheets write a missing value.
MISSING = frozenset(["", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "\\N"])
_MISSING_AS_NAN = dict.fromkeys(MISSING, "nan")

# Anything that a person would call a number: 1,234.5  $12  (3)  45 %  <0.1  7 kg  '12
_NUMBER_LIKE = re.compile(
    r"""[-+−–(<>~≈'="$€£¥₹\s]*(?:(?:USD|EUR|GBP|CHF|R\$)\s?)?[.,]?\d[\d.,'’\s]*(?:[eE][-+]?\d+)?"""
    r"""(?:\s?[-%‰$€£¥°*)"]+[CF]?|\s[^\W\d]{1,3}|[kmc]?[gm]|ms|min|h|ml|lbs?|oz|ft|mph|[kKMGT]B)?"""
)
_DATE_LIKE = re.compile(
    r"(?:\d{4}([-/.])\d\d?\1\d\d?|\d{4}-(?:0\d|1[0-2])|\d\d?([-/.])\d\d?\2\d\d(?:\d\d)?"
    r"|\d\d?[- ]{month}[- ]\d\d(?:\d\d)?|{month} \d\d?,? \d{4})(?:[T ,]+\d\d?:.*)?"
    r"|\d+:[0-5]\d(?::[0-5]\d(?:\.\d+)?)?(?: ?[AaPp][Mm])?".replace(
        "{month}", "(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
    )
)
_CELLS_TO_JUDGE_BY = 5000


def parse_numbers(cells: Sequence[str], decimal: str) -> NDArray[np.float64] | None:
    """Return the cells as numbers with NaN where missing, or None if one is neither."""
    joined = "".join(cells)
    # Python would read the code 2020_01 as a number.
    if "_" in joined or (decimal != "." and "." in joined):
        return None
    if decimal != "." or "−" in joined:
        cells = [cell.replace(decimal, ".").replace("−", "-") for cell in cells]
    stripped = list(map(str.strip, cells))
    try:
        return np.array(list(map(_MISSING_AS_NAN.get, stripped, stripped)), dtype=np.float64)
    except ValueError:
        return None


def is_number(cell: str, decimal: str) -> bool:
    """Whether the cell is a number or missing."""
    return parse_numbers([cell], decimal) is not None


def parse_date(cell: str) -> float:
    """Return days since 1970. Other orders than ISO's are ambiguous, and raise `ValueError`."""
    if not cell:
        return np.nan
    cell = cell[:10].replace("/", "-") + cell[10:]
    moment = datetime.fromisoformat(cell + "-01" if len(cell) == len("2020-01") else cell)
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() / 86400


def kind_of_cell(cell: str) -> Kind:
    if cell in MISSING:
        return "empty"
    if _DATE_LIKE.fullmatch(cell):
        return "date"
    return "number" if _NUMBER_LIKE.fullmatch(cell) else "text"


def present(words: Words) -> NDArray[np.intp]:
    """The codes of the cells that are not missing."""
    missing = [words.distinct.index(word) for word in MISSING.intersection(words.distinct)]
    return words.codes[~np.isin(words.codes, missing)] if missing else words.codes


def kind_of(words: Words) -> Kind:
    """What most cells of a text column look like."""
    codes = present(words)
    step = len(codes) // _CELLS_TO_JUDGE_BY + 1
    sample = [words.distinct[code] for code in codes[::step].tolist()]
    if not sample:
        return "empty"
    kind_of_word = {word: kind_of_cell(word) for word in set(sample)}
    kinds = Counter(map(kind_of_word.get, sample))
    if 2 * kinds["date"] > len(sample):
        return "date"
    # Many different numbers beside one or two words are readings with a marker such as "-".
    distinct = Counter(kind_of_word.values())
    if 2 * kinds["number"] >= len(sample) or distinct["number"] > 2 * distinct["text"]:
        return "number"
    return "text"


def categories(words: Words) -> Words:
    """Return missing cells as empty ones, and one spelling for cells that look the same."""
    missing = MISSING
    others = [word for word in words.distinct if word not in MISSING]
    if others and all(len(word) == 2 and word.isupper() for word in others):
        missing -= {"NA"}  # Namibia or North America, among other codes
    return words.respelt("" if word in missing else normalize(word) for word in words.distinct)


def normalize(text: str) -> str:
    return unicodedata.normalize("NFC", text).replace("\xa0", " ").strip()


def defuse_formula(cell: str) -> str:
    """Keep a spreadsheet from running text that is put into a CSV file for the first time."""
    return f"'{cell}" if cell.startswith(tuple("=+-@\t\r")) and not is_number(cell, ".") else cell
