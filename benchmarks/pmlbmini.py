"""Both pools on tables of PMLBmini (Knauer, Grimm and Rodner, 2024), beside the figures that its authors published.

Run as ``python -m benchmarks.pmlbmini FOLDER``, on CSV tables that have their class in a column ``target``, and the
authors' AUCs in ``published.tsv``. As in their paper, rows keep their order and are tested in three folds.
"""

import argparse
import time
from contextlib import closing
from pathlib import Path

import pandas as pd
from sklearn.model_selection import cross_val_score

from fusion_core import FusionClassifier
from fusion_core.training.pools import POOLS
from fusion_core.training.workers import no_progress
from fusion_lab.work.processes import process_pool


def figures(path: Path) -> dict[str, float]:
    table = pd.read_csv(path)
    found: dict[str, float] = {}
    for pool in ("default", "thorough"):
        start, blend = time.process_time(), FusionClassifier(POOLS[pool].members, "blend")
        areas = cross_val_score(blend, table.drop(columns="target"), table["target"], cv=3, scoring="roc_auc")
        found |= {pool: areas.mean(), f"{pool}, seconds": time.process_time() - start}
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    paths = sorted(folder.glob("*.csv"))
    with closing(process_pool(2)) as workers:
        table = pd.DataFrame(workers.map(figures, paths, len(paths), no_progress), [path.stem for path in paths])
    table = table.join(pd.read_csv(folder / "published.tsv", sep="\t", index_col="table"))
    table.loc["mean"] = table.mean(skipna=False)
    print(table.to_string(float_format="{:.4f}".format))


if __name__ == "__main__":
    main()
