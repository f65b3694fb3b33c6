"""From bytes, a path or a DataFrame to a Table. The package's docstring has the map."""

from dataclasses import replace
from itertools import chain
from pathlib import Path

import pandas as pd

from fusion_core.tables.read.columns.column_types import type_columns
from fusion_core.tables.read.columns.missing import unknown_columns
from fusion_core.tables.read.formats.frames import from_frame
from fusion_core.tables.read.formats.opening import open_file, read_bytes
from fusion_core.tables.read.grid import RawTable
from fusion_core.tables.read.hidden_rows import about_hidden_rows
from fusion_core.tables.read.layout.doubts import doubt_about_header, doubt_about_turning
from fusion_core.tables.read.layout.locating import find_body
from fusion_core.tables.read.layout.transpose import turn, turned_header
from fusion_core.tables.table import ReadOptions, Table, is_numeric

AUTOMATIC = ReadOptions()


def read_table(data: bytes, name: str, options: ReadOptions = AUTOMATIC) -> Table:
    """Read a file's bytes. The content tells the format, and ``name`` is only kept for display."""
    return _table(open_file(data, options), name, options)


def file_name(path: str | Path) -> str:
    """A file's name as text that can be saved and printed, even if the system's name for it is not UTF-8."""
    return Path(path).name.encode(errors="replace").decode()


def read_path(path: str | Path, options: ReadOptions = AUTOMATIC) -> Table:
    """Read a file on disk."""
    return read_table(read_bytes(path), file_name(path), options)


def table_from_frame(frame: pd.DataFrame, name: str = "table", options: ReadOptions = AUTOMATIC) -> Table:
    """Type a DataFrame's cells as a file's would be. Its index is dropped, and rows are numbered from 1."""
    return _table(from_frame(frame), name, options)


def turn_table(table: Table) -> Table:
    """A table that has been read, with its rows as columns. The cells that were mended are read afresh."""
    words = [name for name, dtype in table.frame.dtypes.items() if dtype.kind != "f" or name in table.spellings]
    frame = table.frame.assign(**{name: _as_written(table, name) for name in words})
    raw = replace(from_frame(frame), format=table.format, options=table.options)
    if table.options.header_row == 0:
        raw = replace(raw, names=None)
    return _table(raw, table.name, replace(table.options, transpose=True))


def _table(raw: RawTable, name: str, options: ReadOptions) -> Table:
    """The steps that follow the opening of a file, whatever its format."""
    if options.transpose:
        raw = turn(raw)
        body = find_body(raw, turned_header(raw))
        doubts = []
    else:
        body = find_body(raw, options.header_row)
        doubts = doubt_about_turning(body) or doubt_about_header(body, options.header_row)

    typed = type_columns(body, replace(options, separator=raw.options.separator))

    unknown = unknown_columns(options, chain(body.names, typed.frame.columns))
    findings = (*doubts, *body.findings, *typed.findings, *unknown)
    if raw.hidden_rows and not options.transpose:
        findings += tuple(about_hidden_rows(typed.frame, raw.hidden_rows))
    numbers = set(typed.frame.columns[is_numeric(typed.frame)])
    declared = replace(raw.declared, units={name: unit for name, unit in body.units.items() if name in numbers})
    used = replace(
        options,
        separator=raw.options.separator,
        decimal=typed.decimal,
        header_row=None if options.transpose else body.header_row,
        sheet=raw.options.sheet,
        encoding=raw.options.encoding,
    )
    return Table(name, raw.format, typed.frame, used, raw.sheets, findings, typed.dates, typed.spellings, declared)


def _as_written(table: Table, name: str) -> pd.Series:
    return pd.Series(table.spellings.get(name, {}), dtype=object).combine_first(table.frame[name].astype(object))
