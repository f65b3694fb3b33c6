"""The decision templates that a study's splits learned."""

from collections.abc import Sequence

import numpy as np

from fusion_core.analysis.models import Decider, Model
from fusion_core.analysis.results import Results
from fusion_core.fusion.rules import RULES

MOST_PICTURED = 16


def template_model(members: Sequence[Model], rule: str = "dt_euclidean", crisp: bool = False) -> Model:
    """A template rule on all of a study's members, whether or not it is one of the study's models."""
    label = RULES[rule].label + (", crisp" if crisp else "")
    return Model(rule, label, "fusion", tuple(member.key for member in members), rule, crisp)


def templates_of(decider: Decider) -> np.ndarray:
    """The templates ``[true class, members, classes]`` that a template rule learned."""
    assert decider.rule is not None
    return decider.rule.learned


def separations(templates: np.ndarray) -> np.ndarray:
    """How much more support each member gives each class when it is true than when it is not ``[members, classes]``."""
    own = np.einsum("kmk->mk", templates)
    return own - (templates.sum(axis=0) - own) / (len(templates) - 1)


def clearest_members(templates: np.ndarray, most: int = MOST_PICTURED) -> np.ndarray:
    """The positions of the members that separate the classes most, in the pool's order."""
    return np.sort(np.argsort(-separations(templates).mean(axis=1), kind="stable")[:most])


def mean_templates(results: Results, crisp: bool = False) -> np.ndarray:
    """The mean over the splits of the templates learned in each."""
    deciders = results.evaluation.held_out(template_model(results.members, crisp=crisp)).deciders
    return np.mean([templates_of(decider) for decider in deciders], axis=0)
