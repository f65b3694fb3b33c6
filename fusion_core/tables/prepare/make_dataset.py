"""From a Table and the user's choices to a Dataset."""

from collections.abc import Iterable
from dataclasses import replace
from typing import get_args

import numpy as np
import pandas as pd

from fusion_core.findings import Finding, FusionError, Remedy, unknown
from fusion_core.tables.checks.duplicates import copied, equal_rows, join
from fusion_core.tables.checks.outcome_guess import propose_target
from fusion_core.tables.coding import Coded, code_as_written, code_columns, code_numbers
from fusion_core.tables.dataset import (
    UNTICKED,
    Choices,
    Column,
    ColumnKind,
    Dataset,
    OneRow,
    Question,
    Questions,
    Role,
    as_features,
)
from fusion_core.tables.prepare import centres_and_periods, given_outputs, one_row, own_cohort, sources
from fusion_core.tables.prepare.choices import purposes_of, with_exact_names
from fusion_core.tables.prepare.endings import about_unnamed_competitor
from fusion_core.tables.prepare.intervals import about_unjoined_intervals
from fusion_core.tables.prepare.outcome import Outcome, respelt_finding
from fusion_core.tables.prepare.roles import assign_roles
from fusion_core.tables.prepare.rows import labelled_rows
from fusion_core.tables.read.columns.decimals import text_as_numbers
from fusion_core.tables.spelling import Names
from fusion_core.tables.table import Table
from fusion_core.tables.wording import SHOWN, Remarks, counted, listed, named, quoted, rows_named

PROPOSED = Choices()
WIDE = 200
SMALL_CLASS = 10
FEWEST_TICKS = 5
EVENTS_PER_FEATURE = 10


def make_dataset(table: Table, choices: Choices = PROPOSED) -> Dataset:
    """Apply the choices, propose whatever they leave open, and run every guard."""
    own_cohort.refuse_unknown_values(table.long or table, choices)
    if choices.one_row is None:
        return _of_cohort(table.long or table, choices)
    if choices.one_row not in get_args(OneRow):
        raise unknown("way to make one row called", choices.one_row, get_args(OneRow))
    table, _ = own_cohort.with_derived(table.long or table, {})
    by_row = _of_cohort(table, replace(choices, where=(), separate_rows=False))
    table, patient, finding = one_row.one_row_each(table, by_row, choices)
    roles = {name: role for name, role in choices.roles.items() if role != "group"}
    settled = replace(choices, target=by_row.target, roles=roles | {patient: "group"}, separate_rows=False)
    dataset = _of_cohort(table, settled)
    guessed = [one for one in by_row.findings if one.code == "target"]
    questions = dataset.questions._replace(outcome=by_row.questions.outcome, patient=by_row.questions.patient)
    return replace(dataset, choices=choices, questions=questions, findings=(finding, *guessed, *dataset.findings))


def _of_cohort(table: Table, choices: Choices) -> Dataset:
    """The dataset of the rows that meet the conditions, with the derived columns."""
    table, about_derived = own_cohort.with_derived(table, choices.derive)
    kept, excluded = own_cohort.kept_rows(table.frame, choices.where)
    try:
        cohort = table if kept.all() else replace(table, frame=table.frame[kept])
        dataset = _prepared(cohort, with_exact_names(table, choices))
    except FusionError as error:
        # A table that was read wrongly fails in ways that do not show it.
        for doubt in (finding for finding in table.findings if finding.code in ("turned", "header_doubt")):
            unchosen = doubt.code == "turned" and choices.target is None
            message = (
                f"{doubt.message} If they are not, choose the outcome." if unchosen else f"{error} {doubt.message}"
            )
            raise FusionError(message, *doubt.remedies, *error.remedies) from None
        raise
    dataset = replace(dataset, table=table, choices=choices, excluded=excluded)
    return replace(
        dataset,
        findings=(
            *dataset.findings,
            *about_derived,
            *own_cohort.about_conditions(dataset),
            *own_cohort.about_score_to_beat(dataset),
            *given_outputs.offer(dataset),
        ),
    )


def _prepared(table: Table, choices: Choices) -> Dataset:
    programs = given_outputs.given_columns(table, choices)
    outputs = [name for names in programs.values() for name in names]
    roles: dict[str, Role] = {name: "feature" for name in outputs if name not in (choices.afterwards or ())}
    choices = replace(choices, roles=roles | dict(choices.roles))
    columns, purposes = code_columns(table, list(table.frame.columns)), purposes_of(choices)
    findings, asked = _still_true(table.findings, choices), Question.answered(choices.target or "")
    if choices.target is None:
        taken = {*table.derived, *choices.roles, *purposes, *(choices.afterwards or ())}
        asked, finding = propose_target(table, {name: c for name, c in columns.items() if name not in taken})
        findings.append(finding)
    target = asked.proposal[0]
    if choices.roles.get(target) == "group":
        raise FusionError(
            f"{quoted(target)} cannot be both the outcome and the patient. Choose another column for one."
        )
    outcome = labelled_rows(table, columns.pop(target), choices)
    if not outcome.used.all():
        columns = code_columns(table, list(columns), outcome.used)
    remarks = Remarks()
    for name, kind in choices.kinds.items():
        if name != target:
            columns[name] = _of_kind(table, columns[name], kind, outcome.used, remarks)

    source_of = {} if programs else sources.source_of_columns(table, choices.sources)
    for name, column in columns.items():
        if name not in source_of and name not in purposes and name not in outputs and _is_ticked(column, outcome):
            columns[name] = _with_blanks_as_a_level(column)
            message = f'{quoted(name)} has only {quoted(column.labels[0])} or a blank, so a blank was taken as "no".'
            remarks.add(name, Finding("ticks", "info", message, (Remedy("exclude", (name,)),)))
    defining = own_cohort.made_from([target], choices.derive, table.frame)[1:]
    candidates = {name: column for name, column in columns.items() if name not in purposes and name not in defining}
    assigned = assign_roles(table, candidates, outcome, choices, source_of, columns.get(choices.time or ""))
    later = [name for name, reason in assigned.reasons.items() if reason in ("afterwards", "competing_column")]
    tied = own_cohort.tied_to_the_outcome(table, choices.derive, target, [*later, choices.time or ""])
    for name, why in tied.items():
        if name not in purposes and (assigned.roles.get(name, "feature") == "feature" or name in later):
            assigned.roles[name], assigned.reasons[name], assigned.suspicions[name] = "ignored", "afterwards", why
    if defining:
        findings.append(Finding("defines_outcome", "info", f"Left out for defining the outcome: {named(defining)}."))
    given = given_outputs.matched(table, programs, columns, outcome)
    for program, names in list(given.items()):
        if unused := [name for name in names if assigned.roles.get(name) != "feature"]:
            message = f"{quoted(program)} is not fused, as {named(unused)} of its columns was left out."
            findings.append(Finding("given_left_out", "warning", message))
            del given[program]
    if given:
        findings += given_outputs.about_training(choices)
        for name, role in assigned.roles.items():
            if role == "feature" and name not in choices.roles:
                assigned.roles[name], assigned.reasons[name] = "ignored", "chosen"
    reasons, grouping = assigned.reasons | purposes, assigned.grouping
    kinds = dict.fromkeys(table.declared.categorical, "categorical") | dict(choices.kinds)
    described = {target: Column(target, "target", "categorical", 0, None, outcome.classes)}
    for name, column in columns.items():
        role = assigned.roles.get(name, "ignored")
        described[name] = _describe(column, role, kinds.get(name) == "categorical", reasons.get(name, ""))
        if column.respelt and role == "feature":
            remarks.add(name, respelt_finding(column))
        if name in choices.orders and name not in outputs:
            described[name] = replace(described[name], levels=_order(table, column, choices), ordered=True)
    for name in choices.labels.keys() | choices.units.keys():
        if name in described:
            label, unit = choices.labels.get(name, ""), choices.units.get(name, "")
            described[name] = replace(described[name], label=label, unit=unit)

    in_use = [described[name] for name in columns if described[name].role == "feature"]
    values = np.empty((len(outcome.labels), len(in_use)), order="F")
    for position, feature in enumerate(in_use):
        values[:, position] = _values(columns[feature.name], feature)

    index, separately = table.frame.index[outcome.used], SHOWN if len(columns) < WIDE else 1
    units, about_copies = _units(values, outcome.labels, grouping.groups, index)
    if any(finding.code == "near_copies" for finding in grouping.findings):
        about_copies = []
    by_source, about_sources = sources.grouped_by_source(source_of, [feature.name for feature in in_use])
    findings += [*outcome.findings, *assigned.findings, *grouping.findings, *assigned.remarks.findings(separately)]
    if choices.competing is None:
        findings += about_unnamed_competitor(outcome.follow_up, [columns[name] for name in later])
    findings += about_unjoined_intervals(outcome.follow_up, grouping.groups)
    findings += [*remarks.findings(), *about_copies, *about_sources]
    findings += [one for one in _sample_size(outcome, in_use, units) if not given or one.code != "few_events"]
    dataset = Dataset(
        table=table,
        choices=choices,
        columns=tuple(described[name] for name in table.frame.columns),
        target=target,
        classes=outcome.classes,
        features=as_features(values, in_use, index),
        labels=outcome.labels,
        groups=grouping.groups,
        units=units,
        findings=tuple(findings),
        positive=outcome.positive,
        group_column=grouping.column,
        group_by_stem=grouping.by_stem,
        class_of=outcome.class_of,
        follow_up=outcome.follow_up,
        sources=by_source,
        questions=Questions(asked, outcome.question, grouping.question, outcome.competing),
        suspicions=assigned.suspicions,
        endings=outcome.endings,
        intervals=outcome.intervals,
        given=given,
    )
    return sources.with_absences(centres_and_periods.with_settings(dataset, columns), outcome)


def _still_true(findings: Iterable[Finding], choices: Choices) -> list[Finding]:
    """The reader's findings, less what the choices have undone, and less the remedies that are in force."""

    def in_force(remedy: Remedy) -> bool:
        if remedy.action == "where":
            return remedy.values[0] in choices.where
        if remedy.action == "exclude":
            return all(choices.roles.get(name, "feature") != "feature" for name in remedy.columns)
        return remedy.action == "categorical" and all(choices.kinds.get(n) == "categorical" for n in remedy.columns)

    return [
        replace(finding, remedies=tuple(remedy for remedy in finding.remedies if not in_force(remedy)))
        for finding in findings
        if not any(remedy.action in ("categorical", "where") and in_force(remedy) for remedy in finding.remedies)
    ]


def _is_ticked(column: Coded, outcome: Outcome) -> bool:
    """Whether a column holds one mark or a blank. One that is marked in a single class tells of the outcome instead."""
    marked = column.codes >= 0
    enough = min(column.filled, len(marked) - column.filled) >= FEWEST_TICKS
    return column.distinct == 1 and enough and len(np.unique(outcome.event.codes[marked])) > 1


def _with_blanks_as_a_level(column: Coded) -> Coded:
    codes = (column.codes < 0).astype(np.int32)
    return Coded(column.name, codes, np.bincount(codes), levels=(column.labels[0], UNTICKED))


def _of_kind(table: Table, column: Coded, kind: ColumnKind, used: np.ndarray, remarks: Remarks) -> Coded:
    name = column.name
    if kind == "categorical":
        return code_as_written(table, name, used) if name in table.spellings else column
    if column.numbers is not None:
        return column
    numbers = text_as_numbers(column.levels, table.options.decimal)
    if np.isnan(numbers).all():
        raise FusionError(
            f"{quoted(name)} cannot be numeric, as it holds no numbers. Keep it categorical.",
            Remedy("categorical", (name,)),
        )
    if np.isnan(numbers).any():
        words = named(level for level, number in zip(column.levels, numbers, strict=True) if np.isnan(number))
        message = f"{quoted(name)} is numeric as you chose, so these are taken as missing: {words}."
        remarks.add(name, Finding("made_numeric", "warning", message))
    return code_numbers(name, np.append(numbers, np.nan)[column.codes])


def _describe(column: Coded, role: Role, categorical: bool, reason: str) -> Column:
    reason = reason if role == "ignored" else ""
    missing = len(column.codes) - column.filled
    mean = (
        None if column.numbers is None or not column.filled else float(column.numbers @ column.counts / column.filled)
    )
    if column.numbers is not None and not categorical:
        return Column(column.name, role, "numeric", missing, mean, reason=reason)
    return Column(
        column.name, role, "categorical", missing, mean, column.labels if role == "feature" else (), reason=reason
    )


def _order(table: Table, column: Coded, choices: Choices) -> tuple[str, ...]:
    """The chosen order. It may name categories that occur only in rows which were left out."""
    present = Names(column.labels)
    anywhere = Names(code_as_written(table, column.name).levels, f"category in {quoted(column.name)} called")
    declared = table.declared.orders.get(column.name, ())
    given = [
        present.get(str(level)) or (level if level in declared else anywhere[level])
        for level in choices.orders[column.name]
    ]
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
        f"{counted(repeats.sum(), 'row')} {'has' if repeats.sum() == 1 else 'have'} the same features as an earlier "
        f"one (row {index[later]} repeats row {index[np.argmax(sets == sets[later])]}). "
    )
    if copies.any():
        message += (
            f"For {rows_named(index[repeats & copies].tolist())} that is too unlikely to be chance, so every split "
            "keeps the copies together. They still count as rows: delete any that were entered twice."
        )
    else:
        message += "With so few possible values that can be chance, so they are kept as separate cases."
        return groups, [Finding("duplicate_rows", "info", message)]
    return join(groups, sets, copies), [Finding("duplicate_rows", "warning", message)]


def _sample_size(outcome: Outcome, features: list[Column], units: np.ndarray | None) -> list[Finding]:
    members = np.arange(len(outcome.labels)) if units is None else units
    sizes = {
        label: len(np.unique(members[(outcome.labels == i) & outcome.known])) for i, label in enumerate(outcome.classes)
    }
    noun, findings = "row" if units is None else "independent case", []
    if small := [f"{quoted(label)} has {counted(size, noun)}" for label, size in sizes.items() if size < SMALL_CLASS]:
        message = f"Too small to validate well: {listed(small)}. Collect more"
        message += ", or merge or leave out the class." if len(sizes) > 2 else "."
        remedies = (Remedy("merge"), Remedy("leave_out")) if len(sizes) > 2 else ()
        findings.append(Finding("small_class", "warning", message, remedies))
    rarest = min(sizes, key=sizes.__getitem__)
    if not features:
        message = "No column is left as a feature. Make at least one a feature."
        findings.append(Finding("no_features", "warning", message, (Remedy("include"),)))
    elif sizes[rarest] < EVENTS_PER_FEATURE * len(features):
        message = (
            f"The rarest class, {quoted(rarest)}, has {counted(sizes[rarest], noun)} for "
            f"{counted(len(features), 'feature')}, fewer than the customary {EVENTS_PER_FEATURE} for each. Models may "
            "be unstable and intervals wide. More cases help, as does leaving out features on clinical grounds."
        )
        findings.append(Finding("few_events", "warning", message))
    return findings
