"""The one sentence that answers "did combining help?"."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from fusion_core.analysis.mistakes import mended_and_added
from fusion_core.analysis.models import BEST_MEMBER, Model
from fusion_core.analysis.results import Results
from fusion_core.metrics.intervals import Estimate, decimal

Conclusion = Literal["better", "worse", "not_shown"]


@dataclass(frozen=True)
class Verdict:
    """The headline fusion against a reference. ``difference`` is in AUC; NaN stands for undefined."""

    outcome: Conclusion
    model: str
    reference: str
    difference: float
    low: float
    high: float
    p: float
    mended: int
    added: int
    text: str


def verdict(results: Results) -> Verdict:
    """The headline fusion against the best member, itself chosen on the training rows of each split."""
    leads = {
        "better": "Combining helped",
        "worse": "Combining did worse",
        "not_shown": "Combining was not shown to help",
    }
    return _judge(results, results.model(BEST_MEMBER), "the best single classifier", leads)


def against_baseline(results: Results) -> Verdict | None:
    """The headline fusion against logistic regression, if that is in the pool."""
    if results.baseline is None or len(results.members) < 2 or not results.evaluation.inference.intervals:
        return None
    leads = {
        "better": "It did better than logistic regression",
        "worse": "It did worse than logistic regression",
        "not_shown": "It was not shown to differ from logistic regression",
    }
    return _judge(results, results.baseline, "logistic regression", leads, brief=True)


def verdict_lines(results: Results) -> list[str]:
    """The verdict, the comparison with logistic regression, and a warning if nothing beat chance."""
    second, area = against_baseline(results), results.estimate(results.headline, "auc")
    lines = [verdict(results).text, *([second.text] if second else [])]
    if area.low <= 0.5:
        label = results.model(results.headline).label
        lines.append(f"{label} was not shown to beat guessing: the interval of its AUC, {area.text()}, reaches 0.5.")
    return lines


def _judge(results: Results, reference: Model, name: str, leads: dict[str, str], brief: bool = False) -> Verdict:
    evaluation, model = results.evaluation, results.model(results.headline)
    difference, p = evaluation.difference(model, reference)
    mended, added = mended_and_added(results, model.key, reference.key)
    alone = len(results.members) < 2
    outcome: Conclusion = (
        "not_shown" if alone else "better" if difference.low > 0 else "worse" if difference.high < 0 else "not_shown"
    )
    digits = _digits(difference)
    ours, theirs = (decimal(evaluation.auc(side).value) for side in (model, reference))
    if alone:
        text = f"There is nothing to combine with one base classifier; its AUC is {evaluation.auc(reference).text()}."
    elif not evaluation.inference.intervals:
        text = f"No verdict: tested on its own training rows, {model.label} had an AUC of {ours}, which is optimistic."
    else:
        if not np.isnan(difference.low):
            interval = f"95% interval {difference.interval(digits, '+')}"
        elif not evaluation.inference.tests:
            interval = "leave-one-out allows no test"
        else:
            interval = "no interval, as they rank the rows alike" if p == 1 else "these rows allow no interval"
        gap = f"difference {decimal(difference.value, digits, '+')}, {interval}"
        text = (
            f"{leads[outcome]}: {model.label} had an AUC of {ours} against {theirs} for {name} ({gap}), "
            f"and it mended {mended:,} of that classifier's mistakes and added {added:,}."
        )
        if brief:
            text = f"{leads[outcome]}, whose AUC was {theirs} ({gap})."
    return Verdict(outcome, model.key, reference.key, *difference, p, mended, added, text)


def _digits(difference: Estimate) -> int:
    """Enough decimals that no end of the interval is rounded to zero."""
    ends = [end for end in (difference.low, difference.high) if abs(end) > 0]
    return next((digits for digits in (3, 4) if all(round(end, digits) for end in ends)), 5)
