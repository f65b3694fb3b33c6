"""The one sentence that answers "did combining help?", and the comparisons that a reviewer asks for next."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from fusion_core.analysis.models import AGAINST, BEST_MEMBER, EARLY, EARLY_LOGISTIC, Model
from fusion_core.analysis.results import Results
from fusion_core.findings import Finding
from fusion_core.fusion.rules import RULES
from fusion_core.metrics.intervals import Estimate, decimal, telling_digits
from fusion_core.metrics.measures import MEASURES

Conclusion = Literal["better", "worse", "not_shown"]


@dataclass(frozen=True)
class Comparison:
    """The headline fusion's measure less that of ``model``, on the rows where that is available. NaN is undefined."""

    model: str
    difference: float
    low: float
    high: float
    p: float
    measure: str = "auc"

    @classmethod
    def of(cls, results: Results, other: Model) -> "Comparison":
        fusion = results.model(results.headline)
        difference, p = results.evaluation.difference_in(results.judged_by, fusion, other, results.threshold)
        return cls(other.key, *difference, p, results.measure)

    @property
    def gain(self) -> Estimate:
        """The difference with its interval, turned so that above zero is better."""
        if MEASURES[self.measure].higher_is_better:
            return Estimate(self.difference, self.low, self.high)
        return Estimate(-self.difference, -self.high, -self.low)

    @property
    def outcome(self) -> Conclusion:
        return "better" if self.gain.low > 0 else "worse" if self.gain.high < 0 else "not_shown"


@dataclass(frozen=True)
class Verdict:
    """The headline fusion against a reference. ``difference`` is in the ``measure``; NaN stands for undefined.

    ``mended`` and ``added`` count the reference's mistakes that the fusion put right, and its own new ones, in a mean
    repeat. ``strongest`` is the comparison with the member or source that did best by it.
    """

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
    strongest: Comparison | None = None
    measure: str = "auc"


def verdict(results: Results, brief: bool = False) -> Verdict:
    """Combining "helped" only if the fusion beat every single member, or every source on the patients who have it.

    That is an intersection-union test (Berger, 1982), which needs no correction for their number. "Worse" is judged
    against the best member as chosen on the training rows of each split, since the top held-out score is optimistic.
    A ``brief`` text leaves out the differences and their intervals.
    """
    evaluation, fusion, best = results.evaluation, results.model(results.headline), results.model(BEST_MEMBER)
    against_best, noun = _judged(results, best), "source" if results.sources else "classifier"
    singles = _best_first(results, results.singles)
    tests = [Comparison.of(results, single) for single in singles]
    unbeaten = [single for single, test in zip(singles, tests, strict=True) if test.outcome != "better"]
    outcome: Conclusion = "not_shown"
    measure = results.judged_by.with_article
    figures = f"{_figures(results, singles[0], f'the top-scoring single {noun}, {singles[0].label}', brief)}."
    if len(singles) < 2:
        own = results.estimate(singles[0].key, results.measure).text()
        text = f"There is nothing to combine with one base classifier: {singles[0].label} had {measure} of {own}."
    elif not evaluation.inference.intervals:
        own = decimal(_value(results, fusion))
        text = (
            f"No verdict: tested on its own training rows, {fusion.label} had {measure} of {own}, which is optimistic."
        )
    elif not evaluation.inference.tests:
        text = f"No test was run, as this way of validating allows none: {figures}"
    elif not unbeaten:
        outcome, text = "better", f"Combining helped: {figures}"
    elif against_best.outcome == "worse":
        chosen = f"the single {noun} chosen on the training rows"
        outcome, text = "worse", f"Combining did worse: {_figures(results, best, chosen, brief)}.{_coarseness(results)}"
    else:
        text = f"Combining was not shown to help: {figures}"
        if tests[0].gain.value < 0:
            text += _coarseness(results)
        if unbeaten[0] != singles[0]:
            text += f" It was not shown to beat {unbeaten[0].label}{_gap(results, unbeaten[0], brief)}."
        elif tests[0].outcome == "worse" and singles[0] != results.baseline:  # which was named beforehand
            text += " That top score is optimistic, so it does not show that combining did harm."
    if results.judged_by.ranks and len(singles) > 1:
        text += _another_story(results, outcome)
    return replace(against_best, outcome=outcome, text=text, strongest=tests[0])


def _value(results: Results, model: Model, among: Model | None = None) -> float:
    return results.evaluation.value(results.judged_by, model, results.threshold, among)


def _best_first(results: Results, models: list[Model]) -> list[Model]:
    sign = -1 if results.judged_by.higher_is_better else 1
    return sorted(models, key=lambda one: (np.nan_to_num(sign * _value(results, one), nan=9).round(12), one.key))


def _another_story(results: Results, outcome: Conclusion) -> str:
    """One more sentence, where accuracy clearly says otherwise than the AUC."""
    by_accuracy = replace(results, measure="accuracy")
    singles = _best_first(by_accuracy, results.singles)
    first = Comparison.of(by_accuracy, singles[0]).outcome
    if first == "worse" and outcome == "better":
        how = "fell"
    elif first == "better" != outcome and all(Comparison.of(by_accuracy, one).outcome == "better" for one in singles):
        how = "rose"
    else:
        return ""
    ours, theirs = (_value(by_accuracy, one, singles[0]) for one in (results.model(results.headline), singles[0]))
    return f" Accuracy tells another story: it {how} from {theirs:.1%} for {singles[0].label} to {ours:.1%}."


def quoted_model(results: Results) -> str:
    """The key of the model that the verdict sets against the fusion."""
    found = verdict(results)
    return found.strongest.model if found.strongest and found.outcome != "worse" else found.reference


def main_models(results: Results) -> list[str]:
    """The fusion, the model in use, the one that the verdict quotes, the usual model, and the best rival."""
    usual = next((key for key in (AGAINST, results.baseline_key, EARLY_LOGISTIC) if key in results.models), None)
    rivals = [rival.key for rival in _best_first(results, results.rivals)[:1]]
    keys = [results.headline, results.in_use, quoted_model(results), usual, *rivals]
    return [key for key in dict.fromkeys(keys) if key is not None]


def against_rivals(results: Results, subject: str = "It", brief: bool = False) -> list[Verdict]:
    """The headline fusion against each rival, the strongest first."""
    found = (
        _second_opinion(results, one, f"its rival {one.label}", subject, brief)
        for one in _best_first(results, results.rivals)
    )
    return [one for one in found if one is not None]


def against_baseline(results: Results, subject: str = "It", brief: bool = False) -> Verdict | None:
    """The headline fusion against logistic regression on every column, if that is in the pool.

    ``subject`` is what the text calls the fusion.
    """
    if len(results.members) < 2:
        return None
    return _second_opinion(results, results.baseline, "logistic regression", subject, brief)


def against_early(results: Results, subject: str = "It", brief: bool = False) -> Verdict | None:
    """The fusion of sources against one model on all of their columns."""
    found = _second_opinion(results, results.models.get(EARLY), "one model on all the columns", subject, brief)
    if found and found.outcome == "not_shown" and results.evaluation.inference.tests:
        return replace(found, text=f"{found.text} So one wide model may do as well.")
    return found


def against_score(results: Results, subject: str = "It", brief: bool = False) -> Verdict | None:
    """The headline fusion against the score that is in use today, on the patients who have it."""
    if (score := results.models.get(AGAINST)) is None:
        return None
    found = _second_opinion(results, score, f'the existing score "{score.label}"', subject, brief)
    if found and reversed_score(results):
        why = "which is lower in the positive class and was not flipped"
        text = f'{subject} was not compared with "{score.label}", {why}.'
        return replace(found, outcome="not_shown", text=text)
    return found


def reversed_score(results: Results) -> list[Finding]:
    if AGAINST not in results.models or not (area := results.estimate(AGAINST, "auc")).high < 0.5:
        return []
    text = f"The score to beat is lower in the positive class (AUC {area.text()}), so any model seems to beat it."
    return [Finding("reversed_score", "serious", f"{text} Check the positive class, or reverse the score in the file.")]


def mended_and_added(results: Results, key: str, reference: str) -> tuple[float, float]:
    """How many of the reference's mistakes a model mended, and how many it added, as means over the repeats."""
    evaluation = results.evaluation
    ours, theirs = (results.predicted(side) == evaluation.truth for side in (key, reference))
    each = evaluation.judging(results.model(key), results.model(reference)).tested.each / len(evaluation.repeats)
    return float(each @ (ours & ~theirs)), float(each @ (~ours & theirs))


def _judged(results: Results, reference: Model) -> Verdict:
    test = Comparison.of(results, reference)
    mended, added = (round(round(count, 9)) for count in mended_and_added(results, results.headline, reference.key))
    figures = test.difference, test.low, test.high, test.p
    return Verdict(test.outcome, results.headline, reference.key, *figures, mended, added, "", None, results.measure)


def _second_opinion(results: Results, other: Model | None, name: str, subject: str, brief: bool) -> Verdict | None:
    if other is None or not results.evaluation.inference.intervals:
        return None
    found, evaluation = _judged(results, other), results.evaluation
    if np.isnan(found.difference):
        text = f"{subject} could not be compared with {name}: the rows tested with it lack a class."
        return replace(found, text=text)
    leads = {"better": "did better than", "worse": "did worse than", "not_shown": "was not shown to differ from"}
    lead = leads[found.outcome] if evaluation.inference.tests else "was not tested against"
    theirs, fusion = decimal(_value(results, other)), results.model(results.headline)
    if evaluation.judging(other) is not evaluation:
        ours = decimal(_value(results, fusion, other))
        theirs += f" on the patients who have it, where {fusion.label} had {ours}"
    return replace(
        found,
        text=f"{subject} {lead} {name}, whose {results.judged_by.noun} was {theirs}{_gap(results, other, brief)}.",
    )


def _figures(results: Results, other: Model, name: str, brief: bool) -> str:
    evaluation, fusion = results.evaluation, results.model(results.headline)
    ours, theirs = (decimal(_value(results, side, other)) for side in (fusion, other))
    if evaluation.judging(other) is not evaluation:
        ours = f"{decimal(_value(results, fusion))} on all rows, and {ours}"
        name += ", on the patients who have it"
    subject = f"the combined model, {fusion.label}," if fusion.kind == "fusion" else fusion.label
    measure = results.judged_by.with_article
    return f"{subject} had {measure} of {ours} against {theirs} for {name}{_gap(results, other, brief)}"


def _gap(results: Results, other: Model, brief: bool) -> str:
    return "" if brief else f" ({_difference(results, other)})"


def _difference(results: Results, other: Model) -> str:
    """The difference is that of the two figures as printed, unless that would stray from it or from its interval."""
    evaluation, fusion = results.evaluation, results.model(results.headline)
    difference, p = evaluation.difference_in(results.judged_by, fusion, other, results.threshold)
    ours, theirs = (round(float(_value(results, side, other)), 3) for side in (fusion, other))
    by_hand, digits = ours - theirs, telling_digits(difference.low, difference.high)
    misleads = abs(by_hand - difference.value) > 0.0011 or by_hand < difference.low or by_hand > difference.high
    gap = f"difference {decimal(difference.value, digits, '+') if misleads else decimal(by_hand, sign='+')}"
    if not np.isnan(difference.low):
        return f"{gap}, 95% interval {difference.interval(digits, '+')}"
    why = "no interval, as they judge the rows alike" if p == 1 else "these rows allow no interval"
    return f"{gap}, {why}" if evaluation.inference.tests else gap


def _coarseness(results: Results) -> str:
    """The remark for a vote that loses where the average of the same members does not."""
    fusion, evaluation = results.model(results.headline), results.evaluation
    average, coarse = replace(fusion, rule="average", crisp=False), RULES[fusion.rule or ""].coarse or fusion.crisp
    coarse = coarse and results.judged_by.ranks and evaluation.auc(average).value > evaluation.auc(fusion).value
    if not coarse or evaluation.difference(average, results.model(BEST_MEMBER))[0].high < 0:
        return ""
    text = " Votes give only a few distinct scores, so the loss may be only a coarse ROC curve: the average of the same"
    return f"{text} classifiers had {decimal(evaluation.auc(average).value)}, and was not shown to be worse."
