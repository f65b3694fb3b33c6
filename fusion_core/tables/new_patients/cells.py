"""The cells of new patients as values, typed by the training columns and never guessed again."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from fusion_core.findings import Finding, Remedy
from fusion_core.tables.dataset import UNTICKED, Dataset, as_matrix
from fusion_core.tables.new_patients.columns import NewColumn, NewColumns
from fusion_core.tables.new_patients.ranges import another_unit, far_outside
from fusion_core.tables.read.cells import BLANK, BOUND, GAP, NEGATED, PLAIN, SYMBOL, TEXT, UNIT, matches, unit_of
from fusion_core.tables.read.codes import certain_codes, has_code_form
from fusion_core.tables.read.columns.decimals import text_as_numbers
from fusion_core.tables.read.columns.number_columns import below_all, beyond_the_assay, is_measured
from fusion_core.tables.spelling import Names, fold, is_number, number_text, short_number
from fusion_core.tables.table import Table
from fusion_core.tables.wording import SHOWN, Remarks, counted, quoted

_UNREADABLE = " is not a number like those in training and was taken as missing"
_MANY_ROWS = 10
_UNSEEN = " was not seen in training and was taken as missing"


class Notes:
    """The warnings of each row, of which only the first few are spelt out."""

    def __init__(self, rows: int) -> None:
        self._counts = np.zeros(rows, int)
        self._texts: dict[int, list[str]] = defaultdict(list)

    def add(self, where: np.ndarray, text: str, cells: NewColumn | None = None, after: str = "") -> None:
        """Warn in the rows of a mask. Given ``cells``, the row's cell is quoted between ``text`` and ``after``."""
        shown = np.flatnonzero(where & (self._counts < SHOWN))
        self._counts += where
        if len(shown):
            quotes = [""] * len(shown) if cells is None else map(quoted, cells.text(shown).to_pylist())
            for row, quote in zip(shown.tolist(), quotes, strict=True):
                self._texts[row].append(text + quote + after)

    def lines(self) -> list[str]:
        return [
            "; ".join(self._texts[row] + ([f"and {count - SHOWN:,} more"] if count > SHOWN else [])) if count else ""
            for row, count in enumerate(self._counts.tolist())
        ]


@dataclass(frozen=True, eq=False)
class NewCells:
    """``values`` is [rows, features], as ``as_matrix`` gives it. ``unreadable`` names the columns with such cells."""

    values: np.ndarray
    warnings: list[str]
    findings: list[Finding]
    unreadable: list[str]


def read_cells(columns: NewColumns, dataset: Dataset) -> NewCells:
    """Every feature's values, with a warning for whatever may mislead the model."""
    features, rows = [column for column in dataset.columns if column.role == "feature"], len(columns.rows)
    trained, values = as_matrix(dataset.features), np.full((rows, len(features)), np.nan)
    notes, remarks, unreadable = Notes(rows), Remarks(), []
    lacks, nowhere = _lacking_sources(columns, dataset, notes), np.zeros(rows, bool)
    for position, feature in enumerate(features):
        name = feature.name
        if (column := columns.known.get(name)) is None:
            continue
        if feature.kind == "numeric":
            cells, expected = read_numbers(column, dataset.table, name, trained[:, position])
            _check_numbers(column, name, cells, trained[:, position], len(features), notes, remarks)
            fault, code = _UNREADABLE, "unreadable"
        else:
            levels = {level: code for code, level in enumerate(feature.levels)}
            if (name,) in dataset.given.values():
                levels |= {value: label for value, label in dataset.class_of.items() if label >= 0}
            cells, expected = look_up(column, with_codes(levels, dataset, name)), nowhere
            if UNTICKED in levels:
                cells[column.style == BLANK] = levels[UNTICKED]
            fault, code = _UNSEEN, "unseen_category"
        values[:, position] = cells
        if (gaps := np.isnan(cells)).any():
            lost = gaps & (column.style > GAP) & ~expected
            notes.add(lost, f"{name}: ", column, fault)
            notes.add(gaps & expected, f"{name}: ", column, " was taken as missing")
            notes.add(gaps & ~lost & ~expected & ~lacks.get(name, nowhere), f"{name}: missing")
            asked = ~lacks.get(name, nowhere)
            if asked.sum() >= _MANY_ROWS and gaps[asked].all() and np.isnan(trained[:, position]).mean() < 0.5:
                message = f"{quoted(name)} has no value in any row, so the model answers without it."
                remarks.add(name, Finding("empty_column", "warning", message))
            if lost.any():
                example = quoted(column.text(lost)[0].as_py())
                message = f"In {quoted(name)}, {example}{fault}. Such cells are in {counted(lost.sum(), 'row')}."
                remarks.add(name, Finding(code, "warning", message))
                if code == "unreadable":
                    unreadable.append(name)
    return NewCells(values, notes.lines(), remarks.findings(), unreadable)


def _lacking_sources(columns: NewColumns, dataset: Dataset, notes: Notes) -> dict[str, np.ndarray]:
    """For each feature, the rows that lack its whole source. They are told so once, not for each column."""
    lacks: dict[str, np.ndarray] = {}
    for source, names in dataset.sources.items():
        empty = np.ones(len(columns.rows), bool)
        for column in filter(None, map(columns.known.get, names)):
            empty &= column.style <= GAP
        notes.add(empty, f"{source}: no values, so the answer rests on the other sources")
        lacks |= dict.fromkeys(names, empty)
    return lacks


def with_codes(known: Mapping[str, float], dataset: Dataset, name: str) -> dict[str, float]:
    """What each label of a column stands for, and also each code that the study's file had under that label."""
    codes = dataset.table.declared.codes.get(name, {})
    return {code: known[label] for code, label in codes.items() if label in known} | dict(known)


def look_up(column: NewColumn, known: Mapping[str, float]) -> np.ndarray:
    """The number that ``known`` gives to each cell of a column, in any spelling, and NaN for the other cells."""
    coded, names = column.text().dictionary_encode(), Names(known)
    spellings = coded.dictionary.to_pylist()
    found = [names.get(spelling) for spelling in spellings]
    if None in found and any(name[-1:].isdigit() for name in known):
        # The training column may have held numbers, whose signs and separators were dropped.
        numbers = text_as_numbers(spellings, column.decimal).tolist()
        found = [
            name or (None if np.isnan(n) else names.get(number_text(n))) for name, n in zip(found, numbers, strict=True)
        ]
    values = np.array([np.nan if name is None else known[name] for name in found])[coded.indices.to_numpy()]
    return np.where(column.style == BLANK, np.nan, values)


def read_numbers(column: NewColumn, table: Table, name: str, trained: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A column's numbers, and which of its gaps are codes or words that mean "missing".

    A cell that the training table had too gets the value that it got there.
    """
    values, expected = column.value / (100 if column.in_percent else 1), np.zeros(len(column.value), bool)
    low, high = np.fmin.reduce(trained), np.fmax.reduce(trained)
    unusual, outside = (
        (column.style > GAP) & ((column.style < PLAIN) | (column.marks != 0)),
        (values < low) | (values > high),
    )
    if not (unusual.any() or outside.any()):
        return values, expected
    spelt = table.spellings.get(name, {})
    read_as = dict(zip(map(fold, spelt.values()), table.frame[name].reindex(list(spelt)), strict=True)) if spelt else {}
    if f"{name}=" not in table.options.missing:
        coded = any(np.isnan(value) and is_number(cell) for cell, value in read_as.items())
        for value in np.unique(column.value[outside]).tolist():
            if abs(value) >= 66 and has_code_form(value):
                far = value < min(low, 0) or value > 5 * abs(high)
                if (coded and far) or value in certain_codes(np.unique([low, high, value])):
                    expected |= column.value == value
    if unusual.any():
        _read_dress(column, values, unusual, read_as, trained)
        seen = np.array([read_as.get(fold(cell), np.inf) for cell in column.text(unusual).to_pylist()])
        at, same = np.flatnonzero(unusual), seen != np.inf
        # A number that was read is left as it is, since the decimal mark or the scale may differ here.
        same &= np.isnan(seen) | (column.style[at] < PLAIN)
        values[at[same]], expected[at[same]] = seen[same], np.isnan(seen[same])
    values[expected] = np.nan
    return values, expected


def _read_dress(
    column: NewColumn, values: np.ndarray, unusual: np.ndarray, read_as: dict[str, float], trained: np.ndarray
) -> None:
    """Change in place the values of cells with another unit, a per cent sign, or words such as "not detected"."""
    read = [cell for cell, value in read_as.items() if not np.isnan(value)]
    if (united := unusual & (column.marks & UNIT > 0)).any():
        units = set(map(unit_of, read))
        united[united.copy()] = [unit_of(cell) not in units for cell in column.text(united).to_pylist()]
        values[united] = np.nan
    numbers = np.unique(trained[~np.isnan(trained)])
    shares = len(numbers) and numbers[0] >= 0 and numbers[-1] <= 1 and not any("%" in cell for cell in read)
    if shares and not column.in_percent and (column.marks & SYMBOL).any():
        values[matches(column.text(), "%$")] /= 100
    if (column.style == TEXT).any() and is_measured(numbers):
        low, high = beyond_the_assay(column.body, column.j, column.style)
        floor = min((v for cell, v in read_as.items() if v == numbers[0] and not cell[:1].isdigit()), default=None)
        values[low], values[high] = below_all(numbers) if floor is None else floor, numbers[-1]


def _check_numbers(
    column: NewColumn, name: str, cells: np.ndarray, trained: np.ndarray, features: int, notes: Notes, remarks: Remarks
) -> None:
    low, high = np.fmin.reduce(trained), np.fmax.reduce(trained)
    far = far_outside(cells, low, high)
    if shift := another_unit(cells, trained, features):
        notes.add(~np.isnan(cells) & ~far, f"{name}: the column as a whole is {shift}; check the unit")
        message = (
            f"{quoted(name)} as a whole is {shift}: its median is {short_number(np.nanmedian(cells), 3)}, against "
            f"{short_number(np.nanmedian(trained), 3)}. Check its unit. If that differs, every answer is wrong."
        )
        remarks.add(name, Finding("other_unit", "serious", message))
    if far.any():
        span = f"far outside the training range ({short_number(low)} to {short_number(high)})"
        notes.add(far, f"{name}: ", column, f" is {span}")
        message = f"{quoted(name)} is {span} in {counted(far.sum(), 'row')}. Check that its unit is the same."
        if not shift:
            remarks.add(name, Finding("out_of_range", "warning", message))
    if low >= 0 and (negative := (cells < 0) & ~far).any():
        notes.add(negative, f"{name}: ", column, " is negative, and no value in training was")
        message = (
            f"{quoted(name)} is negative in {counted(negative.sum(), 'row')}, and never was in training. If that is a "
            'code for "not known", take it as missing.'
        )
        codes = tuple(map(number_text, np.unique(cells[negative])[:SHOWN].tolist()))
        remarks.add(name, Finding("negative", "warning", message, (Remedy("missing", (name,), codes),)))
    if column.marks.any() or (column.style == TEXT).any():
        read = ~np.isnan(cells)
        notes.add(read & (column.marks & BOUND > 0), f"{name}: ", column, " was replaced by the limit itself")
        notes.add(read & (column.marks & NEGATED > 0), f"{name}: ", column, " was taken as negative")
        for value in np.unique(cells[read & (column.style == TEXT)]).tolist():
            notes.add(
                (cells == value) & (column.style == TEXT), f"{name}: ", column, f" was read as {short_number(value)}"
            )
