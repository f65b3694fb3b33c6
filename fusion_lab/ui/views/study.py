"""What every results page starts with, and the controls that several of them share."""

from collections.abc import Iterable
from typing import Any

import streamlit as st

from fusion_core.analysis.models import THRESHOLD_MODES, Threshold
from fusion_core.analysis.results import Results
from fusion_core.analysis.verdict import verdict_lines
from fusion_core.fusion.rules import RULES
from fusion_core.study.study import Study
from fusion_lab.figures.data import balance_figure
from fusion_lab.figures.styles import Styles, model_styles
from fusion_lab.ui.pages import link
from fusion_lab.ui.state.visitors import workspace
from fusion_lab.ui.state.workspace import TRAINING
from fusion_lab.ui.widgets.controls import bound, one_of, some_of
from fusion_lab.ui.widgets.display import chart
from fusion_lab.ui.widgets.progress import is_training, run_button, watch
from fusion_lab.ui.widgets.text import note, say


def shown_study() -> Study:
    """The study to show, under any warning that it needs. Without one, the page ends here with the way to get one."""
    space = workspace()
    if space.study is None and space.source.sample and TRAINING not in space.jobs:
        space.run()
    if job := space.jobs.get(TRAINING):
        job.wait(0.1)
        space.collect()
    with st.container():
        if (job := space.jobs.get(TRAINING)) and (is_training() or not space.up_to_date):
            watch(TRAINING, job)
        if is_training():
            say("Each base classifier is trained once in every split. After that, every rule answers at once.")
            # Drawing now also has the browser load its charting library before the results need it.
            chart(balance_figure(space.dataset.counts), "class_balance", width=480)
            link("learn_fusion", "While you wait: why fusion works")
            st.stop()
        if space.study is None:
            note(f"There are no results yet for {space.source.name}. Press Run.")
        elif not space.up_to_date:
            same = space.study.dataset.table is space.dataset.table
            changed = "the settings have changed since" if same else f"the table is now {space.source.name}"
            note(f"Out of date: these results are from {space.study.dataset.table.name}, and {changed}.", "serious")
        if space.study is None or not space.up_to_date:
            run_button()
        if space.study is None:
            link("setup", "Choose classifiers and rules first")
            st.stop()
        for finding in space.study.findings:
            if finding.severity == "serious":
                note(finding.message, "serious")
    return space.study


def show_verdict(study: Study) -> None:
    first, *others = verdict_lines(study.results)
    say(first, "verdict")
    if others:
        say(" ".join(others))


def about_headline(study: Study) -> str:
    """What the fusion that the verdict names is."""
    rule = RULES[study.recipe.headline_rule]
    return f"{rule.label}: {rule.explanation[0].lower()}{rule.explanation[1:]}"


def show_setting(study: Study) -> None:
    """What was tested on what, the positive class, and how labels are decided."""
    say(f"{study.describe()} {study.results.threshold_note}", "caption")


def styles_of(results: Results) -> Styles:
    return model_styles(results.models.values())


def labels_of(results: Results, keys: Iterable[str]) -> dict[str, str]:
    return {key: results.model(key).label for key in keys}


def in_context(results: Results, of_class: int | None = None) -> dict[str, str]:
    """What a downloaded table of measures must carry to be read alone."""
    averaged = of_class is None and len(results.classes) > 2
    return {"Positive class": "(mean over classes)" if averaged else results.classes[of_class or 0]}


def model_menu(results: Results, key: str, default: list[str], **look: Any) -> list[str]:
    """Which models a chart shows. The list is folded, since it may be long."""
    with st.popover("Choose models", icon=":material/checklist:", **{"width": "stretch", **look}):
        return some_of("Models to show", key, labels_of(results, results.scored), default, width=480, wrap=True)


def class_menu(results: Results) -> int:
    """The class to judge against the rest: the positive one of two, or the visitor's choice."""
    if len(results.classes) == 2:
        return 0
    return one_of("Class, against the rest", "of_class", dict(enumerate(results.classes)), width=240)


def repeat_menu(results: Results) -> int:
    """The repeat whose single rows are shown, from 0."""
    repeats = len(results.evaluation.repeats)
    options = {repeat: f"{repeat + 1} of {repeats}" for repeat in range(repeats)}
    hint = "Each repeat splits the rows afresh, so a row may be right in one and wrong in another."
    return one_of("Repeat", "repeat", options, help=hint, width=130)


def threshold_controls(study: Study) -> None:
    """The one threshold that drives every page, for a row of controls."""
    if len(study.dataset.classes) != 2:
        return
    mode, value = study.recipe.threshold.mode, study.recipe.threshold.value

    def use(mode: str, value: float) -> None:
        workspace().restyle(threshold=Threshold(mode, round(value, 4)))

    bound(
        st.selectbox,
        "Labels follow",
        "threshold_mode",
        mode,
        lambda new: use(new, 0.9 if new == "sensitivity" else 0.5),
        options=list(THRESHOLD_MODES),
        format_func=THRESHOLD_MODES.get,
        help="Youden's index and a wanted sensitivity are learned on the training rows of each split.",
        width=270,
    )
    wanted = mode == "sensitivity"
    bound(
        st.slider,
        "Wanted sensitivity" if wanted else "Risk threshold",
        "threshold_value",
        float(value),
        lambda new: use("sensitivity" if wanted else "fixed", new),
        min_value=0.0,
        max_value=1.0,
        step=0.01,
        help="Move it to set the threshold on every page and for new patients. Nothing is retrained.",
    )


def show_threshold(study: Study) -> None:
    """Which class is positive and what decides a label."""
    results = study.results
    calibrated = results.calibration_note if results.threshold.mode != "own" else ""
    say(f"{results.positive_note} {results.threshold_note} {calibrated}", "caption")
