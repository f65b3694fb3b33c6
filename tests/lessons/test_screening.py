import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from fusion_lab.lessons.roc.arithmetic import Screening


def test_counts_and_rates_follow_the_normal_table():
    test = Screening(threshold=60, separation=2, prevalence=0.1)  # at the mean of the ill, 2 SD above the healthy
    assert test.matrix.tolist() == [[500, 500], [205, 8795]]
    fractions = {key: test.fraction(key) for key in ("sensitivity", "specificity", "precision", "npv")}
    assert list(fractions.values()) == [(500, 1000), (8795, 9000), (500, 705), (8795, 9295)]
    assert test.people_per_point().sum(axis=0) / 2 == pytest.approx([1000, 9000], rel=1e-3)


def test_the_auc_matches_simulated_scores():
    ill = np.arange(40_000) % 2
    scores = np.random.default_rng(0).normal(1.5 * ill)
    assert Screening(50, 1.5, 0.3).auc == pytest.approx(roc_auc_score(ill, scores), abs=0.005)


def test_predictive_values_follow_bayes(redo):
    test = Screening(50, 2, 0.01)
    assert test.by_prevalence().iloc[0].tolist() == pytest.approx([0.01, 0.0508, 0.9981], abs=1e-4)
    for line in test.bayes_working():
        working, result = line.split(" = ")
        assert 100 * redo(working) == pytest.approx(float(result.rstrip("%")), abs=0.1)
