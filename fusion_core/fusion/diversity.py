"""How differently members fail (Kuncheva and Whitaker, 2003). What is 0/0 stays NaN and is left out of means."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from fusion_core.findings import FusionError, unknown

KAPPA_BANDS = ((0.40, "low agreement, so diverse"), (0.75, "fair to good agreement"), (np.inf, "strong agreement"))


@dataclass(frozen=True)
class Diversity:
    """One entry of the catalogue of diversity measures.

    A pairwise ``compute`` takes the counts both right, only the first right, only the second right and both wrong.
    A whole-pool one takes the number of members right on each row ``[..., rows]``, the pool's size ``[..., 1]``,
    and the function that takes a mean over the rows.
    """

    key: str
    label: str
    explanation: str
    formula: str
    more_diverse: Literal["lower", "higher"]
    limits: tuple[float, float]
    compute: Callable[..., np.ndarray]
    undefined_when: str = ""


def _ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    return top / np.where(bottom == 0, np.nan, bottom)


Mean = Callable[[np.ndarray], np.ndarray]


def _mean_over(each: np.ndarray) -> Mean:
    return lambda values: _ratio((values * each).sum(axis=-1), each.sum(axis=-1))


def _interrater(right: np.ndarray, size: np.ndarray, mean: Mean) -> np.ndarray:
    accuracy = mean(right / size)
    return 1 - _ratio(mean(right * (size - right) / (size * (size - 1))), accuracy * (1 - accuracy))


def _generalised(right: np.ndarray, size: np.ndarray, mean: Mean) -> np.ndarray:
    wrong = size - right
    return 1 - _ratio(mean(wrong * (wrong - 1) / (size * (size - 1))), mean(wrong / size))


def _coincident(right: np.ndarray, size: np.ndarray, mean: Mean) -> np.ndarray:
    failed = right < size
    return np.where(mean(failed) == 0, 0, _ratio(mean(failed * right / (size - 1)), mean(failed)))


_ONE_SIDED = "one of the pair is always right or always wrong"

PAIRWISE = {
    measure.key: measure
    for measure in (
        Diversity(
            "disagreement",
            "Disagreement",
            "The share of rows on which one is right and the other wrong.",
            "(b + c) / N",
            "higher",
            (0, 1),
            lambda a, b, c, d: _ratio(b + c, a + b + c + d),
        ),
        Diversity(
            "double_fault",
            "Double fault",
            "The share of rows on which both are wrong.",
            "d / N",
            "lower",
            (0, 1),
            lambda a, b, c, d: _ratio(d, a + b + c + d),
        ),
        Diversity(
            "q",
            "Q statistic",
            "Whether the two tend to be right on the same rows; exactly 1 or −1 as soon as one count is 0.",
            "(ad − bc) / (ad + bc)",
            "lower",
            (-1, 1),
            lambda a, b, c, d: _ratio(a * d - b * c, a * d + b * c),
            _ONE_SIDED,
        ),
        Diversity(
            "rho",
            "Correlation",
            "The correlation between one being right and the other being right.",
            "(ad − bc) / √((a + b)(c + d)(a + c)(b + d))",
            "lower",
            (-1, 1),
            lambda a, b, c, d: _ratio(a * d - b * c, np.sqrt((a + b) * (c + d) * (a + c) * (b + d))),
            _ONE_SIDED,
        ),
        Diversity(
            "kappa",
            "Kappa",
            "Agreement on right and wrong, beyond what chance would give.",
            "2(ad − bc) / ((a + b)(b + d) + (a + c)(c + d))",
            "lower",
            (-1, 1),
            lambda a, b, c, d: _ratio(2 * (a * d - b * c), (a + b) * (b + d) + (a + c) * (c + d)),
            "both are always right, or both always wrong",
        ),
    )
}

WHOLE_POOL = {
    measure.key: measure
    for measure in (
        Diversity(
            "entropy",
            "Entropy",
            "How evenly the classifiers split into right and wrong on a typical row.",
            "mean of min(l, L − l) / floor(L / 2)",
            "higher",
            (0, 1),
            lambda right, size, mean: mean(np.minimum(right, size - right) / (size // 2)),
        ),
        Diversity(
            "kohavi_wolpert",
            "Kohavi-Wolpert variance",
            "The variance of being right among the classifiers, on a typical row.",
            "mean of l(L − l) / L²",
            "higher",
            (0, 0.25),
            lambda right, size, mean: mean(right * (size - right) / size**2),
        ),
        Diversity(
            "interrater_kappa",
            "Inter-rater kappa",
            "Agreement of the whole pool on right and wrong, beyond chance.",
            "1 − mean of l(L − l) / (L(L − 1) p(1 − p))",
            "lower",
            (-1, 1),
            _interrater,
            "every classifier is always right, or always wrong",
        ),
        Diversity(
            "difficulty",
            "Difficulty",
            "How much rows differ in the share of classifiers that get them right.",
            "variance of l / L",
            "lower",
            (0, 0.25),
            lambda right, size, mean: mean((right / size - mean(right / size)[..., None]) ** 2),
        ),
        Diversity(
            "generalised_diversity",
            "Generalised diversity",
            "The chance that a second classifier is right where one has failed.",
            "1 − P(two fail) / P(one fails)",
            "higher",
            (0, 1),
            _generalised,
            "every classifier is always right",
        ),
        Diversity(
            "coincident_failure",
            "Coincident failure",
            "On rows where some classifier fails, the share of the others that are right.",
            "mean of l / (L − 1) over the rows with l < L",
            "higher",
            (0, 1),
            _coincident,
        ),
    )
}

DIVERSITY = PAIRWISE | WHOLE_POOL


def pair_counts(correct: np.ndarray, heard: np.ndarray | None = None) -> np.ndarray:
    """From right/wrong ``[rows, members]``, the counts a, b, c and d of every pair: ``[4, members, members]``.

    ``heard`` ``[rows, members]`` is each row's weight, or 0 where a member abstained.
    A pair counts the rows where both are available.
    """
    root = 1.0 if heard is None else np.sqrt(heard)
    right, wrong = correct * root, (1 - correct.astype(float)) * root
    return np.stack([right.T @ right, right.T @ wrong, wrong.T @ right, wrong.T @ wrong])


def mean_error(counts: np.ndarray) -> np.ndarray:
    """The mean error rate of each pair: the upright axis of the kappa-error diagram."""
    a, b, c, d = counts
    return _ratio(b + c + 2 * d, 2 * (a + b + c + d))


def kappa_band(kappa: float) -> str:
    if np.isnan(kappa):
        return "undefined"
    (low, diverse), (high, fair), (_, strong) = KAPPA_BANDS
    return diverse if kappa < low else fair if kappa <= high else strong


def subset_diversity(key: str, correct: np.ndarray, masks: np.ndarray, heard: np.ndarray | None = None) -> np.ndarray:
    """One measure for each subset in ``masks`` ``[subsets, members]``; NaN for a lone member.

    With ``heard``, as for ``pair_counts``, a whole-pool measure uses the rows on which the whole subset is available.
    """
    if key not in DIVERSITY:
        raise unknown("diversity measure", key, DIVERSITY)
    chosen = masks.astype(float)
    if key in PAIRWISE:
        values = PAIRWISE[key].compute(*pair_counts(correct, heard))
        counted = np.triu(~np.isnan(values), 1)
        total, pairs = ((chosen @ part * chosen).sum(axis=1) for part in (np.where(counted, values, 0), counted))
        return _ratio(total, pairs)
    patterns = correct.T.astype(float)
    size = chosen.sum(axis=1, keepdims=True)
    batch = max(1, 200_000 // len(correct))
    parts = []
    for some in (slice(at, at + batch) for at in range(0, len(masks), batch)):
        each = np.ones(len(correct)) if heard is None else heard.max(axis=1) * (chosen[some] @ (heard == 0).T == 0)
        parts.append(WHOLE_POOL[key].compute(chosen[some] @ patterns, size[some].clip(min=2), _mean_over(each)))
    return np.where(size[:, 0] < 2, np.nan, np.concatenate(parts))


def pool_key(key: str) -> str:
    """A measure's name in ``pool_diversity``, where pairwise measures are means over the pairs."""
    return f"mean_{key}" if key in PAIRWISE else key


def pool_diversity(correct: ArrayLike, heard: np.ndarray | None = None) -> dict[str, float]:
    """Every diversity measure of a pool, and the oracle's accuracy, from right/wrong ``[rows, members]``.

    ``heard`` ``[rows, members]`` is each row's weight, or 0 where a member abstained.

    >>> pool_diversity([[1, 1], [1, 0], [0, 1], [0, 0]])["mean_disagreement"]
    0.5
    """
    right = np.asarray(correct)
    if right.ndim != 2 or right.shape[0] < 1 or right.shape[1] < 2 or not np.isin(right, (0, 1)).all():
        raise FusionError("Diversity needs a [rows, members] table of 1 (right) and 0 (wrong), of two members or more.")
    everyone = np.ones((1, right.shape[1]), dtype=bool)
    values = {pool_key(key): float(subset_diversity(key, right, everyone, heard)[0]) for key in DIVERSITY}
    heard = np.ones(right.shape) if heard is None else heard
    return values | {"oracle_accuracy": float(_mean_over(heard.max(axis=1))((right * heard).any(axis=1)))}
