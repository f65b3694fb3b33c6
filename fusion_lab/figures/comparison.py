"""Models side by side: ROC curves, and dots with intervals."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from fusion_core.analysis.models import BEST_MEMBER, Model
from fusion_core.analysis.results import Curve, estimate_in
from fusion_core.metrics.intervals import Estimate, decimal
from fusion_core.metrics.measures import MEASURES
from fusion_lab.figures.styles import KIND_STYLES, Styles, first_on_top, line
from fusion_lab.figures.theme import GREY, TALL, axis, figure, guide, literal, named_axis, shortened

CORNER = 0.25
_CROWDED_FROM = 0.97
_FEW_CURVES, MOST_DOTS = 4, 26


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

    The first curve lies on top. ``corner`` shows only the top left.
    """
    if len(curves) <= 8 and not brief:
        traces = [line(curve, styles, "AUC") for curve in curves]
    else:  # one line of legend each, so that fifteen fit
        traces = [
            line(curve, styles) | {"name": f"{literal(curve.model.label, 40)}, AUC {decimal(curve.summary.value)}"}
            for curve in curves
        ]
    marks = []
    for curve, trace in zip(curves, traces, strict=True):
        if curve.thresholds is not None:
            trace |= _told_on_hover(curve)
        if curve.point is not None:
            marks.append(_threshold_mark(curve, styles))
            trace["marker"] = trace["marker"] | {"size": 6}
            if len(curves) <= _FEW_CURVES:
                trace["mode"] = "lines"
    upright = literal(f"Sensitivity for {shortened(outcome, 56)}", 36)
    span = CORNER if corner else 1
    low, high = -0.02 * span, 1.02 * span
    return figure(
        [*first_on_top(traces), *reversed(marks), *([] if corner else [guide([0, 1], [0, 1], "Guessing")])],
        axis("False positive rate (1 − specificity)" + ("<br>Top-left corner only" if corner else ""), (low, high)),
        axis(upright, (1 - high, 1 - low)),
        height=TALL,
        square=True,
        showlegend=True,
    )


def _told_on_hover(curve: Curve) -> dict[str, Any]:
    others, cases = curve.totals
    told = (
        f"{literal(curve.model.label, 34)}, from a risk of about %{{customdata[0]:.1%}}:<br>"
        f"finds %{{customdata[1]:,.0f}} of {cases:,.0f} (%{{y:.0%}}),<br>"
        f"wrongly flags %{{customdata[2]:,.0f}} of {others:,.0f} (%{{x:.0%}})<extra></extra>"
    )
    figures = np.column_stack([curve.thresholds, curve.y * cases, curve.x * others])  # type: ignore[list-item]
    return {"customdata": figures.round(3).tolist(), "hovertemplate": told}


def _threshold_mark(curve: Curve, styles: Styles) -> dict[str, Any]:
    assert curve.point is not None
    style, name = styles[curve.model.key], literal(curve.model.label, 34)
    look = {
        "color": style.colour,
        "symbol": style.symbol.removesuffix("-open"),
        "line": {"color": "white", "width": 1.5},
    }
    return {
        "type": "scatter",
        "x": [curve.point[0]],
        "y": [curve.point[1]],
        "mode": "markers",
        "marker": look | {"size": 15},
        "showlegend": False,
        "zorder": 2,
        "hovertemplate": f"{name}, at its threshold:<br>finds %{{y:.0%}}, wrongly flags %{{x:.0%}}<extra></extra>",
    }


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


def interval_figure(table: pd.DataFrame, measure: str, title: str) -> go.Figure:
    """A measure from ``Results.table``, the best model first, with a line through the classifier chosen in training.

    Of a large pool, only the best base classifiers are drawn.
    """
    table = table[table[measure].notna()].sort_values(measure, ascending=not MEASURES[measure].higher_is_better)
    members = table.index[table["kind"] == "member"]
    spare = members[max(3, MOST_DOTS - len(table) + len(members)) :]
    if len(spare):
        table, title = table.drop(spare), f"{title} (without the {len(spare)} weakest base classifiers)"
    dots, kinds = [], set()
    for place, (_, row) in enumerate(table.iterrows()):
        name, style = KIND_STYLES[row["kind"]]
        legend = {"name": name, "showlegend": name not in kinds, "legendgroup": name}
        dots.append(dot(place, estimate_in(row, measure), style.colour, style.symbol, row["label"]) | legend)
        kinds.add(name)
    names = [shortened(label, 44) for label in table["label"]]
    drawn = dots_figure(dots, names, literal(title, 70), table[measure].get(BEST_MEMBER))
    return drawn.update_layout(showlegend=True, legend={"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"})


def learning_figure(curve: pd.DataFrame, keys: Sequence[str], measure: str, styles: Styles) -> go.Figure:
    """These models of a ``learning_curve``, with the intervals of the first."""
    traces: list[dict[str, Any]] = []
    for key in dict.fromkeys(keys):
        own = curve[curve["key"] == key]
        if len(own):
            model = Model(key, own["label"].iloc[0], "reference", ())
            points = Curve(
                model, own["train_rows"].to_numpy(), own["value"].to_numpy(), intervals=own[["low", "high"]].to_numpy()
            )
            traces.append(line(points, styles, every_point=True, with_intervals=not traces))
    sizes = sorted(set(curve["train_rows"]))
    x = axis("Training rows", type="log", tickvals=sizes, ticktext=[f"{size:,}" for size in sizes])
    return figure(first_on_top(traces), x, axis(measure))
