"""Controls that show what the workspace holds, so that a change of page or a refresh loses nothing."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, TypeVar

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from fusion_core.findings import FusionError
from fusion_lab.ui.state.visitors import workspace
from fusion_lab.ui.widgets.text import note

T = TypeVar("T")
Number = TypeVar("Number", int, float)
_UNSET = object()


def attempt(key: str, action: Callable[[], object]) -> Callable[[], None]:
    """A callback whose refusal is kept for ``show_refusal`` to put beside the control."""

    def callback() -> None:
        try:
            action()
        except FusionError as error:
            st.session_state[f"_refused_{key}"] = str(error)

    return callback


def show_refusal(key: str) -> None:
    if message := st.session_state.pop(f"_refused_{key}", None):
        note(message, "serious")


def bound(widget: Callable[..., Any], label: str, key: str, value: T, change: Callable[[T], object], **more: Any) -> T:
    """A widget that shows ``value`` and hands a new one to ``change``. If that refuses, it springs back."""
    if st.session_state.get(key, _UNSET) != value:
        st.session_state[key] = value
    widget(label, key=key, on_change=attempt(key, lambda: change(st.session_state[key])), **more)
    show_refusal(key)
    return value


def button(label: str, key: str, action: Callable[[], object], widget: Any = st.button, **look: Any) -> bool:
    """Whether the button was pressed and its action went through."""
    pressed = widget(label, key=key, on_click=attempt(key, action), **look)
    refused = f"_refused_{key}" in st.session_state
    show_refusal(key)
    return pressed and not refused


def _view(widget: Callable[..., Any], label: str, key: str, value: T, **more: Any) -> T:
    return bound(widget, label, key, value, lambda new: workspace().views.update({key: new}), **more)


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


def some_of(label: str, key: str, options: Mapping[T, str] | Sequence[T], default: Sequence[T], **more: Any) -> list[T]:
    """A menu of any number of values. While it is empty, ``default`` stands in."""
    kept, offered = workspace().views.get(key), {option: option for option in options}
    wanted = kept if isinstance(kept, list) else default
    value = [offered[one] for one in wanted if isinstance(one, str | int) and one in offered]
    value = value[: more.get("max_selections")]
    return _view(st.multiselect, label, key, value, **_labels(options), **more) or list(default)


def toggle(label: str, key: str, default: bool = False, **more: Any) -> bool:
    return _view(st.toggle, label, key, bool(workspace().views.get(key, default)), **more)


def number(label: str, key: str, limits: tuple[Number, Number], default: Number, **more: Any) -> Number:
    kept, (low, high) = workspace().views.get(key), limits
    value = kept if isinstance(kept, type(default)) and low <= kept <= high else default
    return _view(st.number_input, label, key, value, min_value=low, max_value=high, **more)


def tabs(key: str, drawers: Mapping[str, Callable[[], None]]) -> None:
    """Tabs, of which only the open one is computed."""
    names, views = list(drawers), workspace().views
    if key not in st.session_state and views.get(key) in names:  # a changing `default` would make it a new widget
        st.session_state[key] = views[key]
    opened = st.tabs(names, key=key, on_change="rerun")
    for name, tab in zip(names, opened, strict=True):
        if tab.open:
            views[key] = name
            with tab:
                drawers[name]()


def uploader(label: str, key: str, take: Callable[[str, bytes], object], **more: Any) -> None:
    """An upload that is handed to ``take``, and that Streamlit then forgets."""
    turn = f"{key}_{st.session_state.get(f'_uploads_{key}', 0)}"

    def receive() -> None:
        if (file := st.session_state[turn]) is None:
            return
        st.session_state[f"_uploads_{key}"] = st.session_state.get(f"_uploads_{key}", 0) + 1
        if context := get_script_run_ctx():  # otherwise the bytes stay for as long as the tab is open
            context.uploaded_file_mgr.remove_file(context.session_id, file.file_id)  # type: ignore[attr-defined]
        take(file.name, file.getvalue())

    st.file_uploader(label, key=turn, on_change=attempt(key, receive), **more)
    show_refusal(key)


def row(align: Literal["top", "center", "bottom"] = "bottom") -> Any:
    """A row of controls that wraps on a narrow screen."""
    return st.container(horizontal=True, gap="medium", vertical_alignment=align)
