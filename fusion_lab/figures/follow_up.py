"""Curves of cumulative incidence, the risk so far, with the horizon marked."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from fusion_core.analysis.bands import RiskGroup, band_groups
from fusion_core.analysis.results import Results
from fusion_core.cohort import Survival
from fusion_core.tables import Dataset
from fusion_core.tables.wording import IN_A_YEAR, whole_years
from fusion_lab.figures.theme import BLUE, GREEN, GREY, ORANGE, PINK, axis, figure, literal, shortened

FEWEST_FOLLOWED, _MOST_STEPS = 10, 400
BANDS_CAPTION = (
    "Each curve is the share of a band who have had the event so far, and its diamond the band's mean predicted risk. "
    "It allows for the band's own censoring, so at the horizon it may differ a little from the table."
)
_LOWER, _HIGHEST = ((BLUE, "dot"), (GREEN, "dash"), (PINK, "dashdot")), (ORANGE, "solid")


def survival_figure(dataset: Dataset, height: int = 380) -> go.Figure:
    """All of a dataset's rows, with the risk by the horizon as a point."""
    follow_up = dataset.follow_up
    assert follow_up is not None
    scale, _ = _time_scale(dataset)
    survival = follow_up.survival()
    highest = 1 - survival.free[-1]
    point = {
        "type": "scatter",
        "x": [follow_up.horizon / scale],
        "y": [follow_up.risk],
        "mode": "markers+text",
        "text": [f" {follow_up.risk:.1%} "],
        "textposition": "bottom right" if follow_up.risk > highest / 2 else "top left",
        "marker": {"color": ORANGE, "size": 10},
        "hoverinfo": "skip",
    }
    curve = _steps(survival, scale, "All rows", {"color": ORANGE, "width": 2.5})
    return _drawn([curve, point], [survival], dataset, height, showlegend=False)


def risk_groups_figure(groups: Mapping[str, RiskGroup], dataset: Dataset, height: int = 420) -> go.Figure:
    """A curve for each named group, lowest predicted risk first, and its mean predicted risk as a diamond."""
    assert dataset.follow_up is not None
    (scale, _), horizon, traces = _time_scale(dataset), dataset.follow_up.horizon, []
    for (name, group), (colour, dash) in zip(groups.items(), [*_LOWER[: len(groups) - 1], _HIGHEST], strict=True):
        assert group.survival is not None
        expected = {
            "type": "scatter",
            "x": [horizon / scale],
            "y": [group.expected],
            "mode": "markers",
            "marker": {"color": colour, "symbol": "diamond", "size": 12},
            "showlegend": False,
            "hovertemplate": "%{y:.1%} predicted<extra></extra>",
        }
        steady = (group.survival.at_risk >= FEWEST_FOLLOWED) | (np.append(0, group.survival.times[:-1]) < horizon)
        curve = Survival(*(part[steady] for part in group.survival))
        traces += [expected, _steps(curve, scale, name, {"color": colour, "width": 2.5, "dash": dash})]
    curves = [group.survival for group in groups.values() if group.survival is not None]
    return _drawn(traces[::-1], curves[::-1], dataset, height, showlegend=True)


def bands_figure(results: Results, dataset: Dataset) -> go.Figure:
    """The curve of each band of the model in use."""
    return risk_groups_figure({name.capitalize(): group for name, group in band_groups(results).items()}, dataset)


def _with_numbers_at_risk(title: str, curves: Sequence[Survival], scale: float, end: float) -> dict[str, Any]:
    """The axis of time, with a line under it for each curve: how many were still followed."""
    unit = 10 ** np.floor(np.log10(end / 6))
    step = next(unit * times for times in (1, 2, 5, 10) if end / (unit * times) <= 6)
    ticks = np.arange(0, end + 1e-9, step)
    counts = [np.append(curve.at_risk, 0)[np.searchsorted(curve.times, ticks * scale - 1e-9)] for curve in curves]
    texts = [
        "<br>".join([f"{tick:g}", *(f"({count:,.0f})" for count in each)])
        for tick, *each in zip(ticks, *counts, strict=True)
    ]
    order = ", in the legend's order" if len(curves) > 1 else ""
    drawn = axis(
        f"{title} (number at risk{order})", rangemode="tozero", tickvals=ticks.tolist(), ticktext=texts, tickangle=0
    )
    return drawn | {"tickfont": {"size": 13}}


def _time_scale(dataset: Dataset) -> tuple[float, str]:
    """What to divide the times by, and the axis's title. A horizon that is said in years is drawn in years."""
    unit, time = dataset.time_unit, dataset.time_column or ""
    if unit and dataset.follow_up is not None and whole_years(dataset.follow_up.horizon, unit):
        return IN_A_YEAR[unit], "Years of follow-up"
    return 1.0, f"{unit.capitalize()}s of follow-up" if unit else literal(dataset.label_of(time, True), 50)


def _steps(curve: Survival, scale: float, name: str, line: dict[str, Any]) -> dict[str, Any]:
    kept = np.unique(np.linspace(0, len(curve.times) - 1, _MOST_STEPS).round().astype(int))
    return {
        "type": "scatter",
        "x": np.append(0, curve.times[kept]) / scale,
        "y": np.append(0, 1 - curve.free[kept]),
        "customdata": np.append(curve.at_risk[0], curve.at_risk[kept]),
        "mode": "lines",
        "line": {**line, "shape": "hv"},
        "name": literal(name),
        "hovertemplate": "%{y:.1%} by %{x:.3~r}; %{customdata:,.0f} still followed<extra></extra>",
    }


def _drawn(
    traces: list[dict[str, Any]], curves: Sequence[Survival], dataset: Dataset, height: int, **layout: Any
) -> go.Figure:
    assert dataset.follow_up is not None
    scale, title = _time_scale(dataset)
    at = dataset.follow_up.horizon / scale
    line = {"color": GREY, "dash": "dash", "width": 1.5}
    horizon = {"type": "line", "x0": at, "x1": at, "yref": "paper", "y0": 0, "y1": 1, "line": line, "layer": "below"}
    label = {"x": at, "yref": "paper", "y": 0, "text": " horizon", "xanchor": "left", "yanchor": "bottom"}
    return figure(
        traces,
        _with_numbers_at_risk(title, curves, scale, max(at, *(max(trace["x"]) for trace in traces))),
        axis(literal(f"Risk of {shortened(dataset.words.names[0], 40)}", 24), tickformat=".0%", rangemode="tozero"),
        height,
        shapes=[horizon],
        annotations=[label | {"showarrow": False}],
        margin={"l": 10, "r": 10, "t": 10, "b": 10},
        **layout,
    )
