"""Controls that show a parameter of the lesson's address.

A choice appears in the address as its label, so both keys and labels are part of the links that people share.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, TypeVar

import streamlit as st

from fusion_core.fusion.rules import PROFILE_RULES
from fusion_lab.lessons.shared.address import control, lesson

T = TypeVar("T")
Number = TypeVar("Number", int, float)


def as_number(words: list[str]) -> float | None:
    try:
        (word,) = words
        return float(word)
    except ValueError:
        return None


def _number_among(options: Sequence[Number], words: list[str]) -> Number | None:
    number = as_number(words)
    return next((option for option in options if option == number), None)


def _choice(key: str, draw: Callable[..., object], words: Mapping[T, str], value: T, **more: Any) -> T:
    """A choice among values, each with its word in the address."""
    values = {word: option for option, word in words.items()}
    return control(key, draw, value, lambda given: values.get(given[-1]), words.__getitem__, **more)


def _truth(key: str, draw: Callable[..., object]) -> bool:
    return control(key, draw, False, lambda words: words[-1].lower() == "true" or None, lambda _: "true")


def views(name: str, drawers: Mapping[str, Callable[[], None]]) -> None:
    """A lesson of several tabs, of which only the open one is computed."""
    tabs: dict[str, Any] = {}

    def draw(first: str, keywords: dict[str, Any]) -> None:
        tabs.update(zip(drawers, st.tabs(list(drawers), default=first, **keywords), strict=True))

    with lesson(name):
        view = _choice("view", draw, {view: view for view in drawers}, next(iter(drawers)))
        with tabs[view]:
            drawers[view]()


def slider(label: str, key: str, low: int, high: int, value: int, hint: str, **more: Any) -> int:
    """A slider over every whole number from ``low`` to ``high``."""

    def draw(first: int, keywords: dict[str, Any]) -> None:
        st.slider(label, low, high, first, help=hint, **keywords, **more)

    return control(key, draw, value, partial(_number_among, range(low, high + 1)))


def percent(label: str, key: str, low: int, high: int, value: int, hint: str) -> float:
    """A slider of whole per cents, returned as a share."""
    return slider(label, key, low, high, value, hint, format="%d%%") / 100


def steps(label: str, key: str, options: Sequence[Number], value: Number, hint: str) -> Number:
    """A slider over the given values alone."""

    def draw(first: Number, keywords: dict[str, Any]) -> None:
        st.select_slider(label, options, first, "{:g}".format, help=hint, **keywords)

    return control(key, draw, value, partial(_number_among, options), "{:g}".format)


def spaced(high: float, step: float) -> list[float]:
    """0, ``step`` and so on up to ``high``."""
    return [round(count * step, 10) for count in range(round(high / step) + 1)]


def counter(label: str, key: str, most: int, value: int, hint: str, width: int = 140) -> int:
    def draw(first: int, keywords: dict[str, Any]) -> None:
        st.number_input(label, 0, most, first, help=hint, width=width, **keywords)

    return control(key, draw, value, partial(_number_among, range(most + 1)))


def switch(label: str, key: str, options: Sequence[str], hint: str, captions: Sequence[str] = ()) -> str:
    """A few choices side by side, the first being the default. ``captions`` stand for them on screen."""
    shown = dict(zip(options, captions or options, strict=True)).__getitem__

    def draw(first: str, keywords: dict[str, Any]) -> None:
        st.segmented_control(label, options, default=first, required=True, format_func=shown, help=hint, **keywords)

    return _choice(key, draw, {option: option for option in options}, options[0])


def menu(
    label: str,
    key: str,
    options: Mapping[str, str] | Sequence[str],
    value: str,
    hint: str | None = None,
    clears: Sequence[str] = (),
    **more: Any,
) -> str:
    """A menu of words, or of a mapping's keys under their labels."""
    words = options if isinstance(options, Mapping) else {option: option for option in options}
    more = {"format_func": words.__getitem__, **more}

    def draw(first: str, keywords: dict[str, Any]) -> None:
        st.selectbox(label, list(words), list(words).index(first), help=hint, **keywords, **more)

    return _choice(key, draw, words, value, clears=clears, options=list(map(more["format_func"], words)))


def several(label: str, key: str, options: Sequence[str], value: list[str], hint: str, most: int) -> list[str]:
    """A menu of up to ``most`` words."""

    def draw(first: list[str], keywords: dict[str, Any]) -> None:
        st.multiselect(label, options, first, help=hint, max_selections=most, **keywords)

    def parse(words: list[str]) -> list[str] | None:
        return [] if words == [""] else [word for word in dict.fromkeys(words) if word in options][:most] or None

    return control(key, draw, value, parse, lambda chosen: chosen or "")


def toggle(label: str, key: str, hint: str) -> bool:
    return _truth(key, lambda first, keywords: st.toggle(label, first, help=hint, **keywords))


def fold(label: str, key: str) -> Any:
    """An expander if it is open, and None if it is closed."""
    made = []
    is_open = _truth(key, lambda first, keywords: made.append(st.expander(label, first, **keywords)))
    return made[0] if is_open else None


def text(label: str, key: str, longest: int, hint: str, **more: Any) -> str:
    def draw(first: str, keywords: dict[str, Any]) -> None:
        st.text_input(label, first, longest, help=hint, **keywords, **more)

    return control(key, draw, "", lambda words: words[-1][:longest])


def rule_menu(value: str) -> str:
    hint = "How the base classifiers' opinions are combined into one decision."
    return menu("Fusion rule", "rule", {key: rule.label for key, rule in PROFILE_RULES.items()}, value, hint, width=230)


def more_settings(label: str = "More") -> Any:
    """Where the controls go that a first look does not need."""
    with st.container(width="content", gap=None):
        st.space(28)  # level with the controls that have a label above them
        return st.popover(label, icon=":material/tune:")
