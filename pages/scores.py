"""Existing scores: judge and compare columns of the table, and fuse those that are probabilities."""

import streamlit as st

from fusion_core.analysis.scores import MOST_SCORES, SCORE_MEASURES, compare_scores
from fusion_core.findings import FusionError, Remedy
from fusion_core.tables.wording import counted, quoted
from fusion_lab.figures.comparison import roc_figure
from fusion_lab.figures.styles import score_styles
from fusion_lab.text.captions import SCORE_NOTE, SCORE_ON_ALL_ROWS
from fusion_lab.text.result_tables import curve_table, readable, readable_comparisons
from fusion_lab.ui.pages import link
from fusion_lab.ui.shell import ensure
from fusion_lab.ui.state.visitors import workspace
from fusion_lab.ui.views import scores as score_views
from fusion_lab.ui.widgets.actions import fold_findings, show_findings
from fusion_lab.ui.widgets.controls import some_of
from fusion_lab.ui.widgets.display import chart, csv_download, table
from fusion_lab.ui.widgets.text import say

ensure()
space = workspace()
dataset = space.whole
numeric = space.memo("numbers", dataset, lambda: list(score_views.number_columns(dataset).columns))
if not numeric:
    raise FusionError("This table has no column of numbers to judge as a score. Open one that has.")
if len(dataset.classes) != 2:
    raise FusionError(
        f"A score is judged against two classes, and {quoted(dataset.target)} has {len(dataset.classes)}. Merge some, "
        "or leave some out.",
        Remedy("merge"),
    )
likely = space.memo("likely_scores", dataset, lambda: score_views.likely_scores(dataset))
proposed = likely or [space.memo("strongest_column", dataset, lambda: score_views.strongest_column(dataset))]

answer = st.container()
left, right = st.columns([7, 3], gap="medium")
with right:
    names = some_of("Score columns", "scores", numeric, proposed, False, max_selections=MOST_SCORES, select_all=False)
    say(
        "A score is any column of numbers in which higher means more risk: a biomarker, a reader's grade, another "
        "program's output. Nothing is trained.",
        "caption",
    )
if not names:
    with answer:
        say(f"No score is chosen. Choose one or more columns of {space.source.title}.", "verdict")
    score_views.keep(())
    st.stop()

compared = space.memo("scores", (dataset, names), lambda: compare_scores(dataset, names))
stands_in = not likely and "scores" not in space.views
score_views.keep(() if stands_in else names)
context = {"Positive class": f"{dataset.classes[0]} {dataset.by_horizon}".strip()}
with answer:
    show_findings(finding for finding in compared.findings if finding.severity == "serious")
    say(score_views.scores_answer(compared, dataset, stands_in), "verdict")
with left:
    styles = score_styles(compared.table.index)
    drawn = roc_figure(compared.curves, styles, dataset.words.phrases[0])
    chart(drawn, "score_roc_curves")
with right:
    say(
        f"{compared.rows:,} of the {counted(len(dataset.labels), 'row')} of {space.source.title} have "
        f"{'every' if names[1:] else 'the'} score, and are used. A curve below the diagonal means that low values go "
        "with the event.",
        "caption",
    )
    say(SCORE_ON_ALL_ROWS if dataset.against is not None and dataset.against.name in names else "", "caption")
    link("learn_roc")
    csv_download(lambda: curve_table(compared.curves, "False positive rate", "Sensitivity"), "score_roc_curves")
table(readable(compared.table, SCORE_MEASURES, intervals_apart=True).drop(columns="Kind"), "scores", context=context)
say(f"{SCORE_NOTE} {score_views.scores_weights_note(dataset)}", "caption")
score_views.score_cut_offs(compared, context)
if len(compared.comparisons):
    st.subheader("Do they differ?", anchor=False)
    table(readable_comparisons(compared.comparisons), "score_comparisons", context=context)
    needs = "two probabilities, one row a patient and no censoring"
    say(f"A large p means not shown to differ. McNemar's test needs {needs}.", "caption")

st.subheader("Fuse them", anchor=False)
score_views.fuse_controls(compared, dataset)
fold_findings(compared.findings, "Notes on the data")
