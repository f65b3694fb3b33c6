"""Any model's held-out predictions over all the splits of a study, computed once and remembered."""

from collections.abc import Sequence
from functools import cached_property, lru_cache

import numpy as np

from fusion_core.analysis.models import Decider, Model, Threshold, apply_cut
from fusion_core.analysis.tested import Inference, Ranking, Tested
from fusion_core.fusion.supports import decide, tied
from fusion_core.metrics.intervals import Estimate
from fusion_core.metrics.measures import Measure
from fusion_core.profiles import Profiles


class HeldOut:
    """One model's predictions for the test rows of every split, end to end."""

    def __init__(self, deciders: list[Decider], profiles: Profiles, folds: list[slice]) -> None:
        self.deciders, self._folds = deciders, folds
        supports = [decider.supports(split.held_out) for decider, split in zip(deciders, profiles.splits, strict=True)]
        self.scores = np.concatenate([decider.scores(part) for decider, part in zip(deciders, supports, strict=True)])
        joined = np.concatenate(supports)
        self.own_labels, self.ties = decide(joined), tied(joined)

    @cached_property
    def risks(self) -> np.ndarray:
        if not any(decider.model.calibrated for decider in self.deciders):
            return self.scores
        parts = zip(self.deciders, self._folds, strict=True)
        return np.concatenate([decider.risks(self.scores[fold]) for decider, fold in parts])


class Evaluation(Tested):
    """The tested rows of some profiles. ``rows`` gives each one's position in the dataset."""

    def __init__(self, profiles: Profiles, labels: np.ndarray, units: np.ndarray | None, inference: Inference) -> None:
        self.profiles, self.labels = profiles, labels
        layouts = [split.layout for split in profiles.splits]
        self.rows = np.concatenate([layout.test for layout in layouts])
        sizes = [len(layout.test) for layout in layouts]
        super().__init__(
            labels[self.rows],
            profiles.splits[0].held_out.shape[-1],
            None if units is None else units[self.rows],
            inference,
            np.repeat(np.arange(len(layouts)), sizes),
            np.repeat([layout.repeat for layout in layouts], sizes),
        )
        kept = int(np.clip(1e7 / (len(self.rows) * self.classes), 16, 64))
        self.held_out = lru_cache(kept)(self._held_out)
        self.predicted = lru_cache(2 * kept)(self._predicted)
        self._ranking = lru_cache(kept)(self._rank)

    def _held_out(self, model: Model) -> HeldOut:
        splits = self.profiles.splits
        deciders = [
            Decider(
                choice, self.profiles.members, split.inner, self.labels[split.layout.train], split.layout.inner_fold
            )
            for choice, split in zip(model.by_split or [model] * len(splits), splits, strict=True)
        ]
        return HeldOut(deciders, self.profiles, self.folds)

    def _predicted(self, model: Model, threshold: Threshold) -> np.ndarray:
        if not model.has_scores:
            votes = np.stack([self.predicted(lone, threshold) for lone in model.voters])
            return np.where((votes == self.truth).any(axis=0), self.truth, votes[0])
        held_out = self.held_out(model)
        if threshold.mode == "own":
            return held_out.own_labels
        parts = zip(held_out.deciders, self.folds, strict=True)
        return np.concatenate([apply_cut(held_out.risks[fold], decider.cut(threshold)) for decider, fold in parts])

    def _rank(self, model: Model, of_class: int | None) -> Ranking:
        return self.rank(self.held_out(model).scores, of_class)

    def auc(self, model: Model, of_class: int | None = None) -> Estimate:
        """The headline AUC, or that of one class against the rest."""
        return self.area(self._ranking(model, of_class)) if model.has_scores else Estimate(np.nan)

    def difference(self, first: Model, second: Model) -> tuple[Estimate, float]:
        return self.paired(self._ranking(first, None), self._ranking(second, None))

    def estimates(
        self, measures: Sequence[Measure], model: Model, threshold: Threshold, of_class: int | None = None
    ) -> list[Estimate]:
        predicted = self.predicted(model, threshold)
        counts = self.counts(predicted)

        def estimate(measure: Measure) -> Estimate:
            if measure.ranks:
                return self.auc(model, of_class)
            if measure.of_scores is None:
                return self.rate(measure, predicted, counts, of_class)
            if not model.has_scores:
                return Estimate(np.nan)
            risks = self.held_out(model).risks
            return Estimate(float(np.mean([measure.of_scores(risks[at], self.truth[at]) for at in self.repeats])))

        return [estimate(measure) for measure in measures]
