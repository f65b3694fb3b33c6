"""A study: one table, one recipe, and the profiles from which every result follows."""

from collections import Counter
from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from fusion_core.analysis.advice import Advice, advice
from fusion_core.analysis.bands import held_out_bands
from fusion_core.analysis.models import BAND_NAMES, BEST_MEMBER
from fusion_core.analysis.results import Results, heard_rows
from fusion_core.analysis.verdict import Verdict, verdict
from fusion_core.findings import Finding, FusionError, unknown
from fusion_core.study import naming, remarks
from fusion_core.study.extras import Extras, Searched
from fusion_core.study.lineup import results_of
from fusion_core.study.recipe import Recipe
from fusion_core.study.run import Cache, Planned, Run, fit_key, problem_of
from fusion_core.tables import Dataset
from fusion_core.tables.prepare.given_scores import whole_of
from fusion_core.tables.wording import counted, listed
from fusion_core.training.members import GIVEN, Member
from fusion_core.training.problem import Problem
from fusion_core.training.splits import Validation
from fusion_core.training.workers import IN_PROCESS, Progress, Workers, no_progress


@dataclass(frozen=True, eq=False, repr=False)
class Study:
    """Train once with ``Study.run``; ``with_recipe`` then changes rules, subset or threshold without any refit.

    ``views`` holds how it was last looked at, as plain values, and ``extras`` whatever else was made from it. No result
    depends on either.
    """

    dataset: Dataset
    recipe: Recipe
    training: Run
    views: Mapping[str, Any] = field(default_factory=dict)
    extras: Extras = field(default_factory=Extras)

    def __post_init__(self) -> None:
        check_recipe(self.dataset, self.recipe)
        object.__setattr__(self, "extras", self.extras.under(self.recipe, self.results))

    def __repr__(self) -> str:
        models = f"{counted(len(self.members), 'base classifier')}, {counted(len(self.recipe.rules), 'fusion rule')}"
        return f"<Study of {self.describe()}\n {models}; judged: {self.results.model(self.results.headline).label}>"

    @classmethod
    def run(
        cls,
        dataset: Dataset,
        recipe: Recipe | None = None,
        workers: Workers = IN_PROCESS,
        progress: Progress = no_progress,
        cache: Cache | None = None,
    ) -> "Study":
        """Fit the recipe's members in every split. With a ``cache``, those fitted before are reused."""
        recipe = recipe or Recipe()
        planned = Planned(dataset, recipe, cache)
        check_recipe(dataset, planned.recipe)
        return cls(dataset, planned.recipe, planned.run(workers, progress))

    def covers(self, dataset: Dataset, recipe: Recipe) -> bool:
        """Whether these profiles already answer that recipe on that dataset."""
        planned = self.training.recipe
        known = {member.name: fit_key(self.dataset, planned, member) for member in planned.members}
        same = all(known.get(member.name) == fit_key(dataset, recipe, member) for member in recipe.members)
        same = same and recipe.generate is None and all(rival in planned.rivals for rival in recipe.rivals)
        return same and bool(set(recipe.names) - set(self.training.errors))

    def with_recipe(self, recipe: Recipe) -> "Study":
        if not self.covers(self.dataset, recipe):
            raise FusionError("That recipe needs base classifiers that this study has not trained. Run it instead.")
        return replace(self, recipe=recipe)

    def with_extras(self, **made: Any) -> "Study":
        """The same study with these fields of ``Extras`` replaced, such as ``search=found``.

        ``validation=one`` adds an external validation, in the place of any on a file of the same name.
        """
        if added := made.pop("validation", None):
            made["validations"] = (*(one for one in self.extras.validations if one.name != added.name), added)
        study = copy(self)  # with all that it has worked out
        vars(study).pop("findings", None)
        object.__setattr__(study, "extras", replace(self.extras, **made).under(self.recipe, self.results))
        return study

    @property
    def searched(self) -> dict[str, Searched | None]:
        """By model key, each search winner that joined the study, with its honest score if that was kept."""
        found = {(one.winner.rule, frozenset(one.winner.members)): one for one in self.extras.winners}
        models = (one for one in self.results.models.values() if one.kind == "fusion" and one.key != one.rule)
        return {model.key: found.get((model.rule or "", frozenset(model.members))) for model in models}

    @property
    def name(self) -> str:
        """Its table, and what of its training differs from the defaults."""
        return naming.study_name(self.dataset, self.recipe)

    @property
    def non_default_settings(self) -> tuple[str, ...]:
        """Every setting that is not the default, in a few words each."""
        return naming.non_default_settings(self.dataset, self.recipe)

    @cached_property
    def whole(self) -> Dataset:
        """The dataset; or, if existing scores are fused, the one with every row and column that they came from."""
        return whole_of(self.dataset) if self.fuses_scores else self.dataset

    @property
    def fuses_scores(self) -> bool:
        """Whether it was made by ``as_members``, on the rows that have every score."""
        return self.recipe.members[0].entry is GIVEN and not self.dataset.given

    @cached_property
    def members(self) -> tuple[Member, ...]:
        """The recipe's members, less any that failed."""
        return tuple(member for member in self.recipe.members if member.name not in self.training.errors)

    @cached_property
    def trained(self) -> tuple[Member, ...]:
        """The members, then those that were trained only to be compared with."""
        companions = self.training.recipe.companions(self.dataset)
        return (*self.members, *(one for one in companions if one.name not in self.training.errors))

    @cached_property
    def problem(self) -> Problem:
        return problem_of(self.dataset, self.training.reduction, self.recipe.seed)

    @cached_property
    def results(self) -> Results:
        return results_of(self.dataset, self.recipe, self.training)

    @cached_property
    def verdict(self) -> Verdict:
        return verdict(self.results)

    @cached_property
    def advice(self) -> Advice:
        return advice(self.results)

    @cached_property
    def findings(self) -> tuple[Finding, ...]:
        return (
            *self.dataset.findings,
            *self.training.findings,
            *remarks.about_members(self.training, self.recipe),
            *remarks.about_results(self.results),
            *remarks.about_hindsight(self.training, self.recipe),
            *remarks.about_winners(self.results, self.searched),
            *remarks.about_picking(self.results),
        )

    @property
    def selection_note(self) -> str:
        """The caution for a user who dropped most columns after seeing them. Existing scores were not chosen so."""
        return "" if self.recipe.members[0].entry is GIVEN else self.dataset.review.selection_note

    def describe(self) -> str:
        """What was tested on what, and with which settings beyond the defaults, in one line."""
        dataset, how = self.dataset, self.training.validation.describe()
        outcome = dataset.words.predicted
        patients = "" if dataset.groups is None else f" of {len(np.unique(dataset.groups)):,} patients, kept together"
        sources = f", from {listed(list(dataset.sources))}" if dataset.sources else ""
        # The scheme is named as it ran, whether it is the default or not.
        settings = naming.non_default_settings(dataset, replace(self.recipe, validation=Validation()))
        own = f" (not the default: {'; '.join(settings)})" if settings else ""
        rows = f"{len(dataset.labels):,} rows{patients}"
        what = f"predicting {outcome} in {rows}{sources}"
        return f"{dataset.table.name}: {what}, by {how}{own}. {self.results.positive_note}"

    def choices_made(self) -> pd.DataFrame:
        """Each ``choice`` made inside the folds ``for`` the best member or a tuned one, and in how many ``splits``."""
        evaluation, best = self.results.evaluation, self.results.model(BEST_MEMBER)
        picks = (decider.chosen.key for decider in evaluation.held_out(best).deciders)
        counts = Counter((best.label, self.results.model(name).label) for name in picks)
        for member in self.members:
            tuned = [option for option in member.entry.options if option.grid]
            for settings in self.training.chosen.get(member.name, ()) if tuned else ():
                counts[member.label, ", ".join(f"{option.label} = {settings[option.key]:g}" for option in tuned)] += 1
        table = pd.DataFrame([(*key, count) for key, count in counts.items()], columns=["for", "choice", "splits"])
        return table.sort_values(["for", "splits"], ascending=[True, False], ignore_index=True)

    def identify(self, positions: np.ndarray) -> pd.DataFrame:
        """The number in the file and the identifiers of the rows at these positions in the dataset."""
        ids = self.dataset.ids.iloc[positions]
        return pd.concat([pd.DataFrame({"Row in file": ids.index}), ids.reset_index(drop=True)], axis=1)

    def held_out_predictions(self, key: str) -> pd.DataFrame:
        """One model's predictions for every tested row, each with its repeat and fold, counted from 1.

        With follow-up each has a ``weight``, and ``true`` is missing if it was censored. So is all that a model would
        have said where it abstained.
        """
        evaluation, classes = self.results.evaluation, self.dataset.classes
        held_out, names = evaluation.held_out(self.results.model(key)), np.array(classes, dtype=object)
        folds = np.array([split.layout.fold for split in evaluation.profiles.splits])
        columns = {
            "repeat": evaluation.repeat_of + 1,
            "fold": folds[evaluation.split_of] + 1,
            "true": np.where(evaluation.tested.known, names[evaluation.truth], None),
        }
        said = {
            "predicted": names[self.results.predicted(key)],
            **{f"score({name})": held_out.scores[:, k] for k, name in enumerate(classes)},
            **{f"P({name})": held_out.risks[:, k] for k, name in enumerate(classes)},
        }
        if self.recipe.bands is not None:
            said["band"] = np.array(BAND_NAMES, dtype=object)[held_out_bands(self.results, key)]
        parts = [
            self.identify(evaluation.rows),
            pd.DataFrame(columns),
            pd.DataFrame(said)[heard_rows(self.results, key)],
        ]
        return pd.concat(
            parts + ([pd.Series(evaluation.weights, name="weight")] if self.dataset.follow_up else []), axis=1
        )


def check_recipe(dataset: Dataset, recipe: Recipe) -> None:
    """Refuse what needs no training, but does not fit the dataset or the models."""
    if recipe.use is not None and recipe.use not in recipe.usable_keys(dataset):
        raise unknown("model to use called", recipe.use, recipe.usable_keys(dataset))
    if recipe.bands is not None and len(dataset.classes) != 2:
        raise FusionError("Bands of risk need two classes. Merge some, or leave some out.")
    if recipe.threshold.mode != "own" and len(dataset.classes) != 2:
        raise FusionError("A risk threshold needs two classes. With more, each row gets the class with most support.")
