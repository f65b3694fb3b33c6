"""Changing a split's test labels, or its other test rows, changes none of its predictions."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from fusion_core import Member, Recipe, Reduction, Study, Threshold, Validation, load_dataset
from fusion_core.analysis.search import SearchSettings, search
from fusion_core.fusion.rules import RULES
from fusion_core.study.run import Planned
from fusion_core.training.workers import IN_PROCESS, no_progress
from tests.made_up import BY_FIVE_YEARS, ONCE, QUICK, SOURCES, dataset, followed, frame, sourced

THRESHOLDS = (Threshold(), Threshold("fixed", 0.3), Threshold("youden"), Threshold("sensitivity", 0.9))
TUNED = ["logistic", "svm_rbf", Member("knn", tune=True)]
RECIPES = {
    "shared fits, out-of-bag supports": Recipe([*TUNED, Member("forest", {"trees": 30})], list(RULES), validation=ONCE),
    "selection and components": Recipe(TUNED, validation=Validation(folds=4, repeats=1), reduction=Reduction(3, 2)),
    "own inner folds, crisp": Recipe(TUNED, crisp=True, validation=Validation("halves", repeats=1)),
}


def rerun(study, **changes):
    """The study on changed data, with the very same splits."""
    changed = Planned(replace(study.dataset, **changes), study.recipe)
    changed.plan = replace(changed.plan, layouts=[split.layout for split in study.training.profiles.splits])
    return Study(changed.dataset, study.recipe, changed.run(IN_PROCESS, no_progress))


def with_first_test_labels_flipped(study):
    labels, test = study.dataset.labels.copy(), study.training.profiles.splits[0].layout.test
    labels[test] = 1 - labels[test]
    return rerun(study, labels=labels)


def predictions(study, key):
    evaluation, model = study.results.evaluation, study.results.model(key)
    held_out = evaluation.held_out(model)
    return np.column_stack([held_out.scores, held_out.risks, *(evaluation.predicted(model, at) for at in THRESHOLDS)])


@pytest.mark.parametrize("name", RECIPES)
def test_test_labels_change_no_prediction(name):
    study = Study.run(dataset(), RECIPES[name])
    flipped, (own, other, *_) = with_first_test_labels_flipped(study), study.results.evaluation.folds
    assert study.training.chosen["knn"][0] == flipped.training.chosen["knn"][0]
    for key in study.results.scored:
        before, after = predictions(study, key), predictions(flipped, key)
        assert_array_equal(before[own], after[own], key)
        assert not np.array_equal(before[other], after[other]), "a split that trains on those rows must notice"


def test_a_test_rows_time_and_event_change_no_prediction_with_sources_and_a_score_to_beat():
    table = sourced(120, absent=0.2).drop(columns="outcome").join(followed(120)[["x0", "years", "died"]])
    table = load_dataset(table, replace(BY_FIVE_YEARS, sources=SOURCES, against="x0"))
    members = ["knn", Member("forest", {"trees": 30}, source="lab"), Member("svm_rbf", source="scan")]
    study = Study.run(table, Recipe(members, list(RULES), validation=Validation(folds=4, repeats=1)))
    test, (own, other, *_) = study.training.profiles.splits[0].layout.test, study.results.evaluation.folds
    times, events = table.follow_up.times.copy(), table.follow_up.events.copy()
    times[test], events[test] = times[test][::-1] / 2, ~events[test]
    follow_up = replace(table.follow_up, times=times, events=events)
    changed = rerun(study, follow_up=follow_up, labels=1 - follow_up.by_horizon.astype(int))
    assert {"early", "against", "source:lab"} < set(study.results.scored)
    for key in study.results.scored:
        before, after = predictions(study, key), predictions(changed, key)
        assert_array_equal(before[own], after[own], key)
        assert not np.array_equal(before[other], after[other]), "a split that trains on those rows must notice"


def test_other_test_rows_change_no_prediction():
    table = frame()
    table.iloc[::3, 0] = np.nan
    study = Study.run(dataset(table), RECIPES["selection and components"])
    features, test = study.dataset.features.copy(), study.training.profiles.splits[0].layout.test
    features.iloc[test[10:]] = features.iloc[test[10:]] * 100 + 50
    moved = rerun(study, features=features)
    for key in study.results.scored:
        assert_array_equal(predictions(study, key)[:10], predictions(moved, key)[:10], key)
    assert not np.array_equal(predictions(study, "blend")[10:20], predictions(moved, "blend")[10:20])


@pytest.mark.parametrize("measure", ["accuracy", "auc"])
def test_the_honest_choice_of_a_search_is_blind_to_test_labels(measure):
    study = Study.run(dataset(), Recipe([*QUICK, "gaussian_nb"], validation=Validation("holdout")))
    settings = SearchSettings(("majority", "average", "dt_euclidean", "bks", "blend"), measure)
    before, after = (search(each.results, settings) for each in (study, with_first_test_labels_flipped(study)))
    assert after.best.honest.value == pytest.approx(1 - before.best.honest.value)
    assert after.most_diverse.honest.value == pytest.approx(1 - before.most_diverse.honest.value)
    assert after.best.apparent > 1 - before.best.apparent
