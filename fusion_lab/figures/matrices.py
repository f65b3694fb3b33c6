"""Confusion matrices, decision profiles and templates."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from fusion_lab.figures.theme import heatmap, literal, named_axis, titled
from fusion_lab.wording import count_text


def confusion_figure(shares: pd.DataFrame, counts: pd.DataFrame | None, title: str) -> go.Figure:
    """Shaded by the share of each true class. It prints ``counts``, or without them the shares."""
    classes = list(shares.index)
    shown = shares.map(lambda share: "undefined" if np.isnan(share) else f"{share:.1%}")
    text = shown if counts is None else counts.map(count_text)
    rows, columns = named_axis(classes, "True class", 14), named_axis(classes, "Predicted class", 14)
    return heatmap(shares.to_numpy(), rows, columns, text=text.to_numpy(), **titled(title))


def profile_figure(
    supports: np.ndarray, members: Sequence[str], classes: Sequence[str], title: tuple[str, str], signed: bool = False
) -> go.Figure:
    """A profile or a template ``[members, classes]``, or with ``signed`` the difference of two, under two lines."""
    rows, columns = named_axis(members, wrap=14), named_axis(classes, "Support for", 12)
    heading = titled(*title, width=30 if len(classes) <= 3 else 52)
    height = 90 + heading["margin"]["t"] + 40 * len(members)
    digits = 3 if len(classes) <= 3 else 2
    return heatmap(supports, rows, columns, (-1 if signed else 0, 1), digits=digits, height=height, **heading)


def template_figures(
    templates: np.ndarray, members: Sequence[str], classes: Sequence[str], shown: Sequence[int]
) -> list[go.Figure]:
    """The templates of the ``shown`` classes, then the first of them less the second."""
    figures = [profile_figure(templates[k], members, classes, ("Template of", f'"{classes[k]}"')) for k in shown]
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
    return heatmap(counts / counts.sum(), rows, columns, text=text, height=280)
