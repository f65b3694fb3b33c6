"""How often a majority is right, and how differently two voters fail."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import comb

import numpy as np
import pandas as pd
from scipy.stats import binom

from fusion_core.fusion.diversity import DIVERSITY, PAIRWISE, pool_diversity, pool_key
from fusion_lab.lessons.shared.notation import fixed, operands, raised

MOST_VOTERS = 51

# What the measures of a whole pool come to when the pool is a pair.
_OF_A_PAIR = {
    "entropy": "(b + c) / N",
    "kohavi_wolpert": "(b + c) / (4N)",
    "interrater_kappa": "1 − 2N(b + c) / ((2a + b + c)(b + c + 2d))",
    "difficulty": "(4a + b + c) / (4N) − ((2a + b + c) / (2N))²",
    "generalised_diversity": "1 − 2d / (b + c + 2d)",
    "coincident_failure": "(b + c) / (b + c + d)",
}


@dataclass(frozen=True)
class Jury:
    """An odd number of equally accurate voters (Condorcet's jury).

    On a share ``correlation`` of the rows all cast one and the same vote; on the others they vote independently. That
    share is then exactly the correlation between any two of them being right.

    >>> round(Jury(3, 0.7, 0).majority, 3)
    0.784
    """

    voters: int
    accuracy: float
    correlation: float

    @property
    def needed(self) -> int:
        return self.voters // 2 + 1

    @property
    def chances(self) -> np.ndarray:
        """The chance that exactly 0, 1, 2 and so on of the voters are right."""
        chances = (1 - self.correlation) * binom.pmf(np.arange(self.voters + 1), self.voters, self.accuracy)
        chances[[0, -1]] += self.correlation * np.array([1 - self.accuracy, self.accuracy])
        return chances

    @property
    def majority(self) -> float:
        return float(self.chances[self.needed :].sum())

    @property
    def limit(self) -> float:
        """The accuracy that the majority approaches as voters are added."""
        independent = (np.sign(self.accuracy - 0.5) + 1) / 2
        return float(self.correlation * self.accuracy + (1 - self.correlation) * independent)

    def by_size(self) -> pd.DataFrame:
        sizes = np.arange(1, MOST_VOTERS + 1, 2)
        alone = binom.sf(sizes // 2, sizes, self.accuracy)
        mixed = self.correlation * self.accuracy + (1 - self.correlation) * alone
        return pd.DataFrame({"Base classifiers": sizes, "Independent": alone, "Correlated": mixed})

    def working(self) -> tuple[str, str]:
        """The majority's accuracy if the voters were independent, and as they are."""
        size, right, shared = self.voters, self.accuracy, self.correlation
        terms = [
            f"{comb(size, k):,} × {right:g}{raised(k)} × {1 - right:.2g}{raised(size - k)}"
            for k in range(self.needed, size + 1)
        ]
        alone = replace(self, correlation=0).majority
        majority = f"{self.majority:.3f}"
        (written,) = operands([alone], lambda alone: shared * right + (1 - shared) * alone, majority, fixed)
        return (
            f"{' + '.join(terms if len(terms) <= 3 else [*terms[:2], '…', terms[-1]])} = {written}",
            f"{shared:g} × {right:g} + {1 - shared:.2g} × {written} = {majority}",
        )


def _filled_in(formula: str, counts: Sequence[int]) -> str:
    values = dict(zip("abcdN", map(str, [*counts, sum(counts)]), strict=True))
    return re.sub("[0-9]?[abcdN]+", lambda term: " × ".join(values.get(sign, sign) for sign in term[0]), formula)


def pair_table(counts: Sequence[int]) -> pd.DataFrame:
    """Every diversity measure of two members from a, b, c and d, of which at least one is above zero."""
    values = pool_diversity(np.repeat([[1, 1], [1, 0], [0, 1], [0, 0]], counts, axis=0))
    lines = []
    for key, measure in DIVERSITY.items():
        value = values[pool_key(key)]
        formula = measure.formula if key in PAIRWISE else _OF_A_PAIR.get(key)
        working = f"{formula} = {_filled_in(formula, counts)}" if formula else measure.formula
        if np.isnan(value):
            working += f". That is 0 / 0, because {measure.undefined_when}."
        elif key == "coincident_failure" and not any(counts[1:]):
            working += ". Where neither ever fails, this measure is defined as 0."
        lines.append((measure.label, value, measure.more_diverse, working, measure.explanation))
    return pd.DataFrame(lines, columns=["Measure", "Value", "More diverse if", "Working", "Meaning"])
