from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from fusion_core import Choices, FusionError, Predictor, Recipe, Study, load_dataset
from tests.made_up import ONCE, QUICK, dataset, frame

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
        return predictor.score_file(tmp_path / "new.csv", model)

    return scored


def test_the_columns_name_the_class_of_each_probability(score):
    table = score(patients(1)).table()
    assert list(table) == ["patient_id", "predicted", RISK, "P(remission)", "warnings"]
    assert ((table[RISK] >= 0.5) == (table["predicted"] == "relapse")).all()
    assert set(table["warnings"]) == {""}


def test_a_member_is_scikit_learn_refitted_on_all_rows(tmp_path):
    old, new = frame(), frame(seed=1)
    new.to_csv(tmp_path / "new.csv", index=False)
    predictor = Predictor.fit(Study.run(dataset(old), Recipe(QUICK, validation=ONCE)))
    peer = make_pipeline(StandardScaler(), LogisticRegression()).fit(old.iloc[:, :4], old["outcome"])
    ours = predictor.score_file(tmp_path / "new.csv", "logistic").table()["P(a)"]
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
