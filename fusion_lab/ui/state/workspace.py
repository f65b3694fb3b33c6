"""One visitor's table, settings and results. Nothing here calls Streamlit."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

from fusion_core.analysis.models import Threshold
from fusion_core.findings import Remedy
from fusion_core.study.archive import looks_like_study
from fusion_core.study.given_scores import as_members
from fusion_core.study.recipe import Recipe
from fusion_core.study.run import Planned, library_versions
from fusion_core.study.storage import SUFFIX, study_from_bytes
from fusion_core.study.study import Study
from fusion_core.tables import Choices, Dataset, ReadOptions
from fusion_core.training.members import DEFAULT_MEMBERS, GIVEN, Member
from fusion_core.training.preparation import Reduction
from fusion_lab.samples import FIRST_SAMPLE, sample_dataset
from fusion_lab.ui.state import remedies
from fusion_lab.ui.state.jobs import Job, Work
from fusion_lab.ui.state.opened import Joined, OpenedTable
from fusion_lab.ui.state.training import SAMPLE_FITS, FitCache, fitted_to, train, train_sample

T = TypeVar("T")
TRAINING = "training"


class Workspace:
    """``dataset`` and ``recipe`` are what Run would train. ``study`` is the last result, which may be out of date.

    ``refused`` is an upload that gave no dataset; until it does, the table before it stays in use. ``views`` holds
    what is chosen on the results pages, which a saved study keeps, and ``entries`` whatever else was typed or uploaded.
    """

    def __init__(self) -> None:
        self.dataset: Dataset = sample_dataset(FIRST_SAMPLE)
        self.source = OpenedTable.of(self.dataset, FIRST_SAMPLE)
        self.refused: OpenedTable | None = None
        self.recipe = Recipe()
        self.study: Study | None = None
        self.views: dict[str, Any] = {}
        self.entries: dict[str, Any] = {}
        self.jobs: dict[str, Job] = {}
        self._fits = FitCache()
        self._memos: dict[str, tuple[object, Any]] = {}

    # The table

    def open_sample(self, key: str) -> None:
        self.open_source(OpenedTable.of(sample_dataset(key), key))

    def open_file(self, name: str, data: bytes) -> None:
        """A table or a saved study."""
        if not (looks_like_study(data) or name.lower().endswith(SUFFIX)):
            self.open_source(OpenedTable.read(name, data))
            return
        study = study_from_bytes(data)
        self.open_source(OpenedTable.of(study.dataset))
        self.recipe, self.study, self.views = study.recipe, study, dict(study.views)
        self._keep_fits()

    def open_source(self, source: OpenedTable) -> None:
        """Take another table, and drop whatever was chosen about the last. One that gave no dataset waits aside."""
        if source.dataset is None:
            self.refused = source
            return
        self.refused, self.views, self.entries = None, {}, {}
        self.cancel_jobs()
        members = DEFAULT_MEMBERS if self.fuses_scores else [replace(one, columns=None) for one in self.recipe.members]
        self.recipe = replace(self.recipe, members=members, reduction=Reduction(), threshold=Threshold(), fusions=())
        self._use(source)

    def choose(self, choices: Choices, refused: bool = False) -> None:
        """Change the outcome, the classes or the columns' roles: of the table in use, or of the refused one."""
        if refused and self.refused:
            self.open_source(self.refused.tried(choices))
        else:
            self._use(self.source.chosen(choices))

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
        """A join that failed waits aside like any refused file, so that its key column can still be chosen."""
        return self.refused if self.refused and self.refused.first is self.source.first else self.source

    def _rejoin(self, joined: tuple[Joined, ...], on: str | None) -> None:
        source = self.source.joining(joined, on)
        self.refused = source if source.dataset is None else None
        if source.dataset is not None:
            self._use(source)

    def apply(self, remedy: Remedy, refused: bool = False) -> None:
        """Do what a complete remedy says: to the table in use and the recipe, or to the refused file."""
        source = self.refused if refused and self.refused else self.source
        if remedy.action == "rerun":
            self.run()
        elif remedy.action == "join_on":
            self.join_on(remedy.columns[0])
        elif remedy.action in remedies.READING:
            self.read_again(remedies.mended_options(source.options, remedy), refused)
        elif remedy.action in remedies.TRAINING:
            self.recipe = remedies.mended_recipe(self.recipe, remedy)
            self._follow()
        else:
            self.choose(remedies.mended_choices(source.choices, source.dataset, remedy), refused)

    def can_apply(self, remedy: Remedy, refused: bool = False) -> bool:
        source = self.refused if refused and self.refused else self.source
        if remedy.action == "percentages" or remedies.button_label(remedy) is None:
            return False
        return source.data is not None if remedy.action in remedies.READING else source.first is not None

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
        if self.views.get(f"columns_mode_{member.name}") == "All but these":
            wanted |= set(self.dataset.features.columns) - set(before.features.columns)
        return tuple(name for name in self.dataset.features.columns if name in wanted) or None

    @property
    def whole(self) -> Dataset:
        """The source's dataset. It is ``dataset`` too, except while existing scores are being fused."""
        assert self.source.dataset is not None
        return self.source.dataset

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
        self.study = study

    def record(self, **extras: Any) -> None:
        """Keep with the study something that was made from it, such as a search, for its file and its exports."""
        assert self.study is not None
        self.study = self.study.with_extras(**extras)

    @property
    def up_to_date(self) -> bool:
        return self.study is not None and self.study.covers(self.dataset, self.recipe)

    def _follow(self) -> None:
        """Let the study take on every change that its profiles already answer."""
        if self.study and self.up_to_date and (self.study.dataset, self.study.recipe) != (self.dataset, self.recipe):
            self.study = replace(self.study, dataset=self.dataset, recipe=self.recipe)

    @property
    def _public(self) -> bool:
        return self.source.sample is not None and self.dataset is sample_dataset(self.source.sample)

    def planned(self) -> Planned:
        """What Run would do. It raises if the recipe does not fit the table."""
        fits = SAMPLE_FITS if self._public else self._fits
        return self.memo("plan", (self.dataset, self.recipe), lambda: Planned(self.dataset, self.recipe, fits))

    def run(self) -> None:
        """Train in the background, unless the study already answers the recipe."""
        if self.up_to_date and not self.from_other_versions:
            return
        self._keep_fits()
        work: Work = partial(train, self.dataset, self.recipe, self._fits)
        self.start(TRAINING, "Training", partial(train_sample, self.dataset, self.recipe) if self._public else work)

    @property
    def from_other_versions(self) -> bool:
        """Whether the study was trained with other libraries than today's, so that Run trains it anew."""
        return self.study is not None and self.study.training.versions != library_versions()

    def _keep_fits(self) -> None:
        if self.study and not self.from_other_versions:
            self._fits.update(self.study.training.fits(self.study.dataset))

    def collect(self) -> None:
        """Take the study of a finished training."""
        if (job := self.jobs.get(TRAINING)) and not job.running and job.result:
            self.study = self.jobs.pop(TRAINING, job).result
            self._follow()

    # Other work

    def start(self, name: str, label: str, work: Work, basis: object = None) -> None:
        """A visitor has one job of each name, so this replaces any other."""
        if name in self.jobs:
            self.jobs[name].cancel()
        self.jobs[name] = Job(label, work, basis)

    def cancel_jobs(self) -> None:
        jobs, self.jobs, self._memos = self.jobs, {}, {}
        for job in jobs.values():
            job.cancel()

    def memo(self, name: str, basis: object, compute: Callable[[], T]) -> T:
        """The last value of that name, computed again only when its ``basis`` has changed."""
        memo = self._memos.get(name)
        if memo is None or memo[0] != basis:
            memo = self._memos[name] = basis, compute()
        return memo[1]

    @property
    def nbytes(self) -> int:
        """Roughly what this visitor alone holds. A study's profiles take about as much again as its fits."""
        uploads = sum(source.nbytes for source in (self.source, self.refused) if source and not source.sample)
        new_patients = self.entries.get("new_file", ("", b""))[1]
        return uploads + 4 * len(new_patients) + 3 * self._fits.nbytes
