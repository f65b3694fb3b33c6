"""Columns that seem to be known only after the outcome: follow-up times, other endpoints, and bookkeeping."""

import re
from collections.abc import Container
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import bdtrc

from fusion_core.tables.checks import times, vocabulary
from fusion_core.tables.checks.giveaways import association, crosstab, gives_away
from fusion_core.tables.coding import Coded
from fusion_core.tables.spelling import words
from fusion_core.tables.wording import UNIT_OF, quoted

LeakKind = Literal["time", "endpoint", "one_class", "bookkeeping", "lookalike"]

# Past this many columns, names are those of genes, and some column has any shape by chance.
_WIDE = 300
_FORM_STATES = {"incomplete", "unverified", "complete"}
_RESPONSE_TYPES = {"ip address", "survey preview", "survey test", "spam", "imported", "offline"}
_PROGRAMS = re.compile(r"(?i)redcap_|diagnostics[_.](versions|configuration|image|mask)")
_MACHINE_TEXT = re.compile(r"v\d+(\.\d+)+\S*|[(\[](-?[\d.e]+, ){2,}-?[\d.e]+[)\]]|\{.+:.+\}|([A-Z]:\\|/)\S+[/\\].+")
_FREE_OF = re.compile(r"(?i)(disease|tumou?r|event|relapse|recurrence)[ _-]?fre[ei]")
_SETTINGS = re.compile(r"\d+([._x×*; ]+\d+){2,}")


@dataclass(frozen=True)
class Leak:
    """Why a column is suspected. A ``lookalike`` could as well be a real marker, so it is asked about but kept."""

    kind: LeakKind
    reason: str
    sure: bool = False


def is_bookkeeping(column: Coded) -> bool:
    """A form's status, or what a program notes of its own run: versions, settings and paths."""
    if _PROGRAMS.match(column.name):
        return True
    if column.numbers is not None:
        coded = column.distinct <= 3 and 2 in column.numbers and set(column.numbers) <= {0, 1, 2}
        return coded and words(column.name)[-1:] == ["complete"]
    if not column.levels or column.distinct > 3:
        return bool(column.levels) and all(map(_MACHINE_TEXT.fullmatch, column.levels[:50]))
    states = {level.casefold() for level in column.levels}
    if states <= _RESPONSE_TYPES and states & {"ip address", "survey preview"}:
        return True
    # A resection is complete or incomplete too.
    of_form = "unverified" in states or words(column.name)[-1:] == ["complete"]
    return (states <= _FORM_STATES and of_form) or all(map(_MACHINE_TEXT.fullmatch, column.levels))


def tells_fate(column: Coded) -> bool:
    """Whether the values are words such as alive, deceased or progressed."""
    return column.distinct <= 6 and vocabulary.mentions(" ".join(column.levels), vocabulary.FATE)


def is_prognosis(outcome: Coded) -> bool:
    """Whether the outcome's name or values say that it is something that befalls patients, such as death."""
    ending = vocabulary.DEATH | vocabulary.EVENT | vocabulary.ENDPOINT
    return tells_fate(outcome) or bool(vocabulary.meanings(outcome.name) & ending)


def find_leaks(
    columns: dict[str, Coded], outcome: Coded, time: Coded | None, sourced: Container[str]
) -> dict[str, Leak]:
    """The suspects among some columns, in their order.

    ``time`` is the follow-up time in use, if there is one. The ``sourced`` columns are blank only where their whole
    source is, which has a finding of its own.
    """
    leaks, narrow, events = dict[str, Leak](), len(columns) <= _WIDE, outcome.codes == 0
    shaped, prognosis = narrow and outcome.distinct == 2, is_prognosis(outcome)
    telling = 0.55 if prognosis else 0.7
    for name, column in columns.items():
        said = vocabulary.meanings(name)
        if is_bookkeeping(column):
            leaks[name] = Leak("bookkeeping", "a form's or a program's own bookkeeping", sure=True)
        elif named_time := times.by_name(column, said, outcome):
            leaks[name] = Leak("time", f"follow-up time: {named_time[0]}", named_time[1])
        elif leak := _in_one_class(column, outcome, len(columns)):
            leaks[name] = leak
        elif said & vocabulary.EARLIER:
            continue
        elif shaped and any(times.by_shape(column, side, side is events, prognosis) for side in (events, ~events)):
            leaks[name] = Leak("time", "follow-up time, by its shape: one class ends early, the other runs on")
        elif leak := _endpoint(column, said, outcome, len(columns)):
            leaks[name] = leak
        elif shaped and name not in sourced and _gaps_tell(column, outcome, len(columns)) >= telling:
            leaks[name] = Leak("lookalike", "whether it is filled in mostly follows the outcome")
        elif outcome.distinct == 2 and (leak := _lookalike(column, said, outcome, len(columns), prognosis)):
            leaks[name] = leak
    for name, leak in _beside_times(columns, outcome, leaks, time).items():
        if name not in leaks or leaks[name].kind == "lookalike":
            leaks[name] = leak
    # What nearly gives the outcome away has a finding of its own.
    doubtful = (name for name, leak in leaks.items() if leak.kind == "lookalike")
    flagged = {name for name in doubtful if gives_away(columns[name], outcome.codes, columns[name].numbers is None)}
    return {name: leaks[name] for name in columns if name in leaks and name not in flagged}


def _beside_times(
    columns: dict[str, Coded], outcome: Coded, leaks: dict[str, Leak], time: Coded | None
) -> dict[str, Leak]:
    """Times that end with or within a follow-up time, and the events that go with any of them."""
    ends = [*([time] if time else []), *(columns[name] for name, leak in leaks.items() if leak.kind == "time")]
    if len(columns) > _WIDE and not ends:
        return {}
    switches = [column for column in (*columns.values(), outcome) if column.distinct == 2][:_WIDE]
    known = [column.name for column in ends]
    paired, statuses = times.ending_together([*columns.values(), *([time] if time else [])], switches, known)
    found = {n: Leak("time", f"follow-up time: in many rows it ends with {quoted(o)}") for n, o in paired.items()}
    for end in ends[:3] if len(columns) <= _WIDE else ():
        for name, column in columns.items():
            if name not in found and name not in known and times.inside(column, end):
                found[name] = Leak("time", f"a time within follow-up: it never passes {quoted(end.name)}")
    for name in [*known, *found]:
        statuses |= {s.name: name for s in switches if times.go_together(name, s.name) and s.name not in statuses}
    return found | {n: Leak("endpoint", f"another outcome, whose time is {quoted(t)}") for n, t in statuses.items()}


def _in_one_class(column: Coded, outcome: Coded, tried: int) -> Leak | None:
    rows = len(column.codes)
    if not 5 <= column.filled < rows:
        return None
    filled = np.bincount(outcome.codes[column.codes >= 0], minlength=outcome.distinct)
    most = int(filled.argmax())
    if filled[most] < 0.97 * column.filled:
        return None
    if bdtrc(filled[most] - 1, column.filled, outcome.counts[most] / rows) > 1e-3 / tried:
        return None
    almost = "almost " * bool(filled[most] < column.filled)
    return Leak("one_class", f"filled in {almost}only where the outcome is {quoted(outcome.levels[most])}")


def _gaps_tell(column: Coded, outcome: Coded, tried: int) -> float:
    blank = np.bincount(outcome.codes[column.codes < 0], minlength=outcome.distinct)
    return association(np.stack([blank, outcome.counts - blank]), 0.01 / tried) if blank.any() else 0.0


def _endpoint(column: Coded, said: set[str], outcome: Coded, tried: int) -> Leak | None:
    by_name = Leak("endpoint", "another outcome, by its name")
    # Dead space is a measurement, and so is vital capacity.
    of_death = said & vocabulary.DEATH and (column.numbers is None or column.distinct <= 10 or said & {"age", "year"})
    if of_death or (said & {*vocabulary.ENDPOINT, "vital"} and said & {"status", "event", "censor", "cens"}):
        return by_name
    if said & {"follow", "followup"}:
        return Leak("endpoint", "recorded at follow-up, by its name")
    if column.distinct > 10:
        return None
    hinted = said & (vocabulary.EVENT | vocabulary.ENDPOINT) or column.distinct == 2 or ":" in "".join(column.levels)
    if tried > _WIDE and not hinted:
        return None
    counts = crosstab(column, outcome.codes)[1:]
    strength = association(counts, 0.01 / tried)
    if strength > 0.15 and (said & vocabulary.EVENT or (said and said <= vocabulary.ENDPOINT | vocabulary.FOLLOW_UP)):
        return by_name
    # A registry's "1:Progressed" is an endpoint whatever it goes with, where a donor is living or deceased too.
    if tells_fate(column) and (strength > 0.3 or all(re.match(r"\d:", level) for level in column.levels)):
        return Leak("endpoint", f"another outcome, by its values, such as {quoted(column.levels[-1])}")
    if strength > 0.3 and any(map(_FREE_OF.fullmatch, column.levels)):
        return Leak("endpoint", f"another outcome, by its values, such as {quoted(column.levels[0])}")
    if strength > 0.5 and column.labels == ("0", "2"):
        return Leak("bookkeeping", "coded 0 and 2 as a form's status is, and it follows the outcome")
    if strength > 0.3 and column.levels and all(map(_SETTINGS.fullmatch, column.levels)):
        return Leak("bookkeeping", "written as a version or a machine's settings are, and it follows the outcome")
    if strength > 0.3 and _is_nested(counts) and _stem(column.name) == _stem(outcome.name) > set():
        return Leak("endpoint", "the same outcome at another time, by its name and values")
    return None


def _is_nested(counts: np.ndarray) -> bool:
    """Whether whoever had one event had the other, as with death from the disease and any death, or two horizons."""
    return counts.shape == (2, 2) and (counts / counts.sum(axis=0)).min() <= 0.025


def _lookalike(column: Coded, said: set[str], outcome: Coded, tried: int, prognosis: bool) -> Leak | None:
    """A sign can all but settle a diagnosis. Little that is known at the start does so for a ``prognosis``."""
    if tried > _WIDE and column.distinct > 2:
        return None
    if column.distinct > 10:
        return _one_class_blank(column, outcome)
    counts = crosstab(column, outcome.codes)[1:]
    if (strength := association(counts, 0.01 / tried)) < 0.3:
        return None
    if _is_nested(counts) and strength >= (0.4 if prognosis else 0.65):
        return Leak("lookalike", "it nearly always goes with one class, as another outcome would")
    if prognosis and column.distinct <= 3 and strength >= (0.3 if said & vocabulary.LATER else 0.65):
        return Leak("lookalike", "it follows the outcome as closely as another outcome would")
    # A test's result is a number, or yes or no. Two other words are as likely a form's status or a machine's name.
    answers = vocabulary.mentions(" ".join(column.levels), vocabulary.POSITIVE | vocabulary.NEGATIVE)
    if len(column.levels) == 2 and min(map(len, column.levels)) > 2 and not answers and strength >= 0.65:
        return Leak("lookalike", "it follows the outcome as closely as a form's status would")
    # Numbers may be codes, with 0 for "does not apply". They may be a count of signs too, so they meet the bar above.
    may_be_codes = column.numbers is None or prognosis or strength >= 0.65
    return _one_class_blank(column, outcome) if column.distinct > 2 and may_be_codes else None


def _one_class_blank(column: Coded, outcome: Coded) -> Leak | None:
    """A column with one stand-in, such as 0 or "none", for a whole class, and varied values in the other."""
    if outcome.distinct != 2 or column.counts.max() < outcome.counts.min() / 2:
        return None
    counts = crosstab(column, outcome.codes)[1:]
    sizes, usual = counts.sum(axis=0), column.counts.argmax()
    if sizes.min() < 15 or (counts[usual] / sizes).max() < 0.99 or (counts[usual] / sizes).min() > 0.5:
        return None
    label = outcome.levels[(counts[usual] / sizes).argmax()]
    return Leak("lookalike", f"it is {quoted(column.labels[usual])} wherever the outcome is {quoted(label)}")


def _stem(name: str) -> set[str]:
    """A name's words without those of time: died_30d and died_1y have one stem."""
    return {word for word in words(name) if len(word) > 2 and word not in UNIT_OF} - {"column", "var", "col"}
