"""Where models go wrong: confusion matrices, ties, and the rows on which two models part."""

import numpy as np
import pandas as pd

from fusion_core.analysis import verdict
from fusion_core.analysis.results import Results
from fusion_core.metrics.measures import whole_counts


def confusion(results: Results, key: str, shares: bool = False) -> pd.DataFrame:
    """True class by predicted class: mean counts over the repeats, rounded, or shares of each true class."""
    mean = results.evaluation.judging(results.model(key)).counts(results.predicted(key)).matrix.mean(axis=0)
    totals = mean.sum(axis=1, keepdims=True)
    values = mean / np.where(totals > 0, totals, np.nan) if shares else whole_counts(mean)
    return pd.DataFrame(values, pd.Index(results.classes, name="True class"), results.classes)


def confusion_table(results: Results, keys: list[str]) -> pd.DataFrame:
    """The counts of several models, one row a cell."""
    cells = [
        (results.model(key).label, true, predicted, count)
        for key in keys
        for (true, predicted), count in confusion(results, key).stack().items()
    ]
    return pd.DataFrame(cells, columns=["Model", "True class", "Predicted class", "Rows"])


def _per_repeat(results: Results, rows: np.ndarray) -> int:
    return round(rows.sum() / len(results.evaluation.repeats))


def ties(results: Results, key: str) -> int:
    """How many rows, in a mean repeat, had two classes with equal top support."""
    return _per_repeat(results, results.evaluation.held_out(results.model(key)).ties)


def mended_and_added(results: Results, key: str, reference: str) -> tuple[int, int]:
    """How many of the reference's mistakes a model mended, and how many it added, in a mean repeat."""
    mended, added = verdict.mended_and_added(results, key, reference)
    return round(mended), round(added)


def changed_rows(results: Results, key: str, reference: str, repeat: int) -> pd.DataFrame:
    """The rows of one repeat that either model got wrong, indexed by their position in the dataset."""
    evaluation, names = results.evaluation, np.array(results.classes, dtype=object)
    at = evaluation.repeats[repeat]
    truth, ours, theirs = evaluation.truth[at], results.predicted(key)[at], results.predicted(reference)[at]
    changes = ["mended", "broke", "both wrong"]
    table = pd.DataFrame(
        {
            "Change": pd.Categorical(np.select([ours == truth, theirs == truth], changes[:2], changes[2]), changes),
            "True class": names[truth],
            "Fusion said": names[ours],
            "Compared with": names[theirs],
        },
        index=evaluation.rows[at],
    )
    return table[(ours != truth) | (theirs != truth)].sort_index().sort_values("Change", kind="stable")
