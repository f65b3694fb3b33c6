"""Columns that hold follow-up time: by their name, by their shape, or by ending where another one does."""

import re
from collections.abc import Mapping, Sequence
from itertools import permutations

import numpy as np
import pandas as pd

from fusion_core.cohort import FollowUp
from fusion_core.tables.checks import vocabulary
from fusion_core.tables.coding import Coded
from fusion_core.tables.wording import UNIT_OF, quoted, time_unit

_PAIRED, _ROWS = 40, 2000
_ENDINGS = vocabulary.FOLLOW_UP | vocabulary.ENDPOINT | vocabulary.DEATH | vocabulary.EVENT
TIMING = vocabulary.TIME | UNIT_OF.keys()
_LETTERS = frozenset("td")
_TIME_ENDING = re.compile("(time|zeit|days|months|years)$")
_STATUS_ENDING = re.compile("(stat|status|event|cens|censor|ind)$")
_FILLERS = frozenset({"up", "to", "of", "in", "last", "total", "overall", "free", "status", "the"})


def may_be_time(column: Coded) -> bool:
    """Many different numbers, none negative, that start near zero, and are not called a size, a count or an age."""
    numbers = column.numbers
    if numbers is None or column.distinct < 8 or numbers[-1] <= 1 or not 0 <= numbers[0] <= 0.3 * numbers[-1]:
        return False
    return not vocabulary.mentions(column.name, vocabulary.NO_TIME)


def _is_calendar(column: Coded, said: set[str]) -> bool:
    """The month or week of the year, or the day of the month."""
    last = {"month": 12, "week": 53, "day": 31}.get(time_unit(column.name), 0)
    return len(said) == 1 and column.whole and column.numbers is not None and last - 1 <= column.numbers[-1] <= last


def shortness(column: Coded, events: np.ndarray, errors: float = 2) -> float:
    """How often a row with the event has the smaller value (an AUC), less so many standard errors."""
    without, with_event = (
        np.bincount(column.codes[side] + 1, minlength=column.distinct + 1)[1:] for side in (~events, events)
    )
    if min(without.sum(), with_event.sum()) < 3:
        return 0.0
    area = without @ (with_event.cumsum() - with_event / 2) / (without.sum() * with_event.sum())
    return float(area - errors * np.sqrt((1 / without.sum() + 1 / with_event.sum()) / 12))


def by_name(column: Coded, said: set[str], outcome: Coded) -> tuple[str, bool] | None:
    """Why the name, with the meanings ``said``, makes a column a follow-up time, and whether that is sure."""
    if column.numbers is None or column.distinct < 5 or said & vocabulary.EARLIER or "age" in said:
        return None
    timing = said & TIMING
    if not (timing or said & _ENDINGS):
        return None
    rest = {word for word in said - timing - _FILLERS if not word.endswith(tuple(timing - _LETTERS))}
    if timing - _LETTERS and (rest & _ENDINGS or said >= {"last", "contact"}):
        return "its name says so", True
    if not may_be_time(column):
        return None
    target, sides = outcome.name, [outcome.codes == label for label in range(outcome.distinct)]
    events = sides[0] if len(sides) == 2 else max(sides, key=lambda side: shortness(column, side))
    # TTR is a protein too, and CSS a score.
    rest = {word for word in rest if len(word) > 1}
    if rest and rest <= _ENDINGS and (rest <= vocabulary.FOLLOW_UP or shortness(column, events, 1) > 0.5):
        return "its name says so", False
    of_target = vocabulary.meanings(target)
    if timing and rest >= of_target - _FILLERS - timing > set():
        return f"it is a time named after {quoted(target)}", False
    if not timing - _LETTERS or column.distinct <= 10:
        return None
    beside_event = of_target & _ENDINGS or (of_target & {"status", "delta"} and shortness(column, events, -2) > 0.5)
    if not rest and beside_event and not _is_calendar(column, said):
        return f"it is a time beside {quoted(target)}", False
    if (
        shortness(column, events) > (0.64 if rest else 0.52)
        and np.nanmedian(column.floats()[events]) < 0.6 * column.numbers[-1]
    ):
        return "it is a time, and shorter in those with the event", False
    return None


def by_shape(column: Coded, events: np.ndarray, likely: bool, expected: bool) -> bool:
    """Whether events crowd towards zero and thin out, while the others run on to where the study ended.

    A laboratory value that reaches zero has a long tail upwards instead, and a share ends at 1 or 100. Less evidence
    will do if these rows are ``likely`` to be the events, and less again if a follow-up time is ``expected`` beside
    such an outcome. The bounds come from some 50 public tables with follow-up, and 300 without.
    """
    if column.numbers is None or column.distinct < 20 or column.numbers[-1] < 4 or column.numbers[-1] == 100:
        return False
    if column.numbers[0] < 0 or (short := shortness(column, events)) < 0.55 or not may_be_time(column):
        return False
    values = column.floats()
    ended, running = (values[side & (column.codes >= 0)] for side in (events, ~events))
    if min(len(ended), len(running)) < 15 or np.unique(ended, return_counts=True)[1].max() > max(3, 0.15 * len(ended)):
        return False
    middle, high, longest = np.quantile(running, [0.5, 0.9, 0.995])
    first, median, late = np.quantile(ended, [0.1, 0.5, 0.95])
    if middle == longest:
        # Everyone without the event was followed equally long.
        return bool(short > 0.66 and first < 0.3 * longest and late <= longest)
    crowded = first < min(0.12 * longest, 0.45 * median) and 2 * median < late < 1.1 * longest
    thinning = crowded and late > 2.25 * median and (ended == 0).mean() < 0.03 and longest < 4 * middle
    if likely and thinning and high > (0.71 if expected else 0.8) * np.nanquantile(values, 0.995):
        return True
    # A few rows can lack the end of their tail by chance, and still lean towards it.
    leaning = ((running - running.mean()) ** 3).mean() > (0.8 if len(running) >= 100 else 0.45) * running.std() ** 3
    if leaning or short < 0.66:
        return False
    tail = 0.32 if short > 0.75 and median < 0.17 * longest else 0.22
    return bool(crowded and longest < 2.7 * middle and longest - high < tail * longest)


def ending_together(
    columns: Sequence[Coded], switches: Sequence[Coded], known: Sequence[str]
) -> tuple[dict[str, str], dict[str, str]]:
    """Times that equal another in many rows, as two endpoints' do for whoever had neither; each with that other.

    A pair counts if one is a ``known`` time, or if a two-valued column among the ``switches`` says where the shorter
    ends early. Those columns are returned too, each with its time.
    """
    fine = [c for c in columns if c.name in known or (may_be_time(c) and c.distinct >= 20)]
    fine = sorted(fine, key=lambda column: column.name not in known)[:_PAIRED]
    step = max(1, len(columns[0].codes) // _ROWS) if columns else 1
    values = {column.name: column.floats()[::step] for column in fine}
    times, statuses = dict[str, str](), dict[str, str]()
    for short, long in permutations(values, 2):
        equal, less = values[short] == values[long], values[short] < values[long]
        both = (values[short] >= 0) & (values[long] >= 0)
        if equal.sum() < 0.15 * both.sum() or (equal | less).sum() < 0.97 * both.sum():
            continue
        if len(np.unique(values[short][equal])) < 15:
            continue
        saying = [switch.name for switch in switches if _says_where(switch.codes[::step], less, equal)]
        if saying or {short, long} & {*known, *times}:
            times |= {short: long, long: short} | times
            statuses |= dict.fromkeys(saying, short)
    return times, statuses


def inside(column: Coded, time: Coded) -> bool:
    """Whether a column never passes a follow-up ``time``, though it would if the two were unrelated.

    The time to a relapse or a transplant is like that, and no measurement taken at the start.
    """
    if column.distinct < 15 or not may_be_time(column):
        return False
    step = max(1, len(column.codes) // _ROWS)
    values, ends = column.floats()[::step], time.floats()[::step]
    both = (values > 0) & (ends >= 0)
    by_chance = np.searchsorted(np.sort(ends[both]), values[both]).sum() / max(1, both.sum())
    return bool(by_chance > 12 and (values[both] > ends[both]).sum() <= 0.02 * by_chance)


def of_other_things(times: Sequence[Coded], switches: Sequence[Coded], outcome: Coded) -> set[str]:
    """Of several ``times``, those that end at something other than the outcome, such as a relapse or a visit."""
    names = [time.name for time in times]
    paired, _ = ending_together(times, [], names)
    within = {short.name for short, long in permutations(times, 2) if short.name not in paired and inside(short, long)}
    said = vocabulary.meanings(outcome.name)
    if said & vocabulary.DEATH and not said & {*vocabulary.EVENT, "free"}:
        # Nothing ends later than a life.
        usual = {time.name: np.nanmean(time.floats()) for time in times}
        return within | {name for name, other in paired.items() if usual[name] < usual[other]}
    theirs, own = (set(ending_together(times, some, names)[1].values()) for some in (switches, [outcome]))
    theirs |= {name for name in names for switch in switches if go_together(name, switch.name)}
    return (within | theirs) - own - {name for name in names if go_together(name, outcome.name)}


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
            rows = ~follow_up.events & (column.codes >= 0)
            pairs = pd.DataFrame({"year": column.codes[rows], "time": follow_up.times[rows]})
            if rows.sum() >= 20 and pairs.corr("spearman").iat[0, 1] < -0.3 - 1 / np.sqrt(rows.sum()):
                found.append(name)
    return found


def _says_where(codes: np.ndarray, less: np.ndarray, equal: np.ndarray) -> bool:
    early, together = (np.bincount(codes[rows & (codes >= 0)], minlength=2) for rows in (less, equal))
    event = early.argmax()
    return bool(early.sum() >= 10 and early[event] >= 0.97 * early.sum() and together[event] < 0.6 * together.sum())
