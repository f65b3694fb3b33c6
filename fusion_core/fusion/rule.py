"""What a fusion rule is."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fusion_core.fusion.examples import Examples
from fusion_core.fusion.supports import normalise, settled

Trust = Callable[[Any, np.ndarray, np.ndarray], np.ndarray]


def _unchanged(pooled: np.ndarray, size: Any, learned: Any) -> np.ndarray:
    return pooled


def per_member(pooled: np.ndarray, size: Any, learned: Any) -> np.ndarray:
    """Finish a sum over members as their mean."""
    return pooled / size


@dataclass(frozen=True)
class Pooled:
    """A rule in three steps: a term for each member, pooled over the members, then finished.

    A member's term does not depend on the others, so the search can score every subset from one set of terms.
    """

    terms: Callable[[np.ndarray, Any], np.ndarray]
    pool: np.ufunc = np.add
    finish: Callable[[np.ndarray, Any, Any], np.ndarray] = _unchanged

    def __call__(self, profiles: np.ndarray, learned: Any) -> np.ndarray:
        return self.finish(self.pool.reduce(self.terms(profiles, learned), axis=1), profiles.shape[1], learned)

    def subsets(self, terms: np.ndarray, masks: np.ndarray, learned: Any) -> np.ndarray:
        """``[subsets, rows, classes]`` from terms ``[rows, members, classes]`` and masks ``[subsets, members]``."""
        by_class = np.ascontiguousarray(terms.transpose(2, 1, 0))
        if self.pool is np.add:
            pooled = masks.astype(float) @ by_class
        else:
            pooled = np.stack([self.pool.reduce(by_class[:, mask], axis=1) for mask in masks], axis=1)
        return self.finish(np.moveaxis(pooled, 0, -1), masks.sum(axis=1)[:, None, None], learned)


@dataclass(frozen=True)
class Rule:
    """One entry of the catalogue of rules.

    ``combine(profiles, learned)`` gives supports ``[rows, classes]``; ``learn(profiles, labels)`` gives ``learned``.
    ``working(profile, learned, k)`` spells out the support of class ``k`` for one profile ``[members, classes]``.

    A rule that knows of weights and of members that abstain has ``fit(examples)`` in place of ``learn``, and
    ``among(learned, kept)``, which narrows what it learned to the members that are available.
    A trained rule without ``among`` is given the class shares for a silent member,
    or no support at all if it memorises votes.

    A dynamic rule has ``trust(learned, neighbours, available)``, whose weights ``[rows, members]`` stand in for what
    it learned when it combines.
    """

    key: str
    label: str
    explanation: str
    combine: Callable[[np.ndarray, Any], np.ndarray]
    working: Callable[[np.ndarray, Any, int], str]
    learn: Callable[[np.ndarray, np.ndarray], Any] | None = None
    to_scores: Callable[[np.ndarray], np.ndarray] = normalise
    default: bool = False
    probability: bool = False  # its scores can be read as risks without calibration
    templates: bool = False  # it can work on crisp votes too
    same_labels_as: str | None = None
    # For a rule that memorises its training rows: which profiles it has met before.
    seen: Callable[[np.ndarray, Any], np.ndarray] | None = None
    fit: Callable[[Examples], Any] | None = None
    among: Callable[[Any, np.ndarray], Any] | None = None
    coarse: bool = False  # it reads votes only, so a few members give a few distinct scores
    trust: Trust | None = None

    def __post_init__(self) -> None:
        if self.learn is None and (fit := self.fit):
            object.__setattr__(self, "learn", lambda profiles, labels: fit(Examples.plain(profiles, labels)))

    def learned_from(self, examples: Examples) -> Any:
        if self.fit or not self.learn:
            return self.fit and self.fit(examples)
        examples = examples.unweighted()
        return self.learn(examples.profiles, examples.cohort.labels)

    def scores(self, supports: np.ndarray) -> np.ndarray:
        """Supports as shares that rank rows."""
        return settled(self.to_scores(supports))


def number(value: float) -> str:
    """A number short enough to redo by hand, and never a false zero."""
    value = round(float(value), 12) if abs(value) > 1e-6 else value  # so that equal values print alike
    if value != 0 and abs(value) < 0.001 and value != round(value, 4):
        return f"{value:.1e}"
    places = 4 if abs(value) < 0.01 or value == round(value, 4) else 3  # the square of 0.35 is 0.1225 exactly
    return f"{value + 0.0:.{places}f}".rstrip("0").rstrip(".")


def joined(values: Sequence[float] | np.ndarray, sign: str) -> str:
    return sign.join(f"({number(value)})" if value < 0 else number(value) for value in values)
