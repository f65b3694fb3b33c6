"""What a search found: performance against the size of a subset, and against its diversity."""

import pandas as pd
import plotly.graph_objects as go

from fusion_core.fusion.diversity import Diversity
from fusion_lab.figures.theme import BLUE, GREY, ORANGE, axis, figure, guide, literal, shortened

_LINES = (
    ("best", "Best subset", BLUE, "circle", "solid"),
    ("most_diverse", "Most diverse", ORANGE, "diamond", "solid"),
    ("median", "Median", GREY, "square", "dash"),
    ("worst", "Worst", GREY, "x", "dot"),
)


def size_figure(by_size: pd.DataFrame, measure: str, honest: float) -> go.Figure:
    """``Search.by_size``, with a line at the honest score."""
    one_of_each_size = (by_size["best"] == by_size["worst"]).all()
    traces = [
        {
            "type": "scatter",
            "x": by_size.index,
            "y": by_size[column],
            "name": name,
            "mode": "lines+markers",
            "line": {"color": colour, "dash": dash},
            "marker": {"symbol": symbol, "size": 8},
        }
        for column, name, colour, symbol, dash in (_LINES[:1] if one_of_each_size else _LINES)
    ]
    level = guide(
        [by_size.index.min(), by_size.index.max()],
        [honest] * 2,
        "Winner's honest score" if pd.notna(honest) else "",
        "longdashdot",
    )
    x = axis("Base classifiers in the subset", dtick=1 if by_size.index.max() <= 16 else None)
    return figure([*traces, level], x, axis(f"{measure} (optimistic)"), height=420)


def gains_figure(gains: pd.DataFrame, measure: str, diversity: Diversity) -> go.Figure:
    """One point for each subset of ``diversity_gains``, with a line where a subset equals its best member."""
    points = {
        "type": "scatter",
        "x": gains["diversity"],
        "y": gains["gain"],
        "text": [literal(shortened(names, 120), 50) for names in gains["members"]],
        "mode": "markers",
        "marker": {"color": BLUE, "size": 9 if len(gains) < 200 else 6, "opacity": 0.6},
        "hovertemplate": "%{text}<br>gain %{y:+.3f}<extra></extra>",
    }
    level = guide([gains["diversity"].min(), gains["diversity"].max()], [0, 0])
    x = axis(f"{diversity.label} ({diversity.more_diverse} is more diverse)")
    return figure([points, level], x, axis(f"Gain in {measure} over its best member"), showlegend=False)
