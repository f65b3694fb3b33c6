"""Follow-up time: from a column or two dates to each row's time, and whether a horizon can be judged on them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from fusion_core.cohort import FollowUp
from fusion_core.findings import Finding, FusionError, Remedy
from fusion_core.tables.coding import code_as_written
from fusion_core.tables.dataset import Dataset
from fusion_core.tables.prepare.dates import as_dates
from fusion_core.tables.spelling import Names, number_text, short_number
from fusion_core.tables.wording import (
    IN_A_YEAR,
    counted,
    horizon_text,
    named,
    quoted,
    rows_named,
    span_of_time,
    time_unit,
)

FEWEST_FOLLOWED = 5
LARGE_WEIGHT, LARGEST_WEIGHT = 5, 50

_MONTHS = (1, 3, 6, 12, 24, 36, 60, 120)
_USUAL_HORIZONS = {
    "day": (7, 14, 30, 90, 180, 365, 730, 1096, 1826, 3652),
    "week": (1, 2, 4, 12, 26, 52, 104, 261),
    "month": _MONTHS,
    "year": (0.5, 1, 2, 3, 5, 10),
}


class FollowUpOffer(NamedTuple):
    """What to fill in to predict the event by a horizon. ``horizon`` is None if no round one suits the times."""

    time: str
    time_from: str | None
    events: tuple[str, ...]
    horizon: float | None
    unit: str


def propose_follow_up(dataset: Dataset, time: str | None = None, time_from: str | None = None) -> FollowUpOffer | None:
    """The offer for the given columns, or else for the time in use or the column that looks like one, if any does."""
    if time is None:
        offered = (r.columns for f in dataset.findings for r in f.remedies if r.action == "time" and r.columns)
        time, time_from, *_ = (
            (dataset.time_column, dataset.time_from) if dataset.time_column else (*next(offered, ()), None, None)
        )
    if time is None:
        return None
    names, rows = Names(dataset.table.frame.columns), dataset.table.frame.loc[dataset.features.index]
    time, time_from = names[time], names[time_from] if time_from else None
    times = durations(rows[time], rows[time_from] if time_from else None)
    event = dataset.classes.index(dataset.positive or dataset.classes[-1])
    happened = dataset.labels == event if dataset.follow_up is None else dataset.follow_up.events
    values = code_as_written(dataset.table, dataset.target).levels
    events = tuple(value for value in values if dataset.class_of.get(value) == event) or (dataset.classes[event],)
    column = next(column for column in dataset.columns if column.name == time)
    unit = "day" if time_from else time_unit(time, column.label, column.unit)
    return FollowUpOffer(time, time_from, events, usual_horizon(times, happened, unit), unit)


def durations(end: pd.Series, start: pd.Series | None = None) -> np.ndarray:
    """Each row's follow-up time ``[rows]``, NaN where missing: the numbers of ``end``, or the days from ``start``.

    Both are named after their columns and indexed by row in the file. A negative time is refused.

    >>> durations(pd.Series(["31/01/2020", None], name="last seen"), pd.Series(["1/1/2020", "2/1/2020"], name="entry"))
    array([30., nan])
    """
    name = str(end.name)
    if start is not None:
        began, ended = as_dates(start, end)
        times = (ended - began) / np.timedelta64(1, "D")
    elif end.dtype.kind in "fiu":
        times = end.to_numpy(float)
    else:
        raise FusionError(
            f"{quoted(name)} holds text ({named(end.dropna().unique())}), and a follow-up time must be a number. "
            "If it holds dates, name the column with the starting date too.",
            Remedy("time_from"),
            Remedy("numeric", (name,)),
        )
    if (negative := times < 0).any():
        rows = rows_named(end.index[negative].tolist())
        if start is not None:
            raise FusionError(
                f"{quoted(name)} is earlier than {quoted(str(start.name))} in {rows}, so the follow-up time is "
                "negative. Correct those dates, or swap the two columns."
            )
        raise FusionError(
            f"The follow-up time {quoted(name)} is negative in {rows}. Correct it, or take those values as missing.",
            Remedy("missing", (name,), tuple(map(number_text, np.unique(times[negative]).tolist()))),
        )
    return np.asarray(times)


def refuse_lopsided_gaps(times: np.ndarray, events: np.ndarray, name: str) -> None:
    """Refuse a time that is mostly missing among those with the event, or among those without."""
    for side, who in ((events, "with"), (~events, "without")):
        if 2 * (gaps := int(np.isnan(times[side]).sum())) > side.sum():
            raise FusionError(
                f"The follow-up time {quoted(name)} is missing in {gaps:,} of the {counted(side.sum(), 'row')} {who} "
                "the event, and leaving them out would distort the risk. Every row needs a time: to the event, or "
                "else to the last contact.",
                Remedy("time"),
            )


def in_unit_of_time(horizon: float | str | None, unit: str, name: str) -> float | None:
    """A horizon such as "5 years" in the ``unit`` of the column of that name. Days are whole.

    >>> in_unit_of_time("5 years", "day", "time"), in_unit_of_time("18 months", "year", "time")
    (1826.0, 1.5)
    """
    if not isinstance(horizon, str):
        return horizon
    number, typed_unit = span_of_time(horizon)
    if typed_unit in ("", unit):
        return number
    if not unit:
        raise FusionError(
            f"For a horizon of {horizon}, say whether {quoted(name)} is in days, weeks, months or years.",
            Remedy("unit", (name,)),
        )
    converted = number * IN_A_YEAR[unit] / IN_A_YEAR[typed_unit]
    return float(round(converted)) if unit == "day" else converted


def round_horizons(unit: str, longest: float) -> tuple[float, ...]:
    """Horizons to choose from, up to the longest time: the usual ones, and every whole year up to ten.

    >>> round_horizons("month", 50)
    (1.0, 3.0, 6.0, 12.0, 24.0, 36.0, 48.0)
    """
    years = [round(n * IN_A_YEAR[unit]) for n in range(1, 11)] if unit in IN_A_YEAR else []
    return tuple(sorted({float(horizon) for horizon in (*_usual(unit, longest), *years) if horizon <= longest}))


def _usual(unit: str, longest: float) -> Sequence[float]:
    scale = 10 ** np.floor(np.log10(longest or 1))
    rounded = [float(f"{step * scale * power:g}") for power in (0.01, 0.1, 1) for step in (1, 2, 3, 5)]
    return _USUAL_HORIZONS.get(unit, rounded)


def usual_horizon(times: np.ndarray, events: np.ndarray, unit: str) -> float | None:
    """The longest round horizon, up to five years, that leaves enough rows on both sides to judge it."""
    known = ~np.isnan(times)
    times, events = times[known], events[known]
    if not len(times) or times.max() <= 0:
        return None
    best = None
    for horizon in _usual(unit, times.max()):
        follow_up = FollowUp(times, events, horizon)
        happened, free = follow_up.by_horizon.sum(), (~follow_up.by_horizon & ~follow_up.censored).sum()
        if happened and free >= max(FEWEST_FOLLOWED, 0.15 * len(times)) and follow_up.weights().max() <= 3:
            best = float(horizon)
            if unit in IN_A_YEAR and horizon == round(5 * IN_A_YEAR[unit]) and happened >= 30:
                break
    return best


def horizon_findings(follow_up: FollowUp, name: str, unit: str | None = None, advice: str = "") -> list[Finding]:
    """What to know of a horizon on these rows. One that they cannot judge is refused, with its cause.

    ``advice`` takes the place of "choose another horizon", for a user who cannot.
    """
    unit = time_unit(name) if unit is None else unit
    times, events, when = follow_up.times, follow_up.events, horizon_text(follow_up.horizon, unit, name)
    usual = usual_horizon(times, events, unit)
    other = Remedy("horizon", values=() if usual in (None, follow_up.horizon) else (number_text(usual or 0.0),))
    span = f"from {short_number(times.min())} to {short_number(times.max())}"
    in_unit = f"The horizon is in the unit of {quoted(name)}, which runs {span}."
    if not follow_up.by_horizon.any():
        first = f"the first is at {short_number(times[events].min())}" if events.any() else "there is none at all"
        raise FusionError(
            f"Nobody had the event by {when}: {first}. {in_unit} {advice or 'Choose a later one.'}", other
        )
    free = int(follow_up.followed_to_horizon.sum())
    largest = float(follow_up.weights().max())
    if free < FEWEST_FOLLOWED or largest > LARGEST_WEIGHT or (free < 2 * FEWEST_FOLLOWED and largest > LARGE_WEIGHT):
        who = f"Only {free:,} of {counted(len(times), 'row')}" if free else "No row"
        raise FusionError(
            f"{who} reached the horizon of {when} free of the event, too few to judge a risk by then. {in_unit} "
            f"{advice or 'Choose an earlier one.'}",
            other,
        )
    if largest <= LARGE_WEIGHT:
        return []
    message = (
        f"So many were censored before {when} that each of the {counted(free, 'row')} followed that long stands for "
        f"{largest:.1f}. Results are unsteady and intervals wide. An earlier horizon is safer."
    )
    return [Finding("large_weights", "warning", message, (other,))]
