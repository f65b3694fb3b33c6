"""A lesson's one state: the parameters of its address. Controls show them, and the picture follows from them.

Streamlit's own binding keeps a second copy in each control, which a closed popover sends back out of date, and it
writes one step of history for each parameter. Here a control only reports a change, and the address is written once,
when the lesson has been drawn. So Back returns to something that was shown.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

import streamlit as st

from fusion_core.findings import FusionError

T = TypeVar("T")
Words = str | Sequence[str] | None


@dataclass
class _Address:
    """While ``changed``, these parameters are newer than the browser's."""

    lesson: str
    parameters: dict[str, list[str]]
    changed: bool = False


@dataclass
class _Control:
    """A widget in the browser: the value that it was made with, and the one that it holds now."""

    key: str
    edition: int
    options: object
    first: Any
    value: Any


@contextmanager
def lesson(name: str) -> Iterator[None]:
    """Read the address before a lesson is drawn, and write it afterwards."""
    address = st.session_state.get("_address")
    if address is None or address.lesson != name or not address.changed:
        parameters = {key: st.query_params.get_all(key) for key in st.query_params}
        address = st.session_state["_address"] = _Address(name, parameters)
    try:
        yield
    except FusionError:
        _write(address)
        raise
    _write(address)


def _write(address: _Address) -> None:
    """Only after a change. On arrival the browser may still be at the last page, whose parameters would be wiped."""
    if address.changed:
        st.query_params.from_dict(address.parameters)
        address.changed = False


def read(key: str) -> str:
    """A parameter's word, or an empty one."""
    return st.session_state["_address"].parameters.get(key, [""])[-1]


def change(**parameters: Words) -> None:
    """Set parameters in one step. None removes one."""
    address = st.session_state["_address"]
    for key, words in parameters.items():
        if words is None:
            address.parameters.pop(key, None)
        else:
            address.parameters[key] = [words] if isinstance(words, str) else list(words)
    address.changed = True


def control(
    key: str,
    draw: Callable[[T, dict[str, Any]], object],
    default: T,
    parse: Callable[[list[str]], T | None],
    write: Callable[[T], Words] = str,
    clears: Sequence[str] = (),
    options: object = None,
) -> T:
    """Show the parameter ``key`` in a widget, and return its value.

    ``draw(first value, keywords)`` makes the widget. ``parse`` gives None for words that the widget does not offer,
    which then leave the address. Using the widget also removes the parameters that it ``clears``. It is replaced by a
    new one whenever its value or its ``options`` change by another route, so it can never send an old value back.
    """
    words = st.session_state["_address"].parameters.get(key)
    if (value := parse(words) if words else default) is None:
        change(**{key: None})
        value = default
    shown = st.session_state.get(f"_control_{key}")
    if shown is None:
        shown = _Control(key, 0, options, value, value)
    elif (shown.value if shown.key in st.session_state else shown.first, shown.options) != (value, options):
        shown = _Control(f"{key}_{shown.edition + 1}", shown.edition + 1, options, value, value)
    shown.value, st.session_state[f"_control_{key}"] = value, shown

    def used() -> None:
        shown.value = st.session_state[shown.key]
        change(**dict.fromkeys(clears), **{key: None if shown.value == default else write(shown.value)})

    draw(shown.first, {"key": shown.key, "on_change": used})
    return value
