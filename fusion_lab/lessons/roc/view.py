"""The two views of the lesson on thresholds and prevalence."""

import streamlit as st

from fusion_core.metrics.measures import MEASURES
from fusion_lab.lessons.roc.arithmetic import CLASSES, PEOPLE, Screening
from fusion_lab.lessons.roc.figures import distributions, predictive_curves, roc
from fusion_lab.lessons.shared.controls import percent, slider, spaced, steps
from fusion_lab.lessons.shared.marks import four_counts
from fusion_lab.lessons.shared.notation import per_cent
from fusion_lab.lessons.shared.teaching import ask_first, ending, predicting, share, worked
from fusion_lab.text.phrases import weighted_count
from fusion_lab.ui.widgets.controls import row
from fusion_lab.ui.widgets.display import chart, csv_download
from fusion_lab.ui.widgets.text import say


def _set_up() -> Screening:
    with row("top"):
        return Screening(
            slider("Threshold", "threshold", 0, 100, 55, "A score at or above this is called positive."),
            steps(
                "Separation", "separation", spaced(4, 0.25), 2.0, "The gap between the peaks, in standard deviations."
            ),
            percent("Prevalence", "prevalence", 1, 99, 30, f"The share of the {PEOPLE:,} people who are sick."),
        )


def _rates(test: Screening, *keys: str) -> None:
    with st.container(horizontal=True):
        for key in keys:
            nobody = "nobody tests " + ("positive" if key == "precision" else "negative")
            share(MEASURES[key].label, *test.fraction(key), MEASURES[key].explanation, nobody)


def threshold() -> None:
    test = _set_up()
    (found, _), (alarms, _) = test.matrix
    sick, healthy = test.sizes
    say(
        f"This threshold finds {found:,} of the {sick:,} sick and raises {weighted_count(alarms, 'false alarm')}.",
        "verdict",
    )
    left, middle, right = st.columns([4, 3, 3.8])
    with left:
        chart(distributions(test), "score_distributions")
    with middle:
        chart(roc(test), "roc_curve")
    with right:
        names = ("TP found", "FN missed", "FP false alarm", "TN cleared")
        shades = test.matrix / test.sizes[:, None]
        chart(
            four_counts(test.matrix, shades, names, CLASSES, ("Tests positive", "Tests negative")), "confusion_matrix"
        )
    _rates(test, "sensitivity", "specificity", "precision", "npv", "accuracy")
    right_calls = test.fraction("accuracy")[0]
    ending(
        f"Each of {PEOPLE:,} people gets a score, and those from the threshold up test positive. That gives true and "
        "false positives (TP, FP) and true and false negatives (TN, FN). Moving the threshold trades one kind of "
        "mistake for the other, and the ROC curve is the dot's path over all thresholds. The area under it (AUC) is "
        "the chance that a sick person scores higher than a healthy one.",
        "Lower the threshold until 99% of the sick are found. What does it cost in false alarms? Then change the "
        "separation, and then the prevalence. Which of them moves the ROC curve?",
        f"This test is right on {per_cent(right_calls / PEOPLE)} of the people. How accurate is a test that "
        "calls everybody healthy?",
        f"{healthy:,} / {PEOPLE:,} = {per_cent(healthy / PEOPLE)}, with a sensitivity of 0. Accuracy means "
        "little until you know the prevalence.",
    )


def prevalence() -> None:
    test = _set_up()
    if predicting():
        _rates(test, "sensitivity", "specificity")
        ask_first(f"{test.prevalence:.0%} of people are sick. You test positive. How likely is it that you are sick?")
        return
    sick, positive = test.fraction("precision")
    testing = f"{positive:,} {'tests' if positive == 1 else 'test'} positive"
    say(f"Of {PEOPLE:,} people, {testing}, and the sick make up {sick:,} of them.", "verdict")
    left, right = st.columns(2)
    with left:
        chart(predictive_curves(test.by_prevalence(), test.prevalence), "predictive_values")
    with right:
        _rates(test, "sensitivity", "specificity")
        _rates(test, "precision", "npv")
        ppv, npv = test.bayes_working()
        worked(
            [
                ("Bayes' rule", "weighs the test's rates by the shares of the sick and of the healthy."),
                ("PPV = found / (found + false alarms) =", ppv),
                ("NPV = cleared / (cleared + missed) =", npv),
            ]
        )
    csv_download(test.by_prevalence(), "predictive_values")
    (found, _), (alarms, _) = test.matrix
    ending(
        "Sensitivity and specificity belong to the test. What a result is worth also depends on who is tested: where "
        "the illness is rare, the few false alarms among the many healthy can outnumber the sick who are found.",
        "Lower the prevalence to 1%, as in screening a whole town. Sensitivity and specificity stay. What is a "
        "positive result worth now?",
        f"Of {PEOPLE:,} people, {found:,} sick and {alarms:,} healthy ones test positive. You test positive. How "
        "likely is it that you are sick?",
        f"{found:,} / ({found:,} + {alarms:,}) = {per_cent(found / (found + alarms))}: the positive predictive value."
        if found + alarms
        else "It is undefined: nobody tests positive at this threshold.",
    )
