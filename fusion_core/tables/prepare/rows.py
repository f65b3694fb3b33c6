"""The rows in use and their labels: those with an outcome, a centre, a period and a follow-up time."""

from dataclasses import replace

import numpy as np

from fusion_core.cohort import FollowUp
from fusion_core.findings import Finding, FusionError, Remedy
from fusion_core.tables.coding import Coded
from fusion_core.tables.dataset import PURPOSES, Choices
from fusion_core.tables.prepare import follow_up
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
    return outcome if choices.time is None and choices.horizon is None else _by_horizon(table, outcome, choices)


def _without_gaps(table: Table, outcome: Outcome, filled: np.ndarray, purpose: str, name: str) -> Outcome:
    if not (blank := outcome.used & ~filled).any():
        return outcome
    rows = f"{counted(blank.sum(), 'row')} ({rows_named(table.frame.index[blank].tolist())})"
    message = f"Left out for having no {PURPOSES[purpose].removeprefix('the ')} in {quoted(name)}: {rows}."
    return outcome.only(filled, Finding(f"no_{purpose}", "warning", message))


def _by_horizon(table: Table, outcome: Outcome, choices: Choices) -> Outcome:
    """The outcome as the event by the horizon."""
    name, rows = choices.time, table.frame[outcome.used]
    if name is None:
        raise FusionError("A horizon needs a follow-up time. Name the column that holds it.", Remedy("time"))
    times = np.full(len(table.frame), np.nan)
    times[outcome.used] = follow_up.durations(rows[name], rows[choices.time_from] if choices.time_from else None)
    follow_up.refuse_lopsided_gaps(times[outcome.used], outcome.labels == 0, name)
    outcome = _without_gaps(table, outcome, ~np.isnan(times), "time", name)
    times, events, unit = times[outcome.used], outcome.labels == 0, "day" if choices.time_from else time_unit(name)
    if choices.horizon is None or not 0 < choices.horizon < np.inf:
        usual = follow_up.usual_horizon(times, events, unit)
        raise FusionError(
            f"A follow-up time needs a horizon above 0: by when should the event be predicted? {quoted(name)} runs "
            f"from {short_number(times.min())} to {short_number(times.max())}{f' {unit}s' * bool(unit)}.",
            Remedy("horizon", values=() if usual is None else (f"{usual:g}",)),
        )
    followed = FollowUp(times, events, float(choices.horizon))
    findings = [*outcome.findings, *follow_up.horizon_findings(followed, name, unit)]
    if choices.leave_out and events.all():
        message = (
            "Every row that is left had the event, so the risk is too high. Patients without it need not be left out: "
            "they count for as long as they were followed."
        )
        findings.append(Finding("no_censored", "serious", message))
    return replace(outcome, labels=(~followed.by_horizon).astype(np.int64), follow_up=followed, findings=findings)
