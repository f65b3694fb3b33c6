"""The catalogue of fusion rules, and the ways to apply one."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fusion_core.findings import FusionError, unknown
from fusion_core.fusion.dynamic import DYNAMIC_RULES
from fusion_core.fusion.evidence import EVIDENCE
from fusion_core.fusion.examples import Examples
from fusion_core.fusion.fixed import FIXED_RULES
from fusion_core.fusion.rule import Rule, number
from fusion_core.fusion.supports import harden
from fusion_core.fusion.templates import TEMPLATE_RULES
from fusion_core.fusion.trained import TRAINED_RULES

RULES = {rule.key: rule for rule in (*FIXED_RULES, *TEMPLATE_RULES, *TRAINED_RULES, EVIDENCE, *DYNAMIC_RULES)}
PROFILE_RULES = {key: rule for key, rule in RULES.items() if rule.trust is None}  # they need no features
DEFAULT_RULES = tuple(key for key, rule in RULES.items() if rule.default)
RECOMMENDED_RULE, RULE_FOR_SOURCES = "blend", EVIDENCE.key
_BLOCK_CELLS = 32_000  # fused at a time: few enough to stay in the processor's cache


def find_rule(key: str) -> Rule:
    if key not in RULES:
        raise unknown("fusion rule", key, RULES)
    return RULES[key]


def need_neighbours(keys: Iterable[str | None]) -> bool:
    """Whether any of these rules is dynamic."""
    return any(key is not None and RULES[key].trust is not None for key in keys)


@dataclass(frozen=True, eq=False)
class FittedRule:
    """A rule with whatever it learned. With ``crisp``, template rules see votes in place of supports.

    ``shares`` are those of the classes in training, which is all that can be said of a row on which all abstained.
    """

    key: str
    learned: Any = None
    crisp: bool = False
    shares: np.ndarray | None = None

    @classmethod
    def fit(cls, key: str, profiles: np.ndarray, labels: np.ndarray, crisp: bool = False) -> "FittedRule":
        """Like ``of``, for rows that all count alike and on which every member is available."""
        return cls.of(key, Examples.plain(profiles, labels), crisp)

    @classmethod
    def of(cls, key: str, examples: Examples, crisp: bool = False) -> "FittedRule":
        rule = find_rule(key)
        blank = cls(key, None, crisp and rule.templates, examples.cohort.shares)
        if rule.learn is None:
            return blank
        profiles = blank.sees(blank._filled(examples.profiles, examples.available))
        return replace(blank, learned=rule.learned_from(replace(examples, profiles=profiles)))

    @property
    def rule(self) -> Rule:
        return RULES[self.key]

    def sees(self, profiles: np.ndarray) -> np.ndarray:
        return harden(profiles) if self.crisp else profiles

    def trust(self, profiles: np.ndarray, available: np.ndarray | None, neighbours: np.ndarray | None) -> np.ndarray:
        """For a dynamic rule: each member's weight on each row ``[rows, members]``."""
        assert self.rule.trust is not None
        if neighbours is None:
            raise FusionError(f"{self.rule.label} needs the rows' features. Make it one of a study's fusion rules.")
        answering = np.ones(profiles.shape[:2], dtype=bool) if available is None else available
        return self.rule.trust(self.learned, neighbours, answering)

    def supports(
        self, profiles: np.ndarray, available: np.ndarray | None = None, neighbours: np.ndarray | None = None
    ) -> np.ndarray:
        """Supports ``[rows, classes]`` from the members that are ``available`` ``[rows, members]``, by default all."""
        if self.rule.trust is not None:
            weights = self.trust(profiles, available, neighbours)
            return np.where(weights.any(axis=1, keepdims=True), self.rule.combine(profiles, weights), self.shares)  # type: ignore[arg-type]
        if available is None or available.all():
            step = max(1, _BLOCK_CELLS // (profiles.shape[1] * profiles.shape[2]))
            blocks = (profiles[start : start + step] for start in range(0, max(1, len(profiles)), step))
            return np.concatenate([self.rule.combine(self.sees(block), self.learned) for block in blocks])
        supports = np.empty((len(profiles), profiles.shape[2]))
        packed = np.ascontiguousarray(np.packbits(available, axis=1))
        pattern = np.unique(packed.view(f"V{packed.shape[1]}").ravel(), return_inverse=True)[1]
        for rows in np.split(np.argsort(pattern, kind="stable"), np.bincount(pattern).cumsum()[:-1]):
            if (kept := available[rows[0]]).any():
                narrowed, heard = self.hearing(profiles[rows], kept)
                supports[rows] = narrowed.supports(heard)
            else:
                supports[rows] = self.shares
        return supports

    def hearing(self, profiles: np.ndarray, kept: np.ndarray) -> tuple["FittedRule", np.ndarray]:
        """This rule, and the profiles that it reads, when only the members marked in ``kept`` are available."""
        if self.rule.learn is None:
            return self, profiles[..., kept, :]
        if self.rule.among is None:
            return self, self._filled(profiles, kept)
        return replace(self, learned=self.rule.among(self.learned, kept)), profiles[..., kept, :]

    def seen(self, profiles: np.ndarray, available: np.ndarray | None = None) -> np.ndarray:
        """For a rule that memorises: the rows whose votes it has met before."""
        assert self.rule.seen is not None
        return self.rule.seen(self._filled(profiles, available), self.learned)

    def _filled(self, profiles: np.ndarray, available: np.ndarray | None) -> np.ndarray:
        if available is None or self.shares is None:
            return profiles
        return np.where(available[..., None], profiles, 0.0 if self.rule.seen else self.shares)

    def working(
        self, profile: np.ndarray, available: np.ndarray | None = None, neighbours: np.ndarray | None = None
    ) -> list[str]:
        """For one profile ``[members, classes]``, the arithmetic behind each class's support."""
        if available is not None and self.shares is not None and not available.any():
            return [
                f"no classifier could answer, so its share of the training rows = {number(one)}" for one in self.shares
            ]
        if self.rule.trust is None:
            fitted, profile = (self, profile) if available is None else self.hearing(profile, available)
            supports, learned = fitted.supports(profile[None])[0], fitted.learned
        else:
            row = profile[None], None if available is None else available[None], neighbours
            supports, learned = self.supports(*row)[0], self.trust(*row)
        steps = (self.rule.working(self.sees(profile), learned, k) for k in range(len(supports)))
        return [f"{step} = {number(support)}" for step, support in zip(steps, supports, strict=True)]


def fuse(
    rule: str, profiles: ArrayLike, train_profiles: ArrayLike | None = None, train_labels: ArrayLike | None = None
) -> np.ndarray:
    """Raw supports ``[rows, classes]`` of a rule on decision profiles ``[rows, members, classes]``.

    A trained rule also needs out-of-fold ``train_profiles``, and ``train_labels`` that count classes from 0.

    >>> fuse("average", [[[0.9, 0.1], [0.5, 0.5]]])
    array([[0.7, 0.3]])
    """
    entry, test = find_rule(rule), _checked(profiles, "profiles")
    if entry.learn is None:
        return FittedRule(rule).supports(test)
    if train_profiles is None or train_labels is None:
        raise FusionError(f'The rule "{rule}" is trained: pass train_profiles and train_labels.')
    train, labels = _checked(train_profiles, "train_profiles"), np.asarray(train_labels)
    if train.shape[1:] != test.shape[1:] or labels.shape != train.shape[:1]:
        raise FusionError("train_profiles needs the members and classes of profiles, and one label for each row.")
    classes = test.shape[-1]
    if set(labels.tolist()) != set(range(classes)):
        raise FusionError(f"train_labels must hold every class from 0 to {classes - 1}, and nothing else.")
    return FittedRule.fit(rule, train, labels.astype(int)).supports(test)


def _checked(profiles: ArrayLike, name: str) -> np.ndarray:
    array = np.asarray(profiles, dtype=float)
    if array.ndim != 3 or array.shape[1] < 1 or array.shape[2] < 2:
        raise FusionError(f"{name} must have the shape [rows, members, classes], not {list(array.shape)}.")
    if array.size and not 0 <= array.min() <= array.max() < np.inf:
        raise FusionError(f"{name} holds a missing, infinite or negative support. Supports lie between 0 and 1.")
    return array
