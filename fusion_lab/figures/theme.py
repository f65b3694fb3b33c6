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

# A saved image cannot use the page's web font, and a wider stand-in would cut the legend short.
FONT = "Arial, Helvetica, sans-serif"
TALL = 460  # a picture this high is whole on a laptop, under a title and an answer

ImageFormat = Literal["png", "svg"]


def literal(text: object, width: int | None = None) -> str:
    """Text that plotly shows as typed, wrapped at ``width`` characters. Use it for every name from a user's table."""
    lines = textwrap.wrap(str(text), width) if width else [str(text)]
    return "<br>".join(html.escape(line, quote=False).replace("%{", "%&#123;") for line in lines)


def shortened(name: str, most: int) -> str:
    """A long name with its middle left out, since names that are alike tend to differ at the end."""
    return name if len(name) <= most else f"{name[: most - most // 3 - 1].rstrip()}…{name[-(most // 3) :].lstrip()}"


def told_apart(names: Sequence[str], most: int) -> list[str]:
    """Names of at most about ``most`` letters that still differ. Long ones lose the opening words that all share.

    >>> told_apart(["Ductal carcinoma, early", "Ductal carcinoma, late"], 12)
    ['…early', '…late']
    """
    if max(map(len, names)) <= most:
        return list(names)
    words = [name.split() for name in names]
    shared = next((at for at, column in enumerate(zip(*words, strict=False)) if len(set(column)) > 1), 0)
    short = [shortened(("…" if shared else "") + " ".join(one[shared:]), most) for one in words]
    return short if len(set(short)) == len(short) else [f"{name} ({at})" for at, name in enumerate(short, 1)]


def fits(names: Sequence[str], width: int, lines: int) -> bool:
    """Whether each name wraps into so many lines of ``width`` letters, with no word broken."""
    whole = max((len(word) for name in names for word in name.split()), default=0) <= width
    return whole and all(len(textwrap.wrap(name, max(width, 1))) <= lines for name in names)


def class_marker(index: int) -> dict[str, str]:
    """A class's colour and shape. The first, the positive one of two, is orange."""
    colours = (ORANGE, BLUE, *COLOURS[2:])
    return {"color": colours[index % len(colours)], "symbol": SYMBOLS[index % len(SYMBOLS)]}


def axis(title: str = "", limits: Sequence[float] | None = None, **more: Any) -> dict[str, Any]:
    text = {"title": {"text": title, "font": {"size": 16}}, "tickfont": {"size": 15}}
    return {**text, "range": limits, "automargin": True, "zeroline": False, **more}


def named_axis(names: Sequence[str], title: str = "", wrap: int | None = None, **more: Any) -> dict[str, Any]:
    """An axis with a name at each of 0, 1, 2 and so on, so that names such as 1, 2, 10 stay evenly spaced."""
    ticks: dict[str, Any] = {"tickvals": list(range(len(names))), "ticktext": [literal(name, wrap) for name in names]}
    return axis(title, showgrid=False, ticklabeloverflow="allow", **ticks, **more)


def square_axes(names: Sequence[str], room: int, wrap: int, titles: tuple[str, str] = ("", "")) -> tuple[dict, dict]:
    """Rows and columns with the same names. Where those would not fit in ``room`` letters across, they are numbered."""
    each = room // len(names)
    if fits(names, each, 3):
        return named_axis(names, titles[0], wrap), named_axis(names, titles[1], each, tickangle=0)
    return _numbered(names, wrap, 4 if len(names) <= 3 else 2 if len(names) <= 8 else 1, titles)


def _numbered(names: Sequence[str], wrap: int, lines: int, titles: tuple[str, str]) -> tuple[dict, dict]:
    numbers = [str(number) for number in range(1, len(names) + 1)]
    rows = [f"{shortened(name, (wrap - 3) * lines)} ({number})" for number, name in zip(numbers, names, strict=True)]
    columns = named_axis([f"({number})" for number in numbers], titles[1], tickangle=0)
    return named_axis(rows, titles[0], wrap if lines > 1 else None), columns


def figure(
    traces: Sequence[Any], x: dict, y: dict, height: int = 420, square: bool = False, **layout: Any
) -> go.Figure:
    """A figure in the shared look. With ``square``, a unit is as long on both axes."""
    if square:
        x, y = {**x, "constrain": "domain"}, {**y, "scaleanchor": "x", "constrain": "domain"}
    look = {
        "template": {"layout": {"hovermode": "closest"}},
        "font": {"size": 14, "family": FONT},
        "margin": {"l": 10, "r": 10, "t": 30, "b": 10},
        "legend": {"font": {"size": 15, "family": FONT}},
        "hoverlabel": {"namelength": -1},
    }
    return go.Figure(list(traces), {**look, "xaxis": x, "yaxis": y, "height": height, **layout})


def for_phone(drawn: go.Figure) -> go.Figure:
    """A copy for a screen about 360 pixels wide: the legend below, smaller type, and room for the toolbar above.

    A matrix may give, in ``layout.meta``, the ``names`` to number its columns by and a ``brief`` text of its cells.
    """
    small = go.Figure(drawn)
    layout, words = small.layout, {"tickfont_size": 12, "title_font_size": 13}
    small.update_layout(margin_t=(layout.margin.t or 0) + 22, height=(layout.height or 420) + 22)
    small.update_xaxes(**words).update_yaxes(**words)
    if layout.title.text:
        small.update_layout(title={"pad": {"t": 38}, "font": {"size": 14}})
    if entries := [
        one for one in small.data if one.name and one.showlegend is not False and layout.showlegend is not False
    ]:
        small.for_each_trace(lambda one: one.update(name=one.name and one.name.replace("<br>AUC", ", AUC")))
        lines = sum(1 + one.name.count("<br>") for one in entries)
        below = {"orientation": "h", "x": 0, "xanchor": "left", "xref": "container", "font": {"size": 12}}
        small.update_layout(legend=below | {"y": 0, "yanchor": "bottom", "yref": "container", "maxheight": 0.9})
        small.update_layout(height=min(layout.height, 390) + 20 * lines + 10)
    for cells in small.select_traces({"type": "heatmap"}):
        if cells.text is not None and (across := len(cells.text[0])) > 2:
            cells.update(showscale=False, textfont_size=14 if across == 3 else 10)
    if names := (layout.meta or {}).get("names"):
        rows, columns = _numbered(names, 16, 2, ("", ""))
        small.update_layout(yaxis_ticktext=rows["ticktext"], xaxis_ticktext=columns["ticktext"])
    if brief := (layout.meta or {}).get("brief"):
        small.update_traces(text=brief, texttemplate="%{text}" if len(brief) <= 8 else "")
    return small


def titled(*lines: str, width: int = 30) -> dict[str, Any]:
    """The layout of a figure that carries its own title, which may hold a user's words."""
    text = "<br>".join(literal(line, width) for line in lines)
    heading = {"text": text, "font": {"size": 16}, "x": 0.02, "y": 1, "yanchor": "top", "pad": {"t": 24}}
    return {"title": heading, "margin": {"l": 10, "r": 10, "t": 44 + 21 * text.count("<br>"), "b": 10}}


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


def cell_annotation(values: np.ndarray, digits: int) -> list[list[str]]:
    """A matrix as it is printed: NaN is blank, and zero has no sign."""
    return [["" if np.isnan(value) else f"{value:z.{digits}f}".replace("-", "−") for value in row] for row in values]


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
    text = cell_annotation(values, digits) if text is None else text
    longest = max(values.shape)
    size = 12 if longest > 8 else 20 if values.shape[1] <= 3 and limits[0] >= 0 else 17
    cells = {
        "type": "heatmap",
        "z": values,
        "text": text,
        "texttemplate": "%{text}",
        "textfont": {"size": size, "color": "black"},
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
