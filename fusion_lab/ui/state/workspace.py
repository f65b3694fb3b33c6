"""All that the server holds for one visitor: their desk, their runs and their background work."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeVar

from fusion_core.findings import FusionError, Remedy
from fusion_core.study.archive import looks_like_study
from fusion_core.study.naming import study_name
from fusion_core.study.recipe import Recipe
from fusion_core.study.run import Planned
from fusion_core.study.storage import SUFFIX, study_from_bytes
from fusion_core.study.study import Study
from fusion_core.tables.review import with_answers
from fusion_lab.ui.state import remedies, sample_cache, serving
from fusion_lab.ui.state.batch import Batch
from fusion_lab.ui.state.jobs import Job, Work
from fusion_lab.ui.state.opened import OpenedTable
from fusion_lab.ui.state.runs import KeptRun, Runs
from fusion_lab.ui.state.study_state import StudyState
from fusion_lab.ui.state.training import FitCache, Preview, train

T = TypeVar("T")
TRAINING, MANY = "training", "many"


def _is_study(name: str, data: bytes) -> bool:
    return looks_like_study(data) or name.lower().endswith(SUFFIX)


class Workspace(StudyState):
    """``ordered`` names the downloads on their way, and ``set_aside`` is the work that a link took the place of."""

    def __init__(self) -> None:
        super().__init__(*sample_cache.starting_point())
        self.runs = Runs()
        self.batch: Batch | None = None
        self.jobs: dict[str, Job] = {}
        self.ordered: dict[str, str] = {}
        self.set_aside: StudyState | None = None
        self._fits, self._preview = FitCache(), Preview()
        self._memos: dict[str, tuple[object, Any]] = {}
        self._start = self.dataset, self.recipe
        if self.study:
            self._keep_run(self.source)
        for run in self.runs:
            self.runs.recall_title(run)
        self._runs_at_start = len(self.runs)

    @property
    def is_as_it_started(self) -> bool:
        return (self.dataset, self.recipe) == self._start

    @property
    def has_work(self) -> bool:
        """Whether the visitor has given or changed anything that they would miss."""
        given = self.refused or self.entries or self.runs.tables or self.set_aside or self.batch
        return bool(given) or not self.is_as_it_started or len(self.runs) != self._runs_at_start

    def clear(self) -> None:
        """Stop all work and let go of everything, whoever may still hold this workspace."""
        self.cancel_jobs()
        vars(self).update(vars(Workspace()))

    # Opening

    def open_sample(self, key: str) -> None:
        self.open_source(sample_cache.sample_table(key))
        self.change(validation=sample_cache.sample_recipe(key, self.recipe).validation)

    def open_file(self, name: str, data: bytes) -> None:
        """Open an uploaded table or saved study."""
        if _is_study(name, data):
            self.return_to(self._add_study(data))
        else:
            self.open_source(OpenedTable.read(name, data))

    def open_source(self, source: OpenedTable) -> None:
        if source.dataset is not None:
            self._leave_table()
        super().open_source(source)

    def follow_link(self, sample: str, recipe: Recipe) -> None:
        earlier = self.set_aside
        if self.has_work and not (earlier and self.source.sample):
            earlier = StudyState(self.source, self.recipe, self.study)
            earlier.dataset, earlier.views, earlier.entries = self.dataset, self.views, self.entries
        self.open_sample(sample)
        self.recipe, self.study, self.set_aside = recipe, None, earlier

    def go_back(self) -> None:
        """Return to the work that a sample's link replaced."""
        if earlier := self.set_aside:
            self._leave_table()
            vars(self).update(vars(earlier))

    def _leave_table(self) -> None:
        self.cancel_jobs(but=(MANY, *(f"download_{name}" for name in self.ordered)))
        self.set_aside = None

    def apply(self, remedy: Remedy, refused: bool = False) -> None:
        """Do what a complete remedy says: to the table in use and the recipe, or to the refused file."""
        source = self.refused if refused and self.refused else self.source
        if remedy.action == "rerun":
            self.run()
        elif remedy.action == "afterwards" and source is self.source:
            self.answer(afterwards=remedy.columns)
        elif remedy.action == "beforehand" and source is self.source:
            self.answer(beforehand=remedy.columns)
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
        if remedies.button_label(remedy) is None:
            return False
        return source.data is not None if remedy.action in remedies.READING else source.first is not None

    # Training

    @property
    def _public(self) -> bool:
        return sample_cache.is_public(self.source, self.dataset)

    @property
    def from_other_versions(self) -> bool:
        """Whether the study was trained with other libraries than today's, so that Run trains it anew."""
        return self.study is not None and not self.study.training.is_current

    def _usable_fits(self) -> FitCache:
        if self._public:
            return sample_cache.SAMPLE_FITS
        if self.study and not self.from_other_versions:
            self._fits.update(self.study.training.fits(self.study.dataset))
        return self._fits

    def planned(self) -> Planned:
        """What Run would do. It raises if the recipe does not fit the table."""
        basis = self.dataset, self.recipe
        return self.memo("plan", basis, lambda: Planned(self.dataset, self.recipe, self._usable_fits()))

    def run(self, pooled: bool = True) -> None:
        """Train in the background, unless the study already answers the recipe. Either way the run is kept."""
        self.source = self.source.list_shown()
        if self.up_to_date and not self.from_other_versions:
            self._keep_run(self.source, asked=True)
        elif self._public and (ready := sample_cache.ready_study(self.dataset, self.recipe)):
            self._cancel(TRAINING)
            self._take(self.source, ready)
        elif self._public:
            self._preview = sample_cache.preview_of(self.dataset, self.recipe)
            work = partial(sample_cache.train_sample, self.dataset, self.recipe)
            self.start(TRAINING, "Training", work, self.source, pooled)
        else:
            self._preview = Preview()
            work = partial(train, self.dataset, self.recipe, self._usable_fits(), self._preview)
            self.start(TRAINING, "Training", work, self.source)

    @property
    def provisional(self) -> Study | None:
        """While training goes on, its first repeat: for curves and matrices, and never for a verdict or an export."""
        return self._preview.study if (job := self.jobs.get(TRAINING)) and job.running else None

    def run_if_sample(self) -> None:
        """Start training if a sample is in use and has no results yet. Home's sample does not wait for a cluster."""
        if self.study is None and self.source.sample and TRAINING not in self.jobs:
            self.run(pooled=not (self.is_as_it_started and serving.has_cluster()))

    def collect(self) -> None:
        """Take the studies of finished trainings."""
        if (job := self.jobs.get(TRAINING)) and not job.running and job.result:
            self._take(job.basis, self.jobs.pop(TRAINING, job).result)
            self._follow()
        while self.batch and self.batch.finished:
            self.runs.keep(*self.batch.finished.popleft(), in_use=self.study).compared = True

    def _take(self, source: OpenedTable, study: Study) -> None:
        """Show a new study. Which scores and subgroups to report needs no training, so it passes on within a table."""
        before = self.study.extras if self.study and self.study.dataset.table is study.dataset.table else study.extras
        columns = study.dataset.table.frame.columns
        scores = tuple(name for name in self.views.get("scores") or before.scores if str(name) in columns)
        subgroups = {name: model for name, model in before.subgroups.items() if model in study.results.models}
        self.study = study.with_extras(scores=scores, subgroups=subgroups) if scores or subgroups else study
        self._keep_run(source)

    # Runs

    def _keep_run(self, source: OpenedTable, asked: bool = False) -> None:
        """The sample study that greets everyone is no run of the visitor's, until they press Run for it."""
        assert self.study is not None
        if asked or not (source.sample and self.is_as_it_started):
            self.runs.keep(source, self.study).views = self.views

    def _show(self, study: Study) -> None:
        super()._show(study)
        self.runs.update(study)

    def on_show(self) -> str:
        """The study that the results pages show, in a few words."""
        if self.study is None or ((job := self.jobs.get(TRAINING)) and job.running):
            return f"{'Sample' if self.source.sample else 'Your study'}: {study_name(self.dataset, self.recipe)}"
        run = self.runs.find(self.study)
        source = run.source if run else self.source if self.up_to_date else None
        given = self.study.dataset is self._start[0]
        whose = "Sample" if (source.sample if source else given) else "Starting study" if given else "Your study"
        return f"{whose}: {self.runs.name_of(self.study)}"

    def return_to(self, run: KeptRun) -> None:
        self._leave_table()
        self.source, self.dataset, self.recipe, self.study = run.source, run.study.dataset, run.study.recipe, run.study
        self.refused, self.views, self.entries = None, run.views, {}

    def remove_run(self, run: KeptRun) -> None:
        """Forget a run. If the results pages show it, they are emptied, but its table stays in use."""
        if self.runs.find(self.study) is run:
            self.study = None
        self.runs.remove(run)
        self.runs.dropped.clear()
        self._memos = {}

    def add_to_runs(self, name: str, data: bytes) -> None:
        """Add a saved study to the runs, or a table to those that a batch can run. The table in use stays."""
        if _is_study(name, data):
            self._add_study(data).compared = True
        elif (source := OpenedTable.read(name, data)).dataset is None:
            raise FusionError(source.error)
        else:
            self.runs.add_table(source)

    def _add_study(self, data: bytes) -> KeptRun:
        study = study_from_bytes(data)
        run = self.runs.keep(OpenedTable.of(study.whole), study, in_use=self.study)
        run.views = dict(study.views)
        self.runs.recall_title(run)
        return run

    def own_tables(self) -> dict[str, OpenedTable]:
        """The visitor's tables by title, each as it was last set up."""
        sources = (*(run.source for run in self.runs), *self.runs.tables, self.source)
        return {source.title: source for source in sources if not sample_cache.is_public(source, source.whole)}

    def answer_for(self, source: OpenedTable, afterwards: Sequence[str] = (), beforehand: Sequence[str] = ()) -> None:
        """Say when these columns of one of the visitor's tables are known."""
        if source is self.source:
            self.answer(afterwards, beforehand)
        else:
            self.runs.add_table(source.chosen(with_answers(source.whole, afterwards, beforehand)))

    def plan_many(self, sources: Sequence[OpenedTable], schemes: Sequence[str]) -> Batch:
        return Batch(self, sources, schemes, self._fits)

    def run_many(self, sources: Sequence[OpenedTable], schemes: Sequence[str]) -> None:
        self.collect()
        self.batch = batch = self.plan_many(sources, schemes)
        self.start(MANY, f"Making {batch.total} runs" if batch.total > 1 else "Making the run", batch)

    # Background work

    def start(self, name: str, label: str, work: Work, basis: object = None, pooled: bool = True) -> None:
        """Start a background job, and cancel the visitor's earlier one of that name."""
        self._cancel(name)
        self.jobs[name] = Job(label, work, basis, pooled)

    def _cancel(self, name: str) -> None:
        if job := self.jobs.pop(name, None):
            job.cancel()

    def cancel_jobs(self, but: Sequence[str] = ()) -> None:
        self._memos = {}
        for name in self.jobs.keys() - but:
            self._cancel(name)

    def memo(self, name: str, basis: object, compute: Callable[[], T]) -> T:
        """The last value of that name, computed again only when its ``basis`` has changed."""
        memo = self._memos.get(name)
        if memo is None or memo[0] != basis:
            memo = self._memos[name] = basis, compute()
        return memo[1]

    @property
    def nbytes(self) -> int:
        """Roughly the memory that is held for this visitor alone."""
        if not self.has_work:
            return 0
        sources = (self.source, self.refused, self.set_aside and self.set_aside.source)
        uploads = sum(source.nbytes for source in sources if source and source.data)
        files = sum(len(job.result) for job in list(self.jobs.values()) if isinstance(job.result, bytes))
        return uploads + files + 4 * _bytes_in(list(self.entries.values())) + self._fits.nbytes + self.runs.nbytes


def _bytes_in(entry: object) -> int:
    """The size of the uploads in an entry."""
    if isinstance(entry, tuple | list):
        return sum(map(_bytes_in, entry))
    return len(entry) if isinstance(entry, bytes) else 0
