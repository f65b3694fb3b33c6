"""One row's decision, shown the same way for a tested row and for a new patient."""

import numpy as np
import streamlit as st

from fusion_core.analysis.models import Decider
from fusion_core.analysis.results import Results
from fusion_core.analysis.sources import evidence_steps
from fusion_core.analysis.templates import templates_of
from fusion_core.fusion.rules import RULES
from fusion_core.profiles import Opinions
from fusion_lab.figures.matrices import likeness_figures, matrices_across, profile_figure
from fusion_lab.figures.sources import evidence_figure
from fusion_lab.text import captions
from fusion_lab.text.answers import label_note
from fusion_lab.text.decisions import Decision, Trusted
from fusion_lab.text.phrases import outcome_words
from fusion_lab.text.result_tables import readable_evidence
from fusion_lab.ui.views.study import outcome_on_axis
from fusion_lab.ui.widgets.display import chart, charts
from fusion_lab.ui.widgets.text import say, wrapped_table


def how_decided(results: Results, decider: Decider, row: Opinions) -> None:
    """What the model's members said of one row, and its rule's own arithmetic."""
    decision, classes = Decision.of(decider, row, results.threshold), results.words.names
    members, rule = _member_labels(results, decider), RULES.get(decider.chosen.rule or "")
    if source_by_source(results, decider, row, 0 if len(classes) == 2 else decision.label):
        say(label_note(decision, classes, results.risk_word))
        return
    if rule and rule.templates:
        figures = likeness_figures(decision, templates_of(decider), members, classes)
        charts(figures, "profile_and_templates", matrices_across(classes))
        worked_out(results, decision, rule.key)
        return
    left, right = st.columns([2, 3], gap="medium")
    with left:
        chart(profile_figure(decision.profile, members, classes, ("What each classifier said", "")), "profile")
    with right:
        worked_out(results, decision, decider.chosen.rule)


def source_by_source(results: Results, decider: Decider, row: Opinions, of_class: int = 0) -> bool:
    """The risk moving from the prevalence, with the arithmetic. It is False, and draws nothing, for any other rule."""
    available = None if row.available is None else row.available[0]
    steps = evidence_steps(decider, row.profiles[0], available, _member_labels(results, decider), of_class)
    if steps is None:
        return False
    chart(evidence_figure(steps, outcome_on_axis(of_class)), "source_by_source")
    worked = readable_evidence(steps).rename(columns={"Risk": f"Risk {results.by_horizon}".strip()})
    wrapped_table(worked.columns, worked.itertuples(index=False))
    say(captions.EVIDENCE, "caption")
    return True


def _member_labels(results: Results, decider: Decider) -> list[str]:
    keys = decider.chosen.members
    return [results.models[key].label if key in results.models else key.rpartition("/")[2] for key in keys]


def _who_was_trusted(results: Results, trust: Trusted) -> None:
    marks = np.where(trust.right, "✓", np.where(trust.heard, "✗", "–"))
    lines = [
        (results.model(trust.members[at]).label, " ".join(marks[at]), f"{trust.weights[at]:.3f}")
        for at in np.argsort(-trust.weights, kind="stable")
    ]
    wrapped_table(["Base classifier", "Right on the most similar training rows, nearest first", "Weight"], lines)


def worked_out(results: Results, decision: Decision, rule: str | None) -> None:
    """The rule in words, its arithmetic for each class, and what decided the label."""
    classes = results.words.names
    if rule:
        cells = " Here a is a cell of the profile, and b the same cell of a template." if RULES[rule].templates else ""
        say(RULES[rule].explanation + cells, "caption")
    if np.isnan(decision.profile).any():
        say("A blank row is a classifier whose source this patient lacks, so it said nothing.", "caption")
    if decision.trust is not None:
        _who_was_trusted(results, decision.trust)
    if decision.working:
        wrapped_table(["Class", "Its score (support), worked out"], zip(classes, decision.working, strict=True))
    said = f'"{classes[decision.winner]}" has the highest score' + (
        " (a tie goes to the first class)" if decision.tie else ""
    )
    if decision.label != decision.winner:
        risk = f"the risk of {outcome_words(results)} is {decision.risks[0]:.3f}"
        say(f'{said}, but {risk}, so the threshold of {decision.cut:.3g} makes it "{classes[decision.label]}".')
    else:
        say(f"{said}. {label_note(decision, classes, results.risk_word)}")
