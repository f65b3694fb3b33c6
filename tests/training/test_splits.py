"""Every validation scheme: who trains, who tests, and what happens when a class is too small."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from fusion_core import FusionError, Validation
from fusion_core.cohort import Cohort
from fusion_core.training.planning import plan_splits
from fusion_core.training.splits import SCHEMES
from tests.made_up import RANDOM_SCHEMES

LABELS = np.random.default_rng(0).permutation(np.repeat([0, 1, 2], [10, 20, 30]))
SIZES = np.arange(1, 25)
PATIENTS = np.repeat(np.arange(24), SIZES)


def plan(labels=LABELS, units=None, seed=0, **validation):
    return plan_splits(
        Cohort(labels, labels.max() + 1, units), list("abc")[: labels.max() + 1], Validation(**validation), seed
    )


def rows_tested(found):
    return [tuple(layout.test) for layout in found.layouts]


@pytest.mark.parametrize("scheme", RANDOM_SCHEMES)
@pytest.mark.parametrize("mixed", [False, True], ids=["one outcome a patient", "outcomes that change"])
def test_patients_stay_together_and_every_model_sees_every_class(scheme, mixed):
    labels = np.random.default_rng(0).integers(3, size=len(PATIENTS)) if mixed else PATIENTS % 3
    for layout in plan(labels, PATIENTS, scheme=scheme).layouts:
        train, test = set(PATIENTS[layout.train]), set(PATIENTS[layout.test])
        assert test == train if SCHEMES[scheme].tests_training_rows else test.isdisjoint(train)
        assert len(layout.test) == SIZES[list(test)].sum()
        assert len(set(zip(PATIENTS[layout.train], layout.inner_fold, strict=True))) == len(train)
        for fold in set(layout.inner_fold):
            assert set(labels[layout.train][layout.inner_fold != fold]) == {0, 1, 2}


@pytest.mark.parametrize(
    ("scheme", "folds", "repeats"), [("stratified", 5, 5), ("kfold", 5, 5), ("halves", 2, 5), ("loo", 60, 1)]
)
def test_each_repeat_tests_every_row_once(scheme, folds, repeats):
    layouts = plan(scheme=scheme).layouts
    assert len(layouts) == folds * repeats
    for repeat in range(repeats):
        tested = np.concatenate([layout.test for layout in layouts if layout.repeat == repeat])
        assert_array_equal(np.sort(tested), np.arange(60))
    assert not any(np.isin(layout.test, layout.train).any() for layout in layouts)


@pytest.mark.parametrize(
    ("scheme", "train", "test"),
    [
        ("stratified", (8, 16, 24), (2, 4, 6)),
        ("holdout", (7, 14, 21), (3, 6, 9)),
        ("halves", (5, 10, 15), (5, 10, 15)),
        ("resubstitution", (10, 20, 30), (10, 20, 30)),
    ],
)
def test_classes_keep_their_balance(scheme, train, test):
    layouts = plan(scheme=scheme).layouts
    counts = {tuple(tuple(np.bincount(LABELS[rows])) for rows in (layout.train, layout.test)) for layout in layouts}
    assert counts == {(train, test)}


def test_leave_one_out_trains_on_the_same_class_counts_every_time():
    assert {tuple(np.bincount(LABELS[layout.train])) for layout in plan(scheme="loo").layouts} == {(9, 19, 29)}


@pytest.mark.parametrize("scheme", ["stratified", "kfold", "grouped", "holdout", "halves"])
def test_the_seed_decides_the_splits_and_repeats_differ_even_for_patients_of_unequal_size(scheme):
    first, again, other = (
        rows_tested(plan(PATIENTS % 2, PATIENTS, seed, scheme=scheme, repeats=3)) for seed in (1, 1, 2)
    )
    assert first == again != other
    assert len(set(first)) == len(first)


@pytest.mark.parametrize("scheme", RANDOM_SCHEMES)
def test_the_order_of_the_classes_does_not_move_the_splits(scheme):
    first, second = (plan(labels, PATIENTS, scheme=scheme).layouts for labels in (PATIENTS % 2, 1 - PATIENTS % 2))
    for one, other in zip(first, second, strict=True):
        assert_array_equal(one.train, other.train)
        assert_array_equal(one.inner_fold, other.inner_fold)


@pytest.mark.parametrize(
    ("rows", "scheme", "code", "splits"),
    [
        (20_000, "stratified", "fewer_repeats", 5),
        (3000, "loo", "scheme_replaced", 10),
        (50, "resubstitution", "optimistic_scheme", 1),
    ],
)
def test_what_was_changed_or_flatters_is_said(rows, scheme, code, splits):
    found = plan(np.arange(rows) % 2, scheme=scheme)
    assert ([finding.code for finding in found.findings], len(found.layouts)) == ([code], splits)


def test_a_scheme_that_would_starve_an_inner_model_names_the_class():
    with pytest.raises(FusionError, match=r'"a" has too few rows \(3\) for swapped halves'):
        plan(np.repeat([0, 1], [3, 37]), scheme="halves")


def test_folds_by_patient_need_patients():
    with pytest.raises(FusionError, match="names the patient"):
        plan(scheme="grouped")


@pytest.mark.parametrize("wrong", [{"scheme": "bootstrap"}, {"folds": 1}, {"repeats": 0}, {"test_share": 1}])
def test_impossible_settings_are_refused(wrong):
    with pytest.raises(FusionError, match=str(*wrong.values())):
        Validation(**wrong)
