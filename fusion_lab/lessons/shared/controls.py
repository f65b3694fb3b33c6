"""Controls whose values live in the page's address. Streamlit drops a value that a control does not offer.

A choice appears in the address as its label, so both keys and labels are part of the links that people share.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

import streamlit as st

from fusion_core.fusion.rules import RULES

T = TypeVar("T")
Number = TypeVar("Number", int, float)

IN_ADDRESS: dict[str, Any] = {"bind": "query-params"}


def views(drawers: Mapping[str, Callable[[], None]]) -> None:
    """Tabs, of which only the open one is computed."""
    for tab, draw in zip(st.tabs(list(drawers), key="view", **IN_ADDRESS), drawers.values(), strict=True):
        if tab.open:
            with tab:
                draw()


def slider(label: str, key: str, low: int, high: int, value: int, hint: str, **more: Any) -> int:
    """A slider over every whole number from ``low`` to ``high``."""
    return st.slider(label, low, high, value, key=key, help=hint, **IN_ADDRESS, **more)


def percent(label: str, key: str, low: int, high: int, value: int, hint: str) -> float:
    """A slider of whole per cents, returned as a share."""
    return slider(label, key, low, high, value, hint, format="%d%%") / 100


def steps(label: str, key: str, options: Sequence[Number], value: Number, hint: str) -> Number:
    """A slider over the given values alone. A plain slider would take a value between two steps from an address."""
    chosen = st.select_slider(label, options, value, "{:g}".format, key=key, help=hint, **IN_ADDRESS)
    return chosen if chosen in options else value


def spaced(high: float, step: float) -> list[float]:
    """0, ``step`` and so on up to ``high``."""
    return [round(count * step, 10) for count in range(round(high / step) + 1)]


def counter(label: str, key: str, most: int, value: int, hint: str, width: int = 140) -> int:
    return st.number_input(label, 0, most, value, key=key, help=hint, width=width, **IN_ADDRESS)


def switch(label: str, key: str, options: Sequence[str], hint: str) -> str:
    """A few choices side by side, the first being the default."""
    more = {"required": True, "key": key, "help": hint, **IN_ADDRESS}
    return st.segmented_control(label, options, default=options[0], **more) or options[0]


def menu(label: str, key: str, options: Sequence[T], value: T, hint: str | None = None, **more: Any) -> T:
    return st.selectbox(label, options, options.index(value), key=key, help=hint, **IN_ADDRESS, **more)


def rule_menu(value: str) -> str:
    hint = "How the base classifiers' supports are combined into one decision."
    return menu("Fusion rule", "rule", list(RULES), value, hint, format_func=lambda key: RULES[key].label, width=230)


def more_settings(label: str = "More") -> Any:
    """Where the controls go that a first look does not need."""
    with st.container(width="content", gap=None):
        st.space(28)  # level with the controls that have a label above them
        return st.popover(label, icon=":material/tune:")


def assign(**values: object) -> None:
    """Set controls from a callback."""
    for key, value in values.items():
        st.session_state[key] = value
