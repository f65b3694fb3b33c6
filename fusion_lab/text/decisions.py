"""One row's decision laid out for a reader: its profile, and what each model made of it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fusion_core.analysis.models import Decider, Model, Threshold, apply_cut
from fusion_core.analysis.results import Results, heard_rows
from fusion_core.fusion.supports import decide, tied
from fusion_core.profiles import Opinions


class Trusted(NamedTuple):
    """Why a dynamic rule gave each member its weight: on which neighbours it was right, and on which it answered.

    Both are ``[members, neighbours]``, nearest first.
    """

    members: tuple[str, ...]
    right: np.ndarray
    heard: np.ndarray
    weights: np.ndarray


@dataclass(frozen=True, eq=False)
class Decision:
    """What one model made of one profile. ``label`` follows the threshold in force; ``winner`` has most support.

    ``profile`` holds its own members' supports, to be shown: NaN where one abstained. ``cut`` is the risk threshold.
    """

    model: Model
    profile: np.ndarray
    supports: np.ndarray
    risks: np.ndarray
    winner: int
    label: int
    tie: bool
    working: list[str]
    cut: float | None = None
    trust: Trusted | None = None

    @classmethod
    def of(cls, decider: Decider, row: Opinions, threshold: Threshold) -> "Decision":
        """``row`` holds the whole pool's opinions on one row."""
        rule, own = decider.rule, row.of_members(decider.positions)
        profile = own.profiles[0]
        kept = np.ones(len(profile), dtype=bool) if own.available is None else own.available[0]
        supports = decider.supports(row)
        risks, winner = decider.risks(decider.scores(supports), row), int(decide(supports)[0])
        cut = None if threshold.mode == "own" else decider.cut(threshold)
        label = winner if cut is None else int(apply_cut(risks, cut)[0])
        shown = np.where(kept[:, None], rule.sees(profile) if rule else profile, np.nan)
        working = rule.working(profile, None if kept.all() else kept, row.neighbours) if rule else []
        trust = None
        if rule and rule.rule.trust and row.neighbours is not None:
            right, heard = (part[row.neighbours[0]].T > 0 for part in (rule.learned.right, rule.learned.heard))
            trust = Trusted(
                decider.chosen.members, right, heard, rule.trust(own.profiles, own.available, row.neighbours)[0]
            )
        tie = bool(tied(supports)[0])
        return cls(decider.model, shown, supports[0], risks[0], winner, label, tie, working, cut, trust)


class HeldOutRow:
    """One tested row of one repeat. ``row`` is its position in the dataset. ``truth`` is None if it was censored."""

    def __init__(self, results: Results, repeat: int, row: int) -> None:
        evaluation, self._results = results.evaluation, results
        at = evaluation.repeats[repeat]
        place = at.start + int(np.flatnonzero(evaluation.rows[at] == row)[0])
        self._split = int(evaluation.split_of[place])
        self.truth = int(evaluation.truth[place]) if evaluation.tested.known[place] else None
        split, place = evaluation.profiles.splits[self._split], place - evaluation.folds[self._split].start
        self.fold, self.opinions = split.layout.fold, split.opinions.of_rows([place])

    def decider(self, model: Model) -> Decider:
        return self._results.evaluation.held_out(model).deciders[self._split]

    def decision(self, model: Model) -> Decision:
        return Decision.of(self.decider(model), self.opinions, self._results.threshold)


def tested_rows(results: Results, repeat: int) -> tuple[np.ndarray, np.ndarray]:
    """The positions in the dataset of one repeat's rows, in order, and on which of them the members disagree."""
    evaluation = results.evaluation
    at = evaluation.repeats[repeat]
    votes = np.stack([results.predicted(member.key)[at] for member in results.members])
    available = np.stack([heard_rows(results, member.key)[at] for member in results.members])
    disputed = votes.max(axis=0, where=available, initial=0) > votes.min(
        axis=0, where=available, initial=evaluation.classes
    )
    order = np.argsort(evaluation.rows[at], kind="stable")
    return evaluation.rows[at][order], disputed[order]
