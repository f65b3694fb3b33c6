"""Two small invented tables with categories, and the many-way trees that they give (Quinlan's ID3, 1986)."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
import pandas as pd

from fusion_lab.lessons.shared.plane import Score
from fusion_lab.lessons.trees.arithmetic import Fork, Node, grow
from fusion_lab.lessons.trees.impurity import Criterion, branch_counts, gain_curve


@dataclass(frozen=True, eq=False)
class Example:
    """A table whose last column is the outcome, with a first ``case`` and some categories that no row has."""

    about: str
    header: tuple[str, ...]
    records: tuple[tuple[str | int, ...], ...]
    classes: tuple[str, ...]
    case: tuple[str | int, ...]
    unseen: dict[str, str]

    @property
    def attributes(self) -> tuple[str, ...]:
        return self.header[:-1]

    @property
    def frame(self) -> pd.DataFrame:
        return pd.DataFrame(self.records, columns=self.header)

    @cached_property
    def rows(self) -> np.ndarray:
        return np.array(self.records, dtype=object)[:, :-1]

    @cached_property
    def labels(self) -> np.ndarray:
        return np.array([self.classes.index(str(record[-1])) for record in self.records])

    def splits(self, among: np.ndarray, criterion: Criterion) -> list[tuple[Fork, np.ndarray]]:
        """For each attribute that varies ``among`` some rows, its best question and the children's class counts."""
        rows, labels, found = self.rows[among], self.labels[among], []
        for column, name in enumerate(self.attributes):
            values = tuple(dict.fromkeys(rows[:, column]))
            if len(values) < 2:
                continue
            if isinstance(values[0], str):
                question = Fork(column, name, categories=values)
            else:
                curve = gain_curve(rows[:, column].astype(float), labels, criterion)
                question = Fork(column, name, curve["Cut"][curve["Gain"].idxmax()])
            counts = branch_counts(question.branches(rows), labels, len(question.answers), len(self.classes))
            found.append((question, counts))
        return found

    def tree(self, criterion: Criterion, among: np.ndarray | None = None) -> Node:
        """The full tree on some rows, or on all. Among equal gains the first attribute wins."""
        among = np.arange(len(self.records)) if among is None else among
        counts = np.bincount(self.labels[among], minlength=len(self.classes))
        if counts.max() == counts.sum() or not (splits := self.splits(among, criterion)):
            return Node(counts)
        question, _ = max(splits, key=lambda split: round(float(criterion.gain(split[1])), 12))
        branches = question.branches(self.rows[among])
        children = (self.tree(criterion, among[branches == index]) for index in range(len(question.answers)))
        return Node(counts, question, tuple(children))

    def gains(self, root: Node, node: Node, criterion: Criterion) -> pd.DataFrame:
        """What each attribute would gain at one node of a tree, the best first."""
        among = np.flatnonzero([node in root.path(row) for row in self.rows])
        lines = [
            (
                question.name,
                "; ".join(f"{a} ({', '.join(map(str, c))})" for a, c in zip(question.answers, counts, strict=True)),
                round(float(criterion.gain(counts)), 12),
            )
            for question, counts in self.splits(among, criterion)
        ]
        header = ["Attribute", f"Branches ({', '.join(self.classes)})", criterion.gain_label]
        return pd.DataFrame(sorted(lines, key=lambda line: -line[2]), columns=header)


@lru_cache(maxsize=256)
def leave_one_out(example: Example, criterion: Criterion, splits: int, purity: float) -> Score:
    """Each row judged by a tree grown on the others: a table this small has no rows to spare for a test."""
    everyone = np.arange(len(example.records))
    trees = (grow(example.tree(criterion, everyone[everyone != row]), criterion, splits, purity) for row in everyone)
    supports = [tree.root.supports(row[None])[0] for tree, row in zip(trees, example.rows, strict=True)]
    return Score.of(np.array(supports), example.labels)


EXAMPLES = {
    "Restaurant": Example(
        "Twelve invented visits to a restaurant. Will the customer wait for a table?",
        ("Crowd", "Hungry", "Weather", "Food", "Outcome"),
        (
            ("empty", "yes", "rain", "pizza", "leaves"),
            ("empty", "no", "dry", "curry", "leaves"),
            ("some", "yes", "dry", "pizza", "waits"),
            ("some", "no", "rain", "curry", "waits"),
            ("some", "no", "dry", "fish", "waits"),
            ("some", "yes", "dry", "fish", "waits"),
            ("full", "yes", "rain", "curry", "waits"),
            ("full", "yes", "rain", "pizza", "waits"),
            ("full", "yes", "dry", "curry", "leaves"),
            ("full", "no", "rain", "fish", "leaves"),
            ("full", "no", "dry", "pizza", "leaves"),
            ("full", "no", "rain", "curry", "leaves"),
        ),
        ("waits", "leaves"),
        ("full", "yes", "rain", "fish"),
        {"Crowd": "queue", "Weather": "snow", "Food": "tapas"},
    ),
    "Car insurance": Example(
        "Eleven invented drivers. Is the risk of a claim high or low?",
        ("Age", "Car", "Risk"),
        (
            (19, "family", "high"),
            (22, "family", "high"),
            (34, "family", "low"),
            (47, "family", "low"),
            (61, "family", "low"),
            (24, "sports", "high"),
            (38, "sports", "high"),
            (55, "sports", "high"),
            (21, "van", "low"),
            (42, "van", "low"),
            (58, "van", "low"),
        ),
        ("high", "low"),
        (25, "family"),
        {"Car": "camper"},
    ),
}
