"""The one loop that fits members: from layouts to each member's held-out and inner supports."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from hashlib import sha256

import numpy as np

from fusion_core.profiles import Layout
from fusion_core.sigmoid import Sigmoids
from fusion_core.training.fitting import FittedMember, Output, Task, run_task
from fusion_core.training.members import Member, Settings
from fusion_core.training.preparation import Features, Reduction
from fusion_core.training.workers import IN_PROCESS, Progress, Workers, no_progress


@dataclass(frozen=True, eq=False)
class Problem:
    """What members learn from. ``units`` marks rows that belong together."""

    features: Features
    labels: np.ndarray
    classes: int
    units: np.ndarray | None = None
    reduction: Reduction = field(default_factory=Reduction)
    seed: int = 0

    def uses_out_of_bag(self, member: Member) -> bool:
        """Out-of-bag supports are honest only if nothing else has seen the row's label, or a near copy of the row."""
        return member.entry.out_of_bag and self.units is None and not member.tune and not self.reduction.select


@dataclass(frozen=True, eq=False)
class MemberFit:
    """One member in every layout: supports ``[rows, classes]`` and the settings used, or why it failed."""

    held_out: tuple[np.ndarray, ...] = ()
    inner: tuple[np.ndarray, ...] = ()
    settings: tuple[Settings, ...] = ()
    models: tuple[FittedMember, ...] = ()
    converged: bool = True
    error: str = ""

    @property
    def nbytes(self) -> int:
        return 1000 + sum(array.nbytes for array in (*self.held_out, *self.inner))


@dataclass(eq=False)
class _TrainingSet:
    """Rows to fit on, kept as packed bits since leave-one-out has thousands, and the rows that the fit must score."""

    bits: np.ndarray
    scored: np.ndarray
    outer: bool = False
    outcomes: dict[str, Output] = field(default_factory=dict)

    @property
    def rows(self) -> np.ndarray:
        return np.flatnonzero(np.unpackbits(self.bits))

    def outputs(self, member: Member, candidate: int, rows: np.ndarray) -> np.ndarray:
        return self.outcomes[member.name].outputs[candidate][np.searchsorted(self.scored, rows)]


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
        """Each training set with the members that need it, the heavy outer ones first."""
        inner = tuple(member for member in members if not problem.uses_out_of_bag(member))
        work = [(entry, tuple(members) if entry.outer else inner) for entry in self.sets.values()]
        return [(entry, needed) for entry, needed in work if needed]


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
    schedule = _Schedule(layouts, len(problem.labels))
    work = schedule.work(problem, members)
    bagged = frozenset(member.name for member in members if problem.uses_out_of_bag(member))
    tasks = (
        Task(
            needed,
            problem.features.rows(entry.rows),
            problem.labels[entry.rows],
            problem.classes,
            problem.features.rows(entry.scored),
            problem.reduction,
            problem.seed,
            bagged,
            keep and entry.outer,
        )
        for entry, needed in work
    )
    for (entry, _), outcomes in zip(work, workers.map(run_task, tasks, len(work), progress), strict=True):
        entry.outcomes = outcomes
    return {member.name: _assemble(problem, layouts, schedule, member) for member in members}


def _assemble(problem: Problem, layouts: Sequence[Layout], schedule: _Schedule, member: Member) -> MemberFit:
    outcomes = [entry.outcomes[member.name] for entry in schedule.sets.values() if member.name in entry.outcomes]
    for outcome in outcomes:
        if outcome.error:
            return MemberFit(error=outcome.error)
    held_out, inner, settings, models = [], [], [], []
    for layout, outer, inner_sets in zip(layouts, schedule.outer, schedule.inner, strict=True):
        labels, outcome = problem.labels[layout.train], outer.outcomes[member.name]
        tried = []
        for candidate in range(len(outcome.outputs)):
            if outcome.out_of_bag:
                outputs = outcome.out_of_bag[candidate]
            else:
                outputs = np.empty((len(labels), problem.classes))
                for inside, entry in zip(_inner_folds(layout), inner_sets, strict=True):
                    outputs[inside] = entry.outputs(member, candidate, layout.train[inside])
            sigmoids = Sigmoids.fit(outputs, labels) if outcome.margins else None
            tried.append((sigmoids(outputs) if sigmoids else outputs, sigmoids))
        truth = np.eye(problem.classes)[labels]
        best = int(np.argmin([((supports - truth) ** 2).sum() for supports, _ in tried]))
        supports, sigmoids = tried[best]
        outputs = outer.outputs(member, best, layout.test)
        held_out.append(sigmoids(outputs) if sigmoids else outputs)
        inner.append(supports)
        settings.append(member.candidates[best])
        if outcome.models:
            models.append(replace(outcome.models[best], sigmoids=sigmoids))
    converged = all(outcome.converged for outcome in outcomes)
    return MemberFit(tuple(held_out), tuple(inner), tuple(settings), tuple(models), converged)


def estimate_seconds(problem: Problem, layouts: Sequence[Layout], members: Sequence[Member]) -> float:
    """A rough time for ``fit_members`` on one core, from the catalogue's costs."""
    first = layouts[0]
    inner_folds = len(np.unique(first.inner_fold))
    shared = sum(layout.repeat == 0 for layout in layouts) == inner_folds + 1
    inner_fits = inner_folds / (2 if shared else 1) * (1 - 1 / inner_folds)  # in units of an outer fit's rows
    rows, columns = len(first.train), problem.features.values.shape[1]
    width = min(columns, problem.reduction.components or problem.reduction.select or columns)
    seconds = (0.003 + 0.05 * rows * columns / 1e6) * (1 + inner_fits)
    for member in members:
        fixed, per_million = member.entry.cost
        cells = min(rows, member.entry.most_rows or rows) * min(width, len(member.columns or ()) or width)
        fits = len(member.candidates) * (1 if problem.uses_out_of_bag(member) else 1 + inner_fits)
        seconds += fits * (fixed + per_million * cells / 1e6)
    return seconds * len(layouts)
