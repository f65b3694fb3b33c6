"""The lines, dots, bars and frames from which the lessons' figures are made."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go
from plotly.colors import hex_to_rgb

from fusion_lab.figures.theme import GREY, figure, heatmap, named_axis

HEIGHT = 400  # with the title, the tabs and a row of controls, this fills a laptop's 657 pixels
ACCENT = "#8C6BD6"  # whatever the visitor moves; no class has this colour

Trace = dict[str, Any]


def tint(colour: str, opacity: float) -> str:
    red, green, blue = hex_to_rgb(colour)
    return f"rgba({red},{green},{blue},{opacity})"


def _scatter(x: Any, y: Any, name: str, **look: Any) -> Trace:
    return {"type": "scatter", "x": x, "y": y, "name": name, "showlegend": bool(name), "hoverinfo": "skip", **look}


def line(
    x: Any, y: Any, colour: str = GREY, name: str = "", width: float = 3, dash: str = "solid", **more: Any
) -> Trace:
    return _scatter(x, y, name, mode="lines", line={"color": colour, "width": width, "dash": dash}, **more)


def dots(x: Any, y: Any, name: str = "", **marker: Any) -> Trace:
    return _scatter(x, y, name, mode="markers", marker=marker)


def here(x: Any, y: Any, name: str = "") -> Trace:
    """The place on a curve that the controls have chosen."""
    return dots(x, y, name, color=ACCENT, size=15, line={"color": "white", "width": 2})


def bars(x: object, y: object, colour: object = ACCENT, name: str = "", **more: object) -> Trace:
    look = {"marker": {"color": colour}, "name": name, "showlegend": bool(name), "hoverinfo": "skip"}
    return {"type": "bar", "x": x, "y": y, **look, **more}


def framed(traces: Sequence[Trace], x: dict, y: dict, height: int = HEIGHT, **layout: Any) -> go.Figure:
    """A figure that cannot be zoomed by accident, with its legend in a row above it."""
    legend = {"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom", "font": {"size": 14}, "traceorder": "normal"}
    still = {"itemclick": False, "itemdoubleclick": False}
    margin = {"l": 10, "r": 16, "t": 34, "b": 10, "pad": 0}
    x, y = (
        {**side, "title": {**side["title"], "standoff": 4}, "ticklabelstandoff": 3, "fixedrange": True}
        for side in (x, y)
    )
    return figure(traces, x, y, height, **{"legend": legend | still, "dragmode": False, "margin": margin, **layout})


def four_counts(
    counts: np.ndarray, shades: np.ndarray, names: Sequence[str], rows: Sequence[str], columns: Sequence[str]
) -> go.Figure:
    """A two-by-two table of counts, each under its name, shaded by ``shades`` from 0 to 1."""
    text = np.reshape(
        [f"{name.replace(' ', '<br>', 1)}<br><b>{count:,}</b>" for name, count in zip(names, counts.flat, strict=True)],
        (2, 2),
    )
    sides = named_axis(rows, wrap=10), named_axis(columns, wrap=10, side="top")
    return heatmap(shades, *sides, text=text, height=290, margin={"l": 0, "r": 0, "t": 0, "b": 10})
