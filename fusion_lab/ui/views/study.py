"""What every results page starts with, and the controls that several of them share."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import streamlit as st

from fusion_core.analysis.models import THRESHOLD_MODES, Threshold
from fusion_core.analysis.results import Results
from fusion_core.analysis.risk import learned_cuts
from fusion_core.fusion.rules import RULES
from fusion_core.study.study import Study
from fusion_lab.figures.data import balance_figure
from fusion_lab.ui.pages import link
from fusion_lab.ui.state.visitors import workspace
from fusion_lab.ui.state.workspace import TRAINING
from fusion_lab.ui.views.pictures import hardest_class
from fusion_lab.ui.widgets.actions import show_findings
from fusion_lab.ui.widgets.caching import cached_on
from fusion_lab.ui.widgets.controls import bound, one_of, some_of
from fusion_lab.ui.widgets.display import chart, stamped
from fusion_lab.ui.widgets.progress import is_training, run_button, watch
from fusion_lab.ui.widgets.text import note, say


def shown_study(provisional: Callable[[Study], object] | None = None) -> Study:
    """The study to show, under any warning that it needs. Without one, the page ends here with the way to get one.

    While training goes on, ``provisional`` draws the page's picture from the first repeat.
    """
    space = workspace()
    if job := space.jobs.get(TRAINING):
        if provisional:  # drawing a screen to wait at would hold up curves that are a moment away
            job.wait_while_young(1.5, until=lambda: space.provisional)
        space.collect()
    with st.container(gap="xsmall"):
        if (job := space.jobs.get(TRAINING)) and not is_training() and not space.up_to_date:
            watch(TRAINING, job)  # why it failed, or that it was cancelled
        if is_training():
            _while_training(provisional)
            st.stop()
        if space.study is None:
            note(f"There are no results yet for {space.source.title}. Press Run.")
            run_button()
            link("setup", "Choose classifiers and rules first")
            st.stop()
        if not space.up_to_date:
            note(f"Out of date: these results are from {space.runs.name_of(space.study)}, and {_change()}.", "serious")
            run_button()
        serious = [finding for finding in space.study.findings if finding.severity == "serious"]
        show_findings(serious, buttons=space.up_to_date)
    return space.study


def is_current() -> bool:
    """Whether the study on show is of the table and the settings in use, so that a remedy for one fits the other."""
    return workspace().up_to_date


def _change() -> str:
    space = workspace()
    assert space.study is not None
    old, new = space.study.dataset.table, space.dataset.table
    chosen_anew = space.study.dataset.choices != space.dataset.choices
    if old is new or (chosen_anew and (old.name, old.options) == (new.name, new.options)):
        return "the settings have changed since"
    same_name = (old.name, old.options.sheet) == (new.name, new.options.sheet)
    return "the table has been read again since" if same_name else f"the table is now {space.source.title}"


def _while_training(provisional: Callable[[Study], object] | None) -> None:
    space = workspace()
    if provisional and (early := space.provisional):
        note("Provisional: this is the first repeat only. The verdict waits for all of them.", "warning")
        with stamped("Provisional"):
            provisional(early)
        return
    say("Each base classifier is trained once in every split. After that, every rule answers at once.")
    # Drawing now also has the browser load its charting library before the results need it.
    chart(balance_figure(space.dataset.counts), "class_balance", width=480)
    link("learn_fusion", "While you wait: why fusion works")


def about_headline(study: Study) -> str:
    """What the fusion that the verdict names is."""
    if len(study.members) < 2:
        return ""
    rule = RULES[study.recipe.headline_rule]
    return f"{rule.label}, the combined model: {rule.explanation[0].lower()}{rule.explanation[1:]}"


def outcome_on_axis(of_class: int) -> str:
    """A class of the study on show, as a chart names it."""
    study = workspace().study
    assert study is not None
    return study.dataset.words.phrases[of_class]


def show_setting(study: Study) -> None:
    """What was tested on what, with every setting that is not the default."""
    say(study.describe(), "caption")


def labels_of(results: Results, keys: Iterable[str]) -> dict[str, str]:
    return {key: results.model(key).label for key in keys}


def in_context(results: Results, of_class: int | None = None) -> dict[str, str]:
    """What a downloaded table of measures must carry to be read alone."""
    averaged = of_class is None and len(results.classes) > 2
    return {"Positive class": "(mean over classes)" if averaged else results.classes[of_class or 0]}


def model_menu(results: Results, key: str, default: list[str], **look: Any) -> list[str]:
    """Which models a chart shows. The list is folded, since it may be long."""
    offered = dict.fromkeys([*results.scored, *default])
    with st.popover("Choose models", icon=":material/checklist:", **{"width": "stretch", **look}):
        return some_of("Models to show", key, labels_of(results, offered), default, width=480, wrap=True)


def class_menu(results: Results) -> int:
    """The class to judge against the rest: the positive one of two, or the visitor's choice."""
    if len(results.classes) == 2:
        return 0
    classes, hardest = dict(enumerate(results.classes)), cached_on(hardest_class, results)
    return one_of("Class, against the rest", "of_class", classes, hardest, width=240)


def repeat_menu(results: Results) -> int:
    """The repeat whose single rows are shown, from 0."""
    repeats = len(results.evaluation.repeats)
    options = {repeat: f"{repeat + 1} of {repeats}" for repeat in range(repeats)}
    hint = "Each repeat splits the rows in a new way, so a row may be right in one and wrong in another."
    if repeats == 1:
        return 0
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
        "Call a row positive by",
        "threshold_mode",
        mode,
        lambda new: use(new, 0.9 if new == "sensitivity" else 0.5),
        options=list(THRESHOLD_MODES),
        format_func=THRESHOLD_MODES.get,
        help="Youden's index and a wanted sensitivity are learned on the training rows of each split.",
        width=270,
    )
    wanted, results = mode == "sensitivity", study.results
    risk = f"Risk threshold {results.by_horizon}".strip()
    labels = {"own": f"{risk} (move it to set one)", "sensitivity": "Wanted sensitivity"}
    if mode == "youden":
        value = round(median_cut(results, results.in_use), 3)
        labels[mode] = f"{risk} ({results.model(results.in_use).label}'s, median of the splits)"
    bound(
        st.slider,
        labels.get(mode, risk),
        "threshold_value",
        float(value),
        lambda new: use("sensitivity" if wanted else "fixed", new),
        min_value=0.0,
        max_value=1.0,
        step=0.01 if value == round(value, 2) else 0.001,
        format="%.2f" if value == round(value, 2) else "%.3f",
        help="Move it to set the threshold on every page, Predict too. Nothing is retrained.",
    )


def median_cut(results: Results, key: str) -> float:
    return float(np.median(cached_on(learned_cuts, results, key)))


def show_threshold(study: Study) -> None:
    """What decides a label, if that is not each model's own decision."""
    if study.results.threshold.mode != "own":
        say(study.results.threshold_note, "caption")
