"""The figures of the lesson on validation: who trains and who tests, bias and spread, and a lucky winner."""

import numpy as np
import plotly.graph_objects as go

from fusion_core.training.splits import SCHEMES
from fusion_lab.figures.theme import GREEN, GREY, PINK, axis, class_marker, named_axis
from fusion_lab.lessons.shared.marks import ACCENT, bars, dots, framed, here, line, tint
from fusion_lab.lessons.validation.arithmetic import BOTH, TESTS, TRAINS, Contest, ManyStudies, OneStudy

_ROLES = {TRAINS: ("Trains", tint(GREY, 0.35)), TESTS: ("Tests", GREEN), BOTH: ("Trains and tests", PINK)}


def who_tests(study: OneStudy) -> go.Figure:
    """One line of cells for each split, under a line that shows each row's class."""
    splits, rows = study.roles.shape
    colours = ["rgba(0,0,0,0)", *(colour for _, colour in _ROLES.values())]
    cells = {
        "type": "heatmap",
        "z": study.roles,
        "x0": 1,
        "y0": 1,
        "dx": 1,
        "dy": 1,
        "zmin": 0,
        "zmax": BOTH,
        "colorscale": [[role / BOTH, colour] for role, colour in enumerate(colours)],
        "showscale": False,
        "hoverinfo": "skip",
        "xgap": 2,
        "ygap": 2,
    }
    traces = [cells]
    top = 0.5 - max(0.4, splits / 25)
    for k, name in enumerate(("Sick", "Healthy")):
        own = np.flatnonzero(study.labels == k) + 1
        traces.append(dots(own, np.full(len(own), top), name, size=10, **class_marker(k)))
    for role, (name, colour) in _ROLES.items():
        if (study.roles == role).any():
            traces.append(dots([None], [None], name, symbol="square", size=14, color=colour))
    split, row = np.nonzero(study.wrong)
    traces.append(
        dots(row + 1, split + 1, "Mistake", symbol="x", size=10, color="black", line={"color": "white", "width": 1})
    )
    y = axis(
        "Split", [splits + 0.5, 2 * top - 0.5], showgrid=False, tickvals=np.arange(1, splits + 1, 1 + splits // 11)
    )
    return framed(traces, axis("Patient", [0.4, rows + 0.6], showgrid=False), y, min(370, 170 + 40 * splits))


def estimates(studies: ManyStudies) -> go.Figure:
    """Every study's estimate as a dot, scattered a little so that equal ones show."""
    errors = np.array(list(studies.estimates.values()))
    places = np.arange(len(errors))
    scatter = places[:, None] + np.random.default_rng(0).uniform(-0.3, 0.3, errors.shape)
    traces = [
        dots(errors.ravel(), scatter.ravel(), "One study", color=tint(GREEN, 0.45), size=6),
        line([studies.true_error] * 2, [-0.5, len(errors) - 0.5], GREY, "True error", dash="dash"),
        here(studies.table()["Mean estimate"].tolist(), places.tolist(), "Mean"),
    ]
    y = named_axis([SCHEMES[key].label for key in studies.estimates], wrap=14, autorange="reversed")
    return framed(traces, axis("Estimated error"), y)


def contest_scores(contest: Contest) -> go.Figure:
    counts = contest.table()
    top = counts["Candidates"].max() * 1.08
    traces = [
        bars(counts["Accuracy"], counts["Candidates"], tint(GREY, 0.6), width=0.9 / contest.rows),
        line([contest.best / contest.rows] * 2, [0, top], ACCENT, "The winner", width=4),
        line([contest.winner_again / contest.rows] * 2, [0, top], GREEN, "The winner on fresh rows", dash="dash"),
    ]
    y = axis("Candidates", [0, top], dtick=1 if top < 8 else None)
    return framed(traces, axis("Accuracy", [0, 1.03], tickformat=".0%"), y)
