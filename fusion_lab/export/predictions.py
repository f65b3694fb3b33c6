"""Held-out predictions, as every export gives them."""

import pandas as pd

from fusion_core.study.study import Study

ABOUT_LABELS = ""


def predictions(study: Study, key: str) -> pd.DataFrame:
    return study.held_out_predictions(key)
