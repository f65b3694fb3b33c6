"""The look that every chart shares. It reads on a light and on a dark page."""

import html
import textwrap
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
import plotly.graph_objects as go

# Okabe and Ito's colours first, then others that keep 3:1 contrast on white and on near-black.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#8C6BD6", "#B08300", "#1B9AAA", "#D1345B", "#6B8E23", "#A0694B")
BLUE, ORANGE, GREEN, PINK = COLOURS[:4]
GREY = "#85898F"
SYMBOLS = ("circle", "square", "diamond", "triangle-up", "x", "cross", "pentagon", "triangle-down")
# Every shade of a heatmap is light enough for black figures, at 4.5:1 or more.
ONE_HUE = [[0, "#F7FAFD"], [1, "#3D8FCC"]]
SIGNED = [[0, "#3D8FCC"], [0.5, "#F7F7F7"], [1, "#E8792B"]]

ImageFormat = Literal["png", "svg"]


def literal(text: object, width: int | None = None) -> str:
    """Text that plotly shows as typed, wrapped at ``width`` characters. Use it for every name from a user's table."""
    lines = textwrap.wrap(str(text), width) if width else [str(text)]
    return "<br>".join(html.escape(line, quote=False).replace("%{", "%&#123;") for line in lines)


def class_marker(index: int) -> dict[str, str]:
    """A class's colour and shape. The first, the positive one of two, is orange."""
    colours = (ORANGE, BLUE, *COLOURS[2:])
    return {"color": colours[index % len(colours)], "symbol": SYMBOLS[index % len(SYMBOLS)]}


def axis(title: str = "", limits: Sequence[float] | None = None, **more: Any) -> dict[str, Any]:
    text = {"title": {"text": title, "font": {"size": 15}}, "tickfont": {"size": 14}}
    return {**text, "range": limits, "automargin": True, "zeroline": False, **more}


def named_axis(names: Sequence[str], title: str = "", wrap: int | None = None, **more: Any) -> dict[str, Any]:
    """An axis with a name at each of 0, 1, 2 and so on, so that names such as 1, 2, 10 stay evenly spaced."""
    ticks: dict[str, Any] = {"tickvals": list(range(len(names))), "ticktext": [literal(name, wrap) for name in names]}
    return axis(title, showgrid=False, ticklabeloverflow="allow", **ticks, **more)


def figure(
    traces: Sequence[Any], x: dict, y: dict, height: int = 420, square: bool = False, **layout: Any
) -> go.Figure:
    """A figure in the shared look. With ``square``, a unit is as long on both axes."""
    if square:
        x, y = {**x, "constrain": "domain"}, {**y, "scaleanchor": "x", "constrain": "domain"}
    look = {
        "template": {"layout": {"hovermode": "closest"}},
        "font": {"size": 14},
        "margin": {"l": 10, "r": 10, "t": 30, "b": 10},
        "legend": {"font": {"size": 14}},
        "hoverlabel": {"namelength": -1},
    }
    return go.Figure(list(traces), {**look, "xaxis": x, "yaxis": y, "height": height, **layout})


def titled(*lines: str, width: int = 30) -> dict[str, Any]:
    """The layout of a figure that carries its own title, which may hold a user's words."""
    text = "<br>".join(literal(line, width) for line in lines)
    heading = {"text": text, "font": {"size": 15}, "x": 0.02, "y": 1, "yanchor": "top", "pad": {"t": 26}}
    return {"title": heading, "margin": {"l": 10, "r": 10, "t": 50 + 18 * text.count("<br>"), "b": 10}}


def guide(x: Sequence[float], y: Sequence[float], name: str = "", dash: str = "dot") -> dict[str, Any]:
    """A grey reference line, which is in the legend if it has a name."""
    line = {"color": GREY, "dash": dash, "width": 1.5}
    return {
        "type": "scatter",
        "x": x,
        "y": y,
        "mode": "lines",
        "line": line,
        "name": name,
        "showlegend": bool(name),
        "hoverinfo": "skip",
    }


def heatmap(
    values: np.ndarray,
    rows: dict,
    columns: dict,
    limits: tuple[float, float] = (0, 1),
    text: Any = None,
    digits: int = 2,
    height: int | None = None,
    **layout: Any,
) -> go.Figure:
    """A matrix with its values printed, on a fixed scale: one hue, or blue to orange if ``limits`` go below zero.

    ``rows`` and ``columns`` come from ``named_axis``. A NaN cell is blank.
    """
    if text is None:
        text = [
            ["" if np.isnan(value) else f"{value:z.{digits}f}".replace("-", "−") for value in row] for row in values
        ]
    cells = {
        "type": "heatmap",
        "z": values,
        "text": text,
        "texttemplate": "%{text}",
        "textfont": {"size": 15 if values.shape[1] <= 8 else 11, "color": "black"},
        "hoverinfo": "skip",
        "zmin": limits[0],
        "zmax": limits[1],
        "colorscale": SIGNED if limits[0] < 0 else ONE_HUE,
        "showscale": False,
        "xgap": 2,
        "ygap": 2,
    }
    height = height or 130 + max(26, min(60, 300 // len(values))) * len(values)
    return figure(
        [cells],
        {**columns, "fixedrange": True},
        {**rows, "autorange": "reversed", "fixedrange": True},
        height,
        **layout,
    )


def chart_config(name: str, image: ImageFormat = "png") -> dict[str, Any]:
    """Plotly's toolbar, with no link to the outside and a download fit for print."""
    return {
        "displaylogo": False,
        "showSendToCloud": False,
        "modeBarButtonsToRemove": ["select2d", "lasso2d", "zoomIn2d", "zoomOut2d", "autoScale2d"],
        "toImageButtonOptions": {"format": image, "filename": name, "scale": 4 if image == "png" else 1},
    }
