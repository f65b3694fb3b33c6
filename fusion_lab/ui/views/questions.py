"""What is the outcome, and which column names the patient? Each question has our proposal and its evidence."""

from collections.abc import Callable

import streamlit as st

from fusion_core.findings import FusionError
from fusion_core.tables import Dataset, outcome_candidates, outcome_classes
from fusion_core.tables.dataset import Question
from fusion_core.tables.wording import quoted
from fusion_lab.samples import SAMPLES
from fusion_lab.ui.state.visitors import workspace
from fusion_lab.ui.views import choices
from fusion_lab.ui.widgets.caching import cached_on
from fusion_lab.ui.widgets.controls import bound, button
from fusion_lab.ui.widgets.text import as_label, note, say

# The findings that repeat an unsure question, for the pages that do not ask it.
ASKED = ("target", "positive", "group", "afterwards", "gives_away", "competing")
# These stand among the names of columns, which never end in a space.
_NOBODY, _COPIES, _PROPOSE = "None: one row a patient ", "None: near copies stay together ", "Work it out "


def outcome_and_patient(dataset: Dataset) -> None:
    outcome, patient = st.columns([7, 5], gap="medium")
    with outcome.container(gap="xsmall"):
        _outcome(dataset)
    with patient.container(gap="xsmall"):
        _patient(dataset)


def _as_shipped() -> bool:
    space = workspace()
    return space.source.sample is not None and space.whole.choices is SAMPLES[space.source.sample].choices


def _known(*questions: Question) -> str:
    """The evidence for the answers that are sure. A sample's answers are not the user's own."""
    said = [
        "As this sample defines it." if question.chosen and _as_shipped() else question.evidence
        for question in questions
        if question.sure
    ]
    return " ".join(dict.fromkeys(said))


def _evidence(key: str, questions: dict[str, Question], agreeing: str, confirm: Callable[[], None]) -> None:
    """Why we propose what the control shows. Where we are unsure, we ask in those words, and one press agrees."""
    say(_known(*questions.values()), "caption")
    if unsure := [f"{asking} {question.evidence}" for asking, question in questions.items() if not question.sure]:
        note(" ".join(unsure), "warning")
    if unsure and agreeing:
        button(f"Yes, {agreeing}", f"confirm_{key}", confirm, icon=":material/check:")


def _outcome(dataset: Dataset) -> None:
    candidates = cached_on(outcome_candidates, dataset.table)
    with st.container(horizontal=True):
        options = list(dict.fromkeys([dataset.target, *candidates]))
        bound(st.selectbox, "What is the outcome?", "target", dataset.target, choices.set_outcome, options=options)
        if dataset.follow_up is not None:
            _events(dataset)
        elif dataset.positive is not None:
            label, classes = "Which class is the event?", sorted(dataset.classes)
            bound(st.selectbox, label, "positive", dataset.positive, _set_positive, options=classes)

    def confirm() -> None:
        # Agreeing to the outcome says nothing of the event, unless that was asked too.
        asked = not dataset.questions.positive.sure and not dataset.choices.events
        choices.about_outcome(positive=dataset.positive if asked else dataset.choices.positive)

    outcome, positive = dataset.questions.outcome, dataset.questions.positive
    agreeing = [f"predict {as_label(dataset.target)}"] if not outcome.sure else []
    if not positive.sure:
        agreeing.append(f"{as_label(dataset.classes[0])} is the event")
    asking = f"Is {quoted(dataset.target)} the outcome?", f"Is {quoted(dataset.classes[0])} the event?"
    _evidence("outcome", dict(zip(asking, (outcome, positive), strict=True)), ", and ".join(agreeing), confirm)


def _set_positive(name: str | None) -> None:
    choices.about_outcome(positive=name, events=(), competing=None)


def _events(dataset: Dataset) -> None:
    """The menu of the values that count as the event, in a study with follow-up."""
    basis = dataset.table, dataset.target
    values = workspace().memo("outcome_values", basis, lambda: sorted(outcome_classes(*basis)))
    events = [value for value in values if dataset.class_of.get(value) == 0]

    def change(chosen: list[str]) -> None:
        if not chosen:
            raise FusionError("One value at least must be the event. Add the other one first.")
        choices.about_outcome(positive=None, events=tuple(chosen), competing=None)

    if len(values) == 2:
        bound(st.selectbox, "Which class is the event?", "positive", events[0], _set_positive, options=values)
    else:
        bound(st.multiselect, "Which values are events?", "events", events, change, options=values, select_all=False)


def _patient(dataset: Dataset) -> None:
    answered = dataset.choices.separate_rows or "group" in dataset.choices.roles.values()
    value = dataset.group_column or (_NOBODY if dataset.groups is None else _COPIES)
    names = [column.name for column in dataset.columns if column.role != "target"]
    options = [_NOBODY, *([_COPIES] if value == _COPIES else []), *([_PROPOSE] if answered else []), *names]

    def change(name: str) -> None:
        choices.set_patient(None if name in (_NOBODY, _COPIES, _PROPOSE) else name, separate_rows=name == _NOBODY)

    bound(st.selectbox, "Which column names the patient?", "patient", value, change, options=options)
    agreeing = f"{as_label(value)} names the patient" if dataset.group_column else "every row is another patient"
    # Near copies stay together until a column names their patients, or the visitor says that they are different ones.
    asking = f"Does {quoted(value)} name the patient?" if dataset.group_column else "Is every row another patient?"
    _evidence(
        "patient", {asking: dataset.questions.patient}, agreeing if value != _COPIES else "", lambda: change(value)
    )
