"""Measures, intervals and tests against every case of reference/statistics.json, which comes from R and pROC."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from fusion_core import Choices, Validation, load_dataset
from fusion_core.analysis import tested
from fusion_core.analysis.models import apply_cut
from fusion_core.analysis.scores import compare_scores
from fusion_core.cohort import Cohort
from fusion_core.metrics.auc import auc, auc_influence, binary_auc, delong_variance, many_aucs
from fusion_core.metrics.calibration import calibration_intercept, calibration_slope
from fusion_core.metrics.curves import net_benefit, youden_threshold
from fusion_core.metrics.intervals import holm, wilson
from fusion_core.metrics.measures import MEASURES, brier

REFERENCE = json.loads((Path(__file__).parents[1] / "reference" / "statistics.json").read_text())
BINARY = REFERENCE["binary"]


def close(found, expected):
    assert_allclose(found, np.array(expected, dtype=float), rtol=0, atol=REFERENCE["tolerance"])


def both(risks):
    return np.column_stack([risks, 1 - np.array(risks)])


@pytest.fixture(params=[(name, score) for name in BINARY for score in "ab"], ids="-".join)
def case(request):
    """Risks, labels (the positive class is 0) and what to expect of them."""
    name, score = request.param
    given = BINARY[name]["input"]
    return np.array(given[score], dtype=float), 1 - np.array(given["y"]), BINARY[name]["expected"][score]


def test_auc_and_its_variance(case):
    risks, labels, expected = case
    close([auc(both(risks), labels), *many_aucs(both(risks)[None], labels)], [expected["auc"]] * 2)
    close(delong_variance(auc_influence(both(risks), labels), labels), expected["delong_var"])


def test_youden_threshold_is_an_observed_score(case):
    risks, labels, expected = case
    cut = youden_threshold(risks, labels == 0)
    best = expected["youden"]["observed"].index(cut)
    rates = (risks[labels == 0] >= cut).mean(), (risks[labels == 1] < cut).mean()
    close(rates, [expected["youden"][rate][best] for rate in ("sensitivity", "specificity")])
    close(sum(rates) - 1, expected["youden"]["j"])


def test_counts_and_wilson_intervals(case):
    risks, labels, expected = case
    rows, predicted = tested.Tested(Cohort(labels, 2)), apply_cut(both(risks), expected["confusion"]["threshold"])
    counts = rows.counts(predicted)
    assert counts.matrix.ravel().tolist() == [expected["confusion"][cell] for cell in ("tp", "fn", "fp", "tn")]
    for key, interval in expected["wilson"].items():
        close(rows.rate(MEASURES[key.replace("ppv", "precision")], predicted, counts), interval or [None] * 3)


def test_risk_measures(case):
    risks, labels, expected = case
    positive, benefit = labels == 0, expected["net_benefit"]
    close(brier(both(risks), labels), expected["brier"])
    close(calibration_intercept(risks, positive), expected["calibration"]["intercept"])
    close(calibration_slope(risks, positive), expected["calibration"]["slope"])
    close(net_benefit(risks, positive, np.array(benefit["thresholds"])), benefit["model"])
    close(net_benefit(np.ones(len(risks)), positive, np.array(benefit["thresholds"])), benefit["treat_all"])


@pytest.mark.parametrize("name", BINARY)
def test_existing_scores(name):
    given, expected = BINARY[name]["input"], BINARY[name]["expected"]
    found = compare_scores(load_dataset(pd.DataFrame(given), Choices("y", "1")), ["a", "b"])
    for score, row in found.table.iterrows():
        wanted = expected[score]
        close(row[["auc", "brier"]].tolist(), [wanted["auc"], wanted["brier"]])
        close(row[["accuracy", "accuracy_low", "accuracy_high"]].tolist(), wanted["wilson"]["accuracy"])
        without_variance = wilson(wanted["auc"], np.bincount(given["y"]).min())[1:]
        close(row[["auc_low", "auc_high"]].tolist(), wanted["delong_ci"] if wanted["delong_var"] else without_variance)
        assert row["auc_high"] > row["auc_low"]
    delong, mcnemar = expected["a_vs_b"]["delong"], expected["a_vs_b"]["mcnemar"]
    pair = found.comparisons.loc[0, ["difference", "low", "high", "p", "p_holm", "p_mcnemar"]]
    close(pair.tolist(), [delong["difference"], *delong["ci"], delong["p"], delong["p"], mcnemar["p"]])
    assert ("reversed_score" in {finding.code for finding in found.findings}) == (name == "below_half")


def test_three_classes():
    given, expected = REFERENCE["three_class"]["input"], REFERENCE["three_class"]["expected"]
    scores, labels = np.array(given["p"]), np.array(given["y"])
    close([tested.Tested(Cohort(labels, 3)).rank(scores, k).area for k in range(3)], expected["ovr_auc"])
    close([auc(scores, labels), *many_aucs(scores[None], labels)], [expected["macro_ovr_auc"]] * 2)
    close(delong_variance(auc_influence(scores, labels), labels), expected["macro_delong_var"])


def test_repeated_cross_validation():
    given, expected = REFERENCE["repeated_cv"]["input"], REFERENCE["repeated_cv"]["expected"]
    folds = np.array(given["fold"])
    repeat_of = np.repeat(np.arange(len(folds)), folds.shape[1])
    split_of = repeat_of * 5 + folds.ravel()
    order = np.argsort(split_of, kind="stable")
    truth = np.tile(1 - np.array(given["y"]), len(folds))[order]
    rows = tested.Tested(Cohort(truth, 2), tested.Inference.of(Validation(repeats=2)), split_of[order], repeat_of)
    scores = {name: both(np.ravel(given[name])[order]) for name in "ab"}
    for name, values in scores.items():
        wanted, predicted = expected[name], apply_cut(values, 0.5)
        close([auc(values[fold], truth[fold]) for fold in rows.folds], np.ravel(wanted["fold_auc"]))
        close([auc(values[repeat], truth[repeat]) for repeat in rows.repeats], wanted["pooled_auc"])
        close(rows.area(rows.rank(values)), [wanted["auc"], *wanted["ci"]])
        close(rows.as_tested().rate(MEASURES["sensitivity"], predicted, rows.counts(predicted)), wanted["sensitivity"])
    difference, p = rows.paired(*map(rows.rank, scores.values()))
    close([*difference, p], [expected["a_vs_b"]["difference"], *expected["a_vs_b"]["ci"], expected["a_vs_b"]["p"]])


def test_grouped_rows():
    given, expected = REFERENCE["grouped"]["input"], REFERENCE["grouped"]["expected"]
    scores, labels = both(given["score"]), 1 - np.array(given["y"])
    close(binary_auc(scores[:, 0], labels == 0), expected["auc"])
    close(delong_variance(auc_influence(scores, labels), labels, np.array(given["group"])), expected["cluster_var"])


def test_holm():
    given, expected = REFERENCE["holm"]["input"], REFERENCE["holm"]["expected"]
    close(holm(np.array(given)), expected)
    close(holm(np.array([np.nan, *given])), [None, *expected])
