"""Controls that show what the workspace holds, so that a change of page or a refresh loses nothing."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, TypeVar

import streamlit as st

from fusion_core.findings import FusionError
from fusion_lab.ui.server.internals import forget_upload
from fusion_lab.ui.state.visitors import workspace
from fusion_lab.ui.widgets.actions import attempt, button, show_refusal
from fusion_lab.ui.widgets.scripts import narrow
from fusion_lab.ui.widgets.text import note

__all__ = [
    "attempt", "bound", "button", "entered", "number_box", "one_of", "row", "show_refusal", "some_of", "switch", "tabs",
    "toggle", "uploader",
]  # fmt: skip

T = TypeVar("T")
Number = TypeVar("Number", int, float)
_UNSET = object()


def bound(widget: Callable[..., Any], label: str, key: str, value: T, change: Callable[[T], object], **more: Any) -> T:
    """A widget that shows ``value`` and hands a new one to ``change``. If that refuses, it springs back.

    The browser forgets a widget whenever it is not drawn, and one that returns, or whose popover opens, starts from its
    default. So the value is its default too, or where that cannot be, it is sent again in every run.
    """
    default = _as_default(widget, value, more)
    if not default or st.session_state.get(key, _UNSET) != value:
        st.session_state[key] = value
    on_change = attempt(key, lambda: change(st.session_state[key]), typed=widget == st.text_input)
    widget(label, key=key, on_change=on_change, **more, **default)
    show_refusal(key)
    return value


def _as_default(widget: Callable[..., Any], value: Any, more: Mapping[str, Any]) -> dict[str, Any]:
    """The argument that makes a widget start at this value. A caller's own default, which lets it be cleared, stays."""
    if {"index", "default", "value"} & more.keys():
        return {}
    if widget in (st.selectbox, st.radio):
        return {"index": list(more["options"]).index(value)} if value in list(more["options"]) else {}
    if widget in (st.multiselect, st.segmented_control, st.pills):
        return {"default": value} if set(value if isinstance(value, list) else [value]) <= set(more["options"]) else {}
    if widget in (st.slider, st.number_input):
        low, high = more.get("min_value", value), more.get("max_value", value)
        return {"value": type(low)(value)} if None not in (low, value, high) and low <= value <= high else {}
    return {"value": value} if widget in (st.checkbox, st.toggle, st.text_input, st.select_slider) else {}


def _view(widget: Callable[..., Any], label: str, key: str, value: T, **more: Any) -> T:
    return bound(widget, label, key, value, lambda new: workspace().set_views({key: new}), **more)


def _labels(options: Mapping[T, str] | Sequence[T]) -> dict[str, Any]:
    return {"options": list(options), "format_func": options.get if isinstance(options, Mapping) else str}


def one_of(label: str, key: str, options: Mapping[T, str] | Sequence[T], default: T | None = None, **more: Any) -> T:
    """A menu of values, or of a mapping's keys under their labels. It shows users' text literally."""
    offered, wanted = list(options), (workspace().views.get(key, _UNSET), default)
    value = next((option for one in wanted for option in offered if option == one), offered[0])
    return _view(st.selectbox, label, key, value, **_labels(options), **more)


def switch(label: str, key: str, options: Mapping[str, str] | Sequence[str], **more: Any) -> str:
    """A few choices side by side. Their labels are Markdown, so they must be the product's own words."""
    offered = list(options)
    value = next((option for option in offered if option == workspace().views.get(key)), offered[0])
    return _view(st.segmented_control, label, key, value, required=True, **_labels(options), **more)


def some_of(
    label: str,
    key: str,
    options: Mapping[T, str] | Sequence[T],
    default: Sequence[T],
    stand_in: bool = True,
    **more: Any,
) -> list[T]:
    """A menu of any number of values. While it is empty ``default`` stands in, and it says so.

    Without ``stand_in`` an empty menu gives an empty list.
    """
    kept, offered, labels = workspace().views.get(key), {option: option for option in options}, _labels(options)
    value = (
        [offered[one] for one in kept if isinstance(one, str | int) and one in offered] if type(kept) is list else []
    )
    if not value and kept != []:
        value = [one for one in default if one in offered]
    chosen = _view(st.multiselect, label, key, value[: more.get("max_selections")], **labels, **more)
    if chosen or not default or not stand_in:
        return chosen
    names = ", ".join(str(labels["format_func"](one)) for one in default)
    note(f"Nothing is chosen, so these stand in: {names}.", "warning")
    return list(default)


def toggle(label: str, key: str, default: bool = False, **more: Any) -> bool:
    return _view(st.toggle, label, key, bool(workspace().views.get(key, default)), **more)


def number_box(label: str, key: str, limits: tuple[Number, Number], default: Number, **more: Any) -> Number:
    kept, (low, high) = workspace().views.get(key), limits
    value = kept if isinstance(kept, type(default)) and low <= kept <= high else default
    return _view(st.number_input, label, key, value, min_value=low, max_value=high, **more)


def entered(widget: Callable[..., Any], label: str, key: str, value: T, **more: Any) -> T:
    """A widget for a draft, which the workspace's ``entries`` keep under its key until a button uses it."""
    return bound(widget, label, key, value, lambda new: workspace().set_entries({key: new}), **more)


def tabs(key: str, drawers: Mapping[str, Callable[[], None]]) -> None:
    """Tabs, of which only the open one is computed."""
    names, views = list(drawers), workspace().views
    # A changing `default` would make it a new widget, so the open tab is sent in every run.
    st.session_state[key] = next(
        (name for name in (st.session_state.get(key), views.get(key)) if name in names), names[0]
    )
    # Opening a tab is like opening a page: it is remembered, but is no step to undo.
    opened = st.tabs(names, key=key, on_change=lambda: workspace().set_views({key: st.session_state[key]}))
    for name, tab in zip(names, opened, strict=True):
        if tab.open:
            with tab:
                drawers[name]()


def uploader(label: str, key: str, take: Callable[[str, bytes], object], several: bool = False, **more: Any) -> None:
    """An upload that is handed to ``take``, file by file if there may be ``several``. Streamlit then forgets it."""
    turn = f"{key}_{st.session_state.get(f'_uploads_{key}', 0)}"

    def receive() -> None:
        given = st.session_state[turn]
        # A click while the file is being read sends it again, when it is taken and forgotten and has no bytes left.
        if not (files := [one for one in (given if several else [given]) if hasattr(one, "name")]):
            return
        st.session_state[f"_uploads_{key}"] = st.session_state.get(f"_uploads_{key}", 0) + 1
        errors = []
        for file in files:
            forget_upload(file.file_id)
            try:
                take(file.name, file.getvalue())
            except FusionError as error:
                errors.append(FusionError(f"{file.name}: {error}", *error.remedies) if several else error)
        if errors:
            raise errors[0] if len(errors) == 1 else FusionError("\n".join(map(str, errors)))

    st.file_uploader(label, key=turn, on_change=attempt(key, receive), accept_multiple_files=several, **more)
    show_refusal(key)


def row(align: Literal["top", "center", "bottom"] = "bottom") -> Any:
    """A row of controls that wraps on a narrow screen."""
    return st.container(horizontal=True, gap="small" if narrow() else "medium", vertical_alignment=align)
