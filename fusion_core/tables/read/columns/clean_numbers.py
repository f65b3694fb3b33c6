"""What becomes of the cells in a column of numbers that are more than a plain number."""

from dataclasses import dataclass

import numpy as np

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
from fusion_core.tables.read.columns.number_columns import below_all, beyond_the_assay, is_measured, stray_units
from fusion_core.tables.read.columns.text_columns import gap_code
from fusion_core.tables.read.layout.body import Body
from fusion_core.tables.spelling import number_text, short_number
from fusion_core.tables.wording import SHOWN, Remarks, counted, listed, named, quoted

# Not done, or not detected.
_ND = r"(?i)^n[./]? ?d\.?$"
_MOST_CODES = 20
_AS_WRITTEN = "To use the cells as written, make the column categorical."


def mend_numbers(
    body: Body,
    value: np.ndarray,
    style: np.ndarray,
    marks: np.ndarray,
    numeric: np.ndarray,
    without_codes: set[str],
    remarks: Remarks,
) -> dict[str, dict[int, str]]:
    """Mend in place the cells [rows, columns] of the ``numeric`` columns. Returns ``Table.spellings``.

    In the columns named in ``without_codes``, what looks like a code for a missing value stays a number.
    """
    unusual = ((style != BLANK) & (style < PLAIN) | (marks != 0)).any(axis=0)
    coded = may_have_codes(value)
    spellings = {}
    for j in np.flatnonzero(numeric & (unusual | coded)).tolist():
        column = _NumberColumn(body, j, value[:, j], style[:, j], marks[:, j], remarks)
        if spelt := column.mend(find_codes=coded[j], keep_codes=body.names[j] in without_codes):
            spellings[body.names[j]] = spelt
    return spellings


@dataclass
class _NumberColumn:
    """A column of numbers, some of whose cells are more than a plain number. Its arrays are changed in place."""

    body: Body
    j: int
    value: np.ndarray
    style: np.ndarray
    marks: np.ndarray
    remarks: Remarks

    def mend(self, find_codes: bool, keep_codes: bool) -> dict[int, str]:
        """Give each such cell its value and say what was done. Returns their spellings, by row in the file."""
        spelt = (self.style > GAP) & ((self.style < PLAIN) | (self.marks != 0))
        stray = stray_units(self.body, self.j, self.style, self.marks)
        self.value[stray], self.style[stray] = np.nan, TEXT
        if find_codes and keep_codes:
            self._report_kept_codes()
        elif find_codes:
            spelt |= self._blank_codes()
        self._fill_beyond_the_assay()
        self._report_words()
        self._report_marks()
        return dict(zip(self.body.numbers[spelt].tolist(), self.body.text(self.j, spelt).to_pylist(), strict=True))

    @property
    def _name(self) -> str:
        return self.body.names[self.j]

    def _distinct(self) -> np.ndarray:
        return np.unique(self.value[self.style >= PLAIN])

    def _examples(self, cells: np.ndarray, most: int = SHOWN) -> str:
        return self.body.examples(self.j, cells, most)

    def _say(self, code: str, severity: Severity, message: str, *remedies: Remedy) -> None:
        self.remarks.add(self._name, Finding(code, severity, f"In {quoted(self._name)}, {message}", remedies))

    def _as_missing(self, cells: np.ndarray) -> Remedy:
        return Remedy("missing", (self._name,), tuple(self.body.text(self.j, cells).unique()[:_MOST_CODES].to_pylist()))

    def _blank_codes(self) -> np.ndarray:
        codes = certain_codes(self._distinct())
        found = np.isin(self.value, codes)
        if found.any():
            self.value[found], self.style[found] = np.nan, BLANK
            rest = self._distinct()
            message = (
                f"{listed(list(map(number_text, codes.tolist())))} cannot be real beside values from "
                f"{short_number(rest[0])} to {short_number(rest[-1])}, so {counted(found.sum(), 'cell')} became "
                "missing. If they are real, keep them as numbers."
            )
            self._say("coded_missing", "warning", message, Remedy("missing", (self._name,), ("",)))
        return found

    def _report_kept_codes(self) -> None:
        if codes := tuple(map(number_text, certain_codes(self._distinct()).tolist())):
            message = f'{listed(codes)} stayed as you chose, though such numbers usually mean "not known".'
            self._say("kept_codes", "info", message, Remedy("missing", (self._name,), codes))

    def _fill_beyond_the_assay(self) -> None:
        low, high = beyond_the_assay(self.body, self.j, self.style)
        if not (low | high).any() or not is_measured(numbers := self._distinct()):
            return
        for cells, number, code, how in (
            (
                low,
                below_all(numbers),
                "not_detected",
                f"below every measured value (the least is {short_number(numbers[0])})",
            ),
            (high, numbers[-1], "above_range", "the largest measured value"),
        ):
            if cells.any():
                self.value[cells], self.style[cells] = number, PLAIN
                undo = self._as_missing(cells)
                message = (
                    f"{named(undo.values)} ({counted(cells.sum(), 'cell')}) was read as {short_number(number)}, {how}."
                )
                self._say(code, "warning", f'{message} If it means "not known", take it as missing.', undo)

    def _report_words(self) -> None:
        odd = (self.style != BLANK) & (self.style < PLAIN)
        if odd.any():
            words = bool((odd & (self.style >= DATE)).any())
            message = (
                f"{quoted(self._name)} was read as numbers, with {counted(odd.sum(), 'cell')} taken as missing: "
                f"{self._examples(odd)}."
            )
            if words:
                message += f" {_AS_WRITTEN}"
            code = gap_code(self.body.text(self.j, odd), "odd_cells")
            remedies = (Remedy("categorical", (self._name,)),) if words else ()
            if two_ways := is_measured(self._distinct()) and matches(self.body.text(self.j, odd), _ND).any():
                message += ' If ND means "not detected", write that in the file: it is then below every measured value.'
            self.remarks.add(self._name, Finding(code, "warning" if words or two_ways else "info", message, remedies))

    def _report_marks(self) -> None:
        number = (self.style >= PLAIN) & self.marks.astype(bool)
        if not number.any():
            return
        if (bound := number & (self.marks & BOUND > 0)).any():
            message = f"a value given as a limit was replaced by the limit itself: {self._examples(bound)}."
            message += " To use another value, write it in the file."
            if (open_ := bound & (self.marks & OPEN > 0)).any():
                self._say("open_ended", "warning", message, self._as_missing(open_))
            else:
                self._say("bounded_cells", "warning", message)
        if (negated := number & (self.marks & NEGATED > 0)).any():
            message = f"brackets or a final minus were taken to mean a negative number: {self._examples(negated)}."
            self._say("negatives", "warning", f"{message} If they mean something else, remove them in the file.")
        if (dressed := number & (self.marks & (SYMBOL | UNIT) > 0)).any():
            mixed = bool(((self.style >= PLAIN) & ~dressed & ~bound).any())
            message = f"the sign or unit was dropped and the number kept, as in {self._examples(dressed, most=1)}."
            others = " Other cells have none: check that all are on one scale." if mixed else ""
            self._say("units", "warning" if mixed else "info", message + others)
        if (padded := number & (self.marks & CODE > 0)).any() and not (self.value % 1 > 0).any():
            message = f"the zeros in front of a number were dropped, as in {self._examples(padded, most=1)}."
            self._say("padded", "info", f"{message} {_AS_WRITTEN}", Remedy("categorical", (self._name,)))
