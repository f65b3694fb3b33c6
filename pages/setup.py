"""Set up: a preset, the measure and Run. Everything else is folded."""

import streamlit as st

from fusion_core.fusion.rules import RULES
from fusion_core.training.members import KINDS
from fusion_lab.ui.shell import ensure
from fusion_lab.ui.state.visitors import workspace
from fusion_lab.ui.views import experiments
from fusion_lab.ui.views import members as member_views
from fusion_lab.ui.views import recipe as recipe_views
from fusion_lab.ui.views.programs import programs_in_use
from fusion_lab.ui.widgets.controls import button, row
from fusion_lab.ui.widgets.display import folded
from fusion_lab.ui.widgets.progress import run_button
from fusion_lab.ui.widgets.text import note, say

ensure()
space = workspace()
trains = not space.fuses_scores and not space.dataset.given
say(recipe_views.plan_in_words(), "verdict")

with st.container():
    if space.fuses_scores:
        note(f"Existing scores stand in as base classifiers: {', '.join(m.label for m in space.recipe.members)}.")
        button("Train classifiers instead", "train_instead", lambda: workspace().fuse_scores(()))
    elif space.dataset.given:
        programs_in_use(space.dataset)
with row():
    if trains:
        member_views.presets()
    recipe_views.measure_menu()
say(member_views.pool_in_words(), "caption")
run_place = st.container()

if trains and (fold := folded("Base classifiers", "member_settings")).open:
    with fold:
        lead = "Each is trained on its own. Their answers are then fused."
        recipe_views.explained("Base classifiers", lead, KINDS.values())
        member_views.pool_controls()
        st.divider()
        member_views.member_settings()
if (fold := folded("Fusion rules", "more_rules")).open:
    with fold:
        lead = "Ways to combine the answers. Changing them retrains nothing."
        recipe_views.explained("Fusion rules", lead, RULES.values())
        recipe_views.rule_boxes()
        recipe_views.rule_settings()
        recipe_views.judged_rule_menu()
        recipe_views.search_winners()
if (fold := folded("Generated pools and rivals" if trains else "Rivals", "experiments")).open:
    with fold:
        if trains:
            experiments.generating_controls()
        experiments.rival_controls()
if (fold := folded("Validation", "validation")).open:
    with fold:
        recipe_views.validation_settings()
if trains and (fold := folded("Feature selection", "reduction")).open:
    with fold:
        recipe_views.reduction_settings()

with run_place:
    run_button(go_to_results=True, with_findings=True)
