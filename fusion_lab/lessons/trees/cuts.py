"""The cuts of one feature that a tree would try, and their places along the picture's axis."""

from itertools import pairwise

import numpy as np

from fusion_core.fusion.working import short
from fusion_lab.lessons.shared.plane import Plane
from fusion_lab.lessons.trees.arithmetic import cut_between


class Cuts:
    """``values`` has a cut between each two neighbouring values of the training rows, and one at each end."""

    def __init__(self, plane: Plane, column: int) -> None:
        self._plane, self._column = plane, column
        self._distinct = np.unique(plane.train[:, column])
        between = [float(cut_between(low, high)) for low, high in pairwise(self._distinct)]
        low, high = plane.at(np.array([[0, 0], [100, 100]]))[:, column].tolist()
        self.values = [*([low] if low < self._distinct[0] else []), *between, high]

    def at(self, percent: float) -> float:
        """The cut that divides the training rows as a line so many per cent along the axis does."""
        low, high = self._plane.limits[self._column]
        whole = self._plane.at([percent, percent])[self._column]
        line = whole if percent == round(percent) else low + (high - low) * percent / 100
        below = int(np.searchsorted(self._distinct, line, side="right"))
        return self.values[max(0, below - len(self._distinct) - 1 + len(self.values))]

    def place(self, cut: float) -> str:
        """The shortest per cent for which ``at`` gives this cut."""
        low, high = self._plane.limits[self._column]
        exact = float(np.clip(100 * (cut - low) / (high - low), 0, 100))
        return self.written(next((round(exact, n) for n in range(12) if self.at(round(exact, n)) == cut), exact))

    @staticmethod
    def written(value: float) -> str:
        return short(value, 15)
