"""Which columns a model relies on: how much its AUC on held-out rows falls when a column is shuffled."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from sklearn.feature_selection import f_classif

from fusion_core.analysis.models import Decider, Model
from fusion_core.fusion.rules import need_neighbours
from fusion_core.metrics.auc import auc
from fusion_core.profiles import Layout
from fusion_core.training.members import Member
from fusion_core.training.pool import Pool
from fusion_core.training.problem import Problem
from fusion_core.training.quiet import quietly
from fusion_core.training.workers import IN_PROCESS, Progress, Workers, no_progress

MOST_COLUMNS = 40
MOST_ROWS = 1000
SHUFFLES = 3


@dataclass(frozen=True, eq=False)
class _Shuffling:
    problem: Problem
    members: Sequence[Member]
    layout: Layout
    model: Model

    def run(self) -> list[tuple[str, float]]:
        problem, layout = self.problem, self.layout
        pool = Pool.fit(problem, self.members, layout)
        if need_neighbours([self.model.rule]):
            pool = pool.located(problem)
        decider = Decider.of_pool(self.model, pool)
        random = np.random.default_rng([problem.seed, layout.fold])
        rows = random.permutation(layout.test)[:MOST_ROWS]
        features, tested = problem.features.rows(rows), problem.cohort.take(rows)
        tested = tested.only(decider.heard(pool.opinions(features)) if self.model.abstains else None)

        def area(values: np.ndarray) -> float:
            copies = len(values) // len(rows)
            shuffled = replace(features.rows(np.tile(np.arange(len(rows)), copies)), values=values)
            scores = decider.scores(decider.supports(pool.opinions(shuffled)))
            return float(np.mean([auc(part, tested.labels, tested.weights) for part in np.split(scores, copies)]))

        intact, drops = area(features.values), []
        for column in self._columns():
            values = np.tile(features.values, (SHUFFLES, 1))
            moved = problem.having(features, features.names[column])  # who lacks the source goes on lacking it
            shuffles = [random.permutation(features.values[moved, column]) for _ in range(SHUFFLES)]
            values[np.tile(moved, SHUFFLES), column] = np.concatenate(shuffles)
            drops.append((features.names[column], intact - area(values)))
        return drops

    def _columns(self) -> np.ndarray:
        """All columns, or on a wide table those most related to the outcome in the training rows."""
        rows = self.layout.train[self.problem.cohort.known[self.layout.train]]
        values = self.problem.features.values[rows]
        if values.shape[1] <= MOST_COLUMNS:
            return np.arange(values.shape[1])
        with quietly():  # a constant column has no F, and simply comes last
            filled = np.nan_to_num(np.where(np.isnan(values), np.nanmean(values, axis=0), values))
            strength = f_classif(filled, self.problem.cohort.labels[rows])[0]
        return np.argsort(-strength, kind="stable")[:MOST_COLUMNS]


def importance(
    problem: Problem,
    members: Sequence[Member],
    layouts: Sequence[Layout],
    model: Model,
    workers: Workers = IN_PROCESS,
    progress: Progress = no_progress,
) -> pd.DataFrame:
    """One row a ``column``: the mean ``fall`` in AUC, ``lowest``, ``highest``, and the ``folds`` that tried it."""
    tasks = [_Shuffling(problem, members, layout, model) for layout in layouts]
    folds = workers.map(_Shuffling.run, tasks, len(tasks), progress)
    drops = pd.DataFrame([drop for fold in folds for drop in fold], columns=["column", "fall"])
    table = drops.groupby("column")["fall"].agg(fall="mean", lowest="min", highest="max", folds="count")
    return table.sort_values("fall", ascending=False, kind="stable").reset_index()
