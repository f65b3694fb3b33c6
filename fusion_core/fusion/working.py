"""Printing a rule's arithmetic so that it adds up: operands get just enough digits to give the printed result."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fusion_core.fusion.rule import number

FEWEST_FIGURES, MOST_FIGURES = 3, 12
Formula = Callable[[np.ndarray], Any]


def short(value: float, figures: int = 4) -> str:
    """A measurement to so many significant figures, whatever its unit. Its whole part is never rounded away.

    >>> short(0.123456), short(123456.7), short(2021.5, 7)
    ('0.1235', '123457', '2021.5')
    """
    if not 1e-6 < abs(value) < 1e15:
        return f"{value + 0.0:.{figures}g}"
    return np.format_float_positional(value, max(figures, len(str(int(abs(value))))), fractional=False, trim="-")


def figures_needed(values: ArrayLike, formula: Formula, show: Callable[[float], str] = number) -> int:
    """The fewest significant figures of the values from which the formula gives the result as it is shown."""
    exact = np.asarray(values, dtype=float)
    for figures in range(FEWEST_FIGURES, MOST_FIGURES):
        if show(formula(np.array([float(short(value, figures)) for value in exact]))) == show(formula(exact)):
            return figures
    return MOST_FIGURES


def printed(values: ArrayLike, formula: Formula, show: Callable[[float], str] = number) -> list[str]:
    """The operands of a formula, with a negative one in brackets.

    >>> printed([0.05321, 0.07667], lambda pair: pair[0] / pair[1])
    ['0.0532', '0.0767']
    """
    figures = figures_needed(values, formula, show)
    texts = [short(value, figures) for value in np.asarray(values, dtype=float)]
    return [f"({text})" if text.startswith("-") else text for text in texts]


def as_share(totals: Sequence[float] | np.ndarray, k: int) -> tuple[str, Callable[[float], str]]:
    """The last step of many rules, class ``k``'s share of the ``totals``; and how such a total is printed in it."""

    def share(values: np.ndarray) -> float:
        return float(values[k] / values.sum())

    texts, figures = printed(totals, share), figures_needed(totals, share)
    return f"{texts[k]}; as a share of all classes, {texts[k]} / ({' + '.join(texts)})", lambda total: short(
        total, figures
    )
