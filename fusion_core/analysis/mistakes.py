"""Where models go wrong: confusion matrices, their rates, ties, and the rows on which two models part.

Every count is a mean count: the rows' weights, summed in each repeat and averaged over the repeats, and never rounded.
"""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from fusion_core.analysis.results import Results
from fusion_core.metrics.measures import MEASURES, Counts

RATES = ("sensitivity", "specificity", "precision", "npv")
CHANGES = ("corrected", "newly wrong", "both wrong")


def confusion(results: Results, key: str, shares: bool = False) -> pd.DataFrame:
    """True class by predicted class: mean counts, or shares of each true class."""
    mean = results.evaluation.judging(results.model(key)).counts(results.predicted(key)).matrix.mean(axis=0)
    totals = mean.sum(axis=1, keepdims=True)
    values = mean / np.where(totals > 0, totals, np.nan) if shares else mean
    return pd.DataFrame(values, pd.Index(results.classes, name="true"), results.classes)


def confusion_table(results: Results, keys: list[str]) -> pd.DataFrame:
    """The counts of several models, one row a cell: ``label``, ``true_class``, ``predicted_class``, ``rows``."""
    cells = [
        (results.model(key).label, true, predicted, count)
        for key in keys
        for (true, predicted), count in confusion(results, key).stack().items()
    ]
    return pd.DataFrame(cells, columns=["label", "true_class", "predicted_class", "rows"])


def rate_table(results: Results, keys: Iterable[str], of_class: int | None = None) -> pd.DataFrame:
    """``RATES`` as they follow from ``confusion``, shaped like ``Results.table``.

    That table averages each repeat's own predictive values, which may differ from these in the last digit.
    """
    rows = {}
    for model in map(results.model, keys):
        counts = Counts(confusion(results, model.key).to_numpy()[None])
        row: dict[str, object] = {"label": model.label, "kind": model.kind}
        for key in RATES:
            found = results.evaluation.judging(model).rate(
                MEASURES[key], results.predicted(model.key), counts, of_class
            )
            row |= dict(zip((key, f"{key}_low", f"{key}_high"), found, strict=True))
        rows[model.key] = row
    return pd.DataFrame.from_dict(rows, "index").rename_axis("key")


def ties(results: Results, key: str) -> float:
    """The mean count of rows on which two classes had equal top support."""
    evaluation, model = results.evaluation, results.model(key)
    return float(evaluation.judging(model).tested.each @ evaluation.held_out(model).ties) / len(evaluation.repeats)


def changed_rows(results: Results, key: str, reference: str, repeat: int) -> pd.DataFrame:
    """The rows of one repeat that either model got wrong, indexed by their position in the dataset.

    The columns are ``change`` (one of ``CHANGES``), ``true_class``, ``fusion_said``, ``reference_said`` and, with
    follow-up, ``weight``. A row whose outcome is not known, or on which either model abstained, is left out.
    """
    evaluation, names = results.evaluation, np.array(results.classes, dtype=object)
    at = evaluation.repeats[repeat]
    each = evaluation.judging(results.model(key), results.model(reference)).tested.each[at]
    truth, ours, theirs = evaluation.truth[at], results.predicted(key)[at], results.predicted(reference)[at]
    table = pd.DataFrame(
        {
            "change": pd.Categorical(np.select([ours == truth, theirs == truth], CHANGES[:2], CHANGES[2]), CHANGES),
            "true_class": names[truth],
            "fusion_said": names[ours],
            "reference_said": names[theirs],
            **({"weight": each} if evaluation.tested.follow_up else {}),
        },
        index=evaluation.rows[at],
    )
    return table[((ours != truth) | (theirs != truth)) & (each > 0)].sort_index().sort_values("change", kind="stable")
