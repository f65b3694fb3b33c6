"""The speed of a study, of its workers, of the template rules and of the search; its estimate, and stopping it.

Run as ``python -m benchmarks.speed``, or name some parts: ``python -m benchmarks.speed rules search``. Figures are
wall-clock time, so the machine should be otherwise idle. Each peer is measured in the same run.
"""

import json
import signal
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import psutil

from benchmarks import peer, row_by_row
from benchmarks.measuring import report, run_parts, usage_of
from benchmarks.server import running
from fusion_core import Member, Recipe, Study, Validation, fuse, load_dataset
from fusion_core.analysis.search import SearchSettings, search
from fusion_core.fusion.rules import RULES
from fusion_core.study.run import Planned
from fusion_core.training.members import KINDS
from fusion_core.training.pools import POOLS
from fusion_lab.resources import APP_FOLDER
from fusion_lab.work.processes import process_pool
from fusion_lab.work.timing import estimate

WDBC, TARGET = str(APP_FOLDER / "sample_data" / "wdbc.csv"), "diagnosis"
EIGHT = list(peer.members(columns=1))


def seconds(work: Callable[[], object], tries: int = 1) -> float:
    """The shortest time of some tries."""
    times = []
    for _ in range(tries):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def against_scikit_learn() -> None:
    options = ["--target", TARGET, "--members", ",".join(EIGHT), "--rules", "all", "--jobs", "1", "--json"]
    commands = ["fusion_lab.cli", "evaluate", WDBC, *options], ["benchmarks.peer", WDBC, TARGET]
    pairs = [[usage_of([sys.executable, "-m", *command], cores=1) for command in commands] for _ in range(3)]
    pairs.sort(key=lambda pair: pair[1].seconds / pair[0].seconds)
    ours, theirs = pairs[1]
    ratios = ", ".join(f"{slow.seconds / quick.seconds:.1f}" for quick, slow in pairs)
    accuracies = {model["key"]: model["accuracy"] for model in json.loads(ours.output)["models"]}
    gap = max(abs(accuracies[key] - accuracy) for key, accuracy in json.loads(theirs.output).items())
    note = (
        f"{ours.seconds:.1f} s ({ours.cpu_seconds:.1f} s of CPU) for {len(RULES)} rules, against "
        f"{theirs.seconds:.1f} s ({theirs.cpu_seconds:.1f} s of CPU) for 3; accuracies differ by at most {gap:.3f}"
    )
    work = f"wdbc, eight members, 5 folds by 5 repeats, against scikit-learn, median of {ratios}"
    report(work, theirs.seconds / ours.seconds, " times", at_least=7, note=note)


def two_workers() -> None:
    dataset, recipe = load_dataset(WDBC), Recipe(EIGHT, list(RULES))

    def time_on(size: int) -> float:
        with closing(process_pool(size)) as workers:
            Study.run(dataset, replace(recipe, validation=Validation(repeats=1)), workers)
            return seconds(lambda: Study.run(dataset, recipe, workers).results.table)

    one, two = time_on(1), time_on(2)
    note = f"{two:.1f} s against {one:.1f} s, from the table to every measure"
    report("two warm workers against one", one / two, " times", at_least=1.6, digits=2, note=note)


def template_rules() -> None:
    random = np.random.default_rng(0)
    arrays = random.dirichlet(np.ones(3), (10_000, 7)), random.dirichlet(np.ones(3), (900, 7)), np.arange(900) % 3
    for key in row_by_row.KEYS:
        at_once, looped = partial(fuse, key, *arrays), partial(row_by_row.fuse_row_by_row, key, *arrays)
        np.testing.assert_allclose(at_once(), looped(), atol=1e-12)
        ours, theirs = seconds(at_once, tries=20), seconds(looped, tries=2)
        work = f"{key} on 10,000 × 7 × 3, {1000 * ours:.1f} ms against a loop's {1000 * theirs:.0f} ms"
        report(work, theirs / ours, " times", at_least=50, digits=0)


def twelve_members() -> None:
    with closing(process_pool(2)) as workers:
        study = Study.run(load_dataset(WDBC), Recipe(list(KINDS)[:12]), workers)
        for measure, limit in (("accuracy", 3), ("auc", 30)):
            settings = SearchSettings(("majority", "average", "product", "dt_euclidean"), measure)
            start = time.perf_counter()
            found = search(study.results, settings, workers)
            work = f"search of wdbc by {measure}, {found.candidates:,} candidates, honest estimate, two workers"
            report(work, time.perf_counter() - start, " s", under=limit)


def estimates() -> None:
    """The time beside Run against the time taken, on one core."""
    dataset = load_dataset(APP_FOLDER / "sample_data" / "heart_cleveland.csv")
    Study.run(dataset, Recipe(validation=Validation("holdout")))
    pools: dict[str, Sequence[Member]] = {
        **{key: pool.members for key, pool in POOLS.items()},
        "1,000 trees": [Member("forest", {"trees": 1000})],
        "256 units": [Member("mlp", {"units": 256})],
        "tuned": [Member(key, tune=True) for key in ("logistic", "svm_rbf", "knn", "tree")],
        "C = 100": [Member("svm_linear", {"C": 100})],
    }
    for name, members in pools.items():
        recipe, start = Recipe(members, validation=Validation(repeats=2)), time.process_time()
        _ = Study.run(dataset, recipe).results.table
        taken, guess = time.process_time() - start, estimate(Planned(dataset, recipe))
        off = guess.seconds / taken if guess.open_ended else max(guess.seconds / taken, taken / guess.seconds)
        more = " or more" if guess.open_ended else ""
        work = f"{name}: {guess.seconds:.1f} s{more} estimated, {taken:.1f} s taken, ratio"
        report(work, off, "", under=2, digits=2)


def stopping() -> None:
    """From a signal during a slow polynomial SVM until the command and its workers are gone."""
    with TemporaryDirectory() as folder:
        random, path = np.random.default_rng(0), Path(folder, "noise.csv")
        pd.DataFrame(random.normal(size=(2500, 8))).assign(target=random.integers(2, size=2500)).to_csv(
            path, index=False
        )
        evaluate = [sys.executable, "-m", "fusion_lab.cli", "evaluate", str(path), "--target", "target"]
        for how, jobs in product((signal.SIGINT, signal.SIGTERM), (1, 2)):
            with running([*evaluate, "--members", "svm_poly:C=1000", "--jobs", str(jobs)], Path(folder, "log")) as main:
                while sum((family := [main, *main.children()])[-1].cpu_times()[:2]) < 5:
                    time.sleep(0.1)
                start = time.perf_counter()
                main.send_signal(how)
                while any(map(_is_working, family)):
                    time.sleep(0.01)
                report(f"{how.name} with --jobs {jobs}", time.perf_counter() - start, " s", under=2, digits=2)


def _is_working(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


if __name__ == "__main__":
    parts = {"peer": against_scikit_learn, "workers": two_workers, "rules": template_rules, "search": twelve_members}
    run_parts(parts | {"estimates": estimates, "stopping": stopping}, __doc__)
