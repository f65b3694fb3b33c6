"""What must hold between rules, and between diversity measures, on any input."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pytest import approx  # noqa: PT013
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import cohen_kappa_score
from sklearn.naive_bayes import CategoricalNB
from sklearn.neighbors import NearestCentroid

from benchmarks import row_by_row
from fusion_core import fuse, pool_diversity
from fusion_core.fusion.diversity import DIVERSITY, pool_key, subset_diversity
from fusion_core.fusion.supports import decide

pytestmark = pytest.mark.parametrize("seed", range(12))


def profiles(seed, classes=None, members=None):
    """Test profiles, training profiles and training labels, from members that are better than chance."""
    random = np.random.default_rng(seed)
    classes, members = classes or 2 + seed % 3, members or int(random.integers(2, 9))
    labels = np.append(np.arange(classes), random.integers(classes, size=80))
    drawn = random.gamma(1 + np.eye(classes)[labels][:, None], size=(len(labels), members, classes))
    drawn /= drawn.sum(axis=-1, keepdims=True)
    return drawn[50:], drawn[:50], labels[:50]


def right_and_wrong(seed, members=None):
    random = np.random.default_rng(seed)
    members = members or int(random.integers(2, 9))
    return random.normal(size=(60, members)) + random.normal(size=(60, 1)) * (seed % 3) < random.uniform(0, 1, members)


def flat(array):
    return array.reshape(len(array), -1)


def test_whole_pool_measures_follow_from_disagreement_and_accuracy(seed):
    correct = right_and_wrong(seed)
    size, p, none_fail, found = correct.shape[1], correct.mean(), correct.all(axis=1).mean(), pool_diversity(correct)
    disagreement, double_fault = found["mean_disagreement"], found["mean_double_fault"]
    assert found["kohavi_wolpert"] == approx(disagreement * (size - 1) / (2 * size))
    assert found["difficulty"] == approx(p * (1 - p) - found["kohavi_wolpert"])
    assert double_fault == approx(1 - p - disagreement / 2)
    assert found["interrater_kappa"] == approx(1 - disagreement / (2 * p * (1 - p)))
    assert found["generalised_diversity"] == approx(1 - double_fault / (1 - p))
    assert found["coincident_failure"] == approx(size * (p - none_fail) / ((size - 1) * (1 - none_fail)))


def test_interrater_kappa_is_fleiss_kappa(seed):
    correct = right_and_wrong(seed)
    size, ratings = correct.shape[1], np.column_stack([correct.sum(axis=1), (~correct).sum(axis=1)])
    observed = (((ratings**2).sum(axis=1) - size) / (size * (size - 1))).mean()
    by_chance = ((ratings.mean(axis=0) / size) ** 2).sum()
    assert pool_diversity(correct)["interrater_kappa"] == approx((observed - by_chance) / (1 - by_chance))


@pytest.mark.parametrize(("members", "factor"), [(2, 1), (3, 1.5)])
def test_entropy_of_small_pools(seed, members, factor):
    found = pool_diversity(right_and_wrong(seed, members))
    assert found["entropy"] == approx(factor * found["mean_disagreement"])


def test_a_pair(seed):
    correct = right_and_wrong(seed, 2)
    kappa, rho, q = (pool_diversity(correct)[f"mean_{key}"] for key in ("kappa", "rho", "q"))
    assert kappa == approx(cohen_kappa_score(*correct.T))
    assert rho == approx(np.corrcoef(correct.T)[0, 1])
    assert abs(kappa) <= abs(rho) + 1e-12 <= abs(q) + 2e-12
    assert np.sign(kappa) == np.sign(rho) == np.sign(q)


def test_a_subset_is_as_diverse_as_that_pool_alone_and_within_limits(seed):
    correct = right_and_wrong(seed, 6)
    masks = np.array([[1, 0, 1, 0, 0, 0], [0, 1, 1, 1, 0, 1], [1, 1, 1, 1, 1, 0], [0, 0, 1, 0, 0, 0]], dtype=bool)
    pools = [pool_diversity(correct[:, mask]) for mask in masks[:3]]
    for key, measure in DIVERSITY.items():
        values = [pool[pool_key(key)] for pool in pools]
        assert_allclose(subset_diversity(key, correct, masks), [*values, np.nan], atol=1e-12)
        assert measure.limits[0] <= min(values) <= max(values) <= measure.limits[1]


def test_every_measure_points_the_way_that_it_says(seed):
    correct = right_and_wrong(seed, 1)
    alike = pool_diversity(np.tile(correct, 5))
    apart = pool_diversity(np.random.default_rng(seed).permuted(np.tile(correct, 5), axis=0))
    for key, measure in DIVERSITY.items():
        assert ("higher" if apart[pool_key(key)] > alike[pool_key(key)] else "lower") == measure.more_diverse


def test_four_similarities_are_one_rule(seed):
    arrays = profiles(seed)
    s1, s2, i1, i2 = (fuse(key, *arrays) for key in ("dt_s1", "dt_s2", "dt_i1", "dt_i2"))
    assert_allclose(s2, 2 * i2 - 1)
    assert_allclose(i1, 1 - s1.shape[1] * (1 - i2))
    assert_allclose(s1, i1 / (2 - i1))


def test_rules_that_coincide_for_two_classes(seed):
    arrays = profiles(seed, classes=2, members=3 + 2 * (seed % 3))
    assert_allclose(fuse("dt_s4", *arrays), fuse("dt_i4", *arrays))
    for first, second in (("minimum", "maximum"), ("median", "majority")):
        assert_array_equal(decide(fuse(first, *arrays)), decide(fuse(second, *arrays)))


def test_euclidean_templates_are_nearest_centroids(seed):
    test, train, labels = profiles(seed)
    expected = NearestCentroid().fit(flat(train), labels).predict(flat(test))
    assert_array_equal(decide(fuse("dt_euclidean", test, train, labels)), expected)
    perfect = np.broadcast_to(np.eye(test.shape[-1])[labels][:, None], train.shape)
    assert_array_equal(decide(fuse("dt_euclidean", test, perfect, labels)), decide(fuse("average", test)))


def test_naive_bayes_is_categorical_naive_bayes(seed):
    test, train, labels = profiles(seed)
    peer = CategoricalNB(alpha=1 / test.shape[-1], min_categories=test.shape[-1]).fit(train.argmax(axis=-1), labels)
    assert_allclose(fuse("naive_bayes", test, train, labels), peer.predict_proba(test.argmax(axis=-1)))


def test_stacking_is_logistic_regression(seed):
    test, train, labels = profiles(seed)
    peer = LogisticRegression(tol=1e-10, max_iter=10_000).fit(flat(train), labels)
    assert_allclose(fuse("stacking", test, train, labels), peer.predict_proba(flat(test)), atol=2e-3)


def test_blend_is_greedy_selection_shrunk_to_equal_weights(seed):
    test, train, labels = profiles(seed)
    members, truth, picks = train.shape[1], np.eye(train.shape[-1])[labels], []
    for _ in range(25):
        errors = [((train[:, [*picks, member]].mean(axis=1) - truth) ** 2).sum() for member in range(members)]
        picks.append(int(np.argmin(errors)))
    trust = len(train) / (len(train) + 300)
    expected = trust * test[:, picks].mean(axis=1) + (1 - trust) * test.mean(axis=1)
    assert_allclose(fuse("blend", test, train, labels), expected)


def test_templates_match_a_row_by_row_loop(seed):
    for key in row_by_row.KEYS:
        assert_allclose(fuse(key, *profiles(seed)), row_by_row.fuse_row_by_row(key, *profiles(seed)))
