"""The critical-difference diagram (Demšar, 2006), with a line for each model so that long names never collide."""

import numpy as np
import plotly.graph_objects as go

from fusion_core.study.ranks import Ranks
from fusion_lab.figures.theme import BLUE, GREY, ORANGE, axis, figure, named_axis

CAPTION = (
    "Each table ranks the models, and each point is a model's mean rank: further left is better. Circles are fusions "
    "and squares single models. A thick bar joins models that were not shown to differ."
)
_LOOKS = {True: {"color": BLUE, "symbol": "circle"}, False: {"color": ORANGE, "symbol": "square"}}
_BAR_PITCH = 0.45


def critical_difference_figure(ranks: Ranks) -> go.Figure:
    table, tested = ranks.table, not np.isnan(ranks.critical_difference)
    count, means, groups = len(table), table["mean_rank"], ranks.groups if tested else []
    places = dict(zip(table.index, range(count), strict=True))
    levels = [count + _BAR_PITCH * at for at in range(len(groups))]

    def line(x: list[float], y: list[float], **look: object) -> dict[str, object]:
        return {"type": "scatter", "mode": "lines", "x": x, "y": y, "line": look, "hoverinfo": "skip"}

    traces = []
    for key, place in places.items():
        if reached := [level for level, group in zip(levels, groups, strict=True) if key in group]:
            traces.append(line([means[key]] * 2, [place, reached[-1]], color=GREY, width=1, dash="dot"))
    for level, group in zip(levels, groups, strict=True):
        traces.append(line([means[group[0]] - 0.04, means[group[-1]] + 0.04], [level] * 2, color=GREY, width=6))
    for fused, look in _LOOKS.items():
        chosen = means[(table["kind"] == "fusion") == fused]
        points = {"x": chosen.tolist(), "y": [places[key] for key in chosen.index], "marker": {**look, "size": 12}}
        words = {"text": [f"{rank:.2f}" for rank in chosen], "textposition": "middle right", "hoverinfo": "skip"}
        if len(chosen):
            traces.append({"type": "scatter", "mode": "markers+text", **points, **words})

    y, reach = named_axis(table["label"].tolist(), fixedrange=True), float(count)
    if groups:
        y["tickvals"].append(np.mean(levels))
        y["ticktext"].append("Not shown to differ")
    if tested:
        reach = max(reach, 1 + ranks.critical_difference)
        ruler = line([1, 1 + ranks.critical_difference], [-1, -1], color=GREY, width=2)
        traces.append({**ruler, "mode": "lines+markers", "marker": {"symbol": "diamond", "size": 7}})
        y["tickvals"].append(-1)
        y["ticktext"].append(f"Critical difference, {ranks.critical_difference:.2f}")
    y["range"] = [max([count - 1, *levels]) + 0.6, -0.6 - tested]
    ticks = list(range(1, count + 1, 1 + count // 16))
    x = axis("Mean rank (1 is best)", [0.8, reach * 1.1 + 0.2], tickvals=ticks, fixedrange=True)
    lines = y["range"][0] - y["range"][1]
    return figure(traces, x, y, int(90 + lines * max(21, min(40, 370 / lines))), showlegend=False)
