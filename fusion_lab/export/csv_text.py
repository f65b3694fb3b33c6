"""Tables as CSV in which users' text stays text."""

import re

import pandas as pd

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"[+-]?\d*\.?\d+([eE][+-]?\d+)?")


def _as_text(value: object) -> object:
    """A leading apostrophe stops a spreadsheet from running a cell as a formula."""
    if isinstance(value, str) and _FORMULA.match(value) and not _NUMBER.fullmatch(value) and value not in ("+", "-"):
        return "'" + value
    return value


def headed_apart(table: pd.DataFrame) -> pd.DataFrame:
    """The table with a number after any repeated heading, as when a user's column is named like one of ours."""
    names = pd.Series(table.columns.astype(str))
    earlier = names.groupby(names).cumcount()
    return table.set_axis(names.where(earlier == 0, names + " (" + (earlier + 1).astype(str) + ")"), axis=1)


def to_csv(table: pd.DataFrame) -> str:
    """The table without its index. An undefined number is an empty cell."""
    safe = table.copy()
    for position, dtype in enumerate(table.dtypes):
        if not pd.api.types.is_numeric_dtype(dtype):
            safe.isetitem(position, table.iloc[:, position].astype(object).map(_as_text))
    return safe.to_csv(index=False, header=[_as_text(name) for name in table.columns], lineterminator="\n")
