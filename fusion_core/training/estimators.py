"""The few estimators that scikit-learn does not have, or spells differently from one version to the next."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import LogisticRegression


def ridge_logistic(strength: float, rows: int) -> LogisticRegression:
    """Logistic regression with scikit-learn's ``C``, which version 1.10 replaces by a penalty for each row."""
    model = LogisticRegression(max_iter=1000)
    if hasattr(model, "alpha"):
        model.alpha = 1 / (strength * rows)
    else:
        model.C = strength
    return model


class GivenProbability(ClassifierMixin, BaseEstimator):
    """Passes on a column that already holds the probability of the positive class."""

    def fit(self, values: np.ndarray, labels: np.ndarray) -> Self:
        self.classes_ = np.array([0, 1])
        return self

    def predict_proba(self, values: np.ndarray) -> np.ndarray:
        return np.column_stack([values[:, 0], 1 - values[:, 0]])


class ExistingScore(ClassifierMixin, BaseEstimator):
    """Passes on a score of any scale as a margin, in the same order, with its long tails drawn in."""

    def fit(self, values: np.ndarray, labels: np.ndarray) -> Self:
        self.classes_ = np.array([0, 1])
        low, self.centre_, high = np.percentile(values, [10, 50, 90])
        self.spread_ = high - low or values.std() or 1.0
        return self

    def decision_function(self, values: np.ndarray) -> np.ndarray:
        return -np.arcsinh(np.nan_to_num(2 * (values[:, 0] - self.centre_) / self.spread_))
