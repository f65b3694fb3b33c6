"""The rows in use and their labels: those with an outcome, a centre, a period and a follow-up time."""

from dataclasses import replace

import numpy as np

from fusion_core.cohort import FollowUp
from fusion_core.findings import Finding, FusionError, Remedy
from fusion_core.tables import vocabulary
from fusion_core.tables.checks.times import shortness
from fusion_core.tables.coding import Coded, code_columns, code_numbers
from fusion_core.tables.dataset import PURPOSES, Choices, Question
from fusion_core.tables.prepare import follow_up
from fusion_core.tables.prepare.endings import about_endings, find_endings
from fusion_core.tables.prepare.intervals import find_intervals, first_and_last
from fusion_core.tables.prepare.outcome import Outcome, make_outcome
from fusion_core.tables.spelling import short_number
from fusion_core.tables.table import Table
from fusion_core.tables.wording import counted, quoted, rows_named, time_unit


def labelled_rows(table: Table, target: Coded, choices: Choices) -> Outcome:
    """The outcome at the rows that have all that the study needs."""
    outcome = make_outcome(table, target, choices)
    for purpose, name in (("centre", choices.centre), ("period", choices.period)):
        if name is not None:
            outcome = _without_gaps(table, outcome, table.frame[name].notna().to_numpy(), purpose, name)
    if choices.time_from and choices.time is None:
        raise FusionError("A starting date needs the date on which follow-up ended. Name its column.", Remedy("time"))
    if choices.time is None and choices.horizon is None:
        if choices.competing:
            raise FusionError("A competing event needs a follow-up time. Name its column.", Remedy("time"))
        return outcome
    return _by_horizon(table, target, outcome, choices)


def _without_gaps(table: Table, outcome: Outcome, filled: np.ndarray, purpose: str, name: str) -> Outcome:
    if not (blank := outcome.used & ~filled).any():
        return outcome
    rows = f"{counted(blank.sum(), 'row')} ({rows_named(table.frame.index[blank].tolist())})"
    message = f"Left out for having no {PURPOSES[purpose].removeprefix('the ')} in {quoted(name)}: {rows}."
    return outcome.only(filled, Finding(f"no_{purpose}", "warning", message))


def _by_horizon(table: Table, target: Coded, outcome: Outcome, choices: Choices) -> Outcome:
    """The outcome as the event by the horizon."""
    name, rows = choices.time, table.frame[outcome.used]
    if name is None:
        raise FusionError("A horizon needs a follow-up time. Name the column that holds it.", Remedy("time"))
    ends = np.full(len(table.frame), np.nan)
    ends[outcome.used] = follow_up.durations(rows[name], rows[choices.time_from] if choices.time_from else None)
    follow_up.refuse_lopsided_gaps(ends[outcome.used], outcome.labels == 0, name)
    outcome = _without_gaps(table, outcome, ~np.isnan(ends), "time", name)

    other_names = [other for other in table.frame.columns if other not in (name, target.name)]
    others = code_columns(table, other_names, outcome.used)
    intervals = None if choices.time_from else find_intervals(ends[outcome.used], others)
    if intervals is None:
        last_rows = np.flatnonzero(outcome.used)
        times = ends[last_rows]
    else:
        outcome, last_rows, starts = _one_row_each(table, outcome, *(others[column] for column in intervals))
        times = ends[last_rows] - starts
        others = code_columns(table, other_names)
        others = {other: _at(column, last_rows) for other, column in others.items()}
    outcome = _with_event_settled(outcome, times, choices)

    events, unit = outcome.labels == 0, "day" if choices.time_from else time_unit(name, *_called(name, choices))
    horizon = follow_up.in_unit_of_time(choices.horizon, unit, name)
    if horizon is None or not 0 < horizon < np.inf:
        usual = follow_up.usual_horizon(times, events, unit)
        span = f"from {short_number(times.min())} to {short_number(times.max())}"
        if unit:
            span += f" {unit}s"
        raise FusionError(
            f"A follow-up time needs a horizon above 0: by when should the event be predicted? {quoted(name)} runs "
            f"{span}.",
            Remedy("horizon", values=() if usual is None else (f"{usual:g}",)),
        )
    endings, competing, asked = find_endings(_at(target, last_rows), events, ends[last_rows], others, choices.competing)
    followed = FollowUp(times, events, float(horizon), competing if competing.any() else None)
    try:
        findings = [*outcome.findings, *follow_up.horizon_findings(followed, name, unit)]
    except FusionError as error:
        for doubt in (one for one in outcome.findings if (one.code, one.severity) == ("positive", "serious")):
            raise FusionError(f"{doubt.message} As it stands: {error}", *doubt.remedies, *error.remedies) from None
        raise
    findings += about_endings(endings, asked, target.name)
    if choices.leave_out and events.all():
        message = (
            "Every row that is left had the event, so the risk is too high. Patients without it need not be left out: "
            "they count for as long as they were followed."
        )
        findings.append(Finding("no_censored", "serious", message))
    labels = (~followed.by_horizon).astype(np.int64)
    return replace(outcome, labels=labels, follow_up=followed, findings=findings, endings=endings, competing=asked)


def _called(name: str, choices: Choices) -> tuple[str, str]:
    return choices.labels.get(name, ""), choices.units.get(name, "")


def _at(column: Coded, rows: np.ndarray) -> Coded:
    """A whole column at these positions, in their order, without the values that no longer occur."""
    chosen = np.zeros(len(column.codes), bool)
    chosen[rows] = True
    taken = column.take(chosen)
    return replace(taken, codes=taken.codes[np.argsort(np.argsort(rows))])


def _one_row_each(
    table: Table, outcome: Outcome, patient: Coded, start: Coded
) -> tuple[Outcome, np.ndarray, np.ndarray]:
    """The outcome at each patient's first row, the table's row that ends their follow-up, and their first start."""
    positions = np.flatnonzero(outcome.used)
    for column in (patient, start):
        if column.filled < len(positions):
            empty = rows_named(table.frame.index[positions[column.codes < 0]].tolist())
            raise FusionError(
                f"The rows are intervals of follow-up, but {quoted(column.name)} is empty in {empty}. Fill it in, or "
                "leave out those patients."
            )
    first, last = first_and_last(patient.codes, start.floats(), outcome.labels == 0)
    used = np.zeros(len(table.frame), bool)
    used[positions[first]] = True
    message = (
        f"The {counted(len(positions), 'row')} are intervals of {counted(len(first), 'patient')}, by "
        f"{quoted(patient.name)} and {quoted(start.name)}. Each patient counts once, with the values of their first "
        "row, from their first start to their first event or their last end."
    )
    outcome = replace(
        outcome,
        used=used,
        labels=outcome.labels[last],
        unmerged=outcome.unmerged[last],
        findings=[*outcome.findings, Finding("start_stop", "warning", message)],
        intervals=(patient.name, start.name),
    )
    return outcome, positions[last], start.floats()[first]


def _with_event_settled(outcome: Outcome, times: np.ndarray, choices: Choices) -> Outcome:
    """Hold a proposed event against the times, since events end early. What stays in doubt is a serious question."""
    if choices.positive is not None or choices.events:
        return outcome
    event, other = outcome.classes
    evidence = outcome.question.evidence
    if shortness(code_numbers("", times), outcome.labels == 1) > 0.5:
        evidence += f" But the rows with {quoted(other)} end earlier, as events do."
    elif vocabulary.meanings(outcome.name) & vocabulary.CENSORING_FLAG:
        evidence += f" But in a column called {quoted(outcome.name)} it may mark those without the event."
    elif outcome.question.sure:
        return outcome
    message = (
        f"{quoted(event)} was taken as the event, and {quoted(other)} as censoring. {evidence} If that is the wrong "
        "way round, every risk is wrong. Say which is the event."
    )
    finding = Finding("positive", "serious", message, tuple(Remedy("positive", values=(c,)) for c in outcome.classes))
    findings = [one for one in outcome.findings if one.code != "positive"]
    return replace(outcome, question=Question((event,), evidence, sure=False), findings=[*findings, finding])
