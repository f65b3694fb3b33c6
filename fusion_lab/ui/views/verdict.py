"""The verdict, with the open questions above it and what it rests on below."""

from collections.abc import Sequence
from functools import partial

import streamlit as st

from fusion_core.analysis.models import AGAINST
from fusion_core.analysis.results import Results
from fusion_core.analysis.verdict import Verdict, against_rivals, against_score, verdict
from fusion_core.findings import Finding
from fusion_core.study.reliance import rests_on
from fusion_core.study.study import Study
from fusion_lab.text.answers import AUC_IN_BRIEF, below_chance
from fusion_lab.ui.state.visitors import workspace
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


def _verdict_and_riders(results: Results, brief: bool) -> list[str]:
    """The verdict, then what must be read with it: the score to beat, the strongest rival, and no skill at all."""
    others = [against_score(results, brief=brief), *against_rivals(results, brief=brief)[:1]]
    return [verdict(results, brief).text, *map(_text, others), *below_chance(results)]


def _simpler_did_as_well(study: Study) -> str:
    """What takes the shine off "combining helped": the advice is a plain logistic regression all the same."""
    results, advised = study.results, study.advice.model
    if study.verdict.outcome != "better" or advised is None or advised in (results.headline, AGAINST):
        return ""
    return f"The combined model was not shown to beat {results.model(advised).label}."


def open_questions(study: Study) -> list[Finding]:
    """The warnings that stand for an unsure answer. Serious findings are above every results page already."""
    unsure = [name for name, question in study.dataset.questions._asdict().items() if not question.sure]
    codes = {code for name in unsure for code in _CODES[name]} | {"kept_afterwards"}
    return [finding for finding in study.findings if finding.code in codes and finding.severity == "warning"]


def show_verdict(study: Study, brief: bool = False, also: str = "") -> None:
    """``brief`` leaves out differences and intervals."""
    show_findings(open_questions(study), buttons=workspace().up_to_date)
    reliance = cached_on(rests_on, study)
    answer, *others = cached_on(_verdict_and_riders, study.results, brief)
    scale = AUC_IN_BRIEF if study.results.judged_by.ranks else ""
    say(answer, "verdict")
    if brief:  # a page that has no room for the advice
        others.append(_simpler_did_as_well(study))
    say(" ".join(filter(None, [scale, *others, also, study.selection_note, reliance.text])))
    _unconfirmed(study, reliance.unanswered)


def _unconfirmed(study: Study, to_mark: Sequence[str]) -> None:
    """Says what is still unconfirmed, with the clicks that answer it."""
    space, review = workspace(), study.dataset.review
    say(review.statement, "caption")
    if not space.up_to_date or not (to_mark or review.to_confirm):
        return
    with row("center"):
        if review.to_confirm:
            confirm_button(study.dataset, space.answer, numbered("verdict"))
        if to_mark:
            st.caption("Known only afterwards? Run again without:", width="content")
        for name in to_mark:
            label = as_label(study.dataset.label_of(name))
            button(label, numbered("mark_afterwards"), partial(_run_without, name), icon=":material/replay:")


def _run_without(name: str) -> None:
    workspace().answer(afterwards=[name])
    workspace().run()
