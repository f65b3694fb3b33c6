"""Decision Templates (Kuncheva, Bezdek and Duin, 2001) and Dempster-Shafer combination (Rogova, 1994).

In the formulas ``a`` is a cell of the decision profile and ``b`` the matching cell of a class's template.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from fusion_core.findings import FusionError
from fusion_core.fusion.examples import Examples
from fusion_core.fusion.rule import Pooled, Rule, joined
from fusion_core.fusion.supports import normalise, softmax
from fusion_core.fusion.working import as_share, printed

Cell = Callable[[np.ndarray, np.ndarray], np.ndarray]


def fit_templates(examples: Examples) -> np.ndarray:
    """The mean profile of each class ``[true class, members, classes]``, over the rows where a member is available."""
    cohort, templates = examples.cohort, []
    for k, total in enumerate(cohort.totals):
        if not total:
            raise FusionError(f"Class {k} has no training rows, so it has no template. Give rows of every class.")
        profiles = examples.profiles[cohort.labels == k]
        if examples.available is None and cohort.weights is None:
            templates.append(profiles.mean(axis=0))
            continue
        heard = examples.heard[cohort.labels == k][:, :, None]
        unheard, totals = np.tile(cohort.shares, (profiles.shape[1], 1)), heard.sum(axis=0)
        templates.append(np.divide((heard * profiles).sum(axis=0), totals, out=unheard, where=totals > 0))
    return np.stack(templates)


_LEARNING: dict[str, Any] = {
    "fit": fit_templates,
    "among": lambda templates, kept: templates[:, kept],
    "templates": True,
}


def _by_member(cell: Cell, pool: np.ufunc, profiles: np.ndarray, templates: np.ndarray) -> np.ndarray:
    """``cell`` pooled along each member's row, for every template: ``[rows, members, templates]``."""
    columns = np.ascontiguousarray(profiles.transpose(2, 1, 0))  # rows last: numpy is slow along short axes
    return np.stack([pool.reduce(cell(columns, template.T[:, :, None]), axis=0) for template in templates]).T


def _template_rule(key: str, name: str, explanation: str, combine: Any, working: Any, **traits: Any) -> Rule:
    return Rule(key, f"Templates ({name})", explanation, combine, working, **_LEARNING, **traits)


def _cellwise(
    key: str, name: str, idea: str, formula: str, cell: Cell, how: str, distance: bool, **traits: Any
) -> Rule:
    """A similarity that is the mean, max or min of ``cell``, or 1 minus that where ``cell`` is a distance."""
    pool: np.ufunc = {"mean": np.add, "max": np.maximum, "min": np.minimum}[how]
    lead = "1 − " if distance else ""

    def finish(pooled: np.ndarray, size: Any, templates: np.ndarray) -> np.ndarray:
        value = pooled / (size * len(templates)) if pool is np.add else pooled
        return 1 - value if distance else value

    def working(profile: np.ndarray, templates: np.ndarray, k: int) -> str:
        cells = cell(profile, templates[k]).ravel()
        summary = np.mean if pool is np.add else pool.reduce
        texts = printed(cells, lambda values: 1 - summary(values) if distance else summary(values))
        sums = f"({' + '.join(texts)}) / {len(cells)}" if pool is np.add else f"{how}({', '.join(texts)})"
        return f"{lead}{how} of {formula} = {lead}{sums}"

    combine = Pooled(lambda profiles, templates: _by_member(cell, pool, profiles, templates), pool, finish)
    explanation = f"The class whose typical profile is nearest wins, by {idea}: {lead}{how} of {formula}."
    return _template_rule(key, name, explanation, combine, working, **traits)


def _overlap(key: str, name: str, formula: str, whole: Cell) -> Rule:
    """A similarity that is the overlap of profile and template, as a share of ``whole``."""

    def combine(profiles: np.ndarray, templates: np.ndarray) -> np.ndarray:
        shared, total = (_by_member(cell, np.add, profiles, templates).sum(axis=1) for cell in (np.minimum, whole))
        return shared / total

    def working(profile: np.ndarray, templates: np.ndarray, k: int) -> str:
        shared, total = np.minimum(profile, templates[k]).ravel(), whole(profile, templates[k]).ravel()
        *parts, below = printed([*shared, total.sum()], lambda values: values[:-1].sum() / values[-1])
        return f"sum of min(a, b) / sum of {formula} = ({' + '.join(parts)}) / {below}"

    explanation = f"The class whose typical profile overlaps most wins: sum of min(a, b) / sum of {formula}."
    return _template_rule(key, name, explanation, combine, working, same_labels_as="dt_s2")


def _squared(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return (a - b) ** 2


def _gap(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.abs(a - b)


def _excess(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.maximum(0, a - b)


def _implied(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.maximum(1 - a, b)


def _either_only(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.maximum(np.minimum(a, 1 - b), np.minimum(1 - a, b))


def proximities(profiles: np.ndarray, templates: np.ndarray) -> np.ndarray:
    """How near each member's row is to its row in each template, as shares: ``[rows, members, templates]``."""
    return normalise(1 / (1 + _by_member(_squared, np.add, profiles, templates)))


def beliefs(profiles: np.ndarray, templates: np.ndarray) -> np.ndarray:
    """Each member's belief in each class: ``[rows, members, classes]``."""
    near = proximities(profiles, templates)
    others = (1 - near).prod(axis=-1, keepdims=True) / (1 - near)
    return near * others / (1 - near * (1 - others))


def _belief_working(profile: np.ndarray, templates: np.ndarray, k: int) -> str:
    near, belief = proximities(profile[None], templates)[0], beliefs(profile[None], templates)[0]
    share, show = as_share(belief.prod(axis=0), k)
    factors = " × ".join(printed(belief[:, k], np.prod, show))
    return f"proximities {joined(near[:, k], ', ')} give beliefs {factors} = {share}"


TEMPLATE_RULES = (
    _cellwise("dt_euclidean", "Euclidean", "squared distance", "(a − b)²", _squared, "mean", True, default=True),
    _overlap("dt_s1", "S1", "max(a, b)", np.maximum),
    _cellwise("dt_s2", "S2", "absolute distance", "|a − b|", _gap, "mean", True),
    _cellwise("dt_s3", "S3", "symmetric difference", "max(min(a, 1 − b), min(1 − a, b))", _either_only, "mean", True),
    _cellwise("dt_s4", "S4", "the largest gap in any one cell", "|a − b|", _gap, "max", True),
    _overlap("dt_i1", "I1", "a", lambda a, b: a),
    _cellwise("dt_i2", "I2", "inclusion", "max(0, a − b)", _excess, "mean", True, same_labels_as="dt_s2"),
    _cellwise("dt_i3", "I3", "implication", "max(1 − a, b)", _implied, "mean", False),
    _cellwise("dt_i4", "I4", "the largest excess in any one cell", "max(0, a − b)", _excess, "max", True),
    _cellwise("dt_i5", "I5", "the weakest implication in any one cell", "max(1 − a, b)", _implied, "min", False),
    _cellwise("dt_c", "C", "the strongest agreement in any one cell", "min(a, b)", np.minimum, "max", False),
    Rule(
        "dempster_shafer",
        "Dempster-Shafer",
        "Each classifier's nearness to the templates becomes a degree of belief, and the beliefs are multiplied. "
        "A proximity p is 1 / (1 + squared distance), as a share over the templates. Its belief is "
        "p × q / (1 − p × (1 − q)), where q multiplies 1 − p over the other templates.",
        Pooled(
            lambda profiles, templates: np.log(beliefs(profiles, templates)),
            finish=lambda pooled, size, _: softmax(pooled),
        ),
        _belief_working,
        **_LEARNING,
    ),
)
