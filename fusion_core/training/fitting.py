"""One task: fit some members on one training set, and score other rows with them."""

from collections.abc import Callable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from sklearn import config_context
from sklearn.dummy import DummyClassifier
from sklearn.utils.validation import has_fit_parameter

from fusion_core.cohort import Cohort
from fusion_core.training.members import GIVEN, KINDS, Member, Settings
from fusion_core.training.preparation import Features, Preparation
from fusion_core.training.problem import Scope
from fusion_core.training.quiet import quietly


@dataclass(frozen=True, eq=False)
class FittedMember:
    """``order`` gives the study's class behind each of the estimator's columns.

    ``calibration`` turns its outputs into probabilities, if they are margins or do not follow the rows' weights.
    """

    scope: Scope
    preparation: Preparation
    estimator: Any
    order: np.ndarray
    classes: int
    calibration: Callable[[np.ndarray], np.ndarray] | None = None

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
        return self.calibration(self.outputs(matrix)) if self.calibration else self.outputs(matrix)


@dataclass(frozen=True, eq=False)
class Task:
    """``cohort`` is that of ``train``. ``out_of_bag`` names the members whose training rows need supports too."""

    members: tuple[Member, ...]
    scopes: Mapping[str, Scope]
    train: Features
    cohort: Cohort
    test: Features
    seed: int
    out_of_bag: frozenset[str] = frozenset()
    keep: bool = False  # return the fitted members too


@dataclass
class Output:
    """What one member gave in one task, with one entry for each of its candidate settings."""

    outputs: list[np.ndarray] = field(default_factory=list)
    out_of_bag: list[np.ndarray] = field(default_factory=list)
    models: list[FittedMember] = field(default_factory=list)
    margins: bool = False
    off_scale: bool = False  # the rows had weights, which its risks do not fully follow
    converged: bool = True
    error: str = ""


@dataclass(frozen=True, eq=False)
class _Prepared:
    """A task's rows as some members take them. ``rows`` are the training rows that count and have the source."""

    preparation: Preparation
    rows: np.ndarray
    matrix: Any
    tested: Any

    @classmethod
    def of(cls, task: Task, member: Member) -> "_Prepared":
        scope = task.scopes[member.name]
        rows = np.flatnonzero(task.cohort.known & scope.present(task.train))
        if not len(rows):
            raise LookupError("no row of a training set has what it reads")
        preparation = member.entry.preparation(scope.columns, scope.reduction)
        with quietly():
            train = task.train if len(rows) == len(task.cohort) else task.train.rows(rows)
            matrix = preparation.fit_transform(train, task.cohort.labels[rows])
            tested = preparation.transform(task.test) if len(task.test.values) else np.empty((0, 0))
        return cls(preparation, rows, matrix, tested)


def run_task(task: Task) -> dict[str, Output]:
    """Fit every member of the task. One that fails says why in its output."""
    prepared: dict[Any, _Prepared] = {}
    outputs = {}
    for member in task.members:
        output = outputs[member.name] = Output()
        shared = (member.entry.preparation, task.scopes[member.name])
        try:
            if shared not in prepared:
                prepared[shared] = _Prepared.of(task, member)
            # The catalogue's members report through their output; a caller's own classifier warns as it always does.
            own = "estimator" in member.settings
            with nullcontext() if own else quietly(), config_context(skip_parameter_validation=not own):
                for settings in member.candidates:
                    _fit(task, member, settings, prepared[shared], output)
        except Exception as error:  # any classifier may raise anything; the others must go on
            output.error = str(error).strip().partition("\n")[0] or type(error).__name__
    return outputs


def _fit(task: Task, member: Member, settings: Settings, prepared: _Prepared, output: Output) -> None:
    sample = _sample(task.cohort.labels[prepared.rows], member.entry.most_rows, task.seed)
    if member.bootstrap is not None:
        sample = sample[_bootstrap(task.cohort.take(prepared.rows[sample]), task.seed, member.bootstrap)]
    whole = member.bootstrap is None and len(sample) == len(prepared.rows)
    matrix = prepared.matrix if whole else prepared.matrix[sample]
    rows, classes = prepared.rows[sample], task.cohort.classes
    cohort, estimator = task.cohort.take(rows), member.estimator(matrix.shape, task.seed, settings)
    bagged, one_class = member.name in task.out_of_bag, len(np.unique(cohort.labels)) == 1
    if member.entry is GIVEN:
        estimator.classes = classes
    elif one_class:
        estimator = DummyClassifier()
    elif bagged:
        estimator.oob_score = _no_score
    # Numbering classes as they first appear makes the fit the same whichever class is called positive.
    labels, seen = pd.factorize(cohort.labels) if member.kind in KINDS else (cohort.labels, np.arange(classes))
    weighted = cohort.weights is not None and has_fit_parameter(estimator, "sample_weight")
    estimator.fit(matrix, labels, **({"sample_weight": cohort.each / cohort.each.mean()} if weighted else {}))
    on_scale = member.entry is GIVEN or (weighted and member.entry.follows_weights)
    output.off_scale = cohort.weights is not None and not on_scale
    model = FittedMember(task.scopes[member.name], prepared.preparation, estimator, seen[estimator.classes_], classes)
    output.margins = model.gives_margins
    output.converged &= one_class or member.entry.converged(estimator)
    output.outputs.append(model.outputs(prepared.tested))
    if not np.isfinite(output.outputs[-1]).all():
        raise ArithmeticError("it gave supports that are not numbers")
    if bagged:
        output.out_of_bag.append(_out_of_bag(model, task.train, rows[: 0 if one_class else None]))
    if task.keep:
        output.models.append(model)


def _out_of_bag(model: FittedMember, train: Features, fitted_on: np.ndarray) -> np.ndarray:
    """Supports for every training row from the trees that did not draw it."""
    supports = np.empty((len(train.values), model.classes))
    if len(fitted_on):
        supports[fitted_on] = model.aligned(model.estimator.oob_decision_function_)
    if len(left := np.setdiff1d(np.arange(len(supports)), fitted_on)):
        supports[left] = model.outputs(model.preparation.transform(train.rows(left)))
    supports[~(supports.sum(axis=1) > 0)] = 1 / model.classes  # a row that every tree drew
    return supports


def _no_score(labels: np.ndarray, predicted: np.ndarray) -> float:
    """Asks a forest for its out-of-bag supports without the cost of scoring them."""
    return np.nan


def _bootstrap(cohort: Cohort, seed: int, number: int) -> np.ndarray:
    """Rows drawn with replacement, a patient's together. Each class is drawn apart, so that none goes missing."""
    random = np.random.default_rng([seed, number])
    patients = np.arange(len(cohort)) if cohort.units is None else pd.factorize(cohort.units)[0]
    classes = pd.factorize(cohort.labels[np.unique(patients, return_index=True)[1]])[0]
    drawn = [random.choice(own, len(own)) for own in (np.flatnonzero(classes == k) for k in range(classes.max() + 1))]
    return np.repeat(np.arange(len(cohort)), np.bincount(np.concatenate(drawn), minlength=len(classes))[patients])


def _sample(labels: np.ndarray, most: int | None, seed: int) -> np.ndarray:
    """All rows, or about ``most`` of them with each class in its own proportion."""
    if most is None or len(labels) <= most:
        return np.arange(len(labels))
    random = np.random.default_rng(seed)
    classes = (np.flatnonzero(labels == k) for k in pd.unique(labels))
    return np.sort(
        np.concatenate([random.permutation(rows)[: -(-len(rows) * most // len(labels))] for rows in classes])
    )
