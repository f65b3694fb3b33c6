"""Predict: score a file or one patient, validate on outside data, and see which columns matter."""

from functools import partial

import streamlit as st

from fusion_core.analysis.importance import MOST_COLUMNS
from fusion_core.metrics.intervals import decimal
from fusion_core.study.prediction import column_importance
from fusion_core.tables.wording import quoted
from fusion_lab.figures.data import importance_figure
from fusion_lab.text.headings import headed
from fusion_lab.ui.shell import ensure
from fusion_lab.ui.state.visitors import workspace
from fusion_lab.ui.views.new_patients import from_file
from fusion_lab.ui.views.patient_form import from_form
from fusion_lab.ui.views.prediction import chosen_model, predicting_model_menu
from fusion_lab.ui.views.study import shown_study
from fusion_lab.ui.widgets.controls import tabs
from fusion_lab.ui.widgets.display import chart, table
from fusion_lab.ui.widgets.progress import on_request
from fusion_lab.ui.widgets.text import say

ensure()
study = shown_study()


def reliance() -> None:
    model, answer = study.results.model(chosen_model(study.results)), st.container()
    left, right = st.columns([10, 3], gap="medium")
    with right:
        predicting_model_menu(study.results)
        caption = (
            "Columns that carry the same information cover for each other, so a small fall does not mean that a column "
            "is useless."
        )
        if study.dataset.features.shape[1] > MOST_COLUMNS:
            caption += (
                f" Each fold tries only the {MOST_COLUMNS} columns most related to the outcome in its training rows."
            )
        say(caption, "caption")
    if (falls := study.extras.importance.get(model.key)) is None:
        work = partial(column_importance, study, model.key)
        with left:
            falls = on_request("importance", "Shuffling columns", (study.training, model), work, "Measure the columns")
        if falls is None:
            with answer:
                say("Each column is shuffled in turn on held-out rows, to see how far the AUC falls.", "verdict")
            return
        workspace().record(importance={**study.extras.importance, model.key: falls})
    top = falls.iloc[0]
    with answer:
        column = study.dataset.label_of(top["column"])
        most = f"leans most on {quoted(column)}: shuffling it on held-out rows lowers the AUC by"
        none = "leans on no one column: shuffling any of them on held-out rows does not lower the AUC"
        said = f"{most} {decimal(top['fall'])}" if round(top["fall"], 3) > 0 else none
        say(f"{model.label} {said}.", "verdict")
    with left:
        chart(importance_figure(falls.head(12), study.dataset.label_of), "column_importance")
    table(headed(falls), "column_importance", digits=4)


tabs(
    "predict_view",
    {"A file": partial(from_file, study), "A form": partial(from_form, study), "Which columns matter?": reliance},
)
