import numpy as np
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from fusion_core.training.members import Member
from fusion_lab.lessons.shared.datasets import toy
from fusion_lab.lessons.shared.plane import Plane
from fusion_lab.lessons.svm.arithmetic import Machine

CORNERS = np.array([[1.0, 1], [1, -1], [-1, 1], [-1, -1]])


def corners(*labels):
    known = CORNERS, np.array(labels)
    return Plane(("x", "y"), ("A", "B"), *known, *known, np.array([[-2.0, 2], [-2, 2]]))


def test_the_margin_between_two_sides_of_a_square():
    machine = Machine(corners(0, 0, 1, 1), Member("svm_linear", {"C": 100}))
    assert machine.width == pytest.approx(2)
    assert machine.slack == pytest.approx(np.zeros(4), abs=1e-6)
    assert machine.case_working(np.array([-0.25, 0])).endswith("-0.25, so B")
    assert machine.slack_working(np.array([-0.25, 0]))[1].startswith("max(0, 1 − 0.25) = 0.75. It lies inside")
    assert "= 0.00. It lies outside" in machine.slack_working(np.array([1.5, 0]))[1]


def test_without_a_boundary_the_width_is_undefined():
    assert Machine(corners(0, 1, 1, 0), Member("svm_linear")).width_working().startswith("undefined")


@pytest.mark.parametrize(
    ("member", "other"),
    [
        (Member("svm_linear", {"C": 0.3}), SVC(C=0.3, kernel="linear")),
        (Member("svm_poly", {"degree": 3}), SVC(kernel="poly", degree=3, gamma=1, coef0=1)),
        (Member("svm_rbf", {"C": 10, "width": 0.5}), SVC(C=10, gamma=2)),
    ],
)
def test_the_machine_matches_scikit_learn_and_its_cost_meets_the_dual(member, other, redo):
    plane = toy("Moons", 80, 0.9, 1)
    machine = Machine(plane, member)
    fitted = make_pipeline(StandardScaler(), other).fit(plane.train, plane.train_labels == 0)
    assert machine.decision(plane.test) == pytest.approx(fitted.decision_function(plane.test))
    *_, working, cost = machine.cost_working().split(" = ")
    assert redo(working) == pytest.approx(float(cost), abs=0.02)
    assert float(cost) == pytest.approx(machine.table()["Weight α"].sum() - machine.norm**2 / 2, rel=2e-3)
    _, working, width = machine.width_working().split(" = ")
    assert redo(working) == pytest.approx(float(width), abs=0.01)


def test_only_a_point_inside_the_margin_moves_the_boundary():
    plane = toy("Blobs", 80, 0.9, 1)
    before, far, near = (Machine(plane.with_spots(spot), Member("svm_linear")) for spot in ("", "A98.98", "A40.40"))
    assert far.decision(plane.test) == pytest.approx(before.decision(plane.test), abs=0.01)
    assert near.decision(plane.test) != pytest.approx(before.decision(plane.test), abs=0.01)
