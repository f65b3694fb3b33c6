"""Text files, split into rows and cells."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import islice

from fusion_core.findings import FusionError
from fusion_core.tables.limits import MAX_COLUMNS, MAX_ROWS, SPARE_ROWS, check_shape
from fusion_core.tables.read.formats.dialect import (
    SEPARATORS,
    csv_reader,
    guess_quote,
    guess_separator,
    named_separator,
    sample_lines,
)
from fusion_core.tables.read.formats.text import NOT_A_TABLE, lines_of
from fusion_core.tables.read.grid import EMPTY, Grid, RawTable
from fusion_core.tables.table import ReadOptions

# HTML, XML, RTF and JSON.
_MARKUP = re.compile(r'\s*(<(\?xml|!doctype|html|table|svg)\b|\{\\rtf|[\[{\s]*\{\s*")', re.I)
# Excel's way to name the separator, on a line of its own.
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?\W*', re.I)


def read_delimited(data: bytes, encoding: str, chosen: str | None) -> RawTable:
    """Split a text file at the chosen separator, or at the one that gives the most even rows."""
    sample = sample_lines(lines_of(data, encoding))
    if not sample:
        raise FusionError(EMPTY)
    if _MARKUP.match("".join(sample[:3])):
        raise FusionError(NOT_A_TABLE)
    hint = _SEPARATOR_LINE.fullmatch(sample[0])
    if chosen:
        separator = named_separator(chosen)
    elif hint and hint[1] in SEPARATORS:
        separator = hint[1]
    else:
        separator = guess_separator(sample)
    quote = guess_quote(sample, separator)

    def rows() -> Iterator[tuple[int, list[str]]]:
        return islice(split_rows(lines_of(data, encoding), separator, quote), 1 if hint else 0, None)

    if max(data.count(b"\n"), data.count(b"\r")) > MAX_ROWS + SPARE_ROWS:
        # Counting is several times quicker than keeping, so a long file is refused without being held.
        check_shape(sum(1 for _ in islice(rows(), MAX_ROWS + SPARE_ROWS + 1)), 1, SPARE_ROWS)
    return RawTable("text", Grid.from_rows(rows()), ReadOptions(separator=separator, encoding=encoding))


def split_rows(lines: Iterable[str], separator: str, quote: str = '"') -> Iterator[tuple[int, list[str]]]:
    """The rows that are not empty, each with the number that a spreadsheet would give it."""
    taken: list[str] = []

    def watched() -> Iterator[str]:
        for line in lines:
            if len(line) > MAX_COLUMNS and line.count(separator) > 40 * MAX_COLUMNS:
                check_shape(1, line.count(separator))
            taken.append(line)
            yield line

    reader, number = csv_reader(watched(), separator, quote, strict=True), 0
    while True:
        number += 1
        taken.clear()
        try:
            row = next(reader)
        except StopIteration:
            return
        except csv.Error:
            # Within one line, text after a closing quotation mark is harmless. Across lines, rows would be swallowed.
            if len(taken) > 1 or taken[0].count(quote) % 2 or len(taken[0]) > csv.field_size_limit():
                raise FusionError(
                    f"Row {number} opens a quotation mark ({quote}) that is not closed, or has a cell too long to be "
                    "part of a table. Mend that row and save the file again."
                ) from None
            row = next(csv_reader(taken, separator, quote))
        if any(row):
            yield number, row
