"""The flow diagram of a paper: boxes down the page, with whoever was left out to the side."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import plotly.graph_objects as go

from fusion_lab.figures.theme import BLUE, GREY, axis, figure, literal

_LINE, _PADDING, _GAP = 19, 14, 26  # pixels
_MAIN, _SIDE = (0.01, 0.56), (0.6, 0.99)


class Stage(NamedTuple):
    """The lines of one box, and those of the box that branches off on the way to it."""

    lines: Sequence[str]
    left_out: Sequence[str] = ()


def flow_figure(stages: Sequence[Stage]) -> go.Figure:
    shapes: list[dict[str, Any]] = []
    notes: list[dict[str, Any]] = []
    stem = sum(_MAIN) / 2

    def box(lines: Sequence[str], across: tuple[float, float], top: float, colour: str) -> float:
        text = "<br>".join(literal(line, round(88 * (across[1] - across[0]))) for line in lines)
        bottom = top + _PADDING + _LINE * (1 + text.count("<br>"))
        corners = {"x0": across[0], "x1": across[1], "y0": top, "y1": bottom}
        shapes.append({"type": "rect", **corners, "line": {"color": colour, "width": 1.5}})
        notes.append({"x": sum(across) / 2, "y": (top + bottom) / 2, "text": text, "showarrow": False})
        return bottom

    def arrow(start: tuple[float, float], end: tuple[float, float]) -> None:
        look = {"arrowhead": 2, "arrowwidth": 1.5, "arrowcolor": GREY, "axref": "x", "ayref": "y", "text": ""}
        notes.append({"ax": start[0], "ay": start[1], "x": end[0], "y": end[1], **look})

    above = box(stages[0].lines, _MAIN, 0, BLUE)
    for stage in stages[1:]:
        top = above + _GAP
        if stage.left_out:
            top = box(stage.left_out, _SIDE, above + _GAP / 2, GREY) + _GAP / 2
            arrow((stem, (above + top) / 2), (_SIDE[0], (above + top) / 2))
        arrow((stem, above), (stem, top))
        above = box(stage.lines, _MAIN, top, BLUE)
    across = (0, 1) if any(stage.left_out for stage in stages) else (stem - 0.5, stem + 0.5)
    x, y = axis("", across, visible=False), axis("", (above + 2, -2), visible=False)
    margin = dict.fromkeys("lrtb", 4)
    return figure([], x, y, height=round(above) + 12, shapes=shapes, annotations=notes, margin=margin)
