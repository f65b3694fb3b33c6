"""Which columns hold numbers, judged by their values and never by their names."""

from collections import Counter

import numpy as np

from fusion_core.tables.read.cells import BOUND, CODE, DATE, EXCUSE, NEGATED, OPEN, PLAIN, TEXT, UNIT, matches, unit_of
from fusion_core.tables.read.layout.body import Body

# Up to this many different numbers may well be codes for categories.
FEW_VALUES = 10

_LIMIT = r"(the )?((lower |upper )?(detection |quantification )?limits?( of \w+)?|detection|range|[lu]?lo[dq]|m?dl)"
_TOO_LOW = (
    rf"(?i)^((target |rna |dna )?(not|non|none|un)[ -]?detect(ed|able)?|(below|under|<) ?{_LIMIT}|b(lq|ql|dl|lod)|tnd|"
    r"neg(ative|ativ|\.)?|nicht nachweisbar|n\. ?n\.|ind[ée]tectable|non? d[ée]tect(é|ado|able)|"
    r"μη ανιχνε[υύ]σιμ[οη]|αρνητικ[οό])$"
)
_TOO_HIGH = rf"(?i)^((above|over|>) ?{_LIMIT}|alq|tntc)$"


def find_number_columns(body: Body, value: np.ndarray, style: np.ndarray, marks: np.ndarray) -> np.ndarray:
    """Which of the columns of these cells [rows, columns] hold numbers. An empty one does."""
    numbers = (style >= PLAIN).any(axis=0)
    words = ((style >= EXCUSE) & (style < PLAIN)).any(axis=0)
    numeric = np.asarray(numbers | ~(style >= EXCUSE).any(axis=0))
    for j in np.flatnonzero(numbers & (words | (marks & (CODE | BOUND | UNIT | NEGATED)).any(axis=0))).tolist():
        numeric[j] = _holds_numbers(body, j, value[:, j], style[:, j], marks[:, j])
    return numeric


def beyond_the_assay(body: Body, j: int, style: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The cells that say in words that there was too little to measure, and those that say too much."""
    low, high = style == TEXT, style == TEXT
    if low.any():
        words = body.text(j, low).dictionary_encode()
        at = words.indices.to_numpy()
        low[low.copy()], high[high.copy()] = (matches(words.dictionary, p)[at] for p in (_TOO_LOW, _TOO_HIGH))
    return low, high


def is_measured(numbers: np.ndarray) -> bool:
    """Whether some distinct numbers are too many, too large or too fine to be grades."""
    return len(numbers) > FEW_VALUES or (len(numbers) > 2 and bool(numbers.max() > FEW_VALUES or (numbers % 1).any()))


def below_all(numbers: np.ndarray) -> float:
    """The value for "not detected" beside some distinct numbers in ascending order: 0, if that is below them all."""
    return 0.0 if numbers[0] > 0 else float(numbers[0] - np.diff(numbers).min())


def stray_units(body: Body, j: int, style: np.ndarray, marks: np.ndarray) -> np.ndarray:
    """Cells with a unit, but for the one unit that most of the column has."""
    stray = (marks & UNIT > 0) & (style >= PLAIN)
    if stray.any():
        cells = body.text(j, stray).dictionary_encode()
        units = np.array([unit_of(cell) for cell in cells.dictionary.to_pylist()], object)[cells.indices.to_numpy()]
        usual, count = Counter(units).most_common(1)[0]
        if count > 0.8 * ((style >= PLAIN) & ((marks & OPEN == 0) | stray)).sum():
            stray[stray] = units != usual
    return stray


def _holds_numbers(body: Body, j: int, value: np.ndarray, style: np.ndarray, marks: np.ndarray) -> bool:
    """Whether a column that has more than plain numbers holds measurements, and not labels or grades."""
    if (marks & CODE).any() and not (value % 1 > 0).any() and not _padded_measurements(value[style >= PLAIN]):
        return False

    stray = stray_units(body, j, style, marks)
    number, odd = (style >= PLAIN) & ~stray, (style == TEXT) | (style == DATE) | stray
    distinct = np.unique(value[number])
    few = len(distinct) <= FEW_VALUES
    if few:
        # Among a few grades, "2+" is a grade of its own.
        number, odd = number & (marks & OPEN == 0), odd | (marks & OPEN > 0)
    beyond = np.logical_or(*beyond_the_assay(body, j, style)) & is_measured(distinct)
    odd &= ~beyond
    words, filled = Counter(body.text(j, odd).to_pylist()), (number | odd | beyond).sum()

    if not few:
        return bool(odd.sum() <= 0.3 * filled or (len(words) <= 5 and number.sum() >= 0.2 * filled))
    bracketed_among_words = (marks & NEGATED).any() and odd.any()
    if (
        bracketed_among_words
        or _none_is_a_grade(body, j, value[number], style)
        or _bounds_are_grades(value, number, marks)
    ):
        return False
    slips = odd.sum() <= max(1, 0.2 * filled) and max(words.values(), default=0) <= max(2, 0.01 * filled)
    return bool((slips or _one_excuse(distinct, words)) and number.sum() > odd.sum())


def _bounds_are_grades(value: np.ndarray, number: np.ndarray, marks: np.ndarray) -> bool:
    """Among a few grades, ">2" used again and again is a grade too."""
    bound = number & (marks & BOUND > 0)
    return bool(2 * bound.sum() > number.sum() or np.isin(value[bound], value[number & ~bound]).sum() > 2)


def _one_excuse(numbers: np.ndarray, words: Counter[str]) -> bool:
    """Beside a count that runs from 0, a single phrase in any language says that it is not known."""
    phrase = next(iter(words))
    worded = len(words) == 1 and len(phrase) > 3 and not any(map(str.isdigit, phrase))
    return worded and len(numbers) > 5 and numbers[0] == 0


def _padded_measurements(numbers: np.ndarray) -> bool:
    """Whether whole numbers with zeros in front, as 013, are measurements in a field of fixed width.

    Labels would be nearly all different, or count up from 1, or come in blocks, or be few and scattered.
    """
    distinct, counts = np.unique(numbers, return_counts=True)
    if not FEW_VALUES < len(distinct) < 0.9 * len(numbers) or distinct[-1] > 9999:
        return False
    low, high = np.quantile(distinct, [0.1, 0.9])
    density = 0.8 * len(distinct) / (high - low + 1)
    counting = distinct[0] == 1 and len(distinct) > 0.9 * distinct[-1]
    blocks = np.count_nonzero(np.diff(numbers)) < len(distinct)
    return not counting and not blocks and bool(density > 0.25 or (counts == 1).mean() > 0.3)


def _none_is_a_grade(body: Body, j: int, numbers: np.ndarray, style: np.ndarray) -> bool:
    """Beside grades that start at 1, "None" is the lowest grade. Beside a 0 it can only be a gap."""
    if numbers.min(initial=np.inf) != 1 or (numbers % 1).any():
        return False
    return any(cell.casefold() in ("none", "nil") for cell in body.text(j, style == EXCUSE).unique().to_pylist())
