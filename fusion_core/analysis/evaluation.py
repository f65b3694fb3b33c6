"""Any model's held-out predictions over all the splits of a study, computed once and remembered."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from fusion_core.analysis.models import Decider, Model, Threshold, apply_cut
from fusion_core.analysis.tested import Inference, Ranking, Tested
from fusion_core.cohort import Cohort
from fusion_core.fusion.examples import Examples
from fusion_core.fusion.supports import decide, tied
from fusion_core.metrics.intervals import Estimate
from fusion_core.metrics.measures import MEASURES, Counts, Measure
from fusion_core.profiles import Profiles

_ESTIMATES_KEPT = 4096


class HeldOut:
    """One model's predictions for the test rows of every split, end to end.

    ``heard`` marks the rows on which any of its members are available, and is None if that is all of them.
    """

    def __init__(self, deciders: list[Decider], profiles: Profiles, folds: list[slice]) -> None:
        self.deciders, self._parts = deciders, list(zip(deciders, profiles.splits, folds, strict=True))
        supports = [decider.supports(split.opinions) for decider, split, _ in self._parts]
        self.scores = np.concatenate([decider.scores(part) for decider, part in zip(deciders, supports, strict=True)])
        joined = np.concatenate(supports)
        self.own_labels, self.ties = decide(joined), tied(joined)
        heard = [one for decider, split, _ in self._parts if (one := decider.heard(split.opinions)) is not None]
        self.heard = None if all(one.all() for one in heard) else np.concatenate(heard)

    @cached_property
    def risks(self) -> np.ndarray:
        if not any(decider.chosen.calibrated for decider in self.deciders):
            return self.scores
        return np.concatenate([by.risks(self.scores[fold], split.opinions) for by, split, fold in self._parts])


class Evaluation(Tested):
    """The tested rows of some profiles. ``cohort`` is the dataset's, and ``rows`` each tested row's place in it."""

    def __init__(self, profiles: Profiles, cohort: Cohort, inference: Inference) -> None:
        self.profiles, self.cohort = profiles, cohort
        layouts = [split.layout for split in profiles.splits]
        self.rows = np.concatenate([layout.test for layout in layouts])
        sizes, tested = [len(layout.test) for layout in layouts], cohort.take(self.rows)
        if inference.apart and cohort.follow_up:  # each centre or period has its own censoring
            parts = (cohort.follow_up.take(one.test) for one in layouts)
            tested = replace(tested, weights=np.concatenate([part.weights() * part.reached for part in parts]))
        split_of, repeat_of = np.arange(len(layouts)), [layout.repeat for layout in layouts]
        super().__init__(tested, inference, np.repeat(split_of, sizes), np.repeat(repeat_of, sizes))
        kept = int(np.clip(1e7 / (len(self.rows) * self.classes), 16, 64))
        self.held_out = lru_cache(kept)(self._held_out)
        self.predicted = lru_cache(2 * kept)(self._predicted)
        self._counts = lru_cache(2 * kept)(self._count)
        self.judging = lru_cache(kept)(self._judging)
        self._ranking = lru_cache(kept)(self._rank)
        self._estimated = lru_cache(_ESTIMATES_KEPT)(self._estimate)

    def __reduce__(self) -> tuple[Any, ...]:
        return Evaluation, (self.profiles, self.cohort, self.inference)

    @classmethod
    def outside(cls, profiles: Profiles, old: Cohort, new: Cohort) -> "Evaluation":
        """New rows, tested in one split that trained on all of a study's. They keep their own weights.

        In ``rows``, the new ones are numbered on from the study's.
        """
        (split,), count = profiles.splits, len(old)
        weighted = old.weights is not None or new.weights is not None
        both = Cohort(
            np.concatenate([old.labels, new.labels.clip(min=0)]),
            old.classes,
            None if new.units is None else np.concatenate([np.zeros(count, dtype=int), new.units]),
            np.concatenate([old.each, new.each]) if weighted else None,
        )
        split = replace(split, layout=replace(split.layout, test=count + np.arange(len(new))))
        evaluation = cls(replace(profiles, splits=(split,)), both, Inference())
        evaluation.tested = replace(evaluation.tested, follow_up=new.follow_up)
        return evaluation

    @cached_property
    def inner(self) -> list[Examples]:
        """What each split's rules learn from."""
        return [
            Examples(
                split.inner,
                self.cohort.take(split.layout.train).reweighted(),
                split.available_inner,
                neighbours=split.neighbours_inner,
            )
            for split in self.profiles.splits
        ]

    def _held_out(self, model: Model) -> HeldOut:
        splits = self.profiles.splits
        deciders = [
            Decider(choice, self.profiles.members, inner, split.layout.inner_fold)
            for choice, inner, split in zip(model.by_split or [model] * len(splits), self.inner, splits, strict=True)
        ]
        return HeldOut(deciders, self.profiles, self.folds)

    def _judging(self, *models: Model) -> Tested:
        """The tested rows, of which only those count on which none of these models abstained."""
        masks = [heard for model in models if model.abstains and (heard := self.held_out(model).heard) is not None]
        return self.only(np.all(masks, axis=0)) if masks else self

    def _predicted(self, model: Model, threshold: Threshold) -> np.ndarray:
        if not model.has_scores:
            votes = np.stack([self.predicted(lone, threshold) for lone in model.voters])
            available = np.stack([self.judging(lone).tested.known for lone in model.voters])
            first = np.take_along_axis(votes, available.argmax(axis=0)[None], axis=0)[0]
            return np.where((available & (votes == self.truth)).any(axis=0), self.truth, first)
        held_out = self.held_out(model)
        if threshold.mode == "own":
            return held_out.own_labels
        parts = zip(held_out.deciders, self.folds, strict=True)
        return np.concatenate([apply_cut(held_out.risks[fold], decider.cut(threshold)) for decider, fold in parts])

    def _rank(self, model: Model, of_class: int | None, rows: Tested) -> Ranking:
        return rows.rank(self.held_out(model).scores, of_class)

    def auc(self, model: Model, of_class: int | None = None, among: Model | None = None) -> Estimate:
        """The headline AUC, or one class's against the rest; with ``among``, only where that model is available."""
        if not model.has_scores:
            return Estimate(np.nan)
        rows = self.judging(model, *filter(None, [among]))
        return rows.area(self._ranking(model, of_class, rows))

    def difference(self, first: Model, second: Model, among: Model | None = None) -> tuple[Estimate, float]:
        """The first AUC less the second, with its p, on the rows on which neither abstained, nor ``among``."""
        rows = self.judging(first, second, *filter(None, [among]))
        return rows.paired(self._ranking(first, None, rows), self._ranking(second, None, rows))

    def value(self, measure: Measure, model: Model, threshold: Threshold, among: Model | None = None) -> float:
        """A measure that a verdict can judge; with ``among``, only where that model is available."""
        if measure.ranks:
            return self.auc(model, among=among).value
        rows = self.judging(model, *filter(None, [among]))
        return float(rows.means(self._each_row(measure, model, threshold), measure.balanced)[0].mean())

    def difference_in(
        self, measure: Measure, first: Model, second: Model, threshold: Threshold
    ) -> tuple[Estimate, float]:
        """Like ``difference``, in any measure that a verdict can judge."""
        if measure.ranks:
            return self.difference(first, second)
        ours, theirs = (self._each_row(measure, model, threshold) for model in (first, second))
        return self.judging(first, second).paired_rows(ours - theirs, measure.balanced)

    def _each_row(self, measure: Measure, model: Model, threshold: Threshold) -> np.ndarray:
        if measure.of_rows is not None:
            return measure.of_rows(self.held_out(model).risks, self.truth)
        return 1.0 * (self.predicted(model, threshold) == self.truth)

    def estimates(
        self, measures: Sequence[Measure], model: Model, threshold: Threshold, of_class: int | None = None
    ) -> list[Estimate]:
        """With ``of_class``, every measure is of that class against the rest."""
        own = Threshold()  # no threshold moves a measure of scores
        return [self._estimated(one.key, model, own if one.of_scores else threshold, of_class) for one in measures]

    def _count(self, model: Model, threshold: Threshold) -> Counts:
        return self.judging(model).counts(self.predicted(model, threshold))

    def _estimate(self, key: str, model: Model, threshold: Threshold, of_class: int | None) -> Estimate:
        measure, rows = MEASURES[key], self.judging(model)
        if measure.ranks:
            return self.auc(model, of_class)
        if model.given and threshold.mode in ("own", "fixed"):
            rows = rows.as_tested()
        if measure.of_scores is None:
            return rows.rate(measure, self.predicted(model, threshold), self._counts(model, threshold), of_class)
        if not model.has_scores or not rows.tested.known.any():
            return Estimate(np.nan)
        risks, cohort = self.held_out(model).risks, rows.tested
        if of_class is not None and self.classes > 2:
            risks = np.column_stack([risks[:, of_class], 1 - risks[:, of_class]])
            cohort = replace(cohort, labels=(cohort.labels != of_class).astype(int), classes=2)
        if measure.of_rows:
            return rows.mean(measure.of_rows(risks, cohort.labels))
        return Estimate(float(np.mean([measure.scored(risks[at], cohort.take(at)) for at in self.repeats])))
