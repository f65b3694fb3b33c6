"""The area under the ROC curve, and its DeLong variance. Ties count half, and an area is never flipped."""

import numpy as np


def _placements(scores: np.ndarray, others: np.ndarray) -> np.ndarray:
    """For each score, the share of ``others`` that it beats."""
    ordered = np.sort(others)
    return (np.searchsorted(ordered, scores, "left") + np.searchsorted(ordered, scores, "right")) / (2 * len(others))


def binary_auc(scores: np.ndarray, positive: np.ndarray) -> float:
    """The chance that a positive row outscores a negative one; NaN unless there are both."""
    if positive.all() or not positive.any():
        return np.nan
    return float(_placements(scores[positive], scores[~positive]).mean())


def scored_classes(labels: np.ndarray, classes: int) -> list[int]:
    """The one-against-the-rest problems that ``labels`` can judge. Two classes make a single problem."""
    present = np.flatnonzero(np.bincount(labels, minlength=classes)).tolist()
    return [] if len(present) < 2 else [0] if classes == 2 else present


def auc(scores: np.ndarray, labels: np.ndarray) -> float:
    """The AUC of scores ``[rows, classes]``; with more than two, the mean of each present class against the rest."""
    areas = [binary_auc(scores[:, k], labels == k) for k in scored_classes(labels, scores.shape[1])]
    return sum(areas) / len(areas) if areas else np.nan


def many_aucs(scores: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The AUC of each of many models, from non-negative scores ``[models, rows, classes]``."""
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


def influence(scores: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Each row's pull on the AUC (DeLong, DeLong and Clarke-Pearson, 1988). Subtract two for a paired test."""
    problems = scored_classes(labels, scores.shape[1])
    pull = np.zeros(len(labels))
    for k in problems:
        positive = labels == k
        cases, controls = scores[positive, k], scores[~positive, k]
        above, below = _placements(cases, controls), 1 - _placements(controls, cases)
        pull[positive] += (above - above.mean()) / len(cases)
        pull[~positive] += (below - above.mean()) / len(controls)
    return pull / len(problems) if problems else pull + np.nan


def delong_variance(pull: np.ndarray, labels: np.ndarray, units: np.ndarray | None = None) -> float:
    """The variance of an AUC from its ``influence``. With ``units``, a patient's rows count as one observation."""
    sizes = np.bincount(labels)
    if (sizes == 1).any():
        return np.nan
    if units is None:
        return float(sum(size * pull[labels == k].var(ddof=1) for k, size in enumerate(sizes) if size))
    patients = np.count_nonzero(np.bincount(units))
    return float(patients / (patients - 1) * (np.bincount(units, pull) ** 2).sum()) if patients > 1 else np.nan
