"""Who new patients are: their identifiers, which of their rows belong together, and whether the study saw them."""

import numpy as np
import pandas as pd

from fusion_core.findings import Finding
from fusion_core.tables.checks.duplicates import copied, equal_rows, join, shared_beyond_chance
from fusion_core.tables.checks.identifiers import is_counter
from fusion_core.tables.checks.patients import filled_down, stem_of, written_once
from fusion_core.tables.coding import code_columns, number_sets
from fusion_core.tables.dataset import Dataset, as_matrix
from fusion_core.tables.new_patients.columns import NewColumn, NewColumns
from fusion_core.tables.spelling import fold
from fusion_core.tables.vocabulary import names_identifier
from fusion_core.tables.wording import counted, quoted, rows_named

_GRADES = 20
_FLATTERS = "The model has learnt from them, so they would flatter an external validation; remove them for that."


def identify(
    columns: NewColumns, dataset: Dataset, values: np.ndarray
) -> tuple[pd.DataFrame, np.ndarray | None, list[Finding]]:
    """The identifier columns as written, each row's patient if any has several, and findings on rows seen before."""
    known = {name: columns.known[name] for name in dataset.ids if name in columns.known}
    labelling = [*known.values(), *(column for name, column in columns.extra.items() if names_identifier(name))]
    labelling.sort(key=lambda column: column.j)
    ids = pd.DataFrame({c.body.names[c.j]: _spelt(c) for c in labelling}, pd.Index(columns.rows), dtype="str")

    keys = {name: _keys(_spelt(column), dataset, name) for name, column in known.items()}
    patients = keys.get(dataset.group_column or "")
    if patients is None:
        naming = [name for name in ids if names_identifier(name)] or [n for n in known if _one_a_row(dataset, n)]
        patients = _keys(ids[naming[0]].tolist(), dataset, naming[0]) if naming else []
    codes = pd.factorize(pd.Series(patients, dtype="str"))[0]
    units = number_sets(filled_down(codes) if len(codes) and written_once(codes) else codes)
    findings = _seen_before(columns.rows, dataset, values, keys)
    if dataset.target in columns.known and values.size:
        sets, apart = equal_rows(values), units if len(units) else np.arange(len(values))
        copies = _telling(copied(values, sets), values)
        units = join(apart, sets, copies) if copies.any() else units
        if (count := len(set(units))) < len(units) and not dataset.group_column:
            message = (
                f"Going by their identifiers and copies, the {len(units):,} rows are of {counted(count, 'patient')}. "
                "A validation uses every row, and its intervals count each patient once."
            )
            findings.append(Finding("repeated_patients", "warning", message))
    if dataset.group_column and dataset.target in columns.known and not patients:
        message = (
            f"The file has no {quoted(dataset.group_column)}, so a validation counts each row as a patient. If "
            "patients have several rows, its intervals are too narrow: add that column."
        )
        findings.append(Finding("no_patients", "warning", message))
    return ids, units if len(set(units)) < len(units) else None, findings


def _one_a_row(dataset: Dataset, name: str) -> bool:
    """Whether a column told every training row apart, and not merely by counting them."""
    own = dataset.ids[name].dropna()
    return own.is_unique and not is_counter(code_columns(dataset.table, [name])[name])


def _spelt(column: NewColumn) -> list[str | None]:
    return [cell or None for cell in column.text().to_pylist()]


def _keys(cells: list[str | None], dataset: Dataset, name: str) -> list[str | None]:
    """Identifiers in the form in which they are compared. Spreadsheets drop leading zeros."""
    stem = stem_of if dataset.group_by_stem and name == dataset.group_column else str
    keys = [fold(stem(cell)) if isinstance(cell, str) else None for cell in cells]
    return [key.lstrip("0") or "0" if key and key.isdigit() else key for key in keys]


def _telling(equal: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The rows marked ``equal``, unless they are few and lack measurements: graded answers often agree by chance."""
    if not equal.any() or equal.mean() >= 0.1:
        return equal
    measured = sum(len(np.unique(column)) > _GRADES for column in values[:: -(-len(values) // 2000)].T)
    return equal & (measured >= 2)


def _all_seen(sets: np.ndarray, known: int) -> bool:
    """Whether every new row is a training row, which is no surprise only if most training rows have a twin."""
    old, new = sets[:known], sets[known:]
    if len(new) < 20 or not np.isin(new, old).all():
        return False
    return bool((np.bincount(old)[old] > 1).mean() ** len(new) < 1e-6) or np.array_equal(np.sort(old), np.sort(new))


def _seen_before(
    rows: np.ndarray, dataset: Dataset, values: np.ndarray, keys: dict[str, list[str | None]]
) -> list[Finding]:
    findings, known = [], len(dataset.labels)
    if values.size:
        both = np.vstack([as_matrix(dataset.features), values])
        sets = equal_rows(both)
        again = np.isin(sets[known:], sets[:known])
        if not (_all_seen(sets, known) or shared_beyond_chance(sets, known)):
            again = _telling(again & copied(both, sets)[known:], both)
        if again.any():
            message = f"The features of {rows_named(rows[again].tolist())} are in the training table too."
            findings.append(Finding("seen_rows", "serious", f"{message} {_FLATTERS}"))
    for name, new in keys.items():
        # Row numbers start again in every file.
        if not names_identifier(name) and is_counter(code_columns(dataset.table, [name])[name]):
            continue
        old = set(_keys(dataset.ids[name].tolist(), dataset, name)) - {None}
        if seen := [int(number) for number, key in zip(rows, new, strict=True) if key in old]:
            message = (
                f"The {quoted(name)} of {rows_named(seen)} is in the training table too. Unless the numbering starts "
                f"again in this file, these are the same patients. {_FLATTERS}"
            )
            findings.append(Finding("seen_patients", "serious" if name == dataset.group_column else "warning", message))
    return findings
