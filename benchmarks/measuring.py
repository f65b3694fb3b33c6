"""Measuring a command as a whole process, and printing a figure beside its target."""

import argparse
import os
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from tempfile import TemporaryFile

import psutil


@dataclass(frozen=True)
class Usage:
    """What a process and its children used. ``megabytes`` is their peak together; ``output`` is standard output."""

    seconds: float
    cpu_seconds: float
    megabytes: float
    output: str


def megabytes_of(process: psutil.Process) -> float:
    """The resident memory of a process and its children. Libraries that they share are counted in each."""
    total = 0
    for member in (process, *process.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            total += member.memory_info().rss
    return total / 1e6


def usage_of(command: Sequence[str], cores: int) -> Usage:
    """Run a command on so many cores, where the system lets a process be held to some. It must succeed."""
    threads = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), str(cores))
    environment = os.environ | threads | {"LOKY_MAX_CPU_COUNT": str(cores)}
    cpu: dict[int, float] = {}
    peak, start = 0.0, time.perf_counter()
    with TemporaryFile("w+") as output:
        process = psutil.Popen(command, stdout=output, env=environment)
        if hasattr(process, "cpu_affinity"):
            process.cpu_affinity(process.cpu_affinity()[-cores:])
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                family = (process, *process.children(recursive=True))
                peak = max(peak, megabytes_of(process))
                cpu |= {member.pid: sum(member.cpu_times()[:2]) for member in family}
            time.sleep(0.05)
        seconds = time.perf_counter() - start
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, list(command))
        output.seek(0)
        return Usage(seconds, sum(cpu.values()), peak, output.read())


def run_parts(parts: Mapping[str, Callable[[], None]], description: str | None) -> None:
    """Run the parts that the command line names, or all."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(parts)}; all by default")
    chosen = parser.parse_args().parts or list(parts)
    if unknown := set(chosen) - set(parts):
        parser.error(f"there is no part called {unknown.pop()}")
    for name in chosen:
        parts[name]()


def report(
    work: str,
    figure: float,
    unit: str,
    *,
    at_least: float | None = None,
    under: float | None = None,
    digits: int = 1,
    note: str = "",
) -> None:
    """One line: the figure, its target, and whether it was met."""
    met = (at_least is None or figure >= at_least) and (under is None or figure < under)
    target = f"under {under:g}" if at_least is None else f"at least {at_least:g}"
    line = f"{work}: {figure:,.{digits}f}{unit} (target {target}{unit}: {'met' if met else 'MISSED'})"
    print(f"{line}\n    {note}" if note else line, flush=True)
