"""The menus that override how an upload is read, for a study's table and for new patients alike."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from fusion_core.tables import ReadOptions, sheet_names
from fusion_lab.ui.state.visitors import workspace
from fusion_lab.ui.widgets.controls import bound, row

ANOTHER_WAY = "Read it another way"
_AUTOMATIC = "Work it out"
_OVERRIDES: dict[str, tuple[str, dict[Any, str]]] = {
    "separator": ("Separator", {",": "comma", ";": "semicolon", "\t": "tab", "|": "bar", " ": "spaces"}),
    "decimal": ("Decimal mark", {".": "point, as in 28.7", ",": "comma, as in 28,7"}),
    "header_row": ("Column names in", {0: "no row", **{number: f"row {number}" for number in range(1, 51)}}),
    "encoding": (
        "Encoding",
        {"utf-8": "UTF-8", "utf-16": "UTF-16", "cp1252": "Western", "cp1250": "Central European"}
        | {"cp1251": "Cyrillic", "cp1253": "Greek"},
    ),
}


def reading_overrides(data: bytes, options: ReadOptions, key: str, read: Callable[[ReadOptions], object]) -> None:
    """Menus that hand changed options to ``read``."""
    menus = dict(_OVERRIDES)
    if sheets := workspace().memo(f"{key}_sheets", data, lambda: sheet_names(data)):
        menus = {"sheet": ("Sheet", {name: name for name in sheets})} | {k: menus[k] for k in ("decimal", "header_row")}

    def change(name: str, value: object) -> None:
        changed: dict[str, Any] = {name: None if value == _AUTOMATIC else value}
        read(replace(options, **changed))

    with row():
        for name, (label, choices) in menus.items():
            given, labels = getattr(options, name), {_AUTOMATIC: _AUTOMATIC, **choices}
            shown = {"options": list(labels), "format_func": labels.get}
            value = _AUTOMATIC if given is None else given
            bound(st.selectbox, label, f"{key}_{name}", value, partial(change, name), **shown)
