"""The diversity heatmap and the kappa-error diagram."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from fusion_core.analysis.agreement import Agreement
from fusion_core.fusion.diversity import KAPPA_BANDS, Diversity
from fusion_core.metrics.intervals import decimal
from fusion_lab.figures.theme import (
    BLUE,
    GREY,
    ONE_HUE,
    ORANGE,
    TALL,
    axis,
    cell_annotation,
    figure,
    heatmap,
    literal,
    named_axis,
    titled,
    told_apart,
)
from fusion_lab.text.phrases import pair_digits

_MOST_PRINTED, _MOST_NAMED, _MOST_OUTLINED = 16, 26, 5


def diversity_figure(agreement: Agreement, measure: Diversity) -> go.Figure:
    """Each pair once, with alike members side by side and colours that span the values. Darker is more diverse.

    The most different pair has a solid outline, and near copies a dotted one.
    """
    names, values = _lower_triangle(agreement, measure)
    low, high = (np.nanmin(values), np.nanmax(values)) if np.isfinite(values).any() else measure.limits
    digits, every = pair_digits(len(names)), 1 + (len(names) - 1) // _MOST_NAMED
    short = told_apart(names, 30)
    rows, columns = named_axis(short[1:]), named_axis(short[:-1], tickangle=-30 if len(names) > 4 else 0)
    for ticks in (rows, columns):
        ticks |= {"tickvals": ticks["tickvals"][::every], "ticktext": ticks["ticktext"][::every]}
        ticks["tickfont"] = {"size": 14 if len(names) <= 10 else 11}
    text = cell_annotation(values, digits)
    title = f"{measure.label}: darker is more diverse"
    drawn = heatmap(
        values,
        rows,
        columns,
        text=text,
        height=TALL + 20 if len(names) <= _MOST_PRINTED else 680,
        meta={"brief": cell_annotation(values, 2)},
        shapes=_outlines(agreement, measure, names),
        showlegend=False,
        **titled(title, width=60),
    )
    edge = len(values) - 0.5
    drawn.update_xaxes(range=(-0.5, edge)).update_yaxes(autorange=False, range=(edge, -0.5))
    bar = {"thickness": 12, "outlinewidth": 0, "tickfont": {"size": 13}}
    shades = ONE_HUE if measure.more_diverse == "higher" else [[0, ONE_HUE[1][1]], [1, ONE_HUE[0][1]]]
    drawn.update_traces(zmin=low, zmax=max(high, low + 1e-9), colorscale=shades, showscale=True, colorbar=bar)
    drawn.update_traces(hovertext=_hover_texts(names, values), hoverinfo="text", hoverongaps=False)
    if len(names) > _MOST_PRINTED:
        drawn.update_traces(texttemplate="", xgap=0, ygap=0)
    return drawn


def _names_in_order(agreement: Agreement) -> list[str]:
    return [agreement.labels[at] for at in agreement.order]


def _lower_triangle(agreement: Agreement, measure: Diversity) -> tuple[list[str], np.ndarray]:
    """The names in order, and the values of all but the first against all but the last."""
    order = agreement.order
    values = agreement.matrix(measure.key).to_numpy()[np.ix_(order, order)]
    below = np.where(np.tri(len(order), k=-1, dtype=bool), values, np.nan)
    return _names_in_order(agreement), below[1:, :-1]


def _outlines(agreement: Agreement, measure: Diversity, names: list[str]) -> list[dict]:
    widest = agreement.most_different(measure.key)
    pairs = [(pair, "dot") for _, pair in agreement.near_copies.head(_MOST_OUTLINED).iterrows()]
    shapes = []
    for pair, dash in pairs if widest is None else [*pairs, (widest, "solid")]:
        column, row = sorted([names.index(pair["first"]), names.index(pair["second"])])
        corners = {"x0": column - 0.5, "x1": column + 0.5, "y0": row - 1.5, "y1": row - 0.5}
        shapes.append({"type": "rect", **corners, "line": {"color": ORANGE, "width": 3.5, "dash": dash}})
    return shapes


def _hover_texts(names: list[str], values: np.ndarray) -> list[list[str]]:
    """Each cell's pair by its full names, which the axes may shorten or skip."""
    texts = [[""] * len(values) for _ in values]
    for row, column in np.argwhere(np.isfinite(values)):
        texts[row][column] = f"{literal(names[column])} and {literal(names[row + 1])}: {decimal(values[row, column])}"
    return texts


def pair_at(agreement: Agreement, across: float, up: float) -> tuple[str, str] | None:
    """The pair whose cell lies so far across and up the heatmap, from 0 to 1. Above the triangle there is none."""
    names = _names_in_order(agreement)
    cells = len(names) - 1
    column, row = (min(int(share * cells), cells - 1) for share in (across, 1 - up))
    if column > row:
        return None
    return names[column], names[row + 1]


def kappa_error_figure(pairs: pd.DataFrame, chosen: tuple[str, str] | None = None) -> go.Figure:
    """One point for each row of ``Agreement.pairs`` that has a kappa. The ``chosen`` pair stands out."""
    pairs = pairs.rename(columns=lambda name: name.lower().replace(" ", "_"))  # under its headings, or its keys
    kappas = pairs["kappa"]
    names = list(zip(pairs["first"], pairs["second"], strict=True))
    marked = np.array([set(pair) == set(chosen or ()) for pair in names])
    points = {
        "type": "scatter",
        "x": kappas,
        "y": pairs["mean_error"],
        "mode": "markers",
        "text": [literal(" and ".join(pair)) for pair in names],
        "marker": {
            "color": np.where(marked, ORANGE, BLUE),
            "symbol": np.where(marked, "diamond", "circle"),
            "size": np.where(marked, 15, 10),
            "opacity": 0.85,
        },
        "hovertemplate": "%{text}<br>kappa %{x:.3f}, mean error %{y:.3f}<extra></extra>",
    }
    left = min(0.0, kappas.min()) - 0.05
    edges = [left, *(min(edge, 1.05) for edge, _ in KAPPA_BANDS)]
    upright = {"type": "line", "yref": "paper", "y0": 0, "y1": 1, "line": {"color": GREY, "dash": "dot", "width": 1}}
    above = {"yref": "paper", "y": 1, "yanchor": "bottom", "showarrow": False, "font": {"size": 13}}
    return figure(
        [points],
        axis("Kappa of the pair, on right and wrong", (left, 1.05), showgrid=False),
        axis("Mean error of the pair", rangemode="tozero"),
        height=380,
        margin={"l": 10, "r": 10, "t": 50, "b": 10},
        shapes=[upright | {"x0": edge, "x1": edge} for edge in edges[1:-1]],
        annotations=[
            above | {"x": (start + end) / 2, "text": literal(name, 15)}
            for start, end, (_, name) in zip(edges, edges[1:], KAPPA_BANDS, strict=False)
        ],
    )
