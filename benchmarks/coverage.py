"""Does every printed 95% interval cover its truth, and is a paired test seldom falsely significant?

Each design is a kind of table with its way of validating. The truth for a table is what the headline fusion, refitted
on the rows that a user would give it, does on fresh uncensored rows. With centres, those come from fresh centres.
Two of the members are one classifier on equally informative columns, so any difference between them is false.
"""

import argparse
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator

from fusion_core import Choices, Member, Predictor, Recipe, Study, Validation, load_dataset
from fusion_core.analysis.calibration import calibration
from fusion_core.metrics.auc import auc
from fusion_core.metrics.calibration import calibration_slope
from fusion_core.metrics.intervals import Estimate
from fusion_core.metrics.measures import MEASURES, Counts
from fusion_core.training.preparation import Features
from fusion_core.training.workers import no_progress
from fusion_lab.work.processes import process_pool

COLUMNS = ["x0", "x1", "x2", "x3"]
MEMBERS = [
    Member("lda", name="first", columns=("x0", "x1")),
    Member("lda", name="second", columns=("x2", "x3")),
    Member("knn"),
]
FRESH_ROWS, FRESH_CENTRES, HORIZON = 8000, 200, 5
LEAST_COVERAGE, MOST_FALSE = 0.92, 0.07
FALSE_DIFFERENCE = "false paired difference"
RATES = [key for key, measure in MEASURES.items() if measure.proportion]


def plain(rows: int, random: Generator, shift: Any = 0.5, share: float = 0.35) -> pd.DataFrame:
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
    parts = []
    for centre, size in enumerate(sizes):
        shift = np.repeat(random.normal(0.5, 0.25, 2), 2) if differing else 0.5
        parts.append(plain(size, random, shift, random.uniform(0.2, 0.6) if differing else 0.35).assign(centre=centre))
    return pd.concat(parts, ignore_index=True)


@dataclass(frozen=True)
class Design:
    draw: Callable[[int, Generator], pd.DataFrame]
    rows: int = 150
    choices: dict[str, Any] = field(default_factory=dict)
    validation: Validation = field(default_factory=Validation)


def centres(sizes: list[int], differing: bool = False) -> Design:
    return Design(partial(in_centres, sizes, differing), sum(sizes), {"centre": "centre"}, Validation("centres"))


BY_HORIZON = {"time": "years", "horizon": HORIZON}
DESIGNS = {
    "two_classes": Design(plain),
    "noise": Design(partial(plain, shift=0), 80),
    "three_classes": Design(three_classes),
    "patients": Design(visits, 180, {"roles": {"patient": "group"}}),
    "holdout": Design(plain, 300, validation=Validation("holdout", repeats=1)),
    "periods": Design(in_periods, 300, {"period": "year"}, Validation("temporal", until=2002)),
    "censoring": Design(followed, 250, BY_HORIZON),
    "competing": Design(partial(followed, competing=True), 250, BY_HORIZON),
    "centres_4x200": centres([200] * 4),
    "centres_20x15": centres([15] * 20),
    "centres_mixed": centres([200] * 3 + [6] * 5),
    "centres_differing": centres([120] * 6, differing=True),
}


def trial(task: tuple[str, int]) -> dict[str, float]:
    """Whether each interval of one table holds its truth, or NaN where none is printed."""
    name, seed = task
    design, random = DESIGNS[name], np.random.default_rng([*name.encode(), seed])
    table, fresh = design.draw(design.rows, random), design.draw(FRESH_ROWS, random)
    positive = None if name == "three_classes" else "a"
    choices = Choices("outcome", positive, afterwards=(), separate_rows=name != "patients", **design.choices)
    recipe = Recipe(MEMBERS, ("blend",), validation=design.validation, seed=seed)
    study = Study.run(load_dataset(table.drop(columns="truth"), choices), recipe)
    predictor, results, truth = Predictor.fit(study), study.results, fresh["truth"].to_numpy()
    profiles = predictor.pool.profiles(Features.in_name_order(fresh[COLUMNS]))
    decider = predictor.decider(results.model("blend"))
    supports, risks = decider.supports(profiles, None), decider.probabilities(profiles, None)

    places = fresh.groupby("centre").indices.values() if "centre" in fresh else [np.arange(len(fresh))]
    true_auc = np.nanmean([auc(decider.scores(supports)[at], truth[at]) for at in places])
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
