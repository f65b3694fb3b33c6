"""Forest plots of the centres: their AUCs, and their observed beside their predicted risks."""

import pandas as pd
import plotly.graph_objects as go

from fusion_core.analysis.results import estimate_in
from fusion_lab.figures.comparison import dot, dots_figure
from fusion_lab.figures.theme import BLUE, GREY, ORANGE, literal
from fusion_lab.text.answers import how_far_off, shown_off


def _forest(traces: list[dict], centres: pd.DataFrame, title: str, mark: float | None = None) -> go.Figure:
    names = [f"{row.name} ({row.rows:,})" for row in centres.itertuples()]
    drawn = dots_figure(traces, names, title, mark, wrap=20)
    return drawn.update_layout(height=140 + max(34, min(70, 300 // len(names))) * len(names))


def centre_auc_figure(centres: pd.DataFrame, mean: float | None = None) -> go.Figure:
    """The AUCs of a ``centre_table``, with a line at their mean, or at the ``mean`` of more centres."""
    rows = enumerate(row for _, row in centres.iterrows())
    dots = [dot(place, estimate_in(row, "auc"), BLUE, "square", row["name"]) for place, row in rows]
    if mean is None and centres["auc"].count():
        mean = centres["auc"].mean()
    return _forest(dots, centres, "AUC (the line is the mean)", mean)


def centre_risk_figure(centres: pd.DataFrame, outcome: str) -> go.Figure:
    """Observed against predicted in a ``centre_table``. A gap that is beyond chance is orange, and is put in words."""
    traces, words = [], []
    for place, ((_, row), off) in enumerate(zip(centres.iterrows(), shown_off(centres), strict=True)):
        line = {"color": ORANGE if off else GREY, "width": 7 if off else 2}
        gap = {"x": [row["expected"], row["observed"]], "y": [place] * 2, "mode": "lines", "line": line}
        observed = dot(place, estimate_in(row, "observed"), BLUE, name=f"{row['name']}, observed")
        traces += [
            {"type": "scatter", "hoverinfo": "skip", "showlegend": False} | gap,
            observed | {"name": "Observed", "showlegend": not place},
        ]
        if off:
            middle = (row["expected"] + row["observed"]) / 2
            side = "right" if middle > 0.75 else "left" if middle < 0.25 else "center"
            x = {"right": max(gap["x"]), "left": min(gap["x"]), "center": middle}[side]
            words.append({"x": x, "xanchor": side, "y": place, "text": f"predicted {how_far_off(row['ratio'])}"})
    predicted = {
        "type": "scatter",
        "x": centres["expected"],
        "y": list(range(len(centres))),
        "mode": "markers",
        "name": "Predicted",
        "marker": {"color": ORANGE, "symbol": "diamond", "size": 14},
        "hovertemplate": "predicted %{x:.1%}<extra></extra>",
    }
    above = {"yshift": 19, "showarrow": False, "font": {"size": 14, "color": ORANGE}}
    return _forest([*traces, predicted], centres, literal(f"Risk of {outcome}", 40)).update_layout(
        annotations=[above | one for one in words],
        showlegend=True,
        legend={"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"},
        xaxis={"range": (-0.02, 1.02), "tickformat": ".0%"},
    )
