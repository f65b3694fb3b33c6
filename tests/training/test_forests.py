"""The quick forests are scikit-learn's, to the last digit."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier

from fusion_core.training import forests


@pytest.mark.filterwarnings("ignore:Some inputs do not have OOB")
@pytest.mark.parametrize("seed", range(12))
def test_a_forest_gives_the_supports_of_scikit_learn(seed):
    random = np.random.default_rng(seed)
    rows, columns, classes, leaf = random.integers([10, 1, 2, 1], [200, 40, 6, 5]).tolist()
    values, labels = random.normal(size=(2 * rows, columns)).round(seed % 3), 2 * random.integers(classes, size=rows)
    extra, weights = bool(seed % 2), random.exponential(size=rows) if seed % 4 > 1 else None
    ours = forests.Forest(8, leaf, extra, 2**32 - 1 - seed, oob_score=True).fit(values[:rows], labels, weights)
    theirs = (ExtraTreesClassifier if extra else RandomForestClassifier)(
        8, min_samples_leaf=leaf, bootstrap=True, oob_score=True, random_state=2**32 - 1 - seed
    ).fit(values[:rows], labels, weights)
    assert_array_equal(ours.classes_, theirs.classes_)
    assert_array_equal(ours.predict_proba(values), theirs.predict_proba(values))
    assert_array_equal(ours.oob_decision_function_, theirs.oob_decision_function_)


@pytest.mark.parametrize("changed", [lambda self, X: np.zeros((len(X), 3)), lambda self: None])
def test_scikit_learn_takes_over_if_its_private_parts_change(changed, monkeypatch):
    monkeypatch.setattr(forests, "_agrees", forests._agrees.__wrapped__)
    assert isinstance(forests.forest(30, 1), forests.Forest)
    monkeypatch.setattr(forests.Forest, "predict_proba", changed)
    assert type(forests.forest(30, 1)) is RandomForestClassifier
    assert type(forests.forest(30, 1, extra=True)) is ExtraTreesClassifier
