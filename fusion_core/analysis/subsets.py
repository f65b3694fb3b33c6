"""Scoring many subsets of a pool at once. A subset is a row of a boolean mask ``[subsets, members]``."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from fusion_core.fusion.rule import Pooled
from fusion_core.fusion.rules import RULES, FittedRule
from fusion_core.fusion.supports import decide
from fusion_core.metrics.measures import MEASURES, Counts

_BATCH_CELLS = 150_000  # subsets × rows × classes at a time: small enough to stay in the processor's cache


def subsets_of(members: int, sizes: Iterable[int]) -> np.ndarray:
    """Every subset of the given sizes, the smaller first."""
    chosen = [subset for size in sizes for subset in combinations(range(members), size)]
    masks = np.zeros((len(chosen), members), dtype=bool)
    for mask, subset in zip(masks, chosen, strict=True):
        mask[list(subset)] = True
    return masks


@dataclass(frozen=True, eq=False)
class Part:
    """Profiles that a rule learns from, and profiles on which it is judged, each with its labels."""

    train: np.ndarray
    train_labels: np.ndarray
    test: np.ndarray
    test_labels: np.ndarray

    def scorer(self, key: str, crisp: bool) -> Callable[[np.ndarray], np.ndarray]:
        """A function from masks to supports ``[subsets, rows, classes]``."""
        combine = RULES[key].combine
        if isinstance(combine, Pooled):
            fitted = FittedRule.fit(key, self.train, self.train_labels, crisp)
            terms = combine.terms(fitted.sees(self.test), fitted.learned)
            return lambda masks: combine.subsets(terms, masks, fitted.learned)
        return lambda masks: np.stack(
            [
                FittedRule.fit(key, self.train[:, mask], self.train_labels, crisp).supports(self.test[:, mask])
                for mask in masks
            ]
        )


@dataclass(frozen=True, eq=False)
class Trial:
    """One rule on many subsets, judged by one measure over ``parts``, which are the folds of one repeat."""

    parts: Sequence[Part]
    rule: str
    masks: np.ndarray
    measure: str
    pooled: bool
    crisp: bool

    def run(self) -> np.ndarray:
        measure, rule = MEASURES[self.measure], RULES[self.rule]
        scorers = [part.scorer(self.rule, self.crisp) for part in self.parts]
        truths = [part.test_labels for part in self.parts]
        truth, classes = np.concatenate(truths), self.parts[0].test.shape[-1]
        batch, values = max(1, _BATCH_CELLS // (len(truth) * classes)), []
        for start in range(0, len(self.masks), batch):
            supports = [scorer(self.masks[start : start + batch]) for scorer in scorers]
            if measure.of_scores is None:
                predicted = np.concatenate([decide(part) for part in supports], axis=1)
                values.append(measure.overall(Counts.of(truth, predicted, classes)))
            elif self.pooled:
                values.append(measure.of_scores(rule.scores(np.concatenate(supports, axis=1)), truth))
            else:
                folds = zip(supports, truths, strict=True)
                values.append(np.mean([measure.of_scores(rule.scores(part), labels) for part, labels in folds], axis=0))
        return np.concatenate(values)


# From masks to the value of each rule on each: [subsets, rules].
Judge = Callable[[np.ndarray], np.ndarray]


def explore(judge: Judge, members: int, greedy: bool) -> tuple[np.ndarray, np.ndarray]:
    """The masks tried and their values: all of them, or those met by adding the best next member again and again."""
    if not greedy:
        masks = subsets_of(members, range(1, members + 1))
        return masks, judge(masks)
    chosen, tried, values = np.zeros(members, dtype=bool), [], []
    while not chosen.all():
        tried.append(chosen | np.eye(members, dtype=bool)[~chosen])
        values.append(judge(tried[-1]))
        chosen = tried[-1][best_of(values[-1])[0]]
    return np.concatenate(tried), np.concatenate(values)


def best_of(values: np.ndarray) -> tuple[int, int]:
    """The subset and the rule with the highest value. Of equals the first wins, which is the smallest subset."""
    subset, rule = np.unravel_index(np.argmax(np.nan_to_num(values, nan=-np.inf).round(12)), values.shape)
    return int(subset), int(rule)
