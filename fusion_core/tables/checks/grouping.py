"""Which column names the patient? The rows that belong together, by that column or as near copies."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from fusion_core.findings import Finding, FusionError, Remedy
from fusion_core.tables.checks.duplicates import join
from fusion_core.tables.checks.near_duplicates import Twins, fine_columns, has_blurred_twins, near_copies
from fusion_core.tables.checks.oversampling import oversampling
from fusion_core.tables.checks.patient_column import PatientColumn
from fusion_core.tables.checks.patients import filled_down, shares_stems, stem_of, stems_of, written_once
from fusion_core.tables.coding import Coded, code_as_written, number_sets
from fusion_core.tables.dataset import Choices, Question
from fusion_core.tables.prepare.outcome import Outcome
from fusion_core.tables.table import Table
from fusion_core.tables.wording import counted, named, quoted

NOBODY = Remedy("group", values=("none",))
_FLATTERS = "A patient may then be in both training and test rows, which flatters every result."


@dataclass(frozen=True, eq=False)
class Grouping:
    """The patient's column and each row's patient, either of which may be None, and what is said about them."""

    question: Question
    findings: list[Finding] = field(default_factory=list)
    column: str | None = None
    by_stem: bool = False
    groups: np.ndarray | None = None


def confirmed(proposal: PatientColumn, measured: dict[str, Coded], outcome: Outcome) -> PatientColumn:
    """The proposal, unless it is one measurement among several that near copies share."""
    if not proposal.plain or proposal.name not in measured:
        return proposal
    column = measured[proposal.name]
    rest = [other for other in measured.values() if other is not column]
    if (twins := near_copies(rest, outcome.labels)) is None:
        return proposal
    sets, others = number_sets(twins.sets), fine_columns(rest)
    pairs = len(np.unique(sets * (column.distinct + 1) + column.codes + 1))
    as_steady = sum(len(np.unique(np.c_[sets, other.codes], axis=0)) <= pairs for other in others)
    # A label has a value for each set, where a measurement takes some values twice.
    is_label = column.distinct >= 0.97 * (sets.max() + 1) and 2 * as_steady <= len(others)
    return proposal if is_label else PatientColumn(first_look=proposal.first_look)


def group_rows(
    table: Table,
    columns: dict[str, Coded],
    measured: dict[str, Coded],
    proposal: PatientColumn,
    outcome: Outcome,
    choices: Choices,
) -> Grouping:
    """Group by the chosen or proposed column, and by near copies in the ``measured`` columns."""
    chosen = [name for name, role in choices.roles.items() if role == "group"]
    if len(chosen) > 1:
        raise FusionError(f"Only one column can name the patient, but {named(chosen)} all do. Keep one.")
    name = chosen[0] if chosen else proposal.name
    refused = not chosen and (choices.separate_rows or name in choices.roles)
    if name is not None and refused and proposal.sure:
        message = (
            f"{quoted(name)} seems to say which rows belong to one patient, but as you chose they are not kept "
            f"together. {_FLATTERS} If it does name the patient, say so."
        )
        return Grouping(Question.answered(), [Finding("grouping_off", "serious", message, (Remedy("group", (name,)),))])
    if name is None or refused:
        grouping = Grouping(
            Question.answered() if refused else Question((), "No patient seems to have more than one row.")
        )
    else:
        column = code_as_written(table, name, outcome.used) if name in table.spellings else columns[name]
        by_stem = shares_stems(column) or (name == proposal.name and proposal.long_series)
        grouping = _by_column(column, by_stem, None if chosen else proposal)
    if grouping.column is None and (look := proposal.first_look) and look not in (proposal.name, *choices.roles):
        message = (
            f"{quoted(look)} repeats as a patient's label might, but the other columns do not bear that "
            "out. If it does name the patient, say so."
        )
        grouping.findings.append(Finding("not_patient", "info", message, (Remedy("group", (look,)),)))
    rest, labels = [column for column in measured.values() if column.name != grouping.column], outcome.event.codes
    if made_up := oversampling(fine_columns(rest), labels, outcome.classes):
        return replace(grouping, findings=grouping.findings + made_up)
    twins = near_copies(rest, labels, grouping.groups)
    if twins is not None:
        return _with_twins(grouping, twins, table.frame.index[outcome.used], choices)
    if grouping.column is None and not choices.separate_rows and has_blurred_twins(rest, labels):
        return _in_doubt(grouping)
    return grouping


def _in_doubt(grouping: Grouping) -> Grouping:
    evidence = "Rows share their outcome with the one most like them, and not with the next, as one patient's rows do."
    message = (
        f"{evidence} They differ too much to be kept together. {_FLATTERS} If patients have several rows, add a column "
        "that names them; if every row is another patient, say so."
    )
    finding = Finding("hidden_patients", "serious", message, (Remedy("group"), NOBODY))
    return replace(grouping, question=Question((), evidence, sure=False), findings=[*grouping.findings, finding])


def _by_column(column: Coded, by_stem: bool, proposal: PatientColumn | None) -> Grouping:
    name, codes = column.name, stems_of(column).codes if by_stem else column.codes
    how = f"the same {quoted(name)}"
    if by_stem:
        counter = column.levels[0].removeprefix(stem_of(column.levels[0]))  # a report must not quote the patient's part
        example = f" (such as {quoted(counter)})" if counter else ""
        how = f"{how} but for its final counter{example}"
    if written_once(column.codes):
        codes = filled_down(codes)
        how = f"{how}, and the rows below them in which it is blank,"
    groups = number_sets(codes)
    size = f"{counted(len(codes), 'row')} from {counted(groups.max() + 1, 'patient')}"
    blanks = f" Rows without one ({(codes < 0).sum():,}) count as a patient each." if (codes < 0).any() else ""
    message = f"Rows with {how} are taken as one patient: {size}. Every split keeps a patient's rows together.{blanks}"
    if proposal is None:
        finding = Finding("group", "info", message)
    elif proposal.sure:
        finding = Finding("group", "warning", f"{message} If that is wrong, choose another column.", (Remedy("group"),))
    else:
        message += f" That is a guess, as {proposal.evidence}. Confirm it, or make the column a feature."
        finding = Finding("group", "serious", message, (Remedy("group", (name,)), Remedy("include", (name,))))
    evidence = f"{size}{f': {proposal.evidence}' if proposal else ', as you chose'}."
    return Grouping(Question((name,), evidence, proposal is None or proposal.sure), [finding], name, by_stem, groups)


def _with_twins(grouping: Grouping, twins: Twins, index: pd.Index, choices: Choices) -> Grouping:
    groups, before = join(grouping.groups, twins.sets, np.ones(len(index), bool)), grouping.groups
    if before is not None and np.bincount(groups).max() > max(len(groups) / 3, np.bincount(before).max()):
        message = (
            f"Rows with different {quoted(grouping.column or '')} are near copies of each other, too many to keep "
            "together. Results may be flattered. Check that this column names the patient."
        )
        return replace(
            grouping, findings=[*grouping.findings, Finding("alike_patients", "warning", message, (Remedy("group"),))]
        )
    later = int(pd.Index(twins.sets).duplicated().argmax())
    example = f"row {index[later]} and row {index[np.argmax(twins.sets == twins.sets[later])]}"
    sets = f"{counted(len(index), 'row')} in {counted(groups.max() + 1, 'set')}"
    across = "" if grouping.column is None else f", though their {quoted(grouping.column)} differs"
    message = f"Many rows are near copies of each other{across}, such as {example}: {sets}. "
    if choices.separate_rows:
        message += f"As you chose, they are not kept together. {_FLATTERS}"
        return replace(
            grouping, findings=[*grouping.findings, Finding("grouping_off", "serious", message, (Remedy("group"),))]
        )
    message += "Each set is presumed to be one patient, and every split keeps it together. "
    message += "" if twins.distinct else "The sets run into each other, so results may still be flattered. "
    message += "If a column names the patient, choose it; if every row is another patient, say so."
    sure = twins.distinct or grouping.column is not None
    finding = Finding("near_copies", "warning" if sure else "serious", message, (Remedy("group"), NOBODY))
    evidence = f"Many rows are near copies: {sets}, each kept together as one patient."
    question = Question(grouping.question.proposal, evidence, sure and grouping.question.sure)
    return replace(grouping, question=question, findings=[*grouping.findings, finding], groups=groups)
