import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from fusion_core.tables.checks.strength import strength
from fusion_core.tables.coding import code_numbers


def of(values, labels, **options):
    return strength(code_numbers("x", np.asarray(values, float)), np.asarray(labels), **options)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("direction", [1, -1])
def test_a_marker_has_the_auc_that_scikit_learn_gives(seed, direction):
    random = np.random.default_rng(seed)
    labels, weights = random.integers(2, size=600), random.uniform(0.5, 2, 600)
    values = (labels * 1.5 + random.normal(size=600)).round(1)
    assert of(direction * values, labels) == pytest.approx(roc_auc_score(labels, values))
    weighted = roc_auc_score(labels, values, sample_weight=weights)
    assert of(direction * values, labels, weights=weights) == pytest.approx(weighted)


def test_gaps_count():
    random = np.random.default_rng(0)
    labels = np.arange(400) % 2
    assert of(np.where(labels, np.nan, random.normal(size=400)), labels) > 0.99
    # Filled in one row of ten, a perfect marker tells little about the table.
    assert of(np.where(np.arange(400) < 40, labels, np.nan), labels) < 0.6


def test_both_ends_of_a_scale_can_be_the_risky_ones():
    values = np.random.default_rng(0).normal(size=600)
    assert of(values, (np.abs(values) > 1).astype(int)) > 0.95


def test_many_categories_earn_nothing_by_chance():
    random = np.random.default_rng(0)
    labels = random.integers(2, size=300)
    assert of(np.arange(300), labels, ordered=False) < 0.55
    assert np.mean([of(random.integers(40, size=300), labels, ordered=False) for _ in range(30)]) < 0.56


def test_a_column_that_tells_one_of_several_classes_is_strong():
    labels = np.arange(300) % 5
    assert of(labels == 3, labels) == 1


@pytest.mark.parametrize("seed", range(5))
def test_the_order_of_the_rows_does_not_matter(seed):
    random = np.random.default_rng(seed)
    labels, order = random.integers(3, size=200), random.permutation(200)
    values = np.where(random.random(200) < 0.2, np.nan, labels % 2 + random.normal(size=200))
    assert of(values[order], labels[order]) == pytest.approx(of(values, labels))


def test_what_cannot_tell_anything_is_one_half():
    labels = np.arange(40) % 2
    assert of(np.full(40, np.nan), labels) == of(np.ones(40), labels) == of(np.arange(40), labels * 0) == 0.5
