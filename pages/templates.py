"""Templates: each class's decision template, and how every rule decided one row."""

import numpy as np
import streamlit as st

from fusion_core.analysis.contested import tested_rows
from fusion_core.analysis.explanation import (
    HeldOutRow,
    decision_table,
    mean_templates,
    template_model,
    template_table,
    templates_of,
)
from fusion_core.fusion.rules import RULES
from fusion_lab.answers import templates_answer
from fusion_lab.figures import captions
from fusion_lab.figures.matrices import template_figures
from fusion_lab.headings import headed
from fusion_lab.ui.pages import link
from fusion_lab.ui.shell import ensure
from fusion_lab.ui.state.visitors import workspace
from fusion_lab.ui.views.decision import (
    MOST_TEMPLATES,
    arithmetic,
    matrices_across,
    profile_beside_templates,
    source_by_source,
)
from fusion_lab.ui.views.study import repeat_menu, show_threshold, shown_study
from fusion_lab.ui.widgets.controls import button, number, one_of, row, some_of, switch
from fusion_lab.ui.widgets.display import charts, csv_download, table
from fusion_lab.ui.widgets.text import say
from fusion_lab.wording import outcome_words

ensure()
study = shown_study()
results, classes = study.results, study.dataset.classes
members = [member.label for member in results.members]

answer, pictures = st.container(), st.container()
with row():
    forms = {"Soft supports": "Probabilities (soft)", "Crisp votes": "Votes only (crisp)"}
    crisp = (
        switch("Built from", "template_form", dict(list(forms.items())[:: -1 if study.recipe.crisp else 1]))
        == "Crisp votes"
    )
    shown = list(range(min(len(classes), MOST_TEMPLATES)))
    if len(classes) > 2:
        hint = "The difference is that of the first two."
        shown = some_of("Classes", "template_classes", dict(enumerate(classes)), shown, max_selections=12, help=hint)
templates = mean_templates(results, crisp)
with answer:
    say(templates_answer(templates, members, classes), "verdict")
with pictures:
    charts(template_figures(templates, members, classes, shown), "template", matrices_across(len(classes)))
say(captions.TEMPLATES, "caption")
with row("center"):
    csv_download(lambda: headed(template_table(results, templates)), "templates")
    link("learn_by_hand")

st.subheader("Follow one row", anchor=False)
with row():
    repeat = repeat_menu(results)
    positions, disputed = tested_rows(results, repeat)
    numbers = study.dataset.features.index.to_numpy()[positions]
    first = int(numbers[disputed.argmax()])
    asked = number("Row in the file", "row", (int(numbers[0]), int(numbers[-1])), first, width=160)
    at = int(np.searchsorted(numbers, asked))
    following = int(next(iter(numbers[disputed & (numbers > numbers[at])]), first))
    button(
        "Next row in dispute", "next_row", lambda: workspace().views.update(row=following), disabled=not disputed.any()
    )
    similarities = {key: rule.label for key, rule in RULES.items() if rule.templates}
    similarity = template_model(results.members, one_of("Similarity", "similarity", similarities), crisp)

tested = HeldOutRow(results, repeat, int(positions[at]))
named = "".join(f", {name} {value}" for name, value in study.dataset.ids.iloc[positions[at]].dropna().items())
truly = (
    "left follow-up too early to know" if tested.truth is None else f"is truly {outcome_words(results, tested.truth)}"
)
say(
    f"Row {asked} was not tested in this repeat, so here is the next that was. "
    * bool(numbers[at] != asked)
    + f"Row {numbers[at]}{named} {truly}. It was tested in fold {tested.fold + 1}, against that split's own templates, "
    f"and the base classifiers {'disagreed' if disputed[at] else 'agreed'}."
)
profile_beside_templates(tested.decision(similarity), templates_of(tested.decider(similarity)), members, classes)

fusions = {model.label: model for model in (similarity, *results.models.values()) if model.kind == "fusion"}
decisions = {label: tested.decision(model) for label, model in fusions.items()}
table(headed(decision_table(list(decisions.values()), classes, tested.truth)), "decisions", digits=4)
show_threshold(study)
say("A rule's support for a class is its score for it. Without a threshold, the most support wins.", "caption")
worked = fusions[one_of("Show the arithmetic of", "worked_rule", list(decisions), width=320)]
decision, rule = decisions[worked.label], RULES[worked.rule or ""]
if not source_by_source(
    results, tested.decider(worked), tested.profile, tested.spoke, decision.label * (len(classes) > 2)
):
    say(
        rule.explanation + " Here a is a cell of the profile, and b the same cell of a template." * rule.templates,
        "caption",
    )
    arithmetic(decision, classes)
