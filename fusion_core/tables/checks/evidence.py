"""What the checks for later columns look at, gathered once, and the form of their answers."""

from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import Literal

import numpy as np

from fusion_core.tables import vocabulary
from fusion_core.tables.checks import times
from fusion_core.tables.checks.giveaways import association
from fusion_core.tables.checks.strength import crosstab
from fusion_core.tables.coding import Coded

# A test must rule out chance at this level, shared among all the columns.
SIGNIFICANCE = 0.01
# A column with more values than this is a measurement, not a state.
MOST_STATES = 10


class Weight(IntEnum):
    """How much a sign counts. A hint is common among honest columns too, so it only bears out another sign."""

    HINT = 1
    WEAK = 2
    GOOD = 3
    PROOF = 4


@dataclass(frozen=True)
class Sign:
    """What a check found, with the reason in a few words."""

    weight: Weight
    reason: str


@dataclass(frozen=True, eq=False)
class TableEvidence:
    """The columns that could be features, the outcome, and the follow-up ``time`` if one is in use.

    With two classes the outcome's code 0 is the event. ``categorical`` names the columns taken as categories.
    The ``sourced`` columns are blank only where their whole source is, which has a finding of its own.
    """

    columns: Mapping[str, Coded]
    outcome: Coded
    time: Coded | None = None
    categorical: Container[str] = ()
    sourced: Container[str] = ()

    @property
    def level(self) -> float:
        """The significance level for one column."""
        return SIGNIFICANCE / len(self.columns)

    @cached_property
    def outcome_words(self) -> set[str]:
        return vocabulary.meanings(self.outcome.name)

    @cached_property
    def is_prognosis(self) -> bool:
        """Whether the outcome is something that befalls patients, which little that is known at the start settles."""
        return self.time is not None or vocabulary.tells_fate(self.outcome) or bool(self.outcome_words & times.ENDINGS)

    @cached_property
    def classes(self) -> list[np.ndarray]:
        """The rows of each class, as masks."""
        return [self.outcome.codes == label for label in range(self.outcome.distinct)]

    @cached_property
    def possible_events(self) -> list[np.ndarray]:
        """The rows of the event, or of each class that may be one."""
        if self.outcome.distinct == 2:
            return self.classes[:1]
        return self.classes if self.is_prognosis or self.outcome_words & vocabulary.STATUS else []

    @cached_property
    def paired(self) -> times.PairedTimes:
        """The times that end together, and the two-valued columns that say where they do not."""
        in_use = [self.time] if self.time else []
        switches = [column for column in (self.outcome, *self.columns.values()) if column.distinct == 2]
        return times.ending_together([*in_use, *self.columns.values()], switches, self._like_time)

    def _like_time(self, column: Coded) -> bool:
        """Whether the column is called a time, or is smaller where the event happened."""
        if column in self.named_times or vocabulary.meanings(column.name) & times.TIMING:
            return True
        events = self.classes[:1] if self.outcome.distinct == 2 else self.classes
        return any(times.shortness(column, rows) > 0.5 for rows in events)

    @cached_property
    def named_times(self) -> list[Coded]:
        """The follow-up time in use, and the columns whose name says that they are one."""
        named = [column for column in self.columns.values() if times.named_as_follow_up(column)]
        return [self.time, *named] if self.time else named

    @cached_property
    def later_times(self) -> list[Coded]:
        """The named follow-up times, and the columns that are called a time and behave like one."""
        timed = [column for column in self.columns.values() if vocabulary.meanings(column.name) & times.TIMING]
        return [
            *self.named_times,
            *(column for column in timed if self.shaped_as_time(column) or self.follow_up_around(column)),
        ]

    def shaped_as_time(self, column: Coded) -> bool:
        """Whether the column has the shape of the time until the outcome."""
        return times.may_be_time(column) and any(
            times.has_follow_up_shape(column, rows) for rows in self.possible_events
        )

    def follow_up_around(self, column: Coded) -> Coded | None:
        """A follow-up time that the column's values never pass."""
        if not times.may_be_time(column):
            return None
        return next(
            (time for time in self.named_times if time is not column and times.never_passes(column, time)), None
        )


@dataclass(frozen=True, eq=False)
class ColumnEvidence:
    """One column of a table."""

    column: Coded
    table: TableEvidence

    @cached_property
    def words(self) -> set[str]:
        return vocabulary.meanings(self.column.name)

    @cached_property
    def counts(self) -> np.ndarray:
        """Rows [values, classes], without the gaps."""
        return crosstab(self.column, self.table.outcome.codes)[1:]

    @cached_property
    def gaps(self) -> np.ndarray:
        """The missing cells of each class."""
        outcome = self.table.outcome
        return np.bincount(outcome.codes[self.column.codes < 0], minlength=outcome.distinct)

    @cached_property
    def association(self) -> float:
        """How closely a column of a few states follows the outcome, from 0 to 1. It is 0 for any other column."""
        return association(self.counts, self.table.level) if self.column.distinct <= MOST_STATES else 0.0

    @cached_property
    def may_be_time(self) -> bool:
        return times.may_be_time(self.column)


@dataclass(frozen=True)
class Check:
    """One way in which a column can look as if it was known only afterwards.

    Signs agree if they suggest the same thing, and are independent if they read different sources. A check that is
    not ``for_wide_tables`` would find something by chance among hundreds of columns, and is not run there.
    """

    name: str
    suggests: Literal["time", "outcome", "record"]
    reads: Literal["name", "labels", "values", "other columns"]
    find: Callable[[ColumnEvidence], Sign | None]
    for_wide_tables: bool = True
