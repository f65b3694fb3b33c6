"""Columns with two numbers in each cell, as a blood pressure of 120/80 has."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fusion_core.tables.read.cells import BLANK, DATE, TEXT, matches
from fusion_core.tables.read.grid import Grid
from fusion_core.tables.read.layout.body import Body
from fusion_core.tables.table import part_names

_NUMBER = r"(?:0|[1-9]\d{0,2})(?:[.,]\d{1,2})?"
_PAIR = rf"^(?P<first>{_NUMBER}) ?/ ?(?P<second>{_NUMBER})(?: ?[a-zA-Z][a-zA-Z ]{{1,5}})?$"


def split_pairs(body: Body, j: int, style: np.ndarray) -> Body:
    """One column as a body of two. A cell that is no pair stands in both, unless it could pass for one number."""
    text = pc.if_else(style == BLANK, "", body.text(j))
    parts, other = pc.extract_regex(text, _PAIR), pc.replace_substring_regex(text, r"^(.*\d.*)$", r"\1 (no pair)")
    halves = [pc.if_else(parts.is_valid(), parts.field(part), other) for part in ("first", "second")]
    rows = np.arange(len(text))
    cells = pa.concat_arrays(halves).take(np.column_stack([rows, rows + len(rows)]).ravel())
    grid = Grid([cells], body.numbers, np.full(len(rows), 2))
    return Body(grid, rows, np.arange(2), part_names(body.names[j]), body.header_row, [])


def pair_columns(body: Body, style: np.ndarray, textual: np.ndarray) -> list[int]:
    """Those of the ``textual`` columns that hold two measurements, given the cells' styles [rows, columns]."""
    columns = np.flatnonzero(textual)
    words = style[:, columns] == TEXT
    ends = body.rows[[words.argmax(axis=0), -1 - words[::-1].argmax(axis=0)]]
    slashed = matches(body.grid.text(ends, body.columns[columns]), "/").reshape(ends.shape).any(axis=0)
    return [j for j in columns[slashed].tolist() if _holds_pairs(body.text(j), style[:, j])]


def _holds_pairs(text: pa.Array, style: np.ndarray) -> bool:
    """In a date, a mark out of ten, a titre or a patient's number within a year, one side takes few values."""
    filled = text.filter(style >= DATE)
    if len(filled) <= 10 or (style != BLANK).sum() > 5 * len(filled):
        return False
    pairs = pc.extract_regex(filled, _PAIR).drop_null()
    if len(pairs) < 0.9 * len(filled) or len(pc.unique(filled)) <= 10:
        return False
    first, second = (
        np.unique(pc.replace_substring(pairs.field(part), ",", ".").cast(pa.float64()).to_numpy())
        for part in ("first", "second")
    )
    month_and_day = 1 <= first[0] <= first[-1] <= 12 and second[-1] <= 31
    short_run = second[-1] - second[0] <= 12 and not (second % 1).any()
    return min(len(first), len(second)) > 3 and not month_and_day and not short_run
