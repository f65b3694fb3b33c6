"""What a study will take, known before it runs."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pytest

from fusion_core import FusionError, Member, Recipe, Study, Validation
from fusion_core.cohort import Cohort
from fusion_core.study.run import Planned
from fusion_core.training import planning
from fusion_core.training.planning import plan_splits
from fusion_core.training.splits import SCHEMES
from fusion_lab.text.phrases import rough_duration
from fusion_lab.work.timing import Countdown, estimate
from tests.made_up import ONCE, QUICK, dataset


@pytest.mark.parametrize("key", SCHEMES)
def test_a_scheme_counts_its_splits_without_making_them(key):
    rows = np.arange(120)
    cohort = Cohort(rows // 2 % 2, 2, units=rows // 2, centres=rows // 40, periods=rows // 20.0)
    plan = plan_splits(cohort, "ab", Validation(key, folds=4, repeats=3, until=3), seed=0)
    assert SCHEMES[key].splits(cohort, plan.validation) * plan.validation.repeats == len(plan.layouts)


def test_a_study_past_the_limit_is_refused_before_any_split_is_made():
    cohort = Cohort(np.arange(100_000) % 2, 2)
    tracemalloc.start()
    try:
        with pytest.raises(FusionError, match=r"100,000 rows in 1,000 splits would take 12\.8 GB; the limit is 1 GB"):
            plan_splits(cohort, "ab", Validation(folds=20, repeats=50), seed=0, fits=7)
        assert tracemalloc.get_traced_memory()[1] < 20e6
    finally:
        tracemalloc.stop()


def test_the_limit_is_on_what_the_study_really_holds(monkeypatch):
    table, recipe = dataset(), Recipe(["gaussian_nb", "tree"], validation=Validation(repeats=2))
    splits = Study.run(table, recipe).training.profiles.splits
    held = sum(one.nbytes for s in splits for one in (s.held_out, s.inner, s.layout.train, s.layout.inner_fold))
    monkeypatch.setattr(planning, "MOST_BYTES", 1.1 * held)
    Planned(table, recipe)
    with pytest.raises(FusionError, match="no tuning"):
        Planned(table, replace(recipe, members=["gaussian_nb", Member("tree", tune=True)]))
    monkeypatch.setattr(planning, "MOST_BYTES", held)
    with pytest.raises(FusionError, match="fewer repeats"):
        Planned(table, recipe)


def test_estimating_lays_out_one_repeat():
    planned = Planned(dataset(), Recipe(validation=Validation(folds=20, repeats=50)))
    assert estimate(planned).seconds > 0
    assert (len(planned.first.layouts), planned.validation.repeats, "plan" in vars(planned)) == (20, 50, False)


def time_of(members, validation=ONCE, workers=1, **shape):
    return estimate(Planned(dataset(**shape), Recipe(members, ["blend"], validation=validation)), workers)


def test_the_estimate_follows_the_work_and_the_settings():
    usual = time_of(QUICK).seconds
    assert time_of(QUICK, Validation(repeats=4)).seconds == pytest.approx(4 * usual)
    assert usual / 2 < time_of(QUICK, workers=2).seconds < usual
    assert time_of([Member(key, tune=True) for key in QUICK]).seconds > 2 * usual
    assert time_of([Member("forest", {"trees": 1000})]).seconds > 5 * time_of(["forest"]).seconds
    large = {"counts": (500, 500), "columns": 20}
    assert time_of(["forest"], **large).seconds > 4 * time_of(["forest"]).seconds
    assert time_of([Member("mlp", {"units": 256})], **large).seconds > 3 * time_of(["mlp"], **large).seconds


def test_a_time_that_depends_on_the_values_is_said_to_be_open_ended():
    assert not time_of(Recipe().members).open_ended
    for member in (Member("svm_rbf", {"C": 1000}), Member("logistic", {"C": 1000}), Member("svm_poly")):
        assert time_of([member], Validation(folds=20, repeats=50)).words.endswith("perhaps much longer")


def test_what_is_cached_takes_no_time():
    table, recipe, cache = dataset(), Recipe(["gaussian_nb"], validation=ONCE), {}
    Study.run(table, recipe, cache=cache)
    assert estimate(Planned(table, recipe, cache)).seconds == 0


def test_the_time_left_follows_the_first_fits_and_not_the_start_up():
    now = [30.0]
    countdown = Countdown(lambda: now[0])
    for done in range(1, 11):
        assert (countdown.left is None) == (done <= 7)
        now[0] += 2
        countdown.note(done / 100)
    assert countdown.left.seconds == pytest.approx(180)
    now[0] += 1000
    assert countdown.left.seconds > 0


def test_durations_are_rounded_to_what_can_be_known():
    expected = ["a moment", "about 7 seconds", "about 40 seconds", "about 10 minutes", "about 3 hours"]
    assert [rough_duration(seconds) for seconds in (0.5, 7.2, 41, 600, 10_000)] == expected
