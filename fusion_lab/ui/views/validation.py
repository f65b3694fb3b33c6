"""An external validation on the Predict page: its answer and two pictures, then what a reviewer asks for next."""

from dataclasses import replace

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from fusion_core.analysis.bands import band_table
from fusion_core.study.external import ExternalValidation
from fusion_core.study.study import Study
from fusion_lab.figures.validation import Picture, half_width, validation_pictures
from fusion_lab.text import external_validation
from fusion_lab.text.answers import readable_bands
from fusion_lab.text.follow_up import assumptions_of
from fusion_lab.ui.state.visitors import workspace
from fusion_lab.ui.views.prediction import chosen_model
from fusion_lab.ui.views.study import in_context
from fusion_lab.ui.widgets.controls import toggle
from fusion_lab.ui.widgets.display import chart, csv_download, folded, table
from fusion_lab.ui.widgets.text import note, say, wrapped_table

_FIRST = ("external_roc", "external_calibration")


def _pictures(validation: ExternalValidation, study: Study, of_class: int, first: bool) -> dict[str, Picture]:
    drawn = workspace().memo(
        "external_pictures", (validation, of_class), lambda: validation_pictures(validation, study.dataset, of_class)
    )
    return {name: picture for name, picture in drawn.items() if (name in _FIRST) == first}


def opening(
    kept: ExternalValidation, study: Study, of_class: int, top: DeltaGenerator, below: DeltaGenerator
) -> ExternalValidation:
    """The answer and the first pictures, for the model in the menu. It gives the validation of that model."""
    key, label = chosen_model(study.results), study.results.model(kept.model).label
    validation = kept
    if key != kept.model and key in kept.results.models:
        validation = workspace().memo("other_model", (kept, key), lambda: replace(kept, model=key))
    answer, *riders = workspace().memo(
        "external_lines", validation, lambda: external_validation.validation_lines(validation)
    )
    with top:
        if key != validation.model:
            note(f"{study.results.model(key).label} has not seen these rows. Open their file again.", "warning")
        say(answer, "verdict")
        if validation is not kept:
            riders.append(f"The report judges {label}: a model that is picked for its result here is flattered.")
        warnings = sum(finding.severity == "warning" for finding in kept.findings)
        say(" ".join([*riders, f"Read the warning{'s' if warnings > 1 else ''} below." if warnings else ""]))
    pictures = _pictures(validation, study, of_class, first=True)
    for column, (name, picture) in zip(below.columns(2), pictures.items(), strict=False):
        with column:
            chart(half_width(picture.figure, 390), name)
            say(picture.caption, "caption")
    return validation


def _listed(frame: pd.DataFrame, name: str, context: dict[str, str]) -> None:
    wrapped_table(frame.columns, frame.itertuples(index=False))
    csv_download(frame.assign(**context), name)


def details(validation: ExternalValidation, study: Study, of_class: int) -> None:
    """The figures beside the study's own, the risk groups, the decision curve, and the two cohorts."""
    model = {"Model": study.results.model(validation.model).label}
    context = {"Validated on": validation.name} | in_context(study.results)

    st.subheader("External validation, beside the study's own", anchor=False)
    measures = external_validation.measures_table(
        validation, toggle("Every measure", "every_external_measure"), of_class
    )
    _listed(measures, "external_validation", model | context)
    assumed = assumptions_of(validation.cohort.follow_up)
    say(f"{external_validation.validation_note(validation)} {assumed}", "caption")

    pictures = _pictures(validation, study, of_class, first=False)
    for column, (name, picture) in zip(st.columns(2, gap="medium"), pictures.items(), strict=False):
        with column:
            st.subheader(picture.title, anchor=False)
            chart(half_width(picture.figure, 420), name)
            say(picture.caption, "caption")
    groups = external_validation.risk_groups_table(validation, of_class)
    _listed(groups, "external_risk_groups", model | context | in_context(study.results, of_class))

    if study.results.bands is not None:
        st.subheader("Rule out, refer, rule in", anchor=False)
        bands = readable_bands(validation.results, band_table(validation.results, validation.model))
        _listed(bands, "external_bands", model | context)

    st.subheader("The two cohorts", anchor=False)
    table(external_validation.cohorts_table(validation), "cohorts", context={"Validated on": validation.name})
    say(external_validation.COHORTS_NOTE, "caption")
    if (every := folded("Every model on the new rows", "external_models")).open:
        with every:
            table(external_validation.models_table(validation), "external_models", context=context)
