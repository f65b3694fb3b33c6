"""Columns that describe the record and not the case: row numbers, identifiers, dates and free text."""

import re

import numpy as np
import pandas as pd

from fusion_core.tables import vocabulary
from fusion_core.tables.coding import Coded
from fusion_core.tables.read.columns.number_columns import FEW_VALUES

# More columns of long numbers than this are counts or intensities, not identifiers.
_FEW_COLUMNS = 3
_READING = re.compile(r"[<>≤≥]?\d{1,3}([.,]\d+)? ?([/x×:+] ?\d{1,3}([.,]\d+)? ?)+\w*|[\d.,]+ \w+")


def holds_readings(column: Coded) -> bool:
    """Text such as 120/80, 3x4 or 6 months."""
    return all(map(_READING.fullmatch, column.levels[:50])) and not vocabulary.names_identifier(column.name)


def is_free_text(column: Coded) -> bool:
    """Sentences that seldom repeat."""
    if column.numbers is not None or column.distinct <= FEW_VALUES or 2 * column.distinct < column.filled:
        return False
    sample = column.levels[:: max(1, column.distinct // 200)]
    wordy = np.mean([level.count(" ") for level in sample]) > 2.5
    return bool(wordy) and not vocabulary.names_identifier(column.name)


def is_numbered_date(column: Coded) -> bool:
    """Dates saved as 20240131, or under a date's name as a spreadsheet's day number or as seconds since 1970."""
    numbers = column.numbers
    if numbers is None or not column.distinct or numbers[0] < 1000:
        return False
    if vocabulary.mentions(column.name, vocabulary.DATE):
        return not vocabulary.mentions(column.name, vocabulary.DURATION)
    if not column.whole or numbers[0] < 19000101 or numbers[-1] > 21001231 or vocabulary.names_identifier(column.name):
        return False
    days = pd.to_datetime(numbers.astype(np.int64).astype(str), format="%Y%m%d", errors="coerce")
    return bool(days.notna().all())


def looks_like_day_numbers(column: Coded) -> bool:
    """Whole numbers that all lie where a spreadsheet's dates from 2000 to 2040 do, as hardly any measurement does."""
    numbers = column.numbers
    if numbers is None or column.distinct <= FEW_VALUES or not 36_526 <= numbers[0] < numbers[-1] < 51_136:
        return False
    round_sums = (numbers % 10 == 0).all()
    return column.whole and not round_sums and not vocabulary.mentions(column.name, vocabulary.MEASUREMENT)


def is_counter(column: Coded) -> bool:
    """Row numbers, in order or shuffled, perhaps with some rows since deleted."""
    if column.numbers is None or column.distinct < max(column.filled, 6) or not column.whole:
        return False
    density = column.distinct / (column.numbers[-1] - column.numbers[0] + 1)
    steps = np.diff(column.codes[column.codes >= 0])
    if (steps > 0).all() or (steps < 0).all():
        return density > 0.9 or (density > 0.3 and column.distinct >= 20)
    # So many different values so close together would not arise by chance.
    return (column.distinct >= 15 and density * column.distinct > 25) or (density == 1 and column.numbers[0] <= 1)


def find_identifiers(columns: dict[str, Coded], first: str) -> dict[str, str]:
    """The columns that label rows, each with the reason. ``first`` is the table's first column."""
    reasons, long_numbers = {}, []
    for name, column in columns.items():
        if column.distinct < 4 or column.distinct < 0.8 * column.filled:
            continue
        if column.numbers is None:
            unique = column.distinct == column.filled and vocabulary.names_identifier(name)
            if unique or (column.distinct > FEW_VALUES and not holds_readings(column)):
                reasons[name] = "nearly every row has its own text"
        elif not column.whole:
            continue
        elif _named(column, name == first):
            reasons[name] = "its name says so, and nearly every row has its own number"
        elif is_counter(column) and not vocabulary.mentions(name, vocabulary.MEASUREMENT):
            reasons[name] = "it numbers the rows"
        elif _long_numbers(column, name == first):
            long_numbers.append(name)
    if len(long_numbers) <= _FEW_COLUMNS:
        reasons |= dict.fromkeys(long_numbers, "nearly every row has its own long number")
    return reasons


def _named(column: Coded, first: bool) -> bool:
    if vocabulary.names_identifier(column.name):
        return first or not vocabulary.is_doubtful(column.name) or column.distinct == column.filled > 50
    return first and vocabulary.names_number(column.name)


def _long_numbers(column: Coded, first: bool) -> bool:
    numbers = column.numbers
    if numbers is None or column.distinct <= FEW_VALUES or numbers[0] < 1000:
        return False
    if (numbers % 10 == 0).mean() > 0.5 or vocabulary.mentions(column.name, vocabulary.MEASUREMENT):
        return False
    low, high = np.quantile(numbers, [0.1, 0.9])
    return bool(high < 10 * low and low >= (1e5 if first else 1e7))
