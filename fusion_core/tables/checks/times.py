"""What follow-up times look like: their names, their shape, and how they relate to each other."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import permutations

import numpy as np
import pandas as pd

from fusion_core.cohort import FollowUp
from fusion_core.tables import vocabulary
from fusion_core.tables.coding import Coded
from fusion_core.tables.wording import UNIT_OF, time_unit

ENDINGS = vocabulary.FOLLOW_UP | vocabulary.ENDPOINT | vocabulary.DEATH | vocabulary.EVENT
TIMING = vocabulary.TIME | UNIT_OF.keys()
# Columns are compared in pairs, so only the first so many, and on a sample of so many rows.
MOST_COMPARED, ROWS_COMPARED = 40, 2000
# Times take many values, and the shortest is a small part of the longest.
FEWEST_VALUES, NEAR_ZERO = 8, 0.3
# The shape of follow-up: the AUC of its shortness in those with the event, less two standard errors; the shortest
# tenth of their times as a part of the longest; and the longest of the others' times as a multiple of their median.
SHORTER, EARLY, NO_TAIL = 0.55, 0.12, 3.0
FEWEST_ROWS = 15
# Two endpoints' times are equal in at least this share of the rows, and in order in nearly all.
OFTEN, NEARLY_ALL = 0.15, 0.97
_FILLERS = frozenset({"up", "to", "of", "in", "last", "total", "overall", "free", "status", "the"})
_TIME_ENDING = re.compile("(time|zeit|days|months|years)$")
_STATUS_ENDING = re.compile("(stat|status|event|cens|censor|ind)$")


@dataclass(frozen=True)
class PairedTimes:
    """Each time that often ends with another, with that partner; and each status with the time that it ends."""

    partners: Mapping[str, str]
    time_of_status: Mapping[str, str]


def subject_of(words: set[str]) -> set[str]:
    """What a name is about, apart from time: days_to_relapse is about relapse, and so is relapse_1y."""
    rest = words - TIMING - _FILLERS
    return {word for word in rest if len(word) > 1 and not word.isdigit() and not _TIME_ENDING.search(word)}


def named_as_follow_up(column: Coded) -> bool:
    """Whether a column of numbers is called survival_days, OS.time, futime or the like."""
    if column.numbers is None or column.distinct < FEWEST_VALUES:
        return False
    words = vocabulary.meanings(column.name)
    about = subject_of(words)
    if "age" in words:
        return False
    # Alone, TTR is a protein too, and CSS a score.
    if about and about <= vocabulary.FOLLOW_UP:
        return True
    return bool(words & TIMING - {"t", "d"}) and (bool(about & ENDINGS) or words >= {"last", "contact"})


def may_be_time(column: Coded) -> bool:
    """Many different numbers, none negative, that start near zero."""
    numbers = column.numbers
    if numbers is None or column.distinct < FEWEST_VALUES:
        return False
    return bool(numbers[-1] > 1 and 0 <= numbers[0] <= NEAR_ZERO * numbers[-1])


def is_calendar(column: Coded) -> bool:
    """The month or week of the year, or the day of the month."""
    last = {"month": 12, "week": 53, "day": 31}.get(time_unit(column.name), 0)
    return column.whole and column.numbers is not None and last - 1 <= column.numbers[-1] <= last


def shortness(column: Coded, events: np.ndarray) -> float:
    """How often a row with the event has the smaller value (an AUC), less two standard errors."""
    without, with_event = (
        np.bincount(column.codes[side] + 1, minlength=column.distinct + 1)[1:] for side in (~events, events)
    )
    if min(without.sum(), with_event.sum()) < 3:
        return 0.0
    area = without @ (with_event.cumsum() - with_event / 2) / (without.sum() * with_event.sum())
    return float(area - 2 * np.sqrt((1 / without.sum() + 1 / with_event.sum()) / 12))


def has_follow_up_shape(column: Coded, events: np.ndarray) -> bool:
    """Whether the events crowd towards zero, while the others run on to where the study ended.

    A laboratory value that reaches zero has a long tail upwards instead, and a percentage ends at 100.
    """
    values, filled = column.floats(), column.codes >= 0
    ended, running = values[events & filled], values[~events & filled]
    if min(len(np.unique(ended)), len(running)) < FEWEST_ROWS or shortness(column, events) < SHORTER:
        return False
    middle, longest = np.quantile(running, [0.5, 0.995])
    earliest, latest = np.quantile(ended, [0.1, 0.95])
    return bool(0 < earliest < EARLY * longest and latest <= longest < NO_TAIL * middle and longest != 100)


def ending_together(
    columns: Sequence[Coded], switches: Sequence[Coded], like_time: Callable[[Coded], bool] = may_be_time
) -> PairedTimes:
    """Times that equal another in many rows, as two endpoints' do for whoever had neither.

    A two-valued column among the ``switches`` is the status of the shorter time if it says where that ends early.
    The largest lesion and the sum of all are often equal too, so one of a pair must be ``like_time`` in another way.
    """
    candidates = [column for column in columns if may_be_time(column)][:MOST_COMPARED]
    values = {column.name: _sample(column.floats()) for column in candidates}
    timelike = {column.name for column in candidates if like_time(column)}
    partners: dict[str, str] = {}
    time_of_status: dict[str, str] = {}
    for short, long in permutations(values, 2):
        equal, less = values[short] == values[long], values[short] < values[long]
        both = (~np.isnan(values[short] + values[long])).sum()
        if not timelike & {short, long} or equal.sum() < OFTEN * both or (equal | less).sum() < NEARLY_ALL * both:
            continue
        # Counts and doses are often equal too, but at a few values.
        if len(np.unique(values[short][equal])) < FEWEST_ROWS or not less.any():
            continue
        partners.setdefault(short, long)
        partners.setdefault(long, short)
        for switch in switches:
            if _says_where(_sample(switch.codes), less, equal):
                time_of_status.setdefault(switch.name, short)
    return PairedTimes(partners, time_of_status)


def _sample(values: np.ndarray) -> np.ndarray:
    return values[:: max(1, len(values) // ROWS_COMPARED)]


def _says_where(codes: np.ndarray, less: np.ndarray, equal: np.ndarray) -> bool:
    early, together = (np.bincount(codes[rows & (codes >= 0)], minlength=2) for rows in (less, equal))
    event = early.argmax()
    marks_the_early = early.sum() >= 10 and early[event] >= NEARLY_ALL * early.sum()
    return bool(marks_the_early and together[event] < 0.6 * together.sum())


def never_passes(column: Coded, time: Coded) -> bool:
    """Whether a column never passes a follow-up ``time``, though it often would if the two were unrelated.

    The time to a relapse or a transplant is like that, and no measurement taken at the start.
    """
    values, ends = _sample(column.floats()), _sample(time.floats())
    both = (values > 0) & (ends >= 0)
    by_chance = np.searchsorted(np.sort(ends[both]), values[both]).sum() / max(1, both.sum())
    return bool(by_chance > 12 and (values[both] > ends[both]).sum() <= (1 - NEARLY_ALL) * by_chance)


def of_other_things(times: Sequence[Coded], switches: Sequence[Coded], outcome: Coded) -> set[str]:
    """Of several ``times``, those that end at something other than the outcome, such as a relapse or a visit."""
    names = [time.name for time in times]
    paired = ending_together(times, [outcome, *switches])
    within = {
        short.name
        for short, long in permutations(times, 2)
        if short.name not in paired.partners and never_passes(short, long)
    }
    said = vocabulary.meanings(outcome.name)
    if said & vocabulary.DEATH and not said & {*vocabulary.EVENT, "free"}:
        # No other endpoint's time can exceed the time to death.
        usual = {time.name: np.nanmean(time.floats()) for time in times}
        return within | {name for name, other in paired.partners.items() if usual[name] < usual[other]}
    theirs = set(paired.time_of_status.values())
    theirs |= {name for name in names for switch in switches if go_together(name, switch.name)}
    own = {paired.time_of_status.get(outcome.name), *(name for name in names if go_together(name, outcome.name))}
    return (within | theirs) - own


def go_together(time: str, status: str, plainly: bool = False) -> bool:
    """Whether two names are an endpoint's time and event: OS.time and OS, or, ``plainly``, pgtime and pgstat."""
    stem, other = (re.sub(r"[\W_]", "", name.casefold()) for name in (time, status))
    stem, timed = _TIME_ENDING.subn("", stem)
    return bool(timed and stem) and stem == _STATUS_ENDING.sub("", other) and not (plainly and stem == other)


def years_of_entry(columns: Mapping[str, Coded], follow_up: FollowUp | None) -> list[str]:
    """The columns of calendar years that foretell how long the censored were followed, as a year of birth does not."""
    found = []
    for name, column in columns.items():
        years = column.numbers
        if follow_up and years is not None and column.distinct > 2 and years[0] > 1900 and years[-1] < 2100:
            rows = ~follow_up.ended & (column.codes >= 0)
            pairs = pd.DataFrame({"year": column.codes[rows], "time": follow_up.times[rows]})
            if rows.sum() >= 20 and pairs.corr("spearman").iat[0, 1] < -0.3 - 1 / np.sqrt(rows.sum()):
                found.append(name)
    return found
