"""The cells of new patients as a dataset's features, typed by the training columns and never guessed again."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from fusion_core.findings import Finding
from fusion_core.tables.dataset import Column, Dataset, as_matrix
from fusion_core.tables.read.cells import BLANK, BOUND, GAP, NEGATED, PLAIN, UNIT, unit_of
from fusion_core.tables.read.decimals import settle, text_as_numbers
from fusion_core.tables.read.layout import Body
from fusion_core.tables.spelling import Names, number_text
from fusion_core.tables.wording import SHOWN, Remarks, counted, quoted


class Notes:
    """The warnings of each row, of which only the first few are spelt out."""

    def __init__(self, rows: int) -> None:
        self._counts = np.zeros(rows, int)
        self._texts: dict[int, list[str]] = defaultdict(list)

    def add(self, body: Body, column: int, where: np.ndarray, before: str, after: str | None = None) -> None:
        """Warn in the rows of a mask. Given ``after``, the cell is quoted between the two texts."""
        shown = np.flatnonzero(where & (self._counts < SHOWN))
        self._counts += where
        if len(shown):
            for row, cell in zip(shown.tolist(), body.text(column, shown).to_pylist(), strict=True):
                self._texts[row].append(before if after is None else f"{before}{quoted(cell)}{after}")

    def lines(self) -> list[str]:
        return [
            "; ".join(self._texts[row] + ([f"and {count - SHOWN:,} more"] if count > SHOWN else [])) if count else ""
            for row, count in enumerate(self._counts.tolist())
        ]


@dataclass(frozen=True, eq=False)
class NewCells:
    """``values`` is [rows, features], as ``as_matrix`` gives it."""

    values: np.ndarray
    warnings: list[str]
    findings: list[Finding]


def read_cells(
    body: Body, places: dict[str, int], dataset: Dataset, decimal: str | None, separator: str | None
) -> NewCells:
    """Read each feature from the body's column that ``places`` gives for it."""
    features = [column for column in dataset.columns if column.role == "feature"]
    numeric = np.zeros(len(body.names), bool)
    numeric[[places[column.name] for column in features if column.kind == "numeric"]] = True
    trained = dataset.table.options
    # A few rows may not show their decimal mark; a file laid out like the training file is taken to share it.
    usual = trained.decimal if separator in (trained.separator, None) else None
    numbers = settle(body, decimal, separator, numeric, usual)
    marks, known = body.cut(body.grid.marks), as_matrix(dataset.features)
    lows, highs = np.fmin.reduce(known, axis=0), np.fmax.reduce(known, axis=0)

    values, notes, remarks = np.empty((len(body.rows), len(features))), Notes(len(body.rows)), Remarks()
    for position, column in enumerate(features):
        j, name = places[column.name], column.name
        style = numbers.style[:, j]
        if column.kind == "numeric":
            cells = np.where(_foreign_units(body, j, marks[:, j], dataset, name), np.nan, numbers.value[:, j])
            _check_range(body, j, name, cells, (lows[position], highs[position]), notes, remarks)
            for mark, reading in ((BOUND, " was replaced by the limit itself"), (NEGATED, " was taken as negative")):
                if (marked := (marks[:, j] & mark > 0) & (style >= PLAIN)).any():
                    notes.add(body, j, marked, f"{name}: ", reading)
            fault, code = " is not a number like those in training and was taken as missing", "unreadable"
        else:
            cells = look_up(body, j, {level: code for code, level in enumerate(column.levels)}, decimal or usual)
            fault, code = " was not seen in training and was taken as missing", "unseen_category"
        values[:, position] = cells
        if (gaps := np.isnan(cells)).any():
            lost = gaps & (style > GAP)
            notes.add(body, j, lost, f"{name}: ", fault)
            notes.add(body, j, gaps & ~lost, f"{name}: missing")
            if lost.any():
                remarks.add(name, _lost(body, j, column, lost, code, fault))
    return NewCells(values, notes.lines(), numbers.findings + remarks.findings())


def look_up(body: Body, j: int, known: dict[str, int], decimal: str | None) -> np.ndarray:
    """The number that ``known`` gives to each cell of a column, in any spelling, and NaN for the other cells."""
    coded, names = body.text(j).dictionary_encode(), Names(known)
    spellings = coded.dictionary.to_pylist()
    found = [names.get(spelling) for spelling in spellings]
    if None in found and any(name[-1:].isdigit() for name in known):
        # The training column may have held numbers, whose signs and separators were dropped.
        numbers = text_as_numbers(spellings, decimal).tolist()
        found = [
            name or (None if np.isnan(n) else names.get(number_text(n))) for name, n in zip(found, numbers, strict=True)
        ]
    values = np.array([np.nan if name is None else known[name] for name in found])[coded.indices.to_numpy()]
    return np.where(body.grid.style[body.rows, body.columns[j]] == BLANK, np.nan, values)


def _foreign_units(body: Body, j: int, marks: np.ndarray, dataset: Dataset, name: str) -> np.ndarray:
    foreign = marks & UNIT > 0
    if foreign.any():
        spelt, read = dataset.table.spellings.get(name, {}), dataset.table.frame[name].notna()
        units = {unit_of(cell) for row, cell in spelt.items() if read[row]}
        foreign[foreign] = [unit_of(cell) not in units for cell in body.text(j, foreign).to_pylist()]
    return foreign


def _check_range(
    body: Body, j: int, name: str, cells: np.ndarray, known: tuple[float, float], notes: Notes, remarks: Remarks
) -> None:
    """Far is beyond the training range by half its width, or under a quarter of its least value."""
    low, high = known
    margin = (high - low) / 2
    far = (cells < low - margin) | (cells > high + margin)
    if low > 0 and high < 1000 * low:
        far |= cells < low / 4
    if far.any():
        span = f"far outside the training range ({low:g} to {high:g})"
        notes.add(body, j, far, f"{name}: ", f" is {span}")
        message = f"{quoted(name)} is {span} in {counted(far.sum(), 'row')}. Check that its unit is the same."
        remarks.add(name, Finding("out_of_range", "warning", message))


def _lost(body: Body, j: int, column: Column, lost: np.ndarray, code: str, fault: str) -> Finding:
    example = quoted(body.text(j, lost)[0].as_py())
    message = f"In {quoted(column.name)}, {example}{fault}. Such cells are in {counted(lost.sum(), 'row')}."
    return Finding(code, "warning", message)
