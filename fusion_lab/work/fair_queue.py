"""Workers that several jobs use at once."""

import threading
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from itertools import islice
from typing import Any

from fusion_core.findings import FusionError
from fusion_core.training.workers import Progress, Workers

TRIES = 3
KEPT_DYING = "Training kept dying, perhaps for want of memory. Try fewer columns or rows."


class LostTaskError(Exception):
    """A task's worker went away before it answered."""


class SharedWorkers(Workers):
    """Jobs take turns, one task each, so a long job starves nobody.

    The queue stays here: a cancelled job stops submitting and abandons its few tasks in flight. A task that is lost
    runs again, so one that kills its worker fails only its own job.
    """

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._turns: deque[object] = deque()
        self._in_flight = 0

    def _submit(self, function: Callable[[Any], Any], task: Any) -> Future:
        """Start a task. The future must end, and with ``LostTaskError`` if the task should be tried again."""
        raise NotImplementedError

    def _abandon(self, futures: list[Future]) -> None:
        """Nobody waits for these any longer."""
        raise NotImplementedError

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
                if self._await_turn(ticket, bool(waiting), running):
                    entry = waiting.popleft()
                    running[self._started(function, entry[1])] = entry
                for future in [future for future in running if future.done()]:
                    index, task, tries = running.pop(future)
                    if not isinstance(future.exception(), LostTaskError):
                        results[index] = future.result()
                    elif tries < TRIES:
                        waiting.append((index, task, tries + 1))
                    else:
                        raise FusionError(KEPT_DYING)
        finally:
            with self._changed:
                if ticket in self._turns:
                    self._turns.remove(ticket)
                self._changed.notify_all()
            if running:
                self._abandon(list(running))
        progress(total, total)
        return [results[index] for index in range(total)]

    def _await_turn(self, ticket: object, wanted: bool, running: Iterable[Future]) -> bool:
        """Take a place if it is this job's turn and one is free; otherwise wait for something to change."""
        with self._changed:
            if wanted and ticket not in self._turns:
                self._turns.append(ticket)
            # One task more than there are workers keeps them fed.
            if wanted and self._turns[0] is ticket and self._in_flight <= self.size and not self.trouble:
                self._turns.popleft()
                self._in_flight += 1
                self._changed.notify_all()
                return True
            if not any(future.done() for future in running):
                self._changed.wait(0.2)
            return False

    def _started(self, function: Callable[[Any], Any], task: Any) -> Future:
        try:
            future = self._submit(function, task)
        except BaseException:
            self._give_back()
            raise
        future.add_done_callback(self._give_back)
        return future

    def _give_back(self, _: Future | None = None) -> None:
        with self._changed:
            self._in_flight -= 1
            self._changed.notify_all()
