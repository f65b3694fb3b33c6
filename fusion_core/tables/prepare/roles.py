"""The role of each column: the user's choice, or else what the guards propose, with a finding for each."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from fusion_core.findings import Finding, Remedy, Severity
from fusion_core.tables.checks.bookkeeping import is_bookkeeping
from fusion_core.tables.checks.cautions import MAX_LEVELS, cautions
from fusion_core.tables.checks.evidence import TableEvidence
from fusion_core.tables.checks.giveaways import is_copy
from fusion_core.tables.checks.grouping import Grouping, confirmed, group_rows
from fusion_core.tables.checks.identifiers import (
    find_identifiers,
    is_free_text,
    is_numbered_date,
    looks_like_day_numbers,
)
from fusion_core.tables.checks.patient_column import PatientColumn, find_patient_column
from fusion_core.tables.checks.patients import named_as_label
from fusion_core.tables.checks.policy import Suspicion, run_checks
from fusion_core.tables.checks.times import years_of_entry
from fusion_core.tables.coding import Coded, code_columns
from fusion_core.tables.dataset import Choices, Role
from fusion_core.tables.prepare.afterwards import findings_on_later_columns, left_out
from fusion_core.tables.prepare.horizon_offer import horizon_offer
from fusion_core.tables.prepare.one_row import FIRST_VALUES, numbered_patients
from fusion_core.tables.prepare.outcome import Outcome
from fusion_core.tables.prepare.own_cohort import made_from
from fusion_core.tables.table import Table
from fusion_core.tables.vocabulary import names_identifier
from fusion_core.tables.wording import Remarks, counted, named, quoted

MANY_LEVELS = 50
NEARLY_EMPTY = 0.8
_SEVERITIES: dict[str, Severity] = {"outcome_copy": "serious", "second_outcome": "serious"}
_SEVERITIES |= {"many_categories": "warning", "nearly_empty": "warning", "year_of_entry": "warning"}


@dataclass
class AssignedRoles:
    """The roles of the columns other than the outcome, why some are ignored, and the answers that settled them."""

    grouping: Grouping
    suspicions: dict[str, str]
    findings: list[Finding]
    roles: dict[str, Role] = field(default_factory=dict)
    reasons: dict[str, str] = field(default_factory=dict)
    remarks: Remarks = field(default_factory=Remarks)


def assign_roles(
    table: Table,
    columns: dict[str, Coded],
    outcome: Outcome,
    choices: Choices,
    source_of: dict[str, str],
    time: Coded | None,
) -> AssignedRoles:
    """Give every column of ``columns`` its role. They leave out the outcome, and the follow-up ``time`` in use."""
    objections, patient = _records(table, columns, outcome)
    present = _present(columns, objections, choices, source_of)
    named_patient = next((name for name, role in choices.roles.items() if role == "group"), patient.name)
    sparse = _filled_by_patient(columns, columns.get(named_patient or ""))
    present |= sparse
    for name, column in columns.items():
        if any(is_copy(column, labels, classes) for labels, classes in outcome.codings):
            objections[name] = _left_out(
                name, "outcome_copy", "it is a copy of the outcome, and would make any model look perfect"
            )
        elif name not in objections and (
            thin := _too_thin(column.take(present[name]), _levels(table, column, choices) and name not in choices.kinds)
        ):
            objections[name] = _on_other_rows(table, column, outcome) or thin
    for ending in outcome.endings:
        if ending.kind == "competing" and ending.column in columns:
            objections[ending.column] = _left_out(ending.column, "competing_column", "it holds the competing event")
    if outcome.intervals and outcome.intervals[0] in columns:
        objections[outcome.intervals[0]] = _identifier(outcome.intervals[0], "it labels patients")
    objections |= _second_outcomes(table, columns, outcome, choices)
    objections |= {name: _year_of_entry(name) for name in years_of_entry(columns, outcome.follow_up)}

    usable = {name: column for name, column in columns.items() if name not in objections}
    sourced = {name for name in usable.keys() & source_of if present[name].sum() < 1.1 * usable[name].filled}
    categorical = {name for name, column in usable.items() if _levels(table, column, choices)}
    results = run_checks(TableEvidence(usable, outcome.event, time, categorical, sourced))
    suspects = _inputs_of_the_time(table, usable, choices) | dict(results.suspicions)
    measured = {name: c for name, c in usable.items() if name not in suspects or not suspects[name].proposed}
    patient = confirmed(patient, measured, outcome)
    # A measurement that the user vouches for is no label, but a label stays one when another column is the group.
    if patient.name is not None and (patient.sure or not (choices.separate_rows or patient.name in choices.roles)):
        suspects.pop(patient.name, None)
        measured.pop(patient.name, None)
        objections[patient.name] = _identifier(patient.name, "it labels patients or their records")
    grouping = group_rows(table, columns, measured, patient, outcome, choices)
    suspects.pop(grouping.column or "", None)
    out = tuple(name for name in left_out(suspects, choices) if name in columns and name != grouping.column)
    findings = findings_on_later_columns(replace(results, suspicions=suspects), out, choices)
    if outcome.follow_up is None:
        untold = {name: suspect for name, suspect in suspects.items() if name not in (choices.beforehand or ())}
        findings += horizon_offer(table, columns, untold, outcome.event, outcome.used)

    if sparse and grouping.column:
        message = (
            f"Most patients have {named(sparse)}, but on few of their rows, as when each test has a row of its own. As "
            "it stands, a model sees one row at a time. Make one row for each patient, from their first values: later "
            "ones may follow the outcome."
        )
        findings.append(Finding("long_table", "warning", message, (FIRST_VALUES,)))
    assigned = AssignedRoles(grouping, {name: suspect.reason for name, suspect in suspects.items()}, findings)
    for name, column in columns.items():
        chosen, objection = "group" if name == grouping.column else choices.roles.get(name), objections.get(name)
        if chosen not in (None, "feature") or name in out:
            assigned.roles[name], assigned.reasons[name] = chosen or "ignored", "chosen" if chosen else "afterwards"
        elif objection and not chosen:
            assigned.roles[name] = "id" if objection.code == "identifier" else "ignored"
            assigned.reasons[name] = objection.code
            assigned.remarks.add(name, objection)
        else:
            assigned.roles[name], seen = "feature", present[name] & outcome.known
            copy = objection is not None and objection.code == "outcome_copy"
            for finding in cautions(table, column.take(seen), _levels(table, column, choices), copy):
                assigned.remarks.add(name, finding)
    return assigned


def _inputs_of_the_time(table: Table, columns: dict[str, Coded], choices: Choices) -> dict[str, Suspicion]:
    """What a derived follow-up time is worked out from. Only the user can say which of them comes at the end."""
    doubt = Suspicion(None, "part of the formula for the follow-up time", proposed=False)
    inputs = made_from([choices.time or ""], choices.derive, table.frame)[1:]
    return {name: doubt for name in inputs if name in columns}


def _records(table: Table, columns: dict[str, Coded], outcome: Outcome) -> tuple[dict[str, Finding], PatientColumn]:
    """The columns that describe the record and not the case, and the proposal for the patient's."""
    dates = {name: column for name, column in columns.items() if name in table.dates or is_numbered_date(column)}
    prose = [name for name, column in columns.items() if name not in dates and is_free_text(column)]
    labelling = {name: column for name, column in columns.items() if name not in dates and name not in prose}
    identifiers = find_identifiers(labelling, table.frame.columns[0])
    patient = find_patient_column(labelling, dates, identifiers, table.frame.columns[0], outcome.event.codes)
    if (key := table.joined_on) in columns:
        identifiers[key] = "the files were joined on it"
        if patient.name is None and columns[key].distinct < columns[key].filled:
            patient = PatientColumn(key, "the files were joined on it, and it repeats")
    for name, column in labelling.items():
        if named_as_label(column):
            identifiers.setdefault(name, "it labels patients or their records")
        elif name not in identifiers and looks_like_day_numbers(column):
            dates[name] = column
    objections = {n: _left_out(n, "set_aside", "the file marks it as not a feature") for n in table.declared.ignored}
    objections |= {name: _left_out(name, "free_text", "it is free text") for name in prose}
    objections |= {
        n: _left_out(n, "date", "it holds dates or times (a duration, such as an age, can be a feature)") for n in dates
    }
    return objections | {name: _identifier(name, reason) for name, reason in identifiers.items()}, patient


def _present(
    columns: dict[str, Coded], records: dict[str, Finding], choices: Choices, source_of: dict[str, str]
) -> dict[str, np.ndarray]:
    """For each column, the rows that have its source, on which alone it can be called empty."""
    has: dict[str | None, np.ndarray] = {}
    for name, column in columns.items():
        if name in source_of and name not in records and choices.roles.get(name, "feature") == "feature":
            has[source_of[name]] = has.get(source_of[name], False) | (column.codes >= 0)
    everyone = np.ones(max((len(column.codes) for column in columns.values()), default=0), bool)
    return {name: has.get(source_of.get(name), everyone) for name in columns}


def _filled_by_patient(columns: dict[str, Coded], patient: Coded | None) -> dict[str, np.ndarray]:
    """The columns that most rows lack but most patients have, each with one row a patient and its filled rows."""
    if patient is None or patient.distinct == patient.filled:
        return {}
    patients, found = numbered_patients(patient.codes), {}
    first_rows = ~pd.Index(patients).duplicated()
    for name, column in columns.items():
        if 2 * column.filled <= len(patients) and column.distinct > 1:
            has_it = np.bincount(patients, column.codes >= 0)[patients] > 0
            if has_it[first_rows].mean() > max(0.5, 1.5 * column.filled / len(patients)):
                found[name] = (column.codes >= 0) | (first_rows & ~has_it)
    return found


def _levels(table: Table, column: Coded, choices: Choices) -> bool:
    """Whether a column is taken as categories."""
    as_read = column.numbers is None or column.name in table.declared.categorical
    return choices.kinds.get(column.name, "categorical" if as_read else "numeric") == "categorical"


def _left_out(name: str, code: str, reason: str) -> Finding:
    message = f"{quoted(name)} was left out because {reason}."
    return Finding(code, _SEVERITIES.get(code, "info"), message, (Remedy("include", (name,)),))


def _useless(name: str, code: str, reason: str) -> Finding:
    """Nothing can be learned from it, so there is no offer to use it."""
    return Finding(code, "info", f"{quoted(name)} was left out because {reason}.")


def _year_of_entry(name: str) -> Finding:
    reason = "it is a period, not a trait of the patient: the later the year, the shorter the follow-up"
    left_out = _left_out(name, "year_of_entry", reason)
    return replace(left_out, remedies=(*left_out.remedies, Remedy("period", (name,))))


def _identifier(name: str, reason: str) -> Finding:
    return _left_out(name, "identifier", f"it is an identifier: {reason}")


def has_too_many_levels(column: Coded) -> bool:
    """Whether a column, taken as categories, has too few rows in each to learn from."""
    return column.distinct > min(MAX_LEVELS, max(MANY_LEVELS, len(column.codes) / 10))


def _too_thin(column: Coded, levels: bool) -> Finding | None:
    name, rows = column.name, len(column.codes)
    if not column.distinct:
        return _useless(name, "empty", "it is empty")
    if column.distinct == 1:
        blanks = '; if a blank means "no", write that in the file' if column.filled < rows else ""
        return _useless(name, "constant", f"its only value is {quoted(column.labels[0])}{blanks}")
    if column.filled < (1 - NEARLY_EMPTY) * rows:
        return _left_out(name, "nearly_empty", f"only {column.filled:,} of its {rows:,} cells are filled")
    if levels and has_too_many_levels(column):
        reason = (
            f"it has {column.distinct:,} categories, too many to learn from (if it names the patient, say so; "
            "if it is a measurement, make it numeric)"
        )
        return _left_out(name, "many_categories", reason)
    return None


def _on_other_rows(table: Table, column: Coded, outcome: Outcome) -> Finding | None:
    """A column that is empty beside the outcome, but filled on rows without one, as a repeating form's are."""
    if column.distinct or outcome.used.all():
        return None
    whole = code_columns(table, [column.name])[column.name]
    if not (filled := whole.codes >= 0).any() or is_bookkeeping(whole):
        return None
    where = "rows without an outcome"
    for key in filter(names_identifier, table.frame.columns[:5]):
        codes = code_columns(table, [key])[key].codes
        if np.isin(codes[filled], codes[outcome.used & (codes >= 0)]).mean() > 0.5:
            where = f"other rows of the same {quoted(key)}, as those of a repeating form do"
            break
    message = (
        f"{quoted(column.name)} was left out because its {counted(filled.sum(), 'value')} stand on {where}. To use it, "
        "make one row for each patient."
    )
    return Finding("other_rows", "warning", message, (FIRST_VALUES,))


def _second_outcomes(table: Table, columns: dict[str, Coded], outcome: Outcome, choices: Choices) -> dict[str, Finding]:
    """The columns of joined files that were named like the outcome or its time, but differ from it."""
    return {
        name: _left_out(
            name, "second_outcome", f"it is a second {quoted(own)}, in {quoted(file.name)}, and the two differ"
        )
        for file in table.joined
        for name, own in file.renamed.items()
        if name in columns and own in (outcome.event.name, choices.time)
    }
