"""The one loop that fits members: from layouts to each member's held-out and inner supports."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from hashlib import sha256

import numpy as np

from fusion_core.cohort import Cohort
from fusion_core.profiles import Layout
from fusion_core.sigmoid import Sigmoids, Tilt
from fusion_core.training.fitting import FittedMember, Output, Task, run_task
from fusion_core.training.members import Member, Settings
from fusion_core.training.problem import Problem
from fusion_core.training.workers import IN_PROCESS, Progress, Workers, no_progress


@dataclass(frozen=True, eq=False)
class MemberFit:
    """One member in every layout: supports ``[rows, classes]`` and the settings used, or why it failed."""

    held_out: tuple[np.ndarray, ...] = ()
    inner: tuple[np.ndarray, ...] = ()
    settings: tuple[Settings, ...] = ()
    models: tuple[FittedMember, ...] = ()
    converged: bool = True
    error: str = ""

    def then(self, later: "MemberFit") -> "MemberFit":
        """This member in these layouts and in some more."""
        if error := self.error or later.error:
            return MemberFit(error=error)
        parts = (getattr(self, name) + getattr(later, name) for name in ("held_out", "inner", "settings", "models"))
        return MemberFit(*parts, converged=self.converged and later.converged)  # type: ignore[misc]

    @property
    def nbytes(self) -> int:
        return 1000 + sum(array.nbytes for array in (*self.held_out, *self.inner))


@dataclass(eq=False)
class _TrainingSet:
    """Rows to fit on, kept as packed bits since leave-one-out has thousands, and the rows that the fit must score."""

    bits: np.ndarray
    scored: np.ndarray
    outer: bool = False
    by_member: dict[str, Output] = field(default_factory=dict)

    @property
    def rows(self) -> np.ndarray:
        return np.flatnonzero(np.unpackbits(self.bits))

    def outputs(self, member: Member, candidate: int, rows: np.ndarray) -> np.ndarray:
        return self.by_member[member.name].outputs[candidate][np.searchsorted(self.scored, rows)]


class _Schedule:
    """The distinct training sets of some layouts. Two splits that need the same rows share one fit."""

    def __init__(self, layouts: Sequence[Layout], rows: int) -> None:
        self._rows = rows
        self.sets: dict[bytes, _TrainingSet] = {}
        self.outer = [self._need(layout.train, layout.test) for layout in layouts]
        for entry in self.outer:
            entry.outer = True
        self.inner = [
            [self._need(layout.train[~inside], layout.train[inside]) for inside in _inner_folds(layout)]
            for layout in layouts
        ]

    def _need(self, train: np.ndarray, scored: np.ndarray) -> _TrainingSet:
        bits = np.packbits(np.bincount(train, minlength=self._rows) > 0)
        entry = self.sets.setdefault(sha256(bits.tobytes()).digest(), _TrainingSet(bits, scored))
        entry.scored = np.union1d(entry.scored, scored)
        return entry

    def work(self, problem: Problem, members: Sequence[Member]) -> list[tuple[_TrainingSet, tuple[Member, ...]]]:
        """Each training set with the members that need it. The heavy outer ones are spread, so progress is steady."""
        inner = tuple(member for member in members if not problem.uses_out_of_bag(member))
        work = []
        for outer, needed in ((True, tuple(members)), (False, inner)):
            entries = [entry for entry in self.sets.values() if entry.outer == outer and needed]
            work += [(place / len(entries), entry, needed) for place, entry in enumerate(entries)]
        return [(entry, needed) for _, entry, needed in sorted(work, key=lambda one: one[0])]


def _inner_folds(layout: Layout) -> Iterator[np.ndarray]:
    return (layout.inner_fold == fold for fold in np.unique(layout.inner_fold))


def fit_members(
    problem: Problem,
    layouts: Sequence[Layout],
    members: Sequence[Member],
    workers: Workers = IN_PROCESS,
    progress: Progress = no_progress,
    keep: bool = False,
) -> dict[str, MemberFit]:
    """Fit ``members`` in every layout. With ``keep``, each layout's model is returned too."""
    schedule = _Schedule(layouts, len(problem.cohort))
    work = schedule.work(problem, members)
    bagged = frozenset(member.name for member in members if problem.uses_out_of_bag(member))
    scopes = {member.name: problem.scope(member) for member in members}
    tasks = (
        Task(
            needed,
            scopes,
            problem.features.rows(entry.rows),
            problem.cohort.take(entry.rows).reweighted(),
            problem.features.rows(entry.scored),
            problem.seed,
            bagged,
            keep and entry.outer,
        )
        for entry, needed in work
    )
    for (entry, _), by_member in zip(work, workers.map(run_task, tasks, len(work), progress), strict=True):
        entry.by_member = by_member
    return {member.name: _assemble(problem, layouts, schedule, member) for member in members}


def _assemble(problem: Problem, layouts: Sequence[Layout], schedule: _Schedule, member: Member) -> MemberFit:
    outputs = [entry.by_member[member.name] for entry in schedule.sets.values() if member.name in entry.by_member]
    if error := next((output.error for output in outputs if output.error), ""):
        return MemberFit(error=error)
    present = problem.scope(member).present(problem.features)
    held_out, inner, settings, models = [], [], [], []
    for layout, outer, inner_sets in zip(layouts, schedule.outer, schedule.inner, strict=True):
        everyone, output = problem.cohort.take(layout.train).reweighted(), outer.by_member[member.name]
        cohort, tried = everyone.only(present[layout.train]), []
        for candidate in range(len(output.outputs)):
            if output.out_of_bag:
                raw = output.out_of_bag[candidate]
            else:
                raw = np.empty((len(cohort), cohort.classes))
                for inside, entry in zip(_inner_folds(layout), inner_sets, strict=True):
                    raw[inside] = entry.outputs(member, candidate, layout.train[inside])
            calibration = _calibration(output, raw, cohort, present[layout.train])
            tried.append((calibration(raw) if calibration else raw, calibration))
        truth = np.eye(cohort.classes)[cohort.labels]
        best = int(np.argmin([(cohort.each[:, None] * (supports - truth) ** 2).sum() for supports, _ in tried]))
        supports, calibration = tried[best]
        raw = outer.outputs(member, best, layout.test)
        held_out.append(np.where(present[layout.test, None], calibration(raw) if calibration else raw, everyone.shares))
        inner.append(np.where(present[layout.train, None], supports, everyone.shares))
        settings.append(member.candidates[best])
        if output.models:
            models.append(replace(output.models[best], calibration=calibration))
    converged = all(output.converged for output in outputs)
    return MemberFit(tuple(held_out), tuple(inner), tuple(settings), tuple(models), converged)


def _calibration(output: Output, inner: np.ndarray, cohort: Cohort, present: np.ndarray) -> Sigmoids | Tilt | None:
    """What makes probabilities on the right scale of a member's outputs, learned from its ``inner`` ones."""
    if output.margins:
        return Sigmoids.fit(inner, cohort.labels, cohort.weights)
    if not output.off_scale:
        return None
    # The Kaplan-Meier risk is that of all the patients, the censored too.
    return Tilt.fit(inner, cohort.shares, cohort.each if cohort.follow_up is None else present.astype(float))
