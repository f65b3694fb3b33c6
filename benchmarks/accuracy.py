"""How well the default blend predicts, beside logistic regression and the best single member.

Run as ``python -m benchmarks.accuracy FOLDER``, on a folder of CSV tables that have their class in a column ``target``.
Every table gets the default pool and validation. The Brier score is summed over the classes here, which for two
classes is twice the figure that the dashboard shows.
"""

import argparse
from contextlib import closing
from pathlib import Path

import pandas as pd

from benchmarks.measuring import report
from fusion_core import Choices, Study, load_dataset
from fusion_core.training.workers import IN_PROCESS
from fusion_lab.work.processes import process_pool

MODELS = ("blend", "logistic", "best_member")
LEAST_AUC, MOST_BRIER = 0.905, 0.185


def figures(study: Study) -> dict[tuple[str, str], float]:
    """The AUC and the class-summed Brier score of each of ``MODELS``."""
    scales = {"auc": 1, "brier": 2 if len(study.dataset.classes) == 2 else 1}
    return {
        (measure, key): scale * study.results.estimate(key, measure).value
        for measure, scale in scales.items()
        for key in MODELS
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--jobs", type=int, default=2)
    arguments = parser.parse_args()
    if not (paths := sorted(arguments.folder.glob("*.csv"))):
        parser.error(f"{arguments.folder} holds no CSV file")
    with closing(process_pool(arguments.jobs) if arguments.jobs > 1 else IN_PROCESS) as workers:
        rows = {path.stem: figures(Study.run(load_dataset(path, Choices("target")), None, workers)) for path in paths}
    table = pd.DataFrame(rows).T
    table.loc["mean"] = means = table.mean(skipna=False)
    print(table.to_string(float_format="{:.4f}".format), end="\n\n")
    report(f"blend, mean AUC of {len(paths)} tables", means["auc", "blend"], "", at_least=LEAST_AUC, digits=4)
    report(f"blend, mean Brier score of {len(paths)} tables", means["brier", "blend"], "", under=MOST_BRIER, digits=4)


if __name__ == "__main__":
    main()
