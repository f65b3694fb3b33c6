"""All that the server holds for one visitor: the snapshot of their work, its history, and their background jobs."""

import threading
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from hashlib import sha256
from typing import Any, TypeVar

from fusion_core.findings import FusionError, Remedy
from fusion_core.study.archive import looks_like_study
from fusion_core.study.limits import MOST_UNPACKED, MOST_UNPACKED_WHEN_SHARED
from fusion_core.study.naming import study_name
from fusion_core.study.recipe import Recipe
from fusion_core.study.run import Planned
from fusion_core.study.storage import SUFFIX, study_from_bytes
from fusion_core.study.study import Study
from fusion_core.tables import Choices, Dataset, ReadOptions
from fusion_core.tables.review import with_answers
from fusion_lab.ui.server import serving
from fusion_lab.ui.server.jobs import Job, Task
from fusion_lab.ui.state import history, remedies, sample_cache
from fusion_lab.ui.state.batch import Batch
from fusion_lab.ui.state.memory import bytes_held
from fusion_lab.ui.state.opened import Joined, OpenedTable
from fusion_lab.ui.state.runs import KeptRun, Runs
from fusion_lab.ui.state.snapshot import Snapshot, training_of
from fusion_lab.ui.state.training import FitCache, Preview, train
from fusion_lab.ui.state.work import Work, updated

T = TypeVar("T")
TRAINING, MANY = "training", "many"


def _is_study(name: str, data: bytes) -> bool:
    return looks_like_study(data) or name.lower().endswith(SUFFIX)


class Workspace:
    """Pages read the work through this, and every change replaces ``snapshot`` as a whole.

    ``ordered`` names the downloads on their way. ``stopped`` names the table whose training an action cut short.
    """

    def __init__(self) -> None:
        source, recipe, study = sample_cache.starting_point()
        work = Work(source, study.dataset if study else source.whole, recipe, study)
        self.snapshot = Snapshot(replace(work, views=study.views) if study else work)
        self.batch: Batch | None = None
        self.jobs: dict[str, Job] = {}
        self.ordered: dict[str, str] = {}
        self.stopped = ""
        self._lock = threading.RLock()
        self._history: deque[history.Step] = deque(maxlen=history.UNDO_STEPS)
        self._fits, self._preview = FitCache(), Preview()
        self._memos: dict[str, tuple[object, Any]] = {}
        self._start = work
        self._linked: Work | None = None
        if study and not source.sample:
            self._step(lambda now: now.keeping_study(source))
            self.mark_saved(study)
        self._runs_at_start = len(self.runs)

    @property
    def work(self) -> Work:
        return self.snapshot.work

    @property
    def runs(self) -> Runs:
        return self.snapshot.runs

    @property
    def set_aside(self) -> Work | None:
        return self.snapshot.set_aside

    @property
    def source(self) -> OpenedTable:
        return self.snapshot.work.source

    @property
    def whole(self) -> Dataset:
        return self.snapshot.work.whole

    @property
    def dataset(self) -> Dataset:
        return self.snapshot.work.dataset

    @property
    def recipe(self) -> Recipe:
        return self.snapshot.work.recipe

    @property
    def study(self) -> Study | None:
        return self.snapshot.work.study

    @property
    def refused(self) -> OpenedTable | None:
        return self.snapshot.work.refused

    @property
    def views(self) -> Mapping[str, Any]:
        return self.snapshot.work.views

    @property
    def entries(self) -> Mapping[str, Any]:
        return self.snapshot.work.entries

    @property
    def on_runs(self) -> Mapping[str, Any]:
        return self.snapshot.on_runs

    @property
    def up_to_date(self) -> bool:
        return self.snapshot.work.up_to_date

    @property
    def fuses_scores(self) -> bool:
        return self.snapshot.work.fuses_scores

    @property
    def run_in_use(self) -> KeptRun | None:
        return self.snapshot.run_of(self.work)

    @property
    def is_as_it_started(self) -> bool:
        return self.work.has_settings_of(self._start)

    @property
    def has_work(self) -> bool:
        """Whether the visitor has given or changed anything that they would miss."""
        given = self.refused or self.entries or self.runs.tables or self.set_aside or self.batch
        undoable = any(work.source.sample is None or work.entries for work in self._earlier_work)
        return bool(given) or undoable or not self.is_as_it_started or len(self.runs) != self._runs_at_start

    @property
    def _earlier_work(self) -> list[Work]:
        return [step.before.work for step in list(self._history)]

    def clear(self) -> None:
        """Stop all work and let go of everything, whoever may still hold this workspace."""
        self.cancel_jobs()
        vars(self).update(vars(Workspace()))

    # Changing, and undoing

    def _step(self, change: Callable[[Snapshot], Snapshot]) -> None:
        with self._lock:
            self.snapshot = change(self.snapshot)

    def _edit(self, change: Callable[[Work], Work]) -> None:
        self._step(lambda now: now.with_work(change(now.work)))

    @contextmanager
    def choice(self, page: str = "", text_box: str | None = None) -> Iterator[None]:
        """One action of the visitor's, on that page. It is one step to undo, and if refused, none of it happens.

        Typing on in the same ``text_box`` continues the last step.
        """
        with self._lock:
            self.collect()  # lest the action discard a training that has just ended
            before, training = self.snapshot, self.jobs.get(TRAINING)
            try:
                yield
            except FusionError:
                # An earlier refusal that the action dismissed stays so, lest two errors show at once.
                self.snapshot = before if self.refused else replace(before, work=replace(before.work, refused=None))
                raise
            continues = text_box is not None and self.can_undo and self._history[-1].text_box == text_box
            if history.is_a_choice(before, self.snapshot) and not continues:
                self._history.append(history.Step(before, self.snapshot, page, training, text_box))

    @property
    def can_undo(self) -> bool:
        return bool(self._history)

    def undo(self) -> str:
        """Take back the last choice, and return the page that it was made on. A run that has ended since is kept."""
        with self._lock:
            if not self._history:
                return ""
            self.collect()
            step = self._history.pop()
            if not self.work.has_settings_of(step.before.work):
                self._memos = {}
                if self.jobs.get(TRAINING) is not step.training:  # it trains the settings that are taken back
                    self._stop_training()
            self.snapshot = history.undone(self.snapshot, step)
            return step.page

    def set_views(self, changes: Mapping[str, Any]) -> None:
        """Change what the pages show, by the keys of their controls. None restores a default."""
        self._edit(lambda work: replace(work, views=updated(work.views, changes)))

    def set_entries(self, changes: Mapping[str, Any]) -> None:
        """Keep what was typed or uploaded beside the table. None removes an entry."""
        self._edit(lambda work: replace(work, entries=updated(work.entries, changes)))

    def set_on_runs(self, changes: Mapping[str, Any]) -> None:
        self._step(lambda now: replace(now, on_runs=updated(now.on_runs, changes)))

    def choose(self, choices: Choices, refused: bool = False) -> None:
        """Change the outcome, the classes or the columns' roles: of the table in use, or of the refused one."""
        if refused and self.refused:
            self.open_source(self.refused.tried(choices))
        else:
            self._edit(lambda work: work.with_choices(choices))

    def answer(self, afterwards: Sequence[str] = (), beforehand: Sequence[str] = ()) -> None:
        self._edit(lambda work: work.with_answers(afterwards, beforehand))

    def read_again(self, options: ReadOptions, refused: bool = False) -> None:
        work = self.work.read_again(options, refused)
        if work.source.identity != self.source.identity:
            self._leave_table()
        self._edit(lambda _: work)

    def join(self, name: str, data: bytes, options: ReadOptions | None = None) -> None:
        """Add a file or a sheet as a source."""
        table, added = self.work.joinable, Joined(name, data, options or ReadOptions())
        if added not in table.joined:
            self._edit(lambda work: work.joining((*table.joined, added), table.on))

    def unjoin(self, joined: Joined) -> None:
        table = self.work.joinable
        self._edit(lambda work: work.joining(tuple(one for one in table.joined if one != joined), table.on))

    def join_sheet(self, joined: Joined, sheet: str | None) -> None:
        """Take another sheet of a joined workbook."""
        table, other = self.work.joinable, joined._replace(options=replace(joined.options, sheet=sheet))
        self._edit(lambda work: work.joining(tuple(other if one == joined else one for one in table.joined), table.on))

    def join_on(self, column: str | None) -> None:
        self._edit(lambda work: work.joining(work.joinable.joined, column))

    def dismiss_refused(self) -> None:
        self._edit(lambda work: replace(work, refused=None))

    def fuse_scores(self, names: Sequence[str]) -> None:
        self._edit(lambda work: work.fusing(names))

    def change(self, **settings: Any) -> None:
        self._edit(lambda work: work.with_settings(**settings))

    def restyle(self, **settings: Any) -> None:
        self._edit(lambda work: work.restyled(**settings))

    def record(self, **extras: Any) -> None:
        """Keep something that was made from the study on show, which becomes a kept run if it is none yet."""
        with self._lock:
            self._keep_shown_study()
            self._edit(lambda work: work.with_extras(**extras))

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
        self._edit(lambda work: work.with_table(source))

    def follow_link(self, sample: str, recipe: Recipe) -> None:
        """Open a sample with these settings, and set the visitor's own work aside."""
        earlier = self.set_aside
        if self.has_work and not (earlier and self.source.sample) and not self._is_as_a_link_left_it:
            earlier = self.work
        self._leave_table()
        source = sample_cache.sample_table(sample)
        self._linked = linked = Work(source, source.whole, recipe)
        self._step(lambda now: replace(now, work=linked, set_aside=earlier))

    @property
    def _is_as_a_link_left_it(self) -> bool:
        return self._linked is not None and not self.entries and self.work.has_settings_of(self._linked)

    def go_back(self) -> None:
        """Return to the work that a sample's link replaced."""
        if earlier := self.set_aside:
            self._leave_table()
            self._step(lambda now: replace(now, work=earlier))

    def _stop_training(self) -> None:
        job = self.jobs.get(TRAINING)
        if job and job.running and not self.source.sample:
            self.stopped = self.source.title
        self._cancel(TRAINING)

    def dismiss_stopped(self) -> None:
        self.stopped = ""

    def _leave_table(self) -> None:
        self._stop_training()
        self.cancel_jobs(but=(MANY, *(f"download_{name}" for name in self.ordered)))
        self._step(Snapshot.leaving_table)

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
            self._edit(lambda work: work.with_settings(**remedies.mended_settings(work.recipe, remedy)))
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
        self.dismiss_stopped()
        self._edit(lambda work: replace(work, source=work.source.list_shown()))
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
        job = self.jobs.get(TRAINING)
        return self._preview.study if job and job.running else None

    def run_if_sample(self) -> None:
        """Start training if a sample is in use and has no results yet. Home's sample does not wait for a cluster."""
        was_removed = self.work.run is not None and self.study is None
        if self.study is None and not was_removed and self.source.sample and TRAINING not in self.jobs:
            self.run(pooled=not (self.is_as_it_started and serving.has_cluster()))

    def collect(self) -> None:
        """Take the studies of finished trainings."""
        with self._lock:
            if (job := self.jobs.get(TRAINING)) and not job.running and job.result:
                self._take(job.basis, self.jobs.pop(TRAINING).result)
            while self.batch and self.batch.finished:
                source, study = self.batch.finished.popleft()
                self.snapshot = self.snapshot.adding_run(source, study, training_of(source, study), compared=True)

    def _take(self, source: OpenedTable, study: Study) -> None:
        self._edit(lambda work: work.with_study(study))
        self._keep_run(self.source if self.up_to_date else source)

    # Runs

    def _keep_run(self, source: OpenedTable, asked: bool = False) -> None:
        """The sample study that greets everyone is no run of the visitor's, until they press Run for it."""
        if asked or not (source.sample and self.is_as_it_started):
            self._step(lambda now: now.keeping_study(source))

    def _keep_shown_study(self) -> None:
        """Make a kept run of a study that needed no training, such as a run's with one classifier fewer."""
        if self._shows_unkept_study:
            self._keep_run(self.source, asked=True)

    @property
    def _shows_unkept_study(self) -> bool:
        return self.up_to_date and self.run_in_use is None and not self.source.sample

    @property
    def shows_unsaved_study(self) -> bool:
        """Whether the study on show is of the visitor's own table, and no file holds it as it now is."""
        return self._shows_unkept_study or self.run_in_use in self.unsaved_runs

    def on_show(self) -> str:
        """The study that the results pages show, in a few words."""
        if self.study is None or ((job := self.jobs.get(TRAINING)) and job.running):
            return f"{'Sample' if self.source.sample else 'Your study'}: {study_name(self.dataset, self.recipe)}"
        run, start = self.runs.get(self.work.run), self._start
        source = run.source if run else self.source if self.up_to_date else start.source
        if source.sample:
            whose = "Sample"
        elif start.study and self.study.training is start.study.training:
            whose = "Starting study"
        else:
            whose = "Your study"
        return f"{whose}: {self.runs.name_of(self.study)}"

    @property
    def unsaved_runs(self) -> list[KeptRun]:
        """The runs on the visitor's own tables that no file holds as they now are."""
        return [run for run in self.runs if not run.saved and not run.source.sample]

    def mark_saved(self, study: Study) -> None:
        if study is self.study:
            self._keep_shown_study()
        for run in self.runs:
            if run.study is study:
                self.change_run(run.number, saved=True)

    def change_run(self, number: int, **changes: Any) -> None:
        self._step(lambda now: replace(now, runs=now.runs.changing(number, **changes)))

    def rename_run(self, number: int, title: str) -> None:
        self._step(lambda now: replace(now, runs=now.runs.renaming(number, title)))

    def is_open(self, run: KeptRun) -> bool:
        """Whether opening this run would change nothing."""
        return run is self.run_in_use and self.work.has_settings_of(run.study) and not self.work.moved_on

    def return_to(self, number: int) -> None:
        if (run := self.runs.get(number)) and self.is_open(run):
            return
        self._leave_table()
        self._step(lambda now: now.opening_run(number))

    def remove_run(self, number: int) -> None:
        self._step(lambda now: now.without_run(number))
        self._memos = {}

    def add_to_runs(self, name: str, data: bytes) -> OpenedTable | None:
        """Add a saved study to the runs, or a table to those that a batch can run, and return the table."""
        if _is_study(name, data):
            self.change_run(self._add_study(data), compared=True)
            return None
        source = OpenedTable.read(name, data)
        if source.dataset is None:
            raise FusionError(source.error)
        self._offer(self.own_tables().get(source.identity, source))
        return source

    def _offer(self, source: OpenedTable) -> None:
        self._step(lambda now: replace(now, runs=now.runs.with_table(source)))

    def remove_tables(self) -> None:
        self._step(lambda now: replace(now, runs=replace(now.runs, tables=())))

    def _add_study(self, data: bytes) -> int:
        """Keep a saved study as a run, and return its number."""
        origin = sha256(data).hexdigest()
        if self.runs.made_by(origin) is None:
            study = study_from_bytes(data, MOST_UNPACKED_WHEN_SHARED if serving.is_shared() else MOST_UNPACKED)
            self._step(lambda now: now.adding_run(OpenedTable.of(study.whole), study, origin, saved=True))
        run = self.runs.made_by(origin)
        assert run is not None
        return run.number

    def own_tables(self) -> dict[str, OpenedTable]:
        """The visitor's tables by their identity, each as it was last set up."""
        sources = (*(run.source for run in self.runs), *self.runs.tables, self.source)
        return {one.identity: one for one in sources if not sample_cache.is_public(one, one.whole)}

    def answer_for(self, source: OpenedTable, afterwards: Sequence[str] = (), beforehand: Sequence[str] = ()) -> None:
        """Say when these columns of one of the visitor's tables are known."""
        if source is self.source:
            self.answer(afterwards, beforehand)
        else:
            self._offer(source.chosen(with_answers(source.whole, afterwards, beforehand)))

    def plan_many(self, sources: Sequence[OpenedTable], schemes: Sequence[str | int]) -> Batch:
        return Batch(self.work, sources, schemes, self._fits)

    def run_many(self, sources: Sequence[OpenedTable], schemes: Sequence[str | int]) -> None:
        self.collect()
        self.batch = batch = self.plan_many(sources, schemes)
        self.start(MANY, f"Making {batch.total} runs" if batch.total > 1 else "Making the run", batch)

    # Background work

    def start(self, name: str, label: str, work: Task, basis: object = None, pooled: bool = True) -> None:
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
        works = [self.work, *filter(None, [self.set_aside]), *self._earlier_work]
        files = sum(len(job.result) for job in list(self.jobs.values()) if isinstance(job.result, bytes))
        return bytes_held(works, self.runs) + files + self._fits.nbytes
