"""The parts of the Existing scores page: which columns look like scores, the page's answer, and fusing them."""

from collections.abc import Mapping, Sequence
from functools import partial

import pandas as pd
import streamlit as st

from fusion_core.analysis.results import estimate_in
from fusion_core.analysis.scores import ScoreComparison
from fusion_core.findings import Remedy
from fusion_core.tables import Dataset
from fusion_core.tables.spelling import words
from fusion_core.tables.wording import counted, named, quoted
from fusion_lab.text.follow_up import assumptions_of
from fusion_lab.text.headings import headed
from fusion_lab.text.phrases import p_text
from fusion_lab.ui.pages import PAGES
from fusion_lab.ui.state.visitors import workspace
from fusion_lab.ui.widgets.controls import button, one_of
from fusion_lab.ui.widgets.display import folded, table
from fusion_lab.ui.widgets.text import as_label, say

_SCORE_WORDS = {"score", "index", "risk", "prob", "probability", "pred", "predicted", "prediction", "rating", "reader"}
_MOST_PROPOSED, _CHANCE = 4, 0.5


def number_columns(dataset: Dataset) -> pd.DataFrame:
    """The columns that could be judged as scores, at the rows in use. Follow-up time is part of the outcome."""
    names = [c.name for c in dataset.columns if c.role != "target" and c.reason not in ("time", "time_from")]
    return dataset.table.frame.loc[dataset.features.index, names].select_dtypes("float")


def likely_scores(dataset: Dataset) -> list[str]:
    """The score to beat, and the columns that are named like scores or are spread like probabilities."""
    numbers = number_columns(dataset)
    eligible = {c.name for c in dataset.columns if c.role == "feature" or c.reason in ("against", "chosen")}
    low, high = numbers.min(), numbers.max()
    spread = numbers.loc[:, low.between(0, 0.35) & high.between(0.65, 1)].nunique().gt(10)
    # Where many columns lie from 0 to 1 they were scaled so, and a lone one among other measurements is one more.
    spanning = set(spread.index[spread]) if 2 <= spread.sum() <= 2 * _MOST_PROPOSED else set()
    likely = [name for name in numbers if name in spanning or _SCORE_WORDS & set(words(name))]
    against = [name for name in numbers if dataset.against is not None and name == dataset.against.name]
    return [name for name in dict.fromkeys([*against, *likely]) if name in eligible][:_MOST_PROPOSED]


def strongest_column(dataset: Dataset) -> str:
    """The feature whose high values go most with the positive class, to show when none looks like a score."""
    numbers = number_columns(dataset)[dataset.cohort.known]
    features = numbers.loc[:, numbers.columns.isin(dataset.features.columns)]
    ranks = (features if features.shape[1] else numbers).rank(pct=True)
    positive = dataset.labels[dataset.cohort.known] == 0
    return str((ranks[positive].mean() - ranks[~positive].mean()).mul(ranks.notna().mean()).fillna(-1).idxmax())


def scores_answer(compared: ScoreComparison, dataset: Dataset, stands_in: bool = False) -> str:
    """How good the best score is, and whether it is shown to beat the next."""
    ranked = compared.table.sort_values("auc", ascending=False, kind="stable")
    best, area = ranked.index[0], estimate_in(ranked.iloc[0], "auc")
    finding = dataset.words.phrases[0]
    if stands_in:
        return (
            f"No column was recognised as a score, so choose yours. The one that does best alone is {quoted(best)}, "
            f"with an AUC for {finding} of {area.text()}; as the best of many, that is optimistic."
        )
    said = f"{quoted(best)} has {'the highest' if len(ranked) > 1 else 'an'} AUC for {finding}"
    said += f"{',' if len(ranked) > 1 else ' of'} {area.text()}"
    if area.high < _CHANCE:
        return f"{said}: its low values go with that class, not its high ones."
    if area.low <= _CHANCE:
        return f"{said}, which is not shown to be better than guessing."
    if len(ranked) == 1:
        return f"{said}, which is better than guessing."
    pairs = compared.comparisons
    p = pairs.loc[(pairs["first"] == best) | (pairs["second"] == best), "p_holm"].max()
    others = f"{quoted(ranked.index[1])} ({ranked['auc'].iloc[1]:.3f})"
    if len(ranked) > 2:
        others = f"each of the {counted(len(ranked) - 1, 'other')}, led by {others}"
    return f"{said}, and is {'better' if p < 0.05 else 'not shown to be better'} than {others}; {_p(p)}."


def _p(p: float) -> str:
    return f"p {p_text(p)}" if p < 0.001 else f"p = {p_text(p)}"


def scores_weights_note(dataset: Dataset) -> str:
    if dataset.follow_up is None:
        return ""
    return (
        f"Every figure is an estimate {dataset.by_horizon}: rows whose outcome is known are weighted to stand in for "
        f"those censored earlier, in the intervals and tests too. {assumptions_of(dataset.follow_up)}"
    )


def score_cut_offs(compared: ScoreComparison, context: Mapping[str, str]) -> None:
    """Sensitivity, specificity and predictive values at each value of one score, in its own units."""
    if (place := folded("Every cut-off", "score_cut_offs")).open:
        with place:
            name = one_of("Score", "cut_off_score", list(compared.cut_offs), width=280)
            table(headed(compared.cut_offs[name]), "score_cut_offs", context={"Score": name, **context})
            say(
                "A row is positive when its score is at least the threshold. One picked from this table is optimistic. "
                "A predictive value is undefined where no row is called negative.",
                "caption",
            )


def keep(names: Sequence[str]) -> None:
    """Record the comparison for the exports, if the study on show is of this table."""
    space = workspace()
    if space.study and space.study.whole is space.whole and space.study.extras.scores != tuple(names):
        space.record(scores=tuple(names))


def fuse_controls(compared: ScoreComparison, dataset: Dataset) -> None:
    """Fuse the scores that are probabilities, and offer to read as percentages those that could be."""
    source, probabilities = workspace().source, compared.probabilities

    def fuse() -> None:
        workspace().fuse_scores(probabilities)
        workspace().run()

    if len(probabilities) < 2:
        say("Two or more scores that are probabilities, from 0 to 1, can be fused like base classifiers.")
    else:
        say(
            f"These lie from 0 to 1: {named(probabilities)}. If they are probabilities of the event, they can stand in "
            "as the study's base classifiers on every results page."
        )
        if button("Fuse these scores", "fuse_scores", fuse, type="primary"):
            st.switch_page(PAGES["compare"].path)
    numbers = dataset.table.frame.loc[dataset.features.index, compared.table.index]
    could_be = tuple(numbers.columns[numbers.min().ge(0) & numbers.max().between(1, 100, "right")])
    if could_be and len(could_be) + len(probabilities) > 1 and source.data is not None:
        say("These run from 0 to 100, and so can be fused only if they are percentages. Say so of each that is.")
        with st.container(horizontal=True):
            for name in could_be:
                divide = partial(_read_as_percentages, name, list(compared.table.index))
                button(f"{as_label(name)} is a percentage", f"read_percentages_{name}", divide)


def _read_as_percentages(name: str, scores: list[str]) -> None:
    space = workspace()
    space.set_views({"scores": scores})
    space.apply(Remedy("percentages", (name,)))
