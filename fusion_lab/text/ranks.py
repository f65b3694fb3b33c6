"""Models ranked over several runs, in words and as one table."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from fusion_core.metrics.measures import MEASURES
from fusion_core.study.ranks import MANY_TABLES, Ranks
from fusion_core.study.study import Study
from fusion_lab.text.phrases import and_list, weighted_count

SAVED_NAME = "run_name"  # among a saved study's views
COUNTS_NOTE = (
    "Wins, ties and losses count the runs in which a model scored above, level with or below the classifier "
    "that did best on the training rows of each split. They are no test."
)


def saved_name(study: Study) -> str:
    """The name that the user gave the run before saving it, or nothing."""
    name = study.views.get(SAVED_NAME)
    return name if isinstance(name, str) else ""


def own_rows_note(studies: Sequence[Study]) -> str:
    """That a run's models were not all judged on the same patients. It is empty if they were, in every run."""
    every = (study.results for study in studies)
    if all(one.evaluation.judging(source) is one.evaluation for one in every for source in one.sources):
        return ""
    return (
        "Where patients lack a source, it is judged on those who have it and a fusion on all, so ranks, wins and "
        "losses set different patients side by side. Each run's own verdict compares them on the same patients."
    )


def ranks_answer(ranks: Ranks) -> str:
    """Who comes first, and whether that is more than chance."""
    means, labels, tables = ranks.table["mean_rank"], ranks.table["label"], ranks.by_table.shape[1]
    first = labels[means == means.min()].tolist()
    who = and_list(first) if len(first) <= 3 else weighted_count(len(first), "model")
    lead = f"{who} {'ranks' if len(first) == 1 else 'rank'} first by {MEASURES[ranks.measure].label}"
    if tables < 2:
        return f"{lead} on this one table, which is too few for a test."
    if ranks.p >= 0.05:
        return f"{lead} over {tables} tables, but the models were not shown to differ."
    behind = int((means - means.min() >= ranks.critical_difference).sum())
    if not behind:
        return f"{lead} over {tables} tables. The models are not all alike, but it takes more tables to say which wins."
    return f"{lead} over {tables} tables, clearly ahead of {behind} of the other {len(means) - len(first)} models."


def friedman_note(ranks: Ranks) -> str:
    if np.isnan(ranks.p):
        return ""
    p = "p < 0.001" if ranks.p < 0.001 else f"p = {ranks.p:.3f}"
    how = "by permutation" if ranks.by_table.shape[1] < MANY_TABLES else "by Iman and Davenport's F"
    return (
        f"Friedman's χ² is {ranks.statistic:.2f}, corrected for ties, with {p} {how}. Two mean ranks "
        f"differ at the 5% level if they are {ranks.critical_difference:.2f} apart (Nemenyi's test)."
    )


def readable_ranks(ranks: Ranks) -> pd.DataFrame:
    """A line for each model: its mean rank, its wins, ties and losses, and its figure in every run."""
    headings = {"label": "Model", "mean_rank": "Mean rank", "wins": "Wins", "ties": "Ties", "losses": "Losses"}
    summary = ranks.table[list(headings)].rename(columns=headings)
    return pd.concat([summary, ranks.values], axis=1).reset_index(drop=True)


def ranks_by_measure(ranks: Ranks) -> pd.DataFrame:
    by_measure = ranks.by_measure.rename(columns=lambda key: f"Mean rank by {MEASURES[key].label}")
    return pd.concat([ranks.table["label"].rename("Model"), by_measure], axis=1).reset_index(drop=True)
