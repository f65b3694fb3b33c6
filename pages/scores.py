"""Existing scores: judge and compare columns of the table, and fuse those that are probabilities."""

import streamlit as st

from fusion_core.analysis.risk import curve_table
from fusion_core.analysis.scores import MOST_SCORES, SCORE_MEASURES, SCORE_NOTE, compare_scores
from fusion_core.findings import FusionError
from fusion_lab.figures.comparison import roc_figure
from fusion_lab.figures.styles import score_styles
from fusion_lab.readable import readable, readable_pairs
from fusion_lab.ui.pages import PAGES, link
from fusion_lab.ui.shell import ensure
from fusion_lab.ui.state.visitors import workspace
from fusion_lab.ui.widgets.controls import button, some_of
from fusion_lab.ui.widgets.display import chart, csv_download, table
from fusion_lab.ui.widgets.text import fold_findings, say, show_findings

ensure()
space = workspace()
dataset = space.whole
say(
    "A score is any column of numbers in which higher means positive: a biomarker, a reader's grade, another "
    f'program\'s output. Nothing is trained. The table is {space.source.name}, and its outcome is "{dataset.target}".'
)
link("data", "Open another table")
numeric = [column.name for column in dataset.columns if column.kind == "numeric" and column.role != "target"]
if not numeric:
    raise FusionError("This table has no column of numbers to judge as a score. Open one that has.")
features = [name for name in numeric if name in dataset.features.columns] or numeric
names = some_of("Score columns", "scores", numeric, features[:3], max_selections=MOST_SCORES, select_all=False)
compared = space.memo("scores", (dataset, names), lambda: compare_scores(dataset, names))
context = {"Positive class": dataset.classes[0]}

show_findings(finding for finding in compared.findings if finding.severity == "serious")
left, right = st.columns([3, 1], gap="medium")
with left:
    chart(roc_figure(compared.curves, score_styles(compared.table.index), dataset.classes[0]), "score_roc_curves")
with right:
    say(f'{compared.rows:,} rows have every score. The positive class is "{dataset.classes[0]}".')
    say("A curve below the diagonal is a score that is lower in the positive class. It is never flipped.", "caption")
    link("learn_roc")
    csv_download(lambda: curve_table(compared.curves, "False positive rate", "Sensitivity"), "score_roc_curves")
table(readable(compared.table, SCORE_MEASURES, intervals_apart=True).drop(columns="Kind"), "scores", context=context)
say(SCORE_NOTE, "caption")
if len(compared.comparisons):
    st.subheader("Do they differ?", anchor=False)
    table(readable_pairs(compared.comparisons), "score_comparisons", context=context)
    say("A large p means not shown to differ. McNemar's test needs two probabilities and one row a patient.", "caption")


def fuse() -> None:
    workspace().fuse_scores(compared.probabilities)
    workspace().run()


st.subheader("Fuse them", anchor=False)
if len(compared.probabilities) < 2:
    say("Two or more scores that are probabilities, from 0 to 1, can be fused like base classifiers.")
else:
    say(
        f"These lie from 0 to 1: {', '.join(compared.probabilities)}. If they are probabilities of the positive class, "
        "they can stand in as the study's base classifiers on every results page."
    )
    if button("Fuse these scores", "fuse_scores", fuse, type="primary"):
        st.switch_page(PAGES["compare"].path)
fold_findings(compared.findings, "Notes on the data")
