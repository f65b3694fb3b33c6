"""Mistakes, diversity, templates and risk, on a table without follow-up or sources."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn import metrics

from fusion_core import Recipe, Study, Threshold, Validation, pool_diversity
from fusion_core.analysis import mistakes, risk
from fusion_core.analysis.agreement import Agreement
from fusion_core.analysis.calibration import calibration, calibration_curves, calibration_table
from fusion_core.analysis.groups import subgroup_table
from fusion_core.analysis.templates import mean_templates
from fusion_core.fusion.rules import RULES
from fusion_lab.figures.theme import heatmap
from fusion_lab.text import answers
from fusion_lab.text.decisions import HeldOutRow
from fusion_lab.text.headings import headed
from fusion_lab.text.result_tables import (
    decision_table,
    readable,
    readable_calibration,
    readable_subgroups,
    template_table,
)
from tests.made_up import ONCE, QUICK, dataset


@pytest.fixture(scope="module")
def study():
    return Study.run(dataset(counts=(40, 80)), Recipe(QUICK, list(RULES), validation=Validation(repeats=2)))


def predictions(study, key):
    return study.held_out_predictions(key).eval("had = true == 'a'\nsaid = predicted == 'a'")


@pytest.mark.parametrize("key", ["blend", "majority", "knn"])
def test_rates_follow_by_hand_from_the_mean_counts(study, key):
    rows, counts = predictions(study, key), mistakes.confusion(study.results, key)
    assert_allclose(counts, metrics.confusion_matrix(rows["true"], rows["predicted"]) / 2)
    (tp, fn), (fp, tn) = counts.to_numpy()
    rates = mistakes.rate_table(study.results, [key]).loc[key, list(mistakes.RATES)]
    assert rates.tolist() == pytest.approx([tp / (tp + fn), tn / (tn + fp), tp / (tp + fp), tn / (tn + fn)])
    assert f"missed {fn:g} of the 40 rows" in answers.mistakes_answer(study.results, key)


def test_corrected_and_newly_wrong_rows_add_up_to_the_errors(study):
    results = study.results
    changes = pd.concat(mistakes.changed_rows(results, "blend", "best_member", repeat) for repeat in (0, 1))
    counts, errors = changes["change"].value_counts() / 2, results.table["error_rate"] * 120
    assert (study.verdict.mended, study.verdict.added) == (round(counts["corrected"]), round(counts["newly wrong"]))
    assert counts["corrected"] + counts["both wrong"] == pytest.approx(errors["best_member"])
    assert counts["newly wrong"] + counts["both wrong"] == pytest.approx(errors["blend"])


def test_ties_are_counted(study):
    pair = study.with_recipe(replace(study.recipe, members=QUICK[:2])).results
    assert mistakes.ties(pair, "majority") == (pair.predicted("logistic") != pair.predicted("knn")).sum() / 2 > 0
    assert mistakes.ties(study.results, "majority") == 0


def test_the_heatmap_follows_by_hand_from_the_pair_table(study):
    agreement = Agreement(study.results)
    correct = np.column_stack([study.results.predicted(key) == study.results.evaluation.truth for key in QUICK])
    (a, b), (c, d) = counts = agreement.pair(0, 2)
    assert_allclose(counts, metrics.confusion_matrix(~correct[:, 0], ~correct[:, 2]) / 2)
    assert agreement.matrix("q").iloc[0, 2] == pytest.approx((a * d - b * c) / (a * d + b * c))
    assert agreement.pairs.loc[1, "kappa"] == pytest.approx(metrics.cohen_kappa_score(*correct[:, ::2].T))
    assert agreement.pool.loc["entropy", "value"] == pytest.approx(pool_diversity(correct)["entropy"])
    others = [~correct[~correct[:, i], j] for i in range(3) for j in range(3) if i != j]
    assert agreement.shared_mistakes[0] == pytest.approx(np.concatenate(others).mean())


def test_every_cut_off_agrees_with_scikit_learn_and_with_the_threshold(study):
    rows, table = predictions(study, "blend"), risk.cut_off_table(study.results, "blend")
    alarms, found, cuts = (part[:0:-1] for part in metrics.roc_curve(rows.had, rows["P(a)"], drop_intermediate=False))
    assert_allclose(table[["threshold", "sensitivity", "specificity"]].T, [cuts, found, 1 - alarms])
    assert np.isnan(table["npv"].iloc[0])
    moved = study.with_recipe(replace(study.recipe, threshold=Threshold("fixed", 0.2))).results
    at = risk.cut_off_table(study.results, "knn", at=np.array([0.2]))
    assert_allclose(at[["tp", "fn", "fp", "tn"]].iloc[0], mistakes.confusion(moved, "knn").to_numpy().ravel())


def test_calibration_makes_similarities_into_risks_and_a_contrary_label_says_why(study):
    results, rows = study.results, predictions(study, "dt_euclidean")
    assert rows["score(a)"].mean() > 0.45
    assert (rows.said == (rows["score(a)"] >= 0.5)).all()
    table = calibration_table(results, ["dt_euclidean", "blend"])
    assert table["calibrated"].tolist() == [True, False]
    assert table.loc["dt_euclidean", "expected"] == pytest.approx(rows["P(a)"].mean()) == pytest.approx(1 / 3, abs=0.02)
    assert_allclose(table[["slope", "intercept", "ratio"]], [[1, 0, 1]] * 2, atol=0.4)
    (curve,) = calibration_curves(results, ["dt_euclidean"])
    assert_allclose(curve.x, curve.y, atol=0.12)
    contrary, model = (rows.said != (rows["P(a)"] >= 0.5))[:120], results.model("dt_euclidean")
    decisions = (HeldOutRow(results, 0, row).decision(model) for row in results.evaluation.rows[:120])
    assert [bool(answers.label_note(one, results.classes)) for one in decisions] == contrary.tolist() != [False] * 120


def test_with_several_classes_brier_and_accuracy_are_the_chosen_class_s():
    study = Study.run(dataset(counts=(20, 30, 40)), Recipe(["gaussian_nb"], ["average"], validation=ONCE))
    rows = study.held_out_predictions("average")
    had, said = rows["true"] == "c", rows["predicted"] == "c"
    assert calibration(study.results, "average", 2).brier.value == pytest.approx(
        metrics.brier_score_loss(had, rows["P(c)"])
    )
    assert calibration(study.results, "average", 2).observed.value == pytest.approx(40 / 90)
    table = subgroup_table(study.results, "average", pd.Series(["all"] * 90), 2)
    assert table["accuracy"].item() == pytest.approx((had == said).mean())


def test_subgroups(study):
    halves = pd.Series(pd.Categorical(np.where(np.arange(120) < 50, "9", "10"), ["9", "10"]))
    rows = predictions(study, "blend")[study.results.evaluation.rows < 50]
    first = subgroup_table(study.results, "blend", halves).iloc[0]
    area = np.mean([metrics.roc_auc_score(part.had, part["score(a)"]) for _, part in rows.groupby("repeat")])
    assert first.iloc[:3].tolist() == ["9", 50, rows.had.sum() / 2]
    assert first[["auc", "accuracy"]].tolist() == pytest.approx([area, (rows.had == rows.said).mean()])
    assert first["auc_low"] < area < first["auc_high"]


@pytest.mark.parametrize("threshold", [Threshold(), Threshold("youden")])
def test_one_row_is_explained_as_it_was_decided(study, threshold):
    results = study.with_recipe(replace(study.recipe, threshold=threshold)).results
    for place in range(120, 240, 17):
        row = HeldOutRow(results, 1, results.evaluation.rows[place])
        decisions = [row.decision(results.model(key)) for key in RULES]
        assert [decision.label for decision in decisions] == [results.predicted(key)[place] for key in RULES]
        right = decision_table(decisions, results.classes, row.truth)["result"] == "right"
        assert right.tolist() == [decision.label == results.evaluation.truth[place] for decision in decisions]


def test_templates_are_mean_inner_profiles(study):
    labels, splits = study.dataset.labels, study.training.profiles.splits
    expected = np.mean([split.inner[labels[split.layout.train] == 1].mean(axis=0) for split in splits], axis=0)
    table = template_table(study.results, mean_templates(study.results))
    assert_allclose(table[table["template_of"] == "b"].iloc[:, 2:], expected)


def test_released_columns_keep_their_headings_and_their_places(study):
    results = study.results
    tables = {
        "Template of|Base classifier|Support for a": headed(template_table(results, mean_templates(results))),
        "Model|True class|Predicted class|Rows": headed(mistakes.confusion_table(results, ["knn"])),
        "Change|True class|Fusion said|Compared with": headed(mistakes.changed_rows(results, "blend", "knn", 0)),
        "First|Second|Disagreement|Double fault|Q statistic": headed(Agreement(results).pairs),
        "Measure|Value|More diverse when|Meaning": headed(Agreement(results).pool),
        "Model|Slope|Intercept|Brier score|Risks are": readable_calibration(calibration_table(results, ["knn"])),
        "Model|Sensitivity|Specificity|Precision (PPV)": headed(risk.restated(results, ["knn"], 0.1)),
        "Subgroup|Rows|Rows of a|AUC": readable_subgroups(subgroup_table(results, "knn", pd.Series([1] * 120)), "a"),
    }
    assert [start for start, table in tables.items() if not "|".join(table.columns).startswith(start)] == []


def test_a_mark_may_stand_in_a_column_of_its_own(study):
    table = readable(study.results.table, ["auc"], marks_apart=True)
    assert table["Model"].tolist() == study.results.table["label"].tolist()
    assert table["Note"].tolist().count("top, optimistic") == 1


def test_a_heatmap_prints_no_negative_zero():
    assert list(heatmap(np.array([[-0.001, -0.5]]), {}, {}, (-1, 1)).data[0].text[0]) == ["0.00", "−0.50"]
