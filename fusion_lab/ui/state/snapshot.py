"""All that a visitor would miss, as one value: their work, their runs, and the work that a link set aside."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from fusion_core.findings import FusionError
from fusion_core.study.study import Study
from fusion_lab.text.ranks import saved_name
from fusion_lab.ui.state.opened import OpenedTable
from fusion_lab.ui.state.runs import KeptRun, Runs
from fusion_lab.ui.state.work import Work


def training_of(source: OpenedTable, study: Study) -> object:
    """The origin of a trained run: two with the same are the very same result."""
    dataset, extras = study.dataset, study.extras
    made = extras.search, extras.winners, extras.validations, list(extras.importance), extras.subgroups, extras.scores
    return source.identity, dataset.fingerprint, dataset.choices, study.recipe, study.training.versions, made


@dataclass(frozen=True)
class Snapshot:
    """Each method returns the next snapshot. Only the run that the work belongs to ever follows a change.

    ``on_runs`` holds what is chosen on the page Runs.
    """

    work: Work
    runs: Runs = field(default_factory=Runs)
    set_aside: Work | None = None
    on_runs: Mapping[str, Any] = field(default_factory=dict)

    def run_of(self, work: Work) -> KeptRun | None:
        """The run that the work's study belongs to. With other members it is another run, which Run would keep."""
        run = self.runs.get(work.run)
        if run is None or work.study is None or run.study.recipe.members != work.study.recipe.members:
            return None
        return run

    def with_work(self, work: Work) -> "Snapshot":
        runs, run = self.runs, self.run_of(work)
        if run is None or work.study is None:
            return replace(self, work=work)
        study = work.study
        if self.work.run == run.number and self.run_of(self.work) is None:  # it has the run's members again
            same = (study.dataset, study.recipe) == (run.study.dataset, run.study.recipe)
            study = run.study if same else replace(study, extras=run.study.extras)
        if study is not run.study:
            source = work.source if study.dataset is work.dataset else run.source
            runs = runs.changing(run.number, source=source, study=study, origin=None, saved=False)
        if not work.moved_on and (run.views is not work.views or run.entries is not work.entries):
            runs = runs.changing(run.number, views=work.views, entries=work.entries)
        return replace(self, work=work if study is work.study else replace(work, study=study), runs=runs)

    def leaving_table(self) -> "Snapshot":
        """Before another table is opened: remember how this one was set up, if a batch could run it."""
        source, runs = self.work.source, self.runs
        offered = {table.identity for table in (*runs.tables, *(run.source for run in runs))}
        if source.identity in offered and not source.sample:
            with suppress(FusionError):  # without room, a batch runs it as its last run had it
                runs = runs.with_table(source)
        return replace(self, runs=runs, set_aside=None)

    def keeping_study(self, source: OpenedTable) -> "Snapshot":
        """Make the study on show a kept run, unless it is one."""
        work = self.work
        if work.study is None or self.run_of(work):
            return self
        origin = training_of(source, work.study)
        runs = self.runs.adding(source, work.study, origin)
        run = runs.made_by(origin)
        assert run is not None
        runs = runs.changing(run.number, source=source, study=work.study)
        views, entries = {**run.views, **work.views}, {**run.entries, **work.entries}
        work = replace(work, run=run.number, views=views, entries=entries, moved_on=False)
        return replace(self, work=work, runs=runs.changing(run.number, views=views, entries=entries))

    def adding_run(self, source: OpenedTable, study: Study, origin: object, **fields: bool) -> "Snapshot":
        """Keep a run beside the work, under the name that it was saved with if that is free."""
        runs = self.runs.adding(source, study, origin, self.work.run)
        run = runs.made_by(origin)
        assert run is not None
        if (title := saved_name(study)) and not run.title:
            with suppress(FusionError):
                runs = runs.renaming(
                    run.number, f"{title} (run {run.number})" if title in runs.names.values() else title
                )
        return replace(self, runs=runs.changing(run.number, **fields))

    def opening_run(self, number: int) -> "Snapshot":
        if (run := self.runs.get(number)) is None:
            return self
        work = Work(run.source, run.study.dataset, run.study.recipe, run.study, number)
        return replace(self.leaving_table(), work=replace(work, views=run.views, entries=run.entries))

    def without_run(self, number: int) -> "Snapshot":
        """Forget a run. If the results pages show it, they are emptied, but its table stays in use."""

        def emptied(work: Work) -> Work:
            return replace(work, study=None) if work.run == number else work

        runs = replace(self.runs.without(number), dropped=())
        return replace(self, work=emptied(self.work), runs=runs, set_aside=self.set_aside and emptied(self.set_aside))
