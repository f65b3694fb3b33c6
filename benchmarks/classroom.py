"""Thirty students on a shared server that has just started. Each tries a lesson, runs a sample and reads results.

Run as ``python -m benchmarks.classroom``. All arrive within ten seconds, and each acts about every ten seconds. In the
first class all run the same sample; in the second each has a seed of their own, so that no fit can be shared.
"""

import time
from concurrent.futures import ThreadPoolExecutor, wait
from functools import partial

import numpy as np

from benchmarks.lessons import CASES
from benchmarks.measuring import megabytes_of, report, run_parts
from benchmarks.server import Server, dashboard
from benchmarks.visitor import visiting
from fusion_lab.samples import SAMPLES

STUDENTS, PAUSE = 30, 10.0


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
            answered(one.change("seed", number + 1))
        times.append(one.change("run"))
        waited = times[-1] + one.await_results()
        time.sleep(random.uniform(0.5, 1.5) * PAUSE)
        for page in ("diversity", "templates", "mistakes"):
            answered(one.open(page))
        times.append(one.change("threshold_value", (number + 10) / 100))
    return times, waited


def one_class(own_seed: bool) -> None:
    with dashboard("--shared") as server, ThreadPoolExecutor(STUDENTS) as threads:
        playing = [threads.submit(partial(student, server, own_seed, number)) for number in range(STUDENTS)]
        peak = 0.0
        while wait(playing, 0.5).not_done:
            peak = max(peak, megabytes_of(server.process))
        each, waits = zip(*(future.result() for future in playing), strict=True)
        if "Traceback" in (log := server.log.read_text()):
            raise RuntimeError(log)
    times, title = np.concatenate(each), "a study each" if own_seed else "one sample"
    note = (
        f"{len(times)} interactions and no error; median {np.median(times):.2f} s, slowest {times.max():.1f} s; "
        f"Run to verdict: median {np.median(waits):.1f} s, slowest {max(waits):.1f} s"
    )
    report(f"{title}: 95th centile of the answers", float(np.percentile(times, 95)), " s", under=3, digits=2, note=note)
    report(f"{title}: peak memory of server and workers", peak, " MB", under=2000, digits=0)


if __name__ == "__main__":
    run_parts({"sample": partial(one_class, False), "seeds": partial(one_class, True)}, __doc__)
