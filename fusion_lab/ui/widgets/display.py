"""Charts, tables and downloads, shown the same way on every page."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from fusion_lab.export.csv_text import headed_apart, to_csv
from fusion_lab.figures.theme import chart_config, for_phone
from fusion_lab.ui.widgets.downloads import download, download_name, subject
from fusion_lab.ui.widgets.scripts import narrow

IMAGE_FORMAT = "image_format"
MOST_ROWS_SHOWN = 2000
_stamp = ContextVar("stamp", default="")


@contextmanager
def stamped(word: str) -> Iterator[None]:
    """Write a word across every chart that is drawn meanwhile, so that a saved picture carries it too."""
    token = _stamp.set(word)
    try:
        yield
    finally:
        _stamp.reset(token)


def chart(figure: go.Figure, name: str, file_name: str = "", **options: Any) -> None:
    """Show a figure. ``name`` is its key, and ends the name of its downloaded image unless ``file_name`` is given."""
    if narrow():
        figure = for_phone(go.Figure(figure.to_dict()))
    if word := _stamp.get():
        middle = {"xref": "paper", "yref": "paper", "x": 0.5, "y": 0.5, "showarrow": False, "textangle": -30}
        figure = go.Figure(figure.to_dict()).add_annotation(text=word, font_size=30, opacity=0.45, **middle)
    config = chart_config(file_name or download_name(name), st.session_state.get(IMAGE_FORMAT, "png"))
    st.plotly_chart(figure, key=name, config=config, alt=name.replace("_", " "), **options)


def charts(figures: Sequence[go.Figure], name: str, across: int) -> None:
    """Figures side by side, ``across`` to a line."""
    for start in range(0, len(figures), across):
        for number, (column, figure) in enumerate(zip(st.columns(across), figures[start:], strict=False), start + 1):
            with column:
                chart(figure, f"{name}_{number}")


def image_format_switch() -> None:
    hint = "Point at a chart and press its camera. PNG is four times the size on screen; SVG scales without limit."
    options: dict[str, Any] = {"default": "png", "format_func": str.upper, "required": True}
    st.segmented_control("Charts download as", ("png", "svg"), key=IMAGE_FORMAT, help=hint, **options)


def table(
    frame: pd.DataFrame,
    name: str,
    hints: Mapping[str, str] | None = None,
    digits: int = 3,
    context: Mapping[str, str] | None = None,
    **options: Any,
) -> None:
    """Show a sortable table with its CSV download, which gains the columns of ``context``.

    ``hints`` explain columns on hover. NaN reads "undefined".
    """
    if not frame.columns.is_unique or frame.columns.dtype != "str":
        frame = headed_apart(frame)
    hints, shown = hints or {}, frame.head(MOST_ROWS_SHOWN)
    config: dict[str, Any] = {column: st.column_config.Column(help=hint) for column, hint in hints.items()}
    for column, cells in shown.items():
        hint = hints.get(column)
        if cells.dtype.kind == "f":
            width = 85 if len(column) < 10 and cells.hasnans else None  # room for "undefined"
            config[column] = st.column_config.NumberColumn(format=f"%.{digits}f", help=hint, width=width)
        elif cells.dtype == "str" and (longest := max((len(str(cell)) for cell in cells.tolist()), default=0)) > 20:
            # Left to itself, the grid clips an unusually long cell.
            config[column] = st.column_config.Column(help=hint, width=int(min(480, 20 + 6.2 * longest)))
    options = {"placeholder": "undefined", "height": "content" if len(frame) <= 20 else 420, **options}
    st.dataframe(shown, hide_index=True, column_config=config, **options)
    cut = f" (all {len(frame):,} rows; the first {MOST_ROWS_SHOWN:,} are shown)" if len(frame) > MOST_ROWS_SHOWN else ""
    csv_download(lambda: frame.assign(**context or {}), name, f"Download CSV{cut}")


def csv_download(
    frame: pd.DataFrame | Callable[[], pd.DataFrame], name: str, label: str = "Download CSV", plain: bool = False
) -> None:
    """``frame`` may be a function, for a table that is not worth making until it is wanted.

    Unless it is ``plain``, its last columns name the table and the run.
    """
    about = {} if plain else subject()

    def build() -> bytes:
        rows = frame() if callable(frame) else frame
        whole = pd.concat([rows.reset_index(drop=True), pd.DataFrame(about, range(len(rows)))], axis=1)
        return to_csv(headed_apart(whole) if about else rows).encode("utf-8-sig")

    download(label, build, download_name(f"{name}.csv"), type="tertiary", key=f"download_{name}.csv")


def folded(label: str, key: str) -> Any:
    """An expander whose ``open`` tells whether its content is worth computing."""
    return st.expander(label, key=key, on_change="rerun")
