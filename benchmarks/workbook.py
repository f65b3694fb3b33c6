"""What the workbook of a 20,000-row study costs, beside pandas writing only its Predictions sheet in memory."""

import io
import multiprocessing
import resource
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.measuring import report
from fusion_core import Choices, Recipe, Study, load_dataset, open_study, save_study
from fusion_lab.export import workbook

ROWS = 20_000


def with_pandas(study: Study) -> None:
    keys, _ = workbook.predicted_models(study)
    pd.concat(map(study.held_out_predictions, keys)).to_excel(io.BytesIO(), engine="xlsxwriter", index=False)


WRITERS = {"ours": workbook.workbook_bytes, "pandas": with_pandas}


def cost(writer: str, path: Path) -> tuple[float, float]:
    """CPU seconds, and the megabytes by which the peak memory rose. It needs a process of its own."""
    study = open_study(path)
    study.results.table  # noqa: B018 (every page has worked this out already)
    before, start = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, time.process_time()
    WRITERS[writer](study)  # type: ignore[operator]
    return time.process_time() - start, (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / 1e3


def train(path: Path) -> None:
    random = np.random.default_rng(0)
    ill = random.random(ROWS) < 0.35
    table = pd.DataFrame(random.normal(size=(ROWS, 8)) + 0.4 * ill[:, None]).add_prefix("x").assign(ill=ill * 1)
    members = ["logistic", "lda", "tree", "gaussian_nb"]
    save_study(Study.run(load_dataset(table, Choices("ill", "1")), Recipe(members)), path)


if __name__ == "__main__":
    with TemporaryDirectory() as folder, multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        pool.apply(train, [saved := Path(folder, "study.fusion")])
        ours, theirs = (pool.apply(cost, [writer, saved]) for writer in WRITERS)
    report("The workbook, CPU time", ours[0], " s", under=round(theirs[0], 1), note="The target is pandas' time.")
    report("The workbook, more memory", ours[1], " MB", under=100, digits=0, note=f"pandas: {theirs[1]:,.0f} MB.")
