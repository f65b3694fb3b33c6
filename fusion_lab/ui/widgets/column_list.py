"""The list of the strongest columns, which asks whether each is known at the moment of predicting."""

from collections.abc import Sequence
from functools import partial
from html import escape
from typing import Protocol

import streamlit as st

from fusion_core.tables import Dataset
from fusion_core.tables.review import STRONGEST, ListedColumn
from fusion_core.tables.wording import counted
from fusion_lab.ui.widgets.controls import bound, button, row
from fusion_lab.ui.widgets.text import as_label, say

# Beside a question, readers take a tick for "yes, keep it".
INSTRUCTION = "Tick to leave out any that you would not know when predicting."
STRENGTH = "Strength is how well the column tells the classes apart alone: an AUC, from 0.5 (not at all) to 1."


class Answer(Protocol):
    """Keeps the user's word on when columns are known."""

    def __call__(self, afterwards: Sequence[str] = (), beforehand: Sequence[str] = ()) -> None: ...


def column_list(dataset: Dataset, answer: Answer, key: str = "list") -> None:
    """Each column with its tick, its strength and what the checks saw in it; then the click that confirms them all."""
    review = dataset.review
    weaker = [column for column in review.columns if column.afterwards and column.answered][STRONGEST:]
    with st.container(gap=None, key=f"column_list_{key}"):
        st.html(f"<strong>{INSTRUCTION}</strong> <small>Each bar is an AUC.</small>")
        for column in review.columns:
            if column not in weaker:
                _line(column, dataset.label_of(column.name), answer, key)
        st.space(6)
        with row("center"):
            if review.to_confirm:
                confirm_button(dataset, answer, key)
            elif review.answered:
                say("This list is confirmed.", "caption")
            more = f"Other columns ({len(weaker):,} more ticked)" if weaker else "Tick other columns"
            if (others := st.popover(more, type="tertiary", key=f"{key}_others", on_change="rerun")).open:
                with others:
                    _other_columns(dataset, answer, key)


def confirm_button(dataset: Dataset, answer: Answer, key: str) -> None:
    """Agrees to the list as it stands. A column in doubt needs an answer of its own."""
    columns = dataset.review.to_confirm
    later = [column.name for column in columns if column.afterwards]
    earlier = [column.name for column in columns if not column.afterwards]
    button("Confirm the list", f"{key}_confirm", partial(answer, later, earlier), icon=":material/check:")


def _line(column: ListedColumn, label: str, answer: Answer, key: str) -> None:
    def change(ticked: bool) -> None:
        if ticked:
            answer(afterwards=[column.name])
        else:
            answer(beforehand=[column.name])

    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", wrap=False):
        bound(st.checkbox, as_label(label), f"{key}_later_{column.name}", column.afterwards, change, width=180)
        reason = column.reason if column.afterwards or column.in_doubt else ""
        st.html(
            f'<div class="strength" title="{STRENGTH}">'
            f'<span class="bar"><span style="width:{2 * column.strength - 1:.0%}"></span></span>'
            f'{column.strength:.2f}<span class="{"doubt" if column.in_doubt else "why"}">{escape(reason)}</span></div>'
        )
        if column.in_doubt:
            button("I would know it", f"{key}_known_{column.name}", partial(change, False), type="tertiary")


def _other_columns(dataset: Dataset, answer: Answer, key: str) -> None:
    """Any column, or a run of adjacent ones, such as all that the form records at follow-up."""
    later = list(dataset.later_columns)
    names = [column.name for column in dataset.columns if column.role == "feature" or column.name in later]

    def change(ticked: list[str]) -> None:
        answer([name for name in ticked if name not in later], [name for name in later if name not in ticked])

    look = {"options": names, "placeholder": "None", "select_all": False, "width": 480}
    bound(st.multiselect, "Known only afterwards", f"{key}_afterwards", later, change, **look)
    say(STRENGTH, "caption")
    with row():
        first = st.selectbox("Or every column from", names, index=None, key=f"{key}_from", width=180)
        last = st.selectbox("to", names, index=None, key=f"{key}_to", width=180)
        if first is not None and last is not None:
            start, end = sorted((names.index(first), names.index(last)))
            run = names[start : end + 1]
            button(f"Tick {counted(len(run), 'column')}", f"{key}_run", partial(answer, run))
