"""A model's performance within groups of rows: subgroups, and centres."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from fusion_core.analysis.calibration import flat, observed_and_expected
from fusion_core.analysis.results import Results, heard_rows
from fusion_core.analysis.tested import Tested
from fusion_core.findings import FusionError
from fusion_core.metrics.intervals import Z, holm, normal_test
from fusion_core.metrics.measures import MEASURES

SUBGROUP_RATES = ("accuracy", "sensitivity", "specificity")


def _groups(results: Results, key: str, groups: pd.Series) -> Iterator[tuple[str, np.ndarray, Tested]]:
    """Each group that was tested, with its rows. With follow-up it is weighted by its own censoring in each centre."""
    if groups is None or len(groups) != len(results.evaluation.cohort):
        raise FusionError("Give a group for each row in use, as dataset.centres and subgroups(dataset, column) do.")
    evaluation, (codes, names) = results.evaluation, pd.factorize(groups, sort=True)
    for code, name in enumerate(names):
        if not (inside := (codes[evaluation.rows] == code) & heard_rows(results, key)).any():
            continue
        rows = evaluation.only(inside, pooled=True)
        if everyone := evaluation.tested.follow_up:
            weights = np.zeros(len(inside))
            place = evaluation.split_of if evaluation.inference.apart else np.zeros(len(inside), int)
            for part in (inside & (place == one) for one in np.unique(place[inside])):
                follow_up = everyone.take(part)
                weights[part] = follow_up.weights() * follow_up.reached
            rows = Tested(replace(rows.tested, weights=weights), rows.inference, rows.split_of, rows.repeat_of)
        yield str(name), inside, rows


def subgroup_table(results: Results, key: str, subgroups: pd.Series, of_class: int = 0) -> pd.DataFrame:
    """One row a subgroup: ``subgroup``, mean counts of ``rows`` and ``cases``, ``auc`` and ``SUBGROUP_RATES``.

    ``subgroups`` names one for each row of the dataset. Each measure has ``_low`` and ``_high``.
    """
    scores, predicted = results.evaluation.held_out(results.model(key)).scores, results.predicted(key)
    table = []
    for name, inside, rows in _groups(results, key, subgroups):
        counts, repeats = rows.counts(predicted), len(rows.repeats)
        cases = rows.tested.totals[of_class] / repeats if rows.tested.known.any() else np.nan
        rates = {rate: rows.rate(MEASURES[rate], predicted, counts, of_class) for rate in SUBGROUP_RATES}
        area = rows.area(rows.rank(scores, of_class))
        table.append({"subgroup": name} | flat(rows=inside.sum() / repeats, cases=cases, auc=area, **rates))
    return pd.DataFrame(table)


def centre_table(results: Results, centres: pd.Series, key: str | None = None, of_class: int = 0) -> pd.DataFrame:
    """One row a tested centre: ``name``, ``rows``, ``auc``, ``observed``, ``expected`` and their ``ratio``.

    It is of the model in use unless ``key`` names another model. All but ``expected`` have ``_low`` and ``_high``.
    A centre with one class has no AUC, and one where nobody was followed to the horizon has only ``expected``.
    ``p`` is the score test of observed against expected, and ``p_holm`` allows for the number of centres.
    """
    key = key or results.in_use
    held_out, table = results.evaluation.held_out(results.model(key)), []
    for name, inside, rows in _groups(results, key, centres):
        observed, expected, ratio = observed_and_expected(
            rows.as_tested(), held_out.risks[:, of_class], inside, of_class
        )
        figures = flat(auc=rows.area(rows.rank(held_out.scores)), observed=observed, expected=expected, ratio=ratio)
        end = observed.low if observed.value > 0.5 else observed.high
        effective_rows = Z**2 * end * (1 - end) / (observed.value - end) ** 2  # as Wilson's interval counted them
        _, p = normal_test(observed.value - expected, expected * (1 - expected) / effective_rows)
        table.append({"name": name, "rows": len(np.unique(results.evaluation.rows[inside])), **figures, "p": p})
    return pd.DataFrame(table).assign(p_holm=holm(np.array([row["p"] for row in table])))
