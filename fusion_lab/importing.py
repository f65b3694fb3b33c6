"""Loading the libraries at the start of a process. Without these two, a start takes noticeably longer."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from types import ModuleType


def import_and_freeze(name: str) -> ModuleType:
    """Import a module, and spare the garbage collector from ever walking what is loaded by then."""
    gc.disable()
    try:
        return import_module(name)
    finally:
        gc.freeze()
        gc.enable()


@contextmanager
def loading_while_serving() -> Iterator[None]:
    """For imports in one thread while others answer a browser.

    Serving one file takes many turns at the interpreter, and by default each turn would wait 5 ms for the imports.
    """
    interval = sys.getswitchinterval()
    sys.setswitchinterval(0.0003)
    gc.disable()  # it would walk all that is loaded, many times over
    try:
        yield
    finally:
        gc.freeze()
        gc.unfreeze()  # which makes everything old without a walk, and still lets a visitor's objects be collected
        gc.enable()
        sys.setswitchinterval(interval)
