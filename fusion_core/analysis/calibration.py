"""Whether a model's risks match what happened: on average, in their spread, and bin by bin."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fusion_core.analysis.results import Curve, Results, heard_rows
from fusion_core.analysis.tested import Tested
from fusion_core.metrics.calibration import bin_edges, calibration_bins, calibration_intercept, slope_and_influence
from fusion_core.metrics.intervals import Estimate, log_interval, normal_test
from fusion_core.metrics.measures import MEASURES, Counts

# An AUC clearly beats guessing if it does so by this many times the lower arm of its interval.
_CLEARLY = 1.5


@dataclass(frozen=True)
class Calibration:
    """One class against the rest. ``observed`` and ``expected`` are shares of rows, and ``ratio`` is their ratio.

    A ratio above 1 means risks that are too low, and a ``slope`` below 1 risks that are too extreme.
    """

    observed: Estimate
    expected: float
    ratio: Estimate
    slope: Estimate
    intercept: float
    brier: Estimate


def calibration(results: Results, key: str, of_class: int = 0) -> Calibration:
    """Each figure is a mean over the repeats. Intervals come from each row's influence, like the AUC's."""
    model = results.model(key)
    rows, risks = results.evaluation.judging(model), results.evaluation.held_out(model).risks[:, of_class]
    parts = [(risks[at], rows.truth[at] == of_class, rows.weights_in(at)) for at in rows.repeats]
    slopes, influences = zip(*(slope_and_influence(*part) for part in parts), strict=True)
    judged = np.isin(rows.split_of, rows.split_of[rows.tested.known]) | (not rows.inference.apart)  # centres that count
    slope, _ = normal_test(float(np.mean(slopes)), rows.variance(np.concatenate(influences)))
    area = results.evaluation.auc(model)
    if rows.inference.refitted and not area.value - 0.5 > _CLEARLY * (area.value - area.low):
        # Risks that hardly vary follow the training rows' share of events, and so run against the tested rows'.
        slope = Estimate(slope.value)
    return Calibration(
        *observed_and_expected(rows, risks, heard_rows(results, key) & judged, of_class),
        slope,
        float(np.mean([calibration_intercept(*part) for part in parts])),
        results.estimate(key, "brier", of_class),
    )


def observed_and_expected(
    rows: Tested, risks: np.ndarray, among: np.ndarray, of_class: int
) -> tuple[Estimate, float, Estimate]:
    """The share of a class, the mean of its ``risks`` and their ratio. The mean includes the censored of ``among``."""
    cohort, everyone = rows.tested, np.full(len(risks), of_class)
    followed = cohort.follow_up  # a new row with no outcome at all stands as censored at time 0
    counted = cohort.known | (among & (followed.times > 0) if followed else False)
    expected = float(risks[counted].mean()) if counted.any() else np.nan
    observed = rows.as_tested().rate(MEASURES["accuracy"], everyone, rows.counts(everyone))
    if not expected > 0:
        return observed, expected, Estimate(np.nan)
    if not 0 < observed.value < 1:  # the rows do not vary, but a share from so many is still unsure
        return observed, expected, Estimate(*(end / expected for end in observed))
    ratio, influence = observed.value / expected, np.zeros(len(risks))
    for at in rows.repeats:
        on_observed = cohort.each[at] * ((rows.truth[at] == of_class) - observed.value) / (cohort.each[at].sum() or 1)
        influence[at] = (on_observed - ratio * (risks[at] - expected) / (counted[at].sum() or 1)) / expected
    return observed, expected, log_interval(ratio, rows.variance(influence))


def observed_among(rows: Tested, inside: np.ndarray, of_class: int = 0) -> Estimate:
    """The share of a class among the marked rows, from the mean counts over the repeats."""
    called = np.where(inside, of_class, (of_class + 1) % rows.classes)
    counts = Counts(rows.counts(called).matrix.mean(axis=0, keepdims=True))
    return rows.rate(MEASURES["precision"], called, counts, of_class)


def calibration_table(results: Results, keys: Iterable[str], of_class: int = 0) -> pd.DataFrame:
    """One row a model, by key: ``label``, ``calibrated``, and ``Calibration``'s fields with ``_low`` and ``_high``."""
    rows = {
        key: {"label": results.model(key).label, "calibrated": results.model(key).calibrated}
        | flat(**vars(calibration(results, key, of_class)))
        for key in keys
    }
    return pd.DataFrame.from_dict(rows, "index").rename_axis("key")


def flat(**figures: Estimate | float) -> dict[str, float]:
    """Figures as the cells of a row, an estimate as three."""
    ends = {key: figure if isinstance(figure, Estimate) else [figure] for key, figure in figures.items()}
    return {key + end: cell for key in ends for end, cell in zip(("", "_low", "_high"), ends[key], strict=False)}


def calibration_curves(results: Results, keys: Iterable[str], of_class: int = 0) -> list[Curve]:
    """Observed share against mean risk in up to ten bins of equal size, over the predictions of all repeats."""
    curves = []
    for model in map(results.model, keys):
        rows, risks = results.evaluation.judging(model), results.evaluation.held_out(model).risks[:, of_class]
        if known := rows.tested.known.sum():
            bins = int(np.clip(known // len(rows.repeats) // 25, 3, 10))
            x, y, _ = calibration_bins(risks, rows.truth == of_class, bins, rows.weights)
            which, fixed = np.searchsorted(bin_edges(risks[rows.tested.known], bins), risks), rows.as_tested()
            ends = [observed_among(fixed, which == one, of_class)[1:] for one in np.unique(which[rows.tested.known])]
            curves.append(Curve(model, x, y, intervals=np.array(ends)))
    return curves
