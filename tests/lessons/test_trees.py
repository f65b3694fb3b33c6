from dataclasses import replace

import numpy as np
import pytest
from sklearn.tree import DecisionTreeClassifier

from fusion_lab.lessons.shared.datasets import iris, toy
from fusion_lab.lessons.trees.arithmetic import grow, plane_tree, rules, story
from fusion_lab.lessons.trees.categories import EXAMPLES, leave_one_out
from fusion_lab.lessons.trees.figures import diagram
from fusion_lab.lessons.trees.impurity import CRITERIA, gain_curve

ENTROPY, GINI = CRITERIA["entropy"], CRITERIA["gini"]
each_criterion = pytest.mark.parametrize("criterion", CRITERIA.values(), ids=CRITERIA)


@pytest.mark.parametrize(("counts", "entropy", "gini"), [((0, 6), 0, 0), ((1, 5), 0.650, 0.278), ((3, 3), 1, 0.5)])
def test_impurity_of_textbook_counts(counts, entropy, gini, redo):
    for criterion, expected in ((ENTROPY, entropy), (GINI, gini)):
        working, result = criterion.working(np.array(counts)).split(" = ")
        assert result == f"{expected:.3f}"
        assert redo(working) == pytest.approx(expected, abs=5e-4)


def test_gain_of_textbook_splits(redo):
    children = np.array([[0, 2], [4, 0], [2, 4]])
    assert ENTROPY.gain(children) == pytest.approx(0.541, abs=5e-4)
    assert [redo(step) for step in ENTROPY.gain_working(children).split(" = ")] == pytest.approx([0.541] * 3, abs=1e-3)
    assert GINI.after([[4, 4], [4, 3]]) == pytest.approx(0.495, abs=5e-4)


def test_an_empty_side_has_no_impurity_and_gains_nothing():
    assert ENTROPY.working(np.array([0, 0])).startswith("undefined")
    assert ENTROPY.gain([[0, 0], [3, 5]]) == 0


@each_criterion
def test_the_top_of_the_gain_curve_is_the_stump_of_scikit_learn(criterion):
    plane = toy("Moons", 80, 0.9, 1)
    stump = DecisionTreeClassifier(criterion=criterion.key, max_depth=1).fit(plane.train[:, 1:], plane.train_labels)
    impurity, rows = stump.tree_.impurity, stump.tree_.n_node_samples
    best = gain_curve(plane.train[:, 1], plane.train_labels, criterion).nlargest(1, "Gain").iloc[0]
    assert best.tolist() == pytest.approx([stump.tree_.threshold[0], impurity[0] - impurity[1:] @ rows[1:] / rows[0]])


@each_criterion
@pytest.mark.parametrize("splits", [1, 3, 5])
def test_growth_follows_the_best_first_tree_of_scikit_learn(criterion, splits):
    plane = toy("Circles", 200, 0.9, 4)
    other = DecisionTreeClassifier(criterion=criterion.key, max_leaf_nodes=splits + 1, random_state=0)
    root = grow(plane_tree(plane, criterion), criterion, splits, 1).root
    assert root.supports(plane.train) == pytest.approx(
        other.fit(plane.train, plane.train_labels).predict_proba(plane.train)
    )


def test_growth_stops_at_the_purity():
    growth = grow(plane_tree(toy("Moons", 80, 0.9, 1), ENTROPY), ENTROPY, 20, 0.85)
    assert growth.finished
    assert growth.order
    assert all((node.purity < 0.85) == bool(node.question) for node, _ in growth.root.walk())


@pytest.mark.parametrize("shift", [0, 2000, 1e6])
def test_the_rules_as_written_decide_as_the_tree_does(shift):
    plane = iris("Sepal length", "Sepal width", 3, 1)
    plane = replace(plane, axes=("x", "y"), train=(plane.train + shift).round(1), test=(plane.test + shift).round(1))
    root = grow(plane_tree(plane, GINI), GINI, 20, 1).root
    written = rules(root, plane.classes)
    for x, y in np.vstack([plane.train, plane.test]):
        fired = [then for test, then, _ in written.to_numpy() if eval(test.replace("≤", "<="), {"x": x, "y": y})]
        assert fired == [plane.classes[root.path(np.array([x, y]))[-1].label]]
    right = sum(int(count.split()[0]) for count in written["Training rows right"])
    assert plane.scores(root.supports)[0].right == right


def test_the_restaurant_splits_three_ways_on_the_crowd():
    example = EXAMPLES["Restaurant"]
    root = example.tree(ENTROPY)
    assert root.child_counts.tolist() == [[0, 2], [4, 0], [2, 4]]
    first = example.gains(root, root, ENTROPY).iloc[0]
    assert (first["Attribute"], first["Information gain"]) == ("Crowd", pytest.approx(0.541, abs=5e-4))
    assert root.supports(example.rows).argmax(axis=1).tolist() == example.labels.tolist()


def test_a_category_never_seen_stops_at_its_question():
    example = EXAMPLES["Car insurance"]
    root, case = example.tree(GINI), np.array([20, "camper"], dtype=object)
    assert root.supports(case[None])[0] == pytest.approx([5 / 11, 6 / 11])
    assert story(root, case, example.classes).startswith("Car is camper, which has no branch")
    young = story(root, np.array([28, "family"], dtype=object), example.classes)
    assert young == "Car is family → Age ≤ 28 → high (2 of the 2 training rows there)"


def test_leave_one_out_does_not_see_the_row_that_it_tests():
    # Six wait and six leave, so without a split the majority of the other eleven is always the wrong class.
    assert leave_one_out(EXAMPLES["Restaurant"], ENTROPY, 0, 1).right == 0


def test_a_name_cannot_close_its_label_in_the_diagram():
    plane = replace(toy("Blobs", 20, 0.1, 1), axes=('a"] \\N &lt;',) * 2)
    assert r'"a\"] \\N &amp;lt;?\n10, 10"' in diagram(plane_tree(plane, GINI), plane.classes, [], "black")
