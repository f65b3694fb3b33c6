"""From bytes to lines of text."""

import codecs
import io
from collections.abc import Iterator

import chardet

from fusion_core.findings import FusionError, Remedy
from fusion_core.tables.limits import check_shape

NOT_A_TABLE = "The file is not a table: choose a CSV, text, Excel, OpenDocument, ARFF, Orange, SPSS, Stata or SAS file."

_ENCODINGS = [
    "ascii",
    "utf-8",
    "utf-8-sig",
    "utf-16",
    "utf-16-le",
    "utf-16-be",
    *(f"cp{page}" for page in range(1250, 1259)),
]
_ENCODINGS += ["gb18030", "big5hkscs", "cp932", "cp949"]
# A spreadsheet may save every one of its 1,048,576 rows, the empty ones too.
_MAX_LINES = 1_100_000


def find_encoding(data: bytes, chosen: str | None) -> str:
    """The usual name of the encoding that the user chose, or of the detected one."""
    encoding = chosen or chardet.detect(data, include_encodings=_ENCODINGS, max_bytes=len(data))["encoding"]
    if encoding is None:
        raise FusionError(NOT_A_TABLE)
    try:
        "".encode(encoding)  # The lookup alone would accept codecs that are not for text, such as "hex".
    except (LookupError, ValueError):
        raise FusionError(f'There is no encoding "{encoding}". Try utf-8, utf-16, cp1252 or cp1253.') from None
    return codecs.lookup(encoding).name


def lines_of(data: bytes, encoding: str) -> Iterator[str]:
    """The lines of a file, whatever ends them. The text is never held whole."""
    try:
        for number, line in enumerate(io.TextIOWrapper(io.BytesIO(data), encoding)):
            if number > _MAX_LINES:
                check_shape(number, 1)
            yield line if number else line.removeprefix("\ufeff")
    except UnicodeError:
        raise FusionError(
            f"The file is not valid {encoding} text. Choose another encoding, or save it as CSV UTF-8.",
            Remedy("encoding"),
        ) from None
