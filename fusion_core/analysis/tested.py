"""Tested rows, and the measures, intervals and tests of any predictions for them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from fusion_core.cohort import Cohort
from fusion_core.metrics.auc import auc, delong_variance, influence, scored_classes
from fusion_core.metrics.intervals import Estimate, auc_interval, log_interval, normal_test, sum_variance, wilson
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
    apart: bool = False  # each fold is a population of its own, such as a centre, and is never pooled with another

    @classmethod
    def of(cls, validation: Validation, pooled: bool = False) -> "Inference":
        scheme = validation.entry
        if scheme.tests_training_rows:
            return cls(intervals=False, tests=False)
        if scheme.apart:
            return cls(apart=True)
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
    """The test rows of every split, end to end. ``folds`` and ``repeats`` slice them and any predictions for them.

    Every measure counts each row for its weight in ``cohort``, so a row of weight 0 is left out of all of them.
    """

    def __init__(
        self,
        cohort: Cohort,
        inference: Inference | None = None,
        split_of: np.ndarray | None = None,
        repeat_of: np.ndarray | None = None,
    ) -> None:
        self.tested, self.inference = cohort, inference or Inference()
        self.truth, self.classes, self.units, self.weights = cohort.labels, cohort.classes, cohort.units, cohort.weights
        self.split_of = np.zeros(len(cohort), dtype=int) if split_of is None else split_of
        self.repeat_of = np.zeros(len(cohort), dtype=int) if repeat_of is None else repeat_of
        self.folds, self.repeats = _runs(self.split_of), _runs(self.repeat_of)
        present = [np.count_nonzero(cohort.take(fold).totals) for fold in self.folds]
        lacking = bool(min(present) < np.count_nonzero(cohort.totals))
        self.pooled = not self.inference.apart and (self.inference.pooled or lacking)
        self.auc_parts = self.repeats if self.pooled else self.folds

    def only(self, counted: np.ndarray | None, pooled: bool = False) -> "Tested":
        """The same rows, of which only those marked count. With ``pooled`` they are too few for an AUC in each fold."""
        inference = replace(self.inference, pooled=pooled or self.inference.pooled)
        return Tested(self.tested.only(counted), inference, self.split_of, self.repeat_of)

    def weights_in(self, part: slice) -> np.ndarray | None:
        return None if self.weights is None else self.weights[part]

    def rank(self, scores: np.ndarray, of_class: int | None = None) -> Ranking:
        """Judge scores ``[rows, classes]``: all classes, or one against the rest."""
        truth = self.truth
        if of_class is not None:
            scores, truth = scores[:, [of_class, of_class]], (truth != of_class).astype(int)
        parts = [at for at in self.auc_parts if scored_classes(truth[at], 2, self.weights_in(at))]
        if not parts:
            return Ranking(np.nan, np.full(len(truth), np.nan), truth)
        area, pull = np.mean([auc(scores[at], truth[at], self.weights_in(at)) for at in parts]), np.zeros(len(truth))
        for at in parts if self.inference.apart else self.repeats:
            pull[at] = influence(scores[at], truth[at], self.weights_in(at))
        return Ranking(float(area), pull / len(parts) if self.inference.apart else pull, truth)

    def area(self, ranking: Ranking) -> Estimate:
        first = np.flatnonzero(self.tested.known[self.repeats[0]])
        truth, units = ranking.truth[first], first if self.units is None else self.units[first]
        smallest = min((len(np.unique(units[truth == k])) for k in np.unique(truth)), default=0)
        return auc_interval(ranking.area, self._delong(ranking.pull, ranking.truth), smallest, self.inference.doubled)

    def paired(self, first: Ranking, second: Ranking) -> tuple[Estimate, float]:
        """The first AUC less the second, and the paired test's p."""
        variance = self._delong(first.pull - second.pull, first.truth) if self.inference.tests else np.nan
        return normal_test(first.area - second.area, variance)

    def _delong(self, pull: np.ndarray, truth: np.ndarray) -> float:
        def of_rows(rows: np.ndarray, units: np.ndarray | None) -> float:
            if not self.inference.apart or len(self.folds) == 1:
                return delong_variance(pull[rows], truth[rows], units)
            # Centres are independent, so their variances add. One with a single case still counts for its pull.
            parts = (self.split_of[rows] == fold for fold in np.unique(self.split_of[rows]))
            own = ((pull[rows][at], truth[rows][at], None if units is None else units[at]) for at in parts)
            return sum(np.nan_to_num(delong_variance(*one), nan=one[0] @ one[0]) for one in own)

        return self._variance(of_rows)

    def variance(self, pull: np.ndarray) -> float:
        """Of an estimate made in each repeat, from each row's pull on it. Repeats never narrow it."""
        return self._variance(lambda rows, units: sum_variance(pull[rows], units))

    def _variance(self, of_rows: Callable[[np.ndarray, np.ndarray | None], float]) -> float:
        if not self.inference.intervals or not self.tested.known.any():
            return np.nan
        counted = (at.start + np.flatnonzero(self.tested.known[at]) for at in self.repeats)
        variances = [of_rows(rows, None if self.units is None else self.units[rows]) for rows in counted]
        return float(np.mean(variances)) * (2 if self.inference.doubled else 1)

    def mean(self, values: np.ndarray) -> Estimate:
        """The mean of a positive value ``[rows]``, over the rows and then the repeats."""
        means, pull = [], np.zeros(len(values))
        for at in self.repeats:
            shares = self.tested.each[at] / (self.tested.each[at].sum() or np.nan)
            means.append(shares @ values[at])
            pull[at] = shares * (values[at] - means[-1])
        return log_interval(float(np.mean(means)), self.variance(pull))

    def counts(self, predicted: np.ndarray) -> Counts:
        """One confusion matrix for each repeat."""
        parts = (Counts.of(self.truth[at], predicted[at], self.classes, self.weights_in(at)) for at in self.repeats)
        return Counts(np.stack([part.matrix for part in parts]))

    def rate(self, measure: Measure, predicted: np.ndarray, counts: Counts, of_class: int | None = None) -> Estimate:
        """A measure of labels as its mean over the repeats, with Wilson's interval if it is a proportion.

        With ``of_class``, even a measure of the whole matrix is of that class against the rest.
        """
        if self.classes > 2 and of_class is not None and not measure.per_class:
            two = replace(self.tested, labels=(self.truth != of_class).astype(int), classes=2)
            against, called = Tested(two, self.inference, self.split_of, self.repeat_of), 1 * (predicted != of_class)
            return against.rate(measure, called, against.counts(called))
        if measure.per_class and of_class is None and self.classes > 2:
            return Estimate(float(measure.overall(counts).mean()))
        k = (of_class or 0) if measure.per_class else 0
        value, rows = (float(part[:, k].mean()) for part in measure.by_class(counts))
        if not (measure.proportion and self.inference.intervals):
            return Estimate(value)
        if (self.units is not None or self.weights is not None) and measure.fraction is not None:
            cells = Counts(np.eye(self.classes**2).reshape(-1, self.classes, self.classes))
            top, bottom = (part[self.truth * self.classes + predicted, k] for part in measure.fraction(cells))
            effects = [_design_effect(top[at], bottom[at], self.tested.take(at)) for at in self.repeats]
            rows /= float(np.mean(effects))
        return wilson(value, rows)


def _design_effect(hits: np.ndarray, counted: np.ndarray, cohort: Cohort) -> float:
    """How much weight is worth one independent row.

    Unequal weights cost some (Kish, 1965), and so do a patient's rows that tend to be right or wrong together.
    """
    hits, counted = hits * cohort.each, counted * cohort.each
    if not (total := counted.sum()):
        return 1.0
    unequal = float(counted @ counted / total)
    if cohort.units is None:
        return unequal
    hits, counted = np.bincount(cohort.units, hits), np.bincount(cohort.units, counted)
    patients, share = np.count_nonzero(counted), hits.sum() / total
    if patients < 2 or not 1e-12 < share < 1 - 1e-12:
        return float(total / patients)
    spread = patients / (patients - 1) * ((hits - share * counted) ** 2).sum()
    return max(unequal, float(spread / (total * share * (1 - share))))
