"""One visitor's table, settings and results. Nothing here calls Streamlit."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

from fusion_core.analysis.models import Threshold
from fusion_core.study.archive import looks_like_study
from fusion_core.study.given_scores import as_members
from fusion_core.study.recipe import Recipe
from fusion_core.study.run import Planned
from fusion_core.study.storage import SUFFIX, study_from_bytes
from fusion_core.study.study import Study
from fusion_core.tables import Choices, Dataset
from fusion_core.training.members import DEFAULT_MEMBERS, GIVEN
from fusion_core.training.preparation import Reduction
from fusion_lab.samples import FIRST_SAMPLE, sample_dataset
from fusion_lab.ui.state.jobs import Job, Work
from fusion_lab.ui.state.opened import OpenedTable
from fusion_lab.ui.state.training import SAMPLE_FITS, FitCache, train, train_sample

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
        self._fits.update(study.training.fits(study.dataset))

    def open_source(self, source: OpenedTable) -> None:
        if source.dataset is None:
            self.refused = source
            return
        self.refused, self.views, self.entries = None, {}, {}
        self.cancel_jobs()
        self.recipe = replace(self.recipe, threshold=Threshold())
        self._use(source)

    def choose(self, choices: Choices) -> None:
        """Change the outcome, the classes or the columns' roles."""
        self._use(self.source.chosen(choices))

    def _use(self, source: OpenedTable) -> None:
        """Take a source's dataset, and drop the settings that do not fit it."""
        if self.fuses_scores:
            self.recipe = replace(self.recipe, members=DEFAULT_MEMBERS, reduction=Reduction())
        self.source = source
        self.dataset = self.whole
        features = set(self.dataset.features.columns)
        members = [
            replace(member, columns=tuple(name for name in member.columns or () if name in features) or None)
            for member in self.recipe.members
        ]
        threshold = self.recipe.threshold if len(self.dataset.classes) == 2 else Threshold()
        fusions = self.recipe.fusions if self.study and self.study.covers(self.dataset, self.recipe) else ()
        self.change(members=members, threshold=threshold, fusions=fusions)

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
        if self.study and self.up_to_date:
            return
        if self.study:
            self._fits.update(self.study.training.fits(self.study.dataset))
        work: Work = partial(train, self.dataset, self.recipe, self._fits)
        self.start(TRAINING, "Training", partial(train_sample, self.dataset, self.recipe) if self._public else work)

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
