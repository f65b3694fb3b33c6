"""The outcome: its classes, and which of them is the positive one."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pyarrow as pa

from fusion_core.cohort import FollowUp
from fusion_core.findings import Finding, FusionError, Remedy
from fusion_core.tables import vocabulary
from fusion_core.tables.coding import Coded, code_as_written, code_columns
from fusion_core.tables.dataset import Choices, Ending, Question
from fusion_core.tables.limits import MAX_CLASSES
from fusion_core.tables.read.cells import EXCUSE, GAP, classify
from fusion_core.tables.read.codes import likely_codes
from fusion_core.tables.read.columns.number_columns import FEW_VALUES
from fusion_core.tables.spelling import Names, fold, is_number, natural_key, number_text, words
from fusion_core.tables.table import Table
from fusion_core.tables.wording import counted, listed, named, quoted, rows_named


@dataclass(frozen=True, eq=False)
class Outcome:
    """``used`` masks the table's rows. ``labels`` and ``unmerged`` cover the rows in use.

    With follow-up, ``labels`` say who had the event by the horizon, and ``unmerged`` is still the column's own value.
    """

    classes: tuple[str, ...]
    positive: str | None
    used: np.ndarray
    labels: np.ndarray
    unmerged: np.ndarray
    class_of: dict[str, int]
    findings: list[Finding]
    name: str
    question: Question
    follow_up: FollowUp | None = None
    endings: tuple[Ending, ...] = ()
    competing: Question = field(default_factory=Question)
    intervals: tuple[str, ...] = ()

    @property
    def known(self) -> np.ndarray:
        """Which of the rows in use were not censored before the horizon."""
        return np.ones(len(self.labels), bool) if self.follow_up is None else ~self.follow_up.censored

    @cached_property
    def event(self) -> Coded:
        """The classes as a column. With follow-up, it says who had the event at any time."""
        codes = self.labels if self.follow_up is None else (~self.follow_up.events).astype(int)
        return Coded(self.name, codes, np.bincount(codes, minlength=len(self.classes)), levels=self.classes)

    @cached_property
    def codings(self) -> list[tuple[np.ndarray, int]]:
        """Each way in which a column could copy the outcome, as labels and their number."""
        unmerged = np.unique(self.unmerged, return_inverse=True)[1]
        codings = [(self.labels, len(self.classes)), (unmerged, int(unmerged.max()) + 1)]
        return codings[: 1 + (codings[0][1] != codings[1][1] or self.follow_up is not None)]

    def only(self, kept: np.ndarray, finding: Finding) -> "Outcome":
        """With fewer rows in use, by a mask over the table's rows, and the finding that says why."""
        stay = kept[self.used]
        if len(np.unique(self.labels[stay])) < len(np.unique(self.labels)):
            raise FusionError(f"{finding.message} That leaves a class without any row. Fill in those cells.")
        fewer = replace(self, used=self.used & kept, labels=self.labels[stay], unmerged=self.unmerged[stay])
        return replace(fewer, findings=[*self.findings, finding])


def outcome_classes(table: Table, target: str) -> dict[str, int]:
    """The rows of each class of a column, before any is merged or left out."""
    name = Names(table.frame.columns)[target]
    column = code_columns(table, [name])[name]
    _refuse_measurement(column)
    return dict(zip(column.labels, column.counts.tolist(), strict=True))


def is_measurement(column: Coded) -> bool:
    """Whether a column has too many different numbers for classes."""
    many = column.distinct > MAX_CLASSES or not column.whole or 2 * column.distinct > column.filled
    return column.numbers is not None and column.distinct > FEW_VALUES and many


def _refuse_measurement(column: Coded) -> None:
    if is_measurement(column):
        raise FusionError(
            f"{quoted(column.name)} has {column.distinct:,} different numbers, so it is a measurement, not a class "
            f"(the limit is {MAX_CLASSES} classes, each with several rows). Add a column that sorts it into classes, "
            "such as high and low, or choose another outcome.",
            Remedy("target"),
        )


def make_outcome(table: Table, column: Coded, choices: Choices) -> Outcome:
    """Merge and leave out classes as chosen, and put the rest in order."""
    name, findings = column.name, []
    if choices.kinds.get(name) == "categorical" and name in table.spellings:
        column = code_as_written(table, name)
    else:
        _refuse_measurement(column)
    merged = _merged(column.labels, choices)
    unknown = values_not_known(column, choices)
    known = Names([*merged, *merged.values()], "class")
    dropped = {known[label] for label in choices.leave_out}
    kept = {old: new for old, new in merged.items() if old not in dropped | unknown and new not in dropped}
    classes = sorted(set(kept.values()), key=natural_key)
    if choices.time is not None and (events := _events(name, classes, kept, known, choices)):
        others = [label for label in classes if label not in events]
        event, free = " or ".join(events), " or ".join(others) or "no event"
        kept = {old: event if new in events else free for old, new in kept.items()}
        classes, choices = [event, free], replace(choices, positive=event)
    _check_count(name, classes, changed=bool(choices.merge or dropped))

    rows = dict.fromkeys(classes, 0)
    for label, count in zip(column.labels, column.counts.tolist(), strict=True):
        if label in kept:
            rows[kept[label]] += count
    positive, question = None, Question((), f"With {len(classes)} classes, each is judged against the rest.")
    if choices.positive is not None:
        positive = kept.get(known.get(str(choices.positive)) or "") or Names(classes, "class")[choices.positive]
        question = Question.answered(positive)
    elif len(classes) == 2:
        question = _by_code(_propose_positive(rows), rows, table.declared.coded_one.get(name))
        positive = question.proposal[0]
        message = f"{quoted(positive)} was taken as the positive class, which sensitivity and predicted risks refer to."
        if question.sure:
            findings.append(Finding("positive", "info", message, (Remedy("positive"),)))
        else:
            message += f" {question.evidence} Say which class is the event."
            findings.append(Finding("positive", "warning", message, tuple(Remedy("positive", (), (c,)) for c in rows)))
    if len(classes) == 2:
        classes.sort(key=lambda label: label != positive)

    class_of = {old: classes.index(new) for old, new in kept.items()}
    labels = np.array([*(class_of.get(label, -1) for label in column.labels), -1], np.int64)[column.codes]
    used = labels >= 0
    findings += _changes(table, column, used, unknown, {old: merged[old] for old in kept if old != merged[old]})
    class_of = {label: position for position, label in enumerate(classes)} | class_of
    class_of |= {label: -1 for label in merged if label not in kept}
    class_of |= {rare: class_of[usual] for rare, usual in column.respelt if fold(rare) != fold(usual)}
    return Outcome(tuple(classes), positive, used, labels[used], column.codes[used], class_of, findings, name, question)


def values_not_known(column: Coded, choices: Choices) -> set[str]:
    """The values that say that the outcome is not known, unless the user treats them as classes."""
    if choices.kinds.get(column.name) == "categorical":
        return set()
    if column.numbers is not None:
        found = set(map(number_text, likely_codes(column.numbers, column.counts).tolist()))
    else:
        styles = classify(pa.array(column.levels, pa.large_string())).style
        gaps = (level for level, style in zip(column.levels, styles, strict=True) if style in (GAP, EXCUSE))
        found = {level for level in gaps if fold(level) not in ("none", "nil") and any(map(str.isalpha, level))}
        found |= {level for level in column.levels if re.fullmatch(r"-9+|99+", level)}
    mentioned = (choices.positive, *choices.events, *choices.leave_out, *choices.merge, *choices.merge.values())
    found -= {Names(column.labels).get(str(value)) for value in mentioned if value is not None}
    return found if column.distinct - len(found) >= 2 else set()


def _events(name: str, classes: list[str], kept: dict[str, str], known: Names, choices: Choices) -> list[str]:
    """The classes that count as the event. None are returned where one of two can be proposed."""
    chosen = choices.events or (() if choices.positive is None else (choices.positive,))
    if not chosen and len(classes) > 2:
        raise FusionError(
            f"{quoted(name)} has the values {named(classes)}. Say which of them count as the event.",
            Remedy("positive"),
        )
    if len(chosen) == 1 and known.get(str(chosen[0])) is None:
        # A class of several events, as an earlier dataset named it.
        chosen = tuple(str(chosen[0]).split(" or "))
    events = {kept.get(known.get(str(value)) or "") or Names(classes, "class")[value] for value in chosen}
    return [label for label in classes if label in events]


def _merged(labels: tuple[str, ...], choices: Choices) -> dict[str, str]:
    """Each class's name after merging. A destination may be a new name, or be merged further in its turn."""
    existing, fresh, steps = Names(labels), dict[str, str](), {}
    for destination in map(str, choices.merge.values()):
        if not destination.strip():
            raise FusionError("A class cannot be merged into an empty name. Write the merge as OLD=NEW.")
        if existing.get(destination) is None:
            fresh.setdefault(fold(destination), destination.strip())
    known = Names([*labels, *fresh.values()], "class")
    for source, destination in choices.merge.items():
        if known[source] != known[destination]:
            steps[known[source]] = known[destination]
    merged = {}
    for label in labels:
        path = [label]
        while path[-1] in steps:
            if steps[path[-1]] in path:
                raise FusionError(f"The classes {named(path)} are merged into each other. Keep one direction only.")
            path.append(steps[path[-1]])
        merged[label] = path[-1]
    return merged


def _check_count(name: str, classes: list[str], changed: bool) -> None:
    if len(classes) > MAX_CLASSES:
        raise FusionError(
            f"{quoted(name)} has {len(classes):,} different values, more than the limit of {MAX_CLASSES} classes. "
            "Choose another outcome.",
            Remedy("target"),
        )
    if len(classes) < 2:
        has = f"only one class, {quoted(classes[0])}" if classes else "no values"
        remedy = "Merge or leave out fewer classes." if changed else "Choose another outcome."
        message = f"The outcome {quoted(name)} has {has}, and at least two classes are needed. {remedy}"
        raise FusionError(message, *([] if changed else [Remedy("target")]))


def _by_code(by_label: Question, classes: Collection[str], coded_one: str | None) -> Question:
    """The class that the file codes as 1 comes first. It is a guess if the labels say the opposite."""
    if coded_one is None or coded_one not in classes:
        return by_label
    evidence = f"The file codes {quoted(coded_one)} as 1, which usually marks the event"
    if by_label.sure and by_label.proposal != (coded_one,):
        return Question((coded_one,), f"{evidence}, but {quoted(by_label.proposal[0])} sounds more like one.", False)
    return Question((coded_one,), f"{evidence}.")


def _propose_positive(rows: dict[str, int]) -> Question:
    """The class that names the event; failing that the larger number, and failing that the rarer class."""
    first, second = rows
    if is_number(first) and is_number(second):
        if second == "1":
            return Question((second,), f"Of {first} and 1, the 1 usually marks the event.")
        return Question((second,), f"It is the larger number, but {first} and {second} can be either way round.", False)

    def eventful(label: str, other: str) -> int:
        parts, joined, other_joined = words(label), "".join(words(label)), "".join(words(other))
        if label.strip("+") != label or label.endswith("-"):
            return -1 if label.endswith("-") else 1
        negated = other_joined and any(joined == prefix + other_joined for prefix in vocabulary.NEGATION)
        if negated or (len(parts) > 1 and (parts[0] in vocabulary.NEGATION or parts[-1] == "free")):
            return -2
        return vocabulary.mentions(label, vocabulary.POSITIVE) - vocabulary.mentions(label, vocabulary.NEGATIVE)

    eventfulness = {first: eventful(first, second), second: eventful(second, first)}
    alike = {label: vocabulary.resembles(label, vocabulary.POSITIVE) for label in rows}
    positive = max((second, first), key=lambda label: (eventfulness[label], alike[label], -rows[label]))
    if eventfulness[first] != eventfulness[second]:
        return Question((positive,), f"Of the two labels, {quoted(positive)} usually marks the event.")
    taken = "the rarer class" if alike[first] == alike[second] else "the one more like an event"
    return Question((positive,), f"The labels do not settle it, so {taken} was taken.", sure=False)


def respelt_finding(column: Coded) -> Finding:
    """Says which spellings of a column were taken as one."""
    pairs = listed([f"{quoted(rare)} as {quoted(kept)}" for rare, kept in column.respelt])
    message = f"In {quoted(column.name)}, spellings were made one: {pairs}. To keep them apart, rename one in the file."
    return Finding("spellings", "info", message)


def _changes(table: Table, column: Coded, used: np.ndarray, unknown: set[str], merges: dict[str, str]) -> list[Finding]:
    findings = [respelt_finding(column)] if column.respelt else []
    if (blank := column.codes < 0).any():
        rows = rows_named(table.frame.index[blank].tolist())
        message = f"Left out for having no outcome in {quoted(column.name)}: {counted(blank.sum(), 'row')} ({rows})."
        findings.append(Finding("no_outcome", "warning", message))
    if (coded := np.isin(column.codes, [column.labels.index(label) for label in unknown])).any():
        message = (
            f"In the outcome {quoted(column.name)}, {named(sorted(unknown))} was taken to mean that it is not known, "
            f"which leaves out {counted(coded.sum(), 'row')}. To keep every value as a class, make it categorical."
        )
        findings.append(Finding("outcome_not_known", "warning", message, (Remedy("categorical", (column.name,)),)))
    if merges:
        pairs = listed([f"{quoted(old)} into {quoted(new)}" for old, new in merges.items()])
        message = f"Classes were merged as you chose: {pairs}."
        if len({merges.get(label, label) for label in column.labels}) == column.distinct:
            names = listed([f"{quoted(new)} for {quoted(old)}" for old, new in merges.items()])
            message = f"Classes are called {names}."
        findings.append(Finding("merged", "info", message))
    if (left := ~used & ~blank & ~coded).any():
        labels = named(column.labels[code] for code in np.unique(column.codes[left]))
        findings.append(
            Finding("left_out", "info", f"Left out as you chose: {counted(left.sum(), 'row')} of {labels}.")
        )
    return findings
