"""Base classifiers trained on a plane, and a rule that fuses them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fusion_core.cohort import Cohort
from fusion_core.findings import FusionError
from fusion_core.fusion.diversity import pair_counts
from fusion_core.fusion.rules import FittedRule
from fusion_core.fusion.supports import decide
from fusion_core.training.members import Member
from fusion_core.training.pool import Pool
from fusion_core.training.preparation import Features, Reduction
from fusion_core.training.problem import Problem
from fusion_lab.lessons.shared.plane import Plane, Score

# Quick to fit, and simple enough that each has faults of its own.
MEMBERS = {
    name: Member(kind, settings, name)
    for name, kind, settings in (
        ("Logistic", "logistic", {"C": 1.0}),
        ("Naive Bayes", "gaussian_nb", {}),
        ("Neighbour", "knn", {"k": 1, "vote": "plain"}),
        ("Tree", "tree", {"criterion": "entropy", "depth": 4, "leaf": 3}),
        ("Polynomial SVM", "svm_poly", {"C": 0.1, "degree": 2}),
        ("RBF SVM", "svm_rbf", {"C": 1.0, "width": 1.0}),
        ("Forest", "forest", {"trees": 30, "leaf": 1}),
    )
}


def described(name: str) -> str:
    """What one of ``MEMBERS`` is, with its settings."""
    member = MEMBERS[name]
    settings = ", ".join(f"{key} = {value}" for key, value in member.settings.items())
    return member.entry.explanation + (f" Here {settings}." if settings else "")


def _features(points: np.ndarray) -> Features:
    return Features(points, ("across", "up"), np.zeros(2, dtype=bool))


@dataclass(frozen=True, eq=False)
class Opinions:
    """A model's supports ``[rows, classes]`` for a plane's training rows, test rows and grid."""

    train: np.ndarray
    test: np.ndarray
    grid: np.ndarray

    def scores(self, plane: Plane) -> tuple[Score, Score]:
        return Score.of(self.train, plane.train_labels), Score.of(self.test, plane.test_labels)


class Committee:
    """Some of ``MEMBERS``, fitted as a study fits them. Rules and ``best`` learn from their inner profiles alone."""

    def __init__(self, plane: Plane, names: Sequence[str]) -> None:
        self.plane = plane
        cohort = Cohort(plane.train_labels, len(plane.classes), plane.units)
        problem = Problem(_features(plane.train), cohort, Reduction(0, 0))
        self._pool = Pool.fit(problem, [MEMBERS[name] for name in dict.fromkeys(names)])
        for name, error in self._pool.failed.items():
            raise FusionError(
                f"{name} could not be trained on these rows ({error}). Choose other features, or drop it."
            )
        profiles = self._pool.profiles(_features(np.vstack([plane.train, plane.test, plane.grid])))
        self._parts = np.split(profiles, np.cumsum([len(plane.train), len(plane.test)]))
        self.members = {
            name: Opinions(*(part[:, index] for part in self._parts)) for index, name in enumerate(self._pool.models)
        }

    @property
    def best(self) -> str:
        """The member most often right in cross-validation on the training rows."""
        right = (decide(self._pool.inner) == self.plane.train_labels[:, None]).sum(axis=0)
        return list(self.members)[right.argmax()]

    def fit(self, rule: str) -> FittedRule:
        return FittedRule.fit(rule, self._pool.inner, self.plane.train_labels)

    def fused(self, rule: FittedRule) -> Opinions:
        return Opinions(*map(rule.supports, self._parts))

    def profile(self, case: np.ndarray) -> np.ndarray:
        return self._pool.profiles(_features(case[None]))[0]

    def right_and_wrong(self, first: Opinions, second: Opinions) -> np.ndarray:
        """Test rows on which both are right, only the first, only the second, and neither."""
        correct = np.column_stack([decide(model.test) == self.plane.test_labels for model in (first, second)])
        return pair_counts(correct)[:, 0, 1].astype(int)

    def table(self, label: str, fused: Opinions) -> pd.DataFrame:
        models = [*self.members.items(), (label, fused)]
        lines = [(name, *(score.accuracy for score in model.scores(self.plane))) for name, model in models]
        return pd.DataFrame(lines, columns=["Model", "Training accuracy", "Test accuracy"])
