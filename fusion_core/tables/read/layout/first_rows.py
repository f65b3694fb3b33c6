"""Which row holds the column names: the one that looks least like the rows below it."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np

from fusion_core.tables.read.cells import BLANK, DATE, PLAIN, TEXT
from fusion_core.tables.read.grid import Grid
from fusion_core.tables.spelling import fold

SEARCHED_ROWS = 60
COMMENT = "^[#!]"
_MOST_HEADER_ROWS = 4
_SAMPLE_ROWS, _SAMPLE_COLUMNS = 300, 200
_UNIT = re.compile(
    r"[(\[].*[)\]]|[^\s/]{0,8}/[^\s/]{1,8}(/\w+)?|[%°$€£].?|[mckµμnpdf]?(g|l|m|s|mol)[23²³]?|mm ?hg|bpm|i?u|k?hz|kpa|"
    r"units?|years?|yrs?|months?|weeks?|days?|h|hours?|min|sec|usd|eur|ετη|μηνεσ|ημερεσ"
)


@dataclass(frozen=True)
class _Fit:
    """How many cells of a row fit their column, and how many do not."""

    fits: int
    misfits: int
    words_among_numbers: int
    filled: int
    distinct: int
    units: bool
    numbers: np.ndarray


class FirstRows:
    """The first rows of a grid, each compared with what its columns usually hold."""

    def __init__(self, grid: Grid, rows: np.ndarray) -> None:
        self._rows = rows[:_SAMPLE_ROWS]
        used = np.flatnonzero((grid.style[self._rows] != BLANK).any(axis=0))
        half = _SAMPLE_COLUMNS // 2
        columns = np.union1d(used[:half], used[-half:])
        self._style = grid.style[np.ix_(self._rows, columns)]
        self._value = grid.value[np.ix_(self._rows, columns)]
        self._text = [tuple(map(fold, grid.text(row, columns).to_pylist())) for row in self._rows]

        # What the columns usually hold is judged below any likely header.
        lower = self._style[min(len(self._rows) // 2, SEARCHED_ROWS) :]
        numbers, dates, text = (lower >= PLAIN).sum(axis=0), (lower == DATE).sum(axis=0), (lower == TEXT).sum(axis=0)
        self._numeric, self._dated = numbers > dates + text, dates > numbers + text
        self._usual_filled = float(np.median((lower != BLANK).sum(axis=1)))
        self._copies = Counter(self._text)
        # Rows with nothing but words among the numbers may be headers, which pasted tables repeat in other spellings.
        self._worded = (self._style[:, self._numeric] == TEXT).all(axis=1) & (self._numeric.sum() > 1)
        data = [row for row, worded in zip(self._text, self._worded, strict=True) if not worded]
        self._levels = {int(j): Counter(row[j] for row in data) for j in np.flatnonzero(text >= numbers + dates)}
        self._repeating = {j for j, seen in self._levels.items() if 2 * len(seen) <= len(self._rows) + 2}

    def _fit(self, at: int) -> _Fit:
        """Numbers fit among numbers, dates among dates, and a category if it comes again in its column."""
        style, text = self._style[at], self._text[at]
        words = int((self._numeric & (style == TEXT)).sum())
        fits = int((self._numeric & (style >= PLAIN) | self._dated & (style == DATE)).sum())
        misfits = words + int((self._dated & (style == TEXT)).sum())
        for j, seen in self._levels.items():
            if style[j] >= DATE:
                # Copies of the whole row do not count: pasted tables repeat their header.
                own = 0 if self._worded[at] else self._copies[text]
                again = seen[text[j]] > own or self._copies[text] > max(2, len(self._rows) / 8)
                fits += again
                misfits += not again and j in self._repeating
        cells = [cell for cell, kind in zip(text, style, strict=True) if kind >= DATE]
        units = 2 * sum(bool(_UNIT.fullmatch(cell)) for cell in cells) > len(cells)
        numbers = self._value[at, style >= PLAIN]
        return _Fit(fits, misfits, words, int((style != BLANK).sum()), len(set(cells)), units, numbers)

    def header(self) -> int | None:
        """The grid row of the names, or None if the table starts without any."""
        best, best_at, first_at = None, None, 0
        for at in range(min(len(self._rows), SEARCHED_ROWS)):
            fit = self._fit(at)
            if best and self._is_import_row(at):
                # A survey's export has its short names first, then its questions, then a row for its own use.
                return int(self._rows[first_at])
            wide = 2 * fit.distinct >= self._usual_filled and fit.distinct >= min(2, self._usual_filled)
            fuller = best is None or fit.distinct > best.distinct
            is_data = fit.fits and fit.fits >= fit.misfits and fit.filled >= self._usual_filled
            only_words = fit.misfits and not fit.fits and not fit.units
            if wide and fuller and self._could_be_names(fit, at):
                best, best_at, first_at = fit, at, at
            elif is_data:
                break
            elif best and fit.distinct == best.distinct and only_words:
                # Of two rows that serve equally well, the lower one is nearer to the data.
                best, best_at = fit, at
        if best_at is None:
            # Names that repeat, or that leave most columns unnamed, still stand above the numbers.
            first = self._fit(0)
            return int(self._rows[0]) if first.misfits > first.fits and first.filled > 1 else None
        return int(self._rows[best_at])

    def _could_be_names(self, fit: _Fit, at: int) -> bool:
        if not fit.fits:
            return fit.misfits > 0 or (at + 1 < len(self._rows) and not len(fit.numbers)) or len(self._rows) == 1
        if fit.misfits >= fit.fits and fit.misfits > (fit.filled < self._usual_filled):
            return True
        # Names can be numbers: years, wavelengths, or 0, 1, 2.
        below = [self._fit(row).numbers for row in range(at + 1, min(at + 4, len(self._rows)))]
        if not below or not _ordered(fit.numbers):
            return False
        if all(_ordered(numbers) for numbers in below):
            return fit.words_among_numbers > 0 or (fit.misfits > 0 and fit.fits == len(fit.numbers) > 5)
        counting = len(fit.numbers) > 2 and np.array_equal(fit.numbers, np.arange(len(fit.numbers)))
        return counting or len(fit.numbers) > 8 or (fit.misfits > 0 and fit.fits <= len(fit.numbers))

    def _is_import_row(self, at: int) -> bool:
        """Whether every cell is in braces, as in the third row of a survey's export."""
        return all(cell.startswith("{") and cell.endswith("}") for cell in self._text[at] if cell)

    def has_plain_names(self, at: int) -> bool:
        """Whether one of the first rows has a different word above most columns of numbers, as only names do."""
        fit = self._fit(at)
        worded = fit.words_among_numbers > self._numeric.sum() / 2 and not len(fit.numbers)
        return bool(worded and fit.distinct == fit.filled >= self._usual_filled and not fit.units)

    def names_among_data(self) -> int | None:
        """The last of the first rows that looks like names, among rows that were taken as data."""
        found = [at for at in range(min(len(self._rows) // 2, 15)) if self.has_plain_names(at)]
        return int(self._rows[found[-1]]) if found and self._numeric.sum() > 1 else None

    def continuation(self, below: np.ndarray) -> np.ndarray:
        """Those of the grid rows ``below`` the names that hold their units, labels or types, or a line of dashes."""
        places = np.flatnonzero(np.isin(self._rows[:-1], below[:_MOST_HEADER_ROWS])).tolist()
        count = max((n for n, at in enumerate(places, 1) if self._is_import_row(at)), default=0)
        while count < len(places) and self._continues_header(places[count]):
            count += 1
        return below[:count]

    def holds_units(self, row: int) -> bool:
        """Whether this grid row, one of the ``continuation``, gives units rather than labels or types."""
        return bool(self._fit(int(np.searchsorted(self._rows, row))).units)

    def _continues_header(self, at: int) -> bool:
        if not "".join(self._text[at]).strip("-–—=_:"):
            return True
        fit = self._fit(at)
        if fit.fits or (self._style[at, self._numeric] >= PLAIN).any():
            return False
        # Among a few rows, a patient's categories may not come again, and so cannot show that the row is data.
        return fit.words_among_numbers > 0 if fit.units else fit.words_among_numbers > 1 and len(self._rows) > 10


def _ordered(numbers: np.ndarray) -> bool:
    steps = np.diff(numbers)
    return len(steps) > 0 and bool((steps > 0).all() or (steps < 0).all())
