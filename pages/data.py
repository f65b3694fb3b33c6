"""Data: open a table or a saved study, and check how it was read."""

import streamlit as st

from fusion_core.tables import MAX_BYTES, describe_reading, feature_by_class, row_map
from fusion_lab.figures.data import balance_figure, distribution_figure, map_figure
from fusion_lab.samples import FIRST_SAMPLE, SAMPLES
from fusion_lab.ui.pages import link
from fusion_lab.ui.shell import ensure
from fusion_lab.ui.state.serving import is_shared
from fusion_lab.ui.state.visitors import SHARED_IDLE_MINUTES, workspace
from fusion_lab.ui.views import table as table_views
from fusion_lab.ui.views.reading import ANOTHER_WAY
from fusion_lab.ui.widgets.controls import bound, one_of, tabs, uploader
from fusion_lab.ui.widgets.display import chart, csv_download, download, folded
from fusion_lab.ui.widgets.progress import run_button
from fusion_lab.ui.widgets.text import note, say, show_findings, wrapped_table

ensure()
space = workspace()
EXAMPLE = [["P001", 61, "never", 4.2, "no"], ["P002", 74, "current", "", "yes"], ["P003", 58, "former", 11.9, "no"]]
PREVIEW = 100, 60


def open_sample(key: str | None) -> None:
    if key:
        workspace().open_sample(key)


if is_shared():
    note(
        "This is a shared server, so an upload leaves your computer. Other visitors cannot reach it, and it is removed "
        f"after you close or refresh this tab, or pause for {SHARED_IDLE_MINUTES} minutes.",
        "warning",
    )
left, right = st.columns([3, 2], gap="medium")
with left:
    formats = f"CSV, text, Excel, ods, ARFF, Orange or SPSS, up to {MAX_BYTES // 2**20} MB; or a .fusion study."
    label = f"Open your table (up to {MAX_BYTES // 2**20} MB) or a saved study"
    uploader(label, "upload", lambda *file: workspace().open_file(*file), help=formats)
with right:
    samples = {"options": list(SAMPLES), "format_func": lambda key: SAMPLES[key].title, "index": None}
    bound(st.selectbox, "Or try a sample", "sample", space.source.sample, open_sample, **samples)
with st.expander("What should my file look like?", expanded=space.source.sample == FIRST_SAMPLE):
    say(f"One row for each patient or visit, one column for each measurement, and one for the outcome. {formats}")
    wrapped_table(["patient", "age", "smoking", "marker", "relapse"], EXAMPLE)
    say("Empty cells, text categories, a title above the header and decimal commas are all fine.", "caption")
    example = SAMPLES[space.source.sample or FIRST_SAMPLE].path
    download("Download a sample file", example.read_bytes, example.name)
with st.container():
    if space.refused:
        table_views.refused_upload(space.refused)

source, dataset = space.source, space.whole
with st.container(gap="xsmall"):
    say(f"In use: {source.name}", "heading")
    if sample := SAMPLES.get(source.sample or ""):
        say(f"{sample.story} {sample.caveat}")
        say(f"Source: {sample.credit}", "caption")
    say(describe_reading(dataset.table), "caption" if sample else "plain")
    show_findings(finding for finding in dataset.findings if finding.severity == "serious")
left, right = st.columns([2, 3], gap="medium")
with left:
    table_views.outcome_menus(dataset)
with right:
    chart(balance_figure(dataset.counts), "class_balance")
run_button(go_to_results=True)
link("setup", "Or choose classifiers and rules first")


def reading() -> None:
    show_findings(finding for finding in dataset.findings if finding.severity != "serious")
    preview = dataset.table.frame.iloc[: PREVIEW[0], : PREVIEW[1]]
    say(f"The first {len(preview)} rows of {preview.shape[1]} columns, each after its number in the file.", "caption")
    st.dataframe(preview, placeholder="missing", height=260)


def features() -> None:
    if dataset.features.shape[1] == 0:
        say("No column is a feature. Change a role under Columns.")
        return
    left, right = st.columns(2, gap="medium")
    with left:
        column = one_of("Feature", "feature", list(dataset.features.columns))
        shares = feature_by_class(dataset, column)
        chart(distribution_figure(shares, column), "feature_by_class")
        csv_download(shares, "feature_by_class")
    with right:
        say("A map of the rows by their two principal components: similar rows lie close together.", "caption")
        points, explained = space.memo("map", dataset, lambda: row_map(dataset))
        chart(map_figure(points, explained, dataset.classes), "map_of_rows")
        csv_download(points, "map_of_rows")


with st.container():
    if source.data is not None and (overrides := folded(ANOTHER_WAY, "overrides")).open:
        with overrides:
            table_views.read_again(source, "read")
tabs(
    "data_view",
    {
        "What was done": reading,
        "Columns": lambda: table_views.column_editor(dataset),
        "Merge or leave out classes": lambda: table_views.class_controls(dataset),
        "Features by class": features,
    },
)
