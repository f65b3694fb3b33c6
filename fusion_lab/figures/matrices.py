"""Confusion matrices, decision profiles and templates."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from fusion_lab.figures.theme import TALL, heatmap, literal, named_axis, shortened, square_axes, titled
from fusion_lab.wording import count_text

_TWO_CLASSES = [["found", "missed"], ["false alarms", "cleared"]]


def confusion_figure(shares: pd.DataFrame, counts: pd.DataFrame | None, title: str) -> go.Figure:
    """Right cells are blue and wrong ones orange, by their share of the true class. It prints ``counts``, or shares."""
    classes, size = list(shares.index), len(shares)
    shown = shares.map(lambda share: "undefined" if np.isnan(share) else f"{share:.1%}")
    text = (shown if counts is None else counts.map(count_text)).to_numpy()
    # The root lets a small share of mistakes show.
    shades = np.sqrt(shares.to_numpy()) * (1 - 2 * np.eye(size))
    room, height = (22, 370) if size <= 3 else (44, TALL) if size <= 7 else (100, max(TALL, 130 + 26 * size))
    rows, columns = square_axes(classes, room, 12 if size <= 3 else 20, ("True class", "Predicted class"))
    drawn = heatmap(shades, rows, columns, (-1, 1), text, height=height, **titled(shortened(title, 56)))
    if size > 2:
        return drawn
    below = {"showarrow": False, "yshift": -25, "font": {"size": 14, "color": "black"}}
    words = [below | {"x": x, "y": y, "text": _TWO_CLASSES[y][x]} for y, x in np.ndindex(2, 2)]
    longest = max(map(len, text.flat))
    return drawn.update_layout(annotations=words).update_traces(textfont_size=26 if longest <= 6 else 18)


def profile_figure(
    supports: np.ndarray, members: Sequence[str], classes: Sequence[str], title: tuple[str, str], signed: bool = False
) -> go.Figure:
    """A profile or a template ``[members, classes]``, or with ``signed`` the difference of two, under two lines.

    The classes stand above it, so that no number is seen without its name. A member that abstained is blank.
    """
    few, tall = len(classes) <= 3, len(members) > 8
    rows = named_axis([shortened(name, 24 if tall else 36) for name in members], wrap=None if tall else 19)
    most = 20 if len(classes) == 2 else 14
    columns = named_axis(
        [shortened(name, most) for name in classes], wrap=11, side="top", tickangle=0 if len(classes) == 2 else None
    )
    heading = titled(*(shortened(line, 36 if few else 56) for line in title if line), width=60)
    heading["margin"]["t"] += 10 + 18 * (1 + max(name.count("<br>") for name in columns["ticktext"]))
    height = int(np.clip(heading["margin"]["t"] + 56 * len(members), 0, max(TALL, 110 + 22 * len(members))))
    rows["tickfont"] = {"size": 12 if tall else 14}
    return heatmap(supports, rows, columns, (-1 if signed else 0, 1), digits=3 if few else 2, height=height, **heading)


def template_figures(
    templates: np.ndarray, members: Sequence[str], classes: Sequence[str], shown: Sequence[int]
) -> list[go.Figure]:
    """The templates of the ``shown`` classes, then the first of them less the second."""
    figures = [
        profile_figure(templates[k], members, classes, ("Template: a typical", f'"{classes[k]}"')) for k in shown
    ]
    if len(shown) > 1:
        first, second = shown[:2]
        title = "Difference", f'"{classes[first]}" less "{classes[second]}"'
        figures.append(profile_figure(templates[first] - templates[second], members, classes, title, signed=True))
    return figures


def pair_figure(counts: np.ndarray, first: str, second: str) -> go.Figure:
    """The right/wrong table of two members, with the letters that the formulas use."""
    text = np.reshape(
        [f"{letter} = {count_text(count)}" for letter, count in zip("abcd", counts.flat, strict=True)], (2, 2)
    )
    rows, columns = (named_axis(["right", "wrong"], literal(name, 24)) for name in (first, second))
    return heatmap(counts / (counts.sum() or 1), rows, columns, text=text, height=280)
