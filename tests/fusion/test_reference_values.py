"""Rules and diversity measures against every case of reference/fusion.json."""

import json
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from fusion_core import fuse, pool_diversity
from fusion_core.fusion.diversity import PAIRWISE, mean_error, pair_counts
from fusion_core.fusion.examples import Examples
from fusion_core.fusion.rules import PROFILE_RULES, FittedRule
from fusion_core.fusion.supports import decide, tied
from fusion_core.fusion.templates import beliefs, fit_templates, proximities
from fusion_core.fusion.trained import smoothed_accuracies, sugeno_lambda, vote_weights

REFERENCE = json.loads((Path(__file__).parents[1] / "reference" / "fusion.json").read_text())
PUBLISHED = {case["name"]: case for case in REFERENCE["published"]}


def cases(section):
    return pytest.mark.parametrize("case", REFERENCE[section], ids=lambda case: case["name"])


def close(found, expected, tolerance=1e-9):
    assert_allclose(found, np.array(expected, dtype=float), rtol=0, atol=tolerance)


def published(name):
    case = PUBLISHED[name]
    return {key: np.array(value) for key, value in case["input"].items()}, case["expected"], case["tolerance"]


@cases("fusion")
@pytest.mark.parametrize("key", sorted(PROFILE_RULES.keys() - {"stacking", "blend", "evidence"}))
def test_supports_labels_and_ties(case, key):
    expected = case["rules"][key]
    supports = fuse(key, case["test_profiles"], case["train_profiles"], case["train_labels"])
    close(supports, expected["supports"]["value"])
    assert_array_equal(decide(supports), expected["labels"]["value"])
    assert np.flatnonzero(tied(supports)).tolist() == sorted(map(int, expected["tied"]))


@cases("fusion")
def test_what_the_rules_learn(case):
    assert case["rules"].keys() <= PROFILE_RULES.keys()
    train, labels, test = (np.array(case[name]) for name in ("train_profiles", "train_labels", "test_profiles"))
    expected = {name: entry["value"] for name, entry in case["fitted"].items()}
    close(fit_templates(Examples.plain(train, labels)), expected["templates"])
    close(smoothed_accuracies(Examples.plain(train, labels)), expected["smoothed_accuracies"])
    close(vote_weights(Examples.plain(train, labels)), expected["vote_weights"])
    close(sugeno_lambda(smoothed_accuracies(Examples.plain(train, labels))), expected["sugeno_lambda"])
    smoothed = FittedRule.fit("naive_bayes", train, labels).learned.of_vote
    confusions = (smoothed * (np.bincount(labels) + 1) - 1 / train.shape[-1]).transpose(0, 2, 1)
    close(confusions, expected["confusions"])
    assert_array_equal(
        PROFILE_RULES["bks"].seen(test, FittedRule.fit("bks", train, labels).learned), case["bks_seen"]["value"]
    )
    correct = decide(test) == np.array(case["test_labels"])[:, None]
    oracle = [pool_diversity(row[None])["oracle_accuracy"] for row in correct]
    assert_array_equal(oracle, case["oracle_correct"]["value"])


@cases("diversity")
def test_diversity(case):
    first, second = np.array(case["pairs"]).T
    counts = pair_counts(np.array(case["correct"]))[:, first, second]
    assert_array_equal(counts.T, case["tables_abcd"])
    found = {key: measure.compute(*counts) for key, measure in PAIRWISE.items()} | {"mean_error": mean_error(counts)}
    for values, expected in ((found, case["pairwise"]), (pool_diversity(case["correct"]), case["pool"])):
        assert values.keys() == expected.keys()
        for key, entry in expected.items():
            close(values[key], entry["value"])


def test_published_templates_and_dempster_shafer():
    given, expected, tolerance = published("templates_and_dempster_shafer")
    profile, templates = given["profile"][None], given["templates"]
    for key in ("dt_euclidean", "dt_s3", "dempster_shafer"):
        close(fuse(key, profile, templates, [0, 1])[0], expected[key], tolerance)
    close(proximities(profile, templates)[0], expected["proximity"], tolerance)
    close(beliefs(profile, templates)[0], expected["belief"], tolerance)


def test_published_column_rules():
    given, labels, _ = published("column_rule_labels")
    assert {key: decide(fuse(key, given["profile"][None]))[0] for key in labels} == labels
    given, supports, tolerance = published("column_rule_supports")
    for key, expected in supports.items():
        close(fuse(key, given["profile"][None])[0], expected, tolerance)


def test_published_naive_bayes():
    given, expected, tolerance = published("naive_bayes")
    confusions, one_hot = given["confusions"], np.eye(3)
    votes = np.column_stack([np.repeat(np.tile(np.arange(3), 3), matrix.ravel()) for matrix in confusions])
    learned = FittedRule.fit("naive_bayes", one_hot[votes], np.repeat(np.arange(3), confusions[0].sum(axis=1))).learned
    close(learned.priors * learned.of(one_hot[given["votes"]]).prod(axis=0), expected["unnormalised"], tolerance)


def test_published_sugeno():
    given, expected, tolerance = published("sugeno")
    root, profile = sugeno_lambda(given["densities"]), np.column_stack([given["column"], 1 - given["column"]])
    close(root, expected["lambda"], tolerance)
    close(
        FittedRule("sugeno", (given["densities"], root)).supports(profile[None])[0, 0], expected["support"], tolerance
    )


def test_published_independent_voters():
    given, expected, tolerance = published("independent_voters")
    accuracies, one_hot = given["accuracies"], np.eye(2)
    wrong = np.array(list(product((0, 1), repeat=len(accuracies))))
    chances = np.where(wrong, 1 - accuracies, accuracies).prod(axis=1)
    labels = np.arange(1000) % 2
    train = one_hot[labels[:, None] ^ (np.arange(1000)[:, None] >= 1000 * accuracies)]
    for key in ("majority", "weighted_majority"):
        right = decide(fuse(key, one_hot[wrong], train, labels)) == 0
        close(chances @ right, expected[f"{key}_accuracy"], tolerance)


def test_published_diversity():
    given, expected, tolerance = published("ten_diversity_measures")
    found = pool_diversity(given["correct"])
    close([found[key] for key in expected], list(expected.values()), tolerance)
