"""Every use of Streamlit's internals. If a later version has moved one, the dashboard logs that once and carries on."""

import logging
import signal
from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")


def _guarded(call: Callable[P, T]) -> Callable[P, T | None]:
    reported = False

    @wraps(call)
    def guarded(*arguments: P.args, **keywords: P.kwargs) -> T | None:
        nonlocal reported
        try:
            return call(*arguments, **keywords)
        except (ImportError, AttributeError, TypeError) as error:
            if not reported:
                reported = True
                logging.getLogger(__name__).warning("This Streamlit does not let us %s: %s", call.__name__, error)
            return None

    return guarded


@_guarded
def forget_upload(file_id: str) -> None:
    """Free an upload's bytes, which Streamlit would keep for as long as the tab is open."""
    from streamlit.runtime.scriptrunner import get_script_run_ctx

    if context := get_script_run_ctx():
        context.uploaded_file_mgr.remove_file(context.session_id, file_id)  # type: ignore[attr-defined]


@_guarded
def this_connection() -> str | None:
    """What Streamlit calls the session of the running script."""
    from streamlit.runtime.scriptrunner import get_script_run_ctx

    context = get_script_run_ctx()
    return context.session_id if context else None


@_guarded
def is_connected(connection: str) -> bool | None:
    """Whether its tab is still there, or None if that cannot be told."""
    from streamlit import runtime

    return runtime.get_instance().is_active_session(connection) if runtime.exists() else None


@_guarded
def release(connection: str) -> None:
    """Make Streamlit let go of a session, which keeps every callback that it ever drew, and so the visitor's tables.

    A closed tab's session is ended, where Streamlit would keep it until another tab closed. An open tab is drawn again,
    finds its work gone, and reloads itself into a new session.
    """
    from streamlit import runtime

    if runtime.exists():
        runtime.get_instance()._get_async_objs().eventloop.call_soon_threadsafe(_redraw_or_end, connection)


@_guarded
def _redraw_or_end(connection: str) -> None:
    from streamlit import runtime
    from streamlit.proto.ClientState_pb2 import ClientState

    server = runtime.get_instance()
    if active := server._session_mgr.get_active_session_info(connection):
        active.session.request_rerun(ClientState(page_script_hash=active.session._client_state.page_script_hash))
    else:
        server.close_session(connection)


@_guarded
def intercept_interrupt(may_stop: Callable[[], bool]) -> None:
    """Have Ctrl-C ask ``may_stop`` before Streamlit's own handler ends the server."""
    from streamlit.web import bootstrap

    install = bootstrap._set_up_signal_handler

    def install_ours(server: Any) -> None:
        install(server)
        stop: Any = signal.getsignal(signal.SIGINT)
        signal.signal(signal.SIGINT, lambda *received: may_stop() and stop(*received))

    bootstrap._set_up_signal_handler = install_ours
