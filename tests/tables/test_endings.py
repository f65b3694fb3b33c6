"""Competing events, events that must not swap with censoring, start-stop rows, and periods in order of time."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from fusion_core import Predictor, Recipe, Study, Validation
from fusion_core.findings import FusionError
from fusion_core.study.outdated import with_corrections
from fusion_core.study.storage import study_from_bytes, study_to_bytes
from fusion_core.tables import Choices, inspect, make_dataset, read_path
from fusion_core.tables.prepare.periods import period_number

N = 300
QUICK = Recipe(["logistic", "lda"], ["average"], validation=Validation(folds=3, repeats=1))
BY_FIVE_YEARS = {"time": "months", "horizon": 60}


@pytest.fixture
def cohort():
    """Everyone is followed past the horizon, so the true risk is a plain share. It comes with the table."""
    rng = np.random.default_rng(0)
    marker = rng.normal(size=N).round(2)
    relapse, death, end = rng.exponential(110 * np.exp(-marker / 2)), rng.exponential(70, N), rng.uniform(61, 120, N)
    months = np.minimum.reduce([relapse, death, end])
    status = np.select([months == relapse, months == death], ["relapse", "died"], "alive")
    frame = pd.DataFrame(
        {"age": rng.integers(30, 80, N), "marker": marker, "months": np.ceil(months), "status": status}
    )
    return frame, float(((status == "relapse") & (months <= 60)).mean())


def severity(dataset, code):
    return next((finding.severity for finding in dataset.findings if finding.code == code), None)


def test_a_third_value_competes(prepare, cohort):
    frame, risk = cohort
    dataset = prepare(frame, target="status", positive="relapse", **BY_FIVE_YEARS)
    summary = inspect(dataset)["follow_up"]
    assert summary["risk"] == pytest.approx(risk)
    assert (summary["competing"], summary["censored"]) == (len(frame.query("status == 'died' and months <= 60")), 0)
    assert {ending.value: ending.rows for ending in dataset.endings} == frame["status"].value_counts().to_dict()
    assert severity(dataset, "competing") == "info"
    assert (
        prepare(frame, target="status", positive="relapse", competing=(), **BY_FIVE_YEARS).follow_up.risk > risk + 0.05
    )


def test_a_value_that_means_lost_is_censoring(prepare, cohort):
    frame = cohort[0].replace({"died": "lost to follow-up"})
    assert prepare(frame, target="status", positive="relapse", **BY_FIVE_YEARS).follow_up.competing is None


def test_among_bare_codes_the_commonest_is_censoring_as_a_guess(prepare, cohort):
    frame = cohort[0].assign(status=[1] * 60 + [2] * 200 + [3] * 40)
    dataset = prepare(frame, target="status", positive="1", **BY_FIVE_YEARS)
    assert (dataset.questions.competing.proposal, severity(dataset, "competing")) == (("3",), "warning")


def in_columns(frame):
    return frame.assign(death=1 * (frame["status"] == "died"), relapse=1 * (frame["status"] == "relapse")).drop(
        columns="status"
    )


def test_a_death_in_another_column_competes_and_is_no_feature(prepare, cohort):
    frame, risk = cohort
    for chosen in (None, ("death=1",)):
        dataset = prepare(in_columns(frame), target="relapse", competing=chosen, **BY_FIVE_YEARS)
        assert (dataset.follow_up.risk, list(dataset.features)) == (pytest.approx(risk), ["age", "marker"])
    assert make_dataset(dataset.table, dataset.settled_choices).fingerprint == dataset.fingerprint


def test_a_death_after_follow_up_ended_does_not_compete(prepare, cohort):
    frame = in_columns(cohort[0])
    late = (frame["death"] == 1) & (frame.index < 100)
    dataset = prepare(frame.assign(survival=frame["months"] + 7 * late), target="relapse", **BY_FIVE_YEARS)
    assert dataset.follow_up.competing.tolist() == ((frame["death"] == 1) & ~late).tolist()


def test_the_event_cannot_compete(prepare, cohort):
    with pytest.raises(FusionError, match="is the event"):
        prepare(cohort[0], target="status", positive="relapse", competing=("relapse",), **BY_FIVE_YEARS)


def test_a_saved_study_and_its_validation_keep_the_competing_event(prepare, cohort):
    frame, risk = cohort
    study = Study.run(prepare(in_columns(frame), target="relapse", **BY_FIVE_YEARS), QUICK)
    validation = Predictor.fit(study).validate(in_columns(frame).assign(marker=frame["marker"] + 0.001))
    again = study_from_bytes(study_to_bytes(study.with_extras(validation=validation)))
    assert again.dataset.fingerprint == study.dataset.fingerprint
    assert again.extras.validations[0].cohort.shares[0] == pytest.approx(risk)


def test_a_study_that_censored_the_dead_says_what_a_new_run_would_correct(prepare, cohort):
    frame, risk = cohort
    old = prepare(frame, target="status", positive="relapse", competing=(), **BY_FIVE_YEARS)
    study = with_corrections(Study.run(replace(old, choices=replace(old.choices, competing=None)), QUICK))
    assert any(f"would correct it to {risk:.1%}" in finding.message for finding in study.findings)


def test_a_flag_for_censoring_is_a_serious_question(prepare, cohort):
    frame = cohort[0].assign(status=lambda frame: 1 * (frame["status"] == "alive"))
    assert severity(prepare(frame, target="status", time="months", horizon=90), "positive") == "serious"
    with pytest.raises(FusionError, match="Say which is the event"):
        prepare(frame, target="status", **BY_FIVE_YEARS)
    assert severity(prepare(frame, target="status", positive="0", **BY_FIVE_YEARS), "positive") is None
    assert (
        severity(prepare(frame.assign(status=1 - frame["status"]), target="status", **BY_FIVE_YEARS), "positive")
        == "info"
    )


def test_the_code_under_a_label_names_the_event_of_follow_up(cohort, tmp_path):
    frame = cohort[0].assign(status=lambda frame: 1.0 * (frame["status"] != "alive"))
    pyreadstat.write_sav(frame, tmp_path / "a.sav", variable_value_labels={"status": {0: "NED", 1: "Failed"}})
    dataset = make_dataset(read_path(tmp_path / "a.sav"), Choices("status", **BY_FIVE_YEARS))
    assert dataset.follow_up.risk == pytest.approx(((frame["status"] == 1) & (frame["months"] <= 60)).mean())


@pytest.fixture
def intervals(cohort):
    """The cohort with any ending as the event: as start-stop rows, and whole."""
    whole = cohort[0].assign(status=lambda frame: 1 * (frame["status"] != "alive"))
    rows = []
    for number, (age, marker, months, status) in enumerate(whole.itertuples(index=False)):
        cuts = [*range(0, int(months), 25 + number % 7), months]
        for at in range(len(cuts) - 1):
            rows.append((number, age, marker + at, cuts[at], cuts[at + 1], status * (cuts[at + 1] == months)))
    return pd.DataFrame(rows, columns=["id", "age", "marker", "start", "months", "status"]), whole


def test_intervals_never_count_as_patients_in_silence(prepare, intervals):
    frame, whole = intervals
    for name in ("id", "start"):
        with pytest.raises(FusionError, match=f'"{name}" is empty in row 7'):
            prepare(frame.assign(**{name: frame[name].drop(index=5)}), target="status", **BY_FIVE_YEARS)
    day_after = prepare(frame.assign(start=frame["start"] + (frame["start"] > 0)), target="status", **BY_FIVE_YEARS)
    assert day_after.follow_up.risk == pytest.approx(prepare(whole, target="status", **BY_FIVE_YEARS).follow_up.risk)
    startless = frame.drop(columns="start")
    assert severity(prepare(startless, target="status", **BY_FIVE_YEARS), "start_stop") == "serious"
    with pytest.raises(FusionError, match="intervals of follow-up"):
        Predictor.fit(Study.run(day_after, QUICK)).validate(startless)


@pytest.mark.parametrize(("dead", "living"), [("yes", "no"), (1, np.nan), ("dead", "not dead")])
def test_a_death_in_another_column_competes_however_it_is_written(prepare, cohort, dead, living):
    frame, risk = cohort
    death = [dead if status == "died" else living for status in frame["status"]]
    if dead == "yes":
        death[frame["status"].tolist().index("relapse")] = "not recorded here"
    frame = frame.assign(death=death, status=1 * (frame["status"] == "relapse"))
    dataset = prepare(frame, target="status", **BY_FIVE_YEARS)
    assert dataset.follow_up.risk == pytest.approx(risk)
    with pytest.raises(FusionError, match="Code it as the study does"):
        Predictor.fit(Study.run(dataset, QUICK)).validate(frame.assign(death=1 + (frame["death"] == dead)))


def test_a_later_column_that_marks_early_ends_is_asked_about(prepare, cohort):
    frame, risk = cohort
    frame = frame.assign(d1=1 * (frame["status"] == "died"), status=1 * (frame["status"] == "relapse"))
    choices = {"target": "status", "afterwards": ("d1",), **BY_FIVE_YEARS}
    (asked,) = (one for one in prepare(frame, **choices).findings if one.code == "may_compete")
    answered = prepare(frame, competing=asked.remedies[0].values, **choices)
    assert (answered.follow_up.risk, severity(answered, "may_compete")) == (pytest.approx(risk), None)


def test_the_follow_up_time_in_another_unit_is_no_feature(prepare, cohort):
    frame = cohort[0].assign(x=(cohort[0]["months"] / 12).round(1))
    assert prepare(frame, target="status", positive="relapse", **BY_FIVE_YEARS).later_columns == ("x",)


@pytest.mark.parametrize("months", [("2019.9", "2019.10", "2019.12"), ("11.2019", "12.2019", "01.2020")])
def test_months_that_read_as_numbers_out_of_order_are_refused(prepare, cohort, months):
    with pytest.raises(FusionError, match="look like months"):
        prepare(cohort[0].assign(period=months * (N // 3)), target="status", period="period")


def test_start_stop_rows_are_one_patient_with_the_values_of_the_first(prepare, intervals):
    frame, whole = intervals
    expected = prepare(whole, target="status", **BY_FIVE_YEARS)
    study = Study.run(prepare(frame, target="status", **BY_FIVE_YEARS), QUICK)
    assert study.dataset.fingerprint == expected.fingerprint
    shuffled = prepare(frame.sample(frac=1, random_state=0), target="status", **BY_FIVE_YEARS)
    assert (len(shuffled.labels), shuffled.follow_up.risk) == (N, pytest.approx(expected.follow_up.risk))
    assert Predictor.fit(study).validate(frame).cohort.shares[0] == pytest.approx(expected.follow_up.risk)


@pytest.mark.parametrize(
    "periods",
    [
        ("2019Q3", "2019Q4", "2020Q1", "2020Q2"),
        ("Q3 2019", "Q4 2019", "Q1 2020", "Q2 2020"),
        ("Nov 2019", "Dec 2019", "Jan 2020", "Feb 2020"),
        ("2019-11", "2019-12", "2020-01", "2020-02"),
        ("1995-1999", "2000-2004", "2005-2009", "2010-2014"),
        ("2017/18", "2018/19", "2019/20", "2020/21"),
        ("2019-03-01", "2019-06-15", "2019-06-16", "2021-01-01"),
        ("wave 8", "wave 9", "wave 10", "wave 11"),
    ],
    ids=lambda periods: periods[0],
)
def test_training_ends_with_the_period_as_it_is_written(prepare, cohort, periods):
    frame = cohort[0][["age", "marker"]].assign(when=np.resize(periods, N), outcome=np.arange(N) // 4 % 2)
    recipe = replace(QUICK, validation=Validation("temporal", until=periods[1]))
    study = Study.run(prepare(frame, period="when"), recipe)
    (split,) = study.training.profiles.splits
    assert set(frame["when"][split.layout.test]) == set(periods[2:])
    assert periods[1] in study_from_bytes(study_to_bytes(study)).describe()


def test_periods_that_do_not_show_their_order_are_asked_about(prepare, cohort):
    frame = cohort[0].assign(when=np.resize(["before 2", "after 1", "during 3"], N))
    with pytest.raises(FusionError, match="Give the column an order"):
        prepare(frame, target="status", period="when")
    assert period_number("2019Q5") is None
