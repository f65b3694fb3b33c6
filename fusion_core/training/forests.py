"""scikit-learn's forests, to the last digit, without the checks that it repeats for every tree.

On a table of a few hundred rows those take three quarters of the time.
"""

from functools import cache
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier


class Forest(ClassifierMixin, BaseEstimator):
    """Calls scikit-learn's private tree builder, so get one from ``forest``. ``extra`` draws the cuts at random."""

    def __init__(self, trees: int, leaf: int, extra: bool, random_state: int = 0, oob_score: Any = False) -> None:
        self.trees, self.leaf, self.extra = trees, leaf, extra
        self.random_state, self.oob_score = random_state, oob_score

    def fit(self, X: np.ndarray, y: np.ndarray, sample_weight: np.ndarray | None = None) -> Self:
        from sklearn.tree import _criterion, _splitter, _tree

        self.classes_, numbers = np.unique(y, return_inverse=True)
        values, labels = np.asarray(X, dtype=np.float32), numbers.astype(float)[:, None]
        (rows, columns), classes = values.shape, np.array([len(self.classes_)], dtype=np.intp)
        chances = None if sample_weight is None else sample_weight / sample_weight.sum()
        cutter = _splitter.RandomSplitter if self.extra else _splitter.BestSplitter
        random, sums, self.trees_ = np.random.RandomState(self.random_state), np.zeros((rows, *classes)), []
        left_out = np.zeros((rows, 1))
        for seed in [random.randint(2**31 - 1) for _ in range(self.trees)]:
            random.seed(seed)
            sample = random.randint(0, rows, rows) if chances is None else random.choice(rows, rows, p=chances)
            drawn = np.bincount(sample, minlength=rows).astype(float)
            random.seed(seed)
            splitter = cutter(_criterion.Gini(1, classes), int(np.sqrt(columns)), self.leaf, 0.0, random, None)
            tree = _tree.Tree(columns, classes, 1)
            self.trees_.append(tree)
            builder = _tree.DepthFirstTreeBuilder(splitter, 2 * self.leaf, self.leaf, 0.0, 2**31 - 1, 0.0)
            builder.build(tree, values, labels, drawn, None)
            if self.oob_score:
                undrawn = (drawn == 0)[:, None]
                sums += tree.predict(values) * undrawn
                left_out += undrawn
        self.oob_decision_function_ = sums / left_out.clip(min=1)
        return self

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        values = np.asarray(X, dtype=np.float32)
        return np.divide(sum(tree.predict(values) for tree in self.trees_), self.trees)


def forest(trees: int, leaf: int, extra: bool = False) -> Any:
    """A ``Forest``, or scikit-learn's own if the installed version grows its trees in another way."""
    return Forest(trees, leaf, extra) if _agrees(extra) else _usual(trees, leaf, extra)


def _usual(trees: int, leaf: int, extra: bool) -> Any:
    kind = ExtraTreesClassifier if extra else RandomForestClassifier
    return kind(trees, min_samples_leaf=leaf, bootstrap=True, random_state=0)


@cache
def _agrees(extra: bool) -> bool:
    random = np.random.default_rng(0)
    values, labels = random.normal(size=(60, 5)), random.integers(3, size=60)

    def supports(model: Any) -> list[np.ndarray]:
        return [model.fit(values, labels, weights).predict_proba(values) for weights in (None, np.arange(60.0))]

    try:
        return np.array_equal(supports(Forest(2, 2, extra)), supports(_usual(2, 2, extra)))
    except Exception:  # a private interface may change in any way
        return False
