"""Small tables on which validation commonly goes wrong."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectKBest
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from fusion_core import (
    Choices,
    FusionError,
    Member,
    Predictor,
    Recipe,
    Reduction,
    Study,
    Threshold,
    Validation,
    load_dataset,
)
from fusion_core.analysis.mistakes import confusion
from fusion_core.analysis.risk import restated
from fusion_core.metrics.measures import MEASURES
from fusion_lab.text.answers import undefined_reasons
from fusion_lab.text.result_tables import readable
from tests.made_up import ONCE, QUICK, dataset, frame, visits

RECIPE = Recipe(QUICK, validation=ONCE)


def findings(study):
    return {finding.code: finding for finding in study.findings}


def test_three_positives_get_three_folds():
    study = Study.run(dataset(counts=(3, 37)), Recipe([*QUICK, "svm_rbf", "lda"], validation=Validation(repeats=2)))
    assert '"a" has only 3 rows, so 3 folds' in findings(study)["fewer_folds"].message
    assert not study.training.errors
    assert study.results.table.loc[study.results.scored, ["auc_low", "brier"]].notna().all(axis=None)


def test_a_class_of_one_row_is_named_before_any_fit():
    with pytest.raises(FusionError, match='"c"'):
        Study.run(dataset(counts=(20, 20, 1)), RECIPE, progress=lambda *_: pytest.fail("training began"))


def test_near_identical_rows_of_a_patient_do_not_flatter():
    areas = []
    for seed in range(4):
        study = Study.run(dataset(visits(seed=seed)), RECIPE)
        assert study.dataset.group_column == "patient_id"
        areas.append(study.results.estimate("blend", "auc").value)
    assert np.mean(areas) == pytest.approx(0.5, abs=0.1)


def test_choosing_ten_of_two_thousand_noise_columns_finds_nothing():
    recipe = Recipe(["logistic", "knn"], validation=ONCE, reduction=Reduction(10, 0))
    studies = (Study.run(dataset(counts=(30, 30), columns=2000, shift=0, seed=seed), recipe) for seed in range(3))
    assert np.mean([study.results.estimate("blend", "auc").value for study in studies]) == pytest.approx(0.5, abs=0.1)


def test_a_wide_table_is_reduced_by_default_as_a_pipeline_would_in_each_fold():
    table = frame(counts=(30, 30), columns=150, shift=3)
    study = Study.run(dataset(table), Recipe([Member("knn", {"k": 7})], validation=ONCE))
    assert "50 best features" in findings(study)["wide_table"].message
    splits = [(split.layout.train, split.layout.test) for split in study.training.profiles.splits]
    steps = make_pipeline(StandardScaler(), SelectKBest(k=50), PCA(10), KNeighborsClassifier(7))
    areas = cross_val_score(steps, table.drop(columns="outcome"), table["outcome"], cv=splits, scoring="roc_auc")
    assert study.results.estimate("knn", "auc").value == pytest.approx(areas.mean())


def test_a_copy_of_the_outcome_is_left_out():
    table = frame(shift=0)
    study = Study.run(dataset(table.assign(code=(table["outcome"] == "a") * 7)), RECIPE)
    assert any(finding.severity == "serious" and "code" in finding.message for finding in study.findings)
    assert study.results.estimate("blend", "auc").low < 0.5


def test_an_external_file_that_lacks_a_class(tmp_path):
    frame((20, 20), shift=2, seed=1).to_csv(tmp_path / "new.csv", index=False)
    study = Study.run(dataset(counts=(25, 25, 25), shift=2), Recipe(QUICK, validation=Validation("holdout")))
    external = Predictor.fit(study).score(tmp_path / "new.csv").external
    assert external.table.loc["blend", ["auc_low", "accuracy", "balanced_accuracy"]].min() > 0.7
    assert external.class_table(0).loc["blend"].notna().all()
    absent = external.class_table(2).loc[["blend"]]
    assert undefined_reasons(absent, ["auc", "sensitivity", "specificity"]) == [
        "AUC is undefined for Blend: the rows lack the class, or hold no other.",
        "Sensitivity is undefined for Blend: no row belongs to the class.",
    ]
    assert external.roc(["blend"], 2) == []


def test_an_svm_label_follows_from_what_is_shown():
    study = Study.run(dataset(counts=(8, 32), shift=0.5), Recipe(["svm_rbf", "svm_linear"], validation=ONCE))
    moved = study.with_recipe(Recipe(study.recipe.members, validation=ONCE, threshold=Threshold("fixed", 0.2)))
    for key in study.results.scored:
        own, cut = study.held_out_predictions(key), moved.held_out_predictions(key)
        assert ((own["predicted"] == "a") == (own["score(a)"] >= own["score(b)"])).all()
        assert ((cut["predicted"] == "a") == (cut["P(a)"] >= 0.2)).all()


def test_a_model_that_always_says_negative():
    results = Study.run(dataset(counts=(10, 90), shift=0), Recipe(["knn"], validation=ONCE)).results
    row = results.table.loc["knn"]
    assert_allclose(row[["sensitivity", "accuracy", "precision", "precision_low"]].tolist(), [0, 0.9, np.nan, np.nan])
    assert set(readable(results.table, ["precision"])[MEASURES["precision"].label]) >= {"undefined"}
    assert "never predicted" in undefined_reasons(results.table, ["precision"])[0]
    assert np.isnan(restated(results, ["knn"], 0.3).loc[0, "precision"])


def test_a_moved_threshold_reaches_matrices_measures_and_new_rows_without_a_refit(tmp_path):
    study = Study.run(dataset(), RECIPE)
    moved = study.with_recipe(Recipe(QUICK, validation=ONCE, threshold=Threshold("fixed", 0.2)))
    assert moved.training is study.training
    rows = study.held_out_predictions("blend")
    found = ((rows["P(a)"] >= 0.2) & (rows["true"] == "a")).sum()
    assert confusion(moved.results, "blend").loc["a", "a"] == found > confusion(study.results, "blend").loc["a", "a"]
    assert moved.results.table.loc["blend", "sensitivity"] == pytest.approx(found / 30)
    frame(seed=1).drop(columns="outcome").to_csv(tmp_path / "new.csv", index=False)
    new = Predictor.fit(moved).score(tmp_path / "new.csv").table()
    assert new["P(a)"].between(0.2, 0.5).any()
    assert ((new["predicted"] == "a") == (new["P(a)"] >= 0.2)).all()


def test_the_other_positive_class_swaps_sensitivity_and_specificity():
    recipe = Recipe(["logistic", "svm_rbf", "knn"], validation=ONCE)
    first, second = (Study.run(load_dataset(frame(), Choices("outcome", name)), recipe).results.table for name in "ab")
    assert_allclose(
        first[["sensitivity", "auc", "auc_low", "brier"]], second[["specificity", "auc", "auc_low", "brier"]]
    )
