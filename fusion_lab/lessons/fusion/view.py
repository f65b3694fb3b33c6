"""The four views of the lesson on why fusion works."""

from collections.abc import Sequence

import numpy as np
import streamlit as st

from fusion_core.fusion.rule import number
from fusion_core.fusion.supports import decide, tied
from fusion_lab.lessons.fusion.committee import MEMBERS, Committee, described
from fusion_lab.lessons.fusion.evidence import TEST_ROWS, TRAINING_ROWS, agreeing, experiment
from fusion_lab.lessons.fusion.figures import gallery, majority_against_size, two_opinions, votes_right
from fusion_lab.lessons.fusion.voting import MOST_VOTERS, Jury, pair_table
from fusion_lab.lessons.shared.controls import (
    counter,
    menu,
    percent,
    rule_menu,
    several,
    slider,
    spaced,
    steps,
    switch,
)
from fusion_lab.lessons.shared.marks import four_counts
from fusion_lab.lessons.shared.notation import per_cent
from fusion_lab.lessons.shared.picture import regions
from fusion_lab.lessons.shared.plane import Plane
from fusion_lab.lessons.shared.playground import data_menu, playground
from fusion_lab.lessons.shared.teaching import ask_first, ending, opening, predicting, scores, worked
from fusion_lab.ui.state.visitors import workspace
from fusion_lab.ui.widgets.controls import row
from fusion_lab.ui.widgets.display import chart, csv_download, table
from fusion_lab.ui.widgets.text import note, say, wrapped_table

_MOST_MEMBERS = 6
_FIRST_MEMBERS = ["Logistic", "Neighbour", "Tree"]
_CELLS = (
    ("both", "a: Both right", 60, "Rows that both get right."),
    ("first", "b: Only the first", 18, "Rows that the first gets right and the second wrong."),
    ("second", "c: Only the second", 12, "Rows that the second gets right and the first wrong."),
    ("neither", "d: Both wrong", 10, "Rows that both get wrong."),
)


@st.cache_resource(max_entries=64, show_spinner=False)
def _shared_committee(digest: str, names: Sequence[str], _plane: Plane) -> Committee:
    return Committee(_plane, names)


def _committee(plane: Plane, names: Sequence[str]) -> Committee:
    """Trained once for everybody, unless the plane is private: then only this visitor keeps it, until the next."""
    if plane.private:
        return workspace().memo("committee", (plane.digest, tuple(names)), lambda: Committee(plane, names))
    return _shared_committee(plane.digest, names, plane)


def fused_regions() -> None:
    with row("top"):
        data = data_menu("Moons")
        hint = "\n\n".join(f"**{name}.** {described(name)}" for name in MEMBERS)
        names = several("Base classifiers", "members", list(MEMBERS), _FIRST_MEMBERS, hint, _MOST_MEMBERS)
        key, ground = rule_menu("average"), playground(data)
    if len(names) < 2:
        note("Fusion needs two base classifiers or more, so another stands in until you choose one.")
        names = list(dict.fromkeys([*names, *_FIRST_MEMBERS]))[:2]
    plane = ground.plane
    committee = _committee(plane, names)
    rule = committee.fit(key)
    fused, label, best = committee.fused(rule), rule.rule.label, committee.best
    _, fixed, spoilt, _ = committee.right_and_wrong(fused, committee.members[best])

    left, right = opening(f"Fusion corrects {fixed} of {best}'s mistakes on the test rows, and makes {spoilt} new.")
    with left:
        ground.show(regions(plane, fused.grid))
    with right:
        scores(*fused.scores(plane), of="Fused: ")
        panels = {}
        for name, member in committee.members.items():
            training, test = member.scores(plane)
            panels[name] = f"training {per_cent(training.accuracy)}<br>test {per_cent(test.accuracy)}", member.grid
        chart(gallery(plane, panels), "regions_of_the_base_classifiers")
        say(
            f"The large picture is their fusion. {best} did best in cross-validation. A gap of a few rows can be luck.",
            "caption",
        )
    st.subheader("The new case, worked out", anchor=False)
    profile = np.vectorize(lambda value: float(number(value)))(committee.profile(ground.case))  # as it is printed
    rows = ([name, *map(number, row), plane.classes[decide(row)]] for name, row in zip(names, profile, strict=True))
    wrapped_table(["Base classifier", *(f"Probability of {name}" for name in plane.classes), "Vote"], rows)
    lines = [(f"{name}:", step) for name, step in zip(plane.classes, rule.working(profile), strict=True)]
    supports = rule.supports(profile[None])[0]
    decision = plane.classes[decide(supports)] + (" (a tie goes to the first class)" if tied(supports) else "")
    worked([(f"{label}.", rule.rule.explanation), *lines, ("Decision:", decision)])
    csv_download(committee.table(label, fused), "fusion_scores", "Download the scores")
    test_rows, own = len(plane.test), committee.members[best].scores(plane)[1].right
    ending(
        "Each base classifier gives each class a probability, which textbooks call its support, and a fusion rule "
        "turns these into one decision. Each has faults of its own: one is too stiff, another copies the noise. Where "
        "only one goes wrong, the others can outweigh it. Where most go wrong together, averaging and voting cannot "
        "help.",
        "Choose Product and watch a base classifier that only says 0 or 1 take over. Then choose Circles, where "
        "Logistic can only guess. Which rules cope with a useless classifier?",
        f"{best} is right on {own} of the {test_rows} test rows. The fusion corrects {fixed} of its mistakes and "
        f"makes {spoilt} new. Did fusion help here?",
        f"It is right on {own} + {fixed} − {spoilt} = {own + fixed - spoilt} rows, so on these rows it did "
        f"{'better' if fixed > spoilt else 'worse' if fixed < spoilt else 'just as well'}. Try other random draws, "
        "under the last button, before you believe it.",
    )


def majority_vote() -> None:
    with row("top"):
        voters = steps(
            "Base classifiers", "voters", range(1, MOST_VOTERS + 1, 2), 5, "An odd number, so no vote is tied."
        )
        accuracy = percent("Accuracy of each", "accuracy", 30, 95, 70, "How often each is right on its own.")
        hint = "0: they fail independently. 1: they all fail on the same rows."
        jury = Jury(voters, accuracy, steps("Correlation", "correlation", spaced(1, 0.05), 0.0, hint))
    if predicting():
        ask_first(f"Alone, each is right on {accuracy:.0%} of rows. How often is the majority of {voters} right?")
        return
    say(
        f"Alone, each is right on {accuracy:.0%} of rows. "
        f"The majority of {voters} is right on {per_cent(jury.majority)}.",
        "verdict",
    )
    left, right = st.columns(2)
    with left:
        chart(majority_against_size(jury.by_size(), jury), "accuracy_of_the_majority")
    with right:
        chart(votes_right(jury), "number_that_are_right")
    alone, together = jury.working()
    worked([(f"Independent, at least {jury.needed} of {voters} right:", alone), ("With the correlation:", together)])
    csv_download(jury.by_size(), "accuracy_of_the_majority")
    fate = "always right" if accuracy > 0.5 else "always wrong" if accuracy < 0.5 else "right half of the time"
    ending(
        "A majority is wrong only when most of its voters are wrong at once, which is rare if each is better than a "
        "coin and they fail independently. Real classifiers learn from the same rows, so their errors are correlated. "
        f"Correlation can take many forms: here all cast one vote on {jury.correlation:.0%} of the rows, and vote "
        "independently on the rest.",
        "Take 21 base classifiers, then raise the correlation to 0.5. Then lower the accuracy of each to 45%: what do "
        "more voters do now?",
        f"With an accuracy of {accuracy:.0%} each and a correlation of {jury.correlation:g}, how accurate would the "
        "majority of a million be?",
        f"{per_cent(jury.limit)}. Where they vote independently, so large a majority is {fate}. On the other "
        f"{jury.correlation:.0%} of the rows they are no better than one alone.",
    )


def _trained_pair() -> tuple[list[int], Sequence[str]]:
    data = data_menu("Moons")
    first = menu("First", "one", list(MEMBERS), "Logistic")
    names = first, menu("Second", "other", list(MEMBERS), "Tree")
    committee = _committee(playground(data, has_case=False).plane, names)
    return committee.right_and_wrong(*(committee.members[name] for name in names)).tolist(), names


def diversity() -> None:
    with row("top"):
        hint = "Type the four counts, or count the test rows of two base classifiers on the playground."
        if switch("Counts", "counts", ("Typed", "Trained"), hint) == "Trained":
            counts, names = _trained_pair()
        else:
            counts = [counter(label, key, 1000, start, meaning, 160) for key, label, start, meaning in _CELLS]
            names = ("First", "Second")
    if not any(counts):
        note("With no rows, every measure is undefined. Raise one of the counts.")
        return
    (a, b, c, d), total, measures = counts, sum(counts), pair_table(counts)
    say(f"On {b + c} of the {total} rows, one of the two is right where the other is wrong.", "verdict")
    left, right = st.columns([2, 3])
    with left:
        cells_of = np.reshape(counts, (2, 2))
        sides = ([f"{name} right", f"{name} wrong"] for name in names)
        chart(four_counts(cells_of, cells_of / total, "abcd", *sides), "right_and_wrong")
        say(
            f"The first is right on {per_cent((a + b) / total)} of the rows and the second on "
            f"{per_cent((a + c) / total)}. "
            f"At least one is right on {per_cent(1 - d / total)}, the most that choosing between them could reach "
            "(textbooks call it the oracle)."
        )
    with right:
        hints = {"More diverse if": "Which end means that the two fail more differently."}
        table(measures.iloc[:, :3], "diversity_measures", hints, row_height=31)
    st.subheader(f"Each measure, worked out for N = {total} rows", anchor=False)
    shown = measures.assign(Value=[f"{value:.3f}".replace("nan", "undefined") for value in measures["Value"]])
    columns = ["Measure", "Meaning", "Working", "Value"]
    wrapped_table(columns, shown[columns].to_numpy())
    expected = (c + d) * (b + d) / total
    ending(
        "Two classifiers can correct each other's mistakes only in cells b and c, where one of them is right. Every "
        "measure of diversity weighs those cells against a and d in its own way. None is a sure guide to how well "
        "a fusion will do: they describe a pair, and do not choose one.",
        "Type 49, 21, 21 and 9: two independent classifiers of 70%. Which measures are 0? Then 40, 30, 30 and 0: the "
        "same accuracies, but they never fail together.",
        f"The first fails on {c + d} of {total} rows and the second on {b + d}. If they failed independently, on how "
        "many rows would both fail?",
        f"{c + d} × {b + d} / {total} = {expected:.1f}. They really both fail on {d}"
        + (", so they tend to fail together." if d > expected else ", so they do not tend to fail together."),
    )


def different_evidence() -> None:
    with row("top"):
        hint = "Their correlation. 0: each test tells something new. 1: all three are the same test."
        overlap = steps("Overlap of the three tests", "overlap", spaced(1, 0.1), 0.2, hint)
        draw = slider("Random draw", "draw", 1, 20, 1, "The same experiment with other patients.")
    if predicting():
        ask_first(
            "One team has three algorithms that all read the clinic's test. The other has one algorithm for each of "
            "three equally good tests. Which team gains more by averaging?"
        )
        return
    result = experiment(overlap, draw)
    same, different = result.algorithms, result.evidence
    say(
        f"Three algorithms on one test, averaged, have an AUC of {same.fused:.3f}; the best alone has "
        f"{max(same.alone):.3f}. Three different tests, averaged, have {different.fused:.3f}; the best alone has "
        f"{max(different.alone):.3f}.",
        "verdict",
    )
    teams = {"Different algorithms": same, "Different evidence": different}
    for column, (title, team) in zip(st.columns(2, gap="medium"), teams.items(), strict=True):
        with column:
            say(f"{title}: {', '.join(team.names)}", "strong")
            chart(two_opinions(team), title.lower().replace(" ", "_"))
            worked([("Average − best alone =", team.gain_working())])
    say(
        f"The patients are invented: {TRAINING_ROWS} train and {TEST_ROWS:,} test. One model that reads all three "
        f"tests reaches {result.early.fused:.3f}, so any gain comes from the evidence, not from the fusing. What "
        "fusing adds is an answer for a patient who lacks a test, and a view of what each test said.",
        "caption",
    )
    csv_download(result.table(), "algorithms_and_evidence", "Download the AUCs")
    ending(
        "Algorithms that read the same columns can only find the same signal, so they give a patient nearly the same "
        "risk and are wrong about the same patients. Their dots hug the diagonal. Classifiers that read different "
        "sources of evidence are misled by different noise, which averaging cancels. To fuse your own table this way, "
        "name its sources on the Data page.",
        "Raise the overlap to 1 and watch the right-hand cloud close onto the diagonal. What is left of the gain?",
        f"Half of the patients are sick. Each of the three tests alone gives one patient a risk of 80%, which is odds "
        f"of 4. With an overlap of {overlap:g}, is their average of 80% the right risk?",
        f"{'Yes' if overlap == 1 else 'No, it is too timid'}. They are worth {agreeing(0.8, overlap)[1]}. The fusion "
        "rule Evidence multiplies odds like this, and learns from the data how much to discount each source.",
    )
