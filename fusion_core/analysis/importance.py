"""Which columns a model relies on: how much its AUC on held-out rows falls when a column is shuffled."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from sklearn.feature_selection import f_classif

from fusion_core.analysis.models import Decider, Model
from fusion_core.metrics.auc import auc
from fusion_core.profiles import Layout
from fusion_core.training.loop import Problem
from fusion_core.training.members import Member
from fusion_core.training.pool import Pool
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
        decider = Decider.of_pool(self.model, pool, problem.labels)
        random = np.random.default_rng([problem.seed, layout.fold])
        rows = random.permutation(layout.test)[:MOST_ROWS]
        features, truth = problem.features.rows(rows), problem.labels[rows]

        def area(values: np.ndarray) -> float:
            scores = decider.scores(decider.supports(pool.profiles(replace(features, values=values))))
            return float(np.mean([auc(part, truth) for part in np.split(scores, len(values) // len(rows))]))

        intact, drops = area(features.values), []
        for column in self._columns():
            values = np.tile(features.values, (SHUFFLES, 1))
            values[:, column] = np.concatenate(
                [random.permutation(features.values[:, column]) for _ in range(SHUFFLES)]
            )
            drops.append((features.names[column], intact - area(values)))
        return drops

    def _columns(self) -> np.ndarray:
        """All columns, or on a wide table those most related to the outcome in the training rows."""
        values = self.problem.features.values[self.layout.train]
        if values.shape[1] <= MOST_COLUMNS:
            return np.arange(values.shape[1])
        with warnings.catch_warnings(action="ignore"):  # a constant column has no F, and simply comes last
            filled = np.nan_to_num(np.where(np.isnan(values), np.nanmean(values, axis=0), values))
            strength = f_classif(filled, self.problem.labels[self.layout.train])[0]
        return np.argsort(-strength, kind="stable")[:MOST_COLUMNS]


def importance(
    problem: Problem,
    members: Sequence[Member],
    layouts: Sequence[Layout],
    model: Model,
    workers: Workers = IN_PROCESS,
    progress: Progress = no_progress,
) -> pd.DataFrame:
    """The mean fall in AUC for each column, its lowest and highest over the folds, and how many folds tried it."""
    tasks = [_Shuffling(problem, members, layout, model) for layout in layouts]
    folds = workers.map(_Shuffling.run, tasks, len(tasks), progress)
    drops = pd.DataFrame([drop for fold in folds for drop in fold], columns=["Column", "fall"])
    table = drops.groupby("Column")["fall"].agg(["mean", "min", "max", "count"])
    table.columns = ["Fall in AUC", "Lowest fold", "Highest fold", "Folds"]
    return table.sort_values("Fall in AUC", ascending=False, kind="stable").reset_index()
