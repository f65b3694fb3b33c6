from dataclasses import replace

import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from fusion_lab.lessons.knn.arithmetic import Neighbours
from fusion_lab.lessons.shared.datasets import toy
from fusion_lab.lessons.shared.plane import Plane

POINTS, LABELS = np.array([[1.0, 0], [3, 4], [0, -2], [9, 9]]), np.array([0, 1, 1, 0])
FOUR = Plane(("x", "y"), ("A", "B"), POINTS, LABELS, POINTS, LABELS, np.array([[-10.0, 10], [-10, 10]]))


def test_the_two_votes_can_disagree():
    near = Neighbours(FOUR, 3, False, False).around(np.zeros(2))
    assert near.distances.tolist() == [1, 2, 5]
    assert near.vote_working(False) == "A gets 1; B gets 2. So B wins."
    assert near.vote_working(True) == "A gets 1/1 = 1; B gets 1/2 + 1/5 = 0.7. So A wins."
    assert np.hypot(*near.ball.T) == pytest.approx(5)


def test_a_tie_and_a_distance_of_zero_are_spelt_out():
    assert "a tie" in Neighbours(FOUR, 2, False, False).around(np.zeros(2)).vote_working(False)
    on_a_row = Neighbours(FOUR, 3, True, False).around(POINTS[0])
    assert on_a_row.vote_working(True) == "Only rows at distance 0 count. A gets 1; B gets 0. So A wins."


@pytest.mark.parametrize("standardised", [False, True])
@pytest.mark.parametrize("weighted", [False, True])
def test_supports_and_errors_match_scikit_learn(weighted, standardised, redo):
    plane = toy("Moons", 60, 0.9, 2).stretched(np.pi)
    model = Neighbours(plane, 9, weighted, standardised)
    errors = model.errors().set_index("k")
    for k in (1, 4, 30, 9):
        vote = KNeighborsClassifier(k, weights="distance" if weighted else "uniform", algorithm="kd_tree")
        other = make_pipeline(StandardScaler(with_std=standardised), vote).fit(plane.train, plane.train_labels)
        right = other.score(plane.train, plane.train_labels), other.score(plane.test, plane.test_labels)
        assert (1 - errors.loc[k]).tolist() == pytest.approx(right)
    assert model.supports(plane.test) == pytest.approx(other.predict_proba(plane.test))
    assert model.grid_supports() == pytest.approx(other.predict_proba(plane.grid))
    working, result = model.around(plane.at([30, 70])).distance_working().split(" = ")
    assert redo(working) == pytest.approx(float(result), rel=2e-3)


def test_a_unit_changes_raw_votes_and_not_standardised_ones():
    plane = toy("Moons", 80, 0.9, 1)
    plane = replace(plane, test=np.random.default_rng(0).uniform(0, 10, (200, 2)))  # no two rows are equally far
    for standardised in (False, True):
        before, after = (Neighbours(one, 7, False, standardised) for one in (plane, plane.stretched(100)))
        assert np.allclose(before.supports(plane.test), after.supports(after.plane.test)) == standardised
        assert after.upright_share() == pytest.approx(0.5 if standardised else 1, abs=1e-3)
