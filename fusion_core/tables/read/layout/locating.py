"""Where the table lies in a grid: its names and its rows, without titles, units, totals and notes."""

from collections.abc import Sequence

import numpy as np

from fusion_core.findings import Finding, FusionError
from fusion_core.tables.limits import check_shape
from fusion_core.tables.read.cells import BLANK
from fusion_core.tables.read.grid import EMPTY, RawTable
from fusion_core.tables.read.layout.body import Body
from fusion_core.tables.read.layout.footer import without_footer
from fusion_core.tables.read.layout.header import take_header
from fusion_core.tables.read.layout.widths import check_widths
from fusion_core.tables.wording import named


def find_body(raw: RawTable, header_row: int | None) -> Body:
    """Find the header, unless the user or the format has given it, and keep the rows of data below."""
    grid, findings = raw.grid, list(raw.findings)
    rows = np.flatnonzero((grid.style != BLANK).any(axis=1) & (grid.numbers >= raw.first_row))
    if not len(rows):
        raise FusionError(EMPTY)
    units: Sequence[str] = ()
    if raw.names is not None:
        names, header_row = raw.names, None
    else:
        names, rows, header_row, units = take_header(grid, rows, header_row, findings)
        rows = without_footer(grid, rows, findings)
    if not len(rows):
        raise FusionError("The file has column names but no rows of data. Add a row for each case below the names.")
    if raw.format == "text":
        names = check_widths(raw, rows, names, header_row or 0, findings)
    columns = np.flatnonzero((grid.style[rows] != BLANK).any(axis=0) | np.array([bool(name) for name in names]))
    check_shape(len(rows), len(columns))
    names = _distinct_names([names[j] for j in columns], findings)
    unit_of = {name: units[j] for name, j in zip(names, columns.tolist(), strict=True) if j < len(units) and units[j]}
    return Body(grid, rows, columns, names, header_row, findings, unit_of)


def _distinct_names(names: list[str], findings: list[Finding]) -> list[str]:
    """A name for each column that has none, and a number after each name that comes again."""
    names = [" ".join(name.split()) or f"column_{position}" for position, name in enumerate(names, 1)]
    taken, result, renamed = set(names), [], []
    copies: dict[str, int] = {}
    for name in names:
        new = name
        while name in copies and new in taken:
            copies[name] += 1
            new = f"{name} ({copies[name]})"
        copies.setdefault(name, 1)
        taken.add(new)
        result.append(new)
        if new != name:
            renamed.append(new)
    if renamed:
        message = f"Some columns share a name. The later ones are now called {named(renamed)}."
        findings.append(Finding("repeated_names", "warning", message))
    return result
