"""Why this patient? Shapley contributions to a risk, by sampling orders (Štrumbelj and Kononenko, 2014)."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import permutations
from math import factorial

import numpy as np
import pandas as pd

from fusion_core.findings import FusionError, Remedy
from fusion_core.training.fitting import FittedMember
from fusion_core.training.preparation import Features
from fusion_core.training.problem import Problem
from fusion_core.training.workers import Progress

MOST_PLAYERS = 200
OTHERS = "other columns"
_EVALUATIONS, _CELLS, _CELLS_AT_ONCE = 4096, 12_000_000, 2_000_000  # once for all patients
_EVALUATIONS_A_PATIENT, _FEWEST_STONES, _PATIENTS_AT_ONCE = 720, 4, 16
_FEWEST_STARTS, _MOST_STARTS = 8, 200

Risk = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True, eq=False)
class Contributions:
    """``values`` ``[rows, columns or sources]`` add up with ``baseline`` ``[rows]`` to ``risks`` ``[rows]``.

    All are indexed by the row in the file. They say what moved the model's answer, and are no causes.
    """

    baseline: pd.Series
    values: pd.DataFrame
    risks: pd.Series


def explain(
    risk: Callable[[Features], np.ndarray],
    rows: pd.DataFrame,
    problem: Problem,
    fitted: Sequence[FittedMember],
    by_source: bool,
    progress: Progress,
    scores: Mapping[str, Sequence[str]],
) -> Contributions:
    """For a model of these ``fitted`` members. A column that none of them reads, or of an absent source, adds 0.

    So does one of the fused ``scores`` that the patient lacks. A program's several columns count as one.

    Past ``MOST_PLAYERS`` columns that they do read, those least related to the outcome are taken as one.
    """
    training = problem.features
    if any(member.scope.scored for member in fitted):
        raise FusionError("An existing score is not made from the study's columns. Choose another model to explain.")
    if by_source and not problem.sources:
        raise FusionError("The study has no sources. Explain its columns instead, or name some.", Remedy("source"))

    def of_values(values: np.ndarray) -> np.ndarray:
        return risk(replace(training, values=values, score=None))

    new = pd.DataFrame(Features.in_name_order(rows).values, rows.index)
    sources = {name: np.arange(new.shape[1])[training.positions(own)] for name, own in problem.sources.items()}
    if by_source:
        return _walk(of_values, new, np.full((1, new.shape[1]), np.nan), sources, {}, problem.seed, progress)
    sources |= {f"score:{name}": np.asarray(training.positions(own)) for name, own in scores.items()}
    if any(len(own) > 1 for own in scores.values()):
        programs = {name: sources[f"score:{name}"] for name in scores}
        others = np.setdiff1d(np.arange(new.shape[1]), np.concatenate(list(programs.values())))
        programs |= {training.names[at]: np.array([at]) for at in others}
        starts = _typical_rows(of_values, training.values, len(programs), problem.seed)
        return _walk(of_values, new, starts, programs, sources, problem.seed, progress)
    read = np.unique(np.concatenate([member.preparation.columns_read(training) for member in fitted]))
    if len(read) > MOST_PLAYERS:
        known = problem.cohort.known
        columns = pd.DataFrame(training.values[known][:, read])
        means = columns.groupby(problem.cohort.labels[known]).mean()
        read = read[np.argsort(-(means.std() / columns.std()).fillna(0).to_numpy(), kind="stable")]
    players = {training.names[at]: np.array([at]) for at in read[:MOST_PLAYERS]}
    players |= {OTHERS: read[MOST_PLAYERS:]} if len(read) > MOST_PLAYERS else {}
    starts = _typical_rows(of_values, training.values, len(players), problem.seed)
    found = _walk(of_values, new, starts, players, sources, problem.seed, progress)
    merged = {training.names[at] for at in read[MOST_PLAYERS:]}
    shown = [name for name in rows.columns if name not in merged] + ([OTHERS] if merged else [])
    return replace(found, values=found.values.reindex(columns=shown, fill_value=0.0))


def _typical_rows(risk: Risk, training: np.ndarray, players: int, seed: int) -> np.ndarray:
    """As many training rows as can be afforded, evenly spread over the risks, so that their mean risk is typical."""
    width = training.shape[1]
    count = np.clip(min(_EVALUATIONS, _CELLS // width) // (2 * players), _FEWEST_STARTS, _MOST_STARTS)
    sample = training[np.random.default_rng(seed).permutation(len(training))[: max(count, min(1000, _CELLS // width))]]
    count = min(count, len(sample))
    ranks = ((np.arange(count) + 0.5) * len(sample) / count).astype(int)
    return sample[np.argsort(risk(sample), kind="stable")[ranks]]


def _owners(players: Mapping[str, np.ndarray], width: int) -> np.ndarray:
    owner = np.zeros(width, dtype=int)
    for position, columns in enumerate(players.values()):
        owner[columns] = position
    return owner


def _lacking(patients: np.ndarray, sources: Mapping[str, np.ndarray]) -> np.ndarray:
    """The cells ``[rows, columns]`` of the sources that each row lacks altogether."""
    lacking = np.zeros(patients.shape, dtype=bool)
    for own in sources.values():
        lacking[:, own] = np.isnan(patients[:, own]).all(axis=1, keepdims=True)
    return lacking


def _walk(
    risk: Risk,
    rows: pd.DataFrame,
    starts: np.ndarray,
    players: Mapping[str, np.ndarray],
    sources: Mapping[str, np.ndarray],
    seed: int,
    progress: Progress,
) -> Contributions:
    """Turn the ``starts`` into each of ``rows``, one player's columns at a time, and credit it with the step.

    To be quick, the way leads over a few of the starts, the stepping stones. From all starts to the stones is walked
    once, and only from the stones on for each row. Every row meets the same orders, so it gets the same answer alone
    as among others. A column that is no player's must not bear on the risk. ``sources`` that a row lacks, its starts
    lack too.
    """
    count, random, patients = len(players), np.random.default_rng(seed), rows.to_numpy()
    owner, lacking = _owners(players, rows.shape[1]), _lacking(patients, sources)
    stone_count = min(len(starts), max(_FEWEST_STONES, _EVALUATIONS_A_PATIENT // (2 * count)))
    stone_of = ((np.arange(stone_count) + 0.5) * len(starts) / stone_count).astype(int)
    # Each stone is the end of as much weight as any other, so the two legs add up exactly.
    shared = np.union1d(np.arange(len(starts) + 1) * stone_count, np.arange(stone_count + 1) * len(starts))
    from_start, to_stone = shared[:-1] // stone_count, random.permutation(stone_of)[shared[:-1] // len(starts)]
    to_stones = _Orders.drawn(len(from_start), count, owner, random)
    onwards = _Orders.every(count, owner) if len(starts) == 1 else _Orders.drawn(stone_count, count, owner, random)

    baseline, values, last, done = np.empty(len(rows)), np.empty((len(rows), count)), risk(patients), 0
    for pattern in np.unique(lacking, axis=0):
        alike = np.where(pattern, np.nan, starts)
        first, first_leg = risk(alike), np.zeros(count)
        if stone_count < len(starts):
            steps = to_stones.steps(risk, alike[from_start], alike[to_stone], first[from_start], first[to_stone])
            first_leg = np.average(steps, axis=0, weights=np.diff(shared))
        alike_rows = np.flatnonzero((lacking == pattern).all(axis=1))
        baseline[alike_rows] = first.mean()
        for batch in np.array_split(alike_rows, 1 + len(alike_rows) // _PATIENTS_AT_ONCE):
            progress(done, len(rows))
            begin, end = np.tile(stone_of, len(batch)), np.repeat(batch, stone_count)
            steps = onwards.steps(risk, alike[begin], patients[end], first[begin], last[end])
            values[batch] = first_leg + steps.reshape(len(batch), stone_count, count).mean(axis=1)
            done += len(batch)
    index = rows.index
    return Contributions(pd.Series(baseline, index), pd.DataFrame(values, index, list(players)), pd.Series(last, index))


@dataclass(frozen=True, eq=False)
class _Orders:
    """``turns`` ``[ways, orders, players]`` says when each player changes, and ``owner`` whose each column is."""

    turns: np.ndarray
    owner: np.ndarray

    @classmethod
    def drawn(
        cls, ways: int, players: int, owner: np.ndarray, random: np.random.Generator, pairs: int = 1
    ) -> "_Orders":
        """Each order is also walked backwards, which is exact for a model whose columns act at most in pairs."""
        forwards = random.permuted(np.tile(np.arange(players), (ways, pairs, 1)), axis=2)
        return cls(np.concatenate([forwards, players - 1 - forwards], axis=1), owner)

    @classmethod
    def every(cls, players: int, owner: np.ndarray) -> "_Orders":
        """For one way: every order of a few players, or else as many as can be afforded."""
        if factorial(players) * players <= 2 * _EVALUATIONS:
            return cls(np.array([list(permutations(range(players)))]), owner)
        pairs = max(1, min(_EVALUATIONS, _CELLS // len(owner)) // (2 * players))
        return cls.drawn(1, players, owner, np.random.default_rng(0), pairs)

    def steps(self, risk: Risk, begin: np.ndarray, end: np.ndarray, first: np.ndarray, last: np.ndarray) -> np.ndarray:
        """Each player's mean step ``[rows, players]`` from ``begin`` to ``end``, whose risks are known.

        The rows take the ways in turn.
        """
        turns = self.turns[np.arange(len(begin)) % len(self.turns)]
        path = np.empty((*turns.shape[:2], turns.shape[2] + 1))
        path[:, :, 0], path[:, :, -1] = first[:, None], last[:, None]
        rows, orders, steps = (axis.ravel() for axis in np.indices((*turns.shape[:2], turns.shape[2] - 1)))
        for at in np.array_split(np.arange(len(rows)), 1 + len(rows) * len(self.owner) // _CELLS_AT_ONCE):
            if len(at):
                changed = (turns[rows[at], orders[at]] <= steps[at, None])[:, self.owner]
                path[rows[at], orders[at], steps[at] + 1] = risk(np.where(changed, end[rows[at]], begin[rows[at]]))
        return np.take_along_axis(np.diff(path), turns, axis=2).mean(axis=1)
