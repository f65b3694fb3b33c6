"""Validation schemes tried where the truth is known: on invented patients, of whom there are always more."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd
from scipy.stats import binom

from fusion_core.cohort import Cohort
from fusion_core.training.splits import SCHEMES, Validation
from fusion_lab.lessons.shared.notation import operands, raised

TAUGHT = ("resubstitution", "holdout", "kfold", "stratified", "loo")
ILL_SHARE = 0.3
SEPARATION = 1.5  # between the centres of the two classes, in standard deviations
STUDIES = 200
FRESH_ROWS = 200
UNUSED, TRAINS, TESTS, BOTH = range(4)
_SHUFFLES = 10  # rows of a class are interchangeable, so a few ways to split them serve all the studies


def _labels(rows: int) -> np.ndarray:
    return (np.arange(rows) >= round(ILL_SHARE * rows)).astype(int)


def patients(rows: int, studies: int, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Two measurements ``[studies, rows, 2]`` and the labels that all studies share, the sick (class 0) first."""
    labels = _labels(rows)
    points = random.standard_normal((studies, rows, 2), dtype=np.float32)
    points[..., 0] += SEPARATION * (labels == 0)
    return points, labels


def roles(scheme: str, labels: np.ndarray, folds: int, random: np.random.Generator) -> np.ndarray:
    """What each row does in each split, ``[splits, rows]``: ``UNUSED``, ``TRAINS``, ``TESTS`` or ``BOTH``."""
    rows = np.arange(len(labels))
    splits = list(SCHEMES[scheme].divide(Cohort(labels, 2), rows, Validation(scheme, folds), random))
    table = np.zeros((len(splits), len(rows)), dtype=int)
    for line, (train, test) in zip(table, splits, strict=True):
        line[train] += TRAINS
        line[test] += TESTS
    return table


def vote(
    train: np.ndarray, labels: np.ndarray, test: np.ndarray, k: int, allowed: np.ndarray | None = None
) -> np.ndarray:
    """The vote of an odd number of nearest neighbours, in many studies at once: ``[studies, test rows]``.

    ``allowed`` ``[test rows, training rows]`` says which rows may vote on which, so one call serves every split.
    """
    distances = sum((test[:, :, None, axis] - train[:, None, :, axis]) ** 2 for axis in range(2))
    distances = distances if allowed is None else np.where(allowed, distances, np.inf)
    near = distances <= np.sort(distances, axis=-1)[..., k - 1 : k]
    return (2 * near[..., labels == 1].sum(axis=-1) > k).astype(int)


def mistakes(points: np.ndarray, labels: np.ndarray, table: np.ndarray, k: int) -> np.ndarray:
    """For each study, whether each test in a table of ``roles`` went wrong, in reading order."""
    split, row = np.nonzero(table & TESTS)
    return vote(points, labels, points[:, row], k, table[split] & TRAINS > 0) != labels[row]


def true_errors(points: np.ndarray, labels: np.ndarray, k: int, rows: int, random: np.random.Generator) -> np.ndarray:
    """The error on fresh rows of the classifier that each study trains on all of its rows."""
    fresh, truth = patients(rows, len(points), random)
    return (vote(points, labels, fresh, k) != truth).mean(axis=1)


@dataclass(frozen=True, eq=False)
class OneStudy:
    """One scheme on one small table. ``roles`` and ``wrong`` are ``[splits, rows]``."""

    labels: np.ndarray
    roles: np.ndarray
    wrong: np.ndarray
    true_error: float

    @classmethod
    def run(cls, scheme: str, rows: int, folds: int, k: int, seed: int) -> "OneStudy":
        random = np.random.default_rng(seed)
        points, labels = patients(rows, 1, random)
        truth = float(true_errors(points, labels, k, 5000, random)[0])
        table = roles(scheme, labels, folds, random)
        wrong = np.zeros(table.shape, dtype=bool)
        wrong[table & TESTS > 0] = mistakes(points, labels, table, k)[0]
        return cls(labels, table, wrong, truth)

    def table(self) -> pd.DataFrame:
        tested = self.roles & TESTS > 0
        columns = {
            "Split": np.arange(1, len(tested) + 1),
            "Training rows": (self.roles & TRAINS).sum(axis=1),
            "Test rows": tested.sum(axis=1),
            "Sick among them": tested[:, self.labels == 0].sum(axis=1),
            "Mistakes": self.wrong.sum(axis=1),
        }
        return pd.DataFrame(columns)


@dataclass(frozen=True, eq=False)
class ManyStudies:
    """Each scheme's estimate of the error in each study, and the mean true error."""

    estimates: dict[str, np.ndarray]
    true_error: float

    @property
    def bias_margin(self) -> float:
        """Two standard errors of the least certain mean: a smaller bias may be the luck of the simulation."""
        return max(2 * errors.std(ddof=1) / np.sqrt(len(errors)) for errors in self.estimates.values())

    def table(self) -> pd.DataFrame:
        """In thousandths, far finer than the simulation's luck, so that each bias follows from what is printed."""
        means = {key: round(float(errors.mean()), 3) for key, errors in self.estimates.items()}
        lines = [
            (SCHEMES[key].label, means[key], round(means[key] - round(self.true_error, 3), 3), errors.std(ddof=1))
            for key, errors in self.estimates.items()
        ]
        return pd.DataFrame(lines, columns=["Scheme", "Mean estimate", "Bias", "Spread"])


@lru_cache(maxsize=32)
def _studies(rows: int, k: int) -> tuple[np.ndarray, np.ndarray, float]:
    random = np.random.default_rng(0)
    points, labels = patients(rows, STUDIES, random)
    return points, labels, float(true_errors(points, labels, k, FRESH_ROWS, random).mean())


@lru_cache(maxsize=128)
def _shuffles(scheme: str, rows: int, folds: int) -> list[np.ndarray]:
    random = np.random.default_rng(1)
    return [roles(scheme, _labels(rows), folds, random) for _ in range(_SHUFFLES)]


@lru_cache(maxsize=512)
def _estimates(scheme: str, rows: int, folds: int, k: int) -> np.ndarray:
    points, labels, _ = _studies(rows, k)
    batches = zip(np.split(points, _SHUFFLES), _shuffles(scheme, rows, folds), strict=True)
    return np.concatenate([mistakes(some, labels, table, k).mean(axis=1) for some, table in batches])


def many_studies(rows: int, folds: int, k: int) -> ManyStudies:
    """The same studies for every scheme. One that has no folds gives the same estimates whatever ``folds`` is."""
    estimates = {key: _estimates(key, rows, folds if "folds" in SCHEMES[key].options else 2, k) for key in TAUGHT}
    return ManyStudies(estimates, _studies(rows, k)[2])


@dataclass(frozen=True, eq=False)
class Contest:
    """Candidates that toss a coin for every row: how many each got right, and the winner's count on fresh rows."""

    rows: int
    right: np.ndarray
    winner_again: int

    @classmethod
    def run(cls, candidates: int, rows: int, seed: int) -> "Contest":
        right = np.random.default_rng([seed, 0]).binomial(rows, 0.5, candidates)
        return cls(rows, right, int(np.random.default_rng([seed, 1, int(right.argmax())]).binomial(rows, 0.5)))

    @property
    def best(self) -> int:
        return int(self.right.max())

    @property
    def chance_of_one(self) -> float:
        """The chance that one candidate, named beforehand, does as well as the winner."""
        return float(binom.sf(self.best - 1, self.rows, 0.5))

    @property
    def chance_of_any(self) -> float:
        return 1 - (1 - self.chance_of_one) ** len(self.right)

    def working(self) -> tuple[str, str]:
        """``chance_of_one``, and the arithmetic that gives ``chance_of_any`` from it."""
        candidates, some = len(self.right), f"{self.chance_of_any:.2f}"
        (one,) = operands([self.chance_of_one], lambda one: 1 - (1 - one) ** candidates, some)
        return one, f"1 − (1 − {one}){raised(candidates)} = {some}"

    @property
    def expected_best(self) -> float:
        """The winner's accuracy, averaged over all possible contests."""
        return float((1 - binom.cdf(np.arange(self.rows), self.rows, 0.5) ** len(self.right)).mean())

    def table(self) -> pd.DataFrame:
        right, candidates = np.unique(self.right, return_counts=True)
        return pd.DataFrame({"Accuracy": right / self.rows, "Candidates": candidates})
