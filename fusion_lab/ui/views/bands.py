"""Rule out, refer, rule in: the tab of Risk that sets two cuts, and shows what happened in each band."""

import streamlit as st

from fusion_core.analysis.bands import band_table
from fusion_core.analysis.models import Bands
from fusion_core.study.study import Study
from fusion_lab.figures.follow_up import BANDS_CAPTION, bands_figure
from fusion_lab.text import answers
from fusion_lab.ui.state.visitors import workspace
from fusion_lab.ui.views.study import in_context
from fusion_lab.ui.widgets.caching import cached_on
from fusion_lab.ui.widgets.controls import bound, row
from fusion_lab.ui.widgets.display import chart, csv_download
from fusion_lab.ui.widgets.text import say, wrapped_table

_WAYS = {"none": "No bands", "hand": "Two risks that I choose", "learned": "A sensitivity and a specificity"}
_AT_FIRST = {"none": None, "hand": Bands(0.2, 0.6), "learned": Bands(0.95, 0.9, learned=True)}


def bands_view(study: Study) -> None:
    results, answer = study.results, st.container()
    _controls(results.bands)
    if results.bands is None:
        with answer:
            bands_of = f"Two cuts sort {results.words.who}s into three bands: rule out, refer and rule in."
            say(f"{bands_of} Choose how to set them.", "verdict")
        return
    bands, label = cached_on(band_table, results), results.model(results.in_use).label
    with answer:
        say("\n".join(answers.band_lines(results, bands)), "verdict")
    shown = answers.readable_bands(results, bands)
    wrapped_table(shown.columns, shown.itertuples(index=False))
    note = f"{cached_on(answers.bands_note, results)} {answers.counting_note(results)}"
    say(f"These are the held-out risks of {label}. {note}", "caption")
    csv_download(bands.assign(Model=label, **in_context(results)), "bands")
    if study.dataset.follow_up is not None:
        chart(cached_on(lambda study: bands_figure(study.results, study.dataset), study), "band_curves", width=800)
        say(BANDS_CAPTION, "caption")


def _controls(bands: Bands | None) -> None:
    way = "none" if bands is None else "learned" if bands.learned else "hand"

    def use(new: Bands | None) -> None:
        workspace().restyle(bands=new)

    with row():
        look = {"options": list(_WAYS), "format_func": _WAYS.get, "width": 290}
        bound(st.selectbox, "Set the bands by", "bands_by", way, lambda new: use(_AT_FIRST[new]), **look)
        if bands is None:
            return
        labels = ("Rule out below a risk of (%)", "Rule in from a risk of (%)")
        if bands.learned:
            labels = ("Sensitivity of ruling out (%)", "Specificity of ruling in (%)")
        box = {"min_value": 0.0, "max_value": 100.0, "step": 5.0, "format": "%g", "width": 220}
        low, high = round(100 * bands.low, 6), round(100 * bands.high, 6)
        bound(
            st.number_input,
            labels[0],
            "band_low",
            low,
            lambda new: use(Bands(new / 100, bands.high, bands.learned)),
            **box,
        )
        bound(
            st.number_input,
            labels[1],
            "band_high",
            high,
            lambda new: use(Bands(bands.low, new / 100, bands.learned)),
            **box,
        )
