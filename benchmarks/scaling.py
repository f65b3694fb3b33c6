"""Time and memory as tables grow: each member, Fusion Lab's own code, and whole studies of a long and a wide table.

Run as ``python -m benchmarks.scaling``, or name some parts: ``members``, ``own``, ``richer``, ``large``.
"""

import sys
import time
import tracemalloc
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import replace
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
import psutil
from threadpoolctl import threadpool_limits

from benchmarks.dashboard import page_times
from benchmarks.measuring import megabytes_of, report, run_parts, usage_of
from benchmarks.server import dashboard
from benchmarks.visitor import visiting
from fusion_core import Choices, Recipe, Reduction, Study, Validation, load_dataset
from fusion_core.fusion.rules import RULES
from fusion_core.training.members import KINDS

ONCE: dict[str, Any] = {"validation": Validation(repeats=1), "reduction": Reduction(0, 0)}
SOURCES = ("clinic", "lab", "scan")


def table(rows: int, columns: int) -> pd.DataFrame:
    """Gaussian columns, of which four bear on the outcome, two of them through their product."""
    random = np.random.default_rng(0)
    values = random.normal(size=(rows, columns)).round(3)
    risk = values[:, 0] + values[:, 1] + values[:, 2] * values[:, 3] + random.logistic(size=rows)
    return pd.DataFrame(values).add_prefix("x").assign(outcome=np.where(risk > 0.5, "yes", "no"))


def _fit(key: str, rows: int, columns: int) -> str:
    """Seconds, and how far resident memory rose, for one member's five folds. Run it in a fresh process."""
    dataset, process = load_dataset(table(rows, columns)), psutil.Process()
    Study.run(load_dataset(table(60, 4)), Recipe([key], **ONCE))
    before = peak = megabytes_of(process)
    with ThreadPoolExecutor(1) as thread:
        start = time.perf_counter()
        running = thread.submit(Study.run, dataset, Recipe([key], **ONCE))
        while wait([running], 0.01).not_done:
            peak = max(peak, process.memory_info().rss / 1e6)
        running.result()
    return f"{time.perf_counter() - start:.2f} s, {peak - before:.0f} MB"


def members() -> None:
    shapes = ((1000, 20), (10_000, 20), (1000, 200))
    print("| Member | " + " | ".join(f"{rows:,} × {columns}" for rows, columns in shapes) + " |\n|---|--:|--:|--:|")
    with get_context("spawn").Pool(1, maxtasksperchild=1) as fresh:
        for key in KINDS:
            print(f"| `{key}` | " + " | ".join(fresh.apply(_fit, (key, *shape)) for shape in shapes) + " |", flush=True)


def _traced(work: Callable[[], object]) -> tuple[float, float]:
    """Seconds of CPU, then in a second run the peak megabytes allocated."""
    with threadpool_limits(1):  # idle threads spin, which would count, and only on the larger table
        start = time.process_time()
        work()
        seconds = time.process_time() - start
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    return seconds, peak


def _whole_study(frame: pd.DataFrame) -> object:
    study = Study.run(load_dataset(frame), Recipe(["gaussian_nb"] * 3, list(RULES), **ONCE))
    return study.results.table, study.verdict, study.findings, study.results.roc(study.results.highlights)


def own_code() -> None:
    """With the cheapest members, what is left is guarding, splitting, preparing, every rule and every measure."""
    for more, small, large in (("rows", (10_000, 20), (100_000, 20)), ("columns", (200, 2000), (200, 20_000))):
        before, after = (_traced(partial(_whole_study, table(*shape))) for shape in (small, large))
        for what, unit, first, second in zip(("time", "memory"), ("s", "MB"), before, after, strict=True):
            work = f"own code, {what} for 10 times the {more} ({first:.1f} to {second:.1f} {unit})"
            report(work, second / first, " times", under=13)


def registry(patients: int) -> pd.DataFrame:
    """Two visits a patient in one of eight centres, with follow-up, a text column, and a source that a third lack."""
    random, frame = np.random.default_rng(1), table(patients, 18).drop(columns="outcome")
    event = random.exponential(6 * np.exp(-frame["x0"] - frame["x7"] / 2 - frame["x13"] / 2))
    lost = random.exponential(12, patients)
    frame.columns = [f"{source}_{number}" for source in SOURCES for number in range(6)]
    frame.loc[random.random(patients) < 1 / 3, "scan_0":] = np.nan
    known = {
        "patient_id": [f"P{number:06}" for number in range(patients)],
        "hospital": random.choice(list("ABCDEFGH"), patients),
        "clinic_smoking": random.choice(["never", "former", "now"], patients),
        "years": np.minimum(event, lost).round(3) + 0.001,
        "died": np.where(event <= lost, "yes", "no"),
    }
    visits = frame.loc[frame.index.repeat(2)]
    visits = (visits + random.normal(scale=0.3, size=visits.shape)).round(3)
    return visits.join(pd.DataFrame(known)).reset_index(drop=True)


def _stages(patients: int) -> dict[str, tuple[float, float]]:
    frame, sources = registry(patients), {source: (f"{source}_*",) for source in SOURCES}
    choices = Choices("died", "yes", time="years", horizon=5, sources=sources, centre="hospital")
    dataset = load_dataset(frame, choices)
    assert dataset.groups is not None, "the guards did not find the patients"
    recipe = Recipe(["logistic", "gaussian_nb"], **ONCE)
    study = Study.run(dataset, recipe)

    def results() -> object:
        fresh = replace(study, training=replace(study.training))
        return fresh.results.table, fresh.verdict, fresh.findings, fresh.results.roc(fresh.results.highlights)

    return {
        "guards": _traced(partial(load_dataset, frame, choices)),
        "training": _traced(partial(Study.run, dataset, recipe)),
        "results": _traced(results),
    }


def richer() -> None:
    """Follow-up weights, three sources, centres and patients together, at 5,000 rows and at 50,000."""
    before, after = _stages(2500), _stages(25_000)
    for stage in before:
        for what, unit, first, second in zip(("time", "memory"), ("s", "MB"), before[stage], after[stage], strict=True):
            work = f"follow-up and sources, {stage}, {what} for 10 times the rows ({first:.1f} to {second:.1f} {unit})"
            report(work, second / first, " times", under=13)


def large() -> None:
    for rows, columns in ((100_000, 20), (200, 20_000)):
        with TemporaryDirectory() as folder:
            path, saved, shape = Path(folder, "table.csv"), Path(folder, "table.fusion"), f"{rows:,} × {columns:,}"
            table(rows, columns).to_csv(path, index=False)
            usage = usage_of([sys.executable, "-m", "fusion_lab.cli", "evaluate", str(path), "--save", str(saved)], 2)
            report(f"{shape} with defaults, from the file to the saved study", usage.seconds, " s", under=300)
            report(f"{shape}, peak memory with the workers", usage.megabytes, " MB", under=2000, digits=0)
            with dashboard() as server, visiting(server, "data") as visitor:
                visitor.upload(saved.name, saved.read_bytes())
                times = ", ".join(f"{work} {seconds:.1f}" for work, seconds in page_times(visitor).items())
                visitor.open("compare")
                print(f"    Compare sends {visitor.received / 1e3:.0f} kB. Seconds: {times}", flush=True)


if __name__ == "__main__":
    run_parts({"members": members, "own": own_code, "richer": richer, "large": large}, __doc__)
