"""Why members that read different tests gain more from fusion than different algorithms that read the same one."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from fusion_core.fusion.rules import fuse
from fusion_core.fusion.working import short
from fusion_core.metrics.auc import auc
from fusion_core.training.members import Member
from fusion_lab.lessons.shared.notation import operands, per_cent

TESTS = ("Clinic", "Laboratory", "Scan")
SEPARATION = 1.0  # between the sick and the healthy on each test, in standard deviations
TRAINING_ROWS, TEST_ROWS = 400, 4000
_LOGISTIC = Member("logistic", {"C": 1.0})
_ALGORITHMS = {
    "Logistic": _LOGISTIC,
    "Neighbours": Member("knn", {"k": 45, "vote": "plain"}),
    "Tree": Member("tree", {"criterion": "entropy", "depth": 3, "leaf": 20}),
}


@dataclass(frozen=True, eq=False)
class Team:
    """Some members' decision profiles ``[test rows, members, classes]``. Class 0 is the sick."""

    names: tuple[str, ...]
    profiles: np.ndarray
    labels: np.ndarray

    def _auc(self, supports: np.ndarray) -> float:
        return round(auc(supports, self.labels), 3)

    @cached_property
    def alone(self) -> list[float]:
        """Each member's AUC, in the thousandths that are printed."""
        return [self._auc(self.profiles[:, member]) for member in range(len(self.names))]

    @cached_property
    def fused(self) -> float:
        return self._auc(fuse("average", self.profiles))

    def gain_working(self) -> str:
        fused, best = self.fused, max(self.alone)
        return f"{fused:.3f} − {best:.3f} = {fused - best:+.3f}".replace("-", "−")


@dataclass(frozen=True, eq=False)
class Experiment:
    """Three algorithms on the first test, one algorithm on each test, and one model on all the tests."""

    algorithms: Team
    evidence: Team
    early: Team

    def table(self) -> pd.DataFrame:
        lines = []
        for name, team in (
            ("Three algorithms, one test", self.algorithms),
            ("One algorithm, three tests", self.evidence),
        ):
            lines += [(name, *line) for line in (*zip(team.names, team.alone, strict=True), ("Average", team.fused))]
        return pd.DataFrame(
            [*lines, ("One model, all tests", "Logistic", self.early.fused)], columns=["Team", "Model", "AUC"]
        )


def patients(rows: int, overlap: float, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Results ``[rows, tests]`` and labels. Within a class, any two tests have the correlation ``overlap``."""
    labels = np.arange(rows) % 2
    common, own = random.normal(size=(rows, 1)), random.normal(size=(rows, len(TESTS)))
    return SEPARATION * (labels == 0)[:, None] + np.sqrt(overlap) * common + np.sqrt(1 - overlap) * own, labels


@lru_cache(maxsize=64)
def experiment(overlap: float, seed: int) -> Experiment:
    random = np.random.default_rng(seed)
    (train, known), (test, labels) = (patients(rows, overlap, random) for rows in (TRAINING_ROWS, TEST_ROWS))

    def team(members: dict[str, tuple[Member, Sequence[int]]]) -> Team:
        supports = [
            member.estimator(train[:, columns].shape).fit(train[:, columns], known).predict_proba(test[:, columns])
            for member, columns in members.values()
        ]
        return Team(tuple(members), np.stack(supports, axis=1), labels)

    return Experiment(
        team({name: (member, [0]) for name, member in _ALGORITHMS.items()}),
        team({name: (_LOGISTIC, [column]) for column, name in enumerate(TESTS)}),
        team({"Logistic": (_LOGISTIC, range(len(TESTS)))}),
    )


def agreeing(probability: float, overlap: float) -> tuple[float, str]:
    """The true risk of a patient to whom every test alone gives ``probability``, with its arithmetic.

    Half of the patients are sick, so the odds before any test are 1. For normal results that are equally correlated,
    n tests are worth exactly n / (1 + (n − 1) × overlap) independent ones.

    >>> agreeing(0.8, 0)[1]
    '3 / (1 + 2 × 0) = 3 independent tests. So the odds are 4^3 = 64, and the risk is 64 / (1 + 64) = 98.5%'
    """
    tests = len(TESTS)
    worth, odds = tests / (1 + (tests - 1) * overlap), probability / (1 - probability)
    risk = float(expit(worth * logit(probability)))
    (after,) = operands([odds**worth], lambda after: after / (1 + after), per_cent(risk))
    (power,) = operands([worth], lambda power: odds**power, after)
    return risk, (
        f"{tests} / (1 + {tests - 1} × {overlap:g}) = {power} independent tests. So the odds are {short(odds)}^{power} "
        f"= {after}, and the risk is {after} / (1 + {after}) = {per_cent(risk)}"
    )
