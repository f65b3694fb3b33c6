"""95% intervals and tests."""

from typing import NamedTuple

import numpy as np
from scipy.special import bdtr, expit, logit, ndtr, ndtri

Z = float(ndtri(0.975))


class Estimate(NamedTuple):
    """A value and its 95% interval. NaN stands for undefined."""

    value: float
    low: float = np.nan
    high: float = np.nan

    def interval(self, digits: int = 3, sign: str = "") -> str:
        return "" if np.isnan(self.low) else " to ".join(decimal(end, digits, sign) for end in (self.low, self.high))

    def text(self, digits: int = 3, sign: str = "") -> str:
        value = decimal(self.value, digits, sign)
        return value if np.isnan(self.low) else f"{value} ({self.interval(digits, sign)})"


def decimal(value: float, digits: int = 3, sign: str = "") -> str:
    return "undefined" if np.isnan(value) else f"{value:{sign}z.{digits}f}".replace("-", "−")


def telling_digits(*ends: float) -> int:
    """Enough decimals to show on which side of zero an interval ends.

    >>> telling_digits(-0.026, 0.013), telling_digits(-0.026, -0.0002)
    (3, 4)
    """
    return next((digits for digits in (3, 4) if all(round(end, digits) for end in ends if abs(end) > 0)), 5)


def wilson(share: float, count: float) -> Estimate:
    """Wilson's score interval for a share of ``count`` trials."""
    if count <= 0 or np.isnan(share):
        return Estimate(np.nan)
    centre = (share + Z**2 / (2 * count)) / (1 + Z**2 / count)
    half = Z * np.sqrt(share * (1 - share) / count + Z**2 / (4 * count**2)) / (1 + Z**2 / count)
    return Estimate(share, min(share, max(0.0, float(centre - half))), max(share, min(1.0, float(centre + half))))


def widened(share: Estimate, variance: float) -> Estimate:
    """The interval of a share, with a further and independent source of variance (Zou and Donner, 2008)."""
    below, above = (float(np.sqrt((end - share.value) ** 2 + Z**2 * variance)) for end in (share.low, share.high))
    return Estimate(share.value, max(0.0, share.value - below), min(1.0, share.value + above))


def auc_interval(area: float, variance: float, smallest_class: int, on_logit_scale: bool) -> Estimate:
    """An AUC's interval. Perfect or constant scores have no variance, so they get Wilson's on the smallest class.

    The logit interval explodes near an AUC of 1, although no AUC varies more than a share of the smallest class does.
    So it is kept within Wilson's on that class at 0 and 1, which eases smoothly to a third of the class at 0.5, where
    a doubled variance needs the room.
    """
    if np.isnan(area) or np.isnan(variance):
        return Estimate(area)
    if variance < 1e-20 or not 1e-12 < area < 1 - 1e-12:
        return wilson(area, smallest_class)
    half = Z * float(np.sqrt(variance))
    if not on_logit_scale:
        return Estimate(area, max(0.0, area - half), min(1.0, area + half))
    low, high = expit(logit(area) + np.array([-half, half]) / (area * (1 - area)))
    widest = wilson(area, smallest_class / (1 + 4 * float(np.sqrt(area * (1 - area)))))
    return Estimate(area, max(float(low), widest.low), min(float(high), widest.high))


def sum_variance(influence: np.ndarray, units: np.ndarray | None = None) -> float:
    """The variance of an estimate from each row's influence. With ``units``, a patient is one observation."""
    sums = influence if units is None else np.bincount(np.unique(units, return_inverse=True)[1], influence)
    return float(len(sums) / (len(sums) - 1) * (sums**2).sum()) if len(sums) > 1 else np.nan


def log_interval(value: float, variance: float) -> Estimate:
    """The interval of a positive quantity, symmetric on the log scale. Without any variance there is none."""
    if not (value > 0 and variance > 1e-20):
        return Estimate(value)
    factor = float(np.exp(min(Z * np.sqrt(variance) / value, 50)))
    return Estimate(value, value / factor, value * factor)


def normal_test(difference: float, variance: float) -> tuple[Estimate, float]:
    """A difference with its interval, and the two-sided p. Without any variance there is no interval to give."""
    if np.isnan(difference) or np.isnan(variance):
        return Estimate(difference), np.nan
    if variance < 1e-20:
        return (Estimate(0.0), 1.0) if abs(difference) < 1e-12 else (Estimate(difference), np.nan)
    error = float(np.sqrt(variance))
    return Estimate(difference, difference - Z * error, difference + Z * error), float(
        2 * ndtr(-abs(difference) / error)
    )


def mcnemar(only_first: int, only_second: int) -> float:
    """The exact two-sided p for the rows on which just one of two fixed classifiers is right."""
    return min(1.0, float(2 * bdtr(min(only_first, only_second), only_first + only_second, 0.5)))


def holm(p_values: np.ndarray) -> np.ndarray:
    """Holm's adjustment of a family of p-values. Undefined ones stay undefined and are not counted."""
    adjusted = np.full(len(p_values), np.nan)
    order = np.argsort(p_values)[: np.count_nonzero(~np.isnan(p_values))]
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return adjusted
