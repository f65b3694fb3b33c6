"""Risk: calibration, net benefit, precision and recall, the threshold, every cut-off, and subgroups."""

from collections.abc import Callable
from functools import partial

import plotly.graph_objects as go
import streamlit as st

from fusion_core.analysis import risk
from fusion_core.analysis.calibration import calibration_curves, calibration_table
from fusion_core.analysis.groups import centre_table
from fusion_core.analysis.models import AGAINST, BEST_MEMBER, EARLY
from fusion_core.analysis.results import Curve
from fusion_lab import answers
from fusion_lab.figures import captions
from fusion_lab.figures.centres import centre_risk_figure
from fusion_lab.figures.risk import calibration_figure, decision_figure, precision_recall_figure
from fusion_lab.figures.styles import class_words
from fusion_lab.readable import readable_calibration, readable_centres
from fusion_lab.ui.shell import ensure
from fusion_lab.ui.views import acting
from fusion_lab.ui.views.parts import seen_in_training
from fusion_lab.ui.views.study import class_menu, in_context, model_menu, shown_study, styles_of
from fusion_lab.ui.widgets.controls import row, tabs
from fusion_lab.ui.widgets.display import chart, csv_download, table
from fusion_lab.ui.widgets.text import say

ensure()
study = shown_study()
results, styles, horizon = study.results, styles_of(study.results), study.results.by_horizon
answer, views = st.container(), st.container()
with row():
    usual = [results.headline, AGAINST, *([EARLY] if results.sources else [BEST_MEMBER, results.baseline_key])]
    keys = model_menu(results, "risk_models", [key for key in usual if key in results.models][:3], width=170)
    of_class = class_menu(results)
positive, context = results.classes[of_class], in_context(results, of_class)
centres = None if study.dataset.centres is None else centre_table(results, study.dataset.centres, keys[0], of_class)


def show(figure: go.Figure, name: str, caption: str, curves: list[Curve], *axes: str) -> None:
    left, right = st.columns([3, 1], gap="medium")
    with left:
        chart(figure.update_layout(margin_t=10), name)
    with right:
        say(caption, "caption")
        say(answers.recalibration_note(results, keys), "caption")
        csv_download(lambda: risk.curve_table(curves, *axes).assign(**context), name)


def by_centre() -> None:
    assert centres is not None
    left, right = st.columns([3, 1], gap="medium")
    with left:
        chart(centre_risk_figure(centres, class_words(positive, horizon)), "centres_risk")
    with right:
        say(f"{results.model(keys[0]).label}. {captions.CENTRES} {seen_in_training(results)}", "caption")
    table(readable_centres(centres), "centres", context=context)


def calibration() -> None:
    curves, fits = calibration_curves(results, keys, of_class), calibration_table(results, keys, of_class)
    figure = calibration_figure(curves, styles, positive, horizon)
    show(figure, "calibration", captions.CALIBRATION, curves, "Risk", "Observed")
    if centres is not None:
        say(f"Over all the centres together: {answers.calibration_answer(results, keys[0], of_class)}")
    table(readable_calibration(fits), "calibration_fits", context=context)
    say(risk.SLOPE_UNDEFINED * bool(fits["slope"].isna().any()), "caption")


def net_benefit() -> None:
    curves = risk.decision_curves(results, keys, of_class)
    figure = decision_figure(curves, risk.treat_all(results, of_class, keys), styles, positive, horizon)
    fewer = results.evaluation.judging(*map(results.model, keys)) is not results.evaluation
    caption = captions.DECISION_CURVE + " Only the patients whom all these models can judge count." * fewer
    show(figure, "decision_curve", caption, curves, "Threshold", "Net benefit")


def precision_and_recall() -> None:
    curves = risk.precision_recall_curves(results, keys, of_class)
    figure = precision_recall_figure(curves, risk.prevalence(results, of_class), styles, positive, horizon)
    show(figure, "precision_recall", captions.PRECISION_RECALL, curves, "Recall", "Precision")


drawers: dict[str, Callable[[], None]] = {} if centres is None else {"Centres": by_centre}
drawers |= {"Calibration": calibration, "Decision curve": net_benefit, "Precision and recall": precision_and_recall}
tables = {"Threshold and prevalence": acting.threshold_and_prevalence, "Every cut-off": acting.every_cut_off}
drawers |= {
    name: partial(draw, study, keys, of_class) for name, draw in (tables | {"Subgroups": acting.by_subgroup}).items()
}
with answer:
    say(answers.risk_answer(results, keys[0], of_class, centres), "verdict")
with views:
    tabs("risk_view", drawers)
