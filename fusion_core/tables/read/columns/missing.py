"""The user's own codes for a missing value."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa

from fusion_core.findings import Finding
from fusion_core.tables.read.cells import BLANK, BOUND, PLAIN, classify
from fusion_core.tables.read.layout.body import Body
from fusion_core.tables.spelling import Names, fold
from fusion_core.tables.table import ReadOptions
from fusion_core.tables.wording import counted, listed, named, quoted


def _split(entry: str) -> tuple[str, str]:
    """The column, or "" for all of them, and the code. A code may begin with a sign such as <=."""
    column, _, code = entry.rpartition("=")
    if column.endswith(("=<", "=>")):
        column, code = column[:-2], f"{column[-1]}={code}"
    return ("", entry.strip()) if column in ("<", ">") else (column.strip(), code.strip())


class ChosenCodes:
    """``ReadOptions.missing`` for the columns of one body. It blanks their cells, and counts them."""

    def __init__(self, body: Body, entries: Iterable[str]) -> None:
        self._body, self._names = body, body.names
        self._counts = np.zeros(len(self._names), int)
        self._codes: dict[str, np.ndarray] = {}
        self.exhaustive: set[str] = set()
        known = Names(self._names)
        for column, code in map(_split, entries):
            name = known.get(column) if column else None
            if code and (name or not column):
                where = self._codes.setdefault(code, np.zeros(len(self._names), bool))
                where[self._names.index(name) if name else slice(None)] = True
            elif name:
                self.exhaustive.add(name)

    def blank_words(self, value: np.ndarray, style: np.ndarray, marks: np.ndarray) -> None:
        """Blank the cells [rows, columns] that are spelt as a code, whatever their letter case."""
        if not self._codes:
            return
        # A limit, as in <0.5 or 75+, is a word: it is not the number beside it.
        worded = (style > BLANK) & ((style < PLAIN) | (marks & BOUND > 0))
        for code, columns in self._codes.items():
            for j in np.flatnonzero(columns & worded.any(axis=0)).tolist():
                cells = self._body.text(j).dictionary_encode()
                same = np.array([fold(cell) == fold(code) for cell in cells.dictionary.to_pylist()])
                found = same[cells.indices.to_numpy()] & worded[:, j] & (style[:, j] > BLANK)
                value[found, j], style[found, j], marks[found, j] = np.nan, BLANK, 0
                self._counts[j] += found.sum()

    def blank_numbers(self, value: np.ndarray, style: np.ndarray) -> None:
        """Blank the cells that equal a code. Their decimal mark must be settled first."""
        if not self._codes:
            return
        codes = classify(pa.array(list(self._codes), pa.large_string()))
        numbers = np.where(codes.marks & BOUND, np.nan, codes.value)
        for number, columns in zip(numbers, self._codes.values(), strict=True):
            found = (value == number) & columns
            value[found], style[found] = np.nan, BLANK
            self._counts += found.sum(axis=0)

    def findings(self) -> list[Finding]:
        counts = {quoted(self._names[j]): self._counts[j] for j in np.flatnonzero(self._counts)}
        if not counts:
            return []
        each = listed([f"{count:,} in {name}" for name, count in counts.items()])
        where = f": {each}" if len(counts) > 1 else f" of {next(iter(counts))}"
        message = (
            f"As you chose, {named(self._codes)} {'was' if len(self._codes) == 1 else 'were'} taken as missing, in "
            f"{counted(self._counts.sum(), 'cell')}{where}."
        )
        return [Finding("chosen_missing", "info", message)]


def code_in_words(entry: str) -> str:
    """An entry of ``ReadOptions.missing`` for a reader.

    >>> code_in_words("999"), code_in_words("crp=<=5"), code_in_words("hb=")
    ('999', '<=5 in crp', 'no other code in hb')
    """
    column, code = _split(entry)
    return f"{code or 'no other code'} in {column}" if column else code


def columns_named(options: ReadOptions) -> list[str]:
    """The columns that the options speak of."""
    return [*filter(None, (_split(entry)[0] for entry in options.missing)), *options.percentages]


def unknown_columns(options: ReadOptions, names: Iterable[str]) -> list[Finding]:
    """A warning if the options name columns that are not there. It is no error, as a joined file may have them."""
    known = Names(names if options.missing or options.percentages else ())
    if unknown := dict.fromkeys(name for name in columns_named(options) if known.get(name) is None):
        message = f"Codes or percentages were given for {named(unknown)}, which the table lacks. Check the spelling."
        return [Finding("unknown_columns", "warning", message)]
    return []
