"""Calibration, decision and precision-recall curves."""

from collections.abc import Sequence

import numpy as np
import plotly.graph_objects as go

from fusion_core.analysis.results import Curve
from fusion_lab.figures.styles import Styles, line
from fusion_lab.figures.theme import axis, figure, guide, literal

_UNIT = (-0.02, 1.02)


def calibration_figure(curves: Sequence[Curve], styles: Styles, positive: str) -> go.Figure:
    traces = [*(line(curve, styles, every_point=True) for curve in curves), guide([0, 1], [0, 1], "Perfect")]
    x = axis(literal(f'Predicted risk of "{positive}"', 45), _UNIT)
    return figure(traces, x, axis("Share observed", _UNIT), height=430, square=True)


def decision_figure(curves: Sequence[Curve], treat_all: np.ndarray, styles: Styles, positive: str) -> go.Figure:
    thresholds, most = curves[0].x, max(float(treat_all[0]), *(curve.y.max() for curve in curves), 0.01)
    guides = [guide(thresholds.tolist(), treat_all.tolist(), "Treat all", "dash"), guide([0, 1], [0, 0], "Treat none")]
    x = axis(literal(f'Risk of "{positive}" from which one would act', 60), (0, 1))
    y = axis("Net benefit", (-0.15 * most, 1.1 * most))
    return figure([*(line(curve, styles) for curve in curves), *guides], x, y, height=430)


def precision_recall_figure(curves: Sequence[Curve], prevalence: float, styles: Styles, positive: str) -> go.Figure:
    traces = [line(curve, styles, "Average precision") for curve in curves]
    x = axis(literal(f'Recall (sensitivity) for "{positive}"', 45), _UNIT)
    guessing = guide([0, 1], [prevalence] * 2, "Guessing")
    return figure([*traces, guessing], x, axis("Precision (PPV)", _UNIT), height=430, square=True)
