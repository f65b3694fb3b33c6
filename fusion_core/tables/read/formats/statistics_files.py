"""SPSS, Stata and SAS files, with their value labels and their own missing values."""

import io
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from fusion_core.findings import Finding, FusionError, Remedy
from fusion_core.tables.limits import MAX_CELLS, MAX_ROWS, check_shape
from fusion_core.tables.read.cells import EXCUSE, LABELLED, PLAIN, classify
from fusion_core.tables.read.codes import has_code_form
from fusion_core.tables.read.columns.number_columns import FEW_VALUES
from fusion_core.tables.read.formats.frames import from_frame
from fusion_core.tables.read.formats.sheet_export import cell_text
from fusion_core.tables.read.formats.stored_dates import dates_if_shown_so
from fusion_core.tables.read.grid import Grid, RawTable
from fusion_core.tables.table import Declared, ReadOptions
from fusion_core.tables.wording import Remarks, listed, quoted

_SAS = b"\0{12}\xc2\xea\x81"
# Each format's first bytes, its maker and the library's reader. An old Stata file starts with its version.
_PACKAGES = {
    "sav": (rb"\$FL[23]", "SPSS", "read_sav"),
    "dta": (b"<stata_dta>|[\x68-\x73][\x01\x02]\x01", "Stata", "read_dta"),
    "sas7bdat": (_SAS + b"\x60", "SAS", "read_sas7bdat"),
    "xpt": (rb"HEADER RECORD\*{7}LIB", "SAS", "read_xport"),
}
_NOT_READ = {
    _SAS + b"\x63": "a SAS catalogue, which holds formats and no table. Choose the sas7bdat file",
    rb"\*\*COMPRESSED\*\*": "a SAS CPORT file, which only SAS can read. Export it as sas7bdat, XPORT or CSV",
}


def package_of(data: bytes) -> str | None:
    """The format, if the bytes are a statistics package's file."""
    for start, what in _NOT_READ.items():
        if re.match(start, data):
            raise FusionError(f"The file is {what}.")
    return next((package for package, (start, _, _) in _PACKAGES.items() if re.match(start, data)), None)


def read_package(data: bytes, package: str, encoding: str | None) -> RawTable:
    """Categories are read as their labels. A scale with a label here and there keeps its numbers."""
    frame, about = _load(data, package, encoding)
    all_labels = {name: labels for name, labels in about.variable_value_labels.items() if name in frame}
    measures = about.variable_measure
    scales, coded_one, codes, orders = {}, {}, {}, {}
    for name, labels in all_labels.items():
        if _is_scale(frame[name], labels):
            scales[name] = labels
        else:
            if set(frame[name].dropna().unique()) == {0, 1} and 1 in labels:
                coded_one[name] = labels[1].strip()
            present = [
                code
                for code in sorted(labels, key=lambda code: (isinstance(code, str), code))
                if (frame[name] == code).any()
            ]
            codes[name] = {cell_text(code): " ".join(labels[code].split()) for code in present}
            if measures.get(name) == "ordinal" and len(present) == frame[name].nunique() > 2:
                orders[name] = tuple(dict.fromkeys(codes[name].values()))
            frame[name] = frame[name].map(labels).astype(object).fillna(frame[name].astype(object))
    raw, remarks = from_frame(frame), Remarks()
    for name, labels in scales.items():
        if read := _label_scale(raw.grid, frame.columns.get_loc(name), labels):
            message = f"{quoted(name)} has labels on some values only, and was read as numbers: {listed(read)}."
            remarks.add(name, Finding("labelled_scale", "info", message, (Remedy("categorical", (name,)),)))
    nominal = tuple(
        name
        for name in frame
        if measures.get(name) == "nominal" and name not in all_labels and _may_be_codes(frame[name])
    )
    titles = {name: " ".join(text.split()) for name, text in about.column_names_to_labels.items() if text}
    titles = {name: text for name, text in titles.items() if name in frame and text != name}
    declared = Declared(categorical=nominal, orders=orders, coded_one=coded_one, codes=codes, labels=titles)
    raw = replace(raw, declared=declared)
    return replace(raw, format=package, options=ReadOptions(encoding=encoding), findings=tuple(remarks.findings()))


def _may_be_codes(column: pd.Series) -> bool:
    """SPSS by itself calls whole numbers nominal. Many of them are a measurement, and ever fewer from 0 up a count."""
    rows_by_value = column.value_counts().sort_index()
    if not 2 < len(rows_by_value) <= FEW_VALUES:
        return False
    return not (rows_by_value.index[0] == 0 and (rows_by_value.diff().dropna() < 0).all())


def _load(data: bytes, package: str, encoding: str | None) -> tuple[pd.DataFrame, Any]:
    """The table, and the library's record of what the file says about it."""
    import pyreadstat

    _, maker, reader = _PACKAGES[package]
    read = getattr(pyreadstat, reader)
    try:
        _, about = read(io.BytesIO(data), metadataonly=True, encoding=encoding)
        width = about.number_columns or 1
        check_shape(about.number_rows or 0, width)
        frame, about = read(io.BytesIO(data), row_limit=min(MAX_ROWS, MAX_CELLS // width) + 1, encoding=encoding)
    except FusionError:
        raise
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, ValueError, OverflowError) as error:
        if isinstance(error, UnicodeError) or re.search("encoding|character set", str(error)):
            message = f"The text in the {maker} file is not valid {encoding or 'in the encoding that it declares'}."
            raise FusionError(f"{message} Choose its encoding, such as cp1252.", Remedy("encoding")) from None
        message = f"The {maker} file is damaged or has a password. Save it again, or export it as CSV."
        raise FusionError(message) from None
    for name, shown in about.original_variable_types.items():
        if name in frame and frame[name].dtype.kind in "fi":
            frame[name] = dates_if_shown_so(frame[name], maker, shown or "")
    return frame, about


def _is_scale(column: pd.Series, labels: Mapping[Any, str]) -> bool:
    """Whether most values have no label, or those between the labelled ones have none, as on a scale of 1 to 5."""
    values = column.dropna().unique().tolist()
    if not all(isinstance(value, int | float) for value in values):
        return False
    bare = [value for value in values if value not in labels]
    named = [v for v in labels if isinstance(v, int | float) and not _stands_for_missing(v, labels[v], bare)]
    between = sum(min(named) < value < max(named) for value in bare) if named else 0
    return len(bare) > max(2, len(named)) or between >= max(1, len(named) - 1)


def _stands_for_missing(value: float, label: str, bare: list[float]) -> bool:
    """A label such as "refused", or one on a code that lies apart from the values without a label."""
    if classify(pa.array([label], pa.large_string())).style[0] <= EXCUSE and label.casefold() not in ("none", "nil"):
        return True
    if not bare or value == 0 or f"{value:g}" in re.findall(r"[\d.]+", label):
        return False
    low, high = min(bare), max(bare)
    distance = max(low - value, value - high)
    return (has_code_form(value) or value in (7, 8, 9)) and (distance > 2 or value < 0 <= low - 1)


def _label_scale(grid: Grid, j: int, labels: Mapping[Any, str]) -> list[str]:
    """Give a scale's labelled cells their labels as text, and say which number each label was read as."""
    column, read = grid.value[:, j].copy(), []
    bare = np.setdiff1d(column[~np.isnan(column)], [v for v in labels if not isinstance(v, str)]).tolist()
    for value, label in labels.items():
        if isinstance(value, str) or not (rows := column == value).any():
            continue
        where, missing = np.zeros(grid.style.shape, bool), _stands_for_missing(value, label, bare)
        where[rows, j] = True
        grid.rewrite(where, classify(pa.array([label] * rows.sum(), pa.large_string())))
        if missing:
            grid.value[where], grid.style[where], grid.marks[where] = np.nan, EXCUSE, 0
        else:
            grid.value[where], grid.style[where], grid.marks[where] = value, PLAIN, LABELLED
            read.append(f"{quoted(label)} is {value:g}")
    return read
