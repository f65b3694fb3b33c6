"""Scoring new patients with a study's models, refitted on all of its rows."""

from dataclasses import dataclass, replace
from functools import cached_property
from math import isnan
from pathlib import Path

import numpy as np
import pandas as pd

from fusion_core.analysis.evaluation import Evaluation
from fusion_core.analysis.importance import importance
from fusion_core.analysis.models import Decider, Model, apply_cut
from fusion_core.analysis.results import Results
from fusion_core.analysis.risk import calibration_table
from fusion_core.cohort import Cohort
from fusion_core.findings import Finding, FusionError
from fusion_core.fusion.supports import decide
from fusion_core.metrics.intervals import decimal
from fusion_core.metrics.measures import MEASURES
from fusion_core.profiles import Layout
from fusion_core.study.run import library_versions
from fusion_core.study.study import Study
from fusion_core.tables import NewRows, ReadOptions, read_bytes, read_new_rows
from fusion_core.training.planning import plan_splits
from fusion_core.training.pool import Pool
from fusion_core.training.preparation import Features
from fusion_core.training.splits import Validation
from fusion_core.training.workers import IN_PROCESS, Progress, Workers, no_progress

_MOVED = 1e-6


@dataclass(frozen=True, eq=False)
class Predictor:
    """A study with its members fitted on all rows. ``findings`` say whether other libraries have moved the numbers."""

    study: Study
    pool: Pool
    findings: tuple[Finding, ...] = ()

    @classmethod
    def fit(cls, study: Study, workers: Workers = IN_PROCESS, progress: Progress = no_progress) -> "Predictor":
        pool = Pool.fit(study.problem, study.trained, None, workers, progress)
        return cls(study, pool, _drift(study, workers, progress))

    def decider(self, model: Model) -> Decider:
        if not model.has_scores:
            raise FusionError("The oracle needs the true class, so it cannot predict. Choose another model.")
        return Decider.of_pool(model, self.pool)

    def score(self, rows: NewRows, model: str | None = None) -> "Prediction":
        """Score rows with a model of the study, by default its headline fusion."""
        results = self.study.results
        decider = self.decider(results.model(model or results.headline))
        features = Features.in_name_order(rows.features)
        profiles = self.pool.profiles(features)
        if not np.isfinite(profiles).all():
            lacking = rows.features.index[~np.isfinite(profiles).all(axis=(1, 2))]
            raise FusionError(f"Row {lacking[0]} cannot be scored: it lacks a score, or a value is absurdly large.")
        return Prediction(self, rows, decider, profiles, self.pool.spoke(features))

    def score_file(
        self, path: str | Path, model: str | None = None, options: ReadOptions | None = None
    ) -> "Prediction":
        rows = read_new_rows(read_bytes(path), Path(path).name, self.study.dataset, options or ReadOptions())
        return self.score(rows, model)


@dataclass(frozen=True, eq=False)
class Prediction:
    """New rows with their decision profiles ``[rows, members, classes]``."""

    predictor: Predictor
    rows: NewRows
    decider: Decider
    profiles: np.ndarray
    spoke: np.ndarray | None = None

    @cached_property
    def risks(self) -> np.ndarray:
        return self.decider.probabilities(self.profiles, self.spoke)

    @cached_property
    def labels(self) -> np.ndarray:
        threshold = self.predictor.study.recipe.threshold
        if threshold.mode == "own":
            return decide(self.decider.supports(self.profiles, self.spoke))
        return apply_cut(self.risks, self.decider.cut(threshold))

    @cached_property
    def votes(self) -> pd.DataFrame:
        """The class that each of the model's members chose, at the study's threshold."""
        results, names = self.predictor.study.results, np.array(self.predictor.study.dataset.classes, dtype=object)
        members = map(results.model, self.decider.model.members)
        return pd.DataFrame(
            {member.label: names[replace(self, decider=self.predictor.decider(member)).labels] for member in members}
        )

    def table(self, details: bool = False) -> pd.DataFrame:
        """Identifiers, label, one probability a class and warnings. ``details`` adds what each member said."""
        classes = self.predictor.study.dataset.classes
        columns = {
            "predicted": np.array(classes, dtype=object)[self.labels],
            **{f"P({name})": self.risks[:, k] for k, name in enumerate(classes)},
            "warnings": self.rows.warnings,
        }
        parts = [self.rows.ids.reset_index(drop=True), pd.DataFrame(columns)]
        if details:
            disagree = self.votes.ne(self.votes.iloc[:, 0], axis=0).any(axis=1)
            parts += [disagree.map({True: "yes", False: "no"}).rename("members disagree"), self.votes]
        return pd.concat(parts, axis=1)

    @cached_property
    def external(self) -> Results | None:
        """The study's models judged on the new rows that have an outcome, with ordinary intervals."""
        labels, study, pool = self.rows.labels, self.predictor.study, self.predictor.pool
        if labels is None or not (known := labels >= 0).any():
            return None
        new = Cohort(labels, len(study.dataset.classes), self.rows.units).take(known)
        evaluation = Evaluation.outside(
            pool, self.profiles[known], None if self.spoke is None else self.spoke[known], new
        )
        return replace(study.results, evaluation=evaluation)

    def validation_table(self) -> pd.DataFrame:
        """Every measure on the new rows that have an outcome, beside the study's own."""
        assert self.external is not None
        key, rows = self.decider.model.key, []
        for measure in MEASURES.values():
            new, own = (results.estimate(key, measure.key) for results in (self.external, self.predictor.study.results))
            reason = f": {measure.undefined_when}" if isnan(new.value) else ""
            rows.append((measure.label, new.text() + reason, own.text()))
        if len(self.external.classes) == 2:
            fits = [calibration_table(results, [key]) for results in (self.external, self.predictor.study.results)]
            for name in ("Slope", "Intercept"):
                new_fit, own_fit = (fit[name].item() for fit in fits)
                reason = ": the rows lack a class, or the risks are equal or separate the classes" * isnan(new_fit)
                rows.append((f"Calibration {name.lower()}", decimal(new_fit) + reason, decimal(own_fit)))
        return pd.DataFrame(rows, columns=["Measure", "New rows", "In the study"])

    @property
    def findings(self) -> tuple[Finding, ...]:
        found = [*self.predictor.findings, *self.rows.findings]
        if self.external is not None:
            classes, truth = self.external.classes, self.external.evaluation.truth
            if absent := [f'"{name}"' for k, name in enumerate(classes) if k not in truth]:
                text = (
                    f"No new row has the outcome {' or '.join(absent)}, so measures of that class are undefined, "
                    "and the AUC covers only the classes that are present, if there are two or more."
                )
                found.append(Finding("absent_class", "warning", text))
        return tuple(found)


def _drift(study: Study, workers: Workers, progress: Progress) -> tuple[Finding, ...]:
    """With other libraries than the study was run with, repeat its first split and see whether the supports moved."""
    then, now = study.training.versions, library_versions()
    changes = ", ".join(
        f"{name} {then.get(name)} is now {value}" for name, value in now.items() if then.get(name) != value
    )
    if not changes:
        return ()
    layout: Layout = study.training.profiles.splits[0].layout
    pool = Pool.fit(study.problem, study.members, layout, workers, progress)
    profiles = study.training.profiles
    saved = profiles.splits[0].held_out[:, profiles.positions(list(pool.models))]
    moved = np.abs(pool.profiles(study.problem.features.rows(layout.test)) - saved).max()
    if moved <= _MOVED and not pool.failed:
        return (
            Finding("versions_changed", "info", f"Since the study was run, {changes}. A check on one fold matched."),
        )
    text = (
        f"Since the study was run, {changes}, and its predictions have moved: on one fold, by up to {moved:.2g} in a "
        "classifier's support. Run the study again, so that its figures describe the model that is predicting."
    )
    return (Finding("predictions_moved", "serious", text),)


def column_importance(
    study: Study, key: str, workers: Workers = IN_PROCESS, progress: Progress = no_progress
) -> pd.DataFrame:
    """Permutation importance of one model, on the held-out rows of five stratified folds."""
    dataset, model = study.dataset, study.results.model(key)
    plan = plan_splits(dataset.cohort, dataset.classes, Validation(repeats=1), study.recipe.seed)
    members = [member for member in study.trained if member.name in model.members]
    return importance(study.problem, members, plan.layouts, model, workers, progress)
