"""Figures, tables and sentences that are made once for some results, and shared by all who look at those results."""

import threading
from collections.abc import Callable, Hashable
from typing import Any, Concatenate, ParamSpec, TypeVar

import pandas as pd
import plotly.graph_objects as go
from cachetools import LRUCache

P = ParamSpec("P")
T = TypeVar("T")
Owner = TypeVar("Owner")

_MOST, _MOST_CELLS = 40, 50_000
_MISSING = object()
_lock = threading.Lock()


class FrozenFigure(go.Figure):
    """A figure as plain values, which Streamlit sends without checking or copying. It can no longer be changed."""

    def __init__(self, figure: go.Figure) -> None:
        object.__setattr__(self, "plain", figure.to_dict())

    def to_dict(self) -> dict[str, Any]:
        return self.plain


class _OwnersCache:
    """Cached values, stored on their owner so that they are freed with it. A copy of the owner starts empty."""

    def __init__(self, owner: object = None) -> None:
        self.owner, self.making = owner, threading.RLock()
        self.made: LRUCache[Hashable, Any] = LRUCache(_MOST)

    def get(self, key: Hashable) -> Any:
        with _lock:
            return self.made.get(key, _MISSING)

    def __reduce__(self) -> tuple:
        return _OwnersCache, ()


def cached_on(make: Callable[Concatenate[Owner, P], T], owner: Owner, /, *choices: P.args, **named: P.kwargs) -> T:
    """``make(owner, *choices)``, worked out once for as long as the ``owner``, such as a ``Results``, lives.

    ``make`` must read nothing but its arguments, and the caller must not change what it gets. The choices are plain
    values, or lists of them. A figure comes back frozen, so give it its last touches inside ``make``.
    """
    if make.__closure__:
        raise TypeError(f"{make.__qualname__} reads more than its arguments, so what it makes cannot be kept.")
    key = make.__code__, _hashable(choices), _hashable(tuple(named.items()))
    with _lock:
        shelf = vars(owner).get("_shelf")
        if shelf is None or shelf.owner is not owner:
            shelf = vars(owner)["_shelf"] = _OwnersCache(owner)
    if (made := shelf.get(key)) is not _MISSING:
        return made
    # Computed once; other visitors wait for the result, for two seconds at most.
    first = shelf.making.acquire(timeout=2)
    try:
        if (made := shelf.get(key)) is _MISSING:
            made = _finished(make(owner, *choices, **named))
            if not isinstance(made, pd.DataFrame) or made.size <= _MOST_CELLS:
                with _lock:
                    shelf.made[key] = made
        return made
    finally:
        if first:
            shelf.making.release()


def _hashable(choice: Any) -> Hashable:
    return tuple(map(_hashable, choice)) if isinstance(choice, list | tuple) else choice


def _finished(made: Any) -> Any:
    if type(made) in (list, tuple):
        return type(made)(map(_finished, made))
    return FrozenFigure(made) if type(made) is go.Figure else made
