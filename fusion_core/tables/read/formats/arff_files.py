"""WEKA's ARFF files. The library reads a narrow form of the format, so each line is first put in that form."""

import re
from collections.abc import Iterator

import numpy as np

from fusion_core.findings import FusionError
from fusion_core.tables.limits import check_shape
from fusion_core.tables.read.cells import DATE, GAP
from fusion_core.tables.read.formats.sheet_export import cell_text
from fusion_core.tables.read.formats.text import lines_of
from fusion_core.tables.read.grid import Grid, RawTable
from fusion_core.tables.table import Declared, ReadOptions
from fusion_core.tables.wording import quoted

_QUOTED = r"""'(?:\\.|[^'\\])*+'|"(?:\\.|[^"\\])*+\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.*)", re.I)
_TOKEN = re.compile(rf"{_QUOTED}|(?<!\S)%.*|[,{{}}]|[^\s,{{}}]+")
_FAULTS = {
    "BadDataFormat": "does not have one value for each attribute",
    "BadNominalValue": "has a category that its attribute does not list",
    "BadNumericalValue": "has text where a number is declared",
    "BadAttributeType": "declares a type other than numeric, string, date or a list of categories",
}


def is_arff(data: bytes, encoding: str) -> bool:
    """Whether the first line that is not a comment names a relation."""
    lines = (line.strip() for line in lines_of(data, encoding))
    return next((line for line in lines if line and line[0] != "%"), "")[:9].lower() == "@relation"


def read_arff(data: bytes, encoding: str) -> RawTable:
    """A file of dense or sparse rows. Relational attributes and weighted rows are refused by name."""
    import arff

    starts = [line.lstrip()[:2].lower() for line in lines_of(data, encoding)]
    check_shape(sum(start[:1] not in ("", "%", "@") for start in starts), starts.count("@a"))
    file = _Lines(lines_of(data, encoding))
    try:
        rows = arff.load(iter(file), return_type=arff.DENSE_GEN)["data"]
        grid = Grid.from_rows((file.number, file.cells(row)) for row in rows)
    except FusionError:
        raise
    except (arff.ArffException, ValueError, IndexError, OverflowError) as error:
        fault = _FAULTS.get(type(error).__name__, "is not valid ARFF")
        raise FusionError(f"The ARFF file cannot be read: line {file.number} {fault}. Mend that line.") from None
    # A date is one in any format, be it 20240131 or a year alone.
    dates = (grid.style > GAP) & (np.array(file.kinds) == "date")
    grid.value[dates], grid.style[dates], grid.marks[dates] = np.nan, DATE, 0
    nominal = tuple(name for name, kind in zip(file.names, file.kinds, strict=True) if kind == "{")
    return RawTable("arff", grid, ReadOptions(encoding=encoding), file.names, declared=Declared(categorical=nominal))


class _Lines:
    """The file's lines as the library needs them, and what they declared on the way."""

    def __init__(self, lines: Iterator[str]) -> None:
        self._lines, self._sparse = lines, False
        self.number = 0
        self.names: list[str] = []
        self.kinds: list[str] = []

    def __iter__(self) -> Iterator[str]:
        for line in map(str.strip, self._lines):
            self.number += 1
            if attribute := _ATTRIBUTE.fullmatch(line):
                yield self._attribute(*attribute.groups())
            elif line.lower().startswith("@relation"):
                yield "@relation table"
            else:
                yield line if line[:1] in "@%" else self._row(line)

    def cells(self, row: list[object]) -> list[str]:
        """A sparse row leaves out its zeros. A text or a date that it leaves out is not known."""
        cells = [cell_text(cell) for cell in row]
        if not self._sparse:
            return cells
        return ["" if c == "0" and kind in ("string", "date") else c for c, kind in zip(cells, self.kinds, strict=True)]

    def _attribute(self, name: str, declaration: str) -> str:
        name = " ".join((re.sub(r"\\(.)", r"\1", name[1:-1]) if name[0] in "'\"" else name).split())
        kind, *rest = _tokens(declaration) or [""]
        self.names.append(name)
        kind = kind.lower()
        self.kinds.append(kind)
        if kind == "relational":
            raise FusionError(
                f"{quoted(name)} (line {self.number}) is a relational attribute, with several rows inside each case, "
                "and those are not read. Flatten the file first, as WEKA's MultiInstanceToPropositional filter does."
            )
        # The library would cut the decimals off an integer.
        plain = {"integer": "numeric", "date": "string"}.get(kind, kind)
        if kind == "{":
            plain = "{" + ",".join(token for token in rest if token not in (",", "}")) + "}"
        return f"@attribute a{len(self.names)} {plain}"

    def _row(self, line: str) -> str:
        self._sparse = line.startswith("{")
        if not re.search(r"[\s{]", line):
            return line
        tokens = _tokens(line)
        if len(tokens) > 3 and tokens[-3] == "{" and tokens[-1] == "}":
            if not re.fullmatch(r"1(\.0*)?", tokens[-2]):
                raise FusionError(
                    f"Line {self.number} gives its row a weight, {{{tokens[-2]}}}, and weighted rows are not read. "
                    "Remove the weights, or repeat each row as often as it counts."
                )
            tokens = tokens[: -4 if tokens[-4] == "," else -3]
        if self._sparse:
            words = [token for token in tokens if token not in ("{", ",", "}")]
            return "{" + ",".join(map(" ".join, zip(words[::2], words[1::2], strict=True))) + "}"
        # Commas or else spaces and tabs part the values.
        cells = [""]
        for token in tokens:
            if token == "," or cells[-1]:
                cells.append("")
            if token != ",":
                cells[-1] += token
        return ",".join(cells)


def _tokens(text: str) -> list[str]:
    """Values, commas and braces, without a comment at the end."""
    return [token for token in _TOKEN.findall(text) if token[0] != "%"]
