"""Rows that a spreadsheet's filter hides. They are read like the others, and the user is offered the rest."""

import io
import json
import re
import zipfile
from collections.abc import Collection, Iterator
from html import unescape

import numpy as np
import pandas as pd

from fusion_core.findings import Finding, Remedy
from fusion_core.tables.spelling import number_text, spelt_name

_MOST_VALUES, _MOST_CONDITIONS, _MOST_COLUMNS = 6, 3, 300


def hidden_row_numbers(workbook: bytes, sheet: str) -> tuple[int, ...]:
    """The hidden rows of a sheet of an xlsx file, whose size has been checked."""
    with zipfile.ZipFile(io.BytesIO(workbook)) as archive:
        parts = archive.namelist()

        def tags(part: str, name: str) -> list[dict[str, str]]:
            text = archive.read(part).decode(errors="replace") if part in parts else ""
            found = re.findall(rf"<(?:\w+:)?{name}\s([^<>]*)>", text)
            return [dict(re.findall(r'\b(\w+)="([^"]*)"', attributes)) for attributes in found]

        ids = [tag.get("id") for tag in tags("xl/workbook.xml", "sheet") if unescape(tag.get("name", "")) == sheet]
        links = tags("xl/_rels/workbook.xml.rels", "Relationship")
        paths = ["xl/" + tag.get("Target", "").removeprefix("/xl/") for tag in links if tag.get("Id") in ids]
        rows = [tag for path in paths for tag in tags(path, r"row(?=[^<>]*hidden)")]
    return tuple(int(tag["r"]) for tag in rows if tag.get("hidden") in ("1", "true") and tag.get("r", "").isdecimal())


def about_hidden_rows(frame: pd.DataFrame, hidden: Collection[int]) -> list[Finding]:
    """A warning, with the condition that keeps just the rows on show if the values give one."""
    shown = ~frame.index.isin(hidden)
    if shown.all() or not shown.any():
        return []
    message = f"The spreadsheet shows {shown.sum():,} of its {len(frame):,} rows and hides the others. All were read."
    conditions, kept, chosen = dict(_conditions_met(frame, shown)), np.ones(len(frame), bool), list[str]()
    while conditions and len(chosen) < _MOST_CONDITIONS and (kept != shown).any():
        chosen.append(min(conditions, key=lambda text: (kept & conditions[text]).sum()))
        kept &= conditions.pop(chosen[-1])
    if (kept != shown).any():
        return [Finding("hidden_rows", "warning", f"{message} To use only those on show, copy them to a new sheet.")]
    condition = chosen[0] if len(chosen) == 1 else " and ".join(f"({text})" for text in chosen)
    message += f" To use the {shown.sum():,}, keep the rows where {condition}."
    return [Finding("hidden_rows", "warning", message, (Remedy("where", values=(condition,)),))]


def _conditions_met(frame: pd.DataFrame, shown: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
    """The tightest conditions on single columns that all rows on show meet, each with the rows that meet it."""
    for name, column in frame.iloc[:, :_MOST_COLUMNS].items():
        values, word, numeric = column[shown].unique(), spelt_name(name), column.dtype.kind == "f"
        if pd.isna(values).any():
            continue
        if len(values) <= _MOST_VALUES:
            texts = (number_text(value) if numeric else json.dumps(value, ensure_ascii=False) for value in values)
            yield " or ".join(f"{word} == {text}" for text in texts), column.isin(values).to_numpy()
        elif numeric:
            yield f"{word} >= {number_text(float(values.min()))}", (column >= values.min()).to_numpy()
            yield f"{word} <= {number_text(float(values.max()))}", (column <= values.max()).to_numpy()
        yield f"not missing({word})", column.notna().to_numpy()
