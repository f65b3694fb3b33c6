"""From a follow-up time and a horizon to labels, and the cause of each refusal."""

import numpy as np
import pandas as pd
import pytest

from fusion_core.findings import FusionError, Remedy
from fusion_core.tables import follow_up_summary, propose_follow_up

BY_3_YEARS = {"target": "died", "time": "months", "horizon": 36}


@pytest.fixture
def cohort():
    rng = np.random.default_rng(0)
    year, death = rng.integers(2010, 2018, 150), rng.exponential(60, 150)
    end = 12 * (2019 - year) - 12 * rng.random(150)
    frame = pd.DataFrame({"born": rng.integers(1930, 1980, 150), "entered": year, "hb": rng.normal(13, 2, 150)})
    return frame.assign(months=np.minimum(death, end), died=(death < end).astype(int)).round(1)


def test_a_worked_kaplan_meier_risk(prepare):
    frame = pd.DataFrame({"x": [1.5, 2.5] * 5, "months": [5, 10, 20, 30, *[50] * 6], "died": [1, 0, 1, 0, 1, *[0] * 5]})
    summary = follow_up_summary(prepare(frame, **BY_3_YEARS))
    risk = pytest.approx(1 - 9 / 10 * 7 / 8)
    assert summary == {"time": "months", "horizon": 36, "events": 2, "competing": 0, "censored": 2, "risk": risk}


@pytest.mark.parametrize(
    ("change", "choices", "cause"),
    [
        (lambda f: f.assign(months=f["months"].mask(f.index == 3, -2.5)), {}, "negative in row 5"),
        (lambda f: f.assign(months=f["months"].where(f["died"] == 1)), {}, "missing in .* without the event"),
        (lambda f: f.assign(months=["short", "long"] * 75), {}, "holds text"),
        (lambda f: f, {"horizon": 104}, "reached the horizon"),
        (lambda f: f, {"horizon": 1826}, 'No row reached .* unit of "months"'),
        (lambda f: f.assign(months=f["months"] + 5), {"horizon": 2}, "Nobody had the event"),
        (lambda f: f, {"horizon": None}, "needs a horizon"),
        (lambda f: f, {"horizon": -1}, "needs a horizon above 0"),
        (lambda f: f, {"horizon": float("nan")}, "needs a horizon above 0"),
        (lambda f: f, {"time": None}, "needs a follow-up time"),
        (lambda f: f, {"time": "died"}, "cannot be both"),
        (lambda f: f.assign(died=f.index % 3), {}, "which of them count as the event"),
    ],
)
def test_bad_follow_up_gets_its_cause(prepare, cohort, change, choices, cause):
    with pytest.raises(FusionError, match=cause):
        prepare(change(cohort), **BY_3_YEARS | choices)


def test_a_row_without_a_time_is_left_out_and_named(prepare, cohort, said):
    dataset = prepare(cohort.assign(months=cohort["months"].mask(cohort.index == 3)), **BY_3_YEARS)
    assert (len(dataset.labels), "1 row (row 5)" in said(dataset, "no_time")) == (149, True)


def test_two_dates_give_the_time(prepare, cohort):
    days, start = (30 * cohort.pop("months")).round(), pd.to_datetime(cohort.pop("entered").astype(str) + "-03-15")
    dates = {"surgery": start, "last_contact": start + pd.to_timedelta(days, "D")}
    frame = cohort.assign(**{name: column.dt.strftime("%d.%m.%Y") for name, column in dates.items()})
    offer = propose_follow_up(prepare(frame))
    assert (offer.time, offer.time_from) == ("last_contact", "surgery")
    dataset = prepare(frame, time=offer.time, time_from=offer.time_from, horizon=730)
    np.testing.assert_array_equal(dataset.follow_up.times, days)
    with pytest.raises(FusionError, match="swap the two columns"):
        prepare(frame, time="surgery", time_from="last_contact", horizon=730)


def test_the_year_of_entry_is_a_period_and_the_year_of_birth_a_feature(prepare, cohort):
    dataset = prepare(cohort, **BY_3_YEARS)
    assert list(dataset.features) == ["born", "hb"]
    (remedies,) = (finding.remedies for finding in dataset.findings if finding.code == "year_of_entry")
    assert remedies == (Remedy("include", ("entered",)), Remedy("period", ("entered",)))
    assert "entered" in prepare(cohort, **BY_3_YEARS, roles={"entered": "feature"}).features
