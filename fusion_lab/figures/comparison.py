"""Models side by side: ROC curves, and dots with intervals."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
import plotly.graph_objects as go

from fusion_core.analysis.models import BEST_MEMBER
from fusion_core.analysis.results import Curve, estimate_in
from fusion_core.metrics.intervals import Estimate, decimal
from fusion_lab.figures.styles import Styles, first_on_top, line
from fusion_lab.figures.theme import GREY, TALL, axis, figure, guide, literal, named_axis, shortened

CORNER = 0.25
_CROWDED_FROM = 0.97


def crowd_the_corner(curves: Sequence[Curve]) -> bool:
    """Whether the curves are so good that they can be told apart only from close up."""
    return all(curve.summary.value >= _CROWDED_FROM for curve in curves)


def roc_figure(
    curves: Sequence[Curve],
    styles: Styles,
    outcome: str,
    corner: bool = False,
    brief: bool = False,
) -> go.Figure:
    """Overlaid ROC curves with each AUC in the legend, without its interval if ``brief``.

    The first curve is the one on trial, and lies on top. ``corner`` shows only the top left.
    """
    if len(curves) <= 8 and not brief:
        traces = [line(curve, styles, "AUC") for curve in curves]
    else:  # one line of legend each, so that fifteen fit
        traces = [
            line(curve, styles) | {"name": f"{literal(curve.model.label, 40)}, AUC {decimal(curve.summary.value)}"}
            for curve in curves
        ]
    upright = literal(f"Sensitivity for {shortened(outcome, 56)}", 36)
    span = CORNER if corner else 1
    low, high = -0.02 * span, 1.02 * span
    return figure(
        [*first_on_top(traces), *([] if corner else [guide([0, 1], [0, 1], "Guessing")])],
        axis("False positive rate (1 − specificity)" + "<br>Top-left corner only" * corner, (low, high)),
        axis(upright, (1 - high, 1 - low)),
        height=TALL,
        square=True,
        showlegend=True,
    )


def dot(place: int, estimate: Estimate, colour: str, symbol: str = "circle", name: str = "") -> dict[str, Any]:
    """A value with its interval, on the row ``place`` of a named axis."""
    value, low, high = estimate
    bars = {"array": [high - value], "arrayminus": [value - low], "color": colour, "thickness": 2, "width": 4}
    return {
        "type": "scatter",
        "x": [value],
        "y": [place],
        "mode": "markers",
        "marker": {"color": colour, "symbol": symbol, "size": 11, "line": {"width": 1.5, "color": colour}},
        "error_x": bars,
        "hovertemplate": f"{literal(name)}<br>{estimate.text()}<extra></extra>",
    }


def dots_figure(
    dots: Sequence[dict], names: Sequence[str], title: str, mark: float | None = None, wrap: int = 44
) -> go.Figure:
    """One row for each name, and a vertical line at ``mark``."""
    upright = {"type": "line", "x0": mark, "x1": mark, "yref": "paper", "y0": 0, "y1": 1, "layer": "below"}
    return figure(
        dots,
        axis(title, showgrid=True),
        named_axis(names, wrap=wrap, range=(len(names) - 0.4, -0.6)),
        height=110 + 27 * len(names),
        showlegend=False,
        shapes=[] if mark is None else [upright | {"line": {"color": GREY, "dash": "dashdot", "width": 1.5}}],
    )


def interval_figure(table: pd.DataFrame, measure: str, title: str, styles: Styles) -> go.Figure:
    """A measure from ``Results.table`` for each model that has it, with a line through the best single classifier."""
    table = table[table[measure].notna()]
    dots = [
        dot(place, estimate_in(row, measure), styles[key].colour, styles[key].symbol, row["label"])
        for place, (key, row) in enumerate(table.iterrows())
    ]
    names = [shortened(label, 44) for label in table["label"]]
    return dots_figure(dots, names, literal(title, 70), table[measure].get(BEST_MEMBER))
