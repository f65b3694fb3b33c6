"""Whether a model's risks can be trusted and acted on. Scores are never averaged over repeats; measures are."""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from fusion_core.analysis.results import Curve, Results
from fusion_core.metrics.calibration import calibration_bins, calibration_intercept, calibration_slope
from fusion_core.metrics.curves import net_benefit, precision_at
from fusion_core.metrics.intervals import Estimate
from fusion_core.metrics.measures import MEASURES, predictive_values

THRESHOLDS = np.arange(1, 96) / 100
SLOPE_UNDEFINED = "The slope is undefined where the risks are all equal, or separate the classes perfectly."
_RECALLS = np.arange(1, 201) / 200


def _repeats(results: Results, key: str, of_class: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The risks of one class, and who had it, in each repeat."""
    evaluation = results.evaluation
    risks = evaluation.held_out(results.model(key)).risks[:, of_class]
    return ((risks[at], evaluation.truth[at] == of_class) for at in evaluation.repeats)


def prevalence(results: Results, of_class: int = 0) -> float:
    return float((results.evaluation.truth == of_class).mean())


def calibration_curves(results: Results, keys: Iterable[str], of_class: int = 0) -> list[Curve]:
    """Observed share against mean risk in up to ten bins of equal size, over the predictions of all repeats."""
    evaluation = results.evaluation
    bins = int(np.clip(evaluation.repeats[0].stop // 25, 3, 10))
    curves = []
    for model in map(results.model, keys):
        risks = evaluation.held_out(model).risks[:, of_class]
        curves.append(Curve(model, *calibration_bins(risks, evaluation.truth == of_class, bins)[:2]))
    return curves


def calibration_table(results: Results, keys: Iterable[str], of_class: int = 0) -> pd.DataFrame:
    rows = []
    for key in keys:
        fits = [(calibration_slope(*part), calibration_intercept(*part)) for part in _repeats(results, key, of_class)]
        model = results.model(key)
        source = "calibrated on training rows" if model.calibrated else "the model's own"
        rows.append((model.label, *np.mean(fits, axis=0), results.estimate(key, "brier").value, source))
    return pd.DataFrame(rows, columns=["Model", "Slope", "Intercept", "Brier score", "Risks are"])


def decision_curves(results: Results, keys: Iterable[str], of_class: int = 0) -> list[Curve]:
    """Net benefit at each of ``THRESHOLDS``."""
    return [
        Curve(
            results.model(key),
            THRESHOLDS,
            np.mean([net_benefit(*part, THRESHOLDS) for part in _repeats(results, key, of_class)], axis=0),
        )
        for key in keys
    ]


def treat_all(results: Results, of_class: int = 0) -> np.ndarray:
    """The net benefit of calling every row positive, at each of ``THRESHOLDS``."""
    positive = results.evaluation.truth == of_class
    return net_benefit(np.ones(len(positive)), positive, THRESHOLDS)


def precision_recall_curves(results: Results, keys: Iterable[str], of_class: int = 0) -> list[Curve]:
    """Precision at each recall. The summary is the average precision."""
    curves = []
    for key in keys:
        parts = list(_repeats(results, key, of_class))
        precision = np.mean([precision_at(_RECALLS, *part) for part in parts], axis=0)
        average = np.mean(
            [precision_at(np.arange(1, had.sum() + 1) / had.sum(), risks, had).mean() for risks, had in parts]
        )
        curves.append(Curve(results.model(key), _RECALLS, precision, Estimate(float(average))))
    return curves


def curve_table(curves: Iterable[Curve], x: str, y: str) -> pd.DataFrame:
    """The points of some curves, for download."""
    return pd.concat(pd.DataFrame({"Model": curve.model.label, x: curve.x, y: curve.y}) for curve in curves)


def restated(results: Results, keys: Iterable[str], new_prevalence: float, of_class: int = 0) -> pd.DataFrame:
    """Predictive values where the class has another prevalence, if sensitivity and specificity carry over."""
    rows = []
    for key in keys:
        rates = [results.estimate(key, rate, of_class).value for rate in ("sensitivity", "specificity")]
        rows.append((results.model(key).label, *rates, *predictive_values(rates[0], rates[1], new_prevalence)))
    shown = ("sensitivity", "specificity", "precision", "npv")
    return pd.DataFrame(rows, columns=["Model", *(MEASURES[key].label for key in shown)])


def learned_cuts(results: Results, key: str) -> np.ndarray:
    """The risk threshold that a model used in each split."""
    deciders = results.evaluation.held_out(results.model(key)).deciders
    return np.array([decider.cut(results.threshold) for decider in deciders])


def subgroup_table(results: Results, key: str, subgroups: pd.Series, of_class: int = 0) -> pd.DataFrame:
    """A model's performance within each subgroup, with counts. ``subgroups`` names one for each row of the dataset."""
    evaluation, rates = results.evaluation, [MEASURES[name] for name in ("accuracy", "sensitivity", "specificity")]
    scores, predicted = evaluation.held_out(results.model(key)).scores, results.predicted(key)
    codes, names = pd.factorize(subgroups, sort=True)
    rows = []
    for code, name in enumerate(names):
        if not (inside := codes[evaluation.rows] == code).any():
            continue
        within = evaluation.judging(results.model(key)).only(inside, pooled=True)
        counts = within.counts(predicted)
        found = [within.area(within.rank(scores, of_class))]
        found += [within.rate(rate, predicted, counts, of_class) for rate in rates]
        sizes = [round(part.sum() / len(within.repeats)) for part in (inside, inside & (within.truth == of_class))]
        rows.append((name, *sizes, *(estimate.text() for estimate in found)))
    headings = ["Subgroup", "Rows", f"Rows of {results.classes[of_class]}", "AUC", *(rate.label for rate in rates)]
    return pd.DataFrame(rows, columns=headings)
