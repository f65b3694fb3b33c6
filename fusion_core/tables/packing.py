"""A Dataset as JSON and plain arrays, and back again without any guessing."""

from dataclasses import asdict
from typing import Any, get_args

import numpy as np
import pandas as pd

from fusion_core.findings import Finding, FusionError, Severity
from fusion_core.tables.dataset import Choices, Column, ColumnKind, Dataset, Role, as_features, as_matrix
from fusion_core.tables.table import Declared, ReadOptions, Table, assemble, is_numeric


def pack_dataset(dataset: Dataset) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """A JSON-able description, and numeric arrays.

    The description holds the Dataset's ``choices``, ``columns`` (in file order), ``target``, ``classes``, ``positive``,
    ``class_of``, ``group_column``, ``group_by_stem`` and ``findings``. Under ``table`` are the Table's ``name``,
    ``format``, ``options``, ``sheets``, ``findings``, ``dates``, ``declared``, ``spellings`` ({column: [[row, text]]})
    and ``texts`` ({column: its distinct cells}, for the text columns).

    The arrays are:

    - ``table_rows``: int64 [rows read], each row's number in the file;
    - ``table_cells``: float64 [rows read, columns], a number or a position in ``texts``, NaN where missing;
    - ``rows``: int64 [rows in use], a subset of ``table_rows``;
    - ``features``: float64 [rows in use, features], a number or a position in the column's ``levels``, or NaN;
    - ``labels``, and ``groups`` and ``units`` unless they are None: int64 [rows in use].
    """
    table, texts = dataset.table, {}
    numeric = is_numeric(table.frame)
    cells = np.empty(table.frame.shape)
    cells[:, numeric] = table.frame.loc[:, numeric].to_numpy(float)
    for position, (name, column) in zip(np.flatnonzero(~numeric), table.frame.loc[:, ~numeric].items(), strict=True):
        codes, distinct = column.array.factorize()
        cells[:, position], texts[name] = np.where(codes < 0, np.nan, codes), distinct.tolist()
    meta = {
        "table": {
            "name": table.name,
            "format": table.format,
            "options": asdict(table.options),
            "sheets": table.sheets,
            "findings": [asdict(finding) for finding in table.findings],
            "dates": table.dates,
            "declared": asdict(table.declared),
            "spellings": {name: list(spelt.items()) for name, spelt in table.spellings.items()},
            "texts": texts,
        },
        "choices": {key: dict(v) if hasattr(v, "keys") else v for key, v in vars(dataset.choices).items()},
        "columns": [dict(vars(column)) for column in dataset.columns],
        "target": dataset.target,
        "classes": dataset.classes,
        "positive": dataset.positive,
        "class_of": dict(dataset.class_of),
        "group_column": dataset.group_column,
        "group_by_stem": dataset.group_by_stem,
        "findings": [asdict(finding) for finding in dataset.findings],
    }
    arrays = {
        "table_rows": table.frame.index.to_numpy(np.int64),
        "table_cells": cells,
        "rows": dataset.features.index.to_numpy(np.int64),
        "features": as_matrix(dataset.features),
        "labels": dataset.labels,
        "groups": dataset.groups,
        "units": dataset.units,
    }
    return meta, {key: array for key, array in arrays.items() if array is not None}


def unpack_dataset(meta: dict[str, Any], arrays: dict[str, np.ndarray]) -> Dataset:
    """The Dataset that ``pack_dataset`` was given. Content that does not fit together raises FusionError."""
    try:
        return _dataset(meta, arrays)
    except FusionError:
        raise
    except (KeyError, TypeError, ValueError, AttributeError, IndexError) as error:
        raise FusionError("The saved table is damaged: a part is missing or malformed. Use another copy.") from error


def _require(condition: Any, part: str) -> None:
    if not condition:
        raise FusionError(f"The saved table is damaged: its {part} do not fit the rest. Use another copy.")


def _tuples(fields: dict[str, Any]) -> dict[str, Any]:
    return {key: tuple(value) if isinstance(value, list) else value for key, value in fields.items()}


def _findings(saved: list[dict[str, Any]]) -> tuple[Finding, ...]:
    findings = tuple(Finding.from_json(finding) for finding in saved)
    _require(all(f.severity in get_args(Severity) and isinstance(f.message, str) for f in findings), "findings")
    return findings


def _integers(array: np.ndarray, length: int, end: float, part: str) -> np.ndarray:
    _require(array.dtype.kind in "iu" and array.shape == (length,) and ((array >= 0) & (array < end)).all(), part)
    return array.astype(np.int64)


def _codes(cells: np.ndarray, texts: Any) -> np.ndarray:
    known = cells[~np.isnan(cells)]
    _require(all(isinstance(text, str) for text in texts), "categories")
    _require(((known >= 0) & (known < len(texts)) & (known % 1 == 0)).all(), "categories")
    return np.where(np.isnan(cells), -1, cells).astype(np.int64)


def _floats(array: np.ndarray, shape: tuple[int, int], part: str) -> np.ndarray:
    _require(array.dtype.kind == "f" and array.shape == shape and not np.isinf(array).any(), part)
    return array.astype(float)


def _table(saved: dict[str, Any], names: list[str], arrays: dict[str, np.ndarray]) -> Table:
    rows = _integers(arrays["table_rows"], len(arrays["table_rows"]), np.inf, "row numbers")
    _require((np.diff(rows) > 0).all(), "row numbers")
    cells, texts = _floats(arrays["table_cells"], (len(rows), len(names)), "cells"), saved["texts"]
    _require(set(texts) | set(saved["spellings"]) | set(saved["dates"]) <= set(names), "columns")
    others = {
        position: pd.array(texts[name], dtype="str").take(_codes(cells[:, position], texts[name]), allow_fill=True)
        for position, name in enumerate(names)
        if name in texts
    }
    return Table(
        name=str(saved["name"]),
        format=str(saved["format"]),
        frame=assemble(names, rows, cells, others),
        options=ReadOptions(**saved["options"]),
        sheets=tuple(saved["sheets"]),
        findings=_findings(saved["findings"]),
        dates=tuple(saved["dates"]),
        spellings={name: {int(row): str(text) for row, text in spelt} for name, spelt in saved["spellings"].items()},
        declared=Declared(**_tuples(saved["declared"])),
    )


def _dataset(meta: dict[str, Any], arrays: dict[str, np.ndarray]) -> Dataset:
    columns = tuple(Column(**_tuples(column)) for column in meta["columns"])
    names = [column.name for column in columns]
    _require(len(set(names)) == len(names) and all(isinstance(name, str) for name in names), "columns")
    _require(all(c.role in get_args(Role) and c.kind in get_args(ColumnKind) for c in columns), "columns")
    for role, name in (("target", meta["target"]), ("group", meta["group_column"])):
        _require([c.name for c in columns if c.role == role] == ([] if name is None else [name]), "roles")
    table = _table(meta["table"], names, arrays)

    count, classes = len(arrays["rows"]), tuple(meta["classes"])
    rows = _integers(arrays["rows"], count, np.inf, "rows")
    _require((np.diff(rows) > 0).all() and np.isin(rows, table.frame.index).all(), "rows")
    labels = _integers(arrays["labels"], count, len(classes), "labels")
    _require(len(set(classes)) == len(classes) == len(np.unique(labels)) > 1, "classes")
    _require(meta["positive"] in (classes[:1] if len(classes) == 2 else (*classes, None)), "classes")
    _require(all(label in range(-1, len(classes)) for label in meta["class_of"].values()), "classes")
    groups, units = (_integers(arrays[k], count, count, k) if k in arrays else None for k in ("groups", "units"))
    _require((groups is None) == (meta["group_column"] is None), "groups")
    _require(units is not None or groups is None or len(np.unique(groups)) == count, "groups")

    in_use = [column for column in columns if column.role == "feature"]
    values = _floats(arrays["features"], (count, len(in_use)), "features")
    for position, column in enumerate(in_use):
        if column.kind == "categorical":
            _codes(values[:, position], column.levels)
    return Dataset(
        table=table,
        choices=Choices(**_tuples(meta["choices"] | {"orders": _tuples(meta["choices"]["orders"])})),
        columns=columns,
        target=meta["target"],
        classes=classes,
        features=as_features(values, in_use, rows),
        labels=labels,
        groups=groups,
        units=units,
        findings=_findings(meta["findings"]),
        positive=meta["positive"],
        group_column=meta["group_column"],
        group_by_stem=bool(meta["group_by_stem"]),
        class_of=dict(meta["class_of"]),
    )
