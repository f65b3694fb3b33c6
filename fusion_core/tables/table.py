"""A file after reading: typed columns, and what was assumed to get them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from fusion_core.findings import Finding


@dataclass(frozen=True)
class ReadOptions:
    """How to read a file. None means "work it out". Header rows count from 1, and 0 means no header."""

    separator: str | None = None
    decimal: str | None = None
    header_row: int | None = None
    sheet: str | None = None
    encoding: str | None = None


@dataclass(frozen=True, eq=False)
class Table:
    """Columns are float64 or str, with NaN where missing. The index is each row's number in the file."""

    name: str
    format: str
    frame: pd.DataFrame
    options: ReadOptions
    sheets: tuple[str, ...] = ()
    findings: tuple[Finding, ...] = ()

    def text(self, names: list[str]) -> pd.DataFrame:
        """The named columns as text."""
        return self.frame[names].astype("str")


def is_numeric(frame: pd.DataFrame) -> np.ndarray:
    """Which columns hold floats."""
    return np.array([dtype.kind == "f" for dtype in frame.dtypes], dtype=bool)
