"""What became of new patients, if their file says: their classes, their own follow-up, and the score that they had."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from fusion_core.cohort import Cohort, FollowUp
from fusion_core.findings import Finding, FusionError
from fusion_core.tables.coding import code_columns
from fusion_core.tables.dataset import Dataset
from fusion_core.tables.new_patients.cells import look_up, read_numbers, with_codes
from fusion_core.tables.new_patients.columns import NewColumn, NewColumns
from fusion_core.tables.new_patients.ranges import another_unit
from fusion_core.tables.prepare.follow_up import durations, horizon_findings, refuse_lopsided_gaps
from fusion_core.tables.prepare.intervals import first_and_last
from fusion_core.tables.read.cells import GAP
from fusion_core.tables.spelling import short_number
from fusion_core.tables.wording import counted, named, quoted, rows_named

NO_VALIDATION = "no_validation"
FEW_GAPS = 0.05
_UNITS = {
    7: "days and weeks",
    12: "months and years",
    30.4: "days and months",
    52: "weeks and years",
    365: "days and years",
}


@dataclass(frozen=True, eq=False)
class NewOutcomes:
    """``labels`` are -1 where the class is not known. Both are None if the rows cannot be judged."""

    labels: np.ndarray | None
    cohort: Cohort | None
    findings: list[Finding]


def read_outcomes(columns: NewColumns, dataset: Dataset, units: np.ndarray | None, eligible: np.ndarray) -> NewOutcomes:
    """A fault in the outcomes is a finding, not an error, since the rows can be scored all the same."""
    if (column := columns.known.get(dataset.target)) is None:
        return NewOutcomes(None, None, [])
    labels, findings = _labels(column, dataset)
    labels = np.where(eligible, labels, -1)
    known, classes = labels >= 0, len(dataset.classes)
    if not known.any():
        return NewOutcomes(labels, None, findings)
    if dataset.follow_up is None:
        weights = None if known.all() else known.astype(float)
        return NewOutcomes(labels, Cohort(np.where(known, labels, classes - 1), classes, units, weights), findings)
    try:
        follow_up, known, about_times = _follow_up(columns, dataset, dataset.follow_up, labels)
    except FusionError as error:
        # Its remedies would change the study, which an outside file must not do.
        fault = Finding(NO_VALIDATION, "serious", f"These rows can be scored, but cannot test the model. {error}")
        return NewOutcomes(None, None, [*findings, fault])
    weights = np.zeros(len(labels))
    weights[known] = follow_up.take(known).weights()
    cohort = Cohort((~follow_up.by_horizon).astype(np.int64), classes, units, weights, follow_up)
    return NewOutcomes(np.where(weights > 0, cohort.labels, -1), cohort, findings + about_times)


def _labels(column: NewColumn, dataset: Dataset) -> tuple[np.ndarray, list[Finding]]:
    found = look_up(column, with_codes(dataset.class_of, dataset, dataset.target))
    labels = np.where(np.isnan(found), -1, found).astype(np.int64)
    strange = (labels < 0) & (column.style > GAP)
    if not strange.any():
        return labels, []
    message = (
        f"The outcome is not one of the study's classes ({named(dataset.classes)}) in "
        f"{counted(strange.sum(), 'row')}: {named(column.text(strange).unique().to_pylist())}. "
        "Those rows are scored, but left out of the validation."
    )
    # Another word for one outcome takes out that outcome's rows alone, which moves the observed risk.
    many = strange.sum() > 0.05 * (labels >= 0).sum() > 0
    if many:
        message += " If that is another word for a class, the figures are wrong: spell it as the study does."
    return labels, [Finding("unknown_class", "serious" if many else "warning", message)]


def _follow_up(
    columns: NewColumns, dataset: Dataset, trained: FollowUp, labels: np.ndarray
) -> tuple[FollowUp, np.ndarray, list[Finding]]:
    """Every row's follow-up, and which rows have one. The others stand as censored at time 0."""
    name, known, events = dataset.time_column or "", labels >= 0, labels == 0
    times = _times(columns, dataset, trained, known).copy()
    refuse_lopsided_gaps(times[known], events[known], name)
    findings = []
    if (timeless := known & np.isnan(times)).any():
        rows = rows_named(columns.rows[timeless].tolist())
        message = f"Scored, but left out of the validation for having no time in {quoted(name)}: {rows}."
        findings.append(Finding("no_time", "warning", message))
    known &= ~timeless
    competing = _competing(columns, dataset, times, known & ~events) & ~events
    _refuse_unjoined_intervals(columns, dataset)
    if dataset.intervals and set(dataset.intervals) <= set(columns.known):
        patients, start = (columns.known[column] for column in dataset.intervals)
        starts, _ = read_numbers(start, dataset.table, dataset.intervals[1], trained.times)
        usable = np.flatnonzero(known & ~np.isnan(starts))
        first, last = first_and_last(patients.spelt().to_numpy()[usable], starts[usable], events[usable])
        first, last = usable[first], usable[last]
        times[first], events[first], competing[first] = times[last] - starts[first], events[last], competing[last]
        known = np.isin(np.arange(len(known)), first)
    competing &= known
    follow_up = FollowUp(
        np.where(known, times, 0.0), events & known, trained.horizon, competing if competing.any() else None
    )
    _refuse_another_unit(follow_up.take(known), trained, name, dataset.time_unit)
    advice = "Use a study with another horizon, or a file with longer follow-up."
    about_horizon = horizon_findings(follow_up.take(known), name, dataset.time_unit, advice)
    return follow_up, known, findings + [replace(finding, remedies=()) for finding in about_horizon]


def _refuse_unjoined_intervals(columns: NewColumns, dataset: Dataset) -> None:
    """Where the study's rows were intervals, new ones need the patient and the start, unless each patient has one."""
    if not dataset.intervals:
        return
    patient, start = (columns.known.get(name) for name in dataset.intervals)
    unnamed = patient is None and start is not None
    unstarted = patient is not None and start is None and patient.spelt().dropna().duplicated().any()
    if unnamed or unstarted:
        raise FusionError(
            f"The rows seem to be intervals of follow-up, as the study's were. Joining them needs the columns "
            f"{named(dataset.intervals)}. Name them so."
        )


def _refuse_other_coding(column: NewColumn, dataset: Dataset, name: str, needed: np.ndarray) -> None:
    """Refuse values, or many gaps, that the study's column of competing events did not have."""
    trained = code_columns(dataset.table, [name])[name]
    usual = look_up(column, with_codes(dict.fromkeys(trained.labels, 1), dataset, name)) == 1
    strange, gaps = needed & ~usual & (column.style > GAP), needed & (column.style <= GAP)
    if strange.any():
        raise FusionError(
            f"{quoted(name)} says who had the competing event, but holds {column.body.examples(column.j, strange)} "
            f"where the study had {named(trained.labels)}. Code it as the study does."
        )
    if trained.filled == len(trained.codes) and gaps.sum() > FEW_GAPS * needed.sum():
        raise FusionError(
            f"{quoted(name)} says who had the competing event, but is empty in {counted(gaps.sum(), 'row')} without "
            "the event. Fill it in."
        )


def _competing(columns: NewColumns, dataset: Dataset, times: np.ndarray, eventless: np.ndarray) -> np.ndarray:
    """The rows that end in what competes with the event in the study."""
    competing = np.zeros(len(times), bool)
    for ending in (ending for ending in dataset.endings if ending.kind == "competing"):
        if ending.column not in columns.known:
            raise FusionError(
                f"The file lacks {quoted(ending.column)}, which says who had the competing event. Add it."
            )
        if ending.column != dataset.target:
            _refuse_other_coding(columns.known[ending.column], dataset, ending.column, eventless)
        rows = look_up(columns.known[ending.column], with_codes({ending.value: 1}, dataset, ending.column)) == 1
        if ending.time is not None and ending.time in columns.known:
            trained = dataset.table.frame[ending.time].to_numpy(float)
            rows &= ~(read_numbers(columns.known[ending.time], dataset.table, ending.time, trained)[0] > times)
        competing |= rows
    return competing


def _times(columns: NewColumns, dataset: Dataset, trained: FollowUp, known: np.ndarray) -> np.ndarray:
    names = list(filter(None, (dataset.time_column, dataset.time_from)))
    if absent := [name for name in names if name not in columns.known]:
        raise FusionError(
            f"The file has {quoted(dataset.target)} but not {named(absent)}, so it does not say who had the event "
            f"{dataset.by_horizon}. Add the follow-up time. If everyone was followed that long and only events by then "
            "are marked, give each row the horizon as its time."
        )
    if dataset.time_from:
        return durations(*(columns.known[name].spelt().where(known).rename(name) for name in names))
    times, _ = read_numbers(columns.known[names[0]], dataset.table, names[0], trained.times)
    return durations(pd.Series(np.where(known, times, np.nan), columns.rows, name=names[0]))


def _refuse_another_unit(new: FollowUp, trained: FollowUp, name: str, unit: str) -> None:
    """Shorter or longer follow-up leaves the early events where they were. Another unit moves them too."""
    longest, usual = np.quantile(new.times, 0.9), np.quantile(trained.times, 0.9)
    ratio = longest / usual if usual > 0 and longest > 0 else 1.0
    early = [np.quantile(f.times[f.events], 0.25) if f.events.any() else np.nan for f in (new, trained)]
    if (ratio < 1 / 3.5 and new.times.max() < trained.horizon) or (ratio > 3.5 and not early[0] < 3 * early[1]):
        factor = max(ratio, 1 / ratio)
        likely = min(_UNITS, key=lambda size: abs(np.log(size / factor)))
        units = f" {unit}s" if unit else ""
        raise FusionError(
            f"The times in {quoted(name)} seem to be in another unit: they run up to "
            f"{short_number(new.times.max())}, and the study's up to {short_number(trained.times.max())}"
            f"{units}, with the horizon at {short_number(trained.horizon)}. That is about as "
            f"{_UNITS[likely]} differ. Convert them to the study's unit."
        )


def read_against(columns: NewColumns, dataset: Dataset) -> tuple[pd.Series | None, list[Finding]]:
    """The study's existing score in the new rows, on the scale that it had in training."""
    if (trained := dataset.against) is None:
        return None, []
    name = str(trained.name)
    if (column := columns.known.get(name)) is None:
        message = f"The file has no {quoted(name)}, so the model cannot be compared with that score here."
        return None, [Finding("no_against", "warning", message)] if dataset.target in columns.known else []
    own = dataset.table.frame.loc[trained.index, name]
    if own.dtype.kind == "f" and np.array_equal(own, trained, equal_nan=True):
        values, _ = read_numbers(column, dataset.table, name, trained.to_numpy())
    else:
        spelt = dataset.table.text([name]).loc[trained.index, name].dropna()
        values = look_up(column, dict(zip(spelt, trained[spelt.index], strict=True)))
    findings = []
    if (lost := np.isnan(values) & (column.style > GAP)).any():
        message = f"In {quoted(name)}, these were taken as missing: {column.body.examples(column.j, lost)}."
        findings.append(Finding("unreadable", "warning", message))
    if shift := another_unit(values, trained.to_numpy(), 1):
        message = (
            f"{quoted(name)} as a whole is {shift}. That leaves its AUC as it is, but not the risks that it gives."
        )
        findings.append(Finding("other_unit", "warning", message))
    return pd.Series(values, pd.Index(columns.rows), name=name), findings
