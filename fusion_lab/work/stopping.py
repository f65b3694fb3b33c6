"""Ctrl-C that acts at once, and other signals that let temporary files be removed."""

import os
import signal
import socket
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

PATIENCE = 0.8  # seconds for Python to unwind by itself
INTERRUPTED = 128 + signal.SIGINT
_unwinding = threading.Event()


def _unwind(number: int, _: object) -> None:
    _unwinding.set()
    sys.exit(128 + number)


@contextmanager
def tidy_exit() -> Iterator[None]:
    """Within the block, SIGTERM and SIGHUP unwind as an exception does, so that no patient's row stays on disk."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    numbers = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    # A signal that is being ignored, as under nohup, stays so.
    defaults = [number for number in numbers if signal.getsignal(number) is signal.SIG_DFL]
    for number in defaults:
        signal.signal(number, _unwind)
    try:
        yield
    finally:
        for number in defaults:
            signal.signal(number, signal.SIG_DFL)


@contextmanager
def prompt_interrupt() -> Iterator[None]:
    """Within the block, Ctrl-C ends the process with code 130 even in the middle of a fit.

    Python raises ``KeyboardInterrupt`` only when compiled code returns, which for an SVM may take half a minute. A
    thread hears of the signal at once, and ends the process unless the block is left in time. So it does for the
    signals of ``tidy_exit``, unless Python has begun to unwind.
    """
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    heard, told = socket.socketpair()
    left = threading.Event()

    def watch() -> None:
        while number := heard.recv(1):
            if number[0] == signal.SIGINT and not left.wait(PATIENCE):
                os._exit(INTERRUPTED)
            if signal.getsignal(number[0]) is _unwind and not _unwinding.wait(PATIENCE):
                os._exit(128 + number[0])

    told.setblocking(False)
    earlier = signal.set_wakeup_fd(told.fileno(), warn_on_full_buffer=False)
    watcher = threading.Thread(target=watch, name="Listening for Ctrl-C", daemon=True)
    watcher.start()
    try:
        yield
    finally:
        left.set()
        signal.set_wakeup_fd(earlier)
        told.close()
        watcher.join()
        heard.close()
