"""What each source adds to a fusion, and to one patient's risk."""

import pandas as pd
import plotly.graph_objects as go

from fusion_core.metrics.intervals import Estimate
from fusion_lab.figures.comparison import dot, dots_figure
from fusion_lab.figures.theme import BLUE, GREY, ORANGE, axis, figure, literal, named_axis
from fusion_lab.text.phrases import percent
from fusion_lab.text.result_tables import step_name


def left_out_figure(left_out: pd.DataFrame) -> go.Figure:
    """A ``left_out_table``. A source whose interval is above zero has a filled dot."""
    dots = [
        dot(
            place,
            Estimate(row.difference, row.low, row.high),
            BLUE,
            "circle" if row.low > 0 else "circle-open",
            row.name,
        )
        for place, row in enumerate(left_out.itertuples())
    ]
    drawn = dots_figure(dots, left_out["name"].tolist(), "AUC that it adds to the other sources", 0)
    return drawn.update_layout(height=110 + 44 * len(dots), xaxis_rangemode="tozero")


def evidence_figure(steps: pd.DataFrame, outcome: str) -> go.Figure:
    """``evidence_steps`` as arrows along the scale of risk. ``outcome`` is the class, as it should be read."""
    traces, before = [], steps["risk"].iloc[0]
    for place, step in enumerate(steps.itertuples()):
        up, still = step.risk >= before, abs(step.risk - before) < 0.002
        colour = (ORANGE if up else BLUE) if step.step == "source" else GREY
        head = "circle" if still else "triangle-right" if up else "triangle-left"
        traces += [
            _segment([before, before, step.risk], [max(place - 1, 0), place, place], color=GREY, width=1, dash="dot"),
            _segment([before, step.risk], [place, place], color=colour, width=6),
            {
                "type": "scatter",
                "x": [step.risk],
                "y": [place],
                "mode": "markers+text",
                "marker": {"color": colour, "symbol": head, "size": 11 if still else 17},
                "text": [percent(step.risk)],
                "textposition": "middle right" if up else "middle left",
                "textfont": {"size": 16},
                "cliponaxis": False,
                "hoverinfo": "skip",
            },
        ]
        before = step.risk
    x = axis(literal(f"Risk of {outcome}", 40), (-0.14, 1.14), tickformat=".0%", tickvals=[0, 0.25, 0.5, 0.75, 1])
    y = named_axis([step_name(step) for step in steps.itertuples()], wrap=22, range=(len(steps) - 0.5, -0.5))
    return figure(traces, x | {"showgrid": True}, y, height=95 + 40 * len(steps), showlegend=False)


def _segment(x: list[float], y: list[int], **line: object) -> dict[str, object]:
    return {"type": "scatter", "x": x, "y": y, "mode": "lines", "line": line, "hoverinfo": "skip"}
