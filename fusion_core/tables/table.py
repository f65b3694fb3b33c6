"""A file after reading: typed columns, and what was assumed to get them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from fusion_core.findings import Finding
from fusion_core.tables.spelling import Names, number_text


@dataclass(frozen=True)
class ReadOptions:
    """How to read a file. None means "work it out". Header rows count from 1, and 0 means no header.

    ``missing`` lists more codes for a missing value: "999" in every column, or "glucose=0" in one. "glucose=" says
    that the column has none but those listed. ``transpose`` is for a file with a column for each patient.
    ``percentages`` names the columns that are divided by 100.

    >>> ReadOptions(missing=("999", "glucose=0")).missing
    ('999', 'glucose=0')
    """

    separator: str | None = None
    decimal: str | None = None
    header_row: int | None = None
    sheet: str | None = None
    encoding: str | None = None
    missing: tuple[str, ...] = ()
    transpose: bool = False
    percentages: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for name in ("missing", "percentages"):
            given = getattr(self, name)
            object.__setattr__(self, name, (given,) if isinstance(given, str) else tuple(map(str, given)))


@dataclass(frozen=True)
class Declared:
    """What the file itself says of its columns, in the formats that can.

    ``coded_one`` gives, for each column with labels on the codes 0 and 1, the label of the 1. ``codes`` gives each
    labelled column's labels by their codes. ``labels`` and ``units`` are those of the columns themselves.
    """

    target: str | None = None
    categorical: tuple[str, ...] = ()
    ignored: tuple[str, ...] = ()
    orders: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    coded_one: Mapping[str, str] = field(default_factory=dict)
    codes: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    labels: Mapping[str, str] = field(default_factory=dict)
    units: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class JoinedFile:
    """A further file or sheet, and the source that it became. ``renamed`` maps a column's new name to its own."""

    name: str
    source: str
    options: ReadOptions
    renamed: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Table:
    """Columns are float64 or str, with NaN where missing. The index is each row's number in the file.

    ``dates`` names the text columns that hold dates or times. ``spellings`` keeps, by column and row, those cells of
    number columns that were more than a plain number, such as ``<0.5``, ``07``, ``17b`` or a code that was taken as
    missing. With the values beside them in ``frame``, they say how such cells are to be read in other files.

    A table made of several files has the columns of each in ``sources``, the first file's first. Their rows were
    matched by the column ``joined_on``, which is in no source, and ``joined`` describes the files after the first.
    A dataset's table ends with the columns that were ``derived`` from the others. If it was made one row for each
    patient, ``long`` is the table as it was read.
    """

    name: str
    format: str
    frame: pd.DataFrame
    options: ReadOptions
    sheets: tuple[str, ...] = ()
    findings: tuple[Finding, ...] = ()
    dates: tuple[str, ...] = ()
    spellings: Mapping[str, Mapping[int, str]] = field(default_factory=dict)
    declared: Declared = Declared()
    sources: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    joined_on: str | None = None
    joined: tuple[JoinedFile, ...] = ()
    derived: tuple[str, ...] = ()
    long: "Table | None" = None

    @property
    def rereading(self) -> ReadOptions:
        """The options that read the file like this again. A chosen decimal mark would overrule a column's own."""
        own_marks = any(remedy.action == "decimal" for finding in self.findings for remedy in finding.remedies)
        return replace(self.options, decimal=None) if own_marks else self.options

    def text(self, names: Sequence[str]) -> pd.DataFrame:
        """The named columns as text, spelt as in the file, with NaN where missing."""
        return pd.DataFrame({name: self._text(name) for name in names}, index=self.frame.index)

    def parts(self, name: str) -> tuple[str, ...]:
        """The two columns that a file's column of pairs, such as 120/80, became; or nothing if it is no such column."""
        known = Names(self.frame.columns)
        parts = tuple(filter(None, map(known.get, part_names(name))))
        return parts if len(parts) == 2 and known.get(name) is None else ()

    def _text(self, name: str) -> pd.Series:
        column = self.frame[name]
        if column.dtype.kind != "f":
            return column
        spelt = self.spellings.get(name, {})
        cells = [
            spelt.get(row, None if np.isnan(value) else number_text(value))
            for row, value in zip(column.index.tolist(), column.tolist(), strict=True)
        ]
        return pd.Series(cells, index=column.index, dtype="str")


def part_names(name: str) -> list[str]:
    """The names of the two numbers in a column of pairs."""
    return [f"{name} (first)", f"{name} (second)"]


def is_numeric(frame: pd.DataFrame) -> np.ndarray:
    """Which columns hold floats."""
    return np.array([dtype.kind == "f" for dtype in frame.dtypes], dtype=bool)


def assemble(names: Sequence[str], index: Any, numbers: np.ndarray, others: Mapping[int, Any]) -> pd.DataFrame:
    """A frame of ``numbers`` [rows, columns], but for the positions whose arrays ``others`` gives.

    The floats stay in one block, which keeps a frame of many thousand columns quick.
    """
    index = pd.Index(index, dtype="int64")
    plain = [position for position in range(len(names)) if position not in others]
    frame = pd.DataFrame(numbers[:, plain], index=index, columns=plain, dtype=float, copy=False)
    if others:
        frame = pd.concat([frame, pd.DataFrame(dict(others), index=index, copy=False)], axis=1)
        frame = frame[list(range(len(names)))]
    return frame.set_axis(pd.Index(names, dtype="str"), axis=1)
