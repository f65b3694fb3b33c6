"""Which workspace belongs to which visitor, and when it is removed.

A workspace is kept under a random token, which only its own browser tab holds. No address or cookie names it.
"""

import gc
import secrets
import threading
import time
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass, field

import streamlit as st
from cachetools import cached

from fusion_lab.ui.state import internals
from fusion_lab.ui.state.serving import is_shared
from fusion_lab.ui.state.workspace import Workspace

SHARED_IDLE_MINUTES, SHARED_CLOSED_MINUTES, LOCAL_IDLE_MINUTES = 60, 5, 24 * 60
MOST_BYTES, MOST_VISITORS = 4 * 2**30, 400
SWEEP_SECONDS = 20
TOKEN, GONE, RELOAD = "_token", "_gone", "_reload"


@dataclass
class _Visit:
    """``seen`` is the visitor's last action, and ``open_at`` the last time that a tab of theirs was open."""

    space: Workspace
    seen: float
    open_at: float
    connections: set[str] = field(default_factory=set)


class Visitors:
    """Workspaces by token. The idle and the departed expire, and past the limits the least recently seen go first."""

    def __init__(
        self, idle_seconds: float, clock: Callable[[], float] = time.monotonic, closed_seconds: float | None = None
    ) -> None:
        self._idle, self._closed, self._clock = idle_seconds, closed_seconds or idle_seconds, clock
        self._visits: OrderedDict[str, _Visit] = OrderedDict()
        self._lock = threading.Lock()
        self._collections_due = 0

    def admit(self) -> tuple[str, Workspace]:
        token, space = secrets.token_urlsafe(24), Workspace()
        with self._lock:
            self._visits[token] = _Visit(space, self._clock(), self._clock())
            surplus = list(self._visits)[:-MOST_VISITORS]
        for old in surplus:
            self.remove(old)
        return token, space

    def find(self, token: str | None, connection: str | None = None) -> Workspace | None:
        """The token's workspace, which counts as seen now."""
        with self._lock:
            if token is None or (visit := self._visits.get(token)) is None:
                return None
            self._visits.move_to_end(token)
            visit.seen = visit.open_at = self._clock()
            if connection:
                visit.connections.add(connection)
            return visit.space

    def remove(self, token: str | None, but: str | None = None) -> None:
        """Stop a visitor's work and drop all that they gave, here and in every connection of theirs ``but`` one."""
        with self._lock:
            if token is None or (visit := self._visits.pop(token, None)) is None:
                return
        if visit.space.has_work:
            self._collections_due = 2  # the second catches what a running page or job still held
            for connection in visit.connections - {but, None}:
                internals.release(connection)
        visit.space.clear()

    def sweep(self) -> None:
        with self._lock:
            visits, now, held = list(self._visits.items()), self._clock(), 0
        for token, visit in reversed(visits):
            for connection in list(visit.connections):
                if internals.is_connected(connection) is False:
                    visit.connections.discard(connection)
                    internals.release(connection)
                    self._collections_due = 2
            if visit.connections:
                visit.open_at = now
            held += (size := min(visit.space.nbytes, MOST_BYTES // 2))
            if now - visit.seen > self._idle or now - visit.open_at > self._closed or held > MOST_BYTES:
                self.remove(token)
                held -= size
        if self._collections_due:
            self._collections_due -= 1
            gc.collect()  # a page's variables refer to each other, and a quiet server may never collect them


@cached({}, condition=threading.Condition())
def _visitors() -> Visitors:
    if is_shared():
        visitors = Visitors(60 * SHARED_IDLE_MINUTES, closed_seconds=60 * SHARED_CLOSED_MINUTES)
    else:
        visitors = Visitors(60 * LOCAL_IDLE_MINUTES)

    def keep_sweeping() -> None:
        while True:
            time.sleep(SWEEP_SECONDS)
            visitors.sweep()

    threading.Thread(target=keep_sweeping, name="Sweeper", daemon=True).start()
    return visitors


def workspace() -> Workspace:
    """This connection's workspace. The connection holds only its token, so an idle tab keeps no data alive."""
    space = _visitors().find(st.session_state.get(TOKEN), connection := internals.this_connection())
    if space is None:
        if st.session_state.pop("_had_work", False):
            st.session_state[GONE] = st.session_state[RELOAD] = "expired"
        st.session_state[TOKEN], space = _visitors().admit()
        _visitors().find(st.session_state[TOKEN], connection)
    return space


def resume(token: str, had_work: bool) -> None:
    """Go on with the workspace whose token the tab brought, or note that it is gone."""
    if _visitors().find(token) is not None:
        if (spare := st.session_state.get(TOKEN)) != token:
            _visitors().remove(spare, but=internals.this_connection())
        st.session_state[TOKEN] = token
    elif had_work:
        st.session_state[GONE] = "expired"


def remove_my_data() -> None:
    _visitors().remove(st.session_state.get(TOKEN), but=internals.this_connection())
    st.session_state.clear()
    st.session_state[GONE] = st.session_state[RELOAD] = "removed"
