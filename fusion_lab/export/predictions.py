"""Held-out predictions, as every export gives them."""

import numpy as np
import pandas as pd

from fusion_core.analysis.results import heard_rows
from fusion_core.study.study import Study
from fusion_lab.export.csv_text import headed_apart

CENSORED = "(censored)"
_SILENT = "This model abstained: the patient lacks what it reads."
_TIED = 1e-9


def predictions(study: Study, key: str) -> pd.DataFrame:
    """``Study.held_out_predictions`` with the censored named as such, and a ``note``."""
    results, whole = study.results, study.held_out_predictions(key)
    first_own = 1 + study.dataset.ids.shape[1]
    # A user's identifier may be named like one of these columns.
    identifiers, own, heard = whole.iloc[:, :first_own], whole.iloc[:, first_own:].copy(), heard_rows(results, key)
    own["true"] = own["true"].fillna(CENSORED)
    risks = results.evaluation.held_out(results.model(key)).risks
    differs = risks[np.arange(len(risks)), results.predicted(key)] < risks.max(axis=1) - _TIED
    how = "the rule's own scores" if results.threshold.mode == "own" else "the threshold"
    notes = np.array(["", f"The label follows {how}, so it is not the likeliest class.", _SILENT], dtype=object)
    own["note"] = notes[np.where(heard, differs, 2)]
    return headed_apart(pd.concat([identifiers, own], axis=1))


def labelled_predictions(study: Study, key: str) -> pd.DataFrame:
    """For a file of its own, which must say what it is."""
    table, about = predictions(study, key), {"Model": study.results.model(key).label, "Holds": "patients' data"}
    return pd.concat([table, pd.DataFrame(about, table.index)], axis=1)


def predictions_note(study: Study) -> str:
    weights = " Weigh each row by its weight; a censored row has none." if study.dataset.follow_up is not None else ""
    if study.recipe.bands is not None:
        weights += " A band's observed risk is its cases over its rows, counting all repeats together."
    return (
        'A "score" ranks the rows and gives the AUC of each fold; "P" is the probability, and gives the Brier score. '
        f"Compute a measure in each repeat and then take the mean; never average scores over repeats.{weights}"
    )
