"""The examples in the engine's docstrings."""

import doctest
from importlib import import_module
from pathlib import Path

import pytest

import fusion_core

PACKAGE = Path(fusion_core.__file__).parent
PATTERNS = ("training/*.py", "fusion/*.py", "metrics/*.py", "analysis/*.py", "classifier.py", "study/*.py")
MODULES = [
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts)
    for pattern in PATTERNS
    for path in sorted(PACKAGE.glob(pattern))
    if ">>> " in path.read_text(encoding="utf-8")
]


@pytest.mark.parametrize("name", MODULES)
def test_examples(name):
    results = doctest.testmod(import_module(name))
    assert results.attempted
    assert not results.failed
