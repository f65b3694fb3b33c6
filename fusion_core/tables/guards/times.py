"""Columns that hold follow-up time: by their name, by their shape, or by ending where another one does."""

from collections.abc import Sequence
from itertools import permutations

import numpy as np

from fusion_core.tables.coding import Coded
from fusion_core.tables.guards import vocabulary
from fusion_core.tables.wording import UNIT_OF, quoted

_PAIRED, _ROWS = 40, 2000
_ENDINGS = vocabulary.FOLLOW_UP | vocabulary.ENDPOINT | vocabulary.DEATH | vocabulary.EVENT
_TIMING = vocabulary.TIME | UNIT_OF.keys()
_LETTERS = frozenset("td")
_FILLERS = frozenset({"up", "to", "of", "in", "last", "total", "overall", "free", "status", "the"})


def may_be_time(column: Coded) -> bool:
    """Many different numbers, none negative, that start near zero."""
    numbers = column.numbers
    return numbers is not None and column.distinct >= 8 and numbers[0] >= 0 and numbers[0] <= 0.3 * numbers[-1]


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
    timing = said & _TIMING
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
    if rest and rest <= _ENDINGS and (rest <= vocabulary.FOLLOW_UP or shortness(column, events, 1) > 0.5):
        return "its name says so", False
    of_target = vocabulary.meanings(target)
    if timing and rest >= of_target - _FILLERS - timing > set():
        return f"it is a time named after {quoted(target)}", False
    if not timing - _LETTERS or column.distinct <= 10:
        return None
    beside_event = of_target & _ENDINGS or (of_target & {"status", "delta"} and shortness(column, events, -2) > 0.5)
    if not rest and beside_event:
        return f"it is a time beside {quoted(target)}", False
    if (
        shortness(column, events) > (0.64 if rest else 0.52)
        and np.nanmedian(column.floats()[events]) < 0.6 * column.numbers[-1]
    ):
        return "it is a time, and shorter in those with the event", False
    return None


def by_shape(column: Coded, events: np.ndarray) -> bool:
    """Whether events crowd towards zero and thin out, while the others run on to where the study ended.

    A laboratory value that reaches zero has a long tail upwards instead, and a share ends at 1. The bounds come from
    some 30 public tables with follow-up, and 100 without.
    """
    if column.numbers is None or not may_be_time(column) or column.distinct < 20 or column.numbers[-1] < 4:
        return False
    if (short := shortness(column, events)) < 0.66:
        return False
    values = column.floats()
    ended, running = (values[side & (column.codes >= 0)] for side in (events, ~events))
    if min(len(ended), len(running)) < 15 or np.unique(ended, return_counts=True)[1].max() > max(3, 0.15 * len(ended)):
        return False
    middle, high, longest = np.quantile(running, [0.5, 0.9, 0.995])
    first, median, late = np.quantile(ended, [0.1, 0.5, 0.95])
    if middle == longest:
        # Everyone without the event was followed equally long.
        return bool(first < 0.3 * longest and late <= longest)
    crowded = first < min(0.12 * longest, 0.45 * median) and 2 * median < late < 1.1 * longest
    # A few rows can lack the end of their tail by chance, and still lean towards it.
    if ((running - running.mean()) ** 3).mean() > (0.8 if len(running) >= 100 else 0.45) * running.std() ** 3:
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


def _says_where(codes: np.ndarray, less: np.ndarray, equal: np.ndarray) -> bool:
    early, together = (np.bincount(codes[rows & (codes >= 0)], minlength=2) for rows in (less, equal))
    event = early.argmax()
    return bool(early.sum() >= 10 and early[event] >= 0.97 * early.sum() and together[event] < 0.6 * together.sum())
