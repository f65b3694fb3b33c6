"""Whether predicted risks match what happened."""

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, logit

from fusion_core.sigmoid import fit_line


def _log_odds(risks: np.ndarray) -> np.ndarray:
    return logit(risks.clip(1e-6, 1 - 1e-6))


def calibration_intercept(risks: np.ndarray, positive: np.ndarray) -> float:
    """The shift in log odds that makes the mean risk right, with the slope fixed at 1. Ideally 0."""
    if positive.all() or not positive.any():
        return np.nan
    odds = _log_odds(risks)
    return float(brentq(lambda shift: expit(odds + shift).mean() - positive.mean(), -40, 40))


def calibration_slope(risks: np.ndarray, positive: np.ndarray) -> float:
    """Ideally 1; below 1 the risks are too extreme. Undefined for constant risks, or ones that separate the classes."""
    odds = _log_odds(risks)
    cases, controls = odds[positive], odds[~positive]
    if not len(cases) or not len(controls) or cases.min() >= controls.max() or cases.max() <= controls.min():
        return np.nan
    return fit_line(odds, positive.astype(float))[0]


def calibration_bins(risks: np.ndarray, positive: np.ndarray, bins: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Mean risk, observed share and rows of bins that each hold about as many rows. Equal risks share a bin."""
    edges = np.quantile(risks, np.linspace(0, 1, bins + 1)[1:-1])
    _, which, rows = np.unique(np.searchsorted(edges, risks), return_inverse=True, return_counts=True)
    return np.bincount(which, risks) / rows, np.bincount(which, positive) / rows, rows
