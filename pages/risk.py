"""Risk: calibration, net benefit, precision and recall, subgroups, and the threshold."""

import numpy as np
import plotly.graph_objects as go
import streamlit as st

from fusion_core.analysis import risk
from fusion_core.analysis.groups import subgroup_table
from fusion_core.analysis.results import Curve, undefined_reasons
from fusion_core.tables import subgroups
from fusion_lab.figures import captions
from fusion_lab.figures.risk import calibration_figure, decision_figure, precision_recall_figure
from fusion_lab.headings import headed
from fusion_lab.readable import readable
from fusion_lab.ui.pages import link
from fusion_lab.ui.shell import ensure
from fusion_lab.ui.views.study import (
    class_menu,
    in_context,
    labels_of,
    model_menu,
    show_threshold,
    shown_study,
    styles_of,
    threshold_controls,
)
from fusion_lab.ui.widgets.controls import number, one_of, row, tabs
from fusion_lab.ui.widgets.display import chart, csv_download, table
from fusion_lab.ui.widgets.text import say

ensure()
study = shown_study()
results, styles = study.results, styles_of(study.results)
with row():
    keys = model_menu(results, "risk_models", results.highlights[:3], width=170)
    of_class = class_menu(results)
positive, context = results.classes[of_class], in_context(results, of_class)


def show(figure: go.Figure, name: str, caption: str, curves: list[Curve], *axes: str) -> None:
    left, right = st.columns([3, 1], gap="medium")
    with left:
        chart(figure, name)
    with right:
        say(caption, "caption")
        csv_download(lambda: risk.curve_table(curves, *axes).assign(**context), name)
    say(results.calibration_note, "caption")


def calibration() -> None:
    curves = risk.calibration_curves(results, keys, of_class)
    show(calibration_figure(curves, styles, positive), "calibration", captions.CALIBRATION, curves, "Risk", "Observed")
    fits = risk.calibration_table(results, keys, of_class)
    table(fits, "calibration_fits", context=context)
    if fits["Slope"].isna().any():
        say(risk.SLOPE_UNDEFINED, "caption")


def net_benefit() -> None:
    curves = risk.decision_curves(results, keys, of_class)
    figure = decision_figure(curves, risk.treat_all(results, of_class), styles, positive)
    show(figure, "decision_curve", captions.DECISION_CURVE, curves, "Threshold", "Net benefit")


def precision_and_recall() -> None:
    curves = risk.precision_recall_curves(results, keys, of_class)
    figure = precision_recall_figure(curves, risk.prevalence(results, of_class), styles, positive)
    show(figure, "precision_recall", captions.PRECISION_RECALL, curves, "Recall", "Precision")


def threshold() -> None:
    with row():
        threshold_controls(study)
    show_threshold(study)
    measures = ["sensitivity", "specificity", "precision", "npv"]
    numbers = (results.table if len(results.classes) == 2 else results.class_table(of_class)).loc[keys]
    rates = readable(numbers, measures).drop(columns="Kind").assign(Model=numbers["label"].tolist())
    if results.threshold.mode != "own":
        rates["Median threshold"] = [np.median(risk.learned_cuts(results, key)) for key in keys]
    table(rates, "rates", context=context)
    say(" ".join(undefined_reasons(numbers, measures)), "caption")
    here = 100 * risk.prevalence(results, of_class)
    say(f'Here {here:.1f}% of the rows are "{positive}". Where that share differs, so do the predictive values.')
    share = number("Restate for a prevalence of (%)", "prevalence", (0.01, 99.99), 5.0, step=1.0, width=240)
    table(
        risk.restated(results, keys, share / 100, of_class), "restated", context=context | {"Prevalence": f"{share}%"}
    )
    link("learn_roc")


def by_subgroup() -> None:
    columns = [column for column in study.dataset.columns if column.role in ("feature", "ignored")]
    offered = [column.name for column in columns if column.kind == "numeric" or 0 < len(column.levels) <= 50]
    if not offered:
        say("No column has few enough categories to make subgroups.")
        return
    with row():
        first = next((column.name for column in columns if 0 < len(column.levels) <= 50), None)
        column = one_of("Subgroups by", "subgroup", offered, first, help="A measurement is cut at its quartiles.")
        key = one_of("Model", "subgroup_model", labels_of(results, keys))
    table(
        headed(subgroup_table(results, key, subgroups(study.dataset, column), of_class)), "subgroups", context=context
    )
    say("A measure is undefined where a subgroup lacks a class. Small subgroups differ widely by chance.", "caption")
    show_threshold(study)


views = {"Calibration": calibration, "Decision curve": net_benefit, "Precision and recall": precision_and_recall}
tabs("risk_view", views | {"Threshold and prevalence": threshold, "Subgroups": by_subgroup})
