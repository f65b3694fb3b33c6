"""Conditions on rows and derived columns, against pandas; and files whose meaning was once misread."""

from datetime import date

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from fusion_core import Predictor, Recipe, Study, Validation
from fusion_core.findings import FusionError
from fusion_core.study.storage import study_from_bytes, study_to_bytes
from fusion_core.tables import inspect, join_tables, make_dataset, read_path, score_columns
from fusion_core.tables.new_patients.form import form_fields
from fusion_core.tables.new_patients.rows import new_rows_from_frame, new_rows_from_values
from fusion_core.tables.prepare.expressions import Expression
from fusion_core.tables.summaries import rows_left_out
from fusion_lab.export.calculator import calculator_html

N = 120
QUICK = Recipe(["logistic", "lda"], ["average"], validation=Validation(folds=3, repeats=1))


@pytest.fixture
def liver():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "age": rng.integers(10, 80, N).astype(float),
            "bilirubin": rng.lognormal(size=N).round(2),
            "albumin": rng.normal(35, 4, N).round(1),
            "stage": rng.choice(["I", "II", "IV"], N),
        }
    )
    return frame.assign(outcome=1 * (rng.logistic(size=N) < np.log(frame["bilirubin"])))


def random_formula(rng, depth):
    if not depth:
        return str(rng.choice(["age", "bilirubin", "albumin", "2.5"]))
    left, right = random_formula(rng, depth - 1), random_formula(rng, depth - 1)
    return str(
        rng.choice([f"({left} + {right})", f"({left} - {right})", f"{left} * {right}", f"sqrt(abs({left})) / age"])
    )


@pytest.mark.parametrize("seed", range(25))
def test_formulas_and_conditions_equal_pandas(liver, seed):
    rng = np.random.default_rng(seed)
    formula = f"age + {random_formula(rng, 3)}"
    condition = f'{formula} > {rng.integers(100)} {rng.choice(["and", "or"])} not stage == "IV"'
    assert Expression(formula, liver).of(liver).tolist() == pytest.approx(liver.eval(formula).tolist())
    assert Expression(condition, liver).holds(liver).tolist() == liver.eval(condition).tolist()


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("__import__('os').system('true')", "not allowed"),
        ("age.real", "not allowed"),
        ("open('x')", 'no function "open"'),
        ("[age for age in (1, 2)]", "not allowed"),
        ("albumen > 3", 'Did you mean "albumin"'),
        ("age = 3", "Compare with =="),
        ("stage + 1", '"stage" is text'),
        ("+".join(["age"] * 400), "parts"),
        ("-" * 100 + "age", "nested"),
        ("1" * 6000, "characters"),
    ],
    ids=lambda text: text[:20],
)
def test_a_mistake_is_named_and_nothing_is_run(liver, text, said):
    with pytest.raises(FusionError, match=said):
        Expression(text, liver).of(liver)


def test_what_is_undefined_or_unmeasured_is_missing_and_counted(prepare, liver, said):
    liver.loc[:4, "albumin"], liver.loc[5:7, "albumin"] = np.nan, 0
    dataset = prepare(
        liver, derive={"ratio": "bilirubin / albumin", "low": "albumin < 35", "vast": "9 ** 9 ** 9 ** age"}
    )
    assert dataset.table.frame[["ratio", "low", "vast"]].isna().sum().tolist() == [8, 5, N]
    assert "in 3 because it is undefined" in said(dataset, "derived")


def test_each_condition_counts_its_rows_and_the_counts_add_up(prepare, liver):
    liver.loc[:9, "age"] = np.nan
    dataset = prepare(liver, where=("age >= 18", 'stage != "IV"'))
    adults = liver.query("age >= 18")
    assert [one["rows"] for one in inspect(dataset)["excluded"]] == [N - len(adults), (adults["stage"] == "IV").sum()]
    assert (dataset.excluded[0].unknown, sum(rows_left_out(dataset).values())) == (10, 0)
    assert len(dataset.labels) == len(adults.query('stage != "IV"'))


def test_nothing_tied_to_the_outcome_is_a_feature_or_a_quiet_condition(prepare, liver):
    derive = {"jaundice": "bilirubin >= 1", "twice": "2 * bilirubin", "older": "age + 1"}
    dataset = prepare(liver.drop(columns="outcome"), target="jaundice", derive=derive, afterwards=("age",))
    assert list(dataset.features) == ["albumin", "stage"]
    filtered = prepare(liver, where=("outcome == 1 or age > 30",))
    assert "where" in [finding.code for finding in filtered.findings if finding.severity == "serious"]


def test_a_saved_study_predicts_and_validates_from_raw_values(prepare, liver):
    chosen = {
        "derive": {"ratio": "log(bilirubin) / albumin"},
        "where": ("age >= 18",),
        "roles": {"bilirubin": "ignored"},
    }
    study = study_from_bytes(study_to_bytes(Study.run(prepare(liver, **chosen), QUICK)))
    dataset = study.dataset
    assert make_dataset(dataset.table, dataset.settled_choices).fingerprint == dataset.fingerprint
    assert {field.name for field in form_fields(dataset)} == {"age", "bilirubin", "albumin", "stage"}
    child = new_rows_from_values({"age": "12", "bilirubin": "2,5", "albumin": "40", "stage": "I"}, dataset)
    assert child.features["ratio"].tolist() == pytest.approx([np.log(2.5) / 40])
    assert "kept only rows where age >= 18" in child.warnings[0]
    assert Predictor.fit(study).validate(liver).rows == (liver["age"] >= 18).sum()
    assert "Work out ratio as log(bilirubin) / albumin" in calculator_html(study)
    with pytest.raises(FusionError, match='"bilirubin"'):
        new_rows_from_frame(liver.drop(columns="bilirubin"), dataset)


def test_patient_1_10_is_not_patient_1_1(read, liver):
    keys = [f"{site}.{number}" for site in (1, 2) for number in range(1, 61)]
    lab = pd.DataFrame({"patient": keys, "crp": np.arange(N) + 0.5}).drop(index=9)
    joined = join_tables(read(liver.assign(patient=keys)), [read(lab)], "patient")
    crp = joined.frame.set_index("patient")["crp"]
    assert (crp["1.1"], np.isnan(crp["1.10"]), crp["1.20"]) == (0.5, True, 19.5)
    assert make_dataset(joined).units is None


@pytest.mark.parametrize(
    ("write", "suffix", "shown", "stored"),
    [
        (pyreadstat.write_dta, "dta", "%tdDD/NN/CCYY", 21915),
        (pyreadstat.write_dta, "dta", "%tcDD/NN/CCYY_HH:MM", 21915 * 86_400_000),
        (pyreadstat.write_sav, "sav", "MOYR8", (date(2020, 1, 1) - date(1582, 10, 14)).days * 86_400),
        (pyreadstat.write_xport, "xpt", "MONYY7.", 21915),
    ],
)
def test_a_date_in_any_display_format_is_a_date(liver, tmp_path, write, suffix, shown, stored):
    write(liver.assign(seen=float(stored)), path := tmp_path / f"a.{suffix}", variable_format={"seen": shown})
    table = read_path(path)
    assert (table.dates, table.frame["seen"].iloc[0][:10]) == (("seen",), "2020-01-01")


def test_codes_under_labels_and_their_order_are_kept(liver, tmp_path):
    labels = {"smoking": {1: "never", 2: "former", 3: "current"}}
    frame = liver.assign(smoking=[1.0, 2, 3] * 40)
    pyreadstat.write_sav(
        frame, tmp_path / "a.sav", variable_value_labels=labels, variable_measure={"smoking": "ordinal"}
    )
    dataset = make_dataset(read_path(tmp_path / "a.sav"))
    assert list(dataset.features["smoking"].cat.categories) == ["never", "former", "current"]
    assert new_rows_from_frame(frame.head(3), dataset).features["smoking"].tolist() == ["never", "former", "current"]


@pytest.mark.parametrize("mark", ["x", "1", "✓"])
def test_a_mark_or_a_blank_is_yes_or_no(prepare, liver, mark):
    frame = liver.assign(diabetes=[mark, None, None] * 40)
    dataset = prepare(frame, target="outcome")
    assert dataset.features["diabetes"].cat.codes.tolist() == [0, 1, 1] * 40
    assert new_rows_from_frame(frame.head(2), dataset).features["diabetes"].cat.codes.tolist() == [0, 1]


def test_a_worded_rating_is_a_score_in_its_order(prepare, liver):
    dataset = prepare(liver, orders={"stage": ("IV", "II", "I")})
    assert (
        score_columns(dataset, ["stage"])["stage"].tolist() == liver["stage"].map({"IV": 1, "II": 2, "I": 3}).tolist()
    )
