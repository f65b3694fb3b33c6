"""Numbers that stand for "missing", known by their form and by their distance from the real values."""

import re

import numpy as np

from fusion_core.findings import Finding, Remedy
from fusion_core.tables.spelling import number_text, short_number
from fusion_core.tables.table import Table
from fusion_core.tables.wording import counted, listed, quoted

# 99, 998, 991, 9990, 888, 7777, 999.9: a run of one high digit, or of nines with any last digit.
_HIGH = re.compile(r"9+\d|([6-9])\1+|9{2,}\.9+")
_NINES = (-99, -999, -9999, -99999, -999999, -99.9, -999.9, -9999.9, -99.99, -999.99)
_MOST_CODES = 12
# With this many different values, the spread of a column can be judged.
_MEASURED = 8
_LEAST_INTENSITY = 10_000


def has_code_form(value: float) -> bool:
    """Whether a number is written as codes are, whatever its column holds."""
    return bool(_HIGH.fullmatch(number_text(abs(value)))) or value in range(-9, 0)


def may_have_codes(values: np.ndarray) -> np.ndarray:
    """Which columns of ``values`` [rows, columns] are worth a search for certain codes."""
    lows, highs = np.fmin.reduce(values, axis=0), np.fmax.reduce(values, axis=0)
    return np.isin(lows, _NINES) | np.isin(-highs, _NINES[1:]) | np.isin(lows, (-98, -97, -998, -997))


def certain_codes(numbers: np.ndarray) -> np.ndarray:
    """Those of a column's distinct ``numbers``, in ascending order, that cannot be measurements.

    >>> certain_codes(np.array([-99, -95, 9.1, 12.5, 14.0]))
    array([-99., -95.])
    """
    low, rest, high = np.split(numbers, [_run(numbers, -66), len(numbers) - _run(numbers[::-1], 777)])
    if len(rest) < 2:
        return numbers[:0]
    far = 10 * np.abs(rest).max()
    below = np.isin(low, _NINES).any() or len(low) > 2
    below &= rest[0] >= 0 or bool((low <= -far).all())
    above = np.isin(-high, _NINES).any() and (high >= far).all()
    return np.concatenate([low if below else [], high if above else []])


def likely_codes(numbers: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Those of a column's distinct ``numbers``, in ascending order and with their ``counts``, that seem to be codes.

    >>> likely_codes(np.array([1.0, 2, 7, 9]), np.array([87, 83, 14, 16]))
    array([7., 9.])
    """
    if len(numbers) < 3:
        return numbers[:0]
    above = _high_codes(numbers, counts) or int(_stands_apart(numbers, counts))
    rest, tally = numbers[: len(numbers) - above], counts[: len(numbers) - above]
    below = _low_codes(rest, tally) or int(rest[0] < 0 and _stands_apart(rest[::-1], tally[::-1]))
    return np.concatenate([numbers[:below], numbers[len(numbers) - above :]])


def doubt_about_codes(table: Table, name: str, numbers: np.ndarray, counts: np.ndarray) -> Finding | None:
    """The finding on a column of numbers that was used as it is, though some of them seem to mean "missing"."""
    if f"{name}=" in table.options.missing or _is_compact(numbers):
        return None
    codes = likely_codes(numbers, counts)
    real = ~np.isin(numbers, codes)
    if _impossible_zero(numbers[real], counts[real]) and not _zero_is_spelt_out(table, name):
        real &= numbers != 0
    if real.all():
        return None
    values, rest = tuple(map(number_text, numbers[~real].tolist())), numbers[real]
    those, them = ("it means", "it") if len(values) == 1 else ("they mean", "them")
    message = (
        f"{quoted(name)} has {listed(values)} in {counted(counts[~real].sum(), 'row')}, well apart from its other "
        f"values ({short_number(rest[0])} to {short_number(rest[-1])}). "
        f'For now that counts as real. If {those} "not known", take {them} as missing.'
    )
    return Finding("missing_code", "warning", message, (Remedy("missing", (name,), values),))


def _is_compact(numbers: np.ndarray) -> bool:
    """A quick pass for most measurements: above zero, and with no gap among the largest values."""
    if len(numbers) <= 2 * _MOST_CODES or numbers[0] <= 0 or numbers[-1] >= 777:
        return False
    top = numbers[-_MOST_CODES - 1]
    return bool(numbers[-1] - top <= 0.5 * (top - numbers[0]))


def _run(end: np.ndarray, nearest: float) -> int:
    """How many numbers in a row, from one end of a column's, have a code's form and lie at ``nearest`` or beyond."""
    values = end[:_MOST_CODES].tolist()
    return next((n for n, value in enumerate(values) if value / nearest < 1 or not has_code_form(value)), len(values))


def _stands_apart(numbers: np.ndarray, counts: np.ndarray) -> bool:
    """Whether the last number, in whatever form, comes again and again far from a measurement's other values."""
    if counts[-1] < 3 or len(numbers) <= 2 * _MEASURED:
        return False
    gap, width = abs(numbers[-1] - numbers[-2]), abs(numbers[-2] - numbers[0])
    return bool(gap > (0.5 if abs(numbers[-1]) >= 66 and has_code_form(numbers[-1]) else 4) * width)


def _high_codes(numbers: np.ndarray, counts: np.ndarray) -> int:
    """How many of the largest numbers are codes."""
    top = numbers[-1]
    if top in (7, 8, 9) and not (numbers % 1).any():
        # Answers are numbered from 0 or 1 without a break, and the end of the scale is kept for those not given.
        answers = numbers[numbers < 7]
        unbroken = len(answers) > 1 and answers[0] in (0, 1) and answers[-1] - answers[0] == len(answers) - 1
        apart = unbroken and numbers[len(answers)] - answers[-1] > 3 and top == 9
        return len(numbers) - len(answers) if apart else 0
    for count in range(_run(numbers[::-1], 66), 0, -1):
        rest, first = numbers[:-count], numbers[-count]
        if len(rest) < 2:
            continue
        gap, width = first - rest[-1], rest[-1] - rest[0]
        # A long tail thins out, so a value that comes again and again needs less of a gap.
        heaped = counts[-count:].max() >= max(3, 3 * np.median(counts[:-count][-5:])) and first >= 777
        if gap > (2 * width if first < 100 else width) or (heaped and gap > 0.1 * first):
            return count
    return 0


def _low_codes(numbers: np.ndarray, counts: np.ndarray) -> int:
    """How many of the smallest numbers are codes."""
    for count in range(_run(numbers, -1), 0, -1):
        rest, last = numbers[count:], numbers[count - 1]
        if len(rest) < 2:
            continue
        gap, width = rest[0] - last, rest[-1] - rest[0]
        if rest[0] < 0:
            found = last <= -66 and gap > width
        elif last <= -7:
            found = True
        else:
            # -1 may be the honest end of a scale or of a difference, unless the other values keep well clear of it.
            step = np.diff(rest[:6]).mean()
            found = rest[0] > 0 and len(rest) >= _MEASURED and gap > max(5 * step, 0.15 * width)
        if found:
            return count
    return 0


def _impossible_zero(numbers: np.ndarray, counts: np.ndarray) -> bool:
    """Zeros far below a bell of values, or below an instrument's raw intensities, where they mean "not detected".

    Honest zeros, as of a dose or a count, have small values just above them.
    """
    if len(numbers) > 2 * _MEASURED and numbers[0] == 0 and numbers[1] >= _LEAST_INTENSITY:
        return True
    if len(numbers) <= 2 * _MEASURED or numbers[0] != 0 or counts[0] < 2 or counts[0] > 0.4 * counts.sum():
        return False
    others = np.repeat(numbers[1:], counts[1:])
    low, middle, high = np.quantile(others, [0.25, 0.5, 0.75])
    return bool(numbers[1] > 0.25 * middle and middle > 2 * (high - low) and middle > 3 * (middle - low))


def _zero_is_spelt_out(table: Table, name: str) -> bool:
    """Whether the zeros were words such as "not detected", or have a label."""
    spelt = table.spellings.get(name, {})
    rows = [row for row, cell in spelt.items() if cell.lstrip("< ")[:1].isalpha()]
    return bool((table.frame[name].reindex(rows) == 0).any())
