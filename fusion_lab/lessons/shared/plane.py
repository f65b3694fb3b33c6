"""The playground's data: classes on two features, divided into training and test rows."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import sha256

import numpy as np
from sklearn.preprocessing import StandardScaler

from fusion_core.fusion.supports import decide

CLASS_LETTERS = "ABCD"
MOST_ADDED = 60
GRID = 71

_SPOT = re.compile(rf"([{CLASS_LETTERS}])([0-9]{{1,3}})\.([0-9]{{1,3}})")

Supports = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Score:
    """How many rows a model got right."""

    right: int
    rows: int

    @classmethod
    def of(cls, supports: np.ndarray, labels: np.ndarray) -> "Score":
        return cls(int((decide(supports) == labels).sum()), len(labels))

    @property
    def accuracy(self) -> float:
        return self.right / self.rows


@dataclass(frozen=True, eq=False)
class Plane:
    """Points ``[rows, 2]`` and their labels. ``limits`` is the picture's frame, ``[axis, low and high]``.

    ``units`` marks training rows that belong together. The last ``added`` training rows were placed by the visitor.
    A ``private`` plane comes from the visitor's table, so nothing computed from it may be shared with others.
    """

    axes: tuple[str, str]
    classes: tuple[str, ...]
    train: np.ndarray
    train_labels: np.ndarray
    test: np.ndarray
    test_labels: np.ndarray
    limits: np.ndarray
    units: np.ndarray | None = None
    square: bool = False
    private: bool = False
    added: int = 0
    remark: str = ""

    def at(self, percent: Sequence[float] | np.ndarray) -> np.ndarray:
        """The points that lie so many per cent across and up the picture, rounded so that they can be written out."""
        low, high = self.limits.T
        points = low + (high - low) * np.asarray(percent) / 100
        places = 3 - np.floor(np.log10(high - low)).astype(int)
        return np.stack([points[..., axis].round(places[axis]) for axis in range(2)], axis=-1)

    @cached_property
    def grid(self) -> np.ndarray:
        """``GRID`` by ``GRID`` points over the picture, row by row from the bottom."""
        steps = np.linspace(0, 100, GRID)
        return self.at(np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2))

    @cached_property
    def scaler(self) -> StandardScaler:
        """Standardises points by the training rows, as a study does. Adding a point does not change the scale."""
        return StandardScaler().fit(self.train[: len(self.train) - self.added])

    @cached_property
    def digest(self) -> str:
        parts = (self.train, self.train_labels, self.test, self.test_labels, self.limits, self.units)
        return sha256(b"|".join(part.tobytes() for part in parts if part is not None)).hexdigest()

    def scores(self, supports: Supports) -> tuple[Score, Score]:
        """A model's score on the training rows and on the test rows."""
        return Score.of(supports(self.train), self.train_labels), Score.of(supports(self.test), self.test_labels)

    def with_spots(self, text: str) -> "Plane":
        """With the visitor's points as more training rows. Those of a class that is not here are passed over."""
        spots = np.array([spot for spot in read_spots(text) if spot[0] < len(self.classes)])
        if not len(spots):
            return self
        units = None if self.units is None else np.append(self.units, self.units.max() + 1 + np.arange(len(spots)))
        train, labels = np.vstack([self.train, self.at(spots[:, 1:])]), np.append(self.train_labels, spots[:, 0])
        return replace(self, train=train, train_labels=labels, units=units, added=len(spots))

    def stretched(self, factor: float) -> "Plane":
        """The same rows with the upright feature in a unit ``factor`` times smaller."""
        if factor == 1:
            return self
        by, axes = np.array([1, factor]), (self.axes[0], f"{self.axes[1]} × {factor:g}")
        return replace(
            self, axes=axes, train=self.train * by, test=self.test * by, limits=self.limits * by[:, None], square=False
        )


def read_spots(text: str) -> list[tuple[int, int, int]]:
    """The class, and the per cent across and up, of each well-formed point in an address.

    >>> read_spots("A20.35_nonsense_B70.10")
    [(0, 20, 35), (1, 70, 10)]
    """
    matches = filter(None, map(_SPOT.fullmatch, text.split("_")))
    spots = [(CLASS_LETTERS.index(match[1]), int(match[2]), int(match[3])) for match in matches]
    return [spot for spot in spots if max(spot[1:]) <= 100][:MOST_ADDED]


def write_spots(spots: Sequence[tuple[int, int, int]]) -> str:
    return "_".join(f"{CLASS_LETTERS[k]}{across}.{up}" for k, across, up in spots[:MOST_ADDED])
