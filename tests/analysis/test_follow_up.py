"""The risk by a horizon: every measure follows the rows' weights."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx  # noqa: PT013
from scipy.stats import CensoredData, ecdf
from sklearn import metrics

from fusion_core import Choices, Member, Recipe, Study, Threshold, Validation, load_dataset
from fusion_core.analysis.search import SearchSettings, search
from fusion_core.cohort import FollowUp
from fusion_core.metrics.auc import binary_auc
from fusion_core.metrics.curves import net_benefit
from fusion_core.metrics.intervals import wilson
from fusion_core.metrics.measures import MEASURES
from tests.made_up import BY_FIVE_YEARS, ONCE, QUICK, followed

ROOT = Path(__file__).parents[2]
REFERENCE = json.loads((ROOT / "tests" / "reference" / "followup.json").read_text("utf-8"))


def breast(name, **choices):
    choices = Choices("recurrence_or_death", time="follow_up_days", horizon=1826, **choices)
    return load_dataset(ROOT / "sample_data" / name, choices)


@pytest.fixture(scope="module")
def study():
    return Study.run(load_dataset(followed(), BY_FIVE_YEARS), Recipe(QUICK, validation=ONCE))


@pytest.mark.parametrize("seed", range(5))
def test_the_weighted_share_of_events_is_the_kaplan_meier_risk_with_tied_times(seed):
    random = np.random.default_rng(seed)
    follow_up = FollowUp(random.integers(1, 9, 60).astype(float), random.random(60) < 0.5, 5)
    expected = float(ecdf(CensoredData.right_censored(follow_up.times, ~follow_up.events)).cdf.evaluate(5))
    assert [follow_up.risk, follow_up.weights() @ follow_up.by_horizon / 60] == approx([expected] * 2)
    assert follow_up.weights().sum() == approx(60)


@pytest.mark.parametrize("name", ["breast_rotterdam.csv", "breast_german.csv"])
def test_reference_values(name):
    dataset, expected = breast(name), REFERENCE[name]
    cohort = dataset.cohort
    assert (len(cohort), (~cohort.known).sum()) == (expected["rows"], expected["censored_before_horizon"])
    assert cohort.shares[0] == approx(expected["kaplan_meier_risk"], abs=1e-6)
    for column, area in expected["auc"].items():
        found = binary_auc(dataset.features[column].to_numpy(), cohort.labels == 0, cohort.weights)
        assert found == approx(area, abs=0.002)


def test_every_member_gives_risks_on_the_kaplan_meier_scale_under_heavy_censoring():
    dataset, members = breast("breast_german.csv"), ["knn", "lda", "svm_rbf", "tree", Member("forest", {"trees": 30})]
    results = Study.run(dataset, Recipe([*members, "logistic"], validation=Validation(folds=4, repeats=1))).results
    for key in results.scored:
        risks = results.evaluation.held_out(results.model(key)).risks[:, 0]
        assert risks.mean() == approx(dataset.follow_up.risk, abs=0.025), key


def test_the_measures_are_scikit_learns_with_sample_weights(study):
    results = study.with_recipe(replace(study.recipe, threshold=Threshold("youden"))).results
    evaluation, row = results.evaluation, results.table.loc["blend"]
    ill, called = evaluation.truth == 0, results.predicted("blend") == 0
    risks, weights = evaluation.held_out(results.model("blend")).risks[:, 0], evaluation.weights
    assert 0.2 < (weights == 0).mean() < 0.5
    areas = [metrics.roc_auc_score(ill[at], risks[at], sample_weight=weights[at]) for at in evaluation.folds]
    assert row["auc"] == approx(np.mean(areas))
    (curve,) = results.roc(["blend"])
    assert np.trapezoid(curve.y, curve.x) == approx(row["auc"])
    assert row["brier"] == approx(metrics.brier_score_loss(ill, risks, sample_weight=weights))
    for key, score in (("sensitivity", metrics.recall_score), ("mcc", metrics.matthews_corrcoef)):
        assert row[key] == approx(score(ill, called, sample_weight=weights))
    effective = weights[ill].sum() ** 2 / (weights[ill] ** 2).sum()
    assert row["sensitivity_low"] <= wilson(row["sensitivity"], effective / 2).low + 1e-9
    fixed = evaluation.as_tested().rate(MEASURES["sensitivity"], 1 * ~called, evaluation.counts(1 * ~called))
    assert fixed.low == approx(wilson(row["sensitivity"], effective).low)
    benefit = weights @ ((risks >= 0.2) * np.where(ill, 1, -0.25)) / weights.sum()
    assert net_benefit(risks, ill, np.array([0.2]), weights) == approx([benefit])


@pytest.mark.parametrize("measure", ["auc", "accuracy"])
def test_a_search_scores_as_the_table_does(study, measure):
    ranking = search(study.results, SearchSettings(("average", "dt_euclidean"), measure)).ranking
    whole = ranking[ranking["size"] == 3].set_index("rule")["value"]
    assert whole.to_dict() == approx(study.results.table.loc[whole.index, measure].to_dict())


def test_without_censoring_the_numbers_are_those_of_a_plain_outcome():
    table = followed(100, censoring=1e6)
    plain = table.drop(columns="years").assign(died=np.where(table["years"] <= 5, "yes", "no"))
    datasets = load_dataset(table, BY_FIVE_YEARS), load_dataset(plain, Choices("died", "yes"))
    timed, untimed = (
        Study.run(one, Recipe(["logistic", "splines"], validation=ONCE)).results.table for one in datasets
    )
    np.testing.assert_allclose(timed.select_dtypes("number"), untimed.select_dtypes("number"), atol=1e-9)


def test_a_later_period_is_weighted_by_its_own_censoring():
    early, late = followed(150, censoring=50).assign(year=2001), followed(150, 1, censoring=5).assign(year=2009)
    dataset = load_dataset(pd.concat([early, late]), replace(BY_FIVE_YEARS, period="year"))
    study = Study.run(dataset, Recipe(["logistic"], validation=Validation("temporal", until=2005)))
    alone = load_dataset(late.drop(columns="year"), BY_FIVE_YEARS)
    np.testing.assert_allclose(study.results.evaluation.weights, alone.cohort.weights)
