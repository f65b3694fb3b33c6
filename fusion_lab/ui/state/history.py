"""Undo: the snapshot before each choice, and how to return to one without losing what was worked out since."""

from dataclasses import dataclass, replace
from typing import Any

from fusion_core.study.study import Study
from fusion_lab.ui.server.jobs import Job
from fusion_lab.ui.state.runs import KeptRun
from fusion_lab.ui.state.snapshot import Snapshot
from fusion_lab.ui.state.work import Work

UNDO_STEPS = 20


@dataclass(frozen=True)
class Step:
    """One choice, made on the ``page`` of that name.

    ``training`` is the job that was under way before it, and ``text_box`` the key of the box that was typed in, if any.
    """

    before: Snapshot
    after: Snapshot
    page: str
    training: Job | None
    text_box: str | None


def _runs_opened(before: Snapshot, after: Snapshot) -> list[int]:
    """The numbers of the runs that were read from files."""
    return [run.number for run in after.runs if run.number > before.runs.last_number and run.saved]


def is_a_choice(before: Snapshot, after: Snapshot) -> bool:
    """Whether there is something to undo. Having seen the list of columns, run or saved is no choice."""
    old, new = before.work.study, after.work.study
    same_training = old is not None and new is not None and old.training is new.training

    def chosen(snapshot: Snapshot) -> tuple:
        work = snapshot.work
        runs = [(run.number, run.title, run.compared) for run in snapshot.runs if run.number <= before.runs.last_number]
        settings = work.dataset, work.recipe, work.refused, work.views, work.entries
        results = (work.study.recipe, work.study.extras.validations) if work.study and same_training else None
        return settings, results, runs, snapshot.runs.tables, snapshot.on_runs

    return chosen(before) != chosen(after) or bool(_runs_opened(before, after))


def undone(now: Snapshot, step: Step) -> Snapshot:
    """The snapshot before the step, with every run, search and analysis that has ended since."""
    earlier, opened = step.before, _runs_opened(step.before, step.after)
    ended = [run for run in now.runs if run.number > earlier.runs.last_number and run.number not in opened]
    kept = [_run_with_analyses(run, now.runs.get(run.number), step) for run in earlier.runs]
    runs = replace(earlier.runs, kept=(*kept, *ended), last_number=now.runs.last_number)

    work, latest = earlier.work, now.work.study
    if (run := earlier.run_of(work)) and (own := runs.get(run.number)):
        work = replace(work, study=own.study)
    elif work.study and latest and work.study.training is latest.training:
        work = replace(work, study=_with_analyses(work.study, latest, step))
    if latest and now.work.run in [run.number for run in ended] and _waits_for(work, latest):
        if work.views.get("scores") != step.after.work.views.get("scores"):
            latest = latest.with_extras(scores=work.scores_to_report(latest))
        work = work.showing(latest, now.work.run)
    return replace(earlier, runs=runs).with_work(work)


def _waits_for(work: Work, study: Study) -> bool:
    """Whether the work has no run that answers its settings, and this study of its table does."""
    if work.up_to_date and work.run is not None:
        return False
    return study.dataset.table is work.dataset.table and study.covers(work.dataset, work.recipe)


def _run_with_analyses(earlier: KeptRun, now: KeptRun | None, step: Step) -> KeptRun:
    if now is None:
        return earlier
    if (now.study, now.title) == (earlier.study, earlier.title):
        return replace(earlier, saved=now.saved)
    study = _with_analyses(earlier.study, now.study, step)
    return earlier if study is earlier.study else replace(earlier, study=study, origin=None, saved=False)


def _with_analyses(earlier: Study, now: Study, step: Step) -> Study:
    """The earlier study, with the analyses that were added since and still hold for it."""
    old, new = earlier.extras, now.extras.under(earlier.recipe, earlier.results)
    added: dict[str, Any] = {}
    if new.search and not old.search:  # one search gives way to another only by a choice
        added["search"] = new.search
    if new.importance.keys() - old.importance.keys():
        added["importance"] = {**new.importance, **old.importance}
    if new.subgroups.keys() - old.subgroups.keys():
        added["subgroups"] = {**new.subgroups, **old.subgroups}
    names = {validation.name for validation in old.validations}
    validations = [validation for validation in new.validations if validation.name not in names]
    if validations and step.before.work.entries == step.after.work.entries:  # or else the step gave their file
        added["validations"] = (*old.validations, *validations)
    return earlier.with_extras(**added) if added else earlier
