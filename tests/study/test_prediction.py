from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from fusion_core import Choices, FusionError, Predictor, Recipe, Study, Threshold, load_dataset
from tests.made_up import ONCE, QUICK, dataset, frame, supports_of

RISK = "P(relapse)"


def patients(seed):
    table = frame(columns=2, seed=seed).set_axis(["age", "creatinine", "outcome"], axis=1)
    random = np.random.default_rng(seed)
    return table.assign(
        age=(60 + 10 * table["age"]).round(1),
        creatinine=(1 + table["creatinine"] / 5).round(3),
        site=random.choice(["A", "B"], len(table)),
        smoking=random.choice(["never", "current"], len(table)),
        outcome=table["outcome"].map({"a": "relapse", "b": "remission"}),
        patient_id=[f"P{seed}{number:03}" for number in range(len(table))],
    )


@pytest.fixture(scope="module")
def predictor():
    return Predictor.fit(Study.run(load_dataset(patients(0), Choices("outcome")), Recipe(QUICK, validation=ONCE)))


@pytest.fixture
def score(predictor, tmp_path):
    def scored(table, model=None):
        table.to_csv(tmp_path / "new.csv", index=False)
        return predictor.score(tmp_path / "new.csv", model)

    return scored


def test_the_columns_name_the_class_of_each_probability(score):
    table = score(patients(1)).table()
    assert list(table) == ["patient_id", "predicted", RISK, "P(remission)", "warnings", "row", "note"]
    assert ((table[RISK] >= 0.5) == (table["predicted"] == "relapse")).all()
    assert set(table["warnings"]) == {""}


def test_a_member_is_scikit_learn_refitted_on_all_rows(tmp_path):
    old, new = frame(), frame(seed=1)
    new.to_csv(tmp_path / "new.csv", index=False)
    predictor = Predictor.fit(Study.run(dataset(old), Recipe(QUICK, validation=ONCE)))
    peer = make_pipeline(StandardScaler(), LogisticRegression()).fit(old.iloc[:, :4], old["outcome"])
    ours = predictor.score(tmp_path / "new.csv", "logistic").table()["P(a)"]
    np.testing.assert_allclose(ours, peer.predict_proba(new.iloc[:, :4])[:, 0], atol=1e-6)


@pytest.mark.parametrize("model", ["blend", "dt_euclidean", "majority", "best_member"])
def test_a_row_alone_or_respelt_gets_the_numbers_of_the_batch(score, model):
    new = patients(1)
    batch = score(new, model).table()[RISK]
    assert score(new.iloc[[7]], model).table()[RISK].item() == pytest.approx(batch[7], abs=1e-12)
    respelt = new.iloc[:, ::-1].rename(columns={"age": "Age"}).assign(ward=3, smoking=new["smoking"].str.title())
    np.testing.assert_array_equal(score(respelt, model).table()[RISK], batch)


@pytest.mark.parametrize(("column", "value", "words"), [("site", "C", '"C"'), ("creatinine", 88.4, "far outside")])
def test_a_strange_value_is_scored_with_a_warning(score, column, value, words):
    new = patients(1)
    new.loc[3, column] = value
    table = score(new).table()
    assert table[RISK].between(0, 1).all()
    assert column in table["warnings"][3]
    assert words in table["warnings"][3]
    assert set(table["warnings"].drop(3)) == {""}


def test_an_absent_column_is_refused_with_the_nearest(score):
    with pytest.raises(FusionError, match=r'"creatinine" \(the nearest is "creat"'):
        score(patients(1).rename(columns={"creatinine": "creat"}))


def test_rows_in_dispute_are_flagged(score):
    said = pd.DataFrame({key: score(patients(1), key).table()["predicted"] for key in QUICK})
    flagged = score(patients(1)).table(details=True)["members disagree"] == "yes"
    assert flagged.any()
    assert flagged.tolist() == (said.nunique(axis=1) > 1).tolist()


def test_external_validation_has_ordinary_intervals(score):
    new = patients(1)
    prediction = score(new)
    table, ill = prediction.table(), (new["outcome"] == "relapse").to_numpy()
    area, accuracy = (prediction.external.estimate("blend", key) for key in ("auc", "accuracy"))
    wins = table[RISK].to_numpy()[ill, None] > table[RISK].to_numpy()[~ill]
    delong = wins.mean(axis=1).var(ddof=1) / ill.sum() + wins.mean(axis=0).var(ddof=1) / (~ill).sum()
    assert area.value == pytest.approx(roc_auc_score(ill, table[RISK]))
    assert area.value - area.low == pytest.approx(1.959964 * delong**0.5, rel=1e-5)
    wilson = binomtest(int((table["predicted"] == new["outcome"]).sum()), len(new)).proportion_ci(method="wilson")
    assert accuracy[1:] == pytest.approx(tuple(wilson))
    assert score(new.drop(columns="outcome")).external is None


def test_a_data_frame_is_scored_like_its_file(predictor, score):
    new = patients(1)
    pd.testing.assert_frame_equal(
        predictor.score(new).table().drop(columns="row"), score(new).table().drop(columns="row")
    )


def test_an_answer_carries_its_row_in_the_file_after_the_older_columns(predictor, tmp_path):
    head, first, second = patients(1).head(2).to_csv(index=False).splitlines()
    (tmp_path / "new.csv").write_text("\n".join([head, first, "", second]))
    table = predictor.score(tmp_path / "new.csv").table(details=True)
    assert table["row"].tolist() == [2, 4]
    assert list(table)[-3:] == ["Decision tree", "row", "note"]


@pytest.mark.parametrize(("model", "threshold"), [("dt_euclidean", Threshold()), ("blend", Threshold("fixed", 0.2))])
def test_a_label_that_is_not_the_likeliest_class_says_why(predictor, model, threshold):
    study = predictor.study.with_recipe(replace(predictor.study.recipe, threshold=threshold))
    table = replace(predictor, study=study).score(patients(1), model).table()
    odd = (table[RISK] > 0.5) != (table["predicted"] == "relapse")
    assert odd.any()
    assert table["note"].str.contains("is likelier").tolist() == odd.tolist()


def test_a_patient_may_lack_a_source_or_every_source():
    sources = {"first": ("x0", "x2"), "second": ("x1", "x3")}
    study = Study.run(load_dataset(frame(), Choices("outcome", "a", sources=sources)), Recipe(["lda"], validation=ONCE))
    new = frame(seed=1).head(3).drop(columns="outcome")
    new.loc[1:, ["x0", "x2"]] = new.loc[2:, ["x1", "x3"]] = np.nan
    predictor = Predictor.fit(study)
    prediction = predictor.score(new, "average")
    table = prediction.table(details=True)
    assert table["P(a)"][1] == pytest.approx(predictor.score(new, "source:second").risks[1, 0])
    assert table["first: Linear discriminant"].isna().tolist() == [False, True, True]
    assert table["members disagree"].tolist()[1:] == ["no", "no"]
    assert table["warnings"].str.contains("only the shares").tolist() == [False, False, True]
    assert "nobody_spoke" in [finding.code for finding in prediction.findings]
    for key in study.results.scored:
        if key != "early":
            assert predictor.score(new, key).risks[2, 0] == pytest.approx(30 / 80), key


def test_the_training_rows_are_no_external_validation(score):
    assert "seen_rows" in [finding.code for finding in score(patients(0)).findings if finding.severity == "serious"]


@pytest.mark.parametrize(("power", "code"), [(1, "versions_changed"), (1.1, "predictions_moved")])
def test_other_library_versions_are_checked_on_one_fold(predictor, power, code):
    run = predictor.study.training
    splits = tuple(replace(split, held_out=split.held_out**power) for split in run.profiles.splits)
    older = replace(run, versions=run.versions | {"scikit-learn": "0.1"}, profiles=replace(run.profiles, splits=splits))
    (finding,) = Predictor.fit(replace(predictor.study, training=older)).findings
    assert finding.code == code
    assert "scikit-learn 0.1 is now" in finding.message
    assert not predictor.findings


def test_running_again_after_the_predictions_moved_trains_every_member_afresh(predictor):
    study, run = predictor.study, predictor.study.training
    splits = tuple(replace(split, held_out=split.held_out**1.1) for split in run.profiles.splits)
    older = replace(run, versions=run.versions | {"scikit-learn": "0.1"}, profiles=replace(run.profiles, splits=splits))
    (finding,) = Predictor.fit(replace(study, training=older)).findings
    assert [remedy.action for remedy in finding.remedies] == ["rerun"]
    again = Study.run(study.dataset, Recipe([*QUICK, "lda"], validation=ONCE), cache=older.fits(study.dataset))
    np.testing.assert_array_equal(supports_of(again)[:, :3], supports_of(study))
    assert not Predictor.fit(again).findings
