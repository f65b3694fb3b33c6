"""A decision tree that is revealed one split at a time, read as rules, and followed by a case."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from fusion_core.fusion.supports import decide, normalise
from fusion_core.fusion.working import short
from fusion_core.training.members import Member
from fusion_lab.lessons.shared.plane import Plane
from fusion_lab.lessons.trees.impurity import Criterion
from fusion_lab.text.phrases import weighted_count

MOST_SPLITS = 20
_ALL_FIGURES = 15


@dataclass(frozen=True)
class Fork:
    """A test of one column: against a ``cut``, or with one branch for each of its ``categories``."""

    column: int
    name: str
    cut: float = np.nan
    categories: tuple[str, ...] = ()

    @property
    def answers(self) -> tuple[str, ...]:
        return self.categories or tuple(f"{sign} {short(self.cut, _ALL_FIGURES)}" for sign in "≤>")

    @property
    def conditions(self) -> list[str]:
        return [f"{self.name} {'is ' if self.categories else ''}{answer}" for answer in self.answers]

    def branches(self, rows: np.ndarray) -> np.ndarray:
        """The branch that each row takes, or -1 for a category that has none."""
        values = rows[:, self.column]
        if self.categories:
            return np.array([self.categories.index(value) if value in self.categories else -1 for value in values], int)
        return (values > self.cut).astype(int)


@dataclass(frozen=True, eq=False)
class Node:
    """The training rows that reach a node, counted by class. A leaf has no question."""

    counts: np.ndarray
    question: Fork | None = None
    children: tuple["Node", ...] = ()

    @property
    def label(self) -> int:
        return int(decide(self.counts))

    @property
    def purity(self) -> float:
        return float(self.counts.max() / self.counts.sum())

    @property
    def child_counts(self) -> np.ndarray:
        return np.array([child.counts for child in self.children])

    def walk(self, conditions: tuple[str, ...] = ()) -> Iterator[tuple["Node", tuple[str, ...]]]:
        """Every node from this one down, with the conditions that lead to it."""
        yield self, conditions
        if self.question:
            for child, condition in zip(self.children, self.question.conditions, strict=True):
                yield from child.walk((*conditions, condition))

    def supports(self, rows: np.ndarray) -> np.ndarray:
        """Class shares of the node where each row stops: a leaf, or a question that has no branch for it."""
        shares = np.tile(normalise(self.counts.astype(float)), (len(rows), 1))
        if self.question:
            branches = self.question.branches(rows)
            for index, child in enumerate(self.children):
                shares[branches == index] = child.supports(rows[branches == index])
        return shares

    def path(self, case: np.ndarray) -> list["Node"]:
        branch = self.question.branches(case[None])[0] if self.question else -1
        return [self, *(self.children[branch].path(case) if branch >= 0 else [])]

    def boxes(self, limits: np.ndarray) -> Iterator[tuple[np.ndarray, int]]:
        """Each leaf's rectangle ``[axis, low and high]`` and class, for a tree of cuts."""
        if not self.question:
            yield limits, self.label
            return
        for side, child in enumerate(self.children):
            part = limits.copy()
            part[self.question.column, 1 - side] = self.question.cut
            yield from child.boxes(part)


@dataclass(frozen=True, eq=False)
class Growth:
    """A tree after some splits. ``order`` lists the nodes as they were split; ``finished`` if none is left to split."""

    root: Node
    order: tuple[Node, ...]
    finished: bool


def grow(full: Node, criterion: Criterion, splits: int, purity: float) -> Growth:
    """Make up to ``splits`` of a full tree's splits, always the one that removes most impurity.

    A node stays a leaf once the share of its largest class reaches ``purity``.
    """
    chosen: list[Node] = []
    waiting = [full]
    while (waiting := [node for node in waiting if node.question and node.purity < purity]) and len(chosen) < splits:
        chosen.append(max(waiting, key=lambda node: node.counts.sum() * float(criterion.gain(node.child_counts))))
        waiting.remove(chosen[-1])
        waiting += chosen[-1].children
    copies: dict[Node, Node] = {}

    def pruned(node: Node) -> Node:
        copies[node] = (
            replace(node, children=tuple(map(pruned, node.children))) if node in chosen else Node(node.counts)
        )
        return copies[node]

    return Growth(pruned(full), tuple(copies[node] for node in chosen), not waiting)


def cut_between(low: float, high: float) -> float:
    """The midpoint, rounded as far as keeps it between the two, so that a rule as it is written is the rule in use.

    >>> cut_between(0.123456, 0.2), cut_between(2021, 2022)
    (0.1617, 2021.5)
    """
    roundings = (float(short((low + high) / 2, figures)) for figures in range(4, _ALL_FIGURES + 1))
    return next((cut for cut in roundings if low < cut < high), low)


def plane_tree(plane: Plane, criterion: Criterion) -> Node:
    """The full tree that the base classifier grows on a plane, with its cuts in the plane's own units."""
    member = Member("tree", {"criterion": criterion.key, "depth": MOST_SPLITS + 1, "leaf": 1})
    scaled = plane.scaler.transform(plane.train)
    model: Any = member.estimator(scaled.shape).fit(scaled, plane.train_labels)
    fitted, reaches = model.tree_, model.decision_path(scaled).toarray().T > 0

    def node(index: int) -> Node:
        counts = np.bincount(plane.train_labels[reaches[index]], minlength=len(plane.classes))
        left, right, column = fitted.children_left[index], fitted.children_right[index], int(fitted.feature[index])
        if left < 0:
            return Node(counts)
        cut = cut_between(plane.train[reaches[left], column].max(), plane.train[reaches[right], column].min())
        return Node(counts, Fork(column, plane.axes[column], cut), (node(left), node(right)))

    return node(0)


def rules(root: Node, classes: Sequence[str]) -> pd.DataFrame:
    """One if-then rule for each leaf."""
    leaves = [
        (" and ".join(conditions) or "always", classes[node.label], f"{node.counts.max()} of {node.counts.sum()}")
        for node, conditions in root.walk()
        if not node.question
    ]
    return pd.DataFrame(leaves, columns=["If", "Then", "Training rows right"])


def story(root: Node, case: np.ndarray, classes: Sequence[str]) -> str:
    """The way that a case takes down the tree, in words."""
    end = root.path(case)[-1]
    steps = list(dict(root.walk())[end])
    if end.question:
        steps.append(f"{end.question.name} is {case[end.question.column]}, which has no branch, so it stops here")
    tie = ", a tie that goes to the first class" if (end.counts == end.counts.max()).sum() > 1 else ""
    there = f"{end.counts.max()} of the {weighted_count(end.counts.sum(), 'training row')} there"
    verdict = f"{classes[end.label]} ({there}{tie})"
    return " → ".join([*steps, verdict])
