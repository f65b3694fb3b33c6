"""Is the advice right, and are the paired tests of every measure and of small training sets honest?

The tables are simulated, and the code is the product's own. A true loss is measured on 5,000 fresh rows.
"""

import argparse
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from benchmarks.measuring import report
from benchmarks.simulation import COLUMNS, DEFAULT_POOL, FRESH_ROWS, ONE_COLUMN_EACH, Drawn, shifted
from fusion_core import Choices, Member, Predictor, Recipe, Study, Validation, load_dataset
from fusion_core.analysis.verdict import Comparison
from fusion_core.metrics.auc import auc
from fusion_core.training.workers import no_progress
from fusion_lab.work.processes import process_pool

MEASURES = ("auc", "accuracy", "balanced_accuracy", "brier")
# Two classifiers that are equally good, so any difference that is shown between them is false.
TWINS = [Member("lda", name="first", columns=("x0", "x1")), Member("lda", name="second", columns=("x2", "x3"))]
TWIN_DESIGNS = ((200, None), (2000, 20), (2000, 100))  # rows, and how many of them train


def curved(rows: int, random: np.random.Generator) -> Drawn:
    """The positive class is also more spread out, which a straight line cannot use."""
    table, positive = shifted(0.5, rows, random)
    table.loc[positive, COLUMNS] = 0.5 + 1.5 * (table.loc[positive, COLUMNS] - 0.5)
    return table, positive


# By name: how a table is drawn, its rows, the pool, and the right advice.
ADVISED: dict[str, tuple[Callable[[int, np.random.Generator], Drawn], int, list[Member], str | None]] = {
    "straight": (partial(shifted, 0.6), 300, DEFAULT_POOL, "logistic"),
    "gain_600": (partial(shifted, 0.6), 600, ONE_COLUMN_EACH, "blend"),
    "curved": (curved, 600, DEFAULT_POOL, "blend"),
    "noise": (partial(shifted, 0), 150, DEFAULT_POOL, None),
}


def advice_trial(task: tuple[str, int]) -> dict[str, float]:
    name, seed = task
    draw, rows, members, right = ADVISED[name]
    random = np.random.default_rng([*name.encode(), seed])
    dataset = load_dataset(draw(rows, random)[0], Choices("outcome", "yes", afterwards=()))
    study = Study.run(dataset, Recipe(members, ["blend"], seed=seed))
    fresh, truth = draw(FRESH_ROWS, random)
    predictor, advice = Predictor.fit(study), study.advice
    fusion, logistic = (
        auc(predictor.score(fresh[COLUMNS], key).risks, (~truth).astype(int)) for key in ("blend", "logistic")
    )
    bounded = float(fusion - logistic <= advice.loss_high) if advice.model == "logistic" else np.nan
    return {"right": float(advice.model == right), "gain": fusion - logistic, "bounded": bounded}


def twins_trial(task: tuple[int, int | None, int]) -> dict[str, float]:
    rows, train_rows, seed = task
    table, _ = shifted(0.8, rows, np.random.default_rng([rows, seed]))
    validation = Validation("holdout", train_rows=train_rows) if train_rows else Validation()
    recipe = Recipe(TWINS, ["average"], validation=validation, seed=seed)
    study = Study.run(load_dataset(table, Choices("outcome", "yes", afterwards=())), recipe)
    found = dict(zip(("value", "low", "high"), study.results.estimate("first", "auc"), strict=True))
    for measure in MEASURES:
        results = replace(study.with_recipe(replace(recipe, measure=measure)).results, headline="first")
        found[measure] = float(Comparison.of(results, results.model("second")).outcome != "not_shown")
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=[*ADVISED, "tests"], help=f"any of {', '.join(ADVISED)} and tests")
    parser.add_argument("--tables", type=int, default=100, help="for the advice; the tests get four times as many")
    arguments = parser.parse_args()
    tables = arguments.tables
    with closing(process_pool(2)) as workers:
        for name in (name for name in ADVISED if name in arguments.parts):
            found = pd.DataFrame(workers.map(advice_trial, [(name, n) for n in range(tables)], tables, no_progress))
            note = f"the fusion truly gains {found['gain'].mean():+.3f} over logistic regression"
            report(f"{name}: right advice", 100 * found["right"].mean(), "%", at_least=90, note=note)
            if count := found["bounded"].count():
                report(f"{name}: cost bounded", 100 * found["bounded"].mean(), "%", at_least=95, note=f"of {count}")
        for rows, train_rows in TWIN_DESIGNS if "tests" in arguments.parts else ():
            tasks = [(rows, train_rows, seed) for seed in range(4 * tables)]
            found = pd.DataFrame(workers.map(twins_trial, tasks, len(tasks), no_progress))
            design = f"{train_rows} of {rows} rows train" if train_rows else f"{rows} rows in folds"
            for measure in MEASURES:
                report(f"{design}: false differences, {measure}", 100 * found[measure].mean(), "%", under=7)
            covered = (found["low"] <= found["value"].mean()) & (found["value"].mean() <= found["high"])
            report(f"{design}: the interval covers the mean AUC", 100 * covered.mean(), "%", at_least=92)


if __name__ == "__main__":
    main()
