"""A table's classes and columns."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from fusion_core.metrics.intervals import Estimate
from fusion_lab.figures.comparison import dot, dots_figure
from fusion_lab.figures.theme import BLUE, axis, class_marker, figure, literal, named_axis, shortened

_PATTERNS = ("", "/", ".", "x", "\\", "-")
_ABOVE = {"orientation": "h", "y": 1.02, "yanchor": "bottom"}


def balance_figure(counts: Mapping[str, int]) -> go.Figure:
    total = sum(counts.values())
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": list(counts.values()),
        "y": list(range(len(counts))),
        "text": [f"{count:,} ({count / total:.0%})" for count in counts.values()],
        "textposition": "outside",
        "marker": {"color": [class_marker(k)["color"] for k in range(len(counts))]},
        "hoverinfo": "skip",
    }
    x, y = axis("Rows", (0, 1.4 * max(counts.values()))), named_axis(list(counts), wrap=24, autorange="reversed")
    return figure([bars], x, y, height=100 + 32 * len(counts))


def distribution_figure(shares: pd.DataFrame, column: str) -> go.Figure:
    """``feature_by_class`` as bars."""
    by_class = list(shares.groupby("class", sort=False))
    traces = [
        {
            "type": "bar",
            "x": list(range(len(part))),
            "y": part["share"],
            "customdata": part["count"],
            "name": literal(name, 30),
            "marker": {"color": class_marker(k)["color"], "pattern": {"shape": _PATTERNS[k % len(_PATTERNS)]}},
            "hovertemplate": "%{customdata} rows",
        }
        for k, (name, part) in enumerate(by_class)
    ]
    levels = by_class[0][1]["level"].tolist()
    x = named_axis(levels, literal(column, 50), 24, tickangle=-55 if len(levels) > 5 else 0)
    return figure(traces, x, axis("Share of the class", tickformat=".0%"), legend=_ABOVE)


def map_figure(points: pd.DataFrame, explained: Sequence[float], classes: Sequence[str]) -> go.Figure:
    """``row_map`` as points."""
    parts = (points[points["class"] == name] for name in classes)
    traces = [
        {
            "type": "scatter",
            "x": part["x"],
            "y": part["y"],
            "customdata": part["row"],
            "mode": "markers",
            "name": literal(classes[k], 30),
            "marker": {**class_marker(k), "size": 7 if len(points) < 1000 else 4, "opacity": 0.7},
            "hovertemplate": "Row %{customdata}",
        }
        for k, part in enumerate(parts)
    ]
    x, y = (axis(f"Component {n} ({share:.0%} of the variance)") for n, share in enumerate(explained, 1))
    return figure(traces, x, y, legend=_ABOVE)


def importance_figure(table: pd.DataFrame, label_of: Callable[[str], str]) -> go.Figure:
    """``column_importance``: the mean fall of each column, with its lowest and highest fold."""
    dots = [
        dot(place, Estimate(mean, low, high), BLUE, name=name)
        for place, (name, mean, low, high, _) in enumerate(table.itertuples(index=False))
    ]
    return dots_figure(
        dots,
        [shortened(label_of(name), 44) for name in table["column"]],
        "Fall in AUC when shuffled (lowest to highest fold)",
        0,
    )


def new_risks_figure(risks: np.ndarray, outcome: str) -> go.Figure:
    """How many new rows have each risk, in steps of 5%. ``outcome`` is the class, as it should be read."""
    counts, edges = np.histogram(risks.clip(0, 1), 20, (0, 1))
    bars = {"type": "bar", "x": edges[:-1] + 0.025, "y": counts, "width": 0.045, "marker": {"color": BLUE}}
    x = axis(literal(f"Predicted risk of {outcome}", 60), (0, 1), tickformat=".0%")
    y = axis("Rows", dtick=1 if counts.max() < 5 else None)
    return figure([bars | {"hovertemplate": "%{y}<extra></extra>"}], x, y, height=260)
