"""Confusion matrices, decision profiles and templates."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from fusion_core.analysis.templates import clearest_members
from fusion_core.fusion.rule import number
from fusion_core.tables.labels import OutcomeWords, is_bare
from fusion_lab.figures.theme import (
    TALL,
    fits,
    heatmap,
    literal,
    named_axis,
    shortened,
    square_axes,
    titled,
    told_apart,
)
from fusion_lab.text.decisions import Decision
from fusion_lab.text.phrases import count_text

_TWO_CLASSES = [["found", "missed"], ["false alarms", "cleared"]]
MOST_TEMPLATES = 6


def _short(classes: Sequence[str]) -> bool:
    """Whether the classes can head their columns in a third of the page."""
    return len(classes) <= 3 and fits(classes, 22 // len(classes), 2)


def matrices_across(classes: Sequence[str]) -> int:
    """How many matrices with a column for each class fit side by side."""
    return 3 if _short(classes) else 2 if len(classes) <= 7 else 1


def confusion_figure(shares: pd.DataFrame, counts: pd.DataFrame | None, title: str, words: OutcomeWords) -> go.Figure:
    """Right cells are blue and wrong ones orange, by their share of the true class. It prints ``counts``, or shares."""
    classes, size = words.names, len(shares)
    shown = shares.map(lambda share: "undefined" if np.isnan(share) else f"{share:.1%}")
    if counts is not None:
        shown = counts.map("≈{:,.0f}".format if words.by_horizon else count_text)
    text = shown.to_numpy()
    # The root lets a small share of mistakes show.
    shades = np.sqrt(shares.to_numpy()) * (1 - 2 * np.eye(size))
    short, height = _short(classes), 420 if size <= 3 else TALL if size <= 7 else max(TALL, 130 + 26 * size)
    room = 22 if short else 36 if size <= 7 else 100
    if words.by_horizon and not short:
        classes, short, room = ("event", "no event"), True, 22
        title = f"{title}: {words.names[0]}"
    what = literal(f'"{shortened(words.column, 18)}"') if any(map(is_bare, classes)) else "class"
    titles = (f"Truly, {words.by_horizon}", "Predicted") if words.by_horizon else (f"True {what}", f"Predicted {what}")
    rows, columns = square_axes(classes, room, 12 if short else 22, titles)
    if words.by_horizon:
        title += ", estimated"
    heading = titled(shortened(title, 56), width=34 if short else 56)
    meta = None if short else {"names": told_apart(classes, 26)}
    drawn = heatmap(shades, rows, columns, (-1, 1), text, height=height, meta=meta, **heading)
    if size > 2:
        return drawn
    below = {"showarrow": False, "yshift": -25, "font": {"size": 14, "color": "black"}}
    cells = [below | {"x": x, "y": y, "text": _TWO_CLASSES[y][x]} for y, x in np.ndindex(2, 2)]
    longest = max(map(len, text.flat))
    return drawn.update_layout(annotations=cells).update_traces(textfont_size=26 if longest <= 6 else 18)


def profile_figure(
    supports: np.ndarray,
    members: Sequence[str],
    classes: Sequence[str],
    title: tuple[str, str],
    line: int = 56,
    most: int = TALL,
) -> go.Figure:
    """A profile or a template ``[members, classes]``, under two lines.

    The classes stand above it, so that no number is seen without its name. A member that abstained is blank.
    ``line`` is the most pixels for a member, and ``most`` for the whole as long as the names can still be read.
    """
    tall = len(members) > 8
    wrap = None if len(members) > 12 or (tall and fits(members, 24, 1)) else 12 if fits(members, 12, 2) else 19
    rows = named_axis(
        [_unbroken(shortened(name, 36), wrap) if wrap else shortened(name, 24) for name in members], wrap=wrap
    )
    each = {3: 22, 2: 40, 1: 100}[matrices_across(classes)] // len(classes)
    if fits(names := told_apart(classes, 2 * each + 4), each, 3):
        columns = named_axis(names, wrap=each, side="top", tickangle=0, tickfont={"size": 12})
        if fits(names, each - 2, 1):
            columns["tickfont"] = {"size": 14}
        headroom = 18 * (1 + max(name.count("<br>") for name in columns["ticktext"]))
    else:
        names = told_apart(classes, 18)
        columns = named_axis(names, side="top", tickangle=-40)
        columns["tickfont"], headroom = {"size": 13}, 18 + 4 * max(map(len, names))
    heading = titled(*(shortened(line, 36 if _short(classes) else 56) for line in title if line), width=60)
    heading["margin"]["t"] += 10 + headroom
    top, lines = heading["margin"]["t"] + 10, 1 + max(name.count("<br>") for name in rows["ticktext"])
    height = int(np.clip(most, top + max(22, 14 * lines) * len(members), top + line * len(members)))
    rows["tickfont"] = {"size": 12 if tall or height - top < 17 * lines * len(members) else 14}
    drawn = heatmap(supports, rows, columns, digits=template_digits(classes), height=height, **heading)
    # Three figures share a projector's width, which leaves a cell about 55 pixels.
    size = 15 if len(classes) > 2 and _short(classes) else 18
    return drawn.update_traces(textfont_size=min(size, drawn.data[0].textfont.size))


def _unbroken(name: str, width: int) -> str:
    """A source's member, which wraps between the source and the classifier if each has room on its line."""
    source, colon, classifier = name.rpartition(": ")
    if colon and len(source) < width >= len(classifier):
        return source + colon + classifier.replace(" ", "\N{NO-BREAK SPACE}")
    return name


def template_figures(
    templates: np.ndarray,
    members: Sequence[str],
    words: OutcomeWords,
    shown: Sequence[int],
    most: int = TALL,
) -> list[go.Figure]:
    """The templates of the ``shown`` classes."""
    classes, names = words.names, told_apart(words.phrases, 50)
    return [
        profile_figure(templates[k], members, classes, ("Template: a typical", names[k]), line=100, most=most)
        for k in shown
    ]


def likeness_figures(
    decision: Decision, templates: np.ndarray, members: Sequence[str], classes: Sequence[str]
) -> list[go.Figure]:
    """One row's profile, then the templates most like it with their similarities. Of many members, the clearest."""
    nearest, names = sorted(np.argsort(-decision.supports, kind="stable")[:MOST_TEMPLATES]), told_apart(classes, 40)
    shown = clearest_members(templates)
    templates, members = templates[:, shown], [members[at] for at in shown]
    figures = [
        profile_figure(decision.profile[shown], members, classes, ("What each classifier said", "(decision profile)"))
    ]
    for k in nearest:
        likeness = f"similarity {number(decision.supports[k])}" + (", the highest" if k == decision.winner else "")
        figures.append(profile_figure(templates[k], members, classes, (f'Template of "{names[k]}"', likeness)))
    return figures


def template_digits(classes: Sequence[str]) -> int:
    return 3 if len(classes) <= 3 else 2


def pair_figure(counts: np.ndarray, first: str, second: str) -> go.Figure:
    """The right/wrong table of two members, with the letters that the formulas use."""
    text = np.reshape(
        [f"{letter} = {count_text(count)}" for letter, count in zip("abcd", counts.flat, strict=True)], (2, 2)
    )
    rows, columns = (named_axis(["right", "wrong"], literal(name, 24)) for name in (first, second))
    return heatmap(counts / (counts.sum() or 1), rows, columns, text=text, height=280)
