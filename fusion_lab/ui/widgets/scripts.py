"""The few lines that run in the browser. Nothing here loads the numerical libraries."""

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


def narrow() -> bool:
    """Whether the visitor's screen is as narrow as a phone's."""
    return bool(answer_of(TAB, "narrow"))


def answer_of(key: str, answer: str) -> Any:
    return (st.session_state.get(key) or {}).get(answer)
