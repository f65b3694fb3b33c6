"""Scoring new patients with a study's models, refitted on all of its rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd

from fusion_core.analysis.importance import importance
from fusion_core.analysis.models import BAND_NAMES, Decider, Model, apply_cut, band_of
from fusion_core.analysis.results import Results
from fusion_core.findings import Finding, FusionError, Remedy
from fusion_core.fusion.supports import TIE_TOLERANCE, decide
from fusion_core.profiles import Layout, Opinions, Profiles, Split
from fusion_core.study.contributions import Contributions, explain
from fusion_core.study.external import ExternalValidation
from fusion_core.study.run import library_versions
from fusion_core.study.study import Study
from fusion_core.tables import NewRows, ReadOptions, read_bytes, read_new_rows
from fusion_core.tables.new_patients.comparison import side_by_side
from fusion_core.tables.new_patients.rows import new_rows_from_frame
from fusion_core.tables.new_patients.scores import check_programs
from fusion_core.tables.read.reading import AUTOMATIC, file_name
from fusion_core.tables.wording import quoted, rows_named
from fusion_core.training.members import GIVEN
from fusion_core.training.planning import plan_splits
from fusion_core.training.pool import Pool
from fusion_core.training.preparation import Features
from fusion_core.training.splits import Validation
from fusion_core.training.workers import IN_PROCESS, Progress, Workers, no_progress

_MOVED = 1e-6
_UNHEARD = "nothing that the model reads, so the probabilities are only the shares of the classes in the study"

Patients: TypeAlias = NewRows | pd.DataFrame | str | Path


@dataclass(frozen=True, eq=False, repr=False)
class Predictor:
    """A study with its members fitted on all rows. ``findings`` say whether other libraries have moved the numbers.

    >>> from fusion_core import Choices, Recipe, Validation, load_dataset
    >>> table = pd.DataFrame({"marker": np.arange(40) % 9 + np.arange(40) / 4, "outcome": ["well", "ill"] * 20})
    >>> recipe = Recipe(["logistic", "lda"], validation=Validation(repeats=1))
    >>> predictor = Predictor.fit(Study.run(load_dataset(table, Choices("outcome", "ill")), recipe))
    >>> list(predictor.score(pd.DataFrame({"marker": [3.5]})).table())
    ['predicted', 'P(ill)', 'P(well)', 'warnings', 'row', 'note']
    """

    study: Study
    pool: Pool
    findings: tuple[Finding, ...] = ()

    def __repr__(self) -> str:
        return f"<Predictor of {self.study.name}>"

    @classmethod
    def fit(cls, study: Study, workers: Workers = IN_PROCESS, progress: Progress = no_progress) -> "Predictor":
        pool = Pool.fit(study.problem, study.trained, None, workers, progress)
        return cls(study, pool, _drift(study, workers, progress))

    def decider(self, model: Model) -> Decider:
        if not model.has_scores:
            raise FusionError("The oracle needs the true class, so it cannot predict. Choose another model.")
        return Decider.of_pool(model, self._pool)

    @cached_property
    def _pool(self) -> Pool:
        return self.pool.located(self.study.problem) if self.study.recipe.needs_neighbours else self.pool

    def read(
        self, rows: Patients, options: ReadOptions | None = None, join: Sequence[str | Path] = (), on: str | None = None
    ) -> NewRows:
        """A data frame or a file, matched to the study's columns. ``join`` are files of further sources."""
        dataset, options = self.study.dataset, options or AUTOMATIC
        if isinstance(rows, NewRows | pd.DataFrame):
            if join:
                raise FusionError("Files are joined to a file. Give its path, or merge the data frames first.")
            return rows if isinstance(rows, NewRows) else new_rows_from_frame(rows, dataset, options)
        others = [(file_name(path), read_bytes(path)) for path in ([join] if isinstance(join, str | Path) else join)]
        return read_new_rows(read_bytes(rows), file_name(rows), dataset, options, others, on)

    def score(self, rows: Patients, model: str | Model | None = None) -> "Prediction":
        """Score a data frame, a file or rows already read, by default with the study's model in use."""
        results, rows = self.study.results, self.read(rows)
        decider = self.decider(model if isinstance(model, Model) else results.model(model or results.in_use))
        check_programs(rows, {one.label: one.columns or () for one in self.study.members if one.entry is GIVEN})
        opinions = self.opinions(Features.in_name_order(rows.features, rows.against))
        finite = np.isfinite(opinions.profiles).all(axis=(1, 2))
        if not finite.all():
            beyond = rows_named(rows.features.index[~finite].tolist())
            raise FusionError(f"A value in {beyond} is too large to be scored. Correct it, or leave the cell empty.")
        return Prediction(self, rows, decider, opinions)

    def validate(
        self,
        rows: Patients,
        model: str | None = None,
        name: str = "",
        options: ReadOptions | None = None,
        joined: Sequence[str] = (),
    ) -> ExternalValidation:
        """Judge the study's models on other patients, who have the outcome and, if the study has one, the time.

        ``joined`` are further files, read if ``rows`` is a file too. Keep it with ``with_extras(validation=...)``.
        """
        name, join = (name or file_name(rows), joined) if isinstance(rows, str | Path) else (name, ())
        return self.score(self.read(rows, options, join), model).validate(name, options, [file_name(f) for f in joined])

    def opinions(self, features: Features) -> Opinions:
        """What the members say of new rows."""
        return self._pool.opinions(features)


@dataclass(frozen=True, eq=False, repr=False)
class Prediction:
    """New rows, what the members say of them, and the model that decides."""

    predictor: Predictor
    rows: NewRows
    decider: Decider
    opinions: Opinions

    @property
    def profiles(self) -> np.ndarray:
        """Decision profiles ``[rows, members, classes]``."""
        return self.opinions.profiles

    @property
    def available(self) -> np.ndarray | None:
        """Which members answered for each row ``[rows, members]``; None if all did."""
        return self.opinions.available

    def __repr__(self) -> str:
        return f"<Prediction by {self.decider.model.label}>\n{self.table()!r}"

    @cached_property
    def risks(self) -> np.ndarray:
        """Probabilities ``[rows, classes]``."""
        return self.decider.probabilities(self.opinions)

    @cached_property
    def labels(self) -> np.ndarray:
        """Each row's position in the dataset's classes."""
        threshold = self.predictor.study.recipe.threshold
        if threshold.mode == "own":
            return decide(self.decider.supports(self.opinions))
        return apply_cut(self.risks, self.decider.cut(threshold))

    @cached_property
    def bands(self) -> list[str | None]:
        """Each row's band, if the study has bands. A row on which the model abstained has none."""
        bands = self.predictor.study.recipe.bands
        if bands is None:
            return []
        positions = band_of(self.risks[:, 0], *self.decider.band_cuts(bands))
        return [BAND_NAMES[band] if heard else None for band, heard in zip(positions, self.heard, strict=True)]

    @cached_property
    def heard(self) -> np.ndarray:
        """The rows on which any of the model's members are available."""
        heard = self.decider.heard(self.opinions)
        return np.ones(len(self.profiles), dtype=bool) if heard is None else heard

    @cached_property
    def warnings(self) -> tuple[str, ...]:
        """One text a row, empty if all is well."""
        pairs = zip(self.rows.warnings, self.heard, strict=True)
        return tuple(text if heard else f"This row has {_UNHEARD}. {text}".rstrip() for text, heard in pairs)

    @cached_property
    def notes(self) -> tuple[str, ...]:
        """One text a row: why its label is not its most probable class, and empty where it is."""
        study, model = self.predictor.study, self.decider.model
        classes, threshold = [quoted(name) for name in study.dataset.classes], study.recipe.threshold
        if threshold.mode == "own":
            why = f"it follows the rule {model.label}, and the probability how such rows turned out in training"
        else:
            why = f"a row is called {classes[0]} from a risk of {self.decider.cut(threshold):.3g}"
        own, likeliest = self.risks[np.arange(len(self.labels)), self.labels], self.risks.argmax(axis=1)
        differs = own < self.risks.max(axis=1) * (1 - TIE_TOLERANCE)
        return tuple(
            f"The label is {classes[label]} although {classes[top]} is likelier: {why}." if odd else ""
            for label, top, odd in zip(self.labels, likeliest, differs, strict=True)
        )

    @cached_property
    def votes(self) -> pd.DataFrame:
        """The class that each of the model's members chose, at the study's threshold; missing where it was silent."""
        results, names = self.predictor.study.results, np.array(self.predictor.study.dataset.classes, dtype=object)
        members = [member for member in results.members if member.key in self.decider.model.members]
        alone = {member.label: replace(self, decider=self.predictor.decider(member)) for member in members}
        said = {label: np.where(one.heard, names[one.labels], np.nan) for label, one in alone.items()}
        return pd.DataFrame(said, index=pd.RangeIndex(len(self.profiles)))

    def explain(
        self,
        positions: Sequence[int] | None = None,
        of_class: int = 0,
        by_source: bool = False,
        progress: Progress = no_progress,
    ) -> Contributions:
        """Shapley contributions to one class's probability, for the rows at these positions, or for all.

        Those of columns start from the mean risk of typical training rows, less any source that the patient lacks.
        Those of sources start from no source at all. Either way, a source that a patient lacks adds nothing.
        """

        def risk(features: Features) -> np.ndarray:
            return self.decider.probabilities(self.predictor.opinions(features))[:, of_class]

        rows = self.rows.features if positions is None else self.rows.features.iloc[list(positions)]
        fitted = [self.predictor.pool.models[name] for name in self.decider.chosen.members]
        study = self.predictor.study
        scores = {member.label: member.columns or () for member in study.members if member.entry is GIVEN}
        return explain(risk, rows, study.problem, fitted, by_source, progress, scores)

    def table(self, details: bool = False, explain: bool = False, progress: Progress = no_progress) -> pd.DataFrame:
        """Identifiers, label, one probability a class, warnings, the row in the file, and a note on the label.

        ``details`` adds what each member said, and ``explain`` the ``baseline`` and a ``why(COLUMN)`` for each feature,
        which add up to the probability of the first class. If the study has bands, ``band`` comes last.
        """
        classes = self.predictor.study.dataset.classes
        columns = {
            "predicted": np.array(classes, dtype=object)[self.labels],
            **{f"P({name})": self.risks[:, k] for k, name in enumerate(classes)},
            "warnings": self.warnings,
        }
        parts = [self.rows.ids.reset_index(drop=True), pd.DataFrame(columns)]
        if details:
            disagree = pd.Series([len(set(said[pd.notna(said)])) > 1 for said in self.votes.to_numpy()])
            parts += [disagree.map({True: "yes", False: "no"}).rename("members disagree"), self.votes]
        added = pd.DataFrame({"row": self.rows.features.index, "note": self.notes})
        if explain:
            why = self.explain(progress=progress)
            named = why.values.rename(columns="why({})".format).reset_index(drop=True)
            added = pd.concat([added.assign(baseline=why.baseline.to_numpy()), named], axis=1)
        if self.bands:
            added = added.assign(band=self.bands)
        table = pd.concat(parts, axis=1)
        clashing = {name: f"{name} (added)" for name in added.columns.intersection(table.columns)}
        return pd.concat([table, added.rename(columns=clashing)], axis=1)

    def validate(
        self, name: str = "", options: ReadOptions | None = None, joined: Sequence[str] = ()
    ) -> ExternalValidation:
        """See ``Predictor.validate``. It raises, with the cause, if these rows cannot test a model."""
        study, pool, cohort = self.predictor.study, self.predictor._pool, self.rows.outcomes()
        kept = cohort.known if cohort.follow_up is None else cohort.known | (cohort.follow_up.times > 0)
        new = self.opinions.of_rows(kept)
        split = Split(
            pool.layout,
            new.profiles,
            pool.inner,
            new.available,
            pool.available_inner,
            new.neighbours,
            pool.neighbours_inner,
        )
        tested = cohort.take(kept)
        return ExternalValidation(
            name or "New patients",
            tuple(joined),
            options or AUTOMATIC,
            self.decider.model.key,
            len(kept),
            side_by_side(study.dataset, self.rows),
            self._remarks,
            Profiles(tuple(pool.models), (split,)),
            pool.cohort,
            replace(tested, weights=None).reweighted(),
            own=study.results,
        )

    @cached_property
    def validation(self) -> ExternalValidation | None:
        """The validation on these rows, if they have outcomes."""
        return None if self.rows.cohort is None else self.validate()

    @property
    def external(self) -> Results | None:
        """The study's models judged on the new rows that have an outcome, with ordinary intervals."""
        return self.validation.results if self.validation else None

    @property
    def findings(self) -> tuple[Finding, ...]:
        return self.validation.findings if self.validation else self._remarks

    @property
    def _remarks(self) -> tuple[Finding, ...]:
        silent = self.rows.features.index[~self.heard].tolist()
        text = f"In {rows_named(silent)} there is {_UNHEARD}." if silent else ""
        return (
            *self.predictor.findings,
            *self.rows.findings,
            *([Finding("nobody_spoke", "warning", text)] if text else []),
        )


def _drift(study: Study, workers: Workers, progress: Progress) -> tuple[Finding, ...]:
    """With other libraries than the study was run with, repeat its first split and see whether the supports moved."""
    then, now = study.training.versions, library_versions(study.trained)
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
        text = f"Since the study was run, {changes}. A check on one fold matched."
        return (Finding("versions_changed", "info", text),)
    text = (
        f"Since the study was run, {changes}, and its predictions have moved: on one fold, by up to {moved:.2g} in a "
        "classifier's support. Run the study again, so that its figures describe the model that is predicting."
    )
    return (Finding("predictions_moved", "serious", text, (Remedy("rerun"),)),)


def column_importance(
    study: Study, key: str, workers: Workers = IN_PROCESS, progress: Progress = no_progress
) -> pd.DataFrame:
    """Permutation importance of one model, on the held-out rows of five stratified folds."""
    dataset, model = study.dataset, study.results.model(key)
    plan = plan_splits(dataset.cohort, dataset.classes, Validation(repeats=1), study.recipe.seed)
    members = [member for member in study.trained if member.name in model.members]
    return importance(study.problem, members, plan.layouts, model, workers, progress)
