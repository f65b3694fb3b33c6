"""The verdict, with the open questions above it and what it rests on below."""

from collections.abc import Sequence
from functools import partial
from math import ceil

import streamlit as st

from fusion_core.analysis.results import Results
from fusion_core.analysis.verdict import Verdict, against_baseline, against_early, against_score, verdict
from fusion_core.findings import Finding
from fusion_core.study.reliance import rests_on
from fusion_core.study.study import Study
from fusion_lab.text.answers import below_chance
from fusion_lab.ui.state.visitors import workspace
from fusion_lab.ui.views.study import room_taken
from fusion_lab.ui.widgets.actions import button, numbered, show_findings
from fusion_lab.ui.widgets.caching import cached_on
from fusion_lab.ui.widgets.column_list import confirm_button
from fusion_lab.ui.widgets.controls import row
from fusion_lab.ui.widgets.text import as_label, say

_CODES = {
    "outcome": {"target"},
    "positive": {"positive"},
    "patient": {"group", "near_copies", "hidden_patients"},
    "competing": {"competing"},
}


def _text(comparison: Verdict | None) -> str:
    return comparison.text if comparison else ""


def early_line(results: Results, brief: bool = False) -> str:
    """The fusion, by name, against one model on every source's columns."""
    return _text(against_early(results, results.model(results.headline).label, brief))


def baseline_line(results: Results) -> str:
    """The fusion against logistic regression, unless the verdict has just quoted that comparison and it is no loss."""
    strongest = verdict(results).strongest
    if strongest and strongest.model == results.baseline_key and strongest.outcome != "worse":
        return ""
    return _text(against_baseline(results, results.model(results.headline).label))


def _verdict_and_riders(results: Results, brief: bool) -> list[str]:
    """The verdict, then what must be read with it: the score to beat, and a result no better than guessing."""
    return [verdict(results, brief).text, _text(against_score(results, brief=brief)), *below_chance(results)]


def quoted_rival(study: Study) -> str:
    """The model whose AUC the verdict sets against the fusion's."""
    found = study.verdict
    return found.strongest.model if found.strongest and found.outcome != "worse" else found.reference


def open_questions(study: Study) -> list[Finding]:
    """The warnings that stand for an unsure answer. Serious findings are above every results page already."""
    unsure = [name for name, question in study.dataset.questions._asdict().items() if not question.sure]
    codes = {code for name in unsure for code in _CODES[name]} | {"kept_afterwards"}
    return [finding for finding in study.findings if finding.code in codes and finding.severity == "warning"]


def show_verdict(study: Study, brief: bool = False, also: str = "") -> int:
    """``brief`` leaves out differences and intervals.

    It returns roughly the pixels that it takes on a laptop, with the notices that stand above it.
    """
    show_findings(open_questions(study), buttons=workspace().up_to_date)
    reliance = cached_on(rests_on, study)
    answer, *others = cached_on(_verdict_and_riders, study.results, brief)
    riders = " ".join(filter(None, [*others, also, study.selection_note, reliance.text]))
    say(answer, "verdict")
    say(riders)
    lines = ceil(len(riders) / 140) + _unconfirmed(study, reliance.unanswered)
    boxes = room_taken(study, open_questions(study))
    return boxes + 29 + 27 * ceil(len(answer) / 120) + 11 * bool(lines) + 26 * lines


def _unconfirmed(study: Study, to_mark: Sequence[str]) -> int:
    """Says what is still unconfirmed, with the clicks that answer it. It returns the lines that it takes."""
    space, review = workspace(), study.dataset.review
    say(review.statement, "caption")
    lines = ceil(len(review.statement) / 160)
    if not space.up_to_date or not (to_mark or review.to_confirm):
        return lines
    with row("center"):
        if review.to_confirm:
            confirm_button(study.dataset, space.answer, numbered("verdict"))
        if to_mark:
            st.caption("Known only afterwards? Run again without:", width="content")
        for name in to_mark:
            label = as_label(study.dataset.label_of(name))
            button(label, numbered("mark_afterwards"), partial(_run_without, name), icon=":material/close:")
    return lines + 2


def _run_without(name: str) -> None:
    workspace().answer(afterwards=[name])
    workspace().run()
