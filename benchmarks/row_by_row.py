"""The template and Dempster-Shafer rules for one profile at a time, as a textbook gives them.

They are the peer in ``benchmarks.speed``, and an independent check in the tests. ``a`` is the profile and ``b`` a
class's template, both ``[members, classes]``.
"""

from collections.abc import Callable

import numpy as np

SIMILARITIES: dict[str, Callable[[np.ndarray, np.ndarray], float]] = {
    "dt_euclidean": lambda a, b: 1 - ((a - b) ** 2).mean(),
    "dt_s1": lambda a, b: np.minimum(a, b).sum() / np.maximum(a, b).sum(),
    "dt_s2": lambda a, b: 1 - np.abs(a - b).mean(),
    "dt_s3": lambda a, b: 1 - np.maximum(np.minimum(a, 1 - b), np.minimum(1 - a, b)).mean(),
    "dt_s4": lambda a, b: 1 - np.abs(a - b).max(),
    "dt_i1": lambda a, b: np.minimum(a, b).sum() / a.sum(),
    "dt_i2": lambda a, b: 1 - np.maximum(0, a - b).mean(),
    "dt_i3": lambda a, b: np.maximum(1 - a, b).mean(),
    "dt_i4": lambda a, b: 1 - np.maximum(0, a - b).max(),
    "dt_i5": lambda a, b: np.maximum(1 - a, b).min(),
    "dt_c": lambda a, b: np.minimum(a, b).max(),
}
KEYS = (*SIMILARITIES, "dempster_shafer")


def _dempster_shafer(profile: np.ndarray, templates: list[np.ndarray]) -> np.ndarray:
    support = np.ones(len(templates))
    for member, row in enumerate(profile):
        near = np.array([1 / (1 + ((template[member] - row) ** 2).sum()) for template in templates])
        near /= near.sum()
        others = (1 - near).prod() / (1 - near)
        support *= near * others / (1 - near * (1 - others))
    return support / support.sum()


def fuse_row_by_row(key: str, profiles: np.ndarray, train: np.ndarray, labels: np.ndarray) -> np.ndarray:
    templates = [train[labels == k].mean(axis=0) for k in range(train.shape[-1])]
    if key not in SIMILARITIES:
        return np.array([_dempster_shafer(profile, templates) for profile in profiles])
    return np.array([[SIMILARITIES[key](profile, template) for template in templates] for profile in profiles])
