"""From a Table and the user's choices to a Dataset."""

from dataclasses import replace
from typing import Any, get_args

import numpy as np
import pandas as pd

from fusion_core.cohort import FollowUp
from fusion_core.findings import Finding, FusionError, Remedy, unknown
from fusion_core.tables.coding import Coded, code_as_written, code_columns, code_numbers
from fusion_core.tables.dataset import PURPOSES, Choices, Column, ColumnKind, Dataset, Role, as_features
from fusion_core.tables.guards import follow_up, settings, sources
from fusion_core.tables.guards.duplicates import copied, equal_rows, join
from fusion_core.tables.guards.outcome import Outcome, make_outcome, propose_target, respelt_finding
from fusion_core.tables.guards.roles import assign_roles
from fusion_core.tables.read.decimals import text_as_numbers
from fusion_core.tables.spelling import Names
from fusion_core.tables.table import Table
from fusion_core.tables.wording import SHOWN, Remarks, counted, listed, named, quoted, rows_named, time_unit

PROPOSED = Choices()
WIDE = 200
SMALL_CLASS = 10
EVENTS_PER_FEATURE = 10


def make_dataset(table: Table, choices: Choices = PROPOSED) -> Dataset:
    """Apply the choices, propose whatever they leave open, and run every guard."""
    settled = _with_exact_names(table, choices)
    columns = code_columns(table, list(table.frame.columns))
    findings, target = list(table.findings), settled.target
    purposes = _purposes(settled)
    if target is None:
        free = {n: c for n, c in columns.items() if n not in settled.roles and n not in purposes}
        target, finding = propose_target(table, free)
        findings.append(finding)
    if settled.roles.get(target) == "group":
        raise FusionError(f"{quoted(target)} cannot be both the outcome and the group. Choose another column for one.")
    outcome = make_outcome(table, columns.pop(target), settled)
    for purpose, name in (("centre", settled.centre), ("period", settled.period)):
        if name is not None:
            outcome = _without_gaps(table, outcome, columns[name].codes >= 0, purpose, name)
    if settled.time is not None or settled.horizon is not None:
        outcome = _by_horizon(table, outcome, settled)
    if not outcome.used.all():
        columns = code_columns(table, list(columns), outcome.used)
    remarks = Remarks()
    for name, kind in settled.kinds.items():
        if name != target:
            columns[name] = _of_kind(table, columns[name], kind, outcome.used, remarks)

    source_of = sources.source_of_columns(table, settled.sources)
    ignored: dict[str, Role] = dict.fromkeys(settled.afterwards or (), "ignored")
    roles = ignored | dict(settled.roles)
    candidates = {name: column for name, column in columns.items() if name not in purposes}
    assigned = assign_roles(table, candidates, outcome, replace(settled, roles=roles), source_of)
    assigned.roles |= dict.fromkeys(purposes, "ignored")
    reasons = assigned.reasons | dict.fromkeys(ignored, "afterwards") | purposes
    kinds = dict.fromkeys(table.declared.categorical, "categorical") | dict(settled.kinds)
    described = {target: Column(target, "target", "categorical", 0, None, outcome.classes)}
    for name, column in columns.items():
        described[name] = _describe(column, assigned.roles[name], kinds.get(name) == "categorical")
        if assigned.roles[name] == "ignored":
            described[name] = replace(described[name], reason=reasons[name])
        if column.respelt and assigned.roles[name] == "feature":
            remarks.add(name, respelt_finding(column))
        if name in settled.orders:
            described[name] = replace(described[name], levels=_order(table, column, settled), ordered=True)
    in_use = [described[name] for name in columns if assigned.roles[name] == "feature"]
    values = np.empty((len(outcome.labels), len(in_use)), order="F")
    for position, feature in enumerate(in_use):
        values[:, position] = _values(columns[feature.name], feature)

    index, separately = table.frame.index[outcome.used], SHOWN if len(columns) < WIDE else 1
    units, about_copies = _units(values, outcome.labels, assigned.groups, index)
    findings += [*outcome.findings, *assigned.remarks.findings(separately), *remarks.findings(), *about_copies]
    findings += _sample_size(outcome, in_use, units)
    by_source, about_sources = sources.grouped_by_source(source_of, [feature.name for feature in in_use])
    orders = {name: described[name].levels if name in settled.orders else () for name in purposes}
    centre, period, against, periods = settled.centre, settled.period, settled.against, None
    if period is not None:
        periods, about_periods = settings.periods_of(table, columns[period], orders[period], index)
        findings += about_periods
    dataset = Dataset(
        table=table,
        choices=choices,
        columns=tuple(described[name] for name in table.frame.columns),
        target=target,
        classes=outcome.classes,
        features=as_features(values, in_use, index),
        labels=outcome.labels,
        groups=assigned.groups,
        units=units,
        findings=tuple(findings),
        positive=outcome.positive,
        group_column=assigned.group,
        group_by_stem=assigned.by_stem,
        class_of=outcome.class_of,
        follow_up=outcome.follow_up,
        sources=by_source,
        centres=None if centre is None else settings.centres_of(columns[centre], index),
        periods=periods,
        against=None if against is None else settings.score_of(columns[against], orders[against], index),
    )
    about_sources += sources.absence_findings(sources.source_presence(dataset), outcome) if by_source else []
    return replace(dataset, findings=(*findings, *about_sources))


def _purposes(choices: Choices) -> dict[str, str]:
    """The columns that describe the study, each with what it is for. A starting date may be the period as well."""
    purposes = {choices.target: "target"} | {name: "group" for name, role in choices.roles.items() if role == "group"}
    for purpose in PURPOSES:
        name = getattr(choices, purpose)
        earlier = purposes.setdefault(name, purpose)
        if name is not None and earlier != purpose and (earlier, purpose) != ("time_from", "period"):
            both = {"target": "the outcome", "group": "the patient"} | PURPOSES
            raise FusionError(
                f"{quoted(name)} cannot be both {both[earlier]} and {both[purpose]}. Choose another column for one."
            )
    return {name: purpose for name, purpose in purposes.items() if name is not None and purpose in PURPOSES}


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
            f"from {times.min():g} to {times.max():g}{f' {unit}s' * bool(unit)}.",
            Remedy("horizon", values=() if usual is None else (f"{usual:g}",)),
        )
    followed = FollowUp(times, events, float(choices.horizon))
    findings = [*outcome.findings, *follow_up.horizon_findings(followed, name, unit)]
    return replace(outcome, labels=(~followed.by_horizon).astype(np.int64), follow_up=followed, findings=findings)


def _with_exact_names(table: Table, choices: Choices) -> Choices:
    names = Names(table.frame.columns)
    for what, given, known in (("role", choices.roles, get_args(Role)), ("kind", choices.kinds, get_args(ColumnKind))):
        for value in given.values():
            if value not in known:
                raise unknown(what, str(value), known)
    roles = {names[name]: role for name, role in choices.roles.items()}
    marked = [name for name, role in roles.items() if role == "target"]
    targets = list(dict.fromkeys(marked if choices.target is None else [names[choices.target], *marked]))
    if len(targets) > 1:
        raise FusionError(f"Only one column can be the outcome, but {named(targets)} all are. Keep one.")
    orders = {names[name]: order for name, order in choices.orders.items()}
    kinds: dict[str, ColumnKind] = {names[name]: kind for name, kind in choices.kinds.items()}
    kinds |= dict.fromkeys(orders, "categorical")
    purposes: dict[str, Any] = {p: names[name] for p in PURPOSES if (name := getattr(choices, p)) is not None}
    afterwards = None if choices.afterwards is None else tuple(names[name] for name in choices.afterwards)
    choices = replace(choices, afterwards=afterwards, **purposes)
    return replace(choices, target=next(iter(targets), None), roles=roles, kinds=kinds, orders=orders)


def _of_kind(table: Table, column: Coded, kind: ColumnKind, used: np.ndarray, remarks: Remarks) -> Coded:
    name = column.name
    if kind == "categorical":
        return code_as_written(table, name, used) if name in table.spellings else column
    if column.numbers is not None:
        return column
    numbers = text_as_numbers(column.levels, table.options.decimal)
    if np.isnan(numbers).all():
        raise FusionError(f"{quoted(name)} cannot be numeric, as it holds no numbers. Keep it categorical.")
    if np.isnan(numbers).any():
        words = named(level for level, number in zip(column.levels, numbers, strict=True) if np.isnan(number))
        message = f"{quoted(name)} is numeric as you chose, so these are taken as missing: {words}."
        remarks.add(name, Finding("made_numeric", "warning", message))
    return code_numbers(name, np.append(numbers, np.nan)[column.codes])


def _describe(column: Coded, role: Role, categorical: bool) -> Column:
    missing = len(column.codes) - column.filled
    mean = (
        None if column.numbers is None or not column.filled else float(column.numbers @ column.counts / column.filled)
    )
    if column.numbers is not None and not categorical:
        return Column(column.name, role, "numeric", missing, mean)
    return Column(column.name, role, "categorical", missing, mean, column.labels if role == "feature" else ())


def _order(table: Table, column: Coded, choices: Choices) -> tuple[str, ...]:
    """The chosen order. It may name categories that occur only in rows which were left out."""
    present = Names(column.labels)
    anywhere = Names(code_as_written(table, column.name).levels, f"category in {quoted(column.name)} called")
    given = [present.get(str(level)) or anywhere[level] for level in choices.orders[column.name]]
    if lacking := [label for label in column.labels if label not in given]:
        raise FusionError(f"The order of {quoted(column.name)} leaves out {named(lacking)}. List every category.")
    return tuple(level for level in dict.fromkeys(given) if level in column.labels)


def _values(column: Coded, feature: Column) -> np.ndarray:
    if feature.kind == "numeric":
        return column.floats()
    positions = [feature.levels.index(label) for label in column.labels] if feature.ordered else range(column.distinct)
    return np.array([*positions, np.nan])[column.codes]


def _units(
    values: np.ndarray, labels: np.ndarray, groups: np.ndarray | None, index: pd.Index
) -> tuple[np.ndarray | None, list[Finding]]:
    """What splits must keep together, and the finding on duplicate rows."""
    if groups is not None and groups.max() + 1 == len(groups):
        groups = None
    sets = equal_rows(values) if values.size else np.arange(len(labels))
    repeats = pd.Index(sets).duplicated()
    if not repeats.any():
        return groups, []
    copies = copied(values, sets)
    later = int(np.argmax(repeats & copies if copies.any() else repeats))
    message = (
        f"The features of an earlier row come again in {counted(repeats.sum(), 'row')} "
        f"(row {index[later]} repeats row {index[np.argmax(sets == sets[later])]}). "
    )
    if copies.any():
        message += (
            f"For {rows_named(index[repeats & copies].tolist())} that is too unlikely to be chance, so every split "
            "keeps the copies together. They still count as rows: delete any that were entered twice."
        )
    else:
        message += "With so few possible values that can be chance, so they are kept as separate cases."
    return join(groups, sets, copies), [Finding("duplicate_rows", "warning" if copies.any() else "info", message)]


def _sample_size(outcome: Outcome, features: list[Column], units: np.ndarray | None) -> list[Finding]:
    members = np.arange(len(outcome.labels)) if units is None else units
    sizes = {
        label: len(np.unique(members[(outcome.labels == i) & outcome.known])) for i, label in enumerate(outcome.classes)
    }
    noun, findings = "row" if units is None else "independent case", []
    if small := [f"{quoted(label)} has {counted(size, noun)}" for label, size in sizes.items() if size < SMALL_CLASS]:
        message = (
            f"Too small to validate well: {listed(small)}. Collect more, or merge or leave out the class on the "
            "Data page or with --merge or --leave-out."
        )
        findings.append(Finding("small_class", "warning", message))
    rarest = min(sizes, key=sizes.__getitem__)
    if not features:
        message = "No column is left as a feature. Change a column's role on the Data page or with --include."
        findings.append(Finding("no_features", "warning", message))
    elif sizes[rarest] < EVENTS_PER_FEATURE * len(features):
        message = (
            f"The rarest class, {quoted(rarest)}, has {counted(sizes[rarest], noun)} for "
            f"{counted(len(features), 'feature')}, fewer than the customary {EVENTS_PER_FEATURE} for each. Models may "
            "be unstable and intervals wide. More cases help, as does leaving out features on clinical grounds."
        )
        findings.append(Finding("few_events", "warning", message))
    return findings
