"""What each cell is, taken alone: a number in one notation or another, a gap, a date or text."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fusion_core.tables.read.formats.sheet_export import EXACT
from fusion_core.tables.read.notations import (
    AND_LESS,
    AND_MORE,
    DATE_PATTERN,
    DRESSED_NUMBER,
    EXCUSE_PATTERN,
    GAP_PATTERN,
    OPEN_ENDS,
    RESPELLINGS,
)

# Styles. GAP is missing anywhere; EXCUSE ("unknown") is missing among numbers and a category among text.
BLANK, GAP, EXCUSE, DATE, TEXT = range(5)
# PLAIN reads the same under either decimal mark. 1.5 is POINT, 1,5 is COMMA, and 1.234 or 1,234 could be either.
PLAIN, POINT, COMMA, POINT_OR_THOUSANDS, COMMA_OR_THOUSANDS = range(5, 10)

# Marks on a number, as bits.
PADDED = 1  # 07
CODE = 2  # 007, or more digits than a float holds
BOUND = 4  # <0.5
SYMBOL = 8  # 5%, $5 or 5*
UNIT = 16  # 5 mg
NEGATED = 32  # (5) or 5.0-
OPEN = 64  # 75+ or "75 and over", which is a BOUND too
LABELLED = 128  # a number of a statistics package, whose text is its label

# Larger values overflow the single precision in which trees are grown.
LARGEST = 1e30

_CONTROL = r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1f\x7f\xad\u200b\u200e\u200f\ufeff]"
_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | {ord("−"): ord("-")}


class Cells(NamedTuple):
    """Parallel flat arrays. A value that could be either is given with its mark taken as the decimal one."""

    text: pa.Array
    value: np.ndarray
    style: np.ndarray
    marks: np.ndarray


def matches(text: pa.Array, pattern: str) -> np.ndarray:
    """Which cells match an RE2 pattern."""
    return _mask(pc.match_substring_regex(text, pattern))


def unit_of(cell: str) -> str:
    """The unit of a cell such as 5 mg, 70kg or 75 years and over. That of 1 year is the same."""
    last = re.sub(f"({AND_MORE}|{AND_LESS})$", "", cell).rpartition(" ")[2]
    unit = re.sub(r"^[\W\d]+", "", last).casefold()
    return unit.removesuffix("s") if len(unit) > 3 else unit


def classify(text: pa.Array) -> Cells:
    """Tidy the cells and tell what each one is. Plain numbers take a short path, other cells are judged once each."""
    exact = _mask(pc.starts_with(text, EXACT))
    text = pc.utf8_trim(text, EXACT + " \t")
    value, style, marks = _plain_numbers(text)
    other = style == TEXT
    if other.any():
        coded = text.filter(other).dictionary_encode()
        distinct, at = _other_cells(coded.dictionary), coded.indices.to_numpy()
        value[other], style[other], marks[other] = distinct.value[at], distinct.style[at], distinct.marks[at]
        text = pc.replace_with_mask(text, pa.array(other), distinct.text.take(at))
    style[exact & (style >= PLAIN)] = PLAIN
    endless = np.abs(value) > LARGEST
    value[endless], style[endless] = np.nan, EXCUSE
    return Cells(text, value, style, marks)


def _any_of(patterns: Iterable[str]) -> str:
    return "|".join(f"(?:{pattern})" for pattern in patterns)


def _mask(array: pa.Array) -> np.ndarray:
    return array.to_numpy(zero_copy_only=False)


def _all_text(count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The value, style and marks with which cells start."""
    return np.full(count, np.nan), np.full(count, TEXT, np.int8), np.zeros(count, np.uint8)


def _plain_numbers(text: pa.Array) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    value, style, marks = _all_text(len(text))
    plain = matches(text, r"^[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?$")
    numbers = text.filter(plain)
    length = pc.binary_length(numbers).to_numpy()
    point, comma = (pc.find_substring(numbers, mark).to_numpy() for mark in ".,")
    pointed = pc.replace_substring(numbers, ",", ".") if (comma >= 0).any() else numbers
    value[plain] = pointed.cast(pa.float64()).to_numpy()

    styles = np.select([point >= 0, comma >= 0], [POINT, COMMA], PLAIN)
    either = (styles != PLAIN) & (length - np.maximum(point, comma) == 4)
    either[either] = matches(numbers.filter(either), r"^[+-]?[1-9]\d{0,2}[.,]\d{3}$")
    styles[either] += POINT_OR_THOUSANDS - POINT
    style[plain] = styles

    digits = _mask(pc.ascii_is_decimal(numbers))
    padded = digits & (length > 1) & _mask(pc.starts_with(numbers, "0"))
    marks[plain] = PADDED * padded | CODE * (padded & (length > 2) | digits & (length > 15))
    return value, style, marks


def _tidy(cell: str) -> str:
    return " ".join(re.sub(_CONTROL, "", unicodedata.normalize("NFC", cell)).translate(_FULL_WIDTH).split())


def _rewritten(text: pa.Array, where: np.ndarray, rewrite: Callable[[pa.Array], pa.Array]) -> pa.Array:
    return pc.replace_with_mask(text, pa.array(where), rewrite(text.filter(where))) if where.any() else text


def _tidied(text: pa.Array) -> pa.Array:
    return pa.array([_tidy(cell) for cell in text.to_pylist()], text.type)


def _respelt(text: pa.Array) -> pa.Array:
    for pattern, replacement in RESPELLINGS.items():
        text = pc.replace_substring_regex(text, pattern, replacement)
    return text


def _other_cells(text: pa.Array) -> Cells:
    """Cells that are no plain number: dressed numbers, dates, gaps, and whatever is left as text."""
    text = _rewritten(text, matches(text, r"[^ -~]|  "), _tidied)
    value, style, marks = _all_text(len(text))

    respelt = matches(text, _any_of(RESPELLINGS))
    usual = _rewritten(text, respelt, _respelt)
    dressed = matches(usual, DRESSED_NUMBER)
    if dressed.any():
        value[dressed], style[dressed], marks[dressed] = _dressed_numbers(usual.filter(dressed))
        marks[dressed & matches(text, r"\)$|-$")] |= NEGATED
        if respelt.any():
            marks[dressed & matches(text, _any_of(OPEN_ENDS))] |= OPEN

    # Of two patterns that match, the later one wins.
    for found, pattern in ((DATE, DATE_PATTERN), (EXCUSE, EXCUSE_PATTERN), (GAP, GAP_PATTERN), (BLANK, "^$")):
        style[matches(text, pattern)] = found
    value[style < PLAIN], marks[style < PLAIN] = np.nan, 0
    return Cells(text, value, style, marks)


def _dressed_numbers(text: pa.Array) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Numbers with thousands separators, a bound or a unit."""
    parts = pc.extract_regex(text, DRESSED_NUMBER)
    number = parts.field("number")
    spaced = matches(number, r"^[+-]?[1-9]\d{0,2}([ '’]\d{3})+([.,]\d+)?$")
    by_commas = matches(number, r"^[+-]?[1-9]\d{0,2}((,\d{2,3})+,\d{3}(\.\d+)?|,\d{3}\.\d+)$")
    by_points = matches(number, r"^[+-]?[1-9]\d{0,2}((\.\d{3}){2,}(,\d+)?|\.\d{3},\d+)$")
    for grouped, separator in ((spaced, "[ '’]"), (by_commas, ","), (by_points, r"\.")):
        bare = pc.replace_substring_regex(number.filter(grouped), separator, "")
        number = pc.replace_with_mask(number, pa.array(grouped), bare)
    value, style, marks = _plain_numbers(number)
    style[by_commas], style[by_points] = POINT, COMMA
    for mark, part in ((BOUND, "bound"), (SYMBOL, "currency"), (SYMBOL, "symbol"), (UNIT, "unit")):
        marks[pc.binary_length(parts.field(part)).to_numpy() > 0] |= mark
    return value, style, marks
