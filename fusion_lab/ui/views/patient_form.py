"""One new patient, typed into a form. An answer stands only beside the values that gave it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import streamlit as st

from fusion_core.analysis.models import AGAINST
from fusion_core.findings import FusionError, Remedy
from fusion_core.study.study import Study
from fusion_core.tables import Dataset, new_rows_from_values
from fusion_core.tables.new_patients.form import MOST_FIELDS, Field, form_fields
from fusion_core.tables.prepare.own_cohort import raw_columns
from fusion_core.tables.spelling import number_text, short_number
from fusion_core.tables.wording import named
from fusion_lab.text.phrases import outcome_words
from fusion_lab.ui.state.visitors import workspace
from fusion_lab.ui.views.prediction import (
    about_model,
    chosen_model,
    one_patient,
    predicting_model_menu,
    refitted,
    scored,
)
from fusion_lab.ui.widgets.actions import show_error, show_findings
from fusion_lab.ui.widgets.controls import bound, button
from fusion_lab.ui.widgets.text import as_label, note, say

_ENTRY = "patient_form"
_MOST_UNFOLDED = 16  # with more fields the form scrolls by itself, so that its answer stays in sight


@dataclass(frozen=True)
class _Form:
    """What is ``typed`` by column, the sources that are ``absent``, and the values last ``sent`` for an answer."""

    typed: Mapping[str, str] = field(default_factory=dict)
    absent: frozenset[str] = frozenset()
    sent: Mapping[str, str] | None = None

    def values(self, fields: Sequence[Field]) -> dict[str, str]:
        """What the form shows. A level that the study no longer has is not shown, and so not used."""
        shown = {one.name: (one, self.typed.get(one.name, "")) for one in fields if one.source not in self.absent}
        return {name: text if not one.levels or text in one.levels else "" for name, (one, text) in shown.items()}


def _form() -> _Form:
    return workspace().entries.get(_ENTRY, _Form())


def _change(**changes: Any) -> None:
    workspace().set_entries({_ENTRY: replace(_form(), **changes)})


def _type_in(texts: Mapping[str, str]) -> None:
    _change(typed={**_form().typed, **texts})


def _send(fields: Sequence[Field]) -> None:
    _change(sent=_form().values(fields))


def _typeable(dataset: Dataset, with_score: bool) -> list[Field]:
    """The columns that get a field in the form: all, or if there are too many, those of the smallest sources."""
    fitting: set[str] = set()
    for columns in sorted(dataset.sources.values(), key=len) or [tuple(dataset.features.columns)]:
        if len(fitting) + len(columns) <= MOST_FIELDS:
            fitting.update(columns)
    return (
        [one for one in form_fields(dataset, with_score) if one.name in fitting or one.name not in dataset.features]
        if fitting
        else []
    )


def from_form(study: Study) -> None:
    dataset, with_score = study.dataset, chosen_model(study.results) == AGAINST
    if not (fields := workspace().memo("fields", (dataset, with_score), lambda: _typeable(dataset, with_score))):
        note(f"{dataset.features.shape[1]:,} features are too many to type. Put the values in a file of one row.")
        return
    form = _form()
    left, right = st.columns([4, 6], gap="medium")
    with left:
        _buttons(fields)
        if scrolls := len(fields) > _MOST_UNFOLDED:
            say(f"Scroll in the box for all {len(fields)} fields.", "caption")
        with st.container(height=430 if scrolls else "content", border=scrolls, gap="xsmall"):
            _fields(form, fields)
        if wide := [source for source in dataset.sources if source not in {one.source for one in fields}]:
            say(f"Too many columns to type, and so absent here: {named(wide)}. Use a file to give them.", "caption")
        predicting_model_menu(study.results)
        about_model(study)
    with right:
        _answer(study, form, fields)


def _buttons(fields: Sequence[Field]) -> None:
    def fill_in() -> None:
        now = _form().values(fields)
        for one in fields:
            if now.get(one.name) == "" and one.typical is not None:
                _type_in({one.name: one.typical if isinstance(one.typical, str) else number_text(one.typical)})

    with st.container(horizontal=True, vertical_alignment="center"):
        button("Predict", "predict", partial(_send, fields), type="primary")
        button("Fill in typical values", "typical", fill_in)
        button("Clear", "clear_form", lambda: workspace().set_entries({_ENTRY: None}), type="tertiary")


def _fields(form: _Form, fields: Sequence[Field]) -> None:
    values = form.values(fields)
    answered = form.sent == values  # then the first key that is pressed must take the answer away

    def keep(name: str, text: str | None) -> None:
        _type_in({name: text or ""})

    def mark(source: str, present: bool) -> None:
        absent = _form().absent
        _change(absent=absent - {source} if present else absent | {source})

    for number, source in enumerate(dict.fromkeys(one.source for one in fields)):
        if source is not None:
            label, present = f"Has **{as_label(source)}**", source not in form.absent
            if not bound(st.toggle, label, f"has_source_{number}", present, partial(mark, source)):
                continue
        with st.grid(2, min_column_width=150, gap="xsmall", vertical_alignment="bottom"):
            for at, one in enumerate(fields):
                if one.source != source:
                    continue
                label, key, change = as_label(one.label or one.name), f"field_{at}", partial(keep, one.name)
                if one.levels:
                    look = {"options": one.levels, "index": None, "placeholder": "unknown"}
                    bound(st.selectbox, label, key, values[one.name] or None, change, **look)
                else:
                    seen = " to ".join(map(short_number, one.span)) if one.span else "unknown"
                    bound(st.text_input, label, key, values[one.name], change, placeholder=seen, live=answered)


def _answer(study: Study, form: _Form, fields: Sequence[Field]) -> None:
    dataset, results, values = study.dataset, study.results, form.values(fields)
    key = chosen_model(results)
    if form.sent != values:
        wanted = f"risk of {outcome_words(results)}" if len(results.classes) == 2 else "class"
        lead = "Fill in what is known, and press" if form.sent is None else "The values have changed. Press"
        say(f"{lead} Predict for this {results.words.who}'s {wanted}, and what moved it.", "verdict")
        say("Leave empty what is not known. In grey is the range that the study has seen.", "caption")
        return
    if not any(text.strip() for text in values.values()):
        note("The form is empty. Fill in what is known.", "serious")
        return

    def as_percentages(remedy: Remedy) -> None:
        """Divide the typed values by 100 in their fields, so that the form shows what is used."""
        read = new_rows_from_values(values, dataset, remedy.columns).features.iloc[0].dropna()
        _type_in({name: number_text(round(read[name], 12)) for name in remedy.columns if name in read})
        _send(fields)

    whole = dict.fromkeys(raw_columns(dataset), "") | values
    try:
        rows = workspace().memo("typed", (dataset, values), lambda: new_rows_from_values(whole, dataset))
        if (predictor := refitted(study)) is None:
            return
        prediction = scored(predictor, rows, key, "scored_form")
    except FusionError as error:
        show_error(error, apply=as_percentages)
        return
    show_findings(predictor.findings)
    one_patient(prediction, 0)
