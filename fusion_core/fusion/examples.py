"""What a rule learns from: decision profiles, what is known of their rows, and which members are available."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fusion_core.cohort import Cohort
from fusion_core.profiles import Opinions


@dataclass(frozen=True, eq=False)
class Examples:
    """``profiles`` is ``[rows, members, classes]``.

    ``available`` ``[rows, members]`` is False where a member abstained, and None if none did. ``sources`` ``[members]``
    names the source that each member reads; without it, each member is a source of its own. ``neighbours`` are as in
    ``Opinions``.
    """

    profiles: np.ndarray
    cohort: Cohort
    available: np.ndarray | None = None
    sources: np.ndarray | None = None
    neighbours: np.ndarray | None = None

    @classmethod
    def plain(cls, profiles: np.ndarray, labels: np.ndarray) -> "Examples":
        return cls(profiles, Cohort(labels, profiles.shape[-1]))

    @property
    def opinions(self) -> Opinions:
        return Opinions(self.profiles, self.available, self.neighbours)

    @cached_property
    def heard(self) -> np.ndarray:
        """What each member's word on each row counts for ``[rows, members]``: the row's weight, or 0 if silent."""
        available = np.ones(self.profiles.shape[:2]) if self.available is None else self.available
        return available * self.cohort.each[:, None]

    @cached_property
    def truth(self) -> np.ndarray:
        """1 at each row's class ``[rows, classes]``."""
        return np.eye(self.cohort.classes)[self.cohort.labels]

    def rows(self, rows: np.ndarray | slice) -> "Examples":
        own = self.opinions.of_rows(rows)
        return Examples(own.profiles, self.cohort.take(rows), own.available, self.sources, own.neighbours)

    def members(self, kept: np.ndarray | Sequence[int]) -> "Examples":
        available = None if self.available is None else self.available[:, kept]
        sources = None if self.sources is None else self.sources[kept]
        return Examples(self.profiles[:, kept], self.cohort, available, sources, self.neighbours)

    def crossed(self, fold: np.ndarray) -> Iterator[tuple["Examples", np.ndarray]]:
        """For each fold, the examples outside it to learn from, and the mask of the rows inside it."""
        return ((self.rows(fold != one), fold == one) for one in np.unique(fold))

    def unweighted(self) -> "Examples":
        """For a learner that takes no weights: the rows, each repeated in proportion to its weight."""
        if self.cohort.weights is None:
            return self
        order = np.argsort(self.cohort.labels, kind="stable")  # so that each class gets its share exactly
        count, reach = np.count_nonzero(self.cohort.known), self.cohort.weights[order].cumsum()
        drawn = self.rows(order[np.searchsorted(reach, (np.arange(count) + 0.5) * reach[-1] / count)])
        return replace(drawn, cohort=replace(drawn.cohort, weights=None))
