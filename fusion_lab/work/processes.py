"""A pool of local processes, each of which can be stopped or lost without touching the others."""

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from queue import SimpleQueue
from typing import Any

import cloudpickle

from fusion_core.findings import FusionError
from fusion_lab.work import worker
from fusion_lab.work.fair_queue import LostTaskError, SharedWorkers

PRELOADED = "fusion_core.training.fitting"
GRACE = 0.7  # seconds that an abandoned task may take to end by itself, which spares starting a new process
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_CLOSED = "The workers were stopped before the work was done. Start it again."

_Tasks = SimpleQueue[tuple[Future, bytes] | None]


class _WorkerProcess:
    """One process, and the thread that feeds it from the queue and replaces it when it dies."""

    def __init__(self, tasks: _Tasks, low_priority: bool) -> None:
        self._low_priority = low_priority
        self._tasks, self._lock, self._closed = tasks, threading.Lock(), False
        self._current: Future | None = None
        self._killed = False
        self._process: Any = _start(self._low_priority)
        self.thread = threading.Thread(target=self._serve, name="Feeding a worker", daemon=True)
        self.thread.start()

    def stop(self, futures: list[Future] | None = None) -> None:
        """Kill the process if it is running one of these tasks; or, without any, for good."""
        with self._lock:
            self._closed |= futures is None
            if futures is None or self._current in futures:
                self._killed = True
                self._process.kill()

    def _serve(self) -> None:
        while entry := self._tasks.get():
            self._run(*entry)
            del entry  # an idle pool holds nobody's rows
        self._bury()

    def _run(self, future: Future, message: bytes) -> None:
        with self._lock:
            if not future.set_running_or_notify_cancel():
                return
            self._current = future
        try:
            result, error = pickle.loads(self._exchange(message))
        except Exception as failure:
            failure.__traceback__ = failure.__context__ = None  # their frames would hold the task, in a cycle
            result, error = None, failure
        with self._lock:
            self._current = None
            if self._killed or isinstance(error, LostTaskError):
                with suppress(OSError):  # no room for a process now; the next task tries again, and says so
                    self._replace()
        if error is None:
            future.set_result(result)
        else:
            future.set_exception(error)

    def _exchange(self, message: bytes) -> bytes:
        with self._lock:
            if self._process.poll() is not None:
                self._replace()
        try:
            worker.send(self._process.stdin, message)
            return worker.receive(self._process.stdout)
        except (OSError, EOFError, ValueError):
            raise (FusionError(_CLOSED) if self._closed else LostTaskError()) from None

    def _replace(self) -> None:
        self._bury()
        if not self._closed:
            self._process, self._killed = _start(self._low_priority), False

    def _bury(self) -> None:
        self._process.kill()
        self._process.wait()
        for pipe in (self._process.stdin, self._process.stdout):
            with suppress(OSError):
                pipe.close()


def _start(low_priority: bool) -> subprocess.Popen[bytes]:
    """The worker looks for code exactly where this process does."""
    environment = os.environ | _ONE_THREAD | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
    command = [sys.executable, "-P", "-m", worker.__name__, PRELOADED]
    if low_priority:
        command.append("--low-priority")
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment)


class ProcessPool(SharedWorkers):
    """A cancelled job's running tasks are killed, and no other job's. The processes end with this one."""

    def __init__(self, size: int, low_priority: bool = False) -> None:
        super().__init__()
        self.size, self._closed = size, False
        self._tasks: _Tasks = SimpleQueue()
        self._seats = [_WorkerProcess(self._tasks, low_priority) for _ in range(size)]

    def _submit(self, function: Callable[[Any], Any], task: Any) -> Future:
        future: Future = Future()
        message = cloudpickle.dumps((function, task))
        with self._changed:
            if self._closed:
                raise FusionError(_CLOSED)
            self._tasks.put((future, message))
        return future

    def _abandon(self, futures: list[Future]) -> None:
        def kill() -> None:
            for seat in self._seats:
                seat.stop(started)

        if started := [future for future in futures if not future.cancel()]:
            timer = threading.Timer(GRACE, kill)
            timer.daemon = True
            timer.start()

    def close(self) -> None:
        with self._changed:
            self._closed = True
        for seat in self._seats:
            seat.stop()
            self._tasks.put(None)
        for seat in self._seats:
            seat.thread.join()


def process_pool(size: int, low_priority: bool = False) -> ProcessPool:
    """``size`` local processes, which start loading scikit-learn at once.

    With ``low_priority`` they give way to other work, such as the pages that a class waits for.
    """
    return ProcessPool(size, low_priority)
