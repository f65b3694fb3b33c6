"""Diversity: heatmaps of the pairwise measures, one pair's table, the kappa-error diagram and the whole pool."""

import numpy as np
import streamlit as st

from fusion_core.analysis.agreement import Agreement
from fusion_core.fusion.diversity import DIVERSITY, PAIRWISE, kappa_band
from fusion_core.metrics.intervals import decimal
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
agreement = workspace().memo("agreement", study, lambda: Agreement(study.results))
pairs, names = headed(agreement.pairs), agreement.labels
apart = pairs[PAIRWISE["disagreement"].label]
widest = pairs.loc[apart.idxmax()]
say(
    f"For the average pair of classifiers, one is right and the other wrong on {apart.mean():.1%} of the rows, and "
    f"both are wrong on {pairs[PAIRWISE['double_fault'].label].mean():.1%}.",
    "verdict",
)

offered = {key: measure.label for key, measure in PAIRWISE.items()}
measure = PAIRWISE[switch("Measure", "pairwise", offered, label_visibility="collapsed")]
matrix = agreement.matrix(measure.key)
left, right = st.columns([3, 1], gap="medium")
with left:
    chart(diversity_figure(matrix, measure), "diversity_heatmap")
with right:
    say(measure.explanation)
    if pairs[measure.label].isna().any():
        say(f"A blank cell off the diagonal is undefined: {measure.undefined_when}.", "caption")
    say(captions.DIVERSITY, "caption")
    link("learn_fusion")
    csv_download(matrix.rename_axis(measure.label).reset_index(), "diversity_heatmap")
show_threshold(study)

st.subheader("One pair", anchor=False)
with row():
    first = one_of("First", "first", dict(enumerate(names)), names.index(widest["First"]))
    rest = {at: name for at, name in enumerate(names) if at != first}
    second = one_of("Second", "second", rest, names.index(widest["Second"]))
left, right = st.columns(2, gap="medium")
with left:
    chart(pair_figure(agreement.pair(first, second), names[first], names[second]), "right_and_wrong")
    values = {key: agreement.matrix(key).iloc[first, second] for key in PAIRWISE}
    lines = [
        (one.label, one.formula, f"undefined: {one.undefined_when}" if np.isnan(values[key]) else decimal(values[key]))
        for key, one in PAIRWISE.items()
    ]
    wrapped_table(["Measure", "Formula", "Value"], lines)
    say("With repeats, counts and values are each means over the repeats, so they agree only roughly.", "caption")
with right:
    if pairs[PAIRWISE["kappa"].label].notna().any():
        chart(kappa_error_figure(pairs, (names[first], names[second])), "kappa_error")
        say(f"{captions.KAPPA_ERROR} The diamond is the chosen pair.", "caption")
    say(f"Kappa's bands are under 0.40, 0.40 to 0.75, and over 0.75. This pair: {kappa_band(values['kappa'])}.")

st.subheader("The whole pool", anchor=False)
pool = headed(agreement.pool)
wrapped_table(pool.columns, pool.assign(Value=pool["Value"].map(decimal)).itertuples(index=False))
csv_download(pool, "pool_diversity")
with st.expander("Every pair"):
    table(pairs, "pairs")
with st.expander("The formulas"):
    say(captions.DIVERSITY_SYMBOLS, "caption")
    wrapped_table(["Measure", "Formula"], ((one.label, one.formula) for one in DIVERSITY.values()))
