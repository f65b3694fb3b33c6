"""Every model of a study: one measure with its intervals, the table of measures, and the paired tests."""

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from fusion_core.analysis.models import BEST_MEMBER
from fusion_core.analysis.results import Results
from fusion_core.metrics.measures import MEASURES
from fusion_core.study.study import Study
from fusion_lab.figures.comparison import interval_figure
from fusion_lab.text import answers, captions
from fusion_lab.text.result_tables import fair_comparisons, model_notes, readable, readable_comparisons
from fusion_lab.ui.pages import link
from fusion_lab.ui.views.advice import model_in_use_menu
from fusion_lab.ui.views.study import in_context, labels_of
from fusion_lab.ui.widgets.caching import cached_on
from fusion_lab.ui.widgets.controls import one_of, row, some_of, toggle
from fusion_lab.ui.widgets.display import chart, table
from fusion_lab.ui.widgets.text import say

_USUAL = ("auc", "accuracy", "sensitivity", "specificity")


def _numbers(results: Results, of_class: int | None) -> pd.DataFrame:
    return results.table if of_class is None else cached_on(Results.class_table, results, of_class)


def _bounded(results: Results, of_class: int | None) -> dict[str, str]:
    numbers = _numbers(results, of_class)
    return {key: one.label for key, one in MEASURES.items() if f"{key}_low" in numbers and numbers[key].notna().any()}


def _intervals(results: Results, measure: str, of_class: int | None) -> go.Figure:
    entry, averaged = MEASURES[measure], of_class is None and len(results.classes) > 2
    positive = results.words.phrases[of_class or 0]
    title = entry.label + ((", mean over the classes" if averaged else f" for {positive}") if entry.per_class else "")
    return interval_figure(_numbers(results, of_class), measure, title)


def _measures(study: Study, measures: list[str], of_class: int | None) -> tuple[pd.DataFrame, str]:
    """The table, and the remarks that apply to it."""
    results, numbers = study.results, _numbers(study.results, of_class)
    shown = readable(numbers, measures, intervals_apart=True, marks_apart=True).drop(columns="Kind")
    cut = results.threshold.mode != "own"
    remarks = [
        "" if of_class is None else f'These are for "{results.classes[of_class]}" against the rest.',
        captions.OPTIMISTIC,
        captions.ORACLE,
        results.threshold_note if cut else "",
        answers.recalibration_note(results, results.scored) if cut or "brier" in measures else "",
        *answers.undefined_reasons(numbers, measures),
    ]
    return shown.assign(Note=model_notes(study, numbers)), " ".join(filter(None, remarks))


def every_model(study: Study, chosen_class: int, best_explained: bool) -> None:
    results = study.results
    st.subheader("Every model, and how sure its figure is", anchor=False)
    left, right = st.columns([5, 2], gap="medium")
    with right:
        per_class = len(results.classes) > 2 and toggle("For the class chosen above", "per_class")
        of_class = chosen_class if per_class else None
        measure = one_of("Measure", "interval_measure", cached_on(_bounded, results, of_class), results.measure)
        honest = results.evaluation.inference.intervals
        say(
            captions.of_singles(captions.INTERVALS, results) if honest else "Training rows allow no intervals.",
            "caption",
        )
        say(captions.of_singles(captions.BEST_SINGLE, results) if not best_explained else "", "caption")
        model_in_use_menu(study)
        link("learn_validation")
    with left:
        chart(cached_on(_intervals, results, measure, of_class), "intervals")
    offered = {key: one.label for key, one in MEASURES.items() if one.per_class or not per_class}
    with row():
        measures = some_of(
            "Measures",
            "measures",
            offered,
            [key for key in dict.fromkeys([results.measure, *_USUAL]) if key in offered],
        )
    shown, remarks = cached_on(_measures, study, measures, of_class)
    hints = {MEASURES[key].label: MEASURES[key].explanation for key in measures}
    # A mark such as "optimistic" must be seen without scrolling, so on the page it follows the first measure.
    order = list(shown.columns.drop("Note"))
    order.insert(1 + sum(name.removesuffix(" 95%") == order[1] for name in order), "Note")
    table(shown, "models", hints, context=in_context(results, of_class), column_order=order)
    say(remarks, "caption")


def paired_comparisons(study: Study) -> None:
    results = study.results
    fair = [key for key in results.scored if key not in study.searched]
    reference = one_of("Reference", "reference", labels_of(results, fair), BEST_MEMBER, width=280)
    table(readable_comparisons(cached_on(fair_comparisons, study, reference)), "paired_comparisons")
    untested = " A search's winner gets no test: it was picked on these rows." if study.searched else ""
    if results.evaluation.inference.tests:
        say(captions.COMPARISONS + untested, "caption")
    else:
        say("Each model's AUC less the reference's. This validation scheme allows no test.", "caption")
