"""The figures of the lesson on nearest neighbours: the ball around a case, and the error at every k."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from fusion_lab.figures.theme import GREEN, GREY, axis
from fusion_lab.lessons.knn.arithmetic import Neighbourhood
from fusion_lab.lessons.shared.marks import ACCENT, Trace, framed, here, line, tint
from fusion_lab.lessons.shared.picture import outline


def ball(near: Neighbourhood) -> list[Trace]:
    """The ball around a case's neighbours, with a spoke to each."""
    spokes = np.array([end for point in near.points for end in (near.case, point, (np.nan, np.nan))])
    edge = outline(near.ball, ACCENT, width=2.5, fill="toself", fillcolor=tint(ACCENT, 0.12))
    return [edge, outline(spokes, ACCENT, width=1.5)]


def error_against_k(errors: pd.DataFrame, k: int) -> go.Figure:
    traces = [
        line(errors["k"], errors["Training error"], GREY, "Training error", dash="dash"),
        line(errors["k"], errors["Test error"], GREEN, "Test error"),
        here([k, k], errors.iloc[k - 1, 1:].tolist(), f"k = {k}"),
    ]
    return framed(traces, axis("Neighbours k"), axis("Error", tickformat=".0%", rangemode="tozero"), 290)
