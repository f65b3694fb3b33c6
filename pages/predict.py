"""Predict: score a file or one patient, validate on outside data, and see which columns matter."""

from functools import partial

import streamlit as st

from fusion_core.analysis.importance import MOST_COLUMNS
from fusion_core.findings import FusionError
from fusion_core.study.prediction import column_importance
from fusion_core.tables import ReadOptions, new_rows_from_values, read_new_rows
from fusion_lab.figures.data import importance_figure
from fusion_lab.headings import headed
from fusion_lab.ui.shell import ensure
from fusion_lab.ui.state.serving import is_shared
from fusion_lab.ui.state.visitors import workspace
from fusion_lab.ui.views.prediction import external_validation, one_patient, patient_form, scored
from fusion_lab.ui.views.reading import ANOTHER_WAY, reading_overrides
from fusion_lab.ui.views.study import labels_of, shown_study
from fusion_lab.ui.widgets.controls import number, one_of, tabs, uploader
from fusion_lab.ui.widgets.display import chart, csv_download, folded, table
from fusion_lab.ui.widgets.progress import on_request
from fusion_lab.ui.widgets.text import note, say, show_findings

ensure()
study, space = shown_study(), workspace()
results, dataset = study.results, study.dataset
key = one_of("Model", "predicting_model", labels_of(results, results.scored), results.headline, width=320)
calibrated = " Its probabilities are calibrated on the training rows." * results.model(key).calibrated
say(
    f"It is refitted on all {len(dataset.labels):,} rows of {dataset.table.name}.{calibrated} {results.threshold_note} "
    "This is research output, not a validated medical device.",
    "caption",
)


def take(name: str, data: bytes, options: ReadOptions | None = None) -> None:
    workspace().entries["new_file"] = name, data, options or ReadOptions()


def from_file() -> None:
    hint = "Columns are matched by name. If the file has the outcome too, you get an external validation."
    uploader("A file of new patients" + " (it leaves your computer)" * is_shared(), "new_patients", take, help=hint)
    if (upload := space.entries.get("new_file")) is None:
        say(hint, "caption")
        csv_download(dataset.features.head(0), "new_patients", "Download an empty file with the right columns")
        return
    name, data, options = upload
    if (overrides := folded(ANOTHER_WAY, "new_overrides")).open:
        with overrides:
            reading_overrides(data, options, "read_new", partial(take, name, data))
    try:
        rows = space.memo("new_rows", (dataset, upload), lambda: read_new_rows(data, name, dataset, options))
    except FusionError as error:
        note(f"{name} was not scored. {error}", "serious")
        return
    if prediction := scored(study, rows, key, "scored_file"):
        show_findings(prediction.findings)
        listed = space.memo("listed", prediction, lambda: prediction.table(details=True))
        disputed = (listed["members disagree"] == "yes").to_numpy().sum()
        say(f"{name}: {len(listed):,} rows scored. The base classifiers disagree on {disputed:,}.", "strong")
        table(listed, "predictions")
        external_validation(prediction)
        st.subheader("One of these rows", anchor=False)
        one_patient(prediction, number("Place in the table above", "new_row", (1, len(listed)), 1, width=200) - 1)


def from_form() -> None:
    if typed := patient_form(study):
        rows = space.memo("typed", (dataset, typed), lambda: new_rows_from_values(typed, dataset))
        if prediction := scored(study, rows, key, "scored_form"):
            show_findings(prediction.predictor.findings)
            one_patient(prediction, 0)


def reliance() -> None:
    say(
        "Each column is shuffled in turn on held-out rows, to see how far the AUC falls. Columns that carry the same "
        "information cover for each other, so a small fall does not mean that a column is useless."
    )
    if dataset.features.shape[1] > MOST_COLUMNS:
        say(
            f"Each fold tries only the {MOST_COLUMNS} columns most related to the outcome in its training rows.",
            "caption",
        )
    basis, work = (study.training, results.model(key)), partial(column_importance, study, key)
    if (falls := on_request("importance", "Shuffling columns", basis, work, "Measure the columns")) is not None:
        chart(importance_figure(falls.head(15)), "column_importance")
        table(headed(falls), "column_importance", digits=4)


tabs("predict_view", {"A file": from_file, "One patient": from_form, "Which columns matter?": reliance})
