"""Runs: one table of models across runs, every finished run, and many runs at once."""

from fusion_lab.ui.shell import ensure
from fusion_lab.ui.state.visitors import workspace
from fusion_lab.ui.views.runs import batch_progress, run_list, run_many
from fusion_lab.ui.widgets.text import say

ensure()
batch_progress()
if not workspace().runs:
    say("Every finished run is kept here. With two or more, one table ranks the models across them.", "verdict")
run_many()
run_list()
