"""Whether the rows that share a column's value are alike, beyond rows with neighbouring values.

A measurement changes smoothly with what it is related to, and a patient's label does not. That needs no names.
"""

from collections.abc import Collection
from functools import cached_property

import numpy as np
from scipy.special import bdtr

from fusion_core.tables.coding import Coded

PURE = 0.8
_WITNESSES, _ROWS = 40, 5000


class WithinGroupSimilarity:
    """The outcome and the other columns, as ranks or levels, in the rows that are not plain copies of each other."""

    def __init__(self, columns: dict[str, Coded], identifiers: Collection[str], labels: np.ndarray) -> None:
        usable = [column for column in columns.values() if column.distinct > 1 and column.name not in identifiers]
        spaced = np.linspace(0, len(usable) - 1, min(len(usable), _WITNESSES)).astype(int)
        self._columns, self._labels = [usable[position] for position in spaced], labels

    @cached_property
    def _codes(self) -> np.ndarray:
        return np.column_stack([column.codes for column in self._columns] or [self._labels])

    @cached_property
    def _rows(self) -> np.ndarray:
        rng = np.random.default_rng(0)
        digests = self._codes @ rng.integers(1, 2**62, self._codes.shape[1])
        return rng.permutation(np.unique(digests, return_index=True)[1])

    def _in_order(self, suspect: Coded, one_of_each: Coded | None = None) -> np.ndarray:
        rows = self._rows[suspect.codes[self._rows] >= 0]
        if one_of_each is not None:
            rows = rows[np.unique(one_of_each.codes[rows], return_index=True)[1]]
        return rows[np.argsort(suspect.codes[rows], kind="stable")][:_ROWS]

    def _matched(self, suspect: Coded, one_of_each: Coded | None = None) -> tuple[np.ndarray, np.ndarray]:
        """Pairs of rows ``[2, pairs]`` with one value, and for each a pair with that value and the next."""
        rows = self._in_order(suspect, one_of_each)
        _, starts, sets, sizes = np.unique(suspect.codes[rows], True, True, True)
        at = np.flatnonzero(np.diff(sets) == 0)
        beside = np.where(sets[at] + 1 < len(sizes), sets[at] + 1, sets[at] - 1)
        return rows[np.stack([at, at + 1])], rows[np.stack([at, starts[beside] + at % sizes[beside]])]

    def seem_alike(self, suspect: Coded) -> int:
        """How many columns are far more alike within the suspect's sets than across the borders between them."""
        rows = self._in_order(suspect)
        pairs, same = np.stack([rows[:-1], rows[1:]]), np.diff(suspect.codes[rows]) == 0
        return self._alike(suspect, pairs[:, same], pairs[:, ~same], pairs[1])

    def are_alike(self, suspect: Coded, one_of_each: Coded | None = None) -> int:
        """The same with matched pairs, which a skewed measurement cannot pass by its sparse tail.

        With ``one_of_each``, one row stands for each of that column's values.
        """
        within, between = self._matched(suspect, one_of_each)
        return self._alike(suspect, within, between, within[0], one_of_each)

    def is_pure(self, suspect: Coded) -> bool:
        """Whether rows with one value share their outcome far more often than rows with neighbouring values do."""
        within, between = (np.not_equal(*self._labels[pairs]) for pairs in self._matched(suspect))
        if not between.any():
            return False
        by_chance = min(between.mean(), 1 - ((np.bincount(self._labels) / len(self._labels)) ** 2).sum())
        return bool(within.mean() <= (1 - PURE) * by_chance and bdtr(within.sum(), len(within), by_chance) < 1e-6)

    def _alike(
        self, suspect: Coded, within: np.ndarray, between: np.ndarray, rows: np.ndarray, silent: Coded | None = None
    ) -> int:
        certainty = []
        for codes, witness in zip(self._codes.T, self._columns, strict=False):
            known = (codes[pairs][:, (codes[pairs] >= 0).all(axis=0)] for pairs in (within, between))
            steps = [*(pair[0] - pair[1] for pair in known), codes[rows] - codes[self._rows[: len(rows)]]]
            same, near, anywhere = (np.abs(step) if witness.numbers is not None else step != 0 for step in steps)
            if witness is suspect or witness is silent or min(len(same), len(near)) < 4:
                continue
            if same.mean() < 0.5 * near.mean() and near.mean() > 0.6 * anywhere.mean():
                error = np.sqrt(np.concatenate([same, near]).var() * (1 / len(same) + 1 / len(near)))
                certainty.append((near.mean() - same.mean()) / error)
        # A small table cannot make one column convincing, but many can agree.
        sure, likely = (sum(z > least for z in certainty) for least in (4, 2.5))
        return int(likely if likely >= max(3, 0.15 * len(self._columns)) else sure)
