"""The parts of the Data page that change how a table is read and used."""

import csv
import io
from dataclasses import replace
from typing import Any

import streamlit as st

from fusion_core.findings import FusionError
from fusion_core.tables import Choices, Dataset, column_overview, outcome_candidates, outcome_classes
from fusion_lab.ui.state.opened import OpenedTable
from fusion_lab.ui.state.visitors import workspace
from fusion_lab.ui.views.reading import ANOTHER_WAY, reading_overrides
from fusion_lab.ui.widgets.controls import attempt, bound, button, row, show_refusal
from fusion_lab.ui.widgets.display import csv_download
from fusion_lab.ui.widgets.text import note, say

_ROLES = (
    "feature: learned from. target: the outcome. id: names the row. group: names the patient, whose rows stay "
    "together. ignored: left out."
)


def _choose(**changes: Any) -> None:
    """Change some of the choices, and hold the outcome that is on show."""
    dataset = workspace().whole
    workspace().choose(replace(dataset.choices, **{"target": dataset.target, **changes}))


def _choose_outcome(target: str) -> None:
    dataset = workspace().whole
    roles = {name: role for name, role in dataset.choices.roles.items() if name != target}
    _choose(target=target, positive=None, roles=roles, merge={}, leave_out=())


def read_again(source: OpenedTable, key: str) -> None:
    """Menus that read an upload again."""
    if (data := source.data) is not None:
        reading_overrides(
            data,
            source.options,
            key,
            lambda options: workspace().open_source(OpenedTable.read(source.name, data, options)),
        )


def refused_upload(source: OpenedTable) -> None:
    """Why an upload is not in use, and what might mend that."""
    note(f"{source.name} was not opened. {source.error}", "serious")
    with st.expander(ANOTHER_WAY):
        read_again(source, "retry")
        if (table := source.table) is not None:
            st.dataframe(table.frame.iloc[:5, :50], placeholder="missing")
            options = {"options": list(table.frame.columns), "placeholder": "Choose a column"}

            def use(target: str | None) -> None:
                workspace().open_source(source.chosen(Choices(target)))

            bound(st.selectbox, "Outcome column", "retry_target", None, use, index=None, **options)
    button("Dismiss", "dismiss", lambda: setattr(workspace(), "refused", None), type="tertiary")


def outcome_menus(dataset: Dataset) -> None:
    candidates = workspace().memo("outcomes", dataset.table, lambda: outcome_candidates(dataset.table))
    options = list(dict.fromkeys([dataset.target, *candidates]))
    hint = "The column to predict. Only columns with a few distinct values are offered."
    bound(st.selectbox, "Outcome column", "target", dataset.target, _choose_outcome, options=options, help=hint)
    if dataset.positive is not None:
        hint = "The class to find, usually the disease or the event. Sensitivity is about this class."
        classes = {"options": sorted(dataset.classes), "help": hint}
        bound(
            st.selectbox, "Positive class", "positive", dataset.positive, lambda new: _choose(positive=new), **classes
        )


def class_controls(dataset: Dataset) -> None:
    """Merge classes, or leave some out."""
    choices, names = dataset.choices, list(outcome_classes(dataset.table, dataset.target))

    def leave_out(left: list[str]) -> None:
        merge = {name: into for name, into in choices.merge.items() if not {name, into} & set(left)}
        _choose(leave_out=tuple(left), merge=merge, positive=None if choices.positive in left else choices.positive)

    def merge() -> None:
        merged, into = st.session_state["merge_these"], st.session_state["merge_into"]
        if not set(merged) - {into}:
            raise FusionError("Choose the classes to merge, and another class for them to join.")
        earlier = {name: into if old in merged else old for name, old in choices.merge.items()}
        _choose(merge=earlier | {name: into for name in merged if name != into}, positive=None)

    left = [name for name in choices.leave_out if name in names]
    bound(st.multiselect, "Leave out the rows of", "leave_out", left, leave_out, options=names, select_all=False)
    with row():
        st.multiselect("Count these classes", dataset.classes, key="merge_these", select_all=False)
        st.selectbox("as", dataset.classes, key="merge_into")
        button("Merge", "merge", merge)
        if choices.merge:
            button("Undo merging", "unmerge", lambda: _choose(merge={}, positive=None))


def column_editor(dataset: Dataset) -> None:
    """One table of all columns, in which role, kind and order can be changed."""
    overview = workspace().memo("overview", dataset, lambda: column_overview(dataset))
    orders = [_as_line(column.levels) if column.ordered else "" for column in dataset.columns]
    key = f"columns_{st.session_state.get('_column_edits', 0)}"

    def apply() -> None:
        st.session_state["_column_edits"] = st.session_state.get("_column_edits", 0) + 1
        for position, edits in st.session_state[key]["edited_rows"].items():
            _edit(dataset, dataset.columns[int(position)].name, edits)

    column = st.column_config
    config = {
        "column": "Column",
        "role": column.SelectboxColumn(
            "Role", help=_ROLES, options=["feature", "target", "id", "group", "ignored"], required=True
        ),
        "kind": column.SelectboxColumn(
            "Kind", help="Make a number code categorical.", options=["numeric", "categorical"], required=True
        ),
        "missing": "Missing",
        "examples": "Example values",
        "order": column.TextColumn(
            "Order, low to high", help="For ordered categories, such as: mild, moderate, severe"
        ),
    }
    say("Double-click a role, a kind or an order to change it.", "caption")
    shown: dict[str, Any] = {"hide_index": True, "column_config": config, "disabled": ["column", "missing", "examples"]}
    st.data_editor(overview.assign(order=orders), key=key, on_change=attempt("columns", apply), **shown)
    show_refusal("columns")
    csv_download(overview, "columns")


def _as_line(levels: tuple[str, ...]) -> str:
    csv.writer(line := io.StringIO(), lineterminator="").writerow(levels)
    return line.getvalue()


def _edit(dataset: Dataset, name: str, edits: dict[str, str | None]) -> None:
    choices, role = dataset.choices, edits.get("role")
    if role == "target":
        _choose_outcome(name)
    elif name == dataset.target:
        raise FusionError(f'"{name}" is the outcome. Choose another outcome first.')
    elif role:
        others = {other: kept for other, kept in choices.roles.items() if not (role == kept == "group")}
        _choose(roles=others | {name: role})
    else:
        orders = {other: order for other, order in choices.orders.items() if other != name}
        if levels := next(csv.reader([edits.get("order") or ""], skipinitialspace=True), []):
            orders[name] = tuple(level.strip() for level in levels)
        _choose(orders=orders, kinds={**choices.kinds, name: edits.get("kind") or "categorical"})
