"""What members learn from, and the part of it that each one reads."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from fusion_core.cohort import Cohort
from fusion_core.findings import Remedy, unknown
from fusion_core.training.members import EXISTING_SCORE, GIVEN, Member
from fusion_core.training.preparation import Features, Reduction


@dataclass(frozen=True)
class Scope:
    """The columns that a member reads (None is all) and how they are reduced.

    It abstains on a row that has none of the columns of its ``source``, or with ``scored`` lacks the existing score.
    """

    columns: tuple[str, ...] | None
    reduction: Reduction
    source: tuple[str, ...] | None = None
    scored: bool = False

    def present(self, features: Features) -> np.ndarray:
        if self.scored:
            return np.zeros(len(features.values), dtype=bool) if features.score is None else ~np.isnan(features.score)
        if self.source is None:
            return np.ones(len(features.values), dtype=bool)
        return ~np.isnan(features.values[:, features.positions(self.source)]).all(axis=1)


def who_is_available(scopes: Sequence[Scope], features: Features) -> np.ndarray | None:
    """The mask ``[rows, members]`` of the members that do not abstain, or None if that is all of them everywhere."""
    present = {scope: scope.present(features) for scope in set(scopes)}
    return None if all(rows.all() for rows in present.values()) else np.column_stack([present[one] for one in scopes])


@dataclass(frozen=True, eq=False)
class Problem:
    """``sources`` gives each source's columns. With sources, ``reduction`` is settled for each by its own width."""

    features: Features
    cohort: Cohort
    reduction: Reduction = field(default_factory=Reduction)
    seed: int = 0
    sources: Mapping[str, tuple[str, ...]] = field(default_factory=dict)

    def scope(self, member: Member) -> Scope:
        if member.source is not None and member.source not in self.sources:
            raise unknown("source", member.source, self.sources, Remedy("source"))
        source = None if member.source is None else tuple(self.sources[member.source])
        if member.entry is GIVEN:
            source = member.columns
        columns, reduction = source if member.columns is None else member.columns, self.reduction
        if self.sources:
            reduction, _ = reduction.settled(len(self.cohort), len(columns or self.features.names))
        return Scope(columns, reduction, source, member.entry is EXISTING_SCORE)

    def available(self, members: Sequence[Member]) -> np.ndarray | None:
        return who_is_available([self.scope(member) for member in members], self.features)

    def having(self, features: Features, column: str) -> np.ndarray:
        """The rows that have the source of that column."""
        source = next((tuple(columns) for columns in self.sources.values() if column in columns), None)
        return Scope(source, self.reduction, source).present(features)

    def uses_out_of_bag(self, member: Member) -> bool:
        """Out-of-bag supports are honest only if nothing else has seen the row's label, or a near copy of the row."""
        alone = self.cohort.units is None and member.bootstrap is None
        return member.entry.out_of_bag and alone and not member.tune and not self.scope(member).reduction.select
