"""The pictures of an external validation."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import plotly.graph_objects as go

from fusion_core.analysis.calibration import calibration_curves
from fusion_core.analysis.models import AGAINST
from fusion_core.analysis.results import Curve, Results
from fusion_core.analysis.risk import decision_curves, treat_all
from fusion_core.study.external import ExternalValidation
from fusion_core.tables import Dataset
from fusion_lab.figures.comparison import roc_figure
from fusion_lab.figures.follow_up import FEWEST_FOLLOWED, risk_groups_figure
from fusion_lab.figures.risk import calibration_figure, decision_figure
from fusion_lab.figures.styles import Style, model_styles
from fusion_lab.figures.theme import BLUE, GREY, shortened
from fusion_lab.text import captions
from fusion_lab.text.external_validation import NEW, OWN, group_names
from fusion_lab.text.phrases import with_horizon

_SIDES = {NEW: Style(BLUE, "circle"), OWN: Style(GREY, "square-open", "dash", 1.7)}
_BELOW = {"orientation": "h", "x": 0, "xref": "container", "y": 0, "yref": "container", "yanchor": "bottom"}
_CORNER = {"x": 1, "xanchor": "right", "y": 0.03, "yanchor": "bottom", "bgcolor": "rgba(0,0,0,0)"}
_RISK_GROUPS = (
    "The new patients in groups by predicted risk. Each curve is the share who have had the event so far. "
    "Where the risks hold, it meets the horizon at its diamond, the group's mean predicted risk. Beyond the "
    f"horizon, a curve ends where fewer than {FEWEST_FOLLOWED} are still followed."
)


class Picture(NamedTuple):
    title: str
    caption: str
    figure: go.Figure


def validation_pictures(validation: ExternalValidation, dataset: Dataset, of_class: int = 0) -> dict[str, Picture]:
    """``external_roc``, ``external_calibration``, ``external_risk_groups`` and ``external_decision``.

    The risk groups need follow-up, and the ROC curves new patients with the class and without it.
    """
    new, key = validation.results, validation.model
    outcome = new.words.phrases[of_class]
    keys = [one for one in dict.fromkeys([key, AGAINST]) if one in new.models]
    styles = {**model_styles(new.models.values()), **_SIDES}

    def sides(curves_of: Callable[[Results], list[Curve]]) -> list[Curve]:
        return [
            replace(curve, model=replace(curve.model, key=side, label=side))
            for side, results in ((NEW, new), (OWN, validation.own))
            for curve in curves_of(results)
        ]

    pictures = {}
    if new.roc([key], of_class):
        scores = [_on_new(curve) for curve in new.roc(keys[1:], of_class)]
        curves = sides(lambda results: results.roc([key], of_class))
        curves[1:1] = scores
        drawn = roc_figure(curves, styles, outcome, brief=True)
        pictures["external_roc"] = Picture("ROC curves", captions.ROC, drawn)
    curves = sides(lambda results: calibration_curves(results, [key], of_class))
    drawn = calibration_figure(curves, styles, outcome)
    pictures["external_calibration"] = Picture(
        "Calibration", with_horizon(captions.CALIBRATION, validation.own.by_horizon), drawn
    )
    if validation.cohort.follow_up is not None:
        groups = validation.risk_groups()
        drawn = risk_groups_figure(dict(zip(group_names(groups), groups, strict=True)), dataset)
        pictures["external_risk_groups"] = Picture("Events over time, by predicted risk", _RISK_GROUPS, drawn)
    benefits, everyone = decision_curves(new, keys, of_class), treat_all(new, of_class, keys)
    drawn = decision_figure(benefits, everyone, styles | {key: _SIDES[NEW]}, outcome)
    pictures["external_decision"] = Picture(
        "Decision curve", with_horizon(captions.DECISION_CURVE, validation.own.by_horizon), drawn
    )
    return pictures


def _on_new(curve: Curve) -> Curve:
    return replace(curve, model=replace(curve.model, label=f"Their {shortened(curve.model.label, 24)}"))


def half_width(drawn: go.Figure, height: int) -> go.Figure:
    """A copy that can stand beside another. A square one has its legend in the corner that good curves leave empty."""
    square = drawn.layout.yaxis.scaleanchor is not None
    narrow = go.Figure(drawn).update_layout(height=height, legend=_CORNER if square else _BELOW, legend_font_size=14)
    if square:
        narrow.update_yaxes(constraintoward="bottom").update_xaxes(constraintoward="right")
        narrow.update_traces(showlegend=False, selector={"hoverinfo": "skip"})
    return narrow
