"""The part of a grid that holds the data."""

from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from fusion_core.findings import Finding
from fusion_core.tables.read.grid import Grid
from fusion_core.tables.wording import SHOWN, listed, quoted


@dataclass(frozen=True, eq=False)
class Body:
    """The ``rows`` and ``columns`` of a grid that hold the data, and the ``units`` under the names."""

    grid: Grid
    rows: np.ndarray
    columns: np.ndarray
    names: list[str]
    header_row: int | None
    findings: list[Finding]
    units: dict[str, str] = field(default_factory=dict)

    @property
    def numbers(self) -> np.ndarray:
        """Each row's number in the file."""
        return self.grid.numbers[self.rows]

    def arrays(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Copies of the body's value, style and marks, each [rows, columns]."""
        part = np.ix_(self.rows, self.columns)
        return self.grid.value[part], self.grid.style[part], self.grid.marks[part]

    def text(self, column: int, where: np.ndarray | slice = slice(None)) -> pa.Array:
        """The text of one of the body's columns."""
        return self.grid.text(self.rows[where], self.columns[column])

    def examples(self, column: int, where: np.ndarray, most: int = SHOWN) -> str:
        """The first cells of a column that a mask marks, for a message: "n/a" in row 4. One alone is an example."""
        at = np.flatnonzero(where)
        cells, rows = self.text(column, at[:most]).to_pylist(), self.grid.numbers[self.rows[at[:most]]].tolist()
        if len(cells) > 2 and len(set(cells)) == 1:
            return f"{quoted(cells[0])} in rows {listed(rows, len(at))}"
        shown = [f"{quoted(cell)} in row {row}" for cell, row in zip(cells, rows, strict=True)]
        return listed(shown, len(at) if most > 1 else 1)
