"""Finding the column that says which rows belong to one patient.

A name such as "patient" settles it. Without one, the values must behave like labels. The strongest sign is that rows
which share a value are alike in other columns while rows with neighbouring values are not: a measurement changes
smoothly with what it is related to, and a label does not.
"""

import re
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy.special import chdtr

from fusion_core.tables.coding import Coded
from fusion_core.tables.guards import vocabulary
from fusion_core.tables.guards.identifiers import holds_readings
from fusion_core.tables.read.column_types import FEW_VALUES

# Sets of more rows than this are categories, such as hospitals, unless the name or their likeness says otherwise.
SMALL_SET = 12
_WITNESSES, _SUSPECTS = 40, 60
_STEM = re.compile(r"(.*[^\W_])[-_./ #]+[^\W\d_]{0,9}\d{1,3}|(.*\d)[-_./ ]?[^\W\d_]{1,5}\d{0,2}")


def find_patient_column(columns: dict[str, Coded], identifiers: Sequence[str], first: str) -> str | None:
    """The repeating identifier that best stands for the patient, if there is one."""
    repeating = [column for column in columns.values() if 2 < column.distinct < column.filled]
    by_name = [column for column in repeating if named_as_label(column)]
    if by_name:
        # Of nested identifiers, such as patient and admission, the coarser keeps more together.
        return min(by_name, key=lambda c: (not vocabulary.names_person(c.name), -c.filled + c.distinct)).name
    witnesses = _Witnesses(columns, identifiers)
    suspects = [column for column in repeating if column.name not in identifiers and _could_be_label(column)]
    if len(suspects) > _SUSPECTS:
        # Among thousands of counts, some would pass any test by chance.
        text = [column for column in suspects if column.numbers is None]
        suspects = [*text[:_SUSPECTS], *suspects[:3], *suspects[-3:]]
    scores = {c.name: (_evidence(c, witnesses, c.name == first), c.numbers is None, c.distinct) for c in suspects}
    best = max(scores, key=scores.__getitem__, default=None)
    if best is not None and scores[best][0] >= 3:
        # A patient's age behaves like a label too, but the true label determines it.
        finer = [c for c in suspects if scores[c.name][0] >= 1.5 and _determines(c, columns[best])]
        plain_number = columns[best].numbers is not None and not _serial(columns[best])
        return max(finer, key=lambda c: c.distinct).name if finer and plain_number else best
    return next((column.name for column in repeating if column.name in identifiers), None)


def named_as_label(column: Coded) -> bool:
    """Whether the name says that a column, which may repeat, labels patients or their records."""
    if column.distinct < 3 or (column.numbers is not None and not column.whole):
        return False
    if not vocabulary.names_identifier(column.name):
        return False
    if vocabulary.is_doubtful(column.name):
        return column.numbers is None and column.distinct >= FEW_VALUES
    if vocabulary.names_person(column.name):
        return column.distinct > 4 or (column.numbers is None and _one_pattern(column))
    if column.distinct < FEW_VALUES:
        return False
    size = column.filled / column.distinct
    if vocabulary.mentions(column.name, vocabulary.CATEGORY):
        return size < 3
    return size <= 50 or column.name.casefold() == "id"


def _determines(fine: Coded, coarse: Coded) -> bool:
    both = (fine.codes >= 0) & (coarse.codes >= 0)
    pairs = fine.codes[both].astype(np.int64) * coarse.distinct + coarse.codes[both]
    return fine.distinct > coarse.distinct and len(np.unique(pairs)) == len(np.unique(fine.codes[both]))


def _could_be_label(column: Coded) -> bool:
    if column.distinct < FEW_VALUES or 2 * column.filled < len(column.codes):
        return False
    if column.numbers is not None and (not column.whole or column.numbers[0] < 0):
        return False
    size = column.filled / column.distinct
    if column.counts.max() > max(8 * size, 0.02 * column.filled) or size > 4 * column.distinct:
        return False
    if vocabulary.mentions(column.name, vocabulary.MEASUREMENT):
        return False
    # In some countries a "hospital number" is the patient's.
    numbered = vocabulary.mentions(column.name, vocabulary.NUMBER) and column.distinct > 30 and size < 5
    return numbered or not vocabulary.mentions(column.name, vocabulary.CATEGORY)


def _evidence(column: Coded, witnesses: "_Witnesses", first: bool) -> float:
    """Points for behaving like a patient's label. Three are enough."""
    counts, size = column.counts, column.filled / column.distinct
    alike = witnesses.alike(column)
    if size > SMALL_SET:
        return 3 + alike if alike >= 2 and (column.numbers is None or _serial(column)) else 0
    codes = column.codes[column.codes >= 0]
    in_runs = size > 1.2 and np.count_nonzero(np.diff(codes)) < 1.1 * column.distinct
    # Visits are planned, so their numbers vary less than chance would have it; a measurement's counts vary more.
    spread = ((counts - size) ** 2).sum() / max(size - 1, 0.01)
    even = size > 1.5 and chdtr(column.distinct - 1, spread) < 1e-4
    points = min(2 * alike, 4) + alike / 100 + in_runs + 1.5 * even + 0.5 * first
    points += vocabulary.names_number(column.name) or vocabulary.names_identifier(column.name)
    if column.numbers is None:
        if holds_readings(column):
            return 0
        many = column.distinct >= 20 and size <= 8
        # Diagnoses and drugs come in many small sets too, so that alone is not enough.
        return points + (1.5 + many if _one_pattern(column) else 1 + (many and size <= 4))
    numbers = column.numbers
    if column.distinct < 30 and numbers[-1] < 100 and not (alike or in_runs):
        return 0
    span = (numbers[-1] - numbers[0]) / np.gcd.reduce(np.diff(numbers).astype(np.int64), initial=0).clip(1) + 1
    if _serial(column):
        # Values drawn at random would leave gaps in the series.
        gapless = span == column.distinct and (
            span * np.exp(-size) > 5 or (span >= 30 and size <= 6 and spread < 2.5 * span)
        )
        return points + 1.5 + gapless + 0.5 * (gapless and span * np.exp(-size) > 5)
    if numbers[0] >= 1e4 and span > 20 * column.filled and size > 1.3 and (numbers % 10 == 0).mean() < 0.5:
        return points + 3
    sparse = span > 3 * column.filled and size > 1.5
    return points + 1.5 * sparse - (not even and not in_runs)


def _serial(column: Coded) -> bool:
    """Numbers handed out in turn, from 0, 1, 101, 1001 or anything too large to be a count or a year."""
    numbers = column.numbers
    if numbers is None or column.distinct < 0.7 * (numbers[-1] - numbers[0] + 1):
        return False
    return bool(numbers[0] <= 1 or numbers[0] > 2100 or (numbers[0] % 100 <= 1 and not 1800 < numbers[0] < 2100))


def _one_pattern(column: Coded) -> bool:
    """Codes such as P017 or 3fa85f64, and not words."""
    sample = column.levels[:: max(1, column.distinct // 200)]
    return sum(any(map(str.isdigit, level)) and len(level) > 1 for level in sample) > 0.8 * len(sample)


class _Witnesses:
    """The other columns, as ranks or levels, in the rows that are not plain copies of each other."""

    def __init__(self, columns: dict[str, Coded], identifiers: Sequence[str]) -> None:
        usable = [column for column in columns.values() if column.distinct > 1 and column.name not in identifiers]
        spaced = np.linspace(0, len(usable) - 1, min(len(usable), _WITNESSES)).astype(int)
        self._columns = [usable[position] for position in spaced]

    @cached_property
    def _codes(self) -> np.ndarray:
        return np.column_stack([column.codes for column in self._columns])

    @cached_property
    def _rows(self) -> np.ndarray:
        rng = np.random.default_rng(0)
        digests = self._codes @ rng.integers(1, 2**62, len(self._columns))
        return rng.permutation(np.unique(digests, return_index=True)[1])

    def alike(self, suspect: Coded) -> int:
        """How many columns are far more alike within the suspect's sets than between neighbouring sets."""
        rows = self._rows[suspect.codes[self._rows] >= 0]
        rows = rows[np.argsort(suspect.codes[rows], kind="stable")][:5000]
        same = np.diff(suspect.codes[rows]) == 0
        certainty = []
        for position, witness in enumerate(self._columns):
            codes = self._codes[rows, position]
            known = (codes[1:] >= 0) & (codes[:-1] >= 0)
            if witness is suspect or (known & same).sum() < 4 or (known & ~same).sum() < 4:
                continue
            pairs = np.stack([np.diff(codes), codes[1:] - self._codes[self._rows[: len(rows) - 1], position]])
            near, anywhere = np.abs(pairs) if witness.numbers is not None else pairs != 0
            within, between = near[known & same], near[known & ~same]
            if within.mean() < 0.5 * between.mean() and between.mean() > 0.6 * anywhere.mean():
                error = np.sqrt(near[known].var() * (1 / len(within) + 1 / len(between)))
                certainty.append((between.mean() - within.mean()) / error)
        # A small table cannot make one column convincing, but many can agree.
        sure, likely = (sum(z > least for z in certainty) for least in (4, 2.5))
        return int(likely if likely >= max(3, 0.15 * len(self._columns)) else sure)


def written_once(codes: np.ndarray) -> bool:
    """Whether an identifier stands in each patient's first row only, with blanks below it."""
    blanks, distinct = codes < 0, codes.max() + 1
    followed = np.count_nonzero(blanks[1:] & ~blanks[:-1])
    return bool(not blanks[0] and distinct == np.count_nonzero(~blanks) and followed >= max(3, 0.3 * distinct))


def filled_down(codes: np.ndarray) -> np.ndarray:
    """The codes with each blank replaced by the nearest code above it."""
    return codes[np.maximum.accumulate(np.where(codes < 0, 0, np.arange(len(codes))))]


def stem_of(identifier: str) -> str:
    """An identifier without its final counter: S01_3 gives S01."""
    parts = _STEM.fullmatch(identifier)
    return (parts[1] or parts[2]) if parts else identifier


def shares_stems(column: Coded) -> bool:
    """Whether the identifiers fall into many small sets that differ only in a final counter."""
    if column.numbers is not None or column.distinct < 0.9 * column.filled:
        return False
    stems = [stem_of(level) for level in column.levels]
    sizes = np.unique(stems, return_counts=True)[1]
    counters = {level[len(stem) :] for level, stem in zip(column.levels, stems, strict=True)}
    small = len(sizes) >= 8 and column.distinct >= 1.2 * len(sizes) and np.median(sizes) <= SMALL_SET
    return bool(small and len(counters) <= 3 * sizes.max())
