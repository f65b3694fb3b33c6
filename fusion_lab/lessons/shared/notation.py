"""Numbers as they are written in worked arithmetic."""

from collections.abc import Callable, Iterable

import numpy as np
import pandas as pd

from fusion_core.fusion.working import MOST_FIGURES, short


def raised(power: int) -> str:
    return str(power).translate(str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹"))


def spoken(name: str) -> str:
    """A class inside a sentence, where a bare "no wins" would say something else.

    >>> spoken("no"), spoken("B"), spoken("class 1")
    ('“no”', 'B', 'class 1')
    """
    return name if len(name) == 1 or name.startswith("class ") else f"“{name}”"


def fixed(value: float, places: int) -> str:
    return f"{value:.{places}f}"


def per_cent(share: float) -> str:
    """To one decimal place, with a half rounded up as by hand.

    >>> per_cent(77 / 80)
    '96.3%'
    """
    return f"{share + 1e-12:.1%}"


def operands(
    values: Iterable[float],
    formula: Callable[..., float],
    result: str,
    write: Callable[[float, int], str] = short,
    fewest: int = 3,
) -> list[str]:
    """The values with just enough digits that ``formula``, worked from them as printed, rounds to ``result``.

    >>> operands([0.1406, 0.2414], lambda a, b: a - b, "-0.101")
    ['0.1406', '0.2414']
    """
    mantissa, _, exponent = result.removesuffix("%").partition("e")
    scale = 100 if result.endswith("%") else 1
    last_place = 10.0 ** (int(exponent or 0) - len(mantissa.partition(".")[2]))
    values = list(values)
    for digits in range(fewest, MOST_FIGURES + 1):
        written = [write(value, digits) for value in values]
        if abs(scale * formula(*map(float, written)) - float(result.removesuffix("%"))) < 0.499 * last_place:
            break
        if np.allclose(list(map(float, written)), values, rtol=1e-12, atol=0):
            break
    return [f"({text})" if text.startswith("-") else text for text in written]


def decimals(column: pd.Series) -> int:
    """Enough decimal places for three figures of a typical value and of the values' spread, and no idle ones.

    >>> decimals(pd.Series([157807.0, 90210.0])), decimals(pd.Series([0.0000063371, 0.0000110853]))
    (0, 8)
    """
    sizes = [size for size in (column.abs().median(), column.max() - column.min()) if size > 0]
    most = int(np.clip(2 - np.floor(np.log10(min(sizes, default=1))), 0, MOST_FIGURES))
    return next(places for places in range(most + 1) if column.round(places).equals(column.round(most)))
