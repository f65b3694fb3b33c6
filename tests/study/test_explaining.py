"""Shapley contributions, the logistic equation and Riley's sample size."""

from dataclasses import replace
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from fusion_core import (
    Choices,
    FusionError,
    Member,
    Predictor,
    Recipe,
    Reduction,
    Study,
    Validation,
    equation,
    load_dataset,
    riley,
)
from fusion_core.study import contributions
from fusion_core.study.sample_size import highest_r2, r2_of_auc, riley_criteria
from tests.analysis.registry import CHOICES, SOURCES, registry
from tests.made_up import ONCE, QUICK, dataset, frame

BRIEF = Validation("holdout", repeats=1)


@pytest.fixture(scope="module")
def by_sources():
    return Predictor.fit(Study.run(load_dataset(registry(), CHOICES), Recipe(["logistic"], validation=ONCE)))


@pytest.fixture(scope="module")
def predictor():
    members = [Member(kind, columns=("x0", "x1", "x2")) for kind in QUICK]
    return Predictor.fit(Study.run(dataset(), Recipe(members, validation=BRIEF)))


@pytest.mark.parametrize("model", ["blend", "dt_euclidean", "best_member"])
def test_contributions_add_up_to_the_probability_alone_as_in_a_file(predictor, model):
    new = frame(seed=1).head(3)
    table = predictor.score(new, model).table(explain=True)
    why = table.filter(like="why(")
    assert list(table)[-5:] == ["baseline", "why(x0)", "why(x1)", "why(x2)", "why(x3)"]
    np.testing.assert_allclose(table["baseline"] + why.sum(axis=1), table["P(a)"], atol=1e-12)
    assert (why["why(x3)"] == 0).all()
    np.testing.assert_allclose(predictor.score(new.tail(1), model).explain().values, why.tail(1), atol=1e-12)


def test_contributions_are_near_the_exact_shapley_values(predictor):
    training, patient = frame().iloc[:, :4], frame(seed=1).iloc[[0], :4]
    exact = pd.Series(0.0, training.columns)
    for order in (orders := list(permutations(training.columns[:3]))):
        steps = [training.assign(**patient.iloc[0][list(order[:count])]) for count in range(4)]
        risks = predictor.score(pd.concat(steps), "blend").risks[:, 0].reshape(4, -1).mean(axis=1)
        exact[list(order)] += np.diff(risks) / len(orders)
    found = predictor.score(patient).explain()
    assert found.baseline.item() == pytest.approx(risks[0])
    np.testing.assert_allclose(found.values.iloc[0], exact, atol=0.005)


def test_sources_start_from_the_prevalence_and_a_missing_one_adds_nothing(by_sources):
    new = registry(12, seed=1)
    found = by_sources.score(new).explain(by_source=True)
    assert list(found.values) == list(SOURCES)
    assert found.baseline.to_numpy() == pytest.approx(by_sources.study.dataset.follow_up.risk)
    assert (found.values["imaging"] == 0).tolist() == new["scan"].isna().tolist()
    np.testing.assert_allclose(found.baseline + found.values.sum(axis=1), by_sources.score(new).risks[:, 0])


def test_the_columns_of_a_missing_source_add_nothing(by_sources):
    prediction = by_sources.score(new := registry(12, seed=1))
    found = prediction.explain()
    assert (found.values["scan"].abs() < 1e-12).tolist() == new["scan"].isna().tolist()
    np.testing.assert_allclose(found.baseline + found.values.sum(axis=1), prediction.risks[:, 0])


def test_a_wide_table_is_bounded(monkeypatch):
    wide, new = frame(columns=120), frame(columns=120, seed=1).head(1)
    prediction = Predictor.fit(Study.run(dataset(wide), Recipe(["lda"], validation=BRIEF))).score(new)
    assert (prediction.explain().values != 0).sum(axis=None) == 50  # those that selection kept
    monkeypatch.setattr(contributions, "MOST_PLAYERS", 10)
    found = prediction.explain()
    assert {"x0", "x1", contributions.OTHERS} <= set(found.values.columns[found.values.iloc[0] != 0])
    assert found.baseline.item() + found.values.sum(axis=None) == pytest.approx(prediction.risks[0, 0])


def clinic(seed):
    random = np.random.default_rng(seed)
    table = frame((100, 200), seed=seed)
    table = table.assign(x0=60 + 10 * table["x0"], x1=1e-4 * table["x1"], x2=table["x2"].where(table["x3"] < 1))
    wards = random.choice(36, len(table), p=np.arange(10, 46) / np.arange(10, 46).sum())
    stages = random.choice(["early", "middle", "late", None], len(table))
    return table.assign(ward=[f"ward {number}" if number % 9 else None for number in wards], stage=stages)


@pytest.mark.parametrize(
    ("positive", "reduction"),
    [("a", Reduction()), ("b", Reduction()), ("a", Reduction(12, 0)), ("a", Reduction(20, 4))],
)
def test_the_equation_predicts_as_the_study_does(positive, reduction):
    choices = Choices("outcome", positive, {"ward": "feature"}, orders={"stage": ("early", "middle", "late")})
    recipe = Recipe(["logistic", "lda"], validation=BRIEF, reduction=reduction)
    study = Study.run(load_dataset(clinic(0), choices), recipe)
    new = clinic(1)
    new.loc[:5, "ward"] = "a new ward"
    risks = Predictor.fit(study).score(new, "logistic").risks[:, 0]
    np.testing.assert_allclose(equation(study).risks(new), risks, atol=1e-9)


def test_odds_ratios_are_in_the_units_of_the_table():
    table = clinic(0)[["x0", "x2", "outcome"]]
    found = equation(Study.run(dataset(table), Recipe([Member("logistic", {"C": 1000})], validation=BRIEF)))
    filled = table[["x0", "x2"]].fillna(table["x2"].median())
    peer = LogisticRegression(C=1e9, tol=1e-8).fit(filled, table["outcome"] == "a")
    np.testing.assert_allclose(found.table["odds_ratio"], np.exp(peer.coef_[0]), rtol=1e-3)
    assert found.terms[1].fill == pytest.approx(table["x2"].median())


def test_with_sources_and_follow_up_the_equation_has_every_column(by_sources):
    found, new = equation(by_sources.study), registry(20, seed=1)
    assert [term.column for term in found.terms] == ["age", "scan", "noise"]
    np.testing.assert_allclose(found.risks(new), by_sources.score(new, found.model).risks[:, 0], atol=1e-9)
    assert found.difference.low < found.difference.value < found.difference.high


def test_only_logistic_regression_has_an_equation(predictor):
    others = replace(predictor.study.recipe, members=predictor.study.members[1:])
    with pytest.raises(FusionError, match="Only logistic regression"):
        equation(predictor.study.with_recipe(others))


def test_riley_gives_the_worked_example_of_chagas_disease():
    """The figures that the authors' own package, pmsampsize, prints for the paper's example."""
    assert riley_criteria(24, 0.174, 0.288) == (623, 662, 221)
    assert highest_r2(0.174) == pytest.approx(0.603, abs=5e-4)
    assert r2_of_auc(0.89, 0.174) == pytest.approx(0.2902, abs=0.002)  # theirs is by simulation
    assert (r2_of_auc(0.5, 0.3), r2_of_auc(1, 0.5)) == pytest.approx((0, 0.75), abs=1e-3)


def test_riley_counts_parameters_and_the_patients_whose_outcome_is_known(by_sources):
    study, found = by_sources.study, riley(by_sources.study)
    assert (found.parameters, found.patients) == (3, sum(study.dataset.counts.values()))
    assert found.needed == max(riley_criteria(3, study.dataset.follow_up.risk, found.r2))
    noise = riley(Study.run(dataset(shift=0), Recipe(["lda"], validation=ONCE)))
    assert (noise.auc, noise.enough, noise.r2) == (None, False, pytest.approx(0.15 * highest_r2(30 / 80)))
    assert riley(Study.run(dataset(counts=(20, 20, 20)), Recipe(["lda"], validation=BRIEF))) is None
