"""What happens as a threshold sweeps over scores. A row is positive when its score is at least the threshold.

With ``weights`` ``[rows]``, every count is a sum of weights, and a row of weight 0 is left out.
"""

from collections.abc import Sequence

import numpy as np

_MOST_POINTS = 400


def sweep(
    scores: np.ndarray, positive: np.ndarray, weights: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Every observed score from the highest down, with the true and false positives at that threshold."""
    each = np.ones(len(scores)) if weights is None else weights
    thresholds, which = np.unique(scores[each > 0], return_inverse=True)
    sides = ((each * side)[each > 0] for side in (positive, ~positive))
    found, alarmed = (np.bincount(which, side, len(thresholds))[::-1].cumsum() for side in sides)
    return thresholds[::-1], found, alarmed


def roc_curve(
    scores: np.ndarray, positive: np.ndarray, weights: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """False and true positive rates from (0, 0) to (1, 1). Tied scores make a diagonal."""
    _, found, alarmed = sweep(scores, positive, weights)
    return np.append(0, alarmed / alarmed[-1]), np.append(0, found / found[-1])


def mean_roc(
    curves: Sequence[tuple[np.ndarray, np.ndarray]], shares: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The mean height of ROC curves at each false positive rate, whose area is the mean of their areas."""
    grid = np.unique(np.concatenate([x for x, _ in curves]))
    if len(grid) > _MOST_POINTS:
        grid = grid[np.linspace(0, len(grid) - 1, _MOST_POINTS).astype(int)]
    heights = np.zeros((len(grid), 2))  # at the foot and at the top of an upright step
    shares = np.ones(len(curves)) if shares is None else shares / shares.max()
    for (x, y), share in zip(curves, shares, strict=True):
        first, last = np.searchsorted(x, grid, "left"), np.searchsorted(x, grid, "right") - 1
        between = np.interp(grid, x, y)
        heights += share * np.where((first <= last)[:, None], np.column_stack([y[first], y[last]]), between[:, None])
    return np.repeat(grid, 2), heights.ravel() / shares.sum()


def precision_at(
    recalls: np.ndarray, scores: np.ndarray, positive: np.ndarray, weights: np.ndarray | None = None
) -> np.ndarray:
    """Precision at the highest threshold that reaches each recall, without interpolation."""
    _, found, alarmed = sweep(scores, positive, weights)
    at = np.searchsorted(found / found[-1], recalls - 1e-12)
    return found[at] / (found[at] + alarmed[at])


def youden_threshold(scores: np.ndarray, positive: np.ndarray, weights: np.ndarray | None = None) -> float:
    """The observed score with the greatest sensitivity plus specificity; the highest of equals."""
    thresholds, found, alarmed = sweep(scores, positive, weights)
    return float(thresholds[np.argmax(found * alarmed[-1] - alarmed * found[-1])])


def sensitivity_threshold(
    scores: np.ndarray, positive: np.ndarray, wanted: float, weights: np.ndarray | None = None
) -> float:
    """The highest observed score at which sensitivity is at least ``wanted``."""
    thresholds, found, _ = sweep(scores, positive, weights)
    return float(thresholds[np.searchsorted(found / found[-1], wanted - 1e-12)])


def net_benefit(
    risks: np.ndarray, positive: np.ndarray, thresholds: np.ndarray, weights: np.ndarray | None = None
) -> np.ndarray:
    """True positives less false ones weighed by the threshold's odds, per row (Vickers and Elkin, 2006)."""
    observed, *counts = sweep(risks, positive, weights)
    found, alarmed = (np.append(0, count) for count in counts)
    at = np.searchsorted(-observed, -thresholds, "right")
    return (found[at] - alarmed[at] * thresholds / (1 - thresholds)) / (found[-1] + alarmed[-1])
