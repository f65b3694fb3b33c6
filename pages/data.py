"""Data: open a table or a saved study, answer what only the user can know, and check how it was read."""

import streamlit as st

from fusion_core.tables import describe_reading, feature_by_class, row_map
from fusion_lab.figures.data import balance_figure, distribution_figure, map_figure
from fusion_lab.samples import SAMPLES
from fusion_lab.ui.pages import link
from fusion_lab.ui.shell import ensure
from fusion_lab.ui.state.visitors import workspace
from fusion_lab.ui.views import design
from fusion_lab.ui.views import table as table_views
from fusion_lab.ui.views.columns import class_names, column_editor
from fusion_lab.ui.views.naming_sources import source_controls, sources_offer
from fusion_lab.ui.views.opening import open_controls
from fusion_lab.ui.views.own_cohort import cohort_controls
from fusion_lab.ui.views.programs import programs_in_use, programs_offer
from fusion_lab.ui.views.questions import ASKED, outcome_and_patient
from fusion_lab.ui.views.reading import ANOTHER_WAY, guessed_encoding
from fusion_lab.ui.widgets.actions import show_findings
from fusion_lab.ui.widgets.controls import one_of, tabs
from fusion_lab.ui.widgets.display import chart, csv_download, folded
from fusion_lab.ui.widgets.progress import run_button
from fusion_lab.ui.widgets.text import say

ensure()
space = workspace()
PREVIEW = 100, 60

with st.container():
    open_controls()
if space.refused:
    table_views.refused_upload(space.refused)
    st.stop()

source, dataset = space.source, space.whole
sample = SAMPLES.get(source.sample or "")
offer = next((finding for finding in dataset.findings if finding.code == "follow_up_time"), None)
programs = next((finding for finding in dataset.findings if finding.code == "given_offer"), None)
notes = [f for f in dataset.findings if f is not offer and f.severity == "info" and f.code != "few_events"]
few = [f for f in dataset.findings if f.code == "few_events"]  # nothing here mends it, so it stands by the counts
warnings = [f for f in dataset.findings if f not in (offer, programs, *notes, *few) and f.code not in ASKED]
say(table_views.in_use(source, dataset, len(warnings) + bool(offer and offer.severity != "info")), "verdict")
outcome_and_patient(dataset)

left, right = st.columns([7, 5], gap="medium")
with left:
    with st.container():
        if dataset.follow_up is not None:
            design.follow_up_controls(dataset)
        elif offer:
            design.follow_up_offer(offer)
        if dataset.given:
            programs_in_use(dataset)
        elif programs:
            programs_offer(dataset, programs)
        else:
            sources_offer(dataset)
        show_findings(finding for finding in warnings if finding.severity == "serious")
    with st.container(gap="xsmall"):
        run_button(go_to_results=True, with_list=True)
        link("setup", "Or choose classifiers and rules first")
    show_findings(finding for finding in warnings if finding.severity != "serious")
    say(table_views.needs_the_file(source, warnings), "caption")
with right.container(gap="xsmall"):
    if dataset.follow_up is not None:
        design.follow_up_picture(dataset)
    else:
        chart(balance_figure(dataset.counts), "class_balance")
    say(" ".join(finding.message for finding in few), "caption")
if sample:
    with left:
        say(f"{sample.story} {sample.caveat} Source: {sample.credit}", "caption")


def reading() -> None:
    say(describe_reading(dataset.table))
    if source.data is not None:
        guessed_encoding(dataset.table, source.options, space.read_again)
    show_findings(finding for finding in notes if finding.code not in ("target", "positive"))  # the questions say so
    if source.data is not None and (overrides := folded(ANOTHER_WAY, "overrides")).open:
        with overrides:
            table_views.read_again(source, "read")
    preview = dataset.table.frame.iloc[: PREVIEW[0], : PREVIEW[1]]
    say(f"The first {len(preview)} rows of {preview.shape[1]} columns, each after its number in the file.", "caption")
    st.dataframe(preview, placeholder="missing", height=260)


def features() -> None:
    if dataset.features.shape[1] == 0:
        say("No column is a feature. Change a role above.")
        return
    left, right = st.columns(2, gap="medium")
    with left:
        column = one_of("Feature", "feature", {name: dataset.label_of(name) for name in dataset.features.columns})
        shares = feature_by_class(dataset, column)
        chart(distribution_figure(shares, dataset.label_of(column, with_unit=True)), "feature_by_class")
        csv_download(shares, "feature_by_class")
    with right:
        say("A map of the rows by their two principal components: similar rows lie close together.", "caption")
        points, explained = space.memo("map", dataset, lambda: row_map(dataset))
        chart(map_figure(points, explained, dataset.classes), "map_of_rows")
        csv_download(points, "map_of_rows")


def columns() -> None:
    column_editor(dataset)
    if (by_class := folded("Features by class", "features_fold")).open:
        with by_class:
            features()
    table_views.class_fold(dataset)
    class_names(dataset)


tabs(
    "data_view",
    {
        "What was done": reading,
        "Columns": columns,
        "Rows and new columns": lambda: cohort_controls(dataset),
        "Table 1": lambda: table_views.table_one(dataset),
        "Sources": lambda: source_controls(dataset),
        "Time, place and score to beat": lambda: design.design_controls(dataset),
    },
)
