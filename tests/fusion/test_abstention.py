"""Every rule when a member is silent, and when rows have weights."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression

from fusion_core import fuse, pool_diversity
from fusion_core.cohort import Cohort
from fusion_core.fusion.diversity import pair_counts
from fusion_core.fusion.evidence import Evidence
from fusion_core.fusion.examples import Examples
from fusion_core.fusion.rule import Rule
from fusion_core.fusion.rules import PROFILE_RULES, RULES, FittedRule


def two(first):
    first = np.asarray(first, dtype=float)
    return np.stack([first, 1 - first], axis=-1)


# Five training rows and three members. A silent member's cell holds 0.99, which no rule may read.
S = 0.99
FIRST = np.array([[0.9, 0.8, 0.6], [0.7, S, 0.4], [0.2, 0.4, S], [0.4, 0.2, 0.3], [0.6, S, 0.3]])
LABELS = np.array([0, 0, 1, 1, 1])
TRAIN = Examples(two(FIRST), Cohort(LABELS, 2), FIRST != S)
ROW, SPOKE = two([[0.7, S, 0.4]]), np.array([[True, False, True]])

# The templates' first columns are (0.8, 0.8, 0.5) and (0.4, 0.3, 0.3), and the row's cells are 0.7, 0.3, 0.4 and 0.6.
# Smoothed accuracies are 5/7, 4/5 and 4/6, so the weights of the votes are ln 2.5, ln 4 and ln 2.
GROWN = np.log(20) / np.log(5)
NEAR = np.array([[1 / 1.02, 1 / 1.18], [1 / 1.02, 1 / 1.02]])
NEAR /= NEAR.sum(axis=1, keepdims=True)
BELIEF = (NEAR**2 / (1 - NEAR * (1 - NEAR))).prod(axis=0)
BAYES = np.array([0.4 * 2.5 / 3 * 1.5 / 3, 0.6 * 1.5 / 4 * 2.5 / 3])
BY_HAND = {
    "majority": (0.5, 0.5),
    "minimum": (0.4, 0.3),
    "maximum": (0.7, 0.6),
    "average": (0.55, 0.45),
    "product": (0.28, 0.18),
    "median": (0.55, 0.45),
    "trimmed_mean": (0.55, 0.45),
    "borda": (1, 1),
    "dt_euclidean": (1 - 0.04 / 4, 1 - 0.2 / 4),
    "dt_s1": (1.8 / 2.2, 1.6 / 2.4),
    "dt_s2": (1 - 0.4 / 4, 1 - 0.8 / 4),
    "dt_s3": (1 - (0.3 + 0.5) / 2, 1 - (0.6 + 0.4) / 2),
    "dt_s4": (0.9, 0.7),
    "dt_i1": (1.8 / 2, 1.6 / 2),
    "dt_i2": (1 - 0.2 / 4, 1 - 0.4 / 4),
    "dt_i3": ((0.8 + 0.7 + 0.6 + 0.5) / 4, (0.4 + 0.7 + 0.6 + 0.7) / 4),
    "dt_i4": (0.9, 0.7),
    "dt_i5": (0.5, 0.4),
    "dt_c": (0.7, 0.6),
    "dempster_shafer": BELIEF / BELIEF.sum(),
    "weighted_majority": (np.log(2.5) * GROWN, np.log(2) * GROWN),
    "naive_bayes": BAYES / BAYES.sum(),
    "bks": (0.5, 0.5),  # rows 2 and 5 voted first, silent, second
    "sugeno": (0.7, 0.6),
}
WORKED_BELOW = {"stacking", "blend", "evidence"}


@pytest.mark.parametrize("key", sorted(PROFILE_RULES.keys() - WORKED_BELOW))
def test_a_rule_uses_those_that_spoke(key):
    assert_allclose(FittedRule.of(key, TRAIN).supports(ROW, SPOKE)[0], BY_HAND[key])


def test_stacking_gives_a_silent_member_the_class_shares():
    model = LogisticRegression().fit(two(np.where(FIRST == S, 0.4, FIRST)).reshape(5, 6), LABELS)
    expected = model.predict_proba(two([[0.7, 0.4, 0.4]]).reshape(1, 6))
    assert_allclose(FittedRule.of("stacking", TRAIN).supports(ROW, SPOKE), expected)


def test_the_blend_rescales_its_weights():
    blend = FittedRule("blend", np.array([0.2, 0.5, 0.3]))
    assert_allclose(blend.supports(ROW, SPOKE), two([0.4 * 0.7 + 0.6 * 0.4]))


def test_evidence_is_the_odds_times_each_discounted_likelihood_ratio():
    learned = Evidence(np.arange(3), two(0.2), two([0.2, 0.3, 0.25]), np.array([1, 0.7, 0.5]), np.zeros(2))
    odds = 0.25 * ((0.7 / 0.3) / 0.25) * ((0.4 / 0.6) / (1 / 3)) ** 0.5
    assert_allclose(FittedRule("evidence", learned).supports(ROW, SPOKE), two([odds / (1 + odds)]))


def test_evidence_minimises_its_loss_over_the_means_of_the_sources():
    random = np.random.default_rng(0)
    labels = random.integers(2, size=200)
    first = expit(random.normal(size=(200, 4)) + np.outer(1 - 2 * labels, [1, 1, 0.5, -0.5])).clip(0.02, 0.98)
    has = np.column_stack([np.ones(200), random.random(200) < 0.6, np.ones(200)]).astype(bool)
    said, ill = np.column_stack([first[:, :2].mean(axis=1), first[:, 2:]]), labels == 0
    ratios = has * (logit(said) - logit([ill[rows].mean() for rows in has.T]))

    def risks(point):
        return expit(logit(ill.mean()) + point[3] + ratios @ point[:3])

    def loss(point):
        return -np.log(np.where(ill, risks(point), 1 - risks(point))).sum() + ((point[:3] - 0.5) ** 2).sum()

    best = minimize(loss, np.zeros(4), bounds=[(0, None)] * 3 + [(None, None)], tol=1e-13).x
    examples = Examples(two(first), Cohort(labels, 2), has[:, [0, 0, 1, 2]], np.array(list("aabc")))
    fitted = FittedRule.of("evidence", examples)
    assert_allclose(fitted.supports(examples.profiles, examples.available)[:, 0], risks(best), atol=1e-5)
    assert fitted.learned.weights[2] == 0


@pytest.mark.parametrize("crisp", [False, True])
@pytest.mark.parametrize("key", PROFILE_RULES)
def test_nothing_reads_a_silent_cell_and_nobody_speaking_gives_the_shares(key, crisp):
    available = np.array([[True, False, True], [False, False, False], [True, True, True]])
    found = []
    for filler in (0.01, 0.99):
        train = Examples(two(np.where(TRAIN.available, FIRST, filler)), TRAIN.cohort, TRAIN.available)
        fitted, rows = FittedRule.of(key, train, crisp), two(np.where(available, [0.7, 0.2, 0.4], filler))
        found.append((fitted.supports(rows, available).tolist(), fitted.working(rows[0], available[0])))
    assert found[0] == found[1]
    assert_allclose(found[0][0][1], [0.4, 0.6])


@pytest.mark.parametrize("key", sorted(PROFILE_RULES.keys() - {"blend"}))
def test_a_whole_weight_is_that_many_copies(key):
    random = np.random.default_rng(1)
    profiles, labels, copies = random.dirichlet([1, 1, 1], (60, 3)), np.arange(60) % 3, random.integers(0, 4, 60)
    weighted = FittedRule.of(key, Examples(profiles, Cohort(labels, 3, weights=copies.astype(float))))
    expected = fuse(key, profiles, profiles.repeat(copies, axis=0), labels.repeat(copies))
    assert_allclose(weighted.supports(profiles), expected, atol=1e-4)


def test_a_rule_that_knows_nothing_of_weights_learns_from_rows_in_their_proportion(monkeypatch):
    rule = Rule("share", "", "", lambda profiles, share: two([share]), lambda *_: "", lambda _, labels: labels.mean())
    monkeypatch.setitem(RULES, "share", rule)
    labels = np.arange(100) % 2
    examples = Examples(np.full((100, 1, 2), 0.5), Cohort(labels, 2, weights=1.0 + 2 * labels))
    assert FittedRule.of("share", examples).learned == pytest.approx(0.75, abs=0.01)


def test_diversity_counts_where_both_spoke():
    correct, heard = np.array([[1, 1], [1, 0], [0, 0], [0, 1]]), np.array([[2.0, 2], [1, 1], [3, 3], [5, 0]])
    assert_allclose(pair_counts(correct, heard)[:, 0, 1], [2, 1, 0, 3])
    found, expected = pool_diversity(correct, heard), pool_diversity(correct.repeat([2, 1, 3, 0], axis=0))
    assert found == pytest.approx(expected | {"oracle_accuracy": 3 / 11})
