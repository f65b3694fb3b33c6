"""The header: the column names, with the titles above them and the units below."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fusion_core.findings import Finding, FusionError, Remedy
from fusion_core.tables.read.cells import BLANK, matches
from fusion_core.tables.read.grid import Grid
from fusion_core.tables.read.layout.appended import without_copies_of, without_repeated_names
from fusion_core.tables.read.layout.first_rows import COMMENT, FirstRows
from fusion_core.tables.wording import counted, named, rows_named

_UNDO = "If that is wrong, choose the header row."
_OTHER_HEADER = Remedy("header_row")


class Header(NamedTuple):
    """The ``rows`` are those below all of it. ``number`` is that of the names' row, and 0 if there is none."""

    names: list[str]
    rows: np.ndarray
    number: int
    units: Sequence[str] = ()


def take_header(grid: Grid, rows: np.ndarray, chosen: int | None, findings: list[Finding]) -> Header:
    """The header that the user chose, or the one that is found."""
    if chosen == 0:
        return _without_header(grid, rows, findings)
    at, top = _chosen_header(grid, rows, chosen) if chosen else find_header(grid, rows)
    if at is None:
        message = f"The first row looks like data, so the columns are called column_1, column_2 and so on. {_UNDO}"
        findings.append(Finding("no_header", "info", message, (_OTHER_HEADER,)))
        return _without_header(grid, rows, findings)

    number, titles = int(grid.numbers[at]), rows[rows < at]
    if len(titles):
        message = f"The column names were taken from row {number}, skipping {counted(len(titles), 'row')} above. "
        findings.append(Finding("title", "info", message + _UNDO, (_OTHER_HEADER,)))
    rows = without_repeated_names(grid, rows[rows > at], at, findings)
    units = top.continuation(rows)
    for row in units.tolist():
        message = (
            f"Row {grid.numbers[row]} holds units or labels ({named(filter(None, grid.row(row)))}), and is no patient."
        )
        findings.append(Finding("units_row", "info", message))
    rows = without_copies_of(grid, rows[len(units) :], [*titles[-10:], *units], findings)
    of_units = next((grid.row(row) for row in units.tolist() if top.holds_units(row)), ())
    return Header(_names(grid, at, titles, units), rows, number, [unit.strip("()[] -–—") for unit in of_units])


def find_header(grid: Grid, rows: np.ndarray) -> tuple[int | None, FirstRows]:
    """The grid row of the names, or None, and the rows among which it was sought.

    Comments above a table may look like names themselves, so they count only if no names follow them.
    """
    comments = int(np.argmin(matches(grid.text(rows[:2000], 0), COMMENT)))
    if comments:
        top = FirstRows(grid, rows[comments:])
        if (at := top.header()) == rows[comments] and (comments > 1 or top.has_plain_names(0)):
            return at, top
    top = FirstRows(grid, rows)
    return top.header(), top


def suggest_header(grid: Grid, at: int) -> tuple[str, Remedy]:
    """A sentence that names a likely header row, and the remedy that chooses it."""
    number, names = grid.numbers[at], named(filter(None, grid.row(at)))
    message = f"The column names may be in row {number} ({names}). If so, make that the header row."
    return message, Remedy("header_row", values=(str(number),))


def _chosen_header(grid: Grid, rows: np.ndarray, chosen: int) -> tuple[int, FirstRows]:
    if chosen not in grid.numbers[rows]:
        raise FusionError(
            f"Row {chosen} cannot hold the column names: it is empty or outside the file. "
            "Choose another header row, or 0 for none.",
            _OTHER_HEADER,
        )
    return int(np.searchsorted(grid.numbers, chosen)), FirstRows(grid, rows[grid.numbers[rows] >= chosen])


def _names(grid: Grid, at: int, titles: np.ndarray, units: np.ndarray) -> list[str]:
    """The names in a row. A blank one is taken from the rows of units, or else from the row just above."""
    others = units.tolist()
    if len(titles) and grid.numbers[titles[-1]] == grid.numbers[at] - 1 and (grid.style[titles[-1]] != BLANK).sum() > 1:
        # A name merged over two rows is stored in the upper one.
        others.append(titles[-1])
    names = grid.row(at)
    for row in others:
        names = [name or other for name, other in zip(names, grid.row(row), strict=True)]
    return names


def _without_header(grid: Grid, rows: np.ndarray, findings: list[Finding]) -> Header:
    filled = (grid.style[rows] != BLANK).sum(axis=1)
    titles = int(np.argmax(filled > 1)) if np.median(filled) > 2 else 0
    if titles:
        skipped = rows_named(grid.numbers[rows[:titles]].tolist())
        findings.append(Finding("title", "info", f"The title in {skipped} was skipped."))
    return Header([""] * grid.style.shape[1], rows[titles:], 0)
