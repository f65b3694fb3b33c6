"""Calibration, decision and precision-recall curves."""

from collections.abc import Sequence

import numpy as np
import plotly.graph_objects as go

from fusion_core.analysis.results import Curve
from fusion_lab.figures.styles import Styles, first_on_top, line
from fusion_lab.figures.theme import axis, figure, guide, literal, shortened

_UNIT, _HEIGHT = (-0.02, 1.02), 430
_UNSEEN = 0.02  # a net benefit under this share of the chart's height looks like none


def _round_limit(highest: float) -> float:
    """Where an axis of risks ends, to hold this one."""
    return next((top for top in (0.1, 0.25, 0.5) if highest < top), 1)


def calibration_figure(curves: Sequence[Curve], styles: Styles, outcome: str) -> go.Figure:
    """Up to the highest risk that occurs, so that a rare outcome does not huddle in a corner."""
    highest = max((max(curve.x.max(), curve.y.max()) for curve in curves), default=1)
    limits = np.multiply(_UNIT, _round_limit(highest)).tolist()
    traces = [
        *first_on_top([line(curve, styles, every_point=True, with_intervals=curve is curves[0]) for curve in curves]),
        guide([0, 1], [0, 1], "Perfect"),
    ]
    x = axis(literal(f"Predicted risk of {shortened(outcome, 70)}", 38), limits, tickformat=".0%")
    return figure(traces, x, axis("Share observed", limits, tickformat=".0%"), _HEIGHT, square=True)


def decision_figure(
    curves: Sequence[Curve],
    treat_all: np.ndarray,
    styles: Styles,
    outcome: str,
) -> go.Figure:
    """Up to the last threshold at which any model does visible good or harm."""
    thresholds, most = curves[0].x, np.nanmax([0.01, treat_all[0], *(curve.y.max() for curve in curves)])
    guides = [guide(thresholds.tolist(), treat_all.tolist(), "Treat all", "dash"), guide([0, 1], [0, 0], "Treat none")]
    title = literal(f"Risk of {shortened(outcome, 70)} from which one would act", 60)
    visible = np.any([np.abs(curve.y) > _UNSEEN * most for curve in curves], axis=0)
    x = axis(title, (0, _round_limit(thresholds[visible].max(initial=0))), tickformat=".0%")
    y = axis("Net benefit", (-0.15 * most, 1.1 * most))
    return figure([*first_on_top([line(curve, styles) for curve in curves]), *guides], x, y, _HEIGHT)


def precision_recall_figure(curves: Sequence[Curve], prevalence: float, styles: Styles, outcome: str) -> go.Figure:
    traces = first_on_top([line(curve, styles, "Average precision") for curve in curves])
    x = axis(literal(f"Recall (sensitivity) for {shortened(outcome, 70)}", 45), _UNIT)
    guessing = guide([0, 1], [prevalence] * 2, "Guessing")
    return figure([*traces, guessing], x, axis("Precision (PPV)", _UNIT), _HEIGHT, square=True)
