"""The verdict, with the open questions above it and what it rests on below."""

from functools import cached_property

import pandas as pd

from fusion_core.analysis.groups import centre_table
from fusion_core.analysis.sources import left_out_table
from fusion_core.analysis.verdict import against_baseline, against_early, verdict_lines
from fusion_core.findings import Finding
from fusion_core.study.reliance import Reliance, rests_on
from fusion_core.study.study import Study
from fusion_lab.answers import brief_verdict
from fusion_lab.ui.state.visitors import workspace
from fusion_lab.ui.widgets.actions import show_findings, show_message
from fusion_lab.ui.widgets.text import say

_CODES = {"outcome": {"target"}, "positive": {"positive"}, "patient": {"group", "near_copies"}}


class Judgement:
    """What is worked out once for a study's verdict, and shown on several pages."""

    def __init__(self, study: Study) -> None:
        self._study = study

    @cached_property
    def asides(self) -> list[str]:
        """Against the models that a reviewer asks about."""
        found = (compare(self._study.results) for compare in (against_early, against_baseline))
        return [one.text for one in found if one]

    @cached_property
    def riders(self) -> list[str]:
        """What must be read with the verdict: the score to beat, and a result that is no better than guessing."""
        return [line for line in verdict_lines(self._study.results)[1:] if line not in self.asides]

    @cached_property
    def reliance(self) -> Reliance:
        return rests_on(self._study)

    @cached_property
    def left_out(self) -> pd.DataFrame:
        return left_out_table(self._study.results)

    @cached_property
    def centres(self) -> pd.DataFrame | None:
        centres = self._study.dataset.centres
        return None if centres is None else centre_table(self._study.results, centres)


def judgement_of(study: Study) -> Judgement:
    return workspace().memo("judgement", study, lambda: Judgement(study))


def open_questions(study: Study) -> list[Finding]:
    """The warnings that stand for an unsure answer. Serious findings are above every results page already."""
    unsure = [name for name, question in study.dataset.questions._asdict().items() if not question.sure]
    codes = {code for name in unsure for code in _CODES.get(name, {"afterwards", "kept_afterwards"})}
    return [finding for finding in study.findings if finding.code in codes and finding.severity == "warning"]


def show_verdict(study: Study, brief: bool = False) -> None:
    judgement, current = judgement_of(study), workspace().up_to_date
    show_findings(open_questions(study), buttons=current)
    say(brief_verdict(study.verdict) if brief else study.verdict.text, "verdict")
    reliance = judgement.reliance.finding
    say(" ".join([*judgement.riders, reliance.message if reliance and not reliance.remedies else ""]))
    if reliance and reliance.remedies:
        show_message(reliance.message, "warning", reliance.remedies, buttons=current)
