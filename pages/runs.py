"""Runs: one table of models across runs, every finished run, and many runs at once."""

import streamlit as st

from fusion_core.findings import FusionError
from fusion_core.metrics.measures import MEASURES
from fusion_core.study.ranks import Ranks, compare_studies
from fusion_lab import standings
from fusion_lab.figures.ranks import CAPTION, critical_difference_figure
from fusion_lab.ui.shell import ensure
from fusion_lab.ui.state.visitors import workspace
from fusion_lab.ui.state.workspace import MANY
from fusion_lab.ui.views.runs import batch_progress, run_list, run_many, run_warnings
from fusion_lab.ui.widgets.actions import show_findings
from fusion_lab.ui.widgets.controls import bound
from fusion_lab.ui.widgets.display import chart, table
from fusion_lab.ui.widgets.text import note, say

ensure()
space = workspace()
runs = [run for run in space.runs if run.compared]
studies, names, measure = [run.study for run in runs], [run.name for run in runs], space.runs.measure


def measure_menu() -> None:
    look = {"options": list(MEASURES), "format_func": lambda key: MEASURES[key].label}
    bound(st.selectbox, "Rank by", "ranked_by", measure, lambda key: setattr(workspace().runs, "measure", key), **look)


def show(ranks: Ranks) -> None:
    show_findings(finding for finding in ranks.findings if finding.severity == "serious")
    run_warnings(runs)
    say(standings.ranks_answer(ranks), "verdict")
    left, right = st.columns([5, 2], gap="medium")
    with left:
        chart(critical_difference_figure(ranks), "critical_difference")
    with right:
        measure_menu()
        say(CAPTION, "caption")
        for finding in ranks.findings:
            if finding.severity == "warning":
                say(finding.message, "caption")
    table(standings.readable_ranks(ranks), "ranks", context={"Measure": MEASURES[measure].label})
    remarks = (finding.message for finding in ranks.findings if finding.severity == "info")
    say(" ".join([standings.friedman_note(ranks), *remarks, standings.COUNTS_NOTE]), "caption")
    with st.expander("The ranks by other measures"):
        table(standings.ranks_by_measure(ranks), "ranks_by_measure", digits=2)


with st.container():
    batch_progress()
    if MANY in space.jobs and space.jobs[MANY].running:
        say("The models are ranked when all the runs have ended.")
    elif len(runs) < 2:
        say("Every finished run is kept here. With two or more, one table ranks the models across them.", "verdict")
    else:
        try:
            show(space.memo("ranks", (studies, names, measure), lambda: compare_studies(studies, measure, names)))
        except FusionError as error:
            note(str(error), "serious")
            measure_menu()
run_many()
run_list()
