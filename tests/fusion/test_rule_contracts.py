"""What every entry of the catalogue of rules must do."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from fusion_core import FusionError, fuse, pool_diversity
from fusion_core.fusion.diversity import kappa_band
from fusion_core.fusion.rule import Pooled, number
from fusion_core.fusion.rules import DEFAULT_RULES, PROFILE_RULES, FittedRule
from fusion_core.fusion.supports import decide, harden

every_rule = pytest.mark.parametrize("key", PROFILE_RULES)


def drawn(members=5, classes=3, rows=40):
    random = np.random.default_rng(members * classes)
    labels = np.arange(60 + rows) % classes
    profiles = random.gamma(1 + np.eye(classes)[labels][:, None], size=(len(labels), members, classes))
    profiles /= profiles.sum(axis=-1, keepdims=True)
    return profiles[60:], profiles[:60], labels[:60]


def test_the_default_rules():
    assert set(DEFAULT_RULES) == {"majority", "minimum", "maximum", "average", "product", "dt_euclidean", "blend"}
    assert len({rule.label for rule in PROFILE_RULES.values()}) == len(PROFILE_RULES)


@every_rule
@pytest.mark.parametrize(("members", "classes"), [(1, 2), (2, 2), (24, 2), (4, 6)])
@pytest.mark.parametrize("crisp", [False, True])
def test_scores_are_shares_that_agree_with_the_label(key, members, classes, crisp):
    test, train, labels = drawn(members, classes)
    supports = fuse(key, *(map(harden, (test, train)) if crisp else (test, train)), labels)
    scores = PROFILE_RULES[key].scores(supports)
    assert scores.shape == (len(test), classes)
    assert scores.min() >= 0
    assert_allclose(scores.sum(axis=1), 1)
    assert_array_equal(decide(scores), decide(supports))


@every_rule
def test_the_order_of_members_and_classes_changes_nothing(key):
    test, train, labels = drawn()
    members, classes = [3, 0, 4, 2, 1], np.array([2, 0, 1])
    moved = fuse(key, test[:, members][..., classes], train[:, members][..., classes], np.argsort(classes)[labels])
    assert_allclose(moved, fuse(key, test, train, labels)[:, classes], atol=1e-9)


@every_rule
def test_a_row_alone_gets_what_it_gets_in_a_long_batch(key):
    test, train, labels = drawn(rows=5000)
    together = fuse(key, test, train, labels)
    assert len(together) == len(test)
    for row in (0, 2500, 4999):
        assert_allclose(fuse(key, test[[row]], train, labels)[0], together[row])


@every_rule
@pytest.mark.parametrize("classes", [2, 3])
def test_the_working_ends_in_the_support(key, classes):
    test, train, labels = drawn(classes=classes)
    fitted = FittedRule.fit(key, train, labels)
    results = [line.rpartition(" = ")[2] for line in fitted.working(test[0])]
    assert results == [number(support) for support in fitted.supports(test)[0]]


def test_the_working_can_be_redone_by_hand():
    profile = np.array([[0.3, 0.7], [0.6, 0.4]])
    assert FittedRule("average").working(profile)[0] == "(0.3 + 0.6) / 2 = 0.45"
    assert FittedRule("product").working(profile)[1] == "0.7 × 0.4 = 0.28"
    templates = np.array([[[0.6, 0.4], [0.8, 0.2]], [[0.3, 0.7], [0.4, 0.6]]])
    line = FittedRule("dt_euclidean", templates).working(profile)[0]
    assert line.endswith("1 − (0.09 + 0.09 + 0.04 + 0.04) / 4 = 0.935")


@pytest.mark.parametrize("key", [key for key, rule in PROFILE_RULES.items() if isinstance(rule.combine, Pooled)])
def test_all_subsets_at_once_match_each_subset_alone(key):
    test, train, labels = drawn()
    test[:10, 0], test[5:15, 1] = (1, 0, 0), (0, 1, 0)  # vetoes
    masks = np.array([[1, 1, 1, 1, 1], [0, 1, 1, 0, 1], [0, 0, 1, 1, 0], [1, 0, 0, 0, 0]], dtype=bool)
    combine, learned = PROFILE_RULES[key].combine, FittedRule.fit(key, train, labels).learned
    expected = [fuse(key, test[:, mask], train[:, mask], labels) for mask in masks]
    assert_allclose(combine.subsets(combine.terms(test, learned), masks, learned), expected, atol=1e-12)


@every_rule
def test_crisp_votes_bear_on_template_rules_only(key):
    test, train, labels = drawn()
    expected = fuse(key, *(map(harden, (test, train)) if PROFILE_RULES[key].templates else (test, train)), labels)
    assert_allclose(FittedRule.fit(key, train, labels, crisp=True).supports(test), expected)


def test_equal_scores_stay_equal_despite_rounding_error():
    votes = np.eye(4)[np.random.default_rng(0).integers(4, size=(500, 7))]
    for rule in (FittedRule("majority"), FittedRule("weighted_majority", np.full(7, 0.7))):
        scores = rule.rule.scores(rule.supports(votes))
        assert len(np.unique(scores)) == len(np.unique(scores.round(9)))


def test_products_near_one_keep_their_order():
    profiles = np.array([[[1 - doubt, doubt]] * 2 for doubt in (3e-7, 1e-7, 3e-8)])
    assert (np.diff(PROFILE_RULES["product"].scores(fuse("product", profiles))[:, 0]) > 0).all()


def test_sugeno_of_one_member_is_that_member():
    test, train, labels = drawn(members=1)
    assert_allclose(fuse("sugeno", test, train, labels), test[:, 0])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("avrage", [[[1, 0]]]), 'Did you mean "average"'),
        (("average", [[0.5, 0.5]]), "shape"),
        (("average", [[[np.nan, 1]]]), "missing, infinite or negative"),
        (("average", [[[np.inf, 1]]]), "missing, infinite or negative"),
        (("average", [[[-0.1, 1]]]), "missing, infinite or negative"),
        (("dt_euclidean", [[[1, 0]]]), "is trained"),
        (("dt_euclidean", [[[1, 0]]], [[[1, 0]]] * 2, [0, 0]), "every class"),
        (("blend", [[[1, 0]]], [[[1, 0]]] * 2, [0, 1, 1]), "one label for each row"),
    ],
)
def test_mistaken_input_is_named(arguments, message):
    with pytest.raises(FusionError, match=message):
        fuse(*arguments)


@pytest.mark.parametrize("correct", [[[1], [0]], [1, 0], [[1, 2]], [[1, np.nan]]])
def test_diversity_needs_right_and_wrong_of_two_members(correct):
    with pytest.raises(FusionError, match="two members or more"):
        pool_diversity(correct)


def test_kappa_bands():
    bands = [kappa_band(kappa).split()[0] for kappa in (0.39, 0.4, 0.75, 0.76, np.nan)]
    assert bands == ["low", "fair", "fair", "strong", "undefined"]
