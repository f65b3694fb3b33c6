"""The area under the ROC curve, and its DeLong variance. Ties count half, and an area is never flipped.

With ``weights`` ``[rows]``, a pair of rows counts for the product of theirs, and a row of weight 0 is left out. With
the weights of follow-up, that is the AUC at the horizon of Uno et al. (2007).
"""

import numpy as np

from fusion_core.metrics.intervals import sum_variance


def _placements(scores: np.ndarray, others: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """For each score, the share of ``others`` that it beats. ``weights`` are theirs."""
    ordered = np.sort(others)
    below, up_to = np.searchsorted(ordered, scores, "left"), np.searchsorted(ordered, scores, "right")
    if weights is None:
        return (below + up_to) / (2 * len(others))
    reach = np.append(0, weights[np.argsort(others)].cumsum())
    return (reach[below] + reach[up_to]) / (2 * reach[-1])


def binary_auc(scores: np.ndarray, positive: np.ndarray, weights: np.ndarray | None = None) -> float:
    """The chance that a positive row outscores a negative one; NaN unless there are both."""
    if not scored_classes(positive.astype(int), 2, weights):
        return np.nan
    if weights is None:
        return float(_placements(scores[positive], scores[~positive]).mean())
    placements = _placements(scores[positive], scores[~positive], weights[~positive])
    return min(1.0, float(np.average(placements, weights=weights[positive])))


def scored_classes(labels: np.ndarray, classes: int, weights: np.ndarray | None = None) -> list[int]:
    """The one-against-the-rest problems that ``labels`` can judge. Two classes make a single problem."""
    present = np.flatnonzero(np.bincount(labels, weights, classes)).tolist()
    return [] if len(present) < 2 else [0] if classes == 2 else present


def auc(scores: np.ndarray, labels: np.ndarray, weights: np.ndarray | None = None) -> float:
    """The AUC of scores ``[rows, classes]``; with more than two, the mean of each present class against the rest."""
    areas = [binary_auc(scores[:, k], labels == k, weights) for k in scored_classes(labels, scores.shape[1], weights)]
    return sum(areas) / len(areas) if areas else np.nan


def many_aucs(scores: np.ndarray, labels: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """The AUC of each of many models, from non-negative scores ``[models, rows, classes]``."""
    if weights is not None:
        return np.array([auc(one, labels, weights) for one in scores])
    areas = [_rank_aucs(scores[..., k], labels == k) for k in scored_classes(labels, scores.shape[-1])]
    return np.mean(areas, axis=0) if areas else np.full(len(scores), np.nan)


def _rank_aucs(scores: np.ndarray, positive: np.ndarray) -> np.ndarray:
    # Non-negative floats sort like their bits. The class rides in a spare bit, which avoids a far slower argsort;
    # sorting once with each class last among equals counts ties as half.
    keys = np.ascontiguousarray(scores + 0.0).view(np.uint64) << np.uint64(1)
    places = np.arange(len(positive), dtype=float)
    wins = []
    for side in (positive, ~positive):
        ranked = np.sort(keys | side, axis=1) & np.uint64(1)
        wins.append(ranked.astype(float) @ places - side.sum() * (side.sum() - 1) / 2)
    return 0.5 + (wins[0] - wins[1]) / (2 * positive.sum() * (~positive).sum())


def auc_influence(scores: np.ndarray, labels: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """Each row's influence on the AUC (DeLong, DeLong and Clarke-Pearson, 1988). Subtract two for a paired test."""
    problems = scored_classes(labels, scores.shape[1], weights)
    influence, each = np.zeros(len(labels)), np.ones(len(labels)) if weights is None else weights
    for k in problems:
        positive = labels == k
        cases, controls = scores[positive, k], scores[~positive, k]
        above = _placements(cases, controls, None if weights is None else weights[~positive])
        below = 1 - _placements(controls, cases, None if weights is None else weights[positive])
        area = np.average(above, weights=each[positive])
        for side, placements in ((positive, above), (~positive, below)):
            influence[side] += (placements - area) * each[side] / each[side].sum()
    return influence / len(problems) if problems else influence + np.nan


def delong_variance(influence: np.ndarray, labels: np.ndarray, units: np.ndarray | None = None) -> float:
    """The variance of an AUC from its ``auc_influence``. With ``units``, a patient's rows count as one observation."""
    sizes = np.bincount(labels)
    if (sizes == 1).any():
        return np.nan
    if units is None:
        return float(sum(size * influence[labels == k].var(ddof=1) for k, size in enumerate(sizes) if size))
    return sum_variance(influence, units)
