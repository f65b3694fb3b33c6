"""The figures of the lesson on why fusion works: each member's regions, votes, and two members' opinions."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from fusion_lab.figures.theme import GREEN, GREY, PINK, axis, class_marker, figure, guide
from fusion_lab.lessons.fusion.evidence import Team
from fusion_lab.lessons.fusion.voting import Jury
from fusion_lab.lessons.shared.marks import bars, dots, framed, here, line
from fusion_lab.lessons.shared.picture import regions, row_marks
from fusion_lab.lessons.shared.plane import Plane


def gallery(plane: Plane, panels: Mapping[str, tuple[str, np.ndarray]]) -> go.Figure:
    """Small pictures, three to a row. ``panels`` maps each title to its subtitle and its supports at ``plane.grid``."""
    rows = -(-len(panels) // 3)
    columns = -(-len(panels) // rows)
    side, heading = (150 if rows == 1 else 110), 58  # pixels
    inside = rows * (side + heading) - heading
    traces, titles = [], []
    layout: dict[str, Any] = {"showlegend": False, "margin": {"l": 0, "r": 0, "t": heading, "b": 0}, "dragmode": False}
    for index, (title, (subtitle, supports)) in enumerate(panels.items()):
        row, column = divmod(index, columns)
        n, top = str(index + 1) if index else "", inside - row * (side + heading)
        spans = [column / columns + 0.01, (column + 1) / columns - 0.01], [(top - side) / inside, top / inside]
        for letter, other, span, ends in zip("xy", "yx", spans, plane.limits, strict=True):
            still = {"visible": False, "fixedrange": True}
            layout[f"{letter}axis{n}"] = {"domain": span, "range": list(ends), "anchor": other + n, **still}
        layers = [*regions(plane, supports), *row_marks(plane, 5, show_test=False)]
        traces += [{**trace, "xaxis": "x" + n, "yaxis": "y" + n} for trace in layers]
        place = {"x": sum(spans[0]) / 2, "y": spans[1][1], "xref": "paper", "yref": "paper", "showarrow": False}
        titles.append({"text": f"<b>{title}</b><br>{subtitle}", **place, "xanchor": "center", "yanchor": "bottom"})
    return figure(traces, layout.pop("xaxis"), layout.pop("yaxis"), inside + heading, annotations=titles, **layout)


def majority_against_size(by_size: pd.DataFrame, jury: Jury) -> go.Figure:
    sizes = by_size["Base classifiers"]
    traces = [
        guide(sizes.iloc[[0, -1]], [jury.accuracy] * 2, "One alone"),
        line(sizes, by_size["Independent"], GREEN, "Independent", dash="dash" if jury.correlation else "solid"),
        *([line(sizes, by_size["Correlated"], PINK, "Correlated")] if jury.correlation else []),
        here([jury.voters], [jury.majority]),
    ]
    y = axis("Accuracy of the majority", [-0.03 if jury.accuracy < 0.5 else 0.47, 1.03], tickformat=".0%")
    return framed(traces, axis("Base classifiers"), y, 290)


def votes_right(jury: Jury) -> go.Figure:
    """How often each number of voters is right."""
    counts = np.arange(jury.voters + 1)
    sides = (("Majority wrong", counts < jury.needed, GREY), ("Majority right", counts >= jury.needed, GREEN))
    traces = [bars(counts[side], jury.chances[side], colour, name) for name, side, colour in sides]
    x = axis("Base classifiers that are right", dtick=1 + jury.voters // 12)
    return framed(traces, x, axis("Share of rows", tickformat=".0%"), 290, barmode="overlay")


def two_opinions(team: Team, rows: int = 200) -> go.Figure:
    """The risk that the first member gives some patients against the second's. On the diagonal they agree."""
    traces = [guide([0, 1], [0, 1])]
    for k, name in enumerate(("Sick", "Healthy")):
        first, second = team.profiles[:rows][team.labels[:rows] == k, :2, 0].T
        traces.append(dots(first, second, name, size=7, opacity=0.65, **class_marker(k)))
    x, y = (axis(f"Risk by {name}", [-0.03, 1.05], tickformat=".0%", dtick=0.5) for name in team.names[:2])
    return framed(traces, x, y, 260)
