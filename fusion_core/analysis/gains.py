"""Does diversity buy accuracy? What each subset of a pool gains over its own best member, beside its diversity."""

from math import comb

import numpy as np
import pandas as pd

from fusion_core.analysis.results import Results
from fusion_core.analysis.search import HeldOutTrials, diversity_of
from fusion_core.analysis.subsets import subsets_of
from fusion_core.findings import FusionError
from fusion_core.fusion.rule import Pooled
from fusion_core.fusion.rules import find_rule

MOST_SUBSETS, MOST_REFITTED = 500, 60


def diversity_gains(
    results: Results, rule: str, size: int, diversity: str = "disagreement", measure: str = "auc"
) -> pd.DataFrame:
    """One row a subset of that size: ``members``, ``diversity``, the rule's ``value``, its ``best_member``'s, ``gain``.

    Of many subsets a seeded sample is taken. All figures are held out, so the best member's is a little optimistic.
    """
    members, trials = results.members, HeldOutTrials.of(results)
    if not 2 <= size <= len(members):
        raise FusionError(f"A subset has from 2 to {len(members)} of this study's base classifiers, not {size}.")
    quick = isinstance(find_rule(rule).combine, Pooled) and trials.tested.available is None
    masks = _some_subsets(len(members), size, MOST_SUBSETS if quick else MOST_REFITTED)

    def judged(key: str, subsets: np.ndarray) -> np.ndarray:
        return np.mean([trial.run() for trial in trials.of_rules([key], subsets, measure, False)], axis=0)

    values, alone = judged(rule, masks), judged("average", np.eye(len(members), dtype=bool))
    best = np.where(masks, np.nan_to_num(alone, nan=-np.inf), -np.inf).max(axis=1)
    labels = np.array([member.label for member in members], dtype=object)
    return pd.DataFrame(
        {
            "members": ["; ".join(labels[mask]) for mask in masks],
            "diversity": diversity_of(diversity, trials.by_repeat, masks),
            "value": values,
            "best_member": best,
            "gain": (values - best).round(12),
        }
    )


def _some_subsets(members: int, size: int, most: int) -> np.ndarray:
    if comb(members, size) <= most:
        return subsets_of(members, [size])
    drawn = np.random.default_rng(0).permuted(np.tile(np.arange(members) < size, (most, 1)), axis=1)
    return np.unique(drawn, axis=0)
