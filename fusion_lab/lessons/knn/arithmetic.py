"""k nearest neighbours: who they are, how they vote, and the error at every k."""

from dataclasses import dataclass
from math import hypot

import numpy as np
import pandas as pd

from fusion_core.fusion.supports import decide, normalise, tied
from fusion_core.fusion.working import short
from fusion_core.training.members import Member
from fusion_lab.lessons.shared.notation import operands, per_cent, spoken
from fusion_lab.lessons.shared.plane import Plane

MOST_K = 50


def _weights(distances: np.ndarray, weighted: bool) -> np.ndarray:
    """1, or 1 / distance. Where a neighbour lies exactly on the point, only such neighbours count."""
    if not weighted:
        return np.ones_like(distances)
    exact = distances == 0
    return np.where(exact.any(axis=-1, keepdims=True), exact, 1 / np.where(exact, 1, distances))


class Neighbours:
    """The training rows of a plane, ready to vote on any point, in their own units or standardised.

    One search serves every k, so rows at equal distances come in the same order in every table and score.
    """

    def __init__(self, plane: Plane, k: int, weighted: bool, standardised: bool) -> None:
        self.plane, self.weighted, self.standardised = plane, weighted, standardised
        self.unit = plane.scaler.scale_ if standardised else np.ones(2)
        self._search = Member("knn", {"k": MOST_K}).estimator(plane.train.shape).set_params(algorithm="kd_tree")
        self._search.fit(plane.train / self.unit, plane.train_labels)
        self.k = min(k, self._search.n_neighbors)

    def _ballots(self, points: np.ndarray, k: int, searched: int | None = None) -> np.ndarray:
        """What each of the k nearest adds to each class: ``[points, k, classes]``."""
        distances, rows = (part[:, :k] for part in self._search.kneighbors(points / self.unit, searched))
        choices = np.eye(len(self.plane.classes))[self.plane.train_labels[rows]]
        return choices * _weights(distances, self.weighted)[..., None]

    def supports(self, points: np.ndarray) -> np.ndarray:
        return normalise(self._ballots(points, self.k).sum(axis=1))

    def grid_supports(self) -> np.ndarray:
        """Supports at the plane's grid. They only colour the picture, so a search for k rows alone will do."""
        return normalise(self._ballots(self.plane.grid, self.k, self.k).sum(axis=1))

    def errors(self) -> pd.DataFrame:
        """Training and test error at every k."""
        plane, most = self.plane, self._search.n_neighbors
        sides = {"Training error": (plane.train, plane.train_labels), "Test error": (plane.test, plane.test_labels)}
        errors = {
            name: (decide(self._ballots(points, most).cumsum(axis=1)) != labels[:, None]).mean(axis=0)
            for name, (points, labels) in sides.items()
        }
        return pd.DataFrame({"k": np.arange(1, most + 1), **errors})

    def around(self, case: np.ndarray) -> "Neighbourhood":
        distances, rows = (part[0, : self.k] for part in self._search.kneighbors(case[None] / self.unit))
        return Neighbourhood(self, case, rows, distances)

    def share_working(self) -> str:
        """``upright_share`` in raw units, from the features' standard deviations."""
        share = per_cent(self.upright_share())
        across, up = operands(self.plane.scaler.var_**0.5, lambda x, y: y**2 / (x**2 + y**2 or 1), share)
        return f"{up}² / ({across}² + {up}²) = {share}"

    def upright_share(self) -> float:
        """The upright feature's share of the squared distance between two training rows, on average."""
        return float(normalise(self.plane.scaler.var_ / self.unit**2)[1])


@dataclass(frozen=True, eq=False)
class Neighbourhood:
    """The k training rows nearest to one case, nearest first."""

    model: Neighbours
    case: np.ndarray
    rows: np.ndarray
    distances: np.ndarray

    @property
    def points(self) -> np.ndarray:
        return self.model.plane.train[self.rows]

    @property
    def labels(self) -> np.ndarray:
        return self.model.plane.train_labels[self.rows]

    @property
    def ball(self) -> np.ndarray:
        """The outline of all that is as near as the farthest neighbour."""
        turn = np.linspace(0, 2 * np.pi, 73)
        return self.case + self.distances[-1] * self.model.unit * np.column_stack([np.cos(turn), np.sin(turn)])

    def votes(self, weighted: bool) -> np.ndarray:
        return np.bincount(self.labels, _weights(self.distances, weighted), len(self.model.plane.classes))

    def outcome(self, weighted: bool) -> str:
        votes = self.votes(weighted)
        winner = spoken(self.model.plane.classes[decide(votes)])
        return f"a tie, which goes to {winner}" if tied(votes) else f"{winner} wins"

    def table(self) -> pd.DataFrame:
        return pd.DataFrame(
            {
                "Neighbour": np.arange(1, len(self.rows) + 1),
                "Class": np.array(self.model.plane.classes)[self.labels],
                "Across": self.points[:, 0],
                "Up": self.points[:, 1],
                "Distance": self.distances,
                "Weight": _weights(self.distances, True),
            }
        )

    def distance_working(self) -> str:
        case, nearest = ([short(value, 15) for value in point] for point in (self.case, self.points[0]))
        gaps = [f"({a} − {b})".replace("− -", "+ ") for a, b in zip(case, nearest, strict=True)]
        distance = short(self.distances[0])
        if self.model.standardised:
            across, up = self.case - self.points[0]
            units = operands(self.model.unit, lambda x, y: hypot(across / x, up / y), distance, fewest=4)
            gaps = [f"({gap} / {unit})" for gap, unit in zip(gaps, units, strict=True)]
        return f"√({gaps[0]}² + {gaps[1]}²) = {distance}"

    def vote_working(self, weighted: bool) -> str:
        """Each class's votes, with the terms of the sum while they are few."""
        parts = []
        for k, (name, total) in enumerate(zip(self.model.plane.classes, self.votes(weighted), strict=True)):
            own = self.distances[self.labels == k]
            spelt = weighted and 0 < len(own) <= 4 and self.distances[0] > 0
            distances = operands(own, lambda *each: sum(1 / one for one in each), short(total, 3)) if spelt else []
            terms = " + ".join(f"1/{distance}" for distance in distances) + (" = " if distances else "")
            parts.append(f"{spoken(name)} gets {terms}{short(total, 3)}")
        exact = "Only rows at distance 0 count. " if weighted and self.distances[0] == 0 else ""
        return f"{exact}{'; '.join(parts)}. So {self.outcome(weighted)}."
