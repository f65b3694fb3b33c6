"""Compare: the verdict, overlaid ROC curves, and every model's measures."""

import streamlit as st

from fusion_core.analysis.models import BEST_MEMBER
from fusion_core.analysis.results import OPTIMISTIC, Curve, Results, undefined_reasons
from fusion_core.analysis.risk import curve_table
from fusion_core.metrics.measures import MEASURES
from fusion_lab import answers
from fusion_lab.figures import captions
from fusion_lab.figures.comparison import crowd_the_corner, interval_figure, roc_figure
from fusion_lab.headings import headed
from fusion_lab.readable import model_notes, readable, readable_comparisons
from fusion_lab.ui.pages import link
from fusion_lab.ui.shell import ensure
from fusion_lab.ui.views import study as view
from fusion_lab.ui.views.parts import by_centre, by_source
from fusion_lab.ui.views.verdict import judgement_of, open_questions, show_verdict
from fusion_lab.ui.widgets.actions import fold_findings
from fusion_lab.ui.widgets.controls import one_of, row, some_of, toggle
from fusion_lab.ui.widgets.display import chart, csv_download, folded, table
from fusion_lab.ui.widgets.text import note, say


def picture(results: Results, curves: list[Curve], of_class: int = 0, corner: bool = False, height: int = 460) -> None:
    figure = roc_figure(curves, view.styles_of(results), results.classes[of_class], corner, results.by_horizon)
    chart(figure.update_layout(height=height, margin_t=10), "roc_curves")


ensure()
study = view.shown_study(lambda early: picture(early, early.roc(early.highlights)))
results, judgement = study.results, judgement_of(study)
show_verdict(study)
if judgement.centres is not None:
    say(answers.centres_answer(judgement.centres, results.risk_word))

left, right = st.columns([5, 2], gap="medium")
with right:
    say(" ".join(judgement.asides))
    view.show_setting(study)
    say(answers.FOLLOW_UP_ASSUMPTIONS * (study.dataset.follow_up is not None), "caption")
    keys = view.model_menu(results, "curves", results.highlights)
    of_class = view.class_menu(results)
    curves = results.roc(keys, of_class)
    corner = toggle("Zoom on the corner", "corner", crowd_the_corner(curves))
    link("learn_roc")
    csv_download(lambda: curve_table(curves, "False positive rate", "Sensitivity"), "roc_curves")
with left:
    picture(results, curves, of_class, corner, 430 if judgement.riders or judgement.centres is not None else 460)
    say(f"{captions.ROC} Brackets hold 95% intervals. {view.about_headline(study)}", "caption")
for key, searched in study.searched.items():
    honest = f"{searched.winner.description}. {searched.text}" if searched else "chosen by looking at the results."
    note(f"{results.model(key).label} is {honest}", "warning")
if judgement.centres is not None:
    by_centre(results, judgement.centres)
if results.sources:
    by_source(study, judgement.left_out)

st.subheader("Every model, and how sure its figure is", anchor=False)
left, right = st.columns([5, 2], gap="medium")
with right:
    per_class = len(results.classes) > 2 and toggle("For the class chosen above", "per_class")
    offered = {key: one.label for key, one in MEASURES.items() if one.per_class or not per_class}
    numbers = results.class_table(of_class) if per_class else results.table
    context = view.in_context(results, of_class if per_class else None)
    bounded = {key: label for key, label in offered.items() if f"{key}_low" in numbers and numbers[key].notna().any()}
    measure = one_of("Measure", "interval_measure", bounded)
    say(captions.INTERVALS, "caption")
    link("learn_validation")
with left:
    title = MEASURES[measure].label + f" (positive class: {context['Positive class']})" * MEASURES[measure].per_class
    chart(interval_figure(numbers, measure, title, view.styles_of(results)), "intervals")

with row():
    usual = [key for key in ("auc", "accuracy", "sensitivity", "specificity") if key in offered]
    measures = some_of("Measures", "measures", offered, usual)
hints = {one.label: one.explanation for one in MEASURES.values() if one.key in measures}
shown = readable(numbers, measures, intervals_apart=True, marks_apart=True).drop(columns="Kind")
table(shown.assign(Note=model_notes(study, numbers)), "models", hints, context=context)
about = f'These are for "{results.classes[of_class]}" against the rest.' * per_class
cut = results.threshold.mode != "own"
recalibrated = answers.recalibration_note(results, results.scored) * (cut or "brier" in measures)
remarks = [about, OPTIMISTIC, captions.REFERENCES, results.threshold_note * cut, recalibrated]
say(" ".join(filter(None, [*remarks, *undefined_reasons(numbers, measures)])), "caption")

if (paired := folded("Paired comparisons of AUC", "paired")).open:
    with paired:
        fair = [key for key in results.scored if key not in study.searched]
        reference = one_of("Reference", "reference", view.labels_of(results, fair), BEST_MEMBER, width=280)
        table(readable_comparisons(results.comparisons(reference)), "paired_comparisons")
        say(
            captions.COMPARISONS
            + " A search's winner gets no test: it was picked on these rows." * bool(study.searched),
            "caption",
        )
if (chosen := folded("What was chosen inside the folds", "chosen")).open:
    with chosen:
        table(headed(study.choices_made()), "choices")
fold_findings((one for one in study.findings if one not in open_questions(study)), buttons=view.is_current())
