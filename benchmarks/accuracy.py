"""How well the default blend predicts, beside logistic regression, the best single member and the thorough pool.

Run as ``python -m benchmarks.accuracy FOLDER``, on a folder of CSV tables that have their class in a column ``target``.
Every table gets both pools, on the same splits of the default validation. The Brier score is summed over the classes
here, which for two classes is twice the figure that the dashboard shows. Seconds are one core's, from the table to
the blend's measures.
"""

import argparse
import time
from contextlib import closing
from pathlib import Path

import pandas as pd

from benchmarks.measuring import report
from fusion_core import Choices, Recipe, Study, load_dataset
from fusion_core.training.pools import POOLS
from fusion_core.training.workers import no_progress
from fusion_lab.work.processes import process_pool

# By the heading that it gets here: the pool, and the model's key in its study.
MODELS = {
    "default": {"blend": "blend", "logistic": "logistic", "best": "best_member"},
    "thorough": {"thorough": "blend"},
}
LEAST_AUC, MOST_BRIER, LEAST_GAIN, MOST_TIMES = 0.905, 0.185, 0.004, 5


def figures(path: Path) -> dict[tuple[str, str], float]:
    """The AUC and the class-summed Brier score of each of ``MODELS``, and each pool's seconds."""
    dataset = load_dataset(path, Choices("target"))
    found: dict[tuple[str, str], float] = {}
    scales = {"auc": 1, "brier": 2 if len(dataset.classes) == 2 else 1}
    for pool, models in MODELS.items():
        start = time.process_time()
        study = Study.run(dataset, Recipe(POOLS[pool].members))
        if study.training.errors:
            raise RuntimeError(f"{path.name}: {study.training.errors}")
        for heading, key in models.items():
            found |= {(one, heading): scale * study.results.estimate(key, one).value for one, scale in scales.items()}
            found.setdefault(("seconds", pool), time.process_time() - start)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--jobs", type=int, default=2)
    arguments = parser.parse_args()
    if not (paths := sorted(arguments.folder.glob("*.csv"))):
        parser.error(f"{arguments.folder} holds no CSV file")
    with closing(process_pool(arguments.jobs)) as workers:
        table = pd.DataFrame(workers.map(figures, paths, len(paths), no_progress), [path.stem for path in paths])
    table = table.set_axis(pd.MultiIndex.from_tuples(table.columns), axis=1)[["auc", "brier", "seconds"]]
    gains = table["auc", "thorough"] - table["auc", "blend"]
    table.loc["mean"] = means = table.mean(skipna=False)
    print(table.to_string(float_format="{:.4f}".format), end="\n\n")
    report(f"blend, mean AUC of {len(paths)} tables", means["auc", "blend"], "", at_least=LEAST_AUC, digits=4)
    report(f"blend, mean Brier score of {len(paths)} tables", means["brier", "blend"], "", under=MOST_BRIER, digits=4)
    note = f"median {gains.median():+.4f}; from {gains.min():+.4f} to {gains.max():+.4f}; higher on {sum(gains > 0)}"
    report("thorough less default, mean AUC", gains.mean(), "", at_least=LEAST_GAIN, digits=4, note=note)
    brier = means["brier", "thorough"] - means["brier", "blend"]
    report("thorough less default, mean Brier score", brier, "", under=0, digits=4)
    times = means["seconds", "thorough"] / means["seconds", "default"]
    report("thorough against default, time", times, " times", under=MOST_TIMES)


if __name__ == "__main__":
    main()
