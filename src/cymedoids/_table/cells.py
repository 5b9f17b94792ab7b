"""What the text of a cell means: a number, a date, a word or nothing."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from typing import Literal

Kind = Literal["number", "date", "text", "empty"]

# How R, NumPy, databases and spreadsheets write a missing value.
MISSING = frozenset(["", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "\\N"])
# These can be categories, but among numbers or dates they are gaps.
GAP_MARKS = MISSING | {
    *("?", ".", "..", "...", "…", "-", "--", "---", "–", "—", "None", "none", "NONE", "Null"),
    *("na", "n.a.", "N.A.", "N/a", "NaT", "missing", "Missing", "#DIV/0!", "#VALUE!", "#NUM!"),
}

_CURRENCY = r"[A-Z]{0,2}\$|[€£¥₹₩₽]|USD|EUR|GBP|CHF"
# A number as people write it: 1,234.5  $12  (3)  45 %  7 kg  '12  ="12"
_NUMBER = re.compile(
    rf"""(?:'|="|)(?P<sign>[-+−–(]?)(?:(?P<currency>{_CURRENCY})\s*(?P<late_sign>[-−(]?))?"""
    r"(?P<digits>\.?\d(?:[.,'’\s]?\d)*\.?)(?P<power>[eE][-+]?\d+)?"
    rf"(?:\s?(?P<unit>{_CURRENCY}|[%‰]|°[CF]?|(?<=\s)[^\W\d]{{1,3}}"
    r"""|[kmc]?[gm]|ms|min|h|ml|lbs?|oz|ft|mph|[kKMGT]B))?(?P<end>[-)"]?)"""
)
# A whole part, perhaps in groups of thousands or of lakhs, and a fraction.
_DIGITS = re.compile(r"(\d*|[1-9]\d{0,2}(?:[,'’\s]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(?:[.](\d*))?")
_MARKS_EXCHANGED = str.maketrans(".,", ",.")
_MONTH = "(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:r?uary|ch|il|[eyt]|ust|.{1,3}ber)?"
_DATE = re.compile(
    r"(?:\d{4}([-/.])\d\d?\1\d\d?|\d{4}-(?:0\d|1[0-2])|\d\d?([-/.])\d\d?\2\d\d(?:\d\d)?"
    rf"|(?:\d\d?[- ]?)?{_MONTH}[- ]?\d\d(?:\d\d)?|{_MONTH} \d\d?,? \d{{4}})(?:[T ,]+\d\d?:.*)?"
    r"|\d+:[0-5]\d(?::[0-5]\d(?:\.\d+)?)?(?: ?[AaPp][Mm])?"
)
_FORMULA = re.compile(r"[=@\t\r]|[-+](?!([\d.]+([eE][-+]?\d+)?|inf)$)")
_FULL_WIDTH = str.maketrans("．，－％￥", ".,-%¥")
_LONGEST_NUMBER = 400  # characters; float64 ends at 309 digits
_MOST_LEVELS = 10  # so few different numbers beside a word, as 4, 6, 8 and "rotary", are categories
_FEWEST_CODES = 3


def parse_number(cell: str, decimal: str | None) -> tuple[float, str] | None:
    """Return the value and its unit. Without `decimal`, the cell itself must show the mark."""
    if len(cell) > _LONGEST_NUMBER:
        return None
    if decimal is None:
        readings = {parse_number(cell, "."), parse_number(cell, ",")} - {None}
        return readings.pop() if len(readings) == 1 else None
    if re.fullmatch(r"[-+]?inf(inity)?", cell, re.IGNORECASE):
        return float(cell), ""
    cell = cell if cell.isascii() else cell.translate(_FULL_WIDTH)
    number = _NUMBER.fullmatch(cell if decimal == "." else cell.translate(_MARKS_EXCHANGED))
    digits = number and _DIGITS.fullmatch(number["digits"])
    if not number or not digits:
        return None
    signs = number["sign"] + (number["late_sign"] or "") + number["end"].strip('"')
    if signs not in ("", "+", "-", "−", "–", "()"):
        return None
    whole = re.sub(r"\D", "", digits[1])
    value = float(f"{whole}.{digits[2] or 0}{number['power'] or ''}")
    unit = (number["currency"] or "") + (number["unit"] or "")
    return value if signs in ("", "+") else -value, unit


def parse_numbers(cells: Sequence[str], decimal: str | None) -> tuple[list[float | None], str]:
    """Return the values and their usual unit. A word, or a number in another unit, is None."""
    parsed = [parse_number(cell, decimal) for cell in cells]
    units = Counter(number[1] for number in parsed if number and number[0])
    money = [unit for unit, _ in units.most_common() if re.fullmatch(_CURRENCY, unit)]
    usual = money[0] if money else max(units, key=units.__getitem__, default="")
    # 5 beside $7 is dollars too, but beside 7% it could be 500%.
    allowed = (usual, "") if money else (usual,)
    return [n[0] if n and (n[1] in allowed or not n[0]) else None for n in parsed], usual


def find_decimals(
    columns: Sequence[Sequence[str]], measured: list[int], delimiter: str | None, given: str | None
) -> list[str | None]:
    """A column's own cells show its decimal mark; failing that, the option or the other columns."""
    shown = [next(filter(None, map(_mark_shown, column)), None) for column in columns]
    marks = {shown[i] for i in measured if i < len(shown)} - {None}
    # A sheet has no delimiter, and its numbers are spelt with points whatever its text says.
    usual = given or (marks.pop() if len(marks) == 1 and delimiter else None)
    usual = usual or ("." if delimiter in (",", " ", None) else None)
    return [mark or usual or _likely_mark(columns[i], delimiter) for i, mark in enumerate(shown)]


def _mark_shown(cell: str) -> str | None:
    if "." not in cell and "," not in cell:
        return None
    marks = [mark for mark in ".," if parse_number(cell.strip(), mark)]
    return marks[0] if len(marks) == 1 else None


def _likely_mark(cells: Sequence[str], delimiter: str | None) -> str | None:
    """For cells such as 1.309. Beside 375, their mark may as well separate thousands."""
    marked = [cell for cell in cells if re.search(r"\d[.,]\d", cell)]
    if not marked or any(cell.strip(" -").isdecimal() for cell in cells):
        return None
    return "," if "," in marked[0] and delimiter == ";" else "."


def is_number(cell: str) -> bool:
    """Whether it is one with either decimal mark."""
    return bool(parse_number(cell := cell.strip(), ".") or parse_number(cell, ","))


def kind_of_cell(cell: str) -> Kind:
    if (cell := cell.strip()) in GAP_MARKS:
        return "empty"
    return "date" if _DATE.fullmatch(cell) else "number" if is_number(cell) else "text"


def kind_of_column(cells: Sequence[str]) -> Kind:
    """What cells that are no gaps hold. Measurements with a stray word are (faulty) numbers."""
    kind_of = {cell: kind_of_cell(cell) for cell in cells}
    kinds = Counter(kind_of[cell] for cell in cells)
    if 2 * kinds["date"] > len(cells):
        return "date"
    numbers = [cell for cell, kind in kind_of.items() if kind == "number"]
    words = [cell for cell, kind in kind_of.items() if kind != "number"]
    if not words and len({re.sub(r"[\W\d]", "", number) for number in numbers} - {"e", "E"}) < 2:
        return "number"
    if 2 * kinds["number"] < len(cells) and len(numbers) <= 2 * len(words):
        return "text"
    if len(numbers) <= _MOST_LEVELS and 2 * len(kind_of) <= len(cells):
        return "text"
    codes = [word for word in words if re.search(r"\d", word) and re.search(r"[^\W\d]", word)]
    are_codes = len(codes) >= _FEWEST_CODES and all(map(str.isdecimal, numbers))
    return "text" if are_codes else "number"


def normalize(text: str) -> str:
    return unicodedata.normalize("NFC", text).replace("\xa0", " ").strip()


def defuse_formula(cell: str) -> str:
    """Keep a spreadsheet from running text that is put into a CSV file for the first time."""
    return f"'{cell}" if _FORMULA.match(cell) else cell
