"""The catalogue of members, their preparation, and the loop that fits them."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.compose import make_column_transformer
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from benchmarks import peer
from fusion_core import FusionError, Member, Recipe, Reduction, Study, Validation
from fusion_core.metrics.auc import auc
from fusion_core.study.run import Planned
from fusion_core.training.estimators import Quadratic
from fusion_core.training.loop import fit_members
from fusion_core.training.members import DEFAULT_MEMBERS, KINDS
from fusion_core.training.pools import POOLS
from tests.made_up import ONCE, QUICK, dataset, frame, supports_of

HOLD_OUT = Validation("holdout")


def small(key, **changes):
    settings = {option.key: option.limits[0] for option in KINDS[key].options if option.key in ("trees", "rounds")}
    return Member(key, settings, **changes)


def codes(study):
    return {finding.code: finding.message for finding in study.findings}


def messy(counts):
    """Gaps, a text column and a constant one."""
    table = frame(counts, shift=2.5).assign(site=np.resize(["north", "south", "west", None], sum(counts)), flat=1.0)
    table.iloc[::9, 3] = np.nan
    return table


@pytest.fixture(scope="module", params=[(40, 60), (30, 30, 40)], ids=["two classes", "three classes"])
def every_kind(request):
    return Study.run(dataset(messy(request.param)), Recipe([small(key) for key in KINDS], validation=HOLD_OUT))


@pytest.mark.parametrize("key", KINDS)
def test_every_kind_gives_soft_supports_that_find_the_signal(every_kind, key):
    profiles, labels = every_kind.training.profiles, every_kind.dataset.labels
    (split,), (at,) = profiles.splits, profiles.positions([key])
    for supports, rows in ((split.held_out[:, at], split.layout.test), (split.inner[:, at], split.layout.train)):
        assert_allclose(supports.sum(axis=1), 1)
        assert supports.min() >= 0
        assert not np.isin(supports, (0, 1)).all()
        assert auc(supports, labels[rows]) > 0.8


def test_a_set_number_of_steps_is_no_failure_to_converge(every_kind):
    assert "step_limit" not in codes(every_kind)


def test_an_svm_that_runs_out_of_steps_is_reported():
    tight = Member("svm_poly", {"C": 1000, "degree": 5})
    table = frame((40, 40), columns=1, shift=0)
    assert "Polynomial SVM" in codes(Study.run(dataset(table), Recipe([tight], validation=HOLD_OUT)))["step_limit"]


@pytest.mark.parametrize("key", KINDS)
def test_every_setting_reaches_the_estimator_and_is_checked(key):
    usual = repr(Member(key).estimator((500, 4)))
    for option in KINDS[key].options:
        other = next(one for one in reversed(option.limits or option.choices) if one != option.default)
        assert repr(Member(key, {option.key: other}).estimator((500, 4))) != usual
        assert [option.checked(value) for value in option.grid] == list(option.grid)
        for wrong in (-1, "many", np.nan):
            with pytest.raises(FusionError, match=option.key):
                Member(key, {option.key: wrong})
    with pytest.raises(FusionError, match="colour"):
        Member(key, {"colour": 1})


def test_the_default_pool_is_odd_and_has_the_classic_four():
    assert len(DEFAULT_MEMBERS) % 2
    assert {"logistic", "svm_rbf", "knn", "tree"} <= set(DEFAULT_MEMBERS)


def test_the_speed_benchmark_gives_its_peer_the_same_settings():
    for key, estimator in peer.members(30).items():
        ours = Member(key).estimator((455, 30))
        if key == "forest":  # which test_forests.py shows to be scikit-learn's
            ours = RandomForestClassifier(ours.trees, min_samples_leaf=ours.leaf, random_state=ours.random_state)
        assert estimator.get_params() == ours.get_params()


@pytest.mark.parametrize("folds", [3, 5])
def test_held_out_and_inner_supports_match_a_scikit_learn_pipeline(folds):
    table = messy((30, 25, 25))
    study = Study.run(dataset(table), Recipe(["logistic"], validation=Validation(folds=folds, repeats=1)))
    numbers = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    prepare = make_column_transformer((numbers, ["x0", "x1", "x2", "x3"]), (OneHotEncoder(), ["site"]))
    pipeline, labels = make_pipeline(prepare, LogisticRegression()), study.dataset.labels
    split = study.training.profiles.splits[1]
    train, test = split.layout.train, split.layout.test
    expected = pipeline.fit(table.iloc[train], labels[train]).predict_proba(table.iloc[test])
    assert_allclose(split.held_out[:, 0], expected, atol=1e-6)
    inner = PredefinedSplit(split.layout.inner_fold)
    expected = cross_val_predict(pipeline, table.iloc[train], labels[train], cv=inner, method="predict_proba")
    assert_allclose(split.inner[:, 0], expected, atol=1e-6)


def test_a_forest_lends_its_out_of_bag_supports_only_where_they_are_honest():
    planned, forest = Planned(dataset(), Recipe(validation=HOLD_OUT)), small("forest")
    problem, (layout,) = planned.problem, planned.plan.layouts
    labels, order = pd.factorize(problem.cohort.labels[layout.train])
    values = StandardScaler().fit_transform(problem.features.values[layout.train])
    expected = RandomForestClassifier(30, oob_score=True, random_state=0).fit(values, labels).oob_decision_function_
    assert_allclose(fit_members(problem, [layout], [forest])["forest"].inner[0][:, order], expected)
    assert not problem.uses_out_of_bag(replace(forest, tune=True))
    assert not replace(problem, cohort=replace(problem.cohort, units=np.arange(80) // 2)).uses_out_of_bag(forest)
    assert not replace(problem, reduction=Reduction(select=2)).uses_out_of_bag(forest)


def test_five_folds_take_fifteen_fits():
    totals = set()
    Study.run(dataset(), Recipe(["gaussian_nb"], validation=ONCE), progress=lambda done, total: totals.add(total))
    assert totals == {15}


def test_a_member_gives_the_same_supports_in_any_pool_and_sees_only_its_columns():
    table, own = frame(), Member("knn", columns=("x2", "x0"))
    together = Study.run(dataset(table), Recipe(["tree", own, "lda"], validation=HOLD_OUT))
    alone = Study.run(dataset(table[["outcome", "x2", "x0"]]), Recipe(["knn"], validation=HOLD_OUT))
    assert_array_equal(supports_of(together)[:, 1], supports_of(alone)[:, 0])


def test_tuning_keeps_the_setting_with_the_best_inner_brier_score():
    grid = KINDS["knn"].options[0].grid
    members = [Member("knn", tune=True), *(Member("knn", {"k": k}) for k in grid)]
    study = Study.run(dataset(), Recipe(members, validation=ONCE))
    for split, settings in zip(study.training.profiles.splits, study.training.chosen["knn"], strict=True):
        truth = np.eye(2)[study.dataset.labels[split.layout.train]]
        best = ((split.inner[:, 1:] - truth[:, None]) ** 2).sum(axis=(0, 2)).argmin()
        assert settings["k"] == grid[best]
        assert_array_equal(split.held_out[:, 0], split.held_out[:, 1 + best])


@pytest.mark.parametrize("key", ["svm_rbf", "forest"])
def test_a_slow_kind_learns_from_a_sample_and_says_so(monkeypatch, key):
    monkeypatch.setitem(KINDS, key, replace(KINDS[key], most_rows=50))
    study = Study.run(dataset(counts=(20, 180), shift=2.5), Recipe([small(key)], validation=HOLD_OUT))
    (split,) = study.training.profiles.splits
    assert "random sample of the 140 training rows" in codes(study)["rows_sampled"]
    assert 0.9 < auc(split.inner[:, 0], study.dataset.labels[split.layout.train]) < 1


class Broken(LogisticRegression):
    def fit(self, values, labels):
        raise RuntimeError("out of order\nwith details")


class Vague(LogisticRegression):
    def predict_proba(self, values):
        return super().predict_proba(values) * np.nan


@pytest.mark.parametrize(("estimator", "error"), [(Broken(), "out of order"), (Vague(), "not numbers")])
def test_a_failing_member_is_dropped_with_a_finding(monkeypatch, estimator, error):
    monkeypatch.setitem(KINDS, "lda", replace(KINDS["lda"], build=lambda settings, shape: estimator))
    study, without = (Study.run(dataset(), Recipe(pool, validation=HOLD_OUT)) for pool in (["lda", *QUICK], QUICK))
    assert codes(study)["member_failed"].startswith("Linear discriminant failed")
    assert codes(study)["member_failed"].endswith(error)
    pd.testing.assert_frame_equal(study.results.table, without.results.table)
    with pytest.raises(FusionError, match=f"No base classifier could be trained.*{error}"):
        Study.run(dataset(), Recipe(["lda"], validation=HOLD_OUT))


@pytest.mark.parametrize("pool", ["thesis", "thorough"])
def test_a_named_pool_trains_whole_even_with_a_tiny_class_and_many_columns(pool):
    study = Study.run(
        dataset(counts=(4, 20, 20), columns=30, shift=4), Recipe(POOLS[pool].members, validation=HOLD_OUT)
    )
    assert study.training.errors == {}
    assert len({member.label for member in study.members}) == len(POOLS[pool].members)
    assert study.results.estimate("blend", "auc").value > 0.75


def test_the_quadratic_discriminant_is_scikit_learns_with_a_ridge():
    values, labels = frame((40, 40)).iloc[:, :4].to_numpy(), np.arange(80) % 2
    theirs = QuadraticDiscriminantAnalysis(solver="eigen", covariance_estimator=Ridged()).fit(values, labels)
    assert_allclose(Quadratic(2.5).fit(values, labels).predict_proba(values), theirs.predict_proba(values))


class Ridged:
    def fit(self, rows):
        self.covariance_ = 0.8 * np.cov(rows.T, bias=True) + 0.2 * np.eye(4)  # 40 rows, and 2.5 more for 4 columns


@pytest.mark.parametrize("key", ["splines", "mlp_ranks", "qda_ranks"])
def test_a_member_on_ranks_learns_the_same_from_a_skewed_column(key):
    table, recipe = frame(), Recipe([key], validation=Validation("resubstitution"))
    plain, skewed = (
        Study.run(dataset(one), recipe).training.profiles.splits[0].held_out
        for one in (table, table.assign(x0=np.exp(2 * table["x0"])))
    )
    assert_allclose(plain, skewed, atol=1e-6)


def test_splines_find_a_risk_that_rises_at_both_ends():
    table = frame((100, 100), shift=0)
    table["outcome"] = np.where(table["x0"].abs() + table["x1"] / 3 > 0.7, "a", "b")
    results = Study.run(dataset(table), Recipe(["logistic", "splines"], validation=HOLD_OUT)).results
    assert results.estimate("logistic", "auc").value < 0.8 < 0.95 < results.estimate("splines", "auc").value
