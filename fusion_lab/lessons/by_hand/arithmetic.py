"""One decision profile, three templates, and what every rule makes of them."""

import re
import threading
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from cachetools import LRUCache, cached

from fusion_core.fusion.rules import PROFILE_RULES, FittedRule
from fusion_core.fusion.supports import decide, harden, normalise, tied

CLASSES = ("A", "B", "C")
MEMBERS = ("Classifier 1", "Classifier 2", "Classifier 3")
ROWS_PER_CLASS = 30
_CONCENTRATION = 4  # of the invented training rows around their template


@dataclass(frozen=True)
class WorkedCase:
    """A worked case, in the notation of ``read_supports``. ``rule`` is the one that shows its point."""

    profile: str
    templates: str
    rule: str
    experiment: str


_SOUND = "70.20.10_60.25.15_65.20.15_20.70.10_25.60.15_15.60.25_10.20.70_15.25.60_10.15.75"

PRESETS = {
    "The rules disagree": WorkedCase(
        "50.45.5_50.40.10_5.35.60",
        _SOUND,
        "average",
        "Choose Majority vote, Average and Maximum in turn: each picks another class. Then let the rule see Votes. "
        "Which rule does Average turn into?",
    ),
    "One zero vetoes": WorkedCase(
        "90.5.5_80.15.5_0.60.40",
        _SOUND,
        "product",
        "Two classifiers are sure of A, yet the product gives it nothing. Change Classifier 3's zero to 0.01. Is that "
        "enough for A to win?",
    ),
    "All wrong, templates right": WorkedCase(
        "55.40.5_50.40.10_60.30.10",
        "90.5.5_85.10.5_90.5.5_50.45.5_50.40.10_55.35.10_30.10.60_25.15.60_30.10.60",
        "dt_euclidean",
        "The true class is B and every classifier votes A. But they always hesitate like this over a B, as its "
        "template shows. Let the rule see Votes: what have the templates lost?",
    ),
}


def read_supports(text: str, fallback: str) -> np.ndarray:
    """Rows of per cents as shares ``[rows, classes]``. Text that is not shaped like ``fallback`` gives that instead.

    >>> read_supports("nonsense", "50.45.5").tolist()
    [[0.5, 0.45, 0.05]]
    """
    rows, cell = text.split("_"), "(100|[0-9]{1,2})"
    if len(rows) != len(fallback.split("_")) or not all(re.fullmatch(rf"{cell}\.{cell}\.{cell}", row) for row in rows):
        rows = fallback.split("_")
    return np.array([[int(value) for value in row.split(".")] for row in rows]) / 100


def write_supports(supports: np.ndarray) -> str:
    return "_".join(".".join(str(round(100 * value)) for value in row) for row in supports)


def _shares(typed: np.ndarray) -> np.ndarray:
    """Rows that sum to 1, rounded so that equal cells stay exactly equal."""
    return normalise(typed).round(14)


def _invented_rows(templates: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Profiles scattered around the templates, and their labels."""
    labels = np.repeat(np.arange(len(CLASSES)), ROWS_PER_CLASS)
    return normalise(np.random.default_rng(0).gamma(_CONCENTRATION * templates[labels])), labels


@cached(LRUCache(512), key=lambda key, crisp, templates: (key, crisp, templates.tobytes()), lock=threading.Lock())
def _trained_rule(key: str, crisp: bool, templates: np.ndarray) -> FittedRule:
    profiles, labels = _invented_rows(templates)
    return FittedRule.fit(key, harden(profiles) if crisp else profiles, labels)


def outcome(supports: np.ndarray) -> str:
    """The winning class, or the classes that tie."""
    if not tied(supports):
        return CLASSES[decide(supports)]
    return "tie of " + ", ".join(np.array(CLASSES)[np.isclose(supports, supports.max(), rtol=1e-9, atol=0)])


@dataclass(frozen=True, eq=False)
class Worksheet:
    """A profile ``[members, classes]`` and templates ``[true class, members, classes]`` as they were typed.

    Each row is scaled to sum to 1 before use. Template rules take the templates as given. The other trained rules
    need rows to learn from, so they get invented ones, scattered around the templates.
    """

    typed_profile: np.ndarray
    typed_templates: np.ndarray

    @cached_property
    def templates(self) -> np.ndarray:
        return _shares(self.typed_templates)

    def profile(self, crisp: bool) -> np.ndarray:
        soft = _shares(self.typed_profile)
        return harden(soft) if crisp else soft

    def rule(self, key: str, crisp: bool) -> FittedRule:
        if PROFILE_RULES[key].templates:
            return FittedRule(key, self.templates)
        return _trained_rule(key, crisp, self.templates)

    def supports(self, key: str, crisp: bool) -> np.ndarray:
        return self.rule(key, crisp).supports(self.profile(crisp)[None])[0]

    def rescaled(self) -> list[str]:
        """A sentence for each typed row that does not add up to 1."""
        tables = {"the profile": self.typed_profile}
        tables |= {f"the template of {name}": rows for name, rows in zip(CLASSES, self.typed_templates, strict=True)}
        return [
            f"In {name}, {member} adds up to {row.sum():.2f}, so it counts as "
            f"{', '.join(f'{value:.3f}' for value in normalise(row))}."
            for name, rows in tables.items()
            for member, row in zip(MEMBERS, rows, strict=True)
            if not np.isclose(row.sum(), 1)
        ]

    def table(self) -> pd.DataFrame:
        """Every rule's supports from soft labels, and its decision from soft and from crisp ones."""
        lines = []
        for key, rule in PROFILE_RULES.items():
            soft = self.supports(key, crisp=False)
            lines.append((rule.label, *soft, outcome(soft), outcome(self.supports(key, crisp=True))))
        return pd.DataFrame(lines, columns=["Fusion rule", *CLASSES, "Soft", "Crisp"])
