"""Diversity: heatmaps of the pairwise measures, one pair's table, the kappa-error diagram and the whole pool."""

from functools import partial

import numpy as np
import plotly.graph_objects as go
import streamlit as st

from fusion_core.analysis.agreement import Agreement
from fusion_core.fusion.diversity import DIVERSITY, PAIRWISE, kappa_band
from fusion_core.metrics.intervals import decimal
from fusion_core.study.study import Study
from fusion_lab.figures.diversity import kappa_error_figure, pair_at
from fusion_lab.figures.matrices import pair_figure
from fusion_lab.text import captions
from fusion_lab.text.answers import counting_note, diversity_answer, pairs_answer
from fusion_lab.text.headings import headed
from fusion_lab.ui.pages import current_page, link
from fusion_lab.ui.shell import ensure
from fusion_lab.ui.state.visitors import workspace
from fusion_lab.ui.views import pictures
from fusion_lab.ui.views.study import show_threshold, shown_study
from fusion_lab.ui.widgets.caching import cached_on
from fusion_lab.ui.widgets.controls import one_of, row, switch
from fusion_lab.ui.widgets.display import chart, csv_download, folded, table
from fusion_lab.ui.widgets.scripts import on_chart_click
from fusion_lab.ui.widgets.text import say, wrapped_table


def first_heatmap(early: Study) -> None:
    if len((results := early.results).members) > 1:
        chart(
            cached_on(pictures.diversity_picture, results, bool(results.sources), "disagreement"),
            "diversity_heatmap",
            width=800,
        )


def open_clicked_pair(agreement: Agreement, across: float, up: float) -> None:
    if pair := pair_at(agreement, across, up):
        with workspace().choice(current_page().name):
            workspace().set_views({"first": pair[0], "second": pair[1]})
        st.session_state["_pair_clicked"] = True


def one_pair(agreement: Agreement, first: int, second: int) -> tuple[go.Figure, list, go.Figure | None, str]:
    """Its table of right and wrong, the measures that follow from it, its place among all pairs, and kappa's band."""
    names, pairs = (agreement.labels[first], agreement.labels[second]), agreement.pairs
    values = {key: agreement.matrix(key).iloc[first, second] for key in PAIRWISE}
    undefined = {key: f"undefined: {one.undefined_when or 'no rows'}" for key, one in PAIRWISE.items()}
    lines = [
        (one.label, one.formula, undefined[key] if np.isnan(values[key]) else decimal(values[key]))
        for key, one in PAIRWISE.items()
    ]
    diagram = kappa_error_figure(pairs, names) if pairs["kappa"].notna().any() else None
    return pair_figure(agreement.pair(first, second), *names), lines, diagram, kappa_band(values["kappa"])


def pair_in_brief(counts: go.Figure, lines: list) -> None:
    chart(counts, "clicked_pair")
    wrapped_table(["Measure", "Value"], ((name, value) for name, _, value in lines))


ensure()
study = shown_study(first_heatmap)
results, answer = study.results, st.container()
left, right = st.columns([3, 1], gap="medium")
with right:
    of_sources = bool(results.sources) and switch("Between", "diversity_of", ["Sources", "Classifiers"]) == "Sources"
    agreement = pictures.agreement(results, of_sources)
    pairs, names = agreement.pairs, agreement.labels
    measure = PAIRWISE[one_of("Measure", "pairwise", {key: one.label for key, one in PAIRWISE.items()})]
    say(measure.explanation)
    absences = results.evaluation.profiles.splits[0].available_inner is not None
    if pairs[measure.key].hasnans:
        reasons = [measure.undefined_when, "no patient has both sources" if absences else ""]
        say(f"A blank cell in the triangle is undefined: {', or '.join(filter(None, reasons))}.", "caption")
    say(
        "The solid outline is the most different pair, and a dotted one a near copy. Click a pair to open it.",
        "caption",
    )
    link("learn_fusion")
    csv_download(lambda: agreement.matrix(measure.key).rename_axis(measure.label).reset_index(), "diversity_heatmap")
with answer:
    say(pairs_answer(agreement, measure.key), "verdict")
with left:
    heatmap = cached_on(pictures.diversity_picture, results, of_sources, measure.key)
    chart(heatmap, "diversity_heatmap")
    on_chart_click("diversity_heatmap", partial(open_clicked_pair, agreement))
say(diversity_answer(agreement, "source" if of_sources else "classifier"))
show_threshold(study)

widest = agreement.most_different(measure.key)
widest = pairs.iloc[0] if widest is None else widest
st.subheader("One pair", anchor=False)
with row():
    first = names.index(one_of("First", "first", names, widest["first"]))
    rest = [name for name in names if name != names[first]]
    second = names.index(one_of("Second", "second", rest, widest["second"]))
counts, lines, diagram, band = cached_on(one_pair, agreement, first, second)
if st.session_state.pop("_pair_clicked", False):
    st.dialog("One pair", width="medium")(pair_in_brief)(counts, lines)
left, right = st.columns(2, gap="medium")
with left:
    chart(counts, "right_and_wrong")
    who = "Only the patients who have both sources count." if absences else ""
    say(f"{counting_note(results)} {who}", "caption")
with right:
    if diagram is not None:
        chart(diagram, "kappa_error")
        say(f"{captions.KAPPA_ERROR} The diamond is the chosen pair.", "caption")
    say(f"Kappa's bands are under 0.40, 0.40 to 0.75, and over 0.75. This pair: {band}.")

st.subheader("The whole pool", anchor=False)
say(captions.DIVERSITY, "caption")
pool = headed(agreement.pool)
wrapped_table(pool.columns, ((name, decimal(value), *words) for name, value, *words in pool.to_numpy()))
csv_download(pool, "pool_diversity")
if (every_pair := folded("Every pair", "every_pair")).open:
    with every_pair:
        table(headed(pairs), "pairs")
with st.expander("The formulas"):
    say(captions.DIVERSITY_SYMBOLS, "caption")
    wrapped_table(["Measure", "Formula", "For the chosen pair"], lines)
    others = (one for key, one in DIVERSITY.items() if key not in PAIRWISE)
    wrapped_table(["Measure of the whole pool", "Formula"], ((one.label, one.formula) for one in others))
