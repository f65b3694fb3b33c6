"""The outcome: which column, which classes, and which of them is the positive one."""

from dataclasses import dataclass, replace

import numpy as np

from fusion_core.cohort import FollowUp
from fusion_core.findings import Finding, FusionError, Remedy
from fusion_core.tables.coding import Coded, code_as_written, code_columns
from fusion_core.tables.dataset import Choices
from fusion_core.tables.guards import vocabulary
from fusion_core.tables.guards.identifiers import is_free_text
from fusion_core.tables.limits import MAX_CLASSES
from fusion_core.tables.read.column_types import FEW_VALUES
from fusion_core.tables.spelling import Names, fold, is_number, natural_key, words
from fusion_core.tables.table import Table
from fusion_core.tables.wording import counted, listed, named, quoted, rows_named

_CHOOSE = "Choose the outcome on the Data page or with --target."
_SURE, _LIKELY = 5.0, 3.0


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
    follow_up: FollowUp | None = None

    @property
    def known(self) -> np.ndarray:
        """Which of the rows in use were not censored before the horizon."""
        return np.ones(len(self.labels), bool) if self.follow_up is None else ~self.follow_up.censored

    def only(self, kept: np.ndarray, finding: Finding) -> "Outcome":
        """With fewer rows in use, by a mask over the table's rows, and the finding that says why."""
        stay = kept[self.used]
        if len(np.unique(self.labels[stay])) < len(np.unique(self.labels)):
            raise FusionError(f"{finding.message} That leaves a class without any row. Fill in those cells.")
        fewer = replace(self, used=self.used & kept, labels=self.labels[stay], unmerged=self.unmerged[stay])
        return replace(fewer, findings=[*self.findings, finding])


def outcome_candidates(table: Table) -> list[str]:
    """The columns that could be an outcome, with the proposal first."""
    return _ranked(table, code_columns(table, list(table.frame.columns)))


def outcome_classes(table: Table, target: str) -> dict[str, int]:
    """The rows of each class of a column, before any is merged or left out."""
    name = Names(table.frame.columns)[target]
    column = code_columns(table, [name])[name]
    _refuse_measurement(column)
    return dict(zip(column.labels, column.counts.tolist(), strict=True))


def propose_target(table: Table, columns: dict[str, Coded]) -> tuple[str, Finding]:
    """The likeliest outcome among the columns, and the finding that says so."""
    ranked = _ranked(table, columns)
    if not ranked or _name_score(table, ranked[0]) < _LIKELY:
        # A column that is called the outcome and cannot be one is refused with its reason, not passed over.
        for name in columns:
            score, last = _name_score(table, name), name == table.frame.columns[-1]
            if name not in table.dates and (score >= _LIKELY if last else score >= _SURE and fold(name) != "y"):
                return name, Finding("target", "info", f"{quoted(name)} was taken as the outcome. {_CHOOSE}")
    if not ranked:
        if len(table.frame.columns) == 1:
            raise FusionError(
                'The table has one column only. If the file has more, set the separator under "Read it another way" or '
                "with --separator."
            )
        raise FusionError(
            f"No column can be the outcome: that needs 2 to {MAX_CLASSES} classes, each with several rows. "
            "If yours is a measurement, add a column that sorts it into classes, such as high and low."
        )
    target = ranked[0]
    clear = target == table.frame.columns[-1] or _name_score(table, target) >= _LIKELY
    guess = "" if clear else ", which is only a guess"
    message = f"{quoted(target)} was taken as the outcome{guess}. Choose another on the Data page or with --target."
    return target, Finding("target", "info" if clear else "warning", message)


def _name_score(table: Table, name: str) -> float:
    if name == table.declared.target:
        return 2 * _SURE
    parts = words(name)
    if len(parts) == 1 and not any(character.isdigit() for character in name):
        return _SURE if parts[0] in vocabulary.OUTCOME else _LIKELY if parts[0] in vocabulary.OUTCOME_LIKE else 0
    # NYHA class and smoking status are seldom the outcome.
    telling = set(parts) - {"class", "status", "y", "diagnosis", "disease", "result"}
    return _LIKELY if telling & vocabulary.OUTCOME else 1.5 if telling & vocabulary.OUTCOME_LIKE else 0


def _ranked(table: Table, columns: dict[str, Coded]) -> list[str]:
    dates, scores = set(table.dates), {}
    # The outcome is usually last but for dates and remarks, or else first after the identifier.
    last = next((name for name in reversed(columns) if name not in dates and not _is_aside(columns[name])), None)
    first = [name for name in table.frame.columns[:2] if name in columns]
    if first and columns[first[0]].distinct <= FEW_VALUES:
        first = first[:1]
    for position, (name, column) in enumerate(columns.items()):
        if not 2 <= column.distinct <= MAX_CLASSES or name in dates or _is_measurement(column):
            continue
        score = _name_score(table, name)
        if column.distinct == column.filled > 2 and score < _SURE:
            continue
        likely = 2 * column.distinct <= column.filled + 2 and 2 * column.filled >= len(column.codes)
        likely &= column.distinct <= FEW_VALUES and (column.numbers is None or column.whole)
        place = 2.5 if name == last else 1 if name in first and not vocabulary.mentions(name, vocabulary.TRAIT) else 0
        scores[name] = (score + place - (0 if likely else 2.4), column.distinct == 2, position)
    return sorted(scores, key=scores.__getitem__, reverse=True)


def _is_aside(column: Coded) -> bool:
    sparse = 2 * column.filled < len(column.codes)
    return sparse or is_free_text(column) or vocabulary.mentions(column.name, vocabulary.REMARK)


def _is_measurement(column: Coded) -> bool:
    many = column.distinct > MAX_CLASSES or not column.whole or 2 * column.distinct > column.filled
    return column.numbers is not None and column.distinct > FEW_VALUES and many


def _refuse_measurement(column: Coded) -> None:
    if _is_measurement(column):
        raise FusionError(
            f"{quoted(column.name)} has {column.distinct:,} different numbers, so it is a measurement, not a class "
            f"(the limit is {MAX_CLASSES} classes, each with several rows). Add a column that sorts it into classes, "
            f"such as high and low, or choose another outcome on the Data page or with --target."
        )


def make_outcome(table: Table, column: Coded, choices: Choices) -> Outcome:
    """Merge and leave out classes as chosen, and put the rest in order."""
    name, findings = column.name, []
    if choices.kinds.get(name) == "categorical" and name in table.spellings:
        column = code_as_written(table, name)
    else:
        _refuse_measurement(column)
    merged = _merged(column.labels, choices)
    known = Names([*merged, *merged.values()], "class")
    dropped = {known[label] for label in choices.leave_out}
    kept = {old: new for old, new in merged.items() if old not in dropped and new not in dropped}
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
    positive = None
    if choices.positive is not None:
        positive = kept.get(known.get(str(choices.positive)) or "") or Names(classes, "class")[choices.positive]
    elif len(classes) == 2:
        positive = _propose_positive(rows)
        message = (
            f"{quoted(positive)} was taken as the positive class, which sensitivity and predicted risks refer to. "
            "Choose the other on the Data page or with --positive."
        )
        findings.append(Finding("positive", "info", message))
    if len(classes) == 2:
        classes.sort(key=lambda label: label != positive)

    class_of = {old: classes.index(new) for old, new in kept.items()}
    labels = np.array([*(class_of.get(label, -1) for label in column.labels), -1], np.int64)[column.codes]
    used = labels >= 0
    findings += _changes(table, column, used, {old: merged[old] for old in kept if old != merged[old]})
    class_of = {label: position for position, label in enumerate(classes)} | class_of
    class_of |= {label: -1 for label in merged if label not in kept}
    return Outcome(tuple(classes), positive, used, labels[used], column.codes[used], class_of, findings)


def _events(name: str, classes: list[str], kept: dict[str, str], known: Names, choices: Choices) -> list[str]:
    """The classes that count as the event. None are returned where one of two can be proposed."""
    chosen = choices.events or (() if choices.positive is None else (choices.positive,))
    if not chosen and len(classes) > 2:
        raise FusionError(
            f"{quoted(name)} has the values {named(classes)}. Say which of them count as the event; the others are "
            "taken as censored.",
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
            + _CHOOSE
        )
    if len(classes) < 2:
        has = f"only one class, {quoted(classes[0])}" if classes else "no values"
        remedy = "Merge or leave out fewer classes." if changed else _CHOOSE
        raise FusionError(f"The outcome {quoted(name)} has {has}, and at least two classes are needed. {remedy}")


def _propose_positive(rows: dict[str, int]) -> str:
    """The class that names the event; failing that the larger number, and failing that the rarer class."""
    first, second = rows
    if is_number(first) and is_number(second):
        return second

    def eventful(label: str, other: str) -> int:
        parts, joined, other_joined = words(label), "".join(words(label)), "".join(words(other))
        if label.strip("+") != label or label.endswith("-"):
            return -1 if label.endswith("-") else 1
        negated = other_joined and any(joined == prefix + other_joined for prefix in vocabulary.NEGATION)
        if negated or (len(parts) > 1 and (parts[0] in vocabulary.NEGATION or parts[-1] == "free")):
            return -2
        return vocabulary.mentions(label, vocabulary.POSITIVE) - vocabulary.mentions(label, vocabulary.NEGATIVE)

    return max((second, first), key=lambda c: (eventful(c, first if c == second else second), -rows[c]))


def respelt_finding(column: Coded) -> Finding:
    """Says which spellings of a column were taken as one."""
    pairs = listed([f"{quoted(rare)} as {quoted(kept)}" for rare, kept in column.respelt])
    message = f"In {quoted(column.name)}, spellings were made one: {pairs}. To keep them apart, rename one in the file."
    return Finding("spellings", "info", message)


def _changes(table: Table, column: Coded, used: np.ndarray, merges: dict[str, str]) -> list[Finding]:
    findings = [respelt_finding(column)] if column.respelt else []
    if (blank := column.codes < 0).any():
        rows = rows_named(table.frame.index[blank].tolist())
        message = f"Left out for having no outcome in {quoted(column.name)}: {counted(blank.sum(), 'row')} ({rows})."
        findings.append(Finding("no_outcome", "warning", message))
    if merges:
        pairs = listed([f"{quoted(old)} into {quoted(new)}" for old, new in merges.items()])
        findings.append(Finding("merged", "info", f"Classes were merged as you chose: {pairs}."))
    if (left := ~used & ~blank).any():
        labels = named(column.labels[code] for code in np.unique(column.codes[left]))
        findings.append(
            Finding("left_out", "info", f"Left out as you chose: {counted(left.sum(), 'row')} of {labels}.")
        )
    return findings
