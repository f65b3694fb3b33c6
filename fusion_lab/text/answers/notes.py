"""What a reader needs beside a number: how it was counted, and why it is undefined or differs from another."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from fusion_core.analysis.mistakes import RATES
from fusion_core.analysis.models import AGAINST, ORACLE, Model
from fusion_core.analysis.results import Results
from fusion_core.cohort import FollowUp
from fusion_core.fusion.rules import RULES
from fusion_core.metrics.intervals import decimal
from fusion_core.metrics.measures import MEASURES
from fusion_lab.text.decisions import Decision
from fusion_lab.text.phrases import and_list, count_text, weighted_count

SLOPE_UNDEFINED = "The slope is undefined where the risks are all equal, or separate the classes perfectly."


def counting_note(results: Results) -> str:
    """What the counts are. It is empty where they are plain numbers of rows."""
    repeats, follow_up = len(results.evaluation.repeats), results.evaluation.tested.follow_up
    mean = f"Counts are means over the {repeats} repeats, not rounded to whole rows." if repeats > 1 else ""
    weighted = "Counts are estimates: rows whose outcome is known stand in for those censored earlier."
    return " ".join(filter(None, [weighted if follow_up is not None else "", mean]))


def weights_note(results: Results) -> str:
    """How weighted counts arose, from the rows of a study with follow-up."""
    evaluation = results.evaluation
    first = evaluation.tested.take(np.unique(evaluation.rows, return_index=True)[1])
    assert first.follow_up is not None
    events, censored = first.follow_up.by_horizon.sum(), first.follow_up.censored.sum()
    weights, (cases, others) = first.each[first.known], first.totals
    return (
        f"Of {weighted_count(len(first), 'tested row')}, {events:,} had the event {results.by_horizon}, "
        f"{len(first) - events - censored:,} were known to be free of it, and {censored:,} left follow-up "
        "earlier (were censored). Those count for nothing. Every other row counts for one over its chance of having "
        f"stayed in follow-up for as long as its outcome took, here from {weights.min():.2f} to {weights.max():.2f}. "
        f"That makes an estimated {count_text(cases)} with the event and {count_text(others)} without: a share of "
        f"{first.shares[0]:.1%}, {_against_curve(first.shares[0], first.follow_up)}."
    )


def _against_curve(share: float, follow_up: FollowUp) -> str:
    """The two differ where each centre has its own weights, or only some rows were tested."""
    risk = follow_up.risk
    if f"{share:.1%}" == f"{risk:.1%}":
        return f"which is the {follow_up.estimator} risk"
    return f"where one {follow_up.estimator} curve of just these rows, with weights of its own, gives {risk:.1%}"


def rates_note(results: Results, rates: pd.DataFrame) -> str:
    """That the rates of a ``rate_table`` follow from the counts, if they differ from those of ``Results.table``."""
    cells = rates[list(RATES)].stack().items()
    if all(decimal(value) == decimal(results.estimate(key, rate).value) for (key, rate), value in cells):
        return ""
    return "These follow from the counts. The table of every model averages each repeat's own, so it differs slightly."


def recalibration_note(results: Results, keys: Iterable[str]) -> str:
    """Which of these models' risks are not their rule's own numbers. It is empty if all are."""
    names = [model.label for model in map(results.model, keys) if is_recalibrated(model)]
    if not names:
        return ""
    names = names if len(names) <= 6 else [*names[:5], f"{len(names) - 5} more"]
    return f"The scores of {and_list(names)} were turned into risks (calibrated) on the training rows."


def is_recalibrated(model: Model) -> bool:
    """Whether its risks were fitted to its scores: a rule's that are no probabilities, or the score to beat."""
    return model.calibrated or model.key == AGAINST


def label_note(decision: Decision, classes: tuple[str, ...], risk: str = "risk") -> str:
    """Why a label is not the class with the highest probability. It is empty where it is."""
    likeliest, said = int(decision.risks.argmax()), classes[decision.label]
    if decision.risks[decision.label] >= decision.risks[likeliest] - 1e-12:
        return ""
    lead = f'The label is "{said}" although "{classes[likeliest]}" is likelier ({decision.risks[likeliest]:.3f})'
    if decision.cut is not None:
        return f'{lead}, because a row is called "{classes[0]}" from a {risk} of {decision.cut:.3g}.'
    how = "the nearest template" if RULES[decision.model.rule or "average"].templates else "the rule's own arithmetic"
    return f"{lead}: the label follows {how}, and the probability how often such rows were of each class in training."


def undefined_reasons(table: pd.DataFrame, measures: Iterable[str]) -> list[str]:
    """Why each of ``measures`` is undefined wherever it is."""
    reasons, unscored = [], []
    for measure in (MEASURES[key] for key in measures):
        undefined = table.loc[table[measure.key].isna(), "label"]
        if measure.of_scores and ORACLE in undefined.index:
            undefined = undefined.drop(ORACLE)
            unscored.append(measure.label)
        if len(undefined):
            reasons.append(f"{measure.label} is undefined for {', '.join(undefined)}: {measure.undefined_when}.")
    return reasons + ([f"The oracle gives labels only, so it has no {' or '.join(unscored)}."] if unscored else [])
