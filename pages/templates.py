"""Templates: each class's decision template, and how every rule decided one row."""

import numpy as np
import pandas as pd
import streamlit as st

from fusion_core.analysis.models import Model
from fusion_core.analysis.results import Results
from fusion_core.analysis.templates import MOST_PICTURED, mean_templates, template_model
from fusion_core.fusion.rules import RULES
from fusion_core.study.study import Study
from fusion_lab.figures.matrices import matrices_across
from fusion_lab.text import captions
from fusion_lab.text.answers import templates_answer
from fusion_lab.text.decisions import HeldOutRow, tested_rows
from fusion_lab.text.headings import headed
from fusion_lab.text.phrases import outcome_words
from fusion_lab.text.result_tables import decision_table, template_table
from fusion_lab.ui.pages import link
from fusion_lab.ui.shell import ensure
from fusion_lab.ui.state.visitors import workspace
from fusion_lab.ui.views import pictures
from fusion_lab.ui.views.decision import source_by_source, worked_out
from fusion_lab.ui.views.study import repeat_menu, show_threshold, shown_study
from fusion_lab.ui.widgets.caching import cached_on
from fusion_lab.ui.widgets.controls import button, number_box, one_of, row, some_of, switch
from fusion_lab.ui.widgets.display import chart, charts, csv_download, folded, table
from fusion_lab.ui.widgets.text import say

FORMS = {"Soft supports": "Probabilities (soft)", "Crisp votes": "Votes only (crisp)"}
MOST_CLASSES = 12
TWO_CLASSES = ("templates_at_a_glance", "template_1", "template_2")


def first_templates(early: Study) -> None:
    chart(cached_on(pictures.templates_at_a_glance, early.results, False), "templates_at_a_glance", width=800)


def every_rule(results: Results, repeat: int, position: int, fusions: list[Model]) -> pd.DataFrame:
    tested = HeldOutRow(results, repeat, position)
    return headed(decision_table([tested.decision(model) for model in fusions], results.classes, tested.truth))


ensure()
study = shown_study(first_templates)
results, classes = study.results, study.dataset.classes

answer, matrices = st.container(), st.container()
with row():
    forms = dict(reversed(FORMS.items())) if study.recipe.crisp else FORMS
    crisp, shown = switch("Built from", "template_form", forms) == "Crisp votes", list(range(len(classes)))
    if len(classes) > MOST_CLASSES:
        label, options = f"Templates on show, of {len(classes)}", dict(enumerate(classes))
        shown = some_of(label, "template_classes", options, shown[:MOST_CLASSES], max_selections=MOST_CLASSES)
templates, across = cached_on(mean_templates, results, crisp), matrices_across(results.words.names)
with answer:
    members = [member.label for member in results.members]
    say(templates_answer(templates, members, results.words.phrases), "verdict")
glance = cached_on(pictures.templates_at_a_glance, results, crisp)
figures = cached_on(pictures.templates_picture, results, crisp, shown)
side_by_side = len(classes) == 2 and across == 3
with matrices:
    if side_by_side:
        for column, figure, name in zip(st.columns([9, 6, 6]), [glance, *figures], TWO_CLASSES, strict=True):
            with column:
                chart(figure, name)
    else:
        chart(glance, "templates_at_a_glance")
if not side_by_side:
    charts(figures, "template", across)
say(captions.TEMPLATES + (" With votes only, each is the share of rows given that class." if crisp else ""), "caption")
if len(members) > MOST_PICTURED:
    say(
        f"Pictured are the {MOST_PICTURED} of {len(members)} that separate the classes most. The CSV has all.",
        "caption",
    )
with row("center"):
    csv_download(lambda: headed(template_table(results, templates)), "templates")
    link("learn_by_hand")

st.subheader("Follow one row", anchor=False)
with row():
    repeat = repeat_menu(results)
    positions, disputed = cached_on(tested_rows, results, repeat)
    numbers = study.dataset.features.index.to_numpy()[positions]
    start = int(numbers[disputed.argmax()])
    asked = number_box("Row in the file", "row", (int(numbers[0]), int(numbers[-1])), start, width=160)
    at = int(np.searchsorted(numbers, asked))
    following = int(next(iter(numbers[disputed & (numbers > numbers[at])]), start))
    button(
        "Next row in dispute",
        "next_row",
        lambda: workspace().set_views({"row": following}),
        disabled=not disputed.any(),
    )
    similarities = {key: rule.label for key, rule in RULES.items() if rule.templates}
    similarity = template_model(results.members, one_of("Similarity", "similarity", similarities), crisp)

tested = HeldOutRow(results, repeat, int(positions[at]))
named = ", ".join(f"{name} {value}" for name, value in study.dataset.ids.iloc[positions[at]].dropna().items())
truly = (
    "left follow-up too early to know" if tested.truth is None else f"truly has {outcome_words(results, tested.truth)}"
)
say(
    (f"Row {asked} was not tested in this repeat, so here is the next that was. " if numbers[at] != asked else "")
    + f"Row {numbers[at]}{f' ({named})' if named else ''} {truly}. It was tested in fold {tested.fold + 1}, "
    f"against that split's own templates, and the base classifiers {'disagreed' if disputed[at] else 'agreed'}."
)
between, *figures = cached_on(pictures.profile_and_templates, results, repeat, int(positions[at]), similarity)
chart(between, "between_the_templates", width=800)

fusions = {model.label: model for model in (similarity, *results.models.values()) if model.kind == "fusion"}
table(cached_on(every_rule, results, repeat, int(positions[at]), list(fusions.values())), "decisions", digits=4)
show_threshold(study)
say("A rule's support for a class is its score for it. Without a threshold, the most support wins.", "caption")
if (fold := folded("The arithmetic of each rule, and which classifiers it trusted", "arithmetic")).open:
    with fold:
        charts(figures, "profile_and_templates", across)
        offered = {"": f"{similarity.label}, as pictured"} | {
            name: name for name in fusions if name != similarity.label
        }
        worked = fusions.get(one_of("Show the arithmetic of", "worked_rule", offered, width=320), similarity)
        decision = tested.decision(worked)
        of_class = decision.label if len(classes) > 2 else 0
        if not source_by_source(results, tested.decider(worked), tested.opinions, of_class):
            worked_out(results, decision, worked.rule)
