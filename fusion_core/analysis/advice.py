"""Which model to use, by a rule that is fixed beforehand: the simplest that combining was not shown to beat."""

from collections import Counter
from dataclasses import dataclass, replace
from math import nan

import numpy as np

from fusion_core.analysis.models import AGAINST, BEST_MEMBER, EARLY_LOGISTIC, Model
from fusion_core.analysis.results import Results
from fusion_core.analysis.verdict import Comparison, verdict
from fusion_core.metrics.intervals import Estimate, decimal

# A loss above this is worth more patients to rule out.
SMALL_LOSS = 0.02


@dataclass(frozen=True)
class Advice:
    """The key of the ``model`` to use, or None if there is no advice.

    ``loss`` is how much worse it did than the fusion, in the verdict's measure, and ``loss_high`` the upper end of
    that interval. NaN is undefined.
    """

    model: str | None
    loss: float
    loss_high: float
    text: str


def advice(results: Results) -> Advice:
    """The model that the rule names. A rival is never advised, but one that beat the combination is named too."""
    found = _by_the_rule(results)
    if found.model is None:
        return found
    ahead = [rival.label for rival in results.rivals if Comparison.of(results, rival).outcome == "worse"]
    if not ahead:
        return found
    return replace(found, text=f"{found.text} But consider {' or '.join(ahead)}, which beat the combination.")


def _by_the_rule(results: Results) -> Advice:
    """The first of the score to beat, logistic regression and the fusion that beat guessing and was not beaten.

    If combining did worse, the best single classifier takes the fusion's place.
    """
    if not results.evaluation.inference.tests:
        return Advice(None, nan, nan, "No advice is given, as this way of validating allows no paired test.")
    worse = verdict(results).outcome == "worse"
    fusion = results.model(BEST_MEMBER if worse else results.headline)
    plain = results.models.get(AGAINST), results.baseline or results.models.get(EARLY_LOGISTIC)
    simpler = [model for model in plain if model is not None and model != fusion]
    for model in simpler:
        if not _beats_guessing(results, model):
            continue
        test = Comparison.of(replace(results, headline=fusion.key), model)
        if test.outcome != "better" and not np.isnan(test.difference):
            return _simpler(results, model, fusion, test.gain)
    if not _beats_guessing(results, fusion):
        return Advice(None, nan, nan, "Use no model: none that could be advised was shown to beat guessing.")
    if worse:
        picks = Counter(decider.chosen.label for decider in results.evaluation.held_out(fusion).deciders)
        text = f"Use the {fusion.label.lower()}, most often {picks.most_common(1)[0][0]}: combining did worse."
        return Advice(fusion.key, 0.0, 0.0, text)
    names = " and ".join(model.label for model in simpler)
    why = f"it beat guessing, and {names} fell short" if simpler else "it beat guessing"
    if not simpler and len(results.members) > 1:
        why += ", and the study has no logistic regression to set against it"
    return Advice(fusion.key, 0.0, 0.0, f"Use {fusion.label}: {why}.")


def _beats_guessing(results: Results, model: Model) -> bool:
    return results.evaluation.auc(model).low > 0.5


def _simpler(results: Results, model: Model, fusion: Model, loss: Estimate) -> Advice:
    text = f"Use {model.label}: it is simpler, and {fusion.label} was not shown to beat it"
    if loss.high > 0:
        text += f"; you may lose up to {decimal(max(loss.high, 0.001))} in {results.judged_by.noun}"
    text += "."
    if loss.high > SMALL_LOSS:
        text += f" About {patients_to_settle(results, loss):,} {results.words.who}s in all would show if that matters."
    splits = results.evaluation.profiles.splits
    if results.sources and any(split.available_held_out is not None for split in splits):
        text += f" For a patient who lacks a source, only {fusion.label} may be able to answer."
    elif results.evaluation.judging(model) is not results.evaluation:
        text += f" For a patient who lacks it, only {fusion.label} can answer."
    return Advice(model.key, loss.value, loss.high, text)


def patients_to_settle(results: Results, loss: Estimate) -> int:
    """How many patients would show this same loss to be real, or to be small. An interval narrows with their root."""
    cohort = results.evaluation.cohort
    patients = len(cohort) if cohort.units is None else len(np.unique(cohort.units))
    wanted = max(loss.value, SMALL_LOSS - loss.value)
    needed = patients * ((loss.high - loss.value) / wanted) ** 2
    step = 10 ** max(0, int(np.log10(needed)) - 1)
    return int(np.ceil(needed / step) * step)


def score_of_picking(results: Results) -> Estimate:
    """What picking the top model of the table is worth: it is picked anew on the training rows of every split."""
    candidates = tuple(model for model in map(results.model, results.scored) if model.kind != "reference")
    picking = Model("", "", "fusion", (), candidates=candidates, chosen_by=results.measure)
    return results.evaluation.estimates([results.judged_by], picking, results.threshold)[0]
