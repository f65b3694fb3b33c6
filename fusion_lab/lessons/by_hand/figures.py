"""The figure of the lesson that works every rule by hand: the fused supports."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from fusion_lab.figures.theme import axis, class_marker, named_axis
from fusion_lab.lessons.shared.marks import bars, framed


def class_supports(classes: Sequence[str], supports: np.ndarray, texts: Sequence[str]) -> go.Figure:
    colours = [class_marker(k)["color"] for k in range(len(classes))]
    printed: dict[str, Any] = {
        "text": list(texts),
        "textposition": "outside",
        "cliponaxis": False,
        "textfont": {"size": 16},
    }
    trace = bars(np.arange(len(classes)), supports, colours, **printed)
    y = axis("Fused score", [1.4 * min(0, supports.min()), 1.15 * max(0, supports.max()) or 1], showticklabels=False)
    return framed([trace], named_axis(classes), {**y, "showgrid": False}, 130, margin={"l": 0, "r": 0, "t": 10, "b": 0})
