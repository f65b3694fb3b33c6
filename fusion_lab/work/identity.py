"""What must be the same on every machine for a fit to give the same numbers."""

import sys
from collections.abc import Callable
from functools import cache
from hashlib import sha256
from importlib import import_module
from pathlib import Path
from typing import Any

import fusion_core

LIBRARIES = {"scikit-learn": "sklearn", "NumPy": "numpy", "SciPy": "scipy", "pandas": "pandas"}
CODE = "Fusion Lab's code"


@cache
def _code() -> str:
    """A digest of the core, which is loaded whole at this moment, so that a later upgrade on disk cannot mix in."""
    root, digest = Path(fusion_core.__file__).parent, sha256()
    for name in ("training.fitting", "analysis.search", "analysis.importance"):
        import_module(f"fusion_core.{name}")
    for path in sorted(root.rglob("*.py"), key=lambda path: path.parts):
        digest.update(path.read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()[:12]


def identity() -> dict[str, str]:
    """The versions that this process has loaded, whatever is installed by now."""
    libraries = {label: import_module(name).__version__ for label, name in LIBRARIES.items()}
    python = "{}.{}".format(*sys.version_info)
    return {"Fusion Lab": fusion_core.__version__, CODE: _code(), "Python": python, **libraries}


def checked_call() -> Callable[[dict[str, str], bytes], tuple[str, Any, bytes | None]]:
    """A function for a Dask worker: its address, its identity, and its answer to a task only if that is as expected.

    It is local so that it travels as code, and works where Fusion Lab is old or missing.
    """

    def call(expected: dict[str, str], message: bytes) -> tuple[str, Any, bytes | None]:
        from distributed import get_worker

        try:
            from fusion_lab.work.identity import identity
            from fusion_lab.work.worker import run_pickled_task

            found = identity()
        except Exception:  # whatever is installed there may fail in any way
            found = None
        return get_worker().address, found, run_pickled_task(message) if found == expected else None

    return call


def differences(expected: dict[str, str], found: dict[str, str] | None) -> str:
    """What a worker has that is not as expected, in words."""
    if found is None:
        return f"no working Fusion Lab {expected['Fusion Lab']}"
    names = [name for name in expected if found.get(name) != expected[name]]
    said = [f"{name} {found.get(name, 'unknown')} instead of {expected[name]}" for name in names if name != CODE]
    other_code = CODE in names and "Fusion Lab" not in names
    return ", and ".join(
        ([f"other code under the name Fusion Lab {expected['Fusion Lab']}"] if other_code else []) + said
    )
