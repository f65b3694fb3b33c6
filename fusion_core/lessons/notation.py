"""Numbers as they are written in worked arithmetic."""

import numpy as np


def raised(power: int) -> str:
    return str(power).translate(str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹"))


def short(value: float) -> str:
    """A measurement to four significant figures, whatever its unit."""
    return (
        np.format_float_positional(value, 4, fractional=False, trim="-") if 1e-4 < abs(value) < 1e9 else f"{value:.4g}"
    )
