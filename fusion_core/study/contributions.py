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
_EVALUATIONS, _CELLS, _CELLS_AT_ONCE = 4096, 12_000_000, 2_000_000  # for each patient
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
    scores: Sequence[str] = (),
) -> Contributions:
    """For a model of these ``fitted`` members. A column that none of them reads, or of an absent source, adds 0.

    So does one of the fused ``scores`` that the patient lacks.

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
    sources |= {f"score:{name}": np.array([training.names.index(name)]) for name in scores}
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
    if len(sample) <= count:
        return sample
    ranks = ((np.arange(count) + 0.5) * len(sample) / count).astype(int)
    return sample[np.argsort(risk(sample), kind="stable")[ranks]]


def _walk(
    risk: Risk,
    rows: pd.DataFrame,
    starts: np.ndarray,
    players: Mapping[str, np.ndarray],
    sources: Mapping[str, np.ndarray],
    seed: int,
    progress: Progress,
) -> Contributions:
    """Turn each of ``starts`` into each of ``rows``, one player's columns at a time, and credit it with the step.

    Every row meets the same orders, so it gets the same answer alone as among others. Each order is also walked
    backwards, which is exact for a model whose columns act at most in pairs. From one start, a few players take every
    order. A column that is no player's must not bear on the risk. ``sources`` that a row lacks, its starts lack too.
    """
    count, random = len(players), np.random.default_rng(seed)
    if len(starts) == 1 and factorial(count) * count <= 2 * _EVALUATIONS:
        turns = np.array(list(permutations(range(count))))
    else:
        pairs = len(starts) * max(1, min(_EVALUATIONS, _CELLS // rows.shape[1]) // (2 * count * len(starts)))
        forwards = random.permuted(np.tile(np.arange(count), (pairs, 1)), axis=1)
        turns = np.vstack([forwards, count - 1 - forwards])  # [orders, players]: when each is changed
    owner = np.zeros(rows.shape[1], dtype=int)
    for position, columns in enumerate(players.values()):
        owner[columns] = position
    start_of, baseline, last = np.arange(len(turns)) % len(starts), pd.Series(np.nan, rows.index), risk(rows.to_numpy())
    orders, steps = (axis.ravel() for axis in np.indices((len(turns), count - 1)))
    batches = np.array_split(np.arange(len(orders)), 1 + len(orders) * rows.shape[1] // _CELLS_AT_ONCE)

    def between(row: np.ndarray, alike: np.ndarray, at: np.ndarray) -> np.ndarray:
        changed = (turns[orders[at]] <= steps[at, None])[:, owner]
        return risk(np.where(changed, row, alike[start_of[orders[at]]]))

    values = np.empty((len(rows), count))
    for position, row in enumerate(rows.to_numpy()):
        progress(position, len(rows))
        alike = starts.copy()
        alike[:, [at for own in sources.values() if np.isnan(row[own]).all() for at in own]] = np.nan
        baseline.iloc[position] = (first := risk(alike)).mean()
        walked = np.concatenate([np.empty(0), *(between(row, alike, at) for at in batches if len(at))])
        path = np.column_stack([first[start_of], walked.reshape(len(turns), -1), np.full(len(turns), last[position])])
        values[position] = np.take_along_axis(np.diff(path), turns, axis=1).mean(axis=0)
    return Contributions(baseline, pd.DataFrame(values, rows.index, list(players)), pd.Series(last, rows.index))
