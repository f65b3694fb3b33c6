"""Text files: their encoding, their separator and their rows."""

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice

import chardet

from fusion_core.findings import FusionError, Remedy
from fusion_core.tables.limits import MAX_COLUMNS, MAX_ROWS, SPARE_ROWS, check_shape
from fusion_core.tables.read.grid import EMPTY, Grid, RawTable
from fusion_core.tables.table import ReadOptions

NOT_A_TABLE = "The file is not a table: choose a CSV, text, Excel, OpenDocument, ARFF, Orange, SPSS, Stata or SAS file."
# Two spaces stand for columns aligned by wide gaps, whose cells may hold single spaces.
SEPARATORS = {"\t": "tab", ";": "semicolon", "|": "bar", ",": "comma", " ": "space", "  ": "spaces"}

_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1250", "cp1251", "cp1252", "cp1253"]
# A spreadsheet may save every one of its 1,048,576 rows, the empty ones too.
_MAX_LINES = 1_100_000
_SAMPLE_LINES, _SAMPLE_CHARACTERS = 100, 2_000_000


def find_encoding(data: bytes, chosen: str | None) -> str:
    """The encoding that the user chose, or the detected one."""
    encoding = chosen or chardet.detect(data, include_encodings=_ENCODINGS, max_bytes=len(data))["encoding"]
    if encoding is None:
        raise FusionError(NOT_A_TABLE)
    try:
        data.decode(encoding)
    except LookupError:
        raise FusionError(f'There is no encoding "{encoding}". Try utf-8, utf-16, cp1252 or cp1253.') from None
    except ValueError:
        raise FusionError(
            f"The file is not valid {encoding} text. Choose another encoding, or save it as CSV UTF-8.",
            Remedy("encoding"),
        ) from None
    return codecs.lookup(encoding).name


def lines_of(data: bytes, encoding: str) -> Iterator[str]:
    """The lines of a file, whatever ends them."""
    for number, line in enumerate(io.TextIOWrapper(io.BytesIO(data), encoding)):
        if number > _MAX_LINES:
            check_shape(number, 1)
        yield line if number else line.removeprefix("\ufeff")


def read_delimited(data: bytes, encoding: str, chosen: str | None) -> RawTable:
    """Split a text file at the chosen separator, or at the one that gives the most even rows."""
    sample = _sample(lines_of(data, encoding))
    if not sample:
        raise FusionError(EMPTY)
    if re.match(r'\s*(<(\?xml|!doctype|html|table|svg)\b|\{\\rtf|[\[{\s]*\{\s*")', "".join(sample[:3]), re.I):
        raise FusionError(NOT_A_TABLE)
    hint = re.fullmatch(r'"?sep=(.)"?\W*', sample[0], re.I)
    separator = _separator(chosen) if chosen else hint[1] if hint and hint[1] in SEPARATORS else _vote(sample)
    quote = _quote(sample, separator)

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

    reader, number = _reader(watched(), separator, quote, strict=True), 0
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
            row = next(_reader(taken, separator, quote))
        if any(row):
            yield number, row


def _reader(lines: Iterable[str], separator: str, quote: str = '"', strict: bool = False) -> Iterator[list[str]]:
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    elif separator == "  ":
        lines, separator = (re.sub(r"\s{2,}|\t", "\t", line.strip()) for line in lines), "\t"
    return csv.reader(lines, delimiter=separator, quotechar=quote, skipinitialspace=True, strict=strict)


def _separator(chosen: str) -> str:
    separator = ({name: sign for sign, name in SEPARATORS.items()} | {"\\t": "\t"}).get(chosen.lower(), chosen)
    if separator not in SEPARATORS and (len(separator) != 1 or separator in "\"'\r\n"):
        raise FusionError(f'"{chosen}" cannot be a separator. Give one character, or {", ".join(SEPARATORS.values())}.')
    return separator


def _sample(lines: Iterable[str]) -> list[str]:
    sample, size, commented = list[str](), 0, True
    for line in lines:
        if line.strip():
            # A long comment above the table would leave no room for it.
            commented &= line.lstrip('"')[0:1] in "#!"
            if commented and len(sample) == _SAMPLE_LINES // 5:
                sample.pop(0)
            sample.append(line[:_SAMPLE_CHARACTERS])
            size += len(line)
        if len(sample) == _SAMPLE_LINES or (size > _SAMPLE_CHARACTERS and len(sample) > 4):
            break
    return sample


def _evenness(sample: list[str], separator: str) -> float:
    """Rows of the commonest width, less a penalty for the uneven ones that follow the first of them."""
    try:
        widths = [len(row) for row in _reader(sample, separator, _quote(sample, separator))]
    except csv.Error:
        widths = [line.count(separator) + 1 for line in sample]
    split = Counter(width for width in widths if width > 1)
    if not split or (2 * split.total() < len(widths) and widths[-1] == 1):
        return -float("inf")
    usual, count = max(split.items(), key=lambda item: (item[1], item[0]))
    return count - 1.5 * (len(widths) - widths.index(usual) - count)


def _vote(sample: list[str]) -> str:
    scores = {separator: _evenness(sample, separator) for separator in SEPARATORS}
    # Ties go to the earlier separator, since commas and spaces also occur inside cells.
    best = max("\t;|,", key=scores.__getitem__)
    spaced = max((" ", "  "), key=scores.__getitem__)
    absent = scores[best] == -float("inf")
    only_decimal_commas = not re.search(r"\D,|,\D", "".join(sample[len(sample) // 2 :]))
    if scores[","] == scores[best] and not only_decimal_commas and sample[-1].count(",") > sample[-1].count(best):
        # One column has a bar or a semicolon in its name and in every cell.
        best = ","
    if (absent or (best == "," and only_decimal_commas)) and scores[spaced] > max(scores[best], 0):
        return spaced
    if absent and scores[spaced] > -float("inf"):
        return spaced
    return "," if absent else best


def _quote(sample: list[str], separator: str) -> str:
    """Apostrophes are quotation marks only where they enclose whole cells, more often than double ones do."""
    edge, text = re.escape(separator[0]), "".join(sample)
    if "'" not in text:
        return '"'
    single, double = (len(re.findall(rf"(?m)(?:^|{edge}) ?{q}[^{q}\n]*{q}(?={edge}|$)", text)) for q in "'\"")
    return "'" if single > double and 2 * single >= len(sample) else '"'
