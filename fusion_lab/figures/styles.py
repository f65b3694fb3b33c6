"""Each model's colour, line and marker. They follow its key, so they are the same on every page and in every study."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np

from fusion_core.analysis.models import AGAINST, EARLY, Model
from fusion_core.analysis.results import FAMILIAR_RULES, Curve
from fusion_core.fusion.rules import DEFAULT_RULES, RECOMMENDED_RULE, RULE_FOR_SOURCES, RULES
from fusion_core.training.members import DEFAULT_MEMBERS, KINDS
from fusion_lab.figures.theme import COLOURS, GREY, SYMBOLS, literal

_RULE_ORDER = tuple(dict.fromkeys((RECOMMENDED_RULE, *FAMILIAR_RULES, *DEFAULT_RULES, *RULES)))
_MEMBER_ORDER = tuple(dict.fromkeys((*DEFAULT_MEMBERS, *KINDS)))


@dataclass(frozen=True)
class Style:
    colour: str
    symbol: str
    dash: str = "solid"
    width: float = 2.8


Styles = Mapping[str, Style]
KIND_STYLES = {
    "fusion": ("Combined", Style(COLOURS[0], "circle")),
    "member": ("Base classifier", Style(COLOURS[1], "square-open")),
    "source": ("Source", Style(COLOURS[2], "diamond")),
    "rival": ("Rival", Style(COLOURS[3], "triangle-up")),
    "reference": ("Reference", Style(GREY, "star")),
}
_REFERENCES = {EARLY: Style(GREY, "hexagon-open", "longdash", 2.4), AGAINST: Style("#A0694B", "x", "dot", 3.2)}


def model_styles(models: Iterable[Model]) -> Styles:
    """Fusions are thick and solid, members thin and dashed, references grey. Give all of a study's models."""
    fusions, members, styles = list(_RULE_ORDER), list(_MEMBER_ORDER), {}
    sources, rivals = count(), count()
    for model in models:
        if model.kind == "reference":
            styles[model.key] = _REFERENCES.get(model.key, Style(GREY, "star", "dashdot", 2.4))
            continue
        if model.kind == "rival":
            place = next(rivals)
            styles[model.key] = Style(COLOURS[(3 + place) % len(COLOURS)], "hexagram", "longdashdot", 2.4)
            continue
        if model.kind == "source":
            place = 1 + next(sources)
            styles[model.key] = Style(COLOURS[1 + (place - 1) % 9], SYMBOLS[place % len(SYMBOLS)], "dash", 2.2)
            continue
        order = fusions if model.kind == "fusion" else members
        if model.key not in order:
            order.append(model.key)
        place = order.index(model.key)
        if model.key == RULE_FOR_SOURCES:  # it takes the blend's place as the headline, and its colour
            styles[model.key] = Style(COLOURS[0], "star-diamond")
            continue
        symbol = SYMBOLS[place % len(SYMBOLS)]
        styles[model.key] = (
            Style(COLOURS[place % len(COLOURS)], symbol)
            if model.kind == "fusion"
            else Style(COLOURS[-1 - place % len(COLOURS)], f"{symbol}-open", "dash", 1.7)
        )
    return styles


def score_styles(keys: Iterable[str]) -> Styles:
    """Existing scores, compared as equals: all solid."""
    return {key: Style(COLOURS[at % len(COLOURS)], SYMBOLS[at % len(SYMBOLS)]) for at, key in enumerate(keys)}


def line(
    curve: Curve, styles: Styles, summary: str = "", every_point: bool = False, with_intervals: bool = False
) -> dict[str, Any]:
    """A model's curve. ``summary`` names the figure that its legend quotes."""
    style, name = styles[curve.model.key], literal(curve.model.label, 34)
    quoted = f"<br>{summary} {curve.summary.text()}" if summary else ""
    bars = {}
    if curve.intervals is not None and with_intervals:
        low, high = np.nan_to_num(curve.intervals.T - curve.y)
        bars["error_y"] = {"array": high, "arrayminus": -low, "color": style.colour, "thickness": 1.5, "width": 3}
    return bars | {
        "type": "scatter",
        "x": curve.x,
        "y": curve.y,
        "mode": "lines+markers",
        "name": name + quoted,
        "line": {"color": style.colour, "dash": style.dash, "width": style.width},
        "marker": {"color": style.colour, "symbol": style.symbol, "size": 8, "maxdisplayed": 0 if every_point else 7},
        "hovertemplate": f"{name}<br>%{{x:.3f}}, %{{y:.3f}}<extra></extra>",
    }


def first_on_top(traces: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    """The same lines, with the first thicker and drawn over the others."""
    return [{**one, "zorder": 1, "line": one["line"] | {"width": one["line"]["width"] + 1.4}} for one in traces[:1]] + [
        *traces[1:]
    ]
