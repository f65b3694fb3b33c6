"""Does every printed 95% interval cover its truth, and is a paired test seldom falsely significant?

Each design is a kind of table with its way of validating. The splits, the fusion, the measures and their intervals are
the product's. The three members are written here in a few lines, so that 1,000 tables of each design take minutes.
Two are one classifier on equally informative columns, so any difference between them is false. The truth for a table is
what the fusion, refitted on all its rows, does on fresh uncensored rows. With centres, those come from fresh centres.
"""

import argparse
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy.spatial.distance import cdist
from scipy.special import softmax

from fusion_core import Validation
from fusion_core.analysis.calibration import calibration
from fusion_core.analysis.evaluation import Evaluation
from fusion_core.analysis.models import Decider, Model, Threshold
from fusion_core.analysis.results import Results
from fusion_core.analysis.tested import Inference
from fusion_core.cohort import Cohort, FollowUp
from fusion_core.fusion.examples import Examples
from fusion_core.metrics.auc import auc
from fusion_core.metrics.calibration import calibration_slope
from fusion_core.metrics.intervals import Estimate
from fusion_core.metrics.measures import MEASURES, Counts
from fusion_core.profiles import Opinions, Profiles, Split
from fusion_core.tables.labels import OutcomeWords
from fusion_core.training.planning import plan_splits
from fusion_core.training.workers import no_progress
from fusion_lab.work.processes import process_pool

COLUMNS = ["x0", "x1", "x2", "x3"]
MEMBERS = ("first", "second", "neighbours")
MODELS = {name: Model(name, name, "member", (name,)) for name in MEMBERS}
MODELS["blend"] = Model("blend", "Blend", "fusion", MEMBERS, rule="blend")
NEIGHBOURS = 7
FRESH_ROWS, FRESH_CENTRES, HORIZON = 6000, 150, 5
LEAST_COVERAGE, MOST_FALSE = 0.92, 0.07
FALSE_DIFFERENCE = "false paired difference"
RATES = [key for key, measure in MEASURES.items() if measure.proportion]


def plain(rows: int, random: Generator, shift: Any = 0.5, share: Any = 0.35) -> pd.DataFrame:
    """Gaussian columns, each moved by ``shift`` in the positive class. ``truth`` is 0 there."""
    positive = random.random(rows) < share
    values = random.normal(size=(rows, 4)) + shift * positive[:, None]
    return pd.DataFrame(values, columns=COLUMNS).assign(outcome=np.where(positive, "a", "b"), truth=1 * ~positive)


def three_classes(rows: int, random: Generator) -> pd.DataFrame:
    truth = random.choice(3, rows, p=[0.25, 0.35, 0.4])
    values = random.normal(size=(rows, 4)) + 0.7 * np.array([[1, 0, 1, 0], [0, 1, 0, 1], [0, 0, 0, 0]])[truth]
    return pd.DataFrame(values, columns=COLUMNS).assign(outcome=np.array(["a", "b", "c"])[truth], truth=truth)


def visits(rows: int, random: Generator) -> pd.DataFrame:
    """Three similar rows for each patient."""
    table = plain(rows // 3, random).rename_axis("patient").reset_index()
    table = table.loc[table.index.repeat(3)].reset_index(drop=True)
    table[COLUMNS] += random.normal(0, 0.5, (len(table), 4))
    return table


def followed(rows: int, random: Generator, competing: bool = False) -> pd.DataFrame:
    """Proportional hazards with random loss to follow-up, and perhaps death as a competing event."""
    values = random.normal(size=(rows, 4))
    event, lost = random.exponential(8 * np.exp(-0.4 * values.sum(axis=1))), random.exponential(9, rows)
    death = random.exponential(9, rows) if competing else np.full(rows, np.inf)
    years = np.minimum.reduce([event, lost, death])
    outcome = np.select([years == event, years == death], ["a", "died"], "alive")
    truth = 1 * (event > np.minimum(death, HORIZON))
    return pd.DataFrame(values, columns=COLUMNS).assign(years=years, outcome=outcome, truth=truth)


def in_periods(rows: int, random: Generator) -> pd.DataFrame:
    return plain(rows, random).assign(year=2001 + np.arange(rows) * 3 // rows)


def in_centres(sizes: list[int], differing: bool, rows: int, random: Generator) -> pd.DataFrame:
    """Centres that truly differ have their own prevalence, and their own signal in each pair of columns."""
    if rows == FRESH_ROWS:
        sizes = [rows // FRESH_CENTRES] * FRESH_CENTRES
    centre = np.repeat(np.arange(len(sizes)), sizes)
    if not differing:
        return plain(len(centre), random).assign(centre=centre)
    shifts, shares = random.normal(0.5, 0.25, (len(sizes), 2)).repeat(2, axis=1), random.uniform(0.2, 0.6, len(sizes))
    return plain(len(centre), random, shifts[centre], shares[centre]).assign(centre=centre)


@dataclass(frozen=True)
class Design:
    draw: Callable[[int, Generator], pd.DataFrame]
    rows: int = 150
    validation: Validation = field(default_factory=Validation)


def centres(sizes: list[int], differing: bool = False) -> Design:
    return Design(partial(in_centres, sizes, differing), sum(sizes), Validation("centres"))


DESIGNS = {
    "two_classes": Design(plain),
    "noise": Design(partial(plain, shift=0), 80),
    "three_classes": Design(three_classes),
    "patients": Design(visits, 180),
    "holdout": Design(plain, 300, Validation("holdout", repeats=1)),
    "periods": Design(in_periods, 300, Validation("temporal", until=2002)),
    "censoring": Design(followed, 250),
    "competing": Design(partial(followed, competing=True), 250),
    "centres_4x200": centres([200] * 4),
    "centres_20x15": centres([15] * 20),
    "centres_mixed": centres([200] * 3 + [6] * 5),
    "centres_differing": centres([120] * 6, differing=True),
}


def cohort_of(table: pd.DataFrame) -> Cohort:
    units, centre, year = (table[name].to_numpy() if name in table else None for name in ("patient", "centre", "year"))
    labels, follow_up = table["truth"].to_numpy(), None
    if "years" in table:
        died = (table["outcome"] == "died").to_numpy()
        events = (table["outcome"] == "a").to_numpy()
        follow_up = FollowUp(table["years"].to_numpy(), events, HORIZON, died if died.any() else None)
        labels = 1 * ~follow_up.by_horizon
    return Cohort(labels, int(labels.max()) + 1, units, None, follow_up, centre, year).reweighted()


def profiles_of(new: np.ndarray, values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The members' supports for ``new`` rows, from training rows with each one's ``weights`` [rows, classes]."""
    totals = weights.sum(axis=0) + 0.5
    means = weights.T @ values / totals[:, None]
    supports = [
        softmax(np.log(totals) - cdist(new[:, half], means[:, half], "sqeuclidean") / 2, axis=1)
        for half in (slice(0, 2), slice(2, 4))
    ]
    votes = weights[np.argpartition(cdist(new, values), NEIGHBOURS)[:, :NEIGHBOURS]].sum(axis=1) + 0.01
    return np.stack([*supports, votes / votes.sum(axis=1, keepdims=True)], axis=1)


def trained(
    values: np.ndarray, cohort: Cohort, inner_fold: np.ndarray, new: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The profiles of new rows, and the inner ones of the training rows."""
    weights = np.eye(cohort.classes)[cohort.labels] * cohort.reweighted().each[:, None]
    inner = np.empty((len(values), len(MEMBERS), cohort.classes))
    for fold in np.unique(inner_fold):
        held = inner_fold == fold
        inner[held] = profiles_of(values[held], values[~held], weights[~held])
    return profiles_of(new, values, weights), inner


def trial(task: tuple[str, int]) -> dict[str, float]:
    """Whether each interval of one table holds its truth, or NaN where none is printed."""
    name, seed = task
    design, random = DESIGNS[name], np.random.default_rng([*name.encode(), seed])
    table, fresh = design.draw(design.rows, random), design.draw(FRESH_ROWS, random)
    values, cohort, truth = table[COLUMNS].to_numpy(), cohort_of(table), fresh["truth"].to_numpy()
    classes = ("a", "b", "c")[: cohort.classes]
    plan = plan_splits(cohort, classes, design.validation, seed)
    splits = [
        Split(one, *trained(values[one.train], cohort.take(one.train), one.inner_fold, values[one.test]))
        for one in plan.layouts
    ]
    evaluation = Evaluation(Profiles(MEMBERS, tuple(splits)), cohort, Inference.of(plan.validation))
    results = Results(evaluation, classes, MODELS, "blend", Threshold(), OutcomeWords.of("outcome", classes))

    inner_fold = (random.permutation(len(values)) if cohort.units is None else cohort.units) % 5
    profiles, inner = trained(values, cohort, inner_fold, fresh[COLUMNS].to_numpy())
    decider = Decider(MODELS["blend"], MEMBERS, Examples(inner, cohort, None), inner_fold)
    supports, risks = decider.supports(Opinions(profiles)), decider.probabilities(Opinions(profiles))

    scores = decider.scores(supports)
    places = fresh.groupby("centre").indices.values() if "centre" in fresh else [np.arange(len(fresh))]
    true_auc = np.nanmean([auc(scores[at], truth[at]) for at in places])
    pairs: dict[str, tuple[Estimate, float]] = {"auc": (results.estimate("blend", "auc"), float(true_auc))}
    counts = Counts.of(truth, supports.argmax(axis=1), risks.shape[1], None)
    for key in RATES:
        pairs[key] = results.estimate("blend", key, 0), float(_rate(key, counts))
    found, first = calibration(results, "blend"), truth == 0
    pairs["brier"] = found.brier, ((risks[:, 0] - first) ** 2).mean()
    pairs["observed share"] = found.observed, first.mean()
    pairs["observed over expected"] = found.ratio, first.mean() / risks[:, 0].mean()
    pairs["slope"] = found.slope, calibration_slope(risks[:, 0], first)

    covered = {what: _covers(estimate, true) for what, (estimate, true) in pairs.items()}
    _, p = results.evaluation.difference(results.model("first"), results.model("second"))
    return covered | {FALSE_DIFFERENCE: float(p < 0.05)}


def _rate(key: str, counts: Counts) -> float:
    """Of the first class against the rest."""
    matrix = counts.matrix
    two = np.array([[matrix[0, 0], matrix[0, 1:].sum()], [matrix[1:, 0].sum(), matrix[1:, 1:].sum()]])
    return float(MEASURES[key].by_class(Counts(two[None]))[0][0, 0])


def _covers(estimate: Estimate, true: float) -> float:
    return np.nan if np.isnan(estimate.low) or np.isnan(true) else float(estimate.low <= true <= estimate.high)


def failures(found: pd.DataFrame) -> list[str]:
    """The cells that miss their target by over two Monte Carlo errors."""
    failed = []
    for what, cells in found.items():
        target = MOST_FALSE if what == FALSE_DIFFERENCE else LEAST_COVERAGE
        missed_by = cells.mean() - target if what == FALSE_DIFFERENCE else target - cells.mean()
        if cells.count() and missed_by > 2 * np.sqrt(target * (1 - target) / cells.count()):
            failed.append(str(what))
    return failed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("designs", nargs="*", help=f"any of {', '.join(DESIGNS)}; all by default")
    parser.add_argument("--tables", type=int, default=1000)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=2)
    arguments = parser.parse_args()
    workers, shares = process_pool(arguments.jobs), {}
    for name in arguments.designs or DESIGNS:
        tasks = [(name, arguments.first_seed + seed) for seed in range(arguments.tables)]
        found = pd.DataFrame(workers.map(trial, tasks, len(tasks), no_progress))
        shares[name] = 100 * found.mean()
        print(f"{name}: {', '.join(failures(found)) or 'nothing'} failed", flush=True)
    workers.close()
    print(pd.DataFrame(shares).T.to_string(float_format="{:.1f}".format))


if __name__ == "__main__":
    main()
