"""The three views of the lesson on validation."""

import streamlit as st

from fusion_core.training.splits import SCHEMES
from fusion_lab.lessons.shared.controls import menu, slider, steps
from fusion_lab.lessons.shared.notation import per_cent
from fusion_lab.lessons.shared.teaching import ask_first, ending, opening, predicting, share, worked
from fusion_lab.lessons.validation.arithmetic import STUDIES, TAUGHT, Contest, OneStudy, many_studies
from fusion_lab.lessons.validation.figures import contest_scores, estimates, who_tests
from fusion_lab.ui.widgets.controls import row
from fusion_lab.ui.widgets.display import chart, csv_download, table
from fusion_lab.ui.widgets.text import say


def _choose_folds(used: bool = True) -> int:
    return slider("Folds", "folds", 2, 10, 5, "The number of parts in k-fold validation.", disabled=not used)


def _choose_neighbours() -> int:
    return steps(
        "Neighbours", "neighbours", (1, 3, 5, 7, 9), 3, "The classifier is a vote of so many nearest neighbours."
    )


def _choose_draw() -> int:
    return slider("Random draw", "draw", 1, 20, 1, "The same experiment with other luck.")


def schemes() -> None:
    with row("top"):
        hint = "How the rows are divided into those that train and those that test."
        scheme = SCHEMES[menu("Scheme", "scheme", {key: SCHEMES[key].label for key in TAUGHT}, "stratified", hint)]
        folds, k, draw = _choose_folds("folds" in scheme.options), _choose_neighbours(), _choose_draw()
    study = OneStudy.run(scheme.key, 30, folds, k, draw)
    splits = study.table()
    wrong, tested = splits["Mistakes"].sum(), splits["Test rows"].sum()
    say(
        f"{scheme.label} puts the error at {per_cent(wrong / tested)}. It is truly {per_cent(study.true_error)}.",
        "verdict",
    )
    left, right = st.columns([5, 2])
    with left:
        chart(who_tests(study), "who_trains_and_who_tests")
    with right:
        share("Estimated error", wrong, tested, "The mistakes of all splits, over all their tests.")
        st.metric("True error", per_cent(study.true_error), help="On thousands more: only a simulation can know it.")
        say(scheme.explanation)
        if scheme.tests_each_unit_alone:
            say("A gap is a row of the other class that sits out too, to keep the classes in balance.", "caption")
    worked(
        [("Estimated error =", f"({' + '.join(map(str, splits['Mistakes']))}) / {tested} = {per_cent(wrong / tested)}")]
    )
    table(splits, "splits", {"Sick among them": "Stratifying keeps this as even as it can be."})
    ending(
        "A classifier must be judged on rows that it did not learn from, and a study has few to spare. Each line of "
        "the picture trains a classifier on some of 30 invented patients, and counts its mistakes on those it tests.",
        "Choose Resubstitution with 1 neighbour: every row is its own nearest. Then compare Plain with Stratified "
        "k-fold over a few draws, counting the sick in each test fold.",
        "How many classifiers were trained for this picture, and by how much would one more mistake move the estimate?",
        f"{len(splits)}, one for each split. There are {tested} tests, so one mistake is worth {per_cent(1 / tested)}.",
    )


def bias() -> None:
    with row("top"):
        rows = steps("Patients in a study", "patients", (20, 30, 40, 60), 30, "How many rows each study has.")
        studies = many_studies(rows, _choose_folds(), _choose_neighbours())
    summary, truth = studies.table(), studies.true_error
    on_training, in_folds = (
        summary.set_index("Scheme").loc[SCHEMES[key].label, "Mean estimate"] for key in ("resubstitution", "stratified")
    )
    left, right = opening(
        f"Over {STUDIES} invented studies, testing on the training rows puts the error at {on_training:.3f} and "
        f"stratified folds put it at {in_folds:.3f}. It is truly {truth:.3f}.",
        (5, 4),
    )
    with left:
        chart(estimates(studies), "estimates_of_the_error")
    with right:
        hints = {"Bias": "The mean estimate less the true error.", "Spread": "The estimates' standard deviation."}
        table(summary, "bias_and_spread", hints)
        _, mean, gap, _ = summary.iloc[0]
        worked([("Bias of resubstitution =", f"{mean:.3f} − {truth:.3f} = {gap:.3f}".replace("-", "−"))])
    flattering, widest = summary.loc[summary["Bias"].idxmin()], summary.loc[summary["Spread"].idxmax()]
    ending(
        "An estimate can be off in two ways. Bias is being off in one direction, study after study. Spread is how much "
        f"it depends on luck. A bias within ±{studies.bias_margin:.3f} may be the luck of this simulation.",
        "Set 1 neighbour and look at resubstitution. Then go from 20 patients to 60. Which shrinks: the bias of "
        "resubstitution, or the spread of the others?",
        "Which scheme flatters most here, and which depends most on luck?",
        f"{flattering['Scheme']} flatters most, with a bias of {flattering['Bias']:.3f}. {widest['Scheme']} depends "
        f"most on luck, with a spread of {widest['Spread']:.3f}.",
    )


def winner() -> None:
    with row("top"):
        candidates = steps("Candidates", "candidates", (1, 3, 10, 30, 100, 300, 1000), 100, "How many are compared.")
        rows = steps("Test rows", "cases", (10, 20, 30, 50, 100, 300, 1000), 30, "All are scored on the same rows.")
        contest = Contest.run(candidates, rows, _choose_draw())
    if predicting():
        ask_first(f"Each candidate tosses a coin for {rows:,} patients. How accurate is the best of {candidates:,}?")
        return
    sentence = f"Every candidate only tosses a coin, yet the best one scores {per_cent(contest.best / rows)}."
    left, right = opening(sentence, (3, 2))
    with left:
        chart(contest_scores(contest), "scores_of_the_candidates")
    with right:
        share("The winner", contest.best, rows, "Its accuracy on the rows by which it was chosen.")
        share("The winner on fresh rows", contest.winner_again, rows, "Its accuracy on rows that had no say.")
        one, luck = contest.working()
        worked(
            [(f"Chance that a given one gets {contest.best} or more:", one), ("Chance that at least one does:", luck)]
        )
    csv_download(contest.table(), "scores_of_the_candidates")
    ending(
        "The best of many scores is partly the luckiest, and luck does not come back. A search among combinations of "
        "base classifiers is such a contest, which is why its winner needs a test of its own.",
        "Go from 1 candidate to 1000, then give them 1000 test rows. What makes the winner look better than it is?",
        f"The winner scored {per_cent(contest.best / rows)}. What should you expect of it on new patients?",
        f"50%: it is a coin. The best of {candidates} on {rows} rows scores {per_cent(contest.expected_best)} on "
        "average.",
    )
