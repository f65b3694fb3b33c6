"""Predict: a file, an external validation, and the form."""

import io
import re

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from fusion_core import Predictor
from fusion_core.study.contributions import Contributions
from fusion_core.study.storage import study_to_bytes
from fusion_lab.figures.contributions import contribution_steps
from fusion_lab.samples import SAMPLES
from tests.made_up import followed, frame, sourced
from tests.ui.test_data import choose

FORM = "A form"


def typed(visitor, values):
    """Fill in the form's first fields, and press Predict."""
    visitor.open("predict").tab("predict_view", FORM)
    for at, value in enumerate(values):
        visitor.app.text_input(f"field_{at}").set_value(str(value))
    return visitor.redraw().press("predict").finish()


def answer(visitor):
    found = re.search(r"\w+ predicts .*? at [\d.]+%", visitor.text)
    return found and found[0]


def charts(visitor):
    names = (chart.proto.id.rpartition("-")[2] for chart in visitor.app.main.get("plotly_chart"))
    return dict(zip(names, visitor.charts, strict=True))


def test_the_form_reads_as_a_file_does_and_its_answer_goes_with_its_values(visitor):
    new = pd.DataFrame([[1.7, 0.25, -1, 0]]).add_prefix("x")
    from_file = answer(visitor.upload(frame()).run().upload(new, "new.csv", "predict").finish())
    assert 'and puts the risk of "a" at' in from_file
    assert answer(typed(visitor, ["1,7", "0.25", "-1", "0"])) == from_file
    assert (answer(choose(visitor, "field_0", "-2", "text_input")), visitor.charts) == (None, [])
    assert "The values have changed" in visitor.text
    assert answer(visitor.press("predict")) not in (None, from_file)
    assert '"1 2" cannot be read as a value of "x0"' in typed(visitor, ["1 2"]).text
    assert answer(visitor) is None
    assert "The form is empty" in visitor.press("clear_form").press("predict").text


def test_the_reasons_end_at_the_printed_risk_and_no_template_is_shown(visitor):
    typed(visitor.upload(frame()).run(), [2, 0, 0, 0]).tab("working", True)
    reasons = charts(visitor)["contributions"]
    _, bars, ends = reasons["data"]
    assert answer(visitor).endswith(f"at {ends['text'][1]}")
    assert reasons["layout"]["yaxis"]["ticktext"][1] == "x0: 2"
    assert ends["x"][0] + sum(bars["x"]) == pytest.approx(ends["x"][1])
    assert "not causes" in visitor.text
    assert (list(charts(visitor)), "emplate" in visitor.text) == (["contributions", "profile"], False)


@pytest.mark.parametrize("columns", [1, 8, 9, 40])
def test_contributions_add_up_as_printed(columns):
    parts = pd.DataFrame(np.random.default_rng(columns).normal(0, 0.02, (1, columns))).add_prefix("x")
    steps = contribution_steps(Contributions(pd.Series(0.43219), parts, 0.43219 + parts.sum(axis=1)), "Average", {})
    assert len(steps) == 1 + min(columns, 8)
    assert 43.2 + steps["change"].sum() == pytest.approx(round(43.219 + 100 * parts.sum(axis=None), 1))


def test_a_source_may_be_absent_from_the_form_or_come_in_its_own_file(visitor, tmp_path):
    study = visitor.upload(sourced()).press("use_sources").run().space.study
    new = sourced(30, seed=1).assign(patient_id=[f"N{number}" for number in range(30)])
    typed(visitor, new.iloc[0, :6])
    choose(visitor, "has_source_1", False, "toggle").press("predict")
    predictor = Predictor.fit(study)
    assert answer(visitor).endswith(f"{predictor.score(new.drop(columns=['lab_0', 'lab_1'])).risks[0, 0]:.1%}")
    assert "lab (absent)" in charts(visitor)["source_by_source"]["layout"]["yaxis"]["ticktext"]

    visitor.tab("predict_view", "A file").upload(new.filter(regex="patient|clinic|lab|outcome"), "a.csv", "predict")
    assert 'No column of "scan" was given' in visitor.text
    visitor.app.file_uploader[1].upload("b.csv", new.filter(regex="patient|scan")[::-1].to_csv(index=False).encode())
    (kept,) = visitor.redraw().space.study.extras.validations
    assert (kept.joined, kept.table["auc"].tolist()) == (("b.csv",), predictor.validate(new).table["auc"].tolist())
    assert "On 30 rows of a.csv" in choose(visitor, "predicting_model", "early").text
    visitor.upload(new.assign(lab_0=new["lab_0"][10:], lab_1=new["lab_1"][10:]), "c.csv", "predict")
    assert "On 20 rows of c.csv that have what" in choose(visitor, "predicting_model", "source:lab").text


def test_a_validation_answers_first_and_is_kept_with_the_study(visitor):
    new = frame(seed=1)
    text = visitor.upload(frame()).run().upload(new, "new.csv", "predict").finish().text
    area = roc_auc_score(new["outcome"] == "a", Predictor.fit(visitor.space.study).score(new).risks[:, 0])
    said = re.search(r"On 80 rows of new.csv, Blend had an AUC of (\S+) .*? its risks of .*?\. ", text)
    assert said[1] == f"{area:.3f}"
    assert list(charts(visitor)) == ["external_roc", "external_calibration", "external_decision"]
    assert "is flattered" in choose(visitor, "predicting_model", "knn").text
    choose(visitor, "predicting_model", "blend")

    other = type(visitor)().upload(study_to_bytes(visitor.space.study), "mine.fusion").open("predict")
    assert (said[0] in other.text, other.charts) == (True, visitor.charts)
    assert other.press("forget_new").space.study.extras.validations == ()
    visitor.upload(new.drop(columns="outcome"), "new.csv", "predict")
    assert ("new.csv: 80 rows scored" in visitor.text, len(visitor.space.study.extras.validations)) == (True, 1)


def test_one_of_three_classes_is_validated_against_the_rest(visitor):
    visitor.upload(frame((30, 30, 30))).run().upload(frame((10, 10, 30), seed=1), "new.csv", "predict").finish()
    shown = visitor.app.selectbox("of_class").value
    assert f'Observed risk, "{"abc"[shown]}" {(20, 20, 60)[shown]}.0%' in visitor.text
    assert 'Observed risk, "a" 20.0%' in choose(visitor, "of_class", 0).text


def test_times_in_another_unit_are_scored_but_validate_nothing(visitor):
    table, new = (followed(seed=seed).rename(columns={"years": "follow_up_years"}) for seed in (0, 1))
    visitor.upload(table).press("use_follow_up").run()
    assert "external_risk_groups" in charts(visitor.upload(new, "new.csv", "predict").finish())
    text = visitor.upload(new.assign(follow_up_years=new["follow_up_years"] * 365), "days.csv", "predict").text
    assert text.index("seem to be in another unit") < text.index("days.csv: 200 rows scored")
    assert [one.name for one in visitor.space.study.extras.validations] == ["new.csv"]


def test_the_outside_cohort_of_a_sample_takes_one_press(visitor):
    visitor.space.open_sample("breast_rotterdam")
    text = visitor.run(members=["logistic", "lda"]).open("predict").press("outside_cohort").finish().text
    assert f"On 686 rows of {SAMPLES['breast_german'].path.name}, Blend had an AUC of 0.70" in text
    assert "Observed risk 50.8%" in text


def test_a_new_file_is_checked_row_by_row_and_read_another_way(visitor):
    table = frame().assign(x0=lambda table: np.exp(table["x0"] / 3))
    new = table.drop(columns="outcome").head(20)
    lines = new.assign(x0=new["x0"] / 10).to_csv(index=False).splitlines()
    with_gap = "\n".join([*lines[:3], ",,,", *lines[3:]]).encode()
    text = visitor.upload(table).run().upload(with_gap, "new.csv", "predict").finish().text
    assert text.index('"x0" as a whole is about a tenth') < text.index("20 rows scored")
    assert visitor.app.dataframe[0].value["row"].tolist()[:3] == [2, 3, 5]
    assert "Row 4 of the file was not scored" in choose(visitor, "new_row", 4, "number_input").text

    with pd.ExcelWriter(book := io.BytesIO(), engine="openpyxl") as writer:
        new.iloc[:, 1:].to_excel(writer, sheet_name="Old", index=False)
        new.head(7).to_excel(writer, sheet_name="New", index=False)
    assert "was not scored" in visitor.upload(book.getvalue(), "both.xlsx", "predict").text
    assert "both.xlsx: 7 rows scored" in choose(visitor.tab("new_overrides", True), "read_new_sheet", "New").text


def test_scores_beyond_one_are_refused_and_offered_as_percentages(visitor):
    table = frame().assign(score_a=lambda t: expit(t["x0"]), score_b=lambda t: expit(-t["x1"]))
    visitor.upload(table).open("scores").press("fuse_scores").finish()
    assert "must be a probability" in typed(visitor, [12, 8]).text
    from_form = answer(visitor.press("remedy_percentages"))
    assert [field.value for field in visitor.app.text_input] == ["0.12", "0.08"]
    visitor.tab("predict_view", "A file").upload(pd.DataFrame({"score_a": [12], "score_b": [8]}), "a.csv", "predict")
    assert answer(visitor.press("remedy_percentages")) == from_form is not None
    assert "On 80 rows of b.csv" in visitor.upload(table, "b.csv", "predict").text


def test_the_columns_importance_is_answered_and_kept(visitor):
    visitor.upload(frame(shift=2)).run().open("predict").tab("predict_view", "Which columns matter?")
    assert re.search('Blend leans most on "x[01]"', visitor.press("start_importance").finish().text)
    assert list(visitor.space.study.extras.importance) == ["blend"]
