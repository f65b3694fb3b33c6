"""What happens as a threshold sweeps over scores. A row is positive when its score is at least the threshold."""

from collections.abc import Sequence

import numpy as np

_MOST_POINTS = 400


def sweep(scores: np.ndarray, positive: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Every observed score from the highest down, with the true and false positives at that threshold."""
    thresholds, which = np.unique(scores, return_inverse=True)
    found, alarmed = (np.bincount(which, side, len(thresholds))[::-1].cumsum() for side in (positive, ~positive))
    return thresholds[::-1], found, alarmed


def roc_curve(scores: np.ndarray, positive: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """False and true positive rates from (0, 0) to (1, 1). Tied scores make a diagonal."""
    _, found, alarmed = sweep(scores, positive)
    return np.append(0, alarmed / alarmed[-1]), np.append(0, found / found[-1])


def mean_roc(curves: Sequence[tuple[np.ndarray, np.ndarray]]) -> tuple[np.ndarray, np.ndarray]:
    """The mean height of ROC curves at each false positive rate, whose area is the mean of their areas."""
    grid = np.unique(np.concatenate([x for x, _ in curves]))
    if len(grid) > _MOST_POINTS:
        grid = grid[np.linspace(0, len(grid) - 1, _MOST_POINTS).astype(int)]
    heights = np.zeros((len(grid), 2))  # at the foot and at the top of an upright step
    for x, y in curves:
        first, last = np.searchsorted(x, grid, "left"), np.searchsorted(x, grid, "right") - 1
        between = np.interp(grid, x, y)
        heights += np.where((first <= last)[:, None], np.column_stack([y[first], y[last]]), between[:, None])
    return np.repeat(grid, 2), heights.ravel() / len(curves)


def precision_at(recalls: np.ndarray, scores: np.ndarray, positive: np.ndarray) -> np.ndarray:
    """Precision at the highest threshold that reaches each recall, without interpolation."""
    _, found, alarmed = sweep(scores, positive)
    at = np.searchsorted(found / found[-1], recalls - 1e-12)
    return found[at] / (found[at] + alarmed[at])


def youden_threshold(scores: np.ndarray, positive: np.ndarray) -> float:
    """The observed score with the greatest sensitivity plus specificity; the highest of equals."""
    thresholds, found, alarmed = sweep(scores, positive)
    return float(thresholds[np.argmax(found * alarmed[-1] - alarmed * found[-1])])


def sensitivity_threshold(scores: np.ndarray, positive: np.ndarray, wanted: float) -> float:
    """The highest observed score at which sensitivity is at least ``wanted``."""
    thresholds, found, _ = sweep(scores, positive)
    return float(thresholds[np.searchsorted(found / found[-1], wanted - 1e-12)])


def net_benefit(risks: np.ndarray, positive: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
    """True positives less false ones weighed by the threshold's odds, per row (Vickers and Elkin, 2006)."""
    found, alarmed = (side.sum() - np.searchsorted(np.sort(risks[side]), thresholds) for side in (positive, ~positive))
    return (found - alarmed * thresholds / (1 - thresholds)) / len(risks)
