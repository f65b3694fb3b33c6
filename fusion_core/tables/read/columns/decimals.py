"""Whether 1,234 is near one or near a thousand: decided by its column, else by its file, else by the user."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from fusion_core.findings import Finding, FusionError, Remedy
from fusion_core.tables.read.cells import COMMA, COMMA_OR_THOUSANDS, PLAIN, POINT, POINT_OR_THOUSANDS, TEXT, classify
from fusion_core.tables.read.layout.body import Body
from fusion_core.tables.spelling import short_number
from fusion_core.tables.wording import Remarks, named, quoted

MARKS = {".": "point", ",": "comma"}
_CHOOSE = Remedy("decimal")
# Under each decimal mark: the other mark, a number with that for its decimals, and one with it perhaps for thousands.
_OTHER_MARK = {".": ",", ",": "."}
_FOREIGN = {".": COMMA, ",": POINT}
_THOUSANDS = {".": COMMA_OR_THOUSANDS, ",": POINT_OR_THOUSANDS}


def settle_decimals(
    body: Body,
    value: np.ndarray,
    style: np.ndarray,
    numeric: np.ndarray,
    chosen: str | None,
    separator: str | None,
    usual: str | None = None,
) -> tuple[str, list[Finding]]:
    """Settle in place the body's cells [rows, columns] in the ``numeric`` columns, and give the file's decimal mark.

    ``usual`` is the mark to assume if none is chosen and the file does not show one.
    """
    if chosen:
        decimal = _mark(chosen)
        foreign = style == _FOREIGN[decimal]
        value[foreign], style[foreign] = np.nan, TEXT
        _as_thousands(value, style == _THOUSANDS[decimal])
        return decimal, []

    cells = _Marks(body, value, style, numeric)
    shown = cells.commonest() or usual
    if shown is None:
        cells.refuse_if_ambiguous(separator)
    decimal, remarks = shown or ".", Remarks()
    cells.report_mixed(decimal, remarks)
    cells.read_thousands(cells.by_column(shown), remarks)
    return decimal, remarks.findings()


def lost_to_the_mark(body: Body, style: np.ndarray, lost: np.ndarray, decimal: str) -> list[Finding]:
    """The warning on the columns of numbers that the chosen mark has turned into text."""
    if not (columns := np.flatnonzero(lost).tolist()):
        return []
    other, example = _OTHER_MARK[decimal], body.examples(columns[0], style[:, columns[0]] == TEXT, most=1)
    message = (
        f"With a decimal {MARKS[decimal]}, as you chose, the numbers in {named(body.names[j] for j in columns)} became "
        f"text, such as {example}. If they are measurements, read the {MARKS[other]} as the decimal mark."
    )
    return [Finding("other_decimal", "warning", message, (Remedy("decimal", values=(other,)),))]


class _Marks:
    """How often each column of numbers has each way to write a point or a comma."""

    def __init__(self, body: Body, value: np.ndarray, style: np.ndarray, numeric: np.ndarray) -> None:
        self._body, self._value, self._style = body, value, style
        kinds = (POINT, COMMA, POINT_OR_THOUSANDS, COMMA_OR_THOUSANDS)
        self._count = {kind: (style == kind).sum(axis=0) * numeric for kind in kinds}
        self._points, self._commas = self._count[POINT], self._count[COMMA]

    def commonest(self) -> str | None:
        """The decimal mark that the file shows, if it shows one."""
        if self._commas.sum() > self._points.sum():
            return ","
        return "." if self._points.any() else None

    def by_column(self, shown: str | None) -> np.ndarray:
        """Each column's decimal mark: the one that it shows itself, or else the file's."""
        marks = np.select([self._commas > self._points, self._points > self._commas], [",", "."], shown or ".")
        if shown is None:
            return marks
        # 1,080 among 720 and 960, in a column with no other decimals, is a thousand and eighty in any file.
        other = _OTHER_MARK[shown]
        unproven = (self._points + self._commas == 0) & (self._count[_THOUSANDS[other]] > 0)
        for j in np.flatnonzero(unproven).tolist():
            whole = self._value[self._style[:, j] == PLAIN, j]
            if len(np.unique(whole[whole >= 100])) > 2 and not (whole % 1).any():
                marks[j] = other
        return marks

    def refuse_if_ambiguous(self, separator: str | None) -> None:
        """For a file with no other decimals. Nothing but the size of its neighbours can cast doubt on 1.234."""
        value, style = self._value, self._style
        beside_hundreds = ((style == PLAIN) & (np.abs(value) >= 100) & (value % 1 == 0)).any(axis=0)
        by_point = (self._count[POINT_OR_THOUSANDS] > 0) & beside_hundreds
        by_comma = (self._count[COMMA_OR_THOUSANDS] > 0) & (separator != ",")
        if (ambiguous := by_point | by_comma).any():
            j = int(ambiguous.argmax())
            example = self._body.examples(j, style[:, j] >= POINT_OR_THOUSANDS, most=1)
            raise FusionError(
                f"Column {quoted(self._body.names[j])} has {example}, and nothing in the file shows whether that is a "
                "decimal or a number of thousands. Choose the decimal mark.",
                *(Remedy("decimal", values=(mark,)) for mark in MARKS),
            )

    def report_mixed(self, decimal: str, remarks: Remarks) -> None:
        """Warn of each column that has another decimal mark than the file."""
        for j in np.flatnonzero(self._count[_FOREIGN[decimal]]).tolist():
            name = self._body.names[j]
            example = self._body.examples(j, self._style[:, j] == _FOREIGN[decimal], most=1)
            message = (
                f"The file mostly has a decimal {MARKS[decimal]}, but {quoted(name)} has {example}. "
                "Each number was read by its own mark; to allow only one, choose the decimal mark."
            )
            remarks.add(name, Finding("mixed_decimals", "warning", message, (_CHOOSE,)))

    def read_thousands(self, marks: np.ndarray, remarks: Remarks) -> None:
        """Take the mark that is not a column's decimal one for thousands, and say so."""
        doubtful = np.where(marks == ".", self._count[COMMA_OR_THOUSANDS], self._count[POINT_OR_THOUSANDS])
        for j in np.flatnonzero(doubtful).tolist():
            name, cells = self._body.names[j], self._style[:, j] == _THOUSANDS[marks[j]]
            # In a column that uses both marks for decimals, neither is taken for thousands.
            if not (self._points[j] and self._commas[j]):
                _as_thousands(self._value[:, j], cells)
            message = (
                f"In {quoted(name)}, {self._body.examples(j, cells, most=1)} was read as "
                f"{short_number(self._value[cells, j][0])}, and others like it in the same way. If that is wrong, "
                "choose the decimal mark."
            )
            remarks.add(name, Finding("thousands", "warning", message, (_CHOOSE,)))


def text_as_numbers(cells: Sequence[str], decimal: str | None) -> np.ndarray:
    """The number in each cell, or NaN. ``decimal`` settles those that could be read either way."""
    _, value, style, _ = classify(pa.array(cells, pa.large_string()))
    _as_thousands(value, style == (POINT_OR_THOUSANDS if decimal == "," else COMMA_OR_THOUSANDS))
    return value


def _mark(chosen: str) -> str:
    mark = {"point": ".", "dot": ".", "comma": ","}.get(chosen.lower(), chosen)
    if mark not in MARKS:
        raise FusionError(f'"{chosen}" cannot be a decimal mark. Choose a point (.) or a comma (,).')
    return mark


def _as_thousands(value: np.ndarray, cells: np.ndarray) -> None:
    value[cells] = np.round(value[cells] * 1000)
