"""Set up: the base classifiers, the rules and Run. Everything else is folded."""

import streamlit as st

from fusion_core.fusion.rules import RULES
from fusion_core.training.members import KINDS
from fusion_lab.ui.shell import ensure
from fusion_lab.ui.state.visitors import workspace
from fusion_lab.ui.views import members as member_views
from fusion_lab.ui.views import recipe as recipe_views
from fusion_lab.ui.widgets.controls import button, row
from fusion_lab.ui.widgets.progress import run_button
from fusion_lab.ui.widgets.text import note, say

ensure()
space = workspace()
say(recipe_views.plan_in_words(), "verdict")

with row("center"):
    lead = "Each is trained on its own. Their answers are then fused."
    recipe_views.part_heading("Base classifiers", lead, KINDS.values())
    if not space.fuses_scores:
        st.space("stretch")
        member_views.presets()
with st.container():
    if space.fuses_scores:
        note(f"Existing scores stand in as base classifiers: {', '.join(m.label for m in space.recipe.members)}.")
        button("Train classifiers instead", "train_instead", lambda: workspace().fuse_scores(()))
    else:
        member_views.pool_controls()

with row("center"):
    recipe_views.part_heading(
        "Fusion rules", "Ways to combine the answers. Changing them retrains nothing.", RULES.values()
    )
recipe_views.rule_boxes(default=True)
with st.container():
    recipe_views.fusion_on_trial()
    recipe_views.search_winners()
run_place = st.container()

with st.expander("More fusion rules", key="more_rules"):
    recipe_views.rule_boxes(default=False)
    recipe_views.rule_settings()
with st.expander("Validation", key="validation"):
    recipe_views.validation_settings()
if not space.fuses_scores:
    with st.expander("More classifiers, settings, tuning and own columns", key="member_settings"):
        if not space.dataset.sources:
            member_views.kind_boxes(on_ranks=True)
        member_views.member_settings()
    with st.expander("Feature selection", key="reduction"):
        recipe_views.reduction_settings()

with run_place:
    run_button(go_to_results=True, with_findings=True)
