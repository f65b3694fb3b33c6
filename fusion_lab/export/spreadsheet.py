"""Tables as an Excel workbook, written a row at a time, in which users' text stays text."""

import io
import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError

from fusion_core.findings import FusionError

MOST_CHARACTERS, MOST_ROWS, MOST_COLUMNS = 32_767, 1_048_575, 16_384  # Excel's own limits
_CUT = " [cut to fit the cell]"
_WIDEST, _BLOCK = 110, 2000


class Spreadsheet:
    """The first sheet, About, holds sentences. ``remark`` adds to it at any time."""

    def __init__(self, book: Workbook, origin: str) -> None:
        self._book, self._origin, self._cut = book, origin, 0
        self._bold, self._wrapped = (book.add_format(look) for look in ({"bold": 1}, {"text_wrap": 1, "valign": "top"}))
        book.set_properties({"title": origin[:255]})
        self._about, self._remarks = self._sheet("About", pd.DataFrame({"Fusion Lab": ["." * _WIDEST]})), 0

    def remark(self, *texts: str) -> None:
        for text in filter(None, texts):
            for start in range(0, len(text), MOST_CHARACTERS):
                self._remarks += 1
                self._text(self._about, self._remarks, 0, text[start : start + MOST_CHARACTERS])

    def add(self, name: str, parts: Iterable[pd.DataFrame], advance: Callable[[int], None] = lambda _: None) -> None:
        """A sheet of tables with the same columns, one under another. ``advance`` hears of the cells written."""
        sheet, written, self._cut = None, 0, 0
        for part in parts:
            sheet = sheet or self._sheet(name, part)
            for start in range(0, len(part), _BLOCK):
                block = part.iloc[start : start + _BLOCK]
                self._rows(sheet, written + 1, block)
                written += len(block)
                advance(block.size)
            if part.shape[1] > MOST_COLUMNS:
                self.remark(f"{name} has its first {MOST_COLUMNS:,} of {part.shape[1]:,} columns, Excel's limit.")
        if written > MOST_ROWS:
            self.remark(f"{name} has its first {MOST_ROWS:,} of {written:,} rows, Excel's limit.")
        if self._cut:
            self.remark(f"Cells of {name} that were cut to Excel's {MOST_CHARACTERS:,} characters: {self._cut:,}.")

    def _sheet(self, name: str, table: pd.DataFrame) -> Any:
        sheet = self._book.add_worksheet(name)
        sheet.freeze_panes(1, 0)
        sheet.set_footer("&L" + self._origin[:120].replace("&", "&&") + "&R&A, page &P")
        for at, (heading, column) in enumerate(table.head(200).items()):
            width = max(len(str(cell)[: 6 if isinstance(cell, float) else _WIDEST]) for cell in (heading, *column))
            sheet.set_column(at, at, width + 3, self._wrapped if width == _WIDEST else None)
            self._text(sheet, 0, at, str(heading), self._bold)
        return sheet

    def _rows(self, sheet: Any, first: int, block: pd.DataFrame) -> None:
        writers = [self._writer(sheet, column) for _, column in block.items()]
        for row, cells in enumerate(zip(*(column.tolist() for _, column in block.items()), strict=True), first):
            for at, cell in enumerate(cells):
                writers[at](row, at, cell)

    def _writer(self, sheet: Any, column: pd.Series) -> Callable[[int, int, Any], object]:
        """How to write this column's cells. Most columns need no look at each."""
        if column.dtype.kind in "fiu" and np.isfinite(column.to_numpy(float, na_value=np.nan)).all():
            return sheet.write_number

        def write(row: int, at: int, cell: Any) -> None:
            if isinstance(cell, (str, bool)):
                self._text(sheet, row, at, str(cell))
            elif cell is None or cell is pd.NA or cell != cell:
                self._text(sheet, row, at, "undefined" if column.dtype.kind == "f" else "")
            elif math.isinf(cell):
                self._text(sheet, row, at, "infinite")
            else:
                sheet.write_number(row, at, cell)

        return write

    def _text(self, sheet: Any, row: int, column: int, text: str, *look: Any) -> None:
        if len(text) > MOST_CHARACTERS:
            text, self._cut = text[: MOST_CHARACTERS - len(_CUT)] + _CUT, self._cut + 1
        if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would take it for its own markup
            sheet.write_rich_string(row, column, text[0], text[1], text[2:], *look)
        elif text:
            sheet.write_string(row, column, text, *look)


@contextmanager
def spreadsheet(buffer: io.BytesIO, origin: str) -> Iterator[Spreadsheet]:
    """Rows wait in a private temporary folder instead of in memory. It is removed however the writing ends."""
    try:
        with TemporaryDirectory() as folder, Workbook(buffer, {"constant_memory": True, "tmpdir": folder}) as book:
            yield Spreadsheet(book, origin)
    except InterruptedError:
        raise
    except (OSError, FileCreateError) as error:
        raise FusionError(
            f"The workbook needs room in the temporary folder ({error}). Free some, or set TMPDIR."
        ) from None
