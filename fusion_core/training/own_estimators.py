"""A caller's own scikit-learn estimators as members of a pool."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, MetaEstimatorMixin, clone
from sklearn.compose import ColumnTransformer
from sklearn.frozen import FrozenEstimator
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, TargetEncoder
from sklearn.utils.metaestimators import available_if

from fusion_core.findings import FusionError
from fusion_core.training.members import CUSTOM, PIPELINE, Member

_PREPARERS = (ColumnTransformer, OneHotEncoder, OrdinalEncoder, TargetEncoder, SimpleImputer, KNNImputer)


class _Relabelled(MetaEstimatorMixin, BaseEstimator):
    """An estimator that was trained on the caller's own labels, among members that know the classes by number."""

    def __init__(self, estimator: Any, labels: np.ndarray) -> None:
        self.estimator = estimator
        self.labels = labels

    def fit(self, X: Any, numbers: np.ndarray) -> Self:
        self.classes_ = self._numbers(self.estimator.fit(X, self.labels[numbers]).classes_)
        return self

    def _numbers(self, labels: np.ndarray) -> np.ndarray:
        return pd.Index(self.labels.tolist(), dtype=object).get_indexer(np.asarray(labels).tolist())

    def predict(self, X: Any) -> np.ndarray:
        return self._numbers(self.estimator.predict(X))

    @available_if(lambda self: hasattr(self.estimator, "predict_proba"))
    def predict_proba(self, X: Any) -> np.ndarray:
        return self.estimator.predict_proba(X)

    @available_if(lambda self: hasattr(self.estimator, "decision_function"))
    def decision_function(self, X: Any) -> np.ndarray:
        return self.estimator.decision_function(X)


def own_member(name: str, estimator: Any, classes: np.ndarray) -> Member:
    """A copy of the estimator that gives one output for each of ``classes``, in their order."""
    estimator = clone(estimator)
    parameters = estimator.get_params()
    frozen = [part for part in (estimator, *parameters.values()) if isinstance(part, FrozenEstimator)]
    trained = [part for part in frozen if hasattr(part, "classes_")]
    for part in trained:
        _check_frozen(name, part, classes)
    numbers = {label: k for k, label in enumerate(classes.tolist())}
    for key, value in parameters.items():
        if key.endswith("decision_function_shape"):  # "ovo" gives a margin for each pair, and not for each class
            estimator.set_params(**{key: "ovr"})
        elif key.endswith("class_weight") and isinstance(value, dict) and not trained:
            for label in value.keys() - numbers.keys():
                raise FusionError(f'The class_weight of "{name}" names {label!r}; the classes are {list(numbers)}.')
            estimator.set_params(**{key: {numbers[label]: weight for label, weight in value.items()}})
    parts = [*parameters.values(), *(inner for part in frozen for inner in part.estimator.get_params().values())]
    kind = PIPELINE if any(isinstance(part, _PREPARERS) for part in parts) else CUSTOM
    return Member(kind.key, {"estimator": _Relabelled(estimator, classes) if trained else estimator}, name)


def _check_frozen(name: str, frozen: FrozenEstimator, classes: np.ndarray) -> None:
    if set(own := frozen.classes_.tolist()) != set(classes.tolist()):
        raise FusionError(f'"{name}" was trained on the classes {own}, but y has {classes.tolist()}. Use the same.')
    shapes = [value for key, value in frozen.estimator.get_params().items() if key.endswith("decision_function_shape")]
    if "ovo" in shapes and len(classes) > 2 and not hasattr(frozen, "predict_proba"):
        raise FusionError(f'"{name}" gives a margin for each pair of classes. Set decision_function_shape="ovr" first.')
