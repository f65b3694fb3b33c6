"""A model (a member, a fusion or a reference), and how it learns to decide from inner profiles."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np
from scipy.special import logit

from fusion_core.cohort import Cohort
from fusion_core.findings import FusionError, unknown
from fusion_core.fusion.examples import Examples
from fusion_core.fusion.rules import RULES, FittedRule
from fusion_core.fusion.supports import TIE_TOLERANCE, decide
from fusion_core.metrics.auc import auc
from fusion_core.metrics.curves import sensitivity_threshold, youden_threshold
from fusion_core.metrics.measures import MEASURES, Counts, brier
from fusion_core.profiles import Opinions
from fusion_core.sigmoid import Sigmoids
from fusion_core.training.pool import Pool

BEST_MEMBER, ORACLE, EARLY, AGAINST = "best_member", "oracle", "early", "against"

EARLY_LOGISTIC = f"{EARLY}/logistic"
THRESHOLD_MODES = {
    "own": "Each model's favoured class",
    "fixed": "A risk that I choose",
    "youden": "Youden's index",
    "sensitivity": "A wanted sensitivity",
}


@dataclass(frozen=True)
class Threshold:
    """When a row is called positive. ``value`` is the risk for "fixed" and the wanted share for "sensitivity"."""

    mode: str = "own"
    value: float = 0.5

    def __post_init__(self) -> None:
        if self.mode not in THRESHOLD_MODES:
            raise unknown("kind of threshold", self.mode, THRESHOLD_MODES)
        if not 0 <= self.value <= 1:
            raise FusionError(f"A threshold or a wanted sensitivity lies from 0 to 1, not at {self.value}.")
        object.__setattr__(self, "value", float(self.value))

    def describe(self, positive: str, risk: str = "risk") -> str:
        called = f'A row is called "{positive}" when its {risk} is at least'
        return {
            "own": "Labels are each model's own decision: the class that it favours most. No risk threshold is set.",
            "fixed": f"{called} {self.value:g}.",
            "youden": f"{called} the threshold with the best Youden's index on the training rows.",
            "sensitivity": f"{called} the threshold that gave a sensitivity of {self.value:.0%} on the training rows.",
        }[self.mode]


BAND_NAMES = ("rule out", "refer", "rule in")


@dataclass(frozen=True)
class Bands:
    """Rule out below the risk ``low``, rule in from ``high``, and refer between.

    If they are ``learned``, ``low`` is the sensitivity wanted of ruling out, and ``high`` the specificity of ruling in.
    """

    low: float
    high: float
    learned: bool = False

    def __post_init__(self) -> None:
        if not (0 <= self.low <= 1 and 0 <= self.high <= 1):
            raise FusionError(
                f"The bands take two shares from 0 to 1, such as 0.1 and 0.5, not {self.low} and {self.high}."
            )
        if self.low > self.high and not self.learned:
            raise FusionError(
                f"The risk for ruling out, {100 * self.low:g}%, cannot lie above that for ruling in, "
                f"{100 * self.high:g}%."
            )
        for name in ("low", "high"):
            object.__setattr__(self, name, float(getattr(self, name)))


@dataclass(frozen=True)
class Model:
    """A rule on some members, or one member, or whichever of some ``candidates`` is best on the inner profiles.

    A fusion that was chosen afresh in each split lists its choices in ``by_split``. The oracle lists its ``voters``.
    ``sources`` names the source of each member, if they have any. A model that is not ``listed`` can predict, but
    stands in no table and no comparison. ``chosen_by`` is the measure by which a candidate is the best. A
    ``given`` model is another program's output, which no split fits.
    """

    key: str
    label: str
    kind: Literal["member", "source", "fusion", "rival", "reference"]
    members: tuple[str, ...]
    rule: str | None = None
    crisp: bool = False
    by_split: tuple["Model", ...] = ()
    voters: tuple["Model", ...] = ()
    candidates: tuple["Model", ...] = ()
    sources: tuple[str, ...] = ()
    listed: bool = True
    chosen_by: str = "auc"
    given: bool = False

    @property
    def abstains(self) -> bool:
        """Whether it is judged only on the rows that it could answer. A fusion answers for every row."""
        return self.kind != "fusion" and self.has_scores

    def among(self, members: Collection[str]) -> "Model":
        """The same rule on some of its members."""
        kept = [position for position, name in enumerate(self.members) if name in members]
        sources = tuple(self.sources[position] for position in kept) if self.sources else ()
        return replace(self, members=tuple(self.members[position] for position in kept), sources=sources)

    @property
    def has_scores(self) -> bool:
        """The oracle needs the true class, so it has labels only."""
        return not self.voters

    @property
    def calibrated(self) -> bool:
        """Whether its scores are not probabilities, so that its risks come from a calibration."""
        return self.rule is not None and not RULES[self.rule].probability


class Decider:
    """What a model learned from one set of inner profiles. It never sees a test label.

    ``members`` names the middle axis of the profiles, and ``chosen`` is the model itself or the candidate that it took.
    Its methods take the opinions of the whole pool.
    """

    def __init__(self, model: Model, members: tuple[str, ...], inner: Examples, inner_fold: np.ndarray) -> None:
        self.model, self._inner, self._inner_fold = model, inner, inner_fold
        candidates = [Decider(one, members, inner, inner_fold) for one in model.candidates]
        self.chosen: Model = max(candidates, key=lambda one: one._merit(model.chosen_by)).model if candidates else model
        self.positions = [members.index(name) for name in self.chosen.members]
        self.rule: FittedRule | None = None
        if self.chosen.rule is not None:
            self.rule = FittedRule.of(self.chosen.rule, self._own_examples(), self.chosen.crisp)

    @classmethod
    def of_pool(cls, model: Model, pool: Pool) -> "Decider":
        """Learn from the inner profiles of a fitted pool."""
        if lost := {name: pool.failed[name] for name in model.members if name in pool.failed}:
            raise FusionError(f"{model.label} could not be refitted ({lost}). Choose a model without that classifier.")
        inner = Examples(pool.inner, pool.cohort, pool.available_inner, None, pool.neighbours_inner)
        return cls(model, tuple(pool.models), inner, pool.layout.inner_fold)

    def heard(self, opinions: Opinions) -> np.ndarray | None:
        """The rows on which any of its members are available; None stands for all."""
        if opinions.available is None:
            return None
        return np.logical_or.reduce(opinions.available[:, self.positions], axis=1)

    def supports(self, opinions: Opinions) -> np.ndarray:
        """Raw supports ``[rows, classes]``."""
        if self.rule is None:
            return opinions.profiles[:, self.positions[0]]
        own = opinions.of_members(self.positions)
        return self.rule.supports(own.profiles, own.available, own.neighbours)

    def scores(self, supports: np.ndarray) -> np.ndarray:
        """Supports as shares, for ranking rows."""
        return self.rule.rule.scores(supports) if self.rule else supports

    def risks(self, scores: np.ndarray, opinions: Opinions | None = None) -> np.ndarray:
        """Scores as probabilities, calibrated where they are not probabilities already."""
        if not self.chosen.calibrated:
            return scores
        risks = self._sigmoids(_stretched(scores))
        heard = None if opinions is None else self.heard(opinions)
        return risks if heard is None else np.where(heard[:, None], risks, self._inner.cohort.shares)

    def probabilities(self, opinions: Opinions) -> np.ndarray:
        """From profiles to risks ``[rows, classes]`` in one step."""
        return self.risks(self.scores(self.supports(opinions)), opinions)

    def seen(self, opinions: Opinions) -> np.ndarray:
        """For a rule that memorises: the rows whose votes it has met before."""
        assert self.rule is not None
        own = opinions.of_members(self.positions)
        return self.rule.seen(own.profiles, own.available)

    def cut(self, threshold: Threshold) -> float:
        """The risk from which a row is positive."""
        if threshold.mode == "fixed":
            return threshold.value
        risks, cohort = self.risks(self._inner_scores())[:, 0], self._heard_cohort
        if threshold.mode == "youden":
            return youden_threshold(risks, cohort.labels == 0, cohort.weights)
        return sensitivity_threshold(risks, cohort.labels == 0, threshold.value, cohort.weights)

    def band_cuts(self, bands: Bands) -> tuple[float, float]:
        """The risks below which a row is ruled out, and from which it is ruled in. Cuts that cross become one."""
        if not bands.learned:
            return bands.low, bands.high
        risks, cohort = self.risks(self._inner_scores())[:, 0], self._heard_cohort
        low = sensitivity_threshold(risks, cohort.labels == 0, bands.low, cohort.weights)
        highest_cleared = -sensitivity_threshold(-risks, cohort.labels != 0, bands.high, cohort.weights)
        high = float(risks[risks > highest_cleared * (1 + 2 * TIE_TOLERANCE)].min(initial=1 + 1e-6))
        return (low, high) if low <= high else ((low + high) / 2, (low + high) / 2)

    @property
    def _heard_cohort(self) -> Cohort:
        return self._inner.cohort.only(self.heard(self._inner.opinions))

    @cached_property
    def _sigmoids(self) -> Sigmoids:
        return Sigmoids.fit(_stretched(self._inner_scores()), self._heard_cohort.labels, self._heard_cohort.weights)

    def _own_examples(self) -> Examples:
        sources = np.array(self.chosen.sources, dtype=object) if self.chosen.sources else None
        return replace(self._inner.members(self.positions), sources=sources)

    def _inner_scores(self) -> np.ndarray:
        if self.rule is None or self.rule.rule.seen is None:
            return self.scores(self.supports(self._inner.opinions))
        # A rule that memorises looks perfect on the rows that it learned from, so it is refitted for each inner fold.
        own, supports = self._own_examples(), np.empty_like(self._inner.profiles[:, 0])
        for others, inside in own.crossed(self._inner_fold):
            tested = own.rows(inside)
            supports[inside] = FittedRule.of(self.rule.key, others).supports(tested.profiles, tested.available)
        return self.scores(supports)

    def _merit(self, key: str) -> tuple[float, float]:
        """That measure, and among equals the lower Brier score, so that the order of the members decides nothing."""
        scores, cohort = self._inner_scores(), self._heard_cohort
        if np.isnan(area := auc(scores, cohort.labels, cohort.weights)):
            return -1.0, 0.0
        measure, error = MEASURES[key], float(brier(self.risks(scores), cohort.labels, cohort.weights))
        if measure.ranks:
            return round(area, 12), -error
        if measure.of_scores is not None:
            return 2 - error, 0.0
        counts = Counts.of(cohort.labels, decide(scores), cohort.classes, cohort.weights)
        return round(float(measure.overall(counts)), 12), -error


def _stretched(scores: np.ndarray) -> np.ndarray:
    """Log odds, with 0 and 1 pulled in so that a unanimous vote or a veto does not dominate the calibration."""
    return logit(0.01 + 0.98 * scores)


def band_of(risks: np.ndarray, low: float | np.ndarray, high: float | np.ndarray) -> np.ndarray:
    """The position in ``BAND_NAMES`` of each risk of the positive class ``[rows]``."""
    return 1 * (risks >= low * (1 - TIE_TOLERANCE)) + (risks >= high * (1 - TIE_TOLERANCE))


def apply_cut(risks: np.ndarray, cut: float) -> np.ndarray:
    """Class 0, the positive one, where its risk reaches the cut; else class 1."""
    return (risks[:, 0] < cut * (1 - TIE_TOLERANCE)).astype(np.int16)
