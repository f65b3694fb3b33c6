"""Each row's nearest training rows in the prepared features, for the rules that judge members locally."""

from functools import cached_property

import numpy as np
from sklearn import config_context
from sklearn.neighbors import NearestNeighbors

from fusion_core.profiles import Layout
from fusion_core.training.preparation import Features, Preparation
from fusion_core.training.problem import Problem
from fusion_core.training.quiet import quietly

NEIGHBOURS = 7
MOST_SEARCHED = 20_000


class Locator:
    """Finds neighbours, nearest first, as positions among a layout's training rows. A censored row is never one."""

    def __init__(self, problem: Problem, layout: Layout) -> None:
        train, cohort = problem.features.rows(layout.train), problem.cohort.take(layout.train)
        known = np.flatnonzero(cohort.known)
        reduction, _ = problem.reduction.settled(len(problem.cohort), len(train.names))
        self._preparation = Preparation(None, reduction)
        with quietly():
            self._preparation.fit_transform(train.rows(known), cohort.labels[known])
            self._matrix = self._preparation.transform(train)
        self._searched = np.sort(np.random.default_rng(problem.seed).permutation(known)[:MOST_SEARCHED])
        self._inner_fold = layout.inner_fold
        outside_each_fold = len(self._searched) - np.bincount(layout.inner_fold[self._searched]).max()
        self._count = min(NEIGHBOURS, int(outside_each_fold))

    def of(self, features: Features) -> np.ndarray:
        """Those of new rows ``[rows, neighbours]``."""
        return self._nearest(self._preparation.transform(features), self._searched)

    @cached_property
    def inner(self) -> np.ndarray:
        """Those of the training rows themselves, each from the other inner folds."""
        found = np.empty((len(self._matrix), self._count), dtype=np.int64)
        for fold in np.unique(self._inner_fold):
            inside = self._inner_fold == fold
            found[inside] = self._nearest(self._matrix[inside], self._searched[~inside[self._searched]])
        return found

    def _nearest(self, rows: np.ndarray, among: np.ndarray) -> np.ndarray:
        with config_context(skip_parameter_validation=True):
            search = NearestNeighbors(n_neighbors=self._count).fit(self._matrix[among])
            return among[search.kneighbors(rows, return_distance=False)]
