"""A study's one row for each patient, derived columns and conditions, applied to new patients."""

import numpy as np
import pandas as pd

from fusion_core.findings import Finding
from fusion_core.tables.dataset import Dataset
from fusion_core.tables.new_patients.cells import read_cells, read_numbers
from fusion_core.tables.new_patients.columns import NewColumns, add_frame
from fusion_core.tables.prepare.expressions import Expression
from fusion_core.tables.prepare.one_row import (
    category_columns,
    collapsed,
    fixed_columns,
    numbered_patients,
    visit_date,
    without_failing_rows,
)
from fusion_core.tables.spelling import fold
from fusion_core.tables.wording import counted, named, quoted


def _values(columns: NewColumns, dataset: Dataset, names: tuple[str, ...]) -> pd.DataFrame:
    """These columns of the new rows, read as the study's table had them."""
    frame = pd.DataFrame(index=columns.rows)
    for name in names:
        column, trained = columns.known[name], dataset.table.frame[name]
        if trained.dtype.kind == "f":
            frame[name] = read_numbers(column, dataset.table, name, trained.to_numpy())[0]
        else:
            frame[name] = column.spelt().array
    return frame


def add_derived(columns: NewColumns, dataset: Dataset) -> None:
    """Work out each derived column whose inputs the new rows have, in place of any that they bring."""
    for name, text in dataset.choices.derive.items():
        expression = Expression(text, dataset.table.frame.columns)
        if set(expression.inputs) <= set(columns.known):
            columns.known.pop(name, None)
            add_frame(columns, expression.of(_values(columns, dataset, expression.inputs)).to_frame(name), dataset)


def with_one_row_each(columns: NewColumns, dataset: Dataset) -> NewColumns:
    """The new rows made one for each patient, as the study's were. Its findings are those of reading every row."""
    how, patient = dataset.choices.one_row, dataset.group_column or ""
    if how is None or len(columns.rows) == 1:
        return columns
    if patient not in columns.known:
        message = f"The study has one row for each patient. Without {quoted(patient)}, each row here counts as one."
        columns.findings.append(Finding("one_row", "warning", message))
        return columns
    frame = _values(columns, dataset, tuple(name for name in columns.known if name not in dataset.table.derived))
    patients = numbered_patients(pd.factorize(columns.known[patient].spelt().map(fold, na_action="ignore"))[0])
    if len(np.unique(patients)) == len(patients):
        return columns
    fixed = fixed_columns(dataset)
    date = visit_date(frame, patients, [name for name in dataset.table.dates if name in frame and name not in fixed])
    frame, emptied = without_failing_rows(
        frame, patients, date, dataset.choices, dataset.table.frame.columns, [patient, *fixed]
    )
    categories = [patient, *category_columns(dataset)]
    for name in frame.columns.intersection(categories):
        frame[name] = columns.known[name].spelt().where(~emptied | (name in (patient, *fixed))).array
    each = collapsed(frame, patients, how, date, fixed, categories)

    order = f"in the order of {quoted(date)}" if date else "in the file's order"
    message = f"As in the study, each patient's {how} values were taken, {order}: {counted(len(each), 'patient')}."
    unread = [finding for finding in read_cells(columns, dataset).findings if finding.code == "unreadable"]
    joined = NewColumns(
        each.index.to_numpy(), {}, {}, [*columns.findings, *unread, Finding("one_row", "info", message)]
    )
    add_frame(joined, each, dataset)
    return joined


def outside_the_cohort(columns: NewColumns, dataset: Dataset) -> tuple[list[str], list[Finding]]:
    """For each row, a warning if the study would not have kept it, or else empty; and the counts."""
    warnings, findings = np.full(len(columns.rows), "", object), []
    for text in dataset.choices.where:
        expression = Expression(text, dataset.table.frame.columns)
        if absent := [name for name in expression.inputs if name not in columns.known]:
            message = f"The study kept only rows where {text}. Without {named(absent)}, that was not checked here."
            findings.append(Finding("where_unchecked", "warning", message))
            continue
        holds = expression.holds(_values(columns, dataset, expression.inputs)).to_numpy()
        failing = (holds != 1) & (warnings == "")
        warnings[failing] = f"the study kept only rows where {text}"
        if failing.any():
            rows = counted(failing.sum(), "row")
            message = f"The study kept only rows where {text}. Scored, but left out of any validation: {rows}."
            findings.append(Finding("outside_cohort", "warning", message))
    return warnings.tolist(), findings
