"""Work that goes on in the background, on the server's one pool of workers. Nothing here calls Streamlit."""

import logging
import os
import threading
import time
from collections.abc import Callable
from typing import Any

from cachetools import cached
from joblib import cpu_count

from fusion_core.findings import FusionError, Remedy
from fusion_core.training.workers import IN_PROCESS, Progress, Workers
from fusion_lab.ui.server import serving
from fusion_lab.work.cluster import cluster
from fusion_lab.work.processes import process_pool
from fusion_lab.work.timing import Countdown

MOST_WORKERS = 4  # unless --jobs asks for more; each holds about 200 MB

Task = Callable[[Workers, Progress], Any]


@cached({})
def _local_size() -> int:
    return int(os.environ.get(serving.JOBS) or min(cpu_count(), MOST_WORKERS))


_pools: dict[object, Workers] = {}
_running: set["Job"] = set()


@cached(_pools, condition=threading.Condition())
def workers() -> Workers:
    """The pool that all visitors share, started on first use. It waits for no scheduler."""
    if address := os.environ.get(serving.SCHEDULER):
        return cluster(address)
    return process_pool(_local_size(), low_priority=serving.is_shared())


def pool_size() -> int:
    """How many fits run at once. It waits for no scheduler: until one has answered, it counts one."""
    if not serving.has_cluster():
        return _local_size()
    return max([1, *(pool.size for pool in list(_pools.values()))])


def trouble() -> str:
    """Why work would have to wait just now, such as a cluster without a worker; or nothing."""
    return " ".join(pool.trouble for pool in list(_pools.values()))


def running_jobs() -> int:
    """The jobs that are running, those of all visitors together."""
    return len(_running)


class CancelledError(Exception):
    """Unwinds a job's thread from its next report of progress."""


def unexpected(label: str, error: Exception) -> str:
    """Log a fault of our own, and give the visitor's words for it."""
    logging.getLogger(__name__).error("%s failed", label, exc_info=error)
    return f"{label} failed unexpectedly ({type(error).__name__}). Your work is kept; try again."


class Job:
    """One piece of work in a thread of its own. ``basis`` is whatever its result depends on.

    Work that is not ``pooled`` runs in the server's own process, and so needs no scheduler.
    """

    def __init__(self, label: str, work: Task, basis: object = None, pooled: bool = True) -> None:
        self.label = label
        self.basis: Any = basis
        self.share, self.error, self.cancelled = 0.0, "", False
        self.remedies: tuple[Remedy, ...] = ()
        self.result: Any = None
        self.pooled, self.countdown, self._over = pooled, Countdown(), threading.Event()
        self._began = time.monotonic()
        _running.add(self)
        threading.Thread(target=self._run, args=(work,), name=label, daemon=True).start()

    @property
    def running(self) -> bool:
        return not self._over.is_set()

    def wait(self, seconds: float) -> bool:
        """Whether the job ended within that time."""
        return self._over.wait(seconds)

    def wait_while_young(self, seconds: float, until: Callable[[], object]) -> None:
        """Wait for the job's end or for ``until``, but only during its first ``seconds``."""
        while time.monotonic() < self._began + seconds and not until() and not self.wait(0.01):
            pass

    def cancel(self) -> None:
        """The job counts as over at once; its fits stop at its next report of progress."""
        if self.running:
            self.cancelled = True
            self._over.set()

    def _report(self, done: int, total: int) -> None:
        if self.cancelled:
            raise CancelledError
        self.share = min(1.0, done / max(total, 1))
        self.countdown.note(self.share)

    def _run(self, work: Task) -> None:
        try:
            result = work(workers() if self.pooled else IN_PROCESS, self._report)
            self.result = None if self.cancelled else result
        except CancelledError:
            pass
        except FusionError as error:
            self.error, self.remedies = str(error), error.remedies
        except Exception as error:  # a thread has no caller to tell, and the visitor must not wait for ever
            self.error = unexpected(self.label, error)
        finally:
            _running.discard(self)
            self._over.set()
