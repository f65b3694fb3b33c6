"""How well one column alone tells the outcome, as an AUC that is worked out from counts, with no model."""

import numpy as np

from fusion_core.tables.coding import Coded

# A column with more numbers than this is cut into so many ranges of about equal size.
RANGES = 6
# In a class of fewer rows, some column stands out by chance.
FEWEST_IN_CLASS = 10


def strength(column: Coded, labels: np.ndarray, weights: np.ndarray | None = None, ordered: bool = True) -> float:
    """From 0.5 (tells nothing) to 1 (tells all), for the class that the column tells best from the others.

    It is the better of two readings. One ranks the rows by their value, if the values are ``ordered``. The other
    groups them by category or range, with the gaps as one more group. With follow-up, ``weights`` are those that allow
    for censoring.
    """
    counts = crosstab(column, labels, weights)
    sizes = counts.sum(axis=0)
    judged = (sizes >= min(FEWEST_IN_CLASS, sizes.max())) & (sizes > 0) & (sizes < sizes.sum())
    if len(sizes) == 2:
        # Both classes give the same answer.
        judged[1] &= not judged[0]
    groups = _in_ranges(counts) if ordered and column.distinct > RANGES else counts
    best = 0.5
    for label in np.flatnonzero(judged).tolist():
        best = max(best, _grouped_auc(*_against_others(groups, label)))
        if ordered or column.distinct <= 2:
            best = max(best, _ranked_auc(*_against_others(counts, label)))
    return min(1.0, best)


def crosstab(column: Coded, labels: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """Counts [1 + distinct values, classes]. The first row counts the missing cells."""
    classes = int(labels.max(initial=0)) + 1
    cells = (column.codes + 1).astype(np.int64) * classes + labels
    return np.bincount(cells, weights, minlength=(column.distinct + 1) * classes).reshape(-1, classes)


def _against_others(counts: np.ndarray, label: int) -> tuple[np.ndarray, np.ndarray]:
    return counts[:, label], counts.sum(axis=1) - counts[:, label]


def _lead(inside: np.ndarray, outside: np.ndarray) -> float:
    """From counts in rising order: the pairs in which the class's row is the higher, less those where it is lower."""
    below = outside.cumsum() - outside
    above = outside.sum() - outside.cumsum()
    return float(inside @ (below - above))


def _ranked_auc(inside: np.ndarray, outside: np.ndarray) -> float:
    """The AUC of the values, in whichever direction is better. A gap ties with every row."""
    return 0.5 + abs(_lead(inside[1:], outside[1:])) / float(2 * inside.sum() * outside.sum())


def _in_ranges(counts: np.ndarray) -> np.ndarray:
    """The counts of the gaps, and then of each range of values."""
    rows = counts[1:].sum(axis=1)
    if not rows.any():
        return counts[:1]
    position = (rows.cumsum() - rows / 2) / rows.sum()
    ranges = np.minimum((position * RANGES).astype(int), RANGES - 1)
    starts = np.flatnonzero(np.diff(ranges, prepend=-1))
    return np.vstack([counts[:1], np.add.reduceat(counts[1:], starts)])


def _grouped_auc(inside: np.ndarray, outside: np.ndarray) -> float:
    """The AUC of each group's share of the class, less what so many groups would reach by chance.

    Chance adds about one to the chi-squared statistic for each group, and the AUC's lead over 0.5 grows as the
    statistic's square root. So a column with a category for every row comes out at 0.5, not at 1.
    """
    occurs = inside + outside > 0
    inside, outside = inside[occurs], outside[occurs]
    rows = inside + outside
    shares, overall = inside / rows, inside.sum() / rows.sum()
    chi_squared = rows @ (shares - overall) ** 2 / (overall * (1 - overall))
    by_chance = len(rows) - 1
    if chi_squared <= by_chance or not by_chance:
        return 0.5
    order = np.argsort(shares, kind="stable")
    lead = _lead(inside[order], outside[order]) / (2 * inside.sum() * outside.sum())
    return float(0.5 + lead * np.sqrt(1 - by_chance / chi_squared))
