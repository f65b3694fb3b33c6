"""Runs: one table of models across runs, many runs at once, and every finished run."""

import streamlit as st

from fusion_lab.ui.shell import ensure
from fusion_lab.ui.state.visitors import workspace
from fusion_lab.ui.views.learning_curve import show_learning_curve
from fusion_lab.ui.views.ranking import ranking_measure, show_ranks
from fusion_lab.ui.views.runs import batch_progress, run_list, run_many
from fusion_lab.ui.widgets.text import say

ensure()
ranked = [run for run in workspace().runs if run.compared]

with st.container():
    if batch_progress():
        say("The models are ranked when all the runs have ended.")
    elif len(ranked) < 2:
        say(
            'Tick two or more under "Your runs", or run many at once, and one table ranks the models across them.',
            "verdict",
        )
    else:
        show_learning_curve([run.study for run in ranked], ranking_measure())
        show_ranks(ranked)
run_many()
run_list()
