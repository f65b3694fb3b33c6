"""The days that columns of dates stand for."""

import numpy as np
import pandas as pd

from fusion_core.findings import FusionError
from fusion_core.tables.wording import named, quoted

_EITHER_ORDER = r"^(\d{1,2})[-/. ] ?(\d{1,2})[-/. ] ?(\d{4}|\d\d)(?!\d)"


def as_dates(*columns: pd.Series) -> list[np.ndarray]:
    """Each column as days ``[rows]``, NaT where missing. Columns in order of time settle together what 3/4/2020 is."""
    readings = [[_days(column, day_first) for column in columns] for day_first in (True, False)]
    unread = [
        [column[np.isnat(days) & column.notna().to_numpy()] for column, days in zip(columns, reading, strict=True)]
        for reading in readings
    ]
    possible = [reading for reading, cells in zip(readings, unread, strict=True) if not any(map(len, cells))]
    if not possible:
        cells = max(min(unread, key=lambda each: sum(map(len, each))), key=len)
        raise FusionError(
            f"{quoted(str(cells.name))} has {quoted(str(cells.iloc[0]))} in row {cells.index[0]}, which is not a date "
            "like the others. Write the dates as 2024-01-31."
        )
    possible = [reading for reading in possible if not (reading[-1] < reading[0]).any()] or possible[:1]
    if not np.array_equal(possible[0], possible[-1], equal_nan=True):
        raise FusionError(
            f"Nothing in {named(str(column.name) for column in columns)} shows whether the day or the month comes "
            "first. Write the dates as 2024-01-31."
        )
    return possible[0]


def _days(column: pd.Series, day_first: bool) -> np.ndarray:
    codes, distinct = pd.factorize(column)
    cells = pd.Series(distinct)
    dates = _numbered(cells) if cells.dtype.kind in "fiu" else _written(cells.astype("str"), day_first)
    return np.append(dates.to_numpy("datetime64[D]"), np.datetime64("NaT", "D"))[codes]


def _numbered(cells: pd.Series) -> pd.Series:
    """20240131, or a spreadsheet's day number."""
    if cells.min() > 1e7:
        return pd.to_datetime(cells.map("{:.0f}".format), format="%Y%m%d", errors="coerce")
    # Smaller numbers are years or durations.
    return pd.to_datetime(cells.where(cells.between(3000, 80_000)), unit="D", origin="1899-12-30")


def _written(cells: pd.Series, day_first: bool) -> pd.Series:
    parts = cells.str.extract(_EITHER_ORDER).astype(float)
    year = parts[2].mask(parts[2] < 100, (parts[2] + 50) % 100 + 1950)
    day, month = (parts[0], parts[1]) if day_first else (parts[1], parts[0])
    stamps = (10_000 * year + 100 * month + day).map("{:.0f}".format).astype("str")
    with_year = cells.str.contains(r"\d{4}|\d\W*[^\W\d]{3,}\W*\d")
    text = stamps.where(year.notna(), cells.where(with_year).str.replace(r"[T ]\d\d?:\d\d.*", "", regex=True))
    dates = pd.to_datetime(text, format="ISO8601", errors="coerce").astype("datetime64[s]")
    spelt = dates.isna() & year.isna()
    return dates.mask(spelt, pd.to_datetime(text[spelt], format="mixed", errors="coerce").astype("datetime64[s]"))
