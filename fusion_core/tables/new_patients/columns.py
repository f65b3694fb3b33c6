"""The columns of new patients' files, matched by name to those of the training table."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches

import numpy as np
import pandas as pd
import pyarrow as pa

from fusion_core.findings import Finding, FusionError
from fusion_core.tables.dataset import Dataset
from fusion_core.tables.new_patients.files import NewFile, pair_name
from fusion_core.tables.prepare.expressions import Expression
from fusion_core.tables.prepare.own_cohort import made_from
from fusion_core.tables.read.cells import GAP
from fusion_core.tables.read.columns.column_types import percentage_columns
from fusion_core.tables.read.columns.decimals import settle_decimals
from fusion_core.tables.read.columns.missing import ChosenCodes
from fusion_core.tables.read.columns.pairs import split_pairs
from fusion_core.tables.read.formats.frames import from_frame
from fusion_core.tables.read.layout.body import Body
from fusion_core.tables.spelling import Names, fold
from fusion_core.tables.table import ReadOptions, part_names
from fusion_core.tables.wording import SHOWN, counted, listed, named, quoted


@dataclass(frozen=True, eq=False)
class NewColumn:
    """One column's cells [rows], with their decimal mark settled and the user's missing codes blanked."""

    body: Body
    j: int
    value: np.ndarray
    style: np.ndarray
    marks: np.ndarray
    decimal: str
    in_percent: bool

    def text(self, where: np.ndarray | slice = slice(None)) -> pa.Array:
        return self.body.text(self.j, where)

    def spelt(self) -> pd.Series:
        """The cells as written, under the file's name for the column and by row in the file."""
        cells = pd.Series(self.text().to_pylist(), self.body.numbers, "str", self.body.names[self.j])
        return cells.where(self.style > GAP)


@dataclass(frozen=True, eq=False)
class NewColumns:
    """``known`` goes by the training table's names, and ``extra`` by the files' own."""

    rows: np.ndarray
    known: dict[str, NewColumn]
    extra: dict[str, NewColumn]
    findings: list[Finding]


def match_columns(files: Sequence[NewFile], dataset: Dataset) -> NewColumns:
    """The columns of files that have the same rows. Each feature must be there, unless its whole source is absent."""
    columns = NewColumns(files[0].body.numbers, {}, {}, [])
    pairs = Names(dict.fromkeys(filter(None, (pair_name(dataset, column.name) for column in dataset.columns))))
    for file in files:
        columns.findings.extend(file.body.findings)
        _add(columns, file, dataset)
    for name, column in list(columns.extra.items()):
        if (stem := pairs.get(name)) and part_names(stem)[0] not in columns.known:
            del columns.extra[name]
            parts = replace(split_pairs(column.body, column.j, column.style), names=part_names(stem))
            _add(columns, replace(files[0], body=parts, options=replace(files[0].options, decimal=None)), dataset)
    _check_features(columns, dataset, files[0].title)
    return columns


def add_frame(columns: NewColumns, frame: pd.DataFrame, dataset: Dataset) -> None:
    """Add columns that were worked out for the same rows."""
    raw = from_frame(frame)
    rows = np.arange(len(frame))
    body = Body(raw.grid.take(rows, columns.rows), rows, np.arange(frame.shape[1]), list(frame.columns), None, [])
    _add(columns, NewFile("The columns that were worked out", body, ReadOptions(), is_form=True), dataset)


def _add(columns: NewColumns, file: NewFile, dataset: Dataset) -> None:
    body, options, trained = file.body, file.options, dataset.table.options
    names = _training_names(body.names, [c.name for c in dataset.columns if c.name not in columns.known])
    measured = {c.name for c in dataset.columns if c.kind == "numeric" and c.role == "feature"}
    measured |= {dataset.time_column or "", "" if dataset.against is None else str(dataset.against.name)}
    measured |= {*dataset.intervals[1:], *(ending.time for ending in dataset.endings if ending.time)}
    if dataset.choices.one_row:
        measured |= {c.name for c in dataset.columns if c.kind == "numeric" and c.role == "ignored"}
    for text in (*dataset.choices.derive.values(), *dataset.choices.where):
        inputs = Expression(text, dataset.table.frame.columns).inputs
        measured |= {name for name in inputs if dataset.table.frame[name].dtype.kind == "f"}
    numeric = np.array([name in measured for name in names], bool)

    value, style, marks = body.arrays()
    as_trained = replace(body, names=[name or own for name, own in zip(names, body.names, strict=True)])
    chosen = ChosenCodes(as_trained, [*trained.missing, *options.missing])
    chosen.blank_words(value, style, marks)
    # A few rows may not show their decimal mark; a file laid out like the training file is taken to share it.
    usual = trained.decimal if options.separator in (trained.separator, None) else None
    decimal, findings = settle_decimals(body, value, style, numeric, options.decimal, options.separator, usual)
    chosen.blank_numbers(value, style)
    columns.findings.extend(findings + chosen.findings())
    # A form shows the training table's values, which have been divided already.
    inherited = () if file.is_form else trained.percentages
    in_percent = percentage_columns(as_trained.names, (*options.percentages, *inherited))
    for j, name in enumerate(names):
        column = NewColumn(body, j, value[:, j], style[:, j], marks[:, j], decimal, bool(in_percent[j]))
        if name is not None:
            columns.known[name] = column
        elif body.names[j] not in columns.known:
            columns.extra.setdefault(body.names[j], column)


def _training_names(names: list[str], wanted: list[str]) -> list[str | None]:
    """The training column that each name stands for. Exact names are served first."""
    exact = set(names) & set(wanted)
    free, spare = Names(name for name in wanted if name not in exact), Names(n for n in names if n not in exact)
    found = [name if name in exact else free.get(name) for name in names]
    return [
        match if match is None or name in exact or spare.get(match) == name else None
        for name, match in zip(names, found, strict=True)
    ]


def _check_features(columns: NewColumns, dataset: Dataset, title: str) -> None:
    available = set(columns.known)
    for name, formula in dataset.choices.derive.items():
        if available.issuperset(Expression(formula, dataset.table.frame.columns).inputs):
            available.add(name)
    sources = dataset.sources or dataset.given
    lacking = {source: names for source, names in sources.items() if available.isdisjoint(names)}
    if len(lacking) == len(sources):
        lacking = {}
    excused = {name for names in lacking.values() for name in names}
    derive = {name: formula for name, formula in dataset.choices.derive.items() if name not in columns.known}
    needed = made_from((name for name in dataset.features if name not in excused), derive, dataset.table.frame)
    if absent := [name for name in needed if name not in columns.known and name not in derive]:
        others, hints = {fold(name): name for name in columns.extra}, []
        for name in absent[:SHOWN]:
            near = get_close_matches(fold(name), others, n=1, cutoff=0.4)
            hints.append(quoted(name) + (f" (the nearest is {quoted(others[near[0]])})" if near else ""))
        raise FusionError(
            f"{title} lacks {counted(len(absent), 'column')} that the model needs: {listed(hints, len(absent))}. "
            "Name the columns as in the training table; cells may be empty. If one cannot be had, leave it out of the "
            "study and run that again."
        )
    if lacking:
        message = (
            f"No column of {named(lacking)} was given (such as {quoted(next(iter(lacking.values()))[0])}), so every "
            "answer rests on the other sources. If another file has those columns, join it."
        )
        columns.findings.append(Finding("absent_source", "warning", message))
