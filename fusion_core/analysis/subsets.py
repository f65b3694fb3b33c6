"""Scoring many subsets of a pool at once. A subset is a row of a boolean mask ``[subsets, members]``."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from fusion_core.cohort import Cohort
from fusion_core.fusion.examples import Examples
from fusion_core.fusion.rule import Pooled
from fusion_core.fusion.rules import RULES, FittedRule
from fusion_core.fusion.supports import decide
from fusion_core.metrics.measures import MEASURES, Counts, mean_of_defined

_BATCH_CELLS = 150_000  # subsets × rows × classes at a time: small enough to stay in the processor's cache
_SIZES_TRIED = (1, 2, 3, 4, 5, 7, 9, 12, 15, 20, 30, 50)


def subsets_of(members: int, sizes: Iterable[int]) -> np.ndarray:
    """Every subset of the given sizes, the smaller first."""
    chosen = [subset for size in sizes for subset in combinations(range(members), size)]
    masks = np.zeros((len(chosen), members), dtype=bool)
    for mask, subset in zip(masks, chosen, strict=True):
        mask[list(subset)] = True
    return masks


@dataclass(frozen=True, eq=False)
class Part:
    """The examples that a rule learns from, and those on which it is judged."""

    train: Examples
    test: Examples

    def scorer(self, key: str, crisp: bool) -> Callable[[np.ndarray], np.ndarray]:
        """A function from masks to supports ``[subsets, rows, classes]``."""
        combine = RULES[key].combine
        if isinstance(combine, Pooled) and self.test.available is None:
            fitted = FittedRule.of(key, self.train, crisp)
            terms = combine.terms(fitted.sees(self.test.profiles), fitted.learned)
            return lambda masks: combine.subsets(terms, masks, fitted.learned)

        def refitted(mask: np.ndarray) -> np.ndarray:
            test = self.test.members(mask)
            return FittedRule.of(key, self.train.members(mask), crisp).supports(
                test.profiles, test.available, test.neighbours
            )

        return lambda masks: np.stack([refitted(mask) for mask in masks])


@dataclass(frozen=True, eq=False)
class Trial:
    """One rule on many subsets, judged by one measure over ``parts``, which are the folds of one repeat."""

    parts: Sequence[Part]
    rule: str
    masks: np.ndarray
    measure: str
    pooled: bool
    crisp: bool
    shares: np.ndarray | None = None  # what each fold's AUC counts for, where they are centres

    def run(self) -> np.ndarray:
        measure, rule = MEASURES[self.measure], RULES[self.rule]
        scorers = [part.scorer(self.rule, self.crisp) for part in self.parts]
        folds = [part.test.cohort for part in self.parts]
        weights = None if folds[0].weights is None else np.concatenate([fold.each for fold in folds])
        whole = Cohort(np.concatenate([fold.labels for fold in folds]), folds[0].classes, weights=weights)
        batch, values = max(1, _BATCH_CELLS // (len(whole) * whole.classes)), []
        for start in range(0, len(self.masks), batch):
            supports = [scorer(self.masks[start : start + batch]) for scorer in scorers]
            if measure.of_scores is None:
                predicted = np.concatenate([decide(part) for part in supports], axis=1)
                values.append(measure.overall(Counts.of(whole.labels, predicted, whole.classes, weights)))
            elif self.pooled:
                values.append(measure.scored(rule.scores(np.concatenate(supports, axis=1)), whole))
            else:
                by_fold = [measure.scored(rule.scores(part), fold) for part, fold in zip(supports, folds, strict=True)]
                values.append(mean_of_defined(np.array(by_fold), self.shares if measure.ranks else None))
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


def growing_subsets(examples: Examples) -> np.ndarray:
    """For a large pool: subsets of growing size, each adding whoever lowers the Brier score of the average most."""
    members = examples.profiles.shape[1]
    errors = (examples.profiles - examples.truth[:, None]) * np.sqrt(examples.cohort.each)[:, None, None]
    errors = errors.transpose(1, 0, 2).reshape(members, -1)
    products, chosen, masks = errors @ errors.T, np.zeros(members, dtype=bool), []
    for size in range(1, members + 1):
        chosen[np.argmin(np.where(chosen, np.inf, 2 * products @ chosen + products.diagonal()))] = True
        if size in _SIZES_TRIED or size == members:
            masks.append(chosen.copy())
    return np.array(masks)


def best_of(values: np.ndarray) -> tuple[int, int]:
    """The subset and the rule with the highest value. Of equals the first wins, which is the smallest subset."""
    subset, rule = np.unravel_index(np.argmax(np.nan_to_num(values, nan=-np.inf).round(12)), values.shape)
    return int(subset), int(rule)
