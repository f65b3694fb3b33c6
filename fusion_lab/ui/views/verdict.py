"""The verdict, with the open questions above it and what it rests on below."""

from collections.abc import Sequence
from functools import cached_property, partial
from math import ceil

import streamlit as st

from fusion_core.analysis.verdict import against_baseline, against_early
from fusion_core.findings import Finding
from fusion_core.study.reliance import Reliance, rests_on
from fusion_core.study.study import Study
from fusion_lab.text.answers import verdict_lines, without_differences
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


class Judgement:
    """What is worked out once for a study's verdict, and shown on several pages."""

    def __init__(self, study: Study) -> None:
        self._study = study

    @cached_property
    def _asked(self) -> tuple[str, str]:
        early, baseline = against_early(self._study.results), against_baseline(self._study.results)
        return early.text if early else "", baseline.text if baseline else ""

    def _named(self, line: str) -> str:
        """A line that stands apart from the verdict cannot call the fusion "It"."""
        results = self._study.results
        return results.model(results.headline).label + line[2:] if line.startswith("It ") else line

    @property
    def early(self) -> str:
        """Against one model on every source's columns."""
        return self._named(self._asked[0])

    @property
    def baseline(self) -> str:
        """Against logistic regression, unless the verdict has just quoted that comparison and it is no loss."""
        verdict, key = self._study.verdict, self._study.results.baseline_key
        quoted = verdict.strongest and verdict.strongest.model == key and verdict.strongest.outcome != "worse"
        return "" if quoted else self._named(self._asked[1])

    @cached_property
    def riders(self) -> list[str]:
        """What must be read with the verdict: the score to beat, and a result that is no better than guessing."""
        return [line for line in verdict_lines(self._study.results)[1:] if line not in self._asked]

    @cached_property
    def reliance(self) -> Reliance:
        return rests_on(self._study)


def judgement_of(study: Study) -> Judgement:
    return cached_on(lambda study: Judgement(study), study)


def quoted_rival(study: Study) -> str:
    """The model whose AUC the verdict sets against the fusion's."""
    verdict = study.verdict
    return verdict.strongest.model if verdict.strongest and verdict.outcome != "worse" else verdict.reference


def open_questions(study: Study) -> list[Finding]:
    """The warnings that stand for an unsure answer. Serious findings are above every results page already."""
    unsure = [name for name, question in study.dataset.questions._asdict().items() if not question.sure]
    codes = {code for name in unsure for code in _CODES[name]} | {"kept_afterwards"}
    return [finding for finding in study.findings if finding.code in codes and finding.severity == "warning"]


def show_verdict(study: Study, brief: bool = False, also: str = "") -> int:
    """``brief`` leaves out differences and intervals.

    It returns roughly the pixels that it takes on a laptop, with the notices that stand above it.
    """
    judgement, space = judgement_of(study), workspace()
    show_findings(open_questions(study), buttons=space.up_to_date)
    reliance = judgement.reliance
    verdict = study.verdict.text
    riders = " ".join(filter(None, [*judgement.riders, also, study.selection_note, reliance.text]))
    if brief:
        verdict, riders = without_differences(verdict), without_differences(riders)
    say(verdict, "verdict")
    say(riders)
    lines = ceil(len(riders) / 140) + _unconfirmed(study, reliance.unanswered)
    boxes = room_taken(study, open_questions(study))
    return boxes + 29 + 27 * ceil(len(verdict) / 120) + 11 * bool(lines) + 26 * lines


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
            button(as_label(name), numbered("mark_afterwards"), partial(_run_without, name), icon=":material/close:")
    return lines + 2


def _run_without(name: str) -> None:
    workspace().answer(afterwards=[name])
    workspace().run()
