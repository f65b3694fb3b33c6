"""The controls that override how an upload is read, for a study's table and for new patients alike."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from fusion_core.findings import FusionError
from fusion_core.tables import ReadOptions, Table, sheet_names
from fusion_core.tables.read.columns.missing import code_in_words
from fusion_core.tables.wording import named
from fusion_lab.ui.state.visitors import workspace
from fusion_lab.ui.widgets.controls import bound, button, entered, row
from fusion_lab.ui.widgets.text import say

ANOTHER_WAY = "Read it another way"
_AUTOMATIC, _EVERY_COLUMN = "Work it out", "Every column "
_OVERRIDES: dict[str, tuple[str, dict[Any, str]]] = {
    "separator": ("Separator", {",": "comma", ";": "semicolon", "\t": "tab", "|": "bar", " ": "spaces"}),
    "decimal": ("Decimal mark", {".": "point, as in 28.7", ",": "comma, as in 28,7"}),
    "header_row": ("Column names in", {0: "no row", **{number: f"row {number}" for number in range(1, 101)}}),
    "encoding": (
        "Encoding",
        {"utf-8": "UTF-8", "utf-16": "UTF-16", "cp1252": "Western", "cp1250": "Central European"}
        | {"cp1251": "Cyrillic", "cp1253": "Greek", "cp1254": "Turkish", "cp1255": "Hebrew", "cp1256": "Arabic"}
        | {"cp1257": "Baltic", "cp1258": "Vietnamese", "gb18030": "Simplified Chinese"}
        | {"big5hkscs": "Traditional Chinese", "cp932": "Japanese", "cp949": "Korean"},
    ),
}

_ROWS_SEARCHED = 200
Read = Callable[[ReadOptions], object]


def guessed_encoding(table: Table, options: ReadOptions, read: Read) -> None:
    """A few words cannot settle an encoding other than UTF, so they are shown as read, beside the menu for it."""
    used, (label, names) = table.options.encoding or "", _OVERRIDES["encoding"]
    texts = table.frame.select_dtypes(exclude="number").head(_ROWS_SEARCHED).iloc[:, :_ROWS_SEARCHED]
    if used.startswith("utf") or used not in names:
        return
    words = dict.fromkeys([*table.frame.columns, *texts.stack().dropna()])
    if accented := [word for word in words if not word.isascii()]:
        with st.container(horizontal=True, vertical_alignment="center"):
            look = {"options": list(names), "format_func": names.get, "width": 200}
            bound(
                st.selectbox, label, "guessed_encoding", used, lambda new: read(replace(options, encoding=new)), **look
            )
            with st.container(width="stretch"):
                say(f"Are these spelt rightly? {named(accented)}. If not, choose the file's alphabet.")


def reading_overrides(data: bytes, options: ReadOptions, key: str, read: Read, columns: Sequence[str] = ()) -> None:
    """Controls that hand changed options to ``read``. A missing code can be limited to one of the ``columns``."""
    menus = dict(_OVERRIDES)
    if sheets := workspace().memo(f"{key}_sheets", data, lambda: sheet_names(data)):
        menus = {"sheet": ("Sheet", {name: name for name in sheets})} | {k: menus[k] for k in ("decimal", "header_row")}

    def change(name: str, value: object) -> None:
        changed: dict[str, Any] = {name: None if value == _AUTOMATIC else value}
        read(replace(options, **changed))

    with row():
        for name, (label, choices) in menus.items():
            given = getattr(options, name)
            value = _AUTOMATIC if given is None else given
            labels = {_AUTOMATIC: _AUTOMATIC, **choices}
            labels.setdefault(value, str(value))  # a remedy may have chosen what no menu offers
            shown = {"options": list(labels), "format_func": labels.get}
            bound(st.selectbox, label, f"{key}_{name}", value, partial(change, name), **shown)
    label = "Each patient is a column, so turn the table"
    bound(st.toggle, label, f"{key}_transpose", options.transpose, partial(change, "transpose"))
    _missing_codes(options, key, lambda codes: change("missing", tuple(dict.fromkeys(codes))), columns)
    if options.percentages:
        look = {"options": list(options.percentages), "select_all": False}
        value = list(options.percentages)
        bound(st.multiselect, "Read as percentages", f"{key}_percent", value, partial(change, "percentages"), **look)


def _missing_codes(options: ReadOptions, key: str, use: Callable[[list[str]], None], columns: Sequence[str]) -> None:
    entries, names = workspace().entries, [_EVERY_COLUMN, *columns]
    code_key, column_key = f"{key}_code", f"{key}_code_column"

    def add() -> None:
        code, column = st.session_state[code_key].strip(), st.session_state[column_key]
        if not code:
            raise FusionError("Type the value that means missing, such as 999.")
        use([*options.missing, code if column == _EVERY_COLUMN else f"{column}={code}"])
        workspace().set_entries({code_key: None})

    with row():
        typed, column = entries.get(code_key, ""), entries.get(column_key)
        entered(st.text_input, "A value that means missing", code_key, typed, placeholder="such as 999")
        entered(st.selectbox, "In", column_key, column if column in names else names[0], options=names)
        button("Treat it as missing", f"{key}_add_code", add)
    if options.missing:
        look = {"options": list(options.missing), "format_func": code_in_words, "select_all": False}
        bound(st.multiselect, "Treated as missing", f"{key}_missing", list(options.missing), use, **look)
    else:
        say("Empty cells and the usual words, such as NA, are missing already.", "caption")
