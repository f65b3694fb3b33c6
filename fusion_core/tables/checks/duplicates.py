"""Rows with the same features, and whether they are copies or coincidences."""

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.special import bdtrc

_COLUMNS_WEIGHED = 300


def equal_rows(values: np.ndarray) -> np.ndarray:
    """A number for each row of [rows, columns], shared by equal rows. Two gaps are equal."""
    plain = np.where(np.isnan(values), np.inf, values + 0.0)
    return pd.factorize(np.array([row.tobytes() for row in plain], dtype=object))[0]


def copied(values: np.ndarray, sets: np.ndarray) -> np.ndarray:
    """Which rows have a twin that chance does not explain.

    The table must be fine enough for even one equal pair to be unlikely, were its columns independent, and the row
    must not consist of common values, as one that is all zeros or all gaps does.
    """
    _, firsts, sizes = np.unique(sets, return_index=True, return_counts=True)
    distinct = len(firsts)
    if distinct == len(sets) or distinct < 3:
        return np.zeros(len(sets), bool)
    if distinct >= 30 and sizes.min() > 1 and np.median(sizes) == sizes.min():
        # The whole table was pasted more than once.
        return np.ones(len(sets), bool)
    pairs = distinct * (distinct - 1) / 2
    expected_pairs, expected_twins = np.log(pairs), np.full(distinct, np.log(distinct))
    for column in values[firsts, :: -(-values.shape[1] // _COLUMNS_WEIGHED)].T:
        _, at, counts = np.unique(column, return_inverse=True, return_counts=True)
        expected_pairs += np.log(max((counts * (counts - 1)).sum() / 2, 1) / pairs)
        expected_twins += np.log(counts[at] / distinct)
    return ((sizes > 1) & (expected_twins < np.log(0.05)) & (expected_pairs < np.log(0.01)))[sets]


def shared_beyond_chance(sets: np.ndarray, first: int) -> bool:
    """Whether equal pairs link the ``first`` rows to the rest far more often than they occur within either part.

    Chance pairs rows without regard to their part, however coarse the table is.
    """
    sizes, in_first = np.bincount(sets), np.bincount(sets[:first], minlength=sets.max() + 1)
    pairs, across = int((sizes == 2).sum()), int(((sizes == 2) & (in_first == 1)).sum())
    chance = 2 * first * (len(sets) - first) / (len(sets) * (len(sets) - 1))
    return bool(across * (1 - chance) > 3 * (pairs - across) * chance and bdtrc(across - 1, pairs, chance) < 1e-4)


def join(groups: np.ndarray | None, sets: np.ndarray, copies: np.ndarray) -> np.ndarray:
    """Number what must stay together: a patient's rows, a row and its copies, and whatever links them."""
    count = len(sets)
    patients = np.arange(count) if groups is None else groups
    links = coo_array((np.ones(copies.sum()), (patients[copies], count + sets[copies])), shape=(2 * count, 2 * count))
    component = connected_components(links, directed=False)[1]
    return np.unique(component[patients], return_inverse=True)[1].astype(np.int64)
