"""Loading the libraries at the start of a process."""

import gc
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
