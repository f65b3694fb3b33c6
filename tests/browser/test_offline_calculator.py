import numpy as np
import pandas as pd
import pytest

from fusion_core import Choices, Predictor, Recipe, Study, load_dataset
from fusion_lab.export.calculator import calculator_html
from tests.made_up import ONCE, followed

STAGE = "</script><b>stage</b>"


@pytest.fixture(scope="module")
def study():
    table, random = followed(), np.random.default_rng(1)
    table = table.rename(columns={"x0": "age"}).assign(age=lambda t: (60 + 9 * t["age"]).round(2))
    table[STAGE] = random.choice(["I", "II", '"III"'], len(table))
    table["smoker"], table["patient"] = random.integers(0, 2, len(table)), [f"SECRET{n}" for n in table.index]
    table.loc[::9, ["x1", STAGE]] = None
    choices = Choices("died", "yes", time="years", horizon=5, roles={"x2": "ignored", "x3": "ignored"})
    return Study.run(load_dataset(table, choices), Recipe(["logistic", "lda"], validation=ONCE))


@pytest.fixture
def page(study, new_tab, tmp_path):
    (path := tmp_path / "calculator.html").write_text(calculator_html(study), "utf-8")
    opened = new_tab(offline=True).page
    opened.goto(path.as_uri())
    return opened


def enter(page, patient):
    for name, value in patient.items():
        field = page.get_by_label(name, exact=True)
        if name in (STAGE, "smoker"):
            field.select_option(label="(not known)" if value is None else str(value))
        else:
            field.fill("" if value is None else str(value))
    return page.locator("output").get_attribute("data-risk")


def test_it_agrees_with_predict_offline_and_checks_what_is_typed(page, study):
    patients = [
        {"age": 71.5, "x1": -0.25, STAGE: '"III"', "smoker": 1},
        {"age": 48, "x1": None, STAGE: None, "smoker": 0},
        {"age": 640, "x1": 1.5, STAGE: "I", "smoker": None},
    ]
    predicted = Predictor.fit(study).score(pd.DataFrame(patients), "logistic").risks[:, 0]
    assert [float(enter(page, one)) for one in patients] == pytest.approx(predicted, abs=1e-6)
    assert "less to be trusted: age" in page.locator("#answer").inner_text()
    assert float(enter(page, patients[0] | {"age": "71,5"})) == pytest.approx(predicted[0], abs=1e-6)
    assert page.locator("output").inner_text() == f'Risk of died = "yes" within 5 years: {predicted[0]:.1%}'
    for typed in ("71 years", "1,250", "7.1.5"):
        assert enter(page, {"age": typed}) is None
        assert page.locator("output").inner_text() == "No answer until you correct: age."
    page.get_by_role("button", name="Clear").click()
    page.get_by_text("Enter a patient's values.").wait_for()
    assert page.locator("b").count() == 0
    assert "SECRET" not in page.content()
