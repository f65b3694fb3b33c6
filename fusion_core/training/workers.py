"""Where tasks run: in this process, in a bounded pool of processes, or on a Dask cluster."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future
from inspect import signature
from itertools import islice
from typing import Any

from joblib.externals.loky import ProcessPoolExecutor

from fusion_core.findings import FusionError
from fusion_core.importing import import_and_freeze

# Called with the tasks done and their total, several times a second. It cancels the work by raising.
Progress = Callable[[int, int], None]

_TRIES = 3
_KEPT_DYING = "Training kept dying, perhaps for want of memory. Try fewer columns or rows."
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def no_progress(done: int, total: int) -> None:
    """For callers that do not watch."""


class Workers:
    """Runs tasks one after another in this process."""

    size = 1

    def map(self, function: Callable[[Any], Any], tasks: Iterable[Any], total: int, progress: Progress) -> list[Any]:
        """``function`` of each task, in the order of the tasks, which are drawn only as they are needed."""
        results = []
        progress(0, total)
        for task in tasks:
            results.append(function(task))
            progress(len(results), total)
        return results

    def close(self) -> None:
        """Release whatever the workers hold."""


IN_PROCESS = Workers()


class SharedWorkers(Workers):
    """An executor that several threads use at once. They take turns, one task each, so a long job starves nobody.

    The queue stays here, never in the executor: a cancelled job just stops submitting, and a broken executor loses
    only the few tasks in flight. Each of those is run again alone, so a task that kills its worker fails only its own
    job.
    """

    def __init__(self, start: Callable[[], Executor], size: int) -> None:
        self.size, self._start, self._executor = size, start, start()
        self._changed, self._restarting = threading.Condition(), threading.Lock()
        self._turns: deque[object] = deque()
        self._places = self._free = size + 1  # one spare keeps workers fed

    def map(self, function: Callable[[Any], Any], tasks: Iterable[Any], total: int, progress: Progress) -> list[Any]:
        ticket, source = object(), ((index, task, 1) for index, task in enumerate(tasks))
        waiting: deque[tuple[int, Any, int]] = deque()
        running: dict[Future, tuple[int, Any, int]] = {}
        results: dict[int, Any] = {}
        try:
            while len(results) < total:
                progress(len(results), total)
                if not waiting:
                    waiting.extend(islice(source, 1))
                places = 0 if not waiting else 1 if waiting[0][2] == 1 else self._places
                if self._await_turn(ticket, places, running):
                    entry = waiting.popleft()
                    running[self._submit(function, entry[1], places)] = entry
                for future in [future for future in running if future.done()]:
                    index, task, tries = running.pop(future)
                    if not isinstance(future.exception(), BrokenExecutor):
                        results[index] = future.result()
                    elif tries < _TRIES:
                        waiting.append((index, task, tries + 1))
                    else:
                        raise FusionError(_KEPT_DYING)
        finally:
            with self._changed:
                if ticket in self._turns:
                    self._turns.remove(ticket)
                self._changed.notify_all()
        progress(total, total)
        return [results[index] for index in range(total)]

    def _await_turn(self, ticket: object, places: int, running: Iterable[Future]) -> bool:
        """Take ``places`` if it is this job's turn and they are free; otherwise wait for something to change."""
        with self._changed:
            if places and ticket not in self._turns:
                self._turns.append(ticket)
            if places and self._turns[0] is ticket and places <= self._free:
                self._turns.popleft()
                self._free -= places
                self._changed.notify_all()
                return True
            if not any(future.done() for future in running):
                self._changed.wait(0.2)
            return False

    def _submit(self, function: Callable[[Any], Any], task: Any, places: int) -> Future:
        with self._restarting:
            try:
                try:
                    future = self._executor.submit(function, task)
                except BrokenExecutor:
                    self._executor.shutdown(wait=False)
                    self._executor = self._start()
                    future = self._executor.submit(function, task)
            except Exception as error:  # handed to the caller through the future, so that the turn is given back
                future = Future()
                future.set_exception(error)
        future.add_done_callback(lambda _: self._give_back(places))
        return future

    def _give_back(self, places: int) -> None:
        with self._changed:
            self._free += places
            self._changed.notify_all()

    def close(self) -> None:
        self._executor.shutdown()


def _warm_up() -> None:
    """Give way to the pages that visitors wait for, and load the libraries."""
    if hasattr(os, "nice"):
        os.nice(10)
    import_and_freeze("fusion_core.training.fitting")
    speed_up_forests()


def speed_up_forests() -> None:
    """For a process of our own only, as it changes scikit-learn, though none of its numbers.

    scikit-learn works this signature out five times for every tree: over a tenth of a small forest's time.
    """
    from sklearn.tree import DecisionTreeClassifier

    DecisionTreeClassifier.__init__.__signature__ = signature(DecisionTreeClassifier.__init__)


def process_pool(size: int) -> SharedWorkers:
    """``size`` local processes, which start loading scikit-learn at once."""

    def start() -> Executor:
        executor = ProcessPoolExecutor(size, env=_ONE_THREAD, initializer=_warm_up)
        executor.submit(int)  # the processes start with the first task
        return executor

    return SharedWorkers(start, size)


class _Cluster(SharedWorkers):
    """Dask itself runs a lost task again. This turns its giving up into errors that say what to do."""

    def __init__(self, client: Any, address: str) -> None:
        super().__init__(lambda: client.get_executor(pure=False), sum(client.nthreads().values()))
        self._client, self._address = client, address

    def map(self, function: Callable[[Any], Any], tasks: Iterable[Any], total: int, progress: Progress) -> list[Any]:
        from distributed import KilledWorker

        def watched(done: int, total: int) -> None:
            if self._client.status != "running":
                raise CancelledError
            progress(done, total)

        try:
            return super().map(function, tasks, total, watched)
        except KilledWorker:
            raise FusionError(_KEPT_DYING) from None
        except Exception:
            if self._client.status == "running":
                raise
            raise FusionError(f"The Dask scheduler at {self._address} was lost. Start it, then start again.") from None

    def close(self) -> None:
        self._client.close()


def cluster(address: str) -> SharedWorkers:
    """The workers of the Dask scheduler at ``address``."""
    try:
        from distributed import Client
    except ImportError:
        raise FusionError('A cluster needs Dask. Install the cluster extra: pip install ".[cluster]"') from None
    client = None
    try:
        client = Client(address, timeout=10, set_as_default=False)
        client.wait_for_workers(1, timeout=30)
    except (OSError, ValueError) as error:
        if client is not None:
            client.close()
        raise FusionError(f"No Dask scheduler with a worker answered at {address}: {error}") from None
    return _Cluster(client, address)
