"""Are the intervals, the verdict and the honest search estimate right? Simulated tables, the product's own code.

The truth for a table is what the model, refitted on all of that table's rows, does on 5,000 fresh uncensored rows.
"""

import argparse
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pandas as pd

from fusion_core import Choices, Member, Predictor, Recipe, Study, load_dataset
from fusion_core.analysis.calibration import calibration
from fusion_core.analysis.search import SearchSettings, search
from fusion_core.metrics.auc import auc
from fusion_core.metrics.calibration import calibration_slope
from fusion_core.training.members import DEFAULT_MEMBERS
from fusion_core.training.preparation import Features
from fusion_core.training.workers import IN_PROCESS, no_progress
from fusion_lab.work.processes import process_pool

SEARCHED = SearchSettings(("majority", "average", "product", "dt_euclidean"))
SMALL_FOREST = Member("forest", {"trees": 30})
DEFAULT_POOL = [SMALL_FOREST if key == "forest" else Member(key) for key in DEFAULT_MEMBERS]
QUICK_POOL = [Member(key) for key in ("logistic", "knn", "tree", "lda")]
ONE_COLUMN_EACH = [
    Member(key, columns=(f"x{i}",)) for i, key in enumerate(("logistic", "svm_rbf", "knn", "lda", "gaussian_nb"))
]
COLUMNS, FRESH_ROWS, PREVALENCE, HORIZON = [f"x{i}" for i in range(5)], 5000, 0.35, 5

# A table with its outcome, and who truly is positive.
Drawn = tuple[pd.DataFrame, np.ndarray]


def shifted(shift: float, rows: int, random: np.random.Generator) -> Drawn:
    """Five Gaussian columns, each moved by ``shift`` in the positive class."""
    positive = random.random(rows) < PREVALENCE
    values = random.normal(size=(rows, 5)) + shift * positive[:, None]
    return pd.DataFrame(values, columns=COLUMNS).assign(outcome=np.where(positive, "yes", "no")), positive


def lacking_sources(rows: int, random: np.random.Generator) -> Drawn:
    """Noise, in which the second and third source are each absent from a quarter of the rows."""
    table, positive = shifted(0, rows, random)
    for columns in (["x2", "x3"], ["x4"]):
        table.loc[random.random(rows) < 0.25, columns] = np.nan
    return table, positive


def censored(rows: int, random: np.random.Generator) -> Drawn:
    """Proportional hazards, with 40% of the rows lost at random before the horizon."""
    values = random.normal(size=(rows, 5))
    event, lost = random.exponential(8 * np.exp(-0.4 * values.sum(axis=1))), random.exponential(6.6, rows)
    followed = {"years": np.minimum(event, lost), "outcome": np.where(event <= lost, "yes", "no")}
    return pd.DataFrame(values, columns=COLUMNS).assign(**followed), event <= HORIZON


@dataclass(frozen=True)
class Scenario:
    draw: Callable[[int, np.random.Generator], Drawn]
    sizes: tuple[int, ...]
    members: list[Member]
    rules: tuple[str, ...] = ("blend", "dt_euclidean", "stacking")
    choices: dict = field(default_factory=dict)
    searched: bool = False


SOURCES = {"first": ("x0", "x1"), "second": ("x2", "x3"), "third": ("x4",)}
SCENARIOS = {
    "censoring": Scenario(censored, (400,), QUICK_POOL, choices={"time": "years", "horizon": HORIZON}),
    "sources": Scenario(
        lacking_sources, (150,), [Member("logistic"), Member("tree")], ("evidence",), {"sources": SOURCES}
    ),
    "near_one": Scenario(partial(shifted, 1.3), (40,), QUICK_POOL),
    "gain_300": Scenario(partial(shifted, 0.6), (300,), ONE_COLUMN_EACH),
    "gain_600": Scenario(partial(shifted, 0.6), (600,), ONE_COLUMN_EACH),
    "signal": Scenario(partial(shifted, 0.5), (60, 100, 150), DEFAULT_POOL),
    "noise": Scenario(partial(shifted, 0), (60, 100, 150), DEFAULT_POOL, searched=True),
}


def trial(task: tuple[str, int]) -> dict[str, float]:
    name, seed = task
    scenario, random = SCENARIOS[name], np.random.default_rng([*name.encode(), seed])
    table, _ = scenario.draw(scenario.sizes[seed % len(scenario.sizes)], random)
    dataset = load_dataset(table, Choices("outcome", "yes", **scenario.choices))
    study = Study.run(dataset, Recipe(scenario.members, scenario.rules, seed=seed))
    predictor, results = Predictor.fit(study), study.results
    fresh, truth = scenario.draw(FRESH_ROWS, random)
    features = Features.in_name_order(fresh[list(dataset.features)])
    opinions = predictor.pool.opinions(features)
    found = {f'says "{outcome}"': float(study.verdict.outcome == outcome) for outcome in ("better", "worse")}
    found["share censored"] = float((~dataset.cohort.known).mean())
    for key in scenario.rules:
        decider, estimate = predictor.decider(results.model(key)), results.estimate(key, "auc")
        true_auc = auc(decider.scores(decider.supports(opinions)), (~truth).astype(int))
        found[f"interval covers the AUC: {key}"] = float(estimate.low <= true_auc <= estimate.high)
        if key == results.headline:
            found |= {"AUC, estimated": estimate.value, "AUC, true": true_auc, "AUC, error": estimate.value - true_auc}
            found |= covered_calibration(study, decider.probabilities(opinions)[:, 0], truth)
    if scenario.searched:
        best = search(results, SEARCHED).best
        found |= {"search winner, apparent": best.apparent, "search winner, honest": best.honest.value}
    return found


def covered_calibration(study: Study, risks: np.ndarray, truth: np.ndarray) -> dict[str, float]:
    """Whether each interval holds its true value; NaN where it is undefined."""
    estimated = calibration(study.results, study.results.headline)
    pairs = {
        "the Brier score": (estimated.brier, ((risks - truth) ** 2).mean()),
        "observed over expected": (estimated.ratio, truth.mean() / risks.mean()),
        "the slope": (estimated.slope, calibration_slope(risks, truth)),
    }
    return {
        f"interval covers {what}": np.nan if np.isnan(estimate.low) else float(estimate.low <= true <= estimate.high)
        for what, (estimate, true) in pairs.items()
    }


def simulate(names: list[str], tables: int, jobs: int) -> None:
    workers = process_pool(jobs) if jobs > 1 else IN_PROCESS
    for name in names:
        found = pd.DataFrame(workers.map(trial, [(name, seed) for seed in range(tables)], tables, no_progress))
        print(f"\n{name}: {tables} tables of {', '.join(map(str, SCENARIOS[name].sizes))} rows")
        print(found.agg(["mean", "sem", "count"]).T.to_string(float_format="{:.3f}".format), flush=True)
    workers.close()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenarios", nargs="*", help=f"any of {', '.join(SCENARIOS)}; all by default")
    parser.add_argument("--tables", type=int, default=200)
    parser.add_argument("--jobs", type=int, default=2)
    arguments = parser.parse_args()
    simulate(arguments.scenarios or list(SCENARIOS), arguments.tables, arguments.jobs)
