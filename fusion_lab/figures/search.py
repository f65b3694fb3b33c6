"""What a search found: performance against the size of a subset, and against its diversity."""

import pandas as pd
import plotly.graph_objects as go

from fusion_core.fusion.diversity import Diversity
from fusion_lab.figures.theme import BLUE, GREY, ORANGE, axis, figure, guide

_MOST_POINTS = 3000
_LINES = (
    ("best", "Best subset", BLUE, "circle", "solid"),
    ("most_diverse", "Most diverse", ORANGE, "diamond", "solid"),
    ("median", "Median", GREY, "square", "dash"),
    ("worst", "Worst", GREY, "x", "dot"),
)


def size_figure(by_size: pd.DataFrame, measure: str, honest: float) -> go.Figure:
    """``Search.by_size``, with a line at the honest score."""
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
        for column, name, colour, symbol, dash in _LINES
    ]
    level = guide(
        [by_size.index.min(), by_size.index.max()],
        [honest] * 2,
        "Honest score" if pd.notna(honest) else "",
        "longdashdot",
    )
    x = axis("Base classifiers in the subset", dtick=1)
    return figure([*traces, level], x, axis(f"{measure} (optimistic)"), height=460)


def diversity_scatter(by_subset: pd.DataFrame, measure: str, diversity: Diversity) -> go.Figure:
    """One point for each subset, or for evenly spaced ranks where there are thousands."""
    subsets = by_subset.dropna(subset="diversity")
    subsets = subsets.iloc[:: 1 + len(subsets) // _MOST_POINTS]
    points = {
        "type": "scatter",
        "x": subsets["diversity"],
        "y": subsets["value"],
        "text": subsets["size"],
        "mode": "markers",
        "marker": {"color": BLUE, "size": 8 if len(subsets) < 300 else 4, "opacity": 0.55},
        "hovertemplate": "%{text} classifiers: %{y:.3f}<extra></extra>",
    }
    x = axis(f"{diversity.label} ({diversity.more_diverse} is more diverse)")
    return figure([points], x, axis(f"{measure} (optimistic)"))
