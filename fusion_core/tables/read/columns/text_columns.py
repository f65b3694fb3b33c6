"""Columns of text: their gaps, and which of them hold dates."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fusion_core.findings import Finding
from fusion_core.tables.read.cells import BLANK, DATE, GAP
from fusion_core.tables.read.columns.number_columns import FEW_VALUES
from fusion_core.tables.read.layout.body import Body
from fusion_core.tables.wording import Remarks, quoted

_TEXT = pd.StringDtype(na_value=np.nan)


def text_column(body: Body, j: int, style: np.ndarray, remarks: Remarks) -> pd.arrays.ArrowStringArray:
    """One column's cells as text, with NaN where missing."""
    text = body.text(j)
    missing = _missing_text(text, style)
    if missing.any():
        text = pc.if_else(missing, None, text)
        if (marked := missing & (style == GAP)).any():
            message = f"In {quoted(body.names[j])}, these were taken as missing: {body.examples(j, marked)}."
            remarks.add(body.names[j], Finding(gap_code(body.text(j, marked), "missing_text"), "info", message))
    return pd.arrays.ArrowStringArray(text, dtype=_TEXT)


def date_columns(body: Body, style: np.ndarray, textual: np.ndarray, remarks: Remarks) -> tuple[str, ...]:
    """The names of those ``textual`` columns whose cells are mostly dates."""
    dates, filled = (style == DATE).sum(axis=0), (style >= DATE).sum(axis=0)
    dated = textual & (dates > 0.7 * filled)
    for j in np.flatnonzero(textual & ~dated & (dates > 0)).tolist():
        if 2 * (distinct := len(body.text(j).unique())) < filled[j] and distinct <= 2 * FEW_VALUES:
            message = (
                f"{quoted(body.names[j])} has dates among its categories: {body.examples(j, style[:, j] == DATE)}. "
                "Spreadsheets turn ranges such as 3-5 into dates. They were kept as categories."
            )
            remarks.add(body.names[j], Finding("dates_among_text", "warning", message))
    return tuple(body.names[j] for j in np.flatnonzero(dated).tolist())


def gap_code(cells: pa.Array, usual: str) -> str:
    """A registry's words in square brackets, and N/A in another alphabet, have a code of their own."""
    own = any(cell.casefold().startswith(("[", "δ/", "ν/", "n/α", "н/")) for cell in cells.unique().to_pylist())
    return "not_available" if own else usual


def _missing_text(text: pa.Array, style: np.ndarray) -> np.ndarray:
    """Which cells of a text column are missing. A dash is a value beside a plus, or beside a single tick."""
    missing = style <= GAP
    if (style == GAP).any():
        levels = text.filter(~missing).unique().to_pylist()
        if len(levels) == 1 or any(level.strip("+/-") == "" for level in levels):
            missing &= pc.not_equal(text, "-").to_numpy(zero_copy_only=False) | (style == BLANK)
    return missing
