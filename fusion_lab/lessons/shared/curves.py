"""The lessons' curves and bars: error against k, gain against the cut, and votes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from fusion_lab.figures.theme import GREEN, GREY, PINK, axis, class_marker, guide, heatmap, literal, named_axis
from fusion_lab.lessons.fusion.voting import Jury
from fusion_lab.lessons.shared.marks import ACCENT, Trace, dots, framed, here, line


def error_against_k(errors: pd.DataFrame, k: int) -> go.Figure:
    traces = [
        line(errors["k"], errors["Training error"], GREY, "Training error", dash="dash"),
        line(errors["k"], errors["Test error"], GREEN, "Test error"),
        here([k, k], errors.iloc[k - 1, 1:].tolist(), f"k = {k}"),
    ]
    return framed(traces, axis("Neighbours k"), axis("Error", tickformat=".0%", rangemode="tozero"), 290)


def gain_against_cut(curve: pd.DataFrame, name: str, limits: np.ndarray, chosen: tuple[float, float]) -> go.Figure:
    """The gain of every cut of one feature, with the best and the ``chosen`` one marked."""
    best = curve.nlargest(1, "Gain")
    traces = [
        line(curve["Cut"], curve["Gain"], GREEN, "Every cut", width=2.5),
        dots(best["Cut"], best["Gain"], "Best", color=GREEN, size=13, symbol="diamond"),
        here([chosen[0]], [chosen[1]], "Your cut"),
    ]
    return framed(traces, axis(f"Cut on {literal(name[:36])}", list(limits)), axis("Gain", rangemode="tozero"), 205)


def majority_against_size(by_size: pd.DataFrame, jury: Jury) -> go.Figure:
    sizes = by_size["Base classifiers"]
    traces = [
        guide(sizes.iloc[[0, -1]], [jury.accuracy] * 2, "One alone"),
        line(sizes, by_size["Independent"], GREEN, "Independent", dash="dash" if jury.correlation else "solid"),
        *([line(sizes, by_size["Correlated"], PINK, "Correlated")] if jury.correlation else []),
        here([jury.voters], [jury.majority]),
    ]
    y = axis("Accuracy of the majority", [-0.03 if jury.accuracy < 0.5 else 0.47, 1.03], tickformat=".0%")
    return framed(traces, axis("Base classifiers"), y, 290)


def votes_right(jury: Jury) -> go.Figure:
    """How often each number of voters is right."""
    counts = np.arange(jury.voters + 1)
    sides = (("Majority wrong", counts < jury.needed, GREY), ("Majority right", counts >= jury.needed, GREEN))
    traces = [bars(counts[side], jury.chances[side], colour, name) for name, side, colour in sides]
    x = axis("Base classifiers that are right", dtick=1 + jury.voters // 12)
    return framed(traces, x, axis("Share of rows", tickformat=".0%"), 290, barmode="overlay")


def bars(x: object, y: object, colour: object = ACCENT, name: str = "", **more: object) -> Trace:
    look = {"marker": {"color": colour}, "name": name, "showlegend": bool(name), "hoverinfo": "skip"}
    return {"type": "bar", "x": x, "y": y, **look, **more}


def class_supports(classes: Sequence[str], supports: np.ndarray, texts: Sequence[str]) -> go.Figure:
    colours = [class_marker(k)["color"] for k in range(len(classes))]
    printed: dict[str, Any] = {
        "text": list(texts),
        "textposition": "outside",
        "cliponaxis": False,
        "textfont": {"size": 16},
    }
    trace = bars(np.arange(len(classes)), supports, colours, **printed)
    y = axis("Support", [1.4 * min(0, supports.min()), 1.15 * max(0, supports.max()) or 1], showticklabels=False)
    return framed([trace], named_axis(classes), {**y, "showgrid": False}, 150, margin={"l": 0, "r": 0, "t": 10, "b": 0})


def four_counts(
    counts: np.ndarray, shades: np.ndarray, names: Sequence[str], rows: Sequence[str], columns: Sequence[str]
) -> go.Figure:
    """A two-by-two table of counts, each under its name, shaded by ``shades`` from 0 to 1."""
    text = np.reshape(
        [f"{name.replace(' ', '<br>', 1)}<br><b>{count:,}</b>" for name, count in zip(names, counts.flat, strict=True)],
        (2, 2),
    )
    return heatmap(shades, named_axis(rows, wrap=10), named_axis(columns, wrap=10, side="top"), text=text, height=290)
