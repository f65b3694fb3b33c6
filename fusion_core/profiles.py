"""Decision profiles: the held-out supports from which every result is computed."""

from collections.abc import Sequence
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
class Split:
    """A layout with its profiles, both ``[rows, members, classes]``.

    ``held_out`` belongs to the test rows. ``inner`` belongs to the training rows, each predicted by a model that saw
    neither that row nor any test row.
    """

    layout: Layout
    held_out: np.ndarray
    inner: np.ndarray


@dataclass(frozen=True, eq=False)
class Profiles:
    """Every split of a study. ``members`` names the middle axis of the profiles."""

    members: tuple[str, ...]
    splits: tuple[Split, ...]

    def positions(self, members: Sequence[str]) -> list[int]:
        return [self.members.index(name) for name in members]

    def subset(self, members: Sequence[str]) -> "Profiles":
        kept = self.positions(members)
        splits = (replace(split, held_out=split.held_out[:, kept], inner=split.inner[:, kept]) for split in self.splits)
        return Profiles(tuple(members), tuple(splits))
