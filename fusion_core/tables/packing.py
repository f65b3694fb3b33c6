"""A Dataset as JSON and plain arrays, and back again without any guessing."""

from typing import Any

import numpy as np
import pandas as pd

from fusion_core.cohort import FollowUp
from fusion_core.findings import Finding, FusionError, Remedy
from fusion_core.tables.dataset import (
    Choices,
    Column,
    Dataset,
    Ending,
    Exclusion,
    Question,
    Questions,
    as_features,
    as_matrix,
)
from fusion_core.tables.records import Arrays, Schema, check_keys
from fusion_core.tables.table import Declared, JoinedFile, ReadOptions, Table, assemble, is_numeric

# What is saved of each record. Any change here is a new version of the saved study's format, with a migration.
SCHEMA = Schema(
    {
        Remedy: "action columns values",
        Finding: "code severity message remedies without_keys",
        ReadOptions: "separator decimal header_row sheet encoding missing transpose percentages",
        Declared: "target categorical ignored orders coded_one codes labels units",
        JoinedFile: "name source options renamed",
        Choices: "target positive roles kinds orders merge leave_out time time_from horizon events sources centre "
        "period against afterwards separate_rows beforehand competing where derive one_row labels units "
        "given trained_here",
        Column: "name role kind missing mean levels ordered reason label unit",
        Question: "proposal evidence sure",
        Questions: "outcome positive patient competing",
        Exclusion: "where rows unknown",
        Ending: "column value kind rows time",
    }
)
# The fields that are saved as they are. The others have arrays, and are written out below.
TABLE_FIELDS = "name format options sheets findings dates declared sources joined_on joined derived"
DATASET_FIELDS = (
    "choices columns target classes positive class_of group_column group_by_stem findings sources questions suspicions "
    "endings intervals period_names excluded given"
)
_SERIES = ("centres", "periods", "against")


def _pack_table(table: Table, prefix: str) -> tuple[dict[str, Any], Arrays]:
    numeric, texts = is_numeric(table.frame), {}
    cells = np.empty(table.frame.shape)
    cells[:, numeric] = table.frame.loc[:, numeric].to_numpy(float)
    for position, (name, column) in zip(np.flatnonzero(~numeric), table.frame.loc[:, ~numeric].items(), strict=True):
        codes, distinct = column.array.factorize()
        cells[:, position], texts[name] = np.where(codes < 0, np.nan, codes), distinct.tolist()
    spellings = {name: list(spelt.items()) for name, spelt in table.spellings.items()}
    long, arrays = _pack_table(table.long, "long") if table.long else (None, {})
    meta = SCHEMA.plain_fields(table, TABLE_FIELDS, {}) | {"spellings": spellings, "texts": texts, "long": long}
    return meta, arrays | {f"{prefix}_rows": table.frame.index.to_numpy(np.int64), f"{prefix}_cells": cells}


def pack_dataset(dataset: Dataset) -> tuple[dict[str, Any], Arrays]:
    """A JSON-able description, and numeric arrays. ``docs/study-format.md`` lists both."""
    table, table_arrays = _pack_table(dataset.table, "table")
    follow_up, cohort = dataset.follow_up, dataset.cohort
    meta: dict[str, Any] = SCHEMA.plain_fields(dataset, DATASET_FIELDS, {}) | {
        "table": table,
        "horizon": follow_up and follow_up.horizon,
        "named": {key: series.name for key in _SERIES if (series := getattr(dataset, key)) is not None},
        "centres": [] if dataset.centres is None else dataset.centres.cat.categories.tolist(),
    }
    arrays = {
        **table_arrays,
        "rows": dataset.features.index.to_numpy(np.int64),
        "features": as_matrix(dataset.features),
        "labels": dataset.labels,
        "groups": dataset.groups,
        "units": dataset.units,
        "times": follow_up and follow_up.times.astype(float),
        "events": follow_up and follow_up.events.astype(np.int64),
        "competing": None if follow_up is None or follow_up.competing is None else follow_up.competing.astype(np.int64),
        "centres": cohort.centres,
        "periods": cohort.periods,
        "against": None if dataset.against is None else dataset.against.to_numpy(float),
    }
    return meta, {key: array for key, array in arrays.items() if array is not None}


def unpack_dataset(meta: dict[str, Any], arrays: Arrays) -> Dataset:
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


def _integers(array: np.ndarray, length: int, end: float, part: str) -> np.ndarray:
    _require(array.dtype.kind in "iu" and array.shape == (length,) and ((array >= 0) & (array < end)).all(), part)
    return array.astype(np.int64)


def _codes(cells: np.ndarray, texts: Any) -> np.ndarray:
    known = cells[~np.isnan(cells)]
    _require(all(isinstance(text, str) for text in texts), "categories")
    _require(((known >= 0) & (known < len(texts)) & (known % 1 == 0)).all(), "categories")
    return np.where(np.isnan(cells), -1, cells).astype(np.int64)


def _floats(array: np.ndarray, shape: tuple[int, ...], part: str) -> np.ndarray:
    _require(array.dtype.kind == "f" and array.shape == shape and not np.isinf(array).any(), part)
    return array.astype(float)


def _table(saved: dict[str, Any], names: list[str], arrays: Arrays, prefix: str = "table") -> Table:
    check_keys(saved, [*TABLE_FIELDS.split(), "spellings", "texts", "long"])
    rows = _integers(arrays[f"{prefix}_rows"], len(arrays[f"{prefix}_rows"]), np.inf, "row numbers")
    _require((np.diff(rows) > 0).all(), "row numbers")
    cells, texts = _floats(arrays[f"{prefix}_cells"], (len(rows), len(names)), "cells"), saved["texts"]
    _require(set(texts) | set(saved["spellings"]) | set(saved["dates"]) <= set(names), "columns")
    others = {
        position: pd.array(texts[name], dtype="str").take(_codes(cells[:, position], texts[name]), allow_fill=True)
        for position, name in enumerate(names)
        if name in texts
    }
    long = None
    if saved["long"] is not None and prefix == "table":
        long = _table(saved["long"], [name for name in names if name not in saved["derived"]], arrays, "long")
    return Table(
        long=long,
        frame=assemble(names, rows, cells, others),
        spellings={name: {int(row): str(text) for row, text in spelt} for name, spelt in saved["spellings"].items()},
        **SCHEMA.rebuild_fields(Table, TABLE_FIELDS, saved, {}),
    )


def _of_each_row(meta: dict[str, Any], arrays: Arrays, rows: np.ndarray, labels: np.ndarray) -> dict[str, Any]:
    """The follow-up, centres, periods and score to beat, as far as there are any."""
    found: dict[str, Any] = {}
    for key, name in meta["named"].items():
        if key == "centres":
            codes = _integers(arrays[key], len(rows), len(meta[key]), key)
            values = pd.Categorical.from_codes(codes, pd.Index(meta[key], dtype="str"))
        else:
            values = _floats(arrays[key], rows.shape, key)
        found[key] = pd.Series(values, pd.Index(rows), name=name)
    if meta["horizon"] is not None:
        times, events = (
            _floats(arrays["times"], rows.shape, "times"),
            _integers(arrays["events"], len(rows), 2, "events"),
        )
        competing = None
        if "competing" in arrays:
            competing = _integers(arrays["competing"], len(rows), 2, "events") == 1
            _require(not events[competing].any(), "events")
        found["follow_up"] = follow_up = FollowUp(times, events == 1, float(meta["horizon"]), competing)
        _require((times >= 0).all() and (follow_up.by_horizon == (labels == 0)).all(), "times")
    return found


def _dataset(meta: dict[str, Any], arrays: Arrays) -> Dataset:
    check_keys(meta, [*DATASET_FIELDS.split(), "table", "horizon", "named", "centres"])
    check_keys(meta["named"], _SERIES)
    plain = SCHEMA.rebuild_fields(Dataset, DATASET_FIELDS, meta, {})
    columns = plain["columns"]
    names = [column.name for column in columns]
    _require(len(set(names)) == len(names) and all(isinstance(name, str) for name in names), "columns")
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
    _require(groups is not None or meta["group_column"] is None, "groups")
    _require(units is not None or groups is None or len(np.unique(groups)) == count, "groups")

    in_use = [column for column in columns if column.role == "feature"]
    values = _floats(arrays["features"], (count, len(in_use)), "features")
    for position, column in enumerate(in_use):
        if column.kind == "categorical":
            _codes(values[:, position], column.levels)
    _require({name for source in plain["sources"].values() for name in source} <= {c.name for c in in_use}, "sources")
    plain |= _of_each_row(meta, arrays, rows, labels)
    return Dataset(
        table, features=as_features(values, in_use, rows), labels=labels, groups=groups, units=units, **plain
    )
