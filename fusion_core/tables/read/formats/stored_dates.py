"""Dates that a statistics package stores as numbers. Only a column's display format says that they are dates."""

import re

import numpy as np
import pandas as pd

# For each package: its first day, and the formats that count in each unit from it. The first match holds.
_FORMATS = {
    "Stata": ("1960-01-01", {"ms": "%-?t[cC]", "D": "%-?t?d", "W": "%-?tw", "M": "%-?tm", "Q": "%-?tq", "H": "%-?th"}),
    "SPSS": ("1582-10-14", {"s": "[AEJS]?DATE|YMDHMS|QYR|MOYR|WKYR"}),
    "SAS": (
        "1960-01-01",
        {
            "s": "DATETIME|DATEAMPM|MDYAMPM|DT|NLDATM|EURDFDT|(E|B|IS)8601D[TZN]",
            "D": "DATE|DDMMYY|MMDDYY|YYMM|MMYY|YYMON|MONYY|YYQ|JULIAN|WEEKDAT|WORDDAT|NLDATE|EURDF|(E|B|IS)8601DA",
        },
    ),
}
_DAYS_IN = {"ms": 1 / 86_400_000, "s": 1 / 86_400, "D": 1, "W": 365.25 / 52, "M": 30.4375, "Q": 91.3125, "H": 182.625}
# A week, month, quarter or half is read as a day within it.
_PERIODS = ("W", "M", "Q", "H")


def dates_if_shown_so(numbers: pd.Series, maker: str, shown: str) -> pd.Series:
    """The column as dates, if its display format is one of the package's for dates. Otherwise it is unchanged.

    >>> dates_if_shown_so(pd.Series([21915.0]), "Stata", "%tdDD/NN/CCYY").tolist()
    ['2020-01-01']
    """
    first_day, formats = _FORMATS[maker]
    unit = next((unit for unit, start in formats.items() if re.match(start, shown)), None)
    if unit is None:
        return numbers
    days = ((numbers + 0.5 if unit in _PERIODS else numbers) * _DAYS_IN[unit] + 1e-6) // 1
    dates = np.datetime64(first_day) + days.fillna(0).clip(-1e6, 1e6).to_numpy("int64").astype("timedelta64[D]")
    return pd.Series(dates.astype(str), numbers.index, dtype=object).where(numbers.notna())
