"""A class on a shared server that has just started. Each student tries a lesson, runs a sample and reads results.

Run as ``python -m benchmarks.classroom``. All arrive within ten seconds, and each acts about every ten seconds. In the
parts "hundred" and "thirty" all run the same sample; in "seeds" each of thirty has a seed of their own, so that no fit
can be shared.
"""

import time
from concurrent.futures import ThreadPoolExecutor, wait
from functools import partial

import numpy as np
import pandas as pd

from benchmarks.lessons import CASES
from benchmarks.measuring import megabytes_of, report, run_parts
from benchmarks.server import Server, dashboard
from benchmarks.visitor import visiting
from fusion_lab.samples import SAMPLES
from fusion_lab.ui.state.visitors import SWEEP_SECONDS

PAUSE = 10.0


def student(server: Server, own_seed: bool, number: int) -> tuple[list[float], float]:
    """The seconds of each interaction, and those from pressing Run to the verdict."""
    random, (address, key, values) = np.random.default_rng(number), CASES[number % len(CASES)]
    times: list[float] = []

    def answered(seconds: float) -> None:
        times.append(seconds)
        time.sleep(max(0, random.uniform(0.5, 1.5) * PAUSE - seconds))

    time.sleep(random.uniform(0, PAUSE))
    start = time.perf_counter()
    with visiting(server, address) as one:
        answered(time.perf_counter() - start)
        for value in values[:3]:
            answered(one.change(key, value))
        answered(one.open("data"))
        answered(one.change("sample", SAMPLES["heart_cleveland"].title))
        answered(one.open("setup"))
        if own_seed:
            answered(one.change("validation"))
            answered(one.change("seed", number + 1))
        times.append(one.change("run"))
        waited = times[-1] + one.await_results()
        time.sleep(random.uniform(0.5, 1.5) * PAUSE)
        for page in ("diversity", "templates", "mistakes"):
            answered(one.open(page))
        times.append(one.change("threshold_value", (number + 10) / 100))
    return times, waited


def one_class(students: int, own_seed: bool = False) -> None:
    with dashboard("--shared") as server, ThreadPoolExecutor(students) as threads:
        playing = [threads.submit(partial(student, server, own_seed, number)) for number in range(students)]
        peak, before = 0.0, sum(server.process.cpu_times()[:2])
        while wait(playing, 0.5).not_done:
            peak = max(peak, megabytes_of(server.process))
        each, waits = zip(*(future.result() for future in playing), strict=True)
        busy = sum(server.process.cpu_times()[:2]) - before
        if "Traceback" in (log := server.log.read_text()):
            raise RuntimeError(log)
    times, title = np.concatenate(each), f"{students} visitors, {'a study each' if own_seed else 'one sample'}"
    note = (
        f"{len(times)} interactions and no error; median {np.median(times):.2f} s, slowest {times.max():.1f} s; "
        f"{1000 * busy / len(times):.0f} ms of the server's processor for each; "
        f"Run to verdict: median {np.median(waits):.1f} s, slowest {max(waits):.1f} s"
    )
    report(f"{title}: 95th centile of the answers", float(np.percentile(times, 95)), " s", under=2, digits=2, note=note)
    report(f"{title}: peak memory of server and workers", peak, " MB", under=2000, digits=0)


def classes_in_turn(students: int = 60, classes: int = 6) -> None:
    """The server's memory after each class has uploaded, run, and removed its data."""

    def one_student(server: Server, number: int) -> None:
        values = np.random.default_rng(number).normal(size=(300, 12)).round(2)
        table = pd.DataFrame(values).add_prefix("x").assign(outcome=1 * (values[:, 0] + values[:, 1] > 0))
        with visiting(server, "data?sample=wdbc&members=lda,logistic&repeats=1") as one:
            one.upload("mine.csv", table.to_csv(index=False).encode())
            one.change("run")
            one.await_results()
            one.change("remove_my_data")

    with dashboard("--shared") as server, ThreadPoolExecutor(10) as threads:
        sizes = [server.process.memory_info().rss / 2**20]
        for first in range(0, classes * students, students):
            list(threads.map(partial(one_student, server), range(first, first + students)))
            time.sleep(SWEEP_SECONDS + 1)
            sizes.append(server.process.memory_info().rss / 2**20)
    note = "MB at the start and after each class: " + ", ".join(f"{size:.0f}" for size in sizes)
    report("growth of the server after the second class", sizes[-1] - sizes[2], " MB", under=20, digits=0, note=note)


if __name__ == "__main__":
    classes = {"hundred": (100, False), "thirty": (30, False), "seeds": (30, True)}
    run_parts({name: partial(one_class, *how) for name, how in classes.items()} | {"memory": classes_in_turn}, __doc__)
