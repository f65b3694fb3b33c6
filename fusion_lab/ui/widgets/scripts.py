"""The few lines that run in the browser. Nothing here loads the numerical libraries."""

from collections.abc import Callable
from functools import cache
from importlib.resources import files
from typing import Any

import streamlit as st

TAB = "hidden_tab"


@cache
def _component(name: str) -> Any:
    script = files(__package__).joinpath(f"{name}.js").read_text("utf-8")
    return st.components.v2.component(f"fusion_lab_{name}", js=script)


def run_script(name: str, key: str, data: object, *answers: str) -> None:
    """Hand ``data`` to the script ``name``.js. What it says back is ``answer_of(key, answer)``."""
    _component(name)(key=key, data=data, **{f"on_{answer}_change": lambda: None for answer in answers})


def on_chart_click(chart: str, action: Callable[[float, float], None]) -> None:
    """Call ``action(across, up)`` at each click on the chart of that name. Both run from 0 to 1 along its axes.

    Streamlit's ``on_select`` would lose clicks: it reports the point last hovered over, which a finger never sets and
    Plotly forgets if the mouse is still moving when the button goes down.
    """
    key, handled_key = f"hidden_clicks_{chart}", f"_clicks_handled_{chart}"
    is_first_drawing = handled_key not in st.session_state
    handled = st.session_state.setdefault(handled_key, {"until": 0})

    def clicked() -> None:
        for click in answer_of(key, "clicks") or []:
            if click["time"] > handled["until"]:
                action(click["across"], click["up"])
                handled["until"] = click["time"]

    _component("clicks")(key=key, data=chart, on_clicks_change=clicked)
    if is_first_drawing:  # a tab that reconnects to a new session brings its old clicks
        handled["until"] = max((click["time"] for click in answer_of(key, "clicks") or []), default=0)


def narrow() -> bool:
    """Whether the visitor's screen is as narrow as a phone's."""
    return bool(answer_of(TAB, "narrow"))


def answer_of(key: str, answer: str) -> Any:
    return (st.session_state.get(key) or {}).get(answer)
