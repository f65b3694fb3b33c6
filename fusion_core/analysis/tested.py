"""Tested rows, and the measures, intervals and tests of any predictions for them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from fusion_core.cohort import Cohort
from fusion_core.metrics.auc import auc, auc_influence, delong_variance, scored_classes
from fusion_core.metrics.intervals import (
    Estimate,
    auc_interval,
    log_interval,
    normal_test,
    sum_variance,
    widened,
    wilson,
)
from fusion_core.metrics.measures import Counts, Measure
from fusion_core.metrics.pooling import Spread, auc_variance_from_counts, precision_shares
from fusion_core.training.splits import Validation

# With fewer cases or controls, a centre's own scores say too little about the variance of its AUC.
SMALL_CENTRE = 10


@dataclass(frozen=True)
class Inference:
    """Which statistics are honest. The default suits fixed scores on rows that trained nothing.

    Where every row both trains and tests, the DeLong variance is about half the true one, so it is ``doubled``.
    The model that a user gets is ``refitted`` on all the rows. That hardly moves its AUC, but it moves its rates and
    its calibration by as much again as the tested rows do, so their variance is doubled under every scheme.

    Where few rows train, the luck of their ``draws`` outweighs that of the tested rows, and is added. The number is the
    share of the table in each draw, for which two draws overlap.
    """

    doubled: bool = False
    pooled: bool = False  # one AUC for each repeat, instead of one for each fold
    intervals: bool = True
    tests: bool = True
    apart: bool = False  # each fold is a population of its own, such as a centre, and is never pooled with another
    refitted: bool = False
    draws: float | None = None

    @classmethod
    def of(cls, validation: Validation, pooled: bool = False, trained_share: float = 1.0) -> "Inference":
        scheme = validation.entry
        if scheme.tests_training_rows:
            return cls(intervals=False, tests=False)
        if scheme.apart:
            return cls(apart=True, refitted=True)
        single = "test_share" in scheme.options and validation.repeats == 1
        if validation.train_rows is not None and single:
            return cls(tests=False, refitted=True)
        if validation.train_rows is not None or ("test_share" in scheme.options and trained_share < 0.5 and not single):
            return cls(True, pooled, refitted=True, draws=trained_share)
        alone = scheme.tests_each_unit_alone
        return cls(not single, pooled or alone, tests=not alone, refitted=True)


class Ranking(NamedTuple):
    """An AUC, each row's influence on it, and the classes that it told apart.

    ``areas`` has the AUC of each fold or repeat, and ``shares`` what each counts for: 0 where it has none.
    """

    area: float
    influence: np.ndarray
    truth: np.ndarray
    areas: np.ndarray
    shares: np.ndarray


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
        self.by_centre = self.inference.apart and len(self.folds) > 1

    def only(self, counted: np.ndarray | None, pooled: bool = False) -> "Tested":
        """The same rows, of which only those marked count. With ``pooled`` they are too few for an AUC in each fold."""
        inference = replace(self.inference, pooled=pooled or self.inference.pooled)
        return Tested(self.tested.only(counted), inference, self.split_of, self.repeat_of)

    def as_tested(self) -> "Tested":
        """The same rows, for a figure that no refitting moves, such as the share of a class."""
        return self._without_refitting

    @cached_property
    def _without_refitting(self) -> "Tested":
        return Tested(self.tested, replace(self.inference, refitted=False), self.split_of, self.repeat_of)

    @cached_property
    def _by_repeat(self) -> list[tuple[slice, Cohort]]:
        return [(at, self.tested.take(at)) for at in self.repeats]

    def weights_in(self, part: slice) -> np.ndarray | None:
        return None if self.weights is None else self.weights[part]

    def rank(self, scores: np.ndarray, of_class: int | None = None) -> Ranking:
        """Judge scores ``[rows, classes]``: all classes, or one against the rest."""
        truth = self.truth
        if of_class is not None:
            scores, truth = scores[:, [of_class, of_class]], (truth != of_class).astype(int)
        shares = self.auc_shares(truth)
        areas, influence = np.zeros(len(shares)), np.zeros(len(truth))
        if not shares.any():
            return Ranking(np.nan, influence + np.nan, truth, areas, shares)
        for part in np.flatnonzero(shares):
            at = self.auc_parts[part]
            areas[part] = auc(scores[at], truth[at], self.weights_in(at))
            if self.inference.apart:
                influence[at] = auc_influence(scores[at], truth[at], self.weights_in(at))
        if not self.inference.apart:
            for at in self.repeats:
                influence[at] = auc_influence(scores[at], truth[at], self.weights_in(at))
        return Ranking(
            float(np.average(areas[shares > 0], weights=shares[shares > 0])), influence, truth, areas, shares
        )

    def auc_shares(self, truth: np.ndarray | None = None) -> np.ndarray:
        """What each of ``auc_parts`` counts for in the AUC: all alike, but centres by their precision."""
        truth = self.truth if truth is None else truth
        scored = np.array([bool(scored_classes(truth[at], 2, self.weights_in(at))) for at in self.auc_parts])
        shares = scored / max(1, scored.sum())
        if self.by_centre and scored.any():
            shares[scored] = precision_shares(*self._sides(truth, np.flatnonzero(scored)))
        return shares

    def _sides(self, truth: np.ndarray, folds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """In each of these folds, the independent cases of the rarest class, and those of all the others."""
        sides = []
        for at in (self.folds[fold] for fold in folds):
            weights = self.tested.each[at]
            units = np.arange(len(weights)) if self.units is None else self.units[at]
            sizes = []
            for label in np.unique(truth[at][weights > 0]):
                patients = np.bincount(units, weights * (truth[at] == label))
                sizes.append(patients.sum() ** 2 / (patients @ patients))
            sides.append((min(sizes), sum(sizes) - min(sizes)))
        rarest, others = np.array(sides).T
        return rarest, others

    def area(self, ranking: Ranking) -> Estimate:
        first = np.flatnonzero(self.tested.known[self.repeats[0]])
        truth, units = ranking.truth[first], first if self.units is None else self.units[first]
        smallest = min((len(np.unique(units[truth == k])) for k in np.unique(truth)), default=0)
        if not self.by_centre or np.isnan(ranking.area):
            variance = self._delong(ranking.influence, ranking.truth)
            variance += self._between_draws(ranking.areas[ranking.shares > 0])
            return auc_interval(ranking.area, variance, smallest, self.inference.doubled)
        own, cases, controls = self._in_each_centre(ranking)
        each = np.where(cases < SMALL_CENTRE, auc_variance_from_counts(ranking.area, cases, controls), own)
        variance = max(ranking.shares[ranking.shares > 0] ** 2 @ each, _spread(ranking).as_normal_variance)
        return auc_interval(ranking.area, variance, smallest, on_logit_scale=False)

    def paired(self, first: Ranking, second: Ranking) -> tuple[Estimate, float]:
        """The first AUC less the second, and the paired test's p."""
        gap = first._replace(
            area=first.area - second.area,
            influence=first.influence - second.influence,
            areas=first.areas - second.areas,
        )
        if not self.by_centre or np.isnan(gap.area):
            variance = self._delong(gap.influence, gap.truth) + self._between_draws(gap.areas[gap.shares > 0])
            return normal_test(gap.area, variance if self.inference.tests else np.nan)
        # A small centre's variance is that of its counts, in the proportion that the other centres show.
        own, cases, controls = self._in_each_centre(gap)
        by_counts, telling = auc_variance_from_counts(0.5, cases, controls), ~np.isnan(own) & (cases > 1)
        proportion = np.average((own / by_counts)[telling], weights=cases[telling] - 1) if telling.any() else 2.0
        within = gap.shares[gap.shares > 0] ** 2 @ np.where(cases < SMALL_CENTRE, proportion * by_counts, own)
        spread = _spread(gap)
        estimate, _ = normal_test(gap.area, max(within, spread.as_normal_variance))
        return estimate, float(np.maximum(normal_test(gap.area, within)[1], spread.p(gap.area)))

    def _in_each_centre(self, ranking: Ranking) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Of each centre that has an AUC: its own DeLong variance, its cases and its controls."""
        folds, own = np.flatnonzero(ranking.shares), []
        for fold in folds:
            rows = np.flatnonzero((self.split_of == self.split_of[self.folds[fold].start]) & self.tested.known)
            units = None if self.units is None else self.units[rows]
            own.append(delong_variance(ranking.influence[rows], ranking.truth[rows], units))
        return np.array(own), *self._sides(ranking.truth, folds)

    def _delong(self, influence: np.ndarray, truth: np.ndarray) -> float:
        variance = self._variance(lambda rows, units: delong_variance(influence[rows], truth[rows], units))
        return 2 * variance if self.inference.doubled else variance

    def _between_draws(self, values: np.ndarray) -> float:
        """The variance of a mean over draws of the training rows, widened so that a normal interval is Student's."""
        if self.inference.draws is None or len(values) < 2:
            return 0.0
        variance = float(np.var(values, ddof=1)) * (1 / len(values) + self.inference.draws)
        return Spread(variance, len(values) - 1).as_normal_variance

    def _between_centres(self, influence: np.ndarray, counted: np.ndarray) -> float:
        """The variance that the spread between centres implies, for an estimate from rows that count so much."""
        if not self.by_centre or not counted.any():
            return 0.0
        influences, sizes = (
            np.bincount(self.split_of, values) for values in (np.where(counted > 0, influence, 0), counted)
        )
        return Spread.of(influences, sizes / sizes.sum()).as_normal_variance

    def variance(self, influence: np.ndarray) -> float:
        """Of an estimate made in each repeat, from each row's influence on it. Repeats never narrow it."""
        within = self._variance(lambda rows, units: sum_variance(influence[rows], units))
        sampled = float(np.maximum(within, self._between_centres(influence, self.tested.each)))
        return sampled + within if self.inference.refitted else sampled

    def _variance(self, of_rows: Callable[[np.ndarray, np.ndarray | None], float]) -> float:
        if not self.inference.intervals or not self.tested.known.any():
            return np.nan
        counted = (at.start + np.flatnonzero(self.tested.known[at]) for at in self.repeats)
        variances = [of_rows(rows, None if self.units is None else self.units[rows]) for rows in counted]
        return float(np.mean(variances))

    def means(self, values: np.ndarray, balanced: bool = False) -> tuple[np.ndarray, np.ndarray]:
        """The mean of a value ``[rows]`` in each repeat, and each row's influence; if ``balanced``, by class."""
        means, influence = [], np.zeros(len(values))
        for at in self.repeats:
            group = self.truth[at] if balanced else np.zeros(at.stop - at.start, dtype=int)
            totals = np.bincount(group, self.tested.each[at])
            shares = self.tested.each[at] / totals.clip(min=1e-300)[group]
            own, groups = np.bincount(group, shares * values[at]), np.count_nonzero(totals) or np.nan
            means.append(own.sum() / groups)
            influence[at] = shares * (values[at] - own[group]) / groups
        return np.array(means), influence

    def mean(self, values: np.ndarray) -> Estimate:
        """The mean of a positive value ``[rows]``, over the rows and then the repeats."""
        means, influence = self.means(values)
        return log_interval(float(means.mean()), self.variance(influence) + self._between_draws(means))

    def paired_rows(self, differences: np.ndarray, balanced: bool) -> tuple[Estimate, float]:
        """The mean of each row's difference between two models, and the paired test's p."""
        means, influence = self.means(differences, balanced)
        variance = self.variance(influence) + self._between_draws(means)
        return normal_test(float(means.mean()), variance if self.inference.tests else np.nan)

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
        plain = self.units is None and self.weights is None and not self.by_centre and not self.inference.refitted
        if plain or measure.fraction is None:
            return wilson(value, rows)
        cells = Counts(np.eye(self.classes**2).reshape(-1, self.classes, self.classes))
        hits, counted = (part[self.truth * self.classes + predicted, k] for part in measure.fraction(cells))
        rows /= float(np.mean([_design_effect(hits[at], counted[at], part) for at, part in self._by_repeat]))
        if not rows > 0 or np.isnan(value):
            return Estimate(np.nan)
        hits, counted = hits * self.tested.each, counted * self.tested.each
        between = self._between_centres((hits - value * counted) / counted.sum(), counted)
        sampled = min(rows, value * (1 - value) / between) if between > 1e-20 else rows
        if not self.inference.refitted:
            return wilson(value, sampled)
        return widened(wilson(value, 1 / (1 / sampled + 1 / rows)), self._between_fits(hits, counted, value))

    def _between_fits(self, hits: np.ndarray, counted: np.ndarray, value: float) -> float:
        """How much more a rate varies from one split's model to the next than its rows explain.

        A model with little to go on may call nobody positive in one fit, and a tenth in another.
        """
        hits, counted, squares = (np.bincount(self.split_of, part) for part in (hits, counted, counted**2))
        judged = counted > 0
        if self.inference.apart or judged.sum() < 2:
            return 0.0
        by_chance = value * (1 - value) * np.mean(squares[judged] / counted[judged] ** 2)
        return max(0.0, float(np.var(hits[judged] / counted[judged], ddof=1) - by_chance))


def _spread(ranking: Ranking) -> Spread:
    return Spread.of(ranking.shares * (ranking.areas - ranking.area), ranking.shares)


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
