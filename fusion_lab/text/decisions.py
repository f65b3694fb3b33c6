"""One row's decision laid out for a reader: its profile, and what each model made of it."""

from dataclasses import dataclass

import numpy as np

from fusion_core.analysis.models import Decider, Model, Threshold, apply_cut
from fusion_core.analysis.results import Results, heard_rows
from fusion_core.fusion.supports import decide, tied
from fusion_core.profiles import Opinions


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

    @classmethod
    def of(
        cls, decider: Decider, profile: np.ndarray, threshold: Threshold, available: np.ndarray | None = None
    ) -> "Decision":
        """``profile`` is ``[members, classes]`` of the whole pool, and ``available`` ``[members]``."""
        rule, own = decider.rule, profile[decider.positions]
        row = Opinions(profile[None], None if available is None else available[None])
        kept = np.ones(len(own), dtype=bool) if available is None else available[decider.positions]
        supports = decider.supports(row)
        risks, winner = decider.risks(decider.scores(supports), row), int(decide(supports)[0])
        cut = None if threshold.mode == "own" else decider.cut(threshold)
        label = winner if cut is None else int(apply_cut(risks, cut)[0])
        shown = np.where(kept[:, None], rule.sees(own) if rule else own, np.nan)
        working = rule.working(own, None if kept.all() else kept) if rule else []
        return cls(decider.model, shown, supports[0], risks[0], winner, label, bool(tied(supports)[0]), working, cut)


class HeldOutRow:
    """One tested row of one repeat. ``row`` is its position in the dataset. ``truth`` is None if it was censored."""

    def __init__(self, results: Results, repeat: int, row: int) -> None:
        evaluation, self._results = results.evaluation, results
        at = evaluation.repeats[repeat]
        place = at.start + int(np.flatnonzero(evaluation.rows[at] == row)[0])
        self._split = int(evaluation.split_of[place])
        self.truth = int(evaluation.truth[place]) if evaluation.tested.known[place] else None
        split, place = evaluation.profiles.splits[self._split], place - evaluation.folds[self._split].start
        self.fold, self.profile = split.layout.fold, split.held_out[place]
        self.available = None if split.available_held_out is None else split.available_held_out[place]

    def decider(self, model: Model) -> Decider:
        return self._results.evaluation.held_out(model).deciders[self._split]

    def decision(self, model: Model) -> Decision:
        return Decision.of(self.decider(model), self.profile, self._results.threshold, self.available)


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
