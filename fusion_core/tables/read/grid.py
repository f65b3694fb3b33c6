"""The form in which every format arrives: rows of classified cells, before anything is known of a header."""

from collections.abc import Iterable
from copy import copy
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import ArrayLike

from fusion_core.findings import Finding, FusionError
from fusion_core.tables.limits import SPARE_ROWS, check_shape
from fusion_core.tables.read.cells import BLANK, Cells, classify
from fusion_core.tables.table import Declared, ReadOptions

CHUNK_CELLS = 250_000
EMPTY = "The file is empty: choose one that holds a table, with a row for each case."


class Grid:
    """``value``, ``style`` and ``marks`` are [rows, columns]; ``numbers`` and ``lengths`` describe the file's rows."""

    def __init__(self, chunks: Iterable[pa.Array], numbers: ArrayLike, lengths: ArrayLike) -> None:
        """``chunks`` hold the cells row after row. Short rows are padded with blanks."""
        self.numbers, self.lengths = np.asarray(numbers, np.int64), np.asarray(lengths, np.int64)
        if not self.lengths.any():
            raise FusionError(EMPTY)
        check_shape(len(self.lengths), int(self.lengths.max()), SPARE_ROWS)
        present = np.arange(self.lengths.max()) < self.lengths[:, None]
        parts = [classify(chunk) for chunk in chunks]
        # Position 0 of the text is the blank that pads short rows.
        self._text = pa.concat_arrays([pa.array([""], pa.large_string()), *(part.text for part in parts)])
        self._starts = np.cumsum(self.lengths) - self.lengths + 1
        self.value = _spread(parts, "value", present, np.nan)
        self.style = _spread(parts, "style", present, BLANK)
        self.marks = _spread(parts, "marks", present, 0)

    @classmethod
    def from_rows(cls, rows: Iterable[tuple[int, list[str]]]) -> "Grid":
        """From (row number, cells) pairs, stopping as soon as a limit is passed."""
        chunks, numbers, lengths, width = [], [], [], 0
        pending: list[str] = []
        for number, row in rows:
            pending += row
            numbers.append(number)
            lengths.append(len(row))
            width = max(width, len(row))
            if len(pending) >= CHUNK_CELLS:
                check_shape(len(numbers), width, SPARE_ROWS)
                chunks.append(pa.array(pending, pa.large_string()))
                pending = []
        return cls([*chunks, pa.array(pending, pa.large_string())], numbers, lengths)

    def _positions(self, rows: np.ndarray | int, columns: np.ndarray | int) -> np.ndarray:
        return np.where(columns < self.lengths[rows], self._starts[rows] + columns, 0).ravel()

    def text(self, rows: np.ndarray | int, columns: np.ndarray | int) -> pa.Array:
        """The text of one row at several columns, or of several rows at one column."""
        return self._text.take(self._positions(rows, columns))

    def row(self, row: int) -> list[str]:
        """The text of a whole row."""
        return self.text(row, np.arange(self.style.shape[1])).to_pylist()

    def take(self, rows: np.ndarray, numbers: np.ndarray) -> "Grid":
        """These rows under new numbers, with a blank row for each -1."""
        taken, blank = copy(self), rows < 0
        taken.numbers, taken.lengths, taken._starts = numbers, self.lengths[rows] * ~blank, self._starts[rows]
        taken.value, taken.style, taken.marks = self.value[rows], self.style[rows], self.marks[rows]
        taken.value[blank], taken.style[blank], taken.marks[blank] = np.nan, BLANK, 0
        return taken

    def turned(self, rows: np.ndarray, shifts: np.ndarray) -> "Grid":
        """A grid with these rows as its columns, each first moved to the right by so many cells."""
        turned, width = copy(self), self.style.shape[1]
        columns = np.arange(width)[:, None] - shifts
        outside = columns < 0
        columns[outside] = width - 1
        turned._text = self._text.take(np.append(0, self._positions(rows, columns) * ~outside.ravel()))
        turned.numbers, turned.lengths = np.arange(1, width + 1), np.full(width, len(rows))
        turned._starts = np.arange(width) * len(rows) + 1
        # A row that is moved is short by as much, so the cell that comes round to its front is blank.
        turned.value, turned.style, turned.marks = (a[rows, columns] for a in (self.value, self.style, self.marks))
        return turned

    def rewrite(self, where: np.ndarray, cells: Cells) -> None:
        """Put other cells in the places that a mask [rows, columns] marks, row after row."""
        replaced = np.zeros(len(self._text), bool)
        replaced[self._positions(*np.nonzero(where))] = True
        self._text = pc.replace_with_mask(self._text, pa.array(replaced), cells.text)
        self.value[where], self.style[where], self.marks[where] = cells.value, cells.style, cells.marks


def _spread(parts: list[Cells], name: str, present: np.ndarray, padding: float) -> np.ndarray:
    flat = np.concatenate([getattr(part, name) for part in parts])
    if len(flat) == present.size:
        return flat.reshape(present.shape)
    padded = np.full(present.shape, padding, flat.dtype)
    padded[present] = flat
    return padded


@dataclass(frozen=True, eq=False)
class RawTable:
    """An opened file. Some formats give their column ``names``, and the number of the ``first_row`` of data."""

    format: str
    grid: Grid
    options: ReadOptions = field(default_factory=ReadOptions)
    names: list[str] | None = None
    sheets: tuple[str, ...] = ()
    declared: Declared = field(default_factory=Declared)
    findings: tuple[Finding, ...] = ()
    first_row: int = 1
    hidden_rows: tuple[int, ...] = ()
