"""Excel and OpenDocument workbooks, opened within bounds of size and memory."""

import io
import json
import re
import subprocess
import sys
import zipfile
import zlib
from typing import Any

from fusion_core.findings import Finding, FusionError, Remedy
from fusion_core.tables.limits import MAX_ROWS, MAX_UNPACKED_BYTES, SPARE_ROWS
from fusion_core.tables.read.formats import sheet_export
from fusion_core.tables.read.formats.delimited import split_rows
from fusion_core.tables.read.formats.text import lines_of
from fusion_core.tables.read.grid import Grid, RawTable
from fusion_core.tables.read.hidden_rows import hidden_row_numbers
from fusion_core.tables.spelling import Names
from fusion_core.tables.table import ReadOptions
from fusion_core.tables.wording import named, quoted

ZIP, COMPOUND = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"

_PARTS = {"xl/workbook.xml": "xlsx", "xl/workbook.bin": "xlsb", "content.xml": "ods"}
_DAMAGED = (
    "The file could not be opened as a workbook: it may be damaged or have a password. "
    "Open it in a spreadsheet program and save a plain copy as xlsx or CSV."
)
_STRAY_CELLS = (
    "If the table is small, delete the stray cells beyond it (Ctrl+End finds the last) or copy it to a new file."
)
_PATIENCE_SECONDS = 120
# As Python, the library's allocator and the library's own bound put it.
_OUT_OF_ROOM = (b"MemoryError", b"memory allocation", b"Cell limit exceeded")


def read_workbook(data: bytes, sheet: str | None) -> RawTable:
    """The chosen sheet, or the visible one with the most filled cells."""
    kind = _archive_format(data) if data.startswith(ZIP) else "xls"
    outline, text = _export(data, kind, sheet or "")
    sheets = tuple(outline["sheets"])
    if sheet and outline["sheet"] is None:
        outline, text = _export(data, kind, Names(sheets, "sheet")[sheet])
    used = outline["sheet"]
    if outline["rows"]:
        raise FusionError(
            f"Sheet {quoted(used)} spans {outline['rows']:,} rows, more than the limit of {MAX_ROWS:,}. {_STRAY_CELLS}"
        )
    if sheet and not text.strip():
        raise FusionError(f"Sheet {quoted(used)} is empty. The sheets are {named(sheets)}.", Remedy("sheet"))
    grid = Grid.from_rows(split_rows(lines_of(text, "utf-8"), ","))
    findings: tuple[Finding, ...] = ()
    if len(sheets) > 1 and not sheet:
        message = f"Of the sheets {named(sheets)}, {quoted(used)} holds the largest table and was read."
        findings = (Finding("sheet", "info", f"{message} You can choose another.", (Remedy("sheet"),)),)
    hidden = hidden_row_numbers(data, used) if kind == "xlsx" else ()
    return RawTable(kind, grid, ReadOptions(sheet=used), sheets=sheets, findings=findings, hidden_rows=hidden)


def _archive_format(data: bytes) -> str:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            names = archive.namelist()
            too_large = sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_BYTES
            # Spreadsheets pack in no other way. A part that is longer than it declares fails its checksum.
            usual = all(p.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for p in archive.infolist())
            damaged = not too_large and (not usual or archive.testzip() is not None)
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError):
        raise FusionError(_DAMAGED) from None
    if too_large:
        raise FusionError(
            f"The file unpacks to more than the limit of {MAX_UNPACKED_BYTES // 2**20} MB. "
            "Save the one sheet that you need as CSV."
        )
    if damaged:
        raise FusionError(_DAMAGED)
    for part, kind in _PARTS.items():
        if part in names:
            return kind
    raise FusionError("The file is an archive or a document, not a workbook: unpack it, or save its table as CSV.")


def _export(data: bytes, kind: str, sheet: str) -> tuple[dict[str, Any], bytes]:
    # The library cannot read which cells of an ODS sheet are merged.
    request = json.dumps({"wanted": sheet, "max_rows": MAX_ROWS + SPARE_ROWS, "with_merges": kind != "ods"})
    command = [sys.executable, "-P", sheet_export.__file__, request]
    try:
        done = subprocess.run(command, input=data, capture_output=True, timeout=_PATIENCE_SECONDS, check=False)
    except subprocess.TimeoutExpired:
        raise FusionError("The workbook takes too long to open. Save the one sheet that you need as CSV.") from None
    if done.returncode and any(sign in done.stderr for sign in _OUT_OF_ROOM):
        raise FusionError(f"A sheet spans more rows and columns than the limit of memory allows. {_STRAY_CELLS}")
    if done.returncode and re.search(rb"^(ImportError|ModuleNotFoundError)", done.stderr, re.MULTILINE):
        raise FusionError(
            "The Excel reader did not load, which is no fault of the file. Install python-calamine again."
        )
    if done.returncode:
        raise FusionError(_DAMAGED)
    outline, _, text = done.stdout.partition(b"\n")
    return json.loads(outline), text
