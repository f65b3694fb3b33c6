"""The figures of the lesson on thresholds: score distributions, the ROC curve and predictive values."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from fusion_lab.figures.theme import GREEN, PINK, axis, class_marker, guide
from fusion_lab.lessons.roc.arithmetic import CLASSES, SCORES, Screening
from fusion_lab.lessons.shared.marks import ACCENT, framed, here, line, tint

_HEIGHT = 290


def distributions(test: Screening) -> go.Figure:
    """Both classes' scores to scale, shaded where the test is positive."""
    heights, positive = test.people_per_point(), np.greater_equal(SCORES, test.threshold)
    traces = []
    for k, (name, dash) in enumerate(zip(CLASSES, ("solid", "dash"), strict=True)):
        colour = class_marker(k)["color"]
        shade = line(
            SCORES[positive], heights[positive, k], colour, width=0, fill="tozeroy", fillcolor=tint(colour, 0.3)
        )
        traces += [shade, line(SCORES, heights[:, k], colour, name, dash=dash)]
    top = 1.15 * heights.max()
    traces.append(line([test.threshold] * 2, [0, top], ACCENT, width=4))
    words, anchor = ("positive →", "left") if test.threshold < 75 else ("← negative", "right")
    label = {
        "x": test.threshold,
        "y": top,
        "text": f" {words} ",
        "xanchor": anchor,
        "yanchor": "top",
        "showarrow": False,
    }
    return framed(traces, axis("Score", [0, 100]), axis("People", [0, top]), _HEIGHT, annotations=[label])


def roc(test: Screening) -> go.Figure:
    found, alarmed = test.positive_rates(SCORES).T
    now = test.positive_rates(test.threshold)
    traces = [
        guide([0, 1], [0, 1]),
        line(alarmed, found, GREEN, f"ROC curve, AUC {test.auc:.3f}"),
        here(now[1:], now[:1]),
    ]
    x, y = (axis(title, [-0.05, 1.05], dtick=0.5) for title in ("1 − specificity", "Sensitivity"))
    return framed(traces, x, y, _HEIGHT, square=True, showlegend=True)


def predictive_curves(values: pd.DataFrame, prevalence: float) -> go.Figure:
    shares, positive, negative = (values[column] for column in values)
    now = values[np.isclose(shares, prevalence)].iloc[0]
    traces = [
        line(shares, positive, GREEN, "Positive (PPV)"),
        line(shares, negative, PINK, "Negative (NPV)", dash="dash"),
        here([prevalence] * 2, now.iloc[1:].tolist()),
    ]
    x, y = (axis(title, [-0.03, 1.03], tickformat=".0%") for title in ("Prevalence", "Predictive value"))
    return framed(traces, x, y, 370)
