"""From bytes, a path or a DataFrame to a Table.

1. ``open_file``: each format's module gives a RawTable, a grid whose cells ``cells`` has judged one by one.
2. ``turning`` swaps its rows and columns, if asked.
3. ``layout`` finds the Body, the names and the rows of data, with ``header``.
4. ``column_types`` makes each column numbers or text, with ``number_columns``, ``decimals``, ``missing``, ``codes``
   and ``pairs``.
"""

from dataclasses import replace
from itertools import chain
from pathlib import Path

import pandas as pd

from fusion_core.findings import FusionError
from fusion_core.tables.limits import MAX_BYTES, check_bytes
from fusion_core.tables.read.arff_files import is_arff, read_arff
from fusion_core.tables.read.column_types import type_columns
from fusion_core.tables.read.decimals import MARKS
from fusion_core.tables.read.delimited import NOT_A_TABLE, SEPARATORS, find_encoding, read_delimited
from fusion_core.tables.read.frames import from_frame
from fusion_core.tables.read.grid import EMPTY, RawTable
from fusion_core.tables.read.layout import doubt_about_header, find_body
from fusion_core.tables.read.missing import unknown_columns
from fusion_core.tables.read.orange import as_orange
from fusion_core.tables.read.statistics_files import package_of, read_package
from fusion_core.tables.read.turning import doubt_about_turning, turn, turned_header
from fusion_core.tables.read.workbooks import COMPOUND, ZIP, read_workbook
from fusion_core.tables.table import ReadOptions, Table
from fusion_core.tables.wording import counted, listed, named, quoted

AUTOMATIC = ReadOptions()

_OTHER_FILES = {
    "a PDF": (b"%PDF",),
    "an image": (b"\x89PNG", b"\xff\xd8\xff", b"GIF87a", b"GIF89a", b"II*\x00", b"MM\x00*"),
    "a compressed archive": (b"\x1f\x8b", b"7z\xbc\xaf", b"Rar!\x1a", b"\xfd7zXZ"),
}
_FORMATS = {
    "text": "a text file",
    "tab": "an Orange table",
    "arff": "a WEKA ARFF file",
    "sav": "an SPSS file",
    "dta": "a Stata file",
    "sas7bdat": "a SAS file",
    "xpt": "a SAS transport file",
    "ods": "an OpenDocument workbook",
    "frame": "a DataFrame",
}


def read_table(data: bytes, name: str, options: ReadOptions = AUTOMATIC) -> Table:
    """Read a file's bytes. The content tells the format, and ``name`` is only kept for display."""
    return _table(open_file(data, options), name, options)


def read_path(path: str | Path, options: ReadOptions = AUTOMATIC) -> Table:
    """Read a file on disk."""
    return read_table(read_bytes(path), Path(path).name, options)


def table_from_frame(frame: pd.DataFrame, name: str = "table", options: ReadOptions = AUTOMATIC) -> Table:
    """Type a DataFrame's cells as a file's would be. Its index is dropped, and rows are numbered from 1."""
    return _table(from_frame(frame), name, options)


def read_bytes(path: str | Path) -> bytes:
    """A file's bytes, refused before reading if they are past the limit."""
    path = Path(path)
    try:
        if path.is_dir():
            raise FusionError(f'"{path}" is a folder. Name a file inside it.')
        check_bytes(path.stat().st_size)
        with path.open("rb") as file:
            return file.read(MAX_BYTES + 1)
    except FileNotFoundError:
        raise FusionError(f'There is no file "{path}". Check its name and folder.') from None
    except OSError as error:
        raise FusionError(f'"{path}" could not be opened: {error.strerror}.') from None


def open_file(data: bytes, options: ReadOptions) -> RawTable:
    """The cells of a file in any of the formats."""
    check_bytes(len(data))
    if not data:
        raise FusionError(EMPTY)
    for what, signatures in _OTHER_FILES.items():
        if data.startswith(signatures):
            raise FusionError(NOT_A_TABLE.replace("not a table", f"{what}, not a table"))
    if data.startswith((ZIP, COMPOUND)):
        return read_workbook(data, options.sheet)
    if package := package_of(data):
        return read_package(data, package, options.encoding)
    encoding = find_encoding(data, options.encoding)
    if is_arff(data, encoding):
        return read_arff(data, encoding)
    return as_orange(read_delimited(data, encoding, options.separator))


def sheet_names(data: bytes) -> tuple[str, ...]:
    """The sheets to choose from, if the bytes are a workbook that opens."""
    try:
        return open_file(data, AUTOMATIC).sheets if data.startswith((ZIP, COMPOUND)) else ()
    except FusionError:
        return ()


def _table(raw: RawTable, name: str, options: ReadOptions) -> Table:
    if options.transpose:
        raw = turn(raw)
    body = find_body(raw, turned_header(raw) if options.transpose else options.header_row)
    typed = type_columns(body, replace(options, separator=raw.options.separator))
    used = replace(
        options,
        separator=raw.options.separator,
        decimal=typed.decimal,
        header_row=None if options.transpose else body.header_row,
        sheet=raw.options.sheet,
        encoding=raw.options.encoding,
    )
    doubts = [] if options.transpose else doubt_about_turning(body) or doubt_about_header(body, options.header_row)
    unknown = unknown_columns(options, chain(body.names, typed.frame.columns))
    findings = (*doubts, *body.findings, *typed.findings, *unknown)
    return Table(name, raw.format, typed.frame, used, raw.sheets, findings, typed.dates, typed.spellings, raw.declared)


def turn_table(table: Table) -> Table:
    """A table that has been read, with its rows as columns. The cells that were mended are read afresh."""
    words = [name for name, dtype in table.frame.dtypes.items() if dtype.kind != "f" or name in table.spellings]
    frame = table.frame.assign(**{name: _as_written(table, name) for name in words})
    raw = replace(from_frame(frame), format=table.format, options=table.options)
    if table.options.header_row == 0:
        raw = replace(raw, names=None)
    return _table(raw, table.name, replace(table.options, transpose=True))


def _as_written(table: Table, name: str) -> pd.Series:
    return pd.Series(table.spellings.get(name, {}), dtype=object).combine_first(table.frame[name].astype(object))


def describe_reading(table: Table) -> str:
    """One sentence on what was assumed."""
    options = table.options
    parts = []
    if options.sheet:
        parts.append(f"sheet {quoted(options.sheet)}")
    if options.encoding not in (None, "ascii"):
        parts.append(f"encoding {options.encoding}")
    if table.format == "text" and options.separator:
        parts.append(f"separator {SEPARATORS.get(options.separator, quoted(options.separator))}")
        parts.append(f"decimal {MARKS[options.decimal or '.']}")
    if options.header_row is not None:
        parts.append(f"column names in row {options.header_row}" if options.header_row else "no column names")
    if options.transpose:
        parts.append("turned, so that its columns are the rows")
    if codes := [code for code in options.missing if not code.endswith("=")]:
        parts.append(f"missing: {named(codes)}")
    if options.percentages:
        parts.append(f"percentages in {named(options.percentages)}")
    rows, columns = table.frame.shape
    kind = _FORMATS.get(table.format, "an Excel workbook")
    assumed = f" ({', '.join(parts)})" if parts else ""
    if table.joined:
        files = [
            f"{quoted(file.name)}{f' (sheet {quoted(file.options.sheet)})' if file.options.sheet else ''}"
            for file in table.joined
        ]
        assumed += f", joined on {quoted(table.joined_on or '')} with {listed(files)}"
    return f"Read {counted(rows, 'row')} and {counted(columns, 'column')} from {kind}{assumed}."
