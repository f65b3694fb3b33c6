"""What is known of each row beside its features: its class, patient, follow-up, centre and period."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from hashlib import sha256
from typing import NamedTuple

import numpy as np


class Survival(NamedTuple):
    """A Kaplan-Meier curve: the share still free just after each distinct time, and how many were at risk then."""

    times: np.ndarray
    free: np.ndarray
    at_risk: np.ndarray

    def at(self, times: np.ndarray | float, just_before: bool = False) -> np.ndarray:
        return np.append(1.0, self.free)[np.searchsorted(self.times, times, "left" if just_before else "right")]


@dataclass(frozen=True, eq=False)
class FollowUp:
    """How long each row was followed ``[rows]``, whether that ended in the event, and the horizon in the same unit.

    >>> follow_up = FollowUp(np.array([1.0, 2, 3, 9]), np.array([True, False, True, False]), horizon=5)
    >>> follow_up.weights(), follow_up.risk
    (array([1. , 0. , 1.5, 1.5]), 0.625)
    """

    times: np.ndarray
    events: np.ndarray
    horizon: float

    @property
    def by_horizon(self) -> np.ndarray:
        """Who had the event at or before the horizon."""
        return self.events & (self.times <= self.horizon)

    @property
    def censored(self) -> np.ndarray:
        """Who was last seen before the horizon without it, so that their outcome is not known."""
        return ~self.events & (self.times < self.horizon)

    @property
    def reached(self) -> bool:
        """Whether the risk can be known. If the last rows were censored before the horizon, only events have weight."""
        return bool(self.survival(of_censoring=True).at(self.horizon, just_before=True) > 0)

    @property
    def risk(self) -> float:
        """The Kaplan-Meier risk by the horizon."""
        return float(1 - self.survival().at(self.horizon))

    def take(self, rows: np.ndarray) -> "FollowUp":
        return replace(self, times=self.times[rows], events=self.events[rows])

    def survival(self, of_censoring: bool = False) -> Survival:
        """The curve of the event, or that of censoring. At a tied time, events come first."""
        times, which, ending = np.unique(self.times, return_inverse=True, return_counts=True)
        events, at_risk = np.bincount(which, self.events, len(times)), ending[::-1].cumsum()[::-1]
        hazard = (ending - events) / (at_risk - events).clip(min=1) if of_censoring else events / at_risk
        return Survival(times, np.cumprod(1 - hazard), at_risk)

    def weights(self) -> np.ndarray:
        """One over the chance of having stayed uncensored for as long as the row's outcome took; 0 if censored.

        The weighted share of events is then the Kaplan-Meier risk (Robins and Rotnitzky, 1992; Graf et al., 1999).
        """
        seen = self.survival(of_censoring=True).at(np.minimum(self.times, self.horizon), just_before=True)
        return ~self.censored / seen


@dataclass(frozen=True, eq=False)
class Cohort:
    """Some rows. Every array is ``[rows]``, and is None where nothing of the kind is known.

    ``labels`` count the ``classes`` from 0, the positive one of two. Rows with the same number in ``units`` belong
    together, as a patient's do. A row counts for its weight, and not at all if that is 0: the label of a row that was
    censored before the horizon is 1, but says nothing. ``centres`` are numbers from 0, and ``periods`` sort by time.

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

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, rows: np.ndarray | slice) -> "Cohort":
        """Some of the rows, by position or by mask, with the weights that they have here."""
        parts = {field.name: getattr(self, field.name) for field in fields(self)}
        arrays = {name: part[rows] for name, part in parts.items() if isinstance(part, np.ndarray)}
        return replace(self, **arrays, follow_up=self.follow_up and self.follow_up.take(rows))  # type: ignore[arg-type]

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
    def strata(self) -> np.ndarray:
        """The labels, with the rows that do not count as a class of their own, for splits to spread evenly."""
        return np.where(self.known, self.labels, self.classes)

    @cached_property
    def fingerprint(self) -> str:
        """A digest that differs whenever anything here does."""
        follow_up = vars(self.follow_up).values() if self.follow_up else ()
        digest = sha256()
        for part in (self.labels, self.classes, self.units, self.weights, self.centres, self.periods, *follow_up):
            digest.update(b"|" if part is None else np.asarray(part, "<f8").tobytes() + b",")
        return digest.hexdigest()
