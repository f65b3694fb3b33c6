"""From supports to labels and scores. The class is always the last axis."""

import numpy as np

TIE_TOLERANCE = 1e-12
_NEARLY_ONE = 1 - 2**-30
_SPARE_BITS = np.uint64(2**10 - 1)  # the last 10 of a float's 52


def _tie_floor(supports: np.ndarray) -> np.ndarray:
    best = supports.max(axis=-1)
    return best - TIE_TOLERANCE * np.abs(best)


def decide(supports: np.ndarray) -> np.ndarray:
    """The class with the most support. A tie goes to the first, which is the positive one of two."""
    floor = _tie_floor(supports)
    labels = np.zeros(floor.shape, dtype=np.int16)
    undecided = np.ones(floor.shape, dtype=bool)
    for k in range(supports.shape[-1] - 1):
        undecided &= supports[..., k] < floor
        labels += undecided
    return labels


def tied(supports: np.ndarray) -> np.ndarray:
    """Where more than one class has the most support."""
    return (supports >= _tie_floor(supports)[..., None]).sum(axis=-1) > 1


def harden(profiles: np.ndarray) -> np.ndarray:
    """Crisp votes: 1 for each member's chosen class and 0 for the others."""
    return np.eye(profiles.shape[-1])[decide(profiles)]


def normalise(supports: np.ndarray) -> np.ndarray:
    """Supports scaled to sum to 1, or equal shares where every class has none."""
    total = supports.sum(axis=-1, keepdims=True)
    return np.divide(supports, total, out=np.full_like(supports, 1 / supports.shape[-1]), where=total != 0)


def settled(scores: np.ndarray) -> np.ndarray:
    """Scores rounded to about 13 digits, so that rounding error cannot rank one of two equal scores above the other.

    Scores very near 1 are left as they are, since all that tells them apart is in their last digits.
    """
    bits = scores.view(np.uint64) + _SPARE_BITS // 2
    bits &= ~_SPARE_BITS
    return np.where(scores < _NEARLY_ONE, bits.view(np.float64), scores)


def softmax(supports: np.ndarray) -> np.ndarray:
    """Shares that sum to 1, from supports on a logarithmic scale."""
    return normalise(np.exp(supports - supports.max(axis=-1, keepdims=True)))
