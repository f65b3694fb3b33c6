"""One task: fit some members on one training set, and score other rows with them."""

import warnings
from dataclasses import dataclass, field
from functools import cache
from inspect import signature
from typing import Any

import numpy as np
import pandas as pd
from sklearn import config_context
from sklearn.dummy import DummyClassifier
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import ThreadpoolController

from fusion_core.sigmoid import Sigmoids
from fusion_core.training.members import KINDS, Member, Settings
from fusion_core.training.preparation import Features, Preparation, Reduction


@dataclass(frozen=True, eq=False)
class FittedMember:
    """A fitted member. ``order`` gives the study's class behind each of the estimator's columns."""

    preparation: Preparation
    estimator: Any
    order: np.ndarray
    classes: int
    sigmoids: Sigmoids | None = None

    @property
    def gives_margins(self) -> bool:
        return not hasattr(self.estimator, "predict_proba") and hasattr(self.estimator, "decision_function")

    def outputs(self, matrix: Any) -> np.ndarray:
        """Probabilities or margins ``[rows, classes]`` for prepared rows."""
        if not len(matrix):
            return np.empty((0, self.classes))
        if self.gives_margins:
            margins = self.estimator.decision_function(matrix)
            return self.aligned(np.column_stack([-margins, margins]) if margins.ndim == 1 else margins)
        if hasattr(self.estimator, "predict_proba"):
            return self.aligned(self.estimator.predict_proba(matrix))
        return self.aligned(self.estimator.predict(matrix)[:, None] == self.estimator.classes_)

    def aligned(self, outputs: np.ndarray) -> np.ndarray:
        full = np.zeros((len(outputs), self.classes))
        full[:, self.order] = outputs
        return full

    def supports(self, matrix: Any) -> np.ndarray:
        return self.sigmoids(self.outputs(matrix)) if self.sigmoids else self.outputs(matrix)


@dataclass(frozen=True, eq=False)
class Task:
    """``out_of_bag`` names the members whose training rows need supports too; ``keep`` returns the models."""

    members: tuple[Member, ...]
    train: Features
    labels: np.ndarray
    classes: int
    test: Features
    reduction: Reduction
    seed: int
    out_of_bag: frozenset[str] = frozenset()
    keep: bool = False


@dataclass
class Output:
    """What one member gave in one task, with one entry for each of its candidate settings."""

    outputs: list[np.ndarray] = field(default_factory=list)
    out_of_bag: list[np.ndarray] = field(default_factory=list)
    models: list[FittedMember] = field(default_factory=list)
    margins: bool = False
    converged: bool = True
    error: str = ""


@cache
def _threads() -> ThreadpoolController:
    return ThreadpoolController()


@cache
def _remember_signature() -> None:
    """scikit-learn works this out five times for every tree of a forest: over a tenth of a small forest's time."""
    DecisionTreeClassifier.__init__.__signature__ = signature(DecisionTreeClassifier.__init__)


def run_task(task: Task) -> dict[str, Output]:
    """Fit every member of the task. One thread, so that the numbers are the same wherever the task runs."""
    _remember_signature()
    prepared: dict[Any, tuple[Preparation, Any, Any]] = {}
    outcomes = {}
    with _threads().limit(limits=1), np.errstate(all="ignore"):
        for member in task.members:
            outcome = outcomes[member.name] = Output()
            # The catalogue's members report through their outcome; a caller's own classifier warns as it always does.
            with warnings.catch_warnings(action=None if "estimator" in member.settings else "ignore"):
                try:
                    shared = (member.entry.preparation, member.columns)
                    if shared not in prepared:
                        preparation = member.entry.preparation(member.columns, task.reduction)
                        matrix = preparation.fit_transform(task.train, task.labels)
                        tested = preparation.transform(task.test) if len(task.test.values) else np.empty((0, 0))
                        prepared[shared] = preparation, matrix, tested
                    with config_context(skip_parameter_validation=member.kind in KINDS):
                        for settings in member.candidates:
                            _fit(task, member, settings, *prepared[shared], outcome)
                except Exception as error:  # any classifier may raise anything; the others must go on
                    outcome.error = str(error).strip().partition("\n")[0] or type(error).__name__
    return outcomes


def _fit(
    task: Task, member: Member, settings: Settings, preparation: Preparation, matrix: Any, tested: Any, outcome: Output
) -> None:
    rows = _sample(task.labels, member.entry.most_rows, task.seed)
    learn_from = matrix if len(rows) == len(matrix) else matrix[rows]
    estimator = member.estimator(learn_from.shape, task.seed, settings)
    if len(np.unique(task.labels)) == 1:
        estimator = DummyClassifier()
    # Numbering classes as they first appear makes the fit the same whichever class is called positive.
    labels, seen = pd.factorize(task.labels[rows]) if member.kind in KINDS else (task.labels, np.arange(task.classes))
    bagged = member.name in task.out_of_bag
    if bagged:
        estimator.oob_score = _no_score
    estimator.fit(learn_from, labels)
    model = FittedMember(preparation, estimator, seen[estimator.classes_], task.classes)
    outcome.margins = model.gives_margins
    outcome.converged &= isinstance(estimator, DummyClassifier) or member.entry.converged(estimator)
    outcome.outputs.append(model.outputs(tested))
    if not np.isfinite(outcome.outputs[-1]).all():
        raise ArithmeticError("it gave supports that are not numbers")
    if bagged:
        supports = np.empty((len(matrix), task.classes))
        left = np.setdiff1d(np.arange(len(matrix)), rows)
        supports[rows], supports[left] = model.aligned(estimator.oob_decision_function_), model.outputs(matrix[left])
        supports[~(supports.sum(axis=1) > 0)] = 1 / task.classes  # a row that every tree drew
        outcome.out_of_bag.append(supports)
    if task.keep:
        outcome.models.append(model)


def _no_score(labels: np.ndarray, predicted: np.ndarray) -> float:
    """Asks a forest for its out-of-bag supports without the cost of scoring them."""
    return np.nan


def _sample(labels: np.ndarray, most: int | None, seed: int) -> np.ndarray:
    """All rows, or about ``most`` of them with each class in its own proportion."""
    if most is None or len(labels) <= most:
        return np.arange(len(labels))
    random = np.random.default_rng(seed)
    classes = (np.flatnonzero(labels == k) for k in pd.unique(labels))
    return np.sort(
        np.concatenate([random.permutation(rows)[: -(-len(rows) * most // len(labels))] for rows in classes])
    )
