"""What is known of each row beside its features: its class, patient, follow-up, centre and period."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from hashlib import sha256
from typing import NamedTuple

import numpy as np


class Survival(NamedTuple):
    """A step curve: the share who have not had something just after each distinct time, and how many were at risk."""

    times: np.ndarray
    free: np.ndarray
    at_risk: np.ndarray

    def at(self, times: np.ndarray | float, just_before: bool = False) -> np.ndarray:
        """The height of the curve at these times. It starts at 1."""
        steps_taken = np.searchsorted(self.times, times, "left" if just_before else "right")
        return np.append(1.0, self.free)[steps_taken]


@dataclass(frozen=True, eq=False)
class FollowUp:
    """How long each row was followed ``[rows]``, how that ended, and the horizon in the same unit.

    Follow-up ends in the event, in a ``competing`` event after which the event cannot happen, or in censoring.
    ``competing`` is None where nothing competes, and never marks a row that ``events`` marks.

    >>> times, events = np.array([1.0, 2, 3, 9]), np.array([True, False, True, False])
    >>> follow_up = FollowUp(times, events, horizon=5)
    >>> follow_up.weights(), follow_up.risk
    (array([1. , 0. , 1.5, 1.5]), 0.625)
    >>> second_died = FollowUp(times, events, 5, competing=np.array([False, True, False, False]))
    >>> second_died.weights(), second_died.risk
    (array([1., 1., 1., 1.]), 0.5)
    """

    times: np.ndarray
    events: np.ndarray
    horizon: float
    competing: np.ndarray | None = None

    @property
    def ended(self) -> np.ndarray:
        """Whose follow-up ended in the event or in a competing one, at any time."""
        return self.events if self.competing is None else self.events | self.competing

    @property
    def by_horizon(self) -> np.ndarray:
        """Who had the event at or before the horizon."""
        return self.events & (self.times <= self.horizon)

    @property
    def competing_by_horizon(self) -> np.ndarray:
        """Who had a competing event at or before the horizon, and so is known to be free of the event."""
        return self.ended & ~self.events & (self.times <= self.horizon)

    @property
    def censored(self) -> np.ndarray:
        """Who was last seen before the horizon with no event of either kind, so that their outcome is not known."""
        return ~self.ended & (self.times < self.horizon)

    @property
    def followed_to_horizon(self) -> np.ndarray:
        """Who reached the horizon with no event of either kind."""
        return ~(self.by_horizon | self.competing_by_horizon | self.censored)

    @property
    def reached(self) -> bool:
        """Whether the risk can be known. It cannot if the last rows were censored before the horizon."""
        return bool(self.censoring().at(self.horizon, just_before=True) > 0)

    @property
    def risk(self) -> float:
        """The cumulative incidence of the event by the horizon."""
        return float(1 - self.survival().at(self.horizon))

    @property
    def estimator(self) -> str:
        """Whose estimate ``risk`` is."""
        return "Kaplan-Meier" if self.competing is None else "Aalen-Johansen"

    def take(self, rows: np.ndarray | slice) -> "FollowUp":
        """Some of the rows, by position or by mask."""
        competing = None if self.competing is None else self.competing[rows]
        return replace(self, times=self.times[rows], events=self.events[rows], competing=competing)

    def survival(self) -> Survival:
        """One less the cumulative incidence of the event (Aalen and Johansen, 1978).

        Where nothing competes, that is the Kaplan-Meier curve.
        """
        times, at_risk, (events, ended) = self._counted(self.events, self.ended)
        free_of_both = np.cumprod(1 - ended / at_risk)
        if self.competing is None:
            return Survival(times, free_of_both, at_risk)
        free_just_before = np.append(1.0, free_of_both)[:-1]
        return Survival(times, 1 - np.cumsum(free_just_before * events / at_risk), at_risk)

    def censoring(self) -> Survival:
        """The Kaplan-Meier curve of staying uncensored. At a tied time, events of either kind come first."""
        times, at_risk, (ended, censored) = self._counted(self.ended, ~self.ended)
        return Survival(times, np.cumprod(1 - censored / (at_risk - ended).clip(min=1)), at_risk)

    def weights(self) -> np.ndarray:
        """One over the chance of having stayed uncensored for as long as the row's outcome took; 0 if censored.

        The weighted share of events is then ``risk`` (Robins and Rotnitzky, 1992; Graf et al., 1999).
        """
        seen = self.censoring().at(np.minimum(self.times, self.horizon), just_before=True)
        return ~self.censored / seen

    def _counted(self, *masks: np.ndarray) -> tuple[np.ndarray, np.ndarray, list[np.ndarray]]:
        """The distinct times, the rows still followed at each, and how many of each mask's rows end there."""
        times, which, ending = np.unique(self.times, return_inverse=True, return_counts=True)
        at_risk = ending[::-1].cumsum()[::-1]
        return times, at_risk, [np.bincount(which, mask, len(times)) for mask in masks]


@dataclass(frozen=True, eq=False)
class Cohort:
    """Some rows. Every array is ``[rows]``, and is None where nothing of the kind is known.

    ``labels`` count the ``classes`` from 0, the positive one of two. Rows with the same number in ``units`` belong
    together, as a patient's do. A row counts for its weight, and not at all if that is 0: the label of a row that was
    censored before the horizon is 1, but says nothing. ``centres`` are numbers from 0, and ``periods`` sort by time.
    ``period_names`` gives their numbers by name.

    >>> Cohort(np.array([0, 1, 1, 1]), 2).only(np.array([True, True, False, False])).shares
    array([0.5, 0.5])
    """

    labels: np.ndarray
    classes: int
    units: np.ndarray | None = None
    weights: np.ndarray | None = None
    follow_up: FollowUp | None = None
    centres: np.ndarray | None = None
    periods: np.ndarray | None = None
    period_names: Mapping[str, float] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, rows: np.ndarray | slice) -> "Cohort":
        """Some of the rows, by position or by mask, with the weights that they have here."""
        parts = {part.name: getattr(self, part.name) for part in fields(self)}
        arrays = {name: part[rows] for name, part in parts.items() if isinstance(part, np.ndarray)}
        follow_up = None if self.follow_up is None else self.follow_up.take(rows)
        return replace(self, **arrays, follow_up=follow_up)  # type: ignore[arg-type]

    def reweighted(self) -> "Cohort":
        """With weights from these rows' own censoring. Whatever trains uses this, so it learns from no other row."""
        return self if self.follow_up is None else replace(self, weights=self.follow_up.weights())

    def only(self, counted: np.ndarray | None) -> "Cohort":
        """The same rows, of which only those marked still count."""
        return self if counted is None or counted.all() else replace(self, weights=self.each * counted)

    @cached_property
    def each(self) -> np.ndarray:
        """What each row counts for: its weight, or 1."""
        return np.ones(len(self)) if self.weights is None else self.weights

    @cached_property
    def known(self) -> np.ndarray:
        """Which rows count."""
        return self.each > 0

    @property
    def totals(self) -> np.ndarray:
        """The weight of each class ``[classes]``."""
        return np.bincount(self.labels, self.weights, self.classes)

    @property
    def shares(self) -> np.ndarray:
        """Each class's share of the weight ``[classes]``; NaN if no row counts."""
        return self.totals / (self.totals.sum() or np.nan)

    @property
    def period_span(self) -> str:
        """Such as "from 2019Q3 to 2020Q2"."""
        assert self.periods is not None
        names = list(self.period_names) or [f"{self.periods.min():.10g}", f"{self.periods.max():.10g}"]
        return f"from {names[0]} to {names[-1]}"

    @property
    def strata(self) -> np.ndarray:
        """The labels, with the rows that do not count as a class of their own, for splits to spread evenly."""
        return np.where(self.known, self.labels, self.classes)

    @cached_property
    def fingerprint(self) -> str:
        """A digest that differs whenever anything here does."""
        follow_up = [part for part in vars(self.follow_up).values() if part is not None] if self.follow_up else []
        digest = sha256()
        for part in (self.labels, self.classes, self.units, self.weights, self.centres, self.periods, *follow_up):
            digest.update(b"|" if part is None else np.asarray(part, "<f8").tobytes() + b",")
        return digest.hexdigest()
