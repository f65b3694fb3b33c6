"""From a body's cells to typed columns, and what becomes of the cells that do not fit their column."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fusion_core.findings import Finding, Remedy, Severity
from fusion_core.tables.read.cells import (
    BLANK,
    BOUND,
    CODE,
    DATE,
    GAP,
    NEGATED,
    OPEN,
    PLAIN,
    SYMBOL,
    TEXT,
    UNIT,
    matches,
)
from fusion_core.tables.read.codes import certain_codes, may_have_codes
from fusion_core.tables.read.decimals import settle
from fusion_core.tables.read.layout import Body
from fusion_core.tables.read.missing import ChosenCodes
from fusion_core.tables.read.number_columns import (
    FEW_VALUES,
    below_all,
    beyond_the_assay,
    is_measured,
    number_columns,
    stray_units,
)
from fusion_core.tables.read.pairs import pair_columns, split_pairs
from fusion_core.tables.spelling import Names, number_text
from fusion_core.tables.table import ReadOptions, assemble, part_names
from fusion_core.tables.wording import Remarks, counted, listed, named, quoted

__all__ = ["FEW_VALUES", "Typed", "type_columns"]

_TEXT = pd.StringDtype(na_value=np.nan)
# Not done, or not detected.
_ND = r"(?i)^n[./]? ?d\.?$"
_MOST_CODES = 20
_AS_WRITTEN = "To use the cells as written, make the column categorical."


@dataclass(frozen=True, eq=False)
class Typed:
    """The parts of a Table that come from its cells."""

    frame: pd.DataFrame
    decimal: str
    dates: tuple[str, ...]
    spellings: dict[str, dict[int, str]]
    findings: list[Finding]


def type_columns(body: Body, options: ReadOptions) -> Typed:
    """Make each column float or text. ``options`` holds what the user chose, and the file's separator."""
    value, style, marks = (body.cut(array) for array in (body.grid.value, body.grid.style, body.grid.marks))
    chosen = ChosenCodes(body, options.missing)
    chosen.blank_words(value, style, marks)
    numeric = number_columns(body, value, style, marks)
    decimal, findings = settle(body, value, style, numeric, options.decimal, options.separator)
    if options.decimal:
        numeric &= number_columns(body, value, style, marks)
    chosen.blank_numbers(value, style)

    remarks, spellings = Remarks(), {}
    unusual = ((style != BLANK) & (style < PLAIN) | (marks != 0)).any(axis=0)
    coded = may_have_codes(value)
    for j in np.flatnonzero(numeric & (unusual | coded)).tolist():
        column = _NumberColumn(body, j, value[:, j], style[:, j], marks[:, j], remarks)
        if spelt := column.mend(find_codes=coded[j] and body.names[j] not in chosen.exhaustive):
            spellings[body.names[j]] = spelt
    value[:, numeric & percentage_columns(body.names, options.percentages)] /= 100

    texts = {j: _text_column(body, j, style[:, j], remarks) for j in np.flatnonzero(~numeric).tolist()}
    dates = _date_columns(body, style, ~numeric, remarks)
    frame = assemble(body.names, body.numbers, value, texts)
    typed = Typed(frame, decimal, dates, spellings, findings + chosen.findings() + remarks.findings())
    for j in pair_columns(body, style, ~numeric):
        if not set(part_names(body.names[j])) & set(body.names):
            parts = type_columns(split_pairs(body, j, style[:, j]), replace(options, decimal=None))
            typed = _with_parts(typed, body.names[j], parts, body.cells(j, style[:, j] == TEXT, most=1))
    return typed


def percentage_columns(names: list[str], chosen: tuple[str, ...]) -> np.ndarray:
    """Which of the names are among the chosen ones, in any spelling."""
    return pd.Index(names).isin(list(map(Names(names).get, chosen))) if chosen else np.zeros(len(names), bool)


@dataclass
class _NumberColumn:
    """A column of numbers, some of whose cells are more than a plain number. Its arrays are changed in place."""

    body: Body
    j: int
    value: np.ndarray
    style: np.ndarray
    marks: np.ndarray
    remarks: Remarks

    def mend(self, find_codes: bool) -> dict[int, str]:
        """Give each such cell its value and say what was done. Returns their spellings, by row in the file."""
        spelt = (self.style > GAP) & ((self.style < PLAIN) | (self.marks != 0))
        stray = stray_units(self.body, self.j, self.style, self.marks)
        self.value[stray], self.style[stray] = np.nan, TEXT
        if find_codes:
            spelt |= self._codes()
        self._beyond_the_assay()
        self._words()
        self._dress()
        return dict(zip(self.body.numbers[spelt].tolist(), self.body.text(self.j, spelt).to_pylist(), strict=True))

    @property
    def _name(self) -> str:
        return self.body.names[self.j]

    def _distinct(self) -> np.ndarray:
        return np.unique(self.value[self.style >= PLAIN])

    def _say(self, code: str, severity: Severity, message: str, *remedies: Remedy) -> None:
        self.remarks.add(self._name, Finding(code, severity, f"In {quoted(self._name)}, {message}", remedies))

    def _as_missing(self, cells: np.ndarray) -> Remedy:
        return Remedy("missing", (self._name,), tuple(self.body.text(self.j, cells).unique()[:_MOST_CODES].to_pylist()))

    def _codes(self) -> np.ndarray:
        codes = certain_codes(self._distinct())
        found = np.isin(self.value, codes)
        if found.any():
            self.value[found], self.style[found] = np.nan, BLANK
            rest = self._distinct()
            self._say(
                "coded_missing",
                "warning",
                f"{listed(list(map(number_text, codes.tolist())))} cannot be real beside values from {rest[0]:g} to "
                f"{rest[-1]:g}, so {counted(found.sum(), 'cell')} became missing. If they are real, say that the "
                "column has no codes.",
                Remedy("missing", (self._name,), ("",)),
            )
        return found

    def _beyond_the_assay(self) -> None:
        low, high = beyond_the_assay(self.body, self.j, self.style)
        if not (low | high).any() or not is_measured(numbers := self._distinct()):
            return
        for cells, number, code, how in (
            (low, below_all(numbers), "not_detected", f"below every measured value (the least is {numbers[0]:g})"),
            (high, numbers[-1], "above_range", "the largest measured value"),
        ):
            if cells.any():
                self.value[cells], self.style[cells] = number, PLAIN
                undo = self._as_missing(cells)
                message = f"{named(undo.values)} ({counted(cells.sum(), 'cell')}) was read as {number:g}, {how}."
                self._say(code, "warning", f'{message} If it means "not known", take it as missing.', undo)

    def _words(self) -> None:
        odd = (self.style != BLANK) & (self.style < PLAIN)
        if odd.any():
            words = bool((odd & (self.style >= DATE)).any())
            message = (
                f"{quoted(self._name)} was read as numbers, with {counted(odd.sum(), 'cell')} taken as missing: "
                f"{self.body.cells(self.j, odd)}.{f' {_AS_WRITTEN}' * words}"
            )
            code = _gap_code(self.body.text(self.j, odd), "odd_cells")
            remedies = (Remedy("categorical", (self._name,)),) * words
            if two_ways := is_measured(self._distinct()) and matches(self.body.text(self.j, odd), _ND).any():
                message += ' If ND means "not detected", write that in the file: it is then below every measured value.'
            self.remarks.add(self._name, Finding(code, "warning" if words or two_ways else "info", message, remedies))

    def _dress(self) -> None:
        number, cells = (self.style >= PLAIN) & self.marks.astype(bool), self.body.cells
        if not number.any():
            return
        if (bound := number & (self.marks & BOUND > 0)).any():
            message = f"a value given as a limit was replaced by the limit itself: {cells(self.j, bound)}."
            message += " To use another value, write it in the file."
            if (open_ := bound & (self.marks & OPEN > 0)).any():
                self._say("open_ended", "warning", message, self._as_missing(open_))
            else:
                self._say("bounded_cells", "warning", message)
        if (negated := number & (self.marks & NEGATED > 0)).any():
            message = f"brackets or a final minus were taken to mean a negative number: {cells(self.j, negated)}."
            self._say("negatives", "warning", f"{message} If they mean something else, remove them in the file.")
        if (dressed := number & (self.marks & (SYMBOL | UNIT) > 0)).any():
            mixed = bool(((self.style >= PLAIN) & ~dressed & ~bound).any())
            message = f"the sign or unit was dropped and the number kept, as in {cells(self.j, dressed, most=1)}."
            others = " Other cells have none: check that all are on one scale." * mixed
            self._say("units", "warning" if mixed else "info", message + others)
        if (padded := number & (self.marks & CODE > 0)).any() and not (self.value % 1 > 0).any():
            message = f"the zeros in front of a number were dropped, as in {cells(self.j, padded, most=1)}."
            self._say("padded", "info", f"{message} {_AS_WRITTEN}", Remedy("categorical", (self._name,)))


def _text_column(body: Body, j: int, style: np.ndarray, remarks: Remarks) -> pd.arrays.ArrowStringArray:
    text = body.text(j)
    missing = _missing_text(text, style)
    if missing.any():
        text = pc.if_else(missing, None, text)
        if (marked := missing & (style == GAP)).any():
            message = f"In {quoted(body.names[j])}, these were taken as missing: {body.cells(j, marked)}."
            remarks.add(body.names[j], Finding(_gap_code(body.text(j, marked), "missing_text"), "info", message))
    return pd.arrays.ArrowStringArray(text, dtype=_TEXT)


def _gap_code(cells: pa.Array, usual: str) -> str:
    """A registry's words in square brackets, and N/A in another alphabet, have a code of their own."""
    own = any(cell.casefold().startswith(("[", "δ/", "ν/", "n/α", "н/")) for cell in cells.unique().to_pylist())
    return "not_available" if own else usual


def _missing_text(text: pa.Array, style: np.ndarray) -> np.ndarray:
    """Which cells of a text column are missing. A dash is a value beside a plus, or beside a single tick."""
    missing = style <= GAP
    if (style == GAP).any():
        levels = text.filter(~missing).unique().to_pylist()
        if len(levels) == 1 or any(level.strip("+/-") == "" for level in levels):
            missing &= pc.not_equal(text, "-").to_numpy(zero_copy_only=False) | (style == BLANK)
    return missing


def _date_columns(body: Body, style: np.ndarray, textual: np.ndarray, remarks: Remarks) -> tuple[str, ...]:
    dates, filled = (style == DATE).sum(axis=0), (style >= DATE).sum(axis=0)
    dated = textual & (dates > 0.7 * filled)
    for j in np.flatnonzero(textual & ~dated & (dates > 0)).tolist():
        if 2 * (distinct := len(body.text(j).unique())) < filled[j] and distinct <= 2 * FEW_VALUES:
            message = (
                f"{quoted(body.names[j])} has dates among its categories: {body.cells(j, style[:, j] == DATE)}. "
                "Spreadsheets turn ranges such as 3-5 into dates. They were kept as categories."
            )
            remarks.add(body.names[j], Finding("dates_among_text", "warning", message))
    return tuple(body.names[j] for j in np.flatnonzero(dated).tolist())


def _with_parts(typed: Typed, name: str, parts: Typed, example: str) -> Typed:
    """With the two columns of ``parts`` in the place of a column of pairs."""
    at = typed.frame.columns.get_loc(name)
    frame = pd.concat([typed.frame.iloc[:, :at], parts.frame, typed.frame.iloc[:, at + 1 :]], axis=1)
    message = f"{quoted(name)} has two numbers in each cell, as {example}. They became {named(parts.frame.columns)}."
    undo = Remedy("exclude", tuple(parts.frame.columns))
    findings = [*typed.findings, Finding("pairs", "info", message, (undo,)), *parts.findings]
    return replace(typed, frame=frame, spellings=typed.spellings | parts.spellings, findings=findings)
