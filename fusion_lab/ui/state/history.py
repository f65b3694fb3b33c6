"""Undo: the snapshot before each choice, and how to return to one without losing what was worked out since."""

from dataclasses import dataclass, replace

from fusion_core.study.study import Study
from fusion_lab.ui.server.jobs import Job
from fusion_lab.ui.state.runs import KeptRun
from fusion_lab.ui.state.snapshot import Snapshot

UNDO_STEPS = 20


@dataclass(frozen=True)
class Step:
    """One choice, made on the ``page`` of that name.

    ``training`` is the job that was under way before it, and ``opened`` numbers the runs that it read from files.
    ``text_box`` is the key of the box that was typed in, if it was one.
    """

    before: Snapshot
    page: str
    training: Job | None
    opened: tuple[int, ...]
    text_box: str | None


def runs_opened(before: Snapshot, after: Snapshot) -> tuple[int, ...]:
    return tuple(run.number for run in after.runs if run.number > before.runs.last_number and run.saved)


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

    return chosen(before) != chosen(after) or bool(runs_opened(before, after))


def undone(now: Snapshot, step: Step) -> Snapshot:
    """The snapshot before the step, with every run, search and analysis that has ended since."""
    earlier = step.before
    ended = [run for run in now.runs if run.number > earlier.runs.last_number and run.number not in step.opened]
    kept = [_run_with_analyses(run, now.runs.get(run.number)) for run in earlier.runs]
    runs = replace(earlier.runs, kept=(*kept, *ended), last_number=now.runs.last_number)

    work, latest = earlier.work, now.work.study
    if (run := earlier.run_of(work)) and (own := runs.get(run.number)):
        work = replace(work, study=own.study)
    elif work.study and latest:
        work = replace(work, study=_with_analyses(work.study, latest))
    awaited = not work.up_to_date or work.run is None
    if (
        awaited
        and latest
        and now.work.run in [run.number for run in ended]
        and latest.covers(work.dataset, work.recipe)
    ):
        work = work.showing(latest, now.work.run)
    return replace(earlier, runs=runs).with_work(work)


def _run_with_analyses(earlier: KeptRun, now: KeptRun | None) -> KeptRun:
    if now is None:
        return earlier
    if now.study is earlier.study:
        return replace(earlier, saved=now.saved)
    study = _with_analyses(earlier.study, now.study)
    return earlier if study is earlier.study else replace(earlier, study=study, origin=None, saved=False)


def _with_analyses(earlier: Study, now: Study) -> Study:
    """The earlier study, with the search, importances and subgroups that were added since and still hold for it."""
    if earlier.training is not now.training:
        return earlier
    old, new = earlier.extras, now.extras.under(earlier.recipe, earlier.results)
    search = old.search or new.search  # a search gives way to another only by a choice
    importance, subgroups = {**new.importance, **old.importance}, {**new.subgroups, **old.subgroups}
    if search is old.search and importance.keys() == old.importance.keys() and subgroups == old.subgroups:
        return earlier
    return earlier.with_extras(search=search, importance=importance, subgroups=subgroups)
