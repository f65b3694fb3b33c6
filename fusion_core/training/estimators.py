"""The few estimators that scikit-learn does not have, or spells differently from one version to the next."""

from typing import Self

import numpy as np
from scipy.linalg import solve_triangular
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.ensemble import AdaBoostClassifier
from sklearn.linear_model import LogisticRegression


def ridge_logistic(strength: float, rows: int) -> LogisticRegression:
    """Logistic regression with scikit-learn's ``C``, which version 1.10 replaces by a penalty for each row."""
    model = LogisticRegression(max_iter=1000)
    if hasattr(model, "alpha"):
        model.alpha = 1 / (strength * rows)
    else:
        model.C = strength
    return model


class Quadratic(ClassifierMixin, BaseEstimator):
    """A Gaussian for each class. Its covariance counts ``smoothing`` more rows a column, of unrelated unit variables.

    So a class may have fewer rows than there are columns, even one, and the smoothing fades as the rows grow.
    """

    def __init__(self, smoothing: float) -> None:
        self.smoothing = smoothing

    def fit(self, values: np.ndarray, labels: np.ndarray) -> Self:
        self.classes_, self.clouds_, added = np.unique(labels), [], self.smoothing * values.shape[1]
        for rows in (values[labels == k] for k in self.classes_):
            centred = rows - rows.mean(axis=0)
            root = np.linalg.cholesky((centred.T @ centred + added * np.eye(rows.shape[1])) / (len(rows) + added))
            self.clouds_.append((rows.mean(axis=0), root, np.log(len(rows)) - np.log(root.diagonal()).sum()))
        return self

    def predict_proba(self, values: np.ndarray) -> np.ndarray:
        logs = [
            height - (solve_triangular(root, (values - centre).T, lower=True) ** 2).sum(axis=0) / 2
            for centre, root, height in self.clouds_
        ]
        return softmax(np.column_stack(logs), axis=1)


class GivenOutputs(ClassifierMixin, BaseEstimator):
    """Passes on another program's outputs: a probability for each class, the positive one's of two, or a label.

    Labels come as integers. A row without outputs gets zeros, which stand for nothing: the member abstains there.
    """

    def __init__(self, classes: int = 2) -> None:
        self.classes = classes

    def fit(self, values: np.ndarray, labels: np.ndarray) -> Self:
        self.classes_ = np.arange(self.classes)
        return self

    def predict_proba(self, values: np.ndarray) -> np.ndarray:
        if values.dtype.kind == "i":
            return 1.0 * (values == self.classes_)
        return np.nan_to_num(np.column_stack([values, 1 - values]) if values.shape[1] == 1 else values)


class BoostedMargins(AdaBoostClassifier):
    """AdaBoost without its own probabilities, which huddle around a half. Its margins are calibrated instead."""

    @property
    def predict_proba(self) -> None:
        raise AttributeError("predict_proba")


class ExistingScore(ClassifierMixin, BaseEstimator):
    """Passes on a score of any scale as a margin, in the same order, with its long tails drawn in."""

    def fit(self, values: np.ndarray, labels: np.ndarray) -> Self:
        self.classes_ = np.array([0, 1])
        low, self.centre_, high = np.percentile(values, [10, 50, 90])
        self.spread_ = high - low or values.std() or 1.0
        return self

    def decision_function(self, values: np.ndarray) -> np.ndarray:
        return -np.arcsinh(np.nan_to_num(2 * (values[:, 0] - self.centre_) / self.spread_))
