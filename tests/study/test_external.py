from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import CensoredData, ecdf
from sklearn.metrics import roc_auc_score

from fusion_core import FusionError, Predictor, Recipe, Study, Threshold, Validation, load_dataset
from fusion_core.study.storage import study_from_bytes, study_to_bytes
from fusion_core.training import loop
from fusion_lab.samples import SAMPLES, sample_dataset
from tests.analysis.registry import CHOICES, registry
from tests.made_up import ONCE, QUICK, dataset, frame


def kaplan_meier_risk(table):
    times = CensoredData.right_censored(table["years"], table["died"] == "no")
    return float(ecdf(times).cdf.evaluate(5))


@pytest.fixture(scope="module")
def predictor():
    return Predictor.fit(Study.run(load_dataset(registry(), CHOICES), Recipe(["logistic"], validation=ONCE)))


@pytest.fixture(scope="module")
def validation(predictor):
    return predictor.validate(registry(seed=1), name="abroad.csv")


def test_the_new_rows_have_their_own_censoring(predictor, validation):
    new = registry(seed=1)
    risks, row = predictor.score(new).risks[:, 0], validation.table.iloc[0]
    assert (row.name, validation.rows) == ("evidence", 300)
    assert row["observed"] == pytest.approx(kaplan_meier_risk(new))
    assert row["expected"] == pytest.approx(risks.mean())
    staying = ecdf(CensoredData.right_censored(new["years"], new["died"] == "yes")).sf.evaluate
    died = ((new["died"] == "yes") & (new["years"] <= 5)).to_numpy()
    weights = (died | (new["years"] >= 5)) / staying(new["years"].clip(upper=5))
    assert row["auc"] == pytest.approx(roc_auc_score(died, risks, sample_weight=weights))
    for name in ("auc", "brier", "observed", "ratio", "calibration_slope"):
        assert row[f"{name}_low"] < row[name] < row[f"{name}_high"]
    assert validation.beside.at["auc", "own"] == predictor.study.results.estimate("evidence", "auc")


def test_rows_without_an_outcome_change_nothing(predictor, validation):
    more = pd.concat([registry(seed=1), registry(40, seed=2).assign(died=None)], ignore_index=True)
    found = predictor.validate(more)
    assert (found.rows, found.rows_read) == (300, 340)
    pd.testing.assert_frame_equal(found.table, validation.table)


def test_each_risk_group_has_its_kaplan_meier_risk(predictor, validation):
    new, groups = registry(seed=1), validation.risk_groups()
    risks = predictor.score(new).risks[:, 0]
    assert [group.rows for group in groups] == [75] * 4
    for group in groups:
        inside = (risks >= group.low) & (risks <= group.high)
        assert (group.expected, group.observed) == pytest.approx((risks[inside].mean(), kaplan_meier_risk(new[inside])))


def test_a_row_without_any_source_is_in_a_fusions_risk_groups_as_it_is_in_its_figures(predictor):
    new = registry(seed=1)
    new.loc[:9, list(predictor.study.dataset.features)] = np.nan
    found = predictor.validate(new)
    assert "In 300 new rows" in found.text
    assert sum(group.rows for group in found.risk_groups()) == 300


def test_the_score_to_beat_is_paired_on_those_who_have_it(predictor, validation):
    table = validation.table
    assert validation.against.difference == pytest.approx(table.at["evidence", "auc"] - table.at["against", "auc"])
    assert validation.against.low > 0
    without = predictor.validate(registry(seed=1).drop(columns="index"))
    assert without.against is None
    assert "against" not in without.table.index


def test_it_is_saved_whole_and_follows_the_recipe_without_a_refit(predictor, validation, monkeypatch):
    monkeypatch.setattr(loop, "run_task", lambda task: pytest.fail("A member was refitted."))
    study = predictor.study.with_extras(validation=validation).with_extras(validation=validation)
    opened = study_from_bytes(study_to_bytes(study))
    (kept,) = opened.extras.validations
    assert (kept.name, kept.text, kept.findings) == ("abroad.csv", validation.text, validation.findings)
    pd.testing.assert_frame_equal(kept.table, validation.table)
    pd.testing.assert_frame_equal(kept.characteristics, validation.characteristics)
    other = replace(study.recipe, headline="average", threshold=Threshold("fixed", 0.01))
    (moved,) = opened.with_recipe(other).extras.validations
    assert moved.table.index[0] == "average"
    assert moved.beside.at["sensitivity", "new"].value == 1


def test_it_is_dropped_for_a_member_that_never_saw_its_rows():
    study = Study.run(dataset(), Recipe(QUICK, validation=ONCE))
    fewer = study.with_recipe(Recipe(QUICK[:2], validation=ONCE))
    fewer = fewer.with_extras(validation=Predictor.fit(fewer).validate(frame(seed=1)))
    assert fewer.extras.validations
    assert not fewer.with_recipe(study.recipe).extras.validations


@pytest.mark.parametrize(("column", "cause"), [("died", '"died"'), ("years", '"years"')])
def test_a_file_that_cannot_test_the_model_is_scored_but_not_validated(predictor, column, cause):
    new = registry(seed=1).drop(columns=column)
    assert predictor.score(new).validation is None
    with pytest.raises(FusionError, match=cause):
        predictor.validate(new)


def test_what_is_undefined_is_null_in_the_json():
    predictor = Predictor.fit(Study.run(dataset(counts=(20, 20, 20)), Recipe(["lda", "knn"], validation=ONCE)))
    new = frame((20, 20, 20), seed=1)
    several = predictor.validate(new).table.iloc[0]
    assert (several.name, several[["observed", "calibration_slope"]].isna().all()) == ("blend", True)
    assert several["auc_low"] < several["auc"]
    one_class = predictor.validate(new[new["outcome"] == "a"])
    assert np.isnan(one_class.table["auc"].iloc[0])
    assert "no AUC" in one_class.text
    assert "absent_class" in [finding.code for finding in one_class.findings]


def test_rotterdam_travels_to_germany():
    study = Study.run(sample_dataset("breast_rotterdam"), Recipe(validation=Validation("temporal", until=1980)))
    found = Predictor.fit(study).validate(SAMPLES[SAMPLES["breast_rotterdam"].outside].path)
    row = found.table.iloc[0]
    assert (found.rows, row.name, round(row["observed"], 3)) == (686, "blend", 0.508)
    assert row["auc"] > 0.69
    assert 0.9 < row["ratio"] < 1.15
    assert not [finding.message for finding in found.findings if finding.severity != "info"]
    assert np.all(np.diff([group.observed for group in found.risk_groups()]) > 0)


def test_joined_files_are_read_or_refused_and_never_ignored(predictor, tmp_path):
    new = registry(seed=1).assign(patient=[f"P{number}" for number in range(300)])
    new.drop(columns="scan").to_csv(first := tmp_path / "first.csv", index=False)
    new[["patient", "scan"]].to_csv(scans := tmp_path / "scans.csv", index=False)
    found = predictor.validate(first, joined=[str(scans)])
    assert found.joined == ("scans.csv",)
    pd.testing.assert_frame_equal(found.table, predictor.validate(new).table)
    with pytest.raises(FusionError, match="merge the data frames"):
        predictor.read(new, join=[scans])
