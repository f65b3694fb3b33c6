"""What the calculator says. A browser test has it agree with the predictions."""

import html
import json
import re

import numpy as np
import pandas as pd
import pytest

from fusion_core import Choices, FusionError, Predictor, ReadOptions, Recipe, Study, as_members, load_dataset
from fusion_core.study.equation import equation
from fusion_lab.export import calculator
from fusion_lab.export.calculator import calculator_html
from fusion_lab.export.sections.performance import answer_lines
from tests.made_up import dataset, frame


def test_it_says_which_model_it_is_and_how_that_compares(full_study):
    page, results = calculator.calculator_html(full_study, "My run"), full_study.results
    outside = full_study.extras.validations[0].results.estimate("logistic", "auc")
    figures = (results.estimate(key, "auc").text() for key in ("logistic", "blend"))
    for words in (
        "This is logistic regression",
        "not the fusion",
        "My run",
        "within 5 years",
        outside.text(),
        *figures,
    ):
        assert words in html.unescape(page)
    assert len(page) < 15_000


def test_it_holds_no_patients_value_and_keeps_names_as_text(hostile_study):
    page = calculator.calculator_html(hostile_study)
    numbers = hostile_study.dataset.features.select_dtypes("float")
    assert [value for value in numbers.to_numpy().flat if f"{value:.6f}"[:-1] in page] == []
    assert ("SECRET" in page, "<b>" in page, page.count("<script>")) == (False, False, 1)


@pytest.mark.parametrize(
    ("counts", "members", "advice"), [((20, 20), ["lda"], "add it"), ((20, 20, 20), ["logistic"], "merge some")]
)
def test_without_an_equation_it_says_what_to_do(counts, members, advice):
    with pytest.raises(FusionError, match=f"{advice}.*saved study.*patients"):
        calculator.check_possible(dataset(counts=counts), Recipe(members))


def test_too_many_columns_are_refused(hostile_study, monkeypatch):
    monkeypatch.setattr(calculator, "MOST_FIELDS", 3)
    with pytest.raises(FusionError, match="Select fewer features"):
        calculator.calculator_html(hostile_study)


def test_it_knows_the_missing_code_and_a_range_that_shows_another_unit():
    table = frame(counts=(60, 60)).assign(glucose=np.linspace(49, 178, 120).round())
    table.loc[::10, "glucose"] = 999
    dataset = load_dataset(table, Choices("outcome", "a"), ReadOptions(missing=("999",)))
    page = calculator_html(Study.run(dataset, Recipe(["logistic"], ["average"])))
    (field,) = (
        one for one in json.loads(re.search("const model = (.*);", page)[1])["fields"] if one["name"] == "glucose"
    )
    assert (field["low"], field["high"], 999 in field["codes"], 99 in field["codes"]) == (50, 180, True, False)


def test_a_validation_on_training_rows_is_called_flawed_wherever_it_is_quoted():
    table = frame(counts=(60, 60))
    study = Study.run(load_dataset(table, Choices("outcome", "a")), Recipe(["logistic"], ["average"]))
    study = study.with_extras(validation=Predictor.fit(study).validate(table.iloc[::2]))
    for text in (calculator_html(study), " ".join(answer_lines(study)), study.extras.validations[0].text):
        assert "This validation is flawed" in text


def test_with_sources_its_model_can_predict():
    table = frame(counts=(60, 60))
    choices = Choices("outcome", "a", sources={"one": ("x0", "x1"), "two": ("x2", "x3")})
    study = Study.run(load_dataset(table, choices), Recipe(["logistic", "lda"]))
    found = equation(study)
    risks = Predictor.fit(study).score(table, found.model.key).risks[:, 0]
    assert risks == pytest.approx(found.risks(study.dataset.features))
    assert found.model.key not in study.results.table.index


def test_a_fused_score_that_the_patient_lacks_is_no_reason():
    random = np.random.default_rng(0)
    table = frame(counts=(60, 60))[["outcome"]]
    for name in ("p", "q"):
        table[name] = (0.3 * (table["outcome"] == "a") + 0.7 * random.random(120)).round(3)
    study = Study.run(*as_members(load_dataset(table, Choices("outcome", "a")), ["p", "q"], Recipe(rules=["average"])))
    why = Predictor.fit(study).score(pd.DataFrame({"p": [0.9, 0.2], "q": [np.nan, 0.5]})).explain()
    assert why.values["q"].iloc[0] == 0
    assert why.values["q"].iloc[1] != 0
