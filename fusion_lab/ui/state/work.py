"""A visitor's work as one value: the table in use, its settings and its study. Nothing here calls Streamlit.

Every change is a method that returns the new value and says what that is, so a change that arrives twice does no harm.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from fusion_core.analysis.models import Threshold
from fusion_core.study.given_scores import as_members
from fusion_core.study.recipe import Recipe
from fusion_core.study.study import Study
from fusion_core.tables import Choices, Dataset, ReadOptions
from fusion_core.tables.review import with_answers
from fusion_core.training.members import DEFAULT_MEMBERS, GIVEN, Member
from fusion_core.training.preparation import Reduction
from fusion_lab.ui.state.opened import Joined, OpenedTable
from fusion_lab.ui.state.training import fitted_to, for_any_table, validated_by, with_usable_model

# Whether a member's own columns are given as those that it reads, or as those that it does not.
ONLY, ALL_BUT = "only", "all_but"
# The validation scheme that a centre or a period is named for.
_SCHEME_OF = {"centre": "centres", "period": "temporal"}


@dataclass(frozen=True)
class Work:
    """``dataset`` and ``recipe`` are what Run would train. ``study`` is the last result, which may be out of date.

    ``run`` is the number of the kept run that the study belongs to. Once a table has been opened since, even the same
    one, the work has ``moved_on``, and its settings are no longer that run's.

    ``refused`` is an upload that gave no dataset; until it does, the table before it stays in use. ``views`` holds what
    is chosen on the results pages, which a saved study keeps, and ``entries`` whatever else was typed or uploaded.
    """

    source: OpenedTable
    dataset: Dataset
    recipe: Recipe
    study: Study | None = None
    run: int | None = None
    refused: OpenedTable | None = None
    views: Mapping[str, Any] = field(default_factory=dict)
    entries: Mapping[str, Any] = field(default_factory=dict)
    moved_on: bool = False

    @property
    def whole(self) -> Dataset:
        """The source's dataset. It is ``dataset`` too, except while existing scores are being fused."""
        return self.source.whole

    @property
    def fuses_scores(self) -> bool:
        return self.recipe.members[0].entry is GIVEN and not self.dataset.given

    @cached_property
    def up_to_date(self) -> bool:
        return self.study is not None and self.study.covers(self.dataset, self.recipe)

    def has_settings_of(self, other: "Work | Study") -> bool:
        """Whether both have the same dataset and the same recipe."""
        return (self.dataset, self.recipe) == (other.dataset, other.recipe)

    # The table

    def with_table(self, source: OpenedTable) -> "Work":
        """Take another table, and drop whatever was chosen about the last. One that gave no dataset waits aside."""
        if source.dataset is None:
            return replace(self, refused=source)
        recipe = for_any_table(self.recipe, self.whole)
        return replace(self, recipe=recipe, refused=None, views={}, entries={}, moved_on=True)._using(source)

    def with_choices(self, choices: Choices) -> "Work":
        """Change the outcome, the classes or the columns' roles. Naming a centre or a period also validates by it."""
        before = self.source.choices
        source = self.source.chosen(_with_ended_follow_up(choices, before))
        # The same choices can give another dataset than an earlier release saved.
        if choices == before and source.whole.fingerprint == self.whole.fingerprint:
            return self
        work = self._using(source)
        for purpose, scheme in _SCHEME_OF.items():
            if getattr(choices, purpose) not in (None, getattr(before, purpose)):
                work = work.with_settings(validation=validated_by(scheme, work.recipe.validation, work.dataset.cohort))
        return work

    def with_answers(self, afterwards: Sequence[str] = (), beforehand: Sequence[str] = ()) -> "Work":
        """Say when these columns are known. Scores that are being fused stay so, unless one is known afterwards."""
        choices, scores = with_answers(self.whole, afterwards, beforehand), list(self.dataset.features.columns)
        if self.fuses_scores and not set(scores) & set(afterwards):
            return replace(self, source=self.source.chosen(choices)).fusing(scores)
        return self.with_choices(choices)

    def read_again(self, options: ReadOptions, refused: bool = False) -> "Work":
        """Read the upload another way. What was chosen stays, unless another sheet makes it another table."""
        source = self.refused if refused and self.refused else self.source
        if source is self.source and options == source.options:
            return self
        again = source.read_again(options)
        if source is self.source and again.dataset is not None and not source.is_other_sheet(options):
            return replace(self, refused=None)._using(again)
        return self.with_table(again)

    @property
    def joinable(self) -> OpenedTable:
        """The table that a join applies to: the one whose join just failed, or else the one in use."""
        return self.refused if self.refused and self.refused.first is self.source.first else self.source

    def joining(self, joined: tuple[Joined, ...], on: str | None) -> "Work":
        """Make these the further files, matched on that column."""
        source = self.source.joining(joined, on if joined else None)
        if source.dataset is None:
            return replace(self, refused=source)
        return replace(self, refused=None)._using(source)

    def _using(self, source: OpenedTable) -> "Work":
        """Take a source's dataset, and drop the settings that do not fit it."""
        before, dataset, recipe = self.whole, source.whole, self.recipe
        if self.fuses_scores or (self.dataset.given and not dataset.given):
            recipe = replace(recipe, members=DEFAULT_MEMBERS, reduction=Reduction())
        members = [replace(member, columns=self._columns_of(member, dataset)) for member in recipe.members]
        # One that was generated on some columns, and named after them, goes with any of them.
        whole = [
            new
            for new, old in zip(members, recipe.members, strict=True)
            if new == old or not old.title or new.entry is GIVEN
        ]
        recipe = replace(recipe, members=whole or DEFAULT_MEMBERS)
        if not _same_event(dataset, before):
            recipe = replace(recipe, threshold=Threshold(), bands=None)
        work = replace(self, source=source, dataset=dataset, recipe=fitted_to(recipe, dataset))
        return work.with_settings(fusions=work.recipe.fusions if work.up_to_date else ())

    def _columns_of(self, member: Member, dataset: Dataset) -> tuple[str, ...] | None:
        """A member's own columns in a new dataset. One that reads all but some also reads any new feature."""
        if member.columns is None:
            return None
        wanted = set(member.columns)
        if self.views.get(f"columns_mode_{member.name}") == ALL_BUT:
            wanted |= set(dataset.features.columns) - set(self.whole.features.columns)
        return tuple(name for name in dataset.features.columns if name in wanted) or None

    def fusing(self, scores: Sequence[str]) -> "Work":
        """Make columns of probabilities the members, or with none go back to trained ones."""
        if not scores:
            return self._using(self.source)
        dataset, recipe = as_members(self.whole, scores, self.recipe)
        return replace(self, dataset=dataset, recipe=with_usable_model(recipe, dataset))._followed()

    # The recipe and its study

    def with_settings(self, **settings: Any) -> "Work":
        return replace(self, recipe=_changed(self.recipe, self.dataset, settings))._followed()

    def restyled(self, **settings: Any) -> "Work":
        """Change something that needs no training, in the study on show even if that is out of date."""
        assert self.study is not None
        study = self.study.with_recipe(_changed(self.study.recipe, self.study.dataset, settings))
        if study.dataset.fingerprint == self.dataset.fingerprint:
            return replace(self, study=study, recipe=_changed(self.recipe, self.dataset, settings))
        return replace(self, study=study)

    def with_extras(self, **extras: Any) -> "Work":
        """Keep with the study something that was made from it, such as a search, for its file and its exports."""
        assert self.study is not None
        return replace(self, study=self.study.with_extras(**extras))

    def with_study(self, study: Study) -> "Work":
        """Show a newly trained study, which is no kept run yet.

        Within one table it inherits what needs no training: the scores and subgroups to report, and on the same rows
        and splits the honest scores of the winners that it has adopted.
        """
        before = self.study if self.study and self.study.dataset.table is study.dataset.table else study
        scores = self.scores_to_report(study)
        subgroups = {name: model for name, model in before.extras.subgroups.items() if model in study.results.models}
        kept = [member for member in study.recipe.members if member.name in before.recipe.names]
        winners = before.extras.winners if kept and before.covers(study.dataset, _only(study.recipe, kept)) else ()
        if scores or subgroups or winners:
            study = study.with_extras(scores=scores, subgroups=subgroups, winners=winners)
        return self.showing(study, None)

    def scores_to_report(self, study: Study) -> tuple[str, ...]:
        """The existing scores that a newly trained study takes over: those chosen, or else its table's last study's."""
        table, scores = study.dataset.table, self.views.get("scores")
        if not scores and self.study and self.study.dataset.table is table:
            scores = self.study.extras.scores
        return tuple(name for name in scores or () if str(name) in table.frame.columns)

    def showing(self, study: Study, run: int | None) -> "Work":
        """With this study on show, as part of that run."""
        return replace(self, study=study, run=run, moved_on=False)._followed()

    def _followed(self) -> "Work":
        """Let the study take on every change that its profiles already answer."""
        if self.study is None or not self.up_to_date or self.has_settings_of(self.study):
            return self
        extras, columns = self.study.extras, self.dataset.table.frame.columns
        subgroups = {name: model for name, model in extras.subgroups.items() if name in columns}
        extras = replace(extras, subgroups=subgroups, scores=tuple(one for one in extras.scores if one in columns))
        study = replace(self.study, dataset=self.dataset, recipe=self.recipe, extras=extras)
        return replace(self, study=study, run=None if self.moved_on else self.run)


def updated(values: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """The values with these changes, in which None removes one.

    >>> updated({"row": 3, "repeat": 1}, {"row": None, "cells": "Counts"})
    {'repeat': 1, 'cells': 'Counts'}
    """
    return {key: value for key, value in {**values, **changes}.items() if value is not None}


def _changed(recipe: Recipe, dataset: Dataset, settings: dict[str, Any]) -> Recipe:
    return with_usable_model(replace(recipe, **settings), dataset)


def _same_event(dataset: Dataset, before: Dataset) -> bool:
    """Whether the same values of the same column are the same classes, whatever those are called."""
    shared = dataset.class_of.keys() & before.class_of.keys()
    alike = bool(shared) and all(dataset.class_of[value] == before.class_of[value] for value in shared)
    return alike and (dataset.target, len(dataset.classes)) == (before.target, len(before.classes))


def _only(recipe: Recipe, members: Sequence[Member]) -> Recipe:
    return replace(recipe, members=members, fusions=(), rivals=())


def _with_ended_follow_up(choices: Choices, before: Choices) -> Choices:
    """A column that was the follow-up time is known only afterwards, so it does not come back as a feature."""
    in_use = (choices.time, choices.time_from, choices.target, *choices.roles, *(choices.afterwards or ()))
    if before.time is None or before.time in in_use:
        return choices
    beforehand = choices.beforehand and tuple(name for name in choices.beforehand if name != before.time)
    return replace(choices, afterwards=(*(choices.afterwards or ()), before.time), beforehand=beforehand)
