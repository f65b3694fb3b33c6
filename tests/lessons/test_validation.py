from itertools import product

import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier

from fusion_lab.lessons.validation.arithmetic import (
    TAUGHT,
    TESTS,
    TRAINS,
    Contest,
    OneStudy,
    many_studies,
    mistakes,
    patients,
    roles,
)


@pytest.mark.parametrize("scheme", TAUGHT)
def test_every_split_is_judged_as_scikit_learn_would(scheme):
    random = np.random.default_rng(0)
    points, labels = patients(20, 2, random)
    table = roles(scheme, labels, 4, random)
    expected = [
        KNeighborsClassifier(3).fit(points[1, train], labels[train]).predict(points[1, test]) != labels[test]
        for train, test in zip(table & TRAINS > 0, table & TESTS > 0, strict=True)
    ]
    assert mistakes(points, labels, table, 3)[1].tolist() == np.concatenate(expected).tolist()


@pytest.mark.parametrize(
    ("scheme", "splits", "training", "test"),
    [
        ("resubstitution", 1, 30, 30),
        ("holdout", 1, 21, 9),
        ("kfold", 3, 20, 10),
        ("stratified", 3, 20, 10),
        ("loo", 30, 28, 1),
    ],
)
def test_who_trains_and_who_tests(scheme, splits, training, test):
    table = OneStudy.run(scheme, 30, 3, 3, 1).table()
    assert table[["Training rows", "Test rows"]].to_numpy().tolist() == [[training, test]] * splits


def test_resubstitution_flatters_and_hold_out_is_the_least_steady():
    studies = many_studies(30, 5, 1)
    table = studies.table().set_index("Scheme")
    assert not studies.estimates["resubstitution"].any()
    assert 0.19 < studies.true_error < 0.30  # above the best possible error of these two clouds, which is 0.194
    assert table["Spread"].idxmax() == "Hold-out"
    assert abs(table.loc["Leave-one-out", "Bias"]) < studies.bias_margin


def test_folds_change_only_the_schemes_that_have_them():
    two, ten = (many_studies(20, folds, 3).estimates for folds in (2, 10))
    assert [key for key in TAUGHT if (two[key] != ten[key]).any()] == ["kfold", "stratified"]


def test_the_luck_of_a_contest_matches_every_possible_one():
    contest = Contest(rows=3, right=np.array([1, 2]), winner_again=1)
    scores = np.array(list(product((0, 1), repeat=6))).reshape(-1, 2, 3).sum(axis=2)
    assert contest.chance_of_one == pytest.approx((scores[:, 0] >= 2).mean())
    assert contest.chance_of_any == pytest.approx((scores.max(axis=1) >= 2).mean())
    assert contest.expected_best == pytest.approx(scores.max(axis=1).mean() / 3)


def test_a_winner_on_noise_is_a_coin_on_fresh_rows():
    contests = [Contest.run(100, 30, seed) for seed in range(300)]
    assert np.mean([one.best for one in contests]) / 30 == pytest.approx(contests[0].expected_best, abs=0.01)
    assert np.mean([one.winner_again for one in contests]) / 30 == pytest.approx(0.5, abs=0.02)
