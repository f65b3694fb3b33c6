"""The table in use, its settings and its study, each kept true to the others. Nothing here calls Streamlit."""

from collections.abc import Sequence
from dataclasses import replace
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
from fusion_lab.ui.state.training import fitted_to, for_any_table

# Whether a member's own columns are given as those that it reads, or as those that it does not.
ONLY, ALL_BUT = "only", "all_but"


class StudyState:
    """``dataset`` and ``recipe`` are what Run would train. ``study`` is the last result, which may be out of date.

    ``refused`` is an upload that gave no dataset; until it does, the table before it stays in use. ``views`` holds
    what is chosen on the results pages, which a saved study keeps, and ``entries`` whatever else was typed or uploaded.
    """

    def __init__(self, source: OpenedTable, recipe: Recipe, study: Study | None) -> None:
        self.source, self.recipe, self.study = source, recipe, study
        self.dataset = study.dataset if study else source.whole
        self.refused: OpenedTable | None = None
        self.views: dict[str, Any] = dict(study.views) if study else {}
        self.entries: dict[str, Any] = {}

    # The table

    def open_source(self, source: OpenedTable) -> None:
        """Take another table, and drop whatever was chosen about the last. One that gave no dataset waits aside."""
        if source.dataset is None:
            self.refused = source
            return
        self.refused, self.views, self.entries = None, {}, {}
        self.recipe = for_any_table(self.recipe, self.whole)
        self._use(source)

    def choose(self, choices: Choices, refused: bool = False) -> None:
        """Change the outcome, the classes or the columns' roles: of the table in use, or of the refused one."""
        if refused and self.refused:
            self.open_source(self.refused.tried(choices))
        else:
            self._use(self.source.chosen(choices))

    def answer(self, afterwards: Sequence[str] = (), beforehand: Sequence[str] = ()) -> None:
        """Say when these columns are known. Scores that are being fused stay so, unless one is known afterwards."""
        source = self.source.chosen(with_answers(self.whole, afterwards, beforehand))
        scores = list(self.dataset.features.columns)
        if self.fuses_scores and not set(scores) & set(afterwards):
            self.source = source
            self.fuse_scores(scores)
        else:
            self._use(source)

    def read_again(self, options: ReadOptions, refused: bool = False) -> None:
        """Read the upload another way. What was chosen stays, unless another sheet makes it another table."""
        source = self.refused if refused and self.refused else self.source
        again = source.read_again(options)
        if source is self.source and again.dataset is not None and not source.is_other_sheet(options):
            self.refused = None
            self._use(again)
        else:
            self.open_source(again)

    def join(self, name: str, data: bytes, options: ReadOptions | None = None) -> None:
        """Add a file or a sheet as a source."""
        self._rejoin((*self._joinable.joined, Joined(name, data, options or ReadOptions())), self._joinable.on)

    def unjoin(self, position: int) -> None:
        left = tuple(one for at, one in enumerate(self._joinable.joined) if at != position)
        self._rejoin(left, self._joinable.on if left else None)

    def join_on(self, column: str | None) -> None:
        self._rejoin(self._joinable.joined, column)

    @property
    def _joinable(self) -> OpenedTable:
        """The table that a join applies to: the one whose join just failed, or else the one in use."""
        return self.refused if self.refused and self.refused.first is self.source.first else self.source

    def _rejoin(self, joined: tuple[Joined, ...], on: str | None) -> None:
        source = self.source.joining(joined, on)
        self.refused = source if source.dataset is None else None
        if source.dataset is not None:
            self._use(source)

    def _use(self, source: OpenedTable) -> None:
        """Take a source's dataset, and drop the settings that do not fit it."""
        before = self.whole
        if self.fuses_scores:
            self.recipe = replace(self.recipe, members=DEFAULT_MEMBERS, reduction=Reduction())
        self.source = source
        self.dataset = dataset = self.whole
        members = [replace(member, columns=self._columns_of(member, before)) for member in self.recipe.members]
        same_event = (dataset.target, dataset.classes) == (before.target, before.classes)
        recipe = replace(self.recipe, members=members, threshold=self.recipe.threshold if same_event else Threshold())
        self.recipe = fitted_to(recipe, dataset)
        self.change(fusions=self.recipe.fusions if self.up_to_date else ())

    def _columns_of(self, member: Member, before: Dataset) -> tuple[str, ...] | None:
        """A member's own columns among today's features. One that reads all but some also reads any new feature."""
        if member.columns is None:
            return None
        wanted = set(member.columns)
        if self.views.get(f"columns_mode_{member.name}") == ALL_BUT:
            wanted |= set(self.dataset.features.columns) - set(before.features.columns)
        return tuple(name for name in self.dataset.features.columns if name in wanted) or None

    @property
    def whole(self) -> Dataset:
        """The source's dataset. It is ``dataset`` too, except while existing scores are being fused."""
        return self.source.whole

    @property
    def fuses_scores(self) -> bool:
        return self.recipe.members[0].entry is GIVEN

    def fuse_scores(self, names: Sequence[str]) -> None:
        """Make columns of probabilities the members, or with no names go back to trained ones."""
        if names:
            self.dataset, self.recipe = as_members(self.whole, names, self.recipe)
            self._follow()
        else:
            self._use(self.source)

    # The recipe and its study

    def change(self, **settings: Any) -> None:
        self.recipe = replace(self.recipe, **settings)
        self._follow()

    def restyle(self, **settings: Any) -> None:
        """Change something that needs no training, in the study on show even if that is out of date."""
        assert self.study is not None
        study = self.study.with_recipe(replace(self.study.recipe, **settings))
        if study.dataset.fingerprint == self.dataset.fingerprint:
            self.recipe = replace(self.recipe, **settings)
        self._show(study)

    def record(self, **extras: Any) -> None:
        """Keep with the study something that was made from it, such as a search, for its file and its exports."""
        assert self.study is not None
        self._show(self.study.with_extras(**extras))

    @property
    def up_to_date(self) -> bool:
        return self.study is not None and self.study.covers(self.dataset, self.recipe)

    def _follow(self) -> None:
        """Let the study take on every change that its profiles already answer."""
        if self.study and self.up_to_date and (self.study.dataset, self.study.recipe) != (self.dataset, self.recipe):
            extras, columns = self.study.extras, self.dataset.table.frame.columns
            subgroups = {name: model for name, model in extras.subgroups.items() if name in columns}
            extras = replace(extras, subgroups=subgroups, scores=tuple(one for one in extras.scores if one in columns))
            self._show(replace(self.study, dataset=self.dataset, recipe=self.recipe, extras=extras))

    def _show(self, study: Study) -> None:
        """Make this the study that the results pages show."""
        self.study = study
