"""Why this patient? Shapley contributions as steps from a baseline to the patient's risk."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from fusion_core.metrics.intervals import decimal
from fusion_core.study.contributions import OTHERS, Contributions
from fusion_lab.figures.theme import BLUE, GREY, ORANGE, axis, figure, literal, named_axis, shortened

MOST_STEPS = 7


def contribution_steps(
    found: Contributions, start: str, values: Mapping[str, str], label_of: Callable[[str], str] = str
) -> pd.DataFrame:
    """The first row's ``step``, its ``change`` and the ``risk`` so far, in per cent. The smallest are taken together.

    It is the running risk that is rounded, so the changes add up as printed. ``values`` are the patient's, as text.
    """
    parts = found.values.iloc[0]
    order = parts.drop(OTHERS, errors="ignore").abs().sort_values(ascending=False, kind="stable").index
    shown = list(order if len(parts) <= MOST_STEPS + 1 else order[:MOST_STEPS])
    names = [
        shortened(label_of(name), 30) + (f": {shortened(values[name], 14)}" if name in values else "") for name in shown
    ]
    changes = parts[shown].tolist()
    if len(rest := parts.drop(shown)):
        names, changes = [*names, "All the others"], [*changes, rest.sum()]
    risks = (100 * np.cumsum([found.baseline.iloc[0], *changes])).round(1)
    return pd.DataFrame({"step": [start, *names], "change": np.append(np.nan, np.diff(risks).round(1)), "risk": risks})


def contributions_figure(steps: pd.DataFrame, outcome: str) -> go.Figure:
    """``contribution_steps`` as bars, each starting where the last ended. ``outcome`` is the class, as it is read."""
    risks, changes, last = steps["risk"].tolist(), steps["change"].tolist()[1:], len(steps)
    words = {"textfont": {"size": 15}, "cliponaxis": False, "hoverinfo": "skip"}
    path = {"x": np.repeat(risks, 2), "y": np.repeat(range(last + 1), 2)[1:-1], "mode": "lines"}
    bars = {
        "type": "bar",
        "orientation": "h",
        "base": risks[:-1],
        "x": changes,
        "y": list(range(1, last)),
        "width": 0.6,
        "marker": {"color": [ORANGE if change > 0 else BLUE for change in changes]},
        "text": [decimal(change, 1, "+") for change in changes],
        "textposition": "outside",
        "constraintext": "none",
    }
    ends = {
        "x": [risks[0], risks[-1]],
        "y": [0, last],
        "mode": "markers+text",
        "marker": {"color": GREY, "size": 13, "symbol": ["circle", "diamond"]},
        "text": [f"{risks[0]:.1f}%", f"{risks[-1]:.1f}%"],
        "textposition": "middle right",
    }
    line = {"line": {"color": GREY, "width": 1, "dash": "dot"}, "hoverinfo": "skip", "zorder": -1}
    low, high = min(risks), max(risks)
    room = 0.22 * max(high - low, 2)
    apart = next(step for step in (1, 2, 5, 10, 20, 25) if high - low <= 4 * step or step == 25)
    ticks = list(range(0, 101, apart))
    x = axis(
        literal(f"Risk of {outcome}", 45), (low - room, high + room), tickvals=ticks, ticksuffix="%", showgrid=True
    )
    y = named_axis([*steps["step"], "Predicted"], range=(last + 0.5, -0.5))
    layout: dict[str, Any] = {"showlegend": False, "margin": {"l": 10, "r": 40, "t": 5, "b": 10}}
    return figure([path | line, bars | words, ends | words], x, y, height=70 + 27 * (last + 1), **layout)
