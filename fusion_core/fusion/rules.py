"""The catalogue of fusion rules, and the ways to apply one."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fusion_core.findings import FusionError, unknown
from fusion_core.fusion.fixed import FIXED_RULES
from fusion_core.fusion.rule import Rule, number
from fusion_core.fusion.supports import harden
from fusion_core.fusion.templates import TEMPLATE_RULES
from fusion_core.fusion.trained import TRAINED_RULES

RULES = {rule.key: rule for rule in (*FIXED_RULES, *TEMPLATE_RULES, *TRAINED_RULES)}
DEFAULT_RULES = tuple(key for key, rule in RULES.items() if rule.default)
RECOMMENDED_RULE = "blend"
_BLOCK_CELLS = 32_000  # fused at a time: few enough to stay in the processor's cache


def find_rule(key: str) -> Rule:
    if key not in RULES:
        raise unknown("fusion rule", key, RULES)
    return RULES[key]


@dataclass(frozen=True, eq=False)
class FittedRule:
    """A rule with whatever it learned. With ``crisp``, template rules see votes in place of supports."""

    key: str
    learned: Any = None
    crisp: bool = False

    @classmethod
    def fit(cls, key: str, profiles: np.ndarray, labels: np.ndarray, crisp: bool = False) -> "FittedRule":
        rule = find_rule(key)
        crisp = crisp and rule.templates
        learned = rule.learn(harden(profiles) if crisp else profiles, labels) if rule.learn else None
        return cls(key, learned, crisp)

    @property
    def rule(self) -> Rule:
        return RULES[self.key]

    def sees(self, profiles: np.ndarray) -> np.ndarray:
        return harden(profiles) if self.crisp else profiles

    def supports(self, profiles: np.ndarray) -> np.ndarray:
        step = max(1, _BLOCK_CELLS // (profiles.shape[1] * profiles.shape[2]))
        blocks = (profiles[start : start + step] for start in range(0, max(1, len(profiles)), step))
        return np.concatenate([self.rule.combine(self.sees(block), self.learned) for block in blocks])

    def working(self, profile: np.ndarray) -> list[str]:
        """For one profile ``[members, classes]``, the arithmetic behind each class's support."""
        supports = self.supports(profile[None])[0]
        steps = (self.rule.working(self.sees(profile), self.learned, k) for k in range(len(supports)))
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
