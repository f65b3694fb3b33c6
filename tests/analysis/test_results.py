"""Tables, verdicts and views of a study, recomputed from its held-out predictions."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pytest import approx  # noqa: PT013
from sklearn import metrics

from fusion_core import Member, Recipe, Study, Threshold, Validation
from fusion_core.analysis import mistakes, risk, tested
from fusion_core.analysis.importance import importance
from fusion_core.analysis.models import Decider, Model, apply_cut
from fusion_core.analysis.verdict import against_baseline
from fusion_core.cohort import Cohort
from fusion_core.fusion.examples import Examples
from fusion_core.fusion.rules import RULES
from fusion_core.metrics.intervals import wilson
from fusion_core.metrics.measures import MEASURES
from fusion_core.training.splits import SCHEMES
from fusion_lab.text.answers import undefined_reasons, verdict_lines
from fusion_lab.text.result_tables import readable, top_model
from tests.made_up import ONCE, QUICK, RANDOM_SCHEMES, dataset, visits


@pytest.fixture(scope="module")
def study():
    return Study.run(dataset(counts=(40, 80)), Recipe(QUICK, list(RULES), validation=Validation(repeats=2)))


def mean_over(rows, by, measure):
    return np.mean([measure(part) for _, part in rows.groupby(by)])


@pytest.mark.parametrize("key", ["blend", "majority", "dt_euclidean", "knn", "best_member"])
def test_measures_are_means_over_repeats_and_the_auc_over_folds(study, key):
    rows = study.held_out_predictions(key).eval("had = true == 'a'\nsaid = predicted == 'a'")
    row = study.results.table.loc[key]
    area = mean_over(rows, ["repeat", "fold"], lambda part: metrics.roc_auc_score(part.had, part["score(a)"]))
    (curve,) = study.results.roc([key])
    assert row["auc"] == curve.summary.value == approx(area) == np.trapezoid(curve.y, curve.x)
    assert row["brier"] == approx(metrics.brier_score_loss(rows.had, rows["P(a)"]))
    assert row["precision"] == approx(mean_over(rows, "repeat", lambda p: metrics.precision_score(p.had, p.said)))
    assert -0.05 < row["accuracy_low"] - wilson((rows.had == rows.said).mean(), 120 / 2).low < 1e-9
    counts = mistakes.confusion(study.results, key)
    assert counts.sum(axis=1).tolist() == [40, 80]
    assert_allclose(counts, metrics.confusion_matrix(rows["true"], rows["predicted"]) / 2, atol=0.5)
    average = mean_over(rows, "repeat", lambda part: metrics.average_precision_score(part.had, part["P(a)"]))
    assert risk.precision_recall_curves(study.results, [key])[0].summary.value == approx(average)
    treated = rows["P(a)"] >= 0.2
    benefit = (treated & rows.had).mean() - (treated & ~rows.had).mean() / 4
    assert risk.decision_curves(study.results, [key])[0].y[risk.THRESHOLDS == 0.2] == approx(benefit)


def test_each_class_against_the_rest():
    study = Study.run(dataset(counts=(20, 30, 40)), Recipe(QUICK, validation=ONCE))
    rows, by_class = study.held_out_predictions("blend"), [study.results.class_table(k).loc["blend"] for k in range(3)]
    area = mean_over(rows, "fold", lambda part: metrics.roc_auc_score(part["true"] == "c", part["score(c)"]))
    (curve,) = study.results.roc(["blend"], 2)
    assert by_class[2]["auc"] == curve.summary.value == approx(area) == np.trapezoid(curve.y, curve.x)
    assert_allclose([row["f1"] for row in by_class], metrics.f1_score(rows["true"], rows["predicted"], average=None))
    for key in ("auc", "sensitivity"):
        assert study.results.table.loc["blend", key] == approx(np.mean([row[key] for row in by_class]))


def test_the_order_of_the_members_changes_nothing(study):
    reordered = study.with_recipe(replace(study.recipe, members=QUICK[::-1])).results.table
    pd.testing.assert_frame_equal(reordered, study.results.table, check_like=True)


def test_the_best_member_has_the_best_inner_auc(study):
    evaluation = study.results.evaluation
    scores = evaluation.held_out(study.results.model("best_member")).scores
    for split, fold in zip(evaluation.profiles.splits, evaluation.folds, strict=True):
        areas = [
            metrics.roc_auc_score(evaluation.cohort.labels[split.layout.train], own[:, 1])
            for own in split.inner.swapaxes(0, 1)
        ]
        assert_array_equal(scores[fold], split.held_out[:, np.argmax(areas)])


@pytest.mark.parametrize("names", [("timid", "sure"), ("sure", "timid")])
def test_of_members_with_equal_auc_the_best_has_the_lower_brier_score(names):
    labels = np.arange(10) % 2
    inner = np.stack([0.4 + 0.2 * np.eye(2)[labels], np.eye(2)[labels]], axis=1)
    best = Model("", "", "reference", names, candidates=tuple(Model(name, "", "member", (name,)) for name in names))
    assert Decider(best, ("timid", "sure"), Examples.plain(inner, labels), labels).positions == [1]


def test_the_oracle_is_right_where_any_member_is_and_has_no_scores(study):
    results = study.results
    right = np.any([results.predicted(key) == results.evaluation.truth for key in QUICK], axis=0)
    assert results.table.loc["oracle", "accuracy"] == approx(right.mean())
    assert undefined_reasons(results.table, ["auc", "accuracy", "brier"]) == [
        "The oracle gives labels only, so it has no AUC or Brier score."
    ]
    assert top_model(results.table, "accuracy") != "oracle"
    assert readable(results.table, ["auc"])["Model"].str.contains("optimistic").sum() == 1


def test_a_rule_that_memorises_is_not_calibrated_on_what_it_memorised():
    random, names = np.random.default_rng(0), tuple("abcdefghij")
    inner, labels = np.eye(2)[random.integers(2, size=(400, 10))], random.integers(2, size=400)
    decider = Decider(Model("", "", "fusion", names, "bks"), names, Examples.plain(inner, labels), np.arange(400) % 5)
    assert_allclose(decider.risks(np.eye(2)), 0.5, atol=0.12)


def test_a_wanted_sensitivity_is_learned_on_inner_rows_and_roughly_carries_over(study):
    results = study.with_recipe(replace(study.recipe, threshold=Threshold("sensitivity", 0.9))).results
    for split, cut in zip(results.evaluation.profiles.splits, risk.learned_cuts(results, "logistic"), strict=True):
        cases = split.inner[study.dataset.labels[split.layout.train] == 0, 0, 0]
        assert (cases >= cut).mean() >= 0.9 > (cases > cut).mean()
    assert results.table.loc["blend", "sensitivity"] == approx(0.9, abs=0.06)


def test_a_tiny_threshold_still_tells_risks_apart():
    assert apply_cut(np.array([[1e-14, 1], [1e-15, 1], [1e-30, 1]]), 1e-15).tolist() == [0, 0, 1]


def test_the_verdict_counts_mended_and_added_mistakes(study):
    results, verdict = study.results, study.verdict
    changes = pd.concat(mistakes.changed_rows(results, "blend", "best_member", repeat) for repeat in (0, 1))
    counts, errors = changes["change"].value_counts() / 2, results.table["error_rate"] * 120
    assert (verdict.mended, verdict.added) == (round(counts[mistakes.CHANGES[0]]), round(counts[mistakes.CHANGES[1]]))
    assert counts[mistakes.CHANGES[0]] + counts[mistakes.CHANGES[2]] == approx(errors["best_member"])
    assert counts[mistakes.CHANGES[1]] + counts[mistakes.CHANGES[2]] == approx(errors["blend"])
    assert verdict.difference == approx(results.table.loc["blend", "auc"] - results.table.loc["best_member", "auc"])
    compared = results.comparisons()
    assert compared.loc["blend", ["low", "high", "p"]].tolist() == [verdict.low, verdict.high, verdict.p]
    assert (compared["p_holm"] >= compared["p"]).all()
    assert verdict.outcome == "not_shown"
    assert against_baseline(results).reference == "logistic"


@pytest.mark.parametrize(("useless", "rule", "outcome"), [(0, "blend", "better"), (3, "majority", "worse")])
def test_the_verdict_can_go_either_way(useless, rule, outcome):
    columns = ["x0", "x1", "x2", "x3"] if useless == 0 else ["x0", "x4", "x5", "x6"]
    members = [Member("gaussian_nb", columns=(name,)) for name in columns]
    table = dataset(counts=(150, 150), columns=7, shift=0)
    features = table.features + np.outer(table.labels == 0, [1, 1, 1, 1, 0, 0, 0])
    study = Study.run(replace(table, features=features), Recipe(members, [rule], validation=ONCE))
    assert study.verdict.outcome == outcome
    assert study.verdict.p < 0.05


@pytest.mark.parametrize("scheme", RANDOM_SCHEMES)
def test_every_scheme_gets_the_statistics_that_are_honest_for_it(scheme):
    table = dataset(visits(12)) if SCHEMES[scheme].needs == "units" else dataset(counts=(8, 12))
    study = Study.run(table, Recipe(["gaussian_nb", "knn"], validation=Validation(scheme, repeats=1)))
    row, evaluation = study.results.table.loc["blend"], study.results.evaluation
    assert 0 <= row["auc"] <= 1
    assert row[["auc_low", "accuracy_low"]].isna().tolist() == [scheme == "resubstitution"] * 2
    assert np.isnan(study.verdict.p) == (scheme in ("loo", "resubstitution"))
    assert evaluation.inference.doubled == (scheme not in ("holdout", "resubstitution"))
    assert evaluation.pooled == any(len(set(evaluation.truth[fold])) == 1 for fold in evaluation.folds)
    assert verdict_lines(study.results)[0].startswith("No verdict") == (scheme == "resubstitution")


def test_copies_of_a_patient_do_not_narrow_an_interval():
    truth, predicted = np.arange(100) % 2, (np.arange(100) % 5 == 0) ^ (np.arange(100) % 2)
    scores = np.random.default_rng(0).random((100, 2)) + np.eye(2)[truth] / 4
    found = []
    for rows, units in ((np.arange(100), None), (np.arange(400) // 4, np.arange(400) // 4)):
        judged = tested.Tested(Cohort(truth[rows], 2, units))
        accuracy = judged.rate(MEASURES["accuracy"], predicted[rows], judged.counts(predicted[rows]))
        found.append([*accuracy, *judged.area(judged.rank(scores[rows]))])
    assert_allclose(*found, atol=0.002)


def test_importance_finds_the_columns_that_carry_the_signal(study):
    layouts = [split.layout for split in study.training.profiles.splits[:5]]
    table = importance(study.problem, study.members[:1], layouts, study.results.model("logistic")).set_index("column")
    assert table.loc[["x0", "x1"], "fall"].min() > 0.05 > table.loc[["x2", "x3"], "fall"].abs().max()
