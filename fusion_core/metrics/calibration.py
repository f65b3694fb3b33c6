"""Whether predicted risks match what happened. With ``weights`` ``[rows]``, each row counts for its weight."""

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, logit

from fusion_core.metrics.auc import scored_classes
from fusion_core.sigmoid import fit_line


def _log_odds(risks: np.ndarray) -> np.ndarray:
    return logit(risks.clip(1e-6, 1 - 1e-6))


def calibration_intercept(risks: np.ndarray, positive: np.ndarray, weights: np.ndarray | None = None) -> float:
    """The shift in log odds that makes the mean risk right, with the slope fixed at 1. Ideally 0."""
    if not scored_classes(positive.astype(int), 2, weights):
        return np.nan
    odds = _log_odds(risks)
    return float(brentq(lambda shift: np.average(expit(odds + shift) - positive, weights=weights), -40, 40))


def calibration_slope(risks: np.ndarray, positive: np.ndarray, weights: np.ndarray | None = None) -> float:
    """Ideally 1; below 1 the risks are too extreme. Undefined for constant risks, or ones that separate the classes."""
    return slope_and_influence(risks, positive, weights)[0]


def slope_and_influence(
    risks: np.ndarray, positive: np.ndarray, weights: np.ndarray | None
) -> tuple[float, np.ndarray]:
    """The calibration slope, and each row's influence, whose squares sum to the sandwich variance (White, 1982)."""
    odds, each = _log_odds(risks), np.ones(len(risks)) if weights is None else weights
    cases, controls = odds[positive & (each > 0)], odds[~positive & (each > 0)]
    if not len(cases) or not len(controls) or cases.min() >= controls.max() or cases.max() <= controls.min():
        return np.nan, np.full(len(risks), np.nan)
    slope, intercept = fit_line(odds, positive.astype(float), weights)
    fitted = expit(slope * odds + intercept)
    information = each * fitted * (1 - fitted)
    centred = odds - np.average(odds, weights=information)
    return slope, each * (positive - fitted) * centred / (information @ centred**2)


def bin_edges(risks: np.ndarray, bins: int) -> np.ndarray:
    """The inner edges of bins that each hold about as many of these risks. A bin includes its upper edge."""
    return np.quantile(risks, np.linspace(0, 1, bins + 1)[1:-1])


def calibration_bins(
    risks: np.ndarray, positive: np.ndarray, bins: int, weights: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Mean risk, observed share and rows of bins that each hold about as many rows. Equal risks share a bin."""
    each = np.ones(len(risks)) if weights is None else weights
    risks, positive, each = risks[each > 0], positive[each > 0], each[each > 0]
    edges = bin_edges(risks, bins)
    _, which, rows = np.unique(np.searchsorted(edges, risks), return_inverse=True, return_counts=True)
    totals = np.bincount(which, each)
    return np.bincount(which, each * risks) / totals, np.bincount(which, each * positive) / totals, rows
