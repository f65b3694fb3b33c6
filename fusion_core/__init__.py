"""Fuse classifiers on a table, and learn honestly whether it helped.

The names below load on first use, so importing the package costs nothing and never loads Streamlit or plotly.
"""

from importlib import import_module
from typing import Any

__version__ = "1.0.0"

_HOMES = {
    "fuse": "fusion.rules",
    "pool_diversity": "fusion.diversity",
    "FusionClassifier": "classifier",
    "FusionError": "findings",
    "load_dataset": "study.loading",
    "Choices": "tables",
    "ReadOptions": "tables",
    "Member": "training.members",
    "Validation": "training.splits",
    "Reduction": "training.preparation",
    "Threshold": "analysis.models",
    "Recipe": "study.recipe",
    "Study": "study.study",
    "Predictor": "study.prediction",
    "save_study": "study.storage",
    "open_study": "study.storage",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
