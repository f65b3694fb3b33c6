"""A column as its distinct values and a code for each row, with the spellings of one category made one."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np
import pyarrow as pa

from fusion_core.tables.spelling import as_seen, fold, natural_key, number_text
from fusion_core.tables.table import Table, is_numeric


@dataclass(frozen=True, eq=False)
class Coded:
    """``codes`` index the distinct ``numbers`` (ascending) or ``levels`` (natural order), and are -1 where missing.

    ``respelt`` maps each rarer spelling of a category to the one that is kept.
    """

    name: str
    codes: np.ndarray
    counts: np.ndarray
    numbers: np.ndarray | None = None
    levels: tuple[str, ...] = ()
    respelt: tuple[tuple[str, str], ...] = ()

    @property
    def distinct(self) -> int:
        return len(self.counts)

    @cached_property
    def filled(self) -> int:
        return int(self.counts.sum())

    @cached_property
    def whole(self) -> bool:
        """Whether it holds whole numbers only."""
        return self.numbers is not None and not (self.numbers % 1).any()

    @property
    def labels(self) -> tuple[str, ...]:
        """The distinct values as text."""
        return self.levels if self.numbers is None else tuple(map(number_text, self.numbers.tolist()))

    def take(self, rows: np.ndarray) -> "Coded":
        """The column at the rows that a mask selects, without the values that no longer occur."""
        if rows.all():
            return self
        counts = np.bincount(self.codes[rows] + 1, minlength=self.distinct + 1)[1:]
        codes = np.append(np.cumsum(counts > 0) - 1, -1).astype(np.int32)[self.codes[rows]]
        numbers = None if self.numbers is None else self.numbers[counts > 0]
        return Coded(self.name, codes, counts[counts > 0], numbers, tuple(compress(self.levels, counts)), self.respelt)

    def floats(self) -> np.ndarray:
        """Each row's number, or its level's position, with NaN where missing."""
        values = np.arange(self.distinct) if self.numbers is None else self.numbers
        return np.append(values, np.nan)[self.codes]


def code_numbers(name: str, values: np.ndarray) -> Coded:
    """Code a float column."""
    numbers, codes = np.unique(values, return_inverse=True)
    if len(numbers) and np.isnan(numbers[-1]):
        numbers = numbers[:-1]
        codes[codes == len(numbers)] = -1
    return Coded(name, codes.astype(np.int32), np.bincount(codes + 1)[1:], numbers)


def code_text(name: str, text: pa.Array | pa.ChunkedArray) -> Coded:
    """Code a text column. Of several spellings of a category, the commonest is kept."""
    coded = (text.combine_chunks() if isinstance(text, pa.ChunkedArray) else text).dictionary_encode()
    at = coded.indices.fill_null(-1).to_numpy() if coded.null_count else coded.indices.to_numpy()
    spellings, counts = coded.dictionary.to_pylist(), np.bincount(at + 1)[1:].tolist()
    alike: dict[str, list[tuple[int, str]]] = {}
    keys, capitals = dict[str, str](), dict[str, str]()
    latin = all(map(str.isascii, spellings))
    for count, spelling in sorted(zip(counts, spellings, strict=True), reverse=True):
        key = fold(spelling) if latin else keys.setdefault(as_seen(spelling), fold(spelling))
        # A Greek word may be typed in Latin capitals that look like its own.
        if not latin and len(spelling) > 2 and (spelling.isupper() or not spelling.isascii()):
            key = capitals.setdefault(as_seen(fold(spelling).upper()), key)
        alike.setdefault(key, []).append((-count, spelling))
    if len(alike) == len(spellings) or (len(alike) == 1 and _genotypes(spellings)):
        kept = {spelling: spelling for spelling in spellings}
    else:
        kept = {spelling: min(group)[1] for group in alike.values() for _, spelling in group}
    levels = tuple(sorted(dict.fromkeys(kept.values()), key=natural_key))
    position = {level: code for code, level in enumerate(levels)}
    codes = np.array([*(position[kept[spelling]] for spelling in spellings), -1], np.int32)[at]
    respelt = tuple(sorted(pair for pair in kept.items() if pair[0] != pair[1]))
    return Coded(name, codes, np.bincount(codes + 1)[1:], None, levels, respelt)


def _genotypes(spellings: list[str]) -> bool:
    """AA, Aa and aa differ in nothing but letter case, and are three things."""
    return all(len(spelling) == 2 and spelling.isalpha() and len(set(spelling.lower())) == 1 for spelling in spellings)


def code_columns(table: Table, names: Sequence[str], rows: np.ndarray | None = None) -> dict[str, Coded]:
    """Code the named columns of a table, at the rows that a mask selects."""
    frame = table.frame[list(names)]
    numeric = is_numeric(frame)
    mask = None if rows is None or rows.all() else rows
    numbers = frame.loc[:, numeric].to_numpy(float).T
    numbers = np.ascontiguousarray(numbers if mask is None else numbers[:, mask])
    coded = {name: code_numbers(name, values) for name, values in zip(frame.columns[numeric], numbers, strict=True)}
    for name, column in frame.loc[:, ~numeric].items():
        text = pa.array(column.array)
        coded[name] = code_text(name, text if mask is None else text.filter(mask))
    return {name: coded[name] for name in names}


def code_as_written(table: Table, name: str, rows: np.ndarray | None = None) -> Coded:
    """Code a column by its spelling, so that the words in a column of numbers are values too."""
    text = pa.array(table.text([name])[name].array)
    return code_text(name, text if rows is None else text.filter(rows))


def number_sets(codes: np.ndarray) -> np.ndarray:
    """Number the sets of rows that share a code from 0. A row without a code is a set of its own."""
    alone = codes.max(initial=0) + 1 + np.arange(len(codes))
    return np.unique(np.where(codes < 0, alone, codes), return_inverse=True)[1].astype(np.int64)
