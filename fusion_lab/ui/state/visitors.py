"""Which workspace belongs to which visitor, and when it is forgotten.

On a shared server a workspace can be reached only through its own connection. Run locally, a cookie brings it back
after a refresh. It is never named in an address.
"""

import json
import secrets
import threading
import time
import weakref
from collections.abc import Callable
from dataclasses import dataclass

import streamlit as st
from cachetools import TTLCache, cached

from fusion_lab.ui.state.serving import is_shared
from fusion_lab.ui.state.workspace import Workspace

SHARED_IDLE_MINUTES, LOCAL_IDLE_MINUTES = 60, 24 * 60
MOST_BYTES, MOST_VISITORS = 4 * 2**30, 400
_TICKET = "_ticket"


class _Spaces(TTLCache[str, Workspace]):
    """A cache that stops the work of whoever it drops."""

    def expire(self, time: float | None = None) -> list[tuple[str, Workspace]]:
        expired = super().expire(time)
        for _, space in expired:
            space.cancel_jobs()
        return expired

    def __delitem__(self, token: str) -> None:
        self[token].cancel_jobs()
        super().__delitem__(token)


class Visitors:
    """Workspaces by token. The idle expire, and past the limits the least recently seen go first."""

    def __init__(self, idle_seconds: float, clock: Callable[[], float] = time.monotonic) -> None:
        def size(space: Workspace) -> int:
            return min(max(space.nbytes, MOST_BYTES // MOST_VISITORS), MOST_BYTES // 2)

        self._spaces = _Spaces(MOST_BYTES, idle_seconds, clock, size)
        self._lock = threading.Lock()
        self._left: list[str] = []

    def admit(self) -> tuple[str, Workspace]:
        token, space = secrets.token_urlsafe(24), Workspace()
        with self._lock:
            self._spaces[token] = space
        return token, space

    def find(self, token: str | None) -> Workspace | None:
        """The token's workspace, which counts as seen now."""
        with self._lock:
            if token is None or (space := self._spaces.get(token)) is None:
                return None
            self._spaces[token] = space
            return space

    def leave(self, token: str) -> None:
        """Mark a workspace for the next sweep. This takes no lock, since the garbage collector may call it."""
        self._left.append(token)

    def sweep(self) -> None:
        with self._lock:
            self._spaces.expire()
            while self._left:
                self._spaces.pop(self._left.pop(), None)


@cached({}, condition=threading.Condition())
def _visitors() -> Visitors:
    visitors = Visitors(60 * (SHARED_IDLE_MINUTES if is_shared() else LOCAL_IDLE_MINUTES))

    def keep_sweeping() -> None:
        while True:
            time.sleep(20)
            visitors.sweep()

    threading.Thread(target=keep_sweeping, name="Sweeper", daemon=True).start()
    return visitors


@dataclass(frozen=True)
class _Ticket:
    """All that a connection holds, so that an open but idle tab keeps no data alive."""

    token: str


def _cookie() -> str:
    return f"fusion_lab_{st.get_option('server.port')}"


def workspace() -> Workspace:
    ticket = st.session_state.get(_TICKET)
    token = ticket.token if ticket else None if is_shared() else st.context.cookies.get(_cookie())
    space = _visitors().find(token)
    if space is None or token is None:
        token, space = _visitors().admit()
        st.session_state["_expired"] = ticket is not None
    if ticket is None or ticket.token != token:
        ticket = st.session_state[_TICKET] = _Ticket(token)
        if is_shared():
            weakref.finalize(ticket, _visitors().leave, token)
    return space


def welcome() -> Workspace:
    """The visitor's workspace, brought up to date. The shell calls this once before each page."""
    space = workspace()
    space.collect()
    if not is_shared():
        cookie = f"{_cookie()}={st.session_state[_TICKET].token}; path=/; SameSite=Strict"
        st.sidebar.html(f"<script>document.cookie = {json.dumps(cookie)}</script>", unsafe_allow_javascript=True)
    return space
