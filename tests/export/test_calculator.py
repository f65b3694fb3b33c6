"""What the calculator says. A browser test has it agree with the predictions."""

import html

import pytest

from fusion_core import FusionError, Recipe
from fusion_lab.export import calculator
from tests.made_up import dataset


def test_it_says_which_model_it_is_and_how_that_compares(full_study):
    page, results = calculator.calculator_html(full_study, "My run"), full_study.results
    outside = full_study.extras.validations[0].results.estimate("logistic", "auc")
    figures = (results.estimate(key, "auc").text() for key in ("logistic", "blend"))
    for words in ("This is logistic regression", "not the fusion", "My run", "by 5 years", outside.text(), *figures):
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
