"""The catalogue of performance measures. What is undefined is NaN, and its entry gives the reason."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from fusion_core.cohort import Cohort
from fusion_core.findings import unknown
from fusion_core.metrics.auc import many_aucs


@dataclass(frozen=True, eq=False)
class Counts:
    """Confusion matrices ``[..., true class, predicted class]``, read as each class against the rest."""

    matrix: np.ndarray

    @classmethod
    def of(cls, labels: np.ndarray, predicted: np.ndarray, classes: int, weights: np.ndarray | None = None) -> "Counts":
        """Count ``predicted`` ``[..., rows]`` against the true ``labels``, each row for its weight."""
        flat = predicted.reshape(-1, len(labels))
        cells = flat + labels * classes + np.arange(len(flat))[:, None] * classes**2
        each = None if weights is None else np.tile(weights, len(flat))
        counted = np.bincount(cells.ravel(), each, len(flat) * classes**2)
        return cls(counted.reshape(*predicted.shape[:-1], classes, classes).astype(float))

    @cached_property
    def tp(self) -> np.ndarray:
        return np.diagonal(self.matrix, axis1=-2, axis2=-1)

    @cached_property
    def actual(self) -> np.ndarray:
        return self.matrix.sum(axis=-1)

    @cached_property
    def called(self) -> np.ndarray:
        return self.matrix.sum(axis=-2)

    @cached_property
    def total(self) -> np.ndarray:
        return self.actual.sum(axis=-1, keepdims=True)

    @cached_property
    def tn(self) -> np.ndarray:
        return self.total - self.actual - self.called + self.tp


@dataclass(frozen=True)
class Measure:
    """One entry of the catalogue of measures.

    A measure of labels has ``fraction``: top and bottom from ``Counts``, with the class as the last axis. That axis
    has length 1 for a measure of the whole matrix. A measure of scores has ``of_scores``, for many models at once,
    which gets the rows' weights as a third argument if there are any. ``of_rows`` gives each row's part in a mean.
    A measure that a verdict can judge has a ``noun`` for its sentences.
    """

    key: str
    label: str
    explanation: str
    fraction: Callable[[Counts], tuple[np.ndarray, np.ndarray]] | None = None
    of_scores: Callable[..., np.ndarray] | None = None
    higher_is_better: bool = True
    proportion: bool = False  # a share of rows, so it takes a Wilson interval
    per_class: bool = False
    ranks: bool = False  # it judges the order of raw scores, fold by fold, rather than risks
    searchable: bool = False
    undefined_when: str = ""
    of_rows: Callable[[np.ndarray, np.ndarray], np.ndarray] | None = None
    noun: str = ""
    balanced: bool = False  # a mean over the classes of a mean over their rows

    @property
    def with_article(self) -> str:
        return f"{'an' if self.noun[0] in 'Aa' else 'a'} {self.noun}"

    @property
    def has_interval(self) -> bool:
        return self.proportion or self.ranks or self.of_rows is not None

    def scored(self, scores: np.ndarray, cohort: Cohort) -> np.ndarray:
        """A measure of scores ``[..., rows, classes]`` on those rows."""
        assert self.of_scores is not None
        return self.of_scores(scores, cohort.labels, *([] if cohort.weights is None else [cohort.weights]))

    def by_class(self, counts: Counts) -> tuple[np.ndarray, np.ndarray]:
        """The measure's values and their denominators."""
        assert self.fraction is not None
        top, bottom = self.fraction(counts)
        return top / np.where(bottom > 1e-9, bottom, np.nan), bottom  # sums of weights may miss 0 by a rounding error

    def overall(self, counts: Counts) -> np.ndarray:
        """For two classes, the positive class's value; for more, the mean over the classes."""
        values, _ = self.by_class(counts)
        return values[..., 0] if values.shape[-1] <= 2 else values.mean(axis=-1)


def _summed(values: np.ndarray) -> np.ndarray:
    return values.sum(axis=-1, keepdims=True)


def _balanced(counts: Counts) -> tuple[np.ndarray, np.ndarray]:
    return _summed(counts.tp / counts.actual.clip(min=1e-300)), _summed(counts.actual > 0)


def _matthews(counts: Counts) -> tuple[np.ndarray, np.ndarray]:
    top = _summed(counts.tp) * counts.total - _summed(counts.actual * counts.called)
    actual, called = (counts.total**2 - _summed(side**2) for side in (counts.actual, counts.called))
    return top, np.sqrt((actual * called).clip(min=0))


def squared_errors(risks: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """For each row of risks ``[..., rows, classes]``: of the positive class for two, else summed over the classes."""
    squares = (risks - np.eye(risks.shape[-1])[labels]) ** 2
    return squares[..., 0] if risks.shape[-1] == 2 else squares.sum(axis=-1)


def brier(risks: np.ndarray, labels: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """The mean of the ``squared_errors``."""
    return np.average(squared_errors(risks, labels), axis=-1, weights=weights)


def _rate(key: str, label: str, explanation: str, fraction: Any, undefined_when: str, **traits: Any) -> Measure:
    return Measure(
        key, label, explanation, fraction, proportion=True, per_class=True, undefined_when=undefined_when, **traits
    )


_NO_CASES, _NO_OTHERS = "no row belongs to the class", "every row belongs to the class"

MEASURES = {
    measure.key: measure
    for measure in (
        Measure(
            "auc",
            "AUC",
            "The chance that a row of the class gets a higher score than one outside it: 0.5 is guessing, 1 perfect.",
            of_scores=many_aucs,
            per_class=True,
            ranks=True,
            noun="AUC",
            searchable=True,
            undefined_when="the rows lack the class, or hold no other",
        ),
        Measure(
            "accuracy",
            "Accuracy",
            "The share of rows given the right class.",
            lambda c: (_summed(c.tp), c.total),
            proportion=True,
            searchable=True,
            noun="accuracy",
        ),
        Measure(
            "error_rate",
            "Error rate",
            "The share of rows given a wrong class.",
            lambda c: (c.total - _summed(c.tp), c.total),
            higher_is_better=False,
            proportion=True,
        ),
        Measure(
            "balanced_accuracy",
            "Balanced accuracy",
            "The mean of the classes' own accuracies, so a rare class counts as much as a common one.",
            _balanced,
            noun="balanced accuracy",
            balanced=True,
            searchable=True,
        ),
        _rate(
            "sensitivity",
            "Sensitivity",
            "Of the rows in the class, the share found.",
            lambda c: (c.tp, c.actual),
            _NO_CASES,
        ),
        _rate(
            "specificity",
            "Specificity",
            "Of the rows outside the class, the share rightly cleared.",
            lambda c: (c.tn, c.total - c.actual),
            _NO_OTHERS,
        ),
        _rate(
            "false_positive_rate",
            "False positive rate",
            "Of the rows outside the class, the share wrongly put in it.",
            lambda c: (c.called - c.tp, c.total - c.actual),
            _NO_OTHERS,
            higher_is_better=False,
        ),
        _rate(
            "false_negative_rate",
            "False negative rate",
            "Of the rows in the class, the share missed.",
            lambda c: (c.actual - c.tp, c.actual),
            _NO_CASES,
            higher_is_better=False,
        ),
        _rate(
            "precision",
            "Precision (PPV)",
            "Positive predictive value: of the rows put in the class, the share that belong there.",
            lambda c: (c.tp, c.called),
            "the class is never predicted, in one repeat or more",
        ),
        _rate(
            "npv",
            "Negative predictive value",
            "Of the rows cleared of the class, the share rightly cleared.",
            lambda c: (c.tn, c.total - c.called),
            "the class is always predicted, in one repeat or more",
        ),
        Measure(
            "f1",
            "F1",
            "The harmonic mean of sensitivity and precision.",
            lambda c: (2 * c.tp, c.actual + c.called),
            per_class=True,
            searchable=True,
            undefined_when="the class neither occurs nor is predicted",
        ),
        Measure(
            "mcc",
            "MCC",
            "Matthews' correlation between predicted and true class: 0 is guessing, 1 perfect.",
            _matthews,
            searchable=True,
            undefined_when="only one class is predicted, or only one occurs",
        ),
        Measure(
            "brier",
            "Brier score",
            "The mean squared error of the predicted probabilities: lower is better.",
            of_scores=brier,
            of_rows=squared_errors,
            noun="Brier score",
            higher_is_better=False,
            undefined_when="the scores are not probabilities",
        ),
    )
}


VERDICT_MEASURES = tuple(key for key, measure in MEASURES.items() if measure.noun)


def find_measure(key: str) -> Measure:
    if key not in MEASURES:
        raise unknown("measure", key, MEASURES)
    return MEASURES[key]


def mean_of_defined(values: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """The mean along the first axis, leaving out NaN; NaN where nothing is left."""
    each = np.ones(len(values)) if weights is None else weights
    defined = np.tensordot(each, ~np.isnan(values), 1)
    total = np.nansum(values, axis=0) if weights is None else np.tensordot(each, np.nan_to_num(values), 1)
    return total / np.where(defined, defined, np.nan)


def predictive_values(sensitivity: float, specificity: float, prevalence: float) -> tuple[float, float]:
    """Positive and negative predictive value at another prevalence, by Bayes' rule."""
    found, missed = sensitivity * prevalence, (1 - sensitivity) * prevalence
    cleared, alarmed = specificity * (1 - prevalence), (1 - specificity) * (1 - prevalence)
    return (
        found / (found + alarmed) if found + alarmed else np.nan,
        cleared / (cleared + missed) if cleared + missed else np.nan,
    )
