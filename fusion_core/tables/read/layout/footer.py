"""Totals and notes below a table."""

import re

import numpy as np
import pyarrow.compute as pc

from fusion_core.findings import Finding
from fusion_core.tables.read.cells import BLANK, DATE, PLAIN, TEXT
from fusion_core.tables.read.grid import Grid
from fusion_core.tables.spelling import fold
from fusion_core.tables.wording import quoted, rows_named

_SUMMARY = re.compile(
    r"((grand |sub)?totals?|sum|mean|average|median|sd|std|stdev|min(imum)?|max(imum)?|count|totale?s?|summe|gesamt|"
    r"somme|suma|moyenne|mittelwert|(γενικο )?συνολ[οα]|αθροισμα|μεσοσ οροσ|μεση τιμη|итого|всего)( ?[:(].*)?"
)
_FOOTER_ROWS = 20


def without_footer(grid: Grid, rows: np.ndarray, findings: list[Finding]) -> np.ndarray:
    """The rows but for the last ones that are totals or notes."""
    end = len(rows)
    while end > max(1, len(rows) - _FOOTER_ROWS) and _is_footer(grid, rows[end - 1], rows[: end - 1]):
        end -= 1
    if end < len(rows):
        first = next(filter(None, grid.row(rows[end])))
        message = (
            f"The totals or notes below the table ({rows_named(grid.numbers[rows[end:]].tolist())}, starting with "
            f"{quoted(first)}) were skipped."
        )
        findings.append(Finding("footer", "info", message))
    return rows[:end]


def _is_footer(grid: Grid, row: int, above: np.ndarray) -> bool:
    totals, numbers = _count_totals(grid, row, above)
    if totals > 1 and 2 * totals > numbers:
        return True

    # Any other such row starts with a label that no row of data has.
    style = grid.style[row]
    filled = np.flatnonzero(style != BLANK)
    first = int(filled[0])
    label = grid.row(row)[first]
    if style[first] not in (TEXT, DATE) or pc.any(pc.equal(grid.text(above, first), label)).as_py():
        return False

    usual = grid.style[above[:500]]
    usually_filled = (usual != BLANK).mean(axis=0) > 0.5
    among_numbers = (usual[:, first] >= PLAIN).mean() > 0.5
    if _SUMMARY.fullmatch(fold(label)):
        apart = grid.numbers[row] - grid.numbers[above[-1]] > 1
        return bool(totals or apart or among_numbers or (style[usually_filled] == BLANK).any())
    prose = " " in label or not label[0].isalnum()
    return len(filled) == 1 and usually_filled.sum() > 1 and bool(prose or among_numbers)


def _count_totals(grid: Grid, row: int, above: np.ndarray) -> tuple[int, int]:
    """How many of a row's first numbers are the sums of their columns, and how many were tried."""
    columns = np.flatnonzero(grid.style[row] >= PLAIN)[:50]
    values = grid.value[np.ix_(above, columns)]
    is_sum = np.isclose(grid.value[row, columns], np.nansum(values, axis=0), rtol=1e-4, atol=0)
    several = (np.abs(values) > 0).sum(axis=0) > 2
    return int((is_sum & several).sum()), len(columns)
