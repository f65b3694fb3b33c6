"""Exports that were pasted one below another, so that their header comes again among the rows."""

from collections.abc import Iterable

import numpy as np
import pyarrow.compute as pc

from fusion_core.findings import Finding, FusionError
from fusion_core.tables.read.cells import BLANK, PLAIN, TEXT
from fusion_core.tables.read.grid import Grid
from fusion_core.tables.spelling import fold
from fusion_core.tables.wording import listed, quoted, rows_named

_MOST_COMPARED = 200


def without_repeated_names(grid: Grid, rows: np.ndarray, header: int, findings: list[Finding]) -> np.ndarray:
    """The rows but for those that give the names again, exactly or nearly. Names in another order are refused."""
    same = _copies(grid, rows, header)
    exact = len(same)
    rest, names, changes = np.setdiff1d(rows, same), grid.row(header), dict[str, None]()
    for row in _suspects(grid, rest, header).tolist():
        if (changed := _changed_names(grid, rest, header, row)) is not None:
            same = np.append(same, row)
            changes |= dict.fromkeys(f"{quoted(grid.row(row)[j])} for {quoted(names[j])}" for j in changed)
    if len(same):
        message = (
            f"The column names come again in {rows_named(grid.numbers[np.sort(same)].tolist())}, which was skipped."
        )
        if changes:
            message += f" It has {listed(list(changes))}: check that the rows below it hold the same things."
        code = "repeated_header" if len(same) == exact else "second_header"
        findings.append(Finding(code, "warning" if changes else "info", message))
    return np.setdiff1d(rows, same)


def without_copies_of(grid: Grid, rows: np.ndarray, others: Iterable[int], findings: list[Finding]) -> np.ndarray:
    """The rows but for those that repeat a title, a comment or a row of units."""
    worded = [row for row in others if (grid.style[row] == TEXT).any()]
    if not any(finding.code in ("repeated_header", "second_header") for finding in findings) or not worded:
        return rows
    same = np.unique(np.concatenate([_copies(grid, rows, row) for row in worded]))
    if len(same):
        message = f"The rest of the header comes again in {rows_named(grid.numbers[same].tolist())}, and was skipped."
        findings.append(Finding("repeated_header", "info", message))
    return np.setdiff1d(rows, same)


def _copies(grid: Grid, rows: np.ndarray, original: int) -> np.ndarray:
    for column, cell in enumerate(grid.row(original)):
        if not len(rows):
            break
        rows = rows[pc.equal(grid.text(rows, column), cell).to_numpy(zero_copy_only=False)]
    return rows


def _suspects(grid: Grid, rows: np.ndarray, header: int) -> np.ndarray:
    """Rows with no number below any name, and with names in most of their first cells."""
    named = np.flatnonzero(grid.style[header] == TEXT)
    rows = rows[~((grid.style >= PLAIN) & (grid.style[header] == TEXT)).any(axis=1)[rows]]
    if len(named) < 2 or not len(rows):
        return rows[:0]
    names = pc.utf8_lower(grid.text(header, named))
    found = [pc.is_in(pc.utf8_lower(grid.text(rows, j)), names).to_numpy(zero_copy_only=False) for j in named[:4]]
    return rows[np.sum(found, axis=0) >= 2][:_MOST_COMPARED]


def _changed_names(grid: Grid, rows: np.ndarray, header: int, row: int) -> np.ndarray | None:
    """The columns that a second header names otherwise, or None if the row is no header."""
    named = np.flatnonzero(grid.style[header] == TEXT)
    names, cells = (np.array([fold(cell) for cell in grid.text(at, named).to_pylist()]) for at in (header, row))
    same, known = names == cells, np.isin(cells, names)
    # In a list of ticked symptoms, cells are spelt as their columns. But no such word stands among numbers.
    usual = grid.style[np.ix_(rows[:500], named)]
    among_numbers = (known & (2 * (usual >= PLAIN).sum(axis=0) > (usual != BLANK).sum(axis=0))).any()
    if not same.all() and not (among_numbers and known.mean() >= 0.6):
        return None
    if (moved := np.flatnonzero(known & ~same)).size:
        j = int(named[moved[0]])
        raise FusionError(
            f"The column names come again in row {grid.numbers[row]}, but in another order: {quoted(grid.row(row)[j])} "
            f"stands below {quoted(grid.row(header)[j])}. Put the columns of both parts in the same order."
        )
    return named[~same]
