"""How follow-up ends: in the event, in a competing event, or in censoring."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from fusion_core.cohort import FollowUp
from fusion_core.findings import Finding, FusionError, Remedy
from fusion_core.tables import vocabulary
from fusion_core.tables.checks import times
from fusion_core.tables.checks.later_columns import ENDS_EARLY
from fusion_core.tables.coding import Coded, code_numbers
from fusion_core.tables.dataset import Ending, Question
from fusion_core.tables.spelling import Names, is_number, words
from fusion_core.tables.wording import counted, listed, quoted


def find_endings(
    status: Coded, events: np.ndarray, ends: np.ndarray, others: Mapping[str, Coded], chosen: Sequence[str] | None
) -> tuple[tuple[Ending, ...], np.ndarray, Question]:
    """Each way that follow-up ends, which rows end in a competing event, and how that was decided.

    ``status`` is the outcome's own column and ``ends`` the time of its last value. ``others`` are the table's other
    columns in the same rows. ``chosen`` is ``Choices.competing``.
    """
    with_event = {status.labels[code] for code in np.unique(status.codes[events])}
    values = [label for label in status.labels if label not in with_event]
    deaths = [(column.name, dead) for column in others.values() if (dead := _death_in(column)) is not None]
    if chosen is None:
        competing = {(status.name, value) for value in _competing_values(status, values)} | set(deaths)
    else:
        competing = {_named(text, status, values, others) for text in chosen}

    def rows_with(column: Coded, value: str) -> np.ndarray:
        return column.codes == column.labels.index(value)

    def ending(name: str, value: str, rows: np.ndarray, time: str | None = None) -> Ending:
        return Ending(name, value, "competing" if (name, value) in competing else "censoring", int(rows.sum()), time)

    endings = [Ending(status.name, value, "event", int(rows_with(status, value).sum())) for value in sorted(with_event)]
    by_status = np.zeros(len(events), bool)
    for value in values:
        if (status.name, value) in competing:
            by_status |= rows_with(status, value)

    by_others = np.zeros(len(events), bool)
    elsewhere = [(name, value) for name, value in dict.fromkeys([*deaths, *sorted(competing)]) if name != status.name]
    own_time = _later_time(ends, others) if elsewhere else None
    for name, value in elsewhere:
        rows = rows_with(others[name], value) & ~(events | by_status | by_others)
        if own_time is not None:
            rows &= ~(own_time.floats() > ends)
        if rows.any():
            endings.append(ending(name, value, rows, own_time.name if own_time else None))
        if (name, value) in competing:
            by_others |= rows
    endings += [ending(status.name, value, rows_with(status, value) & ~by_others) for value in values]
    return tuple(endings), by_status | by_others, _question(endings, status.name, chosen is not None)


def about_endings(endings: Sequence[Ending], question: Question, target: str) -> list[Finding]:
    """What was assumed to compete with the event. It is a warning where that is a guess."""
    if not question.proposal and question.sure:
        return []
    if question.sure:
        return [Finding("competing", "info", _account(endings, target), (Remedy("competing"),))]
    message = f"{_account(endings, target)} That is a guess: say what competes with the event."
    remedies: tuple[Remedy, ...] = tuple(Remedy("competing", values=one) for one in (question.proposal, ("none",)))
    censored = [one.value for one in endings if one.kind == "censoring" and one.column == target]
    if len(censored) == 1 and is_number(censored[0]) and all(one.column == target for one in endings):
        remedies += (Remedy("competing", values=(censored[0],)),)  # bare codes may be the other way round
    return [Finding("competing", "warning", message, remedies)]


def about_unnamed_competitor(follow_up: FollowUp | None, later: Sequence[Coded]) -> list[Finding]:
    """Ask whether one of the ``later`` columns competes, if it marks the rows that end early without the event."""
    if follow_up is None or follow_up.competing is not None or follow_up.events.all():
        return []
    eventless = ~follow_up.events
    ends = code_numbers("", follow_up.times[eventless])
    earliness = {
        f"{column.name}={label}": times.shortness(ends, column.codes[eventless] == code)
        for column in later
        if column.distinct == 2
        for code, label in enumerate(column.labels)
    }
    early = [mark for mark, area in earliness.items() if area >= ENDS_EARLY]
    if not early:
        return []
    mark = max(early, key=earliness.__getitem__)
    message = (
        f"Without the event, follow-up ends early where {quoted(mark)}. Those rows count as censored. If that is a "
        "death, or anything else that rules the event out, the risks are too high. Say whether it competes."
    )
    remedies = Remedy("competing", values=(mark,)), Remedy("competing", values=("none",))
    return [Finding("may_compete", "warning", message, remedies)]


def _account(endings: Sequence[Ending], target: str) -> str:
    def of_kind(kind: str) -> str:
        found = [ending for ending in endings if ending.kind == kind and ending.rows]
        if not found:
            return "nothing"
        return listed([f"{quoted(one.spelt(target))} ({counted(one.rows, 'row')})" for one in found])

    competing, censored = of_kind("competing"), of_kind("censoring")
    return f"Taken as a competing event, which rules the event out: {competing}. Censored: {censored}."


def _question(endings: Sequence[Ending], target: str, answered: bool) -> Question:
    competing = [ending for ending in endings if ending.kind == "competing"]
    question = Question(tuple(ending.spelt(target) for ending in competing))
    if answered:
        return Question.answered(*question.proposal)
    if not competing:
        return question
    if any(ending.column != target for ending in competing):
        return replace(question, evidence="Whoever died without the event can no longer have it.", sure=False)
    if all(_means_dead(ending.value) for ending in competing):
        return replace(question, evidence="Whoever died can no longer have the event.")
    if any(ending.kind == "censoring" and _means_censored(ending.value) for ending in endings):
        return replace(question, evidence="It means neither the event, nor alive or lost.", sure=False)
    return replace(question, evidence="The commonest value that is not the event was taken as censoring.", sure=False)


def _competing_values(status: Coded, values: Sequence[str]) -> list[str]:
    """The values that do not plainly mean alive or lost. If none does, the commonest that is no death is censoring."""
    censoring = [value for value in values if _means_censored(value)]
    if not censoring:
        living = [value for value in values if not _means_dead(value)]
        by_count = sorted(living, key=lambda value: -status.counts[status.labels.index(value)])
        censoring = by_count[:1] if status.distinct > 2 else list(values)
    return [value for value in values if value not in censoring]


def _means_dead(value: str) -> bool:
    """Dead, or died of other causes, but not "not dead"."""
    return vocabulary.mentions(value, vocabulary.DEAD) and words(value)[0] not in vocabulary.NEGATION


def _means_censored(value: str) -> bool:
    if vocabulary.mentions(value, vocabulary.DEAD):
        return not _means_dead(value)
    return vocabulary.mentions(value, vocabulary.CENSORED)


def _death_in(column: Coded) -> str | None:
    """The value that says that the patient died, if the column records that. It may also say "unknown"."""
    meanings = vocabulary.meanings(column.name)
    if not 1 <= column.distinct <= 3 or meanings & (vocabulary.EARLIER - {"since"}):
        return None
    if column.distinct == 1 and column.filled == len(column.codes):
        return None
    labelled = [label for label in column.labels if _means_dead(label)]
    if len(labelled) == 1:
        return labelled[0]
    if not meanings & vocabulary.DEATH:
        return None
    yes = [label for label in column.labels if label == "1" or vocabulary.mentions(label, vocabulary.POSITIVE)]
    said = column.labels[-1] if column.distinct == 2 and is_number(column.labels[-1]) else next(iter(yes), None)
    if said is None or not meanings & {"alive", "survived"}:
        return said
    return next(label for label in column.labels if label != said) if column.distinct == 2 else None


def _later_time(ends: np.ndarray, others: Mapping[str, Coded]) -> Coded | None:
    """A time that often equals the follow-up time and otherwise runs on past it, as the time to death does."""
    own = code_numbers("", ends)
    for column in others.values():
        runs_on = times.may_be_time(column) and np.nanmean(column.floats() - ends) > 0
        if runs_on and times.ending_together([own, column], []).partners:
            return column
    return None


def _named(text: str, status: Coded, values: Sequence[str], others: Mapping[str, Coded]) -> tuple[str, str]:
    """The column and the value that ``V`` or ``C=V`` stands for."""
    name, value = status.name, str(text)
    if Names(status.labels).get(value) is None and "=" in value:
        given, _, value = value.partition("=")
        name = Names([status.name, *others])[given.strip()]
    column = status if name == status.name else others[name]
    value = Names(column.labels, f"value in {quoted(name)} called")[value.strip()]
    if column is status and value not in values:
        raise FusionError(f"{quoted(value)} is the event, so it cannot compete with it.", Remedy("competing"))
    return name, value
