"""Which workspace belongs to which visitor, and when it is removed.

A workspace is kept under a random token, which only its own browser tab holds. No address or cookie names it.
On the user's own computer, a second random key in the browser's storage lets a new tab continue a closed one's work.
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

from fusion_lab.ui.server import internals
from fusion_lab.ui.server.serving import is_shared
from fusion_lab.ui.state.workspace import Workspace

SHARED_IDLE_MINUTES, SHARED_CLOSED_MINUTES, LOCAL_IDLE_MINUTES = 60, 5, 24 * 60
MOST_BYTES, MOST_VISITORS = 4 * 2**30, 400
SWEEP_SECONDS = 20
TOKEN, BROWSER, GONE, RELOAD = "_token", "_browser", "_gone", "_reload"
_admitting = threading.Lock()


@dataclass
class _Visit:
    """``seen`` is the visitor's last action, and ``open_at`` the last time that a tab of theirs was open."""

    space: Workspace
    seen: float
    open_at: float
    connections: set[str] = field(default_factory=set)
    browser: str | None = None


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

    def belongs_to(self, token: str, browser: str) -> None:
        with self._lock:
            if visit := self._visits.get(token):
                visit.browser = browser

    def of_browser(self, browser: str) -> dict[str, Workspace]:
        """The workspaces of one browser's tabs by token, the most recently seen last."""
        with self._lock:
            return {token: visit.space for token, visit in self._visits.items() if visit.browser == browser}

    def unsaved_run_count(self) -> int:
        # A signal handler calls this, so it must not wait for the lock.
        return sum(len(visit.space.unsaved_runs) for visit in list(self._visits.values()))

    def share(self) -> None:
        """From now on, remove work as soon as a shared server does."""
        self._idle = min(self._idle, 60 * SHARED_IDLE_MINUTES)
        self._closed = min(self._closed, 60 * SHARED_CLOSED_MINUTES)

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
            size = min(visit.space.nbytes, MOST_BYTES // 2)
            held += size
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
            if is_shared():
                visitors.share()
            visitors.sweep()

    threading.Thread(target=keep_sweeping, name="Sweeper", daemon=True).start()
    return visitors


def workspace() -> Workspace:
    """This connection's workspace. The connection holds only its token, so an idle tab keeps no data alive."""
    connection = internals.this_connection()
    if space := _visitors().find(st.session_state.get(TOKEN), connection):
        return space
    with _admitting:  # two runs of one tab's script can overlap, and must not get a workspace each
        space = _visitors().find(st.session_state.get(TOKEN), connection)
        if space is None:
            if st.session_state.pop("_had_work", False):
                st.session_state[GONE] = st.session_state[RELOAD] = "expired"
            st.session_state[TOKEN], space = _visitors().admit()
            _visitors().find(st.session_state[TOKEN], connection)
    return space


def resume(token: str, had_work: bool) -> None:
    """Go on with the workspace whose token the tab brought, or note that it is gone.

    Work that this connection has begun meanwhile is never given up for it.
    """
    own = st.session_state.get(TOKEN)
    begun = _visitors().find(own)
    if own == token or (begun is not None and begun.has_work):
        return
    if _visitors().find(token) is not None:
        _visitors().remove(own, but=internals.this_connection())
        st.session_state[TOKEN] = token
    elif had_work:
        st.session_state[GONE] = "expired"


def browser_key() -> str | None:
    """The key of this tab's browser, under which its workspace is now noted. A shared server has none."""
    if is_shared():
        return None
    browser = st.session_state.setdefault(BROWSER, secrets.token_urlsafe(24))
    _visitors().belongs_to(st.session_state[TOKEN], browser)
    return browser


def work_in_other_tabs() -> dict[str, Workspace]:
    """This browser's other workspaces that hold work, by token."""
    browser = browser_key()
    spaces = _visitors().of_browser(browser) if browser else {}
    return {token: space for token, space in spaces.items() if token != st.session_state[TOKEN] and space.has_work}


def unsaved_run_count() -> int:
    """How many runs of all visitors would be lost if the server stopped."""
    return _visitors().unsaved_run_count()


def remove_my_data() -> None:
    """Remove this tab's work, and on the user's own computer that of the browser's other tabs."""
    for token in (*work_in_other_tabs(), st.session_state.get(TOKEN)):
        _visitors().remove(token, but=internals.this_connection())
    browser = st.session_state.get(BROWSER)
    st.session_state.clear()
    st.session_state[GONE] = st.session_state[RELOAD] = "removed"
    if browser:
        st.session_state[BROWSER] = browser
