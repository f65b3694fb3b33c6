"""A model (a member, a fusion or a reference), and how it learns to decide from inner profiles."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from scipy.special import logit

from fusion_core.findings import FusionError, unknown
from fusion_core.fusion.rules import RULES, FittedRule
from fusion_core.fusion.supports import TIE_TOLERANCE
from fusion_core.metrics.auc import auc
from fusion_core.metrics.curves import sensitivity_threshold, youden_threshold
from fusion_core.metrics.measures import brier
from fusion_core.sigmoid import Sigmoids
from fusion_core.training.pool import Pool

BEST_MEMBER, ORACLE = "best_member", "oracle"

THRESHOLD_MODES = {
    "own": "Each model's own decision",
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

    def describe(self, positive: str) -> str:
        called = f'A row is called "{positive}" when its risk is at least'
        return {
            "own": "Labels are each model's own decision: the class with the most support. No risk threshold is set.",
            "fixed": f"{called} {self.value:g}.",
            "youden": f"{called} the threshold with the best Youden's index on the training rows.",
            "sensitivity": f"{called} the threshold that gave a sensitivity of {self.value:.0%} on the training rows.",
        }[self.mode]


@dataclass(frozen=True)
class Model:
    """A rule on some members. Without a rule it is the one of ``members`` with the best AUC on the inner profiles.

    A model that is chosen afresh in each split lists its choices in ``by_split``. The oracle lists its ``voters``.
    """

    key: str
    label: str
    kind: Literal["member", "fusion", "reference"]
    members: tuple[str, ...]
    rule: str | None = None
    crisp: bool = False
    by_split: tuple["Model", ...] = ()
    voters: tuple["Model", ...] = ()

    @property
    def has_scores(self) -> bool:
        """The oracle needs the true class, so it has labels only."""
        return not self.voters

    @property
    def calibrated(self) -> bool:
        """Whether its scores are not probabilities, so that its risks come from a calibration."""
        return self.rule is not None and not RULES[self.rule].probability


class Decider:
    """What a model learned from one set of inner profiles. It never sees a test label."""

    def __init__(
        self, model: Model, members: tuple[str, ...], inner: np.ndarray, labels: np.ndarray, inner_fold: np.ndarray
    ) -> None:
        self.model, self._inner, self._labels, self._inner_fold = model, inner, labels, inner_fold
        self.positions = [members.index(name) for name in model.members]
        self.rule: FittedRule | None = None
        if model.rule is not None:
            self.rule = FittedRule.fit(model.rule, inner[:, self.positions], labels, model.crisp)
        elif len(self.positions) > 1:
            self.positions = [max(self.positions, key=lambda position: _merit(inner[:, position], labels))]

    @classmethod
    def of_pool(cls, model: Model, pool: Pool, labels: np.ndarray) -> "Decider":
        """Learn from the inner profiles of a fitted pool. ``labels`` are those of the whole dataset."""
        if lost := {name: pool.failed[name] for name in model.members if name in pool.failed}:
            raise FusionError(f"{model.label} could not be refitted ({lost}). Choose a model without that classifier.")
        return cls(model, tuple(pool.models), pool.inner, labels[pool.layout.train], pool.layout.inner_fold)

    def supports(self, profiles: np.ndarray) -> np.ndarray:
        """Raw supports ``[rows, classes]`` from the profiles of the whole pool."""
        return self.rule.supports(profiles[:, self.positions]) if self.rule else profiles[:, self.positions[0]]

    def scores(self, supports: np.ndarray) -> np.ndarray:
        """Supports as shares, for ranking rows."""
        return self.rule.rule.scores(supports) if self.rule else supports

    def risks(self, scores: np.ndarray) -> np.ndarray:
        """Scores as probabilities, calibrated where they are not probabilities already."""
        return self._sigmoids(_stretched(scores)) if self.model.calibrated else scores

    def cut(self, threshold: Threshold) -> float:
        """The risk from which a row is positive."""
        if threshold.mode == "fixed":
            return threshold.value
        risks, positive = self.risks(self._inner_scores())[:, 0], self._labels == 0
        if threshold.mode == "youden":
            return youden_threshold(risks, positive)
        return sensitivity_threshold(risks, positive, threshold.value)

    @cached_property
    def _sigmoids(self) -> Sigmoids:
        return Sigmoids.fit(_stretched(self._inner_scores()), self._labels)

    def _inner_scores(self) -> np.ndarray:
        if self.rule is None or self.rule.rule.seen is None:
            return self.scores(self.supports(self._inner))
        # A rule that memorises looks perfect on the rows that it learned from, so it is refitted for each inner fold.
        inner, supports = self._inner[:, self.positions], np.empty_like(self._inner[:, 0])
        for fold in np.unique(self._inner_fold):
            inside = self._inner_fold == fold
            supports[inside] = FittedRule.fit(self.rule.key, inner[~inside], self._labels[~inside]).supports(
                inner[inside]
            )
        return self.scores(supports)


def _merit(supports: np.ndarray, labels: np.ndarray) -> tuple[float, float]:
    """The AUC, and among equals the lower Brier score, so that the order of the members decides nothing."""
    return round(auc(supports, labels), 12), -float(brier(supports, labels))


def _stretched(scores: np.ndarray) -> np.ndarray:
    """Log odds, with 0 and 1 pulled in so that a unanimous vote or a veto does not dominate the calibration."""
    return logit(0.01 + 0.98 * scores)


def apply_cut(risks: np.ndarray, cut: float) -> np.ndarray:
    """Class 0, the positive one, where its risk reaches the cut; else class 1."""
    return (risks[:, 0] < cut * (1 - TIE_TOLERANCE)).astype(np.int16)
