"""Every use of Streamlit's internals. If a later version has moved one, the dashboard logs that once and carries on."""

import logging
from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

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
    """Otherwise an upload's bytes stay for as long as the tab is open."""
    from streamlit.runtime.scriptrunner import get_script_run_ctx

    if context := get_script_run_ctx():
        context.uploaded_file_mgr.remove_file(context.session_id, file_id)  # type: ignore[attr-defined]
