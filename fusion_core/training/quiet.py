"""A stretch of work on one thread and without the libraries' warnings, that leaves the process as it found it."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache

import numpy as np
from threadpoolctl import ThreadpoolController

_turn = threading.RLock()


@cache
def _threads() -> ThreadpoolController:
    return ThreadpoolController()


@contextmanager
def quietly() -> Iterator[None]:
    """One thread makes the numbers the same wherever they are computed.

    Thread limits and warning filters belong to the whole process, so threads take turns here. The one filter is taken
    out again by itself: ``catch_warnings`` would put back a list that another thread may have changed meanwhile.
    """
    with _turn, _threads().limit(limits=1), np.errstate(all="ignore"):
        filters = warnings.filters
        warnings.filterwarnings("ignore", module=r"(sklearn|scipy|numpy|fusion_core)\b")
        ours = filters[0]
        try:
            yield
        finally:
            for held in (filters, warnings.filters):
                with suppress(ValueError):
                    held.remove(ours)  # type: ignore[attr-defined]
