"""A script that turns one sheet of a workbook into CSV, in a process of its own.

The workbook library allocates a sheet's whole extent, and aborts its process when it cannot. Here that costs only this
process, whose memory is capped where the system allows. Standard input is the workbook and the one argument is a JSON
object with the arguments of ``_export``. Standard output is a line of JSON and then the CSV.
"""

import contextlib
import csv
import datetime
import io
import json
import sys
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, islice, pairwise
from numbers import Integral, Real
from typing import Any

# Precedes a number that the file stored as a number, whose point is therefore a decimal point.
EXACT = "\x02"
_HEADER_ROWS = 20
_MEMORY = 900 * 2**20
_LIMIT_PROCESS_MEMORY = 0x100


def cell_text(cell: Any) -> str:
    """A typed cell as text."""
    if isinstance(cell, str):
        return cell
    if isinstance(cell, float) or (isinstance(cell, Real) and not isinstance(cell, Integral)):
        number = float(cell)
        return str(int(number)) if number.is_integer() and abs(number) < 1e21 else EXACT + repr(number)
    if type(cell) is datetime.date:
        return f"{cell} 00:00:00"
    return "" if cell is None else str(cell)


def _with_one_row_of_names(rows: Iterator[list[Any]], groups: dict[int, list[range]]) -> Iterator[list[Any]]:
    """Where merged headings stand over names that repeat, as "Day 2" over "CRP", both rows make the names.

    ``groups`` gives, for each row, the columns of each cell that is merged across. The upper row is left empty.
    """
    head = list(islice(rows, _HEADER_ROWS))
    for number, (upper, lower) in enumerate(pairwise(head)):
        if not all(isinstance(cell, str) for cell in (*upper, *lower)):
            break
        names = [cell for cell in lower if cell]
        spans = [span for span in groups.get(number, ()) if span.start >= 0 and span.stop <= len(upper)]
        if len(spans) > 1 and len(set(names)) < len(names):
            for span in spans:
                upper[span.start : span.stop] = [upper[span.start]] * len(span)
            head[number + 1] = [f"{above} {below}".strip() for above, below in zip(upper, lower, strict=True)]
            head[number] = [""] * len(upper)
            break
    return chain(head, rows)


def _rows(sheet: Any, with_merges: bool) -> Iterator[list[Any]]:
    """The sheet from its first row on. Among the data, a cell merged over several rows stands in each of them."""
    merges, groups = defaultdict(list), defaultdict(list)
    for (top, left), (bottom, right) in sheet.merged_cell_ranges if with_merges else ():
        merges[top].append((left - sheet.start[1], bottom))
        if top == bottom:
            groups[top].append(range(left - sheet.start[1], right - sheet.start[1] + 1))
    held: dict[int, tuple[Any, int]] = {}
    in_data = False
    for number, row in enumerate(_with_one_row_of_names(sheet.iter_rows(), groups)):
        held = {column: pair for column, pair in held.items() if number <= pair[1]}
        for column, (cell, _) in held.items():
            row[column] = cell
        # Titles and names, which come before the first row with a number, are merged only for their looks.
        in_data = in_data or any(type(cell) in (int, float) for cell in row)
        if in_data:
            held |= {column: (row[column], bottom) for column, bottom in merges[number] if 0 <= column < len(row)}
        yield row


def _as_csv(sheet: Any, with_merges: bool) -> tuple[int, str]:
    """The number of filled cells in rows that have several, and the sheet as CSV."""
    output, filled = io.StringIO(), 0
    writer = csv.writer(output)
    for row in _rows(sheet, with_merges) if sheet.height else ():
        count = len(row) - row.count("")
        filled += count if count > 1 else 0
        writer.writerow(map(cell_text, row) if count else ())
    return filled, output.getvalue()


def _export(wanted: str, max_rows: int, with_merges: bool) -> tuple[dict[str, Any], str]:
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    workbook = CalamineWorkbook.from_filelike(io.BytesIO(sys.stdin.buffer.read()))
    sheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in sheets]
    visible = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    best, chosen, text = (-1, False), None, ""
    for name in [name for name in names if name == wanted] if wanted else visible or names:
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=with_merges)
        if sheet.height > max_rows:
            return {"sheets": names, "sheet": name, "rows": sheet.height}, ""
        filled, candidate = _as_csv(sheet, with_merges)
        if (filled, bool(candidate)) > best:
            best, chosen, text = (filled, bool(candidate)), name, candidate
        del sheet
    return {"sheets": names, "sheet": chosen, "rows": 0}, text


def cap_memory() -> None:
    """Make this process fail, and not the machine, when it asks for too much."""
    if sys.platform == "win32":
        import ctypes

        # JOBOBJECT_EXTENDED_LIMIT_INFORMATION (class 9), as 64-bit words: the flags, and the limit for a process.
        limits = (ctypes.c_uint64 * 18)()
        limits[2], limits[14] = _LIMIT_PROCESS_MEMORY, _MEMORY
        kernel = ctypes.WinDLL("kernel32")
        kernel.CreateJobObjectW.restype = kernel.GetCurrentProcess.restype = ctypes.c_void_p
        job = ctypes.c_void_p(kernel.CreateJobObjectW(None, None))
        kernel.SetInformationJobObject(job, 9, ctypes.byref(limits), ctypes.sizeof(limits))
        kernel.AssignProcessToJobObject(job, ctypes.c_void_p(kernel.GetCurrentProcess()))
    else:
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with contextlib.suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_AS, (_MEMORY, _MEMORY))


def main() -> None:
    cap_memory()
    outline, text = _export(**json.loads(sys.argv[1]))
    sys.stdout.buffer.write(f"{json.dumps(outline)}\n{text}".encode())


if __name__ == "__main__":
    main()
