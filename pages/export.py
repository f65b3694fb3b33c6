"""Export: the report, the workbook, the script and the saved study."""

from dataclasses import replace
from functools import partial
from pathlib import PurePath

import streamlit as st

from fusion_core.study.storage import SUFFIX, study_to_bytes, surely_fits
from fusion_lab.export.methods import methods_text
from fusion_lab.export.report import report_html
from fusion_lab.export.script import script_text
from fusion_lab.export.word import report_docx
from fusion_lab.export.workbook import workbook_bytes
from fusion_lab.ui.shell import ensure
from fusion_lab.ui.state.visitors import workspace
from fusion_lab.ui.views.study import labels_of, show_setting, shown_study
from fusion_lab.ui.widgets.controls import one_of, row
from fusion_lab.ui.widgets.display import csv_download, download
from fusion_lab.ui.widgets.progress import on_request
from fusion_lab.ui.widgets.text import note, say

ensure()
study, views = shown_study(), dict(workspace().views)
stem = PurePath(study.dataset.table.name).stem
show_setting(study)

with st.grid(2, min_column_width=300):
    with st.card("Report", icon=":material/article:", height="stretch"):
        say("One HTML file that works offline and prints well: verdict, tables, figures, methods and TRIPOD+AI items.")
        rows = st.checkbox("Include each row's prediction", help="Otherwise the report holds no individual rows.")
        download(
            "Download the report", lambda: report_html(study, rows).encode(), f"{stem}_report.html", type="primary"
        )
        download("Download as Word", lambda: report_docx(study, rows), f"{stem}_report.docx")
    with st.card("Saved study", icon=":material/save:", height="stretch"):
        say("Open it on the Data page to come back to these results, with nothing retrained.")
        note("This file contains your data. Keep it as safe as the table itself.", "warning")
        pack = partial(study_to_bytes, replace(study, views=views))
        if surely_fits(study):
            download("Save the study", pack, stem + SUFFIX)
        elif packed := on_request("packing", "Packing", (study, views), lambda *_: pack(), "Prepare this large file"):
            download("Save the study", lambda: packed, stem + SUFFIX)
    with st.card("Workbook", icon=":material/table:", height="stretch"):
        say("Every table, and each row's held-out predictions with its identifiers, repeat and fold, for Excel.")
        download("Download the workbook", lambda: workbook_bytes(study), f"{stem}_results.xlsx")
    with st.card("Python script", icon=":material/code:", height="stretch"):
        say("A short program that reproduces these numbers from your table, for a paper's supplement.")
        download("Download the script", lambda: script_text(study).encode(), "reproduce_study.py")

say(
    "To keep one chart, point at it on any page and press its camera; choose PNG or SVG at the foot of the menu. "
    "The report offers both for every figure, on white.",
    "caption",
)
with st.expander("The methods paragraph"):
    for paragraph in methods_text(study):
        say(paragraph)
with st.expander("One model's held-out predictions as CSV"), row():
    key = one_of("Model", "exported_model", labels_of(study.results, study.results.scored), width=320)
    csv_download(lambda: study.held_out_predictions(key), "held_out_predictions")
