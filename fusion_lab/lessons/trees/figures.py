"""The figures of the lesson on decision trees: leaves and cuts on the plane, the gain of every cut, and the diagram."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from fusion_lab.figures.theme import GREEN, GREY, axis, class_marker, literal
from fusion_lab.lessons.shared.marks import ACCENT, Trace, dots, framed, here, line, tint
from fusion_lab.lessons.shared.picture import REGION_OPACITY, outline
from fusion_lab.lessons.shared.plane import Plane
from fusion_lab.lessons.trees.arithmetic import Node


def boxes(leaves: Iterable[tuple[np.ndarray, int]]) -> list[Trace]:
    """A tree's leaves as rectangles in their classes' colours."""
    corners: dict[int, list] = {}
    for ((left, right), (bottom, top)), k in leaves:
        edge = [(left, bottom), (right, bottom), (right, top), (left, top), (left, bottom), (np.nan, np.nan)]
        corners.setdefault(k, []).extend(edge)
    return [
        outline(
            np.array(edge), GREY, width=1.5, fill="toself", fillcolor=tint(class_marker(k)["color"], REGION_OPACITY)
        )
        for k, edge in corners.items()
    ]


def cut_line(plane: Plane, column: int, cut: float) -> Trace:
    ends = plane.limits.copy()
    ends[column] = cut
    return outline(ends.T, ACCENT, name="Cut", width=4)


def gain_against_cut(curve: pd.DataFrame, name: str, limits: np.ndarray, chosen: tuple[float, float]) -> go.Figure:
    """The gain of every cut of one feature, with the best and the ``chosen`` one marked."""
    best = curve.nlargest(1, "Gain")
    traces = [
        line(curve["Cut"], curve["Gain"], GREEN, "Every cut", width=2.5),
        dots(best["Cut"], best["Gain"], "Best", color=GREEN, size=13, symbol="diamond"),
        here([chosen[0]], [chosen[1]], "Your cut"),
    ]
    return framed(traces, axis(f"Cut on {literal(name[:36])}", list(limits)), axis("Gain", rangemode="tozero"), 205)


def _quoted(*lines: str) -> str:
    """A label that Graphviz shows as typed."""
    cut = (line if len(line) <= 28 else line[:27] + "…" for line in lines)
    return '"' + r"\n".join(line.replace("\\", "\\\\").replace('"', r"\"").replace("&", "&amp;") for line in cut) + '"'


def diagram(root: Node, classes: Sequence[str], path: Sequence[Node], ink: str) -> str:
    """Questions in grey and leaves in their classes' colours, with ``path`` picked out. ``ink`` suits the page."""
    numbers = {node: index for index, (node, _) in enumerate(root.walk())}
    lines = [
        "digraph { bgcolor=transparent; ranksep=0.22; nodesep=0.18; ordering=out;",
        'node [shape=box, style="filled,rounded", fontname=Helvetica, fontsize=13, margin="0.12,0.04", height=0.4];',
        f'edge [fontname=Helvetica, fontsize=13, fontcolor="{ink}", arrowsize=0.6];',
    ]
    for node, index in numbers.items():
        title = f"{node.question.name}?" if node.question else classes[node.label]
        fill, text = ("#E8EAED", "black") if node.question else (class_marker(node.label)["color"], "white")
        label = _quoted(title, ", ".join(map(str, node.counts)))
        lines.append(f'{index} [label={label}, fillcolor="{fill}", fontcolor={text}, {_stroke(node in path)}];')
        for child, answer in zip(node.children, node.question.answers if node.question else (), strict=True):
            lines.append(f"{index} -> {numbers[child]} [label={_quoted(f' {answer} ')}, {_stroke(child in path)}];")
    return "\n".join([*lines, "}"])


def _stroke(taken: bool) -> str:
    return f'color="{ACCENT}", penwidth=3.5' if taken else f'color="{GREY}"'
