"""Tables with a column for each patient, as gene tables come: turning one, and noticing one that was not turned."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fusion_core.findings import Finding, FusionError, Remedy
from fusion_core.tables.limits import MAX_COLUMNS
from fusion_core.tables.read.cells import BLANK, GAP, PLAIN, TEXT, classify, matches
from fusion_core.tables.read.grid import Grid, RawTable
from fusion_core.tables.read.header import COMMENT
from fusion_core.tables.read.layout import Body
from fusion_core.tables.read.sheet_export import EXACT
from fusion_core.tables.spelling import words
from fusion_core.tables.table import Declared
from fusion_core.tables.wording import counted, named, quoted

_MEASURED_THINGS = {"gene", "genes", "probe", "probeset", "hugo", "transcript", "protein", "metabolite", "mirna", "ref"}
_GENE_CODE = r"^(ENS[A-Z]*\d{11}|ILMN_\d|cg\d{8}|hsa-|[NX][MR]_\d)|_at$"
_SAMPLE = 200


def turn(raw: RawTable) -> RawTable:
    """The table with its rows as columns. Titles, comments and other lines that do not span the table are dropped."""
    grid = raw.grid
    filled = (grid.style != BLANK).sum(axis=1) * (grid.numbers >= raw.first_row)
    start = 0 if raw.names is not None else int(np.argmax(filled > np.median(filled[filled > 0]) / 2))
    rows = start + np.flatnonzero(filled[start:])
    # A name with no values is a column all the same, but a comment is not, nor a note at the foot.
    names, last = grid.text(rows, 0), rows[filled[rows] > 1].max(initial=0)
    rows = rows[(filled[rows] > 1) | ~(matches(names, COMMENT) | matches(names, " ") & (rows > last))]
    if filled.max() < 2:
        raise FusionError("The table has one column only, so it cannot be turned.", Remedy("separator"))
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
        first = named(turned.text(notes, 0).to_pylist())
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
    for column in np.flatnonzero((grid.style[top + 1 :] < PLAIN).all(axis=0))[:_SAMPLE].tolist():
        rows = top + 1 + np.flatnonzero(grid.style[top + 1 :, column] != BLANK)
        parts = pc.extract_regex(grid.text(rows, column), r"^(?P<name>[^:\d][^:]*): ?(?P<value>.*)$")
        if len(rows) > 1 and not parts.null_count and len(names := parts.field("name").unique()) == 1:
            where = np.zeros(grid.style.shape, bool)
            where[[top, *rows], column] = True
            grid.rewrite(where, classify(pa.concat_arrays([names, parts.field("value")])))


def doubt_about_turning(body: Body) -> list[Finding]:
    """A serious finding if the rows seem to be what was measured, and the columns the patients.

    The first column then names each row, and the columns of numbers are alike. Patients' repeated measurements are
    alike too, but they have an outcome beside them.
    """
    grid, rows, columns = body.grid, body.rows[:_SAMPLE], body.columns[:_SAMPLE]
    style, value = grid.style[np.ix_(rows, columns)], grid.value[np.ix_(rows, columns)]
    numbers = (style >= PLAIN).mean(axis=0) > 0.3
    numbers[0] = False
    labels = grid.text(rows, columns[0]).unique()
    says_so = not _MEASURED_THINGS.isdisjoint(words(body.names[0])) or matches(labels, _GENE_CODE).mean() > 0.8
    says_so &= len(body.rows) > len(body.columns)
    if len(rows) < 3 or numbers.sum() < 4 or ((style[:, 0] == TEXT).mean() < 0.9 and not says_so):
        return []
    by_column, by_row = _explained(value[:, numbers])
    if len(labels) < 0.8 * len(rows) or by_column > 0.1:
        return []
    # A call beside each patient's value, such as present or absent, is no outcome either.
    few = sum(_holds_classes(grid.text(rows[style[:, j] > GAP], columns[j])) for j in range(1, len(columns)))
    has_outcome = 0 < few < numbers.sum() / 2
    above = np.setdiff1d(np.arange(max(0, rows[0] - _SAMPLE), rows[-1] + 1), rows[(style[:, numbers] >= PLAIN).any(1)])
    has_class_row = any(_is_class_row(grid, row, columns[numbers]) for row in above)
    if not says_so and (has_outcome or not (has_class_row or (by_row > 0.5 and not few) or (by_row > 0.8))):
        return []
    message = (
        f"The patients seem to be in the columns: the rows are called {named(labels[:2].to_pylist())}, and "
        f"{named(np.array(body.names[:_SAMPLE])[numbers][:2].tolist())} hold the same kind of numbers. As it stands, "
        f"{counted(len(body.rows), 'row')} such as {quoted(labels[0].as_py())} would be studied as patients. "
        "If the columns are the patients, turn the table."
    )
    return [Finding("turned", "serious", message, (Remedy("transpose"),))]


def _explained(values: np.ndarray) -> tuple[float, float]:
    """The shares of the variation in the cells' ranks that lie between the columns, and between the rows."""
    filled = ~np.isnan(values)
    _, which, counts = np.unique(values[filled], return_inverse=True, return_counts=True)
    ranks = np.zeros(values.shape)
    ranks[filled] = (counts.cumsum() - counts / 2)[which] - filled.sum() / 2
    total = (ranks**2).sum() or np.inf
    by_column, by_row = ((ranks.sum(axis) ** 2 / filled.sum(axis).clip(min=1)).sum() / total for axis in (0, 1))
    # With few rows, chance alone puts part of the rest between the columns.
    return by_column - (1 - by_row) * values.shape[1] / filled.sum(), by_row


def _holds_classes(cells: pa.Array) -> bool:
    return 2 <= len(cells.unique()) <= min(10, len(cells) / 2)


def _is_class_row(grid: Grid, row: int, columns: np.ndarray) -> bool:
    return bool((grid.style[row, columns] == TEXT).mean() > 0.8) and _holds_classes(grid.text(row, columns))
