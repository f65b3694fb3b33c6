"""The figure of the lesson on support vector machines: the margin."""

import numpy as np

from fusion_lab.figures.theme import GREY
from fusion_lab.lessons.shared.marks import ACCENT, Trace, dots
from fusion_lab.lessons.shared.picture import contour
from fusion_lab.lessons.shared.plane import Plane


def margin(plane: Plane, decision: np.ndarray, vectors: np.ndarray) -> list[Trace]:
    """The boundary where the decision value at ``plane.grid`` is 0, the margin at ±1, and the support vectors."""
    levels = [
        contour(
            plane,
            decision,
            contours={"type": "constraint", "operation": "=", "value": level},
            line={"color": GREY, "width": 2 if level else 3, "dash": "dash" if level else "solid"},
        )
        for level in (-1, 0, 1)
    ]
    across, up = plane.train[vectors].T
    return [*levels, dots(across, up, "Support vector", symbol="circle-open", size=17, color=ACCENT, line={"width": 2})]
