"""What acting on a model's risks would do. Scores are never averaged over repeats; measures are."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from fusion_core.analysis.mistakes import rate_table
from fusion_core.analysis.models import Model
from fusion_core.analysis.results import Curve, Results
from fusion_core.analysis.tested import Tested
from fusion_core.fusion.supports import TIE_TOLERANCE
from fusion_core.metrics.curves import net_benefit, precision_at, sweep
from fusion_core.metrics.intervals import Estimate
from fusion_core.metrics.measures import predictive_values

THRESHOLDS = np.arange(1, 96) / 100
MOST_CUT_OFFS = 10_000
_RECALLS = np.arange(1, 201) / 200


def _repeats(rows: Tested, risks: np.ndarray, of_class: int) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Risks, who had the class, and the weights, in each repeat in which some row counts."""
    parts = ((risks[at], rows.truth[at] == of_class, rows.tested.each[at]) for at in rows.repeats)
    return (part for part in parts if part[2].any())


def _risks(results: Results, key: str, of_class: int) -> np.ndarray:
    return results.evaluation.held_out(results.model(key)).risks[:, of_class]


def prevalence(results: Results, of_class: int = 0) -> float:
    return float(results.evaluation.tested.shares[of_class])


def _benefit(rows: Tested, risks: np.ndarray, of_class: int) -> np.ndarray:
    parts = [net_benefit(part, had, THRESHOLDS, weights) for part, had, weights in _repeats(rows, risks, of_class)]
    return np.mean(parts or [THRESHOLDS * np.nan], axis=0)


def decision_curves(results: Results, keys: Sequence[str], of_class: int = 0) -> list[Curve]:
    """Net benefit at each of ``THRESHOLDS``. It depends on the prevalence, so all models use the same rows."""
    rows = results.evaluation.judging(*map(results.model, keys))
    return [
        Curve(results.model(key), THRESHOLDS, _benefit(rows, _risks(results, key, of_class), of_class)) for key in keys
    ]


def treat_all(results: Results, of_class: int = 0, keys: Sequence[str] = ()) -> np.ndarray:
    """The net benefit of calling every row positive, to go with the ``decision_curves`` of the same ``keys``."""
    rows = results.evaluation.judging(*map(results.model, keys))
    return _benefit(rows, np.ones(len(rows.truth)), of_class)


def with_references(results: Results, keys: Sequence[str], of_class: int = 0) -> list[Curve]:
    """The ``decision_curves``, then those of treating all and treating none."""
    everyone = Curve(Model("all", "Treat all", "reference", ()), THRESHOLDS, treat_all(results, of_class, keys))
    nobody = Curve(Model("none", "Treat none", "reference", ()), THRESHOLDS, 0 * THRESHOLDS)
    return [*decision_curves(results, keys, of_class), everyone, nobody]


def marked_roc(results: Results, keys: Iterable[str], of_class: int = 0) -> list[Curve]:
    """``Results.roc``, with the point of the threshold in force, and the risk that flags each share of the others."""
    curves = []
    for curve in results.roc(keys, of_class):
        key, rows = curve.model.key, results.evaluation.judging(curve.model)
        risks, _, alarmed = sweep(_risks(results, key, of_class), rows.truth == of_class, rows.weights)
        thresholds = risks[np.searchsorted(alarmed / alarmed[-1], curve.x - 1e-9).clip(max=len(risks) - 1)]
        totals = rows.tested.totals / len(rows.repeats)
        x, y = (results.estimate(key, rate, of_class).value for rate in ("false_positive_rate", "sensitivity"))
        sides = float(totals.sum() - totals[of_class]), float(totals[of_class])
        curves.append(replace(curve, thresholds=thresholds, totals=sides, point=(x, y)))
    return curves


def precision_recall_curves(results: Results, keys: Iterable[str], of_class: int = 0) -> list[Curve]:
    """Precision at each recall. The summary is the average precision."""
    curves = []
    for model in map(results.model, keys):
        parts = _repeats(results.evaluation.judging(model), _risks(results, model.key, of_class), of_class)
        if with_cases := [part for part in parts if part[1] @ part[2]]:
            precision = np.mean([precision_at(_RECALLS, *part) for part in with_cases], axis=0)
            sweeps = (sweep(*part) for part in with_cases)
            average = np.mean([np.diff(tp, prepend=0) @ (tp / (tp + fp)) / tp[-1] for _, tp, fp in sweeps])
            curves.append(Curve(model, _RECALLS, precision, Estimate(float(average))))
    return curves


def cut_offs(rows: Tested, scores: np.ndarray, of_class: int = 0, at: np.ndarray | None = None) -> pd.DataFrame:
    """For each ``threshold`` from which a score is positive: the four rates, and the mean counts that give them.

    The thresholds are ``at``, or else every observed score; of more than ``MOST_CUT_OFFS``, that many, evenly ranked.
    """
    observed, *sums = sweep(scores, rows.truth == of_class, rows.weights)
    if at is None:
        at = observed[np.linspace(len(observed) - 1, 0, min(len(observed), MOST_CUT_OFFS)).round().astype(int)]
    reached = np.searchsorted(-observed, TIE_TOLERANCE * np.abs(at) - at, "right")
    found, alarmed = (np.append(0, count) / len(rows.repeats) for count in sums)
    tp, fp, fn, tn = found[reached], alarmed[reached], found[-1] - found[reached], alarmed[-1] - alarmed[reached]
    parts = {"sensitivity": (tp, fn), "specificity": (tn, fp), "precision": (tp, fp), "npv": (tn, fn)}
    rates = {key: right / np.where(right + wrong > 0, right + wrong, np.nan) for key, (right, wrong) in parts.items()}
    return pd.DataFrame({"threshold": at, **rates, "tp": tp, "fp": fp, "fn": fn, "tn": tn})


def cut_off_table(results: Results, key: str, of_class: int = 0, at: np.ndarray | None = None) -> pd.DataFrame:
    """``cut_offs`` of a model's held-out risks."""
    return cut_offs(results.evaluation.judging(results.model(key)), _risks(results, key, of_class), of_class, at)


def restated(results: Results, keys: Iterable[str], new_prevalence: float, of_class: int = 0) -> pd.DataFrame:
    """``label`` and the four rates at another prevalence, if sensitivity and specificity carry over."""
    table = rate_table(results, keys, of_class)[["label", "sensitivity", "specificity"]].reset_index(drop=True)
    values = [predictive_values(row.sensitivity, row.specificity, new_prevalence) for row in table.itertuples()]
    return table.join(pd.DataFrame(values, columns=["precision", "npv"]))


def learned_cuts(results: Results, key: str) -> np.ndarray:
    """The risk threshold that a model used in each split."""
    deciders = results.evaluation.held_out(results.model(key)).deciders
    return np.array([decider.cut(results.threshold) for decider in deciders])
