"""The reader's heading for each stable key that the core's tables use as a column."""

import re

import pandas as pd

from fusion_core.fusion.diversity import PAIRWISE
from fusion_core.metrics.measures import MEASURES

HEADINGS = {
    **{key: measure.label for key, measure in (MEASURES | PAIRWISE).items()},
    "label": "Model",
    "name": "Name",
    "rows": "Rows",
    "columns": "Columns",
    "weight": "Weight",
    "difference": "Difference in AUC",
    "low": "95% from",
    "high": "95% to",
    # Calibration.
    "slope": "Slope",
    "calibration_slope": "Calibration slope",
    "intercept": "Intercept",
    "observed": "Observed",
    "expected": "Expected",
    "ratio": "Observed / expected",
    "calibrated": "Calibrated on training rows",
    # Mistakes and cut-offs.
    "true_class": "True class",
    "predicted_class": "Predicted class",
    "change": "Change",
    "fusion_said": "Fusion said",
    "reference_said": "Compared with",
    "threshold": "Threshold",
    "tp": "True positives",
    "fp": "False positives",
    "fn": "False negatives",
    "tn": "True negatives",
    "subgroup": "Subgroup",
    "cases": "Cases",
    # Diversity.
    "first": "First",
    "second": "Second",
    "mean_error": "Mean error",
    "band": "Band",
    "measure": "Measure",
    "value": "Value",
    "more_diverse": "More diverse when",
    "meaning": "Meaning",
    # Templates, and one row's decision.
    "template_of": "Template of",
    "member": "Base classifier",
    "fusion": "Fusion rule",
    "decided": "Decided",
    "result": "Result",
    # Two cohorts side by side.
    "characteristic": "Characteristic",
    "level": "Level",
    "study": "In the study",
    "new": "New rows",
    "standardised_difference": "Standardised difference",
    # What was chosen inside the folds, and the columns' importance.
    "for": "For",
    "choice": "Choice",
    "splits": "Splits",
    "column": "Column",
    "fall": "Fall in AUC",
    "lowest": "Lowest fold",
    "highest": "Highest fold",
    "folds": "Folds",
    # Sources.
    "auc_with": "AUC with it",
    "auc_without": "AUC without it",
}
_ENDS = {"low": "95% from", "high": "95% to"}


def heading(key: str) -> str:
    """A key's heading. One that has none, such as a heading, stays as it is."""
    stem, _, end = str(key).rpartition("_")
    if end in _ENDS and stem in HEADINGS:
        return f"{HEADINGS[stem]}, {_ENDS[end]}"
    if support := re.fullmatch(r"support\((.*)\)", str(key), re.DOTALL):
        return f"Support for {support[1]}"
    return HEADINGS.get(key, key)


def headed(table: pd.DataFrame, **own: str) -> pd.DataFrame:
    """A table of statistics under the reader's headings, or its ``own``. Never pass one whose columns a user named."""
    return table.rename(columns=lambda key: own.get(key) or heading(key))
