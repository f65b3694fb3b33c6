"""The three views of the lesson on decision trees."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import streamlit as st

from fusion_lab.lessons.shared.address import change, control
from fusion_lab.lessons.shared.controls import as_number, counter, menu, percent, slider, switch
from fusion_lab.lessons.shared.plane import Score
from fusion_lab.lessons.shared.playground import data_menu, playground
from fusion_lab.lessons.shared.teaching import ask_first, ending, opening, predicting, scores, worked
from fusion_lab.lessons.trees.arithmetic import MOST_SPLITS, Fork, Growth, Node, grow, plane_tree, rules, story
from fusion_lab.lessons.trees.categories import EXAMPLES, Example, leave_one_out
from fusion_lab.lessons.trees.cuts import Cuts
from fusion_lab.lessons.trees.figures import boxes, cut_line, diagram, gain_against_cut
from fusion_lab.lessons.trees.impurity import CRITERIA, Criterion, branch_counts, gain_curve, split_table
from fusion_lab.ui.widgets.controls import row
from fusion_lab.ui.widgets.display import chart, csv_download, table
from fusion_lab.ui.widgets.text import say, wrapped_table

_SPLITS = "Press + to make the next split: the one that removes most impurity."
_MOST_BESIDE = 5  # with more splits the diagram goes below the picture, where it has the width of the page


def _criterion() -> Criterion:
    by_label = {criterion.label: criterion for criterion in CRITERIA.values()}
    hint = "Two measures of impurity, that is, of how mixed the classes are. Both are 0 when all rows share one class."
    return by_label[switch("Impurity", "impurity", list(by_label), hint)]


def _purity() -> float:
    return percent("Purity to stop at", "purity", 50, 100, 100, "A node is not split once one class has this share.")


def _cut(cuts: Cuts) -> float:
    """A slider over the cuts that a tree would try. The address has the per cent of the way along the axis."""

    def draw(first: float, keywords: dict[str, Any]) -> None:
        hint = "A tree tries a cut between each two neighbouring values. The arrow keys move by one."
        st.select_slider("Cut", cuts.values, first, cuts.written, help=hint, **keywords)

    def parse(words: list[str]) -> float | None:
        place = as_number(words)
        return cuts.at(place) if place is not None and 0 <= place <= 100 else None

    return control("cut", draw, cuts.at(50), parse, cuts.place, options=cuts.values)


def one_split() -> None:
    with row("top"):
        data = data_menu("Moons")
        column = ("Across", "Up").index(switch("Feature", "feature", ("Across", "Up"), "The axis that is cut."))
        slot, criterion = st.container(), _criterion()  # the cuts depend on the rows, whose controls come last
        ground = playground(data, has_case=False)
    plane = ground.plane
    cuts = Cuts(plane, column)
    with slot:
        question = Fork(column, plane.axes[column], _cut(cuts))
    counts = branch_counts(question.branches(plane.train), plane.train_labels, 2, len(plane.classes))
    whole, gain = counts.sum(axis=0), float(criterion.gain(counts))
    stump = Node(whole, question, tuple(Node(side if side.any() else whole) for side in counts))
    curve = gain_curve(plane.train[:, column], plane.train_labels, criterion)

    if curve.empty:
        sentence = "This feature has the same value in every training row, so no cut divides them."
    else:
        best = curve["Gain"].max()
        rival = "No cut of this feature gains more." if np.isclose(gain, best) else f"The best gains {best:.3f}."
        sentence = f"This cut gains {gain:.3f} in purity. {rival}"
    left, right = opening(sentence)
    with left:
        layers = [*boxes(stump.boxes(plane.limits)), cut_line(plane, column, question.cut)]
        ground.show(layers, move_cut=lambda spot: change(cut=str(spot[column])))
    with right:
        if not curve.empty:
            figure = gain_against_cut(curve, question.name, plane.limits[column], (question.cut, gain))
            chart(figure, "gain_of_every_cut")
        sides = zip(question.conditions, counts, strict=True)
        lines = [(f"{condition}:", criterion.working(side)) for condition, side in sides]
        worked([*lines, (f"{criterion.gain_label}:", criterion.gain_working(counts))])
        scores(*plane.scores(stump.supports))
    st.subheader("Both measures, worked out", anchor=False)
    nodes = split_table(question.conditions, counts, plane.classes)
    wrapped_table(nodes.columns, nodes.to_numpy())
    worked((f"{other.gain_label} = before − after =", other.gain_working(counts)) for other in CRITERIA.values())
    csv_download(curve, "gain_of_every_cut", "Download the gain of every cut")
    missing = round(float(criterion.impurity(whole)), 3) - round(gain, 3)
    ending(
        "A good question leaves each side less mixed than the whole. Entropy and Gini both measure how mixed some rows "
        "are, and the gain is how much of that a cut removes. A tree tries every cut of every feature, and takes the "
        "one with the highest gain.",
        "Move the cut to the top of the curve, then try the other feature. Now choose XOR: why does no single cut "
        "gain much, though two cuts together would do well?",
        f"The impurity ({criterion.label}) of all rows is {criterion.impurity(whole):.3f}, and the question "
        f"{question.conditions[0]} gains {gain:.3f}. What would a perfect split gain, and how much is missing?",
        f"A perfect split leaves pure nodes, of impurity 0, so it gains all {criterion.impurity(whole):.3f}. "
        f"Missing is {missing:.3f}: the impurity of the two sides, weighted by their sizes.",
    )


def _diagram(root: Node, classes: Sequence[str], case: np.ndarray) -> None:
    ink = "#FAFAFA" if st.context.theme.type == "dark" else "#31333F"
    st.graphviz_chart(diagram(root, classes, root.path(case), ink), alt="The decision tree")
    say(f"Each box counts its training rows: {', '.join(classes)}.", "caption")


def _progress(growth: Growth, criterion: Criterion) -> list[tuple[str, str]]:
    lines = [
        (f"Split {len(growth.order)}, on {node.question.name}, gains", criterion.gain_working(node.child_counts))
        for node in growth.order[-1:]
        if node.question
    ]
    return lines + ([("Finished:", "every leaf is pure enough or cannot be split.")] if growth.finished else [])


def _rules(root: Node, classes: Sequence[str]) -> None:
    st.subheader("The same tree as rules", anchor=False)
    frame = rules(root, classes)
    wrapped_table(frame.columns, frame.to_numpy())
    csv_download(frame, "tree_rules")


def growing() -> None:
    with row("top"):
        data = data_menu("Moons")
        splits = counter("Splits", "splits", MOST_SPLITS, 3, _SPLITS)
        purity, criterion, ground = _purity(), _criterion(), playground(data)
    plane = ground.plane
    growth = grow(plane_tree(plane, criterion), criterion, splits, purity)
    root, wide = growth.root, len(growth.order) > _MOST_BESIDE
    leaves = [node for node, _ in root.walk() if not node.question]

    left, right = opening(f"Each box in the picture is a leaf of the tree, which has {len(leaves)} so far.")
    with left:
        ground.show(boxes(root.boxes(plane.limits)))
    with right:
        training, test = plane.scores(root.supports)
        scores(training, test)
        if not wide:
            _diagram(root, plane.classes, ground.case)
        worked([("The new case:", story(root, ground.case, plane.classes)), *_progress(growth, criterion)])
        if wide:
            say("The tree has outgrown this space, so it is drawn below.", "caption")
    if wide:
        _diagram(root, plane.classes, ground.case)
    _rules(root, plane.classes)
    wrong = [leaf.counts.sum() - leaf.counts.max() for leaf in leaves]
    ending(
        "After one split, each side is a smaller problem of the same kind, so the tree splits again. Each leaf is a "
        "rectangle in the picture and one if-then rule. A tree that goes on until every leaf is pure builds rectangles "
        "around single noisy rows, which is called overfitting.",
        "Add splits until the training accuracy is 100%. Did the test accuracy follow? Then lower the purity to 85% "
        "and see which leaves go.",
        "Use only the counts in the leaves: how many training rows does this tree get wrong?",
        f"Each leaf is wrong on the rows outside its largest class: {' + '.join(map(str, wrong))} = {sum(wrong)} of "
        f"{training.rows}.",
    )


def _case(example: Example) -> np.ndarray:
    values: list[object] = []
    for name, column, first in zip(example.attributes, example.rows.T, example.case, strict=True):
        if isinstance(first, int):
            values.append(slider(f"Case: {name}", name.lower(), 17, 80, first, "In years."))
        else:
            unseen = example.unseen.get(name)
            hint = f'No row of the table has "{unseen}".' if unseen else None
            options = [*dict.fromkeys(column), *filter(None, [unseen])]
            values.append(menu(name if values else f"Case: {name}", name.lower(), options, first, hint, width=100))
    return np.array(values, dtype=object)


def categories() -> None:
    with row("top"):
        example = EXAMPLES[switch("Table", "example", list(EXAMPLES), "Two small invented tables.")]
        splits = counter("Splits", "questions", 5, 2, _SPLITS)
        purity, criterion = _purity(), _criterion()
    growth = grow(example.tree(criterion), criterion, splits, purity)
    root, classes = growth.root, example.classes
    if predicting():
        left, right = st.columns(2)
        with left:
            ask_first(f"{example.about} Which column should a tree ask about first?")
        with right:
            table(example.frame, "example_table", row_height=24)
        return

    left, right = st.columns(2)
    with left:
        asks = f"asks first about {root.question.name}, which gains most" if root.question else "has asked nothing yet"
        say(f"The tree {asks}.", "verdict")
        with st.container(horizontal=True, gap="xsmall"):
            case = _case(example)
        _diagram(root, classes, case)
        worked([("The new case:", story(root, case, classes)), *_progress(growth, criterion)])
    with right:
        hint = "Each row is judged by a tree grown on the other rows."
        training = Score.of(root.supports(example.rows), example.labels)
        scores(training, leave_one_out(example, criterion, splits, purity), "Leave-one-out accuracy", hint)
        say(example.about, "caption")
        table(example.frame, "example_table", row_height=24)
    node = growth.order[-1] if growth.order else root
    where = " and ".join(dict(root.walk())[node])
    st.subheader(f"Which attribute to ask about {f'where {where}' if where else 'first'}?", anchor=False)
    gains = example.gains(root, node, criterion)
    table(gains, "gain_of_each_attribute", {criterion.gain_label: "The impurity before, less the impurity after."})
    worked([(f"{criterion.label} before:", criterion.working(node.counts))])
    _rules(root, classes)
    end = root.path(case)[-1]
    name, unseen = next(iter(example.unseen.items()))
    ending(
        "An attribute with categories gets one branch for each, and the gain is worked out as before, over all the "
        "branches. A category that no training row had has no branch, so a case with it stops at that question and "
        "takes the largest class there.",
        f'Start from no splits and predict each next one from the table. Then set {name} to "{unseen}", which no row '
        "has. Where does the case stop?",
        f"The new case ends among {end.counts[0]} “{classes[0]}” and {end.counts[1]} “{classes[1]}”. What is the "
        f"impurity ({criterion.label}) there?",
        criterion.working(end.counts) + ".",
    )
