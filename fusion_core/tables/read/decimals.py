"""Whether 1,234 is near one or near a thousand: decided by its column, else by its file, else by the user."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from fusion_core.findings import Finding, FusionError, Remedy
from fusion_core.tables.read.cells import COMMA, COMMA_OR_THOUSANDS, PLAIN, POINT, POINT_OR_THOUSANDS, TEXT, classify
from fusion_core.tables.read.layout import Body
from fusion_core.tables.wording import Remarks, quoted

MARKS = {".": "point", ",": "comma"}
_CHOOSE = Remedy("decimal")


def settle(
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
    points, commas, either_points, either_commas = (
        (style == kind).sum(axis=0) * numeric for kind in (POINT, COMMA, POINT_OR_THOUSANDS, COMMA_OR_THOUSANDS)
    )
    if chosen:
        decimal = _mark(chosen)
        foreign = style == (COMMA if decimal == "." else POINT)
        value[foreign], style[foreign] = np.nan, TEXT
        _as_thousands(value, style == (COMMA_OR_THOUSANDS if decimal == "." else POINT_OR_THOUSANDS))
        return decimal, []

    shown = "," if commas.sum() > points.sum() else "." if points.any() else usual
    decimal, remarks = shown or ".", Remarks()
    own = np.select([commas > points, points > commas], [",", "."], decimal)
    for j in np.flatnonzero(((commas > 0) if decimal == "." else (points > 0)) & numeric).tolist():
        example = body.cells(j, style[:, j] == (COMMA if decimal == "." else POINT), most=1)
        message = (
            f"The file mostly has a decimal {MARKS[decimal]}, but {quoted(body.names[j])} has {example}. "
            "Each number was read by its own mark; to allow only one, choose the decimal mark."
        )
        remarks.add(body.names[j], Finding("mixed_decimals", "warning", message, (_CHOOSE,)))

    if shown is not None:
        # 1,080 among 720 and 960, in a column with no other decimals, is a thousand and eighty in any file.
        unproven = (points + commas == 0) & ((either_points if decimal == "." else either_commas) > 0)
        for j in np.flatnonzero(unproven).tolist():
            whole = value[style[:, j] == PLAIN, j]
            if len(np.unique(whole[whole >= 100])) > 2 and not (whole % 1).any():
                own[j] = "," if decimal == "." else "."
    doubtful = np.where(own == ".", either_commas, either_points) > 0
    if shown is None:
        # Nothing but the size of their neighbours can cast doubt on 1.234 in a file with no other decimals.
        beside_hundreds = ((style == PLAIN) & (np.abs(value) >= 100) & (value % 1 == 0)).any(axis=0)
        for j in np.flatnonzero(
            (either_commas > 0) & (separator != ",") | (either_points > 0) & beside_hundreds
        ).tolist():
            example = body.cells(j, style[:, j] >= POINT_OR_THOUSANDS, most=1)
            raise FusionError(
                f"Column {quoted(body.names[j])} has {example}, and nothing in the file shows whether that is a "
                "decimal or a number of thousands. Choose the decimal mark.",
                *(Remedy("decimal", values=(mark,)) for mark in MARKS),
            )
    for j in np.flatnonzero(doubtful).tolist():
        cells = style[:, j] == (COMMA_OR_THOUSANDS if own[j] == "." else POINT_OR_THOUSANDS)
        # In a column that uses both marks for decimals, neither is taken for thousands.
        both = bool(points[j] and commas[j])
        if not both:
            _as_thousands(value[:, j], cells)
        message = (
            f"In {quoted(body.names[j])}, {body.cells(j, cells, most=1)} was read as {value[cells, j][0]:g}, and "
            "others like it in the same way. If that is wrong, choose the decimal mark."
        )
        remarks.add(body.names[j], Finding("thousands", "warning", message, (_CHOOSE,)))
    return decimal, remarks.findings()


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
