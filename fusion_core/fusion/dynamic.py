"""Dynamic selection: trust, for each row, the members that were right on its nearest training rows.

OLA is by Woods, Kegelmeyer and Bowyer (1997), and both KNORA rules by Ko, Sabourin and Britto (2008). The support is
the trusted members' weighted mean. Where nobody earns trust, all who answered count alike.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from fusion_core.fusion.examples import Examples
from fusion_core.fusion.rule import Rule, Trust
from fusion_core.fusion.supports import decide
from fusion_core.fusion.trained import weighted_terms


@dataclass(frozen=True, eq=False)
class Competence:
    """For the training rows ``[rows, members]``: the row's weight where a member was ``right``, and where ``heard``."""

    right: np.ndarray
    heard: np.ndarray

    @classmethod
    def fit(cls, examples: Examples) -> "Competence":
        return cls((decide(examples.profiles) == examples.cohort.labels[:, None]) * examples.heard, examples.heard)


def _the_top(merit: np.ndarray) -> np.ndarray:
    return 1.0 * (merit >= merit.max(axis=1, keepdims=True) - 1e-12)


def _most_accurate(right: np.ndarray, heard: np.ndarray, available: np.ndarray) -> np.ndarray:
    return _the_top(np.where(available, right.sum(axis=1) / heard.sum(axis=1).clip(min=1e-300), -1))


def _right_on_all(right: np.ndarray, heard: np.ndarray, available: np.ndarray) -> np.ndarray:
    """Dropping the farthest neighbour until some member is right on all leaves those with the longest run."""
    return _the_top(np.where(available, np.cumprod(right > 0, axis=1).sum(axis=1), -1))


def _once_for_each(right: np.ndarray, heard: np.ndarray, available: np.ndarray) -> np.ndarray:
    return right.sum(axis=1)


def _trust(judge: Trust, learned: Competence, neighbours: np.ndarray, available: np.ndarray) -> np.ndarray:
    """Each member's weight ``[rows, members]``. ``judge`` gets arrays ``[rows, neighbours, members]``."""
    weights = judge(learned.right[neighbours], learned.heard[neighbours], available) * available
    weights = np.where(weights.any(axis=1, keepdims=True), weights, available)
    return weights / weights.sum(axis=1, keepdims=True).clip(min=1e-300)


def _working(profile: np.ndarray, weights: np.ndarray, k: int) -> str:
    trusted = weights[0] > 0
    return weighted_terms(weights[0, trusted], profile[trusted, k])


def _dynamic(key: str, label: str, explanation: str, judge: Trust) -> Rule:
    return Rule(
        key,
        label,
        explanation,
        lambda profiles, weights: np.einsum("rm,rmc->rc", weights, profiles),
        _working,
        fit=Competence.fit,
        trust=partial(_trust, judge),
    )


DYNAMIC_RULES = (
    _dynamic(
        "ola",
        "Local accuracy (OLA)",
        "The classifier that was most often right on the seven most similar training rows answers alone.",
        _most_accurate,
    ),
    _dynamic(
        "knora_e",
        "KNORA-E",
        "Only classifiers that were right on all seven most similar training rows answer; failing that, on fewer.",
        _right_on_all,
    ),
    _dynamic(
        "knora_u",
        "KNORA-U",
        "A classifier counts once for each of the seven most similar training rows that it got right.",
        _once_for_each,
    ),
)
