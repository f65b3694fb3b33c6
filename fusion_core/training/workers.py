"""Where tasks run. The core runs them in its own process, unless it is handed other workers."""

from collections.abc import Callable, Iterable
from importlib import import_module
from typing import Any

# Called with the tasks done and their total, several times a second. It cancels the work by raising.
Progress = Callable[[int, int], None]

_MOVED = {"process_pool": "processes", "cluster": "cluster"}  # released here, and now under fusion_lab.work


def no_progress(done: int, total: int) -> None:
    """For callers that do not watch."""


class Workers:
    """Runs tasks one after another in this process."""

    size = 1
    trouble = ""  # why tasks cannot run just now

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


def __getattr__(name: str) -> Any:
    if name not in _MOVED:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"fusion_lab.work.{_MOVED[name]}"), name)
