"""Columns that copy the outcome, or nearly give it away."""

from itertools import pairwise

import numpy as np
from scipy.special import chdtrc

from fusion_core.tables.checks.strength import crosstab
from fusion_core.tables.coding import Coded

NEAR_AUC = 0.98
NEAR_ACCURACY = 0.94
_MAX_LEVELS = 100


def is_copy(column: Coded, labels: np.ndarray, classes: int) -> bool:
    """Whether each value stands for one class and each class has one value, which may be the blank."""
    if not classes - 1 <= column.distinct <= classes:
        return False
    counts = crosstab(column, labels)
    if column.distinct == classes:
        counts = counts[1:]
    seen = counts > 0
    return bool(2 * counts.sum() >= len(labels) and (seen.sum(axis=0) == 1).all() and (seen.sum(axis=1) == 1).all())


def gives_away(column: Coded, labels: np.ndarray, categorical: bool, gaps_count: bool = True) -> str | None:
    """How the column alone nearly tells the classes apart, or None if it does not."""
    counts = crosstab(column, labels)
    if not gaps_count:
        counts[0] = 0
    values = counts[1:]
    if not categorical and column.distinct > 2 and (auc := weakest_auc(values)) >= NEAR_AUC:
        return f"alone it separates the classes with an AUC of {auc:.3f}"
    few = column.distinct <= (_MAX_LEVELS if categorical else 10) and 4 * column.distinct <= column.filled
    if few and (accuracy := max(_accuracy(values), _accuracy(counts))) >= NEAR_ACCURACY:
        return f"its value alone tells the class with a balanced accuracy of {accuracy:.0%}"
    blank_class = 2 * counts[0] > counts.sum(axis=0)
    if blank_class.any() and _accuracy(np.stack([counts[0], values.sum(axis=0)])) >= NEAR_ACCURACY:
        return "whether it is filled in tells the class"
    return None


def association(counts: np.ndarray, level: float) -> float:
    """From counts [values, classes], how far two classes differ at most: 0 to 1, and Youden's index for two values.

    It is 0 unless a chi-squared test at that ``level`` rules out chance.
    """
    counts = counts[:, counts.any(axis=0)]
    if min(counts.shape) < 2:
        return 0.0
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    freedom = (counts.shape[0] - 1) * (counts.shape[1] - 1)
    if chdtrc(freedom, ((counts - expected) ** 2 / expected).sum()) > level:
        return 0.0
    shares = counts / counts.sum(axis=0)
    return float(np.abs(shares[:, :, None] - shares[:, None, :]).sum(axis=0).max() / 2)


def weakest_auc(counts: np.ndarray) -> float:
    """With the classes in order of their mean rank, the least AUC between two neighbours."""
    sizes = counts.sum(axis=0)
    if sizes.min() < 3:
        if (sizes >= 3).sum() < 2:
            return 0.0
        counts, sizes = counts[:, sizes >= 3], sizes[sizes >= 3]
    below = counts.cumsum(axis=0) - counts / 2
    order = np.argsort(below.sum(axis=1) @ counts / sizes, kind="stable") if len(sizes) > 2 else (0, 1)
    aucs = [counts[:, high] @ below[:, low] / (sizes[high] * sizes[low]) for low, high in pairwise(order)]
    return float(min(max(auc, 1 - auc) for auc in aucs))


def _accuracy(counts: np.ndarray) -> float:
    """The balanced accuracy of naming each value's likeliest class. A value seen once earns nothing."""
    sizes = counts.sum(axis=0)
    if sizes.min() < 3:
        if (sizes >= 3).sum() < 2:
            return 0.0
        counts, sizes = counts[:, sizes >= 3], sizes[sizes >= 3]
    return float(((counts > 1) * counts / sizes).max(axis=1).sum() / len(sizes))
