"""Rows of a text file that have more or fewer cells than there are columns."""

import numpy as np

from fusion_core.findings import Finding, FusionError, Remedy
from fusion_core.tables.read.cells import BLANK, PLAIN, TEXT
from fusion_core.tables.read.grid import Grid, RawTable
from fusion_core.tables.read.layout.header import suggest_header
from fusion_core.tables.wording import counted, rows_named


def check_widths(
    raw: RawTable, rows: np.ndarray, names: list[str], header_row: int, findings: list[Finding]
) -> list[str]:
    """Refuse rows whose cells may have slipped into the wrong columns. Returns the names, moved over any row labels."""
    grid = raw.grid
    lengths = grid.lengths[rows]
    usual = int(np.bincount(lengths).argmax())
    width = int(grid.lengths[np.searchsorted(grid.numbers, header_row)]) if header_row else usual
    if header_row and (lengths == width + 1).all() and _has_row_names(grid, rows, width):
        return ["row", *names[:width], *names[width + 1 :]]
    # A separator that ends every row makes a last column without a name, in which a surplus cell could hide.
    regular = rows[lengths <= usual]
    while width > 1 and not names[width - 1] and (grid.style[regular, width - 1] == BLANK).all():
        width -= 1
    long = (grid.style[rows, width:] != BLANK).any(axis=1)
    short = lengths < width
    aligned = raw.options.separator in (" ", "  ")
    wrong = long | short if aligned else long
    if wrong.any():
        raise _refusal(grid, rows, wrong, width, usual)
    if short.any():
        message = (
            f"There are fewer cells than columns in {rows_named(grid.numbers[rows[short]].tolist())}. The last columns "
            "were taken as missing there; check that no cell was dropped from the middle."
        )
        findings.append(Finding("short_rows", "warning", message))
    return names


def _refusal(grid: Grid, rows: np.ndarray, wrong: np.ndarray, width: int, usual: int) -> FusionError:
    """Name the first wrong row. If most are wrong, the header is the likelier fault."""
    row = rows[wrong][0]
    fault = (
        f"The table cannot be read: line {grid.numbers[row]} has {counted(grid.lengths[row], 'cell')} for "
        f"{counted(width, 'column')}."
    )
    first_usual = rows[grid.lengths[rows] == usual][0]
    as_wide = np.flatnonzero(grid.lengths[: first_usual + 1] == usual)
    worded = as_wide[(grid.style[as_wide] < PLAIN).all(axis=1)].tolist()
    if worded and wrong.mean() > 0.5:
        hint, remedy = suggest_header(grid, worded[0])
        return FusionError(f"{fault} {hint}", remedy)
    return FusionError(
        f"{fault} Mend that line (a cell that holds the separator needs quotation marks), or choose the separator "
        "or the header row.",
        Remedy("separator"),
        Remedy("header_row"),
    )


def _has_row_names(grid: Grid, rows: np.ndarray, width: int) -> bool:
    """R writes a label before each row and no name above it."""
    counting = (np.diff(grid.value[rows, 0]) > 0).all() and grid.value[rows[0], 0] <= len(rows)
    labels = (grid.style[rows, 0] == TEXT).all() and len(grid.text(rows, 0).unique()) == len(rows)
    return len(rows) > 2 and bool((counting or labels) and (grid.style[rows, width] != BLANK).any())
