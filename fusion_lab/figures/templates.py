"""Decision templates at a glance: which classifier separates the classes, and where one row lies between them."""

from collections.abc import Sequence

import numpy as np
import plotly.graph_objects as go

from fusion_core.analysis.templates import separations
from fusion_core.tables.labels import OutcomeWords
from fusion_lab.figures.theme import (
    GREEN,
    GREY,
    TALL,
    axis,
    class_marker,
    figure,
    heatmap,
    literal,
    named_axis,
    shortened,
    titled,
    told_apart,
)


def between_templates_figure(
    templates: np.ndarray, members: Sequence[str], words: OutcomeWords, k: int = 0, profile: np.ndarray | None = None
) -> go.Figure:
    """For each member, the clearest first: its mean support for class ``k`` on the rows of each true class.

    With a ``profile`` ``[members, classes]``, what it said of one row is a star on the same line.
    """
    order = np.argsort(-separations(templates)[:, k], kind="stable")
    places, said = list(range(len(order))), templates[:, order, k]
    traces: list[dict] = [
        {"type": "scatter", "x": [low, high], "y": [place] * 2, "mode": "lines", "line": {"color": GREY, "width": 3}}
        | {"showlegend": False, "hoverinfo": "skip"}
        for place, low, high in zip(places, said.min(axis=0), said.max(axis=0), strict=True)
    ]
    dots = {"type": "scatter", "y": places, "mode": "markers", "hovertemplate": "%{x:.3f}"}
    for true, name in enumerate(told_apart(words.phrases, 36)):
        traces.append(
            dots | {"x": said[true], "name": literal(f"Typical {name}"), "marker": class_marker(true) | {"size": 14}}
        )
    if profile is not None:
        star = {"color": GREEN, "symbol": "star", "size": 20, "line": {"color": "white", "width": 1}}
        traces.append(dots | {"x": profile[order, k], "name": "This row", "marker": star})
    top = min(1.0, 1.5 * max(said.max(), 0 if profile is None else profile[:, k].max(), 0.01))  # a rare class is low
    x = axis(
        literal(f"Probability given to {shortened(words.phrases[k], 60)}", 26), (-0.04 * top, 1.04 * top), showgrid=True
    )
    y = named_axis([shortened(members[at], 30) for at in order], range=(len(order) - 0.5, -0.5))
    legend = {"orientation": "h", "x": 1, "xanchor": "right", "y": 1, "yanchor": "bottom", "font": {"size": 14}}
    return figure(traces, x, y, max(TALL - 60, 130 + 22 * len(order)), legend=legend)


def separation_figure(templates: np.ndarray, members: Sequence[str], classes: Sequence[str]) -> go.Figure:
    """All classes at once: how much more support each member gives a class when it is the true one."""
    gaps = separations(templates)
    order = np.argsort(-gaps.mean(axis=1), kind="stable")
    rows = named_axis([shortened(members[at], 30) for at in order])
    columns = named_axis(told_apart(classes, 28), wrap=max(8, 100 // len(classes)))
    title = titled("How much more a class is supported when it is the true one (1 is the most)", width=80)
    limits = (min(0.0, float(gaps.min())), 1.0) if gaps.min() >= 0 else (-1.0, 1.0)
    return heatmap(gaps[order], rows, columns, limits, height=max(TALL - 60, 130 + 22 * len(order)), **title)
