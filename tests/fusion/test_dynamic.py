"""Dynamic selection, on a case that is worked by hand and inside studies."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from fusion_core import Choices, FusionError, Predictor, Recipe, Study, fuse, load_dataset
from fusion_core.fusion.rules import FittedRule
from tests.made_up import BY_FIVE_YEARS, BY_SOURCES, ONCE, dataset, followed, frame, sourced, visits

DYNAMIC = ["ola", "knora_e", "knora_u"]
# Who was right on the seven neighbours, nearest first. Every neighbour is of class 0.
RIGHT = np.array([[1, 1, 1, 0, 0, 0, 0], [0, 1, 1, 1, 1, 1, 1], [1, 0, 1, 1, 0, 0, 1]]).T
TRAIN = np.stack([0.2 + 0.6 * RIGHT, 0.8 - 0.6 * RIGHT], axis=2)
ROW, NEIGHBOURS = np.array([[[0.9, 0.1], [0.3, 0.7], [0.5, 0.5]]]), np.arange(7)[None]


@pytest.mark.parametrize(
    ("key", "all_answer", "without_the_first"),
    [
        ("ola", 0.3, 0.3),
        ("knora_e", 0.9, 0.5),
        ("knora_u", (3 * 0.9 + 6 * 0.3 + 4 * 0.5) / 13, (6 * 0.3 + 4 * 0.5) / 10),
    ],
)
def test_by_hand(key, all_answer, without_the_first):
    rule = FittedRule.fit(key, TRAIN, np.zeros(7, dtype=int))
    assert_allclose(rule.supports(ROW, None, NEIGHBOURS), [[all_answer, 1 - all_answer]])
    assert rule.supports(ROW, np.array([[False, True, True]]), NEIGHBOURS)[0, 0] == pytest.approx(without_the_first)


def test_profiles_alone_are_refused():
    with pytest.raises(FusionError, match="features"):
        fuse("ola", ROW, TRAIN, [0, 1] * 3 + [0])


def test_no_row_has_a_visit_of_its_own_patient_for_a_neighbour():
    table = visits()
    patients = load_dataset(table, Choices("outcome", "a", {"patient_id": "group"}))
    for split in Study.run(
        patients, Recipe(["lda", "knn"], DYNAMIC, validation=ONCE)
    ).results.evaluation.profiles.splits:
        names = table["patient_id"].to_numpy()
        trained = names[split.layout.train]
        assert (trained[split.neighbours_inner] != trained[:, None]).all()
        assert (trained[split.neighbours_held_out] != names[split.layout.test, None]).all()


@pytest.mark.parametrize(("table", "choices"), [(followed(), BY_FIVE_YEARS), (sourced(absent=0.3), BY_SOURCES)])
def test_weights_and_absent_sources_give_risks_that_find_the_signal(table, choices):
    study = Study.run(load_dataset(table, choices), Recipe(["lda", "gaussian_nb"], DYNAMIC, validation=ONCE))
    predictor = Predictor.fit(study)
    for key in DYNAMIC:
        assert study.results.estimate(key, "auc").value > 0.65
        assert_allclose(predictor.score(table.tail(1), key).risks, predictor.score(table, key).risks[-1:])


def test_on_noise_they_find_nothing():
    study = Study.run(dataset(frame((150, 150), shift=0)), Recipe(["knn", "tree", "lda"], DYNAMIC, validation=ONCE))
    assert all(study.results.estimate(key, "auc").value < 0.58 for key in DYNAMIC)
