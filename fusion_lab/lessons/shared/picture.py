"""The playground's picture: decision regions and rows, over which a lesson draws its own layers."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from fusion_core.fusion.supports import decide
from fusion_lab.figures.theme import GREY, axis, class_marker, literal
from fusion_lab.lessons.shared.marks import ACCENT, HEIGHT, Trace, dots, framed, line, tint
from fusion_lab.lessons.shared.plane import GRID, Plane

REGION_OPACITY = 0.18


def _name(text: str, width: int) -> str:
    return literal(text if len(text) <= width else text[: width - 1] + "…")


def outline(points: np.ndarray, colour: str, **look: Any) -> Trace:
    return line(points[:, 0], points[:, 1], colour, **look)


def _marks(points: np.ndarray, name: str, **marker: Any) -> Trace:
    return dots(points[:, 0], points[:, 1], name, **marker)


def contour(plane: Plane, values: np.ndarray, **look: object) -> Trace:
    (x0, y0), (dx, dy) = plane.limits[:, 0], np.diff(plane.limits)[:, 0] / (GRID - 1)
    place = {"x0": x0, "dx": dx, "y0": y0, "dy": dy, "z": values.reshape(GRID, GRID).astype(np.float32)}
    return {"type": "contour", **place, "showscale": False, "showlegend": False, "hoverinfo": "skip", **look}


def regions(plane: Plane, supports: np.ndarray) -> list[Trace]:
    """Each class's region, from supports at ``plane.grid``. The winner's lead places the border between grid points."""
    ranked, winners = np.sort(supports, axis=1), decide(supports)
    lead = np.maximum(ranked[:, -1] - ranked[:, -2], 1e-6)
    return [
        contour(
            plane,
            np.where(winners == k, lead, -lead),
            contours={"type": "constraint", "operation": "<", "value": 0},
            fillcolor=tint(class_marker(k)["color"], REGION_OPACITY),
            line={"color": GREY, "width": 1},
        )
        for k in np.unique(winners)
    ]


def row_marks(plane: Plane, size: int, show_test: bool) -> list[Trace]:
    traces = []
    sizes = np.where(np.arange(len(plane.train)) < len(plane.train) - plane.added, size, 1.6 * size)
    for k, name in enumerate(plane.classes):
        marker, own = class_marker(k), plane.train_labels == k
        if show_test:
            hollow = {**marker, "symbol": marker["symbol"] + "-open"}
            traces.append(_marks(plane.test[plane.test_labels == k], "", size=size - 2, **hollow))
        edge = {"color": "white", "width": 0.7 if size > 5 else 0}
        size_of = sizes[own] if plane.added else size
        traces.append(_marks(plane.train[own], _name(name, 16), size=size_of, opacity=1, line=edge, **marker))
    return traces


def picture(
    plane: Plane, layers: Sequence[Trace], case: np.ndarray | None, show_test: bool, height: int = HEIGHT
) -> go.Figure:
    """The rows over some ``layers``."""
    traces = [*layers, *row_marks(plane, 9, show_test)]
    if case is not None:
        star = {"symbol": "star", "size": 20, "color": ACCENT, "line": {"color": "white", "width": 1.5}}
        traces.append(_marks(case[None], "New case", **star))
    x, y = (
        axis(_name(name, 36), list(ends), showgrid=False) for name, ends in zip(plane.axes, plane.limits, strict=True)
    )
    return framed(traces, x, y, height, square=plane.square)
