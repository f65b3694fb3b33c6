"""The playground's picture: decision regions, rows, and what each lesson draws over them."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from fusion_core.fusion.supports import decide
from fusion_lab.figures.theme import GREY, axis, class_marker, figure, literal
from fusion_lab.lessons.knn.arithmetic import Neighbourhood
from fusion_lab.lessons.shared.marks import ACCENT, HEIGHT, Trace, dots, framed, line, tint
from fusion_lab.lessons.shared.plane import GRID, Plane

_REGION_OPACITY = 0.18


def _name(text: str, width: int) -> str:
    return literal(text if len(text) <= width else text[: width - 1] + "…")


def _path(points: np.ndarray, colour: str, **look: Any) -> Trace:
    return line(points[:, 0], points[:, 1], colour, **look)


def _marks(points: np.ndarray, name: str, **marker: Any) -> Trace:
    return dots(points[:, 0], points[:, 1], name, **marker)


def _contour(plane: Plane, values: np.ndarray, **look: object) -> Trace:
    (x0, y0), (dx, dy) = plane.limits[:, 0], np.diff(plane.limits)[:, 0] / (GRID - 1)
    place = {"x0": x0, "dx": dx, "y0": y0, "dy": dy, "z": values.reshape(GRID, GRID).astype(np.float32)}
    return {"type": "contour", **place, "showscale": False, "showlegend": False, "hoverinfo": "skip", **look}


def regions(plane: Plane, supports: np.ndarray) -> list[Trace]:
    """Each class's region, from supports at ``plane.grid``. The winner's lead places the border between grid points."""
    ranked, winners = np.sort(supports, axis=1), decide(supports)
    lead = np.maximum(ranked[:, -1] - ranked[:, -2], 1e-6)
    return [
        _contour(
            plane,
            np.where(winners == k, lead, -lead),
            contours={"type": "constraint", "operation": "<", "value": 0},
            fillcolor=tint(class_marker(k)["color"], _REGION_OPACITY),
            line={"color": GREY, "width": 1},
        )
        for k in np.unique(winners)
    ]


def boxes(leaves: Iterable[tuple[np.ndarray, int]]) -> list[Trace]:
    """A tree's leaves as rectangles in their classes' colours."""
    corners: dict[int, list] = {}
    for ((left, right), (bottom, top)), k in leaves:
        outline = [(left, bottom), (right, bottom), (right, top), (left, top), (left, bottom), (np.nan, np.nan)]
        corners.setdefault(k, []).extend(outline)
    return [
        _path(
            np.array(outline), GREY, width=1.5, fill="toself", fillcolor=tint(class_marker(k)["color"], _REGION_OPACITY)
        )
        for k, outline in corners.items()
    ]


def cut_line(plane: Plane, column: int, cut: float) -> Trace:
    ends = plane.limits.copy()
    ends[column] = cut
    return _path(ends.T, ACCENT, name="Cut", width=4)


def _rings(points: np.ndarray, name: str) -> Trace:
    return _marks(points, name, symbol="circle-open", size=17, color=ACCENT, line={"width": 2})


def ball(near: Neighbourhood) -> list[Trace]:
    """The ball around a case's neighbours, with a spoke to each."""
    spokes = np.array([end for point in near.points for end in (near.case, point, (np.nan, np.nan))])
    outline = _path(near.ball, ACCENT, width=2.5, fill="toself", fillcolor=tint(ACCENT, 0.12))
    return [outline, _path(spokes, ACCENT, width=1.5)]


def margin(plane: Plane, decision: np.ndarray, vectors: np.ndarray) -> list[Trace]:
    """The boundary where the decision value at ``plane.grid`` is 0, the margin at ±1, and the support vectors."""
    levels = [
        _contour(
            plane,
            decision,
            contours={"type": "constraint", "operation": "=", "value": level},
            line={"color": GREY, "width": 2 if level else 3, "dash": "dash" if level else "solid"},
        )
        for level in (-1, 0, 1)
    ]
    return [*levels, _rings(plane.train[vectors], "Support vector")]


def _rows(plane: Plane, size: int, show_test: bool) -> list[Trace]:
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
    """The rows over some ``layers``. Plotly reports clicks only on points, so unseen points cover the picture."""
    traces = [*layers, *_rows(plane, 9, show_test)]
    if case is not None:
        star = {"symbol": "star", "size": 20, "color": ACCENT, "line": {"color": "white", "width": 1.5}}
        traces.append(_marks(case[None], "New case", **star))
    steps = np.arange(2, 100, 2)
    targets = plane.at(np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2))
    traces.append({**_marks(targets, "", opacity=0), "hoverinfo": "none"})
    for trace in traces:  # a click would otherwise dim every other point
        if trace.get("mode") == "markers":
            trace["unselected"] = {"marker": {"opacity": trace["marker"].get("opacity", 1)}}
    x, y = (
        axis(_name(name, 36), list(ends), showgrid=False) for name, ends in zip(plane.axes, plane.limits, strict=True)
    )
    return framed(traces, x, y, height, square=plane.square)


def gallery(plane: Plane, panels: Mapping[str, tuple[str, np.ndarray]]) -> go.Figure:
    """Small pictures, three to a row. ``panels`` maps each title to its subtitle and its supports at ``plane.grid``."""
    rows = -(-len(panels) // 3)
    columns = -(-len(panels) // rows)
    side, heading = (150 if rows == 1 else 110), 58  # pixels
    inside = rows * (side + heading) - heading
    traces, titles = [], []
    layout: dict[str, Any] = {"showlegend": False, "margin": {"l": 0, "r": 0, "t": heading, "b": 0}, "dragmode": False}
    for index, (title, (subtitle, supports)) in enumerate(panels.items()):
        row, column = divmod(index, columns)
        n, top = str(index + 1) if index else "", inside - row * (side + heading)
        spans = [column / columns + 0.01, (column + 1) / columns - 0.01], [(top - side) / inside, top / inside]
        for letter, other, span, ends in zip("xy", "yx", spans, plane.limits, strict=True):
            still = {"visible": False, "fixedrange": True}
            layout[f"{letter}axis{n}"] = {"domain": span, "range": list(ends), "anchor": other + n, **still}
        layers = [*regions(plane, supports), *_rows(plane, 5, show_test=False)]
        traces += [{**trace, "xaxis": "x" + n, "yaxis": "y" + n} for trace in layers]
        place = {"x": sum(spans[0]) / 2, "y": spans[1][1], "xref": "paper", "yref": "paper", "showarrow": False}
        titles.append({"text": f"<b>{title}</b><br>{subtitle}", **place, "xanchor": "center", "yanchor": "bottom"})
    return figure(traces, layout.pop("xaxis"), layout.pop("yaxis"), inside + heading, annotations=titles, **layout)
