"""Measures and curves against scikit-learn, and against examples worked by hand."""

from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from sklearn import metrics
from sklearn.calibration import calibration_curve
from sklearn.linear_model import LogisticRegression

from fusion_core.metrics.auc import auc, binary_auc
from fusion_core.metrics.calibration import calibration_bins
from fusion_core.metrics.curves import mean_roc, precision_at, roc_curve, sensitivity_threshold
from fusion_core.metrics.intervals import Estimate, normal_test
from fusion_core.metrics.measures import MEASURES, Counts, predictive_values
from fusion_core.sigmoid import Sigmoids, fit_line


def drawn(classes, rows=200, seed=0):
    """Scores with many ties, and their labels."""
    random = np.random.default_rng(seed)
    labels = random.integers(classes, size=rows)
    scores = random.integers(1, 6, (rows, classes)) + 2.0 * np.eye(classes)[labels]
    return scores / scores.sum(axis=1, keepdims=True), labels


def peer_values(scores, labels):
    predicted, classes = scores.argmax(axis=1), scores.shape[1]

    def against_the_rest(measure, **options):
        judged = range(classes if classes > 2 else 1)
        return np.mean([measure(labels == k, predicted == k, **options) for k in judged])

    of_the_rest = partial(against_the_rest, pos_label=False)
    return {
        "auc": np.mean([metrics.roc_auc_score(labels == k, scores[:, k]) for k in range(classes)]),
        "accuracy": metrics.accuracy_score(labels, predicted),
        "error_rate": metrics.zero_one_loss(labels, predicted),
        "balanced_accuracy": metrics.balanced_accuracy_score(labels, predicted),
        "sensitivity": against_the_rest(metrics.recall_score),
        "specificity": of_the_rest(metrics.recall_score),
        "false_positive_rate": 1 - of_the_rest(metrics.recall_score),
        "false_negative_rate": 1 - against_the_rest(metrics.recall_score),
        "precision": against_the_rest(metrics.precision_score),
        "npv": of_the_rest(metrics.precision_score),
        "f1": against_the_rest(metrics.f1_score),
        "mcc": metrics.matthews_corrcoef(labels, predicted),
        "brier": metrics.brier_score_loss(labels, scores),
    }


def values(scores, labels):
    counts = Counts.of(labels, scores.argmax(axis=1), scores.shape[1])
    return {
        key: float(measure.of_scores(scores[None], labels)[0] if measure.of_scores else measure.overall(counts))
        for key, measure in MEASURES.items()
    }


@pytest.mark.parametrize("classes", [2, 3, 6])
def test_every_measure_matches_scikit_learn(classes):
    assert values(*drawn(classes)) == pytest.approx(peer_values(*drawn(classes)))


def test_every_measure_points_the_way_that_it_says():
    scores, labels = drawn(2)
    fair, perfect = values(scores, labels), values(np.eye(2)[labels], labels)
    assert {key: perfect[key] > fair[key] for key in fair} == {key: m.higher_is_better for key, m in MEASURES.items()}


@pytest.mark.parametrize("truth", [[0, 0, 0], [1, 1, 1], [0, 1, 1]])
@pytest.mark.parametrize("said", [0, 1])
def test_whatever_is_undefined_has_a_reason(truth, said):
    found = values(np.eye(2)[[said] * 3], np.array(truth))
    assert np.isnan(found["mcc"])
    assert all(MEASURES[key].undefined_when for key, value in found.items() if np.isnan(value))


def test_a_reversed_score_is_never_flipped():
    assert binary_auc(np.array([0.9, 0.8, 0.2, 0.1]), np.array([False, False, True, True])) == 0


def test_ties_count_half_and_draw_a_diagonal():
    scores, positive = np.array([0.5, 0.5, 0.2, 0.8]), np.array([False, True, False, True])
    assert binary_auc(scores, positive) == 0.875
    assert_array_equal(roc_curve(scores, positive), [[0, 0, 0.5, 1], [0, 0.5, 1, 1]])


def test_auc_covers_the_classes_that_are_present():
    scores, labels = drawn(3)
    scores, labels = scores[labels != 1], labels[labels != 1]
    assert auc(scores, labels) == pytest.approx(
        np.mean([metrics.roc_auc_score(labels == k, scores[:, k]) for k in (0, 2)])
    )


def test_curves_match_scikit_learn():
    scores, labels = drawn(3)
    risks, positive = scores[:, 0], labels == 0
    assert_allclose(roc_curve(risks, positive), metrics.roc_curve(positive, risks, drop_intermediate=False)[:2])
    recalls = np.arange(1, positive.sum() + 1) / positive.sum()
    assert_allclose(precision_at(recalls, risks, positive).mean(), metrics.average_precision_score(positive, risks))
    observed, predicted = calibration_curve(positive, risks, n_bins=5, strategy="quantile")
    assert_allclose(calibration_bins(risks, positive, 5)[:2], [predicted, observed])


@pytest.mark.parametrize(("rows", "tolerance"), [(40, 1e-12), (20_000, 1e-4)])
def test_the_mean_curve_has_the_mean_area_and_few_points(rows, tolerance):
    random, positive = np.random.default_rng(0), np.arange(rows) % 3 == 0
    folds = [(random.normal(size=rows) + positive).round(digits) for digits in (0, 1, 9)]
    x, y = mean_roc([roc_curve(scores, positive) for scores in folds])
    assert len(x) <= 800
    assert (x[0], y[0], x[-1], y[-1]) == (0, 0, 1, 1)
    assert np.trapezoid(y, x) == pytest.approx(np.mean([binary_auc(s, positive) for s in folds]), abs=tolerance)


@pytest.mark.parametrize(("wanted", "cut"), [(0.25, 0.9), (0.5, 0.7), (0.51, 0.4), (1, 0.1)])
def test_the_highest_threshold_with_a_wanted_sensitivity(wanted, cut):
    scores, positive = np.array([0.9, 0.8, 0.7, 0.4, 0.3, 0.1]), np.array([1, 0, 1, 1, 0, 1], dtype=bool)
    assert sensitivity_threshold(scores, positive, wanted) == cut


def test_predictive_values_at_another_prevalence():
    assert predictive_values(0.9, 0.8, 0.1) == pytest.approx((9 / 27, 72 / 73))
    assert np.isnan(predictive_values(0, 1, 0.1)[0])


def test_no_variance_gives_no_interval():
    same, p = normal_test(0, 0)
    assert (same.text(), p) == ("0.000", 1)
    assert np.isnan(normal_test(0.5, 0)[1])
    assert Estimate(np.nan).text() == "undefined"
    assert Estimate(-0.0001, -0.02, 0.02).text(2, "+") == "+0.00 (−0.02 to +0.02)"


@pytest.mark.parametrize("scale", [1e-4, 1, 1e4])
def test_a_fitted_line_is_logistic_regression(scale):
    random = np.random.default_rng(0)
    scores = random.normal(1, 1, 300)
    positive = random.random(300) < expit(3 * scores - 6)
    peer = LogisticRegression(C=np.inf, tol=1e-10).fit(scores[:, None], positive)
    expected = [peer.coef_[0, 0] / scale, peer.intercept_[0]]
    assert_allclose(fit_line(scale * scores, positive.astype(float)), expected, rtol=1e-5)


def test_a_sigmoid_never_flips_a_score_and_survives_separation():
    scores, labels = np.column_stack([np.linspace(-1, 1, 40), np.zeros(40)]), np.repeat([0, 1], 20)
    reversed_risks, separated_risks = (Sigmoids.fit(scores, side)(scores)[:, 0] for side in (labels, 1 - labels))
    assert (np.diff(reversed_risks) > 0).all()
    assert_allclose(reversed_risks, 0.5, atol=0.01)
    assert 0 < separated_risks[0] < 0.05 < 0.95 < separated_risks[-1] < 1
