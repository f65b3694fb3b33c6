"""The tab of Data that keeps some rows and works out new columns."""

import json
from dataclasses import replace
from functools import partial

import streamlit as st

from fusion_core.findings import FusionError
from fusion_core.tables import Dataset
from fusion_core.tables.prepare.expressions import FUNCTIONS
from fusion_core.tables.spelling import is_number, spelt_name
from fusion_lab.ui.state.opened import without_columns
from fusion_lab.ui.state.visitors import workspace
from fusion_lab.ui.views import choices
from fusion_lab.ui.widgets.controls import bound, button, row
from fusion_lab.ui.widgets.text import say

_SIGNS = {">=": "is at least", "<=": "is at most", ">": "is over", "<": "is under", "==": "is", "!=": "is not"}
_ONE_ROW = {
    "": "Keep every row",
    "first": "Make one, from the first values (safest)",
    "last": "Make one, from the last values",
    "mean": "Make one, from the means",
}
_HOW_TO_WRITE = (
    'For example: log(bilirubin) / albumin, or 1 if stage == "IV" else 0. A name with spaces goes in `backticks`. '
    f"The functions are {', '.join(FUNCTIONS)}."
)


def cohort_controls(dataset: Dataset) -> None:
    _one_row_menu(dataset)
    say("Keep rows where…", "strong")
    for at, one in enumerate(dataset.excluded):
        text = f"{one.where}: removes {one.removed}"
        _removable(text, f"unkeep_{at}", partial(_drop_condition, one.where))
    _new_condition(dataset)
    say("New column", "strong")
    for at, (name, formula) in enumerate(dataset.choices.derive.items()):
        _removable(f"{name} = {formula}", f"underive_{at}", partial(_drop_column, name))
    with row():
        st.text_input("Name", key="derive_name", width=180)
        st.text_input("Worked out as", key="derive_formula", width=480)
        button("Add the column", "derive", _add_column)
    say(_HOW_TO_WRITE, "caption")


def _one_row_menu(dataset: Dataset) -> None:
    """It is there only where a patient has several rows."""
    repeated = dataset.group_column is not None or any(one.code == "other_rows" for one in dataset.findings)
    if not repeated and dataset.choices.one_row is None:
        return
    look = {"options": list(_ONE_ROW), "format_func": _ONE_ROW.get, "width": 420}
    value = dataset.choices.one_row or ""
    bound(st.selectbox, "A patient's rows", "one_row", value, lambda how: choices.choose(one_row=how or None), **look)
    say(" ".join(one.message for one in dataset.findings if one.code == "one_row"), "caption")


def _removable(text: str, key: str, remove: partial[None]) -> None:
    with row("center"):
        with st.container(width=700):
            say(text)
        button("Remove", key, remove, type="tertiary")


def _new_condition(dataset: Dataset) -> None:
    with row():
        st.selectbox("Column", list(dataset.table.frame.columns), key="where_column", width=200)
        st.selectbox("Comparison", list(_SIGNS), format_func=_SIGNS.__getitem__, key="where_sign", width=140)
        st.text_input("Value", key="where_value", width=120)
        button("Keep these", "keep_built", _keep_built)
        if gaps := [spelt_name(c.name) for c in dataset.columns if c.role == "feature" and c.missing]:
            button("Complete cases only", "keep_complete", partial(_keep, f"not missing({', '.join(gaps)})"))
    with row():
        st.text_input("Or type a condition", key="where_typed", placeholder='age >= 18 and stage != "IV"', width=480)
        button("Keep those", "keep_typed", lambda: _keep(st.session_state["where_typed"]))


def _keep_built() -> None:
    column, sign, value = (st.session_state[f"where_{part}"].strip() for part in ("column", "sign", "value"))
    if workspace().whole.table.frame[column].dtype.kind != "f":
        value = json.dumps(value, ensure_ascii=False)
    elif is_number(value):
        value = repr(float(value.replace(",", "."))).removesuffix(".0")
    else:
        raise FusionError("That column holds numbers. Type one as the value.")
    _keep(f"{spelt_name(column)} {sign} {value}")


def _keep(condition: str) -> None:
    choices.choose(where=tuple(dict.fromkeys([*workspace().whole.choices.where, condition.strip()])))


def _drop_condition(condition: str) -> None:
    choices.choose(where=tuple(one for one in workspace().whole.choices.where if one != condition))


def _add_column() -> None:
    name, formula = st.session_state["derive_name"].strip(), st.session_state["derive_formula"].strip()
    choices.choose(derive={**workspace().whole.choices.derive, name: formula})


def _drop_column(name: str) -> None:
    dataset = workspace().whole
    derive = {other: formula for other, formula in dataset.choices.derive.items() if other != name}
    left = [column for column in dataset.table.frame.columns if column != name]
    workspace().choose(without_columns(replace(dataset.choices, derive=derive), left))
