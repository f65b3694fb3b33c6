"""Compare: the verdict, overlaid ROC curves, and every model's measures."""

import streamlit as st

from fusion_core.analysis.models import BEST_MEMBER
from fusion_core.analysis.results import OPTIMISTIC, undefined_reasons
from fusion_core.analysis.risk import curve_table
from fusion_core.metrics.measures import MEASURES
from fusion_lab.figures import captions
from fusion_lab.figures.comparison import crowd_the_corner, interval_figure, roc_figure
from fusion_lab.readable import readable, readable_comparisons
from fusion_lab.ui.pages import link
from fusion_lab.ui.shell import ensure
from fusion_lab.ui.views.study import (
    about_headline,
    class_menu,
    in_context,
    labels_of,
    model_menu,
    show_setting,
    show_verdict,
    shown_study,
    styles_of,
)
from fusion_lab.ui.widgets.controls import one_of, row, some_of, toggle
from fusion_lab.ui.widgets.display import chart, csv_download, folded, table
from fusion_lab.ui.widgets.text import fold_findings, say

ensure()
study = shown_study()
results, styles = study.results, styles_of(study.results)
show_verdict(study)
show_setting(study)

left, right = st.columns([3, 1], gap="medium")
with right:
    keys = model_menu(results, "curves", results.highlights)
    of_class = class_menu(results)
    curves = results.roc(keys, of_class)
    corner = toggle("Zoom on the corner", "corner", crowd_the_corner(curves))
    say(captions.ROC, "caption")
    say(about_headline(study), "caption")
    link("learn_roc")
    csv_download(lambda: curve_table(curves, "False positive rate", "Sensitivity"), "roc_curves")
with left:
    chart(roc_figure(curves, styles, results.classes[of_class], corner), "roc_curves")

st.subheader("Every model", anchor=False)
with row():
    per_class = len(results.classes) > 2 and toggle("For the class chosen above", "per_class")
    offered = {key: one.label for key, one in MEASURES.items() if one.per_class or not per_class}
    usual = [key for key in ("auc", "accuracy", "sensitivity", "specificity") if key in offered]
    measures = some_of("Measures", "measures", offered, usual)
numbers = results.class_table(of_class) if per_class else results.table
context = in_context(results, of_class if per_class else None)
about = f'These are for "{results.classes[of_class]}" against the rest.' if per_class else results.positive_note
hints = {one.label: one.explanation for one in MEASURES.values() if one.key in measures}
table(readable(numbers, measures, intervals_apart=True).drop(columns="Kind"), "models", hints, context=context)
remarks = [about, OPTIMISTIC, captions.REFERENCES, results.calibration_note, *undefined_reasons(numbers, measures)]
say(" ".join(remarks), "caption")

st.subheader("How sure are these figures?", anchor=False)
left, right = st.columns([3, 1], gap="medium")
with right:
    bounded = {key: label for key, label in offered.items() if f"{key}_low" in numbers and numbers[key].notna().any()}
    measure = one_of("Measure", "interval_measure", bounded)
    say(captions.INTERVALS, "caption")
    link("learn_validation")
with left:
    title = MEASURES[measure].label + f" (positive class: {context['Positive class']})" * MEASURES[measure].per_class
    chart(interval_figure(numbers, measure, title, styles), "intervals")

if (paired := folded("Paired comparisons of AUC", "paired")).open:
    with paired:
        reference = one_of("Reference", "reference", labels_of(results, results.scored), BEST_MEMBER, width=280)
        table(readable_comparisons(results.comparisons(reference)), "paired_comparisons")
        say(captions.COMPARISONS, "caption")
if (chosen := folded("What was chosen inside the folds", "chosen")).open:
    with chosen:
        table(study.choices_made(), "choices")
fold_findings(study.findings)
