"""One row for each patient, against pandas; labels, units and horizons; and rows that a spreadsheet hides."""

from dataclasses import replace

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest

from fusion_core import Choices, Predictor, Recipe, Study, load_dataset
from fusion_core.findings import FusionError
from fusion_core.study.storage import study_from_bytes, study_to_bytes
from fusion_core.tables import characteristics, make_dataset, read_path, rows_left_out
from fusion_lab.export.report import report_html
from tests.made_up import ONCE, followed, frame

TESTS = ["crp", "ldh", "urea", "ck", "alt", "ast"]
SMALL = Recipe(["logistic", "lda"], ["average"], validation=ONCE)


def laboratory(patients=60, seed=0):
    """One test to a row, each taken twice, in no order of time."""
    random = np.random.default_rng(seed)
    rows = [
        {"patient_id": f"P{number}", "age": 30.0 + number % 47, test: round(random.lognormal(3), 2), "died": died}
        for number, died in enumerate(random.integers(2, size=patients))
        for test in TESTS * 2
    ]
    days = pd.to_timedelta(random.permutation(len(rows)), "D")
    return pd.DataFrame(rows).assign(taken=(pd.Timestamp("2020-01-01") + days).strftime("%Y-%m-%d"))


def test_rows_are_called_patients_only_where_the_table_shows_that_they_are():
    pixels = frame()
    assert load_dataset(pixels, Choices("outcome")).words.who == "row"
    assert load_dataset(pixels.rename(columns={"x0": "Age (years)"}), Choices("outcome")).words.who == "patient"


@pytest.mark.parametrize("how", ["first", "last", "mean"])
@pytest.mark.parametrize("dated", [True, False])
def test_one_row_for_each_patient_equals_pandas(how, dated):
    table = laboratory() if dated else laboratory().drop(columns="taken")
    dataset = load_dataset(table, Choices("died", one_row=how))
    ordered = table.sort_values("taken") if dated else table
    expected = ordered.groupby("patient_id")[TESTS].agg(how).loc[dataset.ids["patient_id"]]
    np.testing.assert_allclose(dataset.features[TESTS], expected)
    assert (dataset.rows_read, rows_left_out(dataset)["same_patient"]) == (720, 660)
    assert ("file's order" in dataset.findings[0].message) != dated


def test_emptiness_is_counted_by_patient_and_one_row_is_offered():
    dataset = load_dataset(laboratory(), Choices("died"))
    assert set(TESTS) < set(dataset.features)
    assert [one.remedies[0].values for one in dataset.findings if one.code == "long_table"] == [("first",)]


def test_an_outcome_that_a_patients_rows_disagree_on_is_never_averaged():
    table = laboratory()
    table.loc[1, "died"] = 1 - table.loc[0, "died"]
    with pytest.raises(FusionError, match='1 patient disagree on "died"'):
        load_dataset(table, Choices("died", one_row="mean"))


def test_a_saved_study_keeps_every_row_and_joins_those_of_new_patients():
    choices = Choices("died", one_row="mean", derive={"ratio": "ast / alt"})
    study = study_from_bytes(study_to_bytes(Study.run(load_dataset(laboratory(), choices), SMALL)))
    assert len(make_dataset(study.dataset.table, Choices("died")).labels) == 720
    new = laboratory(5, seed=1)
    rows, means = Predictor.fit(study).read(new), new.groupby("patient_id")[TESTS].mean()
    np.testing.assert_allclose(rows.features[[*TESTS, "ratio"]], means.assign(ratio=means["ast"] / means["alt"]))
    assert rows.features.index.tolist() == [1, 13, 25, 37, 49]


def in_days():
    table = followed()
    return table.assign(time=(table.pop("years") * 365.25).round(), status=table.pop("died").map({"yes": 2, "no": 0}))


@pytest.mark.parametrize("naming", [{"merge": {"2": "death"}}, {"labels": {"status": "death"}}])
def test_the_report_says_death_within_5_years(naming):
    choices = Choices("status", "2", time="time", horizon="5 years", units={"time": "days", "x0": "mg/L"}, **naming)
    dataset = load_dataset(in_days(), choices)
    assert dataset.follow_up.horizon == 1826
    report = report_html(Study.run(dataset, SMALL))
    assert "Sensitivity for death within 5 years" in report
    assert "x0 (mg/L)" in report
    assert "1826" not in report.partition("<body")[2].partition("<script")[0]


def test_a_horizon_in_years_needs_the_times_unit():
    with pytest.raises(FusionError, match='say whether "time" is in days'):
        load_dataset(in_days(), Choices("status", "2", time="time", horizon="5 years"))
    with pytest.raises(FusionError, match="no horizon"):
        load_dataset(in_days(), Choices("status", "2", time="time", horizon="5 fortnights"))


def test_labels_levels_and_units_come_from_the_file(tmp_path):
    table = frame().round(2).assign(ward=np.arange(80) % 4 + 1.0)
    pyreadstat.write_sav(
        table, tmp_path / "a.sav", column_labels={"x0": "Serum albumin"}, variable_measure={"ward": "nominal"}
    )
    dataset = load_dataset(tmp_path / "a.sav")
    assert characteristics(dataset).iloc[0, 0] == "Serum albumin"
    assert dataset.features["ward"].dtype == "category"

    header, *rows = table.to_csv(index=False).splitlines()
    (tmp_path / "a.csv").write_text("\n".join([header, "(mg/dL),mmHg,kg,years,,", *rows]))
    assert load_dataset(tmp_path / "a.csv").label_of("x0", with_unit=True) == "x0 (mg/dL)"


def test_the_rows_that_a_filter_shows_are_offered(tmp_path):
    table = frame().round(2).assign(site=["north", "south", "east", "west"] * 20)
    shown = (table["site"] != "east") & (table["x1"] > -0.5)
    book = openpyxl.Workbook()
    book.active.append(list(table))
    for number, row in enumerate(table.to_numpy().tolist()):
        book.active.append(row)
        book.active.row_dimensions[number + 2].hidden = not shown[number]
    book.save(tmp_path / "a.xlsx")
    (finding,) = read_path(tmp_path / "a.xlsx").findings
    dataset = load_dataset(tmp_path / "a.xlsx", Choices(where=finding.remedies[0].values))
    assert (dataset.features.index - 2).tolist() == table.index[shown].tolist()
    assert "hidden_rows" not in [one.code for one in dataset.findings]


def test_zeros_among_raw_intensities_are_offered_as_missing():
    table = frame()
    table["x0"] = np.where(table["x1"] > 0.7, 0, np.exp(16 + table["x0"]).round())
    table["x2"] = np.exp(3 + 2 * table["x2"]).round()  # a cost or a count, whose zeros are real
    offers = [one.remedies[0] for one in load_dataset(table).findings if one.code == "missing_code"]
    assert [(one.columns, one.values) for one in offers] == [(("x0",), ("0",))]


def test_a_condition_on_visits_keeps_later_values_out_of_a_patients_row():
    start = frame().assign(patient_id=[f"P{n}" for n in range(80)], day=0.0)
    start.loc[::2, "x0"] = np.nan
    visits = pd.concat([start, start.assign(day=30.0, x0=99.0)], ignore_index=True).drop(index=0)
    choices = Choices("outcome", roles={"patient_id": "group"}, one_row="first", where=("day == 0",))
    dataset = load_dataset(visits, choices)
    np.testing.assert_allclose(dataset.features["x0"], start["x0"][1:])
    assert [one.rows for one in dataset.excluded] == [1]
    new = Predictor.fit(Study.run(dataset, SMALL)).read(visits)
    np.testing.assert_allclose(new.features["x0"][:79], start["x0"][1:])


def test_no_later_visit_makes_a_patient_eligible():
    start = frame().assign(patient_id=[f"P{n}" for n in range(80)], seen="2020-01-01")
    visits = pd.concat([start.assign(seen="2020-02-01", x0=-9.0), start], ignore_index=True)
    choices = Choices("outcome", roles={"patient_id": "group"}, one_row="first", where=("x0 < 1",))
    np.testing.assert_allclose(load_dataset(visits, choices).features["x0"], start["x0"][start["x0"] < 1])


def test_the_same_time_in_another_unit_makes_no_start_stop_rows():
    months = np.random.default_rng(0).integers(1, 30, 200).astype(float)
    table = frame(counts=(100, 100)).assign(months=months, years=months / 12, until=np.r_[months[:10] - 1, months[10:]])
    dataset = load_dataset(table, Choices("outcome", "a", time="months", horizon=12))
    assert (dataset.intervals, len(dataset.labels)) == ((), 200)


def serious(dataset):
    return [one.code for one in dataset.findings if one.severity == "serious"]


def test_what_a_follow_up_time_is_worked_out_from_is_asked_about():
    random = np.random.default_rng(0)
    table = frame(counts=(100, 100)).assign(entry=random.uniform(40, 80, 200))
    table["exit"] = table["entry"] + random.uniform(1, 9, 200)
    choices = Choices("outcome", "a", derive={"years": "exit - entry"}, time="years", horizon=5)
    assert serious(load_dataset(table, choices)) == ["afterwards"]
    assert serious(load_dataset(table, replace(choices, afterwards=("exit",)))) == []


@pytest.mark.parametrize(
    ("more", "codes"),
    [
        ({}, []),
        ({"where": ("x0 < 2",)}, ["where"]),
        ({"against": "score"}, ["later_score"]),
    ],
)
def test_what_defines_the_outcome_is_later_wherever_it_is_used(more, codes):
    derive = {"high": "x0 > 0.5", "score": "x0 + x1"}
    dataset = load_dataset(frame().drop(columns="outcome"), Choices("high", "1", derive=derive, **more))
    assert (serious(dataset), list(dataset.features)) == (codes, ["x1", "x2", "x3"])


@pytest.mark.parametrize("choice", [{"where": ('sex != "femal"',)}, {"derive": {"woman": '"femal" == sex'}}])
def test_a_misspelt_category_is_refused_with_the_nearest(choice):
    table = frame().assign(sex=["male", "female"] * 40)
    with pytest.raises(FusionError, match=r'"femal".*"female"'):
        load_dataset(table, Choices("outcome", **choice))


def test_what_spss_calls_nominal_is_categories_unless_it_is_a_count(tmp_path):
    table = frame().assign(ward=np.arange(80.0) % 3 + 1, births=np.repeat([0.0, 1, 2, 3], [40, 25, 10, 5]))
    pyreadstat.write_sav(table, tmp_path / "t.sav", variable_measure={"ward": "nominal", "births": "nominal"})
    assert read_path(tmp_path / "t.sav").declared.categorical == ("ward",)
