"""The parts of the Predict page."""

from dataclasses import replace
from functools import partial

import pandas as pd
import streamlit as st

from fusion_core.analysis.explanation import Decision, template_model, templates_of
from fusion_core.analysis.risk import calibration_curves
from fusion_core.findings import FusionError
from fusion_core.study.prediction import Prediction, Predictor
from fusion_core.study.study import Study
from fusion_core.tables import NewRows
from fusion_core.tables.new.form import MOST_FIELDS, form_fields
from fusion_lab.figures import captions
from fusion_lab.figures.comparison import roc_figure
from fusion_lab.figures.risk import calibration_figure
from fusion_lab.figures.styles import Style
from fusion_lab.figures.theme import BLUE, ORANGE
from fusion_lab.ui.state.visitors import workspace
from fusion_lab.ui.views.decision import profile_beside_templates
from fusion_lab.ui.views.study import class_menu, in_context
from fusion_lab.ui.widgets.controls import button, row
from fusion_lab.ui.widgets.display import chart, table
from fusion_lab.ui.widgets.progress import on_request
from fusion_lab.ui.widgets.text import as_label, note, say

_SIDES = {"New rows": Style(ORANGE, "circle"), "Study": Style(BLUE, "square-open", "dash", 1.7)}


def scored(study: Study, rows: NewRows, model: str, name: str) -> Prediction | None:
    """The rows' prediction, or None while the members are being refitted."""
    basis = study.training, study.members
    fitted = on_request("refit", "Refitting on all rows", basis, partial(Predictor.fit, study), "Refit", unasked=True)
    if fitted is None:
        return None
    return workspace().memo(name, (study, rows, model), lambda: replace(fitted, study=study).score(rows, model))


def patient_form(study: Study) -> dict[str, object] | None:
    """A field for each feature, and the values last sent."""
    if (count := study.dataset.features.shape[1]) > MOST_FIELDS:
        note(f"{count:,} features are too many to type. Put the patient in a file of one row instead.")
        return None
    fields = workspace().memo("fields", study.dataset, lambda: form_fields(study.dataset))
    entries, keys = workspace().entries, {field.name: f"field_{at}" for at, field in enumerate(fields)}
    typed = entries.get("typed") if set(entries.get("typed", ())) == set(keys) else None

    def fill_in() -> None:
        st.session_state.update({keys[field.name]: field.typical for field in fields})

    def send() -> None:
        values = {name: st.session_state[key] for name, key in keys.items()}
        if all(value is None for value in values.values()):
            raise FusionError("The form is empty. Fill in what is known about the patient.")
        workspace().entries["typed"] = values

    with st.form("patient", border=False):
        with st.grid(4, min_column_width=170, gap="small", vertical_alignment="bottom"):
            for field in fields:
                label, key = as_label(field.name), keys[field.name]
                st.session_state.setdefault(key, typed and typed[field.name])
                if field.levels:
                    st.selectbox(label, field.levels, None, key=key, placeholder="unknown")
                else:
                    seen = "{:g} to {:g}".format(*field.span) if field.span else "unknown"
                    st.number_input(label, value=None, format="%g", key=key, placeholder=seen)
        with row():
            button("Predict", "predict", send, st.form_submit_button, type="primary")
            button("Fill in typical values", "typical", fill_in, st.form_submit_button)
    return typed


def one_patient(prediction: Prediction, position: int) -> None:
    """The label, the probabilities, what each member said, and the profile beside the templates."""
    study, model = prediction.predictor.study, prediction.decider.model
    classes, votes = study.dataset.classes, prediction.votes.iloc[position]
    risks = ", ".join(f"P({name}) = {risk:.3f}" for name, risk in zip(classes, prediction.risks[position], strict=True))
    say(f'{model.label} predicts "{classes[prediction.labels[position]]}". {risks}.', "verdict")
    if warning := prediction.rows.warnings[position]:
        note(warning, "warning")
    if votes.nunique() > 1:
        said = "; ".join(f'"{label}": {", ".join(part.index)}' for label, part in votes.groupby(votes))
        note(f"The base classifiers disagree. {said}.", "warning")
    elif len(votes) > 1:
        say(f'All {len(votes)} base classifiers say "{votes.iloc[0]}".')
    members = [member for member in study.results.members if member.key in prediction.predictor.pool.models]
    decider = prediction.predictor.decider(template_model(members, crisp=study.recipe.crisp))
    decision = Decision.of(decider, prediction.profiles[position], study.recipe.threshold)
    profile_beside_templates(decision, templates_of(decider), [member.label for member in members], classes)


def external_validation(prediction: Prediction) -> None:
    """Measures, ROC and calibration on the new rows, beside those of the study."""
    if prediction.external is None:
        return
    study, key = prediction.predictor.study, prediction.decider.model.key
    st.subheader("External validation", anchor=False)
    say(
        f"{len(prediction.external.evaluation.truth):,} of the new rows have an outcome. One fixed model scores "
        f"them all, so their intervals are ordinary ones. {study.results.positive_note}"
    )
    measures: pd.DataFrame = prediction.validation_table()
    table(measures, "external_validation", context=in_context(study.results))
    of_class = class_menu(study.results)
    sides = dict(zip(_SIDES, (prediction.external, study.results), strict=True))
    kinds = (
        ("external_roc", roc_figure, lambda results: results.roc([key], of_class)),
        ("external_calibration", calibration_figure, lambda results: calibration_curves(results, [key], of_class)),
    )
    for column, (name, draw, curves_of) in zip(st.columns(2), kinds, strict=True):
        curves = [
            replace(curve, model=replace(curve.model, key=side, label=side))
            for side, results in sides.items()
            for curve in curves_of(results)
        ]
        with column:
            chart(
                draw(curves, _SIDES, study.dataset.classes[of_class]).update_layout(
                    legend_orientation="h", legend_y=-0.25, height=500
                ),
                name,
            )
    say(captions.CALIBRATION, "caption")
