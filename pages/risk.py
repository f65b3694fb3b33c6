"""Risk: calibration, net benefit, precision and recall, the threshold, every cut-off, and subgroups."""

from collections.abc import Callable
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from fusion_core.analysis.calibration import calibration_table
from fusion_core.analysis.models import AGAINST, BEST_MEMBER, EARLY
from fusion_core.analysis.results import Results
from fusion_core.study.sample_size import riley
from fusion_core.study.study import Study
from fusion_lab.text import answers, captions
from fusion_lab.text.phrases import with_horizon
from fusion_lab.text.result_tables import curve_table, readable_calibration
from fusion_lab.ui.shell import ensure
from fusion_lab.ui.views import pictures, thresholds
from fusion_lab.ui.views.bands import bands_view
from fusion_lab.ui.views.centres import centre_risks, centres_of
from fusion_lab.ui.views.study import class_menu, in_context, model_menu, shown_study
from fusion_lab.ui.widgets.caching import cached_on
from fusion_lab.ui.widgets.controls import row, tabs
from fusion_lab.ui.widgets.display import chart, csv_download, table
from fusion_lab.ui.widgets.text import say

ensure()
study = shown_study()
results, answer = study.results, st.container()


def in_a_sentence(study: Study, key: str, of_class: int) -> str:
    return answers.risk_answer(study.results, key, of_class, centres_of(study, key, of_class))


def fits(results: Results, keys: list[str], of_class: int) -> tuple[pd.DataFrame, str]:
    found = calibration_table(results, keys, of_class)
    return readable_calibration(found), answers.SLOPE_UNDEFINED if found["slope"].hasnans else ""


def chosen(place: Any, width: Any = "stretch") -> tuple[list[str], int]:
    """The menus of models and of the class, which every tab has. The answer follows them."""
    usual = [
        results.in_use,
        results.headline,
        AGAINST,
        *([EARLY] if results.sources else [BEST_MEMBER, results.baseline_key]),
    ]
    with place:
        keys = model_menu(
            results, "risk_models", [key for key in dict.fromkeys(usual) if key in results.models][:3], width=width
        )
        of_class = class_menu(results)
    with answer:
        say(cached_on(in_a_sentence, study, keys[0], of_class), "verdict")
    return keys, of_class


def curves(name: str, caption: str, *axes: str) -> tuple[list[str], int]:
    left, right = st.columns([5, 2], gap="medium")
    keys, of_class = chosen(right)
    figure, lines = cached_on(pictures.risk_curves, results, name, keys, of_class)
    with left:
        chart(figure, name)
    with right:
        if name == "calibration":
            say(cached_on(answers.calibration_figures, results, keys[0], of_class))
        fewer = results.evaluation.judging(*map(results.model, keys)) is not results.evaluation
        only = " Only the patients whom all these models can judge count." if fewer and name == "decision_curve" else ""
        say(with_horizon(caption, results.by_horizon) + only, "caption")
        say(answers.recalibration_note(results, keys), "caption")
        csv_download(lambda: curve_table(lines, *axes).assign(**in_context(results, of_class)), name)
    return keys, of_class


def by_centre() -> None:
    left, right = st.columns([5, 2], gap="medium")
    keys, of_class = chosen(right)
    figure, shown, caption = centre_risks(study, keys[0], of_class)
    with left:
        chart(figure, "centres_risk")
    with right:
        say(f"This is {results.model(keys[0]).label}. {caption}", "caption")
    table(shown, "centres", context=in_context(results, of_class))


def calibration() -> None:
    keys, of_class = curves("calibration", captions.CALIBRATION, "Risk", "Observed")
    if study.dataset.centres is not None:
        say(f"Over all the centres together: {cached_on(answers.calibration_answer, results, keys[0], of_class)}")
    shown, remark = cached_on(fits, results, keys, of_class)
    table(shown, "calibration_fits", context=in_context(results, of_class))
    say(remark, "caption")
    if size := cached_on(riley, study):
        say(f"Are there enough {results.words.who}s? {answers.sample_size_answer(size, results.words.who)}")


def with_menus(draw: Callable[[Study, list[str], int, Any], None]) -> None:
    controls = row()
    draw(study, *chosen(controls, 170), controls)


drawers: dict[str, Callable[[], Any]] = {} if study.dataset.centres is None else {"Centres": by_centre}
drawers |= {
    "Calibration": calibration,
    "Decision curve": partial(curves, "decision_curve", captions.DECISION_CURVE, "Threshold", "Net benefit"),
    **({"Bands": partial(bands_view, study)} if len(results.classes) == 2 else {}),
    "Precision and recall": partial(curves, "precision_recall", captions.PRECISION_RECALL, "Recall", "Precision"),
    "Threshold and prevalence": partial(with_menus, thresholds.threshold_and_prevalence),
    "Every cut-off": partial(with_menus, thresholds.every_cut_off),
    "Subgroups": partial(with_menus, thresholds.by_subgroup),
}
tabs("risk_view", drawers)
