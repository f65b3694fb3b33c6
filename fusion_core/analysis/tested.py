"""Tested rows, and the measures, intervals and tests of any predictions for them."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from fusion_core.metrics.auc import auc, delong_variance, influence
from fusion_core.metrics.intervals import Estimate, auc_interval, normal_test, wilson
from fusion_core.metrics.measures import Counts, Measure
from fusion_core.training.splits import Validation


@dataclass(frozen=True)
class Inference:
    """Which statistics are honest. The default suits fixed scores on rows that trained nothing.

    Where every row both trains and tests, the DeLong variance is about half the true one, so it is ``doubled``.
    """

    doubled: bool = False
    pooled: bool = False  # one AUC for each repeat, instead of one for each fold
    intervals: bool = True
    tests: bool = True

    @classmethod
    def of(cls, validation: Validation, pooled: bool = False) -> "Inference":
        scheme = validation.entry
        if scheme.tests_training_rows:
            return cls(intervals=False, tests=False)
        single = "test_share" in scheme.options and validation.repeats == 1
        return cls(not single, pooled or scheme.tests_each_unit_alone, tests=not scheme.tests_each_unit_alone)


class Ranking(NamedTuple):
    """An AUC, each row's pull on it, and the classes that it told apart."""

    area: float
    pull: np.ndarray
    truth: np.ndarray


def _runs(values: np.ndarray) -> list[slice]:
    starts = np.unique(values, return_index=True)[1].tolist()
    return [slice(*ends) for ends in pairwise([*starts, len(values)])]


class Tested:
    """The test rows of every split, end to end. ``folds`` and ``repeats`` slice them and any predictions for them."""

    def __init__(
        self,
        truth: np.ndarray,
        classes: int,
        units: np.ndarray | None = None,
        inference: Inference | None = None,
        split_of: np.ndarray | None = None,
        repeat_of: np.ndarray | None = None,
    ) -> None:
        self.truth, self.classes, self.units, self.inference = truth, classes, units, inference or Inference()
        self.split_of = np.zeros(len(truth), dtype=int) if split_of is None else split_of
        self.repeat_of = np.zeros(len(truth), dtype=int) if repeat_of is None else repeat_of
        self.folds, self.repeats = _runs(self.split_of), _runs(self.repeat_of)
        present = len(np.unique(truth))
        self.pooled = self.inference.pooled or any(len(np.unique(truth[fold])) < present for fold in self.folds)
        self.auc_parts = self.repeats if self.pooled else self.folds

    def within(self, inside: np.ndarray) -> "Tested":
        """Only the rows marked ``inside``. They are too few for an AUC in each fold."""
        units, inference = None if self.units is None else self.units[inside], replace(self.inference, pooled=True)
        return Tested(self.truth[inside], self.classes, units, inference, self.split_of[inside], self.repeat_of[inside])

    def rank(self, scores: np.ndarray, of_class: int | None = None) -> Ranking:
        """Judge scores ``[rows, classes]``: all classes, or one against the rest."""
        truth = self.truth
        if of_class is not None:
            scores, truth = scores[:, [of_class, of_class]], (truth != of_class).astype(int)
        area = float(np.mean([auc(scores[part], truth[part]) for part in self.auc_parts]))
        return Ranking(area, np.concatenate([influence(scores[at], truth[at]) for at in self.repeats]), truth)

    def area(self, ranking: Ranking) -> Estimate:
        first = self.repeats[0]
        truth, units = ranking.truth[first], np.arange(first.stop) if self.units is None else self.units[first]
        smallest = min(len(np.unique(units[truth == k])) for k in np.unique(truth))
        return auc_interval(ranking.area, self._variance(ranking.pull, ranking.truth), smallest, self.inference.doubled)

    def paired(self, first: Ranking, second: Ranking) -> tuple[Estimate, float]:
        """The first AUC less the second, and the paired test's p."""
        variance = self._variance(first.pull - second.pull, first.truth) if self.inference.tests else np.nan
        return normal_test(first.area - second.area, variance)

    def _variance(self, pull: np.ndarray, truth: np.ndarray) -> float:
        if not self.inference.intervals:
            return np.nan
        variances = [
            delong_variance(pull[at], truth[at], None if self.units is None else self.units[at]) for at in self.repeats
        ]
        return float(np.mean(variances)) * (2 if self.inference.doubled else 1)

    def counts(self, predicted: np.ndarray) -> Counts:
        """One confusion matrix for each repeat."""
        return Counts(np.stack([Counts.of(self.truth[at], predicted[at], self.classes).matrix for at in self.repeats]))

    def rate(self, measure: Measure, predicted: np.ndarray, counts: Counts, of_class: int | None = None) -> Estimate:
        """A measure of labels as its mean over the repeats, with Wilson's interval if it is a proportion."""
        if measure.per_class and of_class is None and self.classes > 2:
            return Estimate(float(measure.overall(counts).mean()))
        k = (of_class or 0) if measure.per_class else 0
        value, rows = (float(part[:, k].mean()) for part in measure.by_class(counts))
        if not (measure.proportion and self.inference.intervals):
            return Estimate(value)
        if self.units is not None and measure.fraction is not None:
            cells = Counts(np.eye(self.classes**2).reshape(-1, self.classes, self.classes))
            top, bottom = (part[self.truth * self.classes + predicted, k] for part in measure.fraction(cells))
            rows /= float(np.mean([_design_effect(top[at], bottom[at], self.units[at]) for at in self.repeats]))
        return wilson(value, rows)


def _design_effect(hits: np.ndarray, counted: np.ndarray, units: np.ndarray) -> float:
    """How many rows are worth one independent row, when a patient's rows tend to be right or wrong together."""
    hits, counted = np.bincount(units, hits), np.bincount(units, counted)
    patients, rows = np.count_nonzero(counted), counted.sum()
    if patients < 2 or hits.sum() in (0, rows):
        return float(rows / patients) if patients else 1.0
    share = hits.sum() / rows
    spread = patients / (patients - 1) * ((hits - share * counted) ** 2).sum()
    return max(1.0, float(spread / (rows * share * (1 - share))))
