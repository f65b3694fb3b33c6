"""The three views of the lesson on nearest neighbours."""

from dataclasses import replace

import streamlit as st

from fusion_core.fusion.working import short
from fusion_lab.lessons.knn.arithmetic import MOST_K, Neighbours
from fusion_lab.lessons.knn.figures import ball, error_against_k
from fusion_lab.lessons.shared.controls import slider, steps, switch
from fusion_lab.lessons.shared.notation import per_cent
from fusion_lab.lessons.shared.picture import regions
from fusion_lab.lessons.shared.playground import Playground, data_menu, playground
from fusion_lab.lessons.shared.teaching import ending, measurements, opening, scores, worked
from fusion_lab.text.phrases import weighted_count
from fusion_lab.ui.widgets.controls import row
from fusion_lab.ui.widgets.display import chart, csv_download
from fusion_lab.ui.widgets.text import say


def _choose_k() -> int:
    return slider("Neighbours k", "k", 1, MOST_K, 7, "How many of the nearest training rows vote.")


def _set_up() -> tuple[Playground, Neighbours]:
    with row("top"):
        data, k = data_menu("Moons"), _choose_k()
        vote = switch("Vote", "vote", ("Plain", "Weighted"), "Weighted: each vote counts 1 / distance.")
        units = switch("Units", "units", ("Raw", "Standardised"), "Standardised: in standard deviations.")
        ground = playground(data)
    model = Neighbours(ground.plane, k, vote == "Weighted", units == "Standardised")
    if model.k < k:
        say(f"There are only {len(ground.plane.train)} training rows, so k is {model.k}.", "caption")
    return ground, model


def voting() -> None:
    ground, model = _set_up()
    plane, near = ground.plane, model.around(ground.case)
    voters = f"{model.k} nearest rows vote" if model.k > 1 else "nearest row votes"
    left, right = opening(f"The {voters} on the new case (★): {near.outcome(model.weighted)}.")
    with left:
        ground.show([*regions(plane, model.grid_supports()), *ball(near)])
    with right:
        scores(*plane.scores(model.supports))
        votes = ("Plain vote:", near.vote_working(False)), ("Weighted vote:", near.vote_working(True))
        worked([("Distance to the nearest:", near.distance_working()), *votes])
        hints = {"Distance": "Euclidean: in a straight line to the new case.", "Weight": "1 / distance."}
        measurements(near.table(), "neighbours", hints, height=min(7, model.k) * 26 + 38)
    fewer = max(1, model.k - 2)
    nearer = Neighbours(plane, fewer, False, model.standardised).around(ground.case)
    ending(
        "To classify a new case, find the k training rows nearest to it and let them vote. They lie in the ball. The "
        "colour of a region is what the vote would say anywhere in it.",
        "Click where the classes meet, until the plain and the weighted vote disagree. Then set k to 1 and add one "
        "point deep inside the other class. At which k does its island vanish?",
        f"Read the table of neighbours. What would the plain vote say with k = {fewer}?",
        f"Only the nearest {fewer} would count. {nearer.vote_working(False)}",
    )


def choosing_k() -> None:
    ground, model = _set_up()
    plane, errors = ground.plane, model.errors()
    training, test = plane.scores(model.supports)
    forgotten, wrong = training.rows - training.right, test.rows - test.right
    left, right = opening(
        f"With k = {model.k} it gets {forgotten} training and {weighted_count(wrong, 'test row')} wrong."
    )
    with left:
        ground.show(regions(plane, model.grid_supports()))
    with right:
        scores(training, test)
        chart(error_against_k(errors, model.k), "error_against_k")
        worked([(f"Test error at k = {model.k}:", f"{wrong} / {test.rows} = {per_cent(wrong / test.rows)}")])
    csv_download(errors, "error_against_k")
    lowest = errors.loc[errors["Test error"].idxmin()]
    ending(
        "A small k copies the noise, and a large k blurs the shape. The training error cannot choose between them, "
        "because each training row is its own nearest neighbour.",
        "Slide k from 1 to 50. Then weight the vote: why does the training error vanish at every k?",
        f"The test error is lowest at k = {lowest['k']:.0f}, where it is {per_cent(lowest['Test error'])}. "
        "May you choose that k and report that error?",
        f"No. It is the luckiest of {len(errors)} tries on the same test rows, so it flatters. Choose k by "
        "cross-validation on the training rows, and test once.",
    )


def scaling() -> None:
    with row("top"):
        data, k = data_menu("Moons"), _choose_k()
        hint = "The same feature in a smaller unit, as when metres become centimetres."
        factor = steps("Multiply the upright feature by", "stretch", (1, 2, 5, 10, 100, 1000), 10, hint)
        ground = playground(data)
    plane = ground.plane.stretched(factor)
    ground = replace(ground, plane=plane)
    raw, standard = (Neighbours(plane, k, False, standardised) for standardised in (False, True))
    say(f"In raw units, the upright feature makes up {per_cent(raw.upright_share())} of a squared distance.", "verdict")
    for column, model, name in zip(st.columns(2), (raw, standard), ("Raw", "Standardised"), strict=True):
        with column:
            near = model.around(ground.case)
            scores(*plane.scores(model.supports), of=f"{name}: ")
            ground.draw([*regions(plane, model.grid_supports()), *ball(near)], f"{name.lower()}_units", 280)
            worked([("Distance to the nearest:", near.distance_working())])
    ground.click_bar()
    across, up = (short(spread, 3) for spread in plane.scaler.var_**0.5)
    ending(
        "A distance adds up the gaps in all features, so the feature with the largest numbers decides who is near. "
        "Standardising divides each feature by its standard deviation in the training rows, which gives each a say.",
        "Raise the multiplier. The rows have not changed, so why do the raw regions turn into stripes?",
        f"The standard deviations are {across} across and {up} up. How does the upright feature's share of a "
        "typical squared distance follow from them?",
        f"Squared gaps grow with the variance, so {raw.share_working()}. "
        f"Standardised, it is {standard.upright_share():.0%}.",
    )
