"""Export: the report, the workbook, the saved study, the script and the calculator."""

import streamlit as st

from fusion_core.study.equation import equation
from fusion_core.tables.wording import quoted
from fusion_lab.export import inventory
from fusion_lab.export.calculator import calculator_html, why_impossible
from fusion_lab.export.methods import methods_text
from fusion_lab.export.predictions import labelled_predictions
from fusion_lab.export.report import report_html
from fusion_lab.export.script import script_text
from fusion_lab.export.sections.model import against_the_fusion, equation_listing, equation_table
from fusion_lab.export.word import report_docx
from fusion_lab.export.workbook import workbook_bytes
from fusion_lab.text.phrases import and_list
from fusion_lab.ui.shell import ensure
from fusion_lab.ui.state.visitors import workspace
from fusion_lab.ui.views.new_patients import left_behind
from fusion_lab.ui.views.study import labels_of, shown_study
from fusion_lab.ui.widgets.column_list import column_list
from fusion_lab.ui.widgets.controls import entered, one_of, row
from fusion_lab.ui.widgets.display import csv_download, folded
from fusion_lab.ui.widgets.downloads import download_name, long_download, save_study_button
from fusion_lab.ui.widgets.text import note, say, wrapped_table

HOLDS_PATIENTS = "It holds patients' rows: store it as securely as your table."
CONFIRM_FIRST = "Confirm the list above first."
MADE_ON = {
    "an external validation": "Predict",
    "a table of scores": "Existing scores",
    "subgroups": "Risk",
    "the columns that matter": "Predict",
    "a search": "Search",
}

ensure()
study, runs = shown_study(), workspace().runs
run = runs.name_of(study)
say(
    f"Your files will hold {and_list(['the verdict', 'the results', 'the methods', *inventory.held(study)])}.",
    "verdict",
)
if behind := left_behind(study):
    note(
        f"They will not hold the external validation on {and_list([quoted(name) for name in behind])}: that was "
        'made for an earlier run. To validate this one, go to "A file" on Predict, and open it there if need be.',
        "warning",
    )
unmade = and_list([f"{what} (on {MADE_ON[what]})" for what in inventory.not_made(study)])
say(
    (f"Left out until you make them: {unmade}. " if unmade else "")
    + "Other runs, and predictions for new data, stay out.",
    "caption",
)

asking = workspace().up_to_date and not study.dataset.review.answered
if asking:
    note(
        "Before a report or a calculator is made, confirm this list. A ticked column is left out, and needs a new run."
    )
    column_list(study.dataset, workspace().answer)

# All are long downloads: a plain one misses a click that comes just as another file's arrival redraws the page.
with st.grid(2, min_column_width=300):
    with st.card("Report", icon=":material/article:", height="stretch"):
        say("Tables, figures, methods and the TRIPOD+AI items, as one offline page or for Word.")
        ticked = workspace().entries.get("report_rows", False)  # no view, which a saved study would hand on
        rows = entered(st.checkbox, "Include each row's prediction", "report_rows", ticked)
        say(HOLDS_PATIENTS if rows else "", "strong")
        with row():
            basis, page, word = (study, rows, run), download_name("report.html"), download_name("report.docx")
            if asking:
                say(CONFIRM_FIRST, "strong")
            else:
                long_download("Download the report", lambda _: report_html(study, rows, run).encode(), page, basis)
                long_download(
                    "Download as Word", lambda on: report_docx(study, rows, on, run), word, basis, type="primary"
                )
    with st.card("Workbook", icon=":material/table:", height="stretch"):
        say("Every table as numbers, every cut-off, and each row's held-out predictions, for Excel.")
        say(HOLDS_PATIENTS, "strong")
        long_download(
            "Download the workbook",
            lambda on: workbook_bytes(study, on, run),
            download_name("results.xlsx"),
            (study, run),
        )
    with st.card("Saved study", icon=":material/save:", height="stretch"):
        say("Open it on Data to come back to these results. It is the only way to share the combined model.")
        say(HOLDS_PATIENTS, "strong")
        save_study_button("Save the study")
    with st.card("For others, without patients", icon=":material/code:", height="stretch"):
        refusal, _ = why_impossible(study.dataset, study.recipe)
        offer = refusal or "The calculator is the logistic regression, not the combined model, as a small offline page."
        say(f"The Python script reproduces these numbers from your table. {offer}")
        with row():
            name = download_name("reproduce_study.py")
            long_download("Download the script", lambda _: script_text(study, run).encode(), name, (study, run))
            if asking and not refusal:
                say("For the calculator, confirm the list above.", "strong")
            elif not refusal:
                name = download_name("calculator.html")
                long_download(
                    "Download the calculator", lambda _: calculator_html(study, run).encode(), name, (study, run)
                )

if not refusal and (fold := folded("The equation, with odds ratios", "equation_fold")).open:
    with fold:
        found = workspace().memo("equation", study, lambda: equation(study))
        listing = equation_listing(study, found)
        say(against_the_fusion(study, found))
        wrapped_table(listing.frame.columns, listing.cells())
        say(listing.note, "caption")
        csv_download(equation_table(found), "equation")
with st.expander("The methods paragraph"):
    for paragraph in methods_text(study):
        say(paragraph)
with st.expander("One model's held-out predictions as CSV"), row():
    key = one_of("Model", "exported_model", labels_of(study.results, study.results.scored), width=320)
    csv_download(lambda: labelled_predictions(study, key), "held_out_predictions")
    say(HOLDS_PATIENTS, "strong")
