"""The role of each column: the user's choice, or else what the guards propose, with a finding for each."""

from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from fusion_core.findings import Finding, FusionError
from fusion_core.tables.coding import Coded, code_as_written, code_text, number_sets
from fusion_core.tables.dataset import Choices, Role
from fusion_core.tables.guards.giveaways import gives_away, is_copy
from fusion_core.tables.guards.identifiers import (
    find_identifiers,
    is_free_text,
    is_numbered_date,
    looks_like_day_numbers,
)
from fusion_core.tables.guards.outcome import Outcome
from fusion_core.tables.guards.patients import (
    filled_down,
    find_patient_column,
    named_as_label,
    shares_stems,
    stem_of,
    written_once,
)
from fusion_core.tables.guards.vocabulary import names_identifier, names_person
from fusion_core.tables.read.column_types import FEW_VALUES
from fusion_core.tables.spelling import is_number
from fusion_core.tables.table import Table
from fusion_core.tables.wording import Remarks, counted, named, quoted

MANY_LEVELS = 50
MAX_LEVELS = 500
NEARLY_EMPTY = 0.8

_INCLUDE = "To use it, make it a feature on the Data page or with --include."
_EXCLUDE = "leave it out on the Data page or with --exclude"


@dataclass
class AssignedRoles:
    """The roles of the columns other than the outcome, and the patients if there are any."""

    roles: dict[str, Role] = field(default_factory=dict)
    reasons: dict[str, str] = field(default_factory=dict)
    group: str | None = None
    by_stem: bool = False
    groups: np.ndarray | None = None
    remarks: Remarks = field(default_factory=Remarks)


def assign_roles(
    table: Table, columns: dict[str, Coded], outcome: Outcome, choices: Choices, source_of: dict[str, str]
) -> AssignedRoles:
    """Give every column of ``columns``, which leaves out the outcome, its role."""
    assigned, first = AssignedRoles(), table.frame.columns[0]
    dates = set(table.dates) | {name for name, column in columns.items() if is_numbered_date(column)}
    prose = {name for name, column in columns.items() if name not in dates and is_free_text(column)}
    labelling = {name: column for name, column in columns.items() if name not in dates and name not in prose}
    identifiers = find_identifiers(labelling, first)
    proposed = _proposed_group(labelling, identifiers, first)
    _group(assigned, table, columns, proposed, outcome, choices)
    for name, column in labelling.items():
        if name == proposed or named_as_label(column):
            identifiers.setdefault(name, "it labels patients or their records")
        elif name not in identifiers and looks_like_day_numbers(column):
            dates.add(name)

    categorical, set_aside = set(table.declared.categorical), set(table.declared.ignored)
    unmerged = np.unique(outcome.unmerged, return_inverse=True)[1]
    outcomes = [(outcome.labels, len(outcome.classes)), (unmerged, int(unmerged.max()) + 1)]
    outcomes = outcomes[: 1 + (outcomes[0][1] != outcomes[1][1])]
    present: dict[str, np.ndarray] = {}
    for name, source in source_of.items():
        if name in labelling and name not in identifiers and choices.roles.get(name, "feature") == "feature":
            present[source] = present.get(source, False) | (columns[name].codes >= 0)
    everyone, known = np.ones(len(outcome.labels), bool), outcome.known
    for name, column in columns.items():
        has = present.get(source_of.get(name, ""), everyone)
        chosen = "group" if name == assigned.group else choices.roles.get(name)
        if chosen not in (None, "feature"):
            assigned.roles[name], assigned.reasons[name] = chosen, "chosen"
            continue
        kind = choices.kinds.get(name)
        levels = kind == "categorical" or (kind is None and (column.numbers is None or name in categorical))
        copy = any(is_copy(column, labels, classes) for labels, classes in outcomes)
        role: Role = "ignored"
        if chosen == "feature":
            objection = None
        elif copy:
            objection = _left_out(
                name, "outcome_copy", "it is a copy of the outcome, and would make any model look perfect"
            )
        elif name in dates:
            objection = _left_out(
                name, "date", "it holds dates or times (a duration, such as an age, can be a feature)"
            )
        elif name in prose:
            objection = _left_out(name, "free_text", "it is free text")
        elif name in identifiers:
            role, objection = "id", _left_out(name, "identifier", f"it is an identifier: {identifiers[name]}")
        elif name in set_aside:
            objection = _left_out(name, "set_aside", "the file marks it as not a feature")
        else:
            objection = _too_thin(column.take(has), levels and kind is None)
        assigned.roles[name] = role if objection else "feature"
        assigned.reasons[name] = objection.code if objection else ""
        seen = has & known
        for finding in [objection] if objection else _cautions(column.take(seen), outcome.labels[seen], levels, copy):
            assigned.remarks.add(name, finding)
    return assigned


def _left_out(name: str, code: str, reason: str) -> Finding:
    message = f"{quoted(name)} was left out because {reason}. {_INCLUDE}"
    if code == "outcome_copy":
        return Finding(code, "serious", message)
    return Finding(code, "warning" if code in ("many_categories", "nearly_empty") else "info", message)


def _too_thin(column: Coded, levels: bool) -> Finding | None:
    name, rows = column.name, len(column.codes)
    if not column.distinct:
        return _left_out(name, "empty", "it is empty")
    if column.distinct == 1:
        blanks = '; if a blank means "no", write that in the file' if column.filled < rows else ""
        return _left_out(name, "constant", f"its only value is {quoted(column.labels[0])}{blanks}")
    if column.filled < (1 - NEARLY_EMPTY) * rows:
        return _left_out(name, "nearly_empty", f"only {column.filled:,} of its {rows:,} cells are filled")
    if levels and (column.distinct > MAX_LEVELS or column.distinct > max(MANY_LEVELS, rows / 10)):
        reason = (
            f"it has {column.distinct:,} categories, too many to learn from (if it says which rows belong to one "
            "patient, make it the group; if it is a measurement, make it numeric)"
        )
        return _left_out(name, "many_categories", reason)
    return None


def _cautions(column: Coded, labels: np.ndarray, levels: bool, copy: bool) -> list[Finding]:
    """What must be known of a column that is kept."""
    name, findings = quoted(column.name), []
    if levels and column.distinct > MAX_LEVELS:
        raise FusionError(
            f"{name} has {column.distinct:,} categories, more than the limit of {MAX_LEVELS} for a feature. "
            f"Make it numeric, or {_EXCLUDE}."
        )
    if copy:
        message = f"{name} is a copy of the outcome and was kept as you chose, so the results will mean nothing."
        findings.append(Finding("outcome_copy", "serious", f"{message} To mend that, {_EXCLUDE}."))
    elif how := gives_away(column, labels, levels):
        message = (
            f"{name} nearly gives the outcome away: {how}. It was kept, as a real marker can do that. "
            f"If it defines the outcome or is known only afterwards, {_EXCLUDE}."
        )
        findings.append(Finding("gives_away", "serious", message))
    if 2 * column.filled < len(labels):
        message = f"{name} is mostly empty ({1 - column.filled / len(labels):.0%}). It was kept; you can {_EXCLUDE}."
        findings.append(Finding("mostly_empty", "warning", message))
    if levels and (doubt := _doubt_about_categories(column)):
        findings.append(doubt)
    if not levels and (code := _missing_code(column)) is not None:
        message = (
            f"{name} has the value {code:g}, far from all its others. It was used as a number; if it stands for "
            '"missing", empty those cells in the file.'
        )
        findings.append(Finding("missing_code", "warning", message))
    return findings


def _doubt_about_categories(column: Coded) -> Finding | None:
    if column.numbers is not None or column.distinct <= FEW_VALUES:
        return None
    name, words = quoted(column.name), [level for level in column.levels if not is_number(level)]
    numbers = column.distinct - len(words)
    if words and numbers > FEW_VALUES:
        message = (
            f"{name} mixes {numbers:,} different numbers with text ({named(words)}), and each was taken as a "
            "category. If it is a measurement, write the text as numbers in the file."
        )
        return Finding("numbers_among_text", "warning", message)
    if column.distinct >= 2 * FEW_VALUES and column.filled <= 8 * column.distinct:
        message = (
            f"{name} has {column.distinct:,} categories with few rows each, and was kept as a feature. If it says "
            "which rows belong to one patient, make it the group on the Data page or with --group."
        )
        return Finding("small_categories", "warning", message)
    return None


def _missing_code(column: Coded) -> float | None:
    numbers = column.numbers
    if numbers is None or len(numbers) < 3:
        return None
    if numbers[-1] in (99, 999, 9999, 99999) and numbers[-1] > 3 * abs(numbers[-2]) and numbers[0] >= 0:
        return float(numbers[-1])
    return float(numbers[0]) if numbers[0] in (-9, -99, -999, -9999) and numbers[1] >= 0 else None


def _proposed_group(columns: dict[str, Coded], identifiers: dict[str, str], first: str) -> str | None:
    repeating = find_patient_column(columns, list(identifiers), first)
    if repeating is not None and repeating not in identifiers:
        return repeating
    stemmed = (name for name in identifiers if shares_stems(columns[name]))
    heading = (name for name in identifiers if names_person(name) or (name == first and names_identifier(name)))
    return next(stemmed, None) or next((name for name in heading if written_once(columns[name].codes)), repeating)


def _group(
    assigned: AssignedRoles,
    table: Table,
    columns: dict[str, Coded],
    proposed: str | None,
    outcome: Outcome,
    choices: Choices,
) -> None:
    chosen = [name for name, role in choices.roles.items() if role == "group"]
    if len(chosen) > 1:
        raise FusionError(f"Only one column can be the group, but {named(chosen)} all are. Keep the patient's.")
    name = chosen[0] if chosen else proposed
    if name is None:
        return
    if not chosen and name in choices.roles:
        message = (
            f"{quoted(name)} seems to say which rows belong to one patient, but as you chose it is not the group. "
            "A patient may then be in both training and test rows, which flatters every result. "
            "If it does mark patients, make it the group on the Data page or with --group."
        )
        assigned.remarks.add(name, Finding("grouping_off", "serious", message))
        return
    column = code_as_written(table, name, outcome.used) if name in table.spellings else columns[name]
    codes, how = column.codes, f"the same {quoted(name)}"
    assigned.group, assigned.by_stem = name, shares_stems(column)
    if assigned.by_stem:
        stems = code_text(name, pa.array([stem_of(level) for level in column.levels]))
        codes = np.append(stems.codes, -1)[codes]
        counter = column.levels[0].removeprefix(stem_of(column.levels[0]))  # a report must not quote the patient's part
        how = f"{how} but for its final counter{f' (such as {quoted(counter)})' * bool(counter)}"
    if written_once(column.codes):
        codes = filled_down(codes)
        how = f"{how}, and the rows below them in which it is blank,"
    assigned.groups = number_sets(codes)
    blanks = f" Rows without one ({(codes < 0).sum():,}) count as a patient each." if (codes < 0).any() else ""
    message = (
        f"Rows with {how} are taken as one patient: {counted(len(codes), 'row')} from "
        f"{counted(assigned.groups.max() + 1, 'patient')}. Every split keeps a patient's rows together.{blanks} "
        "If that is wrong, change the column's role on the Data page, or use --group, --include or --exclude."
    )
    assigned.remarks.add(name, Finding("group", "info" if chosen else "warning", message))
