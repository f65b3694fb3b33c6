"""The search against brute force."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from fusion_core import FusionError, Recipe, Study, Threshold, Validation, fuse, pool_diversity
from fusion_core.analysis import search as searching
from fusion_core.analysis.models import Model
from fusion_core.analysis.search import SEARCH_MEASURES, SearchSettings, search
from fusion_core.fusion.rules import PROFILE_RULES
from fusion_core.fusion.supports import decide
from fusion_core.metrics.measures import MEASURES
from fusion_lab.text.answers import diversity_link
from fusion_lab.text.result_tables import readable_ranking
from tests.made_up import QUICK, dataset

MEMBERS = (*QUICK, "gaussian_nb")
SUBSETS = [list(subset) for size in range(1, 5) for subset in combinations(range(4), size)]
FOUR_RULES = ("majority", "average", "product", "dt_euclidean")


@pytest.fixture(scope="module")
def two_classes():
    return Study.run(dataset(), Recipe(MEMBERS, validation=Validation(folds=4, repeats=2))).results


@pytest.fixture(scope="module")
def three_classes():
    return Study.run(dataset(counts=(25, 30, 35)), Recipe(MEMBERS, validation=Validation(folds=2, repeats=1))).results


def assert_ranking_matches_models(results, settings):
    """Each candidate's value is what the same fusion scores as a model of the study."""
    found = search(results, settings)
    assert found.candidates == len(SUBSETS) * len(settings.rules)
    assert found.ranking["value"].dropna().is_monotonic_decreasing
    for row in found.ranking.itertuples():
        model = Model("", "", "fusion", row.members, row.rule, settings.crisp)
        (expected,) = results.evaluation.estimates([MEASURES[settings.measure]], model, Threshold())
        assert row.value == pytest.approx(expected.value, abs=1e-9, nan_ok=True), row
    assert found.best.apparent == pytest.approx(found.ranking["value"].max())


@pytest.mark.parametrize("crisp", [False, True])
def test_every_rule_on_every_subset(three_classes, crisp):
    rules = tuple(key for key, rule in PROFILE_RULES.items() if rule.templates or not crisp)
    assert_ranking_matches_models(three_classes, SearchSettings(rules, crisp=crisp))


@pytest.mark.parametrize("measure", SEARCH_MEASURES)
def test_every_measure(two_classes, measure):
    assert_ranking_matches_models(two_classes, SearchSettings(FOUR_RULES, measure))


@pytest.mark.parametrize("measure", ["accuracy", "auc"])
def test_the_honest_score_repeats_the_whole_choice_in_every_split(two_classes, measure):
    labels, values = two_classes.evaluation.cohort.labels, []

    def value(split, subset, rule, profiles, rows):
        supports = fuse(rule, profiles[:, subset], split.inner[:, subset], labels[split.layout.train])
        if measure == "accuracy":
            return (decide(supports) == labels[rows]).mean()
        return round(roc_auc_score(labels[rows] == 0, PROFILE_RULES[rule].scores(supports)[:, 0]), 12)

    for split in two_classes.evaluation.profiles.splits:
        candidates = [(subset, rule) for subset in SUBSETS for rule in FOUR_RULES]
        inner = [value(split, *candidate, split.inner, split.layout.train) for candidate in candidates]
        values.append(value(split, *candidates[np.argmax(inner)], split.held_out, split.layout.test))
    weights = [len(split.layout.test) for split in two_classes.evaluation.profiles.splits]
    honest = search(two_classes, SearchSettings(FOUR_RULES, measure)).best.honest
    assert honest.value == pytest.approx(np.average(values, weights=weights))
    assert honest.low < honest.value < honest.high


@pytest.mark.parametrize(
    ("key", "name", "most"), [("disagreement", "mean_disagreement", max), ("difficulty", "difficulty", min)]
)
def test_the_most_diverse_subset(two_classes, key, name, most):
    evaluation = two_classes.evaluation

    def diversity(names):
        correct = np.column_stack([two_classes.predicted(member) == evaluation.truth for member in names])
        return np.mean([pool_diversity(correct[repeat])[name] for repeat in evaluation.repeats])

    found = search(two_classes, SearchSettings(FOUR_RULES, diversity=key, size=2))
    expected = most(combinations(MEMBERS, 2), key=diversity)
    assert found.most_diverse.members == expected
    assert found.diverse["diversity"].iloc[0] == pytest.approx(diversity(expected))
    assert found.by_size.loc[2, "most_diverse"] == pytest.approx(found.most_diverse.apparent)
    assert "rank correlation" in diversity_link(found)


def test_too_many_candidates_make_it_greedy_and_it_says_so(two_classes, monkeypatch):
    settings, steps = SearchSettings(FOUR_RULES), []
    everything = search(two_classes, settings)
    monkeypatch.setattr(searching, "MOST_CANDIDATES", 50)
    greedy = search(two_classes, settings, progress=lambda done, total: steps.append(done / total))
    assert ("greedy" in everything.text, "greedy" in greedy.text) == (False, True)
    assert greedy.candidates == (4 + 3 + 2 + 1) * 4 == len(greedy.ranking.merge(everything.ranking))
    assert steps == sorted(steps)
    assert steps[-1] == 1


def test_a_dropped_member_is_not_searched(two_classes):
    fewer = replace(two_classes, models={key: model for key, model in two_classes.models.items() if key != "knn"})
    settings = SearchSettings(("average",))
    found, everything = search(fewer, settings), search(two_classes, settings)
    assert found.candidates == 7 == len(found.ranking.merge(everything.ranking))
    assert not readable_ranking(fewer, settings, found.ranking)["Base classifiers"].str.contains("neighbours").any()


def test_rules_with_the_same_labels_are_searched_once():
    assert SearchSettings(("dt_s1", "dt_s2", "dt_i1", "dt_i2", "average")).rules == ("dt_s1", "average")


@pytest.mark.parametrize("wrong", [{"rules": ()}, {"measure": "brier"}, {"diversity": "luck"}, {"size": 1}])
def test_impossible_settings_are_refused(wrong):
    with pytest.raises(FusionError):
        SearchSettings(**{"rules": FOUR_RULES} | wrong)
