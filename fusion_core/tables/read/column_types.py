"""Whether each column holds numbers, text or dates, and what becomes of the cells that do not fit."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fusion_core.findings import Finding
from fusion_core.tables.read.cells import (
    BLANK,
    BOUND,
    CODE,
    DATE,
    EXCUSE,
    GAP,
    NEGATED,
    PLAIN,
    SYMBOL,
    TEXT,
    UNIT,
    unit_of,
)
from fusion_core.tables.read.decimals import settle
from fusion_core.tables.read.layout import Body
from fusion_core.tables.table import assemble
from fusion_core.tables.wording import SHOWN, Remarks, counted, listed, quoted

# Up to this many different numbers may well be codes for categories.
FEW_VALUES = 10
_TEXT = pd.StringDtype(na_value=np.nan)
_AS_CATEGORIES = "To use the cells as written, make the column categorical on the Data page or with --categorical."


@dataclass(frozen=True, eq=False)
class Typed:
    """The parts of a Table that come from its cells."""

    frame: pd.DataFrame
    decimal: str
    dates: tuple[str, ...]
    spellings: dict[str, dict[int, str]]
    findings: list[Finding]


def type_columns(body: Body, decimal: str | None, separator: str | None) -> Typed:
    """Make each column float or text."""
    style, marks = body.cut(body.grid.style), body.cut(body.grid.marks)
    numeric = _number_columns(body, body.cut(body.grid.value), style, marks)
    numbers = settle(body, decimal, separator, numeric)
    value, style = numbers.value, numbers.style
    if decimal:
        numeric &= _number_columns(body, value, style, marks)

    remarks, spellings = Remarks(), {}
    unusual = (style != BLANK) & (style < PLAIN) | (marks != 0)
    for j in np.flatnonzero(numeric & unusual.any(axis=0)).tolist():
        stray = _stray_units(body, j, style[:, j], marks[:, j])
        value[stray, j], style[stray, j] = np.nan, TEXT
        _remark_on_numbers(body, j, style[:, j], marks[:, j], remarks)
        kept = unusual[:, j] & (style[:, j] != GAP)
        if kept.any():
            spellings[body.names[j]] = dict(
                zip(body.numbers[kept].tolist(), body.text(j, kept).to_pylist(), strict=True)
            )

    texts = {j: _text_column(body, j, style[:, j], remarks) for j in np.flatnonzero(~numeric).tolist()}
    dates, filled = (style == DATE).sum(axis=0), (style >= DATE).sum(axis=0)
    dated = ~numeric & (dates > 0.7 * filled)
    for j in np.flatnonzero(~numeric & ~dated & (dates > 0)).tolist():
        if 2 * len(body.text(j).unique()) < filled[j]:
            message = (
                f"{quoted(body.names[j])} has dates among its categories: {_cells(body, j, style[:, j] == DATE)}. "
                "Spreadsheets turn ranges such as 3-5 into dates. They were kept as categories."
            )
            remarks.add(body.names[j], Finding("dates_among_text", "warning", message))
    frame = assemble(body.names, body.numbers, value, texts)
    date_names = tuple(body.names[j] for j in np.flatnonzero(dated).tolist())
    return Typed(frame, numbers.decimal, date_names, spellings, numbers.findings + remarks.findings())


def _number_columns(body: Body, value: np.ndarray, style: np.ndarray, marks: np.ndarray) -> np.ndarray:
    numbers = (style >= PLAIN).any(axis=0)
    words = ((style >= EXCUSE) & (style < PLAIN)).any(axis=0)
    numeric = np.asarray(numbers | ~(style >= EXCUSE).any(axis=0))
    for j in np.flatnonzero(numbers & (words | (marks & (CODE | BOUND | UNIT | NEGATED)).any(axis=0))).tolist():
        numeric[j] = _holds_numbers(body, j, value[:, j], style[:, j], marks[:, j])
    return numeric


def _holds_numbers(body: Body, j: int, value: np.ndarray, style: np.ndarray, marks: np.ndarray) -> bool:
    if (marks & CODE).any() and not (value % 1 > 0).any():
        return False
    stray = _stray_units(body, j, style, marks)
    number, odd = (style >= PLAIN) & ~stray, (style == TEXT) | (style == DATE) | stray
    bound = number & (marks & BOUND > 0)
    words = Counter(body.text(j, odd).to_pylist())
    filled = number.sum() + odd.sum()
    if len(np.unique(value[number])) > FEW_VALUES:
        return bool(odd.sum() <= 0.3 * filled or (len(words) <= 5 and number.sum() >= 0.2 * filled))
    if _none_is_a_grade(body, j, value[number], style) or ((marks & NEGATED).any() and odd.any()):
        return False
    # Among a few codes, "2a" or ">2" used again and again is a code too.
    if 2 * bound.sum() > number.sum() or np.isin(value[bound], value[number & ~bound]).sum() > 2:
        return False
    slips = odd.sum() <= max(1, 0.2 * filled) and max(words.values(), default=0) <= max(2, 0.01 * filled)
    return bool(slips and number.sum() > odd.sum())


def _none_is_a_grade(body: Body, j: int, numbers: np.ndarray, style: np.ndarray) -> bool:
    """Beside grades that start at 1, "None" is the lowest grade. Beside a 0 it can only be a gap."""
    if numbers.min(initial=np.inf) != 1 or (numbers % 1).any():
        return False
    return any(cell.casefold() in ("none", "nil") for cell in body.text(j, style == EXCUSE).unique().to_pylist())


def _stray_units(body: Body, j: int, style: np.ndarray, marks: np.ndarray) -> np.ndarray:
    """Cells with a unit, but for the one unit that most of the column has."""
    stray = (marks & UNIT > 0) & (style >= PLAIN)
    if stray.any():
        units = np.array([unit_of(cell) for cell in body.text(j, stray).to_pylist()], dtype=object)
        usual, count = Counter(units).most_common(1)[0]
        if count > 0.8 * (style >= PLAIN).sum():
            stray[stray] = units != usual
    return stray


def _cells(body: Body, j: int, where: np.ndarray) -> str:
    at = np.flatnonzero(where)
    shown = zip(body.text(j, at[:SHOWN]).to_pylist(), body.grid.numbers[body.rows[at[:SHOWN]]], strict=True)
    return listed([f"{quoted(cell)} in row {row}" for cell, row in shown], len(at))


def _remark_on_numbers(body: Body, j: int, style: np.ndarray, marks: np.ndarray, remarks: Remarks) -> None:
    name, number = body.names[j], style >= PLAIN
    odd = (style != BLANK) & ~number
    if odd.any():
        words = bool((odd & (style >= DATE)).any())
        message = (
            f"{quoted(name)} was read as numbers, with {counted(odd.sum(), 'cell')} taken as missing: "
            f"{_cells(body, j, odd)}.{f' {_AS_CATEGORIES}' if words else ''}"
        )
        remarks.add(name, Finding("odd_cells", "warning" if words else "info", message))
    if (bound := number & (marks & BOUND > 0)).any():
        message = (
            f"In {quoted(name)}, a value given as a limit was replaced by the limit itself: {_cells(body, j, bound)}. "
            "To use another value, write it in the file."
        )
        remarks.add(name, Finding("bounded_cells", "warning", message))
    if (negated := number & (marks & NEGATED > 0)).any():
        message = (
            f"In {quoted(name)}, brackets or a final minus were taken to mean a negative number: "
            f"{_cells(body, j, negated)}. If they mean something else, remove them in the file."
        )
        remarks.add(name, Finding("negatives", "warning", message))
    if (dressed := number & (marks & (SYMBOL | UNIT) > 0)).any():
        first = np.arange(len(style)) == dressed.argmax()
        mixed = dressed.sum() < number.sum()
        message = (
            f"In {quoted(name)}, the sign or unit was dropped and the number kept, as in {_cells(body, j, first)}."
        )
        if mixed:
            message += " Other cells have none: check that all are on one scale."
        remarks.add(name, Finding("units", "warning" if mixed else "info", message))


def missing_text(text: pa.Array, style: np.ndarray) -> np.ndarray:
    """Which cells of a text column are missing. A dash is a value beside a plus, or beside a single tick."""
    missing = style <= GAP
    if (style == GAP).any():
        levels = text.filter(~missing).unique().to_pylist()
        if len(levels) == 1 or any(level.strip("+/-") == "" for level in levels):
            missing &= pc.not_equal(text, "-").to_numpy(zero_copy_only=False)
    return missing


def _text_column(body: Body, j: int, style: np.ndarray, remarks: Remarks) -> pd.arrays.ArrowStringArray:
    text = body.text(j)
    missing = missing_text(text, style)
    if missing.any():
        text = pc.if_else(missing, None, text)
        if (marked := missing & (style == GAP)).any():
            message = f"In {quoted(body.names[j])}, these were taken as missing: {_cells(body, j, marked)}."
            remarks.add(body.names[j], Finding("missing_text", "info", message))
    return pd.arrays.ArrowStringArray(text, dtype=_TEXT)
