"""Which format a file has, told by its first bytes, and the call to that format's reader."""

from pathlib import Path

from fusion_core.findings import FusionError
from fusion_core.tables.limits import MAX_BYTES, check_bytes
from fusion_core.tables.read.formats.arff_files import is_arff, read_arff
from fusion_core.tables.read.formats.delimited import read_delimited
from fusion_core.tables.read.formats.orange import as_orange
from fusion_core.tables.read.formats.statistics_files import package_of, read_package
from fusion_core.tables.read.formats.text import NOT_A_TABLE, find_encoding
from fusion_core.tables.read.formats.workbooks import COMPOUND, ZIP, read_workbook
from fusion_core.tables.read.grid import EMPTY, RawTable
from fusion_core.tables.table import ReadOptions

_OTHER_FILES = {
    "a PDF": (b"%PDF",),
    "an image": (b"\x89PNG", b"\xff\xd8\xff", b"GIF87a", b"GIF89a", b"II*\x00", b"MM\x00*"),
    "a compressed archive": (b"\x1f\x8b", b"7z\xbc\xaf", b"Rar!\x1a", b"\xfd7zXZ"),
}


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
        return open_file(data, ReadOptions()).sheets if data.startswith((ZIP, COMPOUND)) else ()
    except FusionError:
        return ()
