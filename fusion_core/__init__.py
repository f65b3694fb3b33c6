"""Fuse classifiers on a table, and learn honestly whether it helped.

The names below load on first use, so importing the package costs nothing and never loads Streamlit or plotly.
Type checkers read them from ``__init__.pyi``.
"""

from importlib import import_module
from typing import Any

__version__ = "1.2.0"

_NAMES = {
    "analysis.agreement": "Agreement",
    "analysis.calibration": "calibration calibration_curves calibration_table",
    "analysis.groups": "centre_table subgroup_table",
    "analysis.mistakes": "confusion",
    "analysis.models": "Threshold",
    "analysis.results": "Results",
    "analysis.risk": "cut_off_table decision_curves",
    "analysis.scores": "compare_scores",
    "analysis.search": "SearchSettings search",
    "analysis.sources": "left_out_table source_table",
    "classifier": "FusionClassifier",
    "findings": "Finding FusionError",
    "fusion.diversity": "pool_diversity",
    "fusion.rules": "fuse",
    "study.equation": "equation",
    "study.external": "ExternalValidation",
    "study.given_scores": "as_members",
    "tables.loading": "load_dataset",
    "study.prediction": "Prediction Predictor column_importance",
    "study.ranks": "compare_studies",
    "study.recipe": "Recipe",
    "study.reliance": "rests_on",
    "study.sample_size": "riley",
    "study.storage": "open_study save_study",
    "study.study": "Study",
    "tables": "Choices Dataset ReadOptions subgroups",
    "training.members": "Member",
    "training.preparation": "Reduction",
    "training.splits": "Validation",
}
_HOMES = {name: home for home, names in _NAMES.items() for name in names.split()}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
