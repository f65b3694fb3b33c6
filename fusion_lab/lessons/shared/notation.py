"""Numbers as they are written in worked arithmetic."""

import numpy as np
import pandas as pd


def raised(power: int) -> str:
    return str(power).translate(str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹"))


def short(value: float, figures: int = 4) -> str:
    """A measurement to so many significant figures, whatever its unit. Its whole part is never rounded away.

    >>> short(0.123456), short(123456.7), short(2021.5, 7)
    ('0.1235', '123457', '2021.5')
    """
    if not 1e-6 < abs(value) < 1e15:
        return f"{value + 0.0:.{figures}g}"
    return np.format_float_positional(value, max(figures, len(str(int(abs(value))))), fractional=False, trim="-")


def decimals(frame: pd.DataFrame) -> int:
    """Enough decimal places for three figures of a typical value in every column, and never fewer than three."""
    typical = frame.abs().median()
    return int(np.clip(2 - np.floor(np.log10(typical[typical > 0])).to_numpy().min(initial=0), 3, 12))
