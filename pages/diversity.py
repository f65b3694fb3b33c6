"""Diversity: heatmaps of the pairwise measures, one pair's table, the kappa-error diagram and the whole pool."""

import numpy as np
import streamlit as st

from fusion_core.analysis.agreement import Agreement
from fusion_core.fusion.diversity import DIVERSITY, PAIRWISE, kappa_band
from fusion_core.metrics.intervals import decimal
from fusion_lab.answers import counting_note, diversity_answer
from fusion_lab.figures import captions
from fusion_lab.figures.diversity import diversity_figure, kappa_error_figure
from fusion_lab.figures.matrices import pair_figure
from fusion_lab.headings import headed
from fusion_lab.ui.pages import link
from fusion_lab.ui.shell import ensure
from fusion_lab.ui.state.visitors import workspace
from fusion_lab.ui.views.study import show_threshold, shown_study
from fusion_lab.ui.widgets.controls import one_of, row, switch
from fusion_lab.ui.widgets.display import chart, csv_download, table
from fusion_lab.ui.widgets.text import say, wrapped_table

ensure()
study = shown_study()
results, answer = study.results, st.container()
left, right = st.columns([3, 1], gap="medium")
with right:
    of_sources = bool(results.sources) and switch("Between", "diversity_of", ["Sources", "Classifiers"]) == "Sources"
    agreement = workspace().memo("agreement", (study, of_sources), lambda: Agreement(results, of_sources))
    pairs, names = agreement.pairs, agreement.labels
    measure = PAIRWISE[one_of("Measure", "pairwise", {key: one.label for key, one in PAIRWISE.items()})]
    matrix = agreement.matrix(measure.key)
    say(measure.explanation)
    if pairs[measure.key].isna().any():
        reasons = [measure.undefined_when, "no patient has both sources" * bool(results.sources)]
        say(f"A blank cell off the diagonal is undefined: {', or '.join(filter(None, reasons))}.", "caption")
    say(captions.DIVERSITY, "caption")
    link("learn_fusion")
    csv_download(matrix.rename_axis(measure.label).reset_index(), "diversity_heatmap")
with answer:
    say(diversity_answer(agreement, "source" if of_sources else "classifier"), "verdict")
with left:
    chart(diversity_figure(matrix, measure), "diversity_heatmap")
show_threshold(study)

widest = pairs.loc[pairs["disagreement"].fillna(0).idxmax()]
st.subheader("One pair", anchor=False)
with row():
    first = one_of("First", "first", dict(enumerate(names)), names.index(widest["first"]))
    rest = {at: name for at, name in enumerate(names) if at != first}
    second = one_of("Second", "second", rest, names.index(widest["second"]))
left, right = st.columns(2, gap="medium")
with left:
    chart(pair_figure(agreement.pair(first, second), names[first], names[second]), "right_and_wrong")
    values = {key: agreement.matrix(key).iloc[first, second] for key in PAIRWISE}
    lines = [
        (
            one.label,
            one.formula,
            f"undefined: {one.undefined_when or 'no rows'}" if np.isnan(values[key]) else decimal(values[key]),
        )
        for key, one in PAIRWISE.items()
    ]
    wrapped_table(["Measure", "Formula", "Value"], lines)
    both_spoke = "Only the patients who have both sources count." * bool(results.sources)
    say(f"{counting_note(results)} {both_spoke}", "caption")
with right:
    if pairs["kappa"].notna().any():
        chart(kappa_error_figure(pairs, (names[first], names[second])), "kappa_error")
        say(f"{captions.KAPPA_ERROR} The diamond is the chosen pair.", "caption")
    say(f"Kappa's bands are under 0.40, 0.40 to 0.75, and over 0.75. This pair: {kappa_band(values['kappa'])}.")

st.subheader("The whole pool", anchor=False)
pool = headed(agreement.pool)
wrapped_table(pool.columns, pool.assign(Value=pool["Value"].map(decimal)).itertuples(index=False))
csv_download(pool, "pool_diversity")
with st.expander("Every pair"):
    table(headed(pairs), "pairs")
with st.expander("The formulas"):
    say(captions.DIVERSITY_SYMBOLS, "caption")
    wrapped_table(["Measure", "Formula"], ((one.label, one.formula) for one in DIVERSITY.values()))
