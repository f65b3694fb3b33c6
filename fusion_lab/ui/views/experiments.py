"""The parts of Set up for experiments: generated pools, and rivals."""

from dataclasses import replace

import streamlit as st

from fusion_core.training.generating import MOST_MEMBERS, WAYS
from fusion_core.training.members import KINDS, Member
from fusion_lab.ui.state.visitors import workspace
from fusion_lab.ui.views.members import kind_label
from fusion_lab.ui.widgets.controls import bound, button, number_box, one_of, row
from fusion_lab.ui.widgets.text import say


def generating_controls() -> None:
    with row():
        kind = one_of("Classifier", "generated_kind", {key: kind_label(kind) for key, kind in KINDS.items()}, "tree")
        way = WAYS[one_of("One for", "generated_way", {key: way.label for key, way in WAYS.items()}, width=290)]
        how = way.key
        if way.takes_count:
            how += f":{number_box('How many', 'generated_count', (2, MOST_MEMBERS), 10, width=140)}"

        def generate() -> None:
            space = workspace()
            wanted = replace(space.recipe, members=[kind], generate=how).for_dataset(space.dataset, as_given=True)
            space.change(members=wanted.members)

        button("Generate the pool", "generate", generate)
    say("They take the place of the base classifiers, and each is named by what makes it different.", "caption")


def rival_controls() -> None:
    rivals = {rival.kind: rival for rival in workspace().recipe.rivals}

    def change(kinds: list[str]) -> None:
        workspace().change(rivals=[rivals.get(kind) or Member(kind) for kind in kinds])

    look = {"options": list(KINDS), "format_func": lambda key: kind_label(KINDS[key]), "select_all": False}
    label = "Rivals: compared with the combination, and never part of it"
    bound(st.multiselect, label, "rivals", list(rivals), change, placeholder="None", **look)
