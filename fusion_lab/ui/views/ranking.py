"""The top of the Runs page: the models ranked over the runs, and that table's exports."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
import streamlit as st

from fusion_core.findings import FusionError
from fusion_core.metrics.measures import MEASURES
from fusion_core.study.ranks import Ranks, compare_studies
from fusion_lab.export.ranks import ranks_docx, ranks_latex, ranks_workbook
from fusion_lab.figures.ranks import CAPTION, critical_difference_figure
from fusion_lab.text.phrases import and_list, weighted_count
from fusion_lab.text.ranks import (
    COUNTS_NOTE,
    friedman_note,
    own_rows_note,
    ranks_answer,
    ranks_by_measure,
    readable_ranks,
)
from fusion_lab.ui.state.runs import KeptRun
from fusion_lab.ui.state.visitors import workspace
from fusion_lab.ui.views.verdict import open_questions
from fusion_lab.ui.widgets.actions import show_findings
from fusion_lab.ui.widgets.caching import cached_on
from fusion_lab.ui.widgets.controls import bound
from fusion_lab.ui.widgets.display import chart, csv_download, table
from fusion_lab.ui.widgets.downloads import download, file_stem
from fusion_lab.ui.widgets.text import note, say


def show_ranks(runs: Sequence[KeptRun]) -> None:
    space = workspace()
    studies, names, measure = (
        [run.study for run in runs],
        [space.runs.names[run.number] for run in runs],
        ranking_measure(),
    )
    try:
        ranks = space.memo("ranks", (studies, names, measure), lambda: compare_studies(studies, measure, names))
    except FusionError as error:
        note(str(error), "serious")
        _measure_menu()
        return
    stem = file_stem(f"ranks by {measure}, {weighted_count(len(runs), 'run')} of {' '.join(ranks.by_table.columns)}")
    show_findings(finding for finding in ranks.findings if finding.severity == "serious")
    _doubts(runs, ranks)
    say(ranks_answer(ranks), "verdict")
    left, right = st.columns([5, 2], gap="medium")
    with left:
        chart(cached_on(critical_difference_figure, ranks), "critical_difference", file_name=stem)
    with right:
        _measure_menu()
        say(CAPTION, "caption")
        for finding in ranks.findings:
            if finding.severity == "warning" or finding.code == "depends_on_measure":
                say(finding.message, "caption")
        with st.container(horizontal=True, gap="xsmall"):
            download("Workbook", lambda: ranks_workbook(ranks, studies), f"{stem}.xlsx", key="ranks_workbook")
            download("Word", lambda: ranks_docx(ranks, studies), f"{stem}.docx", key="ranks_word")
            download("LaTeX", lambda: ranks_latex(ranks, studies).encode(), f"{stem}.tex", key="ranks_latex")
    _models_by_runs(ranks, runs)
    csv_download(lambda: readable_ranks(ranks).assign(Measure=MEASURES[measure].label), stem)
    remarks = (one.message for one in ranks.findings if one.severity == "info" and one.code != "depends_on_measure")
    say(" ".join([friedman_note(ranks), *remarks]), "caption")
    say(f"{COUNTS_NOTE} {own_rows_note(studies)}", "caption")
    with st.expander("The ranks by other measures"):
        table(ranks_by_measure(ranks), f"{stem}_and_other_measures", digits=2)


def ranking_measure() -> str:
    """The visitor's choice, or else the measure that their verdicts judge by."""
    return workspace().on_runs.get("measure", workspace().recipe.measure)


def _measure_menu() -> None:
    def use(measure: str) -> None:
        workspace().set_on_runs({"measure": measure})

    look = {"options": list(MEASURES), "format_func": lambda key: MEASURES[key].label}
    bound(st.selectbox, "Rank by", "ranked_by", ranking_measure(), use, **look)


def _doubts(runs: Sequence[KeptRun], ranks: Ranks) -> None:
    """Warn of ranked runs that have a serious finding or an open question."""
    doubted = (run for run in runs if any(one.severity == "serious" for one in run.study.dataset.findings))
    if tables := list(dict.fromkeys(run.source.title for run in doubted)):
        note(f"There is a serious warning about {and_list(tables)}. Open one of its runs below to read it.", "serious")
    guessed = dict.fromkeys(run.source.title for run in runs if open_questions(run.study))
    if unsure := [title for title in guessed if title not in tables]:
        what = "The outcome, its event, the patient or what was known only afterwards is a guess"
        note(f"{what} in {and_list(unsure)}. Open one of its runs below to check it.", "warning")
    if ranks.by_table.shape[1] > len({run.source.title for run in runs}):
        note(
            "Files of one name with different contents count as separate tables. If one replaces another, untick the "
            "older runs below, or the test counts those patients twice.",
            "warning",
        )


def _models_by_runs(ranks: Ranks, runs: Sequence[KeptRun]) -> None:
    """The table of each model's figure in each run, with the runs grouped under their tables."""
    frame, measure = readable_ranks(ranks), MEASURES[ranks.measure].label
    headings = [("", "Model"), ("", "Mean rank"), *(("Against one classifier", one) for one in frame.columns[2:5])]
    by_table: dict[str, list[KeptRun]] = {}
    for run in runs:
        by_table.setdefault(run.source.title, []).append(run)
    order = list(range(len(headings)))
    for title, own in by_table.items():
        headings += [(f"{measure} in {title}", name) for name in _short_names(own)]
        order += [frame.columns.size - len(runs) + runs.index(run) for run in own]
    shown = frame.iloc[:, order].set_axis(pd.MultiIndex.from_tuples(headings), axis=1)
    # Positions count from the hidden index.
    config: dict[Any, Any] = {1: st.column_config.Column(pinned=True), 2: st.column_config.NumberColumn(format="%.2f")}
    config |= {at + 1: st.column_config.NumberColumn(format="%.3f") for at in range(5, len(order))}
    st.dataframe(shown, hide_index=True, column_config=config, height="content")


def _short_names(runs: Sequence[KeptRun]) -> list[str]:
    """The shortest headings that tell one table's runs apart."""
    parts = [workspace().runs.names[run.number].split(", ") for run in runs]
    schemes = [run.study.training.validation.entry.label for run in runs]
    differing = [", ".join(one for one in own if not all(one in other for other in parts)) for own in parts]
    for short in (schemes, [one or "As usual" for one in differing]):
        names = [run.title or name for run, name in zip(runs, short, strict=True)]
        if len(set(names)) == len(names):
            return names
    return [workspace().runs.names[run.number] for run in runs]
