"""A learning curve: the same table studied with training sets of several sizes."""

from collections.abc import Sequence

import pandas as pd

from fusion_core.study.study import Study


def studies_by_size(studies: Sequence[Study]) -> list[Study]:
    """The largest set of studies that differ only in their number of training rows, smallest first; or none."""
    alike: dict[tuple, dict[int, Study]] = {}
    for study in studies:
        if (rows := study.recipe.validation.train_rows) is not None:
            key = (
                study.dataset.fingerprint,
                repr(study.members),
                study.recipe.headline_rule,
                repr(study.recipe.reduction),
            )
            alike.setdefault(key, {})[rows] = study
    by_rows = max(reversed(alike.values()), key=len, default={})
    return [by_rows[rows] for rows in sorted(by_rows)] if len(by_rows) > 1 else []


def learning_curve(studies: Sequence[Study], measure: str = "auc") -> pd.DataFrame:
    """A row for each model in each of ``studies_by_size``: key, label, kind, train_rows, value, low and high."""
    lines = [
        (key, model.label, model.kind, study.recipe.validation.train_rows, *study.results.estimate(key, measure))
        for study in studies_by_size(studies)
        for key, model in study.results.models.items()
        if key in study.results.scored
    ]
    return pd.DataFrame(lines, columns=["key", "label", "kind", "train_rows", "value", "low", "high"])
