"""How much real clinical tables are flattered by columns that were known only afterwards.

Run as ``python -m benchmarks.leaks FOLDER``. The folder holds the tables and ``expected.json``, which gives for each
file its ``target``, ``other_fair_targets``, and the columns known only ``afterwards`` and those known ``beforehand``.

Flattery is a forest's out-of-bag AUC on the features in use, less its AUC once every later column is gone too. It is
measured for a user who just presses Run, and for one who knows the answers but sees only the list.
"""

import argparse
import json
from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score

from benchmarks.measuring import report
from fusion_core.tables import Choices, Dataset, make_dataset, read_table
from fusion_core.tables.dataset import as_matrix
from fusion_core.tables.review import with_answers

FLATTERED = 0.02
# With a few hundred trees, chance alone moves the AUC of a small table by as much as that.
TREES = 3000


def forest_auc(dataset: Dataset, without: Collection[str] = ()) -> float:
    """The out-of-bag AUC of a random forest, averaged over the classes."""
    features = dataset.features[[name for name in dataset.features.columns if name not in without]]
    forest = RandomForestClassifier(TREES, min_samples_leaf=3, oob_score=True, n_jobs=-1, random_state=0)
    support = forest.fit(as_matrix(features), dataset.labels).oob_decision_function_
    return float(np.mean([roc_auc_score(dataset.labels == k, support[:, k]) for k in range(support.shape[1])]))


def flattery(dataset: Dataset, later: Collection[str]) -> float:
    """What the ``later`` columns among the features add to the AUC."""
    if not set(later) & set(dataset.features.columns):
        return 0.0
    return forest_auc(dataset) - forest_auc(dataset, later)


def answered_by_user(dataset: Dataset, later: Collection[str]) -> Dataset:
    """Tick each listed column that is ``later``, until the list shows no more of them."""
    while ticked := [c.name for c in dataset.review.columns if c.name in later and not c.afterwards]:
        dataset = make_dataset(dataset.table, with_answers(dataset, afterwards=ticked))
    return dataset


def judge(path: Path, truth: dict[str, Any]) -> dict[str, Any]:
    """One table's row of the report. Flattery is measured for the table's own outcome, whatever the guess was."""
    table = read_table(path.read_bytes(), path.name)
    guess = make_dataset(table)
    wrong = guess.target not in (truth["target"], *truth["other_fair_targets"])
    proposed = make_dataset(table, Choices(target=truth["target"]))
    on_run = flattery(proposed, truth["afterwards"])
    warned = any(finding.severity == "serious" for finding in proposed.findings)
    return {
        "table": path.name,
        "flattery on Run": on_run,
        "flattered in silence": on_run > FLATTERED and not warned,
        "flattery after the list": flattery(answered_by_user(proposed, truth["afterwards"]), truth["afterwards"]),
        "wrongly left out": len(set(proposed.later_columns) & set(truth["beforehand"])),
        "wrong outcome as sure": wrong and guess.questions.outcome.sure,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    expected = json.loads((folder / "expected.json").read_text(encoding="utf-8"))
    rows = pd.DataFrame([judge(folder / name, truth) for name, truth in expected.items()]).set_index("table")
    print(rows.round(3).to_string(), end="\n\n")
    worst = rows["flattery after the list"].max()
    report(f"worst flattery of {len(rows)} tables after the list", worst, "", under=FLATTERED, digits=3)
    report("columns known beforehand, but left out", rows["wrongly left out"].sum(), "", under=1, digits=0)
    report("wrong outcomes given as sure", rows["wrong outcome as sure"].sum(), "", under=1, digits=0)
    print(f"tables flattered on a plain Run: {(rows['flattery on Run'] > FLATTERED).sum()}")
    print(f"of those, with no serious finding: {rows['flattered in silence'].sum()}")


if __name__ == "__main__":
    main()
