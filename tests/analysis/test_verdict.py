"""What the verdict may claim, and intervals near an AUC of 1."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from fusion_core import Choices, Member, Recipe, Study, Validation, load_dataset
from fusion_core.analysis.search import SearchSettings, describe, search
from fusion_core.analysis.verdict import against_baseline
from fusion_core.metrics.intervals import auc_interval, wilson
from fusion_core.study.given_scores import as_members
from fusion_lab.text.answers import verdict_lines
from tests.made_up import ONCE, QUICK, dataset


def programs(seed, rows=150, shifts=(1.2, 1.2), **settings):
    """A study of programs that each give a probability of their own."""
    random = np.random.default_rng(seed)
    ill = np.arange(rows) % 2 == 0
    scores = expit(random.normal(size=(rows, len(shifts))) + np.outer(ill - 0.5, shifts))
    table = pd.DataFrame(scores).add_prefix("p").assign(outcome=np.where(ill, "a", "b"))
    recipe = Recipe(validation=ONCE, **settings)
    return Study.run(*as_members(load_dataset(table, Choices("outcome", "a")), list(table)[:-1], recipe))


def test_helped_needs_a_win_over_every_member():
    beat_only_the_chosen = 0
    for seed in range(12):
        study = programs(seed)
        verdict, names = study.verdict, list(study.recipe.names)
        lows = [study.results.comparisons(name).loc["blend", "low"] for name in names]
        assert (verdict.outcome == "better") == (min(lows) > 0)
        areas = study.results.table.loc[names, "auc"]
        assert verdict.strongest.model == areas.idxmax()
        assert f"against {areas.max():.3f} for the top-scoring single classifier" in verdict.text
        ours, theirs, gap = map(float, re.findall(r"[+-]?\d\.\d+", verdict.text.replace("−", "-"))[:3])
        assert gap == pytest.approx(ours - theirs)
        assert gap == pytest.approx(verdict.strongest.difference, abs=0.001)
        beat_only_the_chosen += verdict.low > 0 and verdict.outcome == "not_shown"
    assert beat_only_the_chosen


def test_a_vote_that_loses_only_by_its_coarseness_says_so():
    verdict = programs(0, 1500, (2.5, 1.2, 1.2), rules=["majority"]).verdict
    assert verdict.outcome == "worse"
    assert "coarse ROC curve" in verdict.text
    unclear = programs(0, 100, (2.5, 1.2, 1.2), rules=["majority"]).verdict
    assert (unclear.outcome, "coarse ROC curve" in unclear.text) == ("not_shown", True)
    assert "coarse" not in programs(0, 1500, (3, 0, 0), rules=["majority"]).verdict.text


def test_leave_one_out_says_that_no_test_was_run():
    study = Study.run(dataset(counts=(8, 8)), Recipe(["logistic", "gaussian_nb"], validation=Validation("loo")))
    assert (study.verdict.outcome, study.verdict.text.startswith("No test was run")) == ("not_shown", True)
    assert "not shown to help" not in " ".join(verdict_lines(study.results))


def test_an_interval_below_one_half_is_not_said_to_reach_it():
    assert verdict_lines(programs(0, shifts=(-1.5, -1.5)).results)[-1].endswith("lies below 0.5.")


def test_the_baseline_is_a_logistic_regression_on_every_column_whatever_its_name():
    narrow, misnamed = Member("logistic", columns=("x3",)), Member("knn", name="logistic")
    for members, expected in (
        ([narrow, "knn"], None),
        ([misnamed, "tree"], None),
        ([narrow, "logistic"], "logistic_2"),
    ):
        found = against_baseline(Study.run(dataset(), Recipe(members, validation=Validation("holdout"))).results)
        assert (found and found.reference) == expected


def test_under_resubstitution_a_search_has_no_figure_to_report():
    results = Study.run(dataset(), Recipe(QUICK, validation=Validation("resubstitution"))).results
    found = search(results, SearchSettings(("majority", "dt_s1", "dt_i2")))
    assert np.isnan(found.best.honest.value)
    assert "no figure to report" in found.text
    assert "Templates (I2) was not tried, as it always gives the same labels as Templates (S1)" in found.text
    assert describe(results, "majority", ["tree"]) == "Decision tree alone"


@pytest.mark.parametrize("variance", [1e-4, 1e-3, 1e-2])
def test_an_interval_near_one_is_smooth_and_not_much_wider_than_wilsons(variance):
    areas = np.append(1 - np.geomspace(0.1, 1e-9, 1500), 1)
    lows = np.array([auc_interval(area, variance, 11, True).low for area in areas])
    assert np.abs(np.diff(lows)).max() < 0.02
    assert (lows > np.array([wilson(area, 11).low for area in areas]) - 0.2).all()
    assert auc_interval(0.997, variance, 11, True).low > 0.65


def test_one_of_several_classes_has_a_brier_score_and_an_accuracy_of_its_own():
    results = Study.run(dataset(counts=(20, 20, 20)), Recipe(QUICK, validation=ONCE)).results
    risks, is_second = results.evaluation.held_out(results.model("blend")).risks[:, 1], results.evaluation.truth == 1
    assert results.estimate("blend", "brier", 1).value == pytest.approx(((risks - is_second) ** 2).mean())
    right = (results.predicted("blend") == 1) == is_second
    assert results.estimate("blend", "accuracy", 1).value == pytest.approx(right.mean())
