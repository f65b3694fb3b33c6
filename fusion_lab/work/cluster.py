"""The workers of a Dask cluster, checked before each task, and found again after an outage."""

import logging
import pickle
import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from importlib.util import find_spec
from typing import Any

import cloudpickle

from fusion_core.findings import FusionError, Remedy
from fusion_core.training.workers import Progress
from fusion_lab.work.fair_queue import KEPT_DYING, LostTaskError, SharedWorkers
from fusion_lab.work.identity import checked_call, differences, identity

SCHEDULER_PATIENCE, WORKER_PATIENCE = 10.0, 20.0  # seconds for which a job waits for either to come back
_ANSWER_WITHIN, _LOOK_EVERY = 5.0, 0.5
_REMEDY = Remedy("scheduler")
_log = logging.getLogger(__name__)


class Cluster(SharedWorkers):
    """A thread keeps in touch with the scheduler, so no job ever waits on the network, and each can be cancelled.

    Dask itself runs again the task of a lost worker. The tasks of a lost scheduler are sent again from here.
    """

    def __init__(self, address: str) -> None:
        super().__init__()
        self._address, self._identity, self._call = address, identity(), checked_call()
        self._absent = f"The Dask scheduler at {address} does not answer."
        self._empty = f"The Dask scheduler at {address} has no worker."
        self._client: Any = None
        self._sent: dict[Future, Any] = {}
        self._looked, self._closed = threading.Event(), threading.Event()
        self._levels = {log: log.level for log in map(logging.getLogger, ("distributed", "distributed.client"))}
        for log in self._levels:
            log.setLevel(logging.CRITICAL + 1)  # Dask prints a traceback for what is said here in a sentence
        self._watcher = threading.Thread(target=self._watch, name="Watching the cluster", daemon=True)
        self._watcher.start()

    def map(self, function: Callable[[Any], Any], tasks: Iterable[Any], total: int, progress: Progress) -> list[Any]:
        well = time.monotonic()

        def watched(done: int, total: int) -> None:
            nonlocal well
            progress(done, total)
            if not (trouble := self.trouble):
                well = time.monotonic()
            patience = WORKER_PATIENCE if trouble == self._empty else SCHEDULER_PATIENCE
            if self._closed.is_set() or (time.monotonic() - well > patience and done < total):
                mend = "Start a worker" if trouble == self._empty else "Start it, or check its address"
                raise FusionError(f"{trouble or self._absent} {mend}, then run again.", _REMEDY)

        while not self._looked.wait(0.2):
            progress(0, total)
        return super().map(function, tasks, total, watched)

    def _submit(self, function: Callable[[Any], Any], task: Any) -> Future:
        future: Future = Future()
        message = cloudpickle.dumps((function, task))  # as bytes, which only a worker that passed the check opens
        with self._changed:
            try:
                sent = self._sent[future] = self._client.submit(self._call, self._identity, message, pure=False)
            except Exception:  # the connection has just gone, and Dask has no one error for that
                self._say(self._absent)
                future.set_exception(LostTaskError())
                return future
        sent.client.loop.add_callback(self._collect, future, sent)
        return future

    async def _collect(self, future: Future, sent: Any) -> None:
        """On the client's own event loop."""
        from distributed import KilledWorker

        try:
            address, found, answer = await sent.client.gather(sent, asynchronous=True)
        except KilledWorker:
            self._settle(future, error=FusionError(KEPT_DYING))
        except Exception as error:
            if sent.status == "error":  # the check itself could not run, as under another Python
                self._settle(future, error=_refusal("A Dask worker", f"failed to start a task ({error})"))
            elif future in self._sent:
                if sent.client.status != "running":
                    self._say(self._absent)
                self._settle(future, error=LostTaskError())
        else:
            if answer is None:
                has = f"has {differences(self._identity, found)}"
                self._settle(future, error=_refusal(f"The Dask worker at {address}", has))
            else:
                self._settle(future, answer)

    def _settle(self, future: Future, answer: bytes = b"", error: Exception | None = None) -> None:
        try:
            result, error = pickle.loads(answer) if answer else (None, error)
        except Exception as failure:
            error = failure
        with self._changed:
            self._sent.pop(future, None)
        with suppress(InvalidStateError):  # it was given up meanwhile
            future.set_result(result) if error is None else future.set_exception(error)

    def _abandon(self, futures: list[Future]) -> None:
        """Dask drops the tasks that wait. It cannot stop one that has started."""
        for future in futures:
            with self._changed:
                sent = self._sent.pop(future, None)
            if sent is not None:
                sent.release()
            future.cancel()

    def _watch(self) -> None:
        from distributed import Client

        while not self._closed.is_set():
            try:
                if self._client is None:
                    self._client = Client(self._address, timeout=_ANSWER_WITHIN, set_as_default=False)
                threads = sum(self._client.nthreads(callback_timeout=_ANSWER_WITHIN).values())
                self.size = max(threads, 1)
                self._say("" if threads else self._empty)
            except Exception:  # as many kinds as there are ways to lose a connection
                self._say(self._absent)
                self._hang_up()
            self._looked.set()
            self._closed.wait(_LOOK_EVERY)
        self._hang_up()

    def _say(self, trouble: str) -> None:
        with self._changed:
            if trouble and trouble != self.trouble and not self._closed.is_set():
                _log.warning("%s Waiting for %s.", trouble, "one" if trouble == self._empty else "it")
            self.trouble = trouble
            self._changed.notify_all()

    def _hang_up(self) -> None:
        with self._changed:
            client, self._client, unanswered = self._client, None, list(self._sent)
        for future in unanswered:
            self._settle(future, error=LostTaskError())
        if client is not None:
            with suppress(Exception):
                client.close(timeout=1)

    def close(self) -> None:
        self._closed.set()
        self._watcher.join(1)
        if not self._watcher.is_alive():  # else it is still calling, and Dask would have something to say
            for log, level in self._levels.items():
                log.setLevel(level)


def _refusal(worker: str, what: str) -> FusionError:
    mend = "Install the same versions there as here and restart it, or stop it; then run again."
    return FusionError(f"{worker} {what}, so its numbers could not be trusted. {mend}", _REMEDY)


def cluster(address: str) -> Cluster:
    """The workers of the Dask scheduler at ``address``. It need not be there yet: only work waits for it."""
    if find_spec("distributed") is None:
        raise FusionError('A cluster needs Dask. Install the cluster extra: pip install ".[cluster]"', _REMEDY)
    from distributed.comm import get_address_host_port, parse_address

    try:
        parse_address(address)
        get_address_host_port(address)
    except (ValueError, NotImplementedError):
        raise FusionError(f'"{address}" is no address of a Dask scheduler. Write tcp://HOST:PORT.', _REMEDY) from None
    return Cluster(address)
