"""New patients' own outcomes, follow-up and existing score, and the two cohorts side by side."""

import numpy as np
import pandas as pd
import pytest

from fusion_core.findings import FusionError
from fusion_core.tables import read_new_rows
from fusion_core.tables.new_patients.comparison import side_by_side


def cohort(seed, rows=200):
    rng = np.random.default_rng(seed)
    event, censoring = rng.exponential(1500, rows), rng.uniform(100, 4000, rows)
    return pd.DataFrame(
        {
            "age": rng.integers(30, 80, rows),
            "size": rng.gamma(4, 5, rows).round(1),
            "index": rng.normal(4, 1, rows).round(2),
            "days": np.minimum(event, censoring).round() + 1,
            "status": np.where(event < censoring, "dead", "alive"),
        }
    )


@pytest.fixture
def study(prepare):
    return prepare(cohort(0), target="status", positive="dead", time="days", horizon=1000, against="index")


def new(frame, dataset):
    return read_new_rows(frame.to_csv(index=False).encode(), "outside.csv", dataset)


def test_an_outside_file_is_weighted_by_its_own_censoring(study):
    days, status = [200, 400, 600, *[2000] * 5], ["dead", "alive", "dead", "dead", *["alive"] * 4]
    rows = new(cohort(1, 10).assign(days=[*days, None, 50], status=[*status, "dead", None]), study)
    np.testing.assert_allclose(rows.cohort.weights, [1, 0, *[7 / 6] * 6, 0, 0])
    assert rows.labels.tolist() == [0, -1, 0, 1, 1, 1, 1, 1, -1, -1]
    assert rows.cohort.shares[0] == pytest.approx(1 - 7 / 8 * 5 / 6) == rows.cohort.follow_up.risk


def test_the_training_file_gives_the_training_cohort(study):
    rows = new(cohort(0), study)
    assert rows.outcomes().fingerprint == study.cohort.fingerprint
    pd.testing.assert_series_equal(rows.against, study.against)


def test_another_word_for_the_event_is_serious_and_one_stray_cell_is_not(study):
    frame = cohort(1)
    for rows, severity in (
        (frame.index % 2 == 0, "serious"),
        (frame.index == frame.status.eq("dead").idxmax(), "warning"),
    ):
        found = new(frame.assign(status=frame.status.mask(rows & frame.status.eq("dead"), "died")), study).findings
        assert [finding.severity for finding in found if finding.code == "unknown_class"] == [severity]


def test_an_outside_file_without_the_patient_column_is_told_that_rows_count_as_patients(prepare, said):
    visits = cohort(0).drop(columns="days").assign(patient=np.arange(200) // 4)
    dataset = prepare(visits, target="status")
    assert not said(new(visits, dataset), "no_patients")
    assert not said(new(visits[["age", "size", "index"]], dataset), "no_patients")
    assert "too narrow" in said(new(visits.drop(columns="patient"), dataset), "no_patients")


def test_follow_up_from_two_dates(prepare):
    frame = cohort(0).assign(entry=pd.Timestamp("2015-01-20"))
    frame["seen"] = frame["entry"] + pd.to_timedelta(frame.pop("days"), "D")
    dataset = prepare(frame, target="status", positive="dead", time="seen", time_from="entry", horizon=1000)
    np.testing.assert_array_equal(new(frame, dataset).cohort.follow_up.times, cohort(0)["days"])


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda f: f.assign(days=f["days"] / 30.4), "another unit.*days and months"),
        (lambda f: f.assign(days=f["days"] / 7), "another unit.*days and weeks"),
        (lambda f: f.assign(days=f["days"] * 24), "another unit"),
        (lambda f: f.assign(days=f["days"].clip(upper=900)), "No row reached the horizon"),
        (lambda f: f.assign(status="alive"), "Nobody had the event"),
        (lambda f: f.assign(days=f["days"].mask(f.index == 3, -5)), "negative in row 5"),
        (lambda f: f.assign(days=f["days"].where(f["status"] == "dead")), "is missing in"),
        (lambda f: f.drop(columns="days"), 'but not "days"'),
        (lambda f: f.drop(columns="status"), '"status", is not among'),
        (lambda f: f.assign(status=None), "is empty"),
    ],
)
def test_rows_that_cannot_test_the_model_are_scored_and_say_why(study, change, cause):
    rows = new(change(cohort(1)), study)
    assert (len(rows.features), rows.cohort) == (200, None)
    with pytest.raises(FusionError, match=cause):
        rows.outcomes()


def test_much_longer_follow_up_is_not_another_unit(study):
    frame = cohort(1)
    assert new(frame.assign(days=frame["days"].where(frame["days"] < 1000, 20_000)), study).cohort is not None


def test_without_follow_up_an_unknown_outcome_weighs_nothing(prepare, clinic):
    rows = new(clinic.head(3).assign(outcome=["relapse", None, "well"]), prepare(clinic))
    assert rows.cohort.each.tolist() == [1, 0, 1]
    assert rows.cohort.totals.tolist() == [1, 1]


def test_an_ordered_score_keeps_its_order_and_an_absent_one_is_said(prepare, clinic, said):
    dataset = prepare(clinic, against="smoking", orders={"smoking": ("never", "former", "current")})
    rows = new(clinic.head(3).assign(smoking=["Current", "never", None]), dataset)
    np.testing.assert_array_equal(rows.against, [3, 1, np.nan])
    assert '"smoking"' in said(new(clinic.drop(columns="smoking"), dataset), "no_against")


def test_two_cohorts_side_by_side(study):
    old, outside = cohort(0), cohort(1).assign(age=lambda frame: frame["age"] + 10)
    table = side_by_side(study, new(outside, study)).set_index(["characteristic", "level"])
    age = table.loc["age", "median [IQR]"]
    assert age["new"].startswith(f"{outside['age'].median():g} [")
    pooled = np.sqrt((old["age"].var() + outside["age"].var()) / 2)
    assert age["standardised_difference"] == pytest.approx((outside["age"].mean() - old["age"].mean()) / pooled)
    events = ((outside["status"] == "dead") & (outside["days"] <= 1000)).sum()
    assert table.xs("events", level="level")["new"].item() == f"{events} ({events / 200:.1%})"


def test_the_cohorts_name_a_time_between_dates_and_do_not_call_a_new_level_missing(prepare):
    def dated(seed, hospitals):
        table, start = cohort(seed), pd.Timestamp("2001-02-03")
        return table.assign(start=start, end=start + pd.to_timedelta(table.pop("days"), "D"), hospital=hospitals * 100)

    study = prepare(dated(0, ["A", "B"]), target="status", positive="dead", time="end", time_from="start", horizon=1000)
    table = side_by_side(study, new(dated(1, ["A", "C"]), study)).set_index(["characteristic", "level"])["new"]
    assert table["hospital", "missing, or new to the study"] == "100 (50.0%)"
    assert table["Follow-up (days)", "median [IQR]"].startswith(f"{cohort(1)['days'].median():.4g} [")


def test_a_score_to_beat_needs_two_classes(prepare, clinic):
    with pytest.raises(FusionError, match='two classes, and "smoking" has 3'):
        prepare(clinic, target="smoking", against="age")
