"""The learning curve on Runs, where the ticked runs differ in their number of training rows."""

from collections.abc import Sequence

import pandas as pd
import streamlit as st

from fusion_core.analysis.models import BEST_MEMBER
from fusion_core.metrics.intervals import Estimate, decimal
from fusion_core.metrics.measures import MEASURES
from fusion_core.study.learning_curve import learning_curve, studies_by_size
from fusion_core.study.study import Study
from fusion_lab.figures.comparison import learning_figure
from fusion_lab.figures.styles import model_styles
from fusion_lab.text.headings import headed
from fusion_lab.ui.state.visitors import workspace
from fusion_lab.ui.widgets.display import chart, csv_download
from fusion_lab.ui.widgets.text import say


def show_learning_curve(studies: Sequence[Study], measure: str) -> None:
    sized = studies_by_size(studies)
    if not sized:
        return
    results, name = sized[-1].results, MEASURES[measure].label
    curve = workspace().memo("learning_curve", (sized, measure), lambda: learning_curve(sized, measure))
    keys = [results.headline, BEST_MEMBER, *(rival.key for rival in results.rivals[:2]), "dt_euclidean"]
    tested = len(results.evaluation.rows) // len(results.evaluation.repeats)
    say(_answer(curve[curve["key"] == results.headline], name, tested), "verdict")
    caption = "Each point describes models trained on that many rows, as a mean over the draws. Bars are 95% intervals."
    if any(len(study.results.evaluation.repeats) == 1 for study in sized):
        caption = (
            "A point is one draw of the training rows, and its 95% interval leaves out the luck of that draw, which is "
            "large with few rows. Choose more repeats on Set up."
        )
    left, right = st.columns([5, 2], gap="medium")
    with left:
        chart(learning_figure(curve, keys, name, model_styles(results.models.values())), "learning_curve")
    with right:
        say(f"{caption} A line that still climbs at its right end suggests that more rows would help.", "caption")
        table = headed(curve.drop(columns="key"), kind="Kind", train_rows="Training rows", value=name)
        csv_download(table, "learning_curve", "Download every model as CSV", plain=True)


def _answer(line: pd.DataFrame, measure: str, tested: int) -> str:
    before, last = line.tail(2).itertuples()
    return (
        f"From {before.train_rows:,} to {last.train_rows:,} training rows, the {measure} of {last.label} went from "
        f"{decimal(before.value)} to {Estimate(last.value, last.low, last.high).text()}, "
        f"on the {tested:,} rows that were left to test it."
    )
