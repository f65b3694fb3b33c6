"""Compare: the verdict, the advice, overlaid ROC curves, and every model's measures."""

import streamlit as st

from fusion_core.analysis.models import BEST_MEMBER
from fusion_core.analysis.verdict import main_models
from fusion_core.study.study import Study
from fusion_lab.figures.comparison import crowd_the_corner
from fusion_lab.text import answers, captions
from fusion_lab.text.follow_up import assumptions_of
from fusion_lab.text.headings import headed
from fusion_lab.text.result_tables import curve_table
from fusion_lab.ui.pages import link
from fusion_lab.ui.shell import ensure
from fusion_lab.ui.views import pictures
from fusion_lab.ui.views import study as view
from fusion_lab.ui.views.advice import show_advice
from fusion_lab.ui.views.centres import by_centre, centres_of
from fusion_lab.ui.views.models import every_model, paired_comparisons
from fusion_lab.ui.views.source_results import by_source
from fusion_lab.ui.views.verdict import open_questions, show_verdict
from fusion_lab.ui.widgets.actions import fold_findings, show_findings
from fusion_lab.ui.widgets.caching import cached_on
from fusion_lab.ui.widgets.controls import row, toggle
from fusion_lab.ui.widgets.display import chart, csv_download, folded, table
from fusion_lab.ui.widgets.text import say

HEIGHT = 370


def first_curves(early: Study) -> None:
    results, of_class = early.results, cached_on(pictures.hardest_class, early.results)
    chart(
        cached_on(pictures.roc_picture, results, main_models(results), of_class, 460, brief=True),
        "roc_curves",
        width=800,
    )


ensure()
study = view.shown_study(first_curves)
results, centres = study.results, centres_of(study)
show_verdict(study, also="" if centres is None else answers.centres_answer(centres, results.risk_word))
in_view = [one for one in study.findings if one.code in ("searched_model", "picked_model", "headline_by_order")]

left, right = st.columns([3, 2], gap="medium")
with right:
    show_advice(study)
    with row():
        keys = view.model_menu(results, "curves", cached_on(main_models, results), width=170)
        of_class = view.class_menu(results)
        curves = pictures.roc_curves(results, keys, of_class)
        corner = toggle("Zoom on the corner", "corner", crowd_the_corner(curves))
    say(captions.ONE_CLASS if len(results.classes) > 2 else "", "caption")
    say(captions.own_rows(results, keys), "caption")
with left:
    brief = len(keys) > 5  # the legend has no room for the intervals
    chart(cached_on(pictures.roc_picture, results, keys, of_class, HEIGHT, corner, brief), "roc_curves")

brackets = "Brackets hold 95% intervals." if results.evaluation.inference.intervals and not brief else ""
chosen_in_training = captions.of_singles(captions.BEST_SINGLE, results) if BEST_MEMBER in keys else ""
say(f"{captions.ROC} {brackets} {view.about_headline(study)} {chosen_in_training}", "caption")
say(" ".join(cached_on(answers.other_comparisons, results)))
say(f"{study.describe()} {assumptions_of(study.dataset.follow_up)}", "caption")
with row("center"):
    link("learn_roc")
    csv_download(lambda: curve_table(curves, "False positive rate", "Sensitivity"), "roc_curves")

show_findings(in_view, buttons=False)
if centres is not None:
    by_centre(study)
if results.sources:
    by_source(study)
every_model(study, of_class, BEST_MEMBER in keys)

if (paired := folded("Paired comparisons of AUC", "paired")).open:
    with paired:
        paired_comparisons(study)
if (chosen := folded("What was chosen inside the folds", "chosen")).open:
    with chosen:
        table(headed(study.choices_made()), "choices")
shown = [*in_view, *open_questions(study)]
fold_findings((one for one in study.findings if one not in shown), buttons=view.is_current())
