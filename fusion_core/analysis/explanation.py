"""How one row was decided: its profile, the templates, and every rule's arithmetic."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from fusion_core.analysis.models import Decider, Model, Threshold, apply_cut
from fusion_core.analysis.results import Results
from fusion_core.fusion.rules import RULES
from fusion_core.fusion.supports import decide, tied


def template_model(members: Sequence[Model], rule: str = "dt_euclidean", crisp: bool = False) -> Model:
    """A template rule on all of a study's members, whether or not it is one of the study's models."""
    label = RULES[rule].label + ", crisp" * crisp
    return Model(rule, label, "fusion", tuple(member.key for member in members), rule, crisp)


def templates_of(decider: Decider) -> np.ndarray:
    """The templates ``[true class, members, classes]`` that a template rule learned."""
    assert decider.rule is not None
    return decider.rule.learned


def mean_templates(results: Results, crisp: bool = False) -> np.ndarray:
    """The mean over the splits of the templates learned in each."""
    deciders = results.evaluation.held_out(template_model(results.members, crisp=crisp)).deciders
    return np.mean([templates_of(decider) for decider in deciders], axis=0)


def template_table(results: Results, templates: np.ndarray) -> pd.DataFrame:
    """Templates as one row for each class and member."""
    index = pd.MultiIndex.from_product(
        [results.classes, [member.label for member in results.members]], names=["Template of", "Base classifier"]
    )
    columns = [f"Support for {name}" for name in results.classes]
    return pd.DataFrame(templates.reshape(len(index), -1), index, columns).reset_index()


@dataclass(frozen=True, eq=False)
class Decision:
    """What one fusion made of one profile. ``label`` follows the threshold in force; ``winner`` has most support."""

    model: Model
    profile: np.ndarray
    supports: np.ndarray
    risks: np.ndarray
    winner: int
    label: int
    tie: bool
    working: list[str]

    @classmethod
    def of(cls, decider: Decider, profile: np.ndarray, threshold: Threshold) -> "Decision":
        """``profile`` is ``[members, classes]`` of the whole pool."""
        assert decider.rule is not None
        supports, own = decider.supports(profile[None]), profile[decider.positions]
        risks, winner = decider.risks(decider.scores(supports)), int(decide(supports)[0])
        working = decider.rule.working(own)
        decision = cls(
            decider.model, decider.rule.sees(own), supports[0], risks[0], winner, winner, tied(supports)[0], working
        )
        if threshold.mode == "own":
            return decision
        return replace(decision, label=int(apply_cut(risks, decider.cut(threshold))[0]))


class HeldOutRow:
    """One tested row of one repeat. ``row`` is its position in the dataset."""

    def __init__(self, results: Results, repeat: int, row: int) -> None:
        evaluation, self._results = results.evaluation, results
        at = evaluation.repeats[repeat]
        place = at.start + int(np.flatnonzero(evaluation.rows[at] == row)[0])
        self._split, self.truth = int(evaluation.split_of[place]), int(evaluation.truth[place])
        split = evaluation.profiles.splits[self._split]
        self.fold, self._profile = split.layout.fold, split.held_out[place - evaluation.folds[self._split].start]

    def decider(self, model: Model) -> Decider:
        return self._results.evaluation.held_out(model).deciders[self._split]

    def decision(self, model: Model) -> Decision:
        return Decision.of(self.decider(model), self._profile, self._results.threshold)


def decision_table(decisions: Sequence[Decision], classes: Sequence[str], truth: int) -> pd.DataFrame:
    rows = [
        (
            item.model.label,
            classes[item.label] + " (tie)" * bool(item.tie),
            "right" if item.label == truth else "wrong",
            *item.supports,
        )
        for item in decisions
    ]
    return pd.DataFrame(
        rows, columns=["Fusion rule", "Decided", "Result", *(f"Support for {name}" for name in classes)]
    )
