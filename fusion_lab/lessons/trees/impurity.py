"""How mixed a node is, and what a split gains: entropy and Gini, with their arithmetic."""

from collections.abc import Callable
from dataclasses import dataclass
from operator import sub

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import entr

from fusion_core.fusion.supports import normalise
from fusion_lab.lessons.shared.notation import fixed, operands


@dataclass(frozen=True)
class Criterion:
    """A measure of impurity. ``term`` spells out one class's part in it, and ``lead`` stands before the terms."""

    key: str
    label: str
    gain_label: str
    of_shares: Callable[[np.ndarray], np.ndarray]
    lead: str
    term: str

    def impurity(self, counts: ArrayLike) -> np.ndarray:
        """The impurity of class counts ``[..., classes]``; NaN for an empty node.

        >>> round(float(CRITERIA["entropy"].impurity([1, 5])), 3)
        0.65
        """
        counted = np.asarray(counts, dtype=float)
        return np.where(counted.any(axis=-1), self.of_shares(normalise(counted)) + 0.0, np.nan)

    def after(self, children: ArrayLike) -> np.ndarray:
        """The impurity of children ``[..., children, classes]``, each weighted by its share of the rows."""
        counted = np.asarray(children, dtype=float)
        return np.nansum(normalise(counted.sum(axis=-1)) * self.impurity(counted), axis=-1)

    def gain(self, children: ArrayLike) -> np.ndarray:
        return np.maximum(0, self.impurity(np.sum(children, axis=-2)) - self.after(children))

    def working(self, counts: np.ndarray) -> str:
        if not counts.any():
            return "undefined, as it has no rows"
        terms = " ".join(self.term.format(share=f"{count}/{counts.sum()}") for count in counts if count)
        return f"{self.lead}{terms} = {self.impurity(counts):.3f}"

    def gain_working(self, children: np.ndarray) -> str:
        children = children[children.any(axis=1)]
        sizes, gain = children.sum(axis=1), f"{self.gain(children):.3f}"
        impurities = float(self.impurity(children.sum(axis=0))), float(self.after(children))
        before, after = operands(impurities, sub, gain, fixed)
        parts = operands(self.impurity(children), lambda *parts: sizes @ parts / sizes.sum(), after, fixed)
        terms = " + ".join(f"{size}/{sizes.sum()} × {part}" for size, part in zip(sizes, parts, strict=True))
        return f"{before} − ({terms}) = {before} − {after} = {gain}"


CRITERIA = {
    criterion.key: criterion
    for criterion in (
        Criterion(
            "entropy",
            "Entropy",
            "Information gain",
            lambda shares: entr(shares).sum(axis=-1) / np.log(2),
            "",
            "− {share} log₂({share})",
        ),
        Criterion("gini", "Gini", "Gini gain", lambda shares: 1 - (shares**2).sum(axis=-1), "1 ", "− ({share})²"),
    )
}


def branch_counts(branches: np.ndarray, labels: np.ndarray, width: int, classes: int) -> np.ndarray:
    """Class counts ``[branches, classes]`` of rows that were sent down ``width`` branches."""
    return np.bincount(branches * classes + labels, minlength=width * classes).reshape(width, classes)


def gain_curve(values: np.ndarray, labels: np.ndarray, criterion: Criterion) -> pd.DataFrame:
    """The gain of a cut midway between each two neighbouring values."""
    distinct, which = np.unique(values, return_inverse=True)
    below = branch_counts(which, labels, len(distinct), labels.max() + 1).cumsum(axis=0)
    children = np.stack([below[:-1], below[-1] - below[:-1]], axis=1)
    return pd.DataFrame({"Cut": (distinct[:-1] + distinct[1:]) / 2, "Gain": criterion.gain(children)})


def split_table(names: list[str], children: np.ndarray, classes: tuple[str, ...]) -> pd.DataFrame:
    """A node and its children, with their class counts and every measure of impurity worked out."""
    nodes = [children.sum(axis=0), *children]
    return pd.DataFrame(
        {
            "Rows": ["All", *names],
            f"Counts ({', '.join(classes)})": [", ".join(map(str, counts)) for counts in nodes],
            **{criterion.label: [criterion.working(counts) for counts in nodes] for criterion in CRITERIA.values()},
        }
    )
