"""The diversity heatmap and the kappa-error diagram."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from fusion_core.fusion.diversity import KAPPA_BANDS, Diversity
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
    square_axes,
    titled,
)

# Shares of rows on which members differ or both fail are mostly under 0.3, so the fixed scale darkens fastest there.
_SMALL_SHARES = [ONE_HUE[0], [0.05, "#CBE2F3"], [0.15, "#9AC7E8"], [0.3, "#6FAFDD"], ONE_HUE[1]]


def diversity_figure(matrix: pd.DataFrame, measure: Diversity) -> go.Figure:
    """A pairwise measure on its whole range, titled with the end that is more diverse."""
    values, names = matrix.to_numpy(), list(matrix.index)
    low, high = measure.limits
    title = f"{measure.label}, from {low:g} to {high:g}: {measure.more_diverse} is more diverse".replace("-", "−")
    drawn = heatmap(
        values,
        *square_axes(names, 72, 30),
        measure.limits,
        digits=3 if len(names) <= 8 else 2,
        height=max(TALL, 90 + 24 * len(names)),
        meta={"names": names, "brief": cell_annotation(values, 3 if len(names) <= 3 else 2)},
        **titled(title, width=60),
    )
    drawn.update_traces(showscale=True, colorbar={"thickness": 12, "outlinewidth": 0, "tickfont": {"size": 13}})
    return drawn if low < 0 else drawn.update_traces(colorscale=_SMALL_SHARES)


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
