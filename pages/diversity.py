"""Diversity: heatmaps of the pairwise measures, one pair's table, the kappa-error diagram and the whole pool."""

import numpy as np
import plotly.graph_objects as go
import streamlit as st

from fusion_core.analysis.agreement import Agreement
from fusion_core.fusion.diversity import DIVERSITY, PAIRWISE, kappa_band
from fusion_core.metrics.intervals import decimal
from fusion_core.study.study import Study
from fusion_lab.figures.diversity import kappa_error_figure
from fusion_lab.figures.matrices import pair_figure
from fusion_lab.text import captions
from fusion_lab.text.answers import counting_note, diversity_answer
from fusion_lab.text.headings import headed
from fusion_lab.ui.pages import link
from fusion_lab.ui.shell import ensure
from fusion_lab.ui.views import pictures
from fusion_lab.ui.views.study import room_taken, show_threshold, shown_study
from fusion_lab.ui.widgets.caching import cached_on
from fusion_lab.ui.widgets.controls import one_of, row, switch
from fusion_lab.ui.widgets.display import chart, csv_download, folded, table
from fusion_lab.ui.widgets.text import say, wrapped_table


def first_heatmap(early: Study) -> None:
    if len((results := early.results).members) > 1:
        chart(
            cached_on(pictures.diversity_picture, results, bool(results.sources), "disagreement"),
            "diversity_heatmap",
            width=800,
        )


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
        say(f"A blank cell off the diagonal is undefined: {', or '.join(filter(None, reasons))}.", "caption")
    say(captions.DIVERSITY, "caption")
    link("learn_fusion")
    csv_download(lambda: agreement.matrix(measure.key).rename_axis(measure.label).reset_index(), "diversity_heatmap")
with answer:
    say(diversity_answer(agreement, "source" if of_sources else "classifier"), "verdict")
with left:
    chart(
        cached_on(pictures.diversity_picture, results, of_sources, measure.key, room_taken(study)), "diversity_heatmap"
    )
show_threshold(study)

widest = pairs.loc[pairs["disagreement"].fillna(0).idxmax()]
st.subheader("One pair", anchor=False)
with row():
    first = names.index(one_of("First", "first", names, widest["first"]))
    rest = [name for name in names if name != names[first]]
    second = names.index(one_of("Second", "second", rest, widest["second"]))
counts, lines, diagram, band = cached_on(one_pair, agreement, first, second)
left, right = st.columns(2, gap="medium")
with left:
    chart(counts, "right_and_wrong")
    wrapped_table(["Measure", "Formula", "Value"], lines)
    who = "Only the patients who have both sources count." if absences else ""
    say(f"{counting_note(results)} {who}", "caption")
with right:
    if diagram is not None:
        chart(diagram, "kappa_error")
        say(f"{captions.KAPPA_ERROR} The diamond is the chosen pair.", "caption")
    say(f"Kappa's bands are under 0.40, 0.40 to 0.75, and over 0.75. This pair: {band}.")

st.subheader("The whole pool", anchor=False)
pool = headed(agreement.pool)
wrapped_table(pool.columns, ((name, decimal(value), *words) for name, value, *words in pool.to_numpy()))
csv_download(pool, "pool_diversity")
if (every_pair := folded("Every pair", "every_pair")).open:
    with every_pair:
        table(headed(pairs), "pairs")
with st.expander("The formulas"):
    say(captions.DIVERSITY_SYMBOLS, "caption")
    wrapped_table(["Measure", "Formula"], ((one.label, one.formula) for one in DIVERSITY.values()))
