"""Are the intervals, the verdict and the honest search estimate right? Simulated tables, the product's own code.

The truth for a table is the AUC, on 5,000 fresh rows, of the model refitted on all of that table's rows.
"""

import argparse
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fusion_core import Choices, Member, Predictor, Recipe, Study, load_dataset
from fusion_core.analysis.search import SearchSettings, search
from fusion_core.metrics.auc import auc
from fusion_core.training.members import DEFAULT_MEMBERS
from fusion_core.training.preparation import Features
from fusion_core.training.workers import IN_PROCESS, no_progress, process_pool

RULES = ("blend", "dt_euclidean", "stacking")
SEARCHED = SearchSettings(("majority", "average", "product", "dt_euclidean"))
DEFAULT_POOL = [Member(key, {"trees": 30} if key == "forest" else {}) for key in DEFAULT_MEMBERS]
FRESH_ROWS, PREVALENCE = 5000, 0.35


@dataclass(frozen=True)
class Scenario:
    """Five Gaussian columns, each moved by ``shift`` in the positive class."""

    name: str
    shift: float
    sizes: tuple[int, ...]
    members: list[Member]
    searched: bool = False


SCENARIOS = (
    Scenario("noise", 0, (60, 100, 150), DEFAULT_POOL, searched=True),
    Scenario("moderate signal", 0.5, (60, 100, 150), DEFAULT_POOL),
    Scenario(
        "each member sees one column",
        0.6,
        (300,),
        [Member(key, columns=(f"x{i}",)) for i, key in enumerate(("logistic", "svm_rbf", "knn", "lda", "gaussian_nb"))],
    ),
)


def draw(rows: int, shift: float, random: np.random.Generator) -> tuple[pd.DataFrame, np.ndarray]:
    positive = random.permutation(rows) < round(PREVALENCE * rows)
    values = random.normal(size=(rows, 5)) + shift * positive[:, None]
    return pd.DataFrame(values, columns=[f"x{i}" for i in range(5)]), positive


def trial(task: tuple[int, int]) -> dict[str, float]:
    which, seed = task
    scenario, random = SCENARIOS[which], np.random.default_rng([which, seed])
    frame, positive = draw(scenario.sizes[seed % len(scenario.sizes)], scenario.shift, random)
    dataset = load_dataset(frame.assign(outcome=np.where(positive, "yes", "no")), Choices("outcome", "yes"))
    study = Study.run(dataset, Recipe(scenario.members, RULES, seed=seed))
    predictor = Predictor.fit(study)
    fresh, truth = draw(FRESH_ROWS, scenario.shift, random)
    profiles = predictor.pool.profiles(Features.in_name_order(fresh))
    found = {f'says "{outcome}"': float(study.verdict.outcome == outcome) for outcome in ("better", "worse")}
    for key in RULES:
        decider, estimate = predictor.decider(study.results.model(key)), study.results.estimate(key, "auc")
        true_auc = auc(decider.scores(decider.supports(profiles)), (~truth).astype(int))
        found[f"interval covers the truth: {key}"] = float(estimate.low <= true_auc <= estimate.high)
        if key == study.results.headline:
            found |= {"headline AUC, estimated": estimate.value, "headline AUC, true": true_auc}
    if scenario.searched:
        best = search(study.results, SEARCHED).best
        found |= {"search winner, apparent": best.apparent, "search winner, honest": best.honest.value}
    return found


def simulate(tables: int, jobs: int) -> None:
    workers = process_pool(jobs) if jobs > 1 else IN_PROCESS
    for which, scenario in enumerate(SCENARIOS):
        found = pd.DataFrame(workers.map(trial, [(which, seed) for seed in range(tables)], tables, no_progress))
        print(f"\n{scenario.name}: {tables} tables of {', '.join(map(str, scenario.sizes))} rows")
        print(found.agg(["mean", "sem"]).T.to_string(float_format="{:.3f}".format))
    workers.close()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, default=200)
    parser.add_argument("--jobs", type=int, default=2)
    arguments = parser.parse_args()
    simulate(arguments.tables, arguments.jobs)
