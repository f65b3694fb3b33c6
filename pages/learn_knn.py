"""Lesson: how the k nearest neighbours vote."""

import streamlit as st

from fusion_core.figures.lessons.curves import error_against_k
from fusion_core.figures.lessons.playground import ball, picture, regions
from fusion_core.lessons.neighbours import MOST_K, Neighbours
from fusion_core.ui.display import chart, csv_download, table
from fusion_core.ui.lessons.controls import control_row, slider, steps, switch, views
from fusion_core.ui.lessons.playground import Playground, data_menu, playground
from fusion_core.ui.lessons.teaching import ending, scores, worked
from fusion_core.ui.shell import ensure
from fusion_core.ui.text import note, say

ensure()


def choose_k() -> int:
    return slider("Neighbours k", "k", (1, MOST_K, 1), 7, "How many of the nearest training rows vote.")


def set_up() -> tuple[Playground, Neighbours]:
    with control_row():
        source, k = data_menu("Moons"), choose_k()
        vote = switch("Vote", "vote", ("Plain", "Weighted"), "Weighted: each vote counts 1 / distance.")
        units = switch("Units", "units", ("Raw", "Standardised"), "Standardised: in standard deviations.")
        ground = playground(source)
    model = Neighbours(ground.plane, k, vote == "Weighted", units == "Standardised")
    if model.k < k:
        say(f"There are only {len(ground.plane.train)} training rows, so k is {model.k}.", "caption")
    return ground, model


def voting() -> None:
    ground, model = set_up()
    plane, near = ground.plane, model.around(ground.case)
    left, right = st.columns(2)
    with left:
        ground.show([*regions(plane, model.supports(plane.grid)), *ball(near)])
    with right:
        scores(*plane.scores(model.supports))
        votes = ("Plain vote:", near.vote_working(False)), ("Weighted vote:", near.vote_working(True))
        worked([("Distance to the nearest:", near.distance_working()), *votes])
        hints = {"Distance": "Euclidean: in a straight line to the new case.", "Weight": "1 / distance."}
        table(near.table(), "neighbours", hints, height=min(7, model.k) * 26 + 38, row_height=26)
    fewer = max(1, model.k - 2)
    nearer = Neighbours(plane, fewer, False, model.standardised).around(ground.case)
    ending(
        "Click where the classes meet, until the plain and the weighted vote disagree. Then set k to 1 and add one "
        "point deep inside the other class. At which k does its island vanish?",
        f"Read the table of neighbours. What would the plain vote say with k = {fewer}?",
        f"Only the nearest {fewer} would count. {nearer.vote_working(False)}",
    )


def choosing_k() -> None:
    ground, model = set_up()
    plane, errors = ground.plane, model.errors()
    left, right = st.columns(2)
    with left:
        ground.show(regions(plane, model.supports(plane.grid)))
    with right:
        scores(*plane.scores(model.supports))
        chart(error_against_k(errors, model.k), "error_against_k")
    csv_download(errors, "error_against_k")
    lowest = errors.loc[errors["Test error"].idxmin()]
    ending(
        "Slide k from 1 to 50. A small k copies the noise, and a large k blurs the shape. Then weight the vote: why "
        "does the training error vanish at every k?",
        f"The test error is lowest at k = {lowest['k']:.0f}, where it is {lowest['Test error']:.1%}. May you choose "
        "that k and report that error?",
        f"No. It is the luckiest of {len(errors)} tries on the same test rows, so it flatters. Choose k by "
        "cross-validation on the training rows, and test once.",
    )


def scaling() -> None:
    with control_row():
        source, k = data_menu("Moons"), choose_k()
        hint = "The same feature in a smaller unit, as when metres become centimetres."
        factor = steps("Multiply the upright feature by", "stretch", (1, 2, 5, 10, 100, 1000), 10, hint)
        ground = playground(source)
    if ground.problem:
        note(ground.problem, "warning")
    plane = ground.plane.stretched(factor)
    case = plane.at(ground.case_percent)
    raw, standard = (Neighbours(plane, k, False, standardised) for standardised in (False, True))
    for column, model, name in zip(st.columns(2), (raw, standard), ("Raw", "Standardised"), strict=True):
        with column:
            near = model.around(case)
            scores(*plane.scores(model.supports), of=f"{name}: ")
            layers = [*regions(plane, model.supports(plane.grid)), *ball(near)]
            chart(picture(plane, layers, case, ground.show_test, 330), f"{name.lower()}_units")
            worked([("Distance to the nearest:", near.distance_working())])
    ending(
        "Raise the multiplier. The rows have not changed, yet in raw units the ball flattens and the regions turn "
        "into stripes. Standardising divides each feature by its standard deviation in the training rows.",
        f"The standard deviations are {standard.unit[0]:.3g} across and {standard.unit[1]:.3g} up. In raw units, what "
        "share of a typical squared distance comes from the upright feature?",
        f"Squared gaps grow with the variance, so {standard.unit[1]:.3g}² / ({standard.unit[0]:.3g}² + "
        f"{standard.unit[1]:.3g}²) = {raw.upright_share():.1%}. Standardised, it is {standard.upright_share():.0%}.",
    )


views({"Vote": voting, "Choose k": choosing_k, "Scaling": scaling})
