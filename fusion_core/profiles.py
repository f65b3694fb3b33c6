"""Decision profiles: the held-out supports from which every result is computed."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np


@dataclass(frozen=True, eq=False)
class Layout:
    """Which rows train and which test. ``inner_fold`` gives each training row its inner fold."""

    repeat: int
    fold: int
    train: np.ndarray
    test: np.ndarray
    inner_fold: np.ndarray


@dataclass(frozen=True, eq=False)
class Opinions:
    """What a pool says of some rows, which is all that a model needs to decide them.

    ``profiles`` is ``[rows, members, classes]``. ``available`` ``[rows, members]`` is False where a member abstained,
    and None if none did. For a rule that asks, ``neighbours`` ``[rows, 7]`` are each row's nearest training rows.
    """

    profiles: np.ndarray
    available: np.ndarray | None = None
    neighbours: np.ndarray | None = None

    def of_rows(self, rows: np.ndarray | slice | list[int]) -> "Opinions":
        available = None if self.available is None else self.available[rows]
        return Opinions(self.profiles[rows], available, None if self.neighbours is None else self.neighbours[rows])

    def of_members(self, positions: Sequence[int]) -> "Opinions":
        available = None if self.available is None else self.available[:, positions]
        return Opinions(self.profiles[:, positions], available, self.neighbours)


@dataclass(frozen=True, eq=False)
class Split:
    """A layout with its profiles, both ``[rows, members, classes]``.

    ``held_out`` belongs to the test rows. ``inner`` belongs to the training rows, each predicted by a model that saw
    neither that row nor any test row. The masks ``[rows, members]`` are False where a member abstained, and None if
    none did. A silent member's cells hold the class shares, and are no support. The neighbours are as in ``Opinions``.
    """

    layout: Layout
    held_out: np.ndarray
    inner: np.ndarray
    available_held_out: np.ndarray | None = None
    available_inner: np.ndarray | None = None
    neighbours_held_out: np.ndarray | None = None
    neighbours_inner: np.ndarray | None = None

    @property
    def opinions(self) -> Opinions:
        """Those on the test rows."""
        return Opinions(self.held_out, self.available_held_out, self.neighbours_held_out)


@dataclass(frozen=True, eq=False)
class Profiles:
    """Every split of a study. ``members`` names the middle axis of the profiles."""

    members: tuple[str, ...]
    splits: tuple[Split, ...]

    @classmethod
    def of(cls, members: Sequence[str], splits: Iterable[Split], available: np.ndarray | None) -> "Profiles":
        """``available`` ``[rows of the dataset, members]`` gives every split its masks."""
        if available is not None:
            splits = (
                replace(s, available_held_out=available[s.layout.test], available_inner=available[s.layout.train])
                for s in splits
            )
        return cls(tuple(members), tuple(splits))

    def positions(self, members: Sequence[str]) -> list[int]:
        return [self.members.index(name) for name in members]
