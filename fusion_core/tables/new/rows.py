"""New patients, from a file or a form, matched by name to the columns of a dataset."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from difflib import get_close_matches

import numpy as np
import pandas as pd

from fusion_core.findings import Finding, FusionError
from fusion_core.tables.coding import code_columns, number_sets
from fusion_core.tables.dataset import Dataset, as_features, as_matrix
from fusion_core.tables.guards.duplicates import copied, equal_rows
from fusion_core.tables.guards.identifiers import is_counter
from fusion_core.tables.guards.patients import filled_down, stem_of, written_once
from fusion_core.tables.guards.vocabulary import names_identifier
from fusion_core.tables.new.cells import look_up, read_cells
from fusion_core.tables.read.cells import GAP
from fusion_core.tables.read.grid import Grid, RawTable
from fusion_core.tables.read.header import SEARCHED_ROWS
from fusion_core.tables.read.layout import Body, find_body
from fusion_core.tables.read.reading import AUTOMATIC, open_source
from fusion_core.tables.read.sheet_export import cell_text
from fusion_core.tables.spelling import Names, fold
from fusion_core.tables.table import ReadOptions
from fusion_core.tables.wording import SHOWN, counted, listed, named, quoted, rows_named

_FLATTERS = "The model has learnt from them, so they would flatter an external validation; remove them for that."


@dataclass(frozen=True, eq=False)
class NewRows:
    """Rows to score, indexed by their number in the file. ``features`` has the dataset's columns and dtypes.

    ``warnings`` has one text a row, empty if all is well. ``labels`` index the dataset's classes, with -1 for a missing
    or unknown outcome, and are None without an outcome column. ``units`` numbers the patients if any has several rows.
    """

    features: pd.DataFrame
    ids: pd.DataFrame
    warnings: tuple[str, ...]
    labels: np.ndarray | None
    units: np.ndarray | None
    findings: tuple[Finding, ...]


def read_new_rows(data: bytes, name: str, dataset: Dataset, options: ReadOptions = AUTOMATIC) -> NewRows:
    """Read a file of new patients. A row gets the same values alone as among others."""
    source = open_source(data, options)
    header_row = _header_row(source, dataset) if options.header_row is None else options.header_row
    body = find_body(source, header_row)
    if body.header_row == 0 and dataset.table.options.header_row == 0:
        body = _by_position(body, dataset, name)
    return _new_rows(body, dataset, quoted(name), options.decimal, source.options.separator)


def new_rows_from_values(values: Mapping[str, object], dataset: Dataset) -> NewRows:
    """One patient, given by column name. None, NaN and "" are missing."""
    cells = ["" if pd.isna(value) else cell_text(value) for value in values.values()]
    body = Body(Grid.from_rows([(1, [*cells, ""])]), np.arange(1), np.arange(len(cells)), list(values), None, [])
    return _new_rows(body, dataset, "The form", None, None)


def _header_row(source: RawTable, dataset: Dataset) -> int | None:
    """The first row with the most names of the training table. A few rows cannot show their header by its looks."""
    if source.names is not None:
        return None
    grid, known = source.grid, Names(column.name for column in dataset.columns)
    columns = np.arange(min(grid.style.shape[1], 300))
    rows = [set(grid.text(row, columns).to_pylist()) for row in range(min(len(grid.numbers), SEARCHED_ROWS))]
    matches = [sum(known.get(cell) is not None for cell in row if cell) for row in rows]
    if max(matches):
        return int(grid.numbers[np.argmax(matches)])
    return 0 if dataset.table.options.header_row == 0 else None


def _by_position(body: Body, dataset: Dataset, name: str) -> Body:
    """Name the columns of a headerless file, which has the training columns, perhaps without the outcome."""
    every = [column.name for column in dataset.columns]
    # A column that is blank in these few rows still holds its place.
    first = 0 if len(every) >= body.columns[-1] + 1 else int(body.columns[0])
    width = int(body.grid.lengths[body.rows].max()) - first
    if width > len(every):
        width = max(len(every), int(body.columns[-1]) + 1 - first)
    for names in (every, [column for column in every if column != dataset.target]):
        if len(names) == width:
            return replace(body, columns=first + np.arange(width), names=names)
    raise FusionError(
        f"{quoted(name)} has no column names and {counted(width, 'column')}. It needs the {len(every)} columns of the "
        "training table in their order, with or without the outcome."
    )


def _places(body: Body, dataset: Dataset, what: str) -> dict[str, int]:
    """The body's column for each training column that it has. Exact names are served first."""
    exact = {name: position for position, name in enumerate(body.names)}
    places = {column.name: exact.pop(column.name) for column in dataset.columns if column.name in exact}
    wanted, spare = Names(c.name for c in dataset.columns if c.name not in places), Names(exact)
    for name in list(exact):
        match = wanted.get(name)
        if match is not None and spare.get(match) == name:
            places[match] = exact.pop(name)
    if absent := [name for name in dataset.features.columns if name not in places]:
        others, hints = {fold(name): name for name in exact}, []
        for name in absent[:SHOWN]:
            near = get_close_matches(fold(name), others, n=1, cutoff=0.4)
            hints.append(quoted(name) + (f" (the nearest is {quoted(others[near[0]])})" if near else ""))
        raise FusionError(
            f"{what} lacks {counted(len(absent), 'column')} that the model needs: {listed(hints, len(absent))}. "
            "Name the columns as in the training table; cells may be empty."
        )
    return places


def _new_rows(body: Body, dataset: Dataset, what: str, decimal: str | None, separator: str | None) -> NewRows:
    places = _places(body, dataset, what)
    cells = read_cells(body, places, dataset, decimal, separator)
    features = as_features(cells.values, [c for c in dataset.columns if c.role == "feature"], body.numbers)
    findings = [*body.findings, *cells.findings]

    taken = set(places.values())
    extra = {name: j for j, name in enumerate(body.names) if j not in taken}
    labelling = {places[c.name] for c in dataset.columns if c.role in ("id", "group") and c.name in places}
    labelling |= {j for name, j in extra.items() if names_identifier(name)}
    ids = pd.DataFrame({body.names[j]: _spelt(body, j) for j in sorted(labelling)}, index=features.index, dtype="str")
    if unused := [name for name, j in extra.items() if j not in labelling]:
        findings.append(Finding("extra_columns", "info", f"Not in the training table, and not used: {named(unused)}."))

    labels = _labels(body, places[dataset.target], dataset, findings) if dataset.target in places else None
    keys = {name: _keys(_spelt(body, places[name]), dataset, name) for name in dataset.ids if name in places}
    findings += _seen_before(body, dataset, cells.values, keys)
    patients = keys.get(dataset.group_column or "")
    if patients is None:
        patients = next((_keys(ids[name].tolist(), dataset, name) for name in ids if names_identifier(name)), [])
    codes = pd.factorize(pd.Series(patients, dtype="str"))[0]
    units = number_sets(filled_down(codes) if len(codes) and written_once(codes) else codes)
    repeats = len(set(units)) < len(units)
    return NewRows(features, ids, tuple(cells.warnings), labels, units if repeats else None, tuple(findings))


def _spelt(body: Body, j: int) -> list[str | None]:
    return [cell or None for cell in body.text(j).to_pylist()]


def _keys(cells: list[str | None], dataset: Dataset, name: str) -> list[str | None]:
    """Identifiers in the form in which they are compared. Spreadsheets drop leading zeros."""
    stem = stem_of if dataset.group_by_stem and name == dataset.group_column else str
    keys = [fold(stem(cell)) if isinstance(cell, str) else None for cell in cells]
    return [key.lstrip("0") or "0" if key and key.isdigit() else key for key in keys]


def _labels(body: Body, j: int, dataset: Dataset, findings: list[Finding]) -> np.ndarray:
    found = look_up(body, j, dict(dataset.class_of), dataset.table.options.decimal)
    labels = np.where(np.isnan(found), -1, found).astype(np.int64)
    strange = (labels < 0) & (body.grid.style[body.rows, body.columns[j]] > GAP)
    if strange.any():
        message = (
            f"The outcome is not one of the study's classes ({named(dataset.classes)}) in "
            f"{counted(strange.sum(), 'row')}: {named(body.text(j, strange).unique().to_pylist())}. "
            "Those rows are scored, but left out of the validation."
        )
        findings.append(Finding("unknown_class", "warning", message))
    return labels


def _seen_before(body: Body, dataset: Dataset, values: np.ndarray, keys: dict[str, list[str | None]]) -> list[Finding]:
    findings, known = [], len(dataset.labels)
    if values.size:
        both = np.vstack([as_matrix(dataset.features), values])
        sets = equal_rows(both)
        again = np.isin(sets[known:], sets[:known])
        # In a coarse table some rows match by chance, but not all of a file's.
        again &= copied(both, sets)[known:] | (again.all() and len(again) >= 20)
        if again.any():
            message = f"The features of {rows_named(body.numbers[again].tolist())} are in the training table too."
            findings.append(Finding("seen_rows", "serious", f"{message} {_FLATTERS}"))
    for name, new in keys.items():
        # Row numbers start again in every file.
        if not names_identifier(name) and is_counter(code_columns(dataset.table, [name])[name]):
            continue
        old = set(_keys(dataset.ids[name].tolist(), dataset, name)) - {None}
        if rows := [int(number) for number, key in zip(body.numbers, new, strict=True) if key in old]:
            message = (
                f"The {quoted(name)} of {rows_named(rows)} is in the training table too. Unless the numbering starts "
                f"again in this file, these are the same patients. {_FLATTERS}"
            )
            findings.append(Finding("seen_patients", "serious" if name == dataset.group_column else "warning", message))
    return findings
