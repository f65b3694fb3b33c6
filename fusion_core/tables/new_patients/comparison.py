"""A study's patients beside new ones, as a paper sets its two cohorts side by side."""

import numpy as np
import pandas as pd

from fusion_core.cohort import Cohort
from fusion_core.tables.dataset import Dataset
from fusion_core.tables.new_patients.rows import NewRows
from fusion_core.tables.spelling import short_number

_MOST_LEVELS = 10
_Line = tuple[str, str, str, str, float]


def side_by_side(dataset: Dataset, rows: NewRows, max_columns: int = 60) -> pd.DataFrame:
    """The rows, the first ``max_columns`` features and the outcome, in the study and in the new rows.

    The columns are ``characteristic``, ``level``, ``study`` and ``new`` as text, and ``standardised_difference``: the
    new mean or share less the study's, over the root of their mean variance (Austin, 2009), NaN where there is none.
    A measurement is given as median [IQR], and a category as n (% of the filled cells).
    """
    lines: list[_Line] = [("Rows", "", f"{len(dataset.features):,}", f"{len(rows.features):,}", np.nan)]
    for name in dataset.features.columns[:max_columns]:
        lines += _column(dataset.label_of(name, with_unit=True), dataset.features[name], rows.features[name])
    if dataset.against is not None and rows.against is not None:
        lines += _column(dataset.label_of(str(dataset.against.name)), dataset.against, rows.against)
    if rows.cohort is not None:
        lines += _outcome(dataset, rows.cohort)
    return pd.DataFrame(lines, columns=["characteristic", "level", "study", "new", "standardised_difference"])


def _column(name: str, old: pd.Series, new: pd.Series) -> list[_Line]:
    both = old.dropna(), new.dropna()
    if old.dtype.kind == "f" and pd.concat(both).nunique() > 2:
        lines = [(name, "median [IQR]", _median(both[0]), _median(both[1]), _difference(*both))]
    else:
        common = pd.concat(both).value_counts().head(_MOST_LEVELS).sort_index().index
        lines = [
            _share(name, short_number(v) if isinstance(v, float) else v, both[0] == v, both[1] == v) for v in common
        ]
        if any(not cells.isin(common).all() for cells in both):
            lines.append(_share(name, "(other)", ~both[0].isin(common), ~both[1].isin(common)))
    gaps = "missing" if old.dtype.kind == "f" or not new.hasnans else "missing, or new to the study"
    return lines + ([_share(name, gaps, old.isna(), new.isna())] if old.hasnans or new.hasnans else [])


def _outcome(dataset: Dataset, cohort: Cohort) -> list[_Line]:
    if dataset.follow_up is None or cohort.follow_up is None:
        old, new = pd.Series(dataset.labels), pd.Series(cohort.labels[cohort.known])
        return [_share(dataset.words.column, label, old == k, new == k) for k, label in enumerate(dataset.classes)]
    # A row without an outcome or a time stands as censored at time 0.
    ours, theirs = dataset.follow_up, cohort.follow_up.take(cohort.known | (cohort.follow_up.times > 0))
    event = dataset.words.phrases[0]
    time = "Follow-up (days)" if dataset.time_from else dataset.label_of(dataset.time_column or "", True)
    return [
        *_column(time, pd.Series(ours.times), pd.Series(theirs.times)),
        _share(event, "events", pd.Series(ours.by_horizon), pd.Series(theirs.by_horizon)),
        _share(event, "censored before", pd.Series(ours.censored), pd.Series(theirs.censored)),
        (event, f"{ours.estimator} risk", f"{ours.risk:.1%}", f"{theirs.risk:.1%}", np.nan),
    ]


def _share(name: str, level: str, old: pd.Series, new: pd.Series) -> _Line:
    first, second = (f"{cells.sum():,} ({cells.mean():.1%})" if len(cells) else "–" for cells in (old, new))
    return name, level, first, second, _difference(old, new, ddof=0)


def _median(values: pd.Series) -> str:
    if values.empty:
        return "–"
    low, middle, high = (short_number(v, 4) for v in values.quantile([0.25, 0.5, 0.75]))
    return f"{middle} [{low}, {high}]"


def _difference(old: pd.Series, new: pd.Series, ddof: int = 1) -> float:
    spread = np.sqrt((old.astype(float).var(ddof=ddof) + new.astype(float).var(ddof=ddof)) / 2)
    return float((new.mean() - old.mean()) / spread) if spread > 0 else np.nan
