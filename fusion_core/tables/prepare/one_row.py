"""One row for each patient, from a table that has several: a test or a visit to a row."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from fusion_core.findings import Finding, FusionError, Remedy
from fusion_core.tables.coding import code_as_written
from fusion_core.tables.dataset import PURPOSES, Choices, Dataset, OneRow
from fusion_core.tables.prepare.dates import as_dates
from fusion_core.tables.prepare.expressions import Expression
from fusion_core.tables.prepare.own_cohort import made_from
from fusion_core.tables.table import Table
from fusion_core.tables.wording import counted, quoted, rows_named

FIRST_VALUES = Remedy("one_row", values=("first",))


def numbered_patients(codes: np.ndarray) -> np.ndarray:
    """A number for each row's patient, from its key's code. A row without a key is a patient of its own."""
    return np.where(codes < 0, codes.max() + 1 + np.arange(len(codes)), codes)


def visit_date(frame: pd.DataFrame, patients: np.ndarray, dates: Sequence[str]) -> str | None:
    """The first of these columns whose date differs among a patient's rows."""
    return next((name for name in dates if frame[name].groupby(patients).nunique().max() > 1), None)


def collapsed(
    frame: pd.DataFrame,
    patients: np.ndarray,
    how: OneRow,
    date: str | None,
    fixed: Collection[str],
    categories: Collection[str],
) -> pd.DataFrame:
    """Each patient's first, last or mean filled value of every column, under the number of their first row.

    A patient's rows must agree on the ``fixed`` columns. Text and ``categories`` have no mean, and give their first.

    >>> rows = pd.DataFrame({"crp": [np.nan, 4, 8, 1], "died": [1, np.nan, 1, 0]}, index=[2, 3, 4, 5])
    >>> collapsed(rows, np.array([0, 0, 0, 1]), "mean", None, ["died"], []).to_dict("index")
    {2: {'crp': 6.0, 'died': 1.0}, 5: {'crp': 1.0, 'died': 0.0}}
    """
    for name in frame.columns.intersection(list(fixed)):
        _refuse_disagreement(frame[name], patients)
    first_rows = pd.Series(frame.index, frame.index).groupby(patients).transform("min")
    frame = frame.loc[_in_order_of_time(frame, how, date)]
    grouped = frame.groupby(first_rows.loc[frame.index].to_numpy())
    each = grouped.last() if how == "last" else grouped.first()
    if how == "mean":
        numbers = [name for name in frame if frame[name].dtype.kind == "f" and name not in categories]
        values = grouped[numbers]
        each[numbers] = values.mean().where(values.min() < values.max(), each[numbers])
    return each


def _in_order_of_time(frame: pd.DataFrame, how: OneRow | None, date: str | None) -> pd.Index:
    """The rows by their date, or else as in the file. One without a date gives its values only if no other does."""
    if date is None:
        return frame.index
    days = pd.Series(as_dates(frame[date])[0], frame.index)
    return days.sort_values(kind="stable", na_position="first" if how == "last" else "last").index


def without_failing_rows(
    frame: pd.DataFrame,
    patients: np.ndarray,
    date: str | None,
    choices: Choices,
    columns: Collection[str],
    fixed: Collection[str],
) -> tuple[pd.DataFrame, np.ndarray]:
    """The table with every row emptied that fails a condition which another row of its patient meets; and which.

    So ``day <= 2`` keeps later values out of the patient's one row. Any other patient is left whole, for the
    condition to remove and count. With first values it is the first that must meet it, so that no later visit makes a
    patient eligible. The ``fixed`` columns stay, and ``columns`` are the study's.

    >>> rows = pd.DataFrame({"day": [0.0, 30, 30], "crp": [np.nan, 4, 8]})
    >>> at_the_start = Choices(where=("day == 0",))
    >>> without_failing_rows(rows, np.array([0, 0, 1]), None, at_the_start, rows.columns, [])[1].tolist()
    [False, True, False]
    """
    frame, emptied = frame.copy(), np.zeros(len(frame), bool)
    order, deciding = _in_order_of_time(frame, choices.one_row, date), "first" if choices.one_row == "first" else "max"
    for text in choices.where:
        condition, values = Expression(text, columns), frame.copy(deep=False)
        for name, formula in choices.derive.items():
            if set((derived := Expression(formula, columns)).inputs) <= set(values):
                values[name] = derived.of(values)
        if set(condition.inputs) <= set(values):
            holds = condition.holds(values)
            eligible = holds.loc[order].groupby(pd.Series(patients, frame.index)).transform(deciding).loc[frame.index]
            failing = ((holds == 0) & (eligible == 1)).to_numpy()
            frame.loc[failing, frame.columns.difference(list(fixed))] = np.nan
            emptied |= failing
    return frame, emptied


def _refuse_disagreement(column: pd.Series, patients: np.ndarray) -> None:
    values = column.groupby(patients).nunique()
    if differing := values.index[values > 1].tolist():
        rows = rows_named(column.index[(patients == differing[0]) & column.notna()].tolist())
        raise FusionError(
            f"The rows of {counted(len(differing), 'patient')} disagree on {quoted(str(column.name))}, such as {rows}. "
            "It is never averaged, and only you can say which is right. Give each patient one value of it in the file, "
            "or keep every row: a patient's rows then stay together in every split."
        )


def fixed_columns(dataset: Dataset) -> list[str]:
    """The file's columns that have one value for a patient: the outcome, follow-up and centre."""
    purposes = set(PURPOSES) - {"against", "period"}
    names = [dataset.target, *(column.name for column in dataset.columns if column.reason in purposes)]
    names += [name for ending in dataset.endings for name in (ending.column, ending.time) if name]
    return made_from(names, dataset.choices.derive, dataset.table.frame)


def category_columns(dataset: Dataset) -> list[str]:
    """The columns that have no mean."""
    return [column.name for column in dataset.columns if column.kind == "categorical" or column.role == "id"]


def patient_column(dataset: Dataset) -> str:
    """The column that names the patient: the one in use, or else the first identifier that repeats."""
    if dataset.group_column and not dataset.group_by_stem:
        return dataset.group_column
    frame = dataset.table.frame
    for column in dataset.columns:
        if column.role == "id" and frame[column.name].dropna().duplicated().any():
            return column.name
    raise FusionError("One row for each patient needs a column that names the patient. Say which.", Remedy("group"))


def one_row_each(table: Table, by_row: Dataset, choices: Choices) -> tuple[Table, str, Finding]:
    """The table with one row for each patient, its patient column, and what was done.

    ``by_row`` is the dataset of the table as it stands, which says what each column is.
    """
    assert choices.one_row is not None
    long, how, patient, fixed = table, choices.one_row, patient_column(by_row), fixed_columns(by_row)
    patients = numbered_patients(code_as_written(table, patient).codes)
    date = visit_date(table.frame, patients, [name for name in table.dates if name not in fixed])
    columns = by_row.table.frame.columns
    usable, emptied = without_failing_rows(table.frame, patients, date, choices, columns, [patient, *fixed])
    table = replace(table, frame=usable)
    frame = collapsed(table.frame, patients, how, date, fixed, category_columns(by_row))

    # A cell's spelling follows its value, from the row that gave it.
    spelt = list(table.spellings)
    origins = pd.DataFrame({name: table.frame.index.where(table.frame[name].notna()) for name in spelt}, dtype=float)
    origins = origins.reindex(range(len(table.frame))).set_axis(table.frame.index)
    if date is not None:
        origins[date] = table.frame[date]
    origins = collapsed(origins, patients, how, date, (), spelt)
    spellings = {
        name: {
            row: table.spellings[name][int(origin)]
            for row, origin in origins[name].dropna().items()
            if int(origin) in table.spellings[name] and table.frame.at[int(origin), name] == frame.at[row, name]
        }
        for name in spelt
    }

    message = (
        f"The {counted(len(table.frame), 'row')} became one for each of {counted(len(frame), 'patient')}, by "
        f"{quoted(patient)}, with each column's {how} filled value. "
    )
    message += (
        f"They were put in order by {quoted(date)}." if date else "There is no date, so the file's order was used."
    )
    if emptied.any():
        message += f" No value was taken from the {counted(emptied.sum(), 'row')} on which a condition fails."
    if how == "first":
        message += " A gap in the first row is filled from a later one, so keep only rows from before the prediction."
        finding = Finding("one_row", "info", message)
    else:
        message += " Later values may follow the outcome, which would flatter every result."
        finding = Finding("one_row", "warning", message, (FIRST_VALUES,))
    return replace(table, frame=frame, spellings=spellings, long=long), patient, finding
