"""What a column that labels patients looks like: its name, the form of its values, and how they repeat."""

import re

import numpy as np
import pyarrow as pa
from scipy.special import chdtr

from fusion_core.tables import vocabulary
from fusion_core.tables.coding import Coded, code_text
from fusion_core.tables.read.columns.number_columns import FEW_VALUES

# Sets of more rows than this are categories, such as hospitals, unless the name or their likeness says otherwise.
SMALL_SET = 12
_STEM = re.compile(r"(.*[^\W_])[-_./ #]+[^\W\d_]{0,9}\d{1,3}|(.*\d)[-_./ ]?[^\W\d_]{1,5}\d{0,2}")


def named_as_label(column: Coded) -> bool:
    """Whether the name says that a column, which may repeat, labels patients or their records."""
    if column.distinct < 3 or (column.numbers is not None and not column.whole):
        return False
    if not vocabulary.names_identifier(column.name):
        return False
    if vocabulary.is_doubtful(column.name):
        return column.numbers is None and column.distinct >= FEW_VALUES
    if vocabulary.names_person(column.name):
        return column.distinct > 4 or (column.numbers is None and has_one_pattern(column))
    if column.distinct < FEW_VALUES:
        return False
    size = column.filled / column.distinct
    if vocabulary.mentions(column.name, vocabulary.CATEGORY):
        return size < 3
    return size <= 50 or column.name.casefold() == "id"


def is_code(column: Coded) -> bool:
    """Values that look handed out and not measured: P017, 1001 and on, 750931, or site and number as 2.07."""
    numbers = column.numbers
    if vocabulary.names_identifier(column.name) and not vocabulary.is_doubtful(column.name):
        return not vocabulary.is_personal_name(column.name)
    if numbers is None:
        return has_one_pattern(column)
    if vocabulary.mentions(column.name, vocabulary.MEASUREMENT) or numbers[0] < 0 or column.distinct < 8:
        return False
    if column.whole:
        long = numbers[0] >= 1e4 and numbers[-1] < 30 * numbers[0] and (numbers % 10 == 0).mean() < 0.5
        # Scores and counts from 0 pile up somewhere, where patients have about as many rows as each other.
        return bool(long or (is_serial(column) and (column.distinct >= 30 or comes_in_runs(column) or is_even(column))))
    fractions = (numbers % 1).round(6)
    counted_within = fractions.min() > 0 and fractions.max() <= 0.5 and numbers[-1] // 1 > numbers[0] // 1 >= 1
    return bool(column.distinct >= 15 and counted_within)


def is_serial(column: Coded) -> bool:
    """Numbers handed out in turn, from 0, 1, 101, 1001 or anything too large to be a count or a year."""
    numbers = column.numbers
    if numbers is None or column.distinct < 0.7 * (numbers[-1] - numbers[0] + 1):
        return False
    return bool(numbers[0] <= 1 or numbers[0] > 2100 or (numbers[0] % 100 <= 1 and not 1800 < numbers[0] < 2100))


def has_one_pattern(column: Coded) -> bool:
    """Codes such as P017 or 3fa85f64, and not words."""
    sample = column.levels[:: max(1, column.distinct // 200)]
    return sum(any(map(str.isdigit, level)) and len(level) > 1 for level in sample) > 0.8 * len(sample)


def comes_in_runs(column: Coded) -> bool:
    changes = np.count_nonzero(np.diff(column.codes[column.codes >= 0]))
    return bool(column.filled > 1.2 * column.distinct and changes < 1.1 * column.distinct)


def spread_of_sizes(column: Coded) -> float:
    size = column.filled / column.distinct
    return float(((column.counts - size) ** 2).sum() / max(size - 1, 0.01))


def is_even(column: Coded) -> bool:
    """Visits are planned, so their numbers vary less than chance would have it; a measurement's counts vary more."""
    return bool(column.filled > 1.5 * column.distinct and chdtr(column.distinct - 1, spread_of_sizes(column)) < 1e-4)


def determines(fine: Coded, coarse: Coded) -> bool:
    both = (fine.codes >= 0) & (coarse.codes >= 0)
    pairs = fine.codes[both].astype(np.int64) * coarse.distinct + coarse.codes[both]
    return fine.distinct > coarse.distinct and len(np.unique(pairs)) == len(np.unique(fine.codes[both]))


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


def stems_of(column: Coded) -> Coded:
    """A column of identifiers without their final counters."""
    stems = [*map(stem_of, column.levels), None]
    return code_text(column.name, pa.array(stems, pa.string()).take(column.codes % len(stems)))


def shares_stems(column: Coded, usual_size: float = SMALL_SET) -> bool:
    """Whether the identifiers fall into many sets, of at most the ``usual_size``, that differ only in a counter."""
    if column.numbers is not None or column.distinct < 0.9 * column.filled:
        return False
    if not any(map(_STEM.fullmatch, column.levels[:: max(1, column.distinct // 500)])):
        return False
    stems = [stem_of(level) for level in column.levels]
    sizes = np.unique(stems, return_counts=True)[1]
    counters = {level[len(stem) :] for level, stem in zip(column.levels, stems, strict=True)}
    small = len(sizes) >= 8 and column.distinct >= 1.2 * len(sizes) and np.median(sizes) <= usual_size
    return bool(small and len(counters) <= 3 * sizes.max())
