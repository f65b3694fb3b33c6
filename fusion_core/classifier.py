"""A pool of classifiers and a fusion rule as one scikit-learn estimator."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.compose import ColumnTransformer
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, TargetEncoder
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d, validate_data

from fusion_core.analysis.models import Decider, Model
from fusion_core.cohort import Cohort
from fusion_core.findings import FusionError
from fusion_core.fusion.rules import find_rule
from fusion_core.fusion.supports import decide
from fusion_core.training.members import CUSTOM, DEFAULT_MEMBERS, PIPELINE, Member, named_apart
from fusion_core.training.pool import Pool
from fusion_core.training.preparation import Features, Reduction
from fusion_core.training.problem import Problem

_PREPARERS = (ColumnTransformer, OneHotEncoder, OrdinalEncoder, TargetEncoder, SimpleImputer, KNNImputer)


class FusionClassifier(ClassifierMixin, BaseEstimator):
    """Fit a pool of classifiers, then a fusion rule on their out-of-fold supports.

    Parameters
    ----------
    members : list, default=None
        Keys such as ``"knn"``, ``Member`` objects, or ``(name, estimator)`` pairs. None is the default pool. Keys get
        imputed, encoded and scaled columns. An estimator gets imputed and encoded ones, unscaled; a pipeline that has
        its own encoder, imputer or column transformer gets ``X`` as it is.
    rule : str, default="dt_euclidean"
        The key of a fusion rule.
    crisp : bool, default=False
        Template rules work on votes instead of supports.
    calibrate : bool, default=False
        Vote shares and template similarities rank rows, but are not risks. With True, ``predict_proba`` gives
        calibrated risks and ``predict`` follows them. With False, both follow the rule's own supports.
    random_state : int, default=0
        Seeds the inner folds and every member that has no seed of its own.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> FusionClassifier(["logistic", "knn", "tree"]).fit(X, y).predict(X[:2])
    array([0, 0])
    """

    def __init__(
        self,
        members: Sequence[Any] | None = None,
        rule: str = "dt_euclidean",
        *,
        crisp: bool = False,
        calibrate: bool = False,
        random_state: int = 0,
    ) -> None:
        self.members = members
        self.rule = rule
        self.crisp = crisp
        self.calibrate = calibrate
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """``groups`` names each row's patient, whose rows then share an inner fold."""
        rule = find_rule(self.rule)
        if y is None:
            raise ValueError("FusionClassifier requires y to be passed, but the target y is None.")
        features, y = self._features(X, fitting=True), column_or_1d(y, warn=True)
        check_consistent_length(features.values, y, groups)
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise FusionError("The outcome has only one class. Fusion needs two or more.")
        given = DEFAULT_MEMBERS if self.members is None else self.members
        members = named_apart([_member(item, self.classes_) for item in given])
        units = None if groups is None else pd.factorize(np.asarray(groups), use_na_sentinel=False)[0]
        problem = Problem(features, Cohort(labels, len(self.classes_), units), Reduction(0, 0), self.random_state or 0)
        self.pool_ = Pool.fit(problem, members)
        for name, error in self.pool_.failed.items():
            warnings.warn(f'The member "{name}" failed and was dropped: {error}', stacklevel=2)
        model = Model(rule.key, rule.label, "fusion", tuple(self.pool_.models), rule.key, self.crisp)
        self.decider_ = Decider.of_pool(model, self.pool_)
        return self

    def decision_profiles(self, X: Any) -> np.ndarray:
        """Each member's supports: ``[rows, members, classes]``."""
        check_is_fitted(self)
        return self.pool_.profiles(self._features(X, fitting=False))

    def predict_proba(self, X: Any) -> np.ndarray:
        """The rule's supports as shares ``[rows, classes]``, or with ``calibrate`` as risks."""
        profiles = self.decision_profiles(X)
        scores = self.decider_.scores(self.decider_.supports(profiles))
        return self.decider_.risks(scores) if self.calibrate else scores

    def predict(self, X: Any) -> np.ndarray:
        shares = self.predict_proba(X)
        return self.classes_[decide(shares)]

    def _features(self, X: Any, fitting: bool) -> Features:
        if fitting:
            text = X.select_dtypes(exclude=["number", "bool"]) if isinstance(X, pd.DataFrame) else pd.DataFrame()
            self.categories_ = {
                X.columns.get_loc(name): pd.Index(column.dropna().astype(str).unique()).sort_values()
                for name, column in text.infer_objects().select_dtypes(exclude=["number", "bool"]).items()
            }
        if not self.categories_:
            values = validate_data(self, X, reset=fitting, dtype=np.float64, ensure_all_finite="allow-nan")
        else:
            validate_data(self, X, reset=fitting, skip_check_array=True)
            frame = pd.DataFrame(X).copy()
            for position, categories in self.categories_.items():
                codes = categories.get_indexer(frame.iloc[:, position].astype(str))
                frame.isetitem(position, np.where(codes < 0, np.nan, codes))
            values = frame.to_numpy(dtype=float, na_value=np.nan)
        names = tuple(map(str, getattr(self, "feature_names_in_", range(values.shape[1]))))
        features = Features(values, names, np.isin(np.arange(len(names)), list(self.categories_)))
        return replace(features, given=X) if isinstance(X, pd.DataFrame) else features

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


def _member(item: Any, classes: np.ndarray) -> Member:
    if isinstance(item, Member | str):
        return Member(item) if isinstance(item, str) else item
    if not (isinstance(item, tuple | list) and len(item) == 2 and hasattr(item[1], "fit")):
        raise FusionError(f'A member is a key such as "knn", or a (name, estimator) pair, not {item!r}.')
    name, estimator = item[0], clone(item[1])
    parameters, numbers = estimator.get_params(), {label: k for k, label in enumerate(classes.tolist())}
    for key, weights in parameters.items():
        if key.endswith("class_weight") and isinstance(weights, dict):  # members see classes by number, not by name
            for label in weights.keys() - numbers.keys():
                raise FusionError(f'The class_weight of "{name}" names {label!r}; the classes are {list(numbers)}.')
            estimator.set_params(**{key: {numbers[label]: weight for label, weight in weights.items()}})
    prepares = any(isinstance(part, _PREPARERS) for part in parameters.values())
    return Member((PIPELINE if prepares else CUSTOM).key, {"estimator": estimator}, name)
