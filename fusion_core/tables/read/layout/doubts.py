"""Findings on a layout that may be wrong: the names in another row, or the patients in the columns."""

import numpy as np
import pyarrow as pa

from fusion_core.findings import Finding, Remedy
from fusion_core.tables.read.cells import BLANK, GAP, PLAIN, TEXT, matches
from fusion_core.tables.read.grid import Grid
from fusion_core.tables.read.layout.body import Body
from fusion_core.tables.read.layout.first_rows import FirstRows
from fusion_core.tables.read.layout.header import find_header, suggest_header
from fusion_core.tables.spelling import words
from fusion_core.tables.wording import counted, named, quoted

_MEASURED_THINGS = {"gene", "genes", "probe", "probeset", "hugo", "transcript", "protein", "metabolite", "mirna", "ref"}
_GENE_CODE = r"^(ENS[A-Z]*\d{11}|ILMN_\d|cg\d{8}|hsa-|[NX][MR]_\d)|_at$"
_SAMPLE = 200


def doubt_about_header(body: Body, chosen: int | None) -> list[Finding]:
    """A finding that names another row, if the column names seem to stand there."""
    grid = body.grid
    if body.header_row is None:
        return []
    # Only words above numbers could be such a row.
    worded = (grid.style[body.rows[:15]] >= PLAIN).sum(axis=1).min() == 0
    at = FirstRows(grid, body.rows).names_among_data() if worded else None
    if at is None and chosen is not None:
        at, _ = find_header(grid, np.flatnonzero((grid.style[:2000] != BLANK).any(axis=1)))
    if at is None or grid.numbers[at] == body.header_row:
        return []
    message, remedy = suggest_header(grid, at)
    return [Finding("header_doubt", "warning" if at in body.rows else "info", message, (remedy,))]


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
    says_so = _names_measurements(body.names[0], labels) and len(body.rows) > len(body.columns)
    labelled = (says_so or (style[:, 0] == TEXT).mean() >= 0.9) and len(labels) >= 0.8 * len(rows)
    if len(rows) < 3 or numbers.sum() < 4 or not labelled:
        return []
    by_column, by_row = _explained(value[:, numbers])
    if by_column > 0.1 or not (says_so or _rows_are_measurements(grid, rows, columns, numbers, by_row)):
        return []
    message = (
        f"The patients seem to be in the columns: the rows are called {named(labels[:2].to_pylist())}, and "
        f"{named(np.array(body.names[:_SAMPLE])[numbers][:2].tolist())} hold the same kind of numbers. As it stands, "
        f"{counted(len(body.rows), 'row')} such as {quoted(labels[0].as_py())} would be studied as patients. "
        "If the columns are the patients, turn the table."
    )
    return [Finding("turned", "serious", message, (Remedy("transpose"),))]


def _names_measurements(name: str, labels: pa.Array) -> bool:
    """Whether a column's name or its labels speak of genes, probes and the like."""
    return bool(not _MEASURED_THINGS.isdisjoint(words(name)) or matches(labels, _GENE_CODE).mean() > 0.8)


def _rows_are_measurements(
    grid: Grid, rows: np.ndarray, columns: np.ndarray, numbers: np.ndarray, by_row: float
) -> bool:
    """No column could be an outcome, and either a row could or the rows have levels of their own."""
    style = grid.style[np.ix_(rows, columns)]
    classes = sum(_holds_classes(grid.text(rows[style[:, j] > GAP], columns[j])) for j in range(1, len(columns)))
    # A call beside each patient's value, such as present or absent, is no outcome.
    if 0 < classes < numbers.sum() / 2:
        return False
    with_numbers = rows[(style[:, numbers] >= PLAIN).any(axis=1)]
    others = np.setdiff1d(np.arange(max(0, rows[0] - _SAMPLE), rows[-1] + 1), with_numbers)
    return by_row > (0.8 if classes else 0.5) or any(_is_class_row(grid, row, columns[numbers]) for row in others)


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
