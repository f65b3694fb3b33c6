"""Mistakes: confusion matrices side by side, the threshold, and the rows that a fusion mended or broke."""

import pandas as pd
import streamlit as st

from fusion_core.analysis.mistakes import changed_rows, confusion, confusion_table, ties
from fusion_core.analysis.models import BEST_MEMBER
from fusion_core.analysis.results import undefined_reasons
from fusion_core.metrics.measures import MEASURES
from fusion_lab.figures import captions
from fusion_lab.figures.matrices import confusion_figure
from fusion_lab.headings import headed
from fusion_lab.readable import readable
from fusion_lab.ui.pages import link
from fusion_lab.ui.shell import ensure
from fusion_lab.ui.views.study import (
    in_context,
    labels_of,
    model_menu,
    repeat_menu,
    show_threshold,
    shown_study,
    threshold_controls,
)
from fusion_lab.ui.widgets.controls import one_of, row, switch
from fusion_lab.ui.widgets.display import charts, csv_download, table
from fusion_lab.ui.widgets.text import say

ensure()
study = shown_study()
results, classes = study.results, len(study.dataset.classes)
across = 3 if classes <= 3 else 2 if classes <= 7 else 1

with row():
    keys = model_menu(results, "matrices", results.highlights[: max(across, 2)], width=170)
    as_counts = switch("Show", "cells", ["Counts", "Shares"]) == "Counts"
    threshold_controls(study)
show_threshold(study)

figures = [
    confusion_figure(confusion(results, key, True), confusion(results, key) if as_counts else None, label)
    for key, label in labels_of(results, keys).items()
]
charts(figures, "confusion_matrix", across)
say(captions.CONFUSION, "caption")
with row("center"):
    csv_download(lambda: confusion_table(results, keys), "confusion_matrices")
    link("learn_roc")

measures = ["sensitivity", "specificity", "precision", "npv"]
shown = results.table.loc[keys]
rates = readable(shown, measures).assign(Model=shown["label"].tolist(), Ties=[ties(results, key) for key in keys])
hints = {MEASURES[key].label: MEASURES[key].explanation for key in measures}
hints["Ties"] = "Rows on which two classes had equal top support. Without a threshold the first, positive, class wins."
table(rates.drop(columns="Kind"), "rates", hints, context=in_context(results))
say(" ".join(undefined_reasons(shown, measures)), "caption")

st.subheader("Which rows did a fusion mend or break?", anchor=False)
with row():
    fusions = [key for key, model in results.models.items() if model.kind == "fusion"]
    fusion = one_of("Fusion", "changed_by", labels_of(results, fusions))
    others = labels_of(results, [BEST_MEMBER, *(member.key for member in results.members)])
    other = one_of("Compared with", "changed_from", others)
    repeat = repeat_menu(results)
changed = headed(changed_rows(results, fusion, other, repeat))
mended, broke, both = changed["Change"].value_counts(sort=False)
say(
    f"In repeat {repeat + 1}, {results.model(fusion).label} mended {mended:,} of the mistakes of {others[other]} and "
    f"broke {broke:,} of its right answers. Both were wrong on {both:,}."
)
if len(changed):
    listed = pd.concat([study.identify(changed.index.to_numpy()), changed.reset_index(drop=True)], axis=1)
    table(listed, "changed_rows", context={"Repeat": str(repeat + 1)})
