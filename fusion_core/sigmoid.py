"""Calibrations of a model's scores, light enough to run for every model in every split."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

_LEAST_SLOPE = 1e-3  # per standard deviation of the score


def _log_odds(targets: np.ndarray, each: np.ndarray | float) -> float:
    return float(np.log((each * targets).sum() / (each * (1 - targets)).sum()))


def fit_line(scores: np.ndarray, targets: np.ndarray, weights: np.ndarray | None = None) -> tuple[float, float]:
    """Maximum-likelihood slope and intercept of ``targets`` (0 to 1) on ``scores``, by damped Newton steps."""
    centre, spread, each = scores.mean(), scores.std(), 1.0 if weights is None else weights
    prior = _log_odds(targets, each)
    if spread < 1e-12:
        return 0.0, prior
    x = (scores - centre) / spread
    slope, intercept = 0.0, prior
    for _ in range(200):
        risk = expit(slope * x + intercept)
        residual, weight = each * (targets - risk), each * risk * (1 - risk)
        weighted = weight * x
        xx, x1, ones = weighted @ x + 1e-12, weighted.sum(), weight.sum() + 1e-12
        pull_x, pull_1 = residual @ x, residual.sum()
        determinant = xx * ones - x1 * x1
        step_slope, step_intercept = (
            (ones * pull_x - x1 * pull_1) / determinant,
            (xx * pull_1 - x1 * pull_x) / determinant,
        )
        size = abs(step_slope) + abs(step_intercept)
        damping = max(1.0, size / (2 + abs(slope) / 2))
        slope, intercept = slope + step_slope / damping, intercept + step_intercept / damping
        if size < 1e-5:
            break
    return float(slope / spread), float(intercept - slope * centre / spread)


@dataclass(frozen=True, eq=False)
class Sigmoids:
    """One rising sigmoid a class, against the rest, that turns scores ``[rows, classes]`` into probabilities.

    Platt, Probabilistic outputs for support vector machines (1999), with his softened targets. A sigmoid never
    falls, so a score that looks reversed on the inner rows becomes nearly flat instead of being flipped.
    """

    slopes: np.ndarray
    intercepts: np.ndarray

    @classmethod
    def fit(cls, scores: np.ndarray, labels: np.ndarray, weights: np.ndarray | None = None) -> "Sigmoids":
        classes = scores.shape[1]
        if weights is not None:
            scores, labels, weights = scores[weights > 0], labels[weights > 0], weights[weights > 0]
        if classes == 2:
            slope, intercept = _rising(scores[:, 0] - scores[:, 1], labels == 0, weights)
            return cls(np.array([slope]), np.array([intercept]))
        return cls(*np.array([_rising(scores[:, k], labels == k, weights) for k in range(classes)]).T)

    def __call__(self, scores: np.ndarray) -> np.ndarray:
        if scores.shape[1] == 2:
            odds = self.slopes * (scores[:, 0] - scores[:, 1]) + self.intercepts
            return expit(np.column_stack([odds, -odds]))
        risks = expit(self.slopes * scores + self.intercepts) + np.finfo(float).tiny
        return risks / risks.sum(axis=1, keepdims=True)


def _rising(scores: np.ndarray, positive: np.ndarray, weights: np.ndarray | None) -> tuple[float, float]:
    count = positive.sum()
    targets = np.where(positive, (count + 1) / (count + 2), 1 / (len(positive) - count + 2))
    slope, intercept = fit_line(scores, targets, weights)
    if slope >= 0:
        return slope, intercept
    slope = _LEAST_SLOPE / scores.std()
    return slope, _log_odds(targets, 1.0 if weights is None else weights) - float(slope * scores.mean())


@dataclass(frozen=True, eq=False)
class Tilt:
    """A factor on each class's odds, which puts a classifier's risks on the scale of the weighted rows."""

    factors: np.ndarray

    @classmethod
    def fit(cls, risks: np.ndarray, shares: np.ndarray, weights: np.ndarray) -> "Tilt":
        """Scale the odds until the mean of ``risks`` ``[rows, classes]``, by ``weights``, is the class ``shares``."""
        tilt, wanted = cls(np.ones(risks.shape[1])), shares * weights.sum()
        for _ in range(100):
            step = (wanted + 1e-9) / (weights @ tilt(risks) + 1e-9)
            tilt = cls((tilt.factors * step).clip(1e-3, 1e3))
            if np.abs(step - 1).max() < 1e-6:
                break
        return tilt

    def __call__(self, risks: np.ndarray) -> np.ndarray:
        return risks * self.factors / (risks @ self.factors)[:, None]
