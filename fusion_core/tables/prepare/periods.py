"""Periods as people write them, turned into numbers that sort by time.

A period's number is the year in which it ends, less the part of that year which is still to come. So 2019, 2019Q4 and
31 December 2019 are all 2019, and 2019Q2 is about 2018.5.
"""

import re
from collections.abc import Mapping
from contextlib import suppress

import pandas as pd

from fusion_core.findings import FusionError, Remedy
from fusion_core.tables.prepare.dates import as_dates
from fusion_core.tables.spelling import Names
from fusion_core.tables.wording import named, quoted

_YEAR = r"(?:19|20)\d\d"
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
# The months in a quarter, a half, a semester and a month.
_MONTHS_IN = {"q": 3, "h": 6, "s": 6, "m": 1, "": 1}


def day_numbers(days: pd.DatetimeIndex) -> pd.Index:
    """The number of each day."""
    return days.year - 1 + days.day_of_year / (365 + days.is_leap_year)


def period_number(text: str) -> float | None:
    """The number of a year, a range of years, a half, a quarter or a month; None for anything else.

    >>> [period_number(text) for text in ("2019Q4", "Dec 2019", "2015-2019", "2018/19", "12/2019", "spring")]
    [2019.0, 2019.0, 2019.0, 2019.0, 2019.0, None]
    """
    text = text.strip().casefold()
    years = re.findall(_YEAR, text)
    rest = re.sub(rf"{_YEAR}|\bto\b|[\W_]", "", text)
    if not years or len(years) > 2 or (len(years) == 2 and rest):
        return None
    year = int(years[-1])
    if not rest:
        return float(year)
    part = re.fullmatch(r"([qhsm]?)(\d\d?)|(\d)([qhs])", rest)
    if part is None:
        return _end_of(year, _MONTHS.index(rest[:3]) + 1) if rest.isalpha() and rest[:3] in _MONTHS else None
    unit, count = part[1] or part[4] or "", int(part[2] or part[3])
    if 1 <= count * _MONTHS_IN[unit] <= 12:
        return _end_of(year, count * _MONTHS_IN[unit])
    last_year = year // 100 * 100 + count
    return float(last_year) if not unit and last_year > year else None


def _end_of(year: int, month: int) -> float:
    last_day = pd.Timestamp(year, month, 1) + pd.offsets.MonthEnd()
    return float(day_numbers(pd.DatetimeIndex([last_day]))[0])


def last_period(until: float | str, names: Mapping[str, float]) -> float:
    """The number of the last period to train on. ``names`` has the column's own periods, unless they are numbers."""
    text = until if isinstance(until, str) else f"{until:.10g}"
    if own := Names(names).get(text):
        return names[own]
    if not isinstance(until, str):
        is_month = bool(names) and re.fullmatch(rf"{_YEAR}\d\d", text)
        return (period_number(text) or until) if is_month else until
    if (number := period_number(text)) is not None:
        return number
    with suppress(FusionError):
        return float(day_numbers(pd.DatetimeIndex(as_dates(pd.Series([text], name="until"))[0]))[0])
    example = f"one of {named(names)}" if names else "a number"
    raise FusionError(f"{quoted(text)} is no period. Give {example}, or a date such as 2019-06-30.", Remedy("until"))
