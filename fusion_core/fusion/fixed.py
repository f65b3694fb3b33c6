"""Rules that need no training (Kuncheva, Combining Pattern Classifiers, 2004)."""

import numpy as np

from fusion_core.fusion.rule import Pooled, Rule, joined, per_member
from fusion_core.fusion.supports import harden
from fusion_core.fusion.working import printed

_LOG_OF_ZERO = -1e6  # finite, so that a mask's 0 cancels it, and low enough that its exponential is exactly 0


def _supports(profiles: np.ndarray, _: None) -> np.ndarray:
    return profiles


def _logs(profiles: np.ndarray, _: None) -> np.ndarray:
    return np.log(profiles, out=np.full_like(profiles, _LOG_OF_ZERO), where=profiles > 0)


def _trimmed(profiles: np.ndarray) -> np.ndarray:
    """Each class's supports in order, without the lowest and the highest fifth."""
    members = profiles.shape[-2]
    return np.sort(profiles, axis=-2)[..., members // 5 : members - members // 5, :]


def _borda_points(profiles: np.ndarray, _: None = None) -> np.ndarray:
    points = np.full_like(profiles, -0.5)
    for other in range(profiles.shape[-1]):
        points += (np.sign(profiles - profiles[..., [other]]) + 1) / 2
    return points


def _mean_of(values: np.ndarray) -> str:
    return f"({' + '.join(printed(values, np.mean))}) / {len(values)}"


FIXED_RULES = (
    Rule(
        "majority",
        "Majority vote",
        "Each classifier casts one vote, and the class with the most votes wins.",
        Pooled(lambda profiles, _: harden(profiles), finish=per_member),
        lambda profile, _, k: "votes " + _mean_of(harden(profile)[:, k]),
        coarse=True,
        default=True,
    ),
    Rule(
        "minimum",
        "Minimum",
        "A class is only as strong as its weakest support, so one zero vetoes it.",
        Pooled(_supports, np.minimum),
        lambda profile, _, k: f"min({', '.join(printed(profile[:, k], np.min))})",
        default=True,
    ),
    Rule(
        "maximum",
        "Maximum",
        "A class is as strong as its most confident supporter.",
        Pooled(_supports, np.maximum),
        lambda profile, _, k: f"max({', '.join(printed(profile[:, k], np.max))})",
        default=True,
    ),
    Rule(
        "average",
        "Average",
        "The mean of the classifiers' supports for each class.",
        Pooled(_supports, finish=per_member),
        lambda profile, _, k: _mean_of(profile[:, k]),
        default=True,
        probability=True,
    ),
    Rule(
        "product",
        "Product",
        "The supports are multiplied, as if the classifiers were independent; one zero vetoes a class.",
        Pooled(_logs, finish=lambda pooled, size, _: np.exp(pooled)),
        lambda profile, _, k: " × ".join(printed(profile[:, k], np.prod)),
        default=True,
    ),
    Rule(
        "median",
        "Median",
        "The middle support for each class, which one wild classifier cannot move.",
        lambda profiles, _: np.median(profiles, axis=1),
        lambda profile, _, k: f"middle of ({', '.join(printed(np.sort(profile[:, k]), np.median))})",
        probability=True,
    ),
    Rule(
        "trimmed_mean",
        "Trimmed mean",
        "The average after dropping the lowest and the highest fifth of the supports.",
        lambda profiles, _: _trimmed(profiles).mean(axis=1),
        lambda profile, _, k: f"drop {len(profile) // 5} at each end, then {_mean_of(_trimmed(profile)[:, k])}",
        probability=True,
    ),
    Rule(
        "borda",
        "Borda count",
        "Each classifier ranks the classes, and a class earns a point for every class ranked below it.",
        Pooled(_borda_points),
        lambda profile, _, k: "points " + joined(_borda_points(profile)[:, k], " + "),
        coarse=True,
    ),
)
