"""Turning a table that has a column for each patient, as gene tables come."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fusion_core.findings import Finding, FusionError, Remedy
from fusion_core.tables.limits import MAX_COLUMNS
from fusion_core.tables.read.cells import BLANK, PLAIN, TEXT, classify, matches
from fusion_core.tables.read.formats.sheet_export import EXACT
from fusion_core.tables.read.grid import Grid, RawTable
from fusion_core.tables.read.layout.first_rows import COMMENT
from fusion_core.tables.table import Declared
from fusion_core.tables.wording import counted, named

_MOST_ATTRIBUTES = 200


def turn(raw: RawTable) -> RawTable:
    """The table with its rows as columns. Titles, comments and other lines that do not span the table are dropped."""
    grid, rows = raw.grid, _spanning_rows(raw)
    if len(rows) >= MAX_COLUMNS:
        raise FusionError(
            f"Turned, the table would have {len(rows):,} columns, more than the limit of {MAX_COLUMNS:,}. "
            "Save a copy with fewer rows."
        )
    if raw.names is not None:
        grid = Grid.from_rows(enumerate([raw.names, *(_exact_row(grid, row) for row in rows)], 1))
        rows = np.arange(len(grid.numbers))
    # R writes no cell above the rows' names.
    shifts = np.zeros(len(rows), int)
    shifts[0] = raw.format == "text" and len(rows) > 1 and (grid.lengths[rows[1:]] == grid.lengths[rows[0]] + 1).all()
    turned = grid.turned(rows, shifts)
    _name_attributes(turned)
    message = "The table was turned: each column of the file is now a row, and keeps its number."
    if len(notes := _annotations(turned)):
        first = named(dict.fromkeys(turned.text(notes, 0).to_pylist()))
        message += (
            f" Left out for holding words where the patients have numbers: {counted(len(notes), 'column')} ({first})."
        )
        kept = np.setdiff1d(np.arange(len(turned.numbers)), notes)
        turned = turned.take(kept, turned.numbers[kept])
    findings = (*raw.findings, Finding("transposed", "info", message))
    return replace(raw, grid=turned, names=None, declared=Declared(), findings=findings, first_row=1)


def turned_header(raw: RawTable) -> int:
    """The row of a turned table that holds its names: the file's first column that is not empty."""
    return int(raw.grid.numbers[np.argmax((raw.grid.style != BLANK).any(axis=1))])


def _spanning_rows(raw: RawTable) -> np.ndarray:
    """The rows that become columns."""
    grid = raw.grid
    filled = (grid.style != BLANK).sum(axis=1) * (grid.numbers >= raw.first_row)
    start = 0 if raw.names is not None else int(np.argmax(filled > np.median(filled[filled > 0]) / 2))
    rows = start + np.flatnonzero(filled[start:])
    # A name with no values is a column all the same, but a comment is not, nor a note at the foot.
    names, last = grid.text(rows, 0), rows[filled[rows] > 1].max(initial=0)
    rows = rows[(filled[rows] > 1) | ~(matches(names, COMMENT) | matches(names, " ") & (rows > last))]
    if filled.max() < 2:
        raise FusionError("The table has one column only, so it cannot be turned.", Remedy("separator"))
    return rows


def _annotations(grid: Grid) -> np.ndarray:
    """The rows of a turned grid that describe what was measured, as genes' symbols do, or a call beside each value."""
    numbers, text = (grid.style >= PLAIN).mean(axis=1), (grid.style == TEXT).mean(axis=1)
    notes = np.flatnonzero((numbers < 0.05) & (text > 0.5))
    return notes[notes > np.argmax((grid.style != BLANK).any(axis=1))] if numbers.max() > 0.8 else notes[:0]


def _exact_row(grid: Grid, row: int) -> list[str]:
    return [
        EXACT + cell if style == PLAIN else cell for cell, style in zip(grid.row(row), grid.style[row], strict=True)
    ]


def _name_attributes(grid: Grid) -> None:
    """A column whose cells all begin alike, as "state: case" and "state: control" do, is named by that beginning."""
    top = int(np.argmax((grid.style != BLANK).any(axis=1)))
    for column in np.flatnonzero((grid.style[top + 1 :] < PLAIN).all(axis=0))[:_MOST_ATTRIBUTES].tolist():
        rows = top + 1 + np.flatnonzero(grid.style[top + 1 :, column] != BLANK)
        parts = pc.extract_regex(grid.text(rows, column), r"^(?P<name>[^:\d][^:]*): ?(?P<value>.*)$")
        if len(rows) > 1 and not parts.null_count and len(names := parts.field("name").unique()) == 1:
            where = np.zeros(grid.style.shape, bool)
            where[[top, *rows], column] = True
            grid.rewrite(where, classify(pa.concat_arrays([names, parts.field("value")])))
