"""The table of all columns: what each holds, and its role, kind and order, which can be changed in place."""

import csv
import re
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from fusion_core.findings import FusionError
from fusion_core.tables import Dataset, column_overview, outcome_classes
from fusion_core.tables.wording import quoted
from fusion_lab.ui.state.visitors import workspace
from fusion_lab.ui.views import choices
from fusion_lab.ui.widgets.controls import bound, row
from fusion_lab.ui.widgets.display import csv_download, folded
from fusion_lab.ui.widgets.text import as_label, note, say

_OUTCOME, _TIME = "outcome", "follow-up time"
# A role in the reader's words: the core's role or reason that it stands for, and what choosing it does.
_ROLES: dict[str, tuple[str, Callable[[str], None]]] = {
    "feature": ("feature", lambda name: choices.set_role(name, "feature")),
    _OUTCOME: ("target", choices.set_outcome),
    "patient": ("group", choices.set_patient),
    "identifier": ("id", lambda name: choices.set_role(name, "id")),
    "known afterwards": ("afterwards", choices.set_afterwards),
    "left out": ("ignored", lambda name: choices.set_role(name, "ignored")),
    _TIME: ("time", choices.set_follow_up),
    "centre": ("centre", partial(choices.set_purpose, "centre")),
    "period": ("period", partial(choices.set_purpose, "period")),
    "score to beat": ("against", partial(choices.set_purpose, "against")),
}
_WORDS = {stands_for: words for words, (stands_for, _) in _ROLES.items()} | {"time_from": _TIME}
_FEW_COLUMNS = 30
_KINDS = "Make a number code categorical, or a column of numbers with some text among them numeric."
_REFUSAL = "column_refusal"


def column_editor(dataset: Dataset) -> None:
    overview = workspace().memo("overview", dataset, lambda: _overview(dataset))
    key = f"columns_{id(dataset.table)}"  # edits go by position, so another table is another grid

    def apply() -> None:
        for position, edits in st.session_state[key]["edited_rows"].items():
            for field, value in edits.items():
                st.session_state.pop(_REFUSAL, None)
                try:
                    edit_column(workspace().whole, dataset.columns[int(position)].name, field, value)
                except FusionError as error:
                    st.session_state[_REFUSAL] = id(dataset), str(error)

    kind = st.column_config
    config = {
        "column": kind.Column("Column", pinned=True, width=int(min(260, 30 + 7 * overview["column"].str.len().max()))),
        "role": kind.SelectboxColumn("Role", options=list(_ROLES), required=True, width=135),
        "kind": kind.SelectboxColumn("Kind", help=_KINDS, options=["numeric", "categorical"], required=True, width=95),
        "missing": kind.Column("Missing", width=70),
        "summary": kind.Column("Mean and range, or commonest values", width=250),
        "examples": kind.Column("First values", width=100),
        "order": kind.TextColumn("Order, low to high", help="For ordered categories, such as: mild, moderate, severe"),
        "label": kind.TextColumn("Call it", help="Its name on charts and in reports"),
        "unit": kind.TextColumn("Unit", width=70),
        "source": "Source",
    }
    refused, message = st.session_state.get(_REFUSAL, (None, ""))
    if refused == id(dataset):
        note(message, "serious")
    else:
        say(
            "Double-click a role, kind, order, name or unit to change it. The classifiers learn from the features.",
            "caption",
        )
    fixed = [name for name in overview.columns if name not in ("role", "kind", "order", "label", "unit")]
    order = [name for name in config if name in overview.columns]
    height = "content" if len(overview) <= 12 else 420 if len(overview) <= _FEW_COLUMNS else 560
    look: dict[str, Any] = {"column_config": config, "disabled": fixed, "column_order": order, "height": height}
    st.data_editor(_with_pending(overview, key), key=key, on_change=apply, hide_index=True, **look)
    csv_download(overview, "columns")


def _with_pending(overview: pd.DataFrame, key: str) -> pd.DataFrame:
    """The overview with the grid's own edits, so that it keeps its key and with that its place.

    The grid drops an edit once the data agrees with it, and asks to be drawn again. It then shows what is in force,
    also where the edit was refused or respelt.
    """
    shown = overview.copy()
    for position, edits in st.session_state.get(key, {}).get("edited_rows", {}).items():
        for field, value in edits.items():
            shown.loc[int(position), field] = value
    return shown


def _overview(dataset: Dataset) -> pd.DataFrame:
    source_of = {name: source for source, names in dataset.sources.items() for name in names}
    overview = column_overview(dataset).assign(
        role=[_WORDS.get(column.reason, _WORDS[column.role]) for column in dataset.columns],
        label=[column.label for column in dataset.columns],
        unit=[column.unit for column in dataset.columns],
        order=[", ".join(map(_as_field, column.levels)) if column.ordered else "" for column in dataset.columns],
    )
    return overview.assign(source=[source_of.get(c.name, "") for c in dataset.columns]) if source_of else overview


def _as_field(level: str) -> str:
    return '"{}"'.format(level.replace('"', '""')) if {",", '"'} & set(level) else level


def edit_column(dataset: Dataset, name: str, field: str, value: str | None) -> None:
    if field == "label":
        choices.choose(labels={**dataset.choices.labels, name: value or ""})
        return
    if field == "unit":
        choices.choose(units={**dataset.choices.units, name: value or ""})
        return
    if name == dataset.target and value != _OUTCOME:
        raise FusionError(f"{quoted(name)} is the outcome. Choose another outcome first.")
    if field == "role":
        _ROLES[value or "left out"][1](name)
        return
    kinds, orders = _without(dataset.choices.kinds, name), _without(dataset.choices.orders, name)
    if field == "kind":
        choices.choose(kinds={**kinds, name: value}, orders=orders)
    elif levels := _typed_order(value or ""):
        choices.choose(orders={**orders, name: levels})  # an order alone makes a column categorical
    else:
        choices.choose(orders=orders)


def class_names(dataset: Dataset) -> None:
    """A box for each value of the outcome, to say what it is called."""
    fold = folded("Name the classes", "names_fold")
    if not fold.open:
        return
    with fold, row():
        for value in outcome_classes(dataset.table, dataset.target):
            name, change = dataset.choices.merge.get(value, ""), partial(choices.name_class, value)
            bound(st.text_input, f"Call {as_label(value)}", f"class_name_{value}", name, change, width=200)


def _typed_order(text: str) -> tuple[str, ...]:
    """The categories between commas; or in a text without commas, between semicolons or signs of "less than".

    >>> _typed_order('<5, "5,5", >9'), _typed_order("mild < severe"), _typed_order("<5; 5+")
    (('<5', '5,5', '>9'), ('mild', 'severe'), ('<5', '5+'))
    """
    parts = next(csv.reader([text], skipinitialspace=True), [])
    if len(parts) == 1:
        parts = text.split(";") if ";" in text else re.split(r"(?<=\S)\s*<\s*", text)
    return tuple(part.strip() for part in parts if part.strip())


def _without(chosen: Mapping[str, Any], name: str) -> dict[str, Any]:
    return {other: value for other, value in chosen.items() if other != name}
